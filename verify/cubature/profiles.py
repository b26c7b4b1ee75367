"""The density of one variable, the others being integrated out, as polynomials with a bound on their error.

Inside a box, each cell's rule is interpolated along the variable. Outside it the weight is at most ε/Π(1 + (x/s)²),
over the other variables x and their spreads s, so that on any slice it adds at most ε Π πs. The density is therefore a
uniform limit of continuous functions, and is continuous itself.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import arb, arb_poly, fmpq

from verify.algebra.expr import ONE, Ball, Expr, Variable, as_expr, factors_of, multiply, product
from verify.algebra.rewrite import substitute
from verify.algebra.values import ball, compare, in_order
from verify.cubature.charts import Chart, charts_for
from verify.cubature.coordinates import Located, Sheared, shears
from verify.cubature.doubles.forms import PAD
from verify.cubature.ellipses import blur
from verify.cubature.factors import Factor, Range, exactly
from verify.cubature.mesh import Along
from verify.cubature.piecewise import Piece
from verify.cubature.regions import Region
from verify.cubature.tails import Heights, Unbounded
from verify.errors import Divergent, Undecided
from verify.proof import CHOSEN, Proof, Theorem, by

Ends = tuple[fmpq, fmpq]
_SHARE = 4.0  # each cell's error is so many nats below the whole's
_ROUND = 0.03  # of the variable's spread: the ellipses about a narrow window reach about so far


class _Terms(NamedTuple):
    """Between the `ends`, polynomials that add up to a density, to within the `error`. Beyond, it is below that."""

    polynomials: dict[Ends, arb_poly]
    ends: Ends
    error: arb


class _Slices:
    """Of one smooth region. The variable's coordinate is that of the `chart`, which other regions share."""

    def __init__(self, region: Region, chart: Chart) -> None:
        self._region, self._chart = region, chart
        self._axis = [each.x for each in region.ranges].index(chart.variable)
        self._locate(is_eager=False)

    def _locate(self, is_eager: bool) -> None:
        own = charts_for(self._region.ranges, [each.expr for each in self._region.factors], is_eager)
        charts = [self._chart._replace(slope=ONE) if k == self._axis else each for k, each in enumerate(own)]
        self._is_eager, self._located = is_eager, Located(self._region.factors, charts, Heights)
        self._sheared = Sheared(self._located, shears(self._located, self._chart.variable))
        self._origin = _exact(self._located.origin[self._axis])
        spreads = np.delete(self._sheared.spread, self._axis)
        self.size = self._located.frame.peak + float(np.log(2.5 * spreads).sum())  # a guess at its greatest logarithm
        self.proof = self._located.tails.weight.proof

    def _outside(self, tolerance: float) -> tuple[list[tuple[float, float]], arb]:
        located = self._located
        others = [
            pair for k, pair in enumerate(zip(located.variables, located.frame.spread, strict=True)) if k != self._axis
        ]
        width = math.prod((arb.pi() * float(s) for _, s in others), start=arb(1))
        level = tolerance - float(width.log())
        try:
            box = located.tails.outside(product(1 + (x / exactly(s)) ** 2 for x, s in others), level).box
        except Unbounded:
            if self._is_eager:
                raise
            self._locate(is_eager=True)
            return self._outside(tolerance)
        return box, blur(level) * width

    def terms(self, tolerance: float, bits: int, window: Ends | None) -> _Terms:
        box, error = self._outside(tolerance - 1)
        axis, sheared, roundness = self._axis, self._sheared, 1.0
        if window:
            low, high = (float(end - self._origin) for end in window)
            slack = PAD * (abs(low) + abs(high))
            box[axis] = max(low - slack, box[axis][0]), min(high + slack, box[axis][1])
            roundness = max(1, 2 ** math.floor(math.log2(_ROUND * sheared.spread[axis] / (high - low + slack))))
        ends = _exact(box[axis][0]) + self._origin, _exact(box[axis][1]) + self._origin
        found: dict[Ends, arb_poly] = {}
        if ends[0] < ends[1]:
            mesh = sheared.mesh(Along(axis, roundness))
            mesh.cover(sheared.box(box))
            for rule in mesh.rules(ONE, tolerance - _SHARE, bits, math.inf):
                error += blur(rule.error)
                if rule.counts:
                    own = _exact(rule.cell.low[axis]) + self._origin, _exact(rule.cell.high[axis]) + self._origin
                    found[own] = found.get(own, arb_poly([])) + mesh.polynomial(rule)
        return _Terms(found, ends, error.abs_upper())


class _Stretch:
    """A range of the variable in which no region ends."""

    def __init__(self, index: int, over: Range, regions: Sequence[Region]) -> None:
        self.index, self.over = index, over
        regions = [each._replace(ranges=tuple(over if r.x == over.x else r for r in each.ranges)) for each in regions]
        charts = (chart for each in regions for chart in charts_for(each.ranges, [f.expr for f in each.factors]))
        own = [*charts_for([over], []), *(chart for chart in charts if chart.variable == over.x)]
        self.chart = max(own, key=lambda chart: sum(map(math.isinf, chart.ends)))
        self.ends = tuple(None if math.isinf(end) else _exact(end) for end in self.chart.ends)
        self.slices = [_Slices(region, self.chart) for region in regions]

    def pieces(self, tolerance: float, bits: int, window: Ends | None = None) -> Iterator[Piece]:
        found = [each.terms(tolerance, bits, window) for each in self.slices]
        error = sum((each.error for each in found), arb(0)).upper()
        terms = [
            (a, b, Piece(self.index, a, b, own, error)) for each in found for (a, b), own in each.polynomials.items()
        ]
        first, last = window or self.ends
        cuts = {end for each in found for ends in (each.ends, *each.polynomials) for end in ends}
        inner = sorted(cut for cut in cuts if (first is None or first < cut) and (last is None or cut < last))
        for low, high in pairwise([first, *inner, last]):
            holding = [] if low is None or high is None else [own for a, b, own in terms if a <= low and high <= b]
            total = sum((each.part(low, high).polynomial for each in holding), arb_poly([]))
            yield Piece(self.index, low, high, total, error)


