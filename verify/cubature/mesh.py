"""Cells that cover a box, each with a tensor Gauss–Legendre rule or with a bound that makes it negligible."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress, pairwise, product
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, arb_poly, ctx, fmpq, fmpz_poly

from verify.algebra.expr import ONE, Expr, Variable, exp
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import PAD, Array
from verify.cubature.ellipses import RHOS, blur, counts_for, error_of, in_halves, in_strips, needed
from verify.cubature.frames import Frame
from verify.cubature.grids import SUMMED, Axes, Balls, Grids, Nodes, Width, summed
from verify.cubature.linear import Linears
from verify.cubature.nesting import apart, bounds_of, integrated
from verify.errors import Undecided, Unsupported

# A cell that needs more nodes along a side is cheaper in halves; and sooner so if values are dear beside bounds.
_FEW, _PER_NAT = 6, {False: 1.0, True: 0.6}
_FIRST_CUTS = (4.0, 12.0, 50.0)  # in spreads from the middle
_MOST_CELLS, _MOST_NODES = 60_000, 30_000_000
_FEWEST_FOR_WORDS = 600  # nodes; on a smaller grid, NumPy's overhead outweighs what it saves
_MOST_NATS = {Width.DOUBLE: 34, Width.PAIR: 75}  # for which each is tried; a cell's mass is often far below its bound
Box = list[tuple[float, float]]
Fences = Sequence[tuple[Expr, float]]


class Cell:
    __slots__ = ("apart", "halves", "high", "known", "low", "nodes", "strips", "sums", "typical", "width")

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...]) -> None:
        self.low, self.high = low, high
        self.halves: Array | None = None  # bounds on log(weight) in its two halves, for each axis
        self.typical = 0.0  # log(weight) at its middle
        self.apart = -math.inf  # the share of its bound that inner integrals may have cut off, as a logarithm
        self.strips: Array | None = None  # bounds on log |weight|, for each axis and each ellipse
        self.nodes: Sequence[Nodes] = ()
        self.sums: dict[Axes, Balls] = {}  # the weight at its nodes, summed along all but these axes
        self.width = Width.DOUBLE  # of those sums
        self.known: dict[int, list[tuple[arb, arb]]] = {}  # for an axis: points, and the mass up to each


class Rule(NamedTuple):
    """A cell's rule, with the logarithm of its error. One with no `counts` is negligible."""

    cell: Cell
    counts: tuple[int, ...]
    error: float
    nats: float = 0  # of accuracy that its values need
    tolerance: float = 0


class Along(NamedTuple):
    """An axis along which a rule is interpolated, and not summed. Its ellipses are so many times as large as usual.

    Through n Chebyshev points, a function that is at most M on the ellipse ρ is matched to within 4M ρ^-n/(1 - 1/ρ).
    That is less than the error of Gauss's rule for twice the function on the ellipse √ρ, so the same sums serve.
    """

    axis: int
    roundness: float


