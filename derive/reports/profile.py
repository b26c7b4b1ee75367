"""The density and the atoms, sampled for drawing.

A grid alone would step over a narrow peak. So the grid starts from every turning point, which root isolation finds.
Where they cannot be isolated, the area under the curve is held against the verifier's probabilities instead.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from flint import fmpq

from derive.engine.session import reporting
from derive.errors import NotEstablished
from derive.reports.summary import Summary
from verify import Sketch, Undecided, Unsupported, check_time, settle

_CELLS, _CHECKED_CELLS, _BINS, _MOST_STEMS = 48, 8, 60, 300
_TAIL = fmpq(1, 2000)  # of the mass, which the view may leave out on each side
_BEND = 0.004  # of the height, by which the curve may leave a chord
_UNSEEN = 0.001  # of the mass, by which an area may differ from its probability
_FINEST = 1e-12  # of the view

Point = tuple[float, float]
Span = tuple[float, float]


@dataclass(frozen=True)
class Profile:
    """`curve` is the density, in order; if `binned`, its averages over bins. `atoms` are values and their masses."""

    view: Span
    curve: list[Point]
    atoms: list[Point]
    positive: bool
    binned: bool = False
    thinned: bool = False

    def height(self, x: float) -> float:
        """The density, by interpolation."""
        index = bisect_left(self.curve, (x, -math.inf))
        if not 0 < index < len(self.curve):
            return 0.0
        (x0, y0), (x1, y1) = self.curve[index - 1 : index + 1]
        return y0 + (y1 - y0) * (x - x0) / (x1 - x0)


def profile_of(summary: Summary) -> Profile:
    numbers = summary.numbers

    def attempt(exact: bool) -> Profile:
        with numbers.session.asking(exact) as asking:
            return _sampled(Sketch(asking.posterior, asking(summary.request.effect).expr), summary)

    with reporting(None, numbers.seconds):
        return settle(attempt, summary.digits + 2)[0]


def _sampled(law: Sketch, summary: Summary) -> Profile:
    # If the peaks of a pure density were not established, a second search would fail as the first did.
    turns = law.turns() if "modes" in summary.found or law.listed else None
    bulk = law.quantile(_TAIL), law.quantile(1 - _TAIL)
    peaks = summary.positions("modes") or [x for x, is_peak in turns or () if is_peak]
    view = _view(law, summary, bulk, peaks)
    atoms, thinned = law.atoms(view, bulk, peaks, _MOST_STEMS)
    positive = law.landmarks[0] >= 0
    if not law.has_density:
        return Profile(view, [], atoms, positive, thinned=thinned)
    knots = [x for x, _ in turns or ()] + summary.positions("modes", "hpd", "interval", "mean")
    curve = _Curve(law, view, atoms)
    try:
        curve.trace(knots, checked=turns is None)
    except Unsupported:
        return Profile(view, curve.bins(), atoms, positive, binned=True)
    return Profile(view, sorted(curve.heights.items()), atoms, positive, thinned=thinned)


def _view(law: Sketch, summary: Summary, bulk: Span, peaks: list[float]) -> Span:
    """The bulk of the mass and every peak. A heavy tail is cut short, and a far null or threshold is left out."""
    (low, high), (first, last) = summary.found["interval"].near, bulk
    reach = (high - low) / 2 or last - first
    points = [max(first, low - reach), min(last, high + reach), *peaks, *summary.positions("interval", "hpd")]
    if len(law.listed) <= _MOST_STEMS:
        points += law.listed
    low, high = min(points), max(points)
    width = high - low or abs(low) or 1.0
    if not (math.isfinite(width) and width > 1e-13 * max(abs(low), abs(high), 1e-290)):
        raise NotEstablished(
            "the posterior is too narrow or too wide to draw in double precision", mend="Shift or rescale the effect."
        )
    near = [*summary.positions("mean"), *(mark.near for mark in summary.marks)]
    points += [x for x in near if low - 2 * width <= x <= high + 2 * width]
    margin = (max(points) - min(points) or 10 * width) * 0.04
    return min(points) - margin, max(points) + margin


class _Curve:
    def __init__(self, law: Sketch, view: Span, atoms: list[Point]) -> None:
        self.law, self.view, self.atoms = law, view, atoms
        self.width = view[1] - view[0]
        self.support = law.landmarks[0], law.landmarks[-1]
        self.finest = max(self.width * _FINEST, 4 * math.ulp(max(map(abs, view))))
        self.heights: dict[float, float] = {}
        self._below: dict[float, float] = {}

    def _grid(self, cells: int) -> list[float]:
        return [self.view[0] + self.width * k / cells for k in range(cells)] + [self.view[1]]

    def trace(self, knots: list[float], checked: bool) -> None:
        # The density may jump at a landmark, or not exist there, so it is taken just to either side.
        gap = max(self.width * 1e-6, self.finest)
        edges = [x + side * gap for x in self.law.landmarks[:_MOST_STEMS] for side in (-1, 1)]
        self._refine([x for x in (*self._grid(_CELLS), *knots, *edges) if self.view[0] <= x <= self.view[1]])
        if checked:
            for start, stop in pairwise(self._grid(_CHECKED_CELLS)):
                self._account_for(start, stop)

    def _sample(self, x: float) -> float | None:
        """None at a point where there is an atom, or where the density is infinite."""
        check_time()
        if x not in self.heights:
            if not self.support[0] <= x <= self.support[1]:
                self.heights[x] = 0.0
            elif (height := self.law.density(x)) is not None:
                self.heights[x] = height
        return self.heights.get(x)

    def _refine(self, points: list[float]) -> None:
        """Halve each cell until the curve is straight in it."""
        cells = list(pairwise(sorted(x for x in set(points) if self._sample(x) is not None)))
        if not cells and not self.heights:
            raise Undecided("the density could not be evaluated")
        while cells:
            start, stop = cells.pop()
            if stop - start > self.finest and (height := self._sample(middle := (start + stop) / 2)) is not None:
                left, right = self.heights[start], self.heights[stop]
                if abs(height - (left + right) / 2) > _BEND * max(left, right, 0.5 / self.width):
                    cells += [(start, middle), (middle, stop)]

    def _mass(self, start: float, stop: float) -> float:
        """Of the density alone."""
        for x in {start, stop} - self._below.keys():
            self._below[x] = self.law.below(x)
        return self._below[stop] - self._below[start] - sum(mass for x, mass in self.atoms if start < x <= stop)

    def _account_for(self, start: float, stop: float) -> None:
        """Close in on any mass that the curve does not show."""
        points = sorted(self.heights.items())
        inside = points[bisect_left(points, (start, 0)) : bisect_right(points, (stop, math.inf))]
        area = sum((b[0] - a[0]) * (a[1] + b[1]) / 2 for a, b in pairwise(inside))
        if self._mass(start, stop) - area > _UNSEEN + _BEND * area and stop - start > 64 * self.finest:
            middle = (start + stop) / 2
            if self._sample(middle) is None:
                middle += 16 * self.finest
            self._refine([middle, *_neighbours([x for x, _ in inside if x != middle], middle)])
            self._account_for(start, middle)
            self._account_for(middle, stop)

    def bins(self) -> list[Point]:
        cells = [(a, b, max(0.0, self._mass(a, b)) / (b - a)) for a, b in pairwise(self._grid(_BINS))]
        return [point for a, b, height in cells for point in ((math.nextafter(a, b), height), (b, height))]


def _neighbours(points: list[float], x: float) -> Iterator[float]:
    index = bisect_left(points, x)
    yield from points[max(0, index - 1) : index + 1]
