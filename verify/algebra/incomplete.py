"""Regularised incomplete gamma and beta functions, with relative accuracy for any parameters.

The tail that lies away from the mean is summed as a series, or integrated where the series would be long. The other
is 1 minus it. Each function is monotone in every argument, so where balls lose accuracy, their corners are used.
"""

from collections.abc import Callable, Sequence

from flint import acb, arb, ctx

from verify.precision import check_time, working_precision

_LONGEST_SERIES = 12  # terms for each bit of precision; past that, quadrature is cheaper
_BITS_TO_LOSE = 32
_MODERATE = 256


def _series(ratio: Callable[[int], arb], limit: arb) -> arb:
    """1 + r(0) + r(0) r(1) + ..., where r is positive and moves monotonically toward `limit` < 1."""
    total, term, n = arb(1), arb(1), 0
    tolerance = arb(2) ** -ctx.prec
    while total.is_finite():
        check_time()
        for k in range(n, n + 16):
            term *= ratio(k)
            total += term
        n += 16
        largest = ratio(n).max(limit)
        if largest < 1 and (rest := (term * largest / (1 - largest)).upper()) < tolerance * total.upper():
            return total + arb(0, rest)
    return total


def _by_parts(ratio: Callable[[int], arb]) -> arb | None:
    """The same sum from integration by parts, or None if it stops gaining too soon. r falls, and turns negative.

    Once r(n) ≤ 0, the integral that is left is at most its own first term. So before then it is at most the
    geometric series with ratio r(n).
    """
    total, term, n = arb(0), arb(1), 0
    tolerance = arb(2) ** -ctx.prec
    while abs(step := ratio(n)) < 1:
        check_time()
        if (rest := (abs(term) / (1 - step.max(arb(0)))).upper()) < tolerance * total:
            return total + arb(0, rest)
        for k in range(n, n + 8):
            total += term
            term *= ratio(k)
        n += 8
    return None


def _by_quadrature(slope: arb, curvature: arb, bend: Callable[[acb], acb]) -> arb | None:
    """The integral of exp(-slope t - bend(t)) over t > 0, or None if a series would be short.

    `bend` is convex and zero at 0. On the disc |t| < 1/4 it is analytic, and within curvature |t|³ of curvature t²/2.
    """
    if not curvature > _LONGEST_SERIES**2 * ctx.prec // 2:
        return None
    depth = ctx.prec * 4 // 5
    end = (2 * depth / ((slope * slope + 2 * depth * curvature).sqrt() + slope)).mid()
    if not (0 < end < 0.125 and curvature * end > _LONGEST_SERIES * ctx.prec):
        return None

    def integrand(u: acb, only_a_bound: bool) -> acb:
        t = u * end
        if not only_a_bound:
            return (-slope * t - bend(t)).exp()
        error = arb(0, (curvature * t.abs_upper() ** 3).upper())
        return (-slope * t - curvature * t * t / 2 + acb(error, error)).exp() if abs(t) < 0.25 else acb(arb.nan())

    check_time()
    tolerance = arb(2) ** -ctx.prec
    with working_precision(ctx.prec + 8 + int(float((curvature * end).log_base(2)))):  # `bend` is a small difference
        fall = slope * end + bend(acb(end)).real
        body = acb.integral(integrand, 0, 1, rel_tol=tolerance, abs_tol=tolerance).real
    # Past the end, a concave exponent lies below its chord from the origin.
    return end * (body + arb(0, ((-fall).exp() / fall).upper())) if fall > 0 else None


def _gamma(a: arb, z: arb, upper: bool) -> arb:
    """In t = ±log(x/z), the density is its value at z times exp(±a t - z (exp(±t) - 1))."""
    if z.is_zero():
        return arb(int(upper))
    first = (a * z.log() - z - (a + 1).lgamma()).exp()
    beyond = z > a + 1
    way = 1 if beyond else -1
    tail = _by_quadrature(way * (z - a), z, lambda t: z * ((way * t).expm1() - way * t))
    if tail is None and beyond and (parts := _by_parts(lambda n: (a - (n + 1)) / z)) is not None:
        tail = parts / z
    if tail is not None:
        return first * a * tail if upper == beyond else 1 - first * a * tail
    lower = first * _gamma_series(a, z)
    return 1 - lower if upper else lower


