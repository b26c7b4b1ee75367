"""The score of a prediction is a mean of the scores that its parents' values give, and so lies in their range."""

from __future__ import annotations

from contextlib import suppress

from flint import arb

from verify.algebra.expr import INF, ZERO, Ball, Expr, Extreme, Sum
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import coefficients, factored, score, substitute, walk
from verify.algebra.values import at, ball, compare
from verify.analysis.charts import anchor
from verify.analysis.limits import limit
from verify.analysis.segments import guards
from verify.bounds.intervals import Interval, span
from verify.errors import IllPosed, Undecided, Unsupported
from verify.probability.compound import Compound
from verify.probability.distribution import Distribution
from verify.probability.peaks.unimodal import Unimodal
from verify.proof import CHOSEN, Theorem


class Scores:
    """Of a child whose density is analytic, for all its parents' values, between ends that do not move."""

    def __init__(self, law: Compound, child: Distribution) -> None:
        self.joint, self.x, self.piece = law.joint, child.x, child.pieces[0]
        self.score = score(self.piece.density, child.x)

    @staticmethod
    def of(law: Compound) -> Scores | None:
        child = law.joint.last_child(law.g)
        if not child or law.g != child.x or len(child.pieces) != 1:
            return None
        (piece,) = child.pieces
        if piece.lower.free or piece.upper.free or piece.density.kinked:
            return None
        if not all(law.joint.law_of(x).has_only_density for x in law.joint.lineage(law.g)):
            return None
        with suppress(Unsupported):
            return Scores(law, child) if all(law.has_no_zero(guard) for guard, _ in guards(piece.density)) else None
        return None

    def over(self, cell: Interval, origin: Expr = ZERO) -> Interval:
        """Their range, where the child's distance from `origin` is in the cell."""
        moved, box = substitute(self.score, {self.x: self.x + origin}), {**self.joint.support.ranges, self.x: cell}
        return span(moved, box).meet(span(factored(moved), box))

    def common_peak(self) -> Unimodal | None:
        """If each conditional density rises to one point and then falls, so does their mean.

        Its height there is the mean of theirs, by monotone convergence.
        """
        x, (density, lower, upper) = self.x, (self.piece.density, self.piece.lower, self.piece.upper)
        lines = (coefficients(part, x) for part in walk(density) if isinstance(part, Sum) and part.free == {x})
        guesses = [lower, upper, ZERO, *(-line.get(0, ZERO) / line[1] for line in lines if line and max(line) == 1)]
        for top in dict.fromkeys(guess for guess in guesses if not isinstance(guess, Extreme)):
            with suppress(IllPosed, Undecided, Unsupported):
                if self._is_top(top) and not is_zero(self.score):
                    height = INF if self._has_pole(top) else self.joint.mean(at(density, x, top))
                    return Unimodal(Theorem.KHINCHINE, (lower, upper), (top, top), height=height)
        return None

    def _has_pole(self, point: Expr) -> bool:
        """Whether the density is unbounded at that end, for a whole interval of a lone parent's values."""
        density, lower, upper = self.piece.density, self.piece.lower, self.piece.upper
        roots = [self.joint.roots.get(parent) for parent in density.free - {self.x}]
        if point not in (lower, upper) or len(roots) != 1 or not (root := roots[0]):
            return False
        start, stop = root.pieces[0].lower, root.pieces[0].upper
        middle = ball(anchor(start, stop))
        some = Ball(middle + arb(0, arb(2) ** -30), CHOSEN)
        inside = compare(start, some) < 0 < compare(stop, some)
        return inside and limit(at(density, root.x, some), self.x, lower, upper, -1 if point == lower else 1) is INF

    def _is_top(self, point: Expr) -> bool:
        lower, upper = self.piece.lower, self.piece.upper
        if not compare(lower, point) <= 0 <= compare(upper, point):
            return False
        before, after = (ball(end if isinstance(end, Extreme) else end - point) for end in (lower, upper))
        rises = lower == point or self.over(Interval(before, arb(0)), point).low >= 0
        return bool(rises and (upper == point or self.over(Interval(arb(0), after), point).high <= 0))
