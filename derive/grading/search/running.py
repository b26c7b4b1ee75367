"""A search from start to end: rounds of points, and then the sorting and shrinking of what failed."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from keyword import iskeyword
from random import Random
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.grading.accuracy import Tolerance
from derive.grading.caller import Caller
from derive.grading.result import GradedRow, Interrupted
from derive.grading.search.climbing import Climb
from derive.grading.search.findings import regions, shrunk
from derive.grading.search.result import Finding, Search, pytest_line
from derive.grading.search.trials import Convention, Trial, Trials
from derive.tables.evaluation import Evaluator
from derive.tables.hard import SECONDS_FOR_A_POINT, HardInputs
from derive.tables.ranges import Range, numerals
from derive.tabular.jobs import check_jobs
from derive.tabular.progress import Progress

BUDGET = 60.0
SEARCH_DIGITS = 20  # quicker than a row's, and enough to see the answer move with an input's last bits
_SHARE_FOR_SORTING = _SHARE_FOR_SHRINKING = 0.12  # of the budget, once something has failed
_FIRST_ROUND, _LARGEST_ROUND = 16, 4096
_ALONE_SECONDS, _WORTH_WORKERS = 0.5, 4.0  # spent, and left


@dataclass(frozen=True)
class Effort:
    """A search ends after `budget` seconds or `points` points. Without a budget, the clock changes nothing in it."""

    budget: float | None = None
    points: int | None = None
    seed: int = 0
    jobs: int | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        check_jobs(self.jobs)
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise InputError(f"the budget must be a positive number of seconds, not {self.budget}")
        if self.points is not None and not (isinstance(self.points, int) and self.points > 0):
            raise InputError(f"the number of points must be a positive whole number, not {self.points}")

    @property
    def seconds(self) -> float:
        return self.budget or (math.inf if self.points else BUDGET)

    @property
    def seconds_for_a_point(self) -> float:
        return min(max(self.seconds / 100, 0.2), SECONDS_FOR_A_POINT)


def run_search(
    evaluator: Evaluator,
    ranges: Sequence[Range],
    function: Callable[..., Any],
    name: str,
    tolerance: Tolerance,
    effort: Effort,
    convention: Convention | None = None,
) -> Search:
    """`name` is how a test would call the function."""
    start, finished = time.time(), True
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # hard inputs draw many
        hard = HardInputs(evaluator, ranges, Random(effort.seed))
        whole = [free for free, each in zip(evaluator.names, hard.ranges, strict=True) if each.whole]
        call = Caller(function, list(evaluator.names), numerals(tuple(each.nearest(1) for each in hard.ranges)), whole)
        trials = Trials(evaluator, hard.ranges, call, tolerance, convention)
        climb = Climb(trials, hard)
        try:
            _explore(climb, trials, effort, start)
            trials.deadline = time.time() + _SHARE_FOR_SORTING * effort.seconds
            unshrunk = regions(climb.worst, trials)
            trials.deadline = max(start + effort.seconds, time.time() + _SHARE_FOR_SHRINKING * effort.seconds)
            found = shrunk(unshrunk, trials)
        except KeyboardInterrupt:
            if not climb.worst:
                raise
            finished, trials.deadline = False, 0
            found = shrunk(regions(climb.worst, trials), trials)
    kept = [*(simplest for simplest, _ in found), *climb.worst.values(), *(each for _, all_ in found for each in all_)]
    rows = dict(_numbered(kept))

    def finding(simplest: Trial, region: list[Trial]) -> Finding:
        row, worst = rows[simplest.point], rows[max(region, key=lambda trial: trial.rank).point]
        columns = zip(evaluator.names, zip(*(trial.point for trial in region), strict=True), strict=True)
        written = f"{name if _is_a_name(name) else 'f'}({call.written(row.inputs)})"
        test = pytest_line(written, row.reference, tolerance.rtol, tolerance.atol)
        return Finding(row, worst, {free: (min(x), max(x)) for free, x in columns}, trials.condition(simplest), test)

    inputs = {free: np.array([point[at] for point in rows]) for at, free in enumerate(evaluator.names)}
    question, findings = evaluator.model.asks[evaluator.questions[0]].text, tuple(finding(*each) for each in found)
    graded = name + call.order, question, tolerance, tuple(rows.values()), inputs, None, ()
    result = Search(*graded, findings, trials.outcomes, trials.invalid, trials.why_invalid, effort.seed)
    if not finished:
        raise Interrupted(result)
    return result


def _explore(climb: Climb, trials: Trials, effort: Effort, start: float) -> None:
    def deadline() -> float:
        return start + effort.seconds * (1 - (_SHARE_FOR_SORTING + _SHARE_FOR_SHRINKING) * climb.has_failed)

    drawn, left = 0, effort.points or math.inf
    noun, total = ("points", effort.points) if effort.points else ("seconds", math.ceil(effort.seconds))
    with closing(Progress(noun if effort.progress else None, total)) as meter:
        while drawn < left:
            trials.deadline, now = deadline(), time.time()
            if trials.out_of_time:
                return
            count = int(min(max(_FIRST_ROUND, drawn // 2), _LARGEST_ROUND, left - drawn))
            is_long = now - start > _ALONE_SECONDS and (
                min(effort.seconds, (now - start) * left / max(drawn, 1)) > _WORTH_WORKERS
            )
            before = trials.outcomes.total() + trials.invalid
            for done, _ in enumerate(climb.round(count, effort.jobs if is_long else 1)):
                trials.deadline = deadline()
                meter.reach(drawn + done if effort.points else int(time.time() - start))
            drawn += count
            if count == _LARGEST_ROUND and trials.outcomes.total() + trials.invalid == before:
                return  # the ranges hold few points, and all have been tried


def _is_a_name(name: str) -> bool:
    return all(part.isidentifier() and not iskeyword(part) for part in name.split("."))


def _numbered(trials: Sequence[Trial]) -> Iterator[tuple[tuple[float, ...], GradedRow]]:
    for number, (point, trial) in enumerate({trial.point: trial for trial in trials}.items(), 1):
        yield point, trial.attempt.row(number, trial.score)
