"""A model as a few nodes: statements that differ only in their constants and indices become one plate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from flint import fmpq

from derive.families.family import Component, Distribution
from derive.language.model import Model
from derive.rules.samples import family_of, spelling
from derive.rules.steps import Phrase
from derive.rules.textbook.facts import formula
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.page import NotCovered
from derive.rules.tied.forms import ONE, tidied, unknowns_in
from derive.rules.tied.nodes import Node, factor, indicator
from derive.terms.arithmetic import holds, is_call, product, rational, rebuilt, substituted, total
from derive.terms.arrays import Array, Element, Unknown
from derive.terms.core import INFINITY, Call, Named, Number, Term, Variable, X, as_term, walk
from derive.terms.lettering import GREEK, SUBSCRIPTS
from derive.terms.notation import Label, Letter
from verify import check_time

_MOST_NODES = 400
_MOST_COUNTS = 5000  # of an unbounded count, the values at which a step is checked


class Row(NamedTuple):
    """A variable, or an observed event, with the leaves of its distribution in order."""

    subject: Term
    leaves: list[Term]


@dataclass(eq=False)
class _Group:
    stem: str
    rows: list[Row] = field(default_factory=list)
    is_plate: bool = False


def stem_of(name: str) -> str:
    return name.partition("[")[0]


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
        self.definitions: dict[Term, list[Term]] = {}
        self.invented: list[Array] = []  # columns that have no name in the model
        self.remarks: list[Phrase] = []  # on what has been restated
        self.own_names: list[str] = []
        self._letters: dict[int, str] = {}
        self._elements: dict[object, Element] = {}
        self._groups: dict[Term, _Group] = {}
        self._shapes: dict[object, _Group] = {}
        groups = self._grouped()
        for group in reversed(groups):
            self._mark_plates(group)
        if sum(1 if group.is_plate else len(group.rows) for group in groups) > _MOST_NODES:
            raise NotCovered
        for group in groups:
            self.nodes += [self._node(group, rows) for rows in ([group.rows] if group.is_plate else zip(group.rows))]

    def _grouped(self) -> list[_Group]:
        model = self.model
        events = [seen.subject for seen in model.observations if seen.values is None]
        rows: dict[Term, tuple[list[object], Row]] = {}
        pending: list[Term] = [*model.data, *events]
        while pending:
            if (subject := pending.pop()) not in rows:
                check_time()
                _, row = rows[subject] = self._traced(subject)
                pending += (leaf for leaf in row.leaves if type(leaf) is Variable)
        for subject in (*(x for x in model.declarations if x in rows), *events):
            shape, row = rows[subject]
            stem = stem_of(subject.name) if isinstance(subject, Variable) else ""
            is_seen = subject in model.data or not stem
            stem = (stem.rstrip("0123456789_") or stem) if is_seen else stem
            key = stem, is_seen, *shape, *(self._groups[leaf] for leaf in row.leaves if type(leaf) is Variable)
            if key not in self._shapes:
                self._shapes[key] = _Group(stem, is_plate=is_seen)
            self._groups[subject] = self._shapes[key]
            self._shapes[key].rows.append(row)
        return list(self._shapes.values())

    def _statement(self, subject: Term) -> list[Term]:
        return self.model.declarations[subject].law.terms if isinstance(subject, Variable) else [subject]

    def _traced(self, subject: Term) -> tuple[list[object], Row]:
        shape: list[object] = []
        if isinstance(subject, Variable):
            shape += [
                (part.family, len(part.arguments), part.opaque)
                for part in self.model.declarations[subject].law.components
            ]
        leaves, pending, data = [], self._statement(subject)[::-1], self.model.data
        while pending:
            kind = type(term := pending.pop())
            if kind is Call:
                shape += (term.name, len(term.parts))  # type: ignore[attr-defined]
                pending += term.parts[::-1]
                continue
            if kind is Variable and term in data:
                kind, term = Number, data[term][0]
            elif kind is Named and term.random:
                pending.append(term.parts[0])
            shape.append(term.random and kind)
            leaves.append(term)
        return shape, Row(subject, leaves)

    def _mark_plates(self, group: _Group) -> None:
        """Unknowns are a plate if the rows of another plate pick among them. Coefficients, which all share, are not."""
        for place, first in enumerate(group.rows[0].leaves if group.is_plate else ()):
            if type(first) is Variable and any(row.leaves[place] is not first for row in group.rows):
                self._groups[first].is_plate = True

    def _node(self, group: _Group, rows: Sequence[Row]) -> Node:
        data, first = self.model.data, rows[0].subject
        is_unknown = isinstance(first, Variable) and first not in data
        rows, index = (rows, self._letter(len(rows))) if is_unknown else self._aligned(rows)
        values = [value for row in rows for value in data.get(row.subject, (ONE,))]
        if len(values) > len(rows):
            rows, index = [row for row in rows for _ in data[row.subject]], "i"
        columns = zip(*(row.leaves for row in rows), strict=True)
        terms = [self._general(term, columns, index) for term in self._statement(first)]
        if not isinstance(first, Variable):
            return _truncating(factor(indicator(terms[0]), len(rows)))
        name = subscripted(group.stem, index) if index else first.name
        law = _with_terms(self.model.declarations[first].law, terms)
        if not is_unknown:
            seen = Array(name, index, values) if index else Letter(name, values[0], as_typed(values[0]))
            return _as_node(seen, law, len(rows))
        x = _unknown(name, law, len(rows), index)
        self.meanings |= {
            row.subject: self.element(x, k, getattr(row.subject, "name", "")) if index else x
            for k, row in enumerate(rows)
        }
        return _as_node(x, law, len(rows))

    def _letter(self, size: int) -> str:
        """Plates of one size share their index."""
        if size > 1 and size not in self._letters:
            free = [each for each in "jklm" if each not in self.model.names and each not in self._letters.values()]
            self._letters[size] = free[0] if free else "t"
        return self._letters.get(size, "")

    def _aligned(self, rows: Sequence[Row]) -> tuple[Sequence[Row], str]:
        """Observations that have one unknown each take its order and its index."""
        for place, first in enumerate(rows[0].leaves):
            if isinstance(meaning := self.meanings.get(first), Element) and rows[1:]:
                size = len(self._groups[first].rows)
                if len(rows) == size == len({row.leaves[place] for row in rows}):
                    assert isinstance(meaning.whole, Unknown)
                    return sorted(rows, key=lambda row: self._place(row.leaves[place])), meaning.whole.index
        return rows, "i" if rows[1:] else ""

    def _place(self, variable: Term) -> int:
        meaning = self.meanings[variable]
        assert isinstance(meaning, Element)
        return meaning.places[0]

    def element(self, whole: Term, place: int, name: str) -> Element:
        """Each is made once, so that it can be told by identity. It keeps the name that it was first given."""
        if (whole, place) not in self._elements:
            self._elements[whole, place] = Element(name, "", whole, [place])
        return self._elements[whole, place]

    def _general(self, term: Term, columns: Iterator[tuple[Term, ...]], index: str) -> Term:
        """The term of any row. `columns` gives each of its leaves in all the rows."""
        if isinstance(term, Call):
            return Call(term.name, *[self._general(part, columns, index) for part in term.parts])
        first = (column := next(columns))[0]
        if isinstance(first, Named) and first.random:
            meaning = self._general(first.meaning, columns, index)
            if all(each is first for each in column):
                return meaning
            self.definitions[named := Named(subscripted(stem_of(first.name), index), meaning)] = list(column)
            return named
        if not isinstance(first, Variable):
            own = spelling(first)
            is_shared = all(each is first or spelling(each) == own for each in column)
            return as_typed(first) if is_shared else self._array(column, index)
        if all(each is first for each in column):
            return self.meanings[first]
        (whole,), places = self.meanings[first].parts, list(map(self._place, column))
        assert isinstance(whole, Unknown)
        return (
            whole if whole.index == index and places == list(range(whole.count)) else self.picked(whole, places, index)
        )

    def picked(self, whole: Unknown, places: list[int], index: str) -> Element:
        """The element that belongs to each row."""
        if (key := (whole, tuple(places))) not in self._elements:
            which = self._array([as_term(place + 1) for place in places], index, "g")
            self._elements[key] = Element(f"{whole.name[:-1]}[{which.name}]", index, whole, places)
        return self._elements[key]

    def _array(self, column: Sequence[Term], index: str, wish: str = "x") -> Array:
        """Under the name of the model's list that holds just these values, if there is one."""

        def matches(values: object) -> bool:
            if not isinstance(values, list | range) or len(values) != len(column):
                return False
            plain = (rational(each) if isinstance(each, Term) else each for each in values)
            return all(isinstance(a, fmpq | int) and a == rational(b) for a, b in zip(plain, column, strict=True))

        if isinstance(first := column[0], Named) and "[" in first.name:
            return Array(subscripted(stem_of(first.name), index), index, column)
        for name, values in self._lists:
            if matches(values):
                return Array(subscripted(name, index), index, column)
        if matches(range(1, len(column) + 1)):
            return Array(index, index, column)
        self.invented.append(Array(subscripted(self.free_name(wish), index), index, column))
        return self.invented[-1]

    @cached_property
    def _lists(self) -> list[tuple[str, object]]:
        return [pair for pair in chain(self.model.names.items(), self.model.given.items()) if type(pair[1]) is list]

    def free_name(self, wish: str) -> str:
        names = chain(wish + "cuw", (f"{wish}{k}" for k in count(1)))
        taken = self.model.names, self.model.given, self.own_names
        self.own_names.append(next(name for name in names if not any(name in each for each in taken)))
        return self.own_names[-1]

    def translated(self, term: Term) -> Term:
        """A term of a question, in the nodes' unknowns."""
        if term in self.meanings:
            return self.meanings[term]
        if not isinstance(term, Variable):
            return rebuilt(term, self.translated) if term.random else as_typed(term)
        if term in self.model.data:
            return as_typed(self.model.data[term][0])
        law = self.model.declarations[term].law
        law = _with_terms(law, list(map(self.translated, law.terms)))
        x = self.meanings[term] = _unknown(term.name, law, 1, "")
        self.predictions[x] = _as_node(x, law, 1)
        return x


