"""Where a weight lies: a search for its peak, and the normal curve that fits there. No proof rests on any of it."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from verify.cubature.charts import Chart
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import Array

_MOST_STEPS = 80
_FURTHEST_LOGARITHM = 300.0


class Frame(NamedTuple):
    middle: Array
    covariance: Array
    peak: float  # the logarithm of the weight in the middle

    @property
    def spread(self) -> Array:
        found: Array = np.sqrt(np.diag(self.covariance))
        return found


def frame_of(weight: Bounds, charts: Sequence[Chart]) -> Frame:
    """Finite ends are sent to infinity for the search, so that it finds the bulk and not a peak on an edge."""
    limits = np.array([1e100 if _is_plain(chart) else _FURTHEST_LOGARITHM for chart in charts])[:, None]

    def placed(points: Array) -> Array:
        return np.array([_inside(row, *chart.ends) for row, chart in zip(points, charts, strict=True)])

    def heights(points: Array) -> Array:
        places, slopes = placed(points).swapaxes(0, 1)
        found: Array = np.where((np.abs(points) <= limits).all(0), weight.at(places)[0] + slopes.sum(0), -np.inf)
        return np.where(np.isfinite(found), found, -np.inf)

    with np.errstate(all="ignore"):
        point, covariance = climbed(heights, _start(heights, charts))
        places, slopes = placed(point[:, None]).swapaxes(0, 1)
        return Frame(places[:, 0], covariance * np.exp(slopes + slopes.T), float(weight.at(places)[0][0]))


def _is_plain(chart: Chart) -> bool:
    return not chart.is_logarithmic and chart.ends == (-math.inf, math.inf)


def _inside(points: Array, low: float, high: float) -> tuple[Array, Array]:
    """Their places between the ends, and the logarithms of the slopes."""
    if math.isfinite(low) and math.isfinite(high):
        return 1 / (1 + np.exp(-points)), -np.logaddexp(0, points) - np.logaddexp(0, -points)
    if math.isfinite(low) or math.isfinite(high):
        return np.exp(points) * (1 if math.isfinite(low) else -1), points
    return points, 0 * points


def _start(heights: Callable[[Array], Array], charts: Sequence[Chart]) -> Array:
    points = np.array(list(product([1e-7, -2.0, 2.0, -7.0, 7.0], repeat=len(charts)))).T
    found: Array = points[:, heights(points).argmax()]
    return found


def climbed(heights: Callable[[Array], Array], point: Array, gain: float = 0.02) -> tuple[Array, Array]:
    """Newton's method on differences, until a step gains less than this. With the point comes a covariance.

    The differences are taken along the axes of the last curvature, so that a narrow ridge keeps its digits.
    """
    size = len(point)
    stencil = np.array(list(product((-1, 0, 1), repeat=size)), float).T
    lengths, leaps = 2.0 ** np.arange(-8, 7), np.kron(np.eye(size), np.outer([-1, 1], 8.0 ** np.arange(1, 5)).ravel())
    basis, covariance = 0.05 * np.eye(size), np.eye(size)
    for _ in range(_MOST_STEPS):
        values = heights(point[:, None] + basis @ stencil).reshape([3] * size)
        slopes, bends = _differences(values)
        if not (np.isfinite(bends).all() and np.abs(bends).max() < 1e100):
            slopes, bends = np.zeros(size), 100 * np.eye(size)
        scales, directions = np.linalg.eigh(bends)
        noise = 1e-13 * (1 + np.abs(np.nan_to_num(values, neginf=0)).max())
        scales = np.maximum(np.abs(scales), noise)
        inverse = directions / scales @ directions.T
        covariance, moves = (
            basis @ inverse @ basis.T,
            np.hstack([np.zeros((size, 1)), np.outer(inverse @ slopes, lengths), leaps]),
        )
        found = heights(candidates := point[:, None] + basis @ moves)
        change = np.clip(np.sqrt(max(0.0025, 1e5 * noise) / scales), 1 / 16, 16)
        point, basis = candidates[:, found.argmax()], basis @ directions * change
        if (not found.max() - found[0] > gain and (np.abs(np.log(change)) < 1.5).all()) or np.abs(basis).max() > 1e60:
            break
    return point, covariance


def _differences(values: Array) -> tuple[Array, Array]:
    """The gradient, and minus the Hessian, in units of the steps."""
    size = values.ndim
    unit, centre = np.eye(size, dtype=int), np.ones(size, int)

    def at(move: np.ndarray) -> float:
        return float(values[tuple(centre + move)])

    def bend(a: np.ndarray, b: np.ndarray) -> float:
        if (a == b).all():
            return 2 * at(0 * a) - at(a) - at(-a)
        return (at(a - b) + at(b - a) - at(a + b) - at(-a - b)) / 4

    return np.array([(at(a) - at(-a)) / 2 for a in unit]), np.array([[bend(a, b) for b in unit] for a in unit])
