"""Proving that an expression is exactly zero, which no ball can do.

The test is sound and incomplete: every rewrite is an identity, and False only means "not shown".
"""

import math
from collections.abc import Iterator

from flint import arb, fmpq, fmpz

from verify.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Apply,
    Expr,
    Function,
    Number,
    Product,
    Sum,
    argument_of,
    as_expr,
    combine,
    exp,
    expm1,
    factors_of,
    is_positive,
    log,
    multiply,
    no_complements,
    terms_of,
)
from verify.algebra.functions import asin, betainc, cos, gammainc, gammainc_upper, log_gamma, phi, pi, polygamma, sin
from verify.algebra.rewrite import expand, rebuild
from verify.algebra.sigmoids import Phi, atan, hazard
from verify.precision import check_time

_LONGEST_RECURRENCE = 20_000
_NEARBY = 200
_centred_Phi = Function("Phi - 1/2", lambda z: Phi.ball(z) - fmpq(1, 2))
_ODD = (_centred_Phi, atan, asin, sin)


def is_zero(expr: Expr) -> bool:
    with no_complements():
        if len(terms := terms_of(expr)) == 2:  # as a ratio, so that huge powers cancel before they are formed
            (first, a), (second, b) = terms
            if is_positive(first):
                expr = _stepped(second / first) * b + a
        return _is_zero(canonical(expr))


def _stepped(ratio: Expr) -> Expr:
    """Write log Γ at large rationals by its recurrence from a nearby one, so that Γ(n + 1)/Γ(n) becomes n."""
    anchors: list[fmpq] = []

    def change(part: Expr) -> Expr:
        z = argument_of(log_gamma, part)
        if not isinstance(z, Number) or z.value < _NEARBY:
            return rebuild(part, change)
        near = next((a for a in anchors if (z.value - a).q == 1 and abs(z.value - a) < _NEARBY), None)
        if near is None:
            anchors.append(z.value)
            return part
        steps = int(z.value - near)
        return log_gamma(near) + (log(_rising(near, steps)) if steps >= 0 else -log(_rising(z.value, -steps)))

    return change(ratio)


def _is_zero(expr: Expr) -> bool:
    for _ in range(4):
        denominators: dict[Expr, fmpq] = {}
        for term, _coefficient in terms_of(expr):
            for base, power in factors_of(term):
                if isinstance(base, Sum) and power < 0:
                    denominators[base] = max(denominators.get(base, fmpq(0)), -power)
        if not denominators or not isinstance(expr, Sum):
            break
        common = multiply(denominators.items())
        expr = canonical(combine((term * common, c) for term, c in terms_of(expr)))
    return expr == ZERO


def canonical(expr: Expr) -> Expr:
    """An equal expression, in a form that equal expressions are likely to share. It is not fit for evaluation."""
    done: dict[Expr, Expr] = {}

    def change(part: Expr) -> Expr:
        if part not in done:
            check_time()
            result = rebuild(part, change)
            if isinstance(result, Apply):
                result = _canonical_function(result)
            if isinstance(result, Sum | Product):
                result = expand(combine((_canonical_product(term), c) for term, c in terms_of(expand(result))))
            done[part] = result
        return done[part]

    return change(expr)


def _leading(expr: Expr) -> tuple[Expr, fmpq]:
    """Any one term, so long as equal and opposite expressions choose the same."""
    return min(terms_of(expr), key=lambda pair: hash(pair[0]))


def _canonical_product(term: Expr) -> Expr:
    check_time()
    factors: list[tuple[Expr, fmpq]] = []
    for base, power in factors_of(term):
        if isinstance(base, Number) and power.q != 1 and (primes := _primes(base.value)):
            for prime, count in primes:
                whole = fmpq((count * power).floor())
                factors += [(prime**whole, fmpq(1)), (prime, count * power - whole)]
        elif isinstance(base, Sum):
            factors += [(part, power) for part in _canonical_base(base, may_flip=power.q == 1)]
        else:
            factors.append((base, power))
    return multiply(factors)


