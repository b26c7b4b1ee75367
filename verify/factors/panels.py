"""Gauss–Legendre panels, marched out from a density's peak until its tails are negligible.

The theorem is that of `analysis.gauss`. Here the factors' own bounds say at once how wide a panel may be and how many
nodes it needs, so no panel is ever computed twice. The search for the peak only steers: mass that it misses still
shows in the bounds, since every point lies in a panel or a tail.
"""

import math
from operator import mul
from typing import NamedTuple

from flint import arb, ctx, fmpq

from verify.analysis.gauss import rule_for
from verify.analysis.patches import gauss_legendre
from verify.bounds.discs import TooWide
from verify.factors.density import Density
from verify.factors.kinds import NIL
from verify.factors.slots import NotPlanned
from verify.precision import check_time

_REACH, _HEIGHT = fmpq(5, 3), fmpq(4, 3)  # the semi-axes of the ellipse with ρ = 3, over a panel's radius
_MOST_TRIALS = 160
_PROBES = (-4, -2, -1, 0, 1, 2, 4)


class Moments(NamedTuple):
    """`values[k]` is the integral of the density times (x - origin)^k."""

    origin: arb
    values: list[arb]


class Panel(NamedTuple):
    """With no nodes it is negligible. `error` bounds that of its mass, and `distance` the |x - origin| in it."""

    centre: arb
    radius: arb
    nodes: int
    error: arb
    distance: arb


def by_panels(density: Density, low: arb, high: arb, degree: int, bits: int) -> Moments:
    """From `low` to `high` in the density's coordinate, which may be infinite."""
    march = _March(density, low, high, degree, bits)
    errors = [NIL] * (degree + 1)
    nodes: list[arb] = []
    weights: list[arb] = []
    for centre, radius, count, error, distance in march.panels:
        errors = [total + error * distance**k for k, total in enumerate(errors)]
        if count:
            points, shares = gauss_legendre(count, ctx.prec)
            nodes += map(centre.__add__, map(radius.__mul__, points))
            weights += map(radius.__mul__, shares)
    for tail in march.tails:
        errors = [total + error for total, error in zip(errors, tail, strict=True)]
    positions = density.positions(nodes)
    terms = list(map(mul, weights, density.values(nodes, positions)))
    offsets = list(map((-march.origin).__add__, positions)) if degree else []
    values = []
    for k, error in enumerate(errors):
        terms = list(map(mul, terms, offsets)) if k else terms
        values.append((sum(terms, NIL) + arb(0, error.abs_upper())) * density.scale)
    if not (values[0].rel_accuracy_bits() > bits - 16 and all(map(arb.is_finite, values))):
        raise NotPlanned
    return Moments(march.origin, values)


class _March:
    """Covers the range with `panels` and `tails`."""

    def __init__(self, density: Density, low: arb, high: arb, degree: int, bits: int) -> None:
        self.density, self.degree = density, degree
        peak, width, top = _peak(density, low, high)
        self.origin, beside = (position.mid() for position in density.positions([peak, peak + width]))
        self.spread = abs(beside - self.origin)
        self.log_tolerance = top + width.log().mid() - (bits + 3) * arb.const_log2()
        self.most_nodes = 12 + bits * 0.4
        self.panels: list[Panel] = []
        self.tails: list[list[arb]] = []
        self.trials = 0
        start, stop, width = self._first(peak, width * 4, low, high)
        self._onward(start, low, -1, width)
        self._onward(stop, high, 1, width)

    def _first(self, peak: arb, radius: arb, low: arb, high: arb) -> tuple[arb, arb, arb]:
        """The ends of the panel about the peak, and its width."""
        while True:
            start, stop = (peak - radius).mid(), (peak + radius).mid()
            start, stop = start if start > low + radius / 4 else low, stop if stop < high - radius / 4 else high
            if self._take(start, stop) is not None:
                return start, stop, 2 * radius
            radius /= 2

    def _onward(self, edge: arb, end: arb, way: int, width: arb) -> None:
        while edge is not end and not self._ends_in_tail(edge, way):
            while True:
                further = (edge + width * way).mid()
                further = further if (end - further) * way > width / 4 else end
                if (count := self._take(*(edge, further)[::way])) is not None:
                    break
                width /= 2
            edge, width = further, width * (3 if count < self.most_nodes * 0.85 else 1.5)

    def _ends_in_tail(self, edge: arb, way: int) -> bool:
        """A bound on all that lies beyond holds also where the range stops short of infinity."""
        try:
            bounds = self.density.tail(edge, way, self.origin, self.degree)
        except TooWide:
            return False
        tolerance = self.log_tolerance.exp()
        if not (bounds[0] < tolerance and bounds[-1] < tolerance * self.spread**self.degree):
            return False
        self.tails.append(bounds)
        return True

    def _take(self, start: arb, stop: arb) -> int | None:
        """Add a panel and return its count of nodes, unless it is too wide."""
        check_time()
        self.trials += 1
        if self.trials > _MOST_TRIALS or not start < stop:
            raise NotPlanned
        centre, radius = (start + stop) / 2, (stop - start) / 2
        ellipse = centre, radius * _REACH, radius * _HEIGHT
        try:
            log_height = self.density.ceiling(*ellipse)
        except TooWide:
            return None
        distance, weight = self.spread, radius
        if self.degree:
            middle, reach, height = self.density.rectangle_of_x(*ellipse)
            distance = abs(middle - self.origin) + reach + height
            weight *= (1 + distance / self.spread) ** self.degree
        shift = (self.log_tolerance - weight.log()).mid()
        if not (excess := log_height - shift) < self.most_nodes * 2.2:  # each node gains 2 log ρ
            return None
        count, error = (0, 2 * excess.exp()) if excess < 0 else rule_for(excess, arb(_REACH), 0)
        self.panels.append(Panel(centre, radius, count, error * shift.exp() * radius, distance))
        return count


def _peak(density: Density, low: arb, high: arb) -> tuple[arb, arb, arb]:
    """A point near a peak, a distance over which the density falls by a modest factor, and the peak's log height."""
    bell = density.in_w.bell
    centre, width = (bell.centre.mid(), (-2 * bell.square).rsqrt().mid()) if bell.is_curved else (NIL, arb(1))
    if (high - low).is_finite():
        width = width.min((high - low) / 8).mid()
    for _ in range(40):
        centre = centre.max(low).min(high).mid()
        steps = [k for k in _PROBES if not k or low < centre + width * k < high]
        points = [centre + width * k for k in steps]
        logs = [abs(value).mid().log() for value in density.values(points, density.positions(points))]
        known = [(value.mid(), k) for value, k in zip(logs, steps, strict=True) if value.is_finite()]
        if len(known) < 2:
            centre, width = (centre + width * max(steps, key=abs) / 3).mid(), width / 2
            continue
        top, best = max(known)
        falls = [(float(top - value), k - best) for value, k in known if 0 < abs(k - best) <= 2]
        centre = (centre + width * best).mid()
        if abs(best) == _PROBES[-1]:
            width *= 4
        elif (steep := max((fall / step**2 for fall, step in falls), default=0.0)) > 4:
            width = (width * max(1 / 8, 1.5 / math.sqrt(steep))).mid()
        elif steep < 0.02 and len(steps) > 4 + (high - low).is_finite():
            width *= 4
        else:
            return centre, (width / math.sqrt(2 * max(steep, 0.1))).mid(), top
    raise NotPlanned
