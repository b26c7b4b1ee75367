"""The symbols of one model, what is known of their signs, and the steps taken so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cmp_to_key
from itertools import count

import sympy
from flint import fmpq
from sympy import Dummy, Rational, S

from derive.rules.steps import Phrase, Step
from derive.symbolic.functions import KINKS, Expr, choice
from derive.symbolic.laws import Expect, RangedLaw
from derive.symbolic.numeric import Real, evaluate, mp
from derive.symbolic.typesetting import Typesetter, Unwritable
from derive.terms.core import Call, Named, Symbol, Term

Shown = Expr  # an expression, a term or a law


class NoClosedForm(Exception):
    """No rule applies. That does not show that no closed form exists."""


class Workspace:
    def __init__(self) -> None:
        self.terms: dict[Expr, Term] = {}
        self.constants: dict[Expr, Expr] = {}  # irrational constants keep their names until the last step
        self.taken: set[str] = set()
        self.variables: set[Expr] = set()
        self.steps: list[Step] = []
        self.provided: list[Expr] = []  # assumed positive
        self.typeset = Typesetter(self.terms)
        self._ranges: dict[Expr, Expr] = {}
        self.order = cmp_to_key(self.compare)

    def symbol(self, term: Term, lower: Expr = S.NegativeInfinity, upper: Expr = S.Infinity) -> Expr:
        """A SymPy symbol that is shown as `term`, and lies strictly between two rationals or infinities."""
        facts = {"positive": True} if lower >= 0 else {"negative": True} if upper <= 0 else {"real": True}
        symbol, u = Dummy(getattr(term, "name", "u"), **facts), Dummy(positive=True)
        self.terms[symbol] = term
        if lower.is_finite and upper.is_finite:
            self._ranges[symbol] = (lower + upper * u) / (1 + u)
        elif lower.is_finite or upper.is_finite:
            self._ranges[symbol] = lower + u if lower.is_finite else upper - u
        return symbol

    def variable(self, name: str, lower: Expr = S.NegativeInfinity, upper: Expr = S.Infinity) -> Expr:
        """A random variable. Ends that are not rational are widened."""
        lower = lower if lower.is_Number else S.Zero if lower.is_nonnegative else S.NegativeInfinity
        upper = upper if upper.is_Number else S.Infinity
        low, high = (fmpq(end.p, end.q) if end.is_finite else None for end in (lower, upper))
        self.variables.add(symbol := self.symbol(Symbol(name, low, high), lower, upper))
        return symbol

    def fresh(self, name: str, lower: Expr = S.NegativeInfinity) -> Expr:
        """A new variable, under a name that this derivation has not used."""
        names = (f"{name}{k or ''}" for k in count())
        self.taken.add(name := next(each for each in names if each not in self.taken))
        return self.variable(name, lower)

    def constant(self, name: str, value: Expr) -> Expr:
        value = value.xreplace(self.constants)
        ends = (S.Zero, S.Infinity) if self.sign(value) == 1 else (S.NegativeInfinity, S.Infinity)
        self.constants[symbol := self.symbol(Named(name, self.term(value)), *ends)] = value
        return symbol

    def term(self, shown: Shown) -> Term:
        try:
            return shown if isinstance(shown, Term) else self.typeset(S(shown))
        except Unwritable:
            raise NoClosedForm from None

    def product(self, *factors: Expr) -> Term:
        """Shown factor by factor, and not multiplied out."""
        shown = [self.term(factor) for factor in factors if factor != 1] or [self.term(S.One)]
        return Call("*", *shown) if len(shown) > 1 else shown[0]

    def phrase(self, words: str, *shown: Shown) -> Phrase:
        return Phrase(words, tuple(self.typeset.draw(s) if isinstance(s, RangedLaw) else self.term(s) for s in shown))

    def record(self, rule: str, sentence: Phrase, left: Shown, right: Shown) -> None:
        self.steps.append(Step(rule, sentence, self.term(left), self.term(right)))

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """For side calculations, whose steps are not shown."""
        before = len(self.steps)
        try:
            yield
        finally:
            del self.steps[before:]

    def is_constant(self, expr: Expr) -> bool:
        return bool(expr.free_symbols <= self.constants.keys())

    def number(self, expr: Expr, digits: int = 40) -> Real:
        try:
            return mp.nan if expr.has(Expect) else evaluate(self.typeset(expr), digits)
        except Unwritable:
            return mp.nan

    def sign(self, expr: Expr) -> int | None:
        """None if it is not known. For constants it is numerical: it only chooses a formula, which is then verified."""
        if expr.is_Number:
            return None if expr is S.NaN else int(sympy.sign(expr))
        if not self.is_constant(expr):
            return self._symbolic_sign(expr)
        value = self.number(expr)
        if not abs(value) > 1e-15 or abs(value) > 1e15:
            rough, value = self.number(expr, 400), self.number(expr, 800)
            if mp.isfinite(value) and not abs(value - rough) < abs(value) / 2:
                return 0
        return None if mp.isnan(value) else int(mp.sign(value))

    def _symbolic_sign(self, expr: Expr) -> int | None:
        if expr.is_positive or expr in self.provided:
            return 1
        if expr.is_negative or -expr in self.provided:
            return -1
        ranged = expr.xreplace(self._ranges | self.constants)
        ranged = sympy.Mul(*(sympy.expand_mul(part) for part in sympy.together(ranged).as_numer_denom()))
        return 1 if ranged.is_positive else -1 if ranged.is_negative else 0 if ranged == 0 else None

    def compare(self, a: Expr, b: Expr) -> int:
        if a.is_Rational and b.is_Rational:
            return int(a.p * b.q > b.p * a.q) - int(a.p * b.q < b.p * a.q)
        if a == b or a.is_infinite or b.is_infinite:
            return 0 if a == b else 1 if a is S.Infinity or b is S.NegativeInfinity else -1
        if (known := self.sign(a - b)) is None:
            raise NoClosedForm
        return known

    def positive(self, expr: Expr) -> bool:
        """Whether `expr` is positive. If that turns on free symbols alone, it becomes a condition of the formula."""
        if (known := self.sign(expr)) is not None:
            return known > 0
        if self.is_constant(expr) or not expr.free_symbols.isdisjoint(self.variables):
            return False
        self.provided.append(expr)
        return True

    def resolve_kinks(self, expr: Expr) -> Expr:
        """Make the choice at every kink whose side is known."""

        def decide(kink: Expr) -> Expr:
            test, values = choice(kink)
            return kink if (side := self.sign(test)) is None else values[side + 1]

        return expr.replace(lambda part: isinstance(part, KINKS), decide) if expr.has(*KINKS) else expr


def rational(value: fmpq) -> Expr:
    return Rational(int(value.p), int(value.q))
