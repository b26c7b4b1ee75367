"""Unknowns that few rows hold, as a group's effect or a chain's state, removed one at a time.

Two rows in u are the same as one in u and one without it:

    N(a u + c; v) N(b u + d; w) = N(u + (a c w + b d v)/W; v w/W) N(b c - a d; W),  W = a² w + b² v.

This is a Givens rotation, without its square root. The last row in u is then u's law given the other unknowns.
"""

from collections import deque
from typing import NamedTuple

from verify.algebra.expr import ONE, Expr, Variable
from verify.algebra.values import ball
from verify.precision import check_time
from verify.probability.gaussian.rows import Affine, Row, row, short, weighted_sum

_MOST_NEIGHBOURS = 24
_MOST_ROWS = 400


class Peeled(NamedTuple):
    """Each of the `laws` has slope 1 in its own unknown, and holds only later ones and those that are `left`."""

    laws: dict[Variable, Row]
    left: list[Variable]
    rows: list[Row]
    factors: list[Expr]


def peel(unknowns: list[Variable], given: list[Row]) -> Peeled:
    rows = dict(enumerate(given))
    holding: dict[Variable, dict[int, None]] = {u: {} for u in unknowns}
    for key, each in rows.items():
        for u in each.line.slopes:
            holding[u][key] = None
    laws: dict[Variable, Row] = {}
    factors: list[Expr] = []

    def tied_to(u: Variable) -> dict[Variable, None]:
        return dict.fromkeys(x for key in holding[u] for x in rows[key].line.slopes)

    # Fewest neighbours first: a population's mean that went before its groups would tie them all together.
    waiting = deque(sorted(unknowns, key=lambda u: (len(tied_to(u)), len(holding[u]))))
    while waiting:
        check_time()
        if (u := waiting.popleft()) in laws or not 0 < len(keys := list(holding[u])) <= _MOST_ROWS:
            continue
        own, neighbours = [rows[key] for key in keys], tied_to(u)
        if len(neighbours) > _MOST_NEIGHBOURS or not _is_plain(u, own):
            continue
        for key in keys:
            for x in rows.pop(key).line.slopes:
                del holding[x][key]
        laws[u], residuals, factor = _remove(u, own)
        factors.append(factor)
        for key, each in zip(keys, residuals, strict=False):
            rows[key] = each
            for x in each.line.slopes:
                holding[x][key] = None
        waiting.extend(x for x in neighbours if len(holding[x]) <= 4)
    return Peeled(laws, [u for u in unknowns if u not in laws], list(rows.values()), factors)


def _is_plain(u: Variable, rows: list[Row]) -> bool:
    """With two shapes of variance at most, the rows that are left keep constant slopes."""
    if len({each.shape for each in rows}) > 2 or not all(each.line.has_constant_slopes for each in rows):
        return False
    return not any(ball(each.line.slopes[u]).contains(0) for each in rows)


def _remove(u: Variable, rows: list[Row]) -> tuple[Row, list[Row], Expr]:
    """The law of u, the rows without it, and a constant factor."""
    if len(rows) == 1:
        (line, scale, shape), slope = rows[0], rows[0].line.slopes[u]
        return Row(_with_unit(u, (1 / slope, line)), short(scale / slope**2), shape), [], 1 / abs(slope)
    pivots: dict[Expr, Row] = {}
    residuals = []
    for each in sorted(rows, key=lambda each: len(each.line.slopes)):  # or a chain would carry all its rows along
        if each.shape in pivots:
            each, residual = _rotate(u, pivots[each.shape], each)
            residuals.append(residual)
        pivots[each.shape] = each
    law, *other = pivots.values()
    if other:
        law, residual = _rotate(u, law, other[0])
        residuals.append(residual)
    return law, residuals, ONE


def _rotate(u: Variable, first: Row, second: Row) -> tuple[Row, Row]:
    a, b = first.line.slopes[u], second.line.slopes[u]
    alike = first.shape == second.shape
    v, w = (first.scale, second.scale) if alike else (first.variance, second.variance)
    total = short(a**2 * w + b**2 * v)
    pivot = _with_unit(u, (a * w / total, first.line), (b * v / total, second.line))
    residual = weighted_sum((b, first.line), (-a, second.line), without=u)
    if alike:
        return Row(pivot, short(v * w / total), first.shape), Row(residual, total, first.shape)
    return row(pivot, v * w / total), row(residual, total)


def _with_unit(u: Variable, *parts: tuple[Expr, Affine]) -> Affine:
    slopes, rest = weighted_sum(*parts, without=u)
    return Affine({u: ONE, **slopes}, rest)
