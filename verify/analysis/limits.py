"""The limit of a smooth expression at an end of an interval, exactly wherever that can be had."""

from flint import fmpq

from verify.algebra.expr import (
    INF,
    ONE,
    Expr,
    Extreme,
    Number,
    Variable,
    add,
    argument_of,
    as_expr,
    exp,
    factors_of,
    multiply,
)
from verify.algebra.rewrite import rebuild, separate
from verify.algebra.sigmoids import QUARTER_PI, atan
from verify.algebra.values import ball
from verify.analysis import charts
from verify.analysis.segments import segments
from verify.errors import Undecided


def limit(expr: Expr, x: Variable, lower: Expr, upper: Expr, side: int) -> Expr:
    """At the lower (-1) or upper (+1) end. Two limits that are equal can be compared only if both are exact."""
    # The other end only places the chart. Were it inexact, equal exponents far out could not be seen to cancel.
    end, other = (upper, lower) if side > 0 else (lower, upper)
    if isinstance(end, Extreme) and not isinstance(other, Extreme | Number):
        other = as_expr((ball(other).mid() + 2 * side).floor().mid().fmpq())
        lower, upper = (other, end)[::side]
    try:
        found = charts.limit(expr, x, lower, upper, side)
    except Undecided:
        if composed := _by_continuity(expr, x, lower, upper, side):
            return composed
        raise
    return (found.inexact and _by_continuity(expr, x, lower, upper, side)) or found


def change(function: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr:
    """The integral of its slope: its rise over each stretch on which it is smooth, added up."""
    parts = segments(function, x, lower, upper)
    return add(limit(expr, x, a, b, 1) - limit(expr, x, a, b, -1) for expr, a, b in parts)


def _by_continuity(expr: Expr, x: Variable, lower: Expr, upper: Expr, side: int) -> Expr | None:
    """Each operation is continuous wherever it is defined, so it passes to finite limits of its operands."""

    def finite(part: Expr) -> Expr:
        if isinstance(value := limit(part, x, lower, upper, side), Extreme):
            raise Undecided("a part has no finite limit")
        return value

    try:
        scale, rest = separate(expr, x)
        if scale != ONE:
            return scale * finite(rest)
        if (z := argument_of(atan, expr)) and isinstance(far := limit(z, x, lower, upper, side), Extreme):
            return QUARTER_PI * (2 if far is INF else -2)
        # Powers and exponentials may offset one another, so they stay together.
        apart = [(b, p) for b, p in factors_of(expr) if b != x and not argument_of(exp, b)]
        if 0 < len(apart) < len(factors_of(expr)):
            value = multiply([*((finite(b), p) for b, p in apart), (finite(expr / multiply(apart)), fmpq(1))])
        else:
            value = rebuild(expr, finite)
    except Undecided:
        return None
    return value if not value.free and ball(value).is_finite() else None
