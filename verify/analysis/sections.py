"""Rays along a strand, whose cells bound the integrand for a whole interval or disc of its parameter at once."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from flint import acb, arb, ctx

from verify.algebra.expr import Apply, Expr, argument_of, exp, is_positive
from verify.algebra.rewrite import walk
from verify.analysis.charts import t
from verify.analysis.gauss import rule_for
from verify.analysis.gram import gram_rule, nodes_for
from verify.analysis.patches import AtPoints, patch
from verify.analysis.rays import Cell, Ray, log_bound
from verify.analysis.refinement import total, whole
from verify.analysis.strands import Strand, p
from verify.analysis.zeros import split_point
from verify.bounds.discs import Disc, OnDisc, TooWide, second_variable
from verify.bounds.intervals import Interval, around, span
from verify.bounds.phases import majorant
from verify.bounds.tails import Tail
from verify.errors import Divergent, Undecided
from verify.proof import Theorem

_ZERO, _INF = arb(0), arb.pos_inf()
WIDER = 1.5  # of the discs on which Gauss's rule is bounded
_BALL = 1.8125  # a ball of C² this large holds |u| ≤ 1.5 with |v| ≤ 1, and the reverse
_ROUGH_STEPS = 160


class Section(Ray):
    """For p within `radius` of `centre`, or anywhere in `over`."""

    theorem, wider = Theorem.PARAMETER, _BALL

    def __init__(self, strand: Strand, over: Interval, bits: int = 0) -> None:
        self.strand, self.over = strand, over
        self.centre, self.radius = (over.low + over.high) / 2, (over.high - over.low) / 2
        super().__init__(strand.integrand, strand.length, bits)

    def geometry(self, cell: Cell) -> tuple[arb, arb]:
        return self._between(cell.low, cell.high)

    def _between(self, low: arb, high: arb) -> tuple[arb, arb]:
        high = max(low, high - 1) if self.strand.lattice else high
        return (low + high) / 2, (high - low) / 2

    def middle(self, cell: Cell) -> arb:
        if self.strand.lattice and cell.high - cell.low < 2:
            raise TooWide
        middle = split_point(cell.low, cell.high)
        return middle.floor() if self.strand.lattice else middle

    def height(self, low: arb, high: arb) -> arb:
        """For real p."""
        centre, radius = self._between(low, high)
        box = {t: Interval(centre - radius, centre + radius), p: self.over}
        if not all(span(guard, box).sign for guard in self.strand.guarded):
            return _INF
        size = patch(centre, radius).height(self.strand.own) * span(self.strand.tied, box).magnitude
        return size.upper() if size.is_finite() else _INF

    def envelope(self, centre: arb, radius: arb, tied: Expr) -> Disc:
        """On the ball `_BALL` times as wide as the cell in t, and as `over` in p. Raises `TooWide`."""
        ball_of_both = OnDisc(centre, radius * _BALL, {p: second_variable(self.centre, self.radius * _BALL)})
        for guard in self.strand.guarded:
            ball_of_both.scaled(guard)[1].relative_reach()
        return ball_of_both.envelope(tied) + patch(centre, radius).disc(_BALL).envelope(self.strand.own)

    def certify(self, tail: Cell) -> Cell:
        """For real p. Raises `Divergent` if the integral is infinite for every such p."""
        given = {p: self.over}
        if not all(is_positive(guard) or Tail(guard, tail.low, given).sign() for guard in self.strand.guarded):
            return Cell(tail.low, tail.high, _INF)
        bound = span(self.strand.tied, {t: Interval(tail.low, tail.high), **given}).magnitude
        bound = (bound * self.strand.own_tail(tail.low)).upper()
        if not bound < tail.error * 2**12:
            finer = Tail(self.integrand, tail.low, given).integral_bound()
            bound = bound if bound < finer else finer
        return Cell(tail.low, tail.high, bound)

    def improve(self, cell: Cell, scale: arb) -> list[Cell]:
        if cell.high.is_finite():
            if better := self.fit(cell, scale):
                return [better]
            middle = self.middle(cell)
            return [self.open(cell.low, middle), self.open(middle, cell.high)]
        if cell.low > arb(2) ** ctx.prec and not cell.guessed and not cell.error.is_finite():
            raise TooWide
        return super().improve(cell, scale)

    def part(self, cell: Cell, start: arb, stop: arb) -> arb:
        raise NotImplementedError("a section is only integrated whole")


def log_height(envelope: Disc, in_t: float, in_p: float) -> arb:
    """A bound on log |g| where t and p are within these multiples of their radii."""
    slope, (a, b) = acb(envelope.slope), (arb(in_t) / _BALL, arb(in_p) / _BALL)
    return (envelope.value + abs(slope.real) * a + abs(slope.imag) * b + envelope.error * (a * a + b * b)).upper()


class _Rough(Section):
    """A cell is left as it is once its bound is near the bound at its centre."""

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        centre, radius = self.geometry(cell)
        bound = min(cell.error, self.tighter(centre, radius) * (cell.high - cell.low)).upper()
        if not (at_centre := self.height(centre, centre)).is_finite() and radius < 2.0**-4:
            raise TooWide
        if bound.is_finite() and (bound < scale / 16 or bound <= 3 * at_centre * (cell.high - cell.low)):
            return Cell(cell.low, cell.high, _ZERO, arb(0, bound), bound, done=True)
        return None

    @abstractmethod
    def tighter(self, centre: arb, radius: arb) -> arb: ...


class OnInterval(_Rough):
    def tighter(self, centre: arb, radius: arb) -> arb:
        """Intervals are of no use at a sharp peak of the strand's own factor."""
        with suppress(TooWide):
            own = log_bound(patch(centre, radius).disc(_BALL).envelope(self.strand.own), self.share).exp()
            box = {t: Interval(centre - radius, centre + radius), p: self.over}
            if not self.strand.guarded and (size := own * span(self.strand.tied, box).magnitude).is_finite():
                return size.upper()
        return _INF

    def least(self) -> arb:
        """A lower bound on the integral, for an integrand that is not negative."""
        cells = (cell for cell in self.cells.values() if cell.done)
        lows = ((span(self.integrand, {t: Interval(c.low, c.high), p: self.over}).low, c.high - c.low) for c in cells)
        return sum((low * width for low, width in lows if low > 0), _ZERO)


