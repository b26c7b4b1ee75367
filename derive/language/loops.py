"""Indices and `for i in a:b`. A loop follows what it repeats, so it is found first.

A repeated statement is read once, with a column for its counter. A sum inside it is read once for each of its terms.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from derive import limits
from derive.errors import InputError
from derive.language.cursor import Cursor
from derive.language.tokens import Source, Token
from derive.terms.columns import PerRow, RowsDiffer, rationals
from derive.terms.core import Symbol, Term, as_term, walk
from derive.terms.vectors import Index
from verify import check_time

LOOP_FORM = "A loop follows what it repeats, as in y[i] ~ Normal(x[i], sd=1) for i in 1:n."
T = TypeVar("T")
Whole: TypeAlias = int | list[int]  # the same in all rows, or one for each
Counters: TypeAlias = dict[str, Whole]


class Loop(NamedTuple):
    """The positions of its first `for`, and of the token after its last range."""

    clause: int
    end: int


def is_clause(tokens: list[Token], index: int) -> bool:
    """Three names in a row mean nothing else, so `for` and `in` remain free to name variables."""
    first, name, word = (*tokens[index : index + 3], *tokens[-1:] * 2)[:3]
    return first.text == "for" and name.kind == "name" and word.text == "in"


def loops_in(tokens: list[Token]) -> dict[int, Loop]:
    """By the position of the first token that each repeats: a statement's, or the one after a bracket."""
    if not any(token.text == "for" for token in tokens):
        return {}
    loops: dict[int, Loop] = {}
    starts, clauses = [0], dict[int, int]()
    for index, token in enumerate(tokens):
        if token.text in ("(", "[", "{"):
            starts.append(index + 1)
        elif token.kind == "end" or (token.text in (")", "]", "}") and starts[1:]):
            if (start := starts.pop()) in clauses:
                loops[start] = Loop(clauses[start], index)
            starts = [index + 1] if token.kind == "end" else starts
        elif token.text == "for" and is_clause(tokens, index):
            clauses.setdefault(starts[-1], index)
    return loops


