"""The integrals of one weight, which is free of kinks, against any function. They share their cells and their nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from flint import arb

from verify.algebra.expr import ONE, Expr, Variable, is_positive
from verify.algebra.values import at, ball
from verify.cubature.coordinates import Located, Sheared
from verify.cubature.mesh import Rule
from verify.cubature.pooling import pooled
from verify.errors import Divergent, Undecided
from verify.precision import goal_bits

_LOG_2 = math.log(2)
_SHARE = 4.0  # each cell's error is so many nats below the whole's
_SPARE_BITS = 3  # in the weight's own rules, so that they serve for its moments too
_ROUGH_BITS, _SEARCH_BITS = 34, 11  # of a search's first steps; and beyond the goal, of its last


class Wanted(NamedTuple):
    """So many `bits` of the integral of its modulus, or of a `floor` if that is larger.

    `size` is a bound on the function's modulus.
    """

    bits: int
    floor: arb | None
    size: arb | None

    @property
    def least(self) -> float:
        return -math.inf if self.floor is None else _log(self.floor)


class Integrals:
    def __init__(self, located: Located, shears: Sequence[tuple[int, int, float]]) -> None:
        self._located, self._sheared = located, Sheared(located, shears)
        self._mesh = self._sheared.mesh()
        self._size = located.frame.peak + float(np.log(2.5 * self._sheared.spread).sum())  # the logarithm of its mass
        self._done: dict[Expr, tuple[float, list[Rule], arb, arb]] = {}

    def of(self, g: Expr, wanted: Wanted) -> arb:
        """Of the weight times g, which is in terms of the variables themselves. Raises `Divergent`."""
        bits, least = wanted.bits, wanted.least
        if g == ONE:
            return self._settled(ONE, self._size, bits + _SPARE_BITS, least)[2]
        drawn = pooled(self._located.drawn(g))
        if is_positive(drawn) and self._located.tails.concave.ties_all and self._located.never_falls(drawn):
            raise Divergent(1)
        return self._settled(drawn, self._size + self._typical(self._sheared(drawn)), bits, least, wanted.size)[2]

    def _typical(self, g: Expr) -> float:
        middle, spread = self._sheared.middle, self._sheared.spread
        steps = np.hstack([np.eye(len(middle)), -np.eye(len(middle))]) * 0.71 + 0.11
        ends = np.array([chart.ends for chart in self._located.charts])
        points = np.clip(
            middle[:, None] + spread[:, None] * steps,
            (middle + ends[:, 0])[:, None] / 2,
            (middle + ends[:, 1])[:, None] / 2,
        )
        found = float(self._mesh.bounds(g).at(points)[0].max()) - 1
        return found if math.isfinite(found) else 0

    def _settled(
        self, g: Expr, size: float, bits: int, least: float, most: arb | None = None
    ) -> tuple[list[Rule], arb, arb]:
        """Its rules, what lies outside them, and its value. `size` is a guess at the logarithm of its modulus."""
        sheared, share = self._sheared(g), _SHARE
        cap = math.inf if most is None else _log(most) + 2.0**-20
        if g in self._done and (known := self._done[g])[3].rad() <= arb(max(known[0], least) - bits * _LOG_2 + 1).exp():
            return known[1:]
        bits = _next_rung(bits) if g == ONE and g in self._done else bits
        for _ in range(8):
            wanted = max(size, least) - bits * _LOG_2
            box, outside, fences = self._located.outside(
                g if most is None else ONE, wanted - share - (0 if most is None else cap)
            )
            outside = outside if most is None else (outside * most).upper()
            self._mesh.cover(self._sheared.box(box))
            fences = [(self._sheared(z), limit) for z, limit in fences]
            rules = self._mesh.rules(sheared, wanted - share, bits, cap, fences)
            if (excess := _error(rules) - wanted) > 0.3:  # there are more cells than were reckoned with
                rules = self._mesh.rules(sheared, wanted - (share := share + min(excess, 6) + 0.2), bits, cap, fences)
            values = [self._mesh.value(rule, sheared) for rule in rules]
            value, modulus = sum(values, arb(0, outside)), sum((abs(each.mid()) for each in values), arb(0))
            bounded = float(np.logaddexp(_log(outside), _error(rules)))
            is_seen = modulus > 4 * value.rad() or (not arb(bounded).exp() > value.rad() / 4)
            size = _log(modulus) if is_seen and modulus > 0 else min(size - 20, bounded)
            if bounded <= max(size, least) - (bits - 3) * _LOG_2:
                self._size = size if g == ONE else self._size
                self._done[g] = size, rules, outside, value
                return rules, outside, value
            share += 2 * (bounded > wanted)
        raise Undecided("an integral is too small to be told from zero")

    def between(self, x: Variable, lower: Expr | None, upper: Expr | None, wanted: Wanted) -> arb | None:
        """Of the weight, with a variable that is not sheared cut off. None if that is too little of the whole."""
        axis = self._located.variables.index(x)
        inverse = self._located.charts[axis].inverse
        start, stop = (
            far if end is None else ball(at(inverse, x, end))
            for end, far in ((lower, arb.neg_inf()), (upper, arb.pos_inf()))
        )
        bits, least = wanted.bits, wanted.least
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


def _next_rung(bits: int) -> int:
    """A search asks for a few more bits at each step, and each rise costs all the nodes again. So it takes only two."""
    if bits >= goal_bits():
        return bits
    return _ROUGH_BITS if bits <= _ROUGH_BITS < goal_bits() else goal_bits() + _SEARCH_BITS


def _error(rules: list[Rule]) -> float:
    return float(np.logaddexp.reduce([rule.error for rule in rules]))


def _log(size: arb) -> float:
    return float(size.mid().log()) if size.mid() > 0 else -math.inf
