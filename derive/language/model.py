"""A model: its variables, what was observed, and the questions asked. The parser builds one, and so can a program."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, overload

from flint import fmpq

from derive.errors import InputError, Place
from derive.families.family import Distribution
from derive.families.vectors import VectorLaw
from derive.language.claims import Printed, printed
from derive.language.data import Datum, Values, datum, is_missing, item, read_data
from derive.language.elements import by_index, in_order, is_list
from derive.language.repeated import RowLaw
from derive.language.tokens import plain
from derive.terms import printing
from derive.terms.columns import NamedRow
from derive.terms.core import Call, Conditional, Named, Number, Symbol, Term, Value, Variable, as_term, walk
from derive.terms.vectors import Index, Vector, element_name, stem_and_index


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
    data: dict[Term, tuple[Term, ...]] = field(default_factory=dict)  # the values of the observed variables
    given: dict[str, Datum] = field(default_factory=dict)  # what a data file holds

    def copy(self) -> "Model":
        """One that later statements do not reach."""
        other = Model(*(copy(getattr(self, each.name)) for each in fields(self)))
        other.names |= {name: copy(each) for name, each in self.names.items() if isinstance(each, Vector)}
        return other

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

    def tied(self) -> list[Variable]:
        """The unknowns behind the first observed variable that has several."""
        for observed in self.data if len(self.declarations) > len(self.data) + 1 else ():
            found, pending = dict[Variable, None](), [observed]
            while pending:
                for term in walk(*(term for term in self.declarations[pending.pop()].law.terms if term.random)):
                    if isinstance(term, Variable) and term not in self.data and term not in found:
                        found[term] = None
                        pending.append(term)
            if len(found) > 1:
                return list(found)
        return []

    def bind(self, name: str, meaning: object) -> None:
        """A name with an index, such as theta[1], is one element of a vector."""
        stem, index = stem_and_index(plain(name))
        if not stem.isidentifier():
            raise InputError(f"{name!r} cannot be a name")
        name = element_name(stem, index) if index else stem
        vector = self.names.get(stem, Vector(stem))
        if name in self.names or not isinstance(vector, Vector):
            mend = "Give this one another name."
            raise InputError(f"{name if name in self.names else stem} is already defined", mend=mend)
        if stem in self.given and not isinstance(meaning, Variable):
            raise InputError(f"{stem} is already defined, by the data", mend="Give this one another name.")
        if index:
            if min(index) < 1:
                raise InputError(f"{name} is out of range", mend="Indices start at 1.")
            if not isinstance(meaning, Term) or len(next(iter(vector.elements), index)) != len(index):
                raise InputError(f"each element of {stem} must be one number or variable, with as many indices")
            vector.elements[index], vector.shares = meaning, None
            self.names[stem] = vector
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

    def read(self, data: Any) -> Mapping[str, Any]:
        """Take data, as `parse` does. Its names are returned, each with a number or a vector indexed from 1."""
        self.given = {**self.given, **(found := read_data(data))}
        return Values(found)

    @overload
    def define(self, name: str, value: Value) -> Named: ...

    @overload
    def define(self, name: str, value: Iterable[Any]) -> Vector: ...

    def define(self, name: str, value: Any) -> Named | Vector:
        """A named constant, or a transform of variables; or, from a list of them, a vector."""
        if is_list(value):
            return self._each(name, value, self.define)
        self.bind(name, named := Named(name, as_term(value)))
        return named

    @overload
    def random(self, name: str, law: Distribution, place: Place | None = None) -> Variable: ...

    @overload
    def random(self, name: str, law: VectorLaw | Iterable[Any], place: Place | None = None) -> Vector: ...

    def random(self, name: str, law: Any, place: Place | None = None) -> Variable | Vector:
        """A list of distributions gives a vector, indexed from 1. A generator may use the elements before its own."""
        if is_list(law) and not isinstance(law, VectorLaw) and place is None:
            return self._each(name, law, self.random)
        if isinstance(law, VectorLaw):
            return self._random_vector(name, law, place)
        if not isinstance(law, Distribution):
            mend = f"For a constant or a transform, write {name} = ..."
            raise InputError("`~` needs a distribution on its right", mend=mend)
        self._own(law.terms, "a distribution")
        self.bind(name, variable := Variable(name))
        self.declarations[variable] = Declaration(variable, law, place)
        return variable

    def _each(self, stem: str, values: Iterable[Any], bind: Callable[[str, Any], object], row: Index = ()) -> Vector:
        for k, value in enumerate(values, 1):
            if is_list(value):
                self._each(stem, value, bind, (*row, k))
            else:
                bind(element_name(stem, (*row, k)), value)
        if not isinstance(vector := self.names.get(plain(stem)), Vector):
            raise InputError(f"{stem} needs at least one element")
        return vector

    def define_rows(self, names: Sequence[str], template: Term) -> None:
        """One name for each row of a term with columns."""
        for row, name in enumerate(names):
            self.bind(name, NamedRow(name, template, row))

    def random_rows(self, variables: Sequence[Variable], template: Distribution, place: Place | None) -> None:
        """One variable for each row of a distribution with columns."""
        self._own(template.terms, "a distribution")
        for row, variable in enumerate(variables):
            self.bind(variable.name, variable)
            self.declarations[variable] = Declaration(variable, RowLaw(template, row), place)

    def _random_vector(self, name: str, law: VectorLaw, place: Place | None) -> Vector:
        if (name := plain(name)) in self.names or not name.isidentifier():
            cause = f"{name} is already defined" if name in self.names else f"a vector needs a plain name, not {name}"
            raise InputError(cause, mend="Give this one another name.")
        drawn: list[Term] = []

        def draw(each: Distribution) -> Term:
            drawn.append(self.random(element_name(name + "_share" * law.of_shares, [len(drawn) + 1]), each, place))
            return drawn[-1]

        law.chain(draw)
        for k in range(len(drawn) + 1) if law.of_shares else ():
            factors = [*(1 - share for share in drawn[:k]), *drawn[k : k + 1]]
            self.define(element_name(name, [k + 1]), Call("*", *factors) if factors[1:] else factors[0])
        vector = self.names[name]
        assert isinstance(vector, Vector)
        vector.shares = drawn if law.of_shares else None
        return vector

    def observe_data(self, subject: Variable | Vector, place: Place | None = None) -> None:
        """Give it the values that the data has under its name."""
        stem, index = stem_and_index(subject.name)
        values = item(datum(self.given, stem), stem, index)
        for element, own in by_index(subject, values) if isinstance(subject, Vector) else [(subject, values)]:
            self.observe(element, own, place)

    def require_observed(self) -> None:
        """A variable that has data and is never observed would give the prior by mistake."""
        if not self.given:
            return
        seen = set(walk(*(each.subject for each in self.observations)))
        for variable, _, place in self.declarations.values():
            if variable in seen:
                continue
            stem, index = stem_and_index(variable.name)
            if stem in self.given and not (index and isinstance(own := self.given[stem], list) and index[0] > len(own)):
                mend = f"Write observe {stem} or, if it is not what the data holds, give it another name."
                raise InputError(f"the data has {stem}, but {variable.name} is never observed", place, mend)

    def observe(
        self, subject: Term | Vector, values: Value | Iterable[Value] | None = None, place: Place | None = None
    ) -> None:
        """An event; a variable with its value, or with a list of independent repeats; or a vector with its values.

        Without values, a variable or a vector takes those that the data has under its name.
        """
        if values is None and isinstance(subject, Variable | Vector):
            if (stem := stem_and_index(subject.name)[0]) in self.given:
                self.observe_data(subject, place)
                return
            if isinstance(subject, Vector):
                raise InputError(f"there is no data for {stem}", mend=f"Write observe {stem} = [...], or give --data.")
        if isinstance(subject, Vector):
            for element, own in in_order(subject, values):
                self.observe(element, own, place)
            return
        if values is None:
            if not subject.is_event:
                raise InputError(
                    "`observe` needs a value or an event",
                    mend="Write observe y = 1 or observe y > 0, or give y a value with --data.",
                )
            self._own([subject], "an observation")
            self.observations += [Observation(event, None, place) for event in _separate(subject)]
            return
        listed = list(values) if isinstance(values, Iterable) else [values]
        if any(map(is_missing, listed)):
            raise InputError(f"{printing.code(subject)} is given a missing value", mend="Leave it unobserved.")
        terms = tuple(map(as_term, listed))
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
