"""A transform, cut into branches on each of which it is analytic and strictly monotone."""

from collections.abc import Iterator
from functools import cached_property

from flint import arb

from verify.algebra.expr import INF, NEG_INF, ZERO, Expr, Variable, as_expr, cite
from verify.algebra.inverse import NotInvertible, solutions
from verify.algebra.rewrite import substitute
from verify.algebra.values import at, ball, compare, evaluated
from verify.analysis.charts import anchor
from verify.analysis.crossing import Line
from verify.analysis.cumulative import Cumulative
from verify.analysis.lattice import summation
from verify.analysis.limits import limit
from verify.analysis.segments import Segment, segments
from verify.errors import IllPosed, Undecided
from verify.probability.distribution import Piece
from verify.proof import Theorem, by

y = Variable("⟨y⟩")


def monotone_parts(g: Expr, x: Variable, lower: Expr, upper: Expr) -> Iterator[tuple[Segment, int]]:
    """Each with its direction, which is 0 where g is constant."""
    for segment in segments(g, x, lower, upper):
        for direction, part in segment.slopes(x):
            yield part if direction else Segment(at(part.expr, x, anchor(*part[1:])), *part[1:]), direction


class Branch:
    """g maps (lower, upper) onto (start, stop). On a lattice, the ends are included."""

    def __init__(self, x: Variable, part: Segment, direction: int, piece: Piece, tails: bool = False) -> None:
        self.x, self.direction, self.piece = x, direction, piece
        self.g, self.lower, self.upper = part
        self.start, self.stop = (limit(self.g, x, self.lower, self.upper, side * direction) for side in (-1, 1))
        self._tails = tails
        self._line = Line(self.lower, self.upper)

    @cached_property
    def inverse(self) -> Expr | None:
        """x as an expression in y. If it inverts g near one point and is analytic, it does so on the whole branch."""
        if self.g == self.x:
            return y
        middle = anchor(self.lower, self.upper)
        probe = ball(middle * 0.64 + anchor(middle, self.upper) * 0.36)
        try:
            candidates = [each for each in solutions(self.g, y, self.x) if each.free and not each.kinked]
        except NotInvertible:
            return None
        values = {each: ball(each, ball(self.g, probe)) for each in candidates}
        matching = [each for each, value in values.items() if value.is_finite() and value.overlaps(probe)]
        try:
            return (
                matching[0]
                if len(matching) == 1 and len(segments(matching[0], y, self.start, self.stop)) == 1
                else None
            )
        except (IllPosed, Undecided):
            return None

    def preimage(self, point: Expr) -> Expr:
        """The x that maps to `point`, or the nearer end if there is none."""
        first, last = (self.lower, self.upper)[:: self.direction]
        if compare(point, self.start) <= 0:
            return first
        if compare(point, self.stop) >= 0:
            return last
        if self.inverse and ball(found := substitute(self.inverse, {y: point})).is_finite():
            return found
        return self._line.crossing(
            lambda x, _: (substitute(self.g, {self.x: x}) - point) * self.direction, Theorem.ROOT_ISOLATION
        )

    @cached_property
    def _cumulative(self) -> Cumulative:
        return Cumulative(Segment(self.piece.density, self.lower, self.upper), self.x)

    @cached_property
    def mass(self) -> Expr:
        if self.piece.mass and (self.lower, self.upper) == (self.piece.lower, self.piece.upper):
            return self.piece.mass
        if self.piece.lattice:
            return summation([Segment(self.piece.density, self.lower, self.upper)], self.x)
        return self._cumulative.whole

    def over(self, a: Expr, b: Expr, bits: int, floor: arb) -> Expr:
        """The mass from x = a to x = b, to `bits` relative to itself or to `floor`."""
        if (a, b) == (self.lower, self.upper):
            return self.mass
        if self._tails and self.piece.mass and (share := self.piece.quick_share(self.x, a, b)):
            return cite(evaluated(self.piece.mass * share), by(Theorem.DISTRIBUTION_FUNCTION))
        if self.piece.lattice:
            return summation([Segment(self.piece.density, a, b)], self.x, bits, floor)
        return self._cumulative.between(a, b, bits, floor)

    def up_to(self, point: Expr, inclusive: bool, bits: int, floor: arb) -> Expr:
        """The mass where g is below `point`. The larger side is left as the whole less the smaller, to cancel."""
        left, right = self._halves(point, inclusive)
        below, above = (left, right)[:: self.direction]
        if below is None or above is None:
            return self.mass if below else ZERO
        if self.piece.lattice and floor > 0 and self.upper is INF:  # a first look keeps to the finite side
            finite = self.over(*(below if self.direction > 0 else above), bits, floor)
            return finite if self.direction > 0 else self.mass - finite
        size = ball(self.mass)
        if ball(self.over(*below, 3, size.lower())).mid() < size / 2:
            return self.over(*below, bits, floor)
        return self.mass - self.over(*above, bits, floor)

    def _halves(self, point: Expr, inclusive: bool) -> list[tuple[Expr, Expr] | None]:
        if not self.piece.lattice:
            cut = self.preimage(point)
            return [None if cut == self.lower else (self.lower, cut), None if cut == self.upper else (cut, self.upper)]
        if (k := self.nearest(point)) is None:
            return [(self.lower, self.upper), None]
        side = compare(self.position(k), point) or (-1 if inclusive else 1)
        last = as_expr(k if side * self.direction < 0 else k - 1)
        left = (self.lower, last) if compare(self.lower, last) <= 0 else None
        return [left, (last + 1, self.upper) if compare(last, self.upper) < 0 else None]

    def position(self, k: int) -> Expr:
        return at(self.g, self.x, as_expr(k))

    def nearest(self, point: Expr) -> int | None:
        """A whole x within 1 of the preimage of `point`; None if that is at infinity."""
        cut = self.preimage(point)
        if cut in (INF, NEG_INF):
            return None
        if not ball(cut).rad() < 0.25:
            raise Undecided("a whole number is too large for the working precision")
        return int((ball(cut).mid() + 0.5).floor().mid().fmpz())
