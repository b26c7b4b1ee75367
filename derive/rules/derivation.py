"""From a question to its closed form and steps: as a book derives it where one does, and else by the general rules."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from flint import fmpq

from derive.errors import InputError
from derive.language.model import Model
from derive.rules.answering import Derivation, Questions
from derive.rules.editing import edited
from derive.rules.obstacles import is_out_of_reach
from derive.rules.premises import free_symbols
from derive.rules.samples import Sample, samples
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import is_numeric, shown_parts
from derive.rules.textbook.integral import write_integral
from derive.rules.textbook.page import NotCovered, Page, conditions_of
from derive.rules.textbook.summaries import write_answer, write_laws
from derive.rules.workspace import Workspace
from derive.terms import printing
from derive.terms.arithmetic import elementary, folded, is_call, is_number, rebuilt, unnamed
from derive.terms.core import Conditional, Number, Question, Symbol, Term, Variable, walk
from derive.terms.notation import Given, Item, Label, Mean, Over, Rounded
from verify import flattened, mapped

__all__ = ["Derivation", "Deriver", "concluded", "not_finite", "withdrawn"]

_LONGEST_APPENDED = 40  # characters of a closed form that is put at the end of the last step
_MOST_UNKNOWNS, _MOST_ROWS = 200, 3000  # of a model with tied unknowns that the rules will write out
_OPAQUE = "The value is a sum or an integral against the densities and masses that the model declares."
_TIED = (
    "The observations tie unknowns such as {} and {} together. Their joint density is the product of the priors and"
    " the likelihood, and each is summed or integrated out in turn."
)


def not_finite(term: Term, value: object, attempt: Derivation) -> Derivation:
    """For a number, the rules take every mean to exist. If the verifier proves otherwise, their steps are void."""
    if isinstance(value, list):
        return Derivation(None, attempt.steps)
    sentence = "The value is unbounded: a tail falls no faster than 1/x, or a range or a density has no upper bound."
    if value == "undefined":
        sentence = "The value does not exist: it would set one infinite quantity against another, or divide by zero."
    term = term.question if isinstance(term, Conditional) else term
    return Derivation(None, (Step("Divergence", Phrase(sentence), term, Label(term, str(value))),))


def withdrawn(term: Term) -> Derivation:
    """In place of one whose closed form could not be held against the verifier."""
    term = term.question if isinstance(term, Conditional) else term
    sentence = "The closed form that was found cancels too badly to be checked, so the value is computed numerically."
    return Derivation(None, (Step("Numerical value", Phrase(sentence), term, term),))


def concluded(found: Derivation, exact: Any) -> Derivation:
    """For a number. `exact` is its value if the verifier has found it to be rational."""
    if found.closed is not None:
        return found
    words = "No closed form was found, so the value is computed numerically."
    if exact is not None:
        words = f"Exact arithmetic gives {', '.join('{}' for _ in flattened(exact))}."
    *steps, last = found.steps
    last = replace(
        last, sentence=last.sentence.then(Phrase(words, tuple(flattened(exact)) if exact is not None else ()))
    )
    return replace(found, closed=exact, steps=(*steps, last))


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
    def _shared(self) -> Questions:
        return Questions(self.model, self._samples, self._values, Workspace(), self.derive)

    def _rules(self, term: Term) -> Questions:
        """Work done under one formula's conditions serves no other."""
        if free_symbols(self.model, term, self._values):
            return Questions(self.model, self._samples, self._values, Workspace(free_symbols=True), self.derive)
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
        if term.asks and _is_huge(self.model) and self._tied:
            is_a_number = type(term) is Question and not (term.is_list or term.is_law)
            meaning = Given(term, [Symbol("data")]) if is_a_number else term
            return Derivation(None, (Step("Several unknowns", Phrase(_TIED, tuple(self._tied[:2])), term, meaning),))
        if term.asks and any(part.opaque for each in self.model.declarations.values() for part in each.law.components):
            if term.is_law:
                return Derivation(None, ())
            return Derivation(None, (Step("Definition", Phrase(_OPAQUE), term, term),))
        if term.asks and self._tied:
            written = self._written(write_answer, term) if isinstance(term, Question) else None
            if written and written[1] is not None and not free_symbols(self.model, term, self._values):
                own = _closed_form(*written)  # the general rules take no tied unknowns
                return Derivation(own, _ending_in(written[0].steps, own))
            is_a_number = type(term) is Question and not (term.is_list or term.is_law)
            meaning = Given(term, conditions_of(self.model, self._samples)) if is_a_number else term
            return Derivation(None, (Step("Several unknowns", Phrase(_TIED, tuple(self._tied[:2])), term, meaning),))
        if not isinstance(term, Question):
            return self.by_rules(term)
        if is_out_of_reach(self.model, self._samples, term) and (written := self._written(write_integral, term)):
            return Derivation(None, tuple(written[0].steps))
        if (written := self._written(write_answer, term)) and (found := self._as_in_a_book(term, *written)):
            return found
        if term.is_law:
            return Derivation(None, ())
        found = self.by_rules(term)
        if found.closed is None and (written := self._written(write_integral, term)):
            return replace(found, steps=tuple(written[0].steps))
        return found

    def by_rules(self, term: Term) -> Derivation:
        found = self._rules(term).derive(term)
        steps, opening = list(found.steps), []
        page = Page(self.model, self._samples, self._values)
        if any(step.rule == "Conjugate update" for step in steps):
            with suppress(NotCovered), page.tentatively():
                write_laws(page, term)
                if page.steps and not page.assumed:
                    steps, opening = [step for step in steps if step.rule != "Conjugate update"], page.steps
        return replace(found, steps=(*opening, *edited(steps, page.conditions)))

    def _as_in_a_book(self, question: Question, page: Page, value: Any) -> Derivation | None:
        """The general rules still give a formula its conditions, and a number its simplest form."""
        own = None if value is None else _closed_form(page, value)
        is_formula = bool(free_symbols(self.model, question, self._values))
        if own is not None and not is_formula and (question.is_law or all(map(_is_simplest, flattened(own)))):
            return Derivation(own, _ending_in(page.steps, own))
        rules = self._rules(question)
        found = Derivation(None, ()) if question.is_law else rules.derive(question)
        if is_formula and found.closed is None and own is not None:
            rules = self._rules(question)
            found = rules.premises(question, own, page.assumed)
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


