"""The mode and the regions of a density to which no theorem gives a single peak, from bounds on cells.

Neither needs the slope in the tails. It is enough that the density stays below the height in question there.
"""

from contextlib import suppress
from functools import cached_property

from flint import arb

from verify.algebra.expr import ZERO, Apply, Expr
from verify.algebra.rewrite import walk
from verify.algebra.values import ball
from verify.analysis.crossing import Line
from verify.errors import Undecided, Unsupported
from verify.precision import check_time
from verify.probability.compound import Compound
from verify.probability.peaks.base import TAILS_UNSETTLED, Peaks
from verify.probability.peaks.summit import rough_quantile
from verify.probability.runs import runs_above, runs_of, side_by_side
from verify.probability.shape import BelowTheFloor, Peak, Region, Run, highest_density, highest_of_runs, peaks_of
from verify.probability.transformed import Transformed
from verify.proof import Theorem, by

_BY_BOUNDS = by(Theorem.LIGHT_TAILS)
_ASIDE = 2.0**-30 / 3  # so that a point that a bisection found is not a kink


def has_vague_tails(law: Transformed) -> bool:
    """Far out, the size of an integral is known, or of a function in its parameter, but not the sign of its slope."""
    applied = (part for branch in law.branches for part in walk(branch.piece.density) if isinstance(part, Apply))
    return any(part.function.proof or any(each.free for each in part.arguments[:-1]) for part in applied)


class Surveyed(Peaks):
    law: Transformed | Compound

    def __init__(self, law: Transformed | Compound) -> None:
        self.law = law

    def _runs_above(self, floor: arb) -> list[Run]:
        if isinstance(self.law, Transformed):
            return [run for branch in side_by_side(self.law) for run in runs_above(branch, floor)]
        for curve in self.law.densities().curves(self.law.landmarks[0], self.law.landmarks[-1]):
            with suppress(Undecided, Unsupported):
                return [run for branch in curve for run in runs_above(branch, floor)]
        raise Unsupported("no theorem shows that this density has a single peak, and it could not be bounded on cells")

    def _heights(self, *shares: arb) -> list[arb]:
        """Near some quantiles. They only choose a floor."""
        line = Line(self.law.landmarks[0], self.law.landmarks[-1])
        points = (line.point(rough_quantile(self.law, line, p) + _ASIDE) for p in shares)
        return [ball(self.law.height(point, 8)).mid() for point in points]

    @cached_property
    def _mode(self) -> tuple[Peak, bool]:
        floor = max(self._heights(*map(arb, (0.1, 0.5, 0.9)))) * 0.75
        peak, tied = highest_of_runs(self._runs_above(floor))
        if not tied and peak.position == peak.until and self.law.is_centre(ZERO):
            peak = peak._replace(position=ZERO, until=ZERO)  # its mirror image is as high, and so is itself
        return peak.citing(_BY_BOUNDS), tied

    def mode(self) -> tuple[Peak, bool]:
        return self._mode

    def all(self) -> list[Peak]:
        if isinstance(self.law, Transformed):
            with suppress(Undecided, Unsupported):
                return peaks_of(runs_of(self.law))
        raise Unsupported(TAILS_UNSETTLED)

    def region(self, p: Expr) -> Region:
        tail = (1 - ball(p)) / 2
        floor = min(self._heights(tail, 1 - tail)) / 4
        while floor > 0:
            check_time()
            with suppress(BelowTheFloor):
                return highest_density(self.law, self._runs_above(floor), p, floor * 1.01).citing(_BY_BOUNDS)
            floor /= 64
        raise Undecided("the height of the region could not be bracketed")
