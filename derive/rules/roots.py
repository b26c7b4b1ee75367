"""Solving for x, by undoing one operation after another. Each inverse is taken only inside its range."""

import sympy
from sympy import Add, S

from derive.rules.conditions import Unmet
from derive.rules.signs import NEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, margins
from derive.rules.workspace import Workspace
from derive.symbolic import functions as f
from derive.symbolic.algebra import Factors, base_and_power, expanded, polynomial, powers_of
from derive.symbolic.functions import Exp, Expr, Log, Power


def solutions(work: Workspace, expr: Expr, target: Expr, x: Expr, attained: bool = False) -> list[Expr]:
    """Every real x with expr = target, and perhaps some at which `expr` has a pole or is undefined.

    If the target is known to be `attained`, no range is checked, and a candidate that is not the root may be complex.
    Raises `Unmet` if no method applies.
    """
    return _Isolation(work, x, attained).solve(expr, target)


class _Isolation:
    def __init__(self, work: Workspace, x: Expr, attained: bool) -> None:
        self.work, self.x, self.attained = work, x, attained

    def solve(self, expr: Expr, target: Expr) -> list[Expr]:
        x = self.x
        if expr == x or x not in expr.free_symbols:
            return [target] if expr == x else []
        if expr.is_Add or expr.is_Mul:
            constant, rest = expr.as_independent(x, as_Add=expr.is_Add)
            if rest != expr:
                return self.solve(rest, target - constant if expr.is_Add else self._over(target, constant))
            if expr.is_Mul and target == 0:
                return [root for factor in expr.args for root in self.solve(factor, target)]
            return self._several(expr, target)
        if expr.func in f.RISING:
            inverse, low, high = f.RISING[expr.func]
            if isinstance(expr, f.Asin) and target in (low, high):  # the only one that reaches the ends of its range
                return self.solve(expr.args[0], inverse(target))
            return self.solve(expr.args[0], inverse(target)) if self._reaches(*margins(low, target, high)) else []
        base, power = base_and_power(expr)
        if base is expr or (x in base.free_symbols and x in power.free_symbols):
            raise Unmet
        if x in base.free_symbols:
            return [root for value in self._roots(base, power, target) for root in self.solve(base, value)]
        self.work.require(base, POSITIVE)
        return self.solve(power, self._over(Log(target), Log(base))) if self._reaches(target) else []

    def _over(self, top: Expr, bottom: Expr) -> Expr:
        self.work.conditions.choose_sign(bottom)
        return top / bottom

    def _reaches(self, *gaps: Expr) -> bool:
        """False if one of the gaps is not positive. Otherwise all are required to be."""
        if self.attained:
            return True
        if any(self.work.signs(margin) <= NONPOSITIVE for margin in gaps):
            return False
        for margin in gaps:
            self.work.require(margin, POSITIVE)
        return True

    def _roots(self, base: Expr, power: Expr, target: Expr) -> list[Expr]:
        """The values of the base with base^power = target. Unless the power is whole, the base is not negative."""
        work = self.work
        rising, signs = work.conditions.choose_sign(power) > 0, work.signs(target)
        if signs == ZERO:
            return [S.Zero] if rising else []
        if power == -1:
            return [self._over(S.One, target)]
        if power.is_Integer and power.is_odd and not base.is_positive:
            side = work.conditions.choose_sign(target)
            return [side * Power(side * target, 1 / power)]
        if not self._reaches(target):
            return []
        root = Power(target, 1 / power)
        return [root, -root] if power.is_even and not base.is_positive else [root]

    def _several(self, expr: Expr, target: Expr) -> list[Expr]:
        """x appears more than once: a quadratic, a line and an exponential, a logit, or one function met twice."""
        x = self.x
        top = sympy.together(expr - target).as_numer_denom()[0] if powers_of(expr, x) is None else expr - target
        if (powers := powers_of(top, x)) and len(powers) == 2 and x.is_positive:
            (j, a), (k, b) = sorted(powers.items(), key=lambda pair: sympy.default_sort_key(pair[0]))
            return self.solve(Power(x, k - j), self._over(-a, b))
        if powers and all(k.is_Integer for k in powers) and max(powers) - (low := min(powers)) <= 2:
            return self._quadratic(*(powers.get(low + k, S.Zero) for k in (2, 1, 0))) + [S.Zero] * bool(low > 0)
        u = sympy.Dummy(real=True)
        logs = [term.as_independent(x, as_Add=False) for term in Add.make_args(expr)]
        if len(logs) == 2 and all(isinstance(log, Log) for _, log in logs) and logs[0][0] == -logs[1][0]:
            return self.solve(logs[0][1].args[0] / logs[1][1].args[0], Exp(self._over(target, logs[0][0])))
        parts = [part for part in top.atoms(sympy.Function) if x in part.free_symbols]
        if len(parts) == 1 and (line := polynomial(top.xreplace({parts[0]: u}), u, 1)):
            if not any(x in c.free_symbols for c in line):
                return self.solve(parts[0], self._over(-line[0], line[1]))
        if parts == [Log(x)]:
            in_logs = _Isolation(self.work, u, self.attained)
            return list(map(Exp, in_logs._by_lambert(top.xreplace({Log(x): u, x: Exp(u)}))))
        return self._by_lambert(expr - target)

    def _quadratic(self, a: Expr, b: Expr, c: Expr) -> list[Expr]:
        if self.work.sign(a) == 0:
            return [] if self.work.sign(b) == 0 else [self._over(-c, b)]
        centre, discriminant = self._over(-b, 2 * a), sympy.expand_mul(b**2 - 4 * a * c)
        if (signs := self.work.signs(discriminant)) in (NEGATIVE, ZERO):
            return [centre] * (signs == ZERO)
        if not self.attained:
            self.work.require(discriminant, POSITIVE)
        return [(-b + side * f.sqrt(discriminant)) / (2 * a) for side in (-1, 1)]

    def _by_lambert(self, zero: Expr) -> list[Expr]:
        """a + b x + c exp(k x) = 0 has x = -a/b - W(c k/b × exp(-k a/b))/k."""
        x, work = self.x, self.work
        plain, growing, rates = S.Zero, S.Zero, set()
        for term in (Factors(each, x) for each in expanded(zero, x)):
            if not (exponent := polynomial(Add(*term.exponent), x, 1)) or (exponent[1] != 0 and term.bases):
                raise Unmet
            if exponent[1] == 0:
                plain += term.constant * term.varying * Exp(exponent[0])
            else:
                growing += term.constant * Exp(exponent[0])
                rates.add(exponent[1])
        if not (line := polynomial(plain, x, 1)) or len(rates) != 1:
            raise Unmet
        (a, b), c, (k,) = line, growing, rates
        if b == 0:
            return self.solve(Exp(k * x), self._over(-a, c))
        work.require(k, NONZERO)
        argument = self._over(c * k, b) * Exp(-k * a / b)
        if work.signs(argument) != NEGATIVE:
            work.require(argument, POSITIVE)
            return [-a / b - f.LambertW(argument) / k]
        if work.sign(margin := argument + Exp(-1)) == 0:
            return [1 / k - a / b]
        return [-a / b - W(argument) / k for W in (f.LambertW, f.LambertWLower)] if self._reaches(margin) else []