class Mesh:
    """The `frame` says roughly where the weight lies, and only steers. Each `crude` is at least the weight."""

    def __init__(
        self, weight: Expr, crude: list[Expr], variables: Sequence[Variable], frame: Frame, along: Along | None = None
    ) -> None:
        middle, spread, self._along = frame.middle, frame.spread, along
        self._is_summed = np.arange(len(variables)) != (along.axis if along else -1)
        self._ellipses = np.where(self._is_summed[:, None], RHOS, RHOS * (along.roundness if along else 1))
        self._rhos = np.where(self._is_summed[:, None], RHOS, np.sqrt(self._ellipses) * (1 - PAD))
        self.variables, self._linears = variables, Linears()
        self._middle, self._spread = middle[:, None], spread[:, None]
        self._bounds = self.bounds(weight)
        self._crude = list(map(self.bounds, crude))
        self._grids = Grids(variables, self._linears, integrated)
        self._weight = self._grids.part(weight)
        self._apart = apart(weight)
        self._per_nat = _PER_NAT[len(variables) > 2 or self._apart > -math.inf]
        # Its inner integrals have a second way into the complex plane.
        self._ways = [self._bounds, *[bounds_of(weight, variables, self._linears, False)] * (self._apart > -math.inf)]
        self._nodes: dict[tuple[int, float, float, int], Nodes] = {}
        self._box: Box = []
        self._cells: list[Cell] = []
        self.peak = frame.peak  # the greatest log(weight) that has been met

    def bounds(self, expr: Expr) -> Bounds:
        return bounds_of(expr, self.variables, self._linears)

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

    def rules(self, g: Expr, tolerance: float, bits: int, cap: float, fences: Fences = ()) -> list[Rule]:
        """For the weight times g, each with a logarithm of its error below `tolerance`. Cells are split as need be.

        `cap` is a bound on log |g| at real points. A cell is left out if all through it a fence exceeds its limit.
        """
        own = None if g == ONE else self.bounds(g)
        rules: list[Rule] = []
        pending, floor = self._cells, self.peak
        lows = [(self.bounds(exp(-z)), -limit) for z, limit in fences]
        while pending := _inside(pending, lows, rules):
            if len(rules) + len(pending) > _MOST_CELLS:
                raise Unsupported("the integral has a ridge or a singularity that too many cells would be needed for")
            with np.errstate(all="ignore"):
                # A higher peak than the search found raises the tolerance with it.
                pending = self._round(pending, own, cap, tolerance + max(0, self.peak - floor - 5), bits, rules)
        self._cells = [rule.cell for rule in rules]
        if sum(math.prod(rule.counts) for rule in rules) > _MOST_NODES:
            raise Unsupported("the integral would need too many nodes for so many digits")
        return rules

    def _round(
        self, cells: list[Cell], own: Bounds | None, cap: float, tolerance: float, bits: int, rules: list[Rule]
    ) -> list[Cell]:
        """Give a rule to each cell that can have one, and return the halves of the others."""
        self._bound([cell for cell in cells if cell.halves is None])
        centres, radii = _geometry(cells)
        volume = np.log(2 * radii[self._is_summed]).sum(0)
        halves = np.array([cell.halves for cell in cells]) + (
            np.minimum(in_halves(own, centres, radii), cap) if own else 0
        )
        halves = np.fmin(halves + (volume[:, None] - math.log(2) * self._is_summed)[..., None], np.inf)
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
            strips = strips + in_strips(own, centres[:, tried], radii[:, tried], self._ellipses) if own else strips
            scales = volume[tried, None, None] + strips + math.log(2) * ~self._is_summed[:, None]
            needs = needed(scales, self._rhos, tolerance - math.log(len(centres)))
            nats = np.clip(masses[tried] - tolerance, 0, 0.75 * bits + 10)
            fits = needs.max(1) <= _FEW + self._per_nat * nats
            has_reason = np.isfinite(needs).any(1) & (masses[tried] - tolerance < bits + 20)
            worst = np.argmax(np.minimum(needs, 1e6) + 1e-3 * self._widths(centres, radii).T[tried], axis=1)
            axes[tried] = np.where(has_reason, worst, axes[tried])
            is_split[tried[fits]] = False
            for i, scale, need in zip(tried[fits], scales[fits], needs[fits], strict=True):
                counts = _reused(cells[i], need)
                rules.append(
                    Rule(
                        cells[i],
                        counts,
                        float(np.logaddexp(error_of(scale, self._rhos, counts), masses[i] + cells[i].apart)),
                        masses[i] - tolerance,
                        tolerance,
                    )
                )
        return [half for i in np.flatnonzero(is_split) for half in self._halved(cells[i], axes[i])]

    def _bound(self, cells: list[Cell]) -> None:
        if not cells:
            return
        centres, radii = _geometry(cells)
        halves, typical = in_halves(self._bounds, centres, radii), self._bounds.at(centres)[0]
        natural = halves
        for crude in self._crude:
            halves = np.minimum(halves, in_halves(crude, centres, radii))
        self.peak = max(
            self.peak,
            float(self._bounds.at(centres[:, [typical.argmax()]])[1][0])
            if typical.max() > self.peak + 1
            else self.peak,
        )
        shares = self._apart + np.fmin(natural - halves, 1e300).max((1, 2))
        for cell, own, height, share in zip(cells, halves, typical, shares, strict=True):
            cell.halves, cell.typical, cell.apart = own, height, share

    def _strips(self, cells: list[Cell]) -> Array:
        if new := [cell for cell in cells if cell.strips is None]:
            for cell, strips in zip(
                new,
                np.minimum.reduce([in_strips(way, *_geometry(new), self._ellipses) for way in self._ways]),
                strict=True,
            ):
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
        cell, counts = rule[:2]
        if not counts:
            return blur(rule.error)
        if tuple(len(each.weights) for each in cell.nodes) != counts:
            cell.nodes, cell.sums = self._gauss(cell, counts), {}
        held = cell.width if cell.sums else None
        return self._in_fewest_words(partial(self._sum, rule, g), rule, held) + blur(rule.error)

    def _in_fewest_words(self, compute: Callable[[Width], arb], rule: Rule, held: Width | None = None) -> arb:
        """The first sum whose rounding is well within the tolerance. Values that are `held` already are tried first."""
        is_large = math.prod(rule.counts) >= _FEWEST_FOR_WORDS and len(self._weight.axes) > 1
        for width, most in _MOST_NATS.items() if is_large and self._apart == -math.inf else ():
            is_tried = width == held or (width > (held or 0) and rule.nats < most)
            if is_tried and (found := compute(width)).is_finite() and found.rad() < blur(rule.tolerance - 3).rad():
                return found
        if not (found := compute(Width.ARB)).is_finite():
            raise Undecided("rounding errors in an integrand are too large")
        return found

    def _sum(self, rule: Rule, g: Expr, width: Width) -> arb:
        (cell, counts), found = rule[:2], arb(0)
        if not cell.sums or cell.width != width:
            values = self._grids.values(self._weight, cell.nodes, rule.nats, width)
            cell.width, cell.sums = width, {tuple(range(len(counts))): values}
        constant, terms = self._linears[g]
        for atom, c in terms.items():
            part = self._grids.part(atom)
            with np.errstate(all="ignore"):
                values = self._sums(cell, part.axes) * self._grids.values(part, cell.nodes, 0, width)
            found += c * summed(values, [cell.nodes[k] if k in part.axes else SUMMED for k in range(len(counts))])
        return found if constant.is_zero() else found + constant * self._sums(cell, ())

    def polynomial(self, rule: Rule) -> arb_poly:
        """The weight's integral over the cell's other sides, to within the rule's error, as this side runs over ±1."""
        assert self._along
        (cell, counts, _, nats, _), axis = rule, self._along.axis
        nodes, (points, coefficients) = self._gauss(cell, counts), _chebyshev(counts[axis], ctx.prec)
        low, high = arb(cell.low[axis]), arb(cell.high[axis])
        nodes[axis] = Nodes(axis, len(counts), [(low + high + (high - low) * t) / 2 for t in points], ())
        sums = summed(self._grids.values(self._weight, nodes, nats), nodes, (axis,))
        values = np.broadcast_to(sums.ravel(), len(points)).tolist()
        if not all(map(arb.is_finite, values)):
            raise Undecided("rounding errors in an integrand are too large")
        return arb_poly((coefficients * arb_mat(len(points), 1, values)).entries())

    def _sums(self, cell: Cell, kept: Axes) -> Balls:
        if kept not in cell.sums:
            source = min((axes for axes in cell.sums if set(kept) <= set(axes)), key=len)
            if not kept and len(source) > 1:
                source = source[:1]
            nodes = [each if k in source else SUMMED for k, each in enumerate(cell.nodes)]
            cell.sums[kept] = summed(self._sums(cell, source), nodes, kept)
        return cell.sums[kept]

    def up_to(self, rule: Rule, axis: int, point: arb, tolerance: float) -> arb:
        """The cell's integral of the weight, where the variable is below a point that may be inside it.

        It is reached from the nearest point whose integral is known well enough. An ellipse about a part of a side lies
        in the whole side's ellipse of the same shape, and a rounder one does if the part is short.
        """
        cell, counts, error, nats, _ = rule
        if not counts or cell.strips is None:
            return blur(error)
        low, high = arb(cell.low[axis]), arb(cell.high[axis])
        point, slack = point.max(low).min(high), arb(tolerance).exp()
        known = [(low, arb(0)), (high, self.value(rule, ONE))]
        known += [each for each in cell.known.get(axis, ()) if each[1].rad() < 4 * slack]
        start, mass = min(known, key=lambda each: abs(each[0] - point).mid())
        share = max(float((abs(point - start) / (high - low)).upper()), 1e-300) * (1 + PAD)
        rhos = np.tile(RHOS, (len(counts), 1))
        rhos[axis] = np.maximum(RHOS, (RHOS + 1 / RHOS - 2) / share * (1 - PAD))
        scale = np.log(2 * _geometry([cell])[1]).sum() + math.log(share) + cell.strips
        with np.errstate(all="ignore"):
            fewer = counts_for(needed(scale, rhos, tolerance - math.log(len(counts))))
            slip = blur(np.logaddexp(error_of(scale, rhos, fewer), error if self._apart > -math.inf else -math.inf))
        nodes = self._gauss(cell, fewer)
        nodes[axis] = Nodes.gauss(axis, len(counts), start, point, fewer[axis])
        found = mass + slip
        found += self._in_fewest_words(
            lambda width: summed(self._grids.values(self._weight, nodes, nats, width), nodes),
            Rule(cell, fewer, error, nats + math.log(share), tolerance),
        )
        cell.known[axis] = [*cell.known.get(axis, [])[-5:], (point, found)]
        return found


