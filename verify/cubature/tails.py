"""A box outside which an integrand's mass is below a tolerance; or a proof that its mass is infinite.

Outside a box, each variable is either in an interval or beyond a threshold. Each such block is cut into cones, on which
the integrand is at most the exponential of a plane that slopes down (`growth`). A block whose bound is too large has
its thresholds pushed out, or an interval halved.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice, product
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from verify.algebra.expr import ONE, Expr, add, argument_of, as_expr, exp, factors_of, is_positive, terms_of
from verify.algebra.expr import product as multiplied
from verify.analysis.segments import guards
from verify.bounds.intervals import Interval, around
from verify.cubature.charts import Chart
from verify.cubature.concavity import Curvature, Fall, falls
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import Array
from verify.cubature.factors import Factor, crude, whole
from verify.cubature.frames import Frame
from verify.cubature.growth import Cone, Course, Planes, plus
from verify.cubature.recession import never_falls
from verify.errors import Divergent, Unsupported
from verify.precision import working_precision

Block: TypeAlias = tuple[tuple[float, float], ...]  # a side with an infinite end is a tail
Edges: TypeAlias = list[tuple[int, ...]]  # of a cone, each with a whole number for each variable
_BITS, _MOST_BLOCKS, _DEEPEST_CONES = 64, 400, 2
_FURTHEST = {True: 5000.0, False: 1e130}  # of a threshold, in a logarithm and in a variable itself
_INF = arb.pos_inf()


class Outside(NamedTuple):
    box: list[tuple[float, float]]
    mass: arb


class Tails:
    """Of a weight in coordinates that are near 0 in its middle, or are measured from a finite end."""

    def __init__(self, factors: Sequence[Factor], charts: Sequence[Chart], frame: Frame) -> None:
        self._factors, self._charts, self._frame = factors, charts, frame
        self._variables = [chart.variable for chart in charts]
        self.weight, self.crude = whole(factors), crude(factors)
        self._curvature = Curvature()
        self._concave, self._others = self._curvature.parted(self.weight)
        self._falls: list[Fall] = []

    @cached_property
    def is_mostly_concave(self) -> bool:
        """Whether all that ties its variables together is log-concave."""
        parts = (term for base, _ in factors_of(self._others) for term, _ in terms_of(argument_of(exp, base) or base))
        return all(len(part.free) < 2 for part in parts) and self._concave.free == set(self._variables)

    @cached_property
    def _more_falls(self) -> Iterator[Fall]:
        return falls(Bounds(self._concave, self._variables, self._curvature.linears), self._frame)

    def _fall(self, index: int) -> Fall | None:
        if self.is_mostly_concave and index >= len(self._falls):
            self._falls += islice(self._more_falls, 1)
        return self._falls[index] if index < len(self._falls) else None

    def outside(self, g: Expr, tolerance: float) -> Outside:
        """For the weight times g. Each block's mass is below exp(`tolerance`). Raises `Divergent`."""
        with working_precision(_BITS):
            return self._outside(g, arb(tolerance).exp())

    def is_level_somewhere(self, guess: Array) -> bool:
        """True only if the weight is log-concave, and has no finite mass. It may not fall in the direction `guess`."""
        ends = [chart.ends for chart in self._charts]
        return not (self._others.free or self._fall(0)) and never_falls(self._concave, self._variables, ends, guess)

    def _outside(self, g: Expr, tolerance: arb) -> Outside:
        box = [self._first_side(k) for k in range(len(self._charts))]
        sides = [
            [side, *((a, b) for a, b in ((chart.ends[0], side[0]), (side[1], chart.ends[1])) if a < b)]
            for side, chart in zip(box, self._charts, strict=True)
        ]
        pending, mass, infinite = list(product(*sides))[1:], arb(0), set[int]()
        for _ in range(_MOST_BLOCKS):
            if not pending or len(infinite) > 1:
                break
            block = pending.pop(0)
            if not _tails(block):
                box = [(min(a, c), max(b, d)) for (a, b), (c, d) in zip(box, block, strict=True)]
            elif infinite and {self._cone(block, _corner(block)).sign(g)} == infinite:
                continue
            elif (bound := self._mass(block, g, _INF if infinite else tolerance)) < (_INF if infinite else tolerance):
                mass += bound
            elif not bound.is_finite() and (side := self._diverges(block, g)) not in (0, *infinite):
                infinite.add(side)
                pending.append(block)
            else:
                pending += self._parts(block, g, tolerance, bound)
        if len(infinite) > 1 or (infinite and not pending and self._has_one_sign_or_no_pole(g)):
            raise Divergent(sum(infinite))
        if pending or infinite:
            raise Unsupported(self._unsettled)
        return Outside(box, mass)

    @property
    def _unsettled(self) -> str:
        names = " and ".join(map(repr, self._variables))
        return f"the tails of the integral over {names} could not be bounded; priors with lighter tails may mend that"

    def _has_one_sign_or_no_pole(self, g: Expr) -> bool:
        """So that nothing inside the box can be infinite the other way."""
        everywhere = Cone({chart.variable: Course([Interval(*map(arb, chart.ends))]) for chart in self._charts})
        return bool(everywhere.sign(g)) or all(
            is_positive(each, analytic=True) or everywhere.range(each).sign for each, _ in guards(g * self.weight)
        )

    def _first_side(self, k: int) -> tuple[float, float]:
        (low, high), middle, fall = self._charts[k].ends, float(self._frame.middle[k]), self._fall(0)
        reach = max(8 * float(self._frame.spread[k]), 1.001 * float(fall.widths[k]) if fall else 0)
        reach = min(max(reach, 2), 20) if self._charts[k].is_logarithmic and not fall else min(reach, 1e100)
        return low if math.isfinite(low) else min(middle, 0) - reach, high if math.isfinite(high) else max(
            middle, 0
        ) + reach

    def _cone(self, block: Block, edges: Edges) -> Cone:
        courses = {}
        for k, (x, (low, high)) in enumerate(zip(self._variables, block, strict=True)):
            way = _way(low, high)
            start, slopes = arb(low if way > 0 else high), [around(fmpq(edge[k])) for edge in edges]
            if not way:
                courses[x] = Course([Interval(arb(low), arb(high)), *slopes])
            elif self._charts[k].is_logarithmic:
                courses[x] = Course([around(start), *(slope * fmpq(way) for slope in slopes)])
            else:
                courses[x] = Course([around(abs(start).log()), *slopes], way)
        return Cone(courses)

    def _volume(self, block: Block) -> arb:
        return math.prod((arb(high) - low for low, high in block if not _way(low, high)), start=arb(1))

    def _along(self, slopes: Planes) -> arb:
        """The integral over a cone of the exponential of these slopes."""
        return (
            1 / math.prod((-each.high for each in slopes), start=arb(1))
            if all(each.high < 0 for each in slopes)
            else _INF
        )

    def _stretch(self, block: Block) -> Expr:
        """A variable that is not a logarithm goes off as exp(τ), and so is its own derivative."""
        return multiplied(self._variables[k] for k in _tails(block) if not self._charts[k].is_logarithmic)

    def _mass(self, block: Block, g: Expr, enough: arb) -> arb:
        """A bound on the block's mass, by the first of several means that gives a small enough one."""
        rest, best = g * self._stretch(block), _INF
        for parts in self._majorants(block):
            best = min(
                best, self._on_cones(block, _corner(block), [Factor(parts[0].expr * rest), *parts[1:]], _DEEPEST_CONES)
            )
            if best < enough:
                break
        return (best * self._volume(block)).upper() if best.is_finite() else _INF

    def _majorants(self, block: Block) -> Iterator[list[Factor]]:
        """The first of each has no ceiling. Any other is taken by its ceiling on each cone where that is better."""
        if ceiling := self._below_fall(block, 0):
            yield [Factor(ceiling * self._others)]
        if self.crude != self.weight:
            yield [Factor(self.crude)]
        if ceiling and (ceiling := self._below_fall(block, 1)):
            yield [Factor(ceiling * self._others)]
        yield [Factor(self._uncapped), *(factor for factor in self._factors if factor.ceiling)]

    @cached_property
    def _uncapped(self) -> Expr:
        return whole(factor for factor in self._factors if not factor.ceiling)

    def _below_fall(self, block: Block, index: int) -> Expr | None:
        """The greatest of some distances is at least their mean."""
        if not (fall := self._fall(index)):
            return None
        distances, is_beyond = [], False
        for x, (low, high), middle, width in zip(
            self._variables, block, fall.middle.tolist(), fall.widths.tolist(), strict=True
        ):
            if low > middle or high < middle:
                distances.append((x - exactly(middle)) / exactly(width if low > middle else -width))
                is_beyond |= max(low - middle, middle - high) > width * 1.0001
        return exp(exactly(fall.top) - add(distances) * exactly(fall.depth) / len(distances)) if is_beyond else None

    def _on_cones(self, block: Block, edges: Edges, factors: list[Factor], depth: int) -> arb:
        """Two edges and their sum part a cone in two, and the distances along them still measure volume."""
        cone = self._cone(block, edges)
        start, *slopes = plus(*(_lower_of(cone, factor) for factor in factors))
        if (extent := self._along(slopes)).is_finite():
            found = start.high.max(arb(-1e15)).exp() * extent
            return found.upper() if found.is_finite() else _INF
        if len(edges) < 2 or depth + len(edges) < 3:
            return _INF
        i, j = min(combinations(range(len(edges)), 2), key=lambda pair: sum(edges[pair[0]]) + sum(edges[pair[1]]))
        between, found = tuple(a + b for a, b in zip(edges[i], edges[j], strict=True)), arb(0)
        for k in (i, j):
            found += self._on_cones(block, [*edges[:k], between, *edges[k + 1 :]], factors, depth - 1)
            if not found.is_finite():
                return _INF
        return found.upper()

    def _diverges(self, block: Block, g: Expr) -> int:
        """Its sign, if along some tube in the block the integrand stays above a plane that does not slope down."""
        tails, integrand = _tails(block), self.weight * g * self._stretch(block)
        for steps in product((1, 2), repeat=len(tails)):
            if set(steps) != {2}:
                edge = tuple(steps[tails.index(k)] if k in tails else 0 for k in range(len(block)))
                courses = self._cone(self._thin(block), [edge]).courses
                thick = {
                    x: Course([planes[0] + Interval(arb(-1e-3), arb(1e-3)), planes[1]], way)
                    if k in tails
                    else Course(planes, way)
                    for k, (x, (planes, way)) in enumerate(courses.items())
                }
                start, slope = (cone := Cone(thick)).logs(integrand)
                if start.low.is_finite() and slope.low >= 0 and (side := cone.sign(g)):
                    return side
        return 0

    def _far(self, k: int, x: float) -> float:
        return math.asinh((x - self._frame.middle[k]) / self._frame.spread[k])

    def _between(self, k: int, low: float, high: float, share: float) -> float:
        first, last = self._far(k, low), self._far(k, high)
        if last - first < 0.5:
            return low + share * (high - low)
        return float(self._frame.middle[k] + self._frame.spread[k] * math.sinh(first + share * (last - first)))

    def _thin(self, block: Block) -> Block:
        def thin(k: int, low: float, high: float) -> tuple[float, float]:
            point = self._between(k, low, high, 0.5317)
            return point, min(high, point + 1e-6 * (abs(point) + min(high - low, float(self._frame.spread[k]))))

        return tuple(side if _way(*side) else thin(k, *side) for k, side in enumerate(block))

    def _pushed(self, block: Block) -> Block | None:
        sides = list(block)
        for k in _tails(block):
            way, is_logarithmic = _way(*block[k]), self._charts[k].is_logarithmic
            far = abs(block[k][way < 0])
            far *= 1.6 if is_logarithmic else max(3, math.sqrt(far / self._frame.spread[k]))
            if far > _FURTHEST[is_logarithmic]:
                return None
            sides[k] = (far, math.inf) if way > 0 else (-math.inf, -far)
        return tuple(sides)

    def _parts(self, block: Block, g: Expr, tolerance: arb, bound: arb) -> list[Block]:
        finite = [k for k in range(len(block)) if k not in _tails(block)]
        further = self._pushed(block)
        is_too_wide = bool(finite) and not bound.is_finite() and self._mass(self._thin(block), g, _INF).is_finite()
        while further and not is_too_wide:
            found = self._mass(further, g, tolerance)
            if found < tolerance or not (found.is_finite() and (onward := self._pushed(further))):
                if found < tolerance or not finite or not found.is_finite():
                    sides = [
                        [new] if new == old else [new, (old[0], new[0]) if _way(*old) > 0 else (new[1], old[1])]
                        for old, new in zip(block, further, strict=True)
                    ]
                    return list(product(*sides))
                break
            further = onward
        if not finite:
            raise Unsupported(self._unsettled)
        k = max(finite, key=lambda k: self._far(k, block[k][1]) - self._far(k, block[k][0]))
        cut = self._between(k, *block[k], 0.5)
        if not block[k][0] < cut < block[k][1]:
            raise Unsupported(self._unsettled)
        return [(*block[:k], side, *block[k + 1 :]) for side in ((block[k][0], cut), (cut, block[k][1]))]


class Heights(Tails):
    """The same with the integrand's height in place of its mass: on each block outside, it is below the tolerance."""

    def _volume(self, block: Block) -> arb:
        return arb(1)

    def _along(self, slopes: Planes) -> arb:
        return arb(1) if all(each.high <= 0 for each in slopes) else _INF

    def _stretch(self, block: Block) -> Expr:
        return ONE

    def _diverges(self, block: Block, g: Expr) -> int:
        return 0


def exactly(double: float) -> Expr:
    return as_expr(fmpq(*float(double).as_integer_ratio()))


def _lower_of(cone: Cone, factor: Factor) -> Planes:
    return min((cone.logs(each) for each in (factor.ceiling, factor.expr) if each), key=_steepness)


def _steepness(planes: Planes) -> tuple[float, float]:
    return (
        sum(float(each.high) for each in planes[1:]) if planes[0].high.is_finite() else math.inf,
        float(planes[0].high),
    )


def _way(low: float, high: float) -> int:
    return math.isinf(high) - math.isinf(low)


def _tails(block: Block) -> list[int]:
    return [k for k, side in enumerate(block) if _way(*side)]


def _corner(block: Block) -> Edges:
    return [tuple(int(k == j) for k in range(len(block))) for j in _tails(block)]
