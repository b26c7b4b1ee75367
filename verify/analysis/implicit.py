"""Tests h(x) < y that no formula solves for x. On each monotone branch of h, the inverse is found numerically."""

from contextlib import suppress

from flint import arb, ctx

from verify.algebra.expr import (
    INF,
    ONE,
    ZERO,
    Expr,
    Extreme,
    Function,
    Product,
    Select,
    Sum,
    Variable,
    combine,
    factors_of,
    multiply,
    select,
    terms_of,
)
from verify.algebra.inverse import Branches, NotInvertible, isolate
from verify.algebra.rewrite import derivative, rebuild, substitute
from verify.algebra.values import at, ball, decided, is_whole, sign
from verify.analysis.charts import anchor
from verify.analysis.crossing import Line, crossing_near
from verify.analysis.limits import limit
from verify.analysis.segments import Segment, by_sign, segments
from verify.bounds.discs import Disc, OnDisc, TooWide, inverse_on_disc
from verify.bounds.intervals import Interval, apply_to_interval, span
from verify.errors import IllPosed, Undecided
from verify.proof import Theorem, by

_NEWTON_STEPS = 14
_y = Variable("⟨h⟩")


class _Inverse:
    """Of a branch on which h is analytic and strictly monotone. Beyond h's values it stays at the branch's ends."""

    def __init__(self, branch: Segment, x: Variable, direction: int) -> None:
        self.h, lower, upper = branch
        self.direction, self.ends = direction, (lower, upper)[::direction]
        self.start, self.stop = (limit(self.h, x, lower, upper, side * direction) for side in (-1, 1))
        self._line, self._last = Line(lower, upper), arb.nan()
        self._slope = slope = derivative(self.h, x)
        self.function: Function = Function(
            "inverse",
            self._value,
            lambda y: 1 / substitute(slope, {x: self.function(y)}),
            direction,
            inverse=lambda point: at(self.h, x, point),
            image=(None if isinstance(lower, Extreme) else lower, None if isinstance(upper, Extreme) else upper),
            proof=by(Theorem.INVERSE) | self.h.proof | lower.proof | upper.proof,
            bounds=self,
        )

    def _value(self, y: arb) -> arb:
        if not y.is_finite():
            return arb.nan()
        if ball(self.start) < y < ball(self.stop):
            with suppress(Undecided):
                return self._root(y)
        return self._bound(y.lower(), 0).union(self._bound(y.upper(), 1))

    def _bound(self, y: arb, side: int) -> arb:
        """The inverse at y, or something further toward the branch's first (0) or last (1) end."""
        if y > ball(self.stop) or y < ball(self.start):
            return ball(self.ends[y > ball(self.stop)])
        # Next to a turning point h is too flat to be solved, so y is moved away from it, if that is the safe way.
        step = (abs(y) + 1) * arb(2) ** (8 - ctx.prec) * (1 if side else -1)
        for moved in (y, (y + step).mid(), (y + step * 2**16).mid()):
            if ball(self.start) < moved < ball(self.stop):
                with suppress(Undecided):
                    return self._root(moved)
        return ball(self.ends[side])

    def _root(self, y: arb) -> arb:
        def rising(v: arb, bits: int) -> arb:
            return (ball(self.h, ball(self._line.point(v))) - y) * self.direction

        root = self._by_newton(y)
        if root is None:
            root = ball(self._line.point(crossing_near(rising, arb(0), arb(1))))
        self._last = root.mid()
        return root

    def _by_newton(self, y: arb) -> arb | None:
        """From the last root, which is often near. Newton's method only proposes: two signs are the proof."""
        x, (lower, upper) = self._last, map(ball, self.ends[:: self.direction])
        for _ in range(_NEWTON_STEPS if lower < x < upper else 0):
            step = (ball(self.h, x) - y) / ball(self._slope, x)
            if not lower < (x := (x - step).mid()) < upper:
                return None
            if abs(step.mid()) <= (margin := (4 * step.rad() + abs(x) * arb(2) ** (4 - ctx.prec)).upper()):
                left, right = (x - margin).lower(), (x + margin).upper()
                below, above = ((ball(self.h, end) - y) * self.direction for end in (left, right))
                return left.union(right) if lower < left and right < upper and below < 0 < above else None
        return None

    def span(self, over: Interval) -> Interval:
        return apply_to_interval(self.function, [], over)

    def disc(self, z: Disc) -> Disc:
        if not ball(self.start) < z.value + arb(0, z.reach) < ball(self.stop):
            raise TooWide
        root = self._value(z.value)
        return inverse_on_disc(z, root, lambda radius: OnDisc(root, radius).plain(self.h))

    def most(self, z: Expr, start: arb) -> tuple[Interval, Expr]:
        return self.span(span(z, Interval(start, arb.pos_inf()))), ONE

    def least(self, z: Expr, start: arb) -> None:
        return None


