"""Reading the structure of an expression in x: its powers, its factors, and where it takes a value."""

from __future__ import annotations

from collections.abc import Iterator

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
        elif base is not expr and (power.is_Integer or base.is_positive or not inner.is_Integer):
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


def expanded(expr: Expr, *variables: Expr) -> list[Expr]:
    """The terms of `expr`, with the sums that hold a variable multiplied out."""

    def varies(part: Expr) -> bool:
        return not part.free_symbols.isdisjoint(variables)

    if not varies(expr):
        return [expr]
    if expr.is_Add:
        return [term for part in expr.args for term in expanded(part, *variables)]
    if isinstance(expr, Log) and not (factors := Factors(expr.args[0])).constants.keys() <= {expr.args[0]}:
        if all(base.is_positive or (1 - base).is_positive for base in factors.constants):
            logs = [power * Log(base) for base, power in factors.constants.items()]
            return expanded(Add(*logs, *factors.exponent), *variables)
    base, power = base_and_power(expr)
    if power.is_Integer and 1 < power <= _HIGHEST_POWER:
        parts = [expanded(base, *variables)] * int(power)
    elif expr.is_Mul:
        parts = [expanded(part, *variables) for part in expr.args]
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


_INVERSES = {
    Exp: Log,
    Log: Exp,
    f.Phi: f.Phi_inv,
    f.Phi_inv: f.Phi,
    f.Atan: f.Tan,
    f.Asin: f.Sin,
    f.Expit: lambda p: Log(p / (1 - p)),
}


def solutions(expr: Expr, target: Expr, x: Expr) -> list[Expr] | None:
    """Candidates that include every x with expr = target; some may not be real. None if no method applies."""
    if expr == x or x not in expr.free_symbols:
        return [target] if expr == x else []
    if expr.is_Add or expr.is_Mul:
        constant, rest = expr.as_independent(x, as_Add=expr.is_Add)
        if rest != expr:
            return solutions(rest, target - constant if expr.is_Add else target / constant, x)
        return _several(expr, target, x)
    if expr.func in _INVERSES:
        return solutions(expr.args[0], _INVERSES[expr.func](target), x)
    base, power = base_and_power(expr)
    if base is expr or (x in base.free_symbols and x in power.free_symbols):
        return None
    if x in power.free_symbols:
        return solutions(power, Log(target) / Log(base), x)
    if power.is_Integer and power.is_odd and target.is_negative:
        return solutions(base, -Power(-target, 1 / power), x)
    root = Power(target, 1 / power)
    found = [
        solutions(base, value, x) for value in ([root, -root] if power.is_even and not base.is_positive else [root])
    ]
    return None if None in found else [value for values in found for value in values or ()]


def _several(expr: Expr, target: Expr, x: Expr) -> list[Expr] | None:
    """x appears more than once: a quadratic, a line and an exponential, a logit, or one function met twice."""
    top = sympy.together(expr - target).as_numer_denom()[0] if powers_of(expr, x) is None else expr - target
    if (powers := powers_of(top, x)) and len(powers) == 2 and x.is_positive:
        (j, a), (k, b) = sorted(powers.items(), key=lambda pair: sympy.default_sort_key(pair[0]))
        return [Power(-a / b, 1 / (k - j))]
    if powers and all(k.is_Integer for k in powers):
        low = min(powers)
        c, b, a, *higher = (powers.get(low + k, S.Zero) for k in range(max(3, int(max(powers) - low) + 1)))
        if not higher:
            root = f.sqrt(sympy.expand_mul(b**2 - 4 * a * c))
            found = [(-b - root) / (2 * a), (-b + root) / (2 * a)] if a != 0 else [-c / b] if b != 0 else []
            return found + [S.Zero] * bool(low > 0)
    u = sympy.Dummy(real=True)
    logs = [term.as_independent(x, as_Add=False) for term in Add.make_args(expr)]
    if len(logs) == 2 and all(isinstance(log, Log) for _, log in logs) and logs[0][0] == -logs[1][0]:
        return solutions(logs[0][1].args[0] / logs[1][1].args[0], Exp(target / logs[0][0]), x)
    parts = [part for part in top.atoms(sympy.Function) if x in part.free_symbols]
    if len(parts) == 1 and (line := polynomial(top.xreplace({parts[0]: u}), u, 1)):
        if not any(x in c.free_symbols for c in line):
            return solutions(parts[0], -line[0] / line[1], x)
    if parts == [Log(x)] and (found_logs := _by_lambert(top.xreplace({Log(x): u, x: Exp(u)}), u)):
        return list(map(Exp, found_logs))
    return _by_lambert(expr - target, x)


def _by_lambert(zero: Expr, x: Expr) -> list[Expr] | None:
    """a + b x + c exp(k x) = 0 has x = -a/b - W(c k/b × exp(-k a/b))/k."""
    terms = [Factors(term, x) for term in expanded(zero, x)]
    rates = [polynomial(Add(*term.exponent), x, 1) for term in terms]
    if None in rates:
        return None
    plain = Add(*(t.constant * t.varying * Exp(r[0]) for t, r in zip(terms, rates, strict=True) if r and r[1] == 0))
    growing = [(t, r) for t, r in zip(terms, rates, strict=True) if r and r[1] != 0]
    line = polynomial(plain, x, 1)
    if not line or len({r[1] for _, r in growing}) != 1 or any(t.bases for t, _ in growing):
        return None
    (a, b), c, k = line, Add(*(t.constant * Exp(r[0]) for t, r in growing)), growing[0][1][1]
    if b == 0:
        return [Log(-a / c) / k]
    argument = c * k / b * Exp(-k * a / b)
    branches = [f.LambertW] if argument.is_positive else [f.LambertW, f.LambertWLower]
    return [-a / b - branch(argument) / k for branch in branches]
