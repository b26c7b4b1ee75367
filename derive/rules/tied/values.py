"""The values of statistics: exact where the data are rational, and otherwise to more digits than a step is checked."""

from collections.abc import Mapping
from itertools import repeat

from flint import fmpq

from derive import limits
from derive.rules.textbook.page import NotCovered
from derive.symbolic.numeric import evaluate, mp
from derive.terms.arithmetic import EXACT
from derive.terms.arrays import Array, Element, Matrix
from derive.terms.core import PI, Call, Named, Number, Symbol, Term, exact_decimal, walk
from derive.terms.notation import Label, Over, Rounded
from verify import check_time

_DIGITS, _MOST_ROWS = 60, 1000


class Values:
    """Gives a constant's value in each row. `is_exact` holds until one has been rounded."""

    def __init__(self, bound: Mapping[str, fmpq]) -> None:
        self.bound, self.is_exact = bound, True
        self._known: dict[Term, list[fmpq]] = {}

    def one(self, term: Term | fmpq) -> fmpq:
        if isinstance(term, fmpq):
            return term
        return term.value if isinstance(term, Number) else self._column(term)[0]

    def can_give(self, term: Term) -> bool:
        """Not of a matrix; and a sum over very many rows is not worth its exact value."""
        parts = list(walk(term))
        is_short = all(len(part.values) <= _MOST_ROWS for part in parts if isinstance(part, Array))
        return is_short and not any(isinstance(part, Matrix) for part in parts)

    def rows(self, term: Term, count: int) -> list[fmpq]:
        column = self._column(term)
        return column if len(column) == count else column * count

    def _column(self, term: Term) -> list[fmpq]:
        if term not in self._known:
            self._known[term] = self._computed(term)
        return self._known[term]

    def _computed(self, term: Term) -> list[fmpq]:
        check_time()
        if isinstance(term, Number):
            return [term.value]
        if isinstance(term, Array):
            return list(map(self.one, term.values))
        if isinstance(term, Named | Label | Rounded):
            return self._column(term.meaning)
        if isinstance(term, Symbol) and term.name in self.bound:
            return [self.bound[term.name]]
        if isinstance(term, Element):
            whole = self._column(term.whole)
            return [whole[place] for place in term.places]
        if isinstance(term, Over):
            return [self._applied(term.operation, *self._column(term.body))]
        if term is PI:
            return [self._rounded(term)]
        if not isinstance(term, Call) or term.name in ("transpose", "inverse", "det"):
            raise NotCovered
        columns = list(map(self._column, term.parts))
        count = max(map(len, columns))
        rows = zip(*(column if len(column) == count else repeat(column[0]) for column in columns), strict=False)
        return [self._applied(term.name, *row) for row in rows]

    def _applied(self, name: str, *operands: fmpq) -> fmpq:
        value = EXACT[name](*operands) if name in EXACT else None
        return self._rounded(Call(name, *operands)) if value is None else value

    def _rounded(self, term: Term) -> fmpq:
        value = evaluate(term, _DIGITS + 10)
        if not mp.isfinite(value) or (value and abs(mp.mag(value)) > limits.NUMBER_LENGTH):
            raise NotCovered
        self.is_exact = False
        return exact_decimal(mp.nstr(value, _DIGITS))
