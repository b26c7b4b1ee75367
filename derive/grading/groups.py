"""Grading a package's output for each group of a GLMM, such as lme4's `ranef()`."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit, gammaln, log_ndtr

from derive.errors import InputError
from derive.grading.accuracy import DEFAULT_RTOL, REFERENCE_DIGITS, Tolerance, as_double
from derive.grading.curvature import LAPLACE_COLUMNS, laplace_columns
from derive.grading.regions import Column
from derive.grading.result import Attempt, Grade, assess
from derive.grading.slips import DROPPED_CONSTANT, known
from derive.groups.data import ColumnNames, GroupedData
from derive.groups.predict import predict_groups
from derive.groups.request import Request, read_request
from derive.tabular.table import Table, read_table

# Other packages' headings, in lower case and without punctuation.
_SYNONYMS = {"condval": "mode", "ranef": "mode", "condsd": "laplace_sd", "condcov": "laplace_covariance"}
_SYNONYMS |= {"postmean": "mean", "postsd": "sd", "logmarginal": "log_evidence", "": "mode"}
_CONFUSED = (("mode", "mean"), ("slope_mode", "slope_mean"), ("laplace_sd", "sd"), ("slope_laplace_sd", "slope_sd"))
_DIGITS_WITH_A_SLOPE = 21  # two dimensions are dearer


def grade_groups(
    data: Any,
    candidate: Any,
    column: str,
    *,
    question: str | None = None,
    rtol: float = DEFAULT_RTOL,
    atol: float = 0.0,
    group: str = "group",
    y: str = "y",
    eta: str = "eta",
    trials: str | None = None,
    jobs: int | None = None,
    progress: bool = True,
    **fit: Any,
) -> Grade:
    """Score `column` of `candidate`, a table with a row for each group, against the verified values for `data`.

    `fit` is the family and its parameters, as for `predict_groups`. `question` is the column of that function's
    result which `column` claims to be, if the heading does not say.
    """
    tolerance, request = Tolerance(rtol, atol), read_request(**fit)
    table, data = read_table(candidate), read_table(data)
    values, question = table.doubles(column, finite=False), _question(question or column, request)
    rows = GroupedData(data, ColumnNames(group, y, eta, trials, fit.get("slope")), request)
    labels, order = _match(table, group, rows)
    digits = _DIGITS_WITH_A_SLOPE if request.has_slope else REFERENCE_DIGITS
    right = predict_groups(
        data, digits=digits, group=group, y=y, eta=eta, trials=trials, jobs=jobs, progress=progress, **fit
    )
    exact = {name: right[name] for name in request.columns}
    if request.has_slope:
        exact |= laplace_columns(right, rows, digits)
    references = exact[question]
    attempts = [
        Attempt({"group": label}, value, references[at])
        for label, value, at in zip(labels, values.tolist(), order, strict=True)
    ]
    for at in sorted(set(range(len(rows))) - set(order)):
        attempts.append(Attempt({"group": rows.labels[at]}, math.nan, references[at], "this group has no row"))
        order.append(at)
    features = {"rows": rows.sizes.astype(float), "total y": _totals(rows, rows.y)}
    features["mean eta"] = _totals(rows, rows.eta) / rows.sizes
    doubles = {name: np.array([as_double(cell) for cell in cells]) for name, cells in exact.items()}
    suspects = (known(name, why, each[order]) for name, why, each in _slips(question, request, doubles, rows))
    features = {name: each[order] for name, each in features.items()}
    return assess(column, question, attempts, features, tolerance, suspects, logarithm=False)


def _question(heading: str, request: Request) -> str:
    """`post_sd_slope` is `slope_sd`, and a bare `(Intercept)` is the mode."""
    columns = [*request.columns, *LAPLACE_COLUMNS * request.has_slope]
    word = re.sub("[^a-z]", "", heading.lower())
    stem = re.sub("intercept|slope", "", word)
    name = {own.replace("_", ""): own for own in columns}.get(stem) or _SYNONYMS.get(stem, stem)
    if word and (name := "slope_" * ("slope" in word) + name) in columns:
        return name
    mend = f"Name one of these with --question: {', '.join(columns)}."
    raise InputError(f"it is not clear what {heading} is", mend=mend)


def _match(table: Table, group: str, rows: GroupedData) -> tuple[list[str], list[int]]:
    """The candidate's labels, and the position of each among the data's groups."""
    if not (heading := next((name for name in (group, "group", "grp") if name in table), None)):
        mend = "Row names are not read. From lme4, write as.data.frame(ranef(fit))."
        raise InputError(f"{table.origin} has no column of groups, called {group} or grp", mend=mend)
    labels, positions = table.labels(heading), {label: at for at, label in enumerate(rows.labels)}
    table.require(labels.is_in(list(positions)), heading, f"is not a group of {rows.table.origin}")
    table.require(labels.is_first_distinct(), heading, "occurs twice", "Give each group one row.")
    return labels.to_list(), [positions[label] for label in labels]


def _totals(rows: GroupedData, values: Column) -> Column:
    return np.add.reduceat(values[rows.rows(np.arange(len(values)))], rows.starts)


def _slips(
    question: str, request: Request, exact: dict[str, Column], rows: GroupedData
) -> Iterator[tuple[str, str, Column]]:
    """The name of each, its explanation, and what it predicts for each group."""
    for other in (other for kin in _CONFUSED if question in kin for other in kin if other != question):
        yield f"{other} for {question}".replace("_", " "), f"it returns each group's {other}", exact[other]
    if question.endswith("sd"):
        yield "variance for sd", f"it returns the square of {question}", exact[question] ** 2
    if question.endswith("sd") and not request.has_slope and request.family_name != "gaussian":
        eta = rows.eta + exact["mode"][rows.table.factor(rows.names.group)[1]]
        variance = float(request.prior.intercept)
        sd = np.sqrt(variance / (1 + variance * _totals(rows, _expected_information(request, rows, eta))))
        yield "expected for observed information", "its curvature at the mode is Fisher's, as lme4's is", sd
    if question == "log_evidence":
        terms = {"-log(y!)": -gammaln(rows.y + 1), "-log(2π)/2": np.full(len(rows.y), -math.log(2 * math.pi) / 2)}
        if rows.trials is not None:
            choose = gammaln(rows.trials + 1) - gammaln(rows.y + 1) - gammaln(rows.trials - rows.y + 1)
            terms["the logarithm of trials choose y"] = choose
        for term, each in terms.items():
            yield DROPPED_CONSTANT, f"it leaves out {term} from each row", exact[question] - _totals(rows, each)


def _expected_information(request: Request, rows: GroupedData, eta: Column) -> Column:
    """(dμ/dη)² / var(y), for each row."""
    trials, mean = 1.0 if rows.trials is None else rows.trials, np.exp(eta)
    information: Column
    if request.link == "log":
        information = mean / (1 + mean / float(request.parameters.get("size", math.inf)))
    elif request.link == "logit":
        information = expit(eta) * expit(-eta)
    elif request.link == "probit":
        information = np.exp(-(eta**2) - log_ndtr(eta) - log_ndtr(-eta)) / (2 * math.pi)
    else:
        information = mean**2 / np.expm1(mean)
    return trials * information
