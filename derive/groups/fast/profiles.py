"""A block's likelihood along offsets that all its groups share: the inner loop, arranged for each kernel."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from derive.groups.data import Doubles
from derive.groups.fast.doubles import DOUBLES
from verify.groups.kernels import Exponential, Gompertz, Kernel, Logistic, Probit

Profile: TypeAlias = Callable[[Doubles], Doubles]  # offsets t to log L(t)/L(0), a line for each t

CACHED_CELLS = 32_768  # arrays of about this many doubles stay in the processor's cache
_TINY = 1e-300  # far below any probability at an accepted mode
_ROWS_IN_ONE_POLYNOMIAL = 16


def likelihood_profile(kernel: Kernel, x: Doubles, s: Doubles, f: Doubles) -> Profile:
    if isinstance(kernel, Logistic):
        return _logistic(kernel, x, s, f)
    return {Probit: _probit, Gompertz: _gompertz, Exponential: _exponential}[type(kernel)](x, s, f)


def row_slices(x: Doubles, t: Doubles) -> list[slice]:
    """Rows in runs that fit the cache once each is spread over the offsets."""
    run = max(1, CACHED_CELLS // (x.shape[1] * len(t)))
    return [slice(at, at + run) for at in range(0, len(x), run)]


def _powers_of(function: Callable[[Doubles, Doubles], Doubles], x: Doubles, power: Doubles, sign: Doubles) -> Profile:
    """For the product of function(x, sign·t)^power over the rows."""
    at_centre = np.maximum(function(x, np.zeros_like(x)), _TINY)

    def profile(t: Doubles) -> Any:
        logs = np.zeros((len(t), x.shape[1]))
        for rows in row_slices(x, t) if power.any() else []:
            values = np.maximum(function(x[rows], t[:, None, None] * sign[rows]), _TINY) / at_centre[rows]
            logs += np.einsum("trg,rg->tg", np.log(values, out=values), power[rows])
        return logs

    return profile


def _probit(x: Doubles, s: Doubles, f: Doubles) -> Profile:
    """A row with one kind of outcome needs only one tail."""
    from scipy.special import ndtr

    sign = np.where(s > 0, 1.0, -1.0)
    first = _powers_of(lambda x, t: ndtr(x + t), sign * x, np.where(s > 0, s, f), sign)
    second = _powers_of(lambda x, t: ndtr(x + t), -sign * x, np.where(s > 0, f, 0), -sign)
    return lambda t: first(t) + second(t)


def _gompertz(x: Doubles, s: Doubles, f: Doubles) -> Profile:
    successes = _powers_of(lambda x, t: -np.expm1(-np.exp(x + t)), x, s, np.ones((len(x), 1)))
    failures = _exponential(x, 0 * s, f)
    return lambda t: successes(t) + failures(t)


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
