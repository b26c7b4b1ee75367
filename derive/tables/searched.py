"""A table whose rows are hard inputs, for testing code that a search cannot call."""

import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from random import Random

from derive.errors import InputError
from derive.tables.evaluation import Cell
from derive.tables.hard import HardInputs, with_whole_numbers
from derive.tables.ranges import Range, numerals
from derive.tables.result import ReferenceTable
from derive.tabular.jobs import run_jobs
from derive.tabular.progress import Progress
from verify import flattened

_SHARE_OF_DULL_ROWS = 0.1
_FEWEST_DRAWS, _MOST_DRAWS = 64, 50_000  # in a round
_BARREN_ROUNDS = 8


def fill_with_hard_rows(
    table: ReferenceTable, ranges: Sequence[Range], seed: int, jobs: int | None, progress: bool
) -> Generator[None, None, None]:
    """Append distinct rows that have all their values, pausing after each."""
    hard, count = (
        HardInputs(table.evaluator, with_whole_numbers(table.evaluator, ranges), Random(seed)),
        table.inputs.count,
    )
    seen: set[tuple[str, ...]] = set()
    dull: list[tuple[tuple[str, ...], list[Cell]]] = []
    dull_left, barren, reason = _SHARE_OF_DULL_ROWS * count, 0, "they hold no more points"
    with closing(Progress("rows" if progress else None, count)) as meter:
        while (before := len(table.rows)) < count:
            drawn = map(numerals, hard.draw(min(max(count - before, _FEWEST_DRAWS), _MOST_DRAWS)))
            seen.update(rows := [row for row in dict.fromkeys(drawn) if row not in seen])
            with closing(run_jobs(table.evaluator, rows, jobs=jobs)) as results:
                for row, cells in zip(rows, results, strict=True):
                    if why := next((cell.reason for cell in cells if cell.reason), ""):
                        reason = why
                    elif all(map(_is_dull, cells)) and (dull_left := dull_left - 1) < 0:
                        dull.append((row, cells))
                    else:
                        _append(table, row, cells)
                        meter.advance()
                        yield
                        if table.finished:
                            return
            nothing_better = len(table.rows) == before
            while nothing_better and dull and not table.finished:
                _append(table, *dull.pop())
                yield
            if (barren := barren + 1 if len(table.rows) == before else 0) == _BARREN_ROUNDS:
                raise InputError(f"only {before:,} of {count:,} rows were found in these ranges: {reason}")


def _append(table: ReferenceTable, row: tuple[str, ...], cells: list[Cell]) -> None:
    for column, numeral in zip(table.inputs.columns.values(), row, strict=True):
        column.append(numeral)
    table.rows.append(cells)


def _is_dull(cell: Cell) -> bool:
    """As a double it is 0, 1 or no number, as most of a wide range is for a probability."""
    sizes = (abs(float(value.replace("undefined", "nan"))) for value in flattened(cell.value))
    return all(size == 1 or not sys.float_info.min <= size <= sys.float_info.max for size in sizes)
