"""Gauss–Legendre panels over all of a density that is not negligible.

The theorem is that of `analysis.gauss`. Here the factors' own bounds say at once how many nodes a panel needs, so none
is ever computed twice. The peak and the obstacles only steer: mass that they miss still shows in the bounds, since
every point lies in a panel or a tail.
"""

import math
from itertools import chain, islice, pairwise
from operator import mul
from typing import NamedTuple

from flint import arb, arb_poly, ctx

from verify.analysis.gauss import error_of
from verify.analysis.patches import gauss_legendre
from verify.bounds.discs import TooWide
from verify.factors.density import Density
from verify.factors.kinds import NIL, UNIT, Obstacle
from verify.factors.slots import NotPlanned
from verify.precision import check_time, working_precision

_MOST_TRIALS = 600
_DEAR = 200  # nats, beyond which a rule costs far more than the values at its nodes, and so one serves all panels
_FEW_GUARD_BITS = 12
_PROBES = (-4, -2, -1, 0, 1, 2, 4)
_CLEARANCE = 0.92  # of the way to an obstacle


class Moments(NamedTuple):
    """`values[k]` is the integral of the density times (x - origin)^k."""

    origin: arb
    values: list[arb]


class Fitted(NamedTuple):
    """The density's logarithm is at most `log_height` in the ellipse whose semi-axes add up to `rho` radii."""

    centre: arb
    radius: arb
    nodes: int
    rho: arb
    log_height: arb


def by_panels(density: Density, low: arb, high: arb, degree: int, bits: int) -> Moments:
    """From `low` to `high` in the density's coordinate, which may be infinite."""
    cover = Cover(density, low, high, degree, bits)
    with working_precision(lean := _lean_precision(density, bits)):
        sums = gauss_sums(density, cover.panels, cover.origin, degree)
    if lean < ctx.prec and sum((each[0] for each in sums), NIL).rel_accuracy_bits() < bits - 4:
        sums = gauss_sums(density, cover.panels, cover.origin, degree)
    values = [sum((each[k] for each in sums), arb(0, error.abs_upper())) for k, error in enumerate(cover.errors)]
    if not (values[0].rel_accuracy_bits() > bits - 16 and all(map(arb.is_finite, values))):
        raise NotPlanned
    return Moments(cover.origin, [value * density.scale for value in values])


def _lean_precision(density: Density, bits: int) -> int:
    """A few factors seldom need all the guard bits, and Arb is quicker by a third with a machine word less."""
    return min(math.ceil((bits + _FEW_GUARD_BITS) / 64) * 64, ctx.prec) if len(density.parts) < 8 else ctx.prec


def gauss_sums(density: Density, panels: list[Fitted], origin: arb = NIL, degree: int = 0) -> list[list[arb]]:
    """The rule's values for the moments on each panel, without their errors or the density's scale."""
    rules = [gauss_legendre(panel.nodes, ctx.prec) for panel in panels]
    nodes: list[arb] = []
    for (centre, radius, *_), (points, _) in zip(panels, rules, strict=True):
        half = list(map(radius.__mul__, points[::2]))  # the nodes come in pairs
        nodes += chain.from_iterable(zip(map(centre.__add__, half), map(centre.__sub__, half), strict=True))
    positions = density.positions(nodes)
    heights, offsets = iter(density.values(nodes, positions)), iter(positions)
    sums = []
    for panel, (_, weights) in zip(panels, rules, strict=True):
        terms = [list(map(mul, weights, heights))]
        distances = list(map((-origin).__add__, islice(offsets, panel.nodes))) if degree else []
        for _ in range(degree):
            terms.append(list(map(mul, terms[-1], distances)))
        sums.append([arb_poly(each)(UNIT) * panel.radius for each in terms])  # FLINT adds faster than `sum` does
    return sums


