"""What a ball cannot decide, by rational arithmetic: a symmetric posterior, and a mode that is rational."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from flint import fmpq

from verify.groups.families import CountFamily, Observation
from verify.groups.kernels import Kernel, Power

ExactRow: TypeAlias = tuple[fmpq, fmpq, Power, Power]  # eta, z, s, f


def merged_rows(family: CountFamily, observations: Iterable[Observation]) -> list[ExactRow]:
    """One row for each distinct predictor, since powers add. A row with no trials says nothing and is dropped."""
    merged: dict[tuple[object, ...], ExactRow] = {}
    for eta, y, trials, z in observations:
        if trials:
            s, f = family.powers(y, trials)
            key = (eta.p, eta.q, z.p, z.q)  # far quicker to hash than the fractions
            known = merged.get(key)
            merged[key] = (eta, z, s, f) if known is None else (eta, z, s + known[2], f + known[3])
    return list(merged.values())


@dataclass(frozen=True)
class RationalMode:
    value: fmpq
    symmetric: bool  # the density is symmetric about it, so it is the mean and the median too
    curvature: fmpq | None


def rational_mode(kernel: Kernel, rows: list[ExactRow], variance: fmpq) -> RationalMode | None:
    """The mode, if it is the point that centres the rows' predictors on 0.

    About that point the prior is an even function times exp(-point·t/variance). If the kernels' shapes are even
    together and the tilts cancel, the density is symmetric. If all predictors are 0 there, the score may be rational.
    """
    etas = [row[0] for row in rows]
    point = -(min(etas) + max(etas)) / 2
    at_zero = None
    if min(etas) == max(etas):
        at_zero = kernel.rational_slopes(sum(row[2] for row in rows), sum(row[3] for row in rows))
    curvature = None if at_zero is None else at_zero[1] + 1 / variance
    if tilts(kernel, rows)[0] == point / variance:
        centred = [(eta + point, z, s, f) for eta, z, s, f in rows]
        if shapes_unchanged(kernel, centred, lambda one, z: (-one, -z)):
            return RationalMode(point, True, curvature)
    if at_zero is not None and at_zero[0] == point / variance:
        return RationalMode(point, False, curvature)
    return None


def tilts(kernel: Kernel, rows: list[ExactRow]) -> tuple[fmpq, fmpq]:
    """The log likelihood's linear part, apart from its shapes: the coefficients of the intercept and the slope."""
    each = [(kernel.shapes(s, f)[0], z) for _, z, s, f in rows]
    return sum([fmpq(tilt) for tilt, _ in each], fmpq(0)), sum([tilt * z for tilt, z in each if z], fmpq(0))


def shapes_unchanged(kernel: Kernel, rows: list[ExactRow], reflect: Callable[[int, fmpq], tuple[int, fmpq]]) -> bool:
    """Whether the product of the shapes stays the same when `reflect` acts on the effects' coefficients (1, z)."""
    balance: dict[tuple[object, ...], fmpq] = defaultdict(fmpq)
    for eta, z, s, f in rows:
        for name, sign, power in kernel.shapes(s, f)[1]:
            balance[name, sign * eta, sign, sign * z] += power
            balance[name, sign * eta, *reflect(sign, sign * z)] -= power
    return not any(balance.values())
