"""The posteriors of many groups at once. Arrays have a line for each row of a group, and a column for each group."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derive.groups.data import Doubles, Indices
from derive.groups.fast.doubles import DOUBLES, EPSILON, within
from derive.groups.fast.profiles import Profile, density_profile, scaled_profile
from verify import Kernel

_MOST_NEWTON_STEPS = 100


@dataclass(frozen=True)
class Block:
    """As `verify.factors.effect.Effect`. A short group is padded with rows whose powers are 0."""

    kernel: Kernel
    x: Doubles
    s: Doubles
    f: Doubles
    variance: float
    u: Doubles | None = None  # the effect's coefficients, unless all are 1

    def take(self, groups: Indices) -> "Block":
        """Some of the groups, which must be in order."""
        if len(groups) == self.x.shape[1]:
            return self
        u = None if self.u is None else self.u.take(groups, 1)
        return replace(self, x=self.x.take(groups, 1), s=self.s.take(groups, 1), f=self.f.take(groups, 1), u=u)

    def times_u(self, values: Any) -> Any:
        return values if self.u is None else self.u * values

    def largest_u(self) -> Any:
        return 1.0 if self.u is None else np.abs(self.u).max(axis=0)

    def predictors(self, b: Doubles) -> Any:
        return self.x + self.times_u(b)

    def log_likelihood(self, b: Doubles) -> Any:
        return self.kernel.log(DOUBLES, self.predictors(b), self.s, self.f).sum(axis=0)

    def log(self, b: Doubles) -> Any:
        return self.log_likelihood(b) - b * b / (2 * self.variance)

    def row_slopes(self, b: Doubles) -> tuple[Doubles, Doubles]:
        """Each row's score and curvature in b."""
        scores, curvatures = self.kernel.slopes(DOUBLES, self.predictors(b), self.s, self.f)
        return self.times_u(scores), self.times_u(self.times_u(curvatures))

    def slopes(self, b: Doubles) -> tuple[Doubles, Doubles]:
        scores, curvatures = self.row_slopes(b)
        return scores.sum(axis=0) - b / self.variance, curvatures.sum(axis=0) + 1 / self.variance

    def mode(self, start: Doubles) -> tuple[Doubles, Doubles]:
        """The modes, NaN where one fails its check, and the curvatures there."""
        b = climb(self.slopes, start)
        scores, curvatures = self.row_slopes(b)
        curvature = curvatures.sum(axis=0) + 1 / self.variance
        residual = np.abs(scores.sum(axis=0) - b / self.variance) + 4 * EPSILON * np.abs(scores).sum(axis=0)
        # The error of the mode is also the relative error of the curvature, give or take a small factor.
        good = within(residual / curvature * np.maximum(1, self.largest_u()), 0.0, 0.05) & self.is_clear_of_underflow(b)
        return np.where(good, b, np.nan), curvature

    def is_clear_of_underflow(self, b: Doubles) -> Any:
        if self.kernel.name in ("logistic", "log-linear"):
            return True
        p, q = self.kernel.tails(DOUBLES, self.predictors(b))
        return (((p > 1e-130) | (self.s == 0)) & ((q > 1e-130) | (self.f == 0))).all(axis=0)

    def profile(self, centre: Doubles) -> Profile:
        """The density at centre + t, over that at the centre."""
        shape = (self.kernel, self.predictors(centre), self.s, self.f, -centre / self.variance, -0.5 / self.variance)
        return density_profile(*shape) if self.u is None else scaled_profile(*shape, self.u)


def climb(slopes: Callable[[Doubles], tuple[Doubles, Doubles]], start: Doubles) -> Doubles:
    """Newton's method inside a bracket, as `verify.factors.effect.climb`."""
    x = start
    low, high, last_move = np.full_like(x, -np.inf), np.full_like(x, np.inf), np.full_like(x, np.inf)
    for _ in range(_MOST_NEWTON_STEPS):
        score, curvature = slopes(x)
        move = score / curvature
        size = np.abs(move)
        searching = size > 1e-7  # the next move would be near its square
        if not searching.any():
            return x + move
        low, high = np.where(move > 0, x, low), np.where(move < 0, x, high)
        slow = searching & (2 * size > last_move)
        stride = np.minimum(np.where(slow, np.maximum(size, 2 * last_move), size), 2 + np.abs(x))
        following, middle = x + np.copysign(stride, move), (low + high) / 2
        astray = searching & (slow | (following <= low) | (following >= high))
        following = np.where(astray & np.isfinite(middle), middle, following)
        x, last_move = following, np.where(searching, np.abs(following - x), np.inf)
    return np.where(searching, np.nan, x)
