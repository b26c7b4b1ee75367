"""Files, data frames and arrays, read as the chains of each variable."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.draws import arrays, cmdstan
from derive.draws.roles import Roles, find_roles, holds_numbers
from derive.errors import InputError
from derive.tabular.csv_file import CsvFile
from derive.tabular.numerals import VALUE
from derive.tabular.table import Table, read_table

Chain = NDArray[np.float64]
_Rows = slice | NDArray[np.intp]

_UNNAMED = "x"


@dataclass
class Draws:
    """Each variable's chains, and what a user should know about how they were read."""

    variables: dict[str, list[Chain]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)  # of all columns, whether or not they were asked for


def read_draws(source: Any, variables: Sequence[str] = (), chain: str | None = None, warmup: int = 0) -> Draws:
    """Read one source, or a list of files or data frames that each hold further chains."""
    if warmup < 0:
        raise InputError(f"the number of warm-up rows cannot be negative: {warmup}")
    several = isinstance(source, list | tuple) and len(source) > 0 and all(map(_is_named, source))
    draws, dropped, divergent, first = Draws(), 0, 0, ""
    left_out: dict[str, None] = {}
    for part in source if several else [source]:
        table, all_marked = _as_table(part, variables)
        roles = find_roles(table, variables, chain, all_marked)
        names = roles.variables
        words = [] if variables else [name for name in names if not holds_numbers(table, name)]
        if len(words) < len(names):
            names = [name for name in names if name not in words]
            left_out.update(dict.fromkeys(words))
        if draws.variables and (odd := set(names) ^ set(draws.variables)):
            raise InputError(f"{first} and {table.origin} do not hold the same variables: only one has {min(odd)}")
        first, draws.headings = first or table.origin, table.names
        skip = warmup
        if isinstance(file := table.source, CsvFile):
            leading = cmdstan.leading_rows_to_drop(file)
            skip = max(warmup, leading)
            draws.notes += cmdstan.check_ending(file, leading)
        chains = _rows_of_chains(table, roles, skip)
        dropped += skip * len(chains)
        for name in names:
            draws.variables.setdefault(name, []).extend(_chains_of(table, name, chains))
        if "divergent__" in table:
            divergent += sum(map(np.count_nonzero, _chains_of(table, "divergent__", chains)))
    if left_out:
        draws.notes.append(f"Columns without numbers were left out: {', '.join(left_out)}.")
    if dropped:
        draws.notes.append(f"{dropped:,} warm-up rows were left out.")
    if divergent:
        draws.notes.append(f"The sampler marked {divergent:,} of the draws as divergent.")
    draws.notes += _notes_on_chains(list(draws.variables.values()))
    return draws


def _is_named(part: Any) -> bool:
    return isinstance(part, str | os.PathLike | Mapping) or hasattr(part, "columns")


def _as_table(part: Any, variables: Sequence[str]) -> tuple[Table, bool]:
    """The table, and whether every column that is no variable is marked so, as `.chain` and `lp__` are."""
    if isinstance(part, str | os.PathLike):
        if Path(part).suffix.lower() not in (".npy", ".npz"):
            file = _with_names(CsvFile(os.fspath(part), lone_name=_name_of_lone(variables)))
            return Table(file), file.is_stans
        part = arrays.load(part)
    if hasattr(getattr(part, "posterior", None), "data_vars"):  # all the results of ArviZ or PyMC
        part = part.posterior
    if hasattr(part, "data_vars"):
        part = dict(part.data_vars)
    elif arrays.has_named_axes(part):
        part = {part.name or _UNNAMED: part} if part.name or part.ndim > 2 else {_name_of_lone(variables): part}
    elif not _is_named(part):
        part = {_name_of_lone(variables) if arrays.as_array(part).ndim < 3 else _UNNAMED: part}
    if isinstance(part, Mapping) and any(map(arrays.has_named_axes, part.values())):
        return read_table(arrays.by_name(part)), True
    if isinstance(part, Mapping) and any(arrays.as_array(values).ndim > 1 for values in part.values()):
        return read_table(arrays.by_position(part)), True
    if "chain" in (levels := getattr(getattr(part, "index", None), "names", ())):
        part = part.drop(columns=[name for name in levels if name in part.columns]).reset_index()
    return read_table(part), False


def _name_of_lone(variables: Sequence[str]) -> str:
    return variables[0] if len(variables) == 1 else _UNNAMED


def _with_names(file: CsvFile) -> CsvFile:
    """Columns without names may be variables, chains or draws, and pandas heads its columns 0, 1, 2."""
    numbers = [name for name in file.header if VALUE.fullmatch(name)]
    is_row = file.header[0] and len(numbers) == sum(map(bool, file.header))
    if file.dialect.headless or is_row or any("." in name and "%" not in name for name in numbers):
        mend = "Add a first line that names the variables. If these numbers are names, begin each with a letter."
        raise InputError(f"{file.origin} begins with numbers, on line {file.header_line}", mend=mend)
    return file


def _rows_of_chains(table: Table, roles: Roles, skip: int) -> list[_Rows]:
    """Each chain's rows after warm-up, in the order they were drawn."""
    codes = np.zeros(len(table), dtype=np.int8) if roles.chains is None else roles.chains
    together = not (codes[1:] < codes[:-1]).any()
    sorting = None if together else np.argsort(codes, kind="stable")
    if roles.counter:
        counter, order = roles.counter
        if not (together and ((np.diff(order) > 0) | (codes[1:] != codes[:-1])).all()):
            sorting = np.lexsort((order, codes))
            repeats = (np.diff(order[sorting]) == 0) & (np.diff(codes[sorting]) == 0)
            if repeats.any():
                mend = "Name the column of chains with --chain, and give each variable a column of its own."
                mend += f"\nIf {counter} is a variable of the model, name it with --variable."
                raise table.error(int(sorting[1:][repeats].min()), counter, "occurs twice in one chain", mend)
    ends = [len(table)] if roles.chains is None else np.cumsum(np.bincount(codes)).tolist()
    spans = [slice(start + skip, end) for start, end in zip([0, *ends], ends, strict=False)]
    if any(span.start >= span.stop for span in spans):
        raise InputError(f"{table.origin} has a chain with no draws after its {skip:,} warm-up rows")
    return [span if sorting is None else sorting[span] for span in spans]


def _chains_of(table: Table, name: str, chains: list[_Rows]) -> list[Chain]:
    values = table.doubles(name, finite=False)
    if not np.isfinite(values).all():
        usable = np.ones(len(table), dtype=bool)  # what a sampler wrote during warm-up does not matter
        for rows in chains:
            usable[rows] = np.isfinite(values[rows])
        table.require(usable, name, "is not a finite number", "To leave a variable out, name others with --variable.")
    return [values[rows] for rows in chains]


def _notes_on_chains(variables: list[list[Chain]]) -> list[str]:
    notes = []
    lengths = [len(chain) for chain in variables[0]]
    if len(lengths) == 1:
        notes.append("There is one chain, so its two halves are compared as if they were chains.")
    if min(lengths) < max(lengths):
        notes.append(f"The chains differ in length: R-hat and ESS use the last {min(lengths):,} draws of each.")
    beginnings = [b"".join(chains[k][:100].tobytes() for chains in variables) for k in range(len(lengths))]
    if len(set(beginnings)) < len(lengths) and any(np.ptp(chain[:100]) for chain in variables[0]):
        notes.append("Two chains are the same. Was a file given twice, or a seed used twice?")
    return notes
