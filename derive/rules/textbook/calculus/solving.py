"""Where an expression in x is zero, by undoing one operation after another."""

from typing import NamedTuple

import sympy
from sympy import Add, Mul, S

from derive.rules.textbook.page import NotCovered
from derive.symbolic.algebra import base_and_power, polynomial, powers_of
from derive.symbolic.functions import RISING, Asin, Atan, Cos, Expr, Log, Power, Sin, Tan, sqrt


class Root(NamedTuple):
    """It exists where each of `needs` is positive, and each of `divisors` is not zero."""

    at: Expr
    needs: tuple[Expr, ...] = ()
    divisors: tuple[Expr, ...] = ()


def solutions(expr: Expr, x: Expr, value: Expr = S.Zero) -> list[Root]:
    """Of expr = value. Those of a periodic function are the ones within a period of 0."""

    def within(inner: Expr, values: list[Expr], *needs: Expr, by: Expr = S.One) -> list[Root]:
        if any(need.is_Number and need < 0 for need in needs):
            return []
        return [
            Root(root.at, (*needs, *root.needs), (by, *root.divisors))
            for each in values
            if not each.has(S.Infinity, S.NegativeInfinity, S.ComplexInfinity)
            for root in solutions(inner, x, each)
        ]

    if expr == x:
        return [Root(value)]
    if x not in expr.free_symbols:
        return []
    if expr.is_Add or expr.is_Mul:
        constant, own = expr.as_independent(x)
        if expr.is_Add and constant != 0:
            return solutions(own, x, value - constant)
        if expr.is_Mul and constant != 1:
            return within(own, [value / constant], by=constant)
        if expr.is_Mul and value == 0:
            return [root for part in expr.args for root in solutions(part, x)]
        return _of_several_terms(expr - value, x)
    base, power = base_and_power(expr)
    if x in power.free_symbols and x not in base.free_symbols:
        return within(power, [Log(value) / Log(base)], value, by=Log(base))
    if base is not expr and x not in power.free_symbols:
        if value == 0:
            return [] if power.is_negative else solutions(base, x)
        if power in (1, -1):
            return within(base, [value**power], by=value if power < 0 else S.One)
        if power.is_odd and not value.is_positive:
            return within(base, [Power(value, 1 / power)], value) + within(base, [-Power(-value, 1 / power)], -value)
        root = Power(value, 1 / power) if not value.is_negative else S.Zero
        return within(base, [root, -root] if power.is_even else [root], value)
    if expr.func in RISING:
        inverse, lowest, highest = RISING[expr.func]
        needs = [gap for gap in (value - lowest, highest - value) if not gap.is_infinite and not gap.has(S.Infinity)]
        return (
            [] if any(gap.is_Number and gap <= 0 for gap in needs) else within(expr.args[0], [inverse(value)], *needs)
        )
    if expr.func in (Sin, Cos):
        angle = Asin(value) if expr.func is Sin else S.Pi / 2 - Asin(value)
        angles = [angle, S.Pi - angle if expr.func is Sin else -angle]
        turns = dict.fromkeys(each + 2 * k * S.Pi for each in angles for k in (0, -1, 1))
        return within(expr.args[0], list(turns), 1 - value, 1 + value)
    if expr.func is Tan:
        return within(expr.args[0], [Atan(value) + k * S.Pi for k in range(-2, 3)])
    if expr.is_positive and value == 0:
        return []
    raise NotCovered


def _of_several_terms(expr: Expr, x: Expr) -> list[Root]:
    """x stands in more than one place."""
    top = sympy.together(expr).as_numer_denom()[0]
    if line := polynomial(top, x, 2):
        c, b, a = map(sympy.factor, line)
        if a == 0:
            return [Root(sympy.factor(-c / b), (), (b,))] if b != 0 else []
        if len(factors := [part for part in Mul.make_args(sympy.factor(top)) if x in part.free_symbols]) > 1:
            return [root for part in factors for root in solutions(part, x)]
        if (square := sympy.expand(b**2 - 4 * a * c)).is_negative:
            return []
        return [Root((side * sqrt(square) - b) / (2 * a), (square,), (a,)) for side in ((1, -1) if square else (1,))]
    powers = powers_of(top, x) or {}
    if len(powers) == 2 and x.is_positive:
        (j, a), (k, b) = powers.items()
        return solutions(b * Power(x, k - j), x, -a)
    if powers and top.is_polynomial(x) and not (factored := sympy.factor(top)).is_Add:
        if len([part for part in Mul.make_args(factored) if x in part.free_symbols]) > 1:
            return [root for part in Mul.make_args(factored) for root in solutions(part, x)]
    u = sympy.Dummy(real=True)
    for inner in sorted((part for part in top.atoms(sympy.Function) if part.has(x)), key=sympy.default_sort_key):
        if x not in (outer := top.xreplace({inner: u})).free_symbols:
            return [
                Root(root.at, first.needs + root.needs, first.divisors + root.divisors)
                for first in solutions(outer, u)
                for root in solutions(inner, x, first.at)
            ]
    raise NotCovered


def changes_of_sign(expr: Expr, x: Expr) -> list[Root]:
    """Points among which are all its zeros, its poles and the ends of its domain."""
    inner = {
        base if base is not part else part.args[0]
        for part in sympy.preorder_traversal(expr)
        for base, power in [base_and_power(part)]
        if isinstance(part, Log) or not (power.is_Integer and power > 0)
    }
    inner |= {Cos(part.args[0]) for part in expr.atoms(Tan)}
    found = [root for part in sorted(inner, key=sympy.default_sort_key) for root in solutions(part, x)]
    roots = [term for term in Add.make_args(expr) if (term**2).is_polynomial(x) and not term.is_polynomial(x)]
    if len(roots) == 1 and (expr - roots[0]).has(x):  # squaring may add points, but loses none
        expr = sympy.expand(roots[0] ** 2 - (expr - roots[0]) ** 2)
    return found + solutions(expr, x)
