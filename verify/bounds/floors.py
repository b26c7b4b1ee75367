"""The whole part of a variable. On a bounded range it is a few kinks. On an endless one it stays a function, which has
no derivative and so is never taken to be analytic."""

from flint import arb

from verify.algebra.expr import ONE, Expr, Function, Number, argument_of, as_expr, select, terms_of
from verify.algebra.rewrite import replace, walk
from verify.algebra.values import floor, is_whole
from verify.bounds.intervals import Interval, span

_MOST_STEPS = 1024

whole_part = Function(
    "floor",
    arb.floor,
    direction_for=lambda: 1,  # but no `direction`, which would say that it rises strictly
    known=lambda z: as_expr(floor(z)) if isinstance(z, Number) else None,
    asymptote=lambda course, ends, z: (z, (-1, 0), ONE) if course > 0 else None,
)


def stepped(z: Expr, ends: Interval, most: int = _MOST_STEPS) -> Expr | None:
    """floor(z) for z within `ends`, unless it takes more than the `most` values."""
    if not ends.high - ends.low < most:
        return None

    def among(first: int, last: int) -> Expr:
        if first == last:
            return as_expr(first)
        upper = among(middle := (first + last + 1) // 2, last)
        return select(z - middle, among(first, middle - 1), upper, upper)

    return among(*(int(end.fmpq().floor()) for end in (ends.low, ends.high)))


def has_floors(expr: Expr) -> bool:
    return any(argument_of(whole_part, part) for part in walk(expr))


def may_jump(expr: Expr) -> bool:
    """Other than at a pole."""
    return expr.kinked or has_floors(expr)


def with_kinks_for_floors(expr: Expr, over: Interval, most: int) -> Expr | None:
    """The same for the values of its variable in `over`, unless some floor takes more than the `most` values."""
    while part := next((each for each in walk(expr) if argument_of(whole_part, each)), None):
        z = argument_of(whole_part, part)
        if not (z and (steps := stepped(z, span(z, over), most))):
            return None
        expr = replace(expr, part, steps)
    return expr


def compared(test: Expr, negative: Expr, zero: Expr, positive: Expr) -> Expr:
    """`select`, with a test of floor(z) against a constant made a test of z."""
    varying = [(term, c) for term, c in terms_of(test) if term.free]
    if len(varying) != 1 or not (z := argument_of(whole_part, varying[0][0])):
        return select(test, negative, zero, positive)
    ((term, c),) = varying
    below, above = (negative, positive) if c > 0 else (positive, negative)
    level = floor(target := term - test / c)
    at_level = zero if is_whole(target) else below
    return select(z - (level + 1), select(z - level, below, at_level, at_level), above, above)