def _canonical_base(base: Sum, may_flip: bool) -> list[Expr]:
    """Pull out a factor, so that 2x - 2 and 1 - x, or 1 + exp(x) and 1 + exp(-x), become the same base."""
    outside: Expr = ONE
    if base.constant and len(base.terms) == 1:
        exponent = argument_of(exp, next(iter(base.terms)))
        if exponent and _leading(exponent)[1] < 0:
            outside = exp(exponent)
    inside = combine((term / outside, c) for term, c in terms_of(base))
    scale = _leading(inside)[1]
    scale = scale if may_flip else abs(scale)
    return [outside * scale, inside / scale]


def _primes(value: fmpq) -> list[tuple[Expr, fmpq]] | None:
    if value <= 0 or value.height_bits() > 80:
        return None
    return [(as_expr(p), fmpq(sign * n)) for part, sign in ((value.p, 1), (value.q, -1)) for p, n in part.factor()]


def _canonical_function(expr: Apply) -> Expr:
    function, z = expr.function, expr.arguments[-1]
    if function is Phi:
        return HALF + _canonical_function(Apply(_centred_Phi, (z,)))
    if function is expm1:
        return exp(z) - 1
    if function.spelt:
        return canonical(function.spelt(*expr.arguments))
    if function is hazard:
        return canonical(phi(z) / Phi(z))
    if (function in _ODD or function is cos) and _leading(z)[1] < 0:
        return function(-z) * (1 if function is cos else -1)
    if function is gammainc_upper:
        return 1 - gammainc(*expr.arguments)
    if function is log and isinstance(z, Sum) and is_positive(z, analytic=True):
        outside, inside = _canonical_base(z, may_flip=False)
        return expr if outside == ONE else canonical(log(outside)) + log(inside)
    if all(isinstance(argument, Number) for argument in expr.arguments):
        return _at_rationals(function, *(a.value for a in expr.arguments if isinstance(a, Number))) or expr
    return expr


def _at_rationals(function: Function, *arguments: fmpq) -> Expr | None:
    z = arguments[-1]
    if function is log and (primes := _primes(z)):
        return combine((log(prime), count) for prime, count in primes)
    if function is asin and z in (1, fmpq(1, 2)):
        return pi / (2 if z == 1 else 6)
    if function is betainc and all(a.q == 1 and 0 < a < _LONGEST_RECURRENCE for a in arguments[:2]) and 0 < z < 1:
        a, n = int(arguments[0]), int(arguments[0] + arguments[1]) - 1
        return combine((ONE, fmpz.bin_uiui(n, k) * z**k * (1 - z) ** (n - k)) for k in _in_time(a, n + 1))
    if not 0 < z < _LONGEST_RECURRENCE:
        return None
    steps = int(z.ceil()) - 1
    start = z - steps
    if function is log_gamma:
        base = log(pi) / 2 if 2 * start == 1 else log_gamma(start)
        return base + log(_rising(start, steps))
    if function is polygamma:
        order = int(arguments[0])
        weight = (-1) ** order * math.factorial(order)
        return polygamma(order, start) + combine((ONE, weight / (start + k) ** (order + 1)) for k in _in_time(0, steps))
    return None


def _in_time(start: int, stop: int) -> Iterator[int]:
    """A range whose every step works on long numbers."""
    for k in range(start, stop):
        check_time()
        yield k


def _rising(start: fmpq, steps: int) -> fmpq:
    numerator = fmpz(1)
    for k in _in_time(0, steps):
        numerator *= start.p + k * start.q
    return fmpq(numerator, start.q**steps)


def simplest_rational(ball: arb) -> fmpq:
    """The rational with the smallest denominator in `ball`: the natural guess at an exact value."""
    if not ball > 0 and not ball < 0:
        return fmpq(0)
    if abs(float(abs(ball).log())) > 10_000:
        return fmpq(1)  # no guess: the rational would be too long to be of use
    low, high = ball.abs_lower().fmpq(), ball.abs_upper().fmpq()
    before, last = (fmpz(0), fmpz(1)), (fmpz(1), fmpz(0))
    while True:  # the continued fraction that both ends share
        whole = low.ceil()
        if whole <= high:
            return fmpq(whole * last[0] + before[0], whole * last[1] + before[1]) * (1 if ball > 0 else -1)
        whole -= 1
        before, last = last, (whole * last[0] + before[0], whole * last[1] + before[1])
        low, high = 1 / (high - whole), 1 / (low - whole)
