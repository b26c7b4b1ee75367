"""F(p) = ∫ g(x, p) dx, or a sum over whole x, as a function that has values, derivatives and bounds like any other.

Every bound here is a bound on the integral of |g|. So where one is finite, the integral converges absolutely. Where it
is finite for a complex disc of p, F is analytic, and may be differentiated under the integral sign.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from flint import arb, ctx, fmpq

from verify.algebra.expr import (
    ONE,
    ZERO,
    Ball,
    Expr,
    Function,
    Variable,
    as_expr,
    factors_of,
    is_positive,
    multiply,
)
from verify.algebra.rewrite import substitute
from verify.analysis.charts import t
from verify.analysis.lattice import upward
from verify.analysis.nested import Panelled, integrals_in
from verify.analysis.panels import Panel
from verify.analysis.quadrature import ray_of
from verify.analysis.refinement import total, whole
from verify.analysis.sections import WIDER, OnComplexDisc, OnInterval, rough_total
from verify.analysis.segments import Segment
from verify.analysis.strands import Strand, lattice_strand, p, strands_of
from verify.analysis.taylor import LatticeRay
from verify.bounds.ceilings import ceilings
from verify.bounds.discs import Disc, TooWide
from verify.bounds.intervals import EVERYTHING, Interval, around, span
from verify.bounds.tails import Tail
from verify.errors import Divergent, Undecided, Unsupported, VerifyError
from verify.precision import goal_bits
from verify.proof import CHOSEN, Theorem, by

_ZERO, _INF = arb(0), arb.pos_inf()
_WINDOWS = 0.25, 0.875, 2, 6, 20  # values of t near which a lower bound is sought


class InfiniteInside(Unsupported):
    """An inner integral is proven infinite on a cell of the outer one, or at a term of the outer sum, near `where`."""

    def __init__(self, where: Expr) -> None:
        super().__init__("an inner integral is infinite")
        self.where = where


@dataclass(frozen=True)
class Known:
    """What the caller has proven of an integral, beyond what its integrand shows."""

    positive: bool = False  # the integrand is never negative, and the integral is not zero
    ceiling: Expr | None = None  # in the parameter, at least the integral of |g|
    infinite: Callable[[Expr], VerifyError] = InfiniteInside


def parametric_integral(
    g: Expr,
    x: Variable,
    lower: Expr,
    upper: Expr,
    over: Interval = EVERYTHING,
    lattice: bool = False,
    known: Known = Known(),
) -> Expr:
    """The integral over x, as an expression in the one other variable, whose values lie in `over`.

    g has no kinks, and the expression is for the values at which `lower` < `upper`. Only off a lattice may they move.
    """
    (other,) = (g.free | lower.free | upper.free) - {x}
    outside = multiply((base, power) for base, power in factors_of(g) if x not in base.free and integrals_in(base))
    g, lower, upper = (substitute(part, {other: p}) for part in (g / outside, lower, upper))
    if lattice:
        strands = [lattice_strand(expr, x, a, b) for expr, a, b in upward(Segment(g, lower, upper), x)]
    else:
        strands = list(strands_of(g, x, lower, upper, over))
    ceiling = substitute(known.ceiling, {other: p}) if known.ceiling and outside == ONE else None
    known = replace(known, positive=known.positive or is_positive(g, analytic=not lattice), ceiling=ceiling)
    return outside * Integral(strands, known, p).function(other)


class _Analytic(NamedTuple):
    """F is analytic, and at most `height`, within `radius` of `centre`."""

    centre: arb
    radius: arb
    height: arb


class _Tangent(NamedTuple):
    """The last that was found. A search asks for an interval, and then for a disc with the same centre."""

    centre: arb
    bits: int
    value: arb
    slope: arb


class Integral(Panelled):
    """`argument` is the caller's parameter, as an expression in p."""

    def __init__(self, strands: Sequence[Strand], known: Known, argument: Expr) -> None:
        self.strands, self.known, self.argument = strands, known, argument
        self.function = Function(
            "integral",
            lambda point: self.value(point, goal_bits() + 8),
            lambda z: self._derivative(z),
            image=(ZERO if known.positive else None, None),
            known=self._of,
            proof=by(Theorem.PARAMETER).union(*(strand.integrand.proof for strand in strands)),
            bounds=self,
        )
        self._composed: dict[Expr, Function] = {}
        self._discs: list[_Analytic] = []
        self._line: _Tangent | None = None
        self._ceilings: dict[float, Expr | None] = {}
        self._masses: dict[tuple[Expr, int], arb] = {}

    def _of(self, z: Expr) -> Expr | None:
        """F(z) takes z into its integrand, where the distance of z from a singular point is not lost."""
        if len(z.free) != 1 or isinstance(z, Variable):
            return None
        (x,) = z.free
        if (inner := substitute(z, {x: p})) not in self._composed:
            ceiling = self.known.ceiling and substitute(self.known.ceiling, {p: inner})
            strands = [strand.composed(inner) for strand in self.strands]
            argument = substitute(self.argument, {p: inner})
            self._composed[inner] = Integral(strands, replace(self.known, ceiling=ceiling), argument).function
        return self._composed[inner](x)

    @cached_property
    def _slope(self) -> Integral:
        return Integral([strand.differentiated() for strand in self.strands], Known(), self.argument)

    def _derivative(self, z: Expr) -> Expr:
        return self._slope.function(z)

    def value(self, point: arb, bits: int, floor: arb = _ZERO) -> arb:
        """Not finite where the integral diverges."""
        if not point.is_finite():
            return arb.nan()
        if point.rad() > abs(point.mid()).max(arb(1)) * arb(2) ** -(ctx.prec // 2):
            ends = self.span(around(point))
            return ends.low.union(ends.high)
        fixed = as_expr(point.fmpq()) if point.is_exact() and point.is_integer() and abs(point) < 2**20 else None
        rays = [
            (LatticeRay if strand.lattice else ray_of)(integrand, strand.length, bits)
            for strand in self.strands
            if (integrand := substitute(strand.integrand, {p: fixed or Ball(point, CHOSEN)})) != ZERO
        ]
        try:
            return total(map(whole, rays), bits, floor).value
        except Divergent:
            return arb.nan()
        except Undecided:  # as where the ball holds a zero of the whole integrand
            return arb(0, self.by_cells(around(point)).magnitude)

    def panel(self, over: Interval, bits: int, floor: arb) -> Panel:
        try:
            return Panel(self.strands, over, bits, floor)
        except Divergent:
            raise self._infinite((over.low + over.high) / 2) from None

    def _infinite(self, point: arb) -> VerifyError:
        return self.known.infinite(substitute(self.argument, {p: Ball(point, CHOSEN)}))

    def probe(self, point: arb) -> None:
        near = around(point + arb(0, (abs(point) * 2.0**-32).upper()))
        for strand in (strand for strand in self.strands if not strand.length.is_finite()):
            for start in (2**6, 2**16, 2**48):
                try:
                    if Tail(strand.integrand, arb(start), {p: near}).integral_bound().is_finite():
                        break
                except Divergent:
                    raise self._infinite(point) from None

    def rough_span(self, over: Interval) -> Interval:
        if self.known.ceiling and (size := span(self.known.ceiling, over).magnitude).is_finite():
            return Interval(_ZERO if self.known.positive else -size, size)
        return self.by_cells(over)

    def by_cells(self, over: Interval) -> Interval:
        sections = [OnInterval(strand, over) for strand in self.strands]
        size = rough_total(sections)
        return Interval(sum((s.least() for s in sections), _ZERO) if self.known.positive else -size, size)

    def span(self, over: Interval) -> Interval:
        """It closes in on the value as the interval shrinks, wherever F is analytic."""
        found = EVERYTHING
        if over.magnitude.is_finite():
            with suppress(TooWide):
                disc = self.disc(Disc((over.low + over.high) / 2, (over.high - over.low) / 2))
                found = around(disc.value + arb(0, disc.reach))
        if found.sign or self._is_well_inside(over):
            return found
        found = found.meet(self.by_cells(over))
        return found.meet(self.rough_span(over)) if self.known.ceiling else found

    def _is_well_inside(self, over: Interval) -> bool:
        centre, width = (over.low + over.high) / 2, over.high - over.low
        return any(abs(centre - disc.centre) + 2 * width < disc.radius for disc in self._discs)

    def disc(self, z: Disc) -> Disc:
        """By Cauchy's estimate, from a bound on a disc that is as much wider as pays."""
        reach = z.reach.max(abs(z.value).max(arb(1)) * arb(2) ** -(ctx.prec // 2 - 16)).upper()
        if not (reach + z.value).is_finite():
            raise TooWide
        ratio, height = self._widest(z.value, reach)
        if not ratio > 3:
            return z.through(arb(0, height), arb(0, (height / reach).upper()), 3 * height)
        bits = min(goal_bits(), 2 * int(float(ratio.log_base(2))) + 6)
        if not (self._line and self._line.centre.contains(z.value) and self._line.bits + 2 >= bits):
            slope = self._slope.value(z.value, bits // 2 + 4, (height / (ratio * reach)).lower())
            self._line = _Tangent(z.value, bits, self.value(z.value, bits, height), slope)
        _, _, value, slope = self._line
        if not slope.is_finite():
            raise TooWide
        return z.through(value, slope, height / (ratio * (ratio - 1)))

    def _height(self, centre: arb, radius: arb) -> arb:
        half = radius * fmpq(17, 16) / WIDER  # with room for the rounding of the centre
        over = Interval(centre - half, centre + half)
        return rough_total([OnComplexDisc(strand, over) for strand in self.strands])

    def is_analytic_at(self, point: arb) -> bool:
        return bool(self._height(point, arb(2) ** -12).is_finite())

    def _widest(self, centre: arb, reach: arb) -> tuple[arb, arb]:
        """A disc about `centre` on which F is analytic: its radius over `reach`, and a bound on F there."""
        near = (disc for disc in self._discs if abs(centre - disc.centre) < disc.radius / 3)
        disc = next(near, None) or self._tame_disc(centre.mid(), reach)
        if (ratio := ((disc.radius - abs(centre - disc.centre)) / reach).lower()) >= 1:
            return ratio, disc.height
        if not (height := self._height(centre.mid(), (reach + centre.rad()).upper())).is_finite():
            raise TooWide
        return arb(1), height

    def _tame_disc(self, centre: arb, reach: arb) -> _Analytic:
        """About the widest on which F keeps its order of magnitude. Cauchy's estimate is best from such a disc."""
        radius = reach.min(arb(2) ** -12).mid()
        if not (height := self._height(centre, radius)).is_finite():
            raise TooWide
        level, step, limit = 6 * height, arb(2) ** 8, 16 * abs(centre).max(arb(1))
        while step > 1.5:
            if radius * step < limit and (wider := self._height(centre, (radius * step).mid())) < level:
                radius, height = (radius * step).mid(), wider
                step = step if step > 16 else step.sqrt()
            else:
                step = step.sqrt()
        self._discs.append(_Analytic(centre, radius, height))
        return self._discs[-1]

    def most(self, z: Expr, start: arb) -> tuple[Interval, Expr] | None:
        assert isinstance(z, Variable)
        if (key := float(start)) not in self._ceilings:
            self._ceilings[key] = self._ceiling(Interval(start, _INF))
        if (ceiling := self._ceilings[key]) is None:
            return None
        return Interval(_ZERO if self.known.positive else arb(-1), arb(1)), substitute(ceiling, {p: z})

    def _ceiling(self, over: Interval) -> Expr | None:
        """The bound that is least some way out. If none falls, a constant from the cells may do better."""
        given = self.known.ceiling
        if given and span(given, over).magnitude.is_finite():
            return given
        parts = [self._strand_ceiling(strand, over) for strand in self.strands]
        untied = sum((part for part in parts if part), ZERO) if all(parts) else None
        options = (option for option in (given, untied) if option)
        untied = min(options, key=lambda option: span(option, around(over.low * 4)).high, default=None)
        near, far = (span(untied, around(over.low * k)).high if untied else _INF for k in (1, 4))
        if far < near / 2 or not (size := self.by_cells(over).magnitude) < far:
            return untied
        return Ball(size, CHOSEN)

    def _strand_ceiling(self, strand: Strand, over: Interval) -> Expr | None:
        if strand.guarded:
            return None
        options = ceilings(strand.integrand, t, {t: Interval(_ZERO, strand.length), p: over})
        for own, other in sorted(options, key=lambda option: span(option.other, around(over.low * 4)).high):
            if (key := (own, id(strand))) not in self._masses:
                self._masses[key] = rough_total([OnInterval(replace(strand, integrand=own), around(_ZERO))])
            if self._masses[key].is_finite() and span(other, around(over.low * 4)).high.is_finite():
                return other * Ball(self._masses[key], CHOSEN)
        return None

    def least(self, z: Expr, start: arb) -> Expr | None:
        """The integral over one short window of t, by the mean value theorem."""
        if not self.known.positive:
            return None
        options = []
        for strand in self.strands:
            for centre in (c for c in _WINDOWS if strand.length > c):
                window = as_expr(int(centre)) if strand.lattice else Ball(arb(centre, 2.0**-6), CHOSEN)
                options.append(substitute(strand.integrand, {t: window}) / (1 if strand.lattice else 32))
        best = max(options, key=lambda option: span(option, around(start * 4)).low)
        return substitute(best, {p: z}) if span(best, around(start)).low > 0 else None
