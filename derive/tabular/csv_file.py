"""A file of rows as columns of text. Nothing is converted here, so labels and long decimals stay as typed.

polars is fast, and right for strict CSV in which every row is full. A file or a block of lines that is so goes to it
untouched. Any other block is read record by record, and written again as strict CSV.
"""

import io
from bisect import bisect_right
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from derive.errors import InputError
from derive.tabular.dialect import BLANK_LINE, find_dialect
from derive.tabular.fields import Quoted, UnclosedQuote, joined
from derive.tabular.numerals import VALUE, decimal_mark_of
from derive.tabular.reading import decoded, origin_of, read_bytes
from derive.tabular.spelling import tidy
from derive.tabular.workbook import is_workbook, workbook_text

_BLOCK = 1 << 17  # characters
_QUOTE, _LINE_END = b'"\n'
_LIKE_ZLIB = b"x^", b"x\x01"  # polars would take a file that begins so for a compressed one
# As text, a cell takes 16 bytes or more. A long, narrow file is parsed again for each column, and not kept.
_MOST_BYTES_KEPT, _NARROW = 100_000_000, 16


class CsvFile:
    """The path `-` is standard input. A lone column of numbers without a heading is called `lone_name`, if given.

    `comments` holds each one below the header, with the number of rows above it.
    """

    def __init__(self, path: str | Path, lone_name: str | None = None) -> None:
        self.origin = origin_of(path)
        text, separator, as_saved = _text_of(path)
        self.ends_in_a_row = not text.endswith("\n") and not text[text.rfind("\n") + 1 :].startswith("#")
        if not text.endswith("\n"):
            text, as_saved = text + "\n", None
        self.dialect = find_dialect(text, self.origin, separator)
        if lone_name and self.dialect.headless and len(self.dialect.header) == 1 and self.dialect.names != ["0"]:
            # A first line 0 stays in doubt: it is also how pandas heads a column without a name.
            self.dialect = replace(self.dialect, names=[lone_name], end=self.dialect.start, headless=False)
        self.header = [tidy(name) for name in self.dialect.header]
        self.header_line = text.count("\n", 0, self.dialect.start) + 1
        self.lines_above_header = text[: self.dialect.start].splitlines()
        self.comments: list[tuple[int, str]] = []
        self.height = 0
        self._separator = self.dialect.separator[0]
        self._first_rows, self._first_lines = [0], [0]  # of each run of rows that take one line each
        self.first_row: list[str] = []
        self.last_row: list[str] = []
        self._kept: dict[bool, pl.DataFrame] = {}
        if not (as_saved and self._take_whole(text, as_saved)):
            as_saved = self._content = b""
            self._content, self._lines_above_rows = self._strict_rows(text), 1

    @cached_property
    def is_stans(self) -> bool:
        """Stan writes its settings above the header, and more comments among its rows."""
        return "lp__" in self.header and any(line.startswith("#") for line in self.lines_above_header)

    def decimal_marks(self, cells: pl.Series) -> set[str]:
        """The marks that may be taken for decimal ones in a column whose cells, such as 1.200, leave it open."""
        if self._separator == "," or any(decimal_mark_of(cell) == "." for cell in cells.head(20).drop_nulls()):
            return {"."}
        shown = self.dialect.decimal_marks
        marks = shown if len(shown) == 1 else set() if shown else {"," if self._separator == ";" else "."}
        # Whole numbers beside 1.200 speak for thousands: any where semicolons separate, and hundreds elsewhere.
        whole = r"^\s*-?[1-9][0-9]*\s*$" if self._separator == ";" else r"^\s*-?[1-9][0-9]{2}\s*$"
        return marks - {"."} if (self._separator == ";" or not shown) and cells.str.contains(whole).any() else marks

    def column(self, index: int) -> pl.Series:
        return self._column(index, with_doubles=not self._has_point(index) and False not in self._kept)

    def doubles(self, index: int) -> pl.Series | None:
        """A column of plain decimals, parsed without first being held as text. None for any other column."""
        numbers = self._column(index, with_doubles=True) if self._has_point(index) else None
        return None if numbers is None or numbers.has_nulls() else numbers

    def unquoted(self, index: int, word: str) -> pl.Series:
        """The column, with the cells that are this word in quotes told apart from those that are the bare word."""
        return self._parsed(self._content.replace(f'"{word}"'.encode(), b'"quoted"'), index, with_doubles=False)

    def place(self, row: int) -> str:
        run = bisect_right(self._first_rows, row) - 1
        return f"{self.origin}, line {self._first_lines[run] + row - self._first_rows[run]}"

    @property
    def _is_kept(self) -> bool:
        return len(self._content) <= _MOST_BYTES_KEPT or len(self.header) > _NARROW

    def _has_point(self, index: int) -> bool:
        """Whether the column's first cell shows that a point is its decimal mark."""
        return bool(VALUE.fullmatch(cell := self.first_row[index])) and decimal_mark_of(cell) == "."

    def _column(self, index: int, with_doubles: bool) -> pl.Series:
        if not self._is_kept:
            return self._parsed(self._content, index, with_doubles)
        if with_doubles not in self._kept:
            self._kept[with_doubles] = self._scan(self._content, with_doubles).collect()
        return self._kept[with_doubles][str(index)]

    def _parsed(self, content: bytes, index: int, with_doubles: bool) -> pl.Series:
        return self._scan(content, with_doubles).select(str(index)).collect(engine="streaming").to_series()

    def _scan(self, content: bytes, with_doubles: bool) -> pl.LazyFrame:
        """A cell that is no plain number, in a column of doubles, is null."""
        types = (pl.Float64 if with_doubles and self._has_point(at) else pl.String for at in range(len(self.header)))
        return pl.scan_csv(
            content,
            separator=self._separator,
            has_header=False,
            skip_lines=self._lines_above_rows,
            schema={str(index): each for index, each in enumerate(types)},
            ignore_errors=with_doubles,
            truncate_ragged_lines=True,
        )

    def _take_whole(self, text: str, as_saved: bytes) -> bool:
        """Let polars read a file without quotes as it was saved, and keep the result if each line is a full row.

        They are if each reaches the last column, and the separators add up so that none can have gone past it.
        """
        start, width = self.dialect.end, len(self.header)
        if self.dialect.aligned or start == len(text) or any(text.find(mark, start) >= 0 for mark in '"`#'):
            return False
        self._content, self._lines_above_rows = as_saved, text.count("\n", 0, start)
        self.first_row, self.last_row = (
            self.dialect.record(text, at)[0] for at in (start, text.rfind("\n", 0, -1) + 1)
        )
        if len(self.first_row) == width and self._is_kept:
            codes, mark = np.frombuffer(as_saved, np.uint8, offset=start), ord(self._separator)
            separators = sum(np.count_nonzero(codes[at : at + _BLOCK] == mark) for at in range(0, len(codes), _BLOCK))
            first, last = (self._column(index, with_doubles=True) for index in (0, width - 1))
            starts_well = first.dtype != pl.String or str(first.min()) > "#"  # see `_full_rows`
            if separators == (width - 1) * len(first) and starts_well and not (first.has_nulls() or last.has_nulls()):
                self._add_rows(len(first), self._lines_above_rows + 1, self.first_row, self.last_row)
                return True
        self._kept, self.first_row, self.last_row = {}, [], []
        return False

    def _strict_rows(self, text: str) -> bytes:
        content, start = io.BytesIO(), self.dialect.end
        content.write(b"\n")  # so that no row's first bytes can be taken for the signature of a compressed file
        line = text.count("\n", 0, start) + 1
        while start < len(text):
            end = text.find("\n", start + _BLOCK) + 1 or len(text)
            block = text[start:end]
            if count := self._full_rows(block, encoded := block.encode()):
                ends = (self.dialect.record(block, at)[0] for at in (0, block.rfind("\n", 0, -1) + 1))
                self._add_rows(count, line, *ends)
                content.write(encoded)
                start, line = end, line + count
                continue
            while start < end:
                fields, following = self._record(text, start, line)
                if fields:
                    self._add_rows(1, line, fields, fields)
                    content.write(f"{joined(fields, self._separator)}\n".encode())
                start, line = following, line + text.count("\n", start, following)
        return content.getvalue()

    def _add_rows(self, count: int, line: int, first: list[str], last: list[str]) -> None:
        self.first_row, self.last_row = self.first_row or first, last
        if line - self._first_lines[-1] != self.height - self._first_rows[-1]:
            self._first_rows.append(self.height)
            self._first_lines.append(line)
        self.height += count

    def _full_rows(self, block: str, encoded: bytes) -> int:
        """The number of lines, if each is a full row of strict CSV; otherwise 0."""
        aligned, width = self.dialect.aligned, len(self.header)
        if (
            "“" in block
            or "„" in block
            or "`" in block
            or (aligned and ("\t" in block or len(self.dialect.separator) > 1))
        ):
            return 0
        codes = np.frombuffer(encoded, np.uint8)
        is_line_end = codes == _LINE_END
        is_end = is_line_end | (codes == ord(self._separator))
        ends = _ends_outside_quotes(codes, is_end) if '"' in block else np.flatnonzero(is_end)
        count, line_ends = int(np.count_nonzero(is_line_end)), ends[width - 1 :: width]
        if len(ends) != count * width or not is_line_end[line_ends].all() or (aligned and (np.diff(ends) == 1).any()):
            return 0
        starts = np.append(0, line_ends[:-1] + 1)
        firsts = starts + (codes[starts] == _QUOTE)
        # Blanks, quotes and `#` sort below `$`. A line that starts with one, or with a separator, may be no row.
        return 0 if ((codes[firsts] < ord("$")) | is_end[firsts]).any() else count

    def _record(self, text: str, start: int, line: int) -> tuple[list[str], int]:
        """A full row, or nothing for a blank line or a comment, and where the next record starts."""
        end, width = text.index("\n", start) + 1, len(self.header)
        if not text[start].isalnum():
            typed = text[start : end - 1].lstrip(" ")
            if typed == '""' and width == 1:  # how pandas writes a missing value in a lone column
                return [Quoted("")], end
            if BLANK_LINE.fullmatch(typed):
                return [], end
            if typed.startswith("#") and self._is_comment(typed, line):
                self.comments.append((self.height, typed))
                return [], end
        try:
            fields, end = self.dialect.record(text, start)
        except UnclosedQuote:
            mend = 'Close it, or write a quote that belongs to the value as "" inside quotes.'
            raise InputError(f"{self.origin}, line {line}: a quotation mark is not closed", mend=mend) from None
        if len(fields) == width:
            return fields if any(fields) else [], end
        # Cells may be left off the end of a row, where that cannot move the others to the wrong column.
        if any(fields[width:]) or self.dialect.aligned or (self.dialect.row_names and len(fields) < width):
            raise self._misfit(len(fields), line)
        return (fields + [""] * width)[:width], end

    def _is_comment(self, typed: str, line: int) -> bool:
        """Of a line that starts with `#`. A label may be `#3`, and a spreadsheet writes errors such as `#DIV/0!`."""
        if self.is_stans:
            return True
        try:
            first, *others = self.dialect.record(typed + "\n", 0)[0]
        except UnclosedQuote:
            return True
        if first.lstrip("#")[:1].strip():
            return not any(others) and not (first.isupper() and first.endswith(("!", "?", "N/A")))
        named = max((index for index, name in enumerate(self.header) if name), default=0)
        is_full = len(others) >= named and not any(others[len(self.header) - 1 :])
        if is_full and any(others) and (first != "#" or not self.dialect.aligned):
            if any(VALUE.fullmatch(cell) for cell in [first.lstrip("# "), *others]):
                raise InputError(
                    f"{self.origin}, line {line}: this line starts with {first[:40]!r}, and may be a comment or a row",
                    mend="If it is a row, put quotes around its first cell. If it is a comment, delete it.",
                )
        return True

    def _misfit(self, count: int, line: int) -> InputError:
        width, header = len(self.header), f"the header on line {self.header_line}"
        header += ", with the row's name" * self.dialect.row_names
        cause = f"this row has {'more' if count > width else 'fewer'} fields than the {width} of {header}"
        if self.dialect.aligned:
            mend = "Put quotes around a value that holds a space, and write NA for one that is missing."
        else:
            mend = f"Give each column a heading, and put quotes around a value that holds {self._separator!r}."
        return InputError(f"{self.origin}, line {line}: {cause}", mend=mend)


