"""A document's text by lines, and the two things that are looked for in it: model blocks and double braces."""

import re
from bisect import bisect_right
from typing import NamedTuple

from derive.documents.modes import Mode
from derive.errors import Place

BREAK = r"(?:\r\n|\r(?!\n)|\n)"
BLANK = rf"{BREAK}[ \t>]*+(?=[\r\n])"
# Between the braces: no blank line, and other braces and backticks only in pairs. The bounds keep a scan linear.
_PAIRED = r""""[^"\r\n]{0,400}+"|`[^`{}\r\n]{1,400}+`|\{[^{}`\r\n]{0,100}+\}"""
BRACES = rf"\{{\{{(?!\{{)(?P<body>(?:{_PAIRED}|(?!{BLANK})[^{{}}`]){{0,2000}}+)(?P<closed>\}}\}})?"
_OPTIONS = re.compile(r"(?:(?!(?:from|hide)\b(?!-))(?P<name>[\w-]+) ?)?(?:from (?P<parent>[\w-]+) ?)?(?P<hide>hide)?")
_DATA = re.compile(r"""(?<!\S)data ?= ?(?:"(?P<quoted>[^"]+)"|'(?P<single>[^']+)'|(?P<bare>[^\s"']+))(?!\S)""")
OPTIONS_USAGE = "derive [NAME] [from NAME] [data=FILE] [hide]"
# A caption among the options of a knitr chunk, which is prose.
CAPTION = re.compile(r"""\b(?:fig|tab)\.(?:s?cap|alt) *= *(?P<caption>"(?:[^"\\\r\n]|\\.)*+"|'[^'\r\n]*+')""")


class Options(NamedTuple):
    """The words after `derive`."""

    name: str | None
    parent: str | None
    data: str | None
    hide: bool


def options_in(words: str) -> Options | None:
    data = _DATA.search(words)
    if not (found := _OPTIONS.fullmatch(" ".join(_DATA.sub("", words, 1).split()))):
        return None
    return Options(found["name"], found["parent"], data[data.lastgroup or 0] if data else None, bool(found["hide"]))


class Block(NamedTuple):
    """`start` to `stop` is what the output replaces by `replacement`. `line` is that of the model's first line."""

    start: int
    stop: int
    replacement: str
    text: str
    line: int
    options: Options


class Setting(NamedTuple):
    """What surrounds a place in a document.

    In a `quoted` string of YAML or R, backslashes are doubled. `doubt` says why the place is taken for code, where
    the author may have meant prose.
    """

    latex: bool = False
    mode: Mode = Mode()
    quoted: bool = False
    doubt: str = ""


class Braces(NamedTuple):
    """`{{ body }}`, which may or may not be a placeholder."""

    start: int
    stop: int
    body: str
    closed: bool
    setting: Setting


def braces(match: re.Match[str], setting: Setting) -> Braces:
    return Braces(*match.span(), match["body"], bool(match["closed"]), setting)


class Lines:
    """A text by lines, which are counted from 0 here and from 1 in a `Place`."""

    def __init__(self, text: str) -> None:
        self.text = text
        ends = list(re.finditer(BREAK, text))
        self.starts = [int(text.startswith("\ufeff")), *(end.end() for end in ends), len(text)]
        self.count = len(ends) + 1
        self.newline = ends[0][0] if ends else "\n"

    def __getitem__(self, index: int) -> str:
        return self.text[self.starts[index] : self.starts[index + 1]].rstrip("\r\n")

    def index(self, offset: int) -> int:
        return max(0, bisect_right(self.starts, offset, hi=self.count) - 1)

    def place(self, start: int, stop: int) -> Place:
        index = self.index(start)
        line, column = self[index], start - self.starts[index]
        return Place(index + 1, column + 1, line, min(stop - start, len(line) - column))

    def whole(self, index: int) -> Place:
        return self.place(self.starts[index], self.starts[index + 1])
