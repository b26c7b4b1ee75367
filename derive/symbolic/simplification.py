"""Targeted simplification: powers and exponentials merge, and Γ and ψ step by their recurrences."""

import math

import sympy
from sympy import Add, Mul, S

from derive.symbolic import functions as f
from derive.symbolic.algebra import Factors
from derive.symbolic.functions import Exp, Expr, Gamma, Polygamma

_NUMERIC_STEPS, _SYMBOLIC_STEPS = 100, 12  # the longest recurrence that is written out
_SMALL = 130  # Γ is worked out at whole numbers and halves below this
_MOST_OPERATIONS = 120  # of a formula that is worth factoring


def tidy(expr: Expr) -> Expr:
    if not expr.args or not isinstance(expr, Add | Mul | sympy.Pow | sympy.Function):
        return expr
    parts = [tidy(part) for part in expr.args]
    expr = expr if all(a is b for a, b in zip(parts, expr.args, strict=True)) else expr.func(*parts)
    if expr.is_Add:
        return _digamma_differences(expr) if expr.has(Polygamma) else expr
    sums = [part for part in Mul.make_args(expr) if part.is_Add and all(term.has(Exp) for term in part.args)]
    if expr.is_Mul and len(sums) == 1 and isinstance((scale := expr / sums[0]).as_coeff_Mul()[1], Exp):
        return Add(*(tidy(scale * term) for term in sums[0].args))
    return gathered(Factors(expr)) if expr.has(Exp, Gamma, f.Power, f.phi) else expr


def gathered(factors: Factors) -> Expr:
    """The constant factors and the exponential, as one tidy product."""
    gammas = {base.args[0]: power for base, power in factors.constants.items() if isinstance(base, Gamma)}
    factors.constants = {base: power for base, power in factors.constants.items() if not isinstance(base, Gamma)}
    kept: dict[Expr, Expr] = {}
    for z, power in gammas.items():
        near = next(
            (
                other
                for other in kept
                if _steps(z - other, z) is not None and kept[other] * power != abs(kept[other] * power)
            ),
            None,
        )
        if near is None:
            kept[z] = power
            continue
        steps = int(z - near)
        rising = [near + j for j in range(steps)] if steps > 0 else [z + j for j in range(-steps)]
        for factor in [math.prod(rising)] if z.is_Rational else rising:
            factors.times(S(factor), power if steps > 0 else -power)
        kept[near] += power
    for z in [z for z in kept if z.is_Rational and z.q <= 2 and 0 < z < _SMALL]:
        factors.times(sympy.gamma(z), kept.pop(z))
    return Mul(factors.constant, Exp(Add(*factors.exponent)), *(f.Power(Gamma(z), power) for z, power in kept.items()))


def _steps(difference: Expr, z: Expr) -> int | None:
    most = _NUMERIC_STEPS if z.is_Rational else _SYMBOLIC_STEPS
    return int(difference) if difference.is_Integer and abs(difference) <= most else None


def _digamma_differences(total: Expr) -> Expr:
    """ψ(z + 1) = ψ(z) + 1/z, where it makes two terms cancel."""
    terms = [term.as_coeff_Mul() for term in total.args]
    digammas = [(c, term.args[1]) for c, term in terms if isinstance(term, Polygamma) and term.args[0] == 0]
    for c, z in digammas:
        for d, w in digammas:
            if c == -d and (z - w).is_Integer and 0 < z - w <= _SYMBOLIC_STEPS:
                between = Add(*(1 / (w + j) for j in range(int(z - w))))
                return total - c * (Polygamma(0, z) - Polygamma(0, w) - between)
    return total


def shortest(expr: Expr) -> Expr:
    """`expr`, or its rational parts over one factored denominator where that is shorter."""
    if not expr.free_symbols or not expr.args:
        return expr
    if isinstance(expr, sympy.Function) or (expr.is_Pow and not expr.exp.is_Integer):
        return expr.func(*map(shortest, expr.args))
    if not expr.has(Add) or (size := _size(expr)) > _MOST_OPERATIONS:
        return expr
    opaque = {part: sympy.Dummy() for part in _opaque_parts(expr)}
    rational = expr.xreplace(opaque)
    if any(part.is_Add or part.is_Pow for term in Add.make_args(rational) for part in Mul.make_args(term)):
        rational = min(rational, sympy.factor(rational), sympy.expand(rational), key=_size) if size > 4 else rational
    return rational.xreplace({dummy: shortest(part) for part, dummy in opaque.items()})


def _opaque_parts(expr: Expr) -> set[Expr]:
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return set().union(*map(_opaque_parts, expr.args))
    return set() if expr.is_Symbol or expr.is_Rational else {expr}


def _size(expr: Expr) -> int:
    """A fraction within a fraction counts heavily."""
    nested = expr.is_Pow and expr.exp.is_negative and expr.base.is_Add and expr.base.as_numer_denom()[1].free_symbols
    return 1 + sum(map(_size, expr.args)) + 20 * bool(nested)
