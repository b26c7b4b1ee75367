"""Where to try next. The worst trial of each patch of the ranges is kept, so that no one fault draws all the effort."""

import math
from collections.abc import Iterator
from itertools import takewhile

from derive.grading.search.trials import Trial, Trials
from derive.tables.hard import HardInputs
from derive.tables.ranges import Point, Range, beside, between

Patch = tuple[int, ...]
_SHARE_OF_STEPS = 0.3
_POINTS_FOR_A_SEAM, _HALVINGS = 400, 40
_ROUNDING = 2e-16  # errors below this are all alike
_JUMP = math.log(30)


class Climb:
    def __init__(self, trials: Trials, hard: HardInputs) -> None:
        self._trials, self._hard, self._random = trials, hard, hard.random
        self.worst: dict[Patch, Trial] = {}
        self.has_failed = False

    def round(self, count: int, jobs: int | None) -> Iterator[None]:
        """Try about `count` points, pausing after each. Which they are depends only on the seed and earlier rounds."""
        starts = dict(self._steps(int(count * _SHARE_OF_STEPS)))
        fresh = takewhile(lambda _: not self._trials.out_of_time, self._hard.draw(count - len(starts)))
        points = list(filter(self._trials.is_new, dict.fromkeys([*fresh, *starts])))
        self._random.shuffle(points)  # the time may end in mid-round
        jumps: list[tuple[Trial, Trial]] = []
        for trial in self._trials.many(points, jobs):
            self._keep(trial)
            start = starts.get(trial.point) if trial else None
            if trial and start and trial.score.outcome == start.score.outcome == "ok" and _jump(start, trial) > _JUMP:
                jumps.append((start, trial))
            yield
        for ends in sorted(jumps, key=lambda ends: -_jump(*ends))[: math.ceil(count / _POINTS_FOR_A_SEAM)]:
            self._find_seam(*ends)

    def _keep(self, trial: Trial | None) -> None:
        if trial is not None and trial.attempt.reference is not None:
            self.has_failed |= trial.failed
            place = patch(trial.point, self._hard.ranges)
            if trial.rank > self.worst.setdefault(place, trial).rank:
                self.worst[place] = trial

    def _steps(self, count: int) -> Iterator[tuple[Point, Trial]]:
        """Most start from the passes that came nearest to failing, since those may lead to a new region."""
        ranked = sorted(self.worst.values(), key=lambda trial: trial.rank, reverse=True)
        failing, passing = [each for each in ranked if each.failed], [each for each in ranked if not each.failed]
        for _ in range(count if ranked else 0):
            among = failing if failing and (not passing or self._random.random() < 0.3) else passing
            start = among[int(len(among) * self._random.random() ** 4)]
            yield self._step(start.point), start

    def _step(self, point: Point) -> Point:
        random, ranges, moved = self._random, self._hard.ranges, list(point)
        at, kind, length = random.randrange(len(point)), random.random(), random.gauss() * 10 ** random.uniform(-3, 0.3)
        if kind < 0.2:
            moved[at] = ranges[at].draw(random)
        elif kind < 0.3:
            moved[at] = beside(point[at], random)
        elif kind < 0.45:  # along a ridge
            moved = [x * math.exp(length) for x in point]
        else:
            moved[at] = point[at] * math.exp(length) + ranges[at].whole * random.choice((-1, 1))
        return tuple(map(Range.nearest, ranges, moved))

    def _find_seam(self, one: Trial, other: Trial) -> None:
        """Where code changes its method the error jumps, and each method is at its worst next to the other."""
        for _ in range(_HALVINGS):
            halfway = tuple(map(Range.nearest, self._hard.ranges, map(_halfway, one.point, other.point)))
            if self._trials.out_of_time or not self._trials.is_new(halfway):
                return
            self._keep(middle := self._trials.one(halfway))
            if middle is None or middle.score.outcome != "ok":
                return
            one, other = max((one, middle), (middle, other), key=lambda ends: _jump(*ends))
            if _jump(one, other) < _JUMP / 2:  # it was a slope
                return


def patch(point: Point, ranges: list[Range]) -> Patch:
    """For each input, its eighth of the range and its size, more coarsely the further that is from 1."""
    places: list[int] = []
    for x, each in zip(point, ranges, strict=True):
        width = each.high / 8 - each.low / 8
        size = math.copysign(14 + round(2 * math.asinh(math.log10(abs(x)))), x) if x else 0
        places += int(x / width - each.low / width) if width else 0, int(size)
    return tuple(places)


def _jump(one: Trial, other: Trial) -> float:
    return abs(math.log((one.error + _ROUNDING) / (other.error + _ROUNDING)))


def _halfway(a: float, b: float) -> float:
    if a != b and (min(a, b) > 0 or max(a, b) < 0):
        return math.copysign(math.sqrt(abs(a)) * math.sqrt(abs(b)), a)
    return between(a, b, 0.5)
