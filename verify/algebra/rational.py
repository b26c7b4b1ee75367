"""Rational functions with rational coefficients, whose zeros FLINT isolates outright."""

from functools import lru_cache

from flint import acb, ctx, fmpq, fmpq_poly

from verify.algebra.expr import HALF, Ball, Expr, Number, Product, Sum, Variable
from verify.proof import Theorem, by

_HIGHEST_DEGREE = 48
Quotient = tuple[fmpq_poly, fmpq_poly]


def _quotient(expr: Expr, x: Variable) -> Quotient | None:
    one = fmpq_poly([1])
    if expr == x:
        return fmpq_poly([0, 1]), one
    if not isinstance(expr, Sum | Product):
        return None
    top, bottom = fmpq_poly([expr.constant]) if isinstance(expr, Sum) else one, one
    for part, weight in (expr.terms if isinstance(expr, Sum) else expr.factors).items():
        if (found := _quotient(part, x)) is None:
            return None
        if isinstance(expr, Sum):
            top, bottom = top * found[1] + found[0] * bottom * weight, bottom * found[1]
        elif weight.q == 1 and abs(weight) <= _HIGHEST_DEGREE and not found[0].is_zero():
            above, below = found if weight > 0 else found[::-1]
            top, bottom = top * above ** abs(int(weight)), bottom * below ** abs(int(weight))
        else:
            return None
        common = top.gcd(bottom)
        top, bottom = top // common, bottom // common
        if max(top.degree(), bottom.degree()) > _HIGHEST_DEGREE:
            return None
    return top, bottom


def real_zeros(expr: Expr, x: Variable) -> list[Expr] | None:
    """All of them, if `expr` is such a function. Those of a linear or a quadratic factor are exact."""
    if (found := _quotient(expr, x)) is None or found[0].is_zero():
        return None
    zeros: list[Expr] = []
    for factor, _ in found[0].factor()[1]:
        if factor.degree() == 1:
            zeros.append(Number(-factor[0] / factor[1]))
        elif factor.degree() == 2:
            middle = -factor[1] / (2 * factor[2])
            if (square := middle * middle - factor[0] / factor[2]) > 0:
                zeros += [Number(square) ** HALF * side + middle for side in (-1, 1)]
        else:
            zeros += _isolated(tuple((factor / factor[factor.degree()]).coeffs()), ctx.prec)
    return zeros


@lru_cache(maxsize=256)
def _isolated(monic: tuple[fmpq, ...], precision: int) -> tuple[Expr, ...]:
    """Kept, so that a zero which two expressions share is one ball, and is seen to equal itself."""
    roots: list[tuple[acb, int]] = fmpq_poly(list(monic)).numer().complex_roots()  # type: ignore[assignment]
    # Arb gives a real root an imaginary part that is exactly zero.
    return tuple(Ball(root.real, by(Theorem.ROOT_ISOLATION)) for root, _ in roots if root.imag.is_zero())
