"""The density and the atoms, sampled for drawing.

A grid alone would step over a narrow peak. So the grid starts from every turning point, which root isolation finds.
Where they cannot be isolated, the area under the curve is held against the verifier's probabilities instead.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from flint import fmpq

from derive.engine.enclosing import reporting
from derive.errors import NotEstablished
from derive.reports.summary import Summary
from verify.algebra.expr import Expr, Extreme, as_expr
from verify.algebra.functions import at_most, equal
from verify.algebra.values import ball
from verify.analysis.lattice import first_true
from verify.attempts import settle
from verify.errors import IllPosed, Undecided, Unsupported
from verify.precision import check_time
from verify.probability.compound import Compound
from verify.probability.distribution import Piece
from verify.probability.law import Ladder, Law
from verify.probability.measure import Measure
from verify.probability.runs import runs_of
from verify.probability.transformed import Transformed

_CELLS, _CHECKED_CELLS, _BINS, _MOST_STEMS = 48, 8, 60, 300
_TAIL = fmpq(1, 2000)  # of the mass, which the view may leave out on each side
_BEND = 0.004  # of the height, by which the curve may leave a chord
_UNSEEN = 0.001  # of the mass, by which an area may differ from its probability
_FINEST = 1e-12  # of the view
_BITS = 20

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
            return _sampled(asking.posterior.law(asking(summary.request.effect).expr), summary)

    with reporting(None, numbers.seconds):
        return settle(attempt, summary.digits + 2)[0]


def _sampled(law: Law, summary: Summary) -> Profile:
    # If the peaks of a pure density were not established, a second search would fail as the first did.
    turns = _turns(law) if "modes" in summary.found or (isinstance(law, Transformed) and law.atoms) else None
    bulk = _double(law.quantile(as_expr(_TAIL))), _double(law.quantile(as_expr(1 - _TAIL)))
    peaks = summary.positions("modes") or [x for x, is_peak in turns or () if is_peak]
    view = _view(law, summary, bulk, peaks)
    atoms, thinned = _atoms(law, view, bulk, peaks)
    positive = _double(law.landmarks[0]) >= 0
    if not law.has_density:
        return Profile(view, [], atoms, positive, thinned=thinned)
    knots = [x for x, _ in turns or ()] + summary.positions("modes", "hpd", "interval", "mean")
    curve = _Curve(law, view, atoms)
    try:
        curve.trace(knots, checked=turns is None)
    except Unsupported:
        return Profile(view, curve.bins(), atoms, positive, binned=True)
    return Profile(view, sorted(curve.heights.items()), atoms, positive, thinned=thinned)


def _double(value: Expr) -> float:
    return value.sign * math.inf if isinstance(value, Extreme) else float(ball(value))


def _exactly(x: float) -> Expr:
    return as_expr(fmpq(*x.as_integer_ratio()))


def _turns(law: Law) -> list[tuple[float, bool]] | None:
    """The ends of the density's monotone runs, each with whether it is a run's high end."""
    if isinstance(law, Transformed) and law.has_density and not law.ladders:
        with suppress(Unsupported, Undecided, IllPosed):
            pieces = [Piece(branch.piece.density, branch.lower, branch.upper) for branch in law.branches]
            runs = runs_of(Transformed(Measure(law.x, [], pieces, law.measure.methods), law.g))  # without the atoms
            ends = [((run.start, run.direction < 0), (run.stop, run.direction > 0)) for run in runs]
            return [(_double(x), high) for pair in ends for x, high in pair if not isinstance(x, Extreme)]
    return None


def _view(law: Law, summary: Summary, bulk: Span, peaks: list[float]) -> Span:
    """The bulk of the mass and every peak. A heavy tail is cut short, and a far null or threshold is left out."""
    (low, high), (first, last) = summary.found["interval"].near, bulk
    reach = (high - low) / 2 or last - first
    points = [max(first, low - reach), min(last, high + reach), *peaks, *summary.positions("interval", "hpd")]
    if isinstance(law, Transformed) and len(law.atoms) <= _MOST_STEMS and not law.ladders:
        points += [_double(atom.value) for atom in law.atoms]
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


def _rung(ladder: Ladder, x: float) -> int:
    """The first rung at or beyond x; or the last."""
    k = first_true(lambda k: _double(ladder.position(k)) >= x - 4 * math.ulp(x), ladder.first, ladder.last)
    return (ladder.last or 0) if k is None else k


def _atoms(law: Law, view: Span, bulk: Span, peaks: list[float]) -> tuple[list[Point], bool]:
    """The atoms in view, and whether there were so many that only some are given."""
    if isinstance(law, Transformed):
        values = [atom.value for atom in law.atoms]
    else:
        values = [x for x in law.landmarks if not isinstance(x, Extreme) and law.may_be_atom(x)]
    thinned = False
    for ladder in law.ladders:
        # Atoms may crowd towards a limit, as those of 1/(1 + count) do, so only the bulk of the mass is listed.
        start, stop = _rung(ladder, max(view[0], bulk[0])), _rung(ladder, min(view[1], bulk[1]))
        step = (stop - start) // _MOST_STEMS + 1
        values += map(ladder.position, {*range(start, stop + 1, step), *(_rung(ladder, x) for x in peaks)})
        thinned = thinned or step > 1

    def mass(value: Expr) -> float:
        check_time()
        return _double(
            law.mass_at(value) / law.scale if isinstance(law, Transformed) else law.probability(equal(law.g, value))
        )

    inside = {x: value for value in values if view[0] <= (x := _double(value)) <= view[1]}
    return [(x, weight) for x, value in sorted(inside.items()) if (weight := mass(value)) > 0], thinned


class _Curve:
    def __init__(self, law: Law, view: Span, atoms: list[Point]) -> None:
        self.law, self.view, self.atoms = law, view, atoms
        self.width = view[1] - view[0]
        self.support = _double(law.landmarks[0]), _double(law.landmarks[-1])
        self.finest = max(self.width * _FINEST, 4 * math.ulp(max(map(abs, view))))
        self.heights: dict[float, float] = {}
        self._below: dict[float, float] = {}

    def _grid(self, cells: int) -> list[float]:
        return [self.view[0] + self.width * k / cells for k in range(cells)] + [self.view[1]]

    def trace(self, knots: list[float], checked: bool) -> None:
        # The density may jump at a landmark, or not exist there, so it is taken just to either side.
        gap = max(self.width * 1e-6, self.finest)
        edges = [_double(x) + side * gap for x in self.law.landmarks[:_MOST_STEMS] for side in (-1, 1)]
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
            with suppress(IllPosed, Undecided):
                if x not in self.heights and math.isfinite(height := _double(self._density(_exactly(x)))):
                    self.heights[x] = max(height, 0.0)
        return self.heights.get(x)

    def _density(self, point: Expr) -> Expr:
        return self.law.density(point, _BITS) if isinstance(self.law, Compound) else self.law.density(point)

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
            self._below[x] = _double(self.law.probability(at_most(self.law.g, _exactly(x))))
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
