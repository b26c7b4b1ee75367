"""Cells that cover a box, each with a tensor Gauss–Legendre rule or with a bound that makes it negligible.

A tensor rule errs by at most the sum of its errors along each axis, the other variables being real, as its weights are
positive. Each of those is the one-dimensional error (`analysis/gauss.py`), from a bound on an ellipse about that side.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from flint import arb

from verify.algebra.expr import ONE, Expr, Variable
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import PAD, Array
from verify.cubature.grids import Axes, Balls, Grids, Nodes, summed
from verify.cubature.linear import Linears
from verify.errors import Undecided, Unsupported

_RHOS = np.array([1.7, 2.6, 4.5, 10.0])  # the ellipses' sums of semi-axes
_FIRST_CUTS = (5.0, 15.0, 60.0)  # in spreads from the middle
_MOST_CELLS, _MOST_NODES = 60_000, 30_000_000
Box = list[tuple[float, float]]


class Cell:
    __slots__ = ("halves", "high", "known", "low", "nodes", "strips", "sums", "typical")

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...]) -> None:
        self.low, self.high = low, high
        self.halves: Array | None = None  # bounds on log(weight) in its two halves, for each axis
        self.typical = 0.0  # log(weight) at its middle
        self.strips: Array | None = None  # bounds on log |weight|, for each axis and each ellipse
        self.nodes: Sequence[Nodes] = ()
        self.sums: dict[Axes, Balls] = {}  # the weight at its nodes, summed along all but these axes
        self.known: dict[int, list[tuple[arb, arb]]] = {}  # for an axis: points, and the mass up to each


class Rule(NamedTuple):
    """A cell's rule, with the logarithm of its error. One with no `counts` is negligible."""

    cell: Cell
    counts: tuple[int, ...]
    error: float


