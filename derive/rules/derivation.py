"""From a question to its closed form and steps: as a book derives it where one does, and else by the general rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flint import fmpq

from derive.errors import InputError
from derive.language.model import Model
from derive.rules.editing import edited
from derive.rules.obstacles import is_out_of_reach
from derive.rules.samples import Sample, samples
from derive.rules.steps import Derivation, Phrase, Step
from derive.rules.symbols import free_symbols
from derive.rules.textbook import calculus
from derive.rules.textbook.figures import as_typed, is_numeric, shown_parts
from derive.rules.textbook.integral import PEAKS, write_integral
from derive.rules.textbook.page import NotCovered, Page
from derive.rules.textbook.reckoning import SLACK
from derive.rules.textbook.summaries import write_answer, write_laws
from derive.terms import printing
from derive.terms.arithmetic import elementary, folded, is_call, is_number, rational, rebuilt, substituted, unnamed
from derive.terms.arrays import Integral
from derive.terms.core import INFINITY, Compound, Conditional, Number, Question, Term, Variable, exact_decimal, walk
from derive.terms.notation import Given, Item, Label, Mean, Over, Rounded
from derive.terms.vectors import Vector
from verify import flattened, mapped

if TYPE_CHECKING:
    from derive.rules.answering import Questions
    from derive.rules.tied.answering import Tied
    from derive.rules.tied.pairs import Pair

__all__ = ["Derivation", "Deriver", "concluded", "not_finite", "withdrawn"]

_MOST_STEPS, _LONGEST_FORMULA = 11, 200
_INCOMPLETE = "betainc", "gammainc", "gammainc_upper"
_MOST_STATEMENTS = 200
_MOST_GROUPS_ASKED = 200  # each one's derivation would take several times as long as its proof
_LONGEST_APPENDED = 40  # characters of a closed form that is put at the end of the last step
_OPAQUE = "The value is a sum or an integral against the densities and masses that the model declares."


def not_finite(term: Term, value: object, attempt: Derivation) -> Derivation:
    """For a number, the rules take every mean to exist. If the verifier proves otherwise, their steps are void."""
    if isinstance(value, list):
        return Derivation(None, attempt.steps)
    sentence = "The value is unbounded: a tail falls no faster than 1/x, or a range or a density has no upper bound."
    if value == "undefined":
        sentence = "The value does not exist: it would set one infinite quantity against another, or divide by zero."
    term = _unconditional(term)
    places = [i for i, step in enumerate(attempt.steps) if step.rule == calculus.UNBOUNDED]
    if places and type(term) is Question:  # the integral that fails has been written out
        sentence = "So it is infinite." if value != "undefined" else "So it does not exist."
    shown = (
        Label(term, "{}", INFINITY if value == "inf" else -INFINITY)
        if value in ("inf", "-inf")
        else Label(term, str(value))
    )
    left = Given(term, last.conditions) if places and isinstance(last := attempt.steps[places[0]].left, Given) else term
    opening = attempt.steps[: places[0] + 1] if places else ()
    return Derivation(None, (*opening, Step("Divergence", Phrase(sentence), left, shown)))


def withdrawn(term: Term) -> Derivation:
    """In place of one whose closed form could not be held against the verifier."""
    term = _unconditional(term)
    sentence = "The closed form that was found cancels too badly to be checked, so the value is computed numerically."
    return Derivation(None, (Step("Numerical value", Phrase(sentence), term, term),))


def concluded(found: Derivation, exact: Any, figure: str | None, asked: Term) -> Derivation:
    """For a number. `exact` is its value if the verifier has found it to be rational, and `figure` is it rounded."""
    if found.closed is not None:
        return found
    words = "No closed form was found, so the value is computed numerically."
    if exact is not None:
        words = f"Exact arithmetic gives {', '.join('{}' for _ in flattened(exact))}."
    *steps, last = found.steps
    last = replace(
        last, sentence=last.sentence.then(Phrase(words, tuple(flattened(exact)) if exact is not None else ()))
    )
    is_own = isinstance(last.left, Given) and printing.text(last.left.subject) == printing.text(
        as_typed(_unconditional(asked))
    )
    if figure and is_own and any(isinstance(part, Integral) for part in walk(last.right)):
        with suppress(InputError):  # an answer may be smaller than any number that can be typed
            value = Label(last.left, "{}", Rounded(Number(exact_decimal(figure)), figure))
            last = replace(last, further=(("≈", value),))
    return replace(found, closed=exact, steps=(*steps, last))


def _unconditional(term: Term) -> Term:
    return term.question if isinstance(term, Conditional) else term


class Deriver:
    """One model's questions share its symbols and its conjugate updates, unless they are asked in free symbols."""

    def __init__(self, model: Model, values: Mapping[str, fmpq] | None = None) -> None:
        self.model, self._values = model, values or {}

    @cached_property
    def _samples(self) -> list[Sample]:
        return samples(self.model)

    @cached_property
    def _tied(self) -> list[Variable]:
        return self.model.tied()

    @cached_property
    def _is_opaque(self) -> bool:
        return any(part.opaque for each in self.model.declarations.values() for part in each.law.components)

    @cached_property
    def _dirichlets(self) -> list[Vector]:
        return [each for each in self.model.names.values() if isinstance(each, Vector) and each.shares]

    @cached_property
    def _several(self) -> Tied:
        from derive.rules.tied.answering import Tied

        return Tied(self.model, self._values, _by_general_rules)

    @cached_property
    def _shared(self) -> Questions:
        return self._questions(in_symbols=False)

    def _questions(self, in_symbols: bool) -> Questions:
        """SymPy is loaded only here: it takes longer than most derivations do."""
        from derive.rules.answering import Questions
        from derive.rules.workspace import Workspace

        return Questions(self.model, self._samples, self._values, Workspace(free_symbols=in_symbols), self.derive)

    def _rules(self, term: Term) -> Questions:
        """Work done under one formula's conditions serves no other."""
        if free_symbols(self.model, term, self._values):
            return self._questions(in_symbols=True)
        return self._shared

    def _written(self, write: Callable[[Page, Any], Any], term: Term) -> tuple[Page, Any] | None:
        with suppress(NotCovered, InputError):  # a formula may grow past the limits on terms
            page = Page(self.model, self._samples, self._values)
            return page, write(page, term)
        return None

    def derive(self, term: Term) -> Derivation:
        """The steps of a conditional question speak of the model in which its event was observed."""
        if isinstance(term, Conditional):
            return Deriver(self.model.supposing(term), self._values).derive(term.question)
        if isinstance(term, Question) and self._dirichlets and not free_symbols(self.model, term, self._values):
            if found := _finished(self._several.of_a_dirichlet(self._dirichlets, term)):
                return found
        if term.asks and self._tied:
            return self._of_tied_unknowns(term)
        if term.asks and self._is_opaque:
            if term.is_law:
                return Derivation(None, ())
            return Derivation(None, (Step("Definition", Phrase(_OPAQUE), term, term),))
        if is_out_of_reach(self.model, self._samples, term) and (written := self._written(write_integral, term)):
            return Derivation(None, tuple(written[0].steps))
        written = self._written(write_answer, term)
        is_open = bool(written and any(isinstance(part, Term) and part.asks for part in flattened(written[1])))
        if written and not is_open and (found := self._as_in_a_book(term, *written)):
            return found
        if term.is_law:
            return Derivation(None, ())
        found = self.by_rules(term)
        if isinstance(term, Question) and term.name in PEAKS and not is_open:
            start = next((i for i, step in enumerate(found.steps) if step.rule == "Score equation"), None)
            if start is not None and (written := self._written(write_integral, term)):
                return replace(found, steps=(*written[0].steps, *found.steps[start:]))
        elif isinstance(term, Question) and (found.closed is None or _is_unwieldy(found.steps)):
            if written := written if is_open else self._written(write_integral, term):
                return replace(found, steps=_ending_in(written[0].steps, found.closed))
        return found

    def pair(self, first: Term, second: Term) -> Pair | None:
        """Their joint density, for drawing."""
        return self._several.pair(self._dirichlets, first, second)

    def _of_tied_unknowns(self, term: Term) -> Derivation:
        """The general rules take none."""
        if min(len(self.model.asks), len(self.model.declarations) - len(self.model.data)) > _MOST_GROUPS_ASKED:
            return Derivation(None, (self._several.in_outline(self._tied),))
        if free_symbols(self.model, term, self._values):
            if (
                isinstance(term, Question)
                and (both := self._several.in_symbols(term))
                and (found := _finished(both[0]))
            ):
                return replace(found, provided=both[1])
        else:
            if not isinstance(term, Question) or (isinstance(term, Compound) and term.name not in ("cov", "corr")):
                return self._piece_by_piece(term)
            if found := _finished(self._several.derive(term)):
                return found
            is_small = len(self.model.declarations) <= _MOST_STATEMENTS  # the question may be of an untied part
            if is_small and not self._is_opaque and (found := _finished(self._written(write_answer, term))):
                return found
        return Derivation(None, (self._several.in_outline(self._tied),))

    def _piece_by_piece(self, term: Term) -> Derivation:
        """An expression in questions. A step that two of them share is shown once.

        The steps of a conditional one are left out, since they speak of another model.
        """
        whole = term.meaning if isinstance(term, Compound) else term
        found = {question: self.derive(question) for question in _questions_in(whole)}
        own = (step for question, each in found.items() if not isinstance(question, Conditional) for step in each.steps)
        steps = tuple({step.formula(): step for step in own}.values()) or (self._several.in_outline(self._tied),)
        if any(each.closed is None for each in found.values()):
            return Derivation(None, steps)
        closed = folded(substituted(whole, {question: each.closed for question, each in found.items()}))
        page = Page(self.model, [], self._values)
        result = Step("Result", Phrase("Put in what has been found."), term, page.worked(closed)[-1])
        result = replace(result, relation="≈" if _is_rounded(result.right) else "=")
        return Derivation(closed, (*steps, *edited([result], self._several.conditions)))

    def by_rules(self, term: Term) -> Derivation:
        found = self._rules(term).derive(term)
        steps, opening = list(found.steps), []
        page = Page(self.model, self._samples, self._values)
        if any(step.rule == "Conjugate update" for step in steps):
            with page.attempt():
                write_laws(page, term)
                if page.steps and not page.assumed:
                    steps, opening = [step for step in steps if step.rule != "Conjugate update"], page.steps
        return replace(found, steps=(*opening, *edited(steps, page.conditions)))

    def _as_in_a_book(self, question: Term, page: Page, value: Any) -> Derivation | None:
        """The general rules still give a formula its conditions, and a number its simplest form."""
        own = None if value is None else _closed_form(page, value)
        is_formula = bool(free_symbols(self.model, question, self._values))
        if own is not None and not is_formula and (question.is_law or all(map(_is_simplest, flattened(own)))):
            return Derivation(own, _ending_in(page.steps, own))
        is_worked = page.algebra is not None and own is not None  # the general rules have nothing to add
        if is_worked and not question.is_law:
            with page.attempt():
                simpler = mapped(lambda part: calculus.simplified(page, part), own)
                if not is_formula:
                    return Derivation(simpler, _ending_in(page.steps, simpler))
                own = simpler if _length(simpler) < _length(own) else own
        elif own is not None and is_formula and not question.is_law:
            own = mapped(page.shortened, own)
        rules = self._rules(question)
        found = Derivation(None, ()) if question.is_law or (is_worked and is_formula) else rules.derive(question)
        if is_formula and own is not None and (found.closed is None or not rules.has_shown(page.assumed)):
            rules = self._rules(question)
            found = rules.premises(question, own, page.assumed, page.divisors)
        if is_formula and (found.closed is None or not rules.has_shown(page.assumed)):
            return None
        closed = found.closed
        if own is not None and (closed is None or _reads_better(own, closed, is_formula)):
            closed = own
        steps = _ending_in(page.steps, closed)
        if value is None and closed is not None:
            ends = (
                [(Item(question, i), end) for i, end in enumerate(closed)] if question.is_list else [(question, closed)]
            )
            sentence = Phrase("For these parameters the equation can be solved.")
            steps += tuple(edited([Step("Solve", sentence, *pair) for pair in ends], page.conditions))
        return replace(found, closed=closed, steps=steps, equation=None)


