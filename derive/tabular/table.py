"""The one reader: columns of a file or a data frame, as labels, exact decimals or doubles."""

import os
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from derive.errors import InputError
from derive.tabular.csv_file import CsvFile
from derive.tabular.in_memory import InMemory
from derive.tabular.numerals import DECIMAL, INFINITE, MISSING, VALUE, Doubtful, numerals
from derive.tabular.spelling import near_twins, spelled_alike, tidied, tidy

_MISSING_LABELS = ["NA", "<NA>", "NaN", "nan", "#N/A"]  # as R, pandas and spreadsheets write them
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_LONGEST_SHOWN = 60


def read_table(data: Any) -> "Table":
    """Read the path of a CSV file or a workbook, a pandas or polars data frame, or a mapping from names to columns."""
    if isinstance(data, Table):
        return data
    return Table(CsvFile(os.fspath(data)) if isinstance(data, str | os.PathLike) else InMemory(data))


class Table:
    """Named columns of equal length, with at least one row. A column is converted each time it is asked for.

    Rows count from 0. A name may be given in another letter case when that leaves no doubt. Columns without a name
    (R's row names, pandas's index) are left out.
    """

    def __init__(self, source: CsvFile | InMemory) -> None:
        self.source = source
        self.origin = source.origin
        self.names = [name for name in source.header if name]
        self._indices: dict[str, list[int]] = {}
        for index, name in enumerate(source.header):
            self._indices.setdefault(name, []).append(index)
        if not source.height:
            raise InputError(f"{self.origin} has no rows")
        if isinstance(source, CsvFile):
            self._refuse_totals(source)

    def __len__(self) -> int:
        return self.source.height

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def text(self, name: str) -> pl.Series:
        """The cells as typed, but for what cannot be seen (see `tidy`). An empty cell is null."""
        return _text(self._column(name))

    def copied(self, name: str) -> pl.Series:
        """Like `text`, for a column that goes to the output, where every decimal mark is a point."""
        cells = self.text(name)
        if isinstance(self.source, CsvFile) and self.source.dialect.separator != ",":
            pointed = cells.str.replace(",", ".", literal=True)
            if "," in self.source.decimal_marks(cells) and pointed.str.contains(f"^({DECIMAL}|NA)$").all():
                return pointed
        return cells

    def labels(self, name: str) -> pl.Series:
        """Like `text`, but a missing label is an error, and labels that differ only in typography are one."""
        labels = spelled_alike(self.text(name))
        self._require_labels(name, labels)
        return labels

    def factor(self, name: str) -> tuple[pl.Series, NDArray[np.intp]]:
        """The distinct labels in order of first appearance, and for each row its label's position among them."""
        column = self._column(name)
        # Rows of one label mostly stand together, so only the first row of each run is looked at.
        repeats = _run_lengths(column)
        starts = np.cumsum(repeats) - repeats
        heads = column.gather(starts)
        if not heads.dtype.is_integer():
            heads = spelled_alike(_text(heads))
        self._require_labels(name, heads, starts)
        distinct, codes = _number_in_order(heads)
        if distinct.dtype == pl.String and (twins := near_twins(distinct)):
            first, second = (int(starts[np.argmax(codes == twin)]) for twin in twins)
            cause = f"may be the same label as {distinct[twins[0]]!r} ({self.source.place(first)})"
            raise self.error(second, name, cause, "Spell them alike, or else give them names that differ more.")
        return distinct.cast(pl.String), np.repeat(codes, repeats)

    def doubles(self, name: str, *, finite: bool = True) -> NDArray[np.float64]:
        """The nearest doubles, perhaps read-only. With `finite=False`, infinities pass and a missing value is NaN."""
        column = self.source.doubles(self._index(name)) if isinstance(self.source, CsvFile) else None
        if column is None:
            column = self._column(name)
        if column.dtype == pl.Float32:
            column = column.cast(pl.String)
        numbers = _cast_on_all_cores(column) if column.dtype == pl.String else column.cast(pl.Float64)
        if column.dtype == pl.String and (numbers.has_nulls() or self._points_may_group(column)):
            numbers = self.numerals(name, finite=finite).cast(pl.Float64)
        values = numbers.to_numpy()
        if finite and (numbers.has_nulls() or not column.dtype.is_integer()) and not np.isfinite(values).all():
            self.numerals(name)
            self.require(np.isfinite(values), name, "is too large for a double")
        return values

    def decimals(self, name: str, rows: Sequence[int] | NDArray[np.intp] | None = None) -> list[Decimal]:
        """The exact values, of all rows or of some. A float means the decimal it prints as."""
        return [Decimal(numeral) for numeral in self.numerals(name, rows).to_list()]

    def numerals(
        self, name: str, rows: Sequence[int] | NDArray[np.intp] | None = None, *, finite: bool = True
    ) -> pl.Series:
        """The exact values as text that `Decimal` and `float` read: `-1,5` is `-1.5`, `95%` is `0.95`, `TRUE` is `1`.

        With `finite=False`, infinities pass and a missing value is `nan`.
        """
        column, chosen = self._column(name), None if rows is None else np.asarray(rows, dtype=np.intp)
        if column.dtype == pl.String:  # what one cell means may depend on all the others
            column = self._as_numerals(name, column.fill_null(""))
        cells = column if chosen is None else column.gather(chosen)
        if cells.dtype != pl.String:
            cells = self._as_numerals(name, cells.cast(pl.String).fill_null(""))
        good = cells.str.contains(f"^{DECIMAL}$")
        if good.all():
            return cells
        missing, infinite = cells.is_in(MISSING), cells.str.contains(f"^{INFINITE}$")
        if not finite:
            good = good | missing | infinite
        if not good.all():
            at = int((~good).arg_max() or 0)
            cause = "is a missing value" if missing[at] else "is not finite" if infinite[at] else "is not a number"
            row = at if chosen is None else int(chosen[at])
            raise self.error(row, name, cause)
        return cells.set(missing, "nan")

    def starts_with_number(self, name: str) -> bool:
        if isinstance(self.source, CsvFile):
            first = self.source.first_row[self._index(name)]
        else:
            first = column[0] if (column := self._column(name)).dtype == pl.String else "0"
        return bool(first and first[-1].isdigit() and VALUE.fullmatch(first))

    def require(self, holds: NDArray[np.bool_] | pl.Series, name: str, cause: str, mend: str | None = None) -> None:
        """Raise `error` for the first row where `holds` is false."""
        if not holds.all():
            raise self.error(int(np.argmin(np.asarray(holds))), name, cause, mend)

    def error(self, row: int, name: str, cause: str, mend: str | None = None) -> InputError:
        """An error that reads `data.csv, line 7, column y: '12' ` and then `cause`, such as `is above its trials`."""
        cell = self._column(name)[row : row + 1].cast(pl.String)[0]
        shown = repr(cell[:_LONGEST_SHOWN]) if cell and cell.strip() else "an empty cell"
        mend = self._second_header(row) or mend
        return InputError(f"{self.source.place(row)}, column {name}: {shown} {cause}", mend=mend)

    def describe_columns(self) -> str:
        """For a message about a column that is not as expected."""
        listed = ", ".join(other[:_LONGEST_SHOWN] for other in self.names[:20]) + ", ..." * (len(self.names) > 20)
        if not isinstance(self.source, CsvFile):
            return f"Its columns are: {listed}."
        return f"Its header, on line {self.source.header_line}, has: {listed}."

    def _second_header(self, row: int) -> str | None:
        """The mend, if this row may be one of units, or the true header."""
        if row or not isinstance(self.source, CsvFile) or not self.source.dialect.starts_with_words:
            return None
        mend = "If that is a title, put `# ` before it. If this row gives units, delete it."
        return f"{self.describe_columns()}\n{mend}"

    def _refuse_totals(self, file: CsvFile) -> None:
        """A spreadsheet's last row may sum the others."""
        index, label = next(((at, cell) for at, cell in enumerate(file.last_row) if cell.strip()), (0, ""))
        if (
            len(self) > 2
            and _TOTAL.fullmatch(label.strip())
            and (_text(file.column(index)) == label.strip()).sum() == 1
        ):
            mend = "Delete it, or move it up if it is a row like the others."
            raise InputError(
                f"{file.place(len(self) - 1)}: the last row, {label!r}, looks like one of totals", mend=mend
            )

    def _matches(self, name: str) -> list[int]:
        if name in self._indices:
            return self._indices[name]
        folded = tidy(name).casefold()
        return [index for index, other in enumerate(self.source.header) if other.casefold() == folded]

    def _column(self, name: str) -> pl.Series:
        return self.source.column(self._index(name))

    def _index(self, name: str) -> int:
        matches = self._matches(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{self.origin} has {len(matches)} columns called {name}", mend="Rename all but one.")
        raise InputError(f"{self.origin} has no column called {name}", mend=self.describe_columns())

    def _require_labels(self, name: str, labels: pl.Series, rows: NDArray[np.intp] | None = None) -> None:
        """`labels` are those of `rows`, or of all rows."""
        if labels.has_nulls():
            at = int(labels.is_null().arg_max() or 0)
            raise self.error(at if rows is None else int(rows[at]), name, "is a missing label")
        if labels.dtype != pl.String:
            return
        for word in labels.filter(labels.is_in(_MISSING_LABELS)).unique(maintain_order=True):
            if word == "#N/A":
                self.require(self.text(name) != word, name, "is a missing label")
            elif isinstance(self.source, CsvFile):  # R writes a missing label as NA, and the label "NA" in quotes
                cells = _text(self.source.unquoted(self._matches(name)[0], word))
                mend = f'If {word} is a label, put it in quotes: "{word}".'
                self.require(cells != word, name, "is a missing label", mend)

    def _as_numerals(self, name: str, cells: pl.Series) -> pl.Series:
        if cells.str.contains(f"^{DECIMAL}$").all() and not self._points_may_group(cells):
            return cells
        try:
            return numerals(cells, self.source.decimal_marks(cells))
        except Doubtful as doubt:
            raise self.error(doubt.row, name, doubt.cause, doubt.mend) from None

    def _points_may_group(self, cells: pl.Series) -> bool:
        return "." not in self.source.decimal_marks(cells) and cells.str.contains(".", literal=True).any()


def _cast_on_all_cores(cells: pl.Series) -> pl.Series:
    doubles = cells.to_frame("cells").lazy().select(pl.col("cells").cast(pl.Float64, strict=False))
    return doubles.collect(engine="streaming").to_series()


def _text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None)
    return tidied(column.cast(pl.String)).replace("", None)


def _run_lengths(column: pl.Series) -> NDArray[np.intp]:
    if not column.dtype.is_integer() or column.has_nulls():
        return column.rle().struct.field("len").to_numpy().astype(np.intp)
    values = column.to_numpy()
    return np.diff(np.flatnonzero(values[1:] != values[:-1]), prepend=-1, append=len(values) - 1)


def _number_in_order(labels: pl.Series) -> tuple[pl.Series, NDArray[np.intp]]:
    if labels.dtype.is_signed_integer():
        values = labels.to_numpy()
        low, high = int(values.min()), int(values.max())
        if high - low < 4 * len(values):  # an array indexed by the label is several times faster than hashing
            offsets, first = values.astype(np.intp, copy=False) - low, np.full(high - low + 1, len(values))
            np.minimum.at(first, offsets, np.arange(len(values)))
            rows = np.sort(first[first < len(values)])
            first[offsets[rows]] = np.arange(len(rows))
            return labels.gather(rows), first[offsets]
    distinct = labels.unique(maintain_order=True)
    codes = np.arange(len(distinct))
    if len(distinct) < len(labels):
        codes = labels.replace_strict(distinct, pl.Series(codes)).to_numpy()
    return distinct, codes
