"""A model as a few nodes: statements that differ only in their constants and indices become one plate."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from typing import Any

from flint import fmpq

from derive.language.model import Model
from derive.rules.samples import spelling
from derive.rules.steps import Phrase
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.page import NotCovered
from derive.rules.tied.forms import ONE, powers_for_logs
from derive.rules.tied.grouping import Group, Leaf, Row, Rows, groups_of, meaning_of, stem_of
from derive.rules.tied.laws import as_node, restated, truncating, unknown_of
from derive.rules.tied.nodes import Node, factor, indicator
from derive.terms.arithmetic import is_call, rational, rebuilt
from derive.terms.arrays import Array, Element, Unknown
from derive.terms.core import Call, Named, Term, Variable, as_term
from derive.terms.lettering import GREEK, SUBSCRIPTS, shown_name
from derive.terms.notation import Letter

_MOST_NODES = 2000
_FEW = 8  # rows that tell most columns apart
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscripted(stem: str, index: str) -> str:
    return GREEK.get(stem, stem) + SUBSCRIPTS[index] if index else stem


class Reading:
    """`nodes` are the observations and the unknowns behind them. Any other variable is read when a question names it.

    `definitions` has, for each name that the model gives to every row of a plate, those rows' own terms.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.nodes: list[Node] = []
        self.predictions: dict[Unknown, Node] = {}
        self.meanings: dict[Term, Term] = {}  # of the model's variables
        self.restored: dict[Term, Term] = {}  # in those variables, each unknown that stands for a function of one
        self.definitions: dict[Term, list[Term]] = {}
        self.invented: list[Array] = []  # columns that have no name in the model
        self.remarks: list[Phrase] = []  # on what has been restated
        self.own_names: list[str] = []
        self._letters: dict[int, str] = {}
        self._elements: dict[object, Element] = {}
        groups = groups_of(model)
        if sum(1 if group.is_plate else len(group.rows) for group in groups) > _MOST_NODES:
            raise NotCovered
        for group in groups:
            self.nodes += [self._node(group, rows) for rows in ([group.rows] if group.is_plate else zip(group.rows))]

    def _node(self, group: Group, rows: Sequence[Row]) -> Node:
        data, first = self.model.data, rows[0].subject
        is_unknown = isinstance(first, Variable) and first not in data
        rows, index = (rows, self._letter(len(rows))) if is_unknown else self._aligned(rows)
        values = [value for row in rows for value in data.get(row.subject, (ONE,))]
        if len(values) > len(rows):
            rows, index = [row for row in rows for _ in data[row.subject]], "i"
        own = Rows(rows)
        columns = map(own.column, count())
        terms = [self._general(term, columns, index) for term in own.trace.terms]
        if isinstance(own.trace.source, Term):
            return truncating(factor(indicator(terms[0]), len(rows)))
        name, law = subscripted(group.stem, index) if index else _name(first), restated(own.trace.source, terms)
        if not is_unknown:
            seen = Array(name, index, values) if index else Letter(name, values[0], as_typed(values[0]))
            return as_node(seen, law, len(rows))
        x = unknown_of(name if index else rows[0].subject.respelt or name, law, len(rows), index)
        for place, row in enumerate(rows):
            self.meanings[row.subject] = self.element(x, place, _name(row.subject)) if index else x
        return as_node(x, law, len(rows))

    def _letter(self, size: int) -> str:
        """Plates of one size share their index."""
        if size > 1 and size not in self._letters:
            free = [each for each in "jklm" if each not in self.model.names and each not in self._letters.values()]
            self._letters[size] = free[0] if free else "t"
        return self._letters.get(size, "")

    def _aligned(self, rows: Sequence[Row]) -> tuple[Sequence[Row], str]:
        """Observations that have one unknown each take its order and its index."""
        own = Rows(rows)
        for column in map(own.column, own.trace.unknowns):
            if len(set(column)) == len(rows) > 1 and (whole := self._plate_of(column[0])).count == len(rows):
                return [row for _, row in sorted(zip(self._places(column), rows, strict=True))], whole.index
        return rows, "i" if rows[1:] else ""

    def _plate_of(self, variable: Leaf) -> Unknown:
        (whole,) = self.meanings[as_term(variable)].parts
        assert isinstance(whole, Unknown)
        return whole

    def _places(self, column: Sequence[Leaf]) -> list[int]:
        elements = map(self.meanings.__getitem__, map(as_term, column))
        return [each.places[0] for each in elements if isinstance(each, Element)]

    def element(self, whole: Term, place: int, name: str) -> Element:
        """Each is made once, so that it can be told by identity. It keeps the name that it was first given."""
        if (whole, place) not in self._elements:
            self._elements[whole, place] = Element(name, "", whole, [place])
        return self._elements[whole, place]

    def _general(self, term: Term, columns: Iterator[Sequence[Leaf]], index: str) -> Term:
        """The term of any row. `columns` gives each of its leaves in all the rows."""
        if isinstance(term, Call):
            return Call(term.name, *[self._general(part, columns, index) for part in term.parts])
        first = as_term((column := next(columns))[0])
        if not first.random:
            own = spelling(first)
            is_shared = all(each is column[0] or spelling(as_term(each)) == own for each in column)
            return as_typed(first) if is_shared else self._array(column, index)
        is_shared = all(each is first for each in column)
        if (meaning := meaning_of(term)) is not None:
            named = Named(subscripted(stem_of(_name(first)), index), self._general(meaning, columns, index))
            self.definitions |= {} if is_shared else {named: list(map(as_term, column))}
            return named.meaning if is_shared else named
        if is_shared:
            return self.meanings[first]
        whole, places = self._plate_of(first), self._places(column)
        is_aligned = whole.index == index and places == list(range(whole.count))
        return whole if is_aligned else self.picked(whole, places, index)

    def picked(self, whole: Unknown, places: list[int], index: str) -> Element:
        """The element that belongs to each row."""
        if (key := (whole, tuple(places))) not in self._elements:
            which = self._array([fmpq(place + 1) for place in places], index, "g")
            self._elements[key] = Element(f"{whole.name[:-1]}[{which.name}]", index, whole, places)
        return self._elements[key]

    def _array(self, column: Sequence[Leaf], index: str, wish: str = "x") -> Array:
        """Under the name of the model's list, or matrix column, that holds just these values, if there is one."""
        if isinstance(first := column[0], Named) and "[" in first.name:
            return Array(subscripted(stem_of(first.name), index), index, column)
        if isinstance(first, fmpq):
            for name, values in self._lists:
                if len(values) == len(column) and (suffix := _position_in(values, column)) is not None:
                    return Array(subscripted(name, index) + suffix, index, column)
            if _holds_just(range(1, len(column) + 1), column):
                return Array(index, index, column)
        self.invented.append(Array(subscripted(self.free_name(wish), index), index, column))
        return self.invented[-1]

    @cached_property
    def _lists(self) -> list[tuple[str, list[Any]]]:
        named = chain(self.model.names.items(), self.model.given.items())
        return [(name, values) for name, values in named if type(values) is list]

    def free_name(self, wish: str) -> str:
        names = chain(wish + "cuw", (f"{wish}{k}" for k in count(1)))
        taken = self.model.names, self.model.given, self.own_names
        self.own_names.append(next(name for name in names if not any(name in each for each in taken)))
        return self.own_names[-1]

    def variable_of(self, x: Unknown) -> Term:
        if x in self.restored:
            return self.restored[x]
        return next(variable for variable, meaning in self.meanings.items() if meaning is x)

    def translated(self, term: Term) -> Term:
        """A term of a question, in the nodes' unknowns."""
        if term in self.meanings:
            return self.meanings[term]
        if not isinstance(term, Variable):
            own = rebuilt(term, self.translated) if term.random else as_typed(term)
            return powers_for_logs(own) if self.restored and is_call(own, "exp") else own
        if term in self.model.data:
            return as_typed(self.model.data[term][0])
        law = self.model.declarations[term].law
        law = restated(law, list(map(self.translated, law.terms)))
        x = self.meanings[term] = unknown_of(shown_name(term), law, 1, "")
        self.predictions[x] = as_node(x, law, 1)
        return x


def _name(term: Term) -> str:
    assert isinstance(term, Variable | Named)
    return term.name


def _holds_just(values: Iterable[Any], column: Sequence[Leaf]) -> bool:
    if isinstance(values, list) and isinstance(values[0], fmpq) and {*map(type, values), *map(type, column)} == {fmpq}:
        return values == column
    pairs = zip(values, column, strict=True)
    return all(a is b or (isinstance(b, fmpq) and b == (rational(a) if isinstance(a, Term) else a)) for a, b in pairs)


def _position_in(values: list[Any], column: Sequence[Leaf]) -> str | None:
    """Nothing for a list that is the column, and its number as a subscript for a matrix that has it."""
    if not isinstance(values[0], list):
        return "" if _holds_just(values, column) else None
    for k in range(min(map(len, values)) if {*map(type, values)} == {list} else 0):
        if _holds_just([row[k] for row in values[:_FEW]], column[:_FEW]) and _holds_just(
            [row[k] for row in values], column
        ):
            return str(k + 1).translate(_LOWERED)
    return None
