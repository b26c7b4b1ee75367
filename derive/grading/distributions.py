"""Grading all the methods of one of SciPy's distributions, by a search against its model in `scipy.toml`."""

import math
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import cache, partial
from importlib.resources import files
from typing import Any, NamedTuple

from derive import limits
from derive.errors import InputError
from derive.grading.accuracy import DEFAULT_RTOL, Tolerance
from derive.grading.result import Interrupted
from derive.grading.scoreboard import DistributionGrade
from derive.grading.search.result import Search
from derive.grading.search.running import SEARCH_DIGITS, Effort, run_search
from derive.tables.evaluation import Evaluator
from derive.tables.ranges import Point, Range, read_ranges
from derive.tabular.progress import Activity

# Each method's question, in which {} is the name of its argument. The cheapest come first, and may leave time over.
_QUESTIONS = {
    "mean": "mean(v)",
    "var": "var(v)",
    "skewness": "skewness(v)",
    "kurtosis": "excess_kurtosis(v)",
    "entropy": "entropy(v)",
    "pdf": "pdf(v, {})",
    "logpdf": "log(pdf(v, {}))",
    "cdf": "P(v <= {})",
    "logcdf": "log(P(v <= {}))",
    "sf": "P(v > {})",
    "logsf": "log(P(v > {}))",
    "ppf": "quantile(v, q)",
    "isf": "quantile(v, 1 - q)",
}
_MOMENTS = {"skewness": "s", "kurtosis": "k"}
_FURTHEST, _LARGEST_COUNT = 1e20, 10_000
_LEVELS = (1e-300, math.nextafter(1, 0))


class Method(NamedTuple):
    """`call` is its name in SciPy, and `ranges` begin with its argument, if it has one."""

    function: Callable[..., Any]
    call: str
    model: str
    ranges: dict[str, Range]


@cache
def catalogue() -> dict[str, dict[str, str]]:
    return tomllib.loads(files("derive.grading").joinpath("scipy.toml").read_text("utf-8"))


def grade_distribution(
    distribution: Any,
    *,
    budget: float | None = None,
    points: int | None = None,
    seed: int = 0,
    rtol: float = DEFAULT_RTOL,
    atol: float = 0.0,
    seconds: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> DistributionGrade:
    """Search every method of a distribution of `scipy.stats`, or of the one with this name, for failing inputs.

    They share the `budget` of seconds, 60 by default; `points` is for each. The rest is as for `grade`.
    """
    distribution, tolerance = known_distribution(distribution), Tolerance(rtol, atol)
    whole = Effort(budget, points, seed, jobs, progress=False)
    if seconds is not None:
        limits.check_seconds(seconds)
    pending, searches, end = dict(methods(distribution)), dict[str, Search](), time.time() + whole.seconds
    with Activity(shown=progress) as activity:
        for done, (name, (function, call, model, ranges)) in enumerate(pending.items()):
            activity.now(f"{distribution.name}.{name}", done, len(pending))
            share = max((end - time.time()) / (len(pending) - done), whole.seconds / len(pending) / 2)
            effort = replace(whole, budget=share if share < math.inf else None, points=points if ranges else 1)
            limit = seconds or max(whole.seconds_for_a_point, min(share / 4, limits.SECONDS))
            evaluator = Evaluator(model, tuple(ranges), (0,), SEARCH_DIGITS, True, limit, bounds=True)
            convention = partial(_is_convention, distribution, name)
            try:
                searches[name] = run_search(
                    evaluator, [*ranges.values()], function, call, tolerance, effort, convention
                )
            except KeyboardInterrupt as stop:
                searches |= {name: stop.grade} if isinstance(stop, Interrupted) else {}
                raise Interrupted(DistributionGrade(distribution.name, tolerance, searches)) from None
    return DistributionGrade(distribution.name, tolerance, searches)


def known_distribution(distribution: Any) -> Any:
    from scipy import stats

    if not isinstance(distribution, str | stats.rv_continuous | stats.rv_discrete):
        mend = "Give it without parameters, as in grade_distribution(scipy.stats.nct)."
        raise InputError(f"a {type(distribution).__name__} is not one of SciPy's families", mend=mend)
    name = (
        distribution.removeprefix("scipy.").removeprefix("stats.")
        if isinstance(distribution, str)
        else distribution.name
    )
    if name in catalogue() and hasattr(stats, name):
        return getattr(stats, name) if isinstance(distribution, str) else distribution
    if hasattr(stats, name):
        mend = "Write one, and search it with derive.grade(model, function, search=...)."
        raise InputError(f"there is no model of scipy.stats.{name}", mend=mend)
    alike = get_close_matches(name.lower(), catalogue())
    raise InputError(
        f"this SciPy has no distribution {name}", mend=f"Near it are: {', '.join(alike)}." if alike else None
    )


def methods(distribution: Any) -> Iterator[tuple[str, Method]]:
    entry, counts = dict(catalogue()[distribution.name]), hasattr(distribution, "pmf")
    model, x, reach = entry.pop("model"), "k" if counts else "x", _LARGEST_COUNT if counts else _FURTHEST
    support = (max(distribution.a, -reach), min(distribution.b, reach), *[1] * counts)
    arguments: Mapping[str, Any] = {x: entry.pop(x, support), "q": entry.pop("q", _LEVELS)}
    left_out = entry.pop("left_out", "").split()
    for name, question in _QUESTIONS.items():
        if name in left_out:
            continue
        argument = {x: arguments[x]} if "{}" in question else {"q": arguments["q"]} if name in ("ppf", "isf") else {}
        text, own = f"{model}; {question.format(x)}", name.replace("pdf", "pmf") if counts else name
        ranges = read_ranges(text, (), argument | entry) if argument or entry else {}
        function = (
            partial(distribution.stats, moments=_MOMENTS[name]) if name in _MOMENTS else getattr(distribution, own)
        )
        yield (
            name,
            Method(function, f"scipy.stats.{distribution.name}.{'stats' if name in _MOMENTS else own}", text, ranges),
        )


def _is_convention(distribution: Any, method: str, point: Point, value: float, right: float) -> bool:
    """A density at a single point may be anything, and books call a divergent moment infinite or undefined."""
    if method.endswith("pdf"):
        return hasattr(distribution, "pdf") and (math.isinf(right) or point[0] in distribution.support(*point[1:]))
    return method in ("mean", "var", *_MOMENTS) and not math.isfinite(value) and not math.isfinite(right)
