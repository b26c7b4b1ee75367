"""A model: its variables, what was observed, and the questions asked. The parser builds one, and so can a program."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

from flint import fmpq

from derive.errors import InputError, Place
from derive.families.family import Distribution
from derive.language.claims import Printed, printed
from derive.language.tokens import plain
from derive.terms import printing
from derive.terms.core import Call, Conditional, Named, Number, Symbol, Term, Value, Variable, as_term, walk


class Declaration(NamedTuple):
    variable: Variable
    law: Distribution
    place: Place | None


class Observation(NamedTuple):
    """An event or, with `values`, independent draws of a variable."""

    subject: Term
    values: tuple[Term, ...] | None
    place: Place | None


class Ask(NamedTuple):
    term: Term
    text: str
    claim: Printed | None = None
    place: Place | None = None


@dataclass(eq=False)
class Model:
    """Every question is conditional on every observation, whatever their order."""

    names: dict[str, object] = field(default_factory=dict)
    declarations: dict[Term, Declaration] = field(default_factory=dict)
    observations: list[Observation] = field(default_factory=list)
    asks: list[Ask] = field(default_factory=list)
    data: dict[Term, tuple[Term, ...]] = field(default_factory=dict)

    def copy(self) -> "Model":
        """One that later statements do not reach."""
        return Model(*(copy(getattr(self, each.name)) for each in fields(self)))

    def unobserved(self) -> "Model":
        return replace(self.copy(), observations=[], data={})

    def supposing(self, question: Conditional) -> "Model":
        """The model that a conditional question is about."""
        if question.event is None:
            return self.unobserved()
        model = self.copy()
        for event in _conjuncts(question.event):
            subject, value = event.parts if isinstance(event, Call) and event.name == "==" else (event, event)
            subject, value = (value, subject) if isinstance(value, Variable) else (subject, value)
            if isinstance(subject, Variable) and not value.random and subject not in model.data:
                model.observe(subject, value)
            else:
                model.observe(event)
        return model

    def bind(self, name: str, meaning: object) -> None:
        if not (name := plain(name)).isidentifier():
            raise InputError(f"{name!r} cannot be a name")
        if name in self.names:
            raise InputError(f"{name} is already defined", mend="Give this one another name.")
        self.names[name] = meaning

    def symbol(self, name: str, lower: Value | None = None, upper: Value | None = None) -> Symbol:
        """A free symbol, strictly between its bounds. Answers are then formulas in it."""
        if name in ("pi", "inf"):
            raise InputError(f"a formula could not tell the symbol {name} from the constant")
        low, high = (None if bound is None else _rational(as_term(bound)) for bound in (lower, upper))
        if low is not None and high is not None and low >= high:
            raise InputError(f"no value of {name} lies between these bounds")
        self.bind(name, symbol := Symbol(name, low, high))
        return symbol

    def define(self, name: str, value: Value) -> Named:
        """A named constant, or a transform of variables."""
        self.bind(name, named := Named(name, as_term(value)))
        return named

    def random(self, name: str, law: Distribution, place: Place | None = None) -> Variable:
        if not isinstance(law, Distribution):
            mend = f"For a constant or a transform, write {name} = ..."
            raise InputError("`~` needs a distribution on its right", mend=mend)
        self._own(law.terms, "a distribution")
        self.bind(name, variable := Variable(name))
        self.declarations[variable] = Declaration(variable, law, place)
        return variable

    def observe(self, subject: Term, values: Value | Iterable[Value] | None = None, place: Place | None = None) -> None:
        """An event; or a variable with its value, or with a list of independent repeats."""
        if values is None:
            if not subject.is_event:
                raise InputError("`observe` needs a value or an event", mend="Write observe y = 1, or observe y > 0.")
            self._own([subject], "an observation")
            self.observations += [Observation(event, None, place) for event in _separate(subject)]
            return
        terms = tuple(map(as_term, values if isinstance(values, Iterable) else [values]))
        self._own([subject, *terms], "an observation")
        if not isinstance(subject, Variable):
            mend = "Observe the variable itself, or an event such as a < x < b."
            raise InputError("only a variable declared with `~` can be given a value", mend=mend)
        if not terms or any(term.random for term in terms):
            raise InputError("an observation needs at least one value, and its values must be constants")
        if subject in self.data:
            mend = f"For independent repeats, write one list: observe {subject.name} = [..., ...]."
            raise InputError(f"{subject.name} is already observed", mend=mend)
        self.data[subject] = terms
        self.observations.append(Observation(subject, terms, place))

    def ask(self, question: Value, about: object = None) -> None:
        """`about` is a printed value to check at its own precision: a string such as "0.6808", or lists of them."""
        term = as_term(question)
        self._own([term])
        self.asks.append(checked(Ask(term, printing.code(term), None if about is None else printed(about))))

    def _own(self, terms: Iterable[Term], what: str | None = None) -> None:
        for term in walk(*(term for term in terms if term.random or term.asks)):
            if what and term.asks:
                raise InputError(f"{what} cannot depend on a question, since every question depends on the whole model")
            if isinstance(term, Variable) and term not in self.declarations:
                raise InputError(f"{term.name} is a variable of another model")


def _conjuncts(event: Term) -> list[Term]:
    if isinstance(event, Call) and event.name == "and":
        return [each for part in event.parts for each in _conjuncts(part)]
    return [event]


def _separate(event: Term) -> list[Term]:
    """Events joined by `and` are several observations, if no two share a variable. One may guard another that does."""
    parts = _conjuncts(event)
    held = [term for part in parts for term in walk(part) if isinstance(term, Variable)]
    return parts if len(set(held)) == len(held) else [event]


def checked(ask: Ask) -> Ask:
    """A question must stand for a number."""
    if ask.term.is_event:
        raise InputError("an event is not a number", mend=f"Ask for P({ask.text}), or write observe {ask.text}.")
    if ask.term.random:
        raise InputError("this is random, and so not a number", mend=f"Ask for a summary, such as mean({ask.text}).")
    return ask


def _rational(term: Term) -> fmpq:
    if not isinstance(term, Number):
        raise InputError("the bound of a symbol must be a plain number")
    return term.value
