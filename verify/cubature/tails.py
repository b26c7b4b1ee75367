"""A box outside which an integrand's mass is below a tolerance; or a proof that its mass is infinite.

Outside a core, each variable is either in an interval or beyond a threshold. Each such block is cut into cones, on
which the integrand is at most the exponential of a plane that slopes down (`growth`). The planes say how far the box
must reach. A block on which none is found has its thresholds pushed out, or an interval halved.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from verify.algebra.expr import ONE, Expr, is_positive
from verify.algebra.expr import product as multiplied
from verify.algebra.names import names_of
from verify.analysis.segments import guards
from verify.bounds.intervals import Interval, around
from verify.cubature.charts import Chart
from verify.cubature.concavity import Concave
from verify.cubature.factors import Factor, crude, whole
from verify.cubature.frames import Frame
from verify.cubature.growth import Cone, Course, Planes, plus
from verify.cubature.majorants import majorants, nested, straightened
from verify.errors import Divergent, Unsupported
from verify.precision import working_precision

Block: TypeAlias = tuple[tuple[float, float], ...]  # a side with an infinite end is a tail
Edges: TypeAlias = tuple[tuple[int, ...], ...]  # of a cone, each with a whole number for each variable
_BITS, _MOST_BLOCKS = 64, 300
_FURTHEST = {True: 3000.0, False: 1e120}  # of a box, in a logarithm and in a variable itself
_NEAR_ENOUGH, _FEW_FACTORS = 80.0, 30  # a second bound is tried only to beat this reach, and if it is cheap
_INF = arb.pos_inf()


class Unbounded(Unsupported):
    """In these coordinates."""


class Outside(NamedTuple):
    """The `mass` also holds all that lies beyond a fence, where its expression exceeds its number."""

    box: list[tuple[float, float]]
    mass: arb
    fences: Sequence[tuple[Expr, float]] = ()


class _Reach(NamedTuple):
    """How far past its threshold each variable must go, in a logarithm; and the mass that is left beyond."""

    distances: list[float]
    mass: arb


class Tails:
    """Of a weight in coordinates that are near 0 in its middle, or are measured from a finite end."""

    is_measure = True

    def __init__(self, factors: Sequence[Factor], charts: Sequence[Chart], frame: Frame) -> None:
        self._factors, self._charts, self._frame = factors, charts, frame
        self._variables = [chart.variable for chart in charts]
        self.weight, self.crude = whole(factors), crude(factors)
        self.concave = Concave(self.weight, self._variables, frame, self.is_measure)
        self._cones: dict[tuple[Block, Edges, int], Cone] = {}
        self._is_frugal = len(factors) > _FEW_FACTORS  # many rows are at first bounded only by their ceilings
        self._blocks: list[Block] = []  # those that the last integral ended with

    def outside(self, g: Expr, tolerance: float) -> Outside:
        """For the weight times g. Each block's mass is below exp(`tolerance`). Raises `Divergent`."""
        with working_precision(_BITS):
            if self._is_frugal:
                with suppress(Unbounded):
                    return self._outside(g, tolerance)
                self._is_frugal = False
            return self._outside(g, tolerance)

    def _outside(self, g: Expr, tolerance: float) -> Outside:
        pending, done = list(self._blocks or self._first_blocks()), list[Block]()
        box, mass, infinite = [(0.0, 0.0)] * len(self._charts), arb(0), set[int]()
        for _ in range(_MOST_BLOCKS + len(pending)):
            if not pending or len(infinite) > 1:
                break
            block = pending.pop(0)
            if infinite and _tails(block) and {self._cone(block, _corner(block)).sign(g)} == infinite:
                continue
            if (reach := self._reach(block, g, tolerance)) and self._is_within_limits(block, reach):
                box = [(min(a, c), max(b, d)) for (a, b), (c, d) in zip(box, self._held(block, reach), strict=True)]
                mass += reach.mass
                done.append(block)
            elif not (reach or self._is_frugal) and (side := self._diverges(block, g)) not in (0, *infinite):
                infinite.add(side)
                pending.append(block)
            else:
                pending += self._parts(block, g, tolerance, bool(reach))
        if len(infinite) > 1 or (infinite and not pending and self._has_one_sign_or_no_pole(g)):
            raise Divergent(sum(infinite))
        if pending or infinite:
            raise self._unsettled()
        self._blocks = done
        return Outside(box, mass)

    def _unsettled(self) -> Unbounded:
        names = " and ".join(names_of(self._variables))
        return Unbounded(f"the tails of the integral over {names} could not be bounded; lighter priors may mend that")

    def _has_one_sign_or_no_pole(self, g: Expr) -> bool:
        """So that nothing inside the box can be infinite the other way."""
        everywhere = Cone({chart.variable: Course([Interval(*map(arb, chart.ends))]) for chart in self._charts})
        singular = (each for each, _ in guards(g * self.weight) if not is_positive(each, analytic=True))
        return bool(everywhere.sign(g)) or all(everywhere.range(each).sign for each in singular)

    def _first_blocks(self) -> Iterator[Block]:
        sides, fall = [], self.concave.fall(0)
        for k, chart in enumerate(self._charts):
            (low, high), middle = chart.ends, float(self._frame.middle[k])
            reach = max(8 * float(self._frame.spread[k]), 1.001 * float(fall.widths[k]) if fall else 0)
            reach = min(max(reach, 2), 6) if chart.is_logarithmic and not fall else min(reach, 1e100)
            core = (
                low if math.isfinite(low) else min(middle, 0) - reach,
                high if math.isfinite(high) else max(middle, 0) + reach,
            )
            sides.append([(a, b) for a, b in (core, (low, core[0]), (core[1], high)) if a < b])
        return product(*sides)

    def _courses(self, block: Block, edges: Edges, thickness: float = 0) -> Iterator[Course]:
        for k, (low, high) in enumerate(block):
            way, slopes = _way(low, high), [around(fmpq(edge[k])) for edge in edges]
            start, thick = arb(low if way > 0 else high), Interval(arb(-thickness), arb(thickness))
            if not way:
                yield Course([Interval(arb(low), arb(high)), *slopes])
            elif self._charts[k].is_logarithmic:
                yield Course([around(start) + thick, *(slope * fmpq(way) for slope in slopes)])
            else:
                yield Course([around(abs(start).log()) + thick, *slopes], way)

    def _cone(self, block: Block, edges: Edges, steep: int = 4) -> Cone:
        if (block, edges, steep) not in self._cones:
            self._cones[block, edges, steep] = Cone(
                dict(zip(self._variables, self._courses(block, edges), strict=True)), steep
            )
        return self._cones[block, edges, steep]

    def _stretch(self, block: Block) -> Expr:
        """A variable that is not a logarithm goes off as exp(τ), and so is its own derivative."""
        plain = (self._variables[k] for k in _tails(block) if not self._charts[k].is_logarithmic)
        return multiplied(plain) if self.is_measure else ONE

    def _reach(self, block: Block, g: Expr, tolerance: float) -> _Reach | None:
        """By the best of several majorants."""
        if not _tails(block):
            return _Reach([0.0] * len(block), arb(0))
        widths = [arb(high) - low for low, high in block if not _way(low, high) and self.is_measure]
        volume, best = math.prod(widths, start=arb(1)), None
        for factors in self._majorants(block, g):
            factors.append(Factor(self._stretch(block)))
            found = self._on_cones(
                block, _corner(block), factors, tolerance - float(volume.log()), 2 * len(_tails(block)) - 2
            )
            if found and (not best or max(found.distances) < max(best.distances)):
                best = _Reach(found.distances, found.mass * volume)
                if max(best.distances) < _NEAR_ENOUGH or len(self._factors) > _FEW_FACTORS:
                    break
        return best

    def _is_within_limits(self, block: Block, reach: _Reach) -> bool:
        sides = zip(self._held(block, reach), self._charts, strict=True)
        return all(max(-low, high) <= _FURTHEST[chart.is_logarithmic] for (low, high), chart in sides)

    def _held(self, block: Block, reach: _Reach) -> Iterator[tuple[float, float]]:
        """The part of the block that the box must hold."""
        for (low, high), distance, chart in zip(block, reach.distances, self._charts, strict=True):
            way = _way(low, high)
            start = abs(low if way > 0 else high)
            far = (start + distance if chart.is_logarithmic else start * math.exp(min(distance, 400))) * (1 + 1e-9)
            yield (low, far) if way > 0 else (-far, high) if way else (low, high)

    def _majorants(self, block: Block, g: Expr) -> Iterator[list[Factor]]:
        """A factor with a ceiling is taken by that on each cone where it is better."""
        if ceiling := self.concave.ceiling(block, 0):
            others = straightened(self.concave.others * g, self._cone(block, _corner(block)))
            yield [Factor(ceiling * others)]
        if self.crude != self.weight:
            yield [Factor(self.crude), Factor(g)]
        if ceiling and (ceiling := self.concave.ceiling(block, 1)):
            yield [Factor(ceiling * others)]
        if self._is_frugal:
            return
        capped = [factor for factor in self._factors if factor.ceiling]
        yield [Factor(self._uncapped), Factor(g), *capped]
        if g != ONE:  # its exponent may cancel against the weight's
            yield [Factor(self._uncapped * g), *capped]
        yield from ([Factor(each), Factor(g)] for each in self.elementary)
        yield from ([Factor(each), Factor(g)] for k in _tails(block) if (each := self._nested[k]))

    @cached_property
    def _nested(self) -> list[Expr | None]:
        return [None if chart.is_logarithmic else nested(self.weight, chart.variable) for chart in self._charts]

    @cached_property
    def elementary(self) -> list[Expr]:
        return list(majorants(self.weight, self._variables))

    @cached_property
    def _uncapped(self) -> Expr:
        return whole(factor for factor in self._factors if not factor.ceiling)

    def _on_cones(
        self, block: Block, edges: Edges, factors: list[Factor], tolerance: float, depth: int
    ) -> _Reach | None:
        """Two edges and their sum part a cone in two, and the distances along them still measure volume."""
        steep = 4
        for _ in range(2):  # a power may need a steeper tangent to the exponential that beats it
            planes = plus(*(_lower_of(self._cone(block, edges, steep), factor) for factor in factors))
            if found := self._under(planes, edges, tolerance):
                return found
            if not 0 <= (rise := float(max(each.high for each in planes[1:]))) < 1e6:
                break
            steep = 3 * 4 ** (math.ceil(math.log(rise + 1, 4)) + 1 + (rise > 15))
        if not depth:
            return None
        i, j = min(combinations(range(len(edges)), 2), key=lambda pair: sum(edges[pair[0]]) + sum(edges[pair[1]]))
        between, parts = tuple(a + b for a, b in zip(edges[i], edges[j], strict=True)), []
        for k in (i, j):
            if not (
                found := self._on_cones(
                    block, (*edges[:k], between, *edges[k + 1 :]), factors, tolerance - 0.7, depth - 1
                )
            ):
                return None
            parts.append(found)
        return _Reach(list(map(max, *(part.distances for part in parts))), parts[0].mass + parts[1].mass)

    def _under(self, planes: Planes, edges: Edges, tolerance: float) -> _Reach | None:
        """With m edges, at most exp(-D) (1 + D)^(m - 1) of the mass is where the plane has fallen by over D."""
        top, rates = planes[0].high.max(arb(-1e15)), [-each.high.max(arb(-1e15)) for each in planes[1:]]
        if not self.is_measure and all(rate >= 0 for rate in rates) and top < tolerance:
            return _Reach([0.0] * len(edges[0]), arb(0))
        if not (top < 1e15 and all(rate > 0 for rate in rates)):
            return None
        whole = top - math.prod(rates, start=arb(1)).log() if self.is_measure else top
        excess = max(float(whole.upper()) - tolerance, 0)
        fall = excess + (len(edges) - 1) * math.log1p(2 * excess) + 1e-3 * (1 + excess) if excess else 0
        distances = [
            max(fall * edge[k] / float(rate) for edge, rate in zip(edges, rates, strict=True))
            for k in range(len(edges[0]))
        ]
        return _Reach(
            [each * (1 + 1e-9) for each in distances],
            ((whole - fall).exp() * (1 + arb(fall)) ** (len(edges) - 1)).upper(),
        )

    def _diverges(self, block: Block, g: Expr) -> int:
        """Its sign, if along some tube in the block the integrand stays above a plane that does not slope down."""
        tails, integrand = _tails(block), self.weight * g * self._stretch(block)
        for steps in product((1, 2), repeat=len(tails)) if self.is_measure else ():
            if set(steps) != {2}:
                edge = tuple(steps[tails.index(k)] if k in tails else 0 for k in range(len(block)))
                tube = Cone(dict(zip(self._variables, self._courses(self._thin(block), (edge,), 1e-3), strict=True)))
                start, slope = tube.logs(integrand)
                if start.low.is_finite() and slope.low >= 0 and (side := tube.sign(g)):
                    return side
        return 0

    def _thin(self, block: Block) -> Block:
        def thin(k: int, low: float, high: float) -> tuple[float, float]:
            point = self._between(k, low, high, 0.5317)
            return point, min(high, point + 1e-6 * (abs(point) + min(high - low, float(self._frame.spread[k]))))

        return tuple(side if _way(*side) else thin(k, *side) for k, side in enumerate(block))

    def _far(self, k: int, x: float) -> float:
        return math.asinh((x - self._frame.middle[k]) / self._frame.spread[k])

    def _between(self, k: int, low: float, high: float, share: float) -> float:
        first, last = self._far(k, low), self._far(k, high)
        if last - first < 0.5:
            return low + share * (high - low)
        return float(self._frame.middle[k] + self._frame.spread[k] * math.sinh(first + share * (last - first)))

    def _parts(self, block: Block, g: Expr, tolerance: float, has_bound: bool) -> list[Block]:
        """An interval is halved if only a thin slice of the block has a bound."""
        finite = [k for k in range(len(block)) if k not in _tails(block)]
        if finite and not has_bound and self._reach(self._thin(block), g, tolerance):
            k = max(finite, key=lambda k: self._far(k, block[k][1]) - self._far(k, block[k][0]))
            if not block[k][0] < (cut := self._between(k, *block[k], 0.5)) < block[k][1]:
                raise self._unsettled()
            return [(*block[:k], side, *block[k + 1 :]) for side in ((block[k][0], cut), (cut, block[k][1]))]
        sides = []
        for k, (low, high) in enumerate(block):
            way, is_logarithmic = _way(low, high), self._charts[k].is_logarithmic
            far = abs(low if way > 0 else high)
            far *= 1.5 if is_logarithmic else max(4, math.sqrt(far / self._frame.spread[k]))
            if way and far > (200 if is_logarithmic else 1e30 * self._frame.spread[k]):
                raise self._unsettled()
            sides.append(
                [(far, high), (low, far)] if way > 0 else [(low, -far), (-far, high)] if way else [(low, high)]
            )
        return list(product(*sides))


class Heights(Tails):
    """The same with the integrand's height in place of its mass: outside the box, it is below the tolerance."""

    is_measure = False


def _lower_of(cone: Cone, factor: Factor) -> Planes:
    return min((cone.logs(each) for each in (factor.ceiling, factor.expr) if each), key=_steepness)


def _steepness(planes: Planes) -> tuple[float, float]:
    return sum(float(each.high) for each in planes[1:]) if planes[0].high < 1e4 else math.inf, float(planes[0].high)


def _way(low: float, high: float) -> int:
    return math.isinf(high) - math.isinf(low)


def _tails(block: Block) -> list[int]:
    return [k for k, side in enumerate(block) if _way(*side)]


def _corner(block: Block) -> Edges:
    return tuple(tuple(int(k == j) for k in range(len(block))) for j in _tails(block))