def bound_in(node: Node) -> tuple[Unknown, str, Term] | None:
    """x, < or >, and c, if the node is the observed event that an unknown x lies on that side of a constant c."""
    event = node.formula.meaning if isinstance(node.formula, Label) else node.formula
    if not (isinstance(event, Call) and event.name[0] in "<>"):
        return None
    (x, edge), sign = event.parts, event.name[0]
    if isinstance(edge, Unknown):
        x, edge, sign = edge, x, "<" if sign == ">" else ">"
    return (x, sign, edge) if isinstance(x, Unknown) and not unknowns_in(edge) else None


def _truncating(node: Node) -> Node:
    """The event narrows the range of a single unknown."""
    if (bound := bound_in(node)) and node.count == 1 and not bound[0].index and not bound[0].atoms:
        x, sign, edge = bound
        end = x.lower if sign == ">" else x.upper
        if holds(end, INFINITY) or ((gap := rational(edge - end)) is not None and (gap > 0) == (sign == ">")):
            x.lower, x.upper = (edge, x.upper) if sign == ">" else (x.lower, edge)
    return node


def _with_terms(law: Distribution, terms: list[Term]) -> Distribution:
    if any(part.opaque or (part.family and part.family.form.inside is not None) for part in law.components):
        raise NotCovered
    own = iter(terms)
    parts = (
        part._replace(weight=next(own), arguments=tuple(next(own) for _ in part.arguments)) for part in law.components
    )
    return Distribution(tuple(parts))


