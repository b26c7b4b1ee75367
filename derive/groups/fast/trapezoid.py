"""The trapezoid rule over a block, with its error check.

Groups with about the same step share their nodes' offsets from the mode, so that sums are products of matrices.
Every summary is computed twice, from the even nodes and from the odd ones. Their average is far better than either,
and is accepted only if the two already agree to within the promise.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from derive.groups.data import Doubles
from derive.groups.fast.block import Block
from derive.groups.fast.doubles import within
from derive.groups.fast.profiles import CACHED_CELLS, Profile
from verify import Kernel

Columns: TypeAlias = dict[str, Doubles]
Measure: TypeAlias = Callable[[Any, Doubles, Doubles], Columns]  # of which groups, the offsets, and the heights

NEGLIGIBLE = -33.0  # the log of a height, relative to the mode's
STEP_IN_SDS = 0.41
_MOST_NODES = 16_384
_RETRIES = 8
_PROBES = 1.15 ** np.arange(4)


def integrate(
    block: Block,
    centre: Doubles,
    curvature: Doubles,
    more: Measure | None = None,
    *,
    finer: float = 1,
    tilt: float = 0,
    share: float = 0.5,
    keep: Callable[[Any, Doubles, Doubles], None] | None = None,
) -> Columns:
    """`log_mass` (with the height at the centre as 1), `mean`, `sd`, and whatever `more` measures.

    With a `tilt`, the nodes reach far enough for the density times exp(tilt·|b|); for an intercept, exp(tilt·b).
    The two estimates may differ by this `share` of the promise. `keep` is given the nodes of the groups that pass:
    all of one estimate, and then all of the other.
    """
    inverse_step = finer * np.sqrt(curvature / STEP_IN_SDS**2 + (block.largest_u() / _longest_step(block.kernel)) ** 2)
    rung = np.ceil(2 * np.log2(inverse_step + 0 * centre))  # the step is 2^(-rung/2); NaN when there is nothing to do
    last_rung, left_tilt = rung + _RETRIES, 0 if block.u is None else tilt
    found = {name: np.full_like(centre, np.nan) for name in ("log_mass", "mean", "sd")}
    while (waiting := np.isfinite(rung) & (rung <= last_rung)).any():
        lowest = rung[waiting].min()
        groups = np.flatnonzero(waiting & (rung == lowest))
        rung[groups] = np.nan
        step = 2 ** (-lowest / 2)
        profile = block.take(groups).profile(centre[groups])
        first = 7.5 / math.sqrt(curvature[groups].min()) / step
        left, right = _reach(profile, -step, first, left_tilt), _reach(profile, step, first, tilt)
        if left + right > _MOST_NODES:
            continue
        halves, nodes, ends = [], [], np.ones(len(groups), bool)
        for start in (0, 1):
            t = step * np.arange(start - left - 1, right + 2, 2)
            heights = _heights(profile, t, len(groups))
            nodes.append((t, heights))
            ends &= np.maximum(heights[0] * np.exp(-left_tilt * t[0]), heights[-1] * np.exp(tilt * t[-1])) < math.exp(
                NEGLIGIBLE
            )
            halves.append(_moments(centre[groups], t, heights) | (more(groups, t, heights) if more else {}))
        good, values = agreed(halves[0], halves[1], share)
        good &= ends
        if keep and good.any():
            t, heights = map(np.concatenate, zip(*nodes, strict=True))
            keep(groups[good], t, heights.compress(good, axis=1))
        for name, value in values.items():
            found.setdefault(name, np.full_like(centre, np.nan))[groups[good]] = value[good]
        rung[groups[~good & ends]] = lowest + 1
    return found


def agreed(even: Columns, odd: Columns, share: float = 0.5) -> tuple[Any, Columns]:
    """For which groups two estimates agree in every column, and their averages."""
    values = {name: (even[name] + odd[name]) / 2 for name in even}
    return np.all([within(np.abs(even[name] - odd[name]), values[name], share) for name in even], axis=0), values


def _longest_step(kernel: Kernel) -> float:
    """However wide the posterior is, the kernel's own bend must be resolved."""
    return {"logistic": 0.45, "probit": 0.4, "gompertz": 0.2, "log-linear": 0.22}[kernel.name]


def _reach(profile: Profile, step: float, first: float, tilt: float) -> int:
    """A number of steps beyond which every height is negligible: past one such, log-concavity keeps them so."""
    counts = first * _PROBES
    while counts[0] < _MOST_NODES:
        t = step * counts
        high = (profile(t) > np.exp(NEGLIGIBLE - tilt * np.abs(t))[:, None]).any(axis=1)
        if not high.all():
            return math.ceil(float(counts[np.argmin(high)]))
        counts = counts * _PROBES[1] ** len(_PROBES)
    return _MOST_NODES


def _heights(profile: Profile, t: Doubles, groups: int) -> Doubles:
    heights, run = np.empty((len(t), groups)), max(8, CACHED_CELLS // groups)
    for at in range(0, len(t), run):
        heights[at : at + run] = profile(t[at : at + run])
    return heights


def _moments(centre: Doubles, t: Doubles, heights: Doubles) -> Columns:
    mass, first, second = np.stack([np.ones_like(t), t, t * t]) @ heights
    offset = first / mass
    return {"log_mass": np.log(mass * (t[1] - t[0])), "mean": centre + offset, "sd": np.sqrt(second / mass - offset**2)}