class Implicit:
    """Isolates x, between two fixed ends, in the tests that hold it only through one expression h(x)."""

    def __init__(self, x: Variable, lower: Expr, upper: Expr, lattice: bool) -> None:
        self.x, self.lower, self.upper, self.lattice = x, lower, upper, lattice
        self._branches: dict[Expr, list[tuple[Segment, _Inverse | None]]] = {}

    def __call__(self, test: Expr, branches: Branches) -> Expr:
        """Equal to select(test, *branches) with probability 1. Raises `NotInvertible`."""
        if self.lower.free or self.upper.free:
            raise NotInvertible
        if test.free == {self.x}:
            try:
                return self._by_signs(test, branches)
            except IllPosed:  # another test may keep x from where this one is undefined
                raise NotInvertible from None
        found: set[Expr] = set()
        simpler = self._abstracted(test, found)
        if len(found) > 1 or self.lattice:
            raise NotInvertible
        (h,) = found

        def translate(part: Expr) -> Expr:
            if _y not in part.free:
                return part
            if isinstance(part, Select) and _y in part.test.free:
                below, level, above = map(translate, part.branches)
                return self._against(h, _y - part.test, (below, level, above))
            return rebuild(part, translate)

        return translate(isolate(Select(simpler, branches), _y))

    def _by_signs(self, test: Expr, branches: Branches) -> Expr:
        """A test in x alone. Single points count on a lattice, so there it is also made at each cut."""
        x = self.x

        def at_cut(point: Expr, nearby: Expr) -> Expr:
            whole = self.lattice and not isinstance(point, Extreme) and is_whole(point)
            return branches[sign(at(test, x, point)) + 1] if whole else nearby

        parts = segments(select(test, -ONE, ZERO, ONE), x, self.lower, self.upper)
        result = at_cut(self.upper, branches[sign(parts[-1].expr) + 1])
        for side, _, cut in reversed(parts):
            before = branches[sign(side) + 1]
            result = before if cut is INF else select(x - cut, before, at_cut(cut, before), result)
        return select(x - self.lower, result, at_cut(self.lower, result), result) if self.lattice else result

    def _abstracted(self, expr: Expr, found: set[Expr]) -> Expr:
        """With a new variable for each greatest part that holds only x."""
        only = {self.x}
        if self.x not in expr.free:
            return expr
        if expr.free == only:
            found.add(expr)
            return _y
        if isinstance(expr, Sum) and (own := combine(t for t in terms_of(expr) if t[0].free == only)).free:
            return self._abstracted(own, found) + self._abstracted(expr - own, found)
        if isinstance(expr, Product) and (own := multiply(f for f in factors_of(expr) if f[0].free == only)).free:
            return self._abstracted(own, found) * self._abstracted(expr / own, found)
        return rebuild(expr, lambda part: self._abstracted(part, found))

    def _branches_of(self, h: Expr) -> list[tuple[Segment, _Inverse | None]]:
        x = self.x
        if h not in self._branches:
            try:
                parts = [
                    (Segment(expr, a, b), direction)
                    for expr, lower, upper in segments(h, x, self.lower, self.upper)
                    for direction, a, b in by_sign(derivative(expr, x), x, lower, upper)
                ]
            except IllPosed:
                raise NotInvertible from None
            self._branches[h] = [
                (part, _Inverse(part, x, direction) if direction else None) for part, direction in parts
            ]
        return self._branches[h]

    def _against(self, h: Expr, target: Expr, branches: Branches) -> Expr:
        """select(h - target, *branches)."""
        result = None
        for part, inverse in reversed(self._branches_of(h)):
            if inverse:
                own = self._on_branch(inverse, target, branches)
            else:
                own = select(at(part.expr, self.x, anchor(part.lower, part.upper)) - target, *branches)
            result = own if result is None else select(self.x - part.upper, own, own, result)
        assert result is not None
        return decided(result)

    def _on_branch(self, inverse: _Inverse, target: Expr, branches: Branches) -> Expr:
        """The inverse is left only where the target is inside h's values, and there it is analytic."""
        below, _, above = branches
        result: Expr = Select(self.x - inverse.function(target), branches if inverse.direction > 0 else branches[::-1])
        if not isinstance(inverse.stop, Extreme):
            result = select(target - inverse.stop, result, below, below)
        return result if isinstance(inverse.start, Extreme) else select(target - inverse.start, above, above, result)
