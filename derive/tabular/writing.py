"""CSV output. A label that a spreadsheet would run as a formula gets an apostrophe before it; a number never does."""

from collections.abc import Mapping
from typing import Any, TextIO

import polars as pl

from derive.tabular.numerals import DECIMAL

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = rf"^({DECIMAL}|[+-]?[0-9]+,[0-9]+([eE][+-]?[0-9]+)?|(?i)[+-]?(inf|infinity|nan))$"
_ROWS_AT_ONCE = 100_000


def write_csv(columns: Mapping[str, Any], stream: TextIO, *, header: bool = True) -> None:
    """Write lists, arrays or series. None is an empty cell, and a double is the shortest decimal that reads back."""
    if header:
        names = _as_text(pl.Series(list(columns), dtype=pl.String))
        stream.write(pl.DataFrame({str(i): [name] for i, name in enumerate(names)}).write_csv(include_header=False))
    frame = pl.DataFrame({str(i): _as_text(pl.Series(values)) for i, values in enumerate(columns.values())})
    for rows in frame.iter_slices(_ROWS_AT_ONCE):
        stream.write(rows.write_csv(include_header=False))
    stream.flush()


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    risky = column.str.contains(_FORMULA).fill_null(False)
    if risky.any():
        column = ("'" + column).zip_with(risky & ~column.str.contains(_NUMBER).fill_null(True), column)
    return column.replace("", None)
