"""Where a file's header is and what separates its columns, judged from its first lines.

Each separator is tried. Under it, the rows are the lines with numbers where most lines have them, and the header is the
fullest line above those. The separator that puts the most numbers under a heading is the file's.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from derive.errors import InputError
from derive.tabular.fields import GAPS, SPACES, Quoted, UnclosedQuote, split_record
from derive.tabular.numerals import VALUE, decimal_mark_of

BLANK_LINE = re.compile(r'[\s,;|"\x1a]*|\s*```\w*\s*')  # or the fence around a table that was copied from Markdown
_RULE = re.compile(r"[\s|:+]*[-=]{3}[-=\s|:+]*")
_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?', re.IGNORECASE)
_DELIMITERS = "\t;,|"
_FEWEST_LINES, _MOST_LINES, _ENOUGH_CHARACTERS = 4, 60, 20_000


class _Line(NamedTuple):
    start: int
    end: int
    fields: list[str]
    values: frozenset[int]  # the positions of the fields that are numbers


@dataclass(frozen=True)
class Dialect:
    """`start` and `end` bound the header in the text. With `row_names`, each row has a first field with no heading."""

    separator: str
    names: list[str]
    start: int
    end: int
    row_names: bool = False
    headless: bool = False  # the first line has numbers wherever the rows have them
    right_ends: list[int] = field(default_factory=list)  # of the headings, if spaces align the columns
    sample: list[list[str]] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return [""] * self.row_names + self.names

    @property
    def aligned(self) -> bool:
        return self.separator in (SPACES, GAPS)

    @property
    def starts_with_words(self) -> bool:
        """Whether the first row has no numbers, as a second line of headings or of units has none."""
        has_numbers = [any(map(VALUE.fullmatch, row)) for row in self.sample[:2]]
        return has_numbers == [False, True]

    def record(self, text: str, start: int) -> tuple[list[str], int]:
        """As `split_record`. Between aligned columns, a space may also belong to a label."""
        fields, end = split_record(text, start, self.separator)
        width = len(self.names) + self.row_names
        if self.aligned and len(fields) != width and Quoted not in map(type, fields):
            line = text[start:end]
            others = (split_record(text, start, GAPS)[0], line.split(), self._under_headings(line))
            fields = next((other for other in others if len(other) == width), fields)
        return fields, end

    def _under_headings(self, line: str) -> list[str]:
        """R and pandas print each cell so that it ends where its heading ends."""
        ends = self.right_ends
        if len(line.rstrip()) != ends[-1] or any(line[at - 1] == " " or line[at].strip() for at in ends):
            return []
        first, *others = (line[start:end].strip() for start, end in pairwise([0, *ends]))
        return [*first.split(maxsplit=1), *others] if self.row_names else [first, *others]

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that the first rows show to be decimal ones."""
        values = (cell for row in self.sample for cell in row if VALUE.fullmatch(cell))
        return {mark for mark in map(decimal_mark_of, values) if mark}

    @cached_property
    def numbers(self) -> int:
        """How many of the sample's numbers stand under a heading, in rows that fit."""
        header = self.header
        if len(header) == 1 and "," in header[0] and not isinstance(header[0], Quoted):
            return 0  # a,b over 1,100,200 is no lone column of millions
        fitting = (
            row for row in self.sample if len(row) == len(header) or not (self.aligned or any(row[len(header) :]))
        )
        return sum(
            bool(name and VALUE.fullmatch(cell)) for row in fitting for name, cell in zip(header, row, strict=False)
        )


def find_dialect(text: str, origin: str, separator: str | None = None) -> Dialect:
    """The text ends with a line break."""
    starts = list(_first_lines(text))
    if starts and (hint := _EXCEL_HINT.fullmatch(_line_at(text, starts[0]).strip(" "))):
        separator, starts = hint[1], starts[1:]
    if not starts:
        raise InputError(f"{origin} is empty: it has no header and no rows")
    sample = "".join(_line_at(text, start) for start in starts)
    # A tab is always tried: where there is none, it reads a lone column, whose commas are decimal marks.
    delimiters = separator or [mark for mark in _DELIMITERS if mark in sample or mark == "\t"]
    best = max((_under(text, starts, mark) for mark in delimiters), key=_merit)
    even = len(best.names) > 1 and best.numbers and all(len(row) >= len(best.names) for row in best.sample)
    if separator or (even and "\t\t" not in sample):
        return best
    return max(best, _under(text, starts, SPACES), _under(text, starts, GAPS), key=_merit)


def _merit(dialect: Dialect) -> tuple[int, bool]:
    return dialect.numbers, len(dialect.names) > 1


def _line_at(text: str, start: int) -> str:
    return text[start : text.index("\n", start)]


def _first_lines(text: str) -> Iterator[int]:
    """The starts of the first lines that are neither blank, nor rules, nor comments."""
    start = count = characters = 0
    while start < len(text) and count < _MOST_LINES and (count < _FEWEST_LINES or characters < _ENOUGH_CHARACTERS):
        line = _line_at(text, start)
        is_comment = line.lstrip().startswith("#") and not (count and re.match(r"#\d", line))
        if not (is_comment or BLANK_LINE.fullmatch(line) or _RULE.fullmatch(line)):
            yield start
            count, characters = count + 1, characters + len(line)
        start += len(line) + 1