class Repeater(Cursor, ABC):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._loops = loops_in(self.tokens)
        self._around = 1  # how often the loops that are open repeat what is being read
        self._counters: Counters = {}
        self.rows = 1  # how many of a statement's repeats are being read at once
        self._all_rows = 1

    @abstractmethod
    def expression(self) -> Any: ...

    @abstractmethod
    def sum(self) -> Any: ...

    def spelled_since(self, first: int) -> str:
        """The text from the token at `first`, with each counter's value in its place."""
        tokens, text, pieces = self.tokens[first : self.index], self.source.text, []
        inner = {self.tokens[k + 1].text for k in range(first, self.index) if is_clause(self.tokens, k)}
        position = tokens[0].start
        for token, following in zip(tokens, self.tokens[first + 1 : self.index + 1], strict=True):
            if token.text in self._counters and token.text not in inner and following.text != "(":
                value = self._counters[token.text]
                assert isinstance(value, int)
                pieces += [text[position : token.start], str(value) if value >= 0 else f"({value})"]
                position = token.stop
        return "".join(pieces) + text[position : tokens[-1].stop]

    def statement(self, read: Callable[[], T]) -> Iterator[T]:
        """What `read` makes of all its repeats at once or, if they differ too much, of each half in turn.

        So it is with a fault too, which is thus narrowed down to the first row that has it.
        """
        body = self.index
        if not (loop := self._loops.get(body)):
            yield read()
            return
        pending = [[self._counters for _ in self._counted(loop, loop.clause, False)]]
        self._all_rows = len(pending[0])
        while pending:
            check_time()
            if not (batch := pending.pop()):
                continue
            before = dict(vars(self))
            self.index, self.rows, self._counters = body, len(batch), _columns(batch)
            try:
                found = read()
                self._reach(loop)
            except (RowsDiffer, InputError):
                if len(batch) == 1:
                    raise
                vars(self).update(before)
                pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                continue
            yield found
            self._around += 1
        self.index, self.rows, self._counters, self._around, self._all_rows = loop.end, 1, {}, 1, 1

    def repeats(self) -> Iterator[None]:
        """Stand at the tokens after a bracket once for each value of the `for` that follows them."""
        loop = self._loops[body := self.index]
        for _ in self._counted(loop, loop.clause, True):
            self.index = body
            yield
            self._reach(loop)
        self.index = loop.end

    def _reach(self, loop: Loop) -> None:
        if self.index != loop.clause:
            raise self.unexpected("`for`")

    def _counted(self, loop: Loop, clause: int, may_be_empty: bool) -> Iterator[None]:
        """Give the counters of this clause and of the later ones each of their values."""
        name, self.index = self.tokens[clause + 1].text, clause + 3
        texts = [token.text for token in self.tokens[self.index : loop.end]]
        if ":" not in texts:
            place = self.source.place(self.next.start, self.tokens[loop.end - 1].stop)
            raise InputError("a range needs a colon", place, f"Write for {name} in 1:n, which includes both ends.")
        start, low = self.next.start, self._whole(self.sum, "the start of a range")
        self.expect(":")
        high = self._whole(self.sum, "the end of a range")
        if not (isinstance(low, int) and isinstance(high, int)):
            raise RowsDiffer
        if (after := self.index) != loop.end and not is_clause(self.tokens, after):
            mend = "Give each counter its own `for`, with no comma." if self.next.text == "," else LOOP_FORM
            raise InputError((error := self.unexpected("the end of the range")).cause, error.place, mend)
        if high < low - may_be_empty:
            raise InputError(f"the range {low}:{high} is empty", self.since(start), "Put its lower end first.")
        count, around = high - low + 1, self._around
        for times, most in ((around, limits.REPEATS), (self._all_rows, limits.ENTRIES)):
            if times * count > most:
                cause = f"this would be repeated more than {most} times, which is the limit"
                raise InputError(cause, self.since(start))
        outer, rows = self._counters, self._all_rows
        self._around, self._all_rows = around * count, rows * count
        for value in range(low, high + 1):
            check_time()
            self._counters = outer | {name: value}
            if after == loop.end:
                yield
                continue
            with self._nested():
                yield from self._counted(loop, after, True)
        self._counters, self._around, self._all_rows = outer, around, rows

    def _whole(self, read: Callable[[], Any], what: str) -> Whole:
        start = self.next.start
        with self.placing(start):
            term = as_term(read())
            if term.random:
                mend = "To choose by a discrete variable, write a sum such as (k == 1)*a[1] + (k == 2)*a[2]."
                raise InputError(f"{what} cannot be random", mend=mend)
            if not (values := rationals(term, self.rows if term.varies else 1)):
                mend = "It is needed as the model is read, so it cannot be a free symbol or an input of a table."
                raise InputError(f"{what} must be a whole number", mend=mend if _holds_a_symbol(term) else None)
            if fraction := next((value for value in values if value.denominator != 1), None):
                raise InputError(f"{what} must be a whole number, but it is {fraction}")
        return [int(value.numerator) for value in values] if term.varies else int(values[0].numerator)

    @property
    def is_at_a_loop(self) -> bool:
        return self.index in self._loops

    @property
    def is_a_repeat(self) -> bool:
        return bool(self._counters)

    def counter(self, name: str) -> Any:
        return as_term(value) if isinstance(value := self._counters[name], int) else PerRow(value)

    def indices(self) -> list[Whole]:
        """Those in square brackets here, if there are any."""
        found: list[Whole] = []
        while self.take("["):
            if self.next.text in self._counters and self.tokens[self.index + 1].text == "]":  # the usual one, at once
                found.append(self._counters[self.next.text])
                self.index += 2
            else:
                found += [*self.items("]", lambda: self._whole(self.expression, "an index"))] or [0]
        return found


def _holds_a_symbol(term: Term) -> bool:
    return any(isinstance(part, Symbol) for part in walk(term))


def _columns(batch: Sequence[Counters]) -> Counters:
    columns: dict[str, list[Any]] = {name: [row[name] for row in batch] for name in batch[0]}
    return {name: values if len(set(values)) > 1 else values[0] for name, values in columns.items()}


def by_row(indices: Sequence[Whole]) -> list[Index]:
    """The index in each row; or the one that all rows share."""
    rows = max((len(each) for each in indices if isinstance(each, list)), default=1)
    return list(zip(*(each if isinstance(each, list) else [each] * rows for each in indices), strict=True)) or [()]
