"""A column of numbers as people write them, turned into numerals that `Decimal` and `float` read.

1,234 and 1.234 mean a thousand in one country and about one in the next. Such a cell is read only where its column, or
else its file, shows which is meant.
"""

import re
from collections.abc import Collection
from decimal import Decimal

import polars as pl

from derive.tabular.spelling import tidied, typewritten

DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,15})?"
INFINITE = r"[+-]?inf(inity)?"
MISSING = ["", "na", "n/a", "#n/a", "nan", "-nan", "+nan", "null", "none", "missing", "<na>"]
# Of a cell as typed: enough to tell a row of data from a title or a header.
VALUE = re.compile(
    r"[-+−–]?(?:\d+(?:[.,'’\u00a0\u202f]\d{3})*(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+−]?\d+)?\s?%?|-?(?:NaN|nan|Inf|inf)|NA"
)

_TRUTH = dict.fromkeys(["true", "wahr", "vrai", "verdadero"], "1") | dict.fromkeys(
    ["false", "falsch", "faux", "falso"], "0"
)
_LETTERS = {"t": "1", "f": "0"}
_OTHER = {".": ",", ",": "."}
_MEND = "Save the numbers with one kind of decimal mark and no thousands separator."


class Doubtful(Exception):
    """A cell that can be read in two ways."""

    def __init__(self, rows: pl.Series, cause: str, mend: str) -> None:
        self.row, self.cause, self.mend = int(rows.arg_max() or 0), cause, mend


def numerals(cells: pl.Series, usual_marks: Collection[str]) -> pl.Series:
    """`usual_marks` are those that the rest of the file shows to be decimal marks.

    A cell that is no number stays none, in lower case.
    """
    if "," in usual_marks and cells.str.contains(f"^{DECIMAL.replace('.', ',')}$").all():  # the common case, quickly
        return cells.str.replace(",", ".", literal=True)
    cells = typewritten(tidied(cells)).str.to_lowercase()
    cells = cells.str.replace("∞", "inf", literal=True).replace(_TRUTH)
    if cells.is_in([*_LETTERS, "0", "1", *MISSING]).all():  # among other numbers, F might be anything
        return cells.replace(_LETTERS)
    percent = cells.str.contains(r"[0-9] ?%$")
    cells = _with_decimal_points(cells.str.replace(r"([0-9]) ?%$", "$1") if percent.any() else cells, usual_marks)
    return _as_shares(cells, percent) if percent.any() else cells


def decimal_mark_of(cell: str) -> str | None:
    """The mark that this value shows to be the decimal one, as 0,5 and 1.25 do, and 1,250 does not."""
    shown = (mark for mark in _OTHER if cell.count(mark) == 1 and _OTHER[mark] not in cell.partition(mark)[2])
    return next((mark for mark in shown if not re.search(_either_way(mark), cell.rstrip(" %").lstrip("−–"))), None)


def _either_way(mark: str) -> str:
    return rf"^[+-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$"


def _grouped(by: str, decimal_mark: str) -> str:
    return rf"^[+-]?[1-9][0-9]{{0,2}}([{by}][0-9]{{3}})+([{decimal_mark}][0-9]*)?$"


def _with_decimal_points(cells: pl.Series, usual_marks: Collection[str]) -> pl.Series:
    cells = _without(cells, " '", cells.str.contains(_grouped(" '", ".,")))
    grouping = None
    for mark, other in _OTHER.items():
        grouped = cells.str.contains(_grouped(mark, other))
        if grouping is None and (grouped & ~cells.str.contains(_either_way(mark))).any():  # 1,234.5 or 1,234,567
            cells, grouping = _without(cells, mark, grouped), mark
    pointed = cells.str.replace(",", ".", literal=True)
    number = pointed.str.contains(f"^{DECIMAL}$")
    marked = {mark: number & cells.str.contains(mark, literal=True) for mark in _OTHER}
    if grouping and marked[grouping].any():
        raise Doubtful(
            marked[grouping], f"has {grouping!r} for a decimal mark, where others have it for thousands", _MEND
        )
    if marked[","].any() and marked["."].any():
        raise Doubtful(marked[","], "has a comma, in a column that also has decimal points", _MEND)
    for mark, rows in marked.items():
        if grouping is None and rows.any() and cells.filter(rows).str.contains(_either_way(mark)).all():
            if mark not in usual_marks:
                mend = f"If it separates thousands, take it out. If not, give one cell a further 0, as in 1{mark}2000."
                raise Doubtful(rows, "may have a decimal mark or a thousands separator, and so is ambiguous", mend)
    return pointed


def _without(cells: pl.Series, marks: str, rows: pl.Series) -> pl.Series:
    return cells.str.replace_all(f"[{marks}]", "").zip_with(rows, cells) if rows.any() else cells


def _as_shares(cells: pl.Series, percent: pl.Series) -> pl.Series:
    sizes = cells.cast(pl.Float64, strict=False).abs()
    if (bare := (~percent & (sizes > 1) & sizes.is_finite()).fill_null(False)).any():
        raise Doubtful(bare, "has no percent sign, in a column of percentages", "Give every cell the sign, or none.")
    percent = percent & cells.str.contains(f"^{DECIMAL}$")
    shares = {cell: _hundredth(cell) for cell in cells.filter(percent).unique()}
    return cells.replace(shares).zip_with(percent, cells) if shares else cells


def _hundredth(numeral: str) -> str:
    """Exact at any length, which division in a `Decimal` context is not."""
    digits, _, exponent = numeral.partition("e")
    if exponent:
        return f"{digits}e{int(exponent) - 2}"
    return format(Decimal(f"{digits}e-2"), "f").rstrip("0").rstrip(".")