def _lines(text: str, starts: list[int], separator: str) -> Iterator[_Line]:
    end = 0
    for start in starts:
        if start >= end:  # and so not inside a field in quotes
            try:
                fields, end = split_record(text, start, separator)
            except UnclosedQuote:  # which is reported with the rows, if it is in one
                fields, end = [_line_at(text, start)], text.index("\n", start) + 1
            yield _Line(start, end, fields, frozenset(at for at, cell in enumerate(fields) if VALUE.fullmatch(cell)))


def _under(text: str, starts: list[int], separator: str) -> Dialect:
    """The best reading under one separator."""
    lines = list(_lines(text, starts, separator))
    header, headless = _header(text, lines, separator)
    end = header.end
    if end < len(text) and len(header.fields) > 1 and _RULE.fullmatch(_line_at(text, end)):
        end = text.index("\n", end) + 1
    dialect = Dialect(separator, header.fields, header.start, end, headless=headless)
    if dialect.aligned:
        headings = re.finditer(r"\S+" if separator == SPACES else r"\S+(?: \S+)*", _line_at(text, header.start))
        dialect = replace(dialect, right_ends=[heading.end() for heading in headings])
    rows = [line for line in lines if line.start >= end]
    named = _with_sample(replace(dialect, row_names=True), text, rows)
    return named if _has_row_names(named) else _with_sample(dialect, text, rows)


def _with_sample(dialect: Dialect, text: str, rows: list[_Line]) -> Dialect:
    sample = [dialect.record(text, row.start)[0] if dialect.aligned and row.values else row.fields for row in rows]
    return replace(dialect, sample=sample)


def _header(text: str, lines: list[_Line], separator: str) -> tuple[_Line, bool]:
    """The header; or else the first line, and True, if that is a row of numbers."""
    valued = [line for line in lines if line.values and not line.fields[0].endswith(":")]  # as in `Rows:,56`
    if not (typical := valued[len(valued) // 2 :]):
        return lines[0], False
    counts = Counter(at for line in typical for at in line.values)
    numeric = {at for at, count in counts.items() if 2 * count >= len(typical)}
    width = median_high(len(line.fields) for line in typical)
    rows = (line for line in valued if len(line.fields) >= width and 2 * len(line.values & numeric) > len(numeric))
    first_row = next(rows, typical[0])
    above = [line for line in lines if line.start < first_row.start]
    header = _header_among(above, width, separator) if above else first_row
    if numeric <= first_row.values and (not above or len(header.fields) < width - 1):
        commented = _commented_header(text, first_row, separator)
        return commented or header, not (commented or above)
    return header, False


def _header_among(lines: list[_Line], width: int, separator: str) -> _Line:
    """The line with the most names. Of equals, the first that is no phrase and has no blank line after it."""
    if separator == SPACES:  # which cut a title into as many fields as it has words
        fitting = [line for line in lines if len(line.fields) <= width]
        quoted = [line for line in fitting if all(isinstance(cell, Quoted) for cell in line.fields)]
        lines = quoted or fitting or lines

    def merit(at: int) -> tuple[bool, int, bool, bool]:
        line = lines[at]
        names = [cell for index, cell in enumerate(line.fields) if cell and index not in line.values]
        is_phrase = len(" ".join(names).split()) >= 2 * len(names)
        is_adjacent = all(upper.end == lower.start for upper, lower in pairwise(lines[at:]))
        return not line.fields[0].endswith(":"), min(len(names), width), is_adjacent, not is_phrase

    best = lines[max(range(len(lines)), key=merit)]
    # An earlier table with the same headings is no title. From its header on, the rows will be found not to fit.
    for line, below in pairwise(lines[: lines.index(best)]):
        if below.values and not line.values and 2 * len({*line.fields} & {*best.fields} - {""}) > len(line.fields):
            return line
    return best


def _commented_header(text: str, first_row: _Line, separator: str) -> _Line | None:
    """NumPy's savetxt writes its header as a comment, with whatever separator the user typed there."""
    above = text[: first_row.start].rstrip()
    start = above.rfind("\n") + 1
    if not above.startswith("#", start):
        return None
    line = above[start:]
    if separator == SPACES or not line.startswith(f"#{separator}"):  # otherwise `#` heads the rows' numbers
        line = line.lstrip("#")
    for mark in (separator.strip(" ") or ",", *_DELIMITERS, SPACES):
        (names,) = _lines(line + "\n", [0], mark)
        if len(names.fields) == len(first_row.fields) and any(names.fields) and not names.values:
            return _Line(start, first_row.start, names.fields, frozenset())
    return None


def _has_row_names(dialect: Dialect) -> bool:
    """R's write.table gives its row names no heading. They are distinct, and quoted unless the user said otherwise.

    Without quotes, a row with a decimal comma or a label of two words has as many fields, and must not be mistaken.
    """
    rows = dialect.sample
    if not all(len(row) == len(dialect.header) for row in rows) or not any(row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    if len(set(names)) < len(names):
        return False
    if all(isinstance(name, Quoted) for name in [*names, *dialect.names]):
        return True
    if dialect.separator == "\t" and not any(map(VALUE.fullmatch, names)):
        return True
    return dialect.separator != "," and all(name.isdecimal() for name in names)
