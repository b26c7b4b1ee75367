"""A position among the tokens, and errors that are placed by it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from derive import limits
from derive.errors import InputError, Place
from derive.language.tokens import Source, Token

ROUND_BRACKETS = "A function or a question takes round brackets, as in mean(x)."
_MENDS = {
    "=": "To compare, write ==.",
    "|": "A bar stands inside a question, as in P(x > 1 | x > 0). For a magnitude, write abs(x).",
    "[": f"{ROUND_BRACKETS} Only a name takes an index.",
    ":": "A range stands only after `for`, as in sum(x[i] for i in 1:3) or [x[i] for i in 1:3].",
    ",": "Write a decimal with a point, several values in brackets, as in [0.8, 1.7], and one statement to a line.",
}


class Cursor:
    def __init__(self, source: Source) -> None:
        self.source, self.tokens, self.index, self._depth = source, source.tokens(), 0, 0

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def take(self, *texts: str) -> Token | None:
        if (token := self.tokens[self.index]).text not in texts:
            return None
        self.index += 1
        return token

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self.unexpected(f"`{text}`")

    def unexpected(self, wanted: str) -> InputError:
        token = self.next
        found = "the end of the statement" if token.kind == "end" else f"`{token.text[:30]}`"
        before = self.tokens[self.index - 1]
        juxtaposed = (token.kind in ("name", "number", "fraction") or token.text == "(") and (
            before.kind != "sign" or before.text == ")"
        )
        mend = "To multiply, write *." if juxtaposed and before.kind != "end" else _MENDS.get(token.text)
        return InputError(f"expected {wanted}, but found {found}", self.source.place(token.start, token.stop), mend)

    def since(self, start: int) -> Place:
        return self.source.place(start, self.tokens[self.index - 1].stop)

    def text_since(self, start: int) -> str:
        return self.source.text[start : self.tokens[self.index - 1].stop]

    def items(self, closing: str, read: Callable[[], Any]) -> Iterator[Any]:
        while not self.take(closing):
            yield read()
            if not self.take(",") and self.next.text != closing:
                raise self.unexpected(f"`,` or `{closing}`")

    @contextmanager
    def placing(self, start: int) -> Iterator[None]:
        """An error from the typed objects, which know no text, is placed at what has been read from `start`."""
        try:
            yield
        except InputError as error:
            if error.place:
                raise
            raise InputError(error.cause, self.since(start), error.mend) from None

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > limits.NESTING:
            cause = f"the expression is nested more than {limits.NESTING} deep, which is the limit"
            raise InputError(cause, self.source.place(self.next.start, self.next.stop))
        with self.placing(self.next.start):
            yield
        self._depth -= 1
