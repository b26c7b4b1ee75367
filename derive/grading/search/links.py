"""Two failures are in one region if the function is also poor all along the line between them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from derive.grading.search.trials import Trials
from derive.tables.ranges import Point, Range, between

_NEARLY = 30  # rounding errors scatter, so a region has passes in it, but seldom by this factor


def are_linked(one: Point, other: Point, trials: Trials) -> bool:
    """Between whole numbers only whole numbers are tried, so that a fault at each of them is one region."""
    ranges = [replace(each, whole=not (a % 1 or b % 1)) for each, a, b in zip(trials.ranges, one, other, strict=True)]
    linked = one == other
    for point in () if linked else _on_the_way(one, other):
        if trials.out_of_time:
            return False
        trial = trials.one(tuple(map(Range.nearest, ranges, point)))
        if trial and (trial.failed or trial.score.outcome == "ok"):
            if not trial.failed and trial.error * _NEARLY <= trials.tolerance.rtol:
                return False
            linked = True
    return linked


def _on_the_way(one: Point, other: Point) -> Iterator[Point]:
    """Even steps would miss the small sizes, so each input is also stopped near zero, or halfway in its logarithm."""
    yield from (tuple(between(a, b, share) for a, b in zip(one, other, strict=True)) for share in (0.47, 0.23, 0.79))
    for at in range(len(one)):
        start, end = sorted((one, other), key=lambda point: abs(point[at]))
        if start[at] and (ratio := start[at] / end[at]) < 0.1:
            share = math.sqrt(ratio) if ratio >= 0 else 0.97 * ratio / (ratio - 1)
            yield tuple(between(a, b, share) for a, b in zip(start, end, strict=True))