def _is_huge(model: Model) -> bool:
    return len(model.data) > _MOST_ROWS or len(model.declarations) - len(model.data) > _MOST_UNKNOWNS


def _reads_better(own: Any, closed: Any, is_formula: bool) -> bool:
    """A formula keeps the book's form unless it simplifies, and a number keeps it if it was multiplied out."""
    if is_formula:
        return _length(own) <= _length(closed) + 8
    numbers = [part.value for part in walk(*flattened(closed)) if isinstance(part, Number)]
    is_rational = all(isinstance(term, Number) for term in flattened(closed))
    return not is_rational and _length(own) < _length(closed) and any(each.height_bits() > 16 for each in numbers)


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
        return term

    if any(isinstance(part, Over | Mean) for part in walk(*flattened(value))):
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
    if any(isinstance(part, Rounded) for part in shown_parts(*last.sides)) or len(text) > _LONGEST_APPENDED:
        return tuple(steps)
    if not isinstance(last.left.subject, Question) or any(part.asks for part in last.left.subject.parts):
        return tuple(steps)
    if isinstance(end, Number) or is_call(closed, "Phi", "betainc", "gammainc", "gammainc_upper"):
        return tuple(steps)
    if len(text) >= len(printing.text(end)) * (0.7 if is_numeric(end) else 1):
        return tuple(steps)
    if len(last.formula()) + len(text) > 150 or text in map(printing.text, last.sides):
        return tuple(steps)
    return (*before, replace(last, further=(*last.further, ("=", closed))))
