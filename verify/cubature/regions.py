"""A weight on a box of variables, and a part of one that `cutting` has made."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from verify.algebra.expr import (
    ONE,
    ZERO,
    Expr,
    Variable,
)
from verify.algebra.rewrite import substitute
from verify.algebra.values import decided
from verify.analysis.segments import choose
from verify.cubature.factors import Factor, Range


class Region(NamedTuple):
    """`places` give the model's variables in terms of the region's, where they differ."""

    factors: tuple[Factor, ...]
    ranges: tuple[Range, ...]
    places: tuple[tuple[Variable, Expr], ...] = ()
    slopes: int = 0  # so many of the last factors are Jacobians
    kept: Variable | None = None  # no test is solved for this one, so that it stays what it is

    @property
    def is_kinked(self) -> bool:
        return any(each.expr.kinked or (each.ceiling and each.ceiling.kinked) for each in self.factors)

    def placed(self, expr: Expr) -> Expr:
        return decided(substitute(expr, dict(self.places))) if self.places else expr

    def changed(self, change: Callable[[Expr], Expr]) -> Region:
        return self._replace(factors=tuple(each.changed(change) for each in self.factors))

    def substituted(self, x: Variable, value: Expr, over: Range | None, slope: Expr = ONE) -> Region:
        """With `value` for x, in which x has another range, or does not stand at all."""
        factors, ranges, places, slopes, kept = self.changed(lambda expr: decided(substitute(expr, {x: value})))
        places = tuple(({x: value} | {y: substitute(place, {x: value}) for y, place in places}).items())
        ranges = tuple(filter(None, (over if each.x == x else each for each in ranges)))
        added = (Factor(slope),) * (slope != ONE)
        return Region((*factors, *added), ranges, places, slopes + len(added), kept)

    def range_of(self, x: Variable) -> Range:
        return next(each for each in self.ranges if each.x == x)


class Strip(NamedTuple):
    """x lies between expressions in the others. It is on that `side` of an `edge`, or on both if that is 0."""

    x: Variable
    lower: Expr
    upper: Expr
    edge: Expr = ZERO
    side: Expr | None = None

    def changed(self, change: Callable[[Expr], Expr]) -> Strip:
        return Strip(self.x, change(self.lower), change(self.upper), change(self.edge), self.side and change(self.side))


class Part(NamedTuple):
    """A region, and a function on it. `cut` is a region that differs from it only in the range of one variable."""

    region: Region
    g: Expr
    marks: Expr = ONE  # its kinks are cut at too, though it is no part of the integrand
    cut: tuple[Region, Variable] | None = None
    sources: tuple[tuple[Variable, Expr], ...] = ()  # its variables in terms of the whole's, where they differ
    targets: tuple[tuple[Variable, Expr], ...] = ()  # and the whole's in terms of its own
    strips: tuple[Strip, ...] = ()  # only what is in these counts; each was begun to settle the `side` of the last

    def changed(self, change: Callable[[Expr], Expr]) -> Part:
        region = self.region.changed(change) if self.region.is_kinked else self.region
        strips = tuple(strip.changed(change) for strip in self.strips)
        return self._replace(region=region, g=change(self.g), marks=change(self.marks), strips=strips)

    def chosen(self, sides: dict[Expr, int]) -> Part:
        return self.changed(partial(choose, signs=sides))