class Mesh:
    """`middle` and `spread` say roughly where the weight lies, and only steer. `crude` is at least the weight."""

    def __init__(
        self, weight: Expr, crude: Expr | None, variables: Sequence[Variable], middle: Array, spread: Array
    ) -> None:
        self.variables, self._linears = variables, Linears()
        self._middle, self._spread = middle[:, None], spread[:, None]
        self._bounds = self.bounds(weight)
        self._crude = crude and self.bounds(crude)
        self._grids = Grids(variables, self._linears)
        self._weight = self._grids.part(weight)
        self._nodes: dict[tuple[int, float, float, int], Nodes] = {}
        self._box: Box = []
        self._cells: list[Cell] = []
        self.peak = -math.inf  # the greatest log(weight) that has been met

    def bounds(self, expr: Expr) -> Bounds:
        return Bounds(expr, self.variables, self._linears)

    def cover(self, box: Box) -> None:
        """Grow to hold it."""
        old = self._box
        self._box = [(min(a, c), max(b, d)) for (a, b), (c, d) in zip(box, old or box, strict=True)]
        sides = []
        for k, (start, stop) in enumerate(self._box):
            inner = (
                old[k]
                if old
                else [
                    float(self._middle[k, 0] + side * far * self._spread[k, 0])
                    for far in _FIRST_CUTS
                    for side in (-1, 1)
                ]
            )
            sides.append(list(pairwise(sorted({start, stop, *(cut for cut in inner if start < cut < stop)}))))
        self._cells += [Cell(*zip(*each, strict=True)) for each in product(*sides) if list(each) != old]

    def rules(self, g: Expr, tolerance: float, bits: int) -> list[Rule]:
        """For the weight times g, each with a logarithm of its error below `tolerance`. Cells are split as need be."""
        own = None if g == ONE else self.bounds(g)
        rules: list[Rule] = []
        pending, floor = self._cells, self.peak
        while pending:
            if len(rules) + len(pending) > _MOST_CELLS:
                raise Unsupported("the integral has a ridge or a singularity that too many cells would be needed for")
            with np.errstate(all="ignore"):
                # A higher peak than the search found raises the tolerance with it.
                pending = self._round(pending, own, tolerance + max(0, self.peak - floor - 5), bits, rules)
        self._cells = [rule.cell for rule in rules]
        if sum(math.prod(rule.counts) for rule in rules) > _MOST_NODES:
            raise Unsupported("the integral would need too many nodes for so many digits")
        return rules

    def _round(
        self, cells: list[Cell], own: Bounds | None, tolerance: float, bits: int, rules: list[Rule]
    ) -> list[Cell]:
        """Give a rule to each cell that can have one, and return the halves of the others."""
        self._bound([cell for cell in cells if cell.halves is None])
        centres, radii = _geometry(cells)
        volume = np.log(2 * radii).sum(0)
        halves = np.array([cell.halves for cell in cells]) + (_in_halves(own, centres, radii) if own else 0)
        halves = np.fmin(halves + (volume - math.log(2))[:, None, None], np.inf)
        masses = np.logaddexp(halves[..., 0], halves[..., 1]).min(1)
        typical = np.array([cell.typical for cell in cells]) + volume + (own.at(centres)[0] if own else 0)
        negligible = masses < tolerance
        rules += [Rule(cells[i], (), masses[i]) for i in np.flatnonzero(negligible)]
        # Where the bound is far above any height that was met, it is the bound that is at fault.
        is_loose = masses - np.maximum(typical, tolerance) > 60 + bits
        tried = np.flatnonzero(~negligible & ~is_loose)
        axes = self._loosest(halves - tolerance, centres, radii)
        is_split = ~negligible
        if len(tried):
            strips = self._strips([cells[i] for i in tried])
            strips = strips + _in_strips(own, centres[:, tried], radii[:, tried]) if own else strips
            scales = volume[tried, None, None] + strips
            needs = _needed(scales, _RHOS, tolerance - math.log(len(centres)))
            nats = np.clip(masses[tried] - tolerance, 0, 0.75 * bits + 10)
            fits = needs.max(1) <= 6 + 0.65 * nats
            has_reason = np.isfinite(needs).any(1) & (masses[tried] - tolerance < bits + 20)
            worst = np.argmax(np.minimum(needs, 1e6) + 1e-3 * self._widths(centres, radii).T[tried], axis=1)
            axes[tried] = np.where(has_reason, worst, axes[tried])
            is_split[tried[fits]] = False
            for i, scale, need in zip(tried[fits], scales[fits], needs[fits], strict=True):
                counts = _reused(cells[i], need)
                rules.append(Rule(cells[i], counts, _error(scale, _RHOS, counts)))
        return [half for i in np.flatnonzero(is_split) for half in self._halved(cells[i], axes[i])]

    def _bound(self, cells: list[Cell]) -> None:
        if not cells:
            return
        centres, radii = _geometry(cells)
        halves, typical = _in_halves(self._bounds, centres, radii), self._bounds.at(centres)[0]
        if self._crude:
            halves = np.minimum(halves, _in_halves(self._crude, centres, radii))
        self.peak = max(
            self.peak,
            float(self._bounds.at(centres[:, [typical.argmax()]])[1][0])
            if typical.max() > self.peak + 1
            else self.peak,
        )
        for cell, own, height in zip(cells, halves, typical, strict=True):
            cell.halves, cell.typical = own, height

    def _strips(self, cells: list[Cell]) -> Array:
        if new := [cell for cell in cells if cell.strips is None]:
            for cell, strips in zip(new, _in_strips(self._bounds, *_geometry(new)), strict=True):
                cell.strips = strips
        return np.array([cell.strips for cell in cells])

    def _far(self, points: Array) -> Array:
        """Distances from the middle, on a scale that is logarithmic far out."""
        return np.arcsinh((points - self._middle) / (4 * self._spread))

    def _widths(self, centres: Array, radii: Array) -> Array:
        return self._far(centres + radii) - self._far(centres - radii)

    def _loosest(self, excess: Array, centres: Array, radii: Array) -> np.ndarray:
        """The axis along which halving does most for the bound; or else the widest."""
        left = np.arcsinh(np.clip(excess, 0, 1e300)).sum(2)
        found: np.ndarray = np.argmin(left - 0.5 * np.log(self._widths(centres, radii).T + 1e-300), axis=1)
        return found

    def _halved(self, cell: Cell, axis: int) -> Iterator[Cell]:
        low, high, middle, unit = cell.low[axis], cell.high[axis], self._middle[axis, 0], 4 * self._spread[axis, 0]
        first, last = math.asinh((low - middle) / unit), math.asinh((high - middle) / unit)
        cut = float(middle + unit * math.sinh((first + last) / 2)) if last - first > 0.5 else (low + high) / 2
        if not (low < cut < high and high - low > 1e-9 * max(abs(low), abs(high), 1e-30 * unit)):
            raise Unsupported("the integrand has a singularity, or a ridge, inside the region")
        yield Cell(cell.low, (*cell.high[:axis], cut, *cell.high[axis + 1 :]))
        yield Cell((*cell.low[:axis], cut, *cell.low[axis + 1 :]), cell.high)

    def _gauss(self, cell: Cell, counts: Sequence[int]) -> list[Nodes]:
        keys = list(zip(range(len(counts)), cell.low, cell.high, counts, strict=True))
        for key in keys:
            if key not in self._nodes:
                self._nodes[key] = Nodes.gauss(key[0], len(counts), arb(key[1]), arb(key[2]), key[3])
        return [self._nodes[key] for key in keys]

    def value(self, rule: Rule, g: Expr) -> arb:
        """The cell's integral of the weight times g."""
        cell, counts, error = rule
        found = _blur(error)
        if not counts:
            return found
        if tuple(len(each.weights) for each in cell.nodes) != counts:
            cell.nodes = self._gauss(cell, counts)
            cell.sums = {tuple(range(len(counts))): self._grids.values(self._weight, cell.nodes)}
        constant, terms = self._linears[g]
        for atom, c in terms.items():
            part = self._grids.part(atom)
            found += c * summed(
                self._sums(cell, part.axes) * self._grids.values(part, cell.nodes),
                [cell.nodes[k] if k in part.axes else _POINT for k in range(len(counts))],
            )
        found += 0 if constant.is_zero() else constant * self._sums(cell, ())
        if not found.is_finite():
            raise Undecided("rounding errors in an integrand are too large")
        return found

    def _sums(self, cell: Cell, kept: Axes) -> Balls:
        if kept not in cell.sums:
            source = min((axes for axes in cell.sums if set(kept) <= set(axes)), key=len)
            if not kept and len(source) > 1:
                source = source[:1]
            nodes = [each if k in source else _POINT for k, each in enumerate(cell.nodes)]
            cell.sums[kept] = summed(self._sums(cell, source), nodes, kept)
        return cell.sums[kept]

    def up_to(self, rule: Rule, axis: int, point: arb, tolerance: float) -> arb:
        """The cell's integral of the weight, where the variable is below a point that may be inside it.

        It is reached from the nearest point whose integral is known well enough. An ellipse about a part of a side lies
        in the whole side's ellipse of the same shape, and a rounder one does if the part is short.
        """
        cell, counts, error = rule
        if not counts or cell.strips is None:
            return _blur(error)
        low, high = arb(cell.low[axis]), arb(cell.high[axis])
        point, slack = point.max(low).min(high), arb(tolerance).exp()
        known = [(low, arb(0)), (high, self.value(rule, ONE))]
        known += [each for each in cell.known.get(axis, ()) if each[1].rad() < 4 * slack]
        start, mass = min(known, key=lambda each: abs(each[0] - point).mid())
        share = max(float((abs(point - start) / (high - low)).upper()), 1e-300) * (1 + PAD)
        rhos = np.tile(_RHOS, (len(counts), 1))
        rhos[axis] = np.maximum(_RHOS, (_RHOS + 1 / _RHOS - 2) / share * (1 - PAD))
        scale = np.log(2 * _geometry([cell])[1]).sum() + math.log(share) + cell.strips
        with np.errstate(all="ignore"):
            fewer = _reused(None, _needed(scale, rhos, tolerance - math.log(len(counts))))
            blur = _blur(_error(scale, rhos, fewer))
        nodes = self._gauss(cell, fewer)
        nodes[axis] = Nodes.gauss(axis, len(counts), start, point, fewer[axis])
        mass += summed(self._grids.values(self._weight, nodes), nodes) + blur
        cell.known[axis] = [*cell.known.get(axis, [])[-5:], (point, mass)]
        return mass


