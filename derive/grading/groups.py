"""Grading a package's output for each group of a GLMM, such as lme4's `ranef()`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, gammaln, log_ndtr

from derive.errors import InputError
from derive.grading.accuracy import DEFAULT_RTOL, REFERENCE_DIGITS, Tolerance, as_double
from derive.grading.claims import Claims, exported_claims, read_claims
from derive.grading.curvature import laplace_columns
from derive.grading.regions import Column
from derive.grading.result import Attempt, Grade, Interrupted, assess
from derive.grading.slips import DROPPED_CONSTANT, known
from derive.groups.data import GroupedData
from derive.groups.fitted import read_fitted
from derive.groups.precise import Refusal, Stopped
from derive.groups.predict import as_predictions, check_export, predict_to_digits
from derive.groups.request import Request, asking
from derive.groups.result import GroupPredictions

_CONFUSED = (("mode", "mean"), ("laplace_sd", "sd"))
_DIGITS_WITH_A_SLOPE = 21  # two dimensions are dearer


def grade_groups(
    data: Any,
    candidate: Any = None,
    column: str | None = None,
    *,
    question: str | None = None,
    rtol: float = DEFAULT_RTOL,
    atol: float = 0.0,
    seconds: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
    **fit: Any,
) -> Grade:
    """Score `column` of `candidate`, a table with a row for each group, against the verified values for `data`.

    `data` and `fit`, which is the family, its parameters and the columns' names, are as for `predict_groups`.
    `question` is the column of that function's result which `column` claims to be, if the heading does not say.
    Without a candidate, an exported fit's own modes are scored.
    """
    tolerance, fitted = Tolerance(rtol, atol), read_fitted(data, **fit)
    request, rows = asking(fitted.request, seconds=seconds), fitted.rows
    if candidate is not None and column is not None:
        claims = read_claims(fitted, candidate, column, question)
        check_export(fitted, request.seconds, jobs, progress)
    elif candidate is None and column is None and fitted.exported_modes is not None:
        claims = exported_claims(fitted, fitted.exported_modes, question)
    else:
        mend = "Only an exported fit has modes of its own, which are scored if both are left out."
        raise InputError("--inputs ROWS.csv and --column NAME must say which values to score", mend=mend)
    digits = _DIGITS_WITH_A_SLOPE if request.has_slope else REFERENCE_DIGITS
    try:
        right = predict_to_digits(request, rows, digits, jobs, progress)
    except Stopped as stop:
        if not (reached := [claim for claim in claims.rows if claim.group < len(stop.rows)]):
            raise
        right = as_predictions(request, rows, stop.rows + [Refusal("")] * (len(rows) - len(stop.rows)))
        raise Interrupted(_assessed(replace(claims, rows=reached), right, rows, digits, tolerance)) from None
    return _assessed(claims, right, rows, digits, tolerance)


def _assessed(claims: Claims, right: GroupPredictions, rows: GroupedData, digits: int, tolerance: Tolerance) -> Grade:
    request = right.request
    exact = {name: right[name] for name in request.columns}
    if request.has_slope:
        exact |= laplace_columns(right, rows, digits)
    statuses, attempts = right["status"], []
    for claim in claims.rows:
        reference = exact[request.prefixes[claim.effect] + claims.question][claim.group]
        note = claim.note if exact["mode"][claim.group] else statuses[claim.group]
        attempts.append(Attempt(claim.inputs, claim.value, reference, note))
    effects, groups = [claim.effect for claim in claims.rows], [claim.group for claim in claims.rows]
    features = {"rows": rows.sizes.astype(float), "total y": _totals(rows, rows.y)}
    features["mean eta"] = _totals(rows, rows.eta) / rows.sizes
    features = {name: each[groups] for name, each in features.items()}
    # For each name, a line for each effect. What belongs to the group as a whole is the same in both lines.
    doubles = {
        name: np.array([list(map(as_double, exact.get(prefix + name, cells))) for prefix in request.prefixes])
        for name, cells in exact.items()
    }
    slips = _slips(claims.question, request, doubles, rows)
    suspects = (known(name, why, each[effects, groups]) for name, why, each in slips)
    title = request.prefixes[min(effects)] + claims.question
    return assess(claims.candidate, title, attempts, features, tolerance, suspects, logarithm=False)


def _totals(rows: GroupedData, values: Column) -> Column:
    return np.add.reduceat(values[rows.rows(np.arange(len(values)))], rows.starts)


def _slips(
    question: str, request: Request, exact: dict[str, Column], rows: GroupedData
) -> Iterator[tuple[str, str, Column]]:
    """The name of each, its explanation, and what it predicts for each effect and group."""
    weight = 1.0 if rows.weight is None else rows.weight
    for other in (other for kin in _CONFUSED if question in kin for other in kin if other != question):
        yield f"{other} for {question}".replace("_", " "), f"it returns each group's {other}", exact[other]
    if question.endswith("sd"):
        yield "variance for sd", f"it returns the square of {question}", exact[question] ** 2
    if question.endswith("sd") and not request.has_slope and request.family_name != "gaussian":
        u, modes = 1.0 if rows.u is None else rows.u, np.empty(len(rows.eta))
        modes[rows.rows(np.arange(len(modes)))] = np.repeat(exact["mode"][0], rows.sizes)
        information = weight * u * u * _expected_information(request, rows, rows.eta + u * modes)
        variance = float(request.prior.intercept)
        sd = np.sqrt(variance / (1 + variance * _totals(rows, information)))[None]
        yield "expected for observed information", "its curvature at the mode is Fisher's, as lme4's is", sd
    if question == "log_evidence":
        terms = {"-log(y!)": -gammaln(rows.y + 1), "-log(2π)/2": np.full(len(rows.y), -math.log(2 * math.pi) / 2)}
        if rows.trials is not None:
            choose = gammaln(rows.trials + 1) - gammaln(rows.y + 1) - gammaln(rows.trials - rows.y + 1)
            terms["the logarithm of trials choose y"] = choose
        for term, each in terms.items():
            without = exact[question] - _totals(rows, weight * each)
            yield DROPPED_CONSTANT, f"it leaves out {term} from each row", without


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