def _by_general_rules(model: Model, question: Question) -> Derivation:
    return Deriver(model)._rules(question).derive(question)


def _questions_in(term: Term) -> list[Question]:
    return [term] if isinstance(term, Question) else [each for part in term.parts for each in _questions_in(part)]


def _is_rounded(*terms: Term) -> bool:
    return any(isinstance(part, Rounded) for part in shown_parts(*terms))


def _finished(written: tuple[Page, Any] | None) -> Derivation | None:
    if written is None:
        return None
    closed = None if written[1] is None else _closed_form(*written)
    return Derivation(closed, _ending_in(written[0].steps, closed))


def _is_unwieldy(steps: tuple[Step, ...]) -> bool:
    """Whether the sum or the integral, as it stands, would say more than these steps of the general rules."""
    is_long = len(steps) > _MOST_STEPS or any(len(step.formula()) > _LONGEST_FORMULA for step in steps)
    return is_long or any(step.rule == "Finite sum" for step in steps)


def _reads_better(own: Any, closed: Any, is_formula: bool) -> bool:
    """A formula keeps the book's form unless it simplifies, and a number keeps it if it was multiplied out."""
    parts = list(walk(*flattened(own)))
    roots = [rational(part.parts[0]) for part in parts if is_call(part, "sqrt")]
    is_standardised = any(is_call(part, "Phi", "Phi_inv") for part in parts)
    if is_formula or (
        is_standardised
        and (roots or isinstance(own, list | tuple))
        and all(root is not None and root.q == 1 for root in roots)
    ):
        return _length(own) <= _length(closed) + SLACK
    if any(is_call(part, *_INCOMPLETE) for part in walk(*flattened(closed))) and _length(own) <= 2 * _length(closed):
        return not any(is_call(part, *_INCOMPLETE) for part in parts)
    numbers = [part.value for part in walk(*flattened(closed)) if isinstance(part, Number)]
    is_rational = all(isinstance(term, Number) for term in flattened(closed))
    is_spread = any(each.height_bits() > 16 for each in numbers) or any(is_call(part, "^", "phi") for part in parts)
    return not is_rational and _length(own) < _length(closed) and is_spread


