"""Interval arithmetic with infinite ends.

A ball is a poor enclosure of a wide range: exp of a wide ball holds negative numbers. Here a
monotone function is evaluated at the two ends instead. Expressions are taken to be defined on
the interval (`analysis.segments` checks it), so an argument is clipped to its function's domain.
"""

from __future__ import annotations

from collections.abc import Mapping

from flint import arb, fmpq

from verify.algebra.expr import Apply, Expr, Function, Product, Select, Sum, Variable, exp
from verify.algebra.transforms import Transform, smooth_size
from verify.algebra.values import ball

_ZERO, _INF, _NEG_INF = arb(0), arb.pos_inf(), arb.neg_inf()


class Interval:
    """The reals from `low` to `high`, which are exact. Balls given for the ends are rounded outward."""

    __slots__ = ("high", "low")

    def __init__(self, low: arb, high: arb) -> None:
        low, high = low.lower(), high.upper()
        self.low = low if low < _INF else _NEG_INF
        self.high = high if high > _NEG_INF else _INF

    def __repr__(self) -> str:
        return f"[{self.low}, {self.high}]"

    @property
    def sign(self) -> int:
        """+1 or -1 if every point has that sign, else 0."""
        return 1 if self.low > 0 else -1 if self.high < 0 else 0

    @property
    def magnitude(self) -> arb:
        return self.high if self.high > -self.low else -self.low

    def hull(self, other: Interval) -> Interval:
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def meet(self, other: Interval) -> Interval:
        """What is left of two enclosures of the same values."""
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def __add__(self, other: Interval | fmpq) -> Interval:
        if isinstance(other, Interval):
            return Interval(self.low + other.low, self.high + other.high)
        return Interval(self.low + other, self.high + other)

    def __mul__(self, other: Interval | fmpq) -> Interval:
        if not isinstance(other, Interval):
            if other > 0:
                return Interval(self.low * other, self.high * other)
            return Interval(self.high * other, self.low * other) if other else Interval(_ZERO, _ZERO)
        if self.low > 0 and other.low > 0:
            return Interval(self.low * other.low, self.high * other.high)
        # An infinite end is never attained, so its product with zero is zero.
        ends = [
            _ZERO if a.is_zero() or b.is_zero() else a * b
            for a in (self.low, self.high)
            for b in (other.low, other.high)
        ]
        return Interval(min([end.lower() for end in ends]), max([end.upper() for end in ends]))

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low)

    def __pow__(self, power: fmpq) -> Interval:
        if power == 1:
            return self
        if power.q != 1 or self.low >= 0:
            low, high = _power_of_end(max(self.low, _ZERO), power), _power_of_end(max(self.high, _ZERO), power)
            return Interval(low, high) if power > 0 else Interval(high, low)
        left = Interval(max(-self.high, _ZERO), -self.low) ** power
        left = -left if power.p % 2 else left
        return left if self.high <= 0 else left.hull(Interval(_ZERO, self.high) ** power)

    __radd__, __rmul__ = __add__, __mul__


def _power_of_end(end: arb, power: fmpq) -> arb:
    if not power:
        return arb(1)
    if end.is_zero() or not end.is_finite():
        return _ZERO if end.is_zero() == (power > 0) else _INF
    return end**power


EVERYTHING = Interval(_NEG_INF, _INF)


def around(value: arb | fmpq) -> Interval:
    value = arb(value)
    return Interval(value, value)


def span(
    expr: Expr, over: Interval | Mapping[Variable, Interval], known: dict[Expr, Interval] | None = None
) -> Interval:
    """An interval that holds every value of `expr` while its variables are in `over`. `known` keeps those found."""
    if not expr.free:
        return around(ball(expr))
    if isinstance(expr, Variable):
        return over if isinstance(over, Interval) else over[expr]
    if known is None:
        return _span(expr, over, None)
    if (found := known.get(expr)) is None:
        found = known[expr] = _span(expr, over, known)
    return found


