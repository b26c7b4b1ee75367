"""Observations of one shape as one plate, which is lowered once: many rows are data, not many trees."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from flint import fmpq

import verify
from derive.engine.lowering import Lowering
from derive.errors import InputError
from derive.families.family import Distribution
from derive.language.model import Model
from derive.language.repeated import RowLaw, with_terms
from derive.terms.arithmetic import substituted
from derive.terms.columns import Entry, PerRow, gathered
from derive.terms.core import Call, Named, Number, Term, Variable, as_term
from verify import Expr, Partial


class Draw(NamedTuple):
    """An observed value, of the variable whose distribution is this `row` of a template."""

    variable: Term
    row: int
    value: Term


class Rows(NamedTuple):
    template: Distribution
    draws: list[Draw]


def alike(model: Model, observed: Iterable[Term], fewest: int) -> Iterator[Rows]:
    """Those of one loop, and those that were declared one by one with one shape, if they have so many values."""
    looped: dict[Distribution, list[Draw]] = {}
    single = []
    for variable in observed:
        if isinstance(law := model.declarations[variable].law, RowLaw):
            draws = looped.setdefault(law.template, [])
            draws += [Draw(variable, law.row, value) for value in model.data[variable]]
        else:
            single.append(variable)
    yield from (Rows(law, draws) for law, draws in looped.items() if len(draws) >= fewest and _is_of_families(law))
    if sum(len(model.data[variable]) for variable in single) >= fewest:
        yield from _by_shape(model, single, fewest)


def _is_of_families(law: Distribution) -> bool:
    return all(part.family or part.is_atom for part in law.components)


def _by_shape(model: Model, observed: list[Term], fewest: int) -> Iterator[Rows]:
    shapes: dict[tuple[object, ...], dict[Term, list[Term]]] = {}
    for variable in observed:
        verify.check_time()
        if _is_of_families(law := model.declarations[variable].law):
            shape, leaves = _shape(law, model)
            shapes.setdefault(shape, {})[variable] = leaves
    for members in shapes.values():
        draws = [Draw(variable, row, value) for row, variable in enumerate(members) for value in model.data[variable]]
        if len(draws) >= fewest:
            columns = {leaves[0]: gathered(leaves) for leaves in zip(*members.values(), strict=True)}
            first = model.declarations[draws[0].variable].law
            yield Rows(with_terms(first, lambda term: substituted(term, columns)), draws)  # noqa: B023


def _shape(law: Distribution, model: Model) -> tuple[tuple[object, ...], list[Term]]:
    """All that a distribution is, apart from its constants and variables; and those. A repeat is given by its place."""
    shape: list[object] = [(part.family, len(part.arguments)) for part in law.components]
    rules = law.all_rules
    shape += [rule.whole for rule in rules]
    leaves: list[Term] = []
    places: dict[Term, int] = {}
    pending = [*law.terms, *(term for rule in rules for term in rule[:2])]
    while pending:
        if (term := pending.pop()) in places:
            shape.append(places[term])
            continue
        places[term] = len(places)
        if term.random and isinstance(term, Call | Named):
            shape.append((term.name if isinstance(term, Call) else "", len(term.parts)))
            pending += term.parts
        else:
            shape.append((term.random, isinstance(term, Variable) and term in model.data))
            leaves.append(term)
    return tuple(shape), leaves


class Slotted(Lowering):
    """Lowers a template, with a slot for each column whose entries differ. An `InputError` leaves it to each row."""

    def __init__(self, outer: Lowering, rows: Rows) -> None:
        super().__init__(outer.model, outer.values)
        self.outer, self.support, self.rows = outer, outer.support, rows
        self._columns: dict[verify.Variable, list[fmpq | Expr]] = {}

    def plate(self) -> verify.Plate:
        template, draws = self.rows
        value = self._slot([self._entry(draw.value) for draw in draws])
        variable, _, place = self.model.declarations[draws[0].variable]
        requirements = list(self.requirements(template, place))
        law = self.distribution(template, verify.Variable(variable.name))
        return verify.Plate(law, value, requirements, self._columns)

    def compute(self, term: Term) -> Partial:
        if not term.varies:
            return self.outer(term)
        if not isinstance(term, PerRow):
            return super().compute(term)
        if term.meaning is not None:
            return self(term.meaning)
        return self.column([term.entries[draw.row] for draw in self.rows.draws])

    def column(self, entries: Sequence[Entry]) -> Partial:
        lowered = [entry if type(entry) is fmpq else self._entry(as_term(entry)) for entry in entries]
        is_even = all(entry == lowered[0] for entry in lowered)
        return Partial(verify.as_expr(lowered[0]) if is_even else self._slot(lowered))

    def _entry(self, term: Term) -> fmpq | Expr:
        if isinstance(term, Number):
            return term.value
        value = self.outer.finite(term)
        if value.gaps or self.support.has_atoms(value.expr):
            raise InputError("a slot cannot stand for this")
        return value.expr.value if isinstance(value.expr, verify.Number) else value.expr

    def _slot(self, entries: list[fmpq | Expr]) -> verify.Variable:
        slot = verify.Variable(f"[{len(self.support.ranges)}]")
        self.support.declare_slot(slot, entries)
        self._columns[slot] = entries
        return slot
