"""The entry point from Python."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from derive.groups.data import ColumnNames, GroupedData
from derive.groups.fast.estimate import estimate_all
from derive.groups.output import NOT_ESTABLISHED
from derive.groups.precise import Refusal, settle_all, settle_doubles, status_of
from derive.groups.request import SECONDS_FOR_A_GROUP, Request, read_digits, read_request
from derive.groups.result import GroupPredictions
from derive.tabular.jobs import run_jobs


def predict_groups(
    data: Any,
    *,
    family: str,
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
    group: str = "group",
    y: str = "y",
    eta: str = "eta",
    trials: str | None = None,
    seconds: float = SECONDS_FOR_A_GROUP,
    jobs: int | None = None,
    progress: bool = True,
) -> GroupPredictions:
    """The conditional distribution of each group's random effect in a GLMM, with the fitted parameters held fixed.

    `data` is a data frame, a mapping of columns or the path of a CSV file; `group`, `y`, `eta` and `trials` name its
    columns. The other arguments are the options of `derive groups`. A float means the decimal it prints as.

    >>> rows = {"group": ["a"], "y": [2], "trials": [14], "eta": [-1.398]}
    >>> predict_groups(rows, family="binomial", sd=0.642)["mean"]
    ['-0.202900967806456']
    """
    request = read_request(
        family=family,
        link=link,
        sd=sd,
        cov=cov,
        slope=slope,
        size=size,
        residual_sd=residual_sd,
        interval=interval,
        p_positive=p_positive,
        response=response,
        response_at=response_at,
        marginal_modes=marginal_modes,
        nagq=nagq,
    )
    request = replace(request, seconds=seconds)
    digits = read_digits(digits, fast)
    grouped = GroupedData(data, ColumnNames(group, y, eta, trials, slope), request)
    if fast:
        return _estimated(request, grouped, jobs, progress)
    return _precise(request, grouped, digits, jobs, progress)


def _precise(request: Request, data: GroupedData, digits: int, jobs: int | None, progress: bool) -> GroupPredictions:
    rows, totals = settle_all(request, data.typed(np.arange(len(data))), digits, jobs, progress)
    cells = [[None] * len(request.columns) if isinstance(row, Refusal) else row for row in rows]
    columns = {
        name: pl.Series(column, dtype=pl.String)
        for name, column in zip(request.columns, zip(*cells, strict=True), strict=True)
    }
    table = pl.DataFrame({"group": data.labels, **columns, "status": [_status(request, row) for row in rows]})
    return _with_totals(request, table, totals, status_of(request))


def _estimated(request: Request, data: GroupedData, jobs: int | None, progress: bool) -> GroupPredictions:
    columns = estimate_all(request, data, jobs, progress)
    failed = np.flatnonzero(~np.all([np.isfinite(column) for column in columns.values()], axis=0))
    status = pl.repeat("estimated", len(data), eager=True)
    if len(failed):
        noun = "groups that doubles could not settle" if progress else None
        results = list(run_jobs(partial(settle_doubles, request), data.typed(failed), jobs=jobs, progress=noun))
        for group, values in zip(failed, results, strict=True):
            for name, column in columns.items():
                column[group] = np.nan if isinstance(values, Refusal) else values[name]
        status = status.scatter(failed, [_status(request, values) for values in results])
    totals = {name: float(columns[term].sum()) for name, term in request.totals.items()}
    # Adding 0 turns -0.0 into 0.0.
    shown = {name: pl.Series(columns[name] + 0.0, nan_to_null=True) for name in request.columns}
    table = pl.DataFrame({"group": data.labels, **shown, "status": status})
    return _with_totals(request, table, None if np.isnan(totals["exact"]) else totals, "estimated")


def _status(request: Request, row: object) -> str:
    return f"{NOT_ESTABLISHED}: {row.reason}" if isinstance(row, Refusal) else status_of(request)


def _with_totals(request: Request, table: pl.DataFrame, totals: dict[str, Any] | None, status: str) -> GroupPredictions:
    if totals is None:
        return GroupPredictions(request, table, dict.fromkeys(request.totals), NOT_ESTABLISHED)
    return GroupPredictions(request, table, totals, status)
