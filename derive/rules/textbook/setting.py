"""What the statements of a derivation are conditional on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any

from derive.families.family import Distribution
from derive.language.model import Model
from derive.rules.samples import Sample, samples
from derive.rules.textbook.figures import as_typed
from derive.terms import printing
from derive.terms.arithmetic import folded, substituted
from derive.terms.core import Conditional, Question, Symbol, Term, Variable, walk
from derive.terms.notation import DATA_ALONE, Given, figure

_MOST_NAMED = 3  # of the things that a statement is conditional on


def conditions_of(model: Model, observed: Sequence[Sample]) -> list[Term]:
    """What stands after the bar: the names of the data, and the events that were observed.

    A variable that is no evidence about another is a supposition, and stands there with its value.
    """
    events = [seen.subject for seen in model.observations if seen.values is None]
    names: list[Term] = []
    for sample in observed:
        if len(sample.rows) >= _MOST_NAMED:
            names.append(Symbol(sample.name))
            continue
        for y, _, (value, *more), _ in sample.rows:
            law = model.declarations[y].law
            is_evidence = more or (any(term.random for term in law.terms) and not _is_only_a_part(law))
            names.append(y if is_evidence else y == as_typed(value))
    events = list(map(as_typed, events))
    return names + events if len(names + events) <= _MOST_NAMED else [Symbol("data")]


def _is_only_a_part(law: Distribution) -> bool:
    """Whether it turns on nothing but the earlier elements of its vector."""
    return law.whole is not None and not any(term.random for term in law.whole.terms)


def supposed_model(model: Model, event: Term | None) -> Model:
    if event is DATA_ALONE:
        return replace(model.copy(), observations=[seen for seen in model.observations if seen.values is not None])
    return model.supposing(Conditional(Question("evidence"), event))


class Setting:
    def __init__(self, model: Model, observed: list[Sample]) -> None:
        self.model, self.samples = model, observed
        self.events = [seen.subject for seen in model.observations if seen.values is None]
        self.conditions = conditions_of(model, observed)
        self.suppositions: tuple[Term | None, ...] = ()
        self.laws: dict[Term, Any] = {}  # each quantity whose law has been found
        self.found: dict[str, Any] = {}  # and each question that has been answered

    @contextmanager
    def supposing(self, event: Term | None) -> Iterator[None]:
        """As if the event were observed too; or, with `DATA_ALONE`, no event; or, with None, nothing at all."""
        if (key := f"supposing {'' if event is None else printing.code(event)}") not in self.found:
            model = supposed_model(self.model, event)
            self.found[key] = vars(Setting(model, samples(model))) | {"suppositions": (*self.suppositions, event)}
        supposed = {
            name: copy(value) if name in ("laws", "found") else value for name, value in self.found[key].items()
        }
        before = {key: vars(self)[key] for key in supposed}
        vars(self).update(supposed)
        try:
            yield
        finally:
            after = {name: vars(self)[name] for name in supposed}
            vars(self).update(before)
            self.found[key] = after

    def given(self, subject: Term) -> Term:
        return Given(as_typed(subject), self.conditions, self.suppositions)

    def key(self, question: Term) -> str:
        return printing.code(question)

    def with_data(self, term: Term) -> Term:
        """A variable that was observed once stands for its value."""
        data = self.model.data
        seen: dict[Term, Term] = {
            x: as_typed(data[x][0]) for x in walk(term) if isinstance(x, Variable) and len(data.get(x, ())) == 1
        }
        return folded(substituted(term, seen), figure) if seen else term

    def law(self, x: Term) -> Distribution:
        """As declared, given the parents that were observed."""
        law = self.model.declarations[x].law
        if not (self.model.data and any(term.random for term in law.terms)):
            return law
        parts = (
            part._replace(weight=self.with_data(part.weight), arguments=tuple(map(self.with_data, part.arguments)))
            for part in law.components
        )
        return Distribution(tuple(parts), law.rules, law.weighted)
