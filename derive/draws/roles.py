"""What each column of a table of draws is: a variable, the chain, a counter of draws, or a weight.

Samplers mark their own columns, as `.chain` or `iter__`. A plain `chain`, `draw` or `weight` may be a variable of the
model as well, so it is judged by its values.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from derive.errors import InputError
from derive.tabular.numerals import DECIMAL
from derive.tabular.table import Table

_MARKED_CHAINS, _PLAIN_CHAINS = (".chain", "chain__"), ("chain", "chain_id")
_MARKED_COUNTERS, _PLAIN_COUNTERS = (".iteration", "iter__", ".draw", "draw__"), ("iteration", "iter", "draw")
_ROW_NAMES = re.compile(r"Unnamed: \d+|\.\.\.\d+|#")  # an index that pandas or readr read back and saved again
_WEIGHT = re.compile(r"\.?((importance|sample)[._ ]?)?(weights?|wts?)(__)?", re.IGNORECASE)
_LOG_WEIGHT = re.compile(r"\.?((log|ln)[._ ]?((importance|sample)[._ ]?)?(weights?|wts?|w)|lw)(__)?", re.IGNORECASE)
_SPARSEST = 20  # steps of a counter for each row that was kept


@dataclass(frozen=True)
class Roles:
    """`chains` numbers each row's chain. `counter` is the name and the values of the column that orders the draws."""

    variables: list[str]
    chains: NDArray[np.intp] | None
    counter: tuple[str, NDArray[np.float64]] | None


def find_roles(table: Table, wanted: Sequence[str], chain: str | None, all_marked: bool) -> Roles:
    """`all_marked` says that the table's writer marks every column of its own, as Stan does.

    A column that is `wanted` by name is a variable, whatever it is called.
    """
    asked = {name.lower() for name in wanted}
    plain = {} if all_marked else {name.lower(): name for name in table.names if name.lower() not in asked}
    marked = {name: table.doubles(name) for name in [name for name in _MARKED_COUNTERS if name in table][:1]}
    numeric = (plain[name] for name in _PLAIN_COUNTERS if name in plain and holds_numbers(table, plain[name]))
    whole = {name: values for name in numeric if name != chain and _is_whole(values := table.doubles(name))}
    chain = chain or next((name for name in _MARKED_CHAINS if name in table), None)
    chains = table.factor(chain)[1] if chain else None
    for name in (plain[name] for name in _PLAIN_CHAINS if name in plain):
        if chains is None and (chains := _as_chains(table, name, counted=bool(marked or whole))) is not None:
            chain = name
    counters = {name: values for name, values in whole.items() if _is_counter(values, chains, counted=bool(marked))}
    aside = {name.lower() for name in (*_MARKED_CHAINS, *_MARKED_COUNTERS, *counters, chain or "")}
    if chain and chain.lower() in _PLAIN_CHAINS:
        aside |= set(_PLAIN_CHAINS)
    marks_weights = all_marked or ".chain" in table
    for name in table.names:
        if name.lower() not in asked and _is_weight(table, name, marks_weights):
            mend = f"Resample the draws by it first. If it is a variable of the model, name it: --variable {name}."
            raise InputError(f"{table.origin} holds weighted draws (column {name})", mend=mend)
    names = [n for n in table.names if not (n.lower() in aside or n.endswith("__") or _ROW_NAMES.fullmatch(n))]
    if not (names := _chosen(table, wanted) if wanted else names):
        raise InputError(f"{table.origin} has no column of draws", mend="Name one with --variable.")
    return Roles(names, chains, next(iter((marked | counters).items()), None))


def bracketed(name: str) -> str:
    """Stan's `theta.1.2` as everyone else writes it: `theta[1,2]`."""
    match = re.fullmatch(r"(.+?)((?:\.\d+)+)", name)
    return f"{match[1]}[{match[2][1:].replace('.', ',')}]" if match else name.replace(", ", ",")


def holds_numbers(table: Table, name: str) -> bool:
    """A column with any number in it does, so that a bad cell is reported and does not hide the column."""
    if table.starts_with_number(name):  # which settles it for almost every column, at no cost
        return True
    cells = table.text(name).drop_nulls()
    if cells.str.contains(rf"^([−–]?{DECIMAL} ?%?|.*[0-9],[0-9].*|(?i)true|false)$").any():
        return True
    return len(cells) > 0 and cells.is_in(["T", "F", "NA"]).all() and (cells != "NA").any()


def _chosen(table: Table, wanted: Sequence[str]) -> list[str]:
    spelled = {name: bracketed(name) for name in table.names}
    chosen = []
    for want in wanted:
        same = [name for name in table.names if spelled[name] == bracketed(want)]
        chosen += same or [name for name in table.names if spelled[name].startswith(f"{want}[")] or [want]
    return list(dict.fromkeys(chosen))


def _is_whole(values: NDArray[np.float64]) -> bool:
    return bool((values == np.floor(values)).all())


def _as_chains(table: Table, name: str, counted: bool) -> NDArray[np.intp] | None:
    """None for a variable. Chains stand one after another, or take turns, or else their draws are `counted`."""
    labels, chains = table.factor(name)
    numbers = labels.str.replace(",", ".", literal=True).cast(float, strict=False)
    if numbers.has_nulls():
        return chains
    if not _is_whole(numbers.to_numpy()):
        return None
    in_order = (chains[1:] >= chains[:-1]).all() or (chains == np.arange(len(chains)) % len(labels)).all()
    if not (counted or in_order):
        mend = f"Say which with --chain {name}, or with --variable {name}."
        raise InputError(f"{table.origin}: column {name} may number the chains, or be a variable", mend=mend)
    return chains


def _is_counter(values: NDArray[np.float64], chains: NDArray[np.intp] | None, counted: bool) -> bool:
    """A counter never repeats in a chain, or else it mostly rises in even steps and the chains were not found.

    Where the draws are `counted` already, only a column that always rises is one more counter.
    """
    steps = np.diff(values)
    if chains is not None:
        if (chains[1:] < chains[:-1]).any():
            order = np.argsort(chains, kind="stable")
            values, chains = values[order], chains[order]
            steps = np.diff(values)
        steps = steps[chains[1:] == chains[:-1]]
    if counted:
        return bool((steps > 0).all())
    if (steps >= 0).all():
        return True
    rises = steps[steps > 0]
    if 3 * np.unique(rises, return_counts=True)[1].max(initial=0) >= 2 * len(steps):
        return True
    keys = values if chains is None else values + 1j * chains
    if len(np.unique(keys)) < len(keys):
        return False
    # Shuffled rows, or a variable so widely spread that it happens not to repeat.
    return bool(np.ptp(values) <= _SPARSEST * len(values) * np.diff(np.unique(values)).min())


def _is_weight(table: Table, name: str, marks_weights: bool) -> bool:
    """Equal weights change nothing, and no weight is negative."""
    if not (_LOG_WEIGHT.fullmatch(name) or _WEIGHT.fullmatch(name)) or not holds_numbers(table, name):
        return False
    values = table.doubles(name, finite=False)
    if len(values) > 1 and (values == values[0]).all():
        return False
    is_marked = name.startswith(".") or name.endswith("__")
    return bool(_LOG_WEIGHT.fullmatch(name) or is_marked or not (marks_weights or (values < 0).any()))
