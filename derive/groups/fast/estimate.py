"""All groups in doubles: cut them into blocks of like size, and gather the blocks' columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from derive.groups.data import Doubles, GroupedData, Indices
from derive.groups.fast.block import Block
from derive.groups.fast.doubles import DOUBLES, EPSILON, within
from derive.groups.fast.gaussian import gaussian_columns
from derive.groups.fast.intercepts import intercept_columns
from derive.groups.fast.profiles import CACHED_CELLS
from derive.groups.fast.slopes import slope_columns
from derive.groups.fast.trapezoid import Columns
from derive.groups.request import Request
from derive.tabular.jobs import run_jobs
from verify import Gaussian

_MOST_GROUPS_IN_A_BLOCK = 4096
_MOST_PADDING = 1.3


@dataclass(frozen=True)
class PaddedRows:
    """A line for each row and a column for each group. Padding repeats a row, with no response and no trials."""

    eta: Doubles
    y: Doubles
    trials: Doubles
    z: Doubles | None
    u: Doubles | None
    weight: Doubles | None


@dataclass(frozen=True)
class Blocks(Sequence[PaddedRows]):
    data: GroupedData
    members: list[Indices]

    @staticmethod
    def of(data: GroupedData) -> "Blocks":
        return Blocks(data, _members(data.sizes, data.count_totals()))

    def places(self, groups: Indices) -> tuple[Indices, Doubles]:
        """The input's row for each cell of a block, and 1 where that is not padding."""
        sizes = self.data.sizes[groups]
        lines = np.arange(sizes.max())[:, None]
        return self.data.rows(self.data.starts[groups] + np.minimum(lines, sizes - 1)), (lines < sizes).astype(float)

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Blocks(self.data, self.members[index])
        data, (rows, present) = self.data, self.places(self.members[index])
        trials = present if data.trials is None else data.trials.take(rows) * present
        z, u = (None if column is None else column.take(rows) for column in (data.z, data.u))
        weight = None if data.weight is None else data.weight.take(rows) * present
        return PaddedRows(data.eta.take(rows), data.y.take(rows) * present, trials, z, u, weight)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # a worker is sent its own rows, not the whole table


def estimate_all(request: Request, data: GroupedData, jobs: int | None, progress: bool) -> Columns:
    """The request's columns and the terms of its totals."""
    columns = {name: np.full(len(data), np.nan) for name in (*request.columns, *request.totals.values())}
    if request.extras.marginal_modes and not isinstance(request.family, Gaussian):
        return columns
    blocks = Blocks.of(data)
    results = run_jobs(
        partial(_estimate, request), blocks, jobs=jobs, progress="blocks of groups" if progress else None
    )
    for groups, found in zip(blocks.members, results, strict=True):
        for name in columns.keys() & found.keys():
            columns[name][groups] = found[name]
    return columns


def _members(sizes: Indices, totals: Doubles) -> list[Indices]:
    """By size, and then by total count: groups of like shape need the same nodes, so that few are wasted."""
    order = np.argsort(sizes + np.arctan(totals / sizes) / 4)
    ascending, members, start = sizes[order], [], 0
    while start < len(order):
        size = int(ascending[start])
        room = min(_MOST_GROUPS_IN_A_BLOCK, max(1, CACHED_CELLS // size))
        count = int(np.searchsorted(ascending[start : start + room], int(size * _MOST_PADDING) + 1, side="right"))
        members.append(np.sort(order[start : start + count]))
        start += count
    return members


def _estimate(request: Request, rows: PaddedRows) -> Columns:
    family = request.family
    with np.errstate(all="ignore"):  # what overflows becomes NaN, and so fails its check
        if isinstance(family, Gaussian):
            return gaussian_columns(request, family, rows.eta, rows.y, rows.z, rows.trials, rows.u, rows.weight)
        s, f = family.powers(rows.y, rows.trials, float)
        terms = family.log_constant_terms(DOUBLES, rows.y, rows.trials)
        if rows.weight is not None:
            s, f, *terms = (rows.weight * each for each in (s, f, *terms))
        block = Block(family.kernel, rows.eta, s, f, float(request.prior.intercept), rows.u)
        if rows.z is None:
            columns = intercept_columns(request, family, block, rows.trials)
        elif line := request.prior.line():
            lone = replace(block, variance=float(line.variance), u=line.coefficient(block.times_u(1), rows.z, float))
            columns = line.both_effects(intercept_columns(request, family, lone, rows.trials), float)
            columns |= _tails_of_multiples(columns, request, float(line.first), float(line.second))
        else:
            columns = slope_columns(request, family, block, rows.z, rows.trials)
        constant, size = (np.sum(part, axis=0) if terms else 0 for part in (sum(terms), sum(map(np.abs, terms))))
        for name in columns.keys() & request.totals.values():
            # The constant and the kernels may be large and nearly cancel.
            evidence, rounding = columns[name] + constant, 3 * EPSILON * (size + np.abs(columns[name]))
            columns[name] = np.where(within(rounding, evidence, 0.5), evidence, np.nan)
        return columns


def _tails_of_multiples(of_t: Columns, request: Request, *multiples: float) -> Columns:
    """The intervals and P(b > 0) of two effects that are these multiples of one, t."""
    columns = Columns()
    for prefix, multiple in zip(request.prefixes, multiples, strict=True):
        if request.extras.level is not None:
            ends = np.sort([multiple * of_t["lower"], multiple * of_t["upper"]], axis=0)
            columns |= {prefix + "lower": ends[0], prefix + "upper": ends[1]}
        if request.extras.p_positive:
            above = of_t["p_positive"]
            columns[prefix + "p_positive"] = above if multiple > 0 else (1 - above) * (multiple < 0)
    return columns
