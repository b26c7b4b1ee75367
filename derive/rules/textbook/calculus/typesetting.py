"""From SymPy back to terms, as in a worked integral: powers in order, constants first, and one root."""

from collections.abc import Mapping

from flint import fmpq
from sympy import Add, Mul, Pow, S, expand

from derive.symbolic.algebra import base_and_power
from derive.symbolic.functions import NAMES, Exp, Expr, Phi, Power, phi
from derive.symbolic.typesetting import Typesetter, Unwritable
from derive.terms.arithmetic import product
from derive.terms.core import Call, Number, Symbol, Term
from derive.terms.notation import Figure

_LONGEST_NUMBER = 10**9  # past it, a book would not work in figures


class Arranger(Typesetter):
    """With `decimals`, a coefficient such as 0.15 is one."""

    def __init__(self, symbols: Mapping[Expr, Term], decimals: bool) -> None:
        super().__init__(symbols)
        self.decimals = decimals

    def _compute(self, expr: Expr) -> Term:
        if expr.is_Rational and max(abs(expr.p), expr.q) > _LONGEST_NUMBER:
            raise Unwritable
        if expr.is_Rational and self._is_decimal(expr):
            return Figure(fmpq(expr.p, expr.q))
        if expr.is_Rational and expr.q > 1:
            size = Number(fmpq(abs(expr.p))) / int(expr.q)
            return -size if expr < 0 else size
        if isinstance(expr, Phi | phi) and expr.args[0].is_Add:
            return Call(NAMES[expr.func], Typesetter._sum(self, expr.args[0]))  # as in φ((x - 0.2)/0.18)
        return self._fraction(expr) if isinstance(expr, Power) else super()._compute(expr)

    def _is_decimal(self, number: Expr) -> bool:
        return self.decimals and number.q > 2 and 10**4 % number.q == 0

    def _varies(self, expr: Expr) -> bool:
        return any(not isinstance(self.symbols[x], Symbol) for x in expr.free_symbols)

    def _degree(self, term: Expr) -> float:
        powers = (base_and_power(factor) for factor in Mul.make_args(term))
        return sum(
            float(power) if power.is_Number else 9 for base, power in powers if base.is_Symbol and self._varies(base)
        ) + 0.1 * bool(term.free_symbols)

    def _sum(self, expr: Expr) -> Term:
        """From the highest power down, or else from the lowest up, so as to start with a plus."""
        # To order terms SymPy evaluates their constants, which takes it very long for a high power of a sum of ours.
        is_dear = any(p.base.is_Add and p.exp.is_Integer and abs(p.exp) > 6 for p in expr.atoms(Pow))
        terms = sorted(expr.args if is_dear else expr.as_ordered_terms(), key=self._degree, reverse=True)
        if terms[0].could_extract_minus_sign() or (len(terms) == 2 and terms[1] == 1 and not terms[0].is_Symbol):
            terms.reverse()
        if terms[0].could_extract_minus_sign() or not self._varies(expr):
            terms.sort(key=lambda term: term.could_extract_minus_sign())
        return Call("+", *map(self, terms))

    def _fraction(self, expr: Expr) -> Term:
        coefficient, powers = S.One, []
        for factor in Mul.make_args(expr):
            base, power = base_and_power(factor)
            if base.is_Add and power.is_Integer and not (self.decimals and self._varies(base)):
                content, base = base.primitive()
                coefficient *= content**power
            if base.is_Add and power.is_Integer and all(term.could_extract_minus_sign() for term in base.args):
                coefficient, base = coefficient * S.NegativeOne**power, -base
            if factor.is_Number:
                coefficient *= factor
            else:
                powers.append((base, power))
        if not coefficient.is_Rational:
            raise Unwritable
        for index, (base, power) in enumerate(powers):  # -p (p - 1) as p (1 - p)
            if coefficient < 0 and base.is_Add and power in (1, -1) and base.as_coeff_Add()[0] < 0:
                coefficient, powers[index] = -coefficient, (-base, power)
        size = self._unsigned(abs(coefficient), powers)
        return -size if coefficient < 0 else size

    def _unsigned(self, coefficient: Expr, powers: list[tuple[Expr, Expr]]) -> Term:
        roots = [(base, power) for base, power in powers if power in (S.Half, -S.Half)]
        if any(not base.free_symbols for base, _ in roots) and all(base.is_positive for base, _ in roots):
            number, rest = Mul(*(base ** (2 * power) for base, power in roots)).as_coeff_Mul()
            if number.is_Integer and coefficient.q % number == 0:  # √5/5 is 1/√5
                number, coefficient = 1 / number, coefficient * number
            is_below = (number * rest).as_numer_denom()[0] == 1
            radicand = 1 / (number * rest) if is_below else number * rest
            powers = [pair for pair in powers if pair not in roots] + [(radicand, -S.Half if is_below else S.Half)]
        elif len(roots) == 2 and roots[0][1] == roots[1][1] and all(base.is_Add for base, _ in roots):
            powers = [pair for pair in powers if pair not in roots] + [(expand(roots[0][0] * roots[1][0]), roots[0][1])]
        sides: dict[bool, list[Term]] = {False: [], True: []}
        for base, power in sorted(powers, key=self._place):
            is_below = all(term.could_extract_minus_sign() for term in Add.make_args(power))
            sides[is_below].append(self._power(base, -power if is_below else power))
        if self._is_decimal(coefficient) and coefficient.p > 1:
            top, bottom = product(self(coefficient), *sides[False]), product(*sides[True])
        else:
            top, bottom = product(self(S(coefficient.p)), *sides[False]), product(self(S(coefficient.q)), *sides[True])
        return top if isinstance(bottom, Number) and bottom.value == 1 else top / bottom

    def _place(self, pair: tuple[Expr, Expr]) -> tuple[bool, int]:
        """Constants, and then powers of the variables, sums, and functions with the exponential last."""
        base, power = pair
        kind = (
            0 if base.is_Symbol or base is S.Pi else 1 if isinstance(base, Add) else 3 if isinstance(base, Exp) else 2
        )
        return self._varies(base) or isinstance(base, Exp), kind + (power == S.Half)
