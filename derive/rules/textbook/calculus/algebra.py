"""Between a page's terms and SymPy, for the lines of algebra that a book leaves to its reader."""

from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from math import ceil, comb, inf, prod

import sympy
from sympy import Add, Dummy, Mul, Rational, S

from derive.rules.textbook.calculus.typesetting import Arranger
from derive.rules.textbook.dependence import in_terms_of
from derive.rules.textbook.page import NotCovered, Page
from derive.symbolic.algebra import expanded
from derive.symbolic.conversion import Conversion
from derive.symbolic.functions import Abs, Expr, Log, Phi, phi
from derive.symbolic.simplification import shortest, tidy
from derive.symbolic.typesetting import Unwritable
from derive.terms import printing
from derive.terms.arithmetic import elementary, is_call, substituted
from derive.terms.core import Call, Named, Number, Symbol, Term
from derive.terms.notation import Running

_MOST_TERMS = 150
_MOST_PARTS = 400  # of a formula that is worth simplifying


class _Converting(Conversion):
    def __init__(self, algebra: "Algebra") -> None:
        super().__init__({})
        self.algebra = algebra

    def compute(self, term: Term) -> Expr:
        if isinstance(term, Call) and term.name not in self.operations:
            raise NotCovered
        return super().compute(term) if isinstance(term, Call | Number | Named) else self.algebra.symbol(term)


class Algebra:
    """`bounds` are those of the free symbols, and each of `positive` is so by the model or by assumption."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.terms: dict[Expr, Term] = {}
        self._symbols: dict[Term, Expr] = {}
        self.bounds: dict[Expr, tuple[Expr, Expr]] = {}
        for each in page.model.names.values():
            if isinstance(each, Symbol) and each.name not in page.values:
                lower = -S.Infinity if each.lower is None else Rational(str(each.lower))
                upper = S.Infinity if each.upper is None else Rational(str(each.upper))
                self.bounds[self.symbol(each, lower >= 0)] = lower, upper
        rules = (rule.holds for each in page.model.declarations.values() for rule in each.law.rules)
        self._by_model = [r.parts[0] for r in rules if is_call(r, ">") and not r.random and page.is_symbolic(r)]

    @staticmethod
    def of(page: Page) -> "Algebra":
        page.algebra = algebra = page.algebra or Algebra(page)
        return algebra

    @property
    def positive(self) -> list[Expr]:
        return [self.expr(term) for term in (*self._by_model, *self.page.assumed)]

    def symbol(self, term: Term, positive: bool = False) -> Expr:
        if term not in self._symbols:
            facts = {"positive": True} if positive else {"real": True}
            self._symbols[term] = symbol = Dummy(getattr(term, "name", "u"), **facts)
            self.terms[symbol] = term
        return self._symbols[term]

    def running(self, name: str, lower: Expr = -S.Infinity, upper: Expr = S.Infinity) -> Expr:
        """A variable of integration, or the argument of a density."""
        return self.symbol(Running(name, self.term(lower), self.term(upper)), bool(lower.is_extended_nonnegative))

    def expr(self, term: Term, at: Mapping[Term, Expr] | None = None) -> Expr:
        """In figures. `at` gives some of its parts other meanings, and an observed variable stands for its value."""
        for part, value in (at or {}).items():
            term = (
                in_terms_of(term, part, self.term(value))
                if part.random
                else substituted(term, {part: self.term(value)})
            )
        return _Converting(self)(elementary(self.page.exact(self.page.with_data(term))))

    def term(self, expr: Expr, shown: Mapping[Expr, Term] | None = None) -> Term:
        try:
            return Arranger(ChainMap(dict(shown or {}), self.terms), self.page.has_decimals)(S(expr))
        except Unwritable:
            raise NotCovered from None

    def neat(self, expr: Expr) -> Expr:
        """The shortest of its usual forms."""
        plain = tidy(S(expr).replace(sympy.Abs, Abs).replace(Log, _in_primes).replace(phi, _even))
        plain = plain.replace(
            lambda part: part.is_Add and isinstance(1 - part, Phi), lambda part: Phi(-(1 - part).args[0])
        )
        if not plain.has(Add) or sympy.count_ops(plain) > _MOST_PARTS:
            return plain
        if _terms_when_spread(plain) > _MOST_TERMS:
            return plain  # multiplied out, it would be long, and slow to find so
        spread = Add(*map(tidy, Add.make_args(sympy.expand_mul(sympy.expand_multinomial(plain)))))
        spread = min(spread, _as_one_logarithm(spread), key=self._length)
        if not (spread.is_Add or spread.free_symbols):
            return spread
        bonus = {spread: 0, plain: 0, shortest(spread): 1, sympy.factor_terms(spread): 4 * bool(spread.free_symbols)}
        return min(bonus, key=lambda form: self._length(form) - bonus[form])

    def _length(self, expr: Expr) -> float:
        with suppress(NotCovered):
            return len(printing.text(self.term(expr)))
        return inf

    def spread(self, expr: Expr, *variables: Expr) -> list[Expr]:
        """Its terms, with like ones gathered."""
        return list(Add.make_args(Add(*map(tidy, expanded(expr, *variables)))))


def _terms_when_spread(expr: Expr) -> int:
    """A bound on them, with those of denominators and of roots counted too."""
    if expr.is_Pow and expr.exp.is_Rational:
        count = _terms_when_spread(expr.base)
        return comb(count + (power := min(ceil(abs(expr.exp)), _MOST_TERMS)) - 1, power) if count > 1 else 1
    return (sum if expr.is_Add else prod)(map(_terms_when_spread, expr.args)) if expr.is_Add or expr.is_Mul else 1


def _as_one_logarithm(expr: Expr) -> Expr:
    """log 10 - 2 log 2 is log(5/2)."""
    pairs = [term.as_coeff_Mul() for term in Add.make_args(expr)]
    logs = [
        (c, own) for c, own in pairs if c.is_Integer and abs(c) < 9 and isinstance(own, Log) and own.args[0].is_Rational
    ]
    if len(logs) < 2:
        return expr
    return expr - Add(*(c * own for c, own in logs)) + Log(Mul(*(own.args[0] ** c for c, own in logs)))


def _even(z: Expr) -> Expr:
    return phi(-z if all(term.could_extract_minus_sign() for term in Add.make_args(z)) else z)


def _in_primes(z: Expr) -> Expr:
    """log 4 is 2 log 2, so that like terms meet."""
    if z.is_Rational and z > 0 and z.q == 1 and z < 10**6 and (power := sympy.perfect_power(z.p)):
        return Mul(power[1], Log(power[0]))
    return Log(z)


def simplified(page: Page, term: Term) -> Term:
    algebra = Algebra.of(page)
    return algebra.term(algebra.neat(algebra.expr(term)))
