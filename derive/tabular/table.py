"""The one reader: columns of a file or a data frame, as labels, exact decimals or doubles."""

import os
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from derive.errors import InputError
from derive.tabular.csv_file import CsvFile
from derive.tabular.in_memory import InMemory

DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,15})?"
_INFINITE = r"(?i)[+-]?inf(inity)?"
_MISSING = ["", "na", "n/a", "#n/a", "nan", "-nan", "+nan", "null", "none", "missing", "<na>"]
_TRUTH = {"true": "1", "false": "0"}
_LONGEST_SHOWN = 60


def read_table(data: Any) -> "Table":
    """Read the path of a CSV file, a pandas or polars data frame, or a mapping from names to columns."""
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

    def __len__(self) -> int:
        return self.source.height

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def text(self, name: str) -> pl.Series:
        """The cells as typed, less the spaces around them. An empty cell is null."""
        return _text(self._column(name))

    def labels(self, name: str) -> pl.Series:
        """Like `text`, but a missing label is an error."""
        labels = self.text(name)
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
            heads = _text(heads)
        self._require_labels(name, heads, starts)
        distinct, codes = _number_in_order(heads)
        return distinct.cast(pl.String), np.repeat(codes, repeats)

    def doubles(self, name: str, *, finite: bool = True) -> NDArray[np.float64]:
        """The nearest doubles, perhaps read-only. With `finite=False`, infinities pass and a missing value is NaN."""
        column = self._column(name)
        if column.dtype == pl.Float32:
            column = column.cast(pl.String)
        numbers = _cast_on_all_cores(column) if column.dtype == pl.String else column.cast(pl.Float64)
        if column.dtype == pl.String and (numbers.has_nulls() or self._points_may_group()):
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
        """The exact values as text that `Decimal` and `float` read: `-1,5` is `-1.5`, and `TRUE` is `1`.

        With `finite=False`, infinities pass and a missing value is `nan`.
        """
        column, chosen = self._column(name), None if rows is None else np.asarray(rows, dtype=np.intp)
        cells = (column if chosen is None else column.gather(chosen)).cast(pl.String).fill_null("")
        if cells.str.contains(f"^{DECIMAL}$").all() and not self._points_may_group():
            return cells
        cells = cells.str.strip_chars().str.to_lowercase().str.replace_all("−", "-", literal=True).replace(_TRUTH)
        self._refuse_doubtful_marks(name, column.cast(pl.String))
        cells = cells.str.replace(",", ".", literal=True)
        missing, infinite = cells.is_in(_MISSING), cells.str.contains(f"^{_INFINITE}$")
        good = cells.str.contains(f"^{DECIMAL}$")
        if not finite:
            good = good | missing | infinite
        if not good.all():
            at = int((~good).arg_max() or 0)
            cause = "is a missing value" if missing[at] else "is not finite" if infinite[at] else "is not a number"
            row = at if chosen is None else int(chosen[at])
            heading_too_low = row == 0 and cells[at].isidentifier() and not (missing[at] or infinite[at])
            raise self.error(row, name, cause, self.describe_columns() if heading_too_low else None)
        return cells.set(missing, "nan")

    def require(self, holds: NDArray[np.bool_] | pl.Series, name: str, cause: str, mend: str | None = None) -> None:
        """Raise `error` for the first row where `holds` is false."""
        if not holds.all():
            raise self.error(int(np.argmin(np.asarray(holds))), name, cause, mend)

    def error(self, row: int, name: str, cause: str, mend: str | None = None) -> InputError:
        """An error that reads `data.csv, line 7, column y: '12' ` and then `cause`, such as `is above its trials`."""
        cell = self._column(name)[row : row + 1].cast(pl.String)[0]
        shown = repr(cell[:_LONGEST_SHOWN]) if cell and cell.strip() else "an empty cell"
        return InputError(f"{self.source.place(row)}, column {name}: {shown} {cause}", mend=mend)

    def describe_columns(self) -> str:
        """For a message about a column that is not as expected."""
        listed = ", ".join(other[:_LONGEST_SHOWN] for other in self.names[:20]) + ", ..." * (len(self.names) > 20)
        if not isinstance(self.source, CsvFile):
            return f"Its columns are: {listed}."
        title = " If that line is a title, put `# ` before it." * (len(self.names) < 3)
        return f"Its header, on line {self.source.header_line}, has: {listed}.{title}"

    def _matches(self, name: str) -> list[int]:
        header = self.source.header
        return self._indices.get(name) or [i for i, other in enumerate(header) if other.casefold() == name.casefold()]

    def _column(self, name: str) -> pl.Series:
        matches = self._matches(name)
        if len(matches) == 1:
            return self.source.column(matches[0])
        if matches:
            raise InputError(f"{self.origin} has {len(matches)} columns called {name}", mend="Rename all but one.")
        raise InputError(f"{self.origin} has no column called {name}", mend=self.describe_columns())

    def _require_labels(self, name: str, labels: pl.Series, rows: NDArray[np.intp] | None = None) -> None:
        missing = labels.is_null()
        if labels.dtype == pl.String:
            # R writes a missing label as NA and the label "NA" in quotes, which are gone by now.
            quoted = isinstance(self.source, InMemory) or ((labels == "NA").any() and b'"NA"' in self.source.content)
            missing = missing | labels.is_in(["#N/A"] if quoted else ["#N/A", "NA"])
        if missing.any():
            at = int(missing.arg_max() or 0)
            mend = 'If NA is a label, put it in quotes: "NA".' if labels[at] == "NA" else None
            raise self.error(at if rows is None else int(rows[at]), name, "is a missing label", mend)

    def _points_may_group(self) -> bool:
        return isinstance(self.source, CsvFile) and self.source.shows_decimal_commas()

    def _refuse_doubtful_marks(self, name: str, cells: pl.Series) -> None:
        """1,234 and 1.234 mean a thousand in one country and about one in the next."""
        commas, points = (cells.str.contains(mark, literal=True).fill_null(False) for mark in ",.")
        mend = "Save the numbers with one kind of decimal mark, and no thousands separator."
        if commas.any() and points.any():
            self.require(~commas, name, "has a comma, in a column that also has decimal points", mend)
        semicolons = isinstance(self.source, CsvFile) and self.source.separator == ";"
        doubtful = commas if commas.any() and not semicolons else points if self._points_may_group() else None
        if doubtful is not None and cells.filter(doubtful).str.contains(r"^\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$").all():
            self.require(~doubtful, name, "may have a decimal mark or a thousands separator", mend)


def _cast_on_all_cores(cells: pl.Series) -> pl.Series:
    doubles = cells.to_frame("cells").lazy().select(pl.col("cells").cast(pl.Float64, strict=False))
    return doubles.collect(engine="streaming").to_series()


def _text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None)
    return column.cast(pl.String).str.strip_chars().replace("", None)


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
