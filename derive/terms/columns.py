"""A term for many rows at once. Its columns stand where the rows differ, and a row is written out only on demand."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import TypeAlias

from flint import fmpq

from derive.terms.arithmetic import EXACT, rational
from derive.terms.core import Call, Named, Term, X, as_term

Entry: TypeAlias = Term | fmpq | int


class RowsDiffer(Exception):
    """They differ in more than their entries, so no one term can stand for them all."""


class PerRow(Term):
    """One entry for each row. `meaning`, if the entries are names from one loop, is what they all stand for."""

    varies = True

    def __init__(self, entries: Sequence[Entry], meaning: Term | None = None) -> None:
        self.entries, self.meaning = entries, meaning
        self.is_numeric = set(map(type, entries)) <= {fmpq, int}
        if not self.is_numeric:
            if not all(isinstance(entry, Term | fmpq) for entry in entries):
                raise RowsDiffer
            terms = [entry for entry in entries if isinstance(entry, Term)]
            random = sum(term.random for term in terms)
            if any(term.asks or term is X for term in terms) or 0 < random < len(entries):
                raise RowsDiffer
            self.random, self.size = bool(random), max(term.size for term in terms)
            self.depth = max(term.depth for term in terms)


class NamedRow(Named):
    """One row of a repeated definition."""

    def __init__(self, name: str, template: Term, row: int) -> None:
        self.name, self.template, self.row = name, template, row
        self.depth, self.size, self.random = template.depth + 1, template.size + 1, template.random

    @cached_property
    def meaning(self) -> Term:  # type: ignore[override]
        return at_row(self.row)(self.template)

    @cached_property
    def parts(self) -> tuple[Term, ...]:  # type: ignore[override]
        return (self.meaning,)


def gathered(entries: Sequence[Entry]) -> Term:
    """The one term that all rows share, or else a column."""
    first = entries[0]
    if isinstance(first, Term) and all(entry is first for entry in entries):
        return first
    named = [entry for entry in entries if isinstance(entry, NamedRow)] if isinstance(first, NamedRow) else []
    if len(named) == len(entries) and all(entry.template is named[0].template for entry in named):
        return PerRow(entries, _at_rows([entry.row for entry in named])(named[0].template))
    return PerRow(entries)


def _changing(change: Callable[[PerRow], Term]) -> Callable[[Term], Term]:
    """Parts that terms share stay shared."""
    done: dict[Term, Term] = {}

    def changed(term: Term) -> Term:
        if not term.varies:
            return term
        if term not in done:
            assert isinstance(term, PerRow | Call), term
            done[term] = change(term) if isinstance(term, PerRow) else Call(term.name, *map(changed, term.parts))
        return done[term]

    return changed


def at_row(row: int) -> Callable[[Term], Term]:
    return _changing(lambda column: as_term(column.entries[row]))


def _at_rows(rows: Sequence[int]) -> Callable[[Term], Term]:
    def chosen(column: PerRow) -> Term:
        meaning = None if column.meaning is None else selection(column.meaning)
        return PerRow([column.entries[row] for row in rows], meaning)

    return (selection := _changing(chosen))


def rationals(term: Term, count: int) -> Sequence[fmpq | int] | None:
    """Its value in each of so many rows, if plain arithmetic gives them all."""
    values: list[fmpq | int | None]
    if isinstance(term, PerRow):
        values = [rational(entry) if isinstance(entry, Term) else entry for entry in term.entries]
    elif not term.varies:
        values = list(repeat(rational(term), count))
    else:
        parts = [found for part in term.parts if (found := rationals(part, count))]
        if not isinstance(term, Call) or term.name not in EXACT or len(parts) < len(term.parts):
            return None
        values = list(map(EXACT[term.name], *(map(fmpq, part) for part in parts)))
    known = [value for value in values if value is not None]
    return known if len(known) == count else None
