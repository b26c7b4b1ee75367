"""The symbols of one model, what is known of their signs, and the steps taken so far."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cmp_to_key
from itertools import count

from flint import fmpq
from sympy import Dummy, Rational, S

from derive.rules.conditions import Conditions, NoClosedForm, Unmet
from derive.rules.signs import ANY, POSITIVE, ZERO, Signs, SignSet, point_between
from derive.rules.steps import Phrase, Step
from derive.symbolic.cancellation import significant, spare_digits
from derive.symbolic.functions import COMPARISONS, KINKS, Expr, choice
from derive.symbolic.identities import normal_form
from derive.symbolic.laws import Expect, RangedLaw
from derive.symbolic.numeric import Real, evaluate, mp
from derive.symbolic.typesetting import Typesetter, Unwritable
from derive.terms.core import Call, Named, Symbol, Term

Shown = Expr  # an expression, a term or a law
_SIGN_DIGITS = 8  # that must be left of a constant, for its sign to be believed
_LONGEST_SIDE = 20  # terms
_SPARE_DIGITS = 22, 150, 800


class Workspace:
    """With `free_symbols` the answer is a formula, so the rules must themselves show that it exists.

    A number is different: the verifier proves that it exists, for the very model that the closed form is given for.
    """

    def __init__(self, free_symbols: bool = False) -> None:
        self.has_free_symbols = free_symbols
        self.terms: dict[Expr, Term] = {}
        self.constants: dict[Expr, Expr] = {}  # irrational constants keep their names until the last step
        self.taken: set[str] = set()
        self.variables: set[Expr] = set()
        self.discrete: set[Expr] = set()  # the variables that take some value with positive probability
        self.steps: list[Step] = []
        self.typeset = Typesetter(self.terms)
        self.signs = Signs(self.constants, cache(self._constant_signs))
        self.conditions = Conditions(self.signs, self.constants)
        self.require = self.conditions.require
        self.order = cmp_to_key(self.compare)

    def symbol(self, term: Term, lower: Expr = S.NegativeInfinity, upper: Expr = S.Infinity) -> Expr:
        """A SymPy symbol that is shown as `term`, and lies strictly between two rationals or infinities."""
        facts = {"positive": True} if lower >= 0 else {"negative": True} if upper <= 0 else {"real": True}
        self.terms[symbol := Dummy(getattr(term, "name", "u"), **facts)] = term
        return symbol

    def free_symbol(self, term: Symbol) -> Expr:
        lower = S.NegativeInfinity if term.lower is None else rational(term.lower)
        upper = S.Infinity if term.upper is None else rational(term.upper)
        self.signs.declared[symbol := self.symbol(term, lower, upper)] = lower, upper
        return symbol

    def narrowed(self) -> dict[Term, Symbol]:
        """Each free symbol, with its bounds drawn in by the conditions."""
        return {
            self.terms[symbol]: Symbol(symbol.name, *map(_bound, self.signs.bounds(symbol)))
            for symbol in self.signs.declared
        }

    def variable(self, name: str, lower: Expr = S.NegativeInfinity, upper: Expr = S.Infinity) -> Expr:
        """A random variable. Ends that are not rational are widened."""
        lower = lower if lower.is_Number else S.Zero if lower.is_nonnegative else S.NegativeInfinity
        upper = upper if upper.is_Number else S.Infinity
        self.variables.add(symbol := self.symbol(Symbol(name, _bound(lower), _bound(upper)), lower, upper))
        self.confine(symbol, lower, upper)
        return symbol

    def confine(self, variable: Expr, lower: Expr, upper: Expr, from_lower: bool = False) -> None:
        """A new variable lies strictly between these ends or, if it runs `from_lower`, at that one."""
        if not (lower.is_infinite and upper.is_infinite):
            self.signs.points[variable] = point_between(lower, upper, from_lower)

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

    def continue_with(self, side: Term) -> None:
        """One more side for the last step, unless it is long."""
        if side.size <= _LONGEST_SIDE:
            self.steps[-1] = replace(self.steps[-1], further=(("=", side),))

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

    def number(self, constant: Expr, spare: int = _SPARE_DIGITS[0]) -> Real:
        """NaN unless it is real, and cancellation leaves several digits of it."""
        try:
            return mp.nan if constant.has(Expect) else significant(self.typeset(constant), _SIGN_DIGITS, spare)
        except Unwritable:
            return mp.nan

    def _constant_signs(self, constant: Expr) -> SignSet:
        """A value that stands out from the rounding errors has its sign. Only exact algebra shows a zero."""
        if not mp.isnan(value := self.number(constant)):
            return frozenset({int(mp.sign(value))})
        if constant.has(Expect, S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            return ANY
        written_out = constant.xreplace(self.constants)
        if written_out.has(*KINKS) and (resolved := self.resolve_kinks(written_out)) != written_out:
            return self.signs(resolved)
        plain = normal_form(written_out, lambda part: bool(self.number(part) > 0))
        if plain.is_Number:
            return self.signs(plain)
        with suppress(Unwritable):
            for spare in spare_digits(self.typeset(plain), *_SPARE_DIGITS):
                if not mp.isnan(value := self.number(plain, spare)):
                    return frozenset({int(mp.sign(value))})
        return ANY

    def sign(self, expr: Expr) -> int | None:
        """None if it is not known."""
        return min(signs) if len(signs := self.signs(expr)) == 1 else None

    def signs_on(self, expr: Expr, *laws: RangedLaw) -> SignSet:
        """Inside the ranges of these laws; for a count, at their ends too."""
        if not laws or len(known := self.signs(expr)) == 1:
            return self.signs(expr)
        law, *others = laws
        points = [point_between(law.lower, law.upper)] if law.x in expr.free_symbols else [law.x]
        points += [end for end in law[3:] if law.lattice and not end.is_infinite]
        return known & frozenset().union(*(self.signs_on(expr.xreplace({law.x: at}), *others) for at in points))

    def is_positive(self, expr: Expr, *laws: RangedLaw) -> bool:
        """Whether it is known to be, on the ranges of these laws."""
        return self.signs_on(expr, *laws) == POSITIVE

    def compare(self, a: Expr, b: Expr) -> int:
        if a.is_Rational and b.is_Rational:
            return int(a.p * b.q > b.p * a.q) - int(a.p * b.q < b.p * a.q)
        if a == b or a.is_infinite or b.is_infinite:
            return 0 if a == b else 1 if a is S.Infinity or b is S.NegativeInfinity else -1
        if (known := self.sign(a - b)) is None:
            raise Unmet
        return known

    def ordered(self, points: Iterable[Expr]) -> list[Expr]:
        """In rising order, each value once."""
        rising = sorted(dict.fromkeys(points), key=self.order)
        return [point for i, point in enumerate(rising) if not i or self.compare(rising[i - 1], point)]

    def floor(self, constant: Expr) -> Expr:
        if constant.is_Rational:
            return S(constant.p // constant.q)
        if not self.is_constant(constant) or not mp.isfinite(rough := evaluate(self.term(constant), 60)):
            raise Unmet
        with mp.workdps(60):
            nearest = S(int(mp.nint(rough)))
        below = nearest - int(self.compare(constant, nearest) < 0)
        if not self.compare(below, constant) <= 0 < self.compare(below + 1, constant):
            raise Unmet
        return below

    def resolve_kinks(self, expr: Expr) -> Expr:
        """Make the choice at every kink whose side is known."""

        def decide(kink: Expr) -> Expr:
            test, values = choice(kink)
            sides = self.signs(test)
            if len(sides) > 1 and not isinstance(kink, COMPARISONS):
                sides -= ZERO  # where the test is zero, both sides of abs, min and max give the same
            possible = {values[side + 1] for side in sides}
            return possible.pop() if len(possible) == 1 else kink

        return expr.replace(lambda part: isinstance(part, KINKS), decide) if expr.has(*KINKS) else expr


def rational(value: fmpq) -> Expr:
    return Rational(int(value.p), int(value.q))


def _bound(end: Expr) -> fmpq | None:
    return fmpq(end.p, end.q) if end.is_finite else None
