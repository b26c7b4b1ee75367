"""The model language as typed Python objects. Each is also an attribute of `derive` itself."""

from derive.families.atoms import Atoms
from derive.families.bernoulli import Bernoulli
from derive.families.beta import Beta
from derive.families.beta_binomial import BetaBinomial
from derive.families.beta_prime import BetaPrime
from derive.families.binomial import Binomial
from derive.families.categorical import Categorical
from derive.families.cauchy import Cauchy
from derive.families.chi_squared import ChiSquared
from derive.families.density import Density
from derive.families.dirichlet import Dirichlet
from derive.families.discrete_uniform import DiscreteUniform
from derive.families.exponential import Exponential
from derive.families.f import F
from derive.families.gamma import Gamma
from derive.families.generalized_pareto import GeneralizedPareto
from derive.families.geometric import Geometric
from derive.families.gev import GEV
from derive.families.gumbel import Gumbel
from derive.families.half_cauchy import HalfCauchy
from derive.families.half_normal import HalfNormal
from derive.families.half_student_t import HalfStudentT
from derive.families.hypergeometric import Hypergeometric
from derive.families.inverse_gamma import InverseGamma
from derive.families.inverse_gaussian import InverseGaussian
from derive.families.laplace import Laplace
from derive.families.log_logistic import LogLogistic
from derive.families.log_normal import LogNormal
from derive.families.logistic import Logistic
from derive.families.mass import Mass
from derive.families.multinomial import Multinomial
from derive.families.multivariate_normal import MultivariateNormal
from derive.families.negative_binomial import NegativeBinomial
from derive.families.noncentral_beta import NoncentralBeta
from derive.families.noncentral_chi_squared import NoncentralChiSquared
from derive.families.noncentral_f import NoncentralF
from derive.families.noncentral_t import NoncentralT
from derive.families.normal import Normal
from derive.families.pareto import Pareto
from derive.families.point import Point
from derive.families.poisson import Poisson
from derive.families.rayleigh import Rayleigh
from derive.families.rice import Rice
from derive.families.scaled_inverse_chi_squared import ScaledInverseChiSquared
from derive.families.skellam import Skellam
from derive.families.skew_normal import SkewNormal
from derive.families.student_t import StudentT
from derive.families.studentized_range import StudentizedRange
from derive.families.triangular import Triangular
from derive.families.truncated import Truncated
from derive.families.uniform import Uniform
from derive.families.von_mises import VonMises
from derive.families.weibull import Weibull
from derive.families.zipf import Zipf
from derive.language.model import Model
from derive.language.parser import parse
from derive.terms.core import INFINITY as inf
from derive.terms.core import PI as pi
from derive.terms.functions import (
    Hh,
    Phi,
    Phi_inv,
    asin,
    atan,
    besseli,
    besselk,
    beta,
    betainc,
    betainc_upper,
    choose,
    cos,
    cosh,
    digamma,
    erf,
    erfc,
    exp,
    expit,
    expm1,
    factorial,
    floor,
    gamma,
    gammainc,
    gammainc_upper,
    hyp0f1,
    hyp1f1,
    lambertw,
    lambertw_lower,
    lgamma,
    log,
    log1p,
    logit,
    maximum,
    minimum,
    phi,
    polygamma,
    sin,
    sinh,
    sqrt,
    tan,
    tanh,
    zeta,
)
from derive.terms.questions import (
    P,
    bayes_factor,
    corr,
    cov,
    distribution,
    entropy,
    evidence,
    excess_kurtosis,
    hpd,
    interval,
    joint_mode,
    kl,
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
    "GEV",
    "Atoms",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "BetaPrime",
    "Binomial",
    "Categorical",
    "Cauchy",
    "ChiSquared",
    "Density",
    "Dirichlet",
    "DiscreteUniform",
    "Exponential",
    "F",
    "Gamma",
    "GeneralizedPareto",
    "Geometric",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "Hh",
    "Hypergeometric",
    "InverseGamma",
    "InverseGaussian",
    "Laplace",
    "LogLogistic",
    "LogNormal",
    "Logistic",
    "Mass",
    "Model",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "NoncentralBeta",
    "NoncentralChiSquared",
    "NoncentralF",
    "NoncentralT",
    "Normal",
    "P",
    "Pareto",
    "Phi",
    "Phi_inv",
    "Point",
    "Poisson",
    "Rayleigh",
    "Rice",
    "ScaledInverseChiSquared",
    "Skellam",
    "SkewNormal",
    "StudentT",
    "StudentizedRange",
    "Triangular",
    "Truncated",
    "Uniform",
    "VonMises",
    "Weibull",
    "Zipf",
    "asin",
    "atan",
    "bayes_factor",
    "besseli",
    "besselk",
    "beta",
    "betainc",
    "betainc_upper",
    "choose",
    "corr",
    "cos",
    "cosh",
    "cov",
    "digamma",
    "distribution",
    "entropy",
    "erf",
    "erfc",
    "evidence",
    "excess_kurtosis",
    "exp",
    "expit",
    "expm1",
    "factorial",
    "floor",
    "gamma",
    "gammainc",
    "gammainc_upper",
    "hpd",
    "hyp0f1",
    "hyp1f1",
    "inf",
    "interval",
    "joint_mode",
    "kl",
    "lambertw",
    "lambertw_lower",
    "lgamma",
    "log",
    "log1p",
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
    "sinh",
    "skewness",
    "sqrt",
    "tan",
    "tanh",
    "var",
    "zeta",
]