class OnComplexDisc(_Rough):
    """p is within `WIDER` × `radius` of `centre`. A finite total proves the integral analytic there (Morera)."""

    def height(self, low: arb, high: arb) -> arb:
        try:
            return log_height(self.envelope(*self._between(low, high), self.strand.tied), 1, WIDER).exp().upper()
        except TooWide:
            return _INF

    def tighter(self, centre: arb, radius: arb) -> arb:
        return _INF

    def certify(self, tail: Cell) -> Cell:
        disc = OnDisc(self.centre, self.radius * WIDER)
        try:
            for guard in self.strand.guarded:
                majorant(1 / guard, p, disc, tail.low)
            return Cell(
                tail.low, tail.high, Tail(majorant(self.integrand, p, disc, tail.low), tail.low).integral_bound()
            )
        except (TooWide, Divergent):
            if tail.low > 2**10:
                raise TooWide from None
            return Cell(tail.low, tail.high, _INF)


def rough_total(sections: Sequence[_Rough]) -> arb:
    """A bound on the integral of |g|, which may be infinite."""
    try:
        size = total(map(whole, sections), 0, most_steps=_ROUGH_STEPS).value.abs_upper()
    except (TooWide, Divergent, Undecided):
        return _INF
    return size if size.is_finite() else _INF


