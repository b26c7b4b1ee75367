"""The kinds of factor. A factor is K(z)^power, where z = a w + b is a line in the coordinate w.

A kind knows its own values, and bounds log |K^power| by a line: on a complex rectangle, and along a real tail. Lines
add, so at a peak the factors' slopes cancel, however many there are. A concave kind lies below its tangent.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import reduce
from itertools import repeat
from operator import add, mul, truediv
from typing import NamedTuple, TypeAlias

from flint import arb, arb_poly, fmpq

from verify.algebra.sigmoids import Phi
from verify.bounds.discs import TooWide
from verify.factors.kernels import PHI_HAS_NO_ZERO
from verify.factors.slots import NotPlanned, Real, is_nil, side_of
from verify.precision import check_time

Line: TypeAlias = tuple[arb, arb]  # (v, s): log |f| ≤ v + s (Re z - centre)
Slope: TypeAlias = tuple[arb, arb, arb]  # (v, s, d): log |f| ≤ v + s t + d log(1 + t/span), at a distance t ≥ 0
NIL, UNIT, _HALF = arb(0), arb(1), arb(0.5)
_HIGHEST_DEGREE = 32
_NEARLY_ALL = 1 - arb(2) ** -16
RIGHT_ANGLE, _STRAIGHT_ANGLE = arb(1.55), arb(3.1)  # just below π/2 and π


class Obstacle(NamedTuple):
    """A singularity at `place` ± i × `height`. A `wall` goes on from there to the left (-1) or the right (+1).

    It only steers: the bounds do not rely on it.
    """

    place: float
    height: float
    wall: int = 0


class Heights:
    """The values of a product at some nodes, kept so that one exponential and one division serve all its factors."""

    def __init__(self) -> None:
        self._logs: list[arb] | None = None
        self._scales: list[arb] | None = None
        self._divisors: list[arb] | None = None
        self.tails: list[tuple[list[arb], arb, arb, list[arb]]] = []  # the last few of w, a, b and Φ(aw + b)
        self._gammas: list[tuple[list[arb], Real, Real, list[arb]]] = []  # and likewise of log Γ

    def log_gammas(self, factor: "Factor", nodes: list[arb]) -> list[arb]:
        """Of the factor's arguments. The ratios of many rows have one denominator."""
        if not (found := next((v for w, a, b, v in self._gammas if w is nodes and (a, b) == factor.exact[:2]), None)):
            found = list(map(arb.lgamma, factor.arguments(nodes)))
        self._gammas = [(nodes, *factor.exact[:2], found), *self._gammas[:3]]
        return found

    def add(self, logs: Iterable[arb]) -> None:
        self._logs = list(logs if self._logs is None else map(add, self._logs, logs))

    def multiply(self, bases: Iterable[arb], power: arb = UNIT) -> None:
        """The cheapest way: a whole power by squaring, half of one by a root, and any other in the exponent."""
        size = abs(power)
        if not size.is_integer():
            if not (size := 2 * size).is_integer():
                self.add(map(power.__mul__, map(arb.log, bases)))
                return
            bases = map(arb.sqrt, bases)
        values = bases if size == UNIT else map(pow, bases, repeat(size))
        if power < NIL:
            self._divisors = _times(self._divisors, values)
        else:
            self._scales = _times(self._scales, values)

    def result(self, count: int) -> list[arb]:
        """At so many nodes."""
        values = self._scales if self._logs is None else _times(self._scales, map(arb.exp, self._logs))
        values = [UNIT] * count if values is None else values
        return values if self._divisors is None else list(map(truediv, values, self._divisors))


def _times(values: list[arb] | None, others: Iterable[arb]) -> list[arb]:
    return list(others if values is None else map(mul, values, others))


