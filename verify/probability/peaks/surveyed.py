"""The mode and the regions of a posterior that holds an integral, as a censored value can make it.

Neither needs the slope in the tails. It is enough that the density stays below the height in question there.
"""

from contextlib import suppress
from functools import cached_property

from flint import arb

from verify.algebra.expr import Apply, Expr
from verify.algebra.rewrite import walk
from verify.algebra.values import ball
from verify.errors import Undecided, Unsupported
from verify.precision import check_time
from verify.probability.peaks.base import TAILS_UNSETTLED, Peaks
from verify.probability.peaks.summit import near_quantiles
from verify.probability.runs import runs_above, runs_of, side_by_side
from verify.probability.shape import BelowTheFloor, Peak, Region, Run, highest_density, highest_of_runs, peaks_of
from verify.probability.transformed import Transformed
from verify.proof import Theorem, by

_BY_BOUNDS = by(Theorem.LIGHT_TAILS)


def has_vague_tails(law: Transformed) -> bool:
    """Far out, the size of an integral is known, or of a function in its parameter, but not the sign of its slope."""
    applied = (part for branch in law.branches for part in walk(branch.piece.density) if isinstance(part, Apply))
    return any(
        part.function.proof or part.function.polydisc or any(each.free for each in part.arguments[:-1])
        for part in applied
    )


class Surveyed(Peaks):
    law: Transformed

    def __init__(self, law: Transformed) -> None:
        self.law = law

    def _runs_above(self, floor: arb) -> list[Run]:
        return [run for branch in side_by_side(self.law) for run in runs_above(branch, floor)]

    def _heights(self, *shares: float | arb) -> list[arb]:
        """They only choose a floor."""
        return [ball(self.law.height(point)).mid() for point in near_quantiles(self.law, *shares)]

    @cached_property
    def _mode(self) -> tuple[Peak, bool]:
        peak, tied = highest_of_runs(self._runs_above(max(self._heights(0.1, 0.5, 0.9)) * 0.75))
        return peak.citing(_BY_BOUNDS), tied

    def mode(self) -> tuple[Peak, bool]:
        return self._mode

    def all(self) -> list[Peak]:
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