def _inside(cells: list[Cell], lows: Sequence[tuple[Bounds, float]], rules: list[Rule]) -> list[Cell]:
    """Those on which no bound is below its limit. Each of the others gets a rule that adds nothing."""
    for bounds, limit in lows:
        if cells:
            is_out = bounds.ceiling(*_geometry(cells)) < limit
            rules += [Rule(cell, (), -math.inf) for cell in compress(cells, is_out)]
            cells = list(compress(cells, ~is_out))
    return cells


@lru_cache(maxsize=256)
def _chebyshev(count: int, precision: int) -> tuple[list[arb], arb_mat]:
    """The zeros of Tₙ, and the matrix that takes values there to the coefficients of the polynomial through them."""
    cosines = [[arb.cos_pi_fmpq(fmpq(k * (2 * j + 1), 2 * count)) for j in range(count)] for k in range(count)]
    basis = [fmpz_poly.chebyshev_t(k) * (2 if k else 1) for k in range(count)]
    powers = [[each[i] for each in basis] for i in range(count)]
    return cosines[1], arb_mat(powers) * arb_mat(cosines) / count


def _geometry(cells: list[Cell]) -> tuple[Array, Array]:
    """Radii are a little too large, so that rounding leaves no gap."""
    low, high = np.array([cell.low for cell in cells]).T, np.array([cell.high for cell in cells]).T
    return (low + high) / 2, (high - low) / 2 + 2.0**-50 * (np.abs(low) + np.abs(high))


def _reused(cell: Cell, needs: Array) -> tuple[int, ...]:
    """No fewer than the cell has values for."""
    counts = counts_for(needs)
    return tuple(map(max, counts, (len(each.weights) for each in cell.nodes))) if cell.nodes else counts
