"""Regularised incomplete gamma and beta functions, by series whose terms are all positive.

With no cancellation, the result is as accurate as the working precision for any parameters;
a tail is always summed itself, or taken from 1 only when it is the larger one.
"""

from collections.abc import Callable

from flint import arb, ctx

from verify.precision import check_time, working_precision


def _sum_of_ratios(ratio: Callable[[int], arb], limit: arb) -> arb:
    """1 + r(0) + r(0) r(1) + ..., where r is positive and moves monotonically toward `limit` < 1."""
    total, term, n = arb(1), arb(1), 0
    tolerance = arb(2) ** -ctx.prec
    while True:
        check_time()
        for k in range(n, n + 16):
            term *= ratio(k)
            total += term
        n += 16
        largest = ratio(n).max(limit)
        if not total.is_finite():
            return total
        if largest < 1 and (rest := term * largest / (1 - largest)).upper() < tolerance * total.upper():
            return total + arb(0, rest.upper())


def _gamma_factor(a: arb, z: arb) -> arb:
    """z^a exp(-z) / Γ(a)."""
    return (a * z.log() - z - a.lgamma()).exp()


def _lower_gamma_series(a: arb, z: arb) -> arb:
    return _gamma_factor(a, z) / a * _sum_of_ratios(lambda n: z / (a + (n + 1)), arb(0))  # DLMF 8.7.1


def _upper_gamma_series(a: arb, z: arb) -> arb | None:
    """Integration by parts, while it gains: Γ(s, z) = z^(s-1) exp(-z) + (s - 1) Γ(s - 1, z).

    For z > s - 1, Γ(s, z) is at most z^(s-1) exp(-z) / (1 - max(s - 1, 0)/z), which bounds what is left.
    """
    total, term, step = arb(0), arb(1), a - 1
    tolerance = arb(2) ** -ctx.prec
    while abs(step) < z:
        check_time()
        for _ in range(8):
            total += term
            term *= step / z
            step -= 1
        rest = abs(term) / (1 - step.max(arb(0)) / z)
        if rest < tolerance * total:
            return _gamma_factor(a, z) / z * (total + arb(0, rest.upper()))
    return None


def _at_ends(function: Callable[[arb], arb], z: arb, low: arb, high: arb) -> arb:
    """A monotone function of a ball, from the ball's ends: the series would widen it needlessly."""
    if not z.is_finite() or z < low or z > high:
        return arb.nan()
    if z.is_exact() or (z.rel_accuracy_bits() > ctx.prec - 24 and low < z < high):
        return function(z)
    return function(z.lower().max(low)).union(function(z.upper().min(high)))


def _from_one(small: Callable[[], arb]) -> arb:
    """1 - small(), with as many extra bits as the subtraction loses."""
    bits = ctx.prec
    for extra in (16, bits + 64, 4 * bits + 256):
        with working_precision(bits + extra):
            value = 1 - small()
        if value.rel_accuracy_bits() > bits - 32:
            break
    return value


def lower_gamma(a: arb, z: arb) -> arb:
    def at(z: arb) -> arb:
        if z.is_zero():
            return z
        upper = _upper_gamma_series(a, z) if z > a + 1 else None
        return _lower_gamma_series(a, z) if upper is None else 1 - upper

    return _at_ends(at, z, arb(0), arb.pos_inf()) if a > 0 else arb.nan()


def upper_gamma(a: arb, z: arb) -> arb:
    def at(z: arb) -> arb:
        if z.is_zero():
            return arb(1)
        upper = _upper_gamma_series(a, z) if z > a + 1 else None
        return _from_one(lambda: _lower_gamma_series(a, z)) if upper is None else upper

    return _at_ends(at, z, arb(0), arb.pos_inf()) if a > 0 else arb.nan()


def _beta_series(a: arb, b: arb, z: arb, w: arb) -> arb:
    """I_z(a, b), with w = 1 - z. DLMF 8.17.8."""
    factor = (a * z.log() + b * w.log() + (a + b).lgamma() - a.lgamma() - b.lgamma()).exp() / a
    both = a + b
    return factor * _sum_of_ratios(lambda n: (both + n) * z / (a + (n + 1)), z)


def lower_beta(a: arb, b: arb, z: arb) -> arb:
    def at(z: arb) -> arb:
        if z.is_zero() or z == 1:
            return z
        if z * (a + b + 2) < a + 1:
            return _beta_series(a, b, z, 1 - z)
        return _from_one(lambda: _beta_series(b, a, 1 - z, z))

    return _at_ends(at, z, arb(0), arb(1)) if a > 0 and b > 0 else arb.nan()
