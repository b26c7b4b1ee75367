"""Functions of t ≥ 0 that are sums over poles -λ. Their values can be computed, but of λ only a lower bound is known.

    L = c + Σ log(t + λ)      S = c + Σ q²/(t + λ)      V = c + bt - Σ p²/(t + λ)      M = c + Σ pq/(t + λ)

Here S and V are never negative, and nor is b. The terms of a derivative of L, S or V have one sign, and fall in size
as t rises. Those of M are bounded by those of S and V, by Cauchy's inequality. So values bound the derivatives, which
makes differences rigorous; and a derivative at a disc's centre bounds it on the disc.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from math import comb, factorial
from typing import NamedTuple

from flint import arb, ctx

from verify.algebra.expr import HALF, ONE, ZERO, Expr, Function, log
from verify.bounds.discs import Disc, TooWide
from verify.bounds.intervals import EVERYTHING, Interval
from verify.bounds.tails import Tail
from verify.precision import working_precision
from verify.proof import Proof

_FARTHEST = arb(2) ** 256  # beyond it, the functions are only bounded
_ROUGH_BITS = 24  # of a disc's slope and bend
_ZERO, _INF = arb(0), arb.pos_inf()
Values = Callable[[tuple[int, int], int], arb]  # at mantissa × 2^exponent > 0, to so many bits


class Form(NamedTuple):
    """Every λ is at least `gap` > 0, and there are at most so many `poles`."""

    gap: arb
    poles: int
    proof: Proof


class _Sum(ABC):
    is_positive = False

    def __init__(self, form: Form, values: Values) -> None:
        self.form, self._values = form, values
        self._functions: dict[int, Function] = {}

    def function(self, order: int) -> Function:
        """The derivative of this order."""
        if order not in self._functions:
            self._functions[order] = Function(
                f"{type(self).__name__.lower()}{order}",
                partial(self.at, order),
                lambda t: self.function(order + 1)(t),
                image=(ZERO if self.is_positive and not order else None, None),
                proof=self.form.proof,
                bounds=_Bounds(self, order),
            )
        return self._functions[order]

    def value(self, t: arb, bits: int = 0) -> arb:
        mantissa, exponent = t.man_exp()
        return self._values((int(mantissa), int(exponent)), max(bits, ctx.prec, 3 * _ROUGH_BITS + 24))

    @abstractmethod
    def rate(self, t: arb) -> arb:
        """At least the sum of the sizes of the first derivative's terms."""

    @abstractmethod
    def growth(self, z: Expr, start: arb) -> tuple[Interval, Expr]:
        """(c, m) such that the value at z lies in c × m, for all z ≥ start."""

    def at(self, order: int, t: arb, bits: int = 0) -> arb:
        """A derivative, by forward differences from a point near t."""
        bits, gap = bits or ctx.prec + 4, self.form.gap
        if not (t.is_finite() and t < _FARTHEST**8):
            return arb.nan()
        point = max(t.mid(), (gap * arb(2) ** -(ctx.prec + 4)).mid())
        mantissa, exponent = (distance := point + gap).mid().man_exp()
        step, off = arb((1, int(mantissa.bit_length() + exponent) - bits)), abs(t - point).upper()
        if not off < distance:
            return arb.nan()
        with working_precision(4 * ctx.prec + (order + 1) * bits):
            points = [point + k * step for k in range(order + 1)]
        if not all(map(arb.is_exact, points)):
            return arb.nan()
        values = [self.value(each, (order + 1) * (bits + 4)) for each in points]
        with working_precision(ctx.prec + (order + 1) * (bits + 4)):
            found = sum((comb(order, k) * (-1) ** (order - k) * each for k, each in enumerate(values)), _ZERO)
            found /= step**order
        steepest = factorial(order + 1) * self.rate(point) * distance**2 / (distance - off) ** (order + 2)
        return found + arb(0, (steepest * (order * step + off)).upper())

    def size(self, order: int, t: arb) -> arb:
        """The sum of the sizes of the terms of a derivative after the first."""
        return abs(self.at(order, t, _ROUGH_BITS)).upper()

    def change(self, order: int, low: arb, high: arb) -> Interval:
        """Every value from `low` to `high`, which may be infinite."""
        first = self.at(order, low, _ROUGH_BITS if order and high - low > low / 64 else 0)
        if high < _FARTHEST:
            last = self.at(order, high, _ROUGH_BITS if order and high - low > low / 64 else 0)
            return Interval(first, first).hull(Interval(last, last))
        return Interval(first, first).hull(Interval(_ZERO, _ZERO) if order else self.beyond(low, high))

    @abstractmethod
    def beyond(self, low: arb, high: arb) -> Interval:
        """Holds the value at `high`, though only that at `low` is computed."""


