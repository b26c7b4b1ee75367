"""The limit of an antiderivative at an end of its range, from the leading power of each term."""

import sympy
from sympy import Add, Dummy, Mul, S

from derive.rules.textbook.calculus.regions import Region
from derive.rules.textbook.page import NotCovered
from derive.symbolic.algebra import base_and_power, polynomial
from derive.symbolic.functions import (
    Asin,
    Atan,
    Cos,
    Exp,
    Expit,
    Expr,
    Gammainc,
    Log,
    Phi,
    Power,
    Sin,
    phi,
)

_LOGARITHM = Dummy(positive=True)  # log t, as t grows


class Unbounded(NotCovered):
    """A function grows beyond all bounds at an end of its range."""


def limit(region: Region, function: Expr, x: Expr, end: Expr, side: int) -> Expr:
    """At the lower (-1) or upper (+1) end. Raises `NotCovered` unless it is finite."""
    if not end.is_infinite:
        value = function.xreplace({x: end})
        vanishing = [part for part in value.atoms(Power) if part.args[0] == 0]
        if not (vanishing or value.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)):
            return value
    t = Dummy(positive=True)
    moved = function.xreplace({x: side * t if end.is_infinite else end - side / t})
    values = []
    for term in region.algebra.spread(moved, t):
        c, power = _leading(region, term, t)
        if power.is_positive and c != 0 and not c.free_symbols:
            raise Unbounded
        if power != 0 and c != 0:
            region.require(-power)
        values.append(c if power == 0 else S.Zero)
    if (value := sympy.expand(Add(*values))).has(_LOGARITHM):
        raise NotCovered if function.has(Sin, Cos) else Unbounded
    return value


def _leading(region: Region, expr: Expr, t: Expr) -> tuple[Expr, Expr]:
    """c and p, where it grows like c t^p. c is 0 if it falls faster than any power."""
    if t not in expr.free_symbols or expr == t:
        return (S.One, S.One) if expr == t else (expr, S.Zero)
    base, exponent = base_and_power(expr)
    if expr.is_Mul:
        parts = [_leading(region, part, t) for part in expr.args]
        return Mul(*(c for c, _ in parts)), Add(*(p for _, p in parts))
    if expr.is_Add:
        parts = [part for term in expr.args if (part := _leading(region, term, t))[0] != 0] or [(S.Zero, S.Zero)]
        top = next(p for _, p in parts if all(region.order(p, q) >= 0 for _, q in parts))
        if (c := Add(*(c for c, p in parts if p == top))) == 0 and len(parts) > 1:
            raise NotCovered
        return c, top
    if t in exponent.free_symbols:
        if t in base.free_symbols or not (line := polynomial(exponent, t, 1)):
            raise NotCovered
        region.require(-line[1] * Log(base))
        return S.Zero, S.Zero
    c, p = _leading(region, base if base is not expr else expr.args[-1], t)
    if base is not expr:
        if c == 0:
            region.require(exponent)
        return (S.Zero, S.Zero) if c == 0 else (Power(c, exponent), p * exponent)
    if isinstance(expr, Log) and c != 0:
        return Log(c) + p * _LOGARITHM, S.Zero
    if c.has(_LOGARITHM) and p == 0:
        if not isinstance(expr, Phi | phi):
            raise NotCovered
        c, p = c.diff(_LOGARITHM), S.One
    if isinstance(expr, Sin | Cos) and p != 0:
        return _LOGARITHM, S.Zero  # it is bounded, and has no limit
    if c == 0 or region.sign(p) <= 0:
        if (value := expr.func(*expr.args[:-1], c if p == 0 else S.Zero)) == 0 and p != 0:
            if not isinstance(expr, Sin | Atan | Asin):
                raise NotCovered
            return c, p
        return value, S.Zero
    if isinstance(expr, Exp):
        region.require(-c)
    if isinstance(expr, Exp | phi):
        return S.Zero, S.Zero
    if isinstance(expr, Phi | Expit | Atan | Gammainc) and (side := region.sign(c)):
        return side * S.Pi / 2 if isinstance(expr, Atan) else S(int(side > 0)), S.Zero
    raise NotCovered
