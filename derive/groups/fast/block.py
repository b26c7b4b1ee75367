"""The posteriors of many groups at once. Arrays have a line for each row of a group, and a column for each group."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from derive.groups.data import Doubles
from derive.groups.fast.doubles import DOUBLES, EPSILON, within
from verify.groups.kernels import Exponential, Kernel, Logistic, ProbabilityKernel

Profile: TypeAlias = Callable[[Doubles], Doubles]  # offsets t to log L(t)/L(0), a line for each t

CACHED_CELLS = 32_768  # arrays of about this many doubles stay in the processor's cache
_MOST_NEWTON_STEPS = 100
_ROWS_IN_ONE_POLYNOMIAL = 16


@dataclass(frozen=True)
class Block:
    """As `verify.groups.posterior.Posterior`. A short group is padded with rows whose powers are 0."""

    kernel: Kernel
    x: Doubles
    s: Doubles
    f: Doubles
    variance: float

    def take(self, groups: Any) -> "Block":
        return replace(self, x=self.x[:, groups], s=self.s[:, groups], f=self.f[:, groups])

    def log_likelihood(self, b: Doubles) -> Any:
        return self.kernel.log(DOUBLES, self.x + b, self.s, self.f).sum(axis=0)

    def log(self, b: Doubles) -> Any:
        return self.log_likelihood(b) - b * b / (2 * self.variance)

    def row_slopes(self, b: Doubles) -> tuple[Doubles, Doubles]:
        return self.kernel.slopes(DOUBLES, self.x + b, self.s, self.f)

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
        good = within(residual / curvature, 0.0, 0.05) & self.is_clear_of_underflow(b)
        return np.where(good, b, np.nan), curvature

    def is_clear_of_underflow(self, b: Doubles) -> Any:
        if isinstance(self.kernel, Logistic) or not isinstance(self.kernel, ProbabilityKernel):
            return True
        p, q = self.kernel.tails(DOUBLES, self.x + b)
        return (((p > 1e-130) | (self.s == 0)) & ((q > 1e-130) | (self.f == 0))).all(axis=0)

    def profile(self, centre: Doubles) -> Profile:
        """The log of the density at centre + t, over that at the centre."""
        x = self.x + centre
        if isinstance(self.kernel, Logistic):
            likelihood = _logistic(self.kernel, x, self.s, self.f)
        elif isinstance(self.kernel, Exponential):
            likelihood = _exponential(x, self.s, self.f)
        else:
            likelihood = _any_kernel(self.kernel, x, self.s, self.f)
        prior = np.stack([centre, np.full_like(centre, 0.5)]) / -self.variance

        def density(t: Doubles) -> Doubles:
            logs = likelihood(t)
            logs += np.column_stack([t, t * t]) @ prior
            return logs

        return density


def climb(slopes: Callable[[Doubles], tuple[Doubles, Doubles]], start: Doubles) -> Doubles:
    """Newton's method inside a bracket, as `verify.groups.posterior.climb`."""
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


def row_slices(x: Doubles, t: Doubles) -> list[slice]:
    """Rows in runs that fit the cache once each is spread over the offsets."""
    run = max(1, CACHED_CELLS // (x.shape[1] * len(t)))
    return [slice(at, at + run) for at in range(0, len(x), run)]


def _any_kernel(kernel: Kernel, x: Doubles, s: Doubles, f: Doubles) -> Profile:
    at_centre = kernel.log(DOUBLES, x, s, f)

    def profile(t: Doubles) -> Any:
        offsets = t[:, None, None]
        return sum(
            (kernel.log(DOUBLES, x[rows] + offsets, s[rows], f[rows]) - at_centre[rows]).sum(axis=1)
            for rows in row_slices(x, t)
        )

    return profile


def _exponential(x: Doubles, s: Doubles, f: Doubles) -> Profile:
    sums = np.stack([s.sum(axis=0), -(f * np.exp(x)).sum(axis=0)])
    return lambda t: np.column_stack([t, np.expm1(t)]) @ sums


def _logistic(kernel: Logistic, x: Doubles, s: Doubles, f: Doubles) -> Profile:
    """K(x + t)/K(x) is e^(st) / (q + p e^t)^(s + f)."""
    p, q = kernel.tails(DOUBLES, x)
    n = s + f
    single_trials = x.shape[1] >= 32 and bool(((n == 1) | (n == 0)).all())

    @cache
    def polynomials() -> list[Doubles]:
        up, stay = p * n, q * n + (1 - n)
        runs = range(0, len(x), _ROWS_IN_ONE_POLYNOMIAL)
        return [_expand(up[at:][:_ROWS_IN_ONE_POLYNOMIAL], stay[at:][:_ROWS_IN_ONE_POLYNOMIAL]) for at in runs]

    @cache
    def from_smaller_tail() -> tuple[Doubles, Doubles]:
        left = p < q
        return np.where(left, s, -f).sum(axis=0), np.stack([p * left, q * ~left], axis=1)

    successes = s.sum(axis=0)

    def profile(t: Doubles) -> Any:
        degree = min(len(x), _ROWS_IN_ONE_POLYNOMIAL)
        if single_trials and degree * np.abs(t).max() < 600:
            powers, logs = np.exp(np.outer(t, np.arange(degree + 1))), np.outer(t, successes)
            for coefficients in polynomials():
                values = powers[:, : len(coefficients)] @ coefficients
                logs -= np.log(values, out=values)
            return logs
        tilt, tails = from_smaller_tail()
        changes, logs = np.column_stack([np.expm1(t), np.expm1(-t)]), np.outer(t, tilt)
        for rows in row_slices(x, t):
            values = changes @ tails[rows]
            logs -= np.einsum("rtg,rg->tg", np.log1p(values, out=values), n[rows])
        return logs

    return profile


def _expand(up: Doubles, stay: Doubles) -> Doubles:
    """The coefficients of the product of (stay + up·u) over the rows. None is negative, so nothing cancels."""
    coefficients = np.zeros((len(up) + 1, up.shape[1]))
    coefficients[0] = 1
    for degree in range(len(up)):
        raised = coefficients[: degree + 1] * up[degree]
        coefficients[: degree + 1] *= stay[degree]
        coefficients[1 : degree + 2] += raised
    return coefficients
