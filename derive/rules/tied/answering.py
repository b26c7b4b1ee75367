"""Which derivation a question about tied unknowns gets."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from flint import fmpq

from derive.errors import InputError
from derive.language.model import Model
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.page import NotCovered, Page
from derive.rules.tied.chains import Chain
from derive.rules.tied.closing import write_closed, write_mean
from derive.rules.tied.conjugate_normal import ConjugateNormal
from derive.rules.tied.dirichlet import Cells, dirichlet_of
from derive.rules.tied.forms import ONE
from derive.rules.tied.grouping import stem_of
from derive.rules.tied.joint import BAYES
from derive.rules.tied.linear_model import LinearModel
from derive.rules.tied.marginals import GeneralRules
from derive.rules.tied.networks import Network
from derive.rules.tied.pairs import Pair, pair_of
from derive.rules.tied.preparing import abbreviate, centre, unlog
from derive.rules.tied.provisos import provisos
from derive.rules.tied.reading import Reading
from derive.rules.tied.reducing import MOST_FACTORS, Kept, Reducer
from derive.rules.tied.remainder import Remainder, write_density
from derive.rules.tied.values import Values
from derive.rules.tied.wording import density_of, names
from derive.terms.core import Question, Symbol, Term, Variable
from derive.terms.notation import Label
from derive.terms.vectors import Vector

_MOST_NAMED, _MANY_ROWS = 3, 100
_MOST_NODES = 400  # as of a long chain that no filter takes; each other way would go through them all again
Way = Callable[[Question, Page, Values], Any]  # it writes the steps, and gives the closed form or None


class Written(NamedTuple):
    """`value` is the closed form in the page's letters, or None."""

    page: Page
    value: Any


