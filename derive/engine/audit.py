"""Checking every step of a derivation, and not only its end: the verifier evaluates each side of each."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from itertools import islice, pairwise
from math import prod
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from flint import arb, fmpq

import verify
from derive import limits
from derive.engine.answers import Asking
from derive.engine.confirmation import Disagreement
from derive.engine.formulas import free_symbols, seeded_points
from derive.engine.session import Session, reporting
from derive.engine.trials import TRIALS, distribution_of, free_variables, held_value, probe, trial_value
from derive.errors import Declined, InputError
from derive.families import family
from derive.families.cauchy import Cauchy
from derive.families.truncated import Truncated
from derive.families.uniform import Uniform
from derive.language.model import Model
from derive.rules.derivation import Derivation
from derive.rules.steps import Step
from derive.rules.textbook.figures import as_typed, shown_parts
from derive.rules.textbook.setting import supposed_model
from derive.terms import printing
from derive.terms.arithmetic import elementary, holds, is_call, rational, substituted, unnamed
from derive.terms.arrays import has_arrays
from derive.terms.core import (
    INFINITY,
    PI,
    Call,
    Conditional,
    Number,
    Question,
    Symbol,
    Term,
    as_term,
    exact_decimal,
    walk,
)
from derive.terms.notation import TRUNCATED, Between, Column, Draw, Given, Item, Law, Mean, Over, Rounded, Running
from derive.terms.questions import P
from verify import Definition, Distribution, Expr, Extreme, Methods, Partial, Tree, Undecided, ball, settle

if TYPE_CHECKING:
    from derive.engine.result import Result

DIGITS = 20
_SMALLEST = arb(10) ** -60  # two sides this near zero are taken to be zero
_SHARE = 1 / 3  # of the time that is left, which one step may take if others follow
Seen = dict[tuple[object, ...], Term]  # answers are kept by identity, so steps that ask alike share one term
_FAULT = "This is a fault in derive-verify. Please report the model."


class Origin(NamedTuple):
    """What a result was found from, and so what its steps are checked against."""

    model: Model
    values: Mapping[str, fmpq]
    seconds: float


class _Auditing(Asking):
    """Gives a meaning to the notation of derivations too. A law, or its subject, stands for its mass up to `edge`."""

    laws: list[Distribution] | None = None  # of the mean being evaluated

    def __init__(
        self, asking: Asking, values: Mapping[str, fmpq], seen: Seen, at: Mapping[Term, Term], edge: Term | None
    ) -> None:
        super().__init__(asking.model, values, asking.methods)
        self._values, self._seen = values, seen
        self.asking, self.at, self.edge = asking, at, edge
        self.generator = random.Random(2)
        self.points: dict[Term, Expr] = {}

    def answer(self, term: Term) -> verify.Answer:
        if any(isinstance(part, Item) for part in walk(term)):
            return super().answer(term)
        term = substituted(term, self.at)
        leaves = (part if not isinstance(part, Number) else part.value for part in walk(term) if not part.parts)
        return self.asking.answer(self._seen.setdefault((printing.code(term), *leaves), term))

    def compute(self, term: Term) -> Partial:
        if term in self.at:
            return self(self.at[term])
        if isinstance(term, Given):
            question = term.subject if isinstance(term.subject, Question) else P(term.subject <= self._edge)
            if not term.suppositions:
                return self(question)
            model = reduce(
                supposed_model, (e if e is None else substituted(e, self.at) for e in term.suppositions), self.model
            )
            return Asking(model, self._values, self.methods)(substituted(question, self.at))
        if isinstance(term, Between):
            return Partial(self._between(term))
        if isinstance(term, Law) or is_call(term, TRUNCATED):
            return self._of_a_law(term, lambda z: P(z <= self._edge))
        if isinstance(term, Question) and term.parts and isinstance(law := term.parts[0], Law):
            return self._of_a_law(law, lambda z: substituted(term, {law: z}))
        if isinstance(term, Item):
            value = self.answer(term.question).value
            for index in term.path:
                value = value[index]
            return Partial(value)
        if isinstance(term, Symbol) and term.name not in self.values:  # the variable of an identity
            return Partial(self.points.setdefault(term, verify.Number(held_value(self.model, term, self.generator))))
        if isinstance(term, Over) and term.index and term.index[2] is INFINITY:
            return Partial(self._series(term))
        if isinstance(term, Over):
            return verify.apply(term.operation, list(self._terms(term)), self.support)
        return Partial(self._mean(term)) if isinstance(term, Mean) else super().compute(term)

    def brackets(self, asked: Term, value: Term) -> bool:
        """Whether a quantile is shown to have this value, by the mass below each end of the tolerance about it.

        That takes two integrals, where solving for the quantile takes dozens.
        """
        if not isinstance(asked, Given) or asked.suppositions or type(question := asked.subject) is not Question:
            return False
        if question.name != "quantile" or not (centre := ball(self(value).expr)).rel_accuracy_bits() > 4 * DIGITS:
            return False
        if not _SMALLEST < abs(centre) < 1 / _SMALLEST:
            return False
        middle, level = centre.mid().fmpq(), ball(self(question.parts[1]).expr)
        ends = (Number(middle + side * abs(middle) / (2 * fmpq(10) ** DIGITS)) for side in (-1, 1))
        below, above = (ball(self(P(question.parts[0] <= end)).expr) for end in ends)
        return bool(below < level < above)

    def _of_a_law(self, law: Term, question: Callable[[Term], Term]) -> Partial:
        model = Model()
        asked = question(model.random("z", _distribution(law)))
        return Asking(model, self._values, Methods(self.methods.exact, tails=True))(asked)

    @property
    def _edge(self) -> Term:
        assert self.edge is not None
        return self.edge

    def _terms(self, over: Over) -> Iterator[Partial]:
        if not over.index:
            columns = [part for part in walk(over.body) if isinstance(part, Column)]
            for row in zip(*(column.values for column in columns), strict=True):
                yield self(substituted(over.body, dict(zip(columns, row, strict=True))))
            return
        index, first, last = over.index
        for k in range(self._whole(first), self._whole(last) + 1):
            yield self(substituted(over.body, {index: as_term(k)}))
        yield self(as_term(0))

    def _series(self, over: Over) -> Expr:
        assert over.index
        index, first, last = over.index
        with self._running(index, first, last, whole=True) as (x, lower, _):
            return verify.series(self(over.body).expr, x, lower)

    @contextmanager
    def _running(
        self, at: Term, *ends: Term | None, whole: bool = False
    ) -> Iterator[tuple[verify.Variable, Expr, Expr]]:
        """The term stands for a variable of the verifier's, between these ends."""
        lower, upper = (self(end).expr for end in ends if end is not None)
        x = verify.Variable("v")
        self.support.declare(Distribution(x, (), (verify.Piece(verify.as_expr(1), lower, upper, whole),)))
        saved, self.known = self.known, {term: value for term, value in self.known.items() if not term.parts}
        self.known[at] = Partial(x)
        try:
            yield x, lower, upper
        finally:
            self.known = saved

    def _whole(self, term: Term) -> int:
        whole = ball(self(term).expr).unique_fmpz()
        assert whole is not None
        return int(whole)

    def _between(self, term: Between) -> Expr:
        """At each end, its limit."""
        with self._running(term.draws[0].x, term.draws[0].lower, term.draws[0].upper) as (x, lower, upper):
            return verify.change(self(term.integrand).expr, x, lower, upper)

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
        return verify.Posterior(Definition(own), self.methods).mean(integrand)

    def _declare(self, draw: Draw, laws: list[Distribution]) -> Expr:
        """The weight that keeps a draw to its range. A plain integral is a mean, with the density divided out."""
        x = verify.Variable(f"v{len(laws)}")
        weight: Term = as_term(1)
        ends = [None if end is None else rational(end) for end in (draw.lower, draw.upper)]
        if draw.family:
            law = distribution_of(Law(draw.family, *draw.parameters))
        elif ends[0] is not None and ends[1] is not None and ends[0] < ends[1]:
            law, weight = Uniform(ends[0], ends[1]), as_term(ends[1] - ends[0])
        else:
            law, weight = Cauchy(0, 1), PI * (1 + draw.x**2)
        laws.append(self.distribution(law, x))
        self.known[draw.x] = Partial(x)
        self.support.declare(laws[-1])
        pairs = [(a, b) for a, b in ((draw.lower, draw.x), (draw.x, draw.upper)) if a is not None and b is not None]
        return self(Call("*", weight, *(a <= b for a, b in pairs))).expr


