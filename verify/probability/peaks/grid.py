"""Cells on which a density is enclosed, or shown monotone or concave, from a few heights and bounds on its derivatives.

On a cell of width h, a function is within M h²/8 of its chord and its slope is within M h/2 of the chord's, where M
bounds the second derivative. The bound may be crude, since halving the cell makes up for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from flint import arb

from verify.algebra.expr import HALF, INF, NEG_INF, Expr, Extreme
from verify.algebra.values import ball, compare, hull
from verify.bounds.intervals import Interval, around
from verify.errors import Unsupported
from verify.precision import check_time
from verify.probability.compound import Compound
from verify.probability.peaks.derivatives import Curve, curves
from verify.probability.peaks.scores import Scores
from verify.proof import Theorem, by

_BITS = 32  # of a height
_DEEPEST, _MOST_BLIND = 48, 10  # halvings of a cell; and of one on which nothing has yet been bounded
_STALE = 3  # halvings after which a bound is worth finding anew
UNBOUNDED = "no theorem gives this density a single peak, and it could not be bounded everywhere"


class _Size(NamedTuple):
    """A bound on a derivative, the curve that gave it, and the depth of the cell for which it was found."""

    most: arb
    curve: Curve | None
    depth: int


@dataclass(eq=False)
class Cell:
    lower: Expr
    upper: Expr
    depth: int = 0
    blind: int = 0
    sizes: dict[int, _Size] = field(default_factory=dict)

    @property
    def is_endless(self) -> bool:
        return isinstance(self.lower, Extreme) or isinstance(self.upper, Extreme)

    @property
    def middle(self) -> Expr:
        return (self.lower + self.upper) * HALF

    @property
    def width(self) -> arb:
        return ball(self.upper - self.lower)


class Grid:
    """`seams` are the ends of the range, and the points at which the density may have a kink or a jump."""

    def __init__(self, law: Compound, inner: list[Expr]) -> None:
        """`inner` are a few points in the bulk, in order."""
        lower, upper = law.landmarks[0], law.landmarks[-1]
        self.law, self.seams, self.proof = law, {lower, upper}, by(Theorem.INTERPOLATION, Theorem.PARAMETER)
        self.first = [Cell(*ends) for ends in pairwise([lower, *inner, upper])]
        self.heights: dict[Expr, arb] = {}
        self._centre = inner[len(inner) // 2]
        self._whole, self._written = curves(law.densities(), lower, upper)
        self._scores = Scores.of(law)
        if not self._written:
            raise Unsupported(UNBOUNDED)

    def height(self, point: Expr) -> arb:
        """At a seam, the higher side."""
        if point not in self.heights:
            check_time()
            value = self.law.height(point, _BITS)
            self.heights[point], self.proof = ball(value), self.proof | value.proof
        return self.heights[point]

    def ends(self, cell: Cell) -> list[arb | None]:
        return [None if end in self.seams else self.height(end) for end in (cell.lower, cell.upper)]

    def halves(self, cell: Cell) -> list[Cell]:
        if cell.is_endless:
            cut = 2 * (cell.upper if isinstance(cell.lower, Extreme) else cell.lower) - self._centre
        else:
            cut = cell.middle
        is_blind = bool(cell.sizes) and not any(size.most.is_finite() for size in cell.sizes.values())
        is_rough = 2 in cell.sizes and not cell.sizes[2].most.is_finite()
        if seam := next((each for each in self._seams_in(cell) if is_rough or not compare(each, cut)), None):
            self.seams.add(cut := seam)
        if cell.depth > _DEEPEST or cell.blind > _MOST_BLIND:
            raise Unsupported(UNBOUNDED)
        pairs = (cell.lower, cut), (cut, cell.upper)
        return [Cell(*ends, cell.depth + 1, cell.blind + 1 if is_blind else 0, dict(cell.sizes)) for ends in pairs]

    def _seams_in(self, cell: Cell) -> Iterator[Expr]:
        ends = (part.upper for curve in self._written for part in curve.parts)
        return (end for end in ends if compare(cell.lower, end) < 0 < compare(cell.upper, end))

    def _most(self, order: int, cell: Cell, stale: int = _STALE) -> arb:
        """The best curve for a cell is likely to be so for its parts."""
        known = cell.sizes.get(order)
        if known and cell.depth - known.depth < (stale if known.most.is_finite() else 1):
            return known.most
        best = _Size(arb.pos_inf(), None, cell.depth)
        for group in ([known.curve] if known and known.curve else [], self._whole, self._written):
            for curve in group:
                if (most := curve.size(order, cell.lower, cell.upper)) < best.most:
                    best = _Size(most, curve, cell.depth)
            if best.curve:
                break
        cell.sizes[order] = best._replace(most=known.most) if known and known.most < best.most else best
        return cell.sizes[order].most

    def is_below(self, cell: Cell, level: arb) -> bool:
        known = [end for end in self.ends(cell) if end is not None]
        if not all(end < level for end in known):
            return False
        if self._by_score(cell) < level:
            return True
        if all(end < level / 3 for end in known) and self._most(0, cell, 1) < level:
            return True
        return bool(self.range(cell).high < level)

    def _by_score(self, cell: Cell) -> arb:
        """A density that cannot fall is at most its value further on.

        One that falls no faster than exp(-a x) is at most a times the mass further on.
        """
        if not self._scores:
            return arb.pos_inf()
        slopes = self._scores.over(Interval(ball(cell.lower), ball(cell.upper)))
        first, last = self.ends(cell)
        for end, cannot_fall in ((last, slopes.low >= 0), (first, slopes.high <= 0)):
            if end is not None and cannot_fall:
                return end
        rate = -slopes.low if cell.upper is INF else slopes.high if cell.lower is NEG_INF else arb.pos_inf()
        if not (rate.is_finite() and rate > 0):
            return arb.pos_inf()
        mass = self.law.between(cell.lower, cell.upper, 16)
        self.proof |= mass.proof
        return rate * ball(mass)

    def range(self, cell: Cell) -> Interval:
        whole = Interval(arb(0), cell.sizes[0].most if 0 in cell.sizes else arb.pos_inf())
        first, last = self.ends(cell)
        known = [end for end in (first, last) if end is not None]
        if cell.is_endless or not known:
            return whole
        middle, width = self.height(cell.middle), cell.width
        if not (bend := self._most(2, cell)).is_finite():
            values, slack = [middle], self._most(1, cell) * width / 2
        elif len(known) == 2:
            values, slack = [*known, middle], arb(0) if self.slope(cell) else bend * width**2 / 32
        else:
            values, slack = [*known, 2 * middle - known[0]], bend * width**2 / 4
        return whole.meet(around(hull(values)) + Interval(-slack, slack))

    def slope(self, cell: Cell) -> int:
        """+1 or -1 if the slope has that sign all through the cell, else 0."""
        if cell.is_endless:
            return 0
        first, last = self.ends(cell)
        steps = [self.height(cell.middle) - first] if first is not None else []
        steps += [last - self.height(cell.middle)] if last is not None else []
        if not steps or not (slack := self._most(2, cell) * cell.width**2 / (8 if len(steps) == 2 else 2)).is_finite():
            return 0
        return 1 if all(step > slack for step in steps) else -1 if all(step < -slack for step in steps) else 0

    def is_concave(self, cell: Cell) -> bool:
        """The second difference is a mean of the second derivative, about the middle."""
        first, last = self.ends(cell)
        if first is None or last is None or not (bend := 4 * (first - 2 * self.height(cell.middle) + last)) < 0:
            return False
        return bool(bend + self._most(3, cell) * cell.width**3 / 2 < 0)

    def refined(self, cells: list[Cell], is_settled: Callable[[Cell], bool]) -> list[Cell]:
        """From left to right."""
        done, waiting = [], cells[::-1]
        while waiting:
            check_time()
            if is_settled(cell := waiting.pop()):
                done.append(cell)
            else:
                waiting += self.halves(cell)[::-1]
        return done
