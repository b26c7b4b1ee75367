"""Grading a function, or a column of its values, as the answer to a model's question."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from derive import limits
from derive.errors import InputError, NotEstablished
from derive.grading.accuracy import DEFAULT_RTOL, REFERENCE_DIGITS, Tolerance, as_double
from derive.grading.caller import Caller
from derive.grading.conventions import sample_quantiles
from derive.grading.misreadings import misreadings
from derive.grading.regions import Column
from derive.grading.result import Attempt, Grade, Interrupted, assess
from derive.grading.search.result import Search
from derive.grading.search.running import SEARCH_DIGITS, Effort, run_search
from derive.grading.slips import Suspect
from derive.language.data import read_data
from derive.language.model import Ask, Model
from derive.tables.evaluation import Evaluator, parsed
from derive.tables.hard import with_whole_numbers
from derive.tables.inputs import read_inputs
from derive.tables.ranges import read_ranges
from derive.tabular.jobs import run_jobs
from derive.tabular.table import read_table
from derive.terms.core import Call, walk
from verify import flattened

_SECONDS_FOR_A_SUSPECT = 3.0
_MOST_MISREADINGS = 60
_ROWS_FOR_SLIPS = 40


def grade(
    model: str,
    candidate: Callable[..., Any] | str,
    inputs: Any = None,
    *,
    grid: Mapping[str, Any] | None = None,
    search: Mapping[str, Any] | None = None,
    budget: float | None = None,
    points: int | None = None,
    seed: int = 0,
    data: Any = None,
    question: str | None = None,
    rtol: float = DEFAULT_RTOL,
    atol: float = 0.0,
    doubles: bool = True,
    seconds: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> Grade:
    """Score `candidate`, a function or the name of a column of `inputs`, against verified values.

    `inputs`, `grid` and `data` are as for `tabulate`. A function is called with each row's doubles: by name where it
    has parameters with the model's free names, and otherwise in the order of the columns. The reference is for those
    very doubles, or with `doubles=False` for the decimals. `question` is needed if the model does not ask just one.
    `seconds` is the time allowed for one reference.

    In place of rows, `search` gives each free name a range, such as `(-50, 50)`. Failing inputs are then looked for
    during `budget` seconds (60 by default), or among so many `points`, and the result has `findings`.

    >>> import math
    >>> grade("v ~ Normal(0, 1); P(v > x)", lambda x: math.erfc(x / 2**0.5) / 2, grid={"x": "0:8"}).passed
    True
    """
    tolerance = Tolerance(rtol, atol)
    text, stated = model if question is None else f"{model}\n{question}", read_data(data)
    if seconds is not None:
        limits.check_seconds(seconds)

    def evaluating(names: Iterable[str], name: str, digits: int, usual_seconds: float) -> Evaluator:
        position = _position(parsed(text, free := tuple(names), stated), question, name)
        return Evaluator(text, free, (position,), digits, doubles, seconds or usual_seconds, stated, True)

    if search is not None:
        if inputs is not None or grid or not doubles or not callable(candidate):
            raise InputError("a search calls a function with doubles of its own choice, and takes no inputs or grid")
        effort, ranges = Effort(budget, points, seed, jobs, progress), read_ranges(text, stated, search)
        evaluator = evaluating(ranges, _name(candidate), SEARCH_DIGITS, effort.seconds_for_a_point)
        drawn = with_whole_numbers(evaluator, ranges.values())
        found = run_search(evaluator, drawn, candidate, _name(candidate), tolerance, effort)
        if found.invalid and not found.tried:
            raise InputError(f"the model has no value at any point that was tried: {found.why_invalid}")
        return _with_slips(found, evaluator)
    if budget is not None or points is not None:
        raise InputError("a budget or a number of points needs ranges to search", mend='Add search={"x": (-50, 50)}.')
    table = None if inputs is None else read_table(inputs)
    if isinstance(candidate, str) and table is not None and not grid:
        name, given = candidate, table.doubles(candidate, finite=False).tolist()
        aside = [name] if name in table.names else [other for other in table.names if other.lower() == name.lower()]
    elif callable(candidate):
        name, given, aside = _name(candidate), [], []
    else:
        raise InputError("what is graded must be a function or, without a grid, the name of a column of the inputs")
    read = read_inputs(text, stated, table, grid, aside)
    evaluator, rows = evaluating(read.bound, name, REFERENCE_DIGITS, limits.SECONDS), read.rows()
    ask = evaluator.model.asks[evaluator.questions[0]]
    answers: Iterable[tuple[float, str]] = ((value, "") for value in given)
    if not isinstance(candidate, str):
        call = Caller(candidate, list(read.bound), rows[0])
        name, answers = name + call.order, map(call, rows)
    attempts: list[Attempt] = []

    def assessed(suspects: Iterable[Suspect]) -> Grade:
        columns = {free: read.columns[column][: len(attempts)] for free, column in read.bound.items()}
        numbers = {free: np.array(cells, dtype=float) for free, cells in columns.items()}
        return assess(name, ask.text, attempts, numbers, tolerance, suspects, logarithm=_has_logarithm(ask))

    try:
        with closing(run_jobs(evaluator, rows, jobs=jobs, progress="rows" if progress else None)) as cells:
            for row, (value, error), (cell,) in zip(rows, answers, cells, strict=True):
                named = dict(zip(read.bound, row, strict=True))
                attempts.append(Attempt(named, value, cell.value, cell.reason or error, bool(error)))
        return assessed(_suspects(evaluator, rows, [attempt.value for attempt in attempts], jobs))
    except KeyboardInterrupt:
        if not attempts:
            raise
        raise Interrupted(assessed(())) from None


def assert_accurate(model: str, candidate: Callable[..., Any] | str, inputs: Any = None, **options: Any) -> Grade:
    """For a test suite: like `grade`, but a failure raises `AssertionError` with the findings.

    A row without a reference is no pass either, and raises `NotEstablished`.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    result = grade(model, candidate, inputs, **{"progress": False, **options})
    if not result.passed:
        raise (AssertionError if result.failures else NotEstablished)(repr(result))
    return result