def _distribution(law: Term) -> family.Distribution:
    return distribution_of(law) if isinstance(law, Law) else Truncated(_distribution(law.parts[0]), *law.parts[1:])


def _probe(law: Term) -> Running:
    """Outside the ends of a truncated law, any two distribution functions would agree."""
    whole = probe(law)
    if not is_call(law, TRUNCATED):
        return whole
    lower, upper = (
        own if holds(end, INFINITY) else end for end, own in zip(law.parts[1:], (whole.lower, whole.upper), strict=True)
    )
    return Running(whole.name, lower, upper, whole.whole, whole.near)


def audit(
    model: Model,
    result: Result,
    seconds: float = limits.SECONDS,
    values: Mapping[str, fmpq] | None = None,
    unchecked: dict[int, str] | None = None,
) -> None:
    """Raises `Disagreement` at the first step that is false."""
    labels = [f"step {number} of {result.question}" for number in range(1, len(result.steps) + 1)]
    asked = result.term.question if isinstance(result.term, Conditional) else result.term
    source, known = Origin(model, values or {}, seconds), {printing.code(as_typed(asked)): result.verified.value}
    found = _from_the_law(result.derivation, asked.parts[0]) if asked.is_law else result.derivation
    check_steps(source, result.term, found, labels, 1, unchecked, known)