class Profile:
    """`pieces` cover the variable's whole range, in order. They start with so many bits of the greatest height.

    The density is `scale` times what they follow.
    """

    def __init__(self, regions: Sequence[Region], x: Variable, bits: int) -> None:
        self.scale = _shared_blur(regions)
        regions = [each._replace(factors=(Factor(1 / self.scale), *each.factors)) for each in regions]
        ranges = [region.range_of(x) for region in regions]
        cuts = in_order(end for each in ranges for end in each[1:3])
        self._stretches: list[_Stretch] = []
        for k, (lower, upper) in enumerate(pairwise(cuts)):
            pairs = zip(regions, ranges, strict=True)
            own = [each for each, r in pairs if compare(r.lower, lower) <= 0 and compare(upper, r.upper) <= 0]
            try:
                self._stretches.append(_Stretch(k, Range(x, lower, upper, ranges[0].outer or (cuts[0], cuts[-1])), own))
            except Divergent:
                raise Unbounded("the density could not be bounded") from None
        slices = [each for stretch in self._stretches for each in stretch.slices]
        self.proof: Proof = by(Theorem.PROFILE, Theorem.CUBATURE).union(*(each.proof for each in slices))
        self.bits, self._size = bits, max(each.size for each in slices)
        for _ in range(4):
            self.pieces = [piece for each in self._stretches for piece in each.pieces(self._tolerance(bits), bits)]
            top, error = max(piece.middle.mid() for piece in self.pieces), max(piece.error for piece in self.pieces)
            self._size = float(top.log()) if top > 4 * error else self._size - 20
            if error * arb(2) ** (bits - 4) < top:
                return
        raise Undecided("a density is too small to be told from zero")

    def _tolerance(self, bits: int) -> float:
        return self._size - bits * math.log(2)

    def sharpen(self, run: Sequence[Piece], bits: int, margin: int = 0) -> None:
        """To so many bits, on these parts and for `margin` times their width on each side."""
        for stretch in (self._stretches[k] for k in sorted({piece.stretch for piece in run})):
            own = [piece for piece in run if piece.stretch == stretch.index]
            if (low := own[0].low) is None or (high := own[-1].high) is None:
                raise Undecided("a density is too small to be told from its tails")
            if max(piece.error for piece in own) < blur(self._tolerance(bits - 6)).rad():
                continue
            (first, last), more = stretch.ends, (high - low) * margin
            low, high = low - more, high + more
            low, high = low if first is None else max(low, first), high if last is None else min(high, last)
            before = [each for each in self.pieces if each.stretch < stretch.index]
            after = [each for each in self.pieces if each.stretch > stretch.index]
            old = [each for each in self.pieces if each.stretch == stretch.index]
            self.pieces = [
                *before,
                *(_up_to(each, low) for each in old if each.low is None or each.low < low),
                *stretch.pieces(self._tolerance(bits), bits, (low, high)),
                *(_from(each, high) for each in old if each.high is None or each.high > high),
                *after,
            ]

    def at(self, value: Expr) -> Expr | None:
        """None unless the value is inside a stretch, and its coordinate plainly inside a piece."""
        for stretch in self._stretches:
            x, lower, upper, _ = stretch.over
            if compare(lower, value) < 0 < compare(upper, value):
                point = ball(substitute(stretch.chart.inverse, {x: value}))
                for _, low, high, polynomial, error in (each for each in self.pieces if each.stretch == stretch.index):
                    if (low is None or point >= low) and (high is None or point <= high):
                        t = 0 if low is None or high is None else (2 * point - low - high) / (high - low)
                        return Ball(polynomial(t) + arb(0, error), self.proof) * self.scale
        return None

    def place(self, run: Sequence[Piece]) -> Expr:
        """A value of the variable somewhere on these parts."""
        ends = [self.end(run[0], 0), self.end(run[-1], 1)]
        return Ball(ball(ends[0]).union(ball(ends[1])), self.proof | ends[0].proof | ends[1].proof)

    def end(self, piece: Piece, side: int) -> Expr:
        """The variable's value at the start (0) or the end (1) of a part."""
        stretch, end = self._stretches[piece.stretch], (piece.low, piece.high)[side]
        if end is None or end == stretch.ends[side]:
            return (stretch.over.lower, stretch.over.upper)[side]
        return substitute(stretch.chart.position, {stretch.over.x: as_expr(end)})


def _shared_blur(regions: Sequence[Region]) -> Expr:
    """The balls that multiply every region, as a normalising integral does, over their middle.

    They move no peak, but have only the digits that were asked for, and heights near a peak need twice those.
    """
    own = [
        multiply(pair for factor in region.factors for pair in factors_of(factor.expr) if isinstance(pair[0], Ball))
        for region in regions
    ]
    shared = multiply(pair for pair in factors_of(own[0]) if all(pair in factors_of(each) for each in own))
    return shared / Ball(ball(shared).mid(), CHOSEN) if ball(shared) > 0 else ONE


def _up_to(piece: Piece, end: fmpq) -> Piece:
    return piece if piece.high is not None and piece.high <= end else piece.part(piece.low, end)


def _from(piece: Piece, end: fmpq) -> Piece:
    return piece if piece.low is not None and piece.low >= end else piece.part(end, piece.high)


def _exact(double: float) -> fmpq:
    return fmpq(*float(double).as_integer_ratio())
