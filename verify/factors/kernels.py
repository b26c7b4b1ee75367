"""Kernels: how one row's likelihood K(x) depends on its linear predictor x.

A kernel has two powers, s and f: for a binomial row, its successes and failures. Every kernel is log-concave in x.
`log` and `slopes` are written for any arithmetic. The rest is what the proof in balls needs to know of a kernel.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat, tee
from operator import mul, truediv
from typing import ClassVar, TypeAlias

from flint import arb, arb_poly, fmpq

from verify.errors import Unsupported
from verify.factors.arithmetic import BALLS, Arithmetic, Number
from verify.factors.normal_tail import erfc_along

Exponent: TypeAlias = int | fmpq
KernelRow: TypeAlias = tuple[arb, Number, Number]  # x, s, f. Each is an `Exponent`, but a logistic f may be a ball
Shape: TypeAlias = tuple[str, int, Exponent]  # (name, sign, power) stands for name(sign·x)^power

_ROWS_IN_ONE_PRODUCT = 32
_ZERO = arb(0)
PHI_HAS_NO_ZERO = 1.17  # within this distance of the real line; just below √(2 log 2)


class Kernel(ABC):
    name: ClassVar[str]  # for code outside the verifier, which arranges the same sums for arrays

    @abstractmethod
    def log(self, m: Arithmetic, x: Number, s: Number, f: Number) -> Number:
        """log K(x)."""

    @abstractmethod
    def slopes(self, m: Arithmetic, x: Number, s: Number, f: Number) -> tuple[Number, Number]:
        """The score (log K)′(x) and the curvature -(log K)″(x), which is never negative."""

    @abstractmethod
    def along(self, rows: Sequence[KernelRow], step: arb, linear: arb, square: arb) -> Iterator[arb]:
        """A constant times exp(linear·j + square·j²) times each row's K(x + j·step), for j = 0, 1, 2, ..."""

    @abstractmethod
    def shapes(self, s: Exponent, f: Exponent) -> tuple[Exponent, list[Shape]]:
        """K(x) as a constant times exp(tilt·x) times shapes: a form in which symmetry can be read."""

    @abstractmethod
    def tails(self, m: Arithmetic, x: Number) -> tuple[Number, Number]:
        """K(x) for the powers (1, 0) and (0, 1), neither by a subtraction that loses digits."""

    def rational_slopes(self, s: Exponent, f: Exponent) -> tuple[fmpq, fmpq] | None:
        """`slopes` at x = 0, if they are rational."""
        return None

    def majorant(self, row: KernelRow, width: arb) -> tuple[arb, arb]:
        """(shift, growth) such that |K(x + iy)| ≤ exp(growth) K(x + shift) for all real x and |y| ≤ width.

        K is analytic there. The row's own x may guide the choice. The default holds when K(z) is exp(sz) times
        functions g(e^z) with |g(r e^(iy))| ≤ g(r cos y), which is at most g(r cos width) because g decreases.
        """
        shift = _log_cos(width)
        return shift, -shift * row[1]

    def half_width(self, rows: Sequence[KernelRow], stiffness: float, nats: float) -> float:
        """A good width for `majorant`, when the prior's growth is stiffness·width²/2. It affects only speed."""
        own = sum(row[1] - self.slopes(BALLS, *row)[0] for row in rows)
        return _best_width(nats, stiffness + max(0.0, float(own)), math.pi / 2)


class ProbabilityKernel(Kernel):
    """K(x) = F(x)^s (1 - F(x))^f for a distribution function F."""


