"""Indices and `for i in a:b`. A loop follows what it repeats, so it is found first, and the same tokens read again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from derive import limits
from derive.errors import InputError
from derive.language.cursor import Cursor
from derive.language.tokens import Source, Token
from derive.terms.arithmetic import rational
from derive.terms.core import as_term
from derive.terms.vectors import Index
from verify import check_time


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
        self._counters: dict[str, int] = {}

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
                pieces += [text[position : token.start], str(value) if value >= 0 else f"({value})"]
                position = token.stop
        return "".join(pieces) + text[position : tokens[-1].stop]

    def repeats(self, may_be_empty: bool = False) -> Iterator[None]:
        """Stand at the same tokens once for each value of the `for` that follows them, or once if none does."""
        if not (loop := self._loops.get(self.index)):
            yield
            return
        yield from self._counted(self.index, loop, loop.clause, may_be_empty)
        self.index = loop.end

    def _counted(self, body: int, loop: Loop, clause: int, may_be_empty: bool) -> Iterator[None]:
        name, self.index = self.tokens[clause + 1].text, clause + 3
        start, low = self.next.start, self._whole(self.sum, "the start of a range")
        self.expect(":")
        high = self._whole(self.sum, "the end of a range")
        if (after := self.index) != loop.end and not is_clause(self.tokens, after):
            raise self.unexpected("the end of the range")
        if high < low - may_be_empty:
            raise InputError(f"the range {low}:{high} is empty", self.since(start), "Put its lower end first.")
        count, around = high - low + 1, self._around
        if around * count > limits.REPEATS:
            cause = f"this would be repeated more than {limits.REPEATS} times, which is the limit"
            raise InputError(cause, self.since(start))
        outer, self._around = self._counters, around * count
        for value in range(low, high + 1):
            check_time()
            self._counters = outer | {name: value}
            if after != loop.end:
                with self._nested():
                    yield from self._counted(body, loop, after, True)
                continue
            self.index = body
            yield
            if self.index != loop.clause:
                raise self.unexpected("`for`")
        self._counters, self._around = outer, around

    def _whole(self, read: Callable[[], Any], what: str) -> int:
        start = self.next.start
        with self.placing(start):
            term = as_term(read())
            if term.random:
                mend = "To choose by a discrete variable, write a sum such as (k == 1)*a[1] + (k == 2)*a[2]."
                raise InputError(f"{what} cannot be random", mend=mend)
            if (value := rational(term)) is None or value.q != 1:
                raise InputError(f"{what} must be a whole number" + f", but it is {value}" * (value is not None))
        return int(value.p)

    def indices(self) -> Index:
        """Those in square brackets here, if there are any."""
        found: list[int] = []
        while self.take("["):
            if self.next.text in self._counters and self.tokens[self.index + 1].text == "]":  # the usual one, at once
                found.append(self._counters[self.next.text])
                self.index += 2
            else:
                found += [*self.items("]", lambda: self._whole(self.expression, "an index"))] or [0]
        return tuple(found)
