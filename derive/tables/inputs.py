"""The rows of a file and of a grid, with their columns bound to a model's free names."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from derive.errors import InputError
from derive.language.tokens import plain
from derive.tables.grid import MOST_ROWS, axis
from derive.tables.names import names_in
from derive.tabular.table import Table, read_table

_CONSTANTS = ("pi", "π", "inf", "∞")


@dataclass(frozen=True)
class Inputs:
    """`columns` holds every column as text. `bound` gives the column of each free name, in the columns' order."""

    columns: dict[str, list[str]]
    bound: dict[str, str]
    count: int

    def rows(self) -> list[tuple[str, ...]]:
        """The numerals of the free names."""
        return list(zip(*(self.columns[name] for name in self.bound.values()), strict=True)) or [()] * self.count


def read_inputs(
    model: str, given: Collection[str], data: Any, grid: Mapping[str, Any] | None, aside: Collection[str] = ()
) -> Inputs:
    """Each row of `data` with each point of the grid; the last axis varies fastest. Columns `aside` are left out.

    The names that are `given` by the model's own data need no column.
    """
    table = None if data is None else read_table(data)
    axes = {name: axis(name, values) for name, values in (grid or {}).items()}
    headings = [name for name in table.names if name not in aside] if table else []
    if both := set(headings) & set(axes):
        raise InputError(f"{min(both)} is both a column of the inputs and an axis of the grid")
    bound = _bind(model, given, [*headings, *axes], table)
    if idle := set(axes) - set(bound.values()):
        raise InputError(f"the grid gives {min(idle)}, which the model does not use")
    count = len(table) if table else 1
    if axes and (size := count * math.prod(map(len, axes.values()))) > MOST_ROWS:
        raise InputError(f"the grid makes {size:,} rows, and the limit is {MOST_ROWS:,}")
    columns = {name: _cells(table, name, name in bound.values()) for name in headings} if table else {}
    for name, values in axes.items():
        columns = {other: [cell for cell in cells for _ in values] for other, cells in columns.items()}
        columns[name], count = values * count, count * len(values)
    return Inputs(columns, bound, count)


def free_names(model: str, given: Collection[str]) -> list[str]:
    return [name for name in names_in(model).free if name not in _CONSTANTS and name not in given]


def _cells(table: Table, name: str, numeric: bool) -> list[str]:
    if not numeric:
        return table.copied(name).fill_null("").to_list()
    numerals = table.numerals(name, finite=False)
    table.require(numerals != "nan", name, "is a missing value")
    return numerals.to_list()


def _bind(model: str, given: Collection[str], headings: Sequence[str], table: Table | None) -> dict[str, str]:
    """A heading may be in another letter case than its name, where that leaves no doubt."""
    names = names_in(model)
    names.defined.update(name for name in names.used if name in given)
    spelled = {plain(heading): heading for heading in headings}
    if clashes := set(spelled) & {*names.defined, *(name for name in names.free if name in _CONSTANTS)}:
        mend = "Rename one of them. To take the value from the inputs, delete its definition."
        raise InputError(f"{min(clashes)} is one of the inputs, but also has a meaning in the model", mend=mend)
    free = free_names(model, given)
    bound = {name: spelled[name] for name in free if name in spelled}
    for name in free:
        alike = [heading for key, heading in spelled.items() if key.casefold() == name.casefold()]
        if name not in bound and len(alike) == 1 and alike[0] not in bound.values():
            bound[name] = alike[0]
    if missing := [name for name in free if name not in bound]:
        mend = f"Define it in the model, give it a column in --inputs, or add --grid {missing[0]}=1,2,3."
        mend += f"\nIt is not a column of {table.origin}. {table.describe_columns()}" if table else ""
        raise InputError(f"the model uses {missing[0]}, which has no value", mend=mend)
    return dict(sorted(bound.items(), key=lambda pair: headings.index(pair[1])))
