"""Bounds on the ellipses about a cell's sides, and the error that they leave a tensor Gauss–Legendre rule.

A tensor rule errs by at most the sum of its errors along each axis, the other variables being real, as its weights are
positive. Each of those is the one-dimensional error (`analysis/gauss.py`), from a bound on an ellipse about that side.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, product

import numpy as np
from flint import arb

from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import PAD, Array

RHOS = np.array([1.7, 2.6, 4.5, 10.0])  # the ellipses' sums of semi-axes


def _in_parts(
    bounds: Bounds, centres: Array, radii: Array, parts: tuple[Array, Array, Array], axis: int | None = None
) -> Array:
    """A row for each cell and a column for each part. Parts are given in a cell scaled to [-1, 1]ᵈ."""
    places, sizes, heights = parts
    flat = len(centres), -1
    middles = (centres[:, :, None] + radii[:, :, None] * places[:, None]).reshape(flat)
    reaches = (radii[:, :, None] * (sizes[:, None] + PAD)).reshape(flat)
    tops = None if axis is None else np.outer(radii[axis], heights).ravel()
    return bounds.ceiling(middles, reaches, axis, tops).reshape(centres.shape[1], -1)


def in_halves(bounds: Bounds, centres: Array, radii: Array) -> Array:
    """For each cell, each axis and each half along it."""
    unit = np.repeat(np.eye(len(centres)), 2, axis=1)
    parts = unit * np.tile([-0.5, 0.5], len(centres)), 1 - unit / 2, unit[0]
    return _in_parts(bounds, centres, radii, parts).reshape(-1, len(centres), 2)


def in_strips(bounds: Bounds, centres: Array, radii: Array, rhos: Array) -> Array:
    """For each cell, each axis and each of that axis's ellipses."""
    parts = (staircase(len(centres), k, tuple(own)) for k, own in enumerate(rhos.tolist()))
    found = (_in_parts(bounds, centres, radii, own, k) for k, own in enumerate(parts))
    return np.stack([each.reshape(len(each), len(RHOS), -1).max(2) for each in found], axis=1)


@cache
def staircase(dimension: int, axis: int, rhos: tuple[float, ...] = tuple(RHOS)) -> tuple[Array, Array, Array]:
    """Rectangles that together hold each ellipse, times parts of the other sides."""
    steps, across = np.array([-1, -0.7, -0.25, 0.25, 0.7, 1]), 3 if dimension < 3 else 2
    others = [((2 * k + 1) / across - 1, 1 / across) for k in range(across)]
    rows = []
    for rho, (start, stop), rest in product(rhos, pairwise(steps), product(others, repeat=dimension - 1)):
        long, short, nearest = (rho + 1 / rho) / 2, (rho - 1 / rho) / 2, max(start, -stop, 0)
        sides = [*rest[:axis], (long * (start + stop) / 2, long * (stop - start) / 2), *rest[axis:]]
        rows.append(
            [*(side[0] for side in sides), *(side[1] for side in sides), short * math.sqrt(1 - nearest**2) * (1 + PAD)]
        )
    table = np.array(rows).T
    return table[:dimension], table[dimension:-1], table[-1]


def _constants(rhos: Array) -> Array:
    """The logarithm of (64/15) ρ²/(ρ² - 1), halved since the rule's own interval has length 2."""
    return math.log(32 / 15) - np.log1p(-((1 / rhos) ** 2)) + 2.0**-10


def needed(scales: Array, rhos: Array, tolerance: float) -> Array:
    """The nodes along each axis. `scales` are logarithms of the volume times the bound on each ellipse."""
    found: Array = np.fmin((scales + _constants(rhos) - tolerance) / (2 * np.log(rhos)), np.inf).min(-1)
    return found


def error_of(scales: Array, rhos: Array, counts: Sequence[int]) -> float:
    errors = np.fmin(scales + _constants(rhos) - 2 * np.array(counts)[:, None] * np.log(rhos), np.inf)
    return float(np.logaddexp.reduce(errors.min(-1)))


def counts_for(needs: Array) -> tuple[int, ...]:
    """Even ones."""
    return tuple(2 * max(1, math.ceil(need / 2)) for need in needs.clip(0).tolist())


def blur(log_error: float) -> arb:
    log_error = max(log_error, -1e15)
    return arb(0, arb(log_error + PAD * abs(log_error) + 2.0**-20).exp().upper())