def _span(expr: Expr, over: Interval | Mapping[Variable, Interval], known: dict[Expr, Interval] | None) -> Interval:
    if isinstance(expr, Sum):
        low = high = arb(expr.constant)
        for term, coefficient in expr.terms.items():
            part = span(term, over, known)
            ends = (part.low, part.high) if coefficient > 0 else (part.high, part.low)
            low, high = low + ends[0] * coefficient, high + ends[1] * coefficient
        return Interval(low, high)
    if isinstance(expr, Product):
        total, *others = [span(base, over, known) ** power for base, power in expr.factors.items()]
        for other in others:
            total *= other
        return total
    if isinstance(expr, Select):
        side = span(expr.test, over, known).sign
        first, *others = [
            span(branch, over, known) for branch in ([expr.branches[side + 1]] if side else expr.branches)
        ]
        return first.hull(others[0]).hull(others[1]) if others else first
    assert isinstance(expr, Apply)
    *parameters, argument = expr.arguments
    if expr.function.bounds:
        return expr.function.bounds.span(span(argument, over, known))
    if expr.function.transform:
        return transform_span(expr.function.transform, [span(each, over, known) for each in expr.arguments])
    if any(parameter.free for parameter in parameters):
        return _in_shapes(expr.function, [span(each, over, known) for each in expr.arguments])
    return apply_to_interval(expr.function, [ball(parameter) for parameter in parameters], span(argument, over, known))


def _in_shapes(function: Function, arguments: list[Interval]) -> Interval:
    """A lower tail falls with its first shape, and rises with a second and with z."""
    if function.polydisc:
        return around(function.ball(*(each.low.union(each.high) for each in arguments)))
    if not (function.shapes and function.direction):
        return _image(function)
    first, *others, z = arguments
    z = z.meet(_between(function.domain))
    corners = [
        (first.high, *(each.low for each in others), z.low),
        (first.low, *(each.high for each in others), z.high),
    ]
    low, high = (function.ball(*corner) for corner in corners[:: function.direction])
    return Interval(low, high).meet(_image(function))


def transform_span(transform: Transform, arguments: list[Interval]) -> Interval:
    """By its values at corners or, where those are not known, by the bounds on its logarithm."""
    positive = Interval(_ZERO, _INF)
    box = [each.meet(positive) for each in arguments[:-1]]
    box.append(arguments[-1] if transform.is_on_the_line else arguments[-1].meet(positive))
    ends = Interval(*transform.logarithm_on([(each.low, each.high) for each in box]))
    if not ends.high - ends.low < 64:
        over = {Variable(str(index)): each for index, each in enumerate(box)}
        least, most = (span(bound, over) for bound in transform.logarithm_between(smooth_size, *over))
        ends = ends.meet(Interval(least.low, most.high))
    return apply_to_interval(exp, [], ends)


def _image(function: Function) -> Interval:
    return _between(function.image)


def _between(ends: tuple[Expr | None, Expr | None]) -> Interval:
    low, high = ends
    return Interval(_NEG_INF if low is None else ball(low), _INF if high is None else ball(high))


def apply_to_interval(function: Function, parameters: list[arb], z: Interval) -> Interval:
    start, stop = function.domain
    low = z.low if start is None else max(z.low, ball(start).lower())
    high = z.high if stop is None else min(z.high, ball(stop).upper())
    value = function.rough or function.ball
    direction = function.direction_for(*parameters) if function.direction_for else function.direction
    if function.dip:
        left, right, floor = function.dip
        if not (direction := 1 if low > right else -1 if high < left else 0):
            return Interval(floor, value(low).max(value(high)))
    if direction:
        first, last = (value(*parameters, end) if end.is_finite() else arb.nan() for end in (low, high)[::direction])
    else:
        first = last = value(*parameters, low.union(high)) if function.derivative else arb.nan()
    return Interval(first, last).meet(_image(function))
