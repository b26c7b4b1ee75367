"""The mode and the regions of a combination to which no theorem gives a single peak, from bounds on cells.

Neither needs the slope everywhere. It is enough that every cell keeps clear of the height in question, but for a few
on which the density is monotone or concave.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import groupby, takewhile

from flint import arb

from verify.algebra.expr import INF, ZERO, Ball, Expr, add, as_expr
from verify.algebra.rewrite import derivative
from verify.algebra.values import at, ball
from verify.bounds.intervals import Interval
from verify.errors import Undecided, Unsupported
from verify.precision import goal_bits
from verify.probability.compound import Compound
from verify.probability.convolution import poles, s, size_of
from verify.probability.peaks.base import TAILS_UNSETTLED, Peaks
from verify.probability.peaks.grid import Cell, Grid
from verify.probability.peaks.summit import ExactLine, near_quantiles, reach, summit
from verify.probability.shape import Peak, Region, Run, highest_density
from verify.proof import CHOSEN, Theorem, by

_BAND = 2.0**-8  # how far, in its logarithm, a region's height may be from the guess
_MOST_ROUNDS = 12


class Gridded(Peaks):
    law: Compound

    def __init__(self, law: Compound) -> None:
        self.law = law

    @cached_property
    def _grid(self) -> Grid:
        return Grid(self.law, [as_expr(ball(x).mid().fmpq()) for x in near_quantiles(self.law, 0.1, 0.5, 0.9)])

    def all(self) -> list[Peak]:
        raise Unsupported(TAILS_UNSETTLED)

    def mode(self) -> tuple[Peak, bool]:
        return self._peak, False

    @cached_property
    def _peak(self) -> Peak:
        law, basin = self.law, (self.law.landmarks[0], self.law.landmarks[-1])
        if pole := self._only_pole():
            return Peak(pole, pole, INF, basin).citing(by(Theorem.DOMINATED))
        grid, (best, cells) = self._grid, self._top()
        if best not in grid.seams:
            line, is_odd = ExactLine(cells[0].lower, cells[-1].upper), law.joint.is_odd(law.g)
            best = ZERO if is_odd else summit(law, line, (arb(-1), arb(1)), goal_bits(), grid.proof).position
        return Peak(best, best, law.height(best), basin).citing(grid.proof)

    def _only_pole(self) -> Expr | None:
        """A product's density times its distance from zero is bounded, if that is so for one factor."""
        parts = self.law.densities().parts
        with suppress(Undecided, Unsupported):
            if parts and parts.multiplied and not derivative(parts.outer, s).free:
                zero = at(parts.outer, s, ZERO)
                if self.law.height(zero, 8) is INF and any(not any(poles(size_of(each))) for each in parts.terms):
                    return zero
        return None

    def _top(self) -> tuple[Expr, list[Cell]]:
        """The grid's highest point, and the cells about it, which hold one peak. All others are lower."""
        grid = self._grid

        def best() -> Expr:
            return max(grid.heights, key=lambda point: grid.heights[point].lower())

        def is_low(cell: Cell) -> bool:
            return grid.is_below(cell, grid.heights[best()].lower())

        def is_settled(cell: Cell) -> bool:
            return is_low(cell) or bool(grid.slope(cell)) or grid.is_concave(cell)

        def continues(cell: Cell, way: int) -> bool:
            """Where the slope is continuous, it cannot turn upward through cells that are all monotone or concave."""
            if is_low(cell) or any(end in grid.seams and end != top for end in (cell.lower, cell.upper)):
                return False
            return top not in grid.seams or grid.slope(cell) == way

        cells = grid.refined(grid.first, lambda cell: cell.depth > 1 or None in grid.ends(cell))
        for _ in range(_MOST_ROUNDS):
            cells = grid.refined(cells, is_settled)
            for cell in cells:
                if (seam := cell.upper if grid.slope(cell) > 0 else cell.lower) in grid.seams and not is_low(cell):
                    grid.height(seam)
            top = best()
            index = sum(bool(ball(cell.upper) <= ball(top).upper()) for cell in cells)
            left = list(takewhile(partial(continues, way=1), reversed(cells[:index])))
            near = [*reversed(left), *takewhile(partial(continues, way=-1), cells[index:])]
            if not (others := [cell for cell in cells if cell not in near and not is_low(cell)]):
                return top, near
            cells = [part for cell in cells for part in (grid.halves(cell) if cell in others else [cell])]
        raise Unsupported("two peaks of this density are too close in height to tell apart")

    def region(self, p: Expr) -> Region:
        cells = self._grid.first
        for _ in range(3):  # the cells of one round show any piece that its guess missed
            level = self._guess(cells, p)
            cells, runs = self._runs_about((level - 1.25 * _BAND).exp(), (level + 1.25 * _BAND).exp())
            with suppress(Undecided):
                return highest_density(self.law, runs, p, (level - _BAND).exp(), arb(2 * _BAND)).citing(
                    self._grid.proof
                )
        raise Undecided("the height of the region could not be bracketed")

    def _runs_about(self, low: arb, high: arb) -> tuple[list[Cell], list[Run]]:
        """They are vague but where the density passes between the two heights."""
        grid, runs = self._grid, []

        def kind(cell: Cell) -> int | None:
            if grid.is_below(cell, low) or grid.range(cell).low > high:
                return 0
            return grid.slope(cell) or None if None not in grid.ends(cell) else None

        cells = grid.refined(grid.first, lambda cell: kind(cell) is not None)
        for slope, group in groupby(cells, kind):
            stretch = list(group)
            if slope:
                start, stop = stretch[0].lower, stretch[-1].upper
                first, last = (Ball(grid.height(end), grid.proof) for end in (start, stop))
                runs.append(
                    Run(start, stop, first, last, slope, partial(reach, self.law, ExactLine(start, stop), slope))
                )
                continue
            for cell in stretch:
                ends = Interval(arb(0), low) if grid.is_below(cell, low) else grid.range(cell)
                somewhere = Ball(ends.low.union(ends.high), grid.proof)
                runs.append(Run(cell.lower, cell.upper, somewhere, somewhere, 1, vague=True))
        return cells, runs

    def _guess(self, cells: list[Cell], p: Expr) -> arb:
        """The logarithm of the region's height, if the density is monotone on each cell. Nothing rests on it."""
        cells = self._grid.refined(cells, lambda cell: cell.depth > 1 or None in self._grid.ends(cell))
        high = max(end for cell in cells for end in self._grid.ends(cell) if end is not None).log().mid() + 0.25
        low = high + 2 * (1 - ball(p)).log().mid() - 5
        while high - low > _BAND / 4:
            level = ((low + high) / 2).mid()
            edges = list(self._crossings(cells, level.exp()))
            mass = add(self.law.between(*ends, 24) for ends in zip(edges[::2], edges[1::2], strict=True))
            low, high = (level, high) if ball(mass).mid() > ball(p).mid() else (low, level)
        return ((low + high) / 2).mid()

    def _crossings(self, cells: list[Cell], level: arb) -> Iterator[Expr]:
        def ends(cell: Cell) -> list[arb]:
            return [arb(0) if end is None else end.mid() for end in self._grid.ends(cell)]

        def crosses(cell: Cell) -> bool:
            first, last = ends(cell)
            return bool(first > level) != bool(last > level)

        def is_straight(cell: Cell) -> bool:
            return max(ends(cell)) < 1.1 * min(ends(cell)) or (cell.depth > 24 and not cell.is_endless)

        for cell in filter(crosses, self._grid.refined(cells, lambda cell: not crosses(cell) or is_straight(cell))):
            first, last = ends(cell)
            yield cell.lower + Ball(((level - first) / (last - first) * cell.width).mid(), CHOSEN)
