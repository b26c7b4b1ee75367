"""The inverse Gaussian, or Wald, distribution."""

from math import comb, prod

from flint import fmpq

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import PI, Call, Term, Value, X, as_term
from derive.terms.functions import Phi, exp, sqrt


@family("InverseGaussian")
def inverse_gaussian(mean: Term, shape: Term) -> Form:
    root = sqrt(shape / X)
    z, mirrored = root * (X / mean - 1), exp(2 * shape / mean) * Phi(-root * (X / mean + 1))

    def moment(k: int) -> Term:
        weights = (comb(k - 1 + j, j) * prod(range(k - j, k)) for j in range(k))
        return mean**k * Call("+", *(c * (mean / (2 * shape)) ** j for j, c in enumerate(weights))) if k else as_term(1)

    density = sqrt(shape / (2 * PI)) * X ** fmpq(-3, 2) * exp(-shape * (X - mean) ** 2 / (2 * mean**2 * X))
    return Form(density, 0, tails=(Phi(z) + mirrored, Phi(-z) - mirrored), moment=moment)


def InverseGaussian(mean: Value, shape: Value) -> Distribution:
    """Its variance is mean^3/shape."""
    rules = [positive(mean, "the mean of InverseGaussian"), positive(shape, "the shape of InverseGaussian")]
    return inverse_gaussian(mean, shape, rules=rules)
