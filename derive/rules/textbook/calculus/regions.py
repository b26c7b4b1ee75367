"""Signs on a region, and ranges that are cut just where a sign that is needed would change."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cmp_to_key
from typing import Any, Generic, NamedTuple, TypeVar

import sympy
from sympy import Mul, S

from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.solving import Root, changes_of_sign
from derive.rules.textbook.page import NotCovered
from derive.symbolic.algebra import Factors, base_and_power
from derive.symbolic.functions import KINKS, Cos, Exp, Expr, If, Log, Power, Sin, Tan, choice
from derive.symbolic.simplification import tidy
from verify import check_time

T = TypeVar("T")
_MOST_PIECES = 12
_MOST_OPERATIONS = 70  # in what is factored for its sign: SymPy cannot be stopped, and its time grows steeply


class Piece(Generic[T]):
    """What holds from `lower` to `upper`."""

    def __init__(self, lower: Expr, upper: Expr, value: T) -> None:
        self.lower, self.upper, self.value = lower, upper, value


class _Range(NamedTuple):
    x: Expr
    lower: Expr
    upper: Expr


class _Cut(NotCovered):
    """A sign changes at this point of x's range. Whoever chose that range may cut it there, and try again."""

    def __init__(self, x: Expr, at: Expr) -> None:
        self.x, self.at = x, at


