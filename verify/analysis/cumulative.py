"""Integrals of one segment between any two points, from panels that are computed once."""

from flint import arb

from verify.algebra.expr import Ball, Expr, Function, Variable
from verify.algebra.rewrite import substitute
from verify.algebra.values import ball
from verify.analysis.quadrature import chart_for, ray_along
from verify.analysis.refinement import Window, total, whole
from verify.analysis.segments import Segment
from verify.precision import goal_bits
from verify.proof import CHOSEN, Theorem, by

_ZERO = arb(0)


class Cumulative:
    def __init__(self, segment: Segment, x: Variable, with_tails: bool = True) -> None:
        self.segment, self.x = segment, x
        self._charts = [chart_for(segment, x, direction, to_the_end=with_tails) for direction in (-1, 1)]
        self._rays = [ray_along(chart, segment.expr, x, goal_bits() + 8) for chart in self._charts]
        self._whole: Expr | None = None

    @property
    def whole(self) -> Expr:
        if self._whole is None:
            self._whole = total(map(whole, self._rays), goal_bits() + 8)
        return self._whole

    def windows(self, start: Expr, stop: Expr) -> tuple[list[Window], arb]:
        """Windows that cover [start, stop], and a bound on what their exact ends leave out or take in."""
        (first, a, slack), (last, b, more) = self._locate(start), self._locate(stop)
        left, right = self._rays
        if first == last:
            return [Window(self._rays[first], min(a, b), max(a, b))], slack + more
        return [Window(left, _ZERO, a if last else b), Window(right, _ZERO, b if last else a)], slack + more

    def between(self, start: Expr, stop: Expr, bits: int, floor: arb = _ZERO, most_steps: int | None = None) -> Ball:
        windows, slack = self.windows(start, stop)
        found = total(windows, bits, floor, most_steps)
        return Ball(found.value + arb(0, slack.upper()), found.proof | start.proof | stop.proof)

    def _locate(self, point: Expr) -> tuple[int, arb, arb]:
        """The ray that holds a point, an exact coordinate next to it, and a bound on the integral between the two."""
        for side, end in enumerate(self.segment[1:]):
            if point == end:
                return side, self._rays[side].length, _ZERO
        side = int(ball(point - self._charts[0].start).mid() > 0)
        ray, coordinate = self._rays[side], self._charts[side].coordinate(point)
        if not coordinate.is_finite():
            return side, _ZERO, arb.pos_inf()
        exact = min(max(coordinate.mid(), _ZERO), ray.length)
        near = coordinate.union(exact)
        return side, exact, _ZERO if near.is_exact() else ray.height(near.lower(), near.upper()) * 2 * near.rad()

    def function(self, toward: int, sign: int) -> Function:
        """z ↦ the integral from z to the lower (-1) or upper (+1) end, for an integrand of the given sign."""
        expr, lower, upper = self.segment

        def at(z: arb, bits: int, most_steps: int) -> arb:
            point = lower if z <= ball(lower) else upper if z >= ball(upper) else Ball(z, CHOSEN)
            start, stop = (point, upper) if toward > 0 else (lower, point)
            return self.between(start, stop, bits, most_steps=most_steps).value

        def value(z: arb, bits: int, most_steps: int) -> arb:
            if not z.is_finite():
                return arb.nan()
            if ball(lower) < z < ball(upper):
                return at(z, bits, most_steps)
            return at(z.lower(), bits, most_steps).union(at(z.upper(), bits, most_steps))

        edge = ball(self.whole).union(_ZERO)
        return Function(
            "cumulative",
            lambda z: value(z, goal_bits(), 600),
            lambda z: substitute(expr, {self.x: z}) * -toward,
            direction=-toward * sign,
            image=(Ball(edge.lower(), self.whole.proof), Ball(edge.upper(), self.whole.proof)),
            rough=lambda z: value(z, 4, 12),
            proof=self.whole.proof | by(Theorem.INNER_INTEGRAL),
        )