def _text_of(path: str | Path) -> tuple[str, str | None, bytes | None]:
    """With `\\n` for every line end; the separator, if it is known; and the file's bytes, if they are that text."""
    data = read_bytes(path)
    text, separator = (
        (workbook_text(data, origin_of(path)), ",") if is_workbook(data) else (decoded(data, origin_of(path)), None)
    )
    if len(data) == len(text) and text.isascii() and "\r" not in text and not separator:
        return text, None, None if data.startswith(_LIKE_ZLIB) else data
    del data
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, separator, None


def _ends_outside_quotes(codes: NDArray[np.uint8], is_end: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The positions of the fields' ends; none, unless each pair of quotes holds a whole field or doubles a quote."""
    is_mark = is_end | (codes == _QUOTE)
    marks = np.flatnonzero(is_mark)
    is_quote = codes[marks] == _QUOTE
    quotes = np.flatnonzero(is_quote)
    opening, closing = quotes[::2], quotes[1::2]
    # Before the first byte stands the last, which is a line end.
    if len(opening) != len(closing) or not (is_mark[marks[opening] - 1].all() and is_mark[marks[closing] + 1].all()):
        return marks[:0]
    is_inside = is_quote if (closing - opening == 1).all() else is_quote | np.logical_xor.accumulate(is_quote)
    return np.compress(~is_inside, marks)
