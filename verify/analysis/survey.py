"""Where a function rises and falls, as far as that matters above some height.

Far out, or next to a singular point, the sign of a slope can be out of reach while the function itself is easy to
bound. Root isolation is excused from the cells on which it is low, and from an end at which it is nearly constant
or very high.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from flint import arb

from verify.algebra.expr import Expr, Variable, as_expr
from verify.algebra.rewrite import substitute
from verify.algebra.values import ascending, compare
from verify.analysis.charts import Chart, anchor, t
from verify.analysis.segments import sign_at
from verify.analysis.zeros import zeros
from verify.bounds.intervals import Interval, span
from verify.bounds.tails import Tail

_NEARLY_CONSTANT, _TOWERING = 1 + 2.0**-8, 2.0**20


class Stretch(NamedTuple):
    """The function rises (+1), falls (-1) or is constant; or else all that is known is that it lies `within` bounds."""

    slope: int
    lower: Expr
    upper: Expr
    within: Interval | None = None


def survey(height: Expr, slope: Expr, x: Variable, lower: Expr, upper: Expr, floor: arb) -> list[Stretch]:
    """For a function that is not negative. `slope` has the sign of its derivative wherever it is positive."""
    if not height.free:
        return [Stretch(0, lower, upper)]
    vague: list[Stretch] = []
    views: dict[Chart, Expr] = {}

    def enclosures(chart: Chart, low: arb, high: arb) -> Iterator[Interval]:
        along = views.get(chart) or views.setdefault(chart, chart.pull_back(height, x))
        yield span(along, Interval(low, high))
        if not high.is_finite():
            yield Tail(along, low).span()

    def excused(chart: Chart, low: arb, high: arb) -> bool:
        for ends in enclosures(chart, low, high):
            is_steady = ends.high < ends.low * _NEARLY_CONSTANT
            is_towering = ends.low > floor * _TOWERING and not ends.high.is_finite()
            if ends.high < floor or (not high.is_finite() and (is_steady or is_towering)):
                start, stop = (_point(chart, each) for each in (low, high)[:: chart.direction])
                vague.append(Stretch(0, start, stop, Interval(max(ends.low, arb(0)), ends.high)))
                return True
        return False

    turns = zeros(slope, x, lower, upper, excused)
    vague.sort(key=lambda stretch: ascending(stretch.lower))
    edges = [lower, *(end for stretch in vague for end in stretch[1:3]), upper]
    stretches = list(vague)
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        if compare(start, stop):
            inside = [turn for turn in turns if compare(start, turn) < 0 < compare(stop, turn)]
            stretches += [Stretch(sign_at(slope, x, anchor(a, b)), a, b) for a, b in pairwise([start, *inside, stop])]
    return sorted(stretches, key=lambda stretch: ascending(stretch.lower))


def _point(chart: Chart, coordinate: arb) -> Expr:
    return substitute(chart.position, {t: as_expr(coordinate.fmpq())}) if coordinate.is_finite() else chart.end
