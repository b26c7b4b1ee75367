"""A weight in coordinates that suit it: its charts, moved to its middle, and sheared along its ridge."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from flint import arb

from verify.algebra.expr import ONE, Expr, Variable, product
from verify.algebra.rewrite import substitute
from verify.bounds.intervals import Interval, span
from verify.cubature.charts import Chart, drawn, moved
from verify.cubature.concavity import Curvature
from verify.cubature.doubles.forms import PAD, Array
from verify.cubature.factors import Factor, exactly, whole
from verify.cubature.frames import Frame, frame_of
from verify.cubature.linear import Linears
from verify.cubature.majorants import may_cancel
from verify.cubature.mesh import Along, Box, Mesh
from verify.cubature.nesting import bounds_of
from verify.cubature.pooling import pooled
from verify.cubature.recession import never_falls
from verify.cubature.tails import Outside, Tails
from verify.errors import Divergent, Unsupported

_LEAST_CORRELATION = 0.55


class Located:
    """A weight in the coordinates of its charts, which are moved to its middle."""

    def __init__(self, factors: Sequence[Factor], charts: Sequence[Chart], tails: type[Tails] = Tails) -> None:
        """It takes each chart's slope for a Jacobian. With `Heights` for its tails, it is bounded and not summed."""
        self.variables = [chart.variable for chart in charts]
        rough = drawn(whole(factors), charts) * product(chart.slope for chart in charts)
        frame = frame_of(bounds_of(rough, self.variables, Linears()), charts)
        if not (math.isfinite(frame.peak) and np.isfinite(frame.covariance).all() and frame.spread.all()):
            raise Unsupported("the mass of this integral lies beyond the range in which it can be searched for")
        is_free = [chart.ends == (-math.inf, math.inf) for chart in charts]
        origin = np.where(is_free, [_short(*each) for each in zip(frame.middle, frame.spread, strict=True)], 0)
        self.charts = [moved(chart, exactly(place)) for chart, place in zip(charts, origin, strict=True)]
        self.origin, self.frame = origin, frame._replace(middle=frame.middle - origin)
        capped = [each.changed(self.drawn) for each in factors if each.ceiling]
        others = self.drawn(whole(each for each in factors if not each.ceiling)) * product(c.slope for c in self.charts)
        self.tails = tails([Factor(others), *capped], self.charts, self.frame)
        self._whole: tuple[Located, list[Expr], list[Expr]] | None = None
        self._guess = frame.middle
        if not (self.tails.concave.others.free or self.tails.concave.fall(0)) and self.never_falls(ONE):
            raise Divergent(1)

    def never_falls(self, g: Expr) -> bool:
        """True only if the weight times g is log-concave, and has no finite mass."""
        concave, others = Curvature().parted(self.tails.weight * g)
        guesses = [self._guess] if g == ONE else self.frame.covariance
        return not others.free and any(
            never_falls(concave, self.variables, [c.ends for c in self.charts], guess) for guess in guesses
        )

    def inherit(self, whole: Located, sources: Mapping[Variable, Expr], targets: Mapping[Variable, Expr]) -> None:
        """Its weight is part of another's, in other variables. What is outside that one's box has little mass."""
        own = [whole.drawn(substitute(chart.inverse, sources)) for chart in self.charts]
        self._whole = whole, own, [self.drawn(substitute(chart.inverse, targets)) for chart in whole.charts]

    def outside(self, g: Expr, tolerance: float) -> Outside:
        if self._whole and g == ONE:
            whole, coordinates, theirs = self._whole
            box, mass, _ = whole.outside(ONE, tolerance)
            sides = [(z, side) for z, side in zip(theirs, box, strict=True) if len(z.free) > 1]
            fences = [fence for z, (low, high) in sides for fence in ((z, high), (-z, -low))]
            within = {x: Interval(arb(low), arb(high)) for x, (low, high) in zip(whole.variables, box, strict=True)}
            spans = (span(each, within) for each in coordinates)
            box = [
                (max(_beyond(each.low, -1), chart.ends[0]), min(_beyond(each.high, 1), chart.ends[1]))
                for each, chart in zip(spans, self.charts, strict=True)
            ]
            if all(-1e120 < low < high < 1e120 for low, high in box):
                return Outside(box, mass, fences)
        return self.tails.outside(g, tolerance)

    def drawn(self, expr: Expr) -> Expr:
        return drawn(pooled(expr), self.charts)


