"""Each family's formulas, from the textbooks. Parameters are positional, in the order of `spelling`."""

from collections.abc import Callable
from typing import NamedTuple

import mpmath

mp = mpmath.mp.clone()
mp.dps = 32
inf, pi, log, sqrt, lgamma = mp.inf, mp.pi, mp.log, mp.sqrt, mp.loggamma
_VAST = mp.mpf(10) ** 400


def exp(z):
    """Clipped, so that an exponential of an exponential can be formed far out in a tail."""
    return mp.exp(max(min(z, _VAST), -_VAST))


def one_minus(small):
    """Unrounded, so that 1 minus the result gives `small` back."""
    return mp.fsub(1, max(small, mp.ldexp(1, -3000)), exact=True)


def expit(z):
    return one_minus(expit(-z)) if z > 0 else 1 / (1 + exp(-z))


def Phi(z):
    if z > 0:
        return one_minus(Phi(-z))
    return mp.ncdf(z) if z > -1e20 else exp(-z * z / 2) / -z / sqrt(2 * pi)


def _times_log(count, value):
    return count * log(value) if count else 0


def _log_beta(a, b):
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def _hypergeometric(ratio):
    total = term = mp.one
    k = 0
    while term > total * mp.eps:
        term *= ratio(k)
        total, k = total + term, k + 1
    return total


def _gamma_tails(a, z):
    if z > 2 * a + 300:
        above = exp((a - 1) * log(z) - z - lgamma(a)) * _hypergeometric_alternating(a, z)
        return 1 - above, above
    with mp.extradps(10 + int(max(z - a, 0) / 2)):
        below = exp(_times_log(a, z) - z - lgamma(a + 1)) * _hypergeometric(lambda k: z / (a + k + 1))
        return below, 1 - below


def _hypergeometric_alternating(a, z):
    total = term = mp.one
    k = 1
    while abs(term) > mp.eps:
        term *= (a - k) / z
        total, k = total + term, k + 1
    return total


def _beta_tails(a, b, z, w):
    """w is 1 - z."""
    if z * (a + b + 2) > a + 1:
        return _beta_tails(b, a, w, z)[::-1]
    front = exp(a * log(z) + b * log(w) - _log_beta(a, b)) / a
    below = front * _hypergeometric(lambda k: z * (a + b + k) / (a + k + 1))
    return below, abs(1 - below)


def _symmetric(z, beyond):
    return (beyond, 1 - beyond) if z < 0 else (1 - beyond, beyond)


def _student_tails(x, df, loc, scale):
    z = (x - loc) / scale
    return _symmetric(z, _beta_tails(df / 2, mp.mpf(0.5), df / (df + z * z), z * z / (df + z * z))[0] / 2)


def _skew_tails(x, loc, scale, shape):
    """By Owen's T, which cancels in the light tail; so no question goes far into that one."""
    z = (x - loc) / scale
    twice = mp.quad(lambda t: exp(-z * z / 2 / mp.cos(t) ** 2), [0, mp.atan(shape)], method="gauss-legendre") / pi
    return abs(Phi(z) - twice), abs(Phi(-z) + twice)


def _weibull_tails(x, shape, scale):
    power = exp(shape * log(x / scale))
    return -mp.expm1(-min(power, 1000)), exp(-power)


def _weibull_moments(shape, scale):
    first = mp.gamma(1 + 1 / shape)
    return scale * first, scale**2 * (mp.gamma(1 + 2 / shape) - first**2)


def _skew_moments(loc, scale, shape):
    shift = shape / sqrt(1 + shape**2) * sqrt(2 / pi)
    return loc + scale * shift, scale**2 * (1 - shift**2)


class Family(NamedTuple):
    """`kinds` has a letter for each parameter: real, scale, shape (k), probability or count.

    `tails` gives P(X ≤ x) and P(X > x). `moments` gives the mean and the variance, where both always exist.
    """

    spelling: str
    kinds: str
    log_density: Callable
    tails: Callable
    support: Callable = lambda *_: (-inf, inf)
    moments: Callable | None = None
    discrete: bool = False

    def density(self, x, parameters):
        low, high = self.support(*parameters)
        inside = low <= x <= high and x == mp.floor(x) if self.discrete else low < x < high
        return exp(self.log_density(x, *parameters)) if inside else mp.zero

    def both_tails(self, x, parameters):
        low, high = self.support(*parameters)
        if x < low or (x == low and not self.discrete):
            return mp.zero, mp.one
        return (mp.one, mp.zero) if x >= high else self.tails(mp.floor(x) if self.discrete else x, *parameters)


def _positive(*_):
    return mp.zero, inf


def _normal(x, mean, sd):
    return -(((x - mean) / sd) ** 2) / 2 - log(sd * sqrt(2 * pi))


def _gamma(x, shape, rate):
    return shape * log(rate) + (shape - 1) * log(x) - rate * x - lgamma(shape)


def _negative_binomial(k, size, mean):
    with mp.extraprec(max(mp.mag(size), 0)):
        ways = lgamma(k + size) - lgamma(size) - lgamma(k + 1)
    return ways - size * mp.log1p(mean / size) - k * mp.log1p(size / mean)


def _student(x, df, loc, scale):
    with mp.extraprec(max(mp.mag(df), 0)):
        constant = _log_beta(df / 2, mp.mpf(0.5))
    return -(df + 1) / 2 * mp.log1p(((x - loc) / scale) ** 2 / df) - log(scale * sqrt(df)) - constant


