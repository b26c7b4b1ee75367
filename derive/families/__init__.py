"""The distributions. Each is declared once, and feeds the parser, the rules, the verifier and the catalogue."""

from collections.abc import Callable

from derive.families import continuous, discrete, half, vectors
from derive.families.family import Distribution

_ALL: list[Callable[..., Distribution]] = [
    continuous.Normal,
    continuous.LogNormal,
    continuous.Beta,
    continuous.Gamma,
    continuous.InverseGamma,
    continuous.Exponential,
    continuous.ChiSquared,
    continuous.StudentT,
    continuous.Cauchy,
    continuous.Laplace,
    continuous.Logistic,
    continuous.Uniform,
    continuous.Weibull,
    continuous.Pareto,
    continuous.SkewNormal,
    half.HalfNormal,
    half.HalfCauchy,
    half.HalfStudentT,
    continuous.Density,
    discrete.Point,
    discrete.Atoms,
    vectors.Categorical,
    discrete.DiscreteUniform,
    discrete.Bernoulli,
    discrete.Binomial,
    discrete.BetaBinomial,
    discrete.Poisson,
    discrete.NegativeBinomial,
]
DISTRIBUTIONS = {constructor.__name__: constructor for constructor in _ALL}
VECTOR_LAWS: dict[str, Callable[..., vectors.VectorLaw]] = {
    each.__name__: each for each in (vectors.Dirichlet, vectors.Multinomial, vectors.MultivariateNormal)
}