def _from_the_law(found: Derivation, subject: Term) -> Derivation:
    """The law in the answer has been held against the model, so a last step that states it is held against that law."""
    *before, last = found.steps
    if last.relation != "~" or not isinstance(last.left, Given) or last.left.suppositions:
        return found
    ours, theirs = (printing.code(as_typed(unnamed(each))) for each in (last.left.subject, subject))
    return replace(found, steps=(*before, replace(last, left=found.closed))) if ours == theirs else found


def check_steps(
    source: Origin,
    term: Term,
    derivation: Derivation,
    labels: Sequence[str],
    points: int = 1,
    unchecked: dict[int, str] | None = None,
    known: Mapping[str, Tree] | None = None,
) -> list[dict[str, fmpq]]:
    """Gives the values of the free symbols at which they were checked: so many `points`, if there are any symbols.

    With `unchecked`, a step that cannot be decided in its share of the time is noted there, with the reason.
    """
    model, bound, seconds = source
    model = model.supposing(term) if isinstance(term, Conditional) else model
    symbols = free_symbols(model, term, bound)
    passed = []
    for point in islice(seeded_points(model, symbols, derivation), 80) if symbols else [{}]:
        values = {symbol.name: point[symbol] for symbol in symbols}
        own = Session(model, {**bound, **values}, seconds=seconds)
        seen = Seen()
        try:
            stop = monotonic() + seconds
            for index, (step, label) in enumerate(zip(derivation.steps, labels, strict=True)):
                share = 1 if unchecked is None or index == len(labels) - 1 else _SHARE
                try:
                    with reporting(None, max(stop - monotonic(), 1e-9) * share):
                        _check(own, {**bound, **values}, step, label, known or {}, seen)
                except Declined as error:
                    if unchecked is None:
                        raise
                    unchecked[index] = "it took too long" if error.out_of_time else error.reason
        except InputError:
            if not symbols:
                raise
            continue
        passed.append(values)
        if len(passed) == points:
            break
    if not passed:
        raise InputError("no values of the free symbols were found at which to check the steps")
    return passed


def _is_left_after_doubles(session: Session, step: Step, where: str, known: Mapping[str, Tree]) -> bool:
    """Checks what is in the notation of plates. Gives whether the step's sides are left for the verifier."""
    if has_arrays(*step.sides, *(piece for piece in step.sentence.pieces if isinstance(piece, Term))):
        from derive.engine.joint.steps import is_true

        if not is_true(step, session, known):
            raise Disagreement(f"{where} is false: {step.formula()}", mend=_FAULT)
    return not has_arrays(*step.sides)


def _check(
    session: Session,
    values: Mapping[str, fmpq],
    step: Step,
    where: str,
    known: Mapping[str, Tree],
    seen: Seen,
) -> None:
    sides = [elementary(side) for side in step.sides] if _is_left_after_doubles(session, step, where, known) else []
    running = list(dict.fromkeys(x for side in sides for x in free_variables(side)))
    edge = _probe(sides[1]) if step.relation == "~" and sides else None
    trials: list[tuple[dict[Term, Term], Term | None]] = [
        (
            {x: trial_value(x, (i + j) % TRIALS, values) for j, x in enumerate(running)},
            None if edge is None else trial_value(edge, i, values),
        )
        for i in range(TRIALS if running or edge is not None else 1)
    ]
    pieces = [piece for piece in step.sentence.pieces if isinstance(piece, Term)]
    figures = [part for part in shown_parts(*step.sides, *pieces) if isinstance(part, Rounded)]

    def compare(left: Expr, right: Expr) -> None:
        if left == right:
            return
        a, b = ball(left), ball(right)
        if a < b or a > b or isinstance(left, Extreme) or isinstance(right, Extreme):
            cause = f"{where} is false: {step.formula()} has {a.str(DIGITS + 5)} against {b.str(DIGITS + 5)}"
            raise Disagreement(cause, mend=_FAULT)
        if not abs(a - b) < (abs(a) * arb(10) ** -DIGITS).max(_SMALLEST):
            raise Undecided(f"the two sides of {where} could not be compared")

    def attempt(exact: bool) -> None:
        with session.asking(exact) as asking:
            audits = [_Auditing(asking, values, seen, *trial) for trial in trials]
            is_settled = step.relation == "=" and not running and sides[1:] and audits[0].brackets(*sides[:2])
            rows = [[auditing(side).expr for side in sides[bool(is_settled) :]] for auditing in audits]
            for row in rows:
                for pair in pairwise(row[step.relation == "∝" :]):
                    compare(*pair)
            for (a, b, *_), (c, d, *_) in pairwise(rows if step.relation == "∝" and sides else ()):
                compare(a * d, b * c)
            for figure in figures:
                _check_rounding(ball(audits[0](elementary(figure)).expr), figure.text, where)

    settle(attempt, DIGITS + 2)


def _check_rounding(value: arb, text: str, where: str) -> None:
    figures, _, exponent = text.partition("e")
    half_unit = fmpq(10) ** -len(figures.partition(".")[2]) / 2
    if abs(value / arb(10) ** int(exponent or 0) - exact_decimal(figures)) > half_unit:  # the exponent may be vast
        raise Disagreement(f"{where} is false: {value.str(12)} does not round to {text}", mend=_FAULT)
