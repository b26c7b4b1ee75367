"""From a question to its closed form and steps: as a book derives it where one does, and else by the general rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flint import fmpq

from derive.errors import InputError
from derive.language.model import Model
from derive.rules.closed_forms import closed_form, is_simplest, length, reads_better
from derive.rules.editing import edited
from derive.rules.endings import agreeing, ending_in, is_rounded
from derive.rules.numerals import in_one_style
from derive.rules.obstacles import is_out_of_reach
from derive.rules.samples import Sample, samples
from derive.rules.steps import Derivation, Phrase, Step
from derive.rules.symbols import free_symbols, model_terms
from derive.rules.textbook import calculus
from derive.rules.textbook.evident import needs_no_condition
from derive.rules.textbook.integral import PEAKS, QUESTIONS, write_integral
from derive.rules.textbook.masses import with_atoms
from derive.rules.textbook.mixtures import of_models
from derive.rules.textbook.page import NotCovered, Page
from derive.rules.textbook.placement import placed_law
from derive.rules.textbook.summaries import write_answer, write_laws
from derive.terms.arithmetic import (
    folded,
    substituted,
)
from derive.terms.core import (
    Compound,
    Conditional,
    Question,
    Term,
    Variable,
    walk,
)
from derive.terms.lettering import respell_squares
from derive.terms.notation import Item
from derive.terms.vectors import Vector
from verify import flattened, mapped

if TYPE_CHECKING:
    from derive.rules.answering import Questions
    from derive.rules.tied.answering import Tied
    from derive.rules.tied.pairs import Pair

__all__ = ["Derivation", "Deriver"]

_MOST_STEPS, _LONGEST_FORMULA = 11, 170
_MOST_STATEMENTS = 200
_MOST_GROUPS_ASKED = 200  # each one's derivation would take several times as long as its proof
_OPAQUE = "The value is a sum or an integral against the densities and masses that the model declares."


class Deriver:
    """One model's questions share its symbols and its conjugate updates, unless they are asked in free symbols."""

    def __init__(self, model: Model, values: Mapping[str, fmpq] | None = None) -> None:
        self.model, self._values = model, values or {}
        respell_squares(model.names)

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
        events = [seen.subject for seen in self.model.observations if seen.values is None]
        if any(part in self.model.data for part in walk(*events)):  # a page would take that value for an unknown
            return None
        with suppress(NotCovered, InputError):  # a formula may grow past the limits on terms
            page = Page(self.model, self._samples, self._values)
            value = write(page, term)
            return (page, value) if page.steps else None  # a value that is merely read off leaves no step
        return None

    def has_only_an_integral(self, term: Term) -> bool:
        """Whether that can be seen without deriving anything."""
        if type(term) is not Question or term.name not in QUESTIONS or free_symbols(self.model, term, self._values):
            return False
        return not self._tied and is_out_of_reach(self.model, self._samples, term)

    def derive(self, term: Term) -> Derivation:
        found = self._derived(term)
        if self._tied or self._dirichlets or len(self.model.declarations) > _MOST_STATEMENTS:
            return found
        return agreeing(in_one_style(found, [*model_terms(self.model), term]), term)

    def _derived(self, term: Term) -> Derivation:
        """The steps of a conditional question speak of the model in which its event was observed."""
        if isinstance(term, Conditional):
            return Deriver(self.model.supposing(term), self._values)._derived(term.question)
        if isinstance(term, Question) and self._dirichlets and not free_symbols(self.model, term, self._values):
            if found := _finished(self._several.of_a_dirichlet(self._dirichlets, term)):
                return found
        if term.asks and self._tied:
            return self._of_tied_unknowns(term)
        if term.asks and self._is_opaque:
            return self._of_opaque_laws(term)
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
            if start is None and found.closed is None and found.steps and found.steps[-1].rule == "Definition":
                start = -1
            if start is not None and (written := self._written(write_integral, term)):
                return replace(found, steps=(*written[0].steps, *found.steps[start:]))
        elif isinstance(term, Question) and (found.closed is None or _is_unwieldy(found.steps)):
            if written := written if is_open else self._written(write_integral, term):
                return replace(found, steps=ending_in(written[0].steps, found.closed))
        return found

    def _of_opaque_laws(self, term: Term) -> Derivation:
        """The general rules take none."""
        if term.is_law:
            return _finished(self._written(placed_law, term)) or Derivation(None, ())
        if written := self._written(lambda page, _: with_atoms(page), term):
            found = Deriver(written[1], self._values)._derived(term)
            return replace(found, steps=(*written[0].steps, *found.steps))
        if isinstance(term, Question) and term.name not in PEAKS and (written := self._written(write_integral, term)):
            return Derivation(None, tuple(written[0].steps))
        return Derivation(None, (Step("Definition", Phrase(_OPAQUE), term, term),))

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
            is_small = len(self.model.declarations) <= _MOST_STATEMENTS and not self._is_opaque
            if is_small and (found := _finished(self._written(of_models, term))):
                return found
            if not isinstance(term, Question) or (isinstance(term, Compound) and term.name not in ("cov", "corr")):
                return self._piece_by_piece(term)
            if found := _finished(self._several.derive(term)):
                return found
            if is_small and (found := _finished(self._written(write_answer, term))):  # it may be of an untied part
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
        result = replace(result, relation="≈" if is_rounded(result.right) else "=")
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
        own = None if value is None else closed_form(page, value)
        is_formula = bool(free_symbols(self.model, question, self._values))
        if own is not None and not is_formula and (question.is_law or all(map(is_simplest, flattened(own)))):
            return Derivation(own, ending_in(page.steps, own))
        is_worked = page.algebra is not None and own is not None  # the general rules have nothing to add
        if is_worked and not question.is_law:
            with page.attempt():
                simpler = mapped(lambda part: calculus.simplified(page, part), own)
                if not is_formula:
                    return Derivation(simpler, ending_in(page.steps, simpler))
                own = simpler if length(simpler) < length(own) else own
        elif own is not None and is_formula and not question.is_law:
            own = mapped(page.shortened, own)
        if is_formula and own is not None and not (page.assumed or page.divisors):
            if needs_no_condition(self.model, question):
                return Derivation(own, ending_in(page.steps, own))
        rules = self._rules(question)
        found = Derivation(None, ()) if question.is_law or (is_worked and is_formula) else rules.derive(question)
        if is_formula and own is not None and (found.closed is None or not rules.has_shown(page.assumed)):
            rules = self._rules(question)
            found = rules.premises(question, own, page.assumed, page.divisors)
        if is_formula and (found.closed is None or not rules.has_shown(page.assumed)):
            return None
        closed = found.closed
        if own is not None and (closed is None or reads_better(own, closed, is_formula)):
            closed = own
        steps = ending_in(page.steps, closed)
        if value is None and closed is not None:
            ends = (
                [(Item(question, i), end) for i, end in enumerate(closed)] if question.is_list else [(question, closed)]
            )
            sentence = Phrase("For these parameters the equation can be solved.")
            steps = steps[: len(steps) - is_rounded(*steps[-1].sides)]  # the decimals of its roots
            steps += tuple(edited([Step("Solve", sentence, *pair) for pair in ends], page.conditions))
        return replace(found, closed=closed, steps=steps, equation=None)


def _by_general_rules(model: Model, question: Question) -> Derivation:
    return Deriver(model)._rules(question).derive(question)


def _questions_in(term: Term) -> list[Question]:
    return [term] if isinstance(term, Question) else [each for part in term.parts for each in _questions_in(part)]


def _finished(written: tuple[Page, Any] | None) -> Derivation | None:
    if written is None or not written[0].steps:
        return None
    closed = None if written[1] is None else closed_form(*written)
    return Derivation(closed, ending_in(written[0].steps, closed))


def _is_unwieldy(steps: Sequence[Step]) -> bool:
    """Whether the sum or the integral, as it stands, would say more than these steps of the general rules."""
    is_long = len(steps) > _MOST_STEPS or any(len(step.formula()) > _LONGEST_FORMULA for step in steps)
    return is_long or any(step.rule == "Finite sum" for step in steps)