class Factor(ABC):
    __slots__ = ("a", "b", "exact", "is_whole", "p", "rises")

    def __init__(self, a: Real, b: Real, power: Real) -> None:
        self.exact = a, b, power
        self.a, self.b, self.p = arb(a), arb(b), arb(power)
        self.rises = side_of(power) > 0
        self.is_whole = self.rises and isinstance(power, fmpq) and power.q == 1

    def arguments(self, nodes: list[arb]) -> Iterable[arb]:
        scaled = nodes if self.a == UNIT else map(self.a.__mul__, nodes)
        return scaled if self.b.is_zero() else map(self.b.__add__, scaled)

    def on_rectangle(self, centre: arb, reach: arb, height: arb) -> Line:
        """For |Re w - centre| ≤ reach and |Im w| ≤ height. Raises `TooWide` unless the factor is analytic there."""
        size = abs(self.a)
        value, slope = self.ceiling(self.a * centre + self.b, size * reach, size * height)
        return value, slope * self.a

    def on_tail(self, start: arb, way: int, span: arb) -> Slope:
        """For real w = start + way × t. Raises `TooWide` if it has no such bound."""
        return self.beyond(self.a * start + self.b, self.a * way, span)

    def obstacle(self) -> Obstacle | None:
        """In terms of w."""
        return None

    def is_concave(self, low: Real, high: Real) -> bool:
        """True only if its logarithm is so for all w between these."""
        return False

    def sign_between(self, low: Real, high: Real) -> int:
        """That of z for all w between these, or 0 if it may have none."""
        a, b, _ = self.exact
        if is_nil(a):
            return 0
        return side_of(a) if -b / a <= low else -side_of(a) if high <= -b / a else 0

    def _at(self, z: float, height: float, wall: bool = False) -> Obstacle:
        a = float(self.a) or math.inf
        return Obstacle((z - float(self.b)) / a, height / abs(a), wall * (1 if a > 0 else -1))

    @abstractmethod
    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        """`on_rectangle`, in terms of z."""

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        """`on_tail`, where the argument is z + rate × t. This is right where the logarithm is concave."""
        value, slope = self.ceiling(z, NIL, NIL)
        return value, slope * rate, NIL

    @abstractmethod
    def evaluate(self, nodes: list[arb], heights: Heights) -> None: ...


class DoubleExponential(Factor):
    """K = exp(e^z). The real part of e^z is e^x cos y."""

    __slots__ = ()

    def is_concave(self, low: Real, high: Real) -> bool:
        return not self.rises

    def obstacle(self) -> Obstacle:
        return self._at(2.5 - float(abs(self.p).log()), 1.5, wall=True)

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        size = self.p * z.exp()
        if not self.rises and h < RIGHT_ANGLE:
            size *= h.cos()
            return size, size
        if (most := abs(size) * r.exp()) < 32:  # over a wide range, a constant does better than a line
            return most, NIL
        sinh, cosh = r.sinh_cosh()  # a convex function lies below its chord
        return abs(size) * cosh, abs(size) * sinh / r if r > 0 else NIL

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        if not self.rises:
            return super().beyond(z, rate, span)
        if not rate < 0:
            raise TooWide
        return self.p * z.exp(), NIL, NIL

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.add(map(self.p.__mul__, map(arb.exp, self.arguments(nodes))))


class Softplus(Factor):
    """K = 1 + e^z, whose logarithm is convex. |K(x + iy)|² = K(x)² (1 - sech²(x/2) sin²(y/2))."""

    __slots__ = ()

    def is_concave(self, low: Real, high: Real) -> bool:
        return not self.rises

    def obstacle(self) -> Obstacle:
        return self._at(0, math.pi / (1 + abs(float(self.p)) / 60))

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        bend = ((abs(z) - r).max(NIL).lower() * _HALF).sech() ** 2  # at least four times the curvature
        kept = 1 - (bend * (h * _HALF).sin() ** 2 if h < _STRAIGHT_ANGLE else bend)
        if not kept > NIL:
            raise TooWide
        odds = z.exp()
        slack = bend * r * r / 8 if self.rises else kept.log() * _HALF
        return self.p * (odds.log1p() + slack), self.p * odds / (1 + odds)

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        if self.rises:  # the slope of log K is between 0 and 1
            return self.p * z.exp().log1p(), self.p * rate.max(NIL), NIL
        return super().beyond(z, rate, span)

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.multiply(map(UNIT.__add__, map(arb.exp, self.arguments(nodes))), self.p)

    @staticmethod
    def evaluate_alike(factors: list["Softplus"], nodes: list[arb], heights: Heights) -> None:
        """Factors that differ only in b are a polynomial in exp(aw), whose coefficients are all positive."""
        growths = list(map(arb.exp, map(factors[0].a.__mul__, nodes)))
        product = Heights()
        for start in range(0, len(factors), _HIGHEST_DEGREE):
            check_time()
            lines = (arb_poly([UNIT, factor.b.exp()]) for factor in factors[start : start + _HIGHEST_DEGREE])
            product.multiply(map(reduce(mul, lines), growths))
        heights.multiply(product.result(len(nodes)), factors[0].p)


