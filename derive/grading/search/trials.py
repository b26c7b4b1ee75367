"""One input, tried. References may come from other processes, but the function is only ever called in this one."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

from derive.grading.accuracy import Score, Tolerance, as_double
from derive.grading.caller import Caller
from derive.grading.result import Attempt
from derive.tables.evaluation import Cell, Evaluator
from derive.tables.ranges import Point, Range, numerals
from derive.tabular.jobs import run_jobs

# Given a point, the value and the reference: whether any difference between them is only one of convention.
Convention = Callable[[Point, float, float], bool]
_ULPS = 4  # no code in doubles is blamed for an error that moving its inputs by so little would cause
_REMEMBERED = 200_000


@dataclass(frozen=True)
class Trial:
    """`error` is the relative error, as far as it counts: at most 1, and at most rtol in a trial that passes."""

    point: Point
    attempt: Attempt
    score: Score
    error: float

    @property
    def failed(self) -> bool:
        return self.score.failed

    @property
    def rank(self) -> tuple[bool, float, float]:
        """The worse trial has the greater."""
        return self.failed, self.error, self.score.relative_error or 0.0


class Trials:
    """`deadline` is by `time.time`, which other processes share."""

    def __init__(
        self,
        evaluator: Evaluator,
        ranges: Sequence[Range],
        call: Caller,
        tolerance: Tolerance,
        convention: Convention | None = None,
    ) -> None:
        self.evaluator, self.ranges, self.tolerance = evaluator, ranges, tolerance
        self._call, self._convention = call, convention
        self.deadline = math.inf
        self.outcomes = Counter[str]()
        self.invalid, self.why_invalid = 0, ""
        self._known: dict[Point, Trial | None] = {}

    @property
    def out_of_time(self) -> bool:
        return time.time() > self.deadline

    def is_new(self, point: Point) -> bool:
        return point not in self._known

    def one(self, point: Point) -> Trial | None:
        """None where the model has no meaning."""
        return self._judged(point, self._reference(point)) if self.is_new(point) else self._known[point]

    def many(self, points: Sequence[Point], jobs: int | None) -> Generator[Trial | None, None, None]:
        """As many as there is time for, in order."""
        work, late = partial(_before, self.deadline, self.evaluator), False
        with closing(run_jobs(work, list(map(numerals, points)), jobs=jobs, recurring=True)) as cells:
            for point, cell in zip(points, cells, strict=True):
                if cell is not None and not late:
                    yield self._judged(point, cell)
                    late = self.out_of_time
                if late and jobs == 1:  # workers are left to finish, since stopping them would mean starting them anew
                    return

    def condition(self, trial: Trial) -> float | None:
        """The sum, over the real inputs, of the answer's relative change for one in that input."""
        changes, right = self._changes(trial.point, trial.attempt.reference), abs(as_double(trial.attempt.reference))
        if changes is None:
            return None
        moved = sum(change / right * (abs(x) / (_ULPS * math.ulp(x))) if right else math.inf for x, change in changes)
        return float(moved)

    def _reference(self, point: Point) -> Cell:
        return self.evaluator(numerals(point))[0]

    def _judged(self, point: Point, cell: Cell) -> Trial | None:
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        trial = self._known[point] = None if cell.invalid else self._scored(point, cell)
        if trial is None:
            self.invalid, self.why_invalid = self.invalid + 1, self.why_invalid or cell.reason
        else:
            self.outcomes[trial.score.outcome] += 1
        return trial

    def _scored(self, point: Point, cell: Cell) -> Trial | None:
        row = numerals(point)
        value, raised = self._call(row) if cell.value else (math.nan, "")
        inputs = dict(zip(self.evaluator.names, row, strict=True))
        attempt = Attempt(inputs, value, cell.value, cell.reason or raised, bool(raised))
        score, right = attempt.score(self.tolerance), as_double(cell.value)
        if abs(value) < sys.float_info.min and abs(right) < sys.float_info.min and cell.value != "0":
            score = Score("out of range")  # sound code may flush these to zero
        if score.failed:
            if self._convention and self._convention(point, value, right):
                return None
            if math.isfinite(value) and self._is_excused(point, value, cell.value):
                score = replace(score, outcome="ill-conditioned")
        most = 1.0 if score.failed else self.tolerance.rtol if score.outcome == "ok" else 0.0
        return Trial(point, attempt, score, min(score.relative_error or 0.0, most))

    def _is_excused(self, point: Point, value: float, reference: str) -> bool:
        right = as_double(reference)
        excess = abs(value - right) - self.tolerance.atol - self.tolerance.rtol * abs(right)
        # One side bounds the lesser of the two, and so settles a plain failure at half the cost.
        moves = (self._changes(point, reference, sides) for sides in ((1,), (1, -1)))
        bounds = (math.inf if each is None else sum(change for _, change in each) for each in moves)
        return excess <= next(bounds) and excess <= next(bounds) < math.inf

    def _changes(
        self, point: Point, reference: str | None, sides: Sequence[int] = (1, -1)
    ) -> list[tuple[float, float]] | None:
        """Each input that matters, and how far the answer moves with it: on the calmer side, as a jump excuses nothing.

        None if that cannot be established.
        """
        if reference is None or not _is_a_double(reference):
            return None
        changes = []
        for at, x in enumerate(point):
            if x and not self.ranges[at].whole:
                moved = ((*point[:at], x + side * _ULPS * math.ulp(x), *point[at + 1 :]) for side in sides)
                cells = list(map(self._reference, moved))
                if others := [cell.value for cell in cells if cell.value and _is_a_double(cell.value)]:
                    changes.append((x, float(min(abs(Decimal(other) - Decimal(reference)) for other in others))))
                elif len(sides) == 1 or not all(cell.invalid for cell in cells):
                    return None
        return [(x, change) for x, change in changes if change]


def _is_a_double(reference: str) -> bool:
    return reference == "0" or 0 < abs(as_double(reference)) < math.inf


def _before(deadline: float, evaluator: Evaluator, row: tuple[str, ...]) -> Cell | None:
    return evaluator(row)[0] if time.time() < deadline else None