def _gamma_series(a: arb, z: arb) -> arb:
    """DLMF 8.7.1. Arb sums it faster, but stalls on a large z unless it is told how many terms to take."""
    if not (a < _MODERATE and z < _MODERATE):
        return _series(lambda n: z / (a + (n + 1)), arb(0))
    if z < _MODERATE // 8:
        return z.hypgeom_1f1(1, a + 1)
    return acb(z).hypgeom([1], [a + 1], n=2 * int(float(z)) + ctx.prec).real  # past 2z, each term halves


def _beta_series(a: arb, both: arb, z: arb) -> arb:
    """DLMF 8.17.8. Arb sums it faster, but can stall on large parameters."""
    if both < _MODERATE and z < 0.75:
        return z.hypgeom([both, arb(1)], [a + 1])
    return _series(lambda n: (both + n) * z / (a + (n + 1)), z)


def _beta(a: arb, b: arb, z: arb, upper: bool) -> arb:
    """For z up to about 1/2, so that 1 - z loses nothing."""
    if z.is_zero():
        return arb(int(upper))
    w, both = 1 - z, a + b
    # Γ(s) is written Γ(s + 1)/s: for a tiny s, the error of log Γ(s) would swamp a tail near 1.
    logarithm = a * z.log() + b * (-z).log1p() + (both + 1).lgamma() - (a + 1).lgamma() - (b + 1).lgamma()
    first = logarithm.exp() / (1 + a / b)  # z^a w^b / (a B(a, b))
    beyond = z * (both + 2) > a + 1 and (upper or not both < _MODERATE)  # else the series for the lower tail is short
    way = 1 if beyond else -1
    # In t = ±(logit x - logit z), the bend is the cumulant function of a binomial, less its linear term.
    tail = _by_quadrature(
        way * (b * z - a * w), both * z * w, lambda t: both * ((z * (way * t).expm1()).log1p() - way * z * t)
    )
    if tail is None and beyond:
        if z > 0.25:
            tail = _beta_series(b, both, w) / b
        elif (parts := _by_parts(lambda n: (a - (n + 1)) * w / ((b + (n + 1)) * z))) is not None:
            tail = parts / (b * z)
    if tail is not None:
        return first * a * tail if upper == beyond else 1 - first * a * tail
    lower = first * _beta_series(a, both, z)
    return 1 - lower if upper else lower


def _beta_anywhere(a: arb, b: arb, z: arb, upper: bool) -> arb:
    return _beta(b, a, 1 - z, not upper) if z > 0.5 else _beta(a, b, z, upper)


def _enclose(tail: Callable[..., arb], shapes: Sequence[arb], z: arb, end: arb, upper: bool) -> arb:
    """A tail at z, from 0 to `end`. The lower one rises with z, falls with the first shape, rises with a second."""
    if not all(shape > 0 and shape.is_finite() for shape in shapes) or not z.is_finite() or z < 0 or z > end:
        return arb.nan()
    enough = ctx.prec - _BITS_TO_LOSE
    if 0 < z < end and all(ball.rel_accuracy_bits() > enough for ball in (*shapes, z)):
        value = tail(*shapes, z, upper)
        if value.rel_accuracy_bits() > enough:
            return value

    def at(*corner: arb) -> arb:
        """At an exact point, more bits make up for a subtraction."""
        bits = ctx.prec
        for extra in (64, bits + 96, 4 * bits + 1100):
            with working_precision(bits + extra):
                value = tail(*corner, upper)
            if value.rel_accuracy_bits() > enough:
                break
        return value

    first, *second = shapes
    low = [first.upper(), *(shape.lower() for shape in second), z.lower().max(arb(0))]
    high = [first.lower(), *(shape.upper() for shape in second), z.upper().min(end)]
    return at(*low) if low == high else at(*low).union(at(*high))


def lower_gamma(a: arb, z: arb) -> arb:
    return _enclose(_gamma, [a], z, arb.pos_inf(), upper=False)


def upper_gamma(a: arb, z: arb) -> arb:
    return _enclose(_gamma, [a], z, arb.pos_inf(), upper=True)


def lower_beta(a: arb, b: arb, z: arb) -> arb:
    return _enclose(_beta_anywhere, [a, b], z, arb(1), upper=False)


def upper_beta(a: arb, b: arb, z: arb) -> arb:
    return _enclose(_beta_anywhere, [a, b], z, arb(1), upper=True)


def lower_beta_near_one(a: arb, b: arb, w: arb) -> arb:
    """`lower_beta` at 1 - w."""
    return _enclose(_beta_anywhere, [b, a], w, arb(1), upper=True)