FAMILIES = [
    Family(
        "Normal({}, sd={})",
        "rs",
        _normal,
        lambda x, m, s: (Phi((x - m) / s), Phi((m - x) / s)),
        moments=lambda m, s: (m, s * s),
    ),
    Family(
        "LogNormal({}, sd={})",
        "rs",
        lambda x, m, s: _normal(log(x), m, s) - log(x),
        lambda x, m, s: (Phi((log(x) - m) / s), Phi((m - log(x)) / s)),
        _positive,
        lambda m, s: (exp(m + s * s / 2), exp(2 * m + s * s) * mp.expm1(min(s * s, _VAST))),
    ),
    Family(
        "Beta({}, {})",
        "kk",
        lambda x, a, b: (a - 1) * log(x) + (b - 1) * log(1 - x) - _log_beta(a, b),
        lambda x, a, b: _beta_tails(a, b, x, 1 - x),
        lambda *_: (mp.zero, mp.one),
        lambda a, b: (a / (a + b), a * b / (a + b) ** 2 / (a + b + 1)),
    ),
    Family(
        "Gamma({}, rate={})",
        "ks",
        _gamma,
        lambda x, a, r: _gamma_tails(a, r * x),
        _positive,
        lambda a, r: (a / r, a / r**2),
    ),
    Family(
        "InverseGamma({}, scale={})",
        "ks",
        lambda x, a, s: _gamma(1 / x, a, s) - 2 * log(x),
        lambda x, a, s: _gamma_tails(a, s / x)[::-1],
        _positive,
    ),
    Family(
        "Exponential(rate={})",
        "s",
        lambda x, r: log(r) - r * x,
        lambda x, r: _weibull_tails(x, 1, 1 / r),
        _positive,
        lambda r: (1 / r, 1 / r**2),
    ),
    Family(
        "ChiSquared({})",
        "k",
        lambda x, df: _gamma(x, df / 2, mp.mpf(0.5)),
        lambda x, df: _gamma_tails(df / 2, x / 2),
        _positive,
        lambda df: (df, 2 * df),
    ),
    Family("StudentT({}, loc={}, scale={})", "krs", _student, _student_tails),
    Family(
        "Cauchy({}, {})",
        "rs",
        lambda x, m, s: -log(pi * s * (1 + ((x - m) / s) ** 2)),
        lambda x, m, s: (mp.atan2(s, m - x) / pi, mp.atan2(s, x - m) / pi),
    ),
    Family(
        "Laplace({}, {})",
        "rs",
        lambda x, m, s: -abs(x - m) / s - log(2 * s),
        lambda x, m, s: _symmetric(x - m, exp(-abs(x - m) / s) / 2),
        moments=lambda m, s: (m, 2 * s * s),
    ),
    Family(
        "Logistic({}, {})",
        "rs",
        lambda x, m, s: -abs(x - m) / s - 2 * mp.log1p(exp(-abs(x - m) / s)) - log(s),
        lambda x, m, s: (expit((x - m) / s), expit((m - x) / s)),
        moments=lambda m, s: (m, (s * pi) ** 2 / 3),
    ),
    Family(
        "Uniform({0}, {0} + {1})",
        "rs",
        lambda x, a, width: -log(width),
        lambda x, a, width: ((x - a) / width, (a + width - x) / width),
        lambda a, width: (a, a + width),
        lambda a, width: (a + width / 2, width**2 / 12),
    ),
    Family(
        "Weibull({}, scale={})",
        "ks",
        lambda x, k, s: log(k / s) + (k - 1) * log(x / s) - exp(k * log(x / s)),
        _weibull_tails,
        _positive,
        _weibull_moments,
    ),
    Family(
        "SkewNormal({}, {}, {})",
        "rsr",
        lambda x, m, s, a: _normal(x, m, s) + log(2 * Phi(a * (x - m) / s)),
        _skew_tails,
        moments=_skew_moments,
    ),
    Family(
        "Bernoulli({})",
        "p",
        lambda k, p: log(p if k else 1 - p),
        lambda k, p: (1 - p, p),
        lambda p: (0, 1),
        lambda p: (p, p * (1 - p)),
        True,
    ),
    Family(
        "Binomial({}, {})",
        "np",
        lambda k, n, p: -log(n + 1) - _log_beta(k + 1, n - k + 1) + _times_log(k, p) + _times_log(n - k, 1 - p),
        lambda k, n, p: _beta_tails(k + 1, n - k, p, 1 - p)[::-1],
        lambda n, p: (0, n),
        lambda n, p: (n * p, n * p * (1 - p)),
        True,
    ),
    Family(
        "Poisson({})",
        "k",
        lambda k, rate: _times_log(k, rate) - rate - lgamma(k + 1),
        lambda k, rate: _gamma_tails(k + 1, rate)[::-1],
        _positive,
        lambda rate: (rate, rate),
        True,
    ),
    Family(
        "NegativeBinomial({}, mean={})",
        "kk",
        _negative_binomial,
        lambda k, size, mean: _beta_tails(size, k + 1, size / (size + mean), mean / (size + mean)),
        _positive,
        lambda size, mean: (mean, mean + mean**2 / size),
        True,
    ),
]
NAMED = {family.spelling.split("(")[0]: family for family in FAMILIES}
