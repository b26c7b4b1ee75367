"""Bounds on the density of a combination, and on its derivatives, over an interval.

Each is the integral of a bound on the conditional density's derivative, so they are crude: cancellation is lost. They
serve for the remainder between heights that are known, and for tails.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from flint import arb

from verify.algebra.expr import INF, NEG_INF, ONE, ZERO, Expr, Extreme, Function, Variable, exp
from verify.algebra.rewrite import derivative, factored, replace, substitute
from verify.algebra.values import ascending, at, ball, compare
from verify.analysis.charts import t
from verify.analysis.limits import limit
from verify.analysis.nested import integrals_in
from verify.analysis.parametric import Integral, Known
from verify.analysis.segments import Segment, by_sign, choose, open_tests, segments
from verify.analysis.zeros import cuts
from verify.bounds.discs import Disc, TooWide
from verify.bounds.intervals import EVERYTHING, Interval, around, span
from verify.bounds.tails import Tail
from verify.errors import Divergent, IllPosed, Undecided, Unsupported
from verify.probability.densities import Conditional, Densities, c, conditional
from verify.probability.distribution import Distribution, Piece
from verify.probability.elimination import NotSeparable
from verify.probability.joint import Joint
from verify.probability.measure import Measure
from verify.probability.symmetry import overlay

_point = Variable("⟨point⟩")
_OUT_OF_REACH = Divergent, IllPosed, NotSeparable, Undecided, Unsupported


class OnTheLine:
    """One variable's density, or a derivative of it, as a single function that is zero outside the support.

    Its range on an interval comes from its turning points, where intervals would make x^a exp(-x) unbounded. And as
    it hides the ends of the support, they put no kink into an integral wherever the density is smooth enough there.
    """

    def __init__(self, x: Variable, parts: Sequence[Segment], jumps: Sequence[Expr] = ()) -> None:
        """`jumps` are those of the functions that it is a derivative of."""
        self.x, self.parts, self.jumps = x, parts, jumps
        self.function = Function("density", lambda _: arb.nan(), lambda z: self._slope.function(z), bounds=self)

    @staticmethod
    def of(root: Measure) -> OnTheLine:
        pieces = overlay(root.pieces)
        ends = [NEG_INF, *(end for piece in pieces for end in (piece.lower, piece.upper)), INF]
        exprs = [ZERO, *(each for piece in pieces for each in (piece.density, ZERO))]
        parts = (Segment(expr, a, b) for expr, (a, b) in zip(exprs, pairwise(ends), strict=True))
        return OnTheLine(root.x, [part for part in parts if compare(part.lower, part.upper)])

    def _limit(self, part: Segment, side: int) -> Expr:
        return limit(part.expr, self.x, part.lower, part.upper, side)

    def _joins(self, left: Segment, right: Segment) -> bool:
        with suppress(Undecided):
            return not (isinstance(end := self._limit(left, 1), Extreme) or compare(end, self._limit(right, -1)))
        return False

    @cached_property
    def _slope(self) -> OnTheLine:
        jumps = [left.upper for left, right in pairwise(self.parts) if not self._joins(left, right)]
        parts = [Segment(factored(derivative(expr, self.x)), a, b) for expr, a, b in self.parts]
        return OnTheLine(self.x, parts, [*self.jumps, *jumps])

    @cached_property
    def _marks(self) -> list[tuple[arb, Interval]] | None:
        """Places, with the values there, between which it is monotone."""
        marks = [(ball(jump), EVERYTHING) for jump in self.jumps]
        try:
            for part, (slope, lower, upper) in zip(self.parts, self._slope.parts, strict=True):
                values = [(lower, self._limit(part, -1)), (upper, self._limit(part, 1))]
                values += [(turn, at(part.expr, self.x, turn)) for turn in cuts(slope, self.x, lower, upper)]
                marks += [(ball(place), around(ball(value))) for place, value in values]
        except (Undecided, Unsupported):
            return None
        return marks

    def span(self, over: Interval) -> Interval:
        if self._marks is None:
            return EVERYTHING
        values = [value for place, value in self._marks if not (place < over.low or place > over.high)]
        for expr, lower, upper in self.parts:
            inside = (end for end in (over.low, over.high) if not (end <= ball(lower) or end >= ball(upper)))
            values += [around(ball(expr, end)) for end in inside]
        return Interval(min(value.low for value in values), max(value.high for value in values))

    def disc(self, z: Disc) -> Disc:
        raise TooWide

    def most(self, z: Expr, start: arb) -> tuple[Interval, Expr] | None:
        return self.span(EVERYTHING), ONE

    def least(self, z: Expr, start: arb) -> None:
        return None


class Curve:
    """The density by one formula, as integrals with the point for a parameter."""

    def __init__(self, joint: Joint, formula: Conditional, other: Measure, lower: Expr, upper: Expr) -> None:
        self._joint, self._formula, self._other, self._range = joint, formula, other, (lower, upper)
        self._derivatives: dict[tuple[Expr, int], Expr] = {}

    @cached_property
    def parts(self) -> Sequence[Segment]:
        joint, formula, other = self._joint, self._formula, self._other
        joint.support.declare(Distribution(_point, (), (Piece(ONE, *self._range),)))
        with suppress(*_OUT_OF_REACH):
            rate = substitute(formula.sides[0], {c: _point})
            for test in [test for test in open_tests(rate) if test.free == {_point}]:  # such as the ends of the range
                if len(signs := list(by_sign(test, _point, *self._range))) == 1:
                    rate = choose(rate, {test: signs[0][0]})
            height = joint.eliminator.with_parameter(rate, other.distribution, Known())
            return segments(height / (formula.scale * other.total), _point, *self._range)
        return []

    def size(self, order: int, lower: Expr, upper: Expr) -> arb:
        """At least the size of a derivative between two points. It is infinite where that may not exist."""
        parts = [part for part in self.parts if compare(lower, part.upper) < 0 < compare(upper, part.lower)]
        if not parts or (order and len(parts) > 1):
            return arb.pos_inf()
        sizes = []
        try:
            for expr, start, stop in parts:
                a, b = max(lower, start, key=ascending), min(upper, stop, key=ascending)
                size = _by_cells(self._derivative(expr, order), Interval(ball(a), ball(b)))
                if not (order or size.is_finite()) and (a == start) != (b == stop):
                    size = _by_germs(expr, *((b, a) if a == start else (a, b)))
                sizes.append(size)
        except _OUT_OF_REACH:
            return arb.pos_inf()
        return max(sizes)

    def _derivative(self, expr: Expr, order: int) -> Expr:
        if order and (expr, order) not in self._derivatives:
            self._derivatives[expr, order] = derivative(self._derivative(expr, order - 1), _point)
        return self._derivatives[expr, order] if order else expr


def _by_cells(expr: Expr, over: Interval) -> arb:
    box = {_point: over}
    for part, integral in integrals_in(expr).items():
        assert isinstance(integral, Integral)
        name = Variable(f"⟨{len(box)}⟩")
        expr, box[name] = replace(expr, part, name), integral.by_cells(over)
    return span(expr, box).magnitude


def _by_germs(expr: Expr, start: Expr, end: Expr) -> arb:
    """Toward a singular or infinite end, they see what intervals cannot."""
    if isinstance(end, Extreme) and compare(start, ZERO) != end.sign:
        return arb.pos_inf()
    path = start * t / 4 if isinstance(end, Extreme) else end + (start - end) * exp(4 - t)
    return Tail(substitute(expr, {_point: path}), arb(4)).span().magnitude


def curves(densities: Densities, lower: Expr, upper: Expr) -> tuple[list[Curve], list[Curve]]:
    """Those in which one variable's density is a single function, and those in which it is written out."""
    joint, whole, written = densities.joint, [], []
    for formula in densities.formulas():
        others = formula.sides[0].free - {c}
        if len(others) != 1 or not (other := joint.roots.get(next(iter(others)))):
            continue
        written.append(Curve(joint, formula, other, lower, upper))
        if root := joint.roots.get(formula.x):
            law = Distribution(root.x, (), (Piece(OnTheLine.of(root).function(root.x)),))
            if hidden := conditional(joint, formula.g, law):
                whole.append(Curve(joint, hidden, other, lower, upper))
    return whole, written