class Logarithm(_Sum):
    def rate(self, t: arb) -> arb:
        return self.form.poles / (t + self.form.gap)

    def beyond(self, low: arb, high: arb) -> Interval:
        first = self.at(0, low)
        return Interval(first, first + self.form.poles * ((high + self.form.gap) / (low + self.form.gap)).log())

    def growth(self, z: Expr, start: arb) -> tuple[Interval, Expr]:
        """t L' rises, to at most the number of poles. So L(z)/log z lies between that and its value at the start."""
        ratio, least = self.at(0, start) / start.log(), start * self.at(1, start, _ROUGH_BITS)
        return Interval(ratio, ratio).hull(Interval(least, arb(self.form.poles))), log(z)


class Residual(_Sum):
    def rate(self, t: arb) -> arb:
        return abs(self.value(t)) / (t + self.form.gap)

    def beyond(self, low: arb, high: arb) -> Interval:
        return Interval(_ZERO, self.at(0, low))

    def growth(self, z: Expr, start: arb) -> tuple[Interval, Expr]:
        return self.beyond(start, _INF), ONE


class Variance(_Sum):
    is_positive = True

    def rate(self, t: arb) -> arb:
        """It is concave, so V' ≤ V/t. Below the gap, V' is at most 4 times what it is there."""
        gap = self.form.gap
        return abs(self.value(t)) / t if t > gap else 4 * abs(self.value(gap)) / gap

    def beyond(self, low: arb, high: arb) -> Interval:
        first = self.at(0, low)
        return Interval(first, first * high / low)

    def growth(self, z: Expr, start: arb) -> tuple[Interval, Expr]:
        return Interval(_ZERO, self.at(0, start) / start), z


class Mean(_Sum):
    def __init__(self, form: Form, values: Values, residual: Residual, variance: Variance) -> None:
        super().__init__(form, values)
        self._parts = residual, variance

    def _between(self, of: Callable[[_Sum], arb]) -> arb:
        residual, variance = (abs(of(part)).upper() for part in self._parts)
        return (residual * variance).sqrt().upper()

    def rate(self, t: arb) -> arb:
        return self._between(lambda part: part.rate(t))

    def size(self, order: int, t: arb) -> arb:
        return self._between(lambda part: part.size(order, t))

    def change(self, order: int, low: arb, high: arb) -> Interval:
        first = self.at(order, low, _ROUGH_BITS if order and high - low > low / 64 else 0)
        reach = self._between(lambda part: (ends := part.change(order, low, high)).high - ends.low)
        return Interval(first - reach, first + reach)

    def beyond(self, low: arb, high: arb) -> Interval:
        return self.change(0, low, high)

    def growth(self, z: Expr, start: arb) -> tuple[Interval, Expr]:
        height = (abs(self.at(0, start)) + self._between(lambda part: part.at(0, start))) / start.sqrt()
        return Interval(-height, height), z**HALF


class _Bounds:
    def __init__(self, whole: _Sum, order: int) -> None:
        self._whole, self._order = whole, order

    def span(self, over: Interval) -> Interval:
        """The argument is never negative. A wide interval is rounded outward, so that neighbours share their ends."""
        low, high = min(max(over.low, _ZERO), _FARTHEST), over.high
        if high - low > low / 64:
            with working_precision(14):
                low, high = (+low).lower(), (+high).upper()
        return self._whole.change(self._order, low, high) if high >= low else EVERYTHING

    def disc(self, z: Disc) -> Disc:
        whole, order, distance = self._whole, self._order, z.value + self._whole.form.gap
        if not z.reach < distance:
            raise TooWide
        bend = whole.size(order + 2, z.value) * (distance / (distance - z.reach)) ** (order + 3)
        return z.through(whole.at(order, z.value), whole.at(order + 1, z.value, _ROUGH_BITS), bend * z.reach**2 / 2)

    def most(self, z: Expr, start: arb) -> tuple[Interval, Expr] | None:
        over = Tail(z, start).span()
        if not over.high.is_finite() and over.low > 1 and not self._order:
            return self._whole.growth(z, min(over.low, _FARTHEST))
        return (values, ONE) if (values := self.span(over)).magnitude.is_finite() else None

    def least(self, z: Expr, start: arb) -> None:
        return None