def _length(closed: Any) -> int:
    return sum(len(printing.code(term)) for term in flattened(closed))


def _closed_form(page: Page, value: Any) -> Any:
    """In the model language; None if it holds a sum or an integral."""

    def plain(term: Term) -> Term:
        if isinstance(term := unnamed(term), Number):
            return Number(term.value)
        term = rebuilt(term, plain)
        if (
            is_call(term, "+")
            and len(term.parts) == 2
            and is_number(term.parts[0], 1)
            and is_call(term.parts[1], "neg")
        ):
            if is_call(tail := term.parts[1].parts[0], "Phi"):
                return rebuilt(tail, lambda z: folded(-z))
            if is_call(tail, "+") and len(tail.parts) == 2 and is_number(tail.parts[0], 1):
                return folded(-tail.parts[1])
        if is_call(term, "^") and is_number(term.parts[1], 2):
            base = term.parts[0].parts[0] if is_call(term.parts[0], "neg") else term.parts[0]
            if is_call(base, "/") and is_call(base.parts[1], "sqrt"):
                return folded(base.parts[0] ** 2 / base.parts[1].parts[0])
        if is_call(term, "/") and isinstance(top := term.parts[0], Number) and top.value < 0:
            return -(Number(-top.value) / term.parts[1])
        return term

    if any(isinstance(part, Over | Mean | Question) for part in walk(*flattened(value))):
        return None
    return mapped(lambda term: folded(plain(elementary(page.exact(term)))), value)


