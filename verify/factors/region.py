"""The region of highest density, where the density has one peak and the region reaches neither end of its range.

Newton's method only proposes the ends. The proof is in `_enclosed`, and rests on heights and masses at eight points.
"""

from itertools import pairwise

from flint import arb, ctx

from verify.factors.quantiles import Masses, Spot
from verify.factors.slots import NotPlanned, Real
from verify.precision import goal_bits

_MOST_STEPS = 40


def highest_region(masses: Masses, level: Real) -> tuple[arb, arb]:
    """The caller has shown that the density rises and then falls, and is nowhere flat."""
    wanted, margin = masses.total * level, arb(2) ** (2 - goal_bits())
    low, high = masses.rough_quantile((1 - level) / 2), masses.rough_quantile((1 + level) / 2)
    for _ in range(_MOST_STEPS):
        (at_low, rise, gain), (at_high, fall, loss) = _local(low), _local(high)
        gap, lack = (at_high - at_low).mid(), (wanted - masses.below(high) + masses.below(low)).mid()
        # These steps make the log heights meet and the mass right, to first order.
        determinant = rise * loss - fall * gain
        first, second = (gap * loss + lack * fall) / determinant, (gap * gain + lack * rise) / determinant
        if 8 * abs(first * rise).max(abs(second * fall)).mid() < margin:
            return _enclosed(masses, wanted, (low, -margin / abs(rise)), (high, margin / abs(fall)))
        damping = (abs(first) / low.reach).max(abs(second) / high.reach).max(arb(1))
        low, high = masses.settled(low.beside(first / damping)), masses.settled(high.beside(second / damping))
    raise NotPlanned


def _local(spot: Spot) -> tuple[arb, arb, arb]:
    """The log height; and the slopes of that and of the mass below, in the spot's coordinate."""
    step = (spot.reach * arb(2) ** -(ctx.prec // 2)).mid()
    here, there = spot.height, spot.beside(step).height
    return here.log(), ((there / here).log() / step).mid(), (here * spot.stretch).mid()


def _enclosed(masses: Masses, wanted: arb, *ends: tuple[Spot, arb]) -> tuple[arb, arb]:
    """Each end comes with a step outward in x. Four nested intervals are taken, at -2, -1, 1 and 2 such steps.

    The points above any height form an interval. So if the third holds too much, and its ends are higher than the
    fourth's, the region lies within the fourth. If the second holds too little, and its ends are lower than the
    first's, the region holds the first.
    """
    low, high = ([spot.beside(k * step * spot.density.way) for k in (-2, -1, 1, 2)] for spot, step in ends)
    heights = [[spot.height for spot in own] for own in (low, high)]

    def is_above(inner: int, outer: int) -> bool:
        return all(one[inner] > other[outer] for one in heights for other in heights)

    def mass(index: int) -> arb:
        return masses.below(high[index]) - masses.below(low[index])

    in_order = all(a.x < b.x for a, b in pairwise([*low[::-1], *high]))
    if not (in_order and is_above(0, 1) and is_above(2, 3) and mass(1) < wanted < mass(2)):
        raise NotPlanned
    return low[0].x.union(low[3].x), high[0].x.union(high[3].x)
