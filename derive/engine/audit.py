"""Checking every step of a derivation, and not only its end: the verifier evaluates both sides of each."""

import random
from collections.abc import Iterator
from math import prod

from flint import arb, fmpq

import verify
from derive import limits
from derive.engine.answers import Asking
from derive.engine.confirming import Disagreement
from derive.engine.enclosing import reporting
from derive.engine.formulas import free_symbols, sample, seeded_points
from derive.engine.result import Result
from derive.errors import InputError
from derive.families import DISTRIBUTIONS
from derive.families.continuous import Cauchy
from derive.language.model import Model
from derive.rules.steps import Step
from derive.terms.core import PI, Call, Question, Symbol, Term
from derive.terms.notation import Draw, Item, Label, Mean
from verify import Definition, Distribution, Expr, Extreme, Methods, Partial, Posterior, Undecided, ball, settle

DIGITS = 25
_SMALLEST = arb(10) ** -60  # two sides this near zero are taken to be zero


class _Auditing(Asking):
    """Gives a meaning to the notation of derivations too."""

    generator: random.Random
    points: dict[Term, Expr]
    laws: list[Distribution] | None = None  # of the mean being evaluated

    def compute(self, term: Term) -> Partial:
        if isinstance(term, Label):
            return self(term.meaning)
        if isinstance(term, Item):
            value = self.answer(term.question).value
            for index in term.path:
                value = value[index]
            return Partial(value)
        if isinstance(term, Symbol) and term.name not in self.values:  # the variable of an identity
            return Partial(self.points.setdefault(term, verify.Number(sample(term, self.generator))))
        return Partial(self._mean(term)) if isinstance(term, Mean) else super().compute(term)

    def _mean(self, mean: Mean) -> Expr:
        """A mean within a mean enters it linearly, so its variables just join the outer ones."""
        outer, saved = self.laws, self.known
        self.laws = laws = [] if outer is None else outer
        self.known = {term: value for term, value in saved.items() if not term.parts or isinstance(term, Question)}
        try:
            weights = [self._declare(draw, laws) for draw in mean.draws]
            integrand = prod(weights, start=self(mean.integrand).expr)
        finally:
            self.laws, self.known = outer, saved
        if outer is not None and any(law.parents for law in laws):
            return integrand
        own = laws[-len(mean.draws) :] if outer is not None else laws
        if outer is not None and not integrand.free <= {law.x for law in own}:
            return integrand
        return Posterior(Definition(own), self.methods).mean(integrand)

    def _declare(self, draw: Draw, laws: list[Distribution]) -> Expr:
        """The weight that keeps a draw to its range. A plain integral is a Cauchy mean, less that density."""
        x = verify.Variable(f"v{len(laws)}")
        positional = [value for key, value in draw.parameters if not key]
        law = (
            DISTRIBUTIONS[draw.family](*positional, **{k: v for k, v in draw.parameters if k})
            if draw.family
            else Cauchy(0, 1)
        )
        laws.append(self.distribution(law, x))
        self.known[draw.x] = Partial(x)
        self.support.declare(laws[-1])
        pairs = [(a, b) for a, b in ((draw.lower, draw.x), (draw.x, draw.upper)) if a is not None and b is not None]
        return self(Call("*", 1 if draw.family else PI * (1 + draw.x**2), *(a <= b for a, b in pairs))).expr


def audit(model: Model, result: Result, seconds: float = limits.SECONDS) -> None:
    """Raises `Disagreement` at the first step whose two sides differ."""
    for values in _points(model, result):
        try:
            for number, step in enumerate(result.steps, 1):
                with reporting(None, seconds):
                    _check(model, values, step, f"step {number} of {result.question}")
        except InputError:
            if not values:
                raise
        else:
            return
    raise InputError("no values of the free symbols were found at which to check the steps")


def _points(model: Model, result: Result) -> Iterator[dict[str, fmpq]]:
    symbols = free_symbols(model, result.term, {})
    for point in seeded_points(model, symbols, result.derivation) if symbols else [{}]:
        yield {symbol.name: point[symbol] for symbol in symbols}


def _check(model: Model, values: dict[str, fmpq], step: Step, where: str) -> None:
    def attempt(exact: bool) -> None:
        auditing = _Auditing(model, values, Methods(exact))
        auditing.generator, auditing.points = random.Random(2), {}
        left, right = (auditing(side).expr for side in (step.left, step.right))
        if left == right:
            return
        a, b = ball(left), ball(right)
        if a < b or a > b or isinstance(left, Extreme) or isinstance(right, Extreme):
            raise Disagreement(f"{where} is false: {step.formula()} has {a.str(DIGITS)} against {b.str(DIGITS)}")
        if not abs(a - b) < (abs(a) * arb(10) ** -DIGITS).max(_SMALLEST):
            raise Undecided(f"the two sides of {where} could not be compared")

    settle(attempt, DIGITS + 2)