class Cover:
    """`errors[k]` bounds all that the `panels` leave out of the kth moment about `origin`, or get wrong in it."""

    def __init__(self, density: Density, low: arb, high: arb, degree: int, bits: int) -> None:
        self.density, self.degree = density, degree
        try:
            self._lay_out(low, high, bits)
        except ArithmeticError:  # the steering is in doubles
            raise NotPlanned from None

    def _lay_out(self, low: arb, high: arb, bits: int) -> None:
        density, degree = self.density, self.degree
        self.obstacles = density.obstacles()
        self.peak, width, top = _peak(density, low, high, self.obstacles)
        self.origin, beside = (position.mid() for position in density.positions([self.peak, self.peak + width]))
        self.width, self.spread = float(width), abs(beside - self.origin)
        self.nats = (bits + 2) * math.log(2)
        self.log_tolerance = (top + width.log() - self.nats).mid()
        self.panels: list[Fitted] = []
        self.errors = [NIL] * (degree + 1)
        self.trials = 0
        if not 1e-280 < self.width < 1e280:
            raise NotPlanned
        pending = [(self._edge(low, -1), self._edge(high, 1))]
        while pending:
            pending += pairwise(self._take(*pending.pop()))
        if self.nats > _DEAR:  # more nodes only lower a panel's error
            longest = max((panel.nodes for panel in self.panels), default=0)
            self.panels = [
                panel._replace(nodes=longest) if 3 * panel.nodes > longest else panel for panel in self.panels
            ]

    def _count(self) -> None:
        check_time()
        self.trials += 1
        if self.trials > _MOST_TRIALS:
            raise NotPlanned

    def _edge(self, end: arb, way: int) -> arb:
        """The end; or a point before it, beyond which all the way to infinity is negligible."""
        distance, near, far = self.width * math.sqrt(2 * self.nats), (self.width, 0.5), None
        edge, bounds = end, [NIL] * (self.degree + 1)
        while (end - (point := (self.peak + distance * way).mid())) * way > 0:
            fall, found = self._fall(point, way)
            before = near
            if fall > self.nats:
                edge, bounds, far = point, found, (distance, fall)
            else:
                near = distance, max(fall, 0.5)
            if far and (far[1] < 1.4 * self.nats or far[0] < 1.15 * near[0]):
                break
            distance = _next_distance(*((near, far) if far else (before, near)), 1.1 * self.nats)
        self.errors = [total + bound for total, bound in zip(self.errors, bounds, strict=True)]
        return edge

    def _fall(self, point: arb, way: int) -> tuple[float, list[arb]]:
        """By how many nats the tail beyond a point is below the peak's mass, and the bounds on that tail."""
        self._count()
        try:
            bounds = self.density.tail(point, way, self.origin, self.degree)
        except TooWide:
            return 0.0, []
        size = bounds[0].max(bounds[-1] / self.spread**self.degree).upper()
        if not size.is_finite():
            return 0.0, []
        return (1e200 if size.is_zero() else min(self.nats - float(size.log() - self.log_tolerance), 1e200)), bounds

    def _take(self, start: arb, stop: arb) -> list[arb]:
        """Add the panel; or else return points, from `start` to `stop`, at which to cut it."""
        self._count()
        if not start < stop:
            raise NotPlanned
        centre, radius = (start + stop) / 2, (stop - start) / 2
        middle, half = float(centre), float(radius)
        height, hindrance = max(8 * self.width, 0.8 * half), None
        for obstacle in self.obstacles:
            if (room := _room(obstacle, middle, half)) < height:
                height, hindrance = room, obstacle
        most = 12 + (self.nats * 0.95 if self.nats < _DEAR else max(_DEAR * 0.95, self.nats * 0.4))
        at_peak = start <= self.peak <= stop
        while height > half * (0.5 if at_peak else 0.2):
            if not (shrink := self._fit(centre, radius, min(height / half, 1e6), most)):
                return []
            height = min(height, 8 * half) * shrink
        place, scale = (
            hindrance[:2] if hindrance and math.isfinite(hindrance.place) else (float(self.peak), 4 * self.width)
        )
        # Panels are graded geometrically away from that place.
        scale = max(scale, abs(middle - place) * 1e-9, half * 1e-30)
        first, last = (math.asinh((middle + side * half - place) / scale) for side in (-1, 1))
        count = max(2, math.ceil((last - first) / 2.4))
        cuts = (arb(place + scale * math.sinh(first + (last - first) * k / count)) for k in range(1, count))
        return [start, *([cut for cut in cuts if start < cut < stop] or [centre.mid()]), stop]

    def _fit(self, centre: arb, radius: arb, minor: float, most: float) -> float:
        """Add the panel if `most` nodes will do, by the ellipse whose semi-minor axis is `minor` radii, and return 0.

        Otherwise return the factor by which a flatter ellipse should be tried.
        """
        self._count()
        rho = arb(minor + math.hypot(1, minor))
        ellipse = centre, radius * (rho + 1 / rho) / 2, radius * (rho - 1 / rho) / 2
        try:
            log_height = self.density.ceiling(*ellipse)
        except TooWide:
            return 0.5
        distance, weight = UNIT, radius
        if self.degree:
            middle, reach, height = self.density.rectangle_of_x(*ellipse)
            distance = abs(middle - self.origin) + reach + height
            weight *= (1 + distance / self.spread) ** self.degree
        excess = float(log_height + weight.log() - self.log_tolerance)
        if not (needed := 1 + (excess + 1) / (2 * math.asinh(minor))) < most:
            return min(max(math.sqrt(0.6 * self.nats / max(excess - self.nats, 1)), 0.3), 0.6)
        if excess < 0:
            error = 2 * log_height.exp() * radius
        else:
            step = max(4, 1 << max(0, int(needed).bit_length() - 5))  # so that rules are used again
            self.panels.append(Fitted(centre, radius, count := math.ceil(needed / step) * step, rho, log_height))
            error = error_of(count, log_height, rho) * radius
        self.errors = [total + error * distance**k for k, total in enumerate(self.errors)]
        return 0


