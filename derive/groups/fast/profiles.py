"""A block's density along offsets that all its groups share: the inner loop, arranged for each kernel.

Whatever is a function of the offset times a number for each group, as the prior is, goes into one product of matrices.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from derive.groups.data import Doubles
from derive.groups.fast.doubles import DOUBLES
from verify import Kernel

Profile: TypeAlias = Callable[[Doubles], Doubles]  # offsets t to f(t)/f(0), or to its log: a line for each t
Terms: TypeAlias = Callable[[slice, Any], Doubles]  # some rows and an offset to each one's log likelihood

CACHED_CELLS = 32_768  # arrays of about this many doubles stay in the processor's cache
_TINY = 1e-300  # far below any probability at an accepted mode
_ROWS_IN_ONE_POLYNOMIAL = 16
_FEW_TRIALS = 2000  # the log of a probability next to 1 is off by a rounding for each trial, which so few can afford


def density_profile(kernel: Kernel, x: Doubles, s: Doubles, f: Doubles, linear: Doubles, square: float) -> Profile:
    """For f(t) = exp(linear·t + square·t²) times each row's K(x + t)."""

    def bell(tilt: Any = 0, rate: Doubles | None = None) -> Profile:
        """The prior's part, plus tilt·t - rate·(e^t - 1)."""
        weights = np.stack([linear + tilt, np.full_like(linear, square), *([] if rate is None else [-rate])])
        return lambda t: np.array([t, t * t] if rate is None else [t, t * t, np.expm1(t)]).T @ weights

    if kernel.name == "logistic":
        return _logistic(kernel, x, s, f, bell)
    logs = _log_profile(kernel, x, s, f, bell)
    return lambda t: _exp(logs(t))


def scaled_profile(
    kernel: Kernel, x: Doubles, s: Doubles, f: Doubles, linear: Doubles, square: float, u: Doubles
) -> Profile:
    """As `density_profile`, with K(x + u·t). The rows share no function of t, so each is evaluated in full."""

    def terms(rows: slice, t: Any) -> Any:
        return kernel.log(DOUBLES, x[rows] + u[rows] * t, s[rows], f[rows])

    logs = _plus(lambda t: np.outer(t, linear) + (square * t * t)[:, None], x, terms)
    return lambda t: _exp(logs(t))


def _log_profile(kernel: Kernel, x: Doubles, s: Doubles, f: Doubles, bell: Callable[..., Profile]) -> Profile:
    if kernel.name == "log-linear":
        return bell(s.sum(axis=0), (f * np.exp(x)).sum(axis=0))
    if (s + f).sum(axis=0).max() > _FEW_TRIALS:
        return _plus(bell(), x, lambda rows, t: kernel.log(DOUBLES, x[rows] + t, s[rows], f[rows]))
    if kernel.name == "gompertz":
        failures = bell(0, (f * np.exp(x)).sum(axis=0))
        return _plus(failures, x, lambda rows, t: s[rows] * _log(-np.expm1(-np.exp(x[rows] + t))))
    assert kernel.name == "probit"
    from scipy.special import ndtr

    def tail(sign: Doubles, power: Doubles) -> Terms:
        return lambda rows, t: power[rows] * _log(ndtr(sign[rows] * (x[rows] + t)))

    sign, second = np.where(s > 0, 1.0, -1.0), np.where(s > 0, f, 0)  # one kind of outcome needs only one tail
    profile = _plus(bell(), x, tail(sign, np.where(s > 0, s, f)))
    return _plus(profile, x, tail(-sign, second)) if second.any() else profile


def row_slices(x: Doubles, t: Doubles) -> list[slice]:
    """Rows in runs that fit the cache once each is spread over the offsets."""
    run = max(1, CACHED_CELLS // (x.shape[1] * len(t)))
    return [slice(at, at + run) for at in range(0, len(x), run)]


def _exp(logs: Doubles) -> Doubles:
    if not logs.min() > -700:
        np.maximum(logs, -700, out=logs)  # denormals are slow
    return np.exp(logs, out=logs)


def _log(probability: Doubles) -> Any:
    return np.log(np.maximum(probability, _TINY, out=probability), out=probability)


def _plus(rest: Profile, x: Doubles, terms: Terms) -> Profile:
    at_centre = terms(slice(None), 0.0)

    def profile(t: Doubles) -> Doubles:
        logs = rest(t)
        for rows in row_slices(x, t):
            logs += (terms(rows, t[:, None, None]) - at_centre[rows]).sum(axis=1)
        return logs

    return profile


def _logistic(kernel: Kernel, x: Doubles, s: Doubles, f: Doubles, bell: Callable[[Doubles], Profile]) -> Profile:
    """K(x + t)/K(x) is e^(st) / (q + p e^t)^(s + f)."""
    p, q = kernel.tails(DOUBLES, x)
    n = s + f
    single_trials = x.shape[1] >= 32 and bool(((n == 1) | (n == 0)).all())
    degree = min(len(x), _ROWS_IN_ONE_POLYNOMIAL)

    @cache
    def as_polynomials() -> tuple[Profile, list[Doubles]]:
        up, stay = (p, q) if n.all() else (p * n, q * n + (1 - n))
        runs = range(0, len(x), degree)
        return bell(s.sum(axis=0)), [_expand(up[at : at + degree], stay[at : at + degree]) for at in runs]

    @cache
    def from_smaller_tail() -> tuple[Profile, Doubles]:
        left = p < q
        return bell(np.where(left, s, -f).sum(axis=0)), np.stack([p * left, q * ~left], axis=1)

    def profile(t: Doubles) -> Any:
        if single_trials and degree * np.abs(t).max() < 300:
            rest, (first, *others) = as_polynomials()
            powers, logs = np.exp(t[:, None] * np.arange(degree + 1)), rest(t)
            for coefficients in others:
                values = powers[:, : len(coefficients)] @ coefficients
                logs -= np.log(values, out=values)
            return np.divide(_exp(logs), powers @ first, out=logs)
        rest, tails = from_smaller_tail()
        changes, logs = np.column_stack([np.expm1(t), np.expm1(-t)]), rest(t)
        for rows in row_slices(x, t):
            values = changes @ tails[rows]
            logs -= np.einsum("rtg,rg->tg", np.log1p(values, out=values), n[rows])
        return _exp(logs)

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