class Region:
    """Each variable lies strictly between two ends, which may hold the earlier ones. Free symbols come first."""

    def __init__(self, algebra: Algebra, ranges: tuple[_Range, ...] | None = None) -> None:
        self.algebra = algebra
        self.ranges = tuple(_Range(x, *ends) for x, ends in algebra.bounds.items()) if ranges is None else ranges

    def within(self, x: Expr, lower: Expr, upper: Expr) -> Region:
        return Region(self.algebra, (*self.ranges, _Range(x, lower, upper)))

    def pieces(self, x: Expr, lower: Expr, upper: Expr, work: Callable[[Region], T]) -> list[Piece[T]]:
        """`work` is done on each part of the range in which the signs that it asks for stay the same."""
        pending, found = [(lower, upper)], list[Piece[T]]()
        while pending:
            a, b = pending.pop()
            try:
                value = work(self.within(x, a, b))
            except _Cut as cut:
                if cut.x != x:
                    raise
                if len(pending) + len(found) > _MOST_PIECES or cut.at in (a, b):
                    raise NotCovered from None
                pending += [(cut.at, b), (a, cut.at)]
                continue
            if found and found[-1].value == value:
                found[-1].upper = b
            else:
                found.append(Piece(a, b, value))
        return found

    @contextmanager
    def attempt(self, x: Expr) -> Iterator[None]:
        """Work in x that is passed over if it is not covered, unless cutting the range of another variable may help."""
        page = self.algebra.page
        assumed, divisors = page.assumed[:], page.divisors[:]
        try:
            yield
        except NotCovered as failure:
            page.assumed, page.divisors = assumed, divisors
            if isinstance(failure, _Cut) and failure.x != x and failure.x not in self.algebra.bounds:
                raise

    def order(self, a: Expr, b: Expr) -> int:
        """The sign of a - b."""
        if a.is_infinite or b.is_infinite:
            return 0 if a == b else 1 if a is S.Infinity or b is S.NegativeInfinity else -1
        return self.sign(a - b)

    @property
    def key(self) -> Callable[[Expr], Any]:
        return cmp_to_key(self.order)

    def sign(self, expr: Expr) -> int:
        """Raises `NotCovered` unless it is one and the same all over the region."""
        check_time()
        if expr.is_Rational:
            return int(sympy.sign(expr))
        if expr.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit, S.Infinity, S.NegativeInfinity):
            raise NotCovered
        if not expr.free_symbols:
            return 0 if (plain := self.algebra.neat(expr)) == 0 else self.algebra.page.sign(self.algebra.term(plain))
        base, power = base_and_power(expr)
        if expr.is_positive or expr.is_negative:
            return 1 if expr.is_positive else -1
        if expr.is_Mul:
            return int(Mul(*map(self.sign, expr.args)))
        if base is not expr and ((side := self.sign(base)) > 0 or power.is_Integer):
            return side if power.is_odd else abs(side)
        if isinstance(expr, Log):
            return self.sign(expr.args[0] - 1)
        if sympy.count_ops(expr) > _MOST_OPERATIONS:
            raise NotCovered
        if expr.free_symbols <= self.algebra.bounds.keys():
            for known in self.algebra.positive:
                for side in (1, -1):
                    if sympy.cancel(side * expr / known).is_positive or (side * expr - known).is_positive:
                        return side
        if (joined := sympy.factor(tidy(sympy.expand_mul(expr)))) != expr and not joined.is_Add:
            if len([part for part in Mul.make_args(joined) if part.free_symbols]) != 1 or not joined.is_Mul:
                return self.sign(joined)
        return self._between_roots(expr)

    def _between_roots(self, expr: Expr) -> int:
        """With no zero or pole in the range of its last variable, it has the sign that it has at one point there."""
        places = [i for i, each in enumerate(self.ranges) if each.x in expr.free_symbols]
        if not places:
            raise NotCovered
        (x, lower, upper), outer = self.ranges[places[-1]], Region(self.algebra, self.ranges[: places[-1]])
        for wave in (part for part in expr.atoms(Sin, Cos, Tan) if part.has(x)):
            if self.sign(wave.args[0] + 2 * S.Pi) < 0 or self.sign(2 * S.Pi - wave.args[0]) < 0:
                raise NotCovered
        for root in changes_of_sign(expr, x):
            if outer.holds(root, lower, upper, touching=True):
                raise _Cut(x, self.algebra.neat(root.at))
        if lower.is_infinite or upper.is_infinite:
            point = S.Zero if lower.is_infinite and upper.is_infinite else upper - 1 if lower.is_infinite else lower + 1
        else:
            point = (lower + upper) / 2
        return outer.sign(sympy.expand_multinomial(expr.xreplace({x: point})))

    def holds(self, root: Root, lower: Expr, upper: Expr, touching: bool = False) -> bool:
        """Whether the root exists, and lies strictly between the ends. With `touching`, a double root counts."""
        if any(self.sign(need) < (not touching) for need in root.needs) or not all(map(self.sign, root.divisors)):
            return False
        with suppress(NotCovered):  # one end may rule it out, whatever the other says
            if self.order(upper, root.at) <= 0:
                return False
        return self.order(root.at, lower) > 0 and self.order(upper, root.at) > 0

    def require(self, expr: Expr) -> None:
        """It must be positive. If that turns on the free symbols, it becomes a condition of the formula."""
        try:
            side = self.sign(expr)
        except NotCovered:
            if not (expr.free_symbols and expr.free_symbols <= self.algebra.bounds.keys()):
                raise
            self.algebra.page.assumed.append(self.algebra.term(expr))
        else:
            if side <= 0:
                raise NotCovered

    def smooth(self, expr: Expr) -> Expr:
        """With each kink and each event replaced by the branch that it takes here."""
        if not expr.has(*KINKS, If):
            return expr
        if expr.is_Mul:  # an event that fails guards the other factors
            factors = []
            for part in sorted(expr.args, key=lambda part: part.func not in KINKS):
                factors.append(self.smooth(part))
                if factors[-1] == 0:
                    return S.Zero
            return Mul(*factors)
        expr = expr.func(*map(self.smooth, expr.args))
        if expr.func not in KINKS:
            return expr
        test, branches = choice(expr)
        return branches[self.sign(test) + 1]

    def oriented(self, expr: Expr) -> Expr:
        """Each sum that is a factor is turned so as to be positive here: 1/(1 - w), and not -1/(w - 1)."""
        factors, is_turned = [], False
        for base, power in map(base_and_power, Mul.make_args(expr)):
            side = 1
            with suppress(NotCovered):
                side = -1 if base is not expr and base.is_Add and power.is_Integer and self.sign(base) < 0 else 1
            factors += [S(side) ** power, Power(side * base, power)]
            is_turned |= side < 0
        return Mul(*factors) if is_turned else expr

    def as_product(self, expr: Expr) -> Expr:
        """Powers of positive factors, so that like ones cancel whatever their exponents."""
        factors = Factors(expr)
        powers: dict[Expr, Expr] = {}
        for base, power in factors.constants.items():
            own = Factors(sympy.factor(base)) if base.is_Add and base.free_symbols else Factors(base)
            factors.exponent += [each * power for each in own.exponent]
            sides = {part: self.sign(part) or 1 for part in own.constants}
            for part, inner in own.constants.items():
                powers[part * sides[part]] = powers.get(part * sides[part], 0) + inner * power
                if power.is_Integer and sides[part] < 0:
                    powers[S.NegativeOne] = powers.get(S.NegativeOne, 0) + inner * power
        exponent = self.oriented(sympy.factor(sympy.Add(*factors.exponent)))
        return Mul(Exp(exponent), *(Power(base, sympy.expand(power)) for base, power in powers.items()))
