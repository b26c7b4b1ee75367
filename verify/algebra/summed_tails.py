"""Distribution functions as sums with a bounded remainder.

They make tables quick. Each is NaN where its sum would be long, and the density is then integrated instead.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from flint import arb

from verify.algebra.expr import Function
from verify.algebra.incomplete import lower_beta, lower_gamma, upper_beta, upper_gamma
from verify.algebra.noncentral import in_noncentrality
from verify.algebra.normal import cdf
from verify.algebra.ranges import upper_tail
from verify.algebra.sums import depth, geometric_rest, until_negligible

_MOST_TERMS = 400_000
_BATCH = 8


class _Ladder(NamedTuple):
    """Tails whose shape rises by 1 with j. The lower one falls by `step(j)`, and the upper one rises by as much.

    `ratio(j)` is step(j + 1)/step(j). From any j on, it stays below the greater of 1 and its value there.
    """

    tail: Callable[[int, bool], arb]
    step: Callable[[int], arb]
    ratio: Callable[[int], arb]


def _gamma_ladder(a: arb, z: arb) -> _Ladder:
    return _Ladder(
        lambda j, upper: (upper_gamma if upper else lower_gamma)(a + j, z),
        lambda j: ((a + j) * z.log() - z - (a + (j + 1)).lgamma()).exp(),
        lambda j: z / (a + (j + 1)),
    )


def _beta_ladder(a: arb, b: arb, odds: arb) -> _Ladder:
    """The point is given by its odds, so that its distance from 1 keeps its digits."""
    x, both = odds / (1 + odds), a + b

    def tail(j: int, upper: bool) -> arb:
        if odds > 1:
            return (lower_beta if upper else upper_beta)(b, a + j, 1 / (1 + odds))
        return (upper_beta if upper else lower_beta)(a + j, b, x)

    def step(j: int) -> arb:
        complete = (both + j).lgamma() - (a + (j + 1)).lgamma() - b.lgamma()
        return (complete - (a + j) * (1 / odds).log1p() - b * odds.log1p()).exp()

    return _Ladder(tail, step, lambda j: x * (both + j) / (a + (j + 1)))


def _mixture(ladder: _Ladder, mean: arb, upper: bool, offset: float = 0) -> arb:
    """Σ exp(-μ) μ^k/Γ(k + 1) × tail(j), where k = j + offset.

    It runs in the direction in which the tails grow, so that nothing is subtracted. The terms before its start have
    smaller tails than the first, and weights that fall geometrically.
    """
    if mean.is_zero():
        return arb(0) if offset else ladder.tail(0, upper)
    if not 0 < mean < _MOST_TERMS**2 / (16 * depth()):
        return arb.nan()
    reach = math.sqrt(2 * depth() * float(mean))
    start = max(0, int(float(mean) - reach)) if upper else int(float(mean) + reach + depth() / 2)
    weight = ((start + offset) * mean.log() - mean - arb(start + offset + 1).lgamma()).exp()
    tail = ladder.tail(start, upper)
    before = geometric_rest(weight * tail, (start + offset) / mean if upper else mean / (start + offset + 1))
    total = weight * tail + (arb(0, before.upper()) if start else 0)

    def upward(weight: arb, tail: arb, step: arb) -> Iterator[tuple[arb, arb]]:
        for first in range(start, start + _MOST_TERMS, _BATCH):
            part = arb(0)
            for j in range(first, first + _BATCH):
                tail, step, weight = tail + step, step * ladder.ratio(j), weight * mean / (j + offset + 1)
                part += weight * tail
            # A tail n places on is at most 1, and at most this one plus n steps that have each grown by `growth`.
            fall, growth = mean / (j + offset + 2), ladder.ratio(j + 1).max(arb(1))
            rest = geometric_rest(weight, fall)
            if fall * growth < 1:
                rest = rest.min(rest * tail + weight * step * fall / (1 - fall * growth) ** 2)
            yield part, rest

    def downward(weight: arb, tail: arb, step: arb) -> Iterator[tuple[arb, arb]]:
        for first in range(start, max(0, start - _MOST_TERMS), -_BATCH):
            part = arb(0)
            for j in range(first, max(first - _BATCH, 0), -1):
                step, weight = step / ladder.ratio(j - 1), weight * (j + offset) / mean
                tail += step
                part += weight * tail
            yield part, geometric_rest(weight, (j - 1 + offset) / mean) if j > 1 else arb(0)

    return until_negligible((upward if upper else downward)(weight, tail, ladder.step(start)), total)


def _noncentral_t(df: arb, t: arb, ncp: arb) -> arb:
    """P(T ≤ t). Expanding exp(ncp × z) in the normal density gives a mixture of beta tails for each parity."""
    if t.is_zero():
        return cdf(-ncp)
    if not (t > 0 or t < 0) or not (ncp > 0 or ncp < 0 or ncp.is_zero()):
        return arb.nan()
    even, odd = (
        _mixture(_beta_ladder(arb(0.5 + offset), df / 2, t * t / df), ncp * ncp / 2, t < 0, offset)
        for offset in (0, 0.5)
    )
    half = (even + odd if t * ncp > 0 else even - odd) / 2
    return half if t < 0 else cdf(-ncp) + half


def _owens_t(h: arb, a: arb) -> arb:
    """∫ exp(-h² (1 + x²)/2)/(2π (1 + x²)) dx from 0 to a. For |a| ≤ 1 it is a series in p = a²/(1 + a²):

    a/(2π (1 + a²)) Σ (2k)!!/(2k + 1)!! p^k Q(k + 1, h² (1 + a²)/2), where Q is the upper gamma tail.
    """
    if a < 0:
        return -_owens_t(h, -a)
    if a > 1:
        near, far = cdf(-abs(h)), cdf(-abs(a * h))
        return (near + far) / 2 - near * far - _owens_t(a * h, 1 / a)
    p, z = a * a / (1 + a * a), h * h * (1 + a * a) / 2
    if not z < _MOST_TERMS / 4:
        return arb.nan()

    def parts(weight: arb, tail: arb, step: arb) -> Iterator[tuple[arb, arb]]:
        for first in range(1, _MOST_TERMS, _BATCH):
            part = arb(0)
            for k in range(first, first + _BATCH):
                weight, step = weight * p * (2 * k) / (2 * k + 1), step * z / k
                tail += step
                part += weight * tail
            yield part, geometric_rest(weight, p)

    start = (-z).exp()
    return a / (2 * arb.pi() * (1 + a * a)) * until_negligible(parts(arb(1), start, start), start)


def _von_mises(kappa: arb, angle: arb) -> arb:
    """The mass from -π to the angle, by the Fourier series whose coefficients are I_j(κ)/I_0(κ).

    The ratios r_j = I_j/I_(j-1) are 1/(2j/κ + r_(j+1)). They fall from below 1, so any Σ I_(j+n)/I_j over n is at most
    Σ I_n/I_0. That is less than the reciprocal of the greatest mass of a law with variance κ: by Chebyshev, 6√κ + 2.
    """
    even = (angle + arb.pi()) / (2 * arb.pi())
    if kappa.is_zero() or not 1e-300 < kappa < 1e7:
        return even if kappa.is_zero() else arb.nan()
    last, fallen, size = 0, 0.0, float(kappa)
    while fallen < depth():
        last += 1
        fallen += math.asinh(last / size)
    ratio, total, unit = arb(0.5, 0.5), arb(0, (6 * kappa.sqrt() + 2).upper()), 2 / kappa
    for j in range(last, 0, -1):
        ratio = 1 / (unit * j + ratio)
        total = ratio * (total + (angle * j).sin() / j)
    return even + total / arb.pi()


SUMMED = [
    in_noncentrality("noncentral_gamma", lambda a, z, mean: _mixture(_gamma_ladder(a, z), mean, False), -1),
    in_noncentrality("noncentral_gamma_upper", lambda a, z, mean: _mixture(_gamma_ladder(a, z), mean, True), 1),
    in_noncentrality("noncentral_beta", lambda a, b, odds, mean: _mixture(_beta_ladder(a, b, odds), mean, False), -1),
    in_noncentrality("noncentral_beta_upper", lambda a, b, w, mean: _mixture(_beta_ladder(a, b, w), mean, True), 1),
    in_noncentrality("noncentral_t", _noncentral_t, -1, is_shift=True),
    Function("studentized_range_upper", upper_tail),
    Function("owens_t", _owens_t),
    Function("von_mises", _von_mises),
]
