"""Model text as tokens. The signs of typeset mathematics mean what their ASCII forms do."""

import re
import unicodedata
from bisect import bisect_right
from typing import NamedTuple

from derive import limits
from derive.errors import InputError, Place
from derive.terms.core import NUMERAL

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FRACTIONS = "¼-¾⅐-⅞"
ACCENTS = "\u0302-\u0305"  # a hat, a tilde or a bar, as in θ̂
_COMBINING = "\u0300-\u036f"  # those, and the accents that macOS stores apart from their letters
_SIGNS = {"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "**": "^", "≤": "<=", "⩽": "<="}
_SIGNS |= {"≥": ">=", "⩾": ">=", "≠": "!=", "∼": "~", "˜": "~", "~=": "≈"}
_SIGNS |= dict.fromkeys("‐‑‒", "-") | {chr(ord(sign) + 0xFEE0): sign for sign in "+-*/^()[]{},:<>=~%|"}  # full-width
_TOKEN = re.compile(
    rf"""(?P<skip>(?:[^\S\r\n]|[\ufeff\u200b\u200e\u200f\u2060\u2061])+|\#[^\r\n]*)
    |(?P<end>\r\n|[\r\n;])
    |(?P<number>{NUMERAL})
    |(?P<raised>⁻?[{_RAISED}]+)
    |(?P<fraction>[{_FRACTIONS}])
    |(?P<name>∞|[^\W\d{_RAISED}](?:[^\W{_RAISED}{_FRACTIONS}]|[{_COMBINING}])*)
    |(?P<sign>\*\*|~=|[<>=!]=|[-+*/^()\[\]{{}},:<>=~≈%√|{"".join(sign for sign in _SIGNS if len(sign) == 1)}])
    |(?P<other>.)""",
    re.VERBOSE,
)
_CONTINUES = frozenset(["+", "-", "*", "/", "^", ","])
_MENDS = {
    "&": "Write `and`.",
    "!": "Write `not`, or gamma(n + 1) for a factorial.",
    ".": "A name takes _ in place of a dot, and a statement needs no full stop.",
    "\\": "Write names without LaTeX.",
    "$": "Write the model without LaTeX, as in θ ~ N(0, 1).",
    "—": "Write - for a minus, and # before a comment.",
    "`": "Leave out Markdown's fences and backticks.",
} | dict.fromkeys("\"'“”‘’", "A model has no quotation marks. Put # before a title or a comment.")


def plain(name: str) -> str:
    """The one spelling of a name, wherever it was typed: p₁ is p1."""
    return unicodedata.normalize("NFKC", name)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    stop: int


class Source:
    """`first_line` is the number that messages give to the text's first line."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        if len(text) > limits.TEXT_LENGTH:
            raise InputError(f"the model has more than {limits.TEXT_LENGTH} characters, which is the limit")
        self.text, self.first_line = text, first_line
        self._starts = [0, *(match.end() for match in re.finditer(r"\r\n|[\r\n]", text)), len(text) + 1]
        self._lines: dict[int, str] = {}

    def place(self, start: int, stop: int) -> Place:
        index = bisect_right(self._starts, start) - 1
        if index not in self._lines:
            self._lines[index] = self.text[self._starts[index] : self._starts[index + 1]].rstrip("\r\n")
        line, column = self._lines[index], start - self._starts[index]
        return Place(index + self.first_line, column + 1, line, min(stop - start, len(line) - column))

    def tokens(self) -> list[Token]:
        """A line break ends a statement, except inside brackets or after an operator."""
        found: list[Token] = []
        opened: list[Token] = []
        for match in _TOKEN.finditer(self.text):
            kind, text = match.lastgroup or "", match[0]
            if kind == "skip" or (
                kind == "end" and text != ";" and (opened or (found and found[-1].text in _CONTINUES))
            ):
                continue
            if kind == "other":
                raise InputError(
                    f"the character {text!r} has no meaning here", self.place(*match.span()), _MENDS.get(text)
                )
            if kind in ("name", "raised", "fraction"):
                text = plain(text).replace("−", "-")
            if kind == "name" and not text.isascii() and re.search(f"(?![{ACCENTS}])[{_COMBINING}]", text):
                raise InputError(f"the accent in {text!r} has no meaning here", self.place(*match.span()))
            found.append(token := Token(kind, _SIGNS.get(text, text), *match.span()))
            if token.text in ("(", "[", "{"):
                opened.append(token)
            elif token.text in (")", "]", "}") and opened:
                opened.pop()
        if opened:
            raise InputError(f"this `{opened[-1].text}` is never closed", self.place(*opened[-1][2:]))
        return [*found, Token("end", "", len(self.text), len(self.text))]


def is_defined_at(tokens: list[Token], index: int) -> bool:
    """Whether `=` or `~` follows the name there, and its indices if it has any."""
    depth = 0
    for position in range(index + 1, len(tokens)):
        text = tokens[position].text
        if not depth and text != "[":
            return text in ("=", "~")
        depth += (text == "[") - (text == "]")
    return False
