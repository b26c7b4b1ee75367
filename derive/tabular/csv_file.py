"""A CSV file as columns of text. Nothing is converted here, so labels and long decimals stay as typed."""

import csv
import io
import itertools
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from derive.errors import InputError

_SEPARATORS = "\t;,|"
_COMMENT = "# "
_SPREADSHEET_ERROR = r"^#[A-Z/0]+[!?]$|^#N/A$"
_BLANK_LINE = re.compile(r'[\s,;|"]*')
_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?')
_QUOTED = re.compile(r'"[^"]*"')
# As text, a cell takes 16 bytes or more. A long, narrow file is parsed again for each column, and not kept.
_MOST_BYTES_KEPT, _NARROW = 100_000_000, 16


class CsvFile:
    """The header is the first line that is neither blank nor a comment. The path `-` is standard input."""

    def __init__(self, path: str | Path) -> None:
        self.origin = "standard input" if str(path) == "-" else str(path)
        content = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        self.content = content.removeprefix(BOM_UTF8)
        if b"\r" in content:
            self.content = self.content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        del content
        self.header_line, self.separator, self.header = self._find_header()
        self._kept: pl.DataFrame | None = None
        try:
            self._is_data = self._find_rows()
        except pl.exceptions.PolarsError:
            raise self._malformed() from None
        self.height = int(self._is_data.sum())

    def column(self, index: int) -> pl.Series:
        cells = self._scan().select(str(index)).collect(engine="streaming") if self._kept is None else self._kept
        column = cells[str(index)]
        return column if self.height == len(column) else column.filter(self._is_data)

    def comments_above_header(self) -> list[str]:
        return [line for _, line in itertools.islice(self._lines(), self.header_line - 1)]

    def rows_above(self, comment: str) -> int | None:
        """How many rows stand above the first comment that starts with these words; None if there is none."""
        # One byte is found ten times faster than a phrase, and most files have no comment at all.
        at = self.content.find(f"\n{_COMMENT}{comment}".encode()) if b"#" in self.content else -1
        if at < 0:
            return None
        line = self.content.count(b"\n", 0, at) + 1
        records = sum(1 for _ in itertools.takewhile(lambda record: record[0] <= line, self._record_lines()))
        return int(self._is_data[:records].sum())

    def place(self, row: int) -> str:
        record = int(self._is_data.arg_true()[row])
        return f"{self.origin}, line {self._line_of(record)}"

    def shows_decimal_commas(self) -> bool:
        return self.separator != "," and re.search(rb"\d,\d", self.content[:100_000]) is not None

    def _lines(self) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(io.BytesIO(self.content), 1):
            try:
                yield number, line.decode()
            except UnicodeDecodeError:
                cause = f"{self.origin}, line {number}: this is not UTF-8 text"
                raise InputError(cause, mend='Save the table as "CSV UTF-8".') from None

    def _find_header(self) -> tuple[int, str, list[str]]:
        lines = ((n, line.strip("\n ")) for n, line in self._lines() if not _BLANK_LINE.fullmatch(line))
        lines = ((n, line) for n, line in lines if not line.startswith("#"))
        number, line = next(lines, (0, ""))
        if hint := _EXCEL_HINT.fullmatch(line):
            number, line = next(lines, (0, ""))
        if not line:
            raise InputError(f"{self.origin} is empty: it has no header and no rows")
        separator = hint[1] if hint else _separator(line, next(lines, (0, ""))[1])
        try:
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{self.origin}, line {number}: this is not a header of column names ({error})") from None
        return number, separator, [name.strip() for name in names]

    def _scan(self) -> pl.LazyFrame:
        """The records below the header, with one column to spare: a value there means a row that is too long."""
        return pl.scan_csv(
            self.content,
            has_header=False,
            skip_lines=self.header_line - 1,
            separator=self.separator,
            comment_prefix=_COMMENT,
            schema={str(index): pl.String for index in range(len(self.header) + 1)},
            missing_columns="insert",
            truncate_ragged_lines=True,
        ).slice(1)

    def _find_rows(self) -> pl.Series:
        """For each record, whether it holds data."""
        width, records = len(self.header), self._scan()
        if len(self.content) <= _MOST_BYTES_KEPT or width > _NARROW:
            self._kept = records.collect()
            records = self._kept.lazy()
        first, spare = pl.col("0").fill_null(""), pl.col(str(width))
        remark = first.str.starts_with("#") & ~first.str.contains(_SPREADSHEET_ERROR)
        suspect = (first < "$") | spare.is_not_null()  # blanks and `#` sort below `$`; digits and letters above it
        is_data = records.select(~suspect).collect(engine="streaming").to_series()
        if is_data.all():
            return is_data
        alone = pl.all_horizontal(pl.lit(True), *(_blank(pl.col(str(index))) for index in range(1, width + 1)))
        suspects = (
            records.with_row_index("record")
            .filter(suspect)
            .select("record", data=~(alone & (_blank(first) | remark)), long=~_blank(spare))
            .collect(engine="streaming")
        )
        if len(long := suspects.filter("long")):
            raise InputError(
                f"{self.origin}, line {self._line_of(long['record'][0])}: this row has more fields than the {width} "
                f"of the header on line {self.header_line}",
                mend=f"Put quotes around a value that holds {self.separator!r}, and `# ` before a title.",
            )
        return is_data.scatter(suspects["record"], suspects["data"])

    def _record_lines(self) -> Iterator[tuple[int, bool]]:
        """Each line that starts a record below the header, and whether it leaves a quote open."""
        inside = False
        for number, line in itertools.islice(self._lines(), self.header_line, None):
            if inside or not line.startswith(_COMMENT):
                starts, inside = not inside, inside != (line.count('"') % 2 == 1)
                if starts:
                    yield number, inside

    def _line_of(self, record: int) -> int:
        return next(itertools.islice(self._record_lines(), record, None))[0]

    def _malformed(self) -> InputError:
        open_quotes = [number for number, inside in self._record_lines() if inside]
        place = f"{self.origin}, line {open_quotes[0]}" if open_quotes else self.origin
        mend = 'Put quotes around the whole value, with no space outside them, and write a quote inside it as "".'
        return InputError(f"{place}: a quotation mark is not closed, or stands inside a value", mend=mend)


def _blank(cell: pl.Expr) -> pl.Expr:
    return cell.str.strip_chars().fill_null("") == ""


def _separator(header: str, first_row: str) -> str:
    """A separator that the header holds, for choice one that cuts the first row into as many fields."""
    header, first_row = _QUOTED.sub("q", header), _QUOTED.sub("q", first_row)
    present = [mark for mark in _SEPARATORS if mark in header]
    fitting = [mark for mark in _SEPARATORS + " " if header.count(mark) == first_row.count(mark) > 0]
    if present:
        return next((mark for mark in fitting if mark in present), max(present, key=header.count))
    if fitting or re.fullmatch(r"[-+−]?\d+,\d+([eE][-+]?\d+)?", first_row):
        return " " if fitting else "\t"  # the latter is a lone column with decimal commas
    return max(_SEPARATORS, key=first_row.count)  # a lone column, or a title, which the rows below will then exceed
