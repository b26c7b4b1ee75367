"""The entry point from Python."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import verify
from derive.errors import NotEstablished
from derive.groups.agreement import require_same_modes
from derive.groups.data import GroupedData
from derive.groups.fast.estimate import estimate_all
from derive.groups.fitted import FittedModel, read_fitted
from derive.groups.output import AVERAGED, NOT_ESTABLISHED, status_of
from derive.groups.precise import Established, Refusal, establish_all, establish_doubles
from derive.groups.request import Request, asking, read_digits
from derive.groups.result import GroupPredictions
from derive.tabular.jobs import run_jobs


def predict_groups(
    data: Any,
    *,
    family: str | None = None,
    link: str | None = None,
    sd: Any = None,
    slope: str | None = None,
    cov: Any = None,
    size: Any = None,
    residual_sd: Any = None,
    digits: int | None = None,
    fast: bool = False,
    interval: Any = None,
    p_positive: bool = False,
    response: bool = False,
    response_at: Any = None,
    marginal_modes: bool = False,
    nagq: Any = (),
    fit: bool = False,
    average: bool = False,
    group: str | None = None,
    y: str | None = None,
    eta: str | None = None,
    trials: str | None = None,
    seconds: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> GroupPredictions:
    """The conditional distribution of each group's random effect in a GLMM, with the fitted parameters held fixed.

    `data` is the path of a fit that was exported from R, which holds the whole model. Or else it is a data frame, a
    mapping of columns or the path of a CSV file, and `group`, `y`, `eta` and `trials` name any column that is not
    called so. The other arguments are the options of `derive groups`. A float means the decimal it prints as.

    >>> rows = {"group": ["a"], "y": [2], "trials": [14], "eta": [-1.398]}
    >>> predict_groups(rows, family="binomial", sd=0.642)["mean"]
    ['-0.202900967806456']
    """
    columns = {"group": group, "y": y, "eta": eta, "trials": trials}
    fitted = read_fitted(
        data, family=family, link=link, sd=sd, slope=slope, cov=cov, size=size, residual_sd=residual_sd, **columns
    )
    request = asking(
        fitted.request,
        interval=interval,
        p_positive=p_positive,
        response=response,
        response_at=response_at,
        marginal_modes=marginal_modes,
        nagq=nagq,
        fit=fit,
        average=average,
        seconds=seconds,
    )
    return predict(fitted, request, digits, fast, jobs, progress)


def predict(
    fitted: FittedModel, request: Request, digits: int | None, fast: bool, jobs: int | None, progress: bool
) -> GroupPredictions:
    digits = read_digits(digits, fast)
    if request.fit:
        return _at_exact_fit(fitted, request, digits, fast, jobs, progress)
    if fast:
        result = _estimated(request, fitted.rows, jobs, progress)
        require_same_modes(fitted, result)
        return result
    check_export(fitted, request.seconds, jobs, progress)
    return predict_to_digits(request, fitted.rows, digits, jobs, progress)


def _at_exact_fit(
    fitted: FittedModel, request: Request, digits: int, fast: bool, jobs: int | None, progress: bool
) -> GroupPredictions:
    from derive.groups.exact_fit.estimates import ExactFit, require_fittable

    require_fittable(fitted)
    check_export(fitted, request.seconds, jobs, progress)
    try:
        with verify.time_limit(request.seconds):
            exact = ExactFit(fitted, request)
            comparison = exact.comparison(None if fast else digits)
    except verify.VerifyError as error:
        raise NotEstablished(
            f"the exact fit is not established: {error}", mend=None if fast else "--fast gives it without proof."
        ) from None
    moved = exact.held_at([each.held_at for each in comparison.parameters], fast)
    if fast:
        result = _estimated(moved.request, moved.rows, jobs, progress)
    else:
        result = predict_to_digits(moved.request, moved.rows, digits, jobs, progress)
    table = result.table
    if request.average:
        columns = (pl.Series(name, column, pl.Float64) for name, column in zip(AVERAGED, exact.averaged(), strict=True))
        table = table.with_columns(*columns, averaged_status=pl.lit("estimated"))
    return replace(result, table=table, comparison=comparison)


def check_export(fitted: FittedModel, seconds: float, jobs: int | None, progress: bool) -> None:
    """In doubles, so that a file of another model stops the run before the long work."""
    if fitted.exported_modes is not None:
        require_same_modes(fitted, _estimated(asking(fitted.request, seconds=seconds), fitted.rows, jobs, progress))


def predict_to_digits(
    request: Request, data: GroupedData, digits: int, jobs: int | None, progress: bool
) -> GroupPredictions:
    return as_predictions(
        request, data, *establish_all(request, data.typed(np.arange(len(data))), digits, jobs, progress)
    )


def as_predictions(
    request: Request, data: GroupedData, rows: list[Established[str] | Refusal], totals: dict[str, str] | None = None
) -> GroupPredictions:
    columns = {
        name: pl.Series([None if isinstance(row, Refusal) else row.cells[name] for row in rows], dtype=pl.String)
        for name in request.columns
    }
    table = pl.DataFrame({"group": data.labels, **columns, "status": list(map(_status, rows))})
    return _with_totals(request, table, totals, status_of(row.proof for row in rows if isinstance(row, Established)))


def _estimated(request: Request, data: GroupedData, jobs: int | None, progress: bool) -> GroupPredictions:
    columns = estimate_all(request, data, jobs, progress)
    failed = np.flatnonzero(~np.all([np.isfinite(column) for column in columns.values()], axis=0))
    status = pl.repeat("estimated", len(data), eager=True)
    if len(failed):
        noun = "groups that doubles could not settle" if progress else None
        results = list(run_jobs(partial(establish_doubles, request), data.typed(failed), jobs=jobs, progress=noun))
        for group, values in zip(failed, results, strict=True):
            for name, column in columns.items():
                column[group] = np.nan if isinstance(values, Refusal) else values.cells[name]
        status = status.scatter(failed, [_status(values) for values in results])
    totals = {name: float(columns[term].sum()) for name, term in request.totals.items()}
    # Adding 0 turns -0.0 into 0.0.
    shown = {name: pl.Series(columns[name] + 0.0, nan_to_null=True) for name in request.columns}
    table = pl.DataFrame({"group": data.labels, **shown, "status": status})
    return _with_totals(request, table, None if np.isnan(totals["exact"]) else totals, "estimated")


def _status(row: Established[Any] | Refusal) -> str:
    return f"{NOT_ESTABLISHED}: {row.reason}" if isinstance(row, Refusal) else status_of([row.proof])


def _with_totals(request: Request, table: pl.DataFrame, totals: dict[str, Any] | None, status: str) -> GroupPredictions:
    if totals is None:
        return GroupPredictions(request, table, dict.fromkeys(request.totals), NOT_ESTABLISHED)
    return GroupPredictions(request, table, totals, status)