def _name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", "").strip("<>") or "the function"


def _has_logarithm(ask: Ask) -> bool:
    return any(isinstance(term, Call) and term.name == "log" for term in walk(ask.term))


def _with_slips(found: Search, evaluator: Evaluator) -> Search:
    """From a spread of the rows, since each suspect is verified again on all of them."""
    step = len(found.rows) // _ROWS_FOR_SLIPS + 1
    rows = [row for row in found.rows[::step] if row.score.failed or row.score.outcome == "ok"]
    if not found.failures:
        return found
    attempts = [Attempt(row.inputs, row.value, row.reference) for row in rows]
    numbers = {free: np.array([float(row.inputs[free]) for row in rows]) for free in evaluator.names}
    suspects = _suspects(evaluator, [tuple(row.inputs.values()) for row in rows], [row.value for row in rows], 1)
    logarithm = _has_logarithm(evaluator.model.asks[evaluator.questions[0]])
    try:
        return replace(
            found, slips=assess("", "", attempts, numbers, found.tolerance, suspects, logarithm=logarithm).slips
        )
    except KeyboardInterrupt:
        raise Interrupted(found) from None


def _position(model: Model, question: str | None, name: str) -> int:
    position = _asked(model, question, name)
    if (ask := model.asks[position]).term.is_list:
        raise InputError("this question gives several numbers", ask.place, "Grade one, such as quantile(x, 0.025).")
    return position


def _asked(model: Model, question: str | None, name: str) -> int:
    """Of the question to grade: the one given, the only one, or the one that heads the column."""
    asked = [ask.text for ask in model.asks]
    if question is not None and asked and "".join(asked[-1].split()) in "".join(question.split()):
        return len(asked) - 1
    if question is None and (len(asked) == 1 or name in asked):
        return asked.index(name) if name in asked else 0
    options = f"The model asks: {'; '.join(asked[:10])}. " if asked else ""
    raise InputError(f"it is not clear which question {name} answers", mend=f"{options}Name one with --question.")


def _suspects(
    evaluator: Evaluator, rows: Sequence[tuple[str, ...]], values: list[float], jobs: int | None
) -> Iterator[Suspect]:
    def predict(text: str, chosen: Sequence[int]) -> Column:
        """Of several numbers, the one nearest to the candidate's."""
        misread = replace(evaluator, text=text, digits=17, seconds=min(evaluator.seconds, _SECONDS_FOR_A_SUSPECT))
        cells = run_jobs(misread, [rows[row] for row in chosen], jobs=jobs)
        options = (np.array(list(map(as_double, flattened(cell.value)))) for (cell,) in cells)
        return np.array([each[abs(each - values[row]).argmin()] for row, each in zip(chosen, options, strict=True)])

    for name, explanation, text in itertools.islice(misreadings(evaluator.text), _MOST_MISREADINGS):
        try:
            parsed(text, evaluator.names, evaluator.data)
        except InputError:  # the slip makes no sense in this place
            continue
        yield Suspect(name, explanation, partial(predict, text))
    yield from sample_quantiles(evaluator, rows)
