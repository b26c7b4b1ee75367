"""The columns of a block of groups with one random effect."""

import math

import numpy as np

from derive.groups.data import Doubles, Indices
from derive.groups.fast.block import Block
from derive.groups.fast.cumulative import Cumulative
from derive.groups.fast.doubles import DOUBLES
from derive.groups.fast.profiles import row_slices
from derive.groups.fast.trapezoid import Columns, integrate
from derive.groups.request import Request
from verify.groups.families import Binomial, CountFamily
from verify.groups.hermite import hermite_rule
from verify.groups.summary import approximation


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
        return {"response_plugin": (weights * family.inverse_link(DOUBLES, places + mean)).sum(axis=0)}

    if block.variance == 0:
        evidence = np.where(block.is_clear_of_underflow(zeros), block.log_likelihood(zeros), np.nan)
        columns = dict.fromkeys(request.columns, zeros) | dict.fromkeys(request.totals.values(), evidence)
        if extras.response:
            columns |= dict.fromkeys(("response_mean", "response_plugin"), plugin(zeros)["response_plugin"])
        return columns

    mode, curvature = block.mode(zeros)

    def more(groups: Indices, t: Doubles, heights: Doubles) -> Columns:
        found, centre = {}, mode[groups]
        if cumulative:
            distribution = Cumulative(t, heights)
            if request.extras.level is not None:
                found["lower"] = centre + distribution.quantile(float((1 - request.extras.level) / 2))
                found["upper"] = centre + distribution.quantile(float((1 + request.extras.level) / 2))
            if request.extras.p_positive:
                found["p_positive"] = 1 - distribution.below(-centre)
        if extras.response:
            x, w = places[:, groups] + centre, weights[:, groups]
            offsets = t[:, None, None]
            means = sum((w[r] * family.inverse_link(DOUBLES, x[r] + offsets)).sum(axis=1) for r in row_slices(x, t))
            found["response_mean"] = (means * heights).sum(axis=0) / heights.sum(axis=0)
        return found

    cumulative = request.extras.level is not None or request.extras.p_positive
    tilt = float(extras.response and not isinstance(family, Binomial))
    columns = integrate(block, mode, curvature, more, finer=2 if cumulative else 1, tilt=tilt)
    scale, height = 1 / np.sqrt(curvature), block.log(mode)
    columns |= {"mode": mode, "laplace_sd": scale}
    columns["log_evidence"] = height + columns.pop("log_mass") - math.log(math.tau * block.variance) / 2
    laplace = height + np.log(scale / math.sqrt(block.variance))
    for count in extras.node_counts:
        rule = [] if count == 1 else [(float(x), float(w)) for x, w in hermite_rule(count, 64)]
        correction = np.log(sum(w * np.exp(block.log(mode + scale * x) - height) for x, w in rule)) if rule else 0
        columns[approximation(count)] = laplace + correction
    return columns | (plugin(columns["mean"]) if extras.response else {})
