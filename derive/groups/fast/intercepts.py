"""The columns of a block of groups with one random effect."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from derive.groups.data import Doubles, Indices
from derive.groups.fast.block import Block
from derive.groups.fast.cumulative import tail_columns
from derive.groups.fast.doubles import DOUBLES
from derive.groups.fast.profiles import row_slices
from derive.groups.fast.trapezoid import Columns, integrate
from derive.groups.request import Request
from verify import CountFamily, hermite_rule


def intercept_columns(request: Request, family: CountFamily, block: Block, trials: Doubles) -> Columns:
    """Log evidences lack the family's constant."""
    extras, zeros = request.extras, np.zeros(block.x.shape[1])
    if extras.response_at is None:
        places, weights = block.x, trials
    else:
        places, weights = (zeros + float(extras.response_at))[None], np.ones((1, len(zeros)))
    if extras.response:
        weights = weights / weights.sum(axis=0)

    def plugin(mean: Doubles) -> Columns:
        return {"response_plugin": (weights * family.inverse_link(DOUBLES, places + block.times_u(mean))).sum(axis=0)}

    if block.variance == 0:
        evidence = np.where(block.is_clear_of_underflow(zeros), block.log_likelihood(zeros), np.nan)
        columns = dict.fromkeys(request.columns, zeros) | dict.fromkeys(request.totals.values(), evidence)
        if extras.response:
            columns |= dict.fromkeys(("response_mean", "response_plugin"), plugin(zeros)["response_plugin"])
        return columns

    mode, curvature = block.mode(zeros)

    def more(groups: Indices, t: Doubles, heights: Doubles) -> Columns:
        found, centre = Columns(), mode[groups]
        if extras.tail_columns:
            found |= tail_columns(extras, t, heights, centre)
        if extras.response:
            some = replace(block, x=places).take(groups)
            found["response_mean"] = response_mean(family, some, weights[:, groups], centre, t, heights)
        return found

    tilt = extras.response * growth_of_mean(block, request)
    columns = integrate(block, mode, curvature, more, finer=2 if extras.tail_columns else 1, tilt=tilt)
    scale, height = 1 / np.sqrt(curvature), block.log(mode)
    columns |= {"mode": mode, "laplace_sd": scale}
    columns["log_evidence"] = height + columns.pop("log_mass") - math.log(math.tau * block.variance) / 2
    laplace = height + np.log(scale / math.sqrt(block.variance))
    for count, name in extras.approximations.items():
        rule = [] if count == 1 else [(float(x), float(w)) for x, w in hermite_rule(count, 64)]
        correction = np.log(sum(w * np.exp(block.log(mode + scale * x) - height) for x, w in rule)) if rule else 0
        columns[name] = laplace + correction
    return columns | (plugin(columns["mean"]) if extras.response else {})


def response_mean(
    family: CountFamily, block: Block, weights: Doubles, centre: Doubles, t: Doubles, heights: Doubles
) -> Any:
    """Over the block's rows with these weights, and over the effects centre + t with these heights."""
    x, offsets = block.predictors(centre), t[:, None, None]
    means = sum(
        (weights[r] * family.inverse_link(DOUBLES, x[r] + (offsets if block.u is None else block.u[r] * offsets))).sum(
            axis=1
        )
        for r in row_slices(x, t)
    )
    return (means * heights).sum(axis=0) / heights.sum(axis=0)


def growth_of_mean(block: Block, request: Request) -> float:
    """How fast the log of a row's mean can grow with the effect."""
    return float(np.max(block.largest_u())) if request.link == "log" else 0.0