_POINT = Nodes(0, 1, [arb(0)], [arb(1)])  # stands for an axis that has been summed


def _geometry(cells: list[Cell]) -> tuple[Array, Array]:
    """Radii are a little too large, so that rounding leaves no gap."""
    low, high = np.array([cell.low for cell in cells]).T, np.array([cell.high for cell in cells]).T
    return (low + high) / 2, (high - low) / 2 + 2.0**-50 * (np.abs(low) + np.abs(high))


def _in_parts(
    bounds: Bounds, centres: Array, radii: Array, parts: tuple[Array, Array, Array], axis: int | None = None
) -> Array:
    """A row for each cell and a column for each part. Parts are given in a cell scaled to [-1, 1]ᵈ."""
    places, sizes, heights = parts
    flat = len(centres), -1
    middles = (centres[:, :, None] + radii[:, :, None] * places[:, None]).reshape(flat)
    reaches = (radii[:, :, None] * (sizes[:, None] + PAD)).reshape(flat)
    tops = None if axis is None else np.outer(radii[axis], heights).ravel()
    return bounds.ceiling(middles, reaches, axis, tops).reshape(centres.shape[1], -1)


def _in_halves(bounds: Bounds, centres: Array, radii: Array) -> Array:
    unit = np.repeat(np.eye(len(centres)), 2, axis=1)
    parts = unit * np.tile([-0.5, 0.5], len(centres)), 1 - unit / 2, unit[0]
    return _in_parts(bounds, centres, radii, parts).reshape(-1, len(centres), 2)


