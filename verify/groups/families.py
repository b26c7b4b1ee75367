"""Response families. A row's likelihood is a constant times a kernel; `trials` is 1 unless the family is binomial.

`mean_as_kernel` is (s, f, multiple): the mean of one trial is that multiple of the kernel with those powers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq

from verify.factors.arithmetic import BALLS, Arithmetic, Number
from verify.factors.kernels import Exponent, Gompertz, Logistic, LogLinear, ProbabilityKernel, Probit

Conversion: TypeAlias = Callable[[fmpq], Number]
# A row's predictor x to the score and the curvature of its log likelihood. If the family has a dispersion d, which
# `row_slopes` takes in place of the family's own, there follow the score in d and the curvatures in (x, d) and (d, d).
RowSlopes: TypeAlias = Callable[[Number], Sequence[Number]]


class Observation(NamedTuple):
    """One row, exactly. Its linear predictor is eta + u·intercept + z·slope, and its likelihood has the power `weight`.

    Where u is not 1, "intercept" and "slope" only mean the first effect and the second.
    """

    eta: fmpq
    y: Number
    trials: int = 1
    z: fmpq = fmpq(0)
    u: fmpq = fmpq(1)
    weight: Exponent = 1


class _Counts:
    def row_slopes(self: Any, m: Arithmetic, y: Number, trials: Number, weight: Number, *size: Number) -> RowSlopes:
        (s, f), slopes = self.powers(weight * y, weight * trials), self.kernel.slopes
        return lambda x: slopes(m, x, s, f)

    def curvature(self: Any, x: arb, y: int, trials: int) -> Number:
        """Of minus a row's log likelihood, in its predictor."""
        return self.kernel.slopes(BALLS, x, *self.powers(y, trials))[1]


@dataclass(frozen=True)
class Binomial(_Counts):
    kernel: ProbabilityKernel
    mean_as_kernel = (1, 0, 1)

    def powers(self, y: Number, trials: Number, number: Conversion = fmpq) -> tuple[Number, Number]:
        return y, trials - y

    def log_constant_terms(self, m: Arithmetic, y: Number, trials: Number) -> list[Number]:
        return m.log_binomial_terms(trials, y)

    def inverse_link(self, m: Arithmetic, x: Number) -> Number:
        return self.kernel.tails(m, x)[0]


class _LogLink(_Counts):
    def inverse_link(self, m: Arithmetic, x: Number) -> Number:
        return m.exp(x)


@dataclass(frozen=True)
class Poisson(_LogLink):
    kernel = LogLinear()
    mean_as_kernel = (1, 0, 1)

    def powers(self, y: Number, trials: Number, number: Conversion = fmpq) -> tuple[Number, Number]:
        return y, trials

    def log_constant_terms(self, m: Arithmetic, y: Number, trials: Number) -> list[Number]:
        return [-m.log_gamma(y + 1)]


@dataclass(frozen=True)
class NegativeBinomial(_LogLink):
    """Mean μ = e^x and variance μ + μ²/size: y successes and `size` failures, at odds μ/size."""

    size: fmpq

    @property
    def kernel(self) -> Logistic:
        return Logistic(self.size)

    @property
    def mean_as_kernel(self) -> tuple[int, int, fmpq]:
        return 1, -1, self.size  # the odds

    def powers(self, y: Number, trials: Number, number: Conversion = fmpq) -> tuple[Number, Number]:
        return y, trials * number(self.size)

    def log_constant_terms(self, m: Arithmetic, y: Number, trials: Number) -> list[Number]:
        return [*m.log_rising_terms(m.number(self.size), y), -m.log_gamma(y + 1)]

    def row_slopes(self, m: Arithmetic, y: Number, trials: Number, weight: Number, *size: Number) -> RowSlopes:
        (k,), tails = size, Logistic().tails
        first, second, shift = m.digamma(k + y) - m.digamma(k), m.trigamma(k) - m.trigamma(k + y), m.log(k)

        def slopes(x: Number) -> Sequence[Number]:
            p, q = tails(m, x - shift)
            score = y * q - k * p
            by_size = first + m.log_probability(q, p) - score / k
            found = score, (y + k) * p * q, by_size, -p * score / k, second - (p * p + y * q * q / k) / k
            return [weight * each for each in found]

        return slopes


@dataclass(frozen=True)
class Gaussian:
    """Conjugate, so it needs no kernel: see `normal`."""

    residual_variance: fmpq
    weights_divide_variance: bool = False  # as in lmer. Against a power, this changes only the evidence's constant

    def share_of_row(self, weight: Number) -> Number:
        """The power of 1/sd in the likelihood of a row with this weight."""
        return (weight > 0) * 1 if self.weights_divide_variance else weight

    def row_slopes(self, m: Arithmetic, y: Number, trials: Number, weight: Number, *residual_sd: Number) -> RowSlopes:
        (sd,), share = residual_sd, self.share_of_row(weight)
        precision = weight / (sd * sd)

        def slopes(x: Number) -> Sequence[Number]:
            score = precision * (y - x)
            square = score * (y - x)
            return score, precision, (square - share) / sd, 2 * score / sd, (3 * square - share) / (sd * sd)

        return slopes

    def curvature(self, x: arb, y: fmpq, trials: int) -> Number:
        return arb(1 / self.residual_variance)

    @staticmethod
    def log_evidence(m: Arithmetic, n: Number, noise: Number, determinant: Number, distance: Number) -> Number:
        """Of n rows, from the last two fields of a `Conjugate`."""
        return (n * m.log(m.two_pi() * noise) + m.log(determinant) + distance) / -2


CountFamily: TypeAlias = Binomial | Poisson | NegativeBinomial
Family: TypeAlias = CountFamily | Gaussian


def response_family(name: str, link: str, dispersion: fmpq | None = None) -> Family:
    """`dispersion` is a negative binomial's size, or a gaussian's residual sd."""
    if name == "binomial":
        return Binomial({"logit": Logistic(), "probit": Probit(), "cloglog": Gompertz()}[link])
    if name == "poisson":
        return Poisson()
    assert dispersion is not None
    return Gaussian(dispersion**2) if name == "gaussian" else NegativeBinomial(dispersion)


def log_constant(family: CountFamily, observations: Sequence[Observation]) -> arb:
    terms = family.log_constant_terms
    return sum([row.weight * term for row in observations for term in terms(BALLS, row.y, row.trials)], arb(0))
