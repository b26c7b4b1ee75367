"""Files, data frames and arrays, read as the chains of each variable."""

import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.draws.cmdstan import leading_rows_to_drop
from derive.errors import InputError
from derive.tabular.csv_file import CsvFile
from derive.tabular.table import DECIMAL, Table, read_table

Chain = NDArray[np.float64]
_Rows = slice | NDArray[np.intp]

_CHAIN_COLUMNS = (".chain", "chain", "chain__", "chain_id")
_ORDER_COLUMNS = (".iteration", "iteration", "iter", "iter__", ".draw", "draw", "draw__")
_ROW_NAMES = re.compile(r"Unnamed: \d+|\.\.\.\d+")  # an index that pandas or readr read back and saved again
_UNNAMED = "x"


@dataclass
class Draws:
    """Each variable's chains, and what a user should know about how they were read."""

    variables: dict[str, list[Chain]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_draws(source: Any, variables: Sequence[str] = (), chain: str | None = None, warmup: int = 0) -> Draws:
    """Read one source, or a list of files or data frames that each hold further chains."""
    if warmup < 0:
        raise InputError(f"the number of warm-up rows cannot be negative: {warmup}")
    several = isinstance(source, list | tuple) and len(source) > 0 and all(map(_is_named, source))
    draws, dropped, divergent, first = Draws(), 0, 0, ""
    left_out: dict[str, None] = {}
    for part in source if several else [source]:
        table = _as_table(part, variables)
        chain_column = chain or next((name for name in _CHAIN_COLUMNS if name in table), None)
        names = _choose(table, variables, chain_column)
        words = [] if variables else [name for name in names if _holds_no_numbers(table, name)]
        if len(words) < len(names):
            names = [name for name in names if name not in words]
            left_out.update(dict.fromkeys(words))
        if draws.variables and (odd := set(names) ^ set(draws.variables)):
            raise InputError(f"{first} and {table.origin} do not hold the same variables: only one has {min(odd)}")
        first = first or table.origin
        skip = max(warmup, leading_rows_to_drop(table.source) if isinstance(table.source, CsvFile) else 0)
        chains = _rows_of_chains(table, chain_column, skip)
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


def bracketed(name: str) -> str:
    """Stan's `theta.1.2` as everyone else writes it: `theta[1,2]`."""
    match = re.fullmatch(r"(.+?)((?:\.\d+)+)", name)
    return f"{match[1]}[{match[2][1:].replace('.', ',')}]" if match else name.replace(", ", ",")


def _is_named(part: Any) -> bool:
    return isinstance(part, str | os.PathLike | Mapping) or hasattr(part, "columns")


def _as_table(part: Any, variables: Sequence[str]) -> Table:
    if isinstance(part, str | os.PathLike) and Path(part).suffix.lower() in (".npy", ".npz"):
        try:
            loaded = np.load(part, allow_pickle=False)
            part = loaded if isinstance(loaded, np.ndarray) else dict(loaded)
        except (ValueError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{part} is not a NumPy file of numbers") from None
    if not _is_named(part):
        part = {variables[0] if len(variables) == 1 and _array(part).ndim < 3 else _UNNAMED: part}
    if isinstance(part, Mapping) and any(_array(values).ndim > 1 for values in part.values()):
        part = _flattened(part)
    if "chain" in getattr(getattr(part, "index", None), "names", ()):
        part = part.reset_index()
    return read_table(part)


def _array(values: Any) -> NDArray[Any]:
    try:
        array: NDArray[Any] = np.asanyarray(values)
    except ValueError:
        mend = "Give a list with one mapping for each chain: [{'x': first}, {'x': second}]."
        raise InputError("the chains of an array must be equally long", mend=mend) from None
    return array


def _flattened(arrays: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """Arrays of shape (chain, draw, ...) as columns, with a chain column."""
    shapes = {_array(values).shape[:2] for values in arrays.values()}
    if len(shapes) > 1:
        raise InputError(f"the arrays must all begin with the same (chain, draw) shape, not {sorted(shapes)}")
    count, length = shapes.pop()
    if count > length:
        mend = "Transpose it; or, if its columns are variables, give a mapping from names to columns."
        raise InputError(f"an array's axes are (chain, draw), but this has {count} chains of {length}", mend=mend)
    columns = {".chain": np.repeat(np.arange(count), length)}
    for name, values in arrays.items():
        array = _array(values)
        for index in np.ndindex(array.shape[2:]):
            columns[f"{name}[{','.join(map(str, index))}]" if index else name] = array[:, :, *index].ravel()
    return columns


def _choose(table: Table, wanted: Sequence[str], chain_column: str | None) -> list[str]:
    if ".log_weight" in table:
        raise InputError(f"{table.origin} holds weighted draws (.log_weight)", mend="Resample them first.")
    if any(re.fullmatch(r"[-+]?\d*[.,]\d+([eE].*)?", name) for name in table.names):
        raise InputError(f"{table.origin} begins with numbers", mend="Add a first line that names the variables.")
    if not wanted:
        aside = {*_CHAIN_COLUMNS, *_ORDER_COLUMNS, (chain_column or "").lower()}
        names = [n for n in table.names if not (n.lower() in aside or n.endswith("__") or _ROW_NAMES.fullmatch(n))]
        if not names:
            raise InputError(f"{table.origin} has no column of draws", mend="Name one with --variable.")
        return names
    spelled = {name: bracketed(name) for name in table.names}
    chosen = []
    for want in wanted:
        same = [name for name in table.names if spelled[name] == bracketed(want)]
        chosen += same or [name for name in table.names if spelled[name].startswith(f"{want}[")] or [want]
    return list(dict.fromkeys(chosen))


def _holds_no_numbers(table: Table, name: str) -> bool:
    """The first row settles it for almost every column, at no cost."""
    try:
        table.numerals(name, [0])
    except InputError:
        return not table.text(name).str.contains(rf"^({DECIMAL}|.*[0-9],[0-9].*|(?i)true|false)$").any()
    return False


def _rows_of_chains(table: Table, chain_column: str | None, skip: int) -> list[_Rows]:
    """Each chain's rows after warm-up, in the order they were drawn."""
    order = next((table.doubles(name) for name in _ORDER_COLUMNS if name in table), None)
    codes = table.factor(chain_column)[1] if chain_column else np.zeros(len(table), dtype=np.int8)
    together = not (codes[1:] < codes[:-1]).any()
    sorting = None
    if order is not None and not (together and ((np.diff(order) > 0) | (codes[1:] != codes[:-1])).all()):
        sorting = np.lexsort((order, codes))
        repeats = (np.diff(order[sorting]) == 0) & (np.diff(codes[sorting]) == 0)
        if repeats.any():
            name = next(name for name in _ORDER_COLUMNS if name in table)
            mend = "Name the column of chains with --chain, and give each variable a column of its own."
            raise table.error(int(sorting[1:][repeats].min()), name, "occurs twice in one chain", mend)
    elif not together:
        sorting = np.argsort(codes, kind="stable")
    ends = np.cumsum(np.bincount(codes)).tolist() if chain_column else [len(table)]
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