@dataclass(frozen=True)
class Logistic(ProbabilityKernel):
    """F(x) = e^x / (size + e^x). Its log is concave: the curvature is (s + f) F (1 - F)."""

    name = "logistic"
    size: Exponent = 1

    def odds(self, m: Arithmetic, x: Number) -> Number:
        return m.exp(x) if self.size == 1 else m.exp(x) / m.number(self.size)

    def tails(self, m: Arithmetic, x: Number) -> tuple[Number, Number]:
        odds = self.odds(m, x)
        q = 1 / (1 + odds)
        return odds * q, q

    def log(self, m: Arithmetic, x: Number, s: Number, f: Number) -> Number:
        odds = self.odds(m, x)
        return -(s * m.log1p(1 / odds) + f * m.log1p(odds))

    def slopes(self, m: Arithmetic, x: Number, s: Number, f: Number) -> tuple[Number, Number]:
        p, q = self.tails(m, x)
        return s * q - f * p, (s + f) * p * q

    def along(self, rows: Sequence[KernelRow], step: arb, linear: arb, square: arb) -> Iterator[arb]:
        # With u = exp(j·step), K is proportional to u^s / (u + 1/odds)^(s + f): one polynomial for each power.
        roots: dict[object, tuple[Number, list[arb]]] = {}
        for index, (x, s, f) in enumerate(rows):
            power = s + f
            key = (index,) if isinstance(power, arb) else power  # two balls are never known to be equal
            roots.setdefault(key, (power, []))[1].append(-1 / self.odds(BALLS, x))
        factors = []
        for power, alike in roots.values():
            for at in range(0, len(alike), _ROWS_IN_ONE_PRODUCT):
                values = map(arb_poly.from_roots(alike[at : at + _ROWS_IN_ONE_PRODUCT]), _geometric(arb(1), step))
                factors.append(values if power == 1 else map(pow, values, repeat(arb(power))))
        return map(truediv, _bell(linear + step * sum(row[1] for row in rows), square), product(factors))

    def shapes(self, s: Exponent, f: Exponent) -> tuple[Exponent, list[Shape]]:
        if self.size != 1:
            return s, [("1/(size + exp)", 1, s + f)]
        return fmpq(s - f) / 2, [("sqrt(sech(x/2))", sign, s + f) for sign in (1, -1)]

    def rational_slopes(self, s: Exponent, f: Exponent) -> tuple[fmpq, fmpq]:
        p = 1 / fmpq(1 + self.size)
        return s * (1 - p) - f * p, (s + f) * p * (1 - p)

    def majorant(self, row: KernelRow, width: arb) -> tuple[arb, arb]:
        """|1 + r e^(iy)| is at least (1 + r) cos(y/2) for |y| < π, and both 1 + r cos y and r + cos y."""
        x, s, f = row
        if width < 1.55:
            p, q = self.tails(BALLS, x)
            if p < 0.25:
                return super().majorant(row, width)
            if q < 0.25:
                shift = -_log_cos(width)
                return shift, shift * f
        return arb(0), -_log_cos(width / 2) * (s + f)

    def half_width(self, rows: Sequence[KernelRow], stiffness: float, nats: float) -> float:
        wide = _best_width(nats, stiffness + float(sum(s + f for _, s, f in rows)) / 4, math.pi)
        if wide > 1.5:
            return wide
        own = sum(float(s + f) * min(0.25, *map(float, self.tails(BALLS, x))) for x, s, f in rows)
        return max(wide, _best_width(nats, stiffness + own, math.pi / 2))


@dataclass(frozen=True)
class Probit(ProbabilityKernel):
    """F = Φ. Both Φ(x) and Φ(-x) are log-concave, as integrals of a log-concave density (Prékopa)."""

    name = "probit"

    def tails(self, m: Arithmetic, x: Number) -> tuple[Number, Number]:
        return m.normal_tails(x)

    def log(self, m: Arithmetic, x: Number, s: Number, f: Number) -> Number:
        p, q = m.normal_tails(x)
        return s * m.log_probability(p, q) + f * m.log_probability(q, p)

    def slopes(self, m: Arithmetic, x: Number, s: Number, f: Number) -> tuple[Number, Number]:
        p, q = m.normal_tails(x)
        density = m.exp(x * x / -2) / m.sqrt(m.two_pi())
        up, down = density / p, density / q
        return s * up - f * down, s * up * (up + x) + f * down * (down - x)

    def along(self, rows: Sequence[KernelRow], step: arb, linear: arb, square: arb) -> Iterator[arb]:
        root = arb(2).sqrt()
        return product([_bell(linear, square), *(self._doubled(x / root, step / root, s, f) for x, s, f in rows)])

    @staticmethod
    def _doubled(x: arb, step: arb, s: Exponent, f: Exponent) -> Iterator[arb]:
        if not s:
            x, step, s, f = -x, -step, f, s
        if not f:
            values = erfc_along(accumulate(repeat(-step), initial=-x))
            return values if s == 1 else map(pow, values, repeat(arb(s)))

        two, successes, failures = arb(2), arb(s), arb(f)

        def both(is_left: bool, small: arb) -> arb:
            its, other = (successes, failures) if is_left else (failures, successes)
            return small**its * (two - small) ** other

        points, again = tee(accumulate(repeat(step), initial=x))
        sides, signs = tee(map(_ZERO.__gt__, points))
        return map(both, sides, erfc_along(-x if is_left else x for x, is_left in zip(again, signs, strict=True)))

    def shapes(self, s: Exponent, f: Exponent) -> tuple[Exponent, list[Shape]]:
        return 0, [("Phi", 1, s), ("Phi", -1, f)]

    def majorant(self, row: KernelRow, width: arb) -> tuple[arb, arb]:
        """Φ(x + iy) is the integral of φ(t + iy) over t < x, and |φ(t + iy)| = exp(y²/2) φ(t).

        A fractional power is analytic only where Φ has no zero. For x ≤ 0, Φ/φ is the integral of exp(zt - t²/2) over
        t > 0, whose real part is positive. For x > 0, |1 - Φ(z)| = |Φ(-z)| ≤ exp(y²/2)/2, which is below 1 for small y.
        """
        if not (has_whole_powers(row) or width < PHI_HAS_NO_ZERO):
            raise Unsupported("the strip is wider than its bound allows")
        return arb(0), width * width * (row[1] + row[2]) / 2

    def half_width(self, rows: Sequence[KernelRow], stiffness: float, nats: float) -> float:
        best = math.sqrt(2 * nats / (stiffness + float(sum(s + f for _, s, f in rows))))
        return best if all(map(has_whole_powers, rows)) else min(best, 0.99 * PHI_HAS_NO_ZERO)