class NormalTail(Factor):
    """K = Φ(z), to a positive power. It is the integral of φ(t + iy) over t < x, so |K(x + iy)| ≤ exp(y²/2) K(x)."""

    __slots__ = ()

    def __init__(self, a: Real, b: Real, power: Real) -> None:
        super().__init__(a, b, power)
        if not self.rises:
            raise NotPlanned

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        return (NIL, NIL, NIL) if z > 0 else super().beyond(z, rate, span)

    def is_concave(self, low: Real, high: Real) -> bool:
        return True

    def obstacle(self) -> Obstacle:
        return self._at(0, math.sqrt(100 / float(self.p)) if self.is_whole else PHI_HAS_NO_ZERO)

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        if not (self.is_whole or h < PHI_HAS_NO_ZERO):
            raise TooWide
        if (nearest := z - r) > h + 1:  # |Φ(z)| ≤ 1 + |Φ(-z)|, and Φ(-x) ≤ exp(-x²/2)
            return self.p * ((h * h - nearest * nearest) * _HALF).exp(), NIL
        value = Phi.ball(z)
        return self.p * (value.log() + h * h * _HALF), self.p * (-z * z * _HALF).exp() / (2 * arb.pi()).sqrt() / value

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.multiply(self._tails(nodes, heights), self.p)

    def _tails(self, nodes: list[arb], heights: Heights) -> list[arb]:
        """Φ(-z) is dear, so it is taken from Φ(z) wherever that loses few digits."""
        root = -_HALF.sqrt()
        known = (values for w, a, b, values in heights.tails if w is nodes and a == -self.a and b == -self.b)
        opposite = next(known, None)
        if opposite is None:
            values = list(map(_HALF.__mul__, map(arb.erfc, map(root.__mul__, self.arguments(nodes)))))
        else:
            pairs = zip(opposite, self.arguments(nodes), strict=True)
            values = [UNIT - other if other < _NEARLY_ALL else (root * z).erfc() * _HALF for other, z in pairs]
        heights.tails = [(nodes, self.a, self.b, values), *heights.tails[:3]]
        return values


class RaisedNormalTail(NormalTail):
    """K = floor + Φ(z), for a floor above 0, as where some answers are guesses. The power must be whole."""

    __slots__ = ("floor",)

    def __init__(self, a: Real, b: Real, power: Real, floor: Real) -> None:
        super().__init__(a, b, power)
        self.floor = arb(floor)
        if not (self.is_whole and self.floor > 0):
            raise NotPlanned

    def is_concave(self, low: Real, high: Real) -> bool:
        return False

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        nearest = (abs(z) - r).max(NIL).lower()  # on that side of 0, one of Φ(z) and 1 - Φ(z) is as small as its tail
        if r > 2 or nearest > 0:
            size = ((h * h - nearest * nearest) * _HALF).exp()
            if r > 2 or size < 0.01:
                return self.p * (self.floor + size + (not z + r < 0)).log(), NIL
        value, growth = self.floor + Phi.ball(z), h * h * _HALF
        bend = r * r / (8 * self.floor)  # the curvature of log K is at most |z φ(z)|/floor < 1/(4 floor)
        slope = (-z * z * _HALF).exp() / (2 * arb.pi()).sqrt() / value
        return self.p * (value.log() + growth + bend), self.p * slope

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        return self.p * (self.floor + (Phi.ball(z) if rate < 0 else UNIT)).log(), NIL, NIL

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.multiply(map(self.floor.__add__, self._tails(nodes, heights)), self.p)


