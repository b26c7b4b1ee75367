"""Response families, for any arithmetic. A row has one trial, unless its count is bounded by their number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from verify.factors.arithmetic import BALLS, Arithmetic, Number
from verify.factors.kernels import Exponent, Kernel, Logistic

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


class Linear(NamedTuple):
    """So many times a row's count, its trials, and its trials times the family's size."""

    y: int
    trials: int
    size: int

    def at(self, y: Number, trials: Number, size: Number) -> Number:
        terms = ((self.y, y), (self.trials + self.size * size if self.size else self.trials, trials))
        first, *second = (value if weight == 1 else weight * value for weight, value in terms if weight)
        return first + second[0] if second else first


@dataclass(frozen=True)
class CountFamily:
    """A row's likelihood is the kernel, to the powers `s` and `f`, times some `factorials` to their powers.

    With a `size`, s is the count and f the size, the kernel's odds are e^x/size, and Γ(size + y)/Γ(size) is one more
    factor. The mean of one trial is the kernel's probability if the count `is_bounded` by the trials, and else e^x.
    Only `counts.count_family` shows all this of a family.
    """

    kernel: Kernel
    s: Linear
    f: Linear
    factorials: tuple[tuple[int, Linear], ...]
    is_bounded: bool
    size: fmpq | None

    def with_size(self, size: fmpq | None) -> "CountFamily":
        return self if self.size is None or size is None else replace(self, kernel=Logistic(size), size=size)

    @property
    def mean_as_kernel(self) -> tuple[int, int, Exponent]:
        """(s, f, multiple): the mean of one trial is that multiple of the kernel with those powers."""
        if isinstance(self.kernel, Logistic) and not self.is_bounded:
            return 1, -1, self.kernel.size
        return 1, 0, 1

    def inverse_link(self, m: Arithmetic, x: Number) -> Number:
        return self.kernel.tails(m, x)[0] if self.is_bounded else m.exp(x)

    def powers(self, y: Number, trials: Number, number: Conversion = fmpq) -> tuple[Number, Number]:
        size = self.size and number(self.size)
        return self.s.at(y, trials, size), self.f.at(y, trials, size)

    def log_constant_terms(self, m: Arithmetic, y: Number, trials: Number) -> list[Number]:
        """Terms whose sum is the constant's logarithm.

        Where one power is 0, the kernel tends to 1 at an end at which every other count's tends to 0. So the
        constant is 1 there, and no terms are wanted that would only cancel.
        """
        s, f = self.powers(y, trials, float)
        if not m.any(mixed := (s > 0) & (f > 0)):
            return []
        terms = [m.log_gamma(line.at(y, trials, 0) + 1) * power for power, line in self.factorials]
        terms += m.log_rising_terms(m.number(self.size), y) if self.size else []
        return [term * mixed for term in terms]

    def row_slopes(self, m: Arithmetic, y: Number, trials: Number, weight: Number, *size: Number) -> RowSlopes:
        if size:
            return _slopes_with_size(m, y, weight, *size)
        (s, f), slopes = self.powers(weight * y, weight * trials), self.kernel.slopes
        return lambda x: slopes(m, x, s, f)

    def curvature(self, x: arb, y: int, trials: int) -> Number:
        """Of minus a row's log likelihood, in its predictor."""
        return self.kernel.slopes(BALLS, x, *self.powers(y, trials))[1]


def _slopes_with_size(m: Arithmetic, y: Number, weight: Number, k: Number) -> RowSlopes:
    first, second, shift = m.digamma(k + y) - m.digamma(k), m.trigamma(k) - m.trigamma(k + y), m.log(k)
    tails = Logistic().tails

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


Family: TypeAlias = CountFamily | Gaussian


def log_constant(family: CountFamily, observations: Sequence[Observation]) -> arb:
    terms = family.log_constant_terms
    return sum([row.weight * term for row in observations for term in terms(BALLS, row.y, row.trials)], arb(0))
