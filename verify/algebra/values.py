"""The value of an expression at a point, and exact comparison of constants."""

from collections.abc import Iterable
from functools import cmp_to_key

from flint import arb, ctx, fmpq

from verify.algebra.expr import (
    Apply,
    Ball,
    Expr,
    Extreme,
    Number,
    Product,
    Select,
    Sum,
    Variable,
    cite,
    is_positive,
    log,
)
from verify.algebra.identity import is_zero, simplest_rational
from verify.algebra.rewrite import rebuild, substitute
from verify.errors import IllPosed, Undecided
from verify.precision import working_precision

_NOWHERE = arb.nan()
_MOST_BITS = 1 << 14  # how far a comparison of exact constants will go on its own


def ball(expr: Expr, point: arb = _NOWHERE) -> arb:
    """An enclosure of `expr`, its one variable being `point`. It is not finite where `expr` is undefined."""
    if expr.free:
        return point if isinstance(expr, Variable) else _compute(expr, point)
    if expr.remembered is None or expr.remembered[0] != ctx.prec:
        expr.remembered = ctx.prec, _compute(expr, point)
    return expr.remembered[1]


def _compute(expr: Expr, point: arb) -> arb:
    if isinstance(expr, Sum):
        total = arb(expr.constant)
        for term, coefficient in expr.terms.items():
            total += ball(term, point) * coefficient
        return total
    if isinstance(expr, Product):
        total = arb(1)
        for base, power in expr.factors.items():
            total *= raise_ball(ball(base, point), power)
        return total
    if isinstance(expr, Apply):
        balls = [ball(argument, point) for argument in expr.arguments]
        if expr.function is log and not expr.free and 0.99 < balls[0] < 1.01:
            return ball(expr.arguments[0] - 1).log1p()
        if expr.function.near_one and balls[-1] > 0.99:
            return expr.function.near_one(*balls[:-1], ball(1 - expr.arguments[-1], point))
        return expr.function.ball(*balls)
    if isinstance(expr, Number | Ball):
        return arb(expr.value)
    if isinstance(expr, Select):
        if not expr.test.free:
            return ball(expr.branches[sign(expr.test) + 1], point)
        test = ball(expr.test, point)
        possible = (not test >= 0, test.contains(0), not test <= 0)
        return hull(ball(branch, point) for branch, chosen in zip(expr.branches, possible, strict=True) if chosen)
    assert isinstance(expr, Extreme)
    return arb.pos_inf() * expr.sign


def evaluated(constant: Expr) -> Ball:
    """One ball in place of a long expression."""
    return Ball(ball(constant), constant.proof)


def hull(balls: Iterable[arb]) -> arb:
    first, *others = balls
    for other in others:
        first = first.union(other)
    return first


def raise_ball(base: arb, power: fmpq) -> arb:
    if power == 1:
        return base
    if power == 2:
        return base * base
    if power > 0 and power.q == 1 and not (base > 0 or base < 0):
        return arb(0, (base.abs_upper() ** power).upper())  # Arb gives NaN for a power of a ball about zero
    return base**power


def sign(constant: Expr) -> int:
    """The sign of a constant, zero included, or `Undecided`."""
    if isinstance(constant, Number):
        return (constant.value > 0) - (constant.value < 0)
    bits = ctx.prec
    value = ball(constant)
    while not (value > 0 or value < 0):
        if bits == ctx.prec and value.is_finite():
            if value.is_zero() or is_zero(decided(constant)):
                return 0
            if is_positive(constant):
                return 1
        bits *= 4
        if constant.inexact or bits > max(_MOST_BITS, 4 * ctx.prec):
            if value.is_finite() or constant.inexact:
                raise Undecided("two values are too close to tell apart")
            raise IllPosed("an expression is undefined: a division by zero, or a function outside its domain")
        with working_precision(bits):
            value = ball(constant)
    return 1 if value > 0 else -1


def compare(a: Expr, b: Expr) -> int:
    """The sign of a - b, for constants and infinities."""
    if a == b:
        return 0
    if isinstance(a, Extreme):
        return a.sign
    if isinstance(a, Number) and isinstance(b, Number):
        return 1 if a.value > b.value else -1
    return -b.sign if isinstance(b, Extreme) else sign(a - b)


ascending = cmp_to_key(compare)


def in_order(points: Iterable[Expr]) -> list[Expr]:
    """The distinct points, from left to right."""
    ordered = sorted(dict.fromkeys(points), key=ascending)
    return [point for i, point in enumerate(ordered) if i == 0 or compare(ordered[i - 1], point)]


def decided(expr: Expr) -> Expr:
    """Make every choice whose test is a constant."""
    if isinstance(expr, Select) and not expr.test.free:
        return decided(expr.branches[sign(expr.test) + 1])
    return rebuild(expr, decided) if expr.kinked else expr


def at(expr: Expr, x: Variable, point: Expr) -> Expr:
    """`expr` where x is `point`, exactly."""
    return decided(substitute(expr, {x: point}))


def floor(constant: Expr) -> int:
    if isinstance(constant, Number):
        return int(constant.value.floor())
    value = ball(constant)
    if not value.rad() < fmpq(1, 4):
        raise Undecided("a number is too large for its whole part to be known")
    nearest = int((value.mid() + fmpq(1, 2)).floor().mid().fmpz())
    return nearest if sign(constant - nearest) >= 0 else nearest - 1


def is_whole(constant: Expr) -> bool:
    return not compare(constant, Number(fmpq(floor(constant))))


def defined(constant: Expr) -> Expr:
    """The constant, once it is known to be a real number."""
    if not isinstance(constant, Number) and not ball(constant).is_finite():
        sign(constant)
    return constant


def exact_if_possible(constant: Expr) -> Expr:
    """The rational that a constant equals, if that can be shown; else the constant."""
    if isinstance(constant, Number | Extreme) or not (value := ball(constant)).is_finite():
        return constant
    guess = likely_rational(value)
    return cite(guess, constant.proof) if guess and is_zero(constant - guess) else constant


def likely_rational(value: arb) -> Number | None:
    """A rational in the ball that is too simple to be there by chance."""
    guess = simplest_rational(value)
    return Number(guess) if value.overlaps(arb(guess)) and (not guess or value.rad() * guess.q**2 < 2.0**-12) else None
