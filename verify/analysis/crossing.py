"""Enclosing the one point where a function changes sign.

The secant method only proposes points. The result is always two points at which the function's
sign is certain, so it is sound however the search behaves.
"""

from collections.abc import Callable

from flint import arb, ctx

from verify.algebra.expr import INF, NEG_INF, ZERO, Ball, Expr, Variable, cite
from verify.algebra.rewrite import substitute
from verify.algebra.values import ball
from verify.errors import Undecided
from verify.precision import check_time, goal_bits
from verify.proof import CHOSEN, Proof, Theorem

# Takes a point and the bits of accuracy that are wanted there; negative before the crossing, positive after.
Rising = Callable[[arb, int], arb]
_FIRST_BITS = 20
_FURTHEST = 2.0**80
UNKNOWN_SIGN = Ball(arb(0, 1), CHOSEN)  # what a function may answer where it cannot tell


def _signed(f: Rising, point: arb, bits: int) -> arb:
    """f at the point, made more accurate until its sign is certain or no more can be had."""
    check_time()
    value = f(point, min(bits, goal_bits()))
    while not (value > 0 or value < 0) and bits < goal_bits():
        bits *= 3
        value = f(point, min(bits, goal_bits()))
    return value


def crossing_between(
    f: Rising, low: arb, high: arb, at_low: arb | None = None, at_high: arb | None = None, unit: arb | None = None
) -> arb:
    """A ball that holds the crossing, which the caller knows to lie between the exact points `low` and `high`.

    Its accuracy is relative to `unit`, which is their distance unless it is given.
    """
    unit = high - low if unit is None else unit
    before = low, f(low, _FIRST_BITS) if at_low is None else at_low
    last = high, f(high, _FIRST_BITS) if at_high is None else at_high
    steps = [2 * (high - low)] * 2
    while True:
        point = (last[0] - last[1].mid() * (last[0] - before[0]) / (last[1] - before[1]).mid()).mid()
        step = abs(point - last[0])
        size = unit.min(arb(1)).max(abs(last[0]) * 2.0**-16)
        resolution = (size * arb(2) ** -goal_bits()).max(abs(last[0]) * arb(2) ** (4 - ctx.prec)).upper()
        if step < resolution and (tight := _pinch(f, point, resolution, low, high, tries=1)) is not None:
            return tight
        if not (low < point < high and 2 * step < steps[-2] and step > resolution):
            point = ((low + high) / 2).mid()
            step = (high - low) / 2
            if step < resolution:
                return low.union(high)
        steps.append(step)
        value = _signed(f, point, _FIRST_BITS - 3 * min(0, _log2(step / size)))
        if value > 0:
            high = point
        elif value < 0:
            low = point
        else:
            return _pinch(f, point, resolution, low, high, tries=12) or low.union(high)
        before, last = last, (point, value)


def _log2(value: arb) -> int:
    mantissa, exponent = value.mid().man_exp()
    return int(exponent + mantissa.bit_length())


def _pinch(f: Rising, point: arb, margin: arb, low: arb, high: arb, tries: int) -> arb | None:
    for attempt in range(tries):
        left, right = (point - margin).lower(), (point + margin).upper()
        if (left <= low or f(left, goal_bits() + 8) < 0) and (right >= high or f(right, goal_bits() + 8) > 0):
            return left.max(low).union(right.min(high))
        margin *= 4 << (attempt * attempt // 2)
    return None


def crossing_near(f: Rising, start: arb, step: arb) -> arb:
    """The same on the whole line, searching outward from `start`."""
    point, value = start, _signed(f, start, _FIRST_BITS)
    if not (value > 0 or value < 0):
        tight = _pinch(f, start, arb(2) ** -goal_bits() * (1 + abs(start)), arb.neg_inf(), arb.pos_inf(), tries=12)
        if tight is None:
            raise Undecided("a function's sign could not be told")
        return tight
    step = step if value < 0 else -step
    while abs(step) < _FURTHEST:
        further = (point + step).mid()
        there = _signed(f, further, _FIRST_BITS)
        if there > 0 if value < 0 else there < 0:
            ends = sorted([(point, value), (further, there)], key=lambda pair: pair[0])
            return crossing_between(f, ends[0][0], ends[1][0], ends[0][1], ends[1][1], arb(1))
        if there > 0 or there < 0:
            point, value = further, there
        step *= 2 if abs(step) >= 0.25 else (1 / abs(step)).sqrt().mid()
    raise Undecided("no crossing was found")


def proven_crossing(f: Callable[[arb, int], Expr], start: arb, step: arb, theorem: Theorem) -> Ball:
    """`crossing_near`, resting on `theorem` and on whatever the values of f rest on."""
    used = {theorem}

    def rising(point: arb, bits: int) -> arb:
        value = f(point, bits)
        used.update(value.proof)
        return ball(value)

    return Ball(crossing_near(rising, start, step), frozenset(used))


def value_at(expr: Expr, x: Variable, point: Expr) -> arb:
    """In plain balls if that loses nothing; else with the point written in, which keeps its distance from an end."""
    value = ball(expr, ball(point))
    return value if value.rel_accuracy_bits() > ctx.prec - 24 else ball(substitute(expr, {x: point}))


class Line:
    """An open interval drawn on the whole line, so that a point next to either end keeps its distance from it."""

    def __init__(self, lower: Expr, upper: Expr) -> None:
        # An end that is only enclosed would blur every point, so the line stops just short of it.
        self.lower = Ball(ball(lower).upper(), lower.proof) if lower.inexact else lower
        self.upper = Ball(ball(upper).lower(), upper.proof) if upper.inexact else upper
        self._last, self._step = arb(0), arb(1)

    def _distance(self, value: arb, v: arb, proof: Proof) -> Expr:
        return Ball(value, proof)

    def point(self, v: arb, proof: Proof = CHOSEN) -> Expr:
        if self.lower is NEG_INF and self.upper is INF:
            if v.is_zero():  # where a tail's formula may be at the very edge of its domain
                return cite(ZERO, proof)
            return self._distance(v.sinh(), v, proof)
        if self.lower is NEG_INF:
            return self.upper - self._distance((-v).exp(), v, proof)
        if self.upper is INF:
            return self.lower + self._distance(v.exp(), v, proof)
        near = self._distance(ball(self.upper - self.lower) / (1 + (v if v.mid() > 0 else -v).exp()), v, proof)
        return self.upper - near if v.mid() > 0 else self.lower + near

    def crossing(self, f: Callable[[Expr, int], Expr], theorem: Theorem) -> Expr:
        """Where f rises through zero, as by `theorem` it does once. A second search starts from the first's answer."""
        crossing = proven_crossing(lambda v, bits: f(self.point(v), bits), self._last, self._step, theorem)
        found = crossing.value
        moved = abs(found.mid() - self._last).max(arb(2) ** (16 - ctx.prec) * (1 + abs(self._last)))
        self._last, self._step = found.mid(), moved.min(arb(1)).mid()
        return self.point(found, crossing.proof)

    def rough_crossing(self, f: Callable[[Expr], arb], tolerance: arb) -> arb:
        """A coordinate at which f is merely small."""
        low, high = arb(-1), arb(1)
        while f(self.point(low)) > 0 and low > -_FURTHEST:
            low, high = 2 * low, low
        while f(self.point(high)) < 0 and high < _FURTHEST:
            low, high = high, 2 * high
        for _ in range(ctx.prec):
            middle = ((low + high) / 2).mid()
            if abs(value := f(self.point(middle))) < tolerance:
                break
            low, high = (low, middle) if value > 0 else (middle, high)
        return middle
