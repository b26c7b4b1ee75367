"""The integrals of one weight, which is free of kinks, against any function. They share their cells and their nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from flint import arb

from verify.algebra.expr import ONE, Expr, Variable, product
from verify.algebra.rewrite import substitute
from verify.algebra.values import at, ball
from verify.cubature.charts import Chart, moved
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import PAD, Array
from verify.cubature.factors import Factor, whole
from verify.cubature.frames import Frame, frame_of
from verify.cubature.linear import Linears
from verify.cubature.mesh import Box, Mesh, Rule
from verify.cubature.pooling import pooled
from verify.cubature.tails import Tails, exactly
from verify.errors import Divergent, Undecided, Unsupported

_LOG_2 = math.log(2)
_SHARE = 5.0  # each cell's error is so many nats below the whole's
_SPARE_BITS = 5  # in the weight's own rules, so that they serve for its moments too
_LEAST_CORRELATION = 0.55


class Located:
    """A weight in the coordinates of its charts, which are moved to its middle."""

    def __init__(self, factors: Sequence[Factor], charts: Sequence[Chart]) -> None:
        self.variables = [chart.variable for chart in charts]
        rough = _drawn(whole(factors), charts) * product(chart.slope for chart in charts)
        frame = frame_of(Bounds(rough, self.variables, Linears()), charts)
        if not (math.isfinite(frame.peak) and np.isfinite(frame.covariance).all() and frame.spread.all()):
            raise Unsupported("the mass of this integral lies beyond the range in which it can be searched for")
        is_free = [chart.ends == (-math.inf, math.inf) for chart in charts]
        origin = np.where(is_free, [_short(*each) for each in zip(frame.middle, frame.spread, strict=True)], 0)
        self.charts = [moved(chart, exactly(place)) for chart, place in zip(charts, origin, strict=True)]
        self.frame = frame._replace(middle=frame.middle - origin)
        capped = [each.changed(self.drawn) for each in factors if each.ceiling]
        others = self.drawn(whole(each for each in factors if not each.ceiling)) * product(c.slope for c in self.charts)
        self.tails = Tails([Factor(others), *capped], self.charts, self.frame)
        if self.tails.is_level_somewhere(frame.middle):
            raise Divergent(1)

    def drawn(self, expr: Expr) -> Expr:
        return _drawn(pooled(expr), self.charts)


def _drawn(expr: Expr, charts: Sequence[Chart]) -> Expr:
    return substitute(expr, {chart.variable: chart.position for chart in charts})


def _short(number: float, unit: float) -> float:
    """One near it with few bits."""
    step = 2.0 ** (math.frexp(unit)[1] - 6)
    return round(number / step) * step


def shears(located: Located, first: Variable | None) -> tuple[tuple[int, int, float], ...]:
    """Triples (j, i, m): coordinate j is measured from m times coordinate i, so that cells follow a slanting ridge.

    One with a finite end is not, and nor is the `first`.
    """
    is_fixed = [chart.variable == first or chart.ends != (-math.inf, math.inf) for chart in located.charts]
    order, covariance = sorted(range(len(is_fixed)), key=lambda k: not is_fixed[k]), located.frame.covariance
    spread, found = located.frame.spread, []
    correlation = covariance / np.outer(spread, spread)
    for place, j in enumerate(order):
        if (before := order[:place]) and not is_fixed[j]:
            slopes = np.linalg.lstsq(correlation[np.ix_(before, before)], correlation[before, j])[0]
            if (explained := float(slopes @ correlation[before, j])) > _LEAST_CORRELATION**2:
                unit = math.sqrt(max(1 - explained, 1e-20))
                found += [
                    (j, i, _short(m * spread[j] / spread[i], unit * spread[j] / spread[i]))
                    for i, m in zip(before, slopes, strict=True)
                ]
    return tuple(found)


class Integrals:
    """Each is wanted to so many `bits` of the integral of its modulus, or of a `floor` if that is larger."""

    def __init__(self, located: Located, shears: Sequence[tuple[int, int, float]]) -> None:
        self._located, variables, frame = located, located.variables, located.frame
        self._lean = np.zeros((len(variables), len(variables)))
        self._sheared: dict[Variable, Expr] = {x: x for x in variables}
        for j, i, slope in shears:
            self._lean[j, i] = slope
            self._sheared[variables[j]] += self._sheared[variables[i]] * exactly(slope)
        upright = np.eye(len(variables)) - self._lean
        self._frame = Frame(upright @ frame.middle, upright @ frame.covariance @ upright.T, frame.peak)
        weight, crude = (substitute(each, self._sheared) for each in (located.tails.weight, located.tails.crude))
        self._mesh = Mesh(
            weight, None if crude == weight or located.tails.is_mostly_concave else crude, variables, *self._steering
        )
        self._mesh.peak = frame.peak
        self._size = frame.peak + float(np.log(2.5 * self._steering[1]).sum())  # of the weight's mass, as a logarithm
        self._done: dict[Expr, tuple[float, list[Rule], arb, arb]] = {}

    @cached_property
    def _steering(self) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            return self._frame.middle, np.fmax(self._frame.spread, 1e-9 * self._located.frame.spread)

    def of(self, g: Expr, bits: int, floor: arb | None = None) -> arb:
        """Of the weight times g, which is in terms of the variables themselves. Raises `Divergent`."""
        least = -math.inf if floor is None else _log(floor)
        if g == ONE:
            return self._settled(ONE, self._size, bits + _SPARE_BITS, least)[2]
        drawn = self._located.drawn(g)
        return self._settled(drawn, self._size + self._typical(substitute(drawn, self._sheared)), bits, least)[2]

    def _typical(self, g: Expr) -> float:
        middle, spread = self._steering
        steps = np.hstack([np.eye(len(middle)), -np.eye(len(middle))]) * 0.71 + 0.11
        ends = np.array([chart.ends for chart in self._located.charts])
        points = np.clip(
            middle[:, None] + spread[:, None] * steps,
            (middle + ends[:, 0])[:, None] / 2,
            (middle + ends[:, 1])[:, None] / 2,
        )
        found = float(self._mesh.bounds(g).at(points)[0].max()) - 1
        return found if math.isfinite(found) else 0

    def _settled(self, g: Expr, size: float, bits: int, least: float) -> tuple[list[Rule], arb, arb]:
        """Its rules, what lies outside them, and its value. `size` is a guess at the logarithm of its modulus."""
        sheared, share = substitute(g, self._sheared), _SHARE
        if g in self._done and (known := self._done[g])[3].rad() <= arb(max(known[0], least) - bits * _LOG_2 + 1).exp():
            return known[1:]
        for _ in range(8):
            wanted = max(size, least) - bits * _LOG_2
            box, outside = self._located.tails.outside(g, wanted - share)
            self._mesh.cover(self._upright(box))
            rules = self._mesh.rules(sheared, wanted - share, bits)
            values = [self._mesh.value(rule, sheared) for rule in rules]
            value, modulus = sum(values, arb(0, outside)), sum((abs(each.mid()) for each in values), arb(0))
            bounded = float(np.logaddexp.reduce([_log(outside), *(rule.error for rule in rules)]))
            is_seen = modulus > 4 * value.rad() or (not arb(bounded).exp() > value.rad() / 4)
            size = _log(modulus) if is_seen and modulus > 0 else min(size - 20, bounded)
            if bounded <= max(size, least) - (bits - 2) * _LOG_2:
                self._size = size if g == ONE else self._size
                self._done[g] = size, rules, outside, value
                return rules, outside, value
            share += 2 * (bounded > wanted)
        raise Undecided("an integral is too small to be told from zero")

    def _upright(self, box: Box) -> Box:
        """A box in the sheared coordinates that holds it."""
        low, high = np.array(box).T
        terms = self._lean * low, self._lean * high
        slack = PAD * (np.abs(self._lean) @ np.maximum(-low, high) + np.maximum(-low, high)) * self._lean.any(1)
        return list(
            zip(
                (low - np.maximum(*terms).sum(1) - slack).tolist(),
                (high - np.minimum(*terms).sum(1) + slack).tolist(),
                strict=True,
            )
        )

    def between(self, x: Variable, lower: Expr | None, upper: Expr | None, bits: int, floor: arb | None) -> arb | None:
        """Of the weight, where a variable that is not sheared is cut off. None if that is too small a part of the whole."""
        axis = self._located.variables.index(x)
        inverse = self._located.charts[axis].inverse
        start, stop = (
            far if end is None else ball(at(inverse, x, end))
            for end, far in ((lower, arb.neg_inf()), (upper, arb.pos_inf()))
        )
        least = -math.inf if floor is None else _log(floor)
        size = max(least, self._size - 3)
        for _ in range(2):
            more = math.ceil((self._size - size) / _LOG_2)
            if more > 24:
                return None
            rules, outside, _ = self._settled(ONE, self._size, bits + max(more, _SPARE_BITS), -math.inf)
            part = partial(self._part, axis, start, stop, size - bits * _LOG_2 - _SHARE + 1)
            value = sum(map(part, rules), arb(0, outside))
            if _log(value.rad()) <= (size := max(least, _log(value.abs_lower()))) - (bits - 3) * _LOG_2:
                return value
            if not math.isfinite(size):
                return None
        return None

    def _part(self, axis: int, start: arb, stop: arb, tolerance: float, rule: Rule) -> arb:
        low, high = rule.cell.low[axis], rule.cell.high[axis]
        if stop <= low or start >= high:
            return arb(0)
        above = self._mesh.value(rule, ONE) if stop >= high else self._mesh.up_to(rule, axis, stop, tolerance)
        return above if start <= low else above - self._mesh.up_to(rule, axis, start, tolerance)


def _log(size: arb) -> float:
    return float(size.mid().log()) if size.mid() > 0 else -math.inf