def _in_strips(bounds: Bounds, centres: Array, radii: Array) -> Array:
    found = (_in_parts(bounds, centres, radii, _staircase(len(centres), k), k) for k in range(len(centres)))
    return np.stack([each.reshape(len(each), len(_RHOS), -1).max(2) for each in found], axis=1)


@cache
def _staircase(dimension: int, axis: int) -> tuple[Array, Array, Array]:
    """Rectangles that together hold each ellipse, times parts of the other sides."""
    steps, across = np.array([-1, -0.7, -0.25, 0.25, 0.7, 1]), 3 if dimension < 3 else 2
    others = [((2 * k + 1) / across - 1, 1 / across) for k in range(across)]
    rows = []
    for rho, (start, stop), rest in product(_RHOS, pairwise(steps), product(others, repeat=dimension - 1)):
        long, short, nearest = (rho + 1 / rho) / 2, (rho - 1 / rho) / 2, max(start, -stop, 0)
        sides = [*rest[:axis], (long * (start + stop) / 2, long * (stop - start) / 2), *rest[axis:]]
        rows.append(
            [*(side[0] for side in sides), *(side[1] for side in sides), short * math.sqrt(1 - nearest**2) * (1 + PAD)]
        )
    table = np.array(rows).T
    return table[:dimension], table[dimension:-1], table[-1]


def _constants(rhos: Array) -> Array:
    """The logarithm of (64/15) ρ²/(ρ² - 1), halved since the rule's own interval has length 2."""
    return math.log(32 / 15) - np.log1p(-((1 / rhos) ** 2)) + 2.0**-10


def _needed(scales: Array, rhos: Array, tolerance: float) -> Array:
    """The nodes along each axis. `scales` are logarithms of the volume times the bound on each ellipse."""
    found: Array = np.fmin((scales + _constants(rhos) - tolerance) / (2 * np.log(rhos)), np.inf).min(-1)
    return found


def _error(scales: Array, rhos: Array, counts: Sequence[int]) -> float:
    errors = np.fmin(scales + _constants(rhos) - 2 * np.array(counts)[:, None] * np.log(rhos), np.inf)
    return float(np.logaddexp.reduce(errors.min(-1)))


def _reused(cell: Cell | None, needs: Array) -> tuple[int, ...]:
    """Even counts; those that the cell has values for, if they are enough."""
    counts = tuple(2 * max(1, math.ceil(need / 2)) for need in needs.clip(0).tolist())
    if not (cell and cell.nodes):
        return counts
    return tuple(max(count, len(each.weights)) for count, each in zip(counts, cell.nodes, strict=True))


def _blur(log_error: float) -> arb:
    log_error = max(log_error, -1e15)
    return arb(0, arb(log_error + PAD * abs(log_error) + 2.0**-20).exp().upper())
