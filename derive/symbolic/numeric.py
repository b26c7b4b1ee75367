"""Evaluating terms with mpmath, in a context of our own so that the caller's precision is untouched."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import mpmath
from flint import fmpq

from derive.symbolic.stirling import MANY_DIGITS, log_gamma_derivative
from derive.terms.core import INFINITY, PI, Call, Interpreter, Number, Term
from verify import check_time

mp = mpmath.mp.clone()
Real = Any


def _is_dear(z: Real) -> bool:
    return bool(mp.dps > MANY_DIGITS and z > 0 and not (mp.isint(2 * z) and z < 10**4))


def _log_gamma(z: Real) -> Real:
    return log_gamma_derivative(mp, 0, z) if _is_dear(z) else mp.loggamma(z)


def _polygamma(order: Real, z: Real) -> Real:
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


def _betainc(a: Real, b: Real, z: Real) -> Real:
    """DLMF 8.17.22. mpmath's own can stall for minutes on large parameters."""
    if z <= 0 or z >= 1:
        return mp.mpf(z >= 1)
    if z * (a + b + 2) > a + 1:
        return 1 - _betainc(b, a, 1 - z)

    def terms() -> Iterator[tuple[Real, Real]]:
        yield mp.one, mp.one
        for m in range(1 << 60):
            yield -(a + m) * (a + b + m) * z / ((a + 2 * m) * (a + 2 * m + 1)), mp.one
            yield (m + 1) * (b - m - 1) * z / ((a + 2 * m + 1) * (a + 2 * m + 2)), mp.one

    front = mp.exp(a * mp.log(z) + b * mp.log1p(-z) + _log_gamma(a + b) - _log_gamma(a + 1) - _log_gamma(b))
    return front * _continued_fraction(terms())


def _gammainc(a: Real, z: Real, upper: bool) -> Real:
    """The series DLMF 8.7.1 near zero, and the continued fraction 8.9.2 in the upper tail."""
    if z <= 0:
        return mp.mpf(upper)
    front = mp.exp(a * mp.log(z) - z - _log_gamma(a))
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


def _normal_quantile(p: Real) -> Real:
    """Newton's method on log Φ, which is concave, so it converges from the left; the precision doubles as it does."""
    if not 0 < p < 1:
        return mp.nan
    if 2 * p >= 1:
        return mp.zero if 2 * p == 1 else -_normal_quantile(1 - p)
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


_OPERATIONS: dict[str, Callable[..., Real]] = {
    **{name: getattr(mp, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "asin", "atan")},
    "+": lambda *parts: mp.fsum(parts),
    "*": lambda *parts: math.prod(parts),
    "/": lambda a, b: a / b if b else mp.nan,
    "^": lambda a, b: a**b if a or b >= 0 else mp.nan,
    "neg": lambda a: -a,
    "abs": abs,
    "min": min,
    "max": max,
    "<": lambda a, b: mp.mpf(a < b),
    "<=": lambda a, b: mp.mpf(a <= b),
    ">": lambda a, b: mp.mpf(a > b),
    ">=": lambda a, b: mp.mpf(a >= b),
    "==": lambda a, b: mp.mpf(a == b),
    "!=": lambda a, b: mp.mpf(a != b),
    "and": min,
    "or": max,
    "not": lambda event: 1 - event,
    "if": lambda event, then, otherwise: then if event else otherwise,
    "Phi": mp.ncdf,
    "phi": mp.npdf,
    "Phi_inv": _normal_quantile,
    "expit": lambda z: 1 / (1 + mp.exp(-z)),
    "logit": lambda p: mp.log(p) - mp.log1p(-p),
    "gamma": lambda z: mp.exp(_log_gamma(z)) if _is_dear(z) else mp.gamma(z),
    "beta": lambda a, b: mp.exp(_log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)) if min(a, b) > 0 else mp.beta(a, b),
    "digamma": lambda z: _polygamma(0, z),
    "polygamma": _polygamma,
    "lambertw": mp.lambertw,
    "lambertw_lower": lambda z: mp.lambertw(z, -1),
    "betainc": _betainc,
    "betainc_upper": lambda a, b, z: _betainc(b, a, 1 - z),
    "gammainc": lambda a, z: _gammainc(a, z, upper=False),
    "gammainc_upper": lambda a, z: _gammainc(a, z, upper=True),
}


_COMPLEMENTS: dict[str, Callable[..., Real]] = {
    "Phi": lambda z: mp.ncdf(-z),
    "expit": lambda z: 1 / (1 + mp.exp(z)),
    "cos": lambda z: 2 * mp.sin(z / 2) ** 2,
    "betainc": _OPERATIONS["betainc_upper"],
    "betainc_upper": _betainc,
    "gammainc": _OPERATIONS["gammainc_upper"],
    "gammainc_upper": _OPERATIONS["gammainc"],
}


class Evaluation(Interpreter[Real]):
    """At the precision of `mp`. `at` gives the symbols their values."""

    operations = _OPERATIONS

    def __init__(self, at: Mapping[Term, Any]) -> None:
        super().__init__({INFINITY: mp.inf})
        self.at = at

    def compute(self, term: Term) -> Real:
        if isinstance(term, Number) or term in self.at:
            value = term.value if isinstance(term, Number) else self.at[term]
            return mp.mpf(int(value.p)) / int(value.q) if isinstance(value, fmpq) else value
        if term is PI:
            return +mp.pi
        check_time()
        if any(mp.isnan(self(part)) for part in term.parts):
            return mp.nan
        try:
            near_one = isinstance(term, Call) and term.name == "log" and abs(self(term.parts[0]) - 1) < 0.01
            value = mp.log1p(self._less_one(term.parts[0])) if near_one else super().compute(term)
        except (ValueError, ZeroDivisionError):  # a pole of Γ
            return mp.nan
        return value if isinstance(value, mp.mpf) else mp.nan

    def _less_one(self, term: Term) -> Real:
        """Without the subtraction where there is a way: Φ(1000) differs from 1 only past 200,000 digits."""
        if isinstance(term, Call) and term.name in _COMPLEMENTS:
            return -_COMPLEMENTS[term.name](*map(self, term.parts))
        if isinstance(term, Call) and term.name == "+":
            *others, largest = sorted(term.parts, key=self)
            return mp.fsum([self._less_one(largest), *map(self, others)])
        return self(term) - 1


def evaluate(term: Term, digits: int, at: Mapping[Term, Any] | None = None) -> Real:
    """Computed with `digits` digits, all of which cancellation may take. It is NaN unless it is real."""
    with mp.workdps(digits):
        return Evaluation(at or {})(term)


def solve_equation(zero: Term, unknown: Term, start: Real, digits: int) -> Real:
    """The root next to `start`, by the secant method with the precision doubling at each stage."""
    root, reached = start, 10
    while reached < digits:
        step, reached = (abs(root) or 1) * mp.mpf(10) ** -reached, min(2 * reached, digits)
        with mp.workdps(reached + 10):
            before, at_before = root + step, evaluate(zero, reached + 10, {unknown: root + step})
            for _ in range(6):
                value = evaluate(zero, reached + 10, {unknown: root})
                if value == at_before or abs(root - before) <= abs(root) * mp.mpf(10) ** -reached:
                    break
                before, at_before, root = root, value, root - value * (root - before) / (value - at_before)
    return root