def _is_simplest(term: Term) -> bool:
    """Whether the general rules would only spell it the same way."""
    if is_call(term, "+") and len(term.parts) == 2 and is_call(term.parts[1], "neg"):
        return all(is_call(part, "exp") and _is_simplest(part) for part in (term.parts[0], term.parts[1].parts[0]))
    return isinstance(term, Number) or (is_call(term, "Phi", "exp") and isinstance(term.parts[0], Number))


def _ending_in(steps: list[Step], closed: Any) -> tuple[Step, ...]:
    """The last chain goes on to the closed form, if that is short and is not there already."""
    *before, last = steps
    if not isinstance(closed, Term) or last.relation != "=" or not isinstance(last.left, Given):
        return tuple(steps)
    end, text = last.sides[-1], printing.text(closed)
    if _is_rounded(*last.sides) or len(text) > _LONGEST_APPENDED:
        return tuple(steps)
    if not isinstance(last.left.subject, Question) or any(part.asks for part in last.left.subject.parts):
        return tuple(steps)
    if isinstance(end, Number) or is_call(closed, "Phi", *_INCOMPLETE):
        return tuple(steps)
    if len(text) >= len(printing.text(end)) * (0.7 if is_numeric(end) else 1):
        return tuple(steps)
    if len(last.formula()) + len(text) > 150 or text in map(printing.text, last.sides):
        return tuple(steps)
    return (*before, replace(last, further=(*last.further, ("=", closed))))
