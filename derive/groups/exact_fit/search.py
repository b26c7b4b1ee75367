"""Newton's method on the likelihood in doubles: to its maximum, and along the sd's profile."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from derive.groups.data import Doubles
from derive.groups.exact_fit.likelihood import Expansion, Likelihood
from verify import check_time

LARGEST_SD = 50  # of a count's predictor. A search that passes it, or the next, is taken to have run away
LARGEST_SIZE = 1e8
_MOST_STEPS, _MOST_HALVINGS = 80, 12
_NEGLIGIBLE_GAIN = 1e-6  # in log-likelihood


class Summit(NamedTuple):
    """Where a search ended: its last expansion, and the Newton step from there."""

    last: Expansion
    step: Doubles
    settled: bool

    @property
    def point(self) -> Doubles:
        return self.last.point + self.step

    @property
    def value(self) -> float:
        return self.last.value + float(self.last.gradient @ self.step) / 2


def find_maximum(likelihood: Likelihood, start: Doubles) -> tuple[Summit, Summit]:
    """The better of a maximum from `start` and the one at an sd of 0; and a rough one at an sd of 0."""
    sd = likelihood.sd
    unit = likelihood.units(start)[sd]
    # The gradient in the sd vanishes at 0, so a search that began there would never leave.
    top = climb(likelihood, _with(start, sd, max(start[sd], unit / 10)))
    floor = climb(likelihood, _with(top.point if top.settled else start, sd, 0), held=True, gain=_NEGLIGIBLE_GAIN)
    if abs(top.point[sd]) < 1e-6 * unit or floor.value > top.value + _NEGLIGIBLE_GAIN:
        top = climb(likelihood, floor.point, held=True)
    return top, floor


def climb(likelihood: Likelihood, start: Doubles, held: bool = False, gain: float | None = None) -> Summit:
    """With the sd `held` or not, until the step is negligible, or else until it promises less than `gain`."""
    here, before = likelihood.at(start, rough=True), math.inf
    for _ in range(_MOST_STEPS):
        check_time()
        if math.isnan(here.value) or _has_run_away(likelihood, here.point):
            break
        units = likelihood.units(here.point)
        step = _solve(here, here.gradient, units, likelihood.sd if held else None)
        size = float(np.abs(step / units).max())
        # A small step that has stopped shrinking is rounding.
        is_still = size < 1e-7 or before / 2 < size < 1e-5
        if (is_still and not here.rough) if gain is None else (here.gradient @ step < gain and size < 2):
            return Summit(here, step, True)
        step, before = step / max(1, size), math.inf if here.rough else size
        for _ in range(_MOST_HALVINGS):
            point = here.point + step
            there = likelihood.at(
                _with(point, likelihood.sd, abs(point[likelihood.sd])), rough=gain is not None or size > 3e-4
            )
            if there.value > here.value - 1e-9 * (1 + abs(here.value)):
                break
            step /= 2
        else:
            break
        here = there
    return Summit(here, 0 * start, False)


def step_from(likelihood: Likelihood, point: Doubles) -> Doubles:
    here = likelihood.at(point)
    return _solve(here, here.gradient, likelihood.units(point), None if point[likelihood.sd] else likelihood.sd)


def _has_run_away(likelihood: Likelihood, point: Doubles) -> bool:
    name = likelihood.request.family_name
    too_wide = name != "gaussian" and point[likelihood.sd] * likelihood.spread_of_u > LARGEST_SD
    return bool(too_wide or (name == "negative-binomial" and point[-1] > math.log(LARGEST_SIZE)))


def profile_interval(likelihood: Likelihood, top: Summit, floor: Summit, level: float) -> list[float | None]:
    """The sds at which the best log-likelihood has fallen by half of χ²₁'s quantile. None for an end not found."""
    if not (tail := (1 - level) / 2):
        return [None, None]
    deviate = -NormalDist().inv_cdf(tail)
    reaches_zero = top.value - floor.value <= deviate**2 / 2
    lower = 0.0 if reaches_zero and floor.settled else _profile_end(likelihood, top, deviate, -1)
    return [lower, _profile_end(likelihood, top, deviate, 1)]


def _profile_end(likelihood: Likelihood, top: Summit, deviate: float, way: int) -> float | None:
    """Newton's method inside a bracket, on the root of twice the fall, which is nearly straight."""
    sd, here = likelihood.sd, top
    best, unit = float(top.point[sd]), likelihood.units(top.point)[sd]
    inside, outside = best, math.inf if way > 0 else 0.0
    move = way * min(unit, deviate * math.sqrt(np.linalg.inv(top.last.information)[sd, sd]))
    for attempt in range(_MOST_STEPS):
        now = float(here.point[sd])
        if not min(inside, outside) < (following := now + move) < max(inside, outside):
            following = (inside + outside) / 2 if outside < math.inf else 2 * now + unit
        units = likelihood.units(here.point)
        lean = _solve(here.last, -here.last.information[sd], units, sd) * (following - now)
        start = _with(here.point + np.clip(lean, -units, units), sd, following)
        # Where a size is all but infinite the likelihood is flat, and a search from there would not come back.
        start[sd + 1 :] = np.minimum(start[sd + 1 :], top.point[sd + 1 :] + 3)
        here = climb(likelihood, start, held=True, gain=_NEGLIGIBLE_GAIN if attempt else 0.3)
        if not here.settled:
            return None
        root = math.sqrt(2 * max(top.value - here.value, 0))
        slope = -(here.last.gradient[sd] - here.last.information[sd] @ here.step)
        move = float(np.clip((deviate - root) * root / slope, -units[sd], units[sd])) if slope * way > 0 else math.inf
        if attempt:
            if abs(move) < 1e-4 * min(following, abs(following - best)):
                return following + move
            inside, outside = (following, outside) if root < deviate else (inside, following)
    return None


def _solve(here: Expansion, right: Doubles, units: Doubles, held: int | None) -> Doubles:
    """The information's inverse times `right`, with each eigenvalue made positive so that a step leads uphill."""
    free, solved = np.arange(len(right)) != held, np.zeros(len(right))
    values, vectors = np.linalg.eigh((here.information * np.outer(units, units))[np.ix_(free, free)])
    solved[free] = vectors @ (vectors.T @ (right * units)[free] / np.maximum(np.abs(values), 1e-13))
    return solved * units


def _with(point: Doubles, index: int, value: float) -> Doubles:
    return np.where(np.arange(len(point)) == index, value, point)