def _next_distance(first: tuple[float, float], second: tuple[float, float], wanted: float) -> float:
    """Given two distances with their falls, where the fall may be as `wanted`. It is taken to be a power."""
    ratio, gain = second[0] / first[0], math.log(second[1] / first[1])
    if second[1] > wanted:
        return float(first[0] * ratio ** min(max(math.log(wanted / first[1]) / gain, 0.3), 0.9))
    if second[0] > 1e250:
        raise NotPlanned
    rate = max(gain / math.log(ratio), 0.1) if gain > 0 and ratio > 1 else 0
    return float(second[0] * (min(64, (wanted / second[1]) ** (1 / rate)) if rate else 4))


def _room(obstacle: Obstacle, centre: float, radius: float) -> float:
    """The greatest height of an ellipse about the panel whose box passes beside the obstacle, or under it."""
    place, height, wall = obstacle
    gap = (place - centre) * wall if wall else abs(place - centre)
    return _CLEARANCE * max(height, math.sqrt((gap - radius) * (gap + radius)) if gap > radius else 0.0)


def _peak(density: Density, low: arb, high: arb, obstacles: list[Obstacle]) -> tuple[arb, arb, arb]:
    """A point near a peak, a distance over which the density falls by a modest factor, and the peak's log height."""
    bell = density.in_w.bell
    centre, width = (bell.centre.mid(), (-2 * bell.square).rsqrt().mid()) if bell.is_curved else (NIL, arb(1))
    if (high - low).is_finite():
        width = width.min((high - low) / 8).mid()
    if obstacles and 2 * float(width) < abs((place := obstacles[len(obstacles) // 2].place) - float(centre)) < math.inf:
        # The bell's centre takes in the other factors' tilts, and may be far off. An obstacle marks where they bend.
        starts = [start.max(low).min(high).mid() for start in (centre, arb(place))]
        own, other = _log_heights(density, starts)
        centre = starts[other > own]
    for _ in range(40):
        centre = centre.max(low).min(high).mid()
        first, last = float((low - centre).mid() / width), float((high - centre).mid() / width)
        steps = [k for k in _PROBES if not k or first < k < last]
        logs = _log_heights(density, [centre + width * k for k in steps])
        known = [(value, k) for value, k in zip(logs, steps, strict=True) if abs(value) < 1e300]
        if len(known) < 2:
            centre, width = (centre + width * max(steps, key=abs) / 3).mid(), width / 2
            continue
        top, best = max(known)
        falls = [(top - value, k - best) for value, k in known if 0 < abs(k - best) <= 2]
        centre = (centre + width * best).mid()
        if abs(best) == _PROBES[-1]:
            width *= 4
        elif (steep := max((fall / step**2 for fall, step in falls), default=0.0)) > 6:
            width = (width * max(1 / 8, 1 / math.sqrt(steep))).mid()
        elif steep < 0.02 and len(steps) > 4 + (high - low).is_finite():
            width *= 4
        else:
            return centre, (width / math.sqrt(2 * max(steep, 0.1))).mid(), arb(top)
    raise NotPlanned


def _log_heights(density: Density, points: list[arb]) -> list[float]:
    return [float(abs(value).mid().log()) for value in density.values(points, density.positions(points))]
