"""The peak and the regions of a density that a theorem shows to rise and then fall."""

from functools import cached_property, partial

from flint import arb

from verify.algebra.expr import ZERO, Ball, Expr
from verify.algebra.values import ball, compare
from verify.analysis.charts import anchor
from verify.errors import Undecided
from verify.precision import goal_bits
from verify.probability.compound import Compound
from verify.probability.peaks.base import Peaks
from verify.probability.peaks.summit import ExactLine, Summit, reach, rough_quantile, summit
from verify.probability.peaks.unimodal import Unimodal
from verify.probability.shape import Peak, Region, Run, highest_density
from verify.proof import Theorem, by


class SinglePeak(Peaks):
    """A density that can only be evaluated, and by a theorem rises and then falls."""

    law: Compound

    def __init__(self, law: Compound, known: Unimodal) -> None:
        self.law, self._known, self._proof = law, known, by(known.theorem)

    @cached_property
    def _top(self) -> tuple[Expr, Expr] | None:
        return self._known.top or ((ZERO, ZERO) if self.law.joint.is_odd(self.law.g) else None)

    def _summit(self, bits: int) -> Summit:
        line = ExactLine(*self._known.support)
        first, third = (rough_quantile(self.law, line, arb(p)) for p in (0.25, 0.75))
        return summit(self.law, line, (first, third), bits, self._proof)

    @cached_property
    def _peak(self) -> Peak:
        support = self._known.support
        if not self._top:
            position, left, _, right = self._summit(goal_bits())
            if self._known.climb:  # which holds at a kink too
                climb = self._known.climb(left, right)
                height = self.law.height(left) + Ball(arb(0, ball(climb).upper()), climb.proof)
            else:
                height = self.law.height(position)
            return Peak(position, position, height, support)
        start, stop = self._top
        edges = (edge for end, edge in zip(support, self._known.edges, strict=True) if edge and end in self._top)
        height = self._known.height or next(edges, None) or self.law.height(anchor(start, stop))
        return Peak(start, stop, height, support).citing(self._proof)

    def all(self) -> list[Peak]:
        return [self._peak]

    def region(self, p: Expr) -> Region:
        law, (lower, upper), top = self.law, self._known.support, self._top
        # Variables of several pieces can give the density a flat shoulder, on which a region would be one of many.
        is_plain = not law.g.kinked and all(len(law.joint.law_of(x).pieces) == 1 for x in law.joint.lineage(law.g))
        if top and top[0] == top[1] and is_plain:
            if top[0] in (lower, upper):
                ends = (lower, law.quantile(p)) if top[0] == lower else (law.quantile(1 - p), upper)
                return Region([ends]).citing(self._proof)
            if law.joint.is_odd(law.g - top[0]):
                start = law.quantile((1 - p) / 2)
                return Region([(start, 2 * top[0] - start)]).citing(self._proof | by(Theorem.SYMMETRY))
        return highest_density(law, self._runs(p), p).citing(self._proof)

    def _runs(self, p: Expr) -> list[Run]:
        """They may turn at any point so near the peak that what is higher holds less than p."""
        law, (lower, upper) = self.law, self._known.support
        if self._top:
            start, stop, height, _ = self._peak
        else:
            bits = 16 + int(-float(ball(p).log_base(2)))
            _, left, start, right = self._summit(bits)
            if not ball(law.between(left, right, bits)) < ball(p):
                raise Undecided("the region is too narrow to be told from its peak")
            stop, height = start, law.height(start)
        first, last = (edge or ZERO for edge in self._known.edges)
        runs = [
            Run(lower, start, first, height, 1, partial(reach, law, ExactLine(lower, start), 1)),
            Run(start, stop, height, height, 0),
            Run(stop, upper, height, last, -1, partial(reach, law, ExactLine(stop, upper), -1)),
        ]
        return [run for run in runs if compare(run.start, run.stop)]
