"""A product of factors with numbers in it: its values, and its bounds on a rectangle and along a tail."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable
from functools import cached_property

from flint import arb, fmpq

from verify.algebra.expr import Expr
from verify.algebra.rewrite import substitute
from verify.analysis.patches import AtPoints
from verify.bounds.discs import OnDisc, TooWide, has_bounds
from verify.bounds.intervals import Interval, span
from verify.bounds.series import has_integrals
from verify.bounds.tails import Tail
from verify.factors.gamma_kinds import GammaFunction, in_ratios
from verify.factors.kinds import (
    NIL,
    UNIT,
    Bell,
    DoubleExponential,
    Factor,
    Heights,
    Line,
    Obstacle,
    Slope,
    Softplus,
    Student,
)
from verify.factors.recognition import InCoordinate, Reading
from verify.factors.slots import Filling, NotPlanned, Real, is_nil
from verify.precision import check_time

_NONE = fmpq(0)
_STEEPEST_POWER = -16  # a tail that falls faster needs few panels in x itself


class Group:
    """The factors in one coordinate. Double exponentials of one rate are one factor, as Gaussian ones are."""

    def __init__(self, parts: Iterable[tuple[InCoordinate, Filling]], tilt: int = 0) -> None:
        linear: Real = fmpq(tilt)
        square: Real = _NONE
        rates: dict[fmpq, Real] = {}
        self.factors: list[Factor] = []
        for part, filling in parts:
            linear, square = linear + filling(part.linear), square + filling(part.square)
            for kind, arguments in part.matches:
                a, b, power, *own = map(filling, arguments)
                if kind is DoubleExponential and isinstance(a, fmpq):
                    rates[a] = rates.get(a, _NONE) + power
                elif not is_nil(power):
                    self.factors.append(kind(a, b, power, *own))
        self.factors += [DoubleExponential(a, _NONE, power) for a, power in rates.items() if not is_nil(power)]
        if sum(type(factor) is GammaFunction for factor in self.factors) > 1:
            self.factors = in_ratios(self.factors)
        self.bell = Bell(linear, square)

    def on_rectangle(self, centre: arb, reach: arb, height: arb) -> Line:
        value, slope = self.bell.on_rectangle(centre, reach, height)
        for factor in self.factors:
            own, rate = factor.on_rectangle(centre, reach, height)
            value, slope = value + own, slope + rate
        return value, slope

    @cached_property
    def algebraic(self) -> list[Student]:
        """The factors, if each is analytic at infinity but for a power. Otherwise none."""
        found = [factor for factor in self.factors if isinstance(factor, Student) and abs(factor.a) > 0]
        return found if len(found) == len(self.factors) and not self.bell.is_curved and self.bell.tilt.is_zero() else []

    def on_tail(self, start: arb, way: int, span: arb) -> Slope:
        value, slope = self.bell.on_rectangle(start, NIL, NIL)
        slope, degree = slope * way, NIL
        for factor in self.factors:
            own, rate, power = factor.on_tail(start, way, span)
            value, slope, degree = value + own, slope + rate, degree + power
        return value, slope, degree

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        self.bell.evaluate(nodes, heights)
        alone, alike = self._sorted
        for factor in alone:
            check_time()
            factor.evaluate(nodes, heights)
        for factors in alike:
            Softplus.evaluate_alike(factors, nodes, heights)

    @cached_property
    def _sorted(self) -> tuple[list[Factor], list[list[Softplus]]]:
        """The factors to evaluate one by one, and the sets that are evaluated together."""
        if len(self.factors) < 4:
            return self.factors, []
        alone: list[Factor] = []
        alike: dict[tuple[Real, Real], list[Softplus]] = {}
        for factor in self.factors:
            a, _, power = factor.exact
            if isinstance(factor, Softplus) and isinstance(a, fmpq) and isinstance(power, fmpq):
                alike.setdefault((a, power), []).append(factor)
            else:
                alone.append(factor)
        return alone + [each[0] for each in alike.values() if len(each) == 1], [s for s in alike.values() if s[1:]]


class Density:
    """A function of one coordinate w, which is x itself; or, with a `pivot`, is u in x = pivot + way × e^u.

    In the second case it includes dx/du. Its values and bounds leave out the constant `scale`.
    """

    def __init__(self, parts: list[tuple[Reading, Filling]], pivot: Real | None = None, way: int = 1) -> None:
        self.parts = parts
        self.pivot, self.way = None if pivot is None else arb(pivot), way
        self.exact_pivot = _NONE if pivot is None else pivot
        self.in_x = Group((reading.in_x, filling) for reading, filling in parts)
        self.in_w = self.in_x if pivot is None else Group(((reading.in_u, filling) for reading, filling in parts), 1)
        self.general: list[Expr] = [filling.filled(expr) for reading, filling in parts for expr in reading.general]
        if any(expr.kinked or not expr.free or not has_bounds(expr) or has_integrals(expr) for expr in self.general):
            raise NotPlanned
        logarithm = self.in_x.bell.log_scale + (0 if pivot is None else self.in_w.bell.log_scale)
        scale = UNIT
        for reading, filling in parts:
            scale, logarithm = scale * filling(reading.scale), logarithm + filling(reading.log_scale)
        self.scale = scale * arb(logarithm).exp()
        if not (self.scale > 0 or self.scale < 0):
            raise NotPlanned

    def core(self) -> tuple[fmpq, fmpq] | None:
        """A centre and a radius beyond which a density in x falls as a low power, and is better drawn in u."""
        factors = [] if self.general else self.in_x.algebraic
        if not (factors and sum(2 * factor.q for factor in factors) > _STEEPEST_POWER):
            return None
        centre = arb(float(sum(-factor.b / factor.a for factor in factors) / len(factors)))
        radius = arb(float(4 * max(factor.radius(centre).upper() for factor in factors)))
        return (centre.fmpq(), radius.fmpq()) if centre.is_finite() and radius.is_finite() and radius > 0 else None

    def is_log_concave(self, lower: Real, upper: Real) -> bool:
        """Between two values of x, as a function of w. It is then so without dx/du too."""
        if self.pivot is None:
            return not self.general and all(factor.is_concave(lower, upper) for factor in self.in_x.factors)
        bell, ends = self.in_x.bell, self.ends(lower, upper)
        if self.general or self.in_x.factors or bell.is_curved or not bell.tilt * self.way <= 0:
            return False
        return all(factor.is_concave(*ends) for factor in self.in_w.factors)

    def coordinate(self, x: Real) -> arb:
        """Of a point or an infinite end. The pivot's own is minus infinity."""
        if self.pivot is None:
            return arb(x)
        distance = arb(x - self.exact_pivot) * self.way
        return arb.neg_inf() if x is self.exact_pivot or distance.is_zero() else distance.log()

    def ends(self, lower: Real, upper: Real) -> tuple[arb, arb]:
        """The ends in w of an interval of x."""
        first, last = self.coordinate(lower), self.coordinate(upper)
        return (first, last) if self.way > 0 else (last, first)

    def obstacles(self) -> list[Obstacle]:
        found = [each for factor in self.in_w.factors if (each := factor.obstacle())]
        if self.pivot is None:
            return found
        for place, height, wall in filter(None, (factor.obstacle() for factor in self.in_x.factors)):
            if 0 < abs(image := complex((place - float(self.pivot)) * self.way, height)) < math.inf:
                angle = min(
                    cmath.phase(image) / (2.2 if wall * self.way > 0 else 1), 1.5
                )  # past a right angle, the image of a rectangle surrounds the pivot
                is_wall = (angle > 1 or wall * self.way > 0) and not self.in_x.algebraic
                found.append(Obstacle(math.log(abs(image)) - (angle > 1) * is_wall / 2, angle, int(is_wall)))
        bell = self.in_x.bell
        if bell.is_curved:
            scale = -float((-bell.square).log()) / 2
            found.append(
                Obstacle(
                    scale + 1 - math.log1p(abs(float((bell.centre - self.pivot) * (-bell.square).sqrt()))), 0.75, 1
                )
            )
        elif not bell.tilt.is_zero():
            found.append(Obstacle(2.5 - float(abs(bell.tilt).log()), 1.5, 1))
        return found

    def positions(self, nodes: list[arb]) -> list[arb]:
        if self.pivot is None:
            return nodes
        distances = map(arb.exp, nodes) if self.way > 0 else (-node.exp() for node in nodes)
        return list(distances if self.pivot.is_zero() else map(self.pivot.__add__, distances))

    def values(self, nodes: list[arb], positions: list[arb]) -> list[arb]:
        heights = Heights()
        self.in_w.evaluate(nodes, heights)
        if self.pivot is not None:
            self.in_x.evaluate(positions, heights)
        for expr in self.general:
            heights.multiply(AtPoints(nodes)(expr))
        return heights.result(len(nodes))

    def rectangle_of_x(self, centre: arb, reach: arb, height: arb) -> tuple[arb, arb, arb]:
        """One that holds the image of a rectangle of w."""
        if self.pivot is None:
            return centre, reach, height
        far = (centre + reach).exp()
        if height < 1.55:
            sine, cosine = height.sin_cos()
            near = (centre - reach).exp() * cosine
            return self.pivot + (far + near) * self.way / 2, (far - near) / 2, far * sine
        return self.pivot, far, far

    def ceiling(self, centre: arb, reach: arb, height: arb) -> arb:
        """A bound on log |f| in the ellipse with these semi-axes. Raises `TooWide` unless f is analytic there."""
        value, slope = self.in_w.on_rectangle(centre, reach, height)
        if self.pivot is not None:
            own, rate = self._through_x(centre, reach, height)
            value, slope = value + own, slope + rate
        for expr in self.general:
            envelope = OnDisc(centre, reach).envelope(expr)
            value, slope = value + envelope.value + envelope.error, slope + envelope.slope / reach
        bound = value + self.in_w.bell.highest(slope, reach)
        if not bound.is_finite():
            raise TooWide
        return bound.upper()

    def _through_x(self, centre: arb, reach: arb, height: arb) -> Line:
        """The factors in x lie below a line in x, and that is a double exponential in u."""
        assert self.pivot is not None
        if factors := self.in_x.algebraic:
            near = (centre - reach).exp()
            if all(near > 1.25 * factor.radius(self.pivot) for factor in factors):
                values, degrees = zip(*(factor.far_out(self.pivot, near) for factor in factors), strict=True)
                degree = sum(degrees, NIL)
                return sum(values, degree * centre), degree
        middle, width, top = self.rectangle_of_x(centre, reach, height)
        value, slope = self.in_x.on_rectangle(middle, width, top)
        if self.in_x.bell.is_curved or not (slope > 0 or slope < 0):
            return value + self.in_x.bell.highest(slope, width), NIL
        own, rate = DoubleExponential(UNIT, NIL, slope * self.way).ceiling(centre, reach, height)
        return value + slope * (self.pivot - middle) + own, rate

    def tail(self, start: arb, way: int, origin: arb, degree: int) -> list[arb]:
        """Bounds on the integrals of |f| |x - origin|^k over all w beyond `start`, for each k up to `degree`."""
        if self.pivot is None:
            scale = abs(start - origin)
            value, slope, power = self.in_w.on_tail(start, way, scale)
            size, step = scale, (0, 1)
        else:
            scale, distance = UNIT, start.exp()
            value, slope, power = self.in_w.on_tail(start, way, scale)
            if way > 0:  # at a distance t in u, x has gone distance × (e^t - 1), which is at least distance × t
                own, rate, growth = self.in_x.on_tail(self.pivot + distance * self.way, self.way, distance)
                if not rate <= 0:
                    raise TooWide
                value, slope = value + own, slope + rate * distance + growth
            else:
                own, rate = self.in_x.on_rectangle(self.pivot + distance * self.way / 2, distance / 2, NIL)
                value += own + abs(rate) * distance / 2
            size, step = distance + abs(self.pivot - origin), (int(way > 0), 0)
        height = value.exp()
        for expr in self.general:
            height *= _greatest_beyond(expr, start, way)
        return [
            height * size**k * _integral(slope + k * step[0], power + k * step[1], scale) for k in range(degree + 1)
        ]


def _greatest_beyond(expr: Expr, start: arb, way: int) -> arb:
    """A bound on its magnitude: by intervals or, where they meet ∞ - ∞ or 0 × ∞, by its germ."""
    bound = span(expr, Interval(start, arb.pos_inf()) if way > 0 else Interval(arb.neg_inf(), start)).magnitude
    if bound.is_finite() or not start * way >= 3:
        return bound
    return Tail(substitute(expr, {w: w * way for w in expr.free}), start * way).span().magnitude


def _integral(slope: arb, power: arb, span: arb) -> arb:
    """A bound on the integral of exp(slope × t) (1 + t/span)^power over t > 0."""
    if slope <= 0 and power < -1 and not slope * span < power + 1:
        return span / (-1 - power)
    if not (rate := slope + power.max(NIL) / span) < 0:
        raise TooWide
    return -1 / rate
