"""The rows' normal equations, solved in balls for one value of t at a time, in an order that keeps them sparse."""

import heapq
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flint import arb, arb_mat

from verify.precision import check_time

_ZERO = arb(0)
Numbers = Mapping[int, arb]  # by column. The last column is the constant


class Class(NamedTuple):
    """Rows whose variance is t + `shift`, or 1 if it is None."""

    shift: arb | None
    rows: list[Numbers]


class _Step(NamedTuple):
    """Places in the list of entries: the pivot's; those beside it, with their columns; and those that it changes."""

    column: int
    pivot: int
    others: list[int]
    beside: list[int]
    changed: list[tuple[int, int, int]]


class Solved(NamedTuple):
    """`logarithm` is that of det Q times all the variances. `entries` are those of Q = L D L', with the constant."""

    logarithm: arb
    residual: arb
    entries: list[arb]


class TooDense(Exception):
    pass


class Sweep:
    """Raises `TooDense` if one value of t would take more than `most` multiplications. `cost` is how many it does."""

    def __init__(self, size: int, classes: Sequence[Class], most: int) -> None:
        self._size, self._classes = size, classes
        self._places: dict[tuple[int, int], int] = {}
        self._corner = self._place(size, size)
        sums: list[dict[int, arb]] = [{} for _ in classes]
        neighbours: list[set[int]] = [set() for _ in range(size)]
        for own, each in zip(sums, classes, strict=True):
            for row in each.rows:
                check_time()
                for i, a in row.items():
                    for place, b in ((self._place(i, j), b) for j, b in row.items() if j <= i):
                        own[place] = own.get(place, _ZERO) + a * b
                    if i < size:
                        neighbours[i].update(j for j in row if j not in (i, size))
        filled = len(self._places)
        self.cost = filled * len(classes) // 4  # these are made by FLINT
        self._steps = self._ordered(neighbours, most)
        self._terms = arb_mat([[own.get(place, _ZERO) for own in sums] for place in range(filled)])

    def _place(self, i: int, j: int) -> int:
        return self._places.setdefault((i, j) if i <= j else (j, i), len(self._places))

    def _ordered(self, neighbours: list[set[int]], most: int) -> list[_Step]:
        """Always the unknown with the fewest neighbours."""
        steps: dict[int, _Step] = {}
        waiting = sorted((len(own), i) for i, own in enumerate(neighbours))
        while waiting:
            check_time()
            count, i = heapq.heappop(waiting)
            if i in steps or count != len(neighbours[i]):
                continue
            self.cost += (count + 2) * (count + 3) // 2
            if self.cost > most:
                raise TooDense
            others = [*neighbours[i], self._size]
            pairs = ((a, b) for a in range(len(others)) for b in range(a + 1))
            changed = [(self._place(others[a], others[b]), a, b) for a, b in pairs]
            steps[i] = _Step(i, self._place(i, i), others, [self._place(i, j) for j in others], changed)
            for j in others[:-1]:
                neighbours[j].update(others[:-1])
                neighbours[j] -= {i, j}
                heapq.heappush(waiting, (len(neighbours[j]), j))
        return list(steps.values())

    @property
    def held(self) -> int:
        """How many balls a solution holds."""
        return len(self._places)

    def solved(self, t: arb) -> Solved | None:
        """None if a pivot is not shown to be positive."""
        check_time()
        variances = [arb(1) if each.shift is None else t + each.shift for each in self._classes]
        entries = (self._terms * arb_mat([[1 / variance] for variance in variances])).entries()
        entries += [_ZERO] * (len(self._places) - len(entries))
        total = arb(1)
        for variance, each in zip(variances, self._classes, strict=True):
            total *= variance ** len(each.rows)
        for _, place, _, beside, changed in self._steps:
            if not (pivot := entries[place]) > 0:
                return None
            total *= pivot
            line = [entries[each] for each in beside]
            ratios = [entry / pivot for entry in line]
            for target, a, b in changed:
                entries[target] -= ratios[a] * line[b]
            for target, ratio in zip(beside, ratios, strict=True):
                entries[target] = ratio
        return Solved(total.log(), entries[self._corner], entries)

    def moments(self, solved: Solved, slopes: Numbers) -> tuple[arb, arb]:
        """The mean and the variance of a line. With w = L⁻¹ slopes, its last entry is the one and w'D⁻¹w the other."""
        left, variance, entries = {self._size: _ZERO, **slopes}, _ZERO, solved.entries
        for column, pivot, others, beside, _ in self._steps:
            if (weight := left.pop(column, None)) is not None:
                variance += weight * weight / entries[pivot]
                for other, place in zip(others, beside, strict=True):
                    left[other] = left.get(other, _ZERO) - weight * entries[place]
        return left[self._size], variance
