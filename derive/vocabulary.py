"""The model language as typed Python objects. Each is also an attribute of `derive` itself."""

from derive.families.atoms import Atoms
from derive.families.bernoulli import Bernoulli
from derive.families.beta import Beta
from derive.families.beta_binomial import BetaBinomial
from derive.families.binomial import Binomial
from derive.families.categorical import Categorical
from derive.families.cauchy import Cauchy
from derive.families.chi_squared import ChiSquared
from derive.families.density import Density
from derive.families.dirichlet import Dirichlet
from derive.families.discrete_uniform import DiscreteUniform
from derive.families.exponential import Exponential
from derive.families.gamma import Gamma
from derive.families.half_cauchy import HalfCauchy
from derive.families.half_normal import HalfNormal
from derive.families.half_student_t import HalfStudentT
from derive.families.inverse_gamma import InverseGamma
from derive.families.laplace import Laplace
from derive.families.log_normal import LogNormal
from derive.families.logistic import Logistic
from derive.families.multinomial import Multinomial
from derive.families.multivariate_normal import MultivariateNormal
from derive.families.negative_binomial import NegativeBinomial
from derive.families.normal import Normal
from derive.families.pareto import Pareto
from derive.families.point import Point
from derive.families.poisson import Poisson
from derive.families.skew_normal import SkewNormal
from derive.families.student_t import StudentT
from derive.families.uniform import Uniform
from derive.families.weibull import Weibull
from derive.language.model import Model
from derive.language.parser import parse
from derive.terms.core import INFINITY as inf
from derive.terms.core import PI as pi
from derive.terms.functions import (
    Phi,
    Phi_inv,
    asin,
    atan,
    beta,
    betainc,
    betainc_upper,
    cos,
    digamma,
    exp,
    expit,
    gamma,
    gammainc,
    gammainc_upper,
    lambertw,
    lambertw_lower,
    log,
    logit,
    maximum,
    minimum,
    phi,
    polygamma,
    sin,
    sqrt,
    tan,
)
from derive.terms.questions import (
    P,
    bayes_factor,
    corr,
    cov,
    distribution,
    evidence,
    hpd,
    interval,
    mean,
    median,
    medians,
    mode,
    modes,
    pdf,
    posterior,
    quantile,
    sd,
    skewness,
    var,
)

__all__ = [
    "Atoms",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Categorical",
    "Cauchy",
    "ChiSquared",
    "Density",
    "Dirichlet",
    "DiscreteUniform",
    "Exponential",
    "Gamma",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "InverseGamma",
    "Laplace",
    "LogNormal",
    "Logistic",
    "Model",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "P",
    "Pareto",
    "Phi",
    "Phi_inv",
    "Point",
    "Poisson",
    "SkewNormal",
    "StudentT",
    "Uniform",
    "Weibull",
    "asin",
    "atan",
    "bayes_factor",
    "beta",
    "betainc",
    "betainc_upper",
    "corr",
    "cos",
    "cov",
    "digamma",
    "distribution",
    "evidence",
    "exp",
    "expit",
    "gamma",
    "gammainc",
    "gammainc_upper",
    "hpd",
    "inf",
    "interval",
    "lambertw",
    "lambertw_lower",
    "log",
    "logit",
    "maximum",
    "mean",
    "median",
    "medians",
    "minimum",
    "mode",
    "modes",
    "parse",
    "pdf",
    "phi",
    "pi",
    "polygamma",
    "posterior",
    "quantile",
    "sd",
    "sin",
    "skewness",
    "sqrt",
    "tan",
    "var",
]
