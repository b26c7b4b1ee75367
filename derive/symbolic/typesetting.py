"""From SymPy back to terms, arranged as a textbook would: positive terms first, one fraction bar, one root."""

from collections.abc import Mapping
from functools import cache

from flint import fmpq
from sympy import Mul, Pow, S

from derive.symbolic import functions as f
from derive.symbolic.functions import Expr
from derive.symbolic.laws import Expect, RangedLaw
from derive.terms.core import INFINITY, PI, Call, Number, Term
from derive.terms.notation import Draw, Mean
from derive.terms.printing import decimal

_KEYWORDS = ("sd", "rate", "scale", "p")
_CONSTANTS: dict[Expr, Term] = {S.Pi: PI, S.Infinity: INFINITY, S.NegativeInfinity: -INFINITY}


class Unwritable(Exception):
    """The model language has no way to say this: it is complex, infinite or undefined."""


def _number(value: Expr) -> Number:
    return Number(fmpq(value.p, value.q))


def _is_decimal(value: Expr) -> bool:
    return decimal(_number(abs(value)).value) is not None


def _product(factors: list[Term]) -> Term:
    if len(factors) > 1 and all(factor.is_event for factor in factors):
        return Call("and", *factors)
    return Call("*", *factors) if len(factors) > 1 else factors[0] if factors else Number(fmpq(1))


def _rank(factor: Expr) -> int:
    if factor.is_Number or factor.is_Symbol or factor is S.Pi:
        return 0 if factor.is_Number else 1
    return (
        2 if factor.is_Pow or factor.is_Add or isinstance(factor, f.Power) else 4 if isinstance(factor, Expect) else 3
    )


def _turned(negative: Expr) -> Expr | None:
    """-p (p - 1) as p (1 - p): the sign goes into a sum that has a negative term."""
    factors = list(Mul.make_args(-negative))
    for index, factor in enumerate(factors):
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        if base.is_Add and power.is_odd and base.free_symbols and any(t.could_extract_minus_sign() for t in base.args):
            factors[index] = Pow(-base, power)
            return Mul(*factors, evaluate=False) if len(factors) > 1 else None
    return None


class Typesetter:
    def __init__(self, symbols: Mapping[Expr, Term]) -> None:
        self.symbols = symbols
        self._once = cache(self._compute)

    def __call__(self, expr: Expr) -> Term:
        return self._once(expr)

    def _compute(self, expr: Expr) -> Term:
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        if expr.is_Rational:
            return _number(expr)
        if expr.is_Symbol:
            return self.symbols[expr]
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul or expr.is_Pow:
            return self._fraction(expr)
        if isinstance(expr, Expect):
            return Mean(self(expr.integrand), tuple(map(self.draw, expr.laws)))
        if isinstance(expr, f.Polygamma) and expr.args[0] == 0:
            return Call("digamma", self(expr.args[1]))
        if expr.func not in f.NAMES:
            raise Unwritable
        return Call(f.NAMES[expr.func], *map(self, expr.args))

    def _sum(self, expr: Expr) -> Term:
        """SymPy multiplies a number into a sum. It is taken out again where that gives (x - 0.2)/0.18 or (1 + √5)/2."""
        pairs = [term.as_coeff_Mul() for term in expr.args]
        if len(pairs) <= 3 and all(c.is_Rational for c, _ in pairs):
            scale = max(pairs, key=lambda pair: (pair[1].is_Symbol, pair[1] != 1))[0]
            inside = [c / abs(scale) for c, _ in pairs]
            whole = all(c.is_Integer for c in inside) and abs(scale).p == 1
            plain = whole or (any(rest.is_Symbol for _, rest in pairs) and all(map(_is_decimal, inside)))
            if plain and not _is_decimal(scale) and _is_decimal(1 / scale):
                return Call("/", self(expr / abs(scale)), _number(1 / abs(scale)))
        terms = sorted(pairs, key=lambda pair: (pair[0].is_negative, pair[1] == 1 and pair[0] != 1))
        return Call("+", *(self(c * rest) for c, rest in terms))

    def _fraction(self, expr: Expr) -> Term:
        coefficient, rest = expr.as_coeff_Mul()
        if not coefficient.is_Rational:
            raise Unwritable
        if coefficient < 0 and (turned := _turned(expr)) is not None:
            return self._fraction(turned)
        if coefficient < 0:
            return Call("neg", self(-expr))
        top: list[Term] = []
        bottom: list[Term] = []
        roots = []
        for factor in sorted(Mul.make_args(rest), key=_rank):
            base, power = factor.args if factor.is_Pow else (factor, S.One)
            if base.is_Add and power.is_Integer and not base.free_symbols and not base.has(Expect):
                content, base = base.primitive()
                coefficient *= content**power
            if abs(power) == S.Half and (base.is_Number or base is S.Pi):
                roots.append(base ** (2 * power))
            else:
                (bottom if power.is_negative else top).append(
                    self._power(base, abs(power) if power.is_Number else power)
                )
        if roots:
            radicand = Mul(*roots)
            if (radicand * coefficient**2).as_coeff_Mul()[0].p == 1 and radicand.has(S.Pi):
                radicand, coefficient = radicand * coefficient**2, S.One  # as in 1/√(2π)
            upside_down = radicand.as_numer_denom()[0] == 1
            root = Call("sqrt", self(1 / radicand if upside_down else radicand))
            (bottom if upside_down else top).insert(0, root)
        number = _number(coefficient)
        if (
            rest.free_symbols
            and coefficient.p > 1
            and not _is_decimal(coefficient)
            and coefficient.q > 9
            and _is_decimal(1 / coefficient)
        ):
            number = Number(fmpq(1))
            bottom.insert(0, _number(1 / coefficient))
        elif coefficient.q > 1 and (
            bottom or not decimal(number.value) or (coefficient.p == 1 and coefficient.q < 100)
        ):
            number = Number(fmpq(coefficient.p))
            bottom.insert(0, Number(fmpq(coefficient.q)))
        above = _product(top if number.value == 1 else [number, *top])
        return Call("/", above, _product(bottom)) if bottom else above

    def _power(self, base: Expr, power: Expr) -> Term:
        if power == 1:
            return self(base)
        return Call("sqrt", self(base)) if power == S.Half else Call("^", self(base), self(power))

    def draw(self, law: RangedLaw) -> Draw:
        """Its parameters are spelt as the model language wants them."""
        parameters: list[tuple[str, Term]] = []
        for symbol, value in zip(law.family.parameters if law.name else (), law.parameters, strict=True):
            key = (
                symbol.name
                if symbol.name in _KEYWORDS or law.name == "Pareto" or (parameters and parameters[-1][0])
                else ""
            )
            if key == "sd" and any(part.is_Pow and part.exp.q == 2 for part in Mul.make_args(value)):
                key, value = "var", value**2
            parameters.append((key, self(value)))
        own = law.support if law.name else (None, None)
        lower, upper = (None if end == edge else self(end) for end, edge in zip(law[3:], own, strict=True))
        return Draw(self(law.x), law.name or None, tuple(parameters), lower, upper, law.lattice)
