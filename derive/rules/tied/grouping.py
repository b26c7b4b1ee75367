"""A model's statements, sorted into groups that differ only in their constants and in the elements that they pick.

A loop's statement is traced once, so a row costs the same however long its formula is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import fmpq

from derive.families.family import Distribution
from derive.language.model import Model
from derive.language.repeated import RowLaw
from derive.terms.columns import PerRow
from derive.terms.core import Call, Named, Number, Term, Variable, as_term
from verify import check_time

Leaf = Term | fmpq


def stem_of(name: str) -> str:
    return name.partition("[")[0]


class Trace:
    """A distribution, or an observed event, as its `shape` and its `leaves` in order. A leaf may differ by row.

    An observed variable is a constant. A random name is a leaf, and those of its meaning follow it.
    `is_even` fails if the rows of a leaf are not all of one kind.
    """

    def __init__(self, model: Model, source: Distribution | Term) -> None:
        self.source, self.is_even = source, True
        self.terms = [source] if isinstance(source, Term) else source.terms
        parts = () if isinstance(source, Term) else source.components
        shape: list[object] = [(part.family, len(part.arguments), part.opaque) for part in parts]
        self.leaves: list[Term] = []
        self.unknowns: list[int] = []  # the places of the leaves that are
        pending = self.terms[::-1]
        while pending:
            if isinstance(term := pending.pop(), Call):
                shape += (term.name, len(term.parts))
                pending += term.parts[::-1]
                continue
            if (meaning := meaning_of(term)) is not None:
                pending.append(meaning)
            elif (term := self._as_data(model, term)).random:
                self.unknowns.append(len(self.leaves))
            shape.append((term.random, meaning is None))
            self.leaves.append(term)
        self.shape = tuple(shape)
        self.picks = any(self.leaves[k].varies for k in self.unknowns)  # whether the rows differ in an unknown

    def _as_data(self, model: Model, leaf: Term) -> Term:
        if not isinstance(leaf, PerRow):
            return model.data.get(leaf, [leaf])[0]
        seen = (
            [model.data[entry][0] for entry in map(as_term, leaf.entries) if entry in model.data] if leaf.random else []
        )
        self.is_even &= not leaf.random or (
            len(seen) in (0, len(leaf.entries)) and {*map(type, leaf.entries)} == {Variable}
        )
        return PerRow(seen) if len(seen) == len(leaf.entries) else leaf


def meaning_of(leaf: Term) -> Term | None:
    """Of a random name, or of a column of them."""
    return leaf.meaning if isinstance(leaf, Named | PerRow) and leaf.random else None


class Row(NamedTuple):
    subject: Term
    trace: Trace
    place: int  # in its loop

    @property
    def unknowns(self) -> list[Term]:
        leaves = map(self.trace.leaves.__getitem__, self.trace.unknowns)
        return [as_term(leaf.entries[self.place]) if isinstance(leaf, PerRow) else leaf for leaf in leaves]


class Rows:
    """Some rows of a group, by their leaves."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, self.trace = rows, rows[0].trace
        self._is_one_loop = all(row.trace is self.trace for row in rows)
        self._places = [row.place for row in rows]

    def column(self, k: int) -> Sequence[Leaf]:
        """One leaf in each row, with numbers as their values; or just once, if it is plain that they all share it."""
        if not self._is_one_loop:
            leaves = ((row.trace.leaves[k], row.place) for row in self.rows)
            return [_plain(leaf.entries[place] if isinstance(leaf, PerRow) else leaf) for leaf, place in leaves]
        if not isinstance(leaf := self.trace.leaves[k], PerRow):
            return [_plain(leaf)]
        entries = list(map(leaf.entries.__getitem__, self._places))
        return entries if {*map(type, entries)} == {fmpq} else list(map(_plain, entries))  # type: ignore[return-value]


def _plain(entry: Leaf | int) -> Leaf:
    return entry.value if isinstance(entry, Number) else fmpq(entry) if isinstance(entry, int) else entry


@dataclass(eq=False)
class Group:
    """Observations are a plate. So are unknowns among which the rows of a plate pick; coefficients are not."""

    stem: str
    rows: list[Row] = field(default_factory=list)
    is_plate: bool = False


def groups_of(model: Model) -> list[Group]:
    """Of the observations and the unknowns behind them, each group after those that it speaks of."""
    events = [seen.subject for seen in model.observations if seen.values is None]
    rows, owners = _rows_behind(model, [*model.data, *events]), dict[Term, Group]()
    shapes: dict[object, int] = {}
    sorts: dict[Trace, tuple[int, tuple[Group, ...]]] = {}
    groups: dict[object, Group] = {}
    for subject in (*(x for x in model.declarations if x in rows), *events):
        row, stem = rows[subject], stem_of(subject.name) if isinstance(subject, Variable) else ""
        if is_seen := subject in model.data or not stem:
            stem = stem.rstrip("0123456789_") or stem
        if row.trace.picks or row.trace not in sorts:
            shape = shapes.setdefault(row.trace.shape, len(shapes)) if row.trace not in sorts else sorts[row.trace][0]
            sorts[row.trace] = shape, tuple(map(owners.__getitem__, row.unknowns))
        if (key := (stem, is_seen, sorts[row.trace])) not in groups:
            groups[key] = Group(stem, is_plate=is_seen)
        owners[subject] = groups[key]
        groups[key].rows.append(row)
    for group in reversed(groups.values()):
        own = Rows(group.rows)
        for column in map(own.column, own.trace.unknowns if group.is_plate else ()):
            if any(x is not column[0] for x in column) and isinstance(column[0], Term):
                owners[column[0]].is_plate = True
    return list(groups.values())


def _rows_behind(model: Model, pending: list[Term]) -> dict[Term, Row]:
    rows: dict[Term, Row] = {}
    loops: dict[Distribution, Trace] = {}
    while pending:
        if (subject := pending.pop()) in rows:
            continue
        source = model.declarations[subject].law if isinstance(subject, Variable) else subject
        if is_new := not isinstance(source, RowLaw) or source.template not in loops:
            check_time()
        if isinstance(source, RowLaw) and is_new:
            loops[source.template] = Trace(model, source.template)
        if isinstance(source, RowLaw) and loops[source.template].is_even:
            row = Row(subject, loops[source.template], source.row)
        else:
            row, is_new = Row(subject, Trace(model, source), 0), True
        rows[subject] = row
        pending += row.unknowns if is_new or row.trace.picks else ()
    return rows