class Tied:
    """One model's questions share its reading. `general` are the rules for one variable."""

    def __init__(self, model: Model, bound: Mapping[str, fmpq], general: GeneralRules) -> None:
        self.model, self.bound, self.general = model, bound, general

    @cached_property
    def _reducer(self) -> Reducer | None:
        with suppress(NotCovered):
            centre(reading := Reading(self.model))
            unlog(reading)
            return Reducer(reading, self.bound)
        return None

    @cached_property
    def conditions(self) -> list[Term]:
        """What stands after the bar. Where only a few elements of a vector are seen, they are named."""
        model = self.model
        seen = [x.name for x in model.data if isinstance(x, Variable)]
        stems = list(dict.fromkeys(map(stem_of, seen)))
        is_partial = any(isinstance(whole := model.names[stem], Vector) and len(whole) > len(seen) for stem in stems)
        if len(model.observations) > len(seen) or len(stems) > _MOST_NAMED:
            return [Symbol("data")]
        return list(map(Symbol, seen if is_partial and len(seen) <= _MOST_NAMED else stems))

    def _page(self) -> Page:
        page = Page(self.model, [], self.bound)
        page.conditions = list(self.conditions)
        if len(self.model.declarations) > _MANY_ROWS:
            page.has_decimals = True  # finding out would write every row out
        return page

    def _first(self, ways: Iterable[Way], question: Question) -> Written | None:
        for way in ways:
            with suppress(NotCovered, InputError):  # a formula may grow past the limits on terms
                value = way(question, page := self._page(), values := Values(self.bound))
                return Written(page, value if values.is_exact else None)
        return None

    def of_a_dirichlet(self, vectors: list[Vector], question: Question) -> Written | None:
        def write(question: Question, page: Page, values: Values) -> Any:
            return Cells(page, dirichlet_of(page, vectors, question), values).write(question, self.general)

        return self._first([write], question)

    def derive(self, question: Question) -> Written | None:
        return self._first(self._ways(question), question)

    def in_symbols(self, question: Question) -> tuple[Written, tuple[Term, ...]] | None:
        """Only a closed form will do, with its conditions."""
        if len(self.model.declarations) <= MOST_FACTORS and self._reducer and (written := self.derive(question)):
            with suppress(NotCovered):
                return None if written.value is None else (written, provisos(written.page, self._reducer.reading))
        return None

    def in_outline(self, tied: list[Variable]) -> Step:
        """Where the joint density is too long to write out, or is of a kind that is not read here."""
        page, unknowns = self._page(), names(tied)[:_MOST_NAMED]
        unknowns += [Label(ONE, "...")] * (len(unknowns) < len(names(tied)))
        right = density_of(page, ONE, unknowns) * density_of(page, ONE, page.conditions, unknowns)
        words = "The observations tie the unknowns together, and each is summed or integrated out of this in turn."
        return Step(BAYES, Phrase(words), density_of(page, ONE, unknowns, page.conditions), right, "∝")

    def pair(self, dirichlets: list[Vector], first: Term, second: Term) -> Pair | None:
        question, page, values = Question("joint_mode", first, second), self._page(), Values(self.bound)
        with suppress(NotCovered):
            return Cells(page, dirichlet_of(page, dirichlets, question), values).pair(first, second)
        if reducer := self._reducer:
            for kept in self._choices(question):
                with suppress(NotCovered):
                    return pair_of(reducer.reduced(self._page(), values, question, kept), first, second)
        return None

    def _choices(self, question: Question) -> list[Kept]:
        with suppress(NotCovered):
            return self._reducer.choices(question) if self._reducer else []
        return []

    def _ways(self, question: Question) -> Iterator[Way]:
        """Closed forms come first. Then as much is taken out as still lets the question be put as an integral."""
        yield lambda question, page, values: Network(page, question, values).write(question)
        if reducer := self._reducer:
            yield partial(self._chain, reducer)
            if len(reducer.reading.nodes) > _MOST_NODES:
                return
            yield partial(self._conjugate_normal, reducer)
            for kept in [Kept()] if question.is_law else self._choices(question):
                yield partial(self._reduced, reducer, kept)
                if question.name == "evidence" and not kept:
                    yield partial(_normal_evidence, reducer)
            if not question.is_law:
                yield partial(_density_alone, reducer)

    def _chain(self, reducer: Reducer, question: Question, page: Page, values: Values) -> Any:
        chain = Chain(joint := reducer.joint(page, values, question))
        chain.write_filter()
        if question.name == "evidence":
            return chain.write_evidence(page.given(question))
        return write_closed(joint, question, self.general)

    def _conjugate_normal(self, reducer: Reducer, question: Question, page: Page, values: Values) -> Any:
        design = reducer.design(joint := reducer.joint(page, values, question))
        if not design.shares_a_scale or not (design.is_small or question.is_law):
            raise NotCovered
        return ConjugateNormal(joint, design).write(question, self.general)

    def _reduced(self, reducer: Reducer, kept: Kept, question: Question, page: Page, values: Values) -> Any:
        joint = reducer.reduced(page, values, question, kept)
        if not joint.unknowns:
            joint.catch_up()
            return write_closed(joint, question, self.general)
        if question.name == "mean" and not joint.put_off:
            with page.attempt():
                return write_mean(joint, question)
        if question.is_law or (question.name == "evidence" and not joint.keeps_constants):
            raise NotCovered
        abbreviate(joint)
        write_density(joint, whole=question.name == "evidence")
        joint.catch_up()
        Remainder(joint).write(question)
        return None


def _normal_evidence(reducer: Reducer, question: Question, page: Page, values: Values) -> Term:
    design = reducer.design(joint := reducer.joint(page, values, question))
    if design.others or design.flats or not (design.has_known_variances and design.is_small):
        raise NotCovered
    (model := LinearModel(joint, design)).take_out(True)
    return model.write_evidence(page.given(question))


def _density_alone(reducer: Reducer, question: Question, page: Page, values: Values) -> None:
    if (joint := reducer.reduced(page, values, question, Kept())).unknowns:
        abbreviate(joint)
        write_density(joint)
    joint.catch_up()
