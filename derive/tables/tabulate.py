"""`tabulate`: a model's questions, answered and verified for each row of inputs."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import partial
from typing import Any

from derive import limits
from derive.errors import InputError
from derive.language.data import Data, read_data
from derive.tables.evaluation import Evaluator, parsed
from derive.tables.grid import MOST_ROWS
from derive.tables.hard import SECONDS_FOR_A_POINT
from derive.tables.inputs import Inputs, read_inputs
from derive.tables.ranges import read_ranges
from derive.tables.result import STATUS, ReferenceTable
from derive.tables.searched import fill_with_hard_rows
from derive.tabular.jobs import run_jobs

_SEARCHED_ROWS = 1000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `tabulate`. `table` holds the rows that were finished."""

    def __init__(self, table: ReferenceTable) -> None:
        super().__init__(f"{len(table.rows):,} of {table.inputs.count:,} rows are in this exception's `table`")
        self.table = table


def tabulate(
    model: str,
    inputs: Any = None,
    *,
    grid: Mapping[str, Any] | None = None,
    search: Mapping[str, Any] | None = None,
    rows: int | None = None,
    seed: int = 0,
    data: Any = None,
    digits: int = 15,
    doubles: bool = False,
    seconds: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> ReferenceTable:
    """Verified values of a model's questions, with its free names bound to each row in turn.

    `inputs` is a data frame, a mapping of columns or the path of a CSV file. `grid` maps names to values, and gives
    every combination. A number is the exact decimal it prints as or, with `doubles`, the double nearest to that.
    A value that cannot be established within `seconds` is None, and the row's `status` says why.
    `data` is the same for every row, as for `solve`.
    In place of inputs, `search` gives each name a range, from which so many `rows` of hard doubles are drawn.

    >>> tabulate("v ~ Gamma(a, rate=1); P(v > 50)", grid={"a": [2, 3]}, digits=6)["P(v > 50)"]
    ['9.83662e-21', '2.50930e-19']
    """
    table, fill = prepare(model, inputs, grid, search, rows, seed, digits, doubles, seconds, data)
    try:
        for _ in fill(jobs, progress):
            pass
    except KeyboardInterrupt:
        raise Interrupted(table) from None
    return table


def prepare(
    model: str,
    inputs: Any,
    grid: Mapping[str, Any] | None,
    search: Mapping[str, Any] | None,
    rows: int | None,
    seed: int,
    digits: int,
    doubles: bool,
    seconds: float | None,
    data: Any,
) -> tuple[ReferenceTable, Callable[[int | None, bool], Generator[None, None, None]]]:
    """An empty table, and what fills it, given `jobs` and `progress`. A bad request is found before the first row."""
    limits.check_digits(digits)
    if seconds is not None:
        limits.check_seconds(seconds)
    given = read_data(data)
    if not search:
        if rows is not None:
            raise InputError("a number of rows needs ranges to search", mend="Add one, as in --search x=-50:50.")
        read = read_inputs(model, given, inputs, grid)
        table = _empty_table(model, read, digits, doubles, seconds or limits.SECONDS, given)
        return table, partial(_fill, table)
    if inputs is not None or grid:
        raise InputError("a search chooses its own rows, and takes no inputs or grid", mend="To fix a name: a=3.")
    count, ranges = _SEARCHED_ROWS if rows is None else rows, read_ranges(model, given, search)
    if not (isinstance(count, int) and 0 < count <= MOST_ROWS):
        raise InputError(f"the number of rows must be from 1 to {MOST_ROWS:,}, not {count}")
    read = Inputs({name: [] for name in ranges}, {name: name for name in ranges}, count)
    table = _empty_table(model, read, digits, True, seconds or SECONDS_FOR_A_POINT, given)
    return table, partial(fill_with_hard_rows, table, list(ranges.values()), seed)


def _empty_table(model: str, inputs: Inputs, digits: int, doubles: bool, seconds: float, given: Data) -> ReferenceTable:
    asks = parsed(model, tuple(inputs.bound), given).asks
    if not asks:
        raise InputError("the model asks no question", mend="Add one, such as mean(v) or P(v > x).")
    for ask in asks:
        if ask.claim is not None:
            raise InputError("a table cannot check a printed value", ask.place, "Delete ≈ and the value after it.")
    positions = {ask.text: index for index, ask in enumerate(asks)}
    if taken := set(inputs.columns) & {*positions, STATUS, "reason"}:
        raise InputError(f"the inputs have a column {min(taken)}, as the output does", mend="Rename it, or delete it.")
    evaluator = Evaluator(model, tuple(inputs.bound), tuple(positions.values()), digits, doubles, seconds, given)
    return ReferenceTable(evaluator, inputs)


def _fill(table: ReferenceTable, jobs: int | None, progress: bool) -> Generator[None, None, None]:
    """Append the rows in order, pausing after each."""
    results = run_jobs(table.evaluator, table.inputs.rows(), jobs=jobs, progress="rows" if progress else None)
    with closing(results):
        for cells in results:
            table.rows.append(cells)
            yield