def offset_normal_tail(a: Real, b: Real, power: Real, offset: Real) -> Factor:
    """|offset + Φ(z)|, where that keeps one sign. Below -1 it is (-offset - 1) + Φ(-z)."""
    if offset < 0:
        a, b, offset = -a, -b, -offset - 1
    return NormalTail(a, b, power) if is_nil(offset) else RaisedNormalTail(a, b, power, offset)


class GompertzTail(Factor):
    """K = 1 - exp(-v) for v = e^z, whose logarithm is concave, with a slope between 0 and 1.

    It is v ∫ exp(-tv) dt over 0 < t < 1. So |K(x + iy)| lies between K(x + log cos y) and that over cos y.
    """

    __slots__ = ()

    def is_concave(self, low: Real, high: Real) -> bool:
        return self.rises

    def obstacle(self) -> Obstacle:
        return self._at(-math.inf, 1.5, wall=True)

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        if not h < RIGHT_ANGLE:
            raise TooWide
        cosine = h.cos()
        if not self.rises:  # a convex function lies below its chord
            left, right = (self.p * (-(-end.exp() * cosine).expm1()).log() for end in (z - r, z + r))
            return ((left + right) / 2, (right - left) / (2 * r)) if r > 0 else (left, NIL)
        rate = z.exp() * cosine
        return self.p * (-(-rate).expm1() / cosine).log(), self.p * rate / rate.expm1()

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        if not self.rises:
            return self.ceiling(z, NIL, NIL)[0], self.p * rate.min(NIL), NIL
        return (NIL, NIL, NIL) if z > 0 else super().beyond(z, rate, span)

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.multiply((-(-z.exp()).expm1() for z in self.arguments(nodes)), self.p)


class Student(Factor):
    """K = z² + k for k > 0. Its modulus is at most x² + k + y², and at least x² + max(k - y², 0)."""

    __slots__ = ("k", "q")

    def __init__(self, a: Real, b: Real, power: Real, k: Real) -> None:
        super().__init__(a, b, power)
        if not k >= 0:
            raise NotPlanned
        self.k, self.q = arb(k), self.p  # the modulus is that of (z² + k)^q

    def obstacle(self) -> Obstacle | None:
        return None if self.is_whole else self._at(0, float(self.k.sqrt()) / (1 + abs(float(self.q)) / 80))

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        kept, nearest = (self.k - h * h).max(NIL).lower(), (abs(z) - r).max(NIL).lower()
        least, q = nearest * nearest + kept, self.q
        if not (least > NIL or self.is_whole):
            raise TooWide
        if self.rises:
            square = z * z + self.k + h * h
            if r * r < square:  # the logarithm lies below its tangent
                return q * (square.log() + r * r / square), 2 * q * z / square
            return q * (square + r * (2 * abs(z) + r)).log(), NIL
        square = z * z + kept
        bend = r * r / (least if least > 8 * kept else 8 * kept)  # the curvature of -log(x² + k), times r²/2
        if 2 * bend < (fall := (square / least).log()):
            return q * (least.log() + fall - bend), 2 * q * z / square
        return q * least.log(), NIL

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        degree, far = 2 * self.q, abs(rate) * span
        if self.rises:
            return degree * far.max(abs(z) + self.k.sqrt()).log(), NIL, degree
        if z * rate > 0:
            return degree * far.min(abs(z)).log(), NIL, degree
        if not self.k > 0:
            raise TooWide
        return self.q * self.k.log(), NIL, NIL

    def radius(self, origin: arb) -> arb:
        """Of a disc of w about the origin that holds both roots."""
        return abs(origin + self.b / self.a) + self.k.sqrt() / abs(self.a)

    def far_out(self, origin: arb, near: arb) -> Line:
        """(v, d) such that log |K^power| ≤ v + d log |w - origin|, wherever that distance is at least `near`.

        Each root's factor is w - origin times 1 + ε, so the power is analytic in log(w - origin), at any height.
        """
        if not (share := self.radius(origin) / near) < 1:
            raise TooWide
        return 2 * self.q * (abs(self.a) * (1 + share if self.rises else 1 - share)).log(), 2 * self.q

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.multiply(self._squares(nodes), self.p)

    def _squares(self, nodes: list[arb]) -> Iterable[arb]:
        z = list(self.arguments(nodes))
        return map(self.k.__add__, map(mul, z, z))


