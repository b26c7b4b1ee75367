"""Integrals of the kernels that are known by their score: normal, gamma, beta, power and exponential.

Each formula is undefined just where its integral diverges, and an undefined value is never given as an answer.
"""

from collections.abc import Callable

from verify.algebra.expr import HALF, INF, NEG_INF, ONE, ZERO, Expr, Extreme, Variable, add, exp, select, terms_of
from verify.algebra.functions import beta, gamma, pi
from verify.algebra.rewrite import coefficients, expand, score, separate
from verify.algebra.values import at
from verify.errors import Unsupported


def term_by_term(integrand: Expr, x: Variable, integral: Callable[[Expr], Expr | None]) -> Expr | None:
    """`integral` is given the factor in x of each term."""
    parts = []
    for term, c in terms_of(expand(integrand, lambda base: x in base.free and base != 1 - x)):
        outside, own = separate(term, x)
        if (value := integral(own)) is None:
            return None
        parts.append(outside * value * c)
    return add(parts)


def textbook_integral(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    try:
        slope = score(kernel, x)
    except Unsupported:
        return None
    line = coefficients(slope, x)
    if line is not None and max(line, default=0) == 1 and (lower, upper) == (NEG_INF, INF):
        return at(kernel, x, -line.get(0, ZERO) / line[1]) * (2 * pi / -line[1]) ** HALF
    if line is not None and max(line, default=0) == 0:
        return _elementary(kernel, x, lower, upper, line.get(0, ZERO), NEG_INF)
    line = coefficients(slope * x, x)
    if line is not None and len(powers := line.keys() - {0}) == 1 and (lower, upper) == (ZERO, INF):
        (n,) = powers
        shape, rate = (line.get(0, ZERO) + 1) / n, -line[n] / n
        return at(kernel, x, ONE) * exp(rate) * gamma(shape) / n / _positive(rate) ** shape
    if line is not None and max(line, default=0) == 0 and lower is not NEG_INF:
        return _elementary(kernel * x, x, lower, upper, line.get(0, ZERO) + 1, ZERO)
    line = coefficients(add(term * x * (1 - x) * c for term, c in terms_of(expand(slope))), x)
    if line is not None and max(line, default=0) <= 1 and (lower, upper) == (ZERO, ONE):
        a, b = line.get(0, ZERO), -line.get(0, ZERO) - line.get(1, ZERO)
        return at(kernel, x, HALF) * 2 ** (a + b) * beta(a + 1, b + 1)
    return None


def _elementary(scaled: Expr, x: Variable, lower: Expr, upper: Expr, rate: Expr, origin: Expr) -> Expr | None:
    """The antiderivative is scaled/rate. It vanishes at `origin` if the rate is positive, and at infinity if negative."""
    if rate == ZERO:
        plain = origin is NEG_INF and not (isinstance(lower, Extreme) or isinstance(upper, Extreme))
        return scaled * (upper - lower) if plain else None
    if lower == origin:
        return None if upper is INF else at(scaled, x, upper) / _positive(rate)
    if upper is INF:
        return at(scaled, x, lower) / _positive(-rate)
    return (at(scaled, x, upper) - at(scaled, x, lower)) / rate


def _positive(value: Expr) -> Expr:
    """The value where it is positive, and undefined elsewhere."""
    return select(value, ZERO**-1, ZERO**-1, value)
