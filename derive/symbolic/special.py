"""Special functions in mpmath, where its own are missing, slow or apt to stall.

The context is our own, so that the caller's precision is untouched.
"""

from collections.abc import Callable, Iterator
from typing import Any

import mpmath

from derive.symbolic.stirling import MANY_DIGITS, log_gamma_derivative
from verify import check_time

mp = mpmath.mp.clone()
Real = Any


def _is_dear(z: Real) -> bool:
    return bool(mp.dps > MANY_DIGITS and z > 0 and not (mp.isint(2 * z) and z < 10**4))


def log_gamma(z: Real) -> Real:
    return log_gamma_derivative(mp, 0, z) if _is_dear(z) else mp.loggamma(z)


def polygamma(order: Real, z: Real) -> Real:
    return log_gamma_derivative(mp, int(order) + 1, z) if mp.dps > MANY_DIGITS and z > 0 else mp.polygamma(order, z)


def _continued_fraction(terms: Iterator[tuple[Real, Real]]) -> Real:
    """a1/(b1 + a2/(b2 + ...)), by Lentz's method."""
    tiny = mp.ldexp(1, -4 * mp.prec)
    value, forward, backward = tiny, tiny, mp.zero
    for a, b in terms:
        check_time()
        backward = 1 / ((b + a * backward) or tiny)
        forward = (b + a / forward) or tiny
        value *= (change := forward * backward)
        if abs(change - 1) < 8 * mp.eps:
            break
    return value


def betainc(a: Real, b: Real, z: Real) -> Real:
    """DLMF 8.17.22. mpmath's own can stall for minutes on large parameters."""
    if z <= 0 or z >= 1:
        return mp.mpf(z >= 1)
    if z * (a + b + 2) > a + 1:
        return 1 - betainc(b, a, 1 - z)

    def terms() -> Iterator[tuple[Real, Real]]:
        yield mp.one, mp.one
        for m in range(1 << 60):
            yield -(a + m) * (a + b + m) * z / ((a + 2 * m) * (a + 2 * m + 1)), mp.one
            yield (m + 1) * (b - m - 1) * z / ((a + 2 * m + 1) * (a + 2 * m + 2)), mp.one

    front = mp.exp(a * mp.log(z) + b * mp.log1p(-z) + log_gamma(a + b) - log_gamma(a + 1) - log_gamma(b))
    return front * _continued_fraction(terms())


def gammainc(a: Real, z: Real, upper: bool) -> Real:
    """The series DLMF 8.7.1 near zero, and the continued fraction 8.9.2 in the upper tail."""
    if z <= 0:
        return mp.mpf(upper)
    front = mp.exp(a * mp.log(z) - z - log_gamma(a))
    if z > a + 1 and (z - a) > mp.dps / 8:
        tail = front * _continued_fraction((n * (a - n) if n else mp.one, z + 2 * n + 1 - a) for n in range(1 << 60))
        return tail if upper else 1 - tail
    total = term = 1 / a
    while term > total * mp.eps:
        check_time()
        a += 1
        term *= z / a
        total += term
    return 1 - front * total if upper else front * total


def normal_quantile(p: Real) -> Real:
    """Newton's method on log Φ, which is concave, so it converges from the left; the precision doubles as it does."""
    if not 0 < p < 1:
        return mp.nan
    if 2 * p >= 1:
        return mp.zero if 2 * p == 1 else -normal_quantile(1 - p)
    target, digits = mp.log(p), mp.dps
    z, step = -mp.sqrt(-2 * target), mp.one
    for _ in range(200):
        wanted = 20 + int(mp.log10(1 - target)) + 4 * max(0, int(-mp.log10(abs(step))))
        with mp.workdps(min(wanted, digits + 20 + int(mp.log10(1 - target)))):
            mass = mp.ncdf(z)
            z += (step := (target - mp.log(mass)) * mass / mp.npdf(z))
        if not step or step**2 < mp.eps * abs(z) * 1e-6:
            break
    return +z


def gamma(z: Real) -> Real:
    return mp.exp(log_gamma(z)) if _is_dear(z) else mp.gamma(z)


def beta(a: Real, b: Real) -> Real:
    return mp.exp(log_gamma(a) + log_gamma(b) - log_gamma(a + b)) if min(a, b) > 0 else mp.beta(a, b)


def _positive_series(ratio: Callable[[int], Real]) -> Real:
    """1 + r(0) + r(0) r(1) + ..., for ratios that end by falling."""
    total = term = mp.one
    for k in range(1 << 60):
        check_time()
        total += (term := term * (step := ratio(k)))
        if 2 * step < 1 and term < total * mp.eps:
            break
    return total


def hyp0f1(b: Real, z: Real) -> Real:
    """mpmath's asymptotic series is of no use where b is large too."""
    return _positive_series(lambda k: z / ((b + k) * (k + 1))) if b > 0 and 0 < z < b**4 else mp.hyp0f1(b, z)


def hyp1f1(a: Real, b: Real, z: Real) -> Real:
    if a >= 1 and 0 < z < (a + b) ** 2:
        return _positive_series(lambda k: z * (a + k) / ((b + k) * (k + 1)))
    return mp.hyp1f1(a, b, z, maxterms=10**5)


def besseli(n: Real, x: Real) -> Real:
    n = abs(n) if mp.isint(n) else n
    return (x / 2) ** n * hyp0f1(n + 1, x * x / 4) / gamma(n + 1)


def repeated_normal_integral(n: Real, x: Real) -> Real:
    """Hh. For a large n the integrand is one narrow peak, and the parabolic cylinder function would cancel."""
    if n < 100:
        return mp.exp(-x * x / 4) * mp.pcfd(-n - 1, x)
    with mp.extradps(5 + int(mp.log10(n + x * x))):
        peak = (mp.sqrt(x * x + 4 * n) - x) / 2
        width = peak / mp.sqrt(peak * peak + n)

        def height(u: Real) -> Real:
            check_time()
            return mp.exp(n * mp.log1p(u * width / peak) - u * width * (peak + x + u * width / 2))

        area = mp.quad(height, [max(-peak / width * (1 - mp.eps * 4), -8 * mp.sqrt(mp.dps)), -4, 0, 4, 16, mp.inf])
        return area * width * mp.exp(n * mp.log(peak) - (peak + x) ** 2 / 2 - log_gamma(n + 1))