def _ends(part: Component) -> tuple[Term, Term]:
    if not part.family:
        return part.arguments[1], part.arguments[2]
    lower, upper = (as_term(end) for end in (part.family.form.lower, part.family.form.upper))
    return tidied(formula(part.family, lower, part.arguments)), tidied(formula(part.family, upper, part.arguments))


def _unknown(name: str, law: Distribution, size: int, index: str) -> Unknown:
    """An end that turns on other unknowns is left to the density."""
    parts = law.components
    if all(part.is_atom for part in parts):
        places = [rational(part.arguments[0]) for part in parts]
        if len(atoms := sorted({each for each in places if each is not None})) < len(parts):
            raise NotCovered
        return Unknown(name, as_term(atoms[0]), as_term(atoms[-1]), size, index, atoms)
    if any(part.is_atom for part in parts) or len({tuple(map(spelling, _ends(part))) for part in parts}) > 1:
        raise NotCovered
    lower, upper = _ends(parts[0])
    lower, upper = -INFINITY if unknowns_in(lower) else lower, INFINITY if unknowns_in(upper) else upper
    if any(isinstance(each, Array) for each in walk(lower, upper)):
        raise NotCovered
    if not (parts[0].family and parts[0].family.form.lattice):
        return Unknown(name, lower, upper, size, index)
    first, last = rational(lower), rational(upper)
    if first is None or (last is None and upper is not INFINITY) or (last or first) - first > _MOST_COUNTS:
        raise NotCovered
    values = [first + k for k in range(_MOST_COUNTS if last is None else int((last - first).floor()) + 1)]
    return Unknown(name, lower, upper, size, index, values)


def _as_node(subject: Term, law: Distribution, size: int) -> Node:
    (first, *others), (name, arguments) = law.components, family_of(law)
    if name:
        return Node(subject, first.family, arguments, size)
    if all(part.is_atom for part in law.components):
        masses = (product(part.weight, subject == tidied(part.arguments[0])) for part in law.components)
        return Node(subject, count=size, formula=total(masses))
    if all(part.family for part in law.components):
        densities = (product(part.weight, Node(subject, part.family, part.arguments).shown) for part in law.components)
        if len({tuple(map(spelling, _ends(part))) for part in law.components}) == 1:
            return Node(subject, count=size, formula=total(densities))
    if others or unknowns_in(*first.arguments) or is_call(first.arguments[0], "if"):
        raise NotCovered  # its constant would turn on the unknowns
    return Node(subject, count=size, formula=substituted(first.arguments[0], {X: subject}))
