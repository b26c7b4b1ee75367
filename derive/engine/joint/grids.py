"""A trapezoid rule that finds a density's mass by itself. It proves nothing: it is only to tell a false step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from derive.engine.joint.doubles import Block

_NODES = {0: 1, 1: 257, 2: 129, 3: 49}  # on each axis
_REACH = {0: 0.0, 1: 5.0, 2: 4.2, 3: 3.2}  # each axis runs to the sinh of this, in standard deviations
_SEARCHES, _TRIES, _ELITE = 60, 120, 12


class Axis(NamedTuple):
    lower: float
    upper: float

    def placed(self, u: Block) -> tuple[Block, Block]:
        """The point that a real number stands for, and the logarithm of the map's slope."""
        lower, upper = self
        if np.isfinite(lower) and np.isfinite(upper):
            width = upper - lower
            return lower + width / (1 + np.exp(-u)), np.log(width) - np.logaddexp(0, u) - np.logaddexp(0, -u)
        if np.isfinite(lower) or np.isfinite(upper):
            return (lower + np.exp(u) if np.isfinite(lower) else upper - np.exp(u)), u
        return u, 0 * u


class Grid(NamedTuple):
    """`points` has a row for each node. `coarse` weighs them as a rule of twice the step, and less reach, would."""

    points: Block
    log_weights: Block
    coarse: Block


def _placed(axes: Sequence[Axis], u: Block) -> tuple[Block, Block]:
    points, log_slope = np.empty_like(u), np.zeros(len(u))
    for k, axis in enumerate(axes):
        points[:, k], slope = axis.placed(u[:, k])
        log_slope += slope
    return points, log_slope


def _located(axes: Sequence[Axis], log_density: Callable[[Block], Block]) -> tuple[Block, Block]:
    """The centre of the mass and a root of its covariance, by fitting a normal to the best of its own draws."""
    size, generator = len(axes), np.random.default_rng(0)
    centre, root, settled = np.zeros(size), 2 * np.eye(size), 0
    for _ in range(_SEARCHES):
        z = 2 * generator.normal(size=(_TRIES * size, size))
        points, log_slope = _placed(axes, u := centre + z @ root.T)
        logs = np.nan_to_num(log_density(points) + log_slope + (z * z).sum(axis=1) / 8, nan=-1e300, neginf=-1e300)
        best = np.argsort(logs)[-_ELITE * size :]
        is_seen = logs[best[-1]] - logs[best[0]] < 3 and logs[best[0]] > -1e300
        weights = np.exp(logs - logs.max()) if is_seen else np.isin(np.arange(len(u)), best).astype(float)
        # While the mass is still far off, the step towards it counts as spread, so that the next is longer.
        before, centre = centre, np.average(u, axis=0, weights=weights)
        gaps = u - (centre if is_seen else before)
        root = np.linalg.cholesky((gaps.T * weights) @ gaps / weights.sum() + 1e-4 * root @ root.T)
        if (settled := settled + is_seen) == 3:
            break
    return centre, root


def grid(axes: Sequence[Axis], log_density: Callable[[Block], Block], wider: float = 1) -> Grid:
    size = len(axes)
    if not size:
        return Grid(np.zeros((1, 0)), np.zeros(1), np.ones(1))
    centre, root = _located(axes, log_density)
    steps, step = np.linspace(-_REACH[size], _REACH[size], _NODES[size], retstep=True)
    places = np.indices((_NODES[size],) * size).reshape(size, -1).T
    t = steps[places]
    points, log_slope = _placed(axes, centre + wider * np.sinh(t) @ root.T)
    log_weights = log_slope + np.log(step * wider * np.cosh(t)).sum(axis=1) + np.log(np.diag(root)).sum()
    is_coarse = ((places % 2 == 0) & (np.abs(t) < 0.95 * _REACH[size])).all(axis=1)
    return Grid(points, log_weights, is_coarse * 2.0**size)
