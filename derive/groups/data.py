"""The rows of a fit, validated and gathered by group."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from flint import fmpq
from numpy.typing import NDArray

from derive.errors import InputError
from derive.groups.request import LARGEST_COUNT, LARGEST_ETA, LONGEST_NUMERAL, Request
from derive.tabular.table import read_table
from derive.terms.core import exact_decimal
from verify import Gaussian, Observation

Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


@dataclass(frozen=True)
class ColumnNames:
    group: str = "group"
    y: str = "y"
    eta: str = "eta"
    trials: str | None = None  # a column called `trials` if there is one; otherwise each row is one trial
    slope: str | None = None
    coefficient: str | None = None  # of the first effect, if that is not an intercept
    weight: str | None = None


@dataclass(frozen=True)
class TypedGroup:
    """One group's cells, with decimals as typed."""

    label: str
    eta: list[str]
    y: list[Any]
    trials: list[int]
    z: list[str] | None
    u: list[str] | None
    weight: list[str] | None

    def observations(self) -> list[Observation]:
        y = map(exact_decimal, self.y) if isinstance(self.y[0], str) else self.y
        optional = ((self.z, fmpq(0)), (self.u, fmpq(1)), (self.weight, 1))
        rest = [repeat(usual) if cells is None else map(exact_decimal, cells) for cells, usual in optional]
        return list(map(Observation, map(exact_decimal, self.eta), y, self.trials, *rest))


class GroupedData:
    """Groups stand in order of first appearance. The arrays are in the order of the input.

    `groups` takes the place of a column of labels: the labels in their order, and each row's position among them.
    """

    def __init__(
        self, data: Any, names: ColumnNames, request: Request, groups: tuple[pl.Series, Indices] | None = None
    ) -> None:
        if names.trials is not None and request.family_name != "binomial":
            mend = "An exposure belongs in eta, as its log."
            raise InputError(f"--trials belongs to --family binomial, not to {request.family_name}", mend=mend)
        self.table, self.names = read_table(data), names
        self.counted = not isinstance(request.family, Gaussian)
        self.labels, codes = groups or self.table.factor(names.group)
        self.sizes = np.bincount(codes)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self._order = None if (codes[1:] >= codes[:-1]).all() else _stable_order(codes)
        del codes
        self.y = self._counts(names.y) if self.counted else self.table.doubles(names.y)
        self.trials = self._trials() if request.family_name == "binomial" else None
        self.eta = self.table.doubles(names.eta)
        if self.counted and max(self.eta.max(), -self.eta.min()) > LARGEST_ETA:
            mend = f"It must be the linear predictor, on the {request.link} scale."
            self.table.require(np.abs(self.eta) <= LARGEST_ETA, names.eta, f"is beyond ±{LARGEST_ETA}", mend)
        self._optional = {"z": names.slope, "u": names.coefficient, "weight": names.weight}
        self.z, self.u, self.weight = (None if n is None else self.table.doubles(n) for n in self._optional.values())

    def __len__(self) -> int:
        return len(self.sizes)

    def rows(self, positions: Indices) -> Indices:
        """The input's rows at these positions of the order by group."""
        return positions if self._order is None else self._order[positions]

    def count_totals(self) -> Doubles:
        """Each group's sum of y, or zeros if y is not a count."""
        if not self.counted:
            return np.zeros(len(self))
        return np.add.reduceat(self.y if self._order is None else self.y[self._order], self.starts)

    def typed(self, groups: Indices) -> "TypedGroups":
        sizes = self.sizes[groups]
        ends = np.cumsum(sizes)
        rows = self.rows(np.repeat(self.starts[groups] - (ends - sizes), sizes) + np.arange(ends[-1]))
        cells = {
            "eta": self._numerals(self.names.eta, rows),
            "y": pl.Series(self.y[rows].astype(np.int64)) if self.counted else self._numerals(self.names.y, rows),
            "trials": pl.Series(np.ones(len(rows), np.int8) if self.trials is None else self.trials[rows].astype(int)),
        }
        cells |= {key: self._numerals(name, rows) for key, name in self._optional.items() if name is not None}
        return TypedGroups(self.labels.gather(groups), np.append(0, ends), cells)

    def _numerals(self, name: str, rows: Indices) -> pl.Series:
        numerals = self.table.numerals(name, rows)
        huge = numerals.str.contains(r"[eE][+-]?0*[1-9][0-9]{3}") | (numerals.str.len_bytes() > LONGEST_NUMERAL)
        if huge.any():
            cause = f"has an exponent beyond ±999, or more than {LONGEST_NUMERAL} digits"
            raise self.table.error(int(rows[huge.arg_true()[0]]), name, cause)
        return numerals

    def _counts(self, name: str) -> Doubles:
        counts = self.table.doubles(name)
        if counts.min() < 0 or counts.max() > LARGEST_COUNT:
            self.table.require(counts >= 0, name, "is negative, and so is not a count")
            self.table.require(counts <= LARGEST_COUNT, name, f"is above the limit of {LARGEST_COUNT:.0e}")
        mend = "For a binomial proportion, give the successes and the trials."
        self.table.require(counts == np.floor(counts), name, "is not a whole number", mend)
        return counts

    def _trials(self) -> Doubles | None:
        if self.names.trials is None and "trials" not in self.table:
            mend = "For binomial counts, add a column called trials, or name it with --trials."
            self.table.require(self.y <= 1, self.names.y, "is above 1, and there is no column of trials", mend)
            return None
        name = self.names.trials or "trials"
        trials = self._counts(name)
        self.table.require(self.y <= trials, self.names.y, f"is above the number of trials in column {name}")
        return trials


class TypedGroups(Sequence[TypedGroup]):
    """Groups made as they are asked for, so that millions of rows never stand in Python's lists."""

    def __init__(self, labels: pl.Series, bounds: Indices, cells: dict[str, pl.Series]) -> None:
        self.labels, self.bounds, self.cells = labels, bounds, cells

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            first, last, _ = index.indices(len(self))
            start, end = int(self.bounds[first]), int(self.bounds[last])
            cells = {name: column[start:end] for name, column in self.cells.items()}
            return TypedGroups(self.labels[first:last], self.bounds[first : last + 1] - start, cells)
        start, end = int(self.bounds[index]), int(self.bounds[index + 1])
        lists = {name: column.slice(start, end - start).to_list() for name, column in self.cells.items()}
        optional = map(lists.get, ("z", "u", "weight"))
        return TypedGroup(self.labels[index], lists["eta"], lists["y"], lists["trials"], *optional)


def _stable_order(codes: Indices) -> Indices:
    """`argsort`, by sorting each code with its row in one integer, which is several times quicker."""
    keys = codes.astype(np.int64) << 32
    keys |= np.arange(len(codes))
    keys.sort()
    keys &= (1 << 32) - 1
    return keys