@dataclass(frozen=True)
class Gompertz(ProbabilityKernel):
    """F(x) = 1 - exp(-e^x), the inverse of cloglog. Its density exp(x - e^x) is log-concave, hence both tails.

    The default majorant holds: 1 - exp(-w) is w times the integral of exp(-tw) over 0 < t < 1.
    """

    name = "gompertz"

    def tails(self, m: Arithmetic, x: Number) -> tuple[Number, Number]:
        rate = m.exp(x)
        return -m.expm1(-rate), m.exp(-rate)

    def log(self, m: Arithmetic, x: Number, s: Number, f: Number) -> Number:
        return s * m.log_probability(*self.tails(m, x)) - f * m.exp(x)

    def slopes(self, m: Arithmetic, x: Number, s: Number, f: Number) -> tuple[Number, Number]:
        p, q = self.tails(m, x)
        rate = m.exp(x)
        up = s * rate * q / p
        return up - f * rate, up * (rate / p - 1) + f * rate

    def along(self, rows: Sequence[KernelRow], step: arb, linear: arb, square: arb) -> Iterator[arb]:
        factors = [_bell(linear, square), _survival(rows, step)]
        for x, s, _ in rows:
            if s:
                values = map(abs, map(arb.expm1, _geometric(-x.exp(), step)))
                factors.append(values if s == 1 else map(pow, values, repeat(arb(s))))
        return product(factors)

    def shapes(self, s: Exponent, f: Exponent) -> tuple[Exponent, list[Shape]]:
        return 0, [("1 - exp(-exp)", 1, s), ("exp(-exp)", 1, f)]


@dataclass(frozen=True)
class LogLinear(Kernel):
    """K(x) = exp(sx - f e^x): s events in an exposure f."""

    name = "log-linear"

    def tails(self, m: Arithmetic, x: Number) -> tuple[Number, Number]:
        rate = m.exp(x)
        return rate, m.exp(-rate)

    def log(self, m: Arithmetic, x: Number, s: Number, f: Number) -> Number:
        return s * x - f * m.exp(x)

    def slopes(self, m: Arithmetic, x: Number, s: Number, f: Number) -> tuple[Number, Number]:
        expected = f * m.exp(x)
        return s - expected, expected

    def along(self, rows: Sequence[KernelRow], step: arb, linear: arb, square: arb) -> Iterator[arb]:
        return map(mul, _bell(linear + step * sum(row[1] for row in rows), square), _survival(rows, step))

    def shapes(self, s: Exponent, f: Exponent) -> tuple[Exponent, list[Shape]]:
        return s, [("exp(-exp)", 1, f)]

    def rational_slopes(self, s: Exponent, f: Exponent) -> tuple[fmpq, fmpq]:
        return fmpq(s - f), fmpq(f)


def has_whole_powers(row: KernelRow) -> bool:
    return bool(row[1].denominator == row[2].denominator == 1)


def _geometric(first: arb, log_ratio: arb) -> Iterator[arb]:
    return accumulate(repeat(log_ratio.exp()), mul, initial=first)


def _bell(linear: arb, square: arb) -> Iterator[arb]:
    """exp(linear·j + square·j²), by two multiplications for each j."""
    return accumulate(_geometric((linear + square).exp(), 2 * square), mul, initial=arb(1))


def _survival(rows: Sequence[KernelRow], step: arb) -> Iterator[arb]:
    """The product of exp(-f e^x) along the grid."""
    return map(arb.exp, _geometric(-sum((f * x.exp() for x, _, f in rows if f), arb(0)), step))


def product(factors: Sequence[Iterator[arb]]) -> Iterator[arb]:
    """Term by term, as a balanced tree: a chain of thousands of iterators would overflow the stack."""
    if len(factors) < 2:
        return factors[0] if factors else repeat(arb(1))
    half = len(factors) // 2
    return map(mul, product(factors[:half]), product(factors[half:]))


def _log_cos(angle: arb) -> arb:
    if not 0 < angle < 1.57:
        raise Unsupported("the strip is wider than its bound allows")
    return angle.cos().log()


def _best_width(nats: float, stiffness: float, limit: float) -> float:
    """The step is 2π·width / (nats + growth). Growth starts as stiffness·width²/2, and is infinite at `limit`."""
    return 0.96 * limit * math.tanh(math.sqrt(2 * nats / stiffness) / limit)