class Bump(Student):
    """K = exp(1/(z² + k)), as where a normal's variance is a known one plus an unknown square."""

    __slots__ = ()

    def __init__(self, a: Real, b: Real, power: Real, k: Real) -> None:
        super().__init__(a, b, power, k)
        self.q = NIL

    def obstacle(self) -> Obstacle:
        return self._at(0, float(self.k.sqrt() / (1 + abs(self.p) / (40 * self.k)).sqrt()) if self.k > 0 else 0)

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        kept, nearest = (self.k - h * h).max(NIL).lower(), (abs(z) - r).max(NIL).lower()
        if not (least := nearest * nearest + kept) > NIL:
            raise TooWide
        size, square, farthest = abs(self.p) / least, z * z + self.k, abs(z) + r
        bend = (3 * (farthest * farthest + h * h) + self.k) * (r * r + h * h) / (least * least)  # by Taylor's theorem
        return (self.p / square + size * bend, -2 * self.p * z / (square * square)) if bend < 1 else (size, NIL)

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        if not (least := z * z + self.k if z * rate > 0 else self.k) > 0:
            raise TooWide
        return self.p.max(NIL) / least, NIL, NIL

    def far_out(self, origin: arb, near: arb) -> Line:
        if not (gap := (near - self.radius(origin)) * abs(self.a)) > 0:
            raise TooWide
        return abs(self.p) / (gap * gap), NIL

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.add(map(self.p.__truediv__, self._squares(nodes)))


class Power(Student):
    """K = z."""

    __slots__ = ()

    def __init__(self, a: Real, b: Real, power: Real) -> None:
        super().__init__(a, b, power, NIL)
        self.q = self.p * _HALF

    def is_concave(self, low: Real, high: Real) -> bool:
        return self.rises and self.sign_between(low, high) != 0

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.multiply(self.arguments(nodes), self.p)


class Bell:
    """exp(c₀ + c₁ w + c₂ w²), with c₂ ≤ 0. All the Gaussian factors and tilts of a product make one of these."""

    def __init__(self, linear: Real, square: Real) -> None:
        if side_of(square) > 0:
            raise NotPlanned
        self.is_curved = not is_nil(square)
        centre = -linear / (2 * square) if self.is_curved else fmpq(0)
        self.exact_centre, self.exact_square = centre, square
        # It is exp(log_scale + tilt × w + square × (w - centre)²), in which nothing large cancels.
        self.centre, self.square, self.tilt = arb(centre), arb(square), NIL if self.is_curved else arb(linear)
        self.log_scale = -square * centre * centre

    def on_rectangle(self, centre: arb, reach: arb, height: arb) -> Line:
        if not self.is_curved:
            return self.tilt * centre, self.tilt
        offset = centre - self.centre
        return self.square * (offset * offset - height * height), 2 * self.square * offset

    def highest(self, slope: arb, reach: arb) -> arb:
        """The most that slope × d, plus the curvature that `on_rectangle` left out, comes to for |d| ≤ reach."""
        slope = abs(slope)
        if self.is_curved and not slope > -2 * self.square * reach:
            return slope * slope / (-4 * self.square)
        return (slope + self.square * reach) * reach

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        if self.is_curved:
            offsets = nodes if self.centre.is_zero() else list(map((-self.centre).__add__, nodes))
            heights.add(map(self.square.__mul__, map(mul, offsets, offsets)))
        elif not self.tilt.is_zero():
            heights.add(map(self.tilt.__mul__, nodes))
