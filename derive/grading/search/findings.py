"""Failures, sorted into connected regions."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from derive.grading.search.climbing import Patch, patch
from derive.grading.search.links import are_linked
from derive.grading.search.shrinking import is_nearly_as_bad, length, shrink
from derive.grading.search.trials import Trial, Trials

_MOST_FAILURES = 60
_NEIGHBOURS = 3  # in each region, to which a line is tried


def regions(worst: Mapping[Patch, Trial], trials: Trials) -> list[list[Trial]]:
    """As far as the time allows, and always one if anything failed."""
    found: list[list[Trial]] = []
    for failure in _far_apart({place: trial for place, trial in worst.items() if trial.failed}):
        joined = _joined(found, failure, [failure], trials)
        if found and trials.out_of_time:  # lines that were not tried show nothing
            break
        found = joined
    return found


def shrunk(found: list[list[Trial]], trials: Trials) -> list[tuple[Trial, list[Trial]]]:
    """Each region's simplest gross failure and all its members, worst first. Shrinking may show that two are one."""
    merged: list[list[Trial]] = []
    for region in sorted(found, key=lambda region: -_worst(region).error):
        simplest = shrink(_worst(region), trials)
        merged = _joined(merged, simplest, [*region, simplest], trials)
    return [(_simplest(region), region) for region in sorted(merged, key=lambda region: -_worst(region).error)]


def _worst(region: list[Trial]) -> Trial:
    return min(region, key=lambda trial: (-trial.error, length(trial.point)))


def _simplest(region: list[Trial]) -> Trial:
    worst = _worst(region)
    return min((trial for trial in region if is_nearly_as_bad(trial, worst)), key=lambda trial: length(trial.point))


def _joined(found: list[list[Trial]], failure: Trial, members: list[Trial], trials: Trials) -> list[list[Trial]]:
    """`members` become one region with all those that `failure` is linked to."""
    ranges, apart = list(trials.ranges), []
    place = patch(failure.point, ranges)
    for region in found:
        nearest = sorted(region, key=lambda trial: math.dist(patch(trial.point, ranges), place))[:_NEIGHBOURS]
        if any(are_linked(failure.point, other.point, trials) for other in nearest):
            members = members + region
        else:
            apart.append(region)
    return [*apart, members]


def _far_apart(failures: Mapping[Patch, Trial]) -> Iterator[Trial]:
    """The worst, and then always the one furthest from those before it, so that a small region is not crowded out."""
    ranked = sorted(failures, key=lambda place: failures[place].rank, reverse=True)
    places, distances = np.array(ranked), np.full(len(ranked), math.inf)
    for _ in range(min(len(ranked), _MOST_FAILURES)):
        at = int(distances.argmax())
        distances = np.minimum(distances, abs(places - places[at]).sum(axis=1))
        yield failures[ranked[at]]