class Rule(NamedTuple):
    """For one cell, Σ weight × tied(point, p), which is at most `height` on a disc of p."""

    points: list[arb]
    weights: list[arb]  # with the strand's own factor in them
    tied: Expr
    height: arb


class Ruled(Section):
    """One Gauss rule on each cell, for every real p at once. Cells that are negligible there get no rule.

    The error of a cell is that of its rule. A rule's sum is bounded where p is within `WIDER` × `radius` of `centre`.
    """

    def __init__(self, strand: Strand, over: Interval, bits: int) -> None:
        super().__init__(strand, over, bits)
        self.rules: list[Rule] = []

    def saturates(self, base: Expr) -> bool:
        return len(base.free) > 1 and not argument_of(exp, base) and any(isinstance(f, Apply) for f in walk(base))

    def span_on(self, cell: Cell, expr: Expr) -> Interval:
        return span(expr, {t: Interval(cell.low, cell.high), p: self.over})

    def improve(self, cell: Cell, scale: arb) -> list[Cell]:
        if cell.done:
            raise TooWide
        return super().improve(cell, scale)

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        (centre, radius), width = self.geometry(cell), cell.high - cell.low
        tolerance, steepest = scale * arb(2) ** -(self.bits + 3), 12 + self.bits / 3
        simpler = self.without_flat_factors(cell)
        tied = simpler / self.strand.own if simpler else self.strand.tied
        try:
            envelope = self.envelope(centre, radius, tied)
        except TooWide:
            if self.height(centre, centre) * width > tolerance:
                self.envelope(centre, _ZERO, tied)  # if this fails too, it is the interval of p that is too wide
            return None
        bound = log_height(envelope, 1, 1).exp() * width
        apart = bound * self.slack if simpler else _ZERO
        if bound + apart < tolerance:
            return Cell(cell.low, cell.high, (bound + apart).upper())
        at_centre = span(self.integrand, {t: around(centre), p: around(self.centre)}).magnitude
        own = (at_centre * width).lower() if at_centre.is_finite() else _ZERO
        if not (level := max(own, scale)) > 0:
            return None
        shift = (level / width).log().mid()
        in_t, in_p = log_height(envelope, WIDER, 1) - shift, log_height(envelope, 1, WIDER) - shift
        if not (in_t < steepest and in_p < steepest / 2):
            if not log_height(self.envelope(centre, _ZERO, tied), 0, WIDER) - shift < steepest / 2 - 2:
                raise TooWide
            return None
        points, weights, error = (self._for_a_sum if self.strand.lattice else self._for_an_integral)(cell, in_t)
        self.rules.append(Rule(points, weights, tied, ((in_p + shift).exp() * width).upper()))
        return Cell(cell.low, cell.high, (error * shift.exp() + apart).upper(), size=own, done=True)

    def _for_an_integral(self, cell: Cell, log_size: arb) -> tuple[list[arb], list[arb], arb]:
        centre, radius = self.geometry(cell)
        count, error = rule_for(log_size, arb(WIDER), -(self.bits + 6) * math.log(2))
        nodes = patch(centre, radius).nodes(count)
        weights = [weight * own * radius for weight, own in zip(nodes.weights, nodes(self.strand.own), strict=True)]
        return nodes.points, weights, error * radius

    def _for_a_sum(self, cell: Cell, log_size: arb) -> tuple[list[arb], list[arb], arb]:
        terms = int(cell.high.fmpz() - cell.low.fmpz())  # far out, a difference of balls would be rounded
        count, error = nodes_for(log_size, arb(WIDER), -(self.bits + 6) * math.log(2))
        if terms <= 3 * count:
            points = [cell.low + k for k in range(terms)]
            return points, AtPoints(points)(self.strand.own), _ZERO
        nodes, weights = gram_rule(terms, count, ctx.prec)
        points = [self.geometry(cell)[0] + node for node in nodes]
        return points, list(map(arb.__mul__, weights, AtPoints(points)(self.strand.own))), error * terms
