"""Reading the structure of an expression in x: its powers, its factors and its terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy
from sympy import Add, Mul, S

from derive.symbolic import functions as f
from derive.symbolic.functions import Exp, Expr, Log, Power

_HIGHEST_POWER = 16
_MOST_TERMS = 400


def base_and_power(expr: Expr) -> tuple[Expr, Expr]:
    return expr.args if expr.is_Pow or isinstance(expr, Power) else (expr, S.One)


def powers_of(expr: Expr, x: Expr) -> dict[Expr, Expr] | None:
    """The coefficient of each power of x, if `expr` is a sum of powers. They need not be whole or positive."""
    if x not in expr.free_symbols:
        return {} if expr is S.Zero else {S.Zero: expr}
    base, power = base_and_power(expr)
    if base == x:
        return None if x in power.free_symbols else {power: S.One}
    if expr.is_Add:
        parts = [powers_of(part, x) for part in expr.args]
        return None if None in parts else _collected(pair for part in parts if part for pair in part.items())
    whole = power.is_Integer and 1 < power <= _HIGHEST_POWER
    if not (expr.is_Mul or whole):
        inner = powers_of(base, x) if base is not expr and x.is_positive and x not in power.free_symbols else None
        return {k * power: Power(c, power) for k, c in inner.items()} if inner and len(inner) == 1 else None
    total: dict[Expr, Expr] = {S.Zero: S.One}
    for factor in [base] * int(power) if whole else expr.args:
        if (part := powers_of(factor, x)) is None or len(part) * len(total) > _MOST_TERMS:
            return None
        total = _collected((j + k, a * b) for j, a in total.items() for k, b in part.items())
    return total


def _collected(pairs: Iterator[tuple[Expr, Expr]]) -> dict[Expr, Expr]:
    lists: dict[Expr, list[Expr]] = {}
    for power, coefficient in pairs:
        lists.setdefault(power, []).append(coefficient)
    return {power: total for power, parts in lists.items() if (total := Add(*parts)) is not S.Zero}


def polynomial(expr: Expr, x: Expr, highest: int) -> list[Expr] | None:
    """The coefficients from the constant up to the `highest` degree, if there are no others."""
    found = powers_of(expr, x)
    if found is None or not found.keys() <= set(map(S, range(highest + 1))):
        return None
    return [found.get(S(k), S.Zero) for k in range(highest + 1)]


class Factors:
    """A product as Π base^power × exp(Σ exponent), with the factors that hold x apart from the `constants`."""

    def __init__(self, expr: Expr, x: Expr | None = None) -> None:
        self.x = x
        self.constants: dict[Expr, Expr] = {}
        self.bases: dict[Expr, Expr] = {}
        self.exponent: list[Expr] = []
        self.times(expr)

    def times(self, expr: Expr, power: Expr = S.One) -> None:
        x, (base, inner) = self.x, base_and_power(expr)
        varies = x is not None and x in expr.free_symbols
        if isinstance(expr, Exp):
            self.exponent.append(expr.args[0] * power)
        elif isinstance(expr, f.phi) and (varies or expr.args[0] == 0):
            self.exponent.append(-(expr.args[0] ** 2) * power / 2)
            self.times(2 * S.Pi, -power / 2)
        elif expr.is_Mul and (power.is_Integer or all(part.is_positive for part in expr.args)):
            for part in expr.args:
                self.times(part, power)
        elif varies and x in inner.free_symbols:
            self.exponent.append(inner * power * Log(base))
        elif base is not expr and (power.is_Integer or base.is_positive or not (inner.is_Integer or base.is_negative)):
            self.times(base, inner * power)
        elif varies and expr.is_Add and (simpler := self._factored(expr)) != expr:
            self.times(simpler, power)
        elif expr is not S.One:
            table = self.bases if varies else self.constants
            table[expr] = table.get(expr, S.Zero) + power

    def _factored(self, total: Expr) -> Expr:
        """c - c x as c (1 - x), and a sum of fractions as one fraction."""
        x: Expr = self.x
        if line := polynomial(total, x, 1):
            return Mul(line[0], 1 - x, evaluate=False) if line[0] == -line[1] != 1 and line[0].is_positive else total
        joined = sympy.together(total) if total.is_rational_function(self.x) and not powers_of(total, self.x) else total
        return joined if joined.is_Mul and not joined.args[0].is_Number else total

    @property
    def constant(self) -> Expr:
        return Mul(*(Power(base, power) for base, power in self.constants.items()))

    @property
    def varying(self) -> Expr:
        return Mul(*(Power(base, power) for base, power in self.bases.items()))


def score(expr: Expr, x: Expr) -> Expr:
    """The derivative of log(expr), factor by factor."""
    factors = Factors(expr, x)
    exponent = Add(*factors.exponent)
    if (powers := powers_of(exponent, x)) is not None:
        exponent = Add(*(c * Power(x, k) for k, c in powers.items()))
    return Add(exponent.diff(x), *(power * base.diff(x) / base for base, power in factors.bases.items()))


def expanded(expr: Expr, *variables: Expr, is_positive: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """The terms of `expr`, with the sums that hold a variable multiplied out.

    The logarithm of a product is a sum too, if each factor `is_positive`.
    """

    def terms_of(part: Expr) -> list[Expr]:
        return expanded(part, *variables, is_positive=is_positive)

    def varies(part: Expr) -> bool:
        return not part.free_symbols.isdisjoint(variables)

    if not varies(expr):
        return [expr]
    if expr.is_Add:
        return [term for part in expr.args for term in terms_of(part)]
    if isinstance(expr, Log) and not (factors := Factors(expr.args[0])).constants.keys() <= {expr.args[0]}:
        if all(base.is_positive or (is_positive and is_positive(base)) for base in factors.constants):
            logs = [power * Log(base) for base, power in factors.constants.items()]
            return terms_of(Add(*logs, *factors.exponent))
    base, power = base_and_power(expr)
    if power.is_Integer and 1 < power <= _HIGHEST_POWER:
        parts = [terms_of(base)] * int(power)
    elif expr.is_Mul:
        parts = [terms_of(part) for part in expr.args]
    else:
        return [expr]
    terms = [S.One]
    for part in parts:
        if len(terms) * len(part) > 10 * _MOST_TERMS:
            return [expr]
        terms = (
            list(Add.make_args(Add(*(a * b for a in terms for b in part))))
            if len(part) > 1
            else [a * part[0] for a in terms]
        )
    return terms
