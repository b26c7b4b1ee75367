"""Products of factors whose integrals are in the textbooks: normal, gamma and beta kernels, over any interval."""

from collections.abc import Callable
from itertools import accumulate
from operator import mul

from flint import arb, arb_poly, fmpq

from verify.algebra.incomplete import lower_beta, lower_gamma, upper_gamma
from verify.algebra.sigmoids import Phi
from verify.factors.density import Density
from verify.factors.kinds import NIL, UNIT, Power
from verify.factors.panels import Moments
from verify.factors.slots import Real

_HIGHEST_DEGREE = 400
_LARGEST_SHAPE = 1 << 20  # past it, a variance would be lost in the difference of two raw moments


def by_formula(density: Density, lower: Real, upper: Real, degree: int) -> Moments | None:
    """For a density in x itself."""
    bell, factors = density.in_x.bell, density.in_x.factors
    if density.general or not all(type(factor) is Power for factor in factors):
        return None
    if bell.is_curved:
        return None if factors else _normal(density, arb(lower), arb(upper), degree)
    return _incomplete(density, lower, upper, degree) or _times_polynomial(density, lower, upper, degree)


def _incomplete(density: Density, lower: Real, upper: Real, degree: int) -> Moments | None:
    bell, factors = density.in_x.bell, density.in_x.factors
    # Each power is of the distance from a root, which must lie to the left (+1) or to the right (-1) of the interval.
    roots: dict[int, fmpq] = {}
    shapes: dict[int, Real] = {1: fmpq(1), -1: fmpq(1)}
    scale = density.scale
    for a, b, power in (factor.exact for factor in factors):
        if not (isinstance(a, fmpq) and isinstance(b, fmpq) and a):
            return None
        side = 1 if a > 0 else -1
        if roots.setdefault(side, -b / a) != -b / a or not (-b / a <= lower if side > 0 else upper <= -b / a):
            return None
        shapes[side], scale = shapes[side] + power, scale * arb(abs(a)) ** arb(power)
    if 1 not in roots or not all(0 < shape < _LARGEST_SHAPE for shape in shapes.values()):
        return None
    origin, orders = roots[1], range(degree + 1)
    if -1 in roots and bell.tilt.is_zero():
        width = roots[-1] - origin
        values = [_beta(arb(shapes[1] + k), arb(shapes[-1]), width, lower - origin, upper - origin) for k in orders]
    elif -1 not in roots and bell.tilt < 0:
        scale *= (bell.tilt * origin).exp()
        values = [_gamma(arb(shapes[1] + k), -bell.tilt, lower - origin, upper - origin) for k in orders]
    else:
        return None
    return Moments(arb(origin), [value * scale for value in values])


def _times_polynomial(density: Density, lower: Real, upper: Real, degree: int) -> Moments | None:
    """A whole beta or gamma kernel times whole powers of other lines, as where a count has a background.

    Such a line is a weighted mean of its values at the ends, so the polynomial's terms are all of one sign.
    """
    tilt, is_beta = density.in_x.bell.tilt, isinstance(upper, fmpq)
    if not isinstance(lower, fmpq) or not (tilt.is_zero() if is_beta else tilt < 0 and upper == arb.pos_inf()):
        return None
    width = upper - lower if is_beta else fmpq(1)
    a, b, polynomial, count, scale = UNIT, UNIT, arb_poly([1]), 0, density.scale * width
    for factor in density.in_x.factors:
        slope, offset, power = factor.exact
        first, last = slope * lower + offset, slope * upper + offset if is_beta else slope
        if first == 0:
            a, scale = a + power, scale * arb(last) ** factor.p
        elif last == 0 and is_beta:
            b, scale = b + power, scale * arb(first) ** factor.p
        elif (
            factor.is_whole and (count := count + (times := int(float(power)))) <= _HIGHEST_DEGREE and first * last > 0
        ):
            polynomial *= arb_poly([first, last]) ** times
        else:
            return None
    if not (0 < a < _LARGEST_SHAPE and 0 < b < _LARGEST_SHAPE):
        return None
    # The integrals of the terms, each from the one before.
    b += count
    if is_beta:
        whole = (a.lgamma() + b.lgamma() - (a + b).lgamma()).exp()
    else:
        whole = (a.lgamma() - a * (-tilt).log() + tilt * lower).exp()
    values = []
    for _ in range(degree + 1):
        ratios = ((a + k) / (b - (k + 1) if is_beta else -tilt) for k in range(count))
        values.append(sum(map(mul, polynomial.coeffs(), accumulate(ratios, mul, initial=whole * scale)), NIL))
        whole, a = whole * a * width / (a + b if is_beta else -tilt), a + 1
    return Moments(arb(lower), values)


def _between(below: Callable[[Real], arb], above: Callable[[Real], arb], start: Real, stop: Real) -> arb:
    """The smaller tails are the ones to subtract."""
    return above(start) - above(stop) if (first := below(start)) > 0.5 else below(stop) - first


def _beta(a: arb, b: arb, width: fmpq, start: Real, stop: Real) -> arb:
    def below(x: Real) -> arb:
        return arb(x == width) if x in (0, width) else lower_beta(a, b, arb(x / width))

    def above(x: Real) -> arb:
        return arb(0) if x == width else lower_beta(b, a, arb(1 - x / width))

    whole = (a.lgamma() + b.lgamma() - (a + b).lgamma()).exp() * arb(width) ** (a + b - 1)
    return whole * _between(below, above, start, stop)


def _gamma(a: arb, rate: arb, start: Real, stop: Real) -> arb:
    def below(x: Real) -> arb:
        return arb(0) if x == 0 else lower_gamma(a, rate * x) if arb(x).is_finite() else arb(1)

    def above(x: Real) -> arb:
        return upper_gamma(a, rate * x) if arb(x).is_finite() else arb(0)

    return (a.lgamma() - a * rate.log()).exp() * _between(below, above, start, stop)


def _normal(density: Density, low: arb, high: arb, degree: int) -> Moments:
    """In z, the integral of z^k φ is k - 1 times that of z^(k - 2) φ, less the change in z^(k - 1) φ."""
    bell = density.in_x.bell
    sd = (-2 * bell.square).rsqrt()
    ends = [((end - bell.centre) / sd, way) for end, way in ((low, 1), (high, -1)) if end.is_finite()]
    side = -1 if ends and ends[0][0] > 0 else 1  # the small tails are the ones to subtract
    mass = sum((-way * side * Phi.ball(z * side) for z, way in ends), arb(not (high if side > 0 else low).is_finite()))
    found = [mass * (2 * arb.pi()).sqrt()]
    for k in range(1, degree + 1):
        change = sum((way * (-z * z / 2).exp() * (z ** (k - 1) if k > 1 else 1) for z, way in ends), arb(0))
        found.append(change + (k - 1) * found[k - 2])
    return Moments(bell.centre, [value * sd ** (k + 1) * density.scale for k, value in enumerate(found)])