def _beyond(end: arb, way: int) -> float:
    return float(end) + way * (PAD * abs(float(end)) + 1e-300)


def _short(number: float, unit: float) -> float:
    """One near it with few bits."""
    step = 2.0 ** (math.frexp(unit)[1] - 6)
    return round(number / step) * step


def shears(located: Located, first: Variable | None) -> tuple[tuple[int, int, float], ...]:
    """Triples (j, i, m): coordinate j is measured from m times coordinate i, so that cells follow a slanting ridge.

    One with a finite end is not, nor is the `first`. Logarithms and other variables, whose boxes differ so, do not mix.
    """
    is_fixed = [chart.variable == first or chart.ends != (-math.inf, math.inf) for chart in located.charts]
    order, covariance = sorted(range(len(is_fixed)), key=lambda k: not is_fixed[k]), located.frame.covariance
    spread, found = located.frame.spread, []
    correlation = covariance / np.outer(spread, spread)
    for place, j in enumerate(order):
        before = [i for i in order[:place] if located.charts[i].is_logarithmic == located.charts[j].is_logarithmic]
        if before and not is_fixed[j]:
            slopes = np.linalg.lstsq(correlation[np.ix_(before, before)], correlation[before, j])[0]
            if (explained := float(slopes @ correlation[before, j])) > _LEAST_CORRELATION**2:
                unit = math.sqrt(max(1 - explained, 1e-20))
                found += [
                    (j, i, _short(m * spread[j] / spread[i], unit * spread[j] / spread[i]))
                    for i, m in zip(before, slopes, strict=True)
                ]
    return tuple(found)


class Sheared:
    """The coordinates after some shears, which keep volumes."""

    def __init__(self, located: Located, shears: Sequence[tuple[int, int, float]]) -> None:
        self._located, variables, frame = located, located.variables, located.frame
        self._lean = np.zeros((len(variables), len(variables)))
        self._values: dict[Variable, Expr] = {}
        for j, i, slope in shears:
            x, y = variables[j], variables[i]
            self._lean[j, i], self._values[x] = slope, self._values.get(x, x) + self._values.get(y, y) * exactly(slope)
        upright = np.eye(len(variables)) - self._lean
        self.middle: Array = upright @ frame.middle
        self.spread: Array = np.sqrt(
            np.maximum(np.diag(upright @ frame.covariance @ upright.T), 1e-18 * frame.spread**2)
        )

    def __call__(self, expr: Expr) -> Expr:
        return substitute(expr, self._values)

    def mesh(self, along: Along | None = None) -> Mesh:
        located, tails = self._located, self._located.tails
        crude = [] if tails.crude == tails.weight or tails.concave.ties_all else [tails.crude]
        crude += tails.elementary if may_cancel(tails.weight) else []
        frame = Frame(self.middle, np.diag(self.spread**2), located.frame.peak)
        return Mesh(self(tails.weight), list(map(self, crude)), located.variables, frame, along)

    def box(self, box: Box) -> Box:
        """One in these coordinates that holds it."""
        low, high = np.array(box).T
        terms, size = (self._lean * low, self._lean * high), np.maximum(-low, high)
        slack = PAD * (np.abs(self._lean) @ size + size) * self._lean.any(1)
        ends = low - np.maximum(*terms).sum(1) - slack, high - np.minimum(*terms).sum(1) + slack
        return list(zip(ends[0].tolist(), ends[1].tolist(), strict=True))
