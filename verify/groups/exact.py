"""A group's rows in rational arithmetic, which decides what a ball cannot: a symmetry, and a mode that is rational."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from flint import arb, fmpq

from verify.factors.effect import Effect
from verify.factors.kernels import Exponent, Kernel
from verify.factors.scaled import effect_of
from verify.groups.families import CountFamily, Observation

ExactRow: TypeAlias = tuple[fmpq, fmpq, Exponent, Exponent, fmpq]  # eta, z, s, f, u


def merged_rows(family: CountFamily, observations: Iterable[Observation]) -> list[ExactRow]:
    """One row for each distinct predictor, since powers add. A row with no trials or weight is dropped."""
    merged: dict[tuple[object, ...], ExactRow] = {}
    for eta, y, trials, z, u, weight in observations:
        if trials and weight:
            s, f = family.powers(weight * y, weight * trials)
            key = (eta.p, eta.q, z.p, z.q, u.p, u.q)  # far quicker to hash than the fractions
            known = merged.get(key)
            merged[key] = (eta, z, s, f, u) if known is None else (eta, z, s + known[2], f + known[3], u)
    return list(merged.values())


def effect_behind(kernel: Kernel, rows: list[ExactRow], variance: fmpq) -> Effect:
    balls = [(arb(eta), s, f) for eta, _, s, f, _ in rows]
    return effect_of(kernel, balls, [arb(row[4]) for row in rows], arb(variance))


def guard_bits(rows: list[ExactRow], variance: fmpq) -> int:
    """Bits that rounding will use up: counts multiply its errors, and a wide prior needs many nodes."""
    weight = sum(row[2] + row[3] for row in rows)
    return 24 + int(weight + 1).bit_length() + int(variance + 1).bit_length()


@dataclass(frozen=True)
class RationalMode:
    value: fmpq
    symmetric: bool  # the density is symmetric about it, so it is the mean and the median too
    curvature: fmpq | None


def rational_mode(kernel: Kernel, rows: list[ExactRow], variance: fmpq) -> RationalMode | None:
    """The mode, if it is the point that centres the rows' predictors on 0.

    About that point the prior is an even function times exp(-point·t/variance). If the kernels' shapes are even
    together and the tilts cancel, the density is symmetric. If all predictors are 0 there, the score may be rational.
    Where the rows have coefficients of their own, only the point 0 is tried.
    """
    if any(row[4] != 1 for row in rows):
        symmetric = not tilts(kernel, rows)[0] and shapes_unchanged(kernel, rows, lambda u, z: (-u, -z))
        return RationalMode(fmpq(0), symmetric, None) if symmetric or is_level_at_zero(kernel, rows, 1, 0) else None
    etas = [row[0] for row in rows]
    low, high = min(etas), max(etas)
    point, at_zero = -(low + high) / 2, None
    if low == high:
        at_zero = kernel.rational_slopes(sum(row[2] for row in rows), sum(row[3] for row in rows))
    curvature = None if at_zero is None else at_zero[1] + 1 / variance
    if tilts(kernel, rows)[0] == point / variance:
        centred = [(eta + point, z, s, f, u) for eta, z, s, f, u in rows]
        if shapes_unchanged(kernel, centred, lambda u, z: (-u, -z)):
            return RationalMode(point, True, curvature)
    if at_zero is not None and at_zero[0] == point / variance:
        return RationalMode(point, False, curvature)
    return None


def is_level_at_zero(kernel: Kernel, rows: list[ExactRow], first: int, second: int) -> bool:
    """Whether the score at 0 is known to vanish, in the direction (first, second) of the two effects.

    A row's score is linear in its powers, so rows of one eta cancel if their powers do. At eta = 0 it may be rational.
    """
    sums: dict[object, fmpq] = defaultdict(fmpq)
    for eta, z, s, f, u in rows:
        coefficient = first * u + second * z
        if eta == 0 and (slopes := kernel.rational_slopes(s, f)):
            sums["rational"] += coefficient * slopes[0]
        else:
            sums["s", eta] += coefficient * s
            sums["f", eta] += coefficient * f
    return not any(sums.values())


def tilts(kernel: Kernel, rows: list[ExactRow]) -> tuple[fmpq, fmpq]:
    """The log likelihood's linear part, apart from its shapes: the coefficients of the intercept and the slope."""
    each = [(kernel.shapes(s, f)[0], u, z) for _, z, s, f, u in rows]
    return sum([tilt * u for tilt, u, _ in each], fmpq(0)), sum([tilt * z for tilt, _, z in each if z], fmpq(0))


def shapes_unchanged(kernel: Kernel, rows: list[ExactRow], reflect: Callable[[fmpq, fmpq], tuple[fmpq, fmpq]]) -> bool:
    """Whether the product of the shapes stays the same when `reflect` acts on the effects' coefficients (u, z)."""
    balance: dict[tuple[object, ...], fmpq] = defaultdict(fmpq)
    for eta, z, s, f, u in rows:
        for name, sign, power in kernel.shapes(s, f)[1]:
            balance[name, sign * eta, sign * u, sign * z] += power
            balance[name, sign * eta, *reflect(sign * u, sign * z)] -= power
    return not any(balance.values())
