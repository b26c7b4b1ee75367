"""`tabulate`: a model's questions, answered and verified for each row of inputs."""

from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any

from derive import limits
from derive.errors import InputError
from derive.language.data import read_data
from derive.tables.evaluation import Evaluator, parsed
from derive.tables.inputs import read_inputs
from derive.tables.result import STATUS, ReferenceTable
from derive.tabular.jobs import run_jobs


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
    data: Any = None,
    digits: int = 15,
    doubles: bool = False,
    seconds: float = limits.SECONDS,
    jobs: int | None = None,
    progress: bool = True,
) -> ReferenceTable:
    """Verified values of a model's questions, with its free names bound to each row in turn.

    `inputs` is a data frame, a mapping of columns or the path of a CSV file. `grid` maps names to values, and gives
    every combination. A number is the exact decimal it prints as or, with `doubles`, the double nearest to that.
    A value that cannot be established within `seconds` is None, and the row's `status` says why.
    `data` is the same for every row, as for `solve`.

    >>> tabulate("v ~ Gamma(a, rate=1); P(v > 50)", grid={"a": [2, 3]}, digits=6)["P(v > 50)"]
    ['9.83662e-21', '2.50930e-19']
    """
    table = empty_table(model, inputs, grid, digits, doubles, seconds, data)
    try:
        for _ in fill(table, jobs, progress):
            pass
    except KeyboardInterrupt:
        raise Interrupted(table) from None
    return table


def empty_table(
    model: str, rows: Any, grid: Mapping[str, Any] | None, digits: int, doubles: bool, seconds: float, data: Any
) -> ReferenceTable:
    """All that can be wrong with a request is found here, before the first row."""
    limits.check_digits(digits)
    limits.check_seconds(seconds)
    given = read_data(data)
    inputs = read_inputs(model, given, rows, grid)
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


def fill(table: ReferenceTable, jobs: int | None, progress: bool) -> Generator[None, None, None]:
    """Append the rows in order, pausing after each."""
    results = run_jobs(table.evaluator, table.inputs.rows(), jobs=jobs, progress="rows" if progress else None)
    with closing(results):
        for cells in results:
            table.rows.append(cells)
            yield
