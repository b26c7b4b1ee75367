"""Apparent modes: the peaks in the draws that stand clear of counting noise.

Density is judged by the width of windows that hold equal numbers of draws. That needs no bandwidth, so heavy tails,
peaks at a boundary and peaks of very different widths are all seen. A discrete variable is judged by mass.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from derive.draws.chains import Chain

_CLEAR = 4.5  # standard errors by which a peak must top the valley that parts it from a higher one
_FEW_VALUES = 50
_STEPS_PER_WINDOW = 4


@dataclass(frozen=True)
class Peak:
    """The draws from `low` to `high` lie on this peak's slopes; `core` is the shortest range with half of them."""

    location: float
    low: float
    high: float
    core: tuple[float, float]


def find_peaks(ordered: Chain, chains: Sequence[Chain]) -> list[Peak]:
    """The peaks from left to right, of the pooled and sorted draws."""
    size, differs = len(ordered), ordered[1:] != ordered[:-1]
    distinct = int(np.count_nonzero(differs)) + 1
    if distinct == 1 or size < 8:
        return [_peak(ordered, by_mass=True)]
    clump = _clump(chains) if distinct < 0.9 * size else 1.0
    by_mass = distinct <= size / 4 and (distinct <= _FEW_VALUES or bool((ordered == np.rint(ordered)).all()))
    if by_mass:
        starts = np.append(0, np.flatnonzero(differs) + 1)
        heights = np.sqrt(np.diff(starts, append=size))  # the root of a count has a standard error of 1/2
        cuts = [int(starts[valley]) for valley in _valleys(heights, _CLEAR * math.sqrt(clump / 2))]
    else:
        window = min(max(0.7 * (size / clump) ** (2 / 3), 4) * clump, size / 2)
        ranks = np.linspace(0, size - 1, round(_STEPS_PER_WINDOW * size / window) + 1)
        edges = _spread_ties(ordered, differs, ranks) if distinct < 0.9 * size else ordered[ranks.astype(int)]
        widths = edges[_STEPS_PER_WINDOW:] / 2 - edges[:-_STEPS_PER_WINDOW] / 2
        heights = -np.log(np.maximum(widths, math.ulp(0)))  # with a standard error of 1/√(draws in a window)
        valleys = _valleys(heights, _CLEAR * math.sqrt(2 * clump / window))
        cuts = [_sparsest(ordered, int(ranks[at]), int(ranks[at + _STEPS_PER_WINDOW])) for at in valleys]
    return [_peak(basin, by_mass) for basin in np.split(ordered, cuts) if len(basin)]


def _clump(chains: Sequence[Chain]) -> float:
    """By how much repeats, such as rejected proposals, raise the variance of a count: the mean run of a draw."""
    ends = (np.flatnonzero(np.append(chain[1:] != chain[:-1], True)) for chain in chains)
    runs = np.concatenate([np.diff(each, prepend=-1) for each in ends])
    return float((runs**2).sum() / runs.sum())


def _spread_ties(ordered: Chain, differs: NDArray[np.bool_], ranks: Chain) -> Chain:
    """The values at these ranks, with each tie spread halfway to its neighbours, so that rounding makes no peaks."""
    steps = np.flatnonzero(differs)
    borders = np.concatenate([ordered[:1], ordered[steps] / 2 + ordered[steps + 1] / 2, ordered[-1:]])
    return np.asarray(np.interp(ranks, np.concatenate([[-0.5], steps + 0.5, [len(ordered) - 0.5]]), borders))


def _valleys(heights: Chain, clearance: float) -> list[int]:
    """The lowest point between each two peaks that both top it by `clearance`."""
    valleys, top, bottom, lowest = [], -math.inf, math.inf, 0
    for at, height in enumerate(heights.tolist()):
        if top - bottom > clearance and height - bottom > clearance:
            valleys.append(lowest)
            top = -math.inf
        if height > top and top - bottom <= clearance:
            top = bottom = height
        elif height < bottom:
            bottom, lowest = height, at
    return valleys


def _sparsest(ordered: Chain, start: int, stop: int) -> int:
    """The rank just after the widest gap between two ranks."""
    return start + 1 + int(np.diff(ordered[start : stop + 1]).argmax())


def _peak(basin: Chain, by_mass: bool) -> Peak:
    if by_mass:
        values, counts = np.unique(basin, return_counts=True)
        location = values[counts.argmax()]
    else:
        # Among windows that noise cannot tell from the narrowest, the middle one moves least from run to run.
        count = int(len(basin) ** 0.8)
        starts, widths = _windows(basin, count)
        narrow = starts[widths <= widths.min() * (1 + 2 / math.sqrt(count))]
        location = basin[narrow[len(narrow) // 2] + count // 2]
    half = (len(basin) + 1) // 2
    starts, widths = _windows(basin, half)
    start = starts[widths.argmin()]
    return Peak(
        float(location), float(basin[0]), float(basin[-1]), (float(basin[start]), float(basin[start + half - 1]))
    )


def _windows(ordered: Chain, count: int) -> tuple[NDArray[np.intp], Chain]:
    """Where a few thousand evenly placed runs of `count` draws start, and half their widths."""
    starts = np.arange(0, len(ordered) - count + 1, max(1, len(ordered) // 4096))
    return starts, ordered[starts + count - 1] / 2 - ordered[starts] / 2
