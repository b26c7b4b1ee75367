"""Pandoc's grid, simple and multiline tables, whose cells are told apart by their columns. A value must move none."""

import re

from derive.documents.source import Braces, Lines
from derive.errors import InputError

_GRID = re.compile(r"[ \t>]*(?:\+[-=:]+)+\+\s*")
_RULER = re.compile(r"[ \t>]*-{3,}(?: +-{3,})+\s*")
_DASHES = re.compile(r"[ \t>]*-{3,}[- ]*")
_CELL_GOES_ON = re.compile(r"(?:(?!\{\{)[^\s|])*(?P<gap> *)")


def table_lines(lines: Lines) -> set[int]:
    """Each paragraph that has a ruler. A multiline table opens with dashes, and runs until dashes close it."""
    found: set[int] = set()
    paragraph: list[int] = []
    opened: tuple[int, int] | None = None
    for index in range(lines.count + 1):
        if index < lines.count and lines[index].strip():
            paragraph.append(index)
            continue
        if opened and paragraph and _DASHES.fullmatch(last := lines[paragraph[-1]].rstrip()) and len(last) == opened[1]:
            found.update(range(opened[0], index))
            opened = None
        elif rulers := [each for each in paragraph if _GRID.fullmatch(lines[each]) or _RULER.fullmatch(lines[each])]:
            found.update(paragraph)
            closed = _DASHES.fullmatch(lines[paragraph[-1]]) or not _DASHES.fullmatch(lines[paragraph[0]])
            opened = None if closed else (index, len(lines[rulers[0]].rstrip()))
        paragraph = []
    return found


def in_column(text: str, stop: int, braces: Braces, lines: Lines) -> tuple[str, int]:
    """`text` replaces the document up to `stop`. The next gap grows or shrinks by the difference."""
    rest = _CELL_GOES_ON.match(lines.text, stop)
    assert rest
    if lines.text[rest.end() : rest.end() + 1] in ("", "\r", "\n"):
        return text, stop
    text += lines.text[stop : rest.start("gap")]
    if (width := rest.end() - braces.start) < len(text) + bool(rest["gap"]):
        mend = f"Widen the column, and leave {len(text) + bool(rest['gap']) - width} more spaces after the braces."
        raise InputError(
            "the value is wider than its place in this table", lines.place(braces.start, braces.stop), mend
        )
    return text.ljust(width), rest.end()
