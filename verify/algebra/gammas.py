"""log Γ and its derivatives, each with all of its bounds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import factorial

from flint import arb, arb_series, fmpq

from verify.algebra.disc import FLAT, Disc, Scaled
from verify.algebra.expr import ONE, ZERO, Asymptote, Expr, Function, log
from verify.algebra.power_series import about_zero
from verify.algebra.sigmoids import QUARTER_PI


def _polygamma(order: arb, z: arb) -> arb:
    n = int(order.fmpz())
    if not z > 0:
        return arb.nan()
    return z.digamma() if n == 0 else (-1) ** (n + 1) * arb.fac_ui(n) * arb(n + 1).zeta(z)


def polygamma_series(order: arb_series, z: arb_series) -> arb_series:
    count = int(order[0].fmpz()) + 1
    series = arb_series([z[0], 1], prec=z.prec + count).lgamma()
    for _ in range(count):
        series = series.derivative()
    return series(about_zero(z))


def _gamma_family(order: int, z: Disc) -> Scaled:
    """log Γ is order -1. For n ≥ 1, ψ_n(z) is a multiple of Σ (z + k)^(-n-1), so |ψ_n(z)| ≤ |ψ_n(Re z)|."""
    end = (z.value - z.reach).lower()
    value = z.value.lgamma() if order < 0 else _polygamma(arb(order), z.value)
    bend = _polygamma(arb(order + 2), end)
    return FLAT, z.through(value, _polygamma(arb(order + 1), z.value), bend * z.reach**2 / 2)


def log_gamma_sum(z: Disc, terms: Sequence[tuple[arb, fmpq]]) -> Disc:
    """Σ c log Γ(z + d), for each (d, c). In a ratio of gamma functions the curvatures nearly cancel, as they do here:

    ψ′(z + d) differs from ψ′(z) by at most |d| times the greatest |ψ″| between them.
    """
    end = (z.value - z.reach + reduce(arb.min, (d for d, _ in terms), arb(0))).lower()
    spread, net = sum((abs(d * c) for d, c in terms), arb(0)), abs(sum((c for _, c in terms), fmpq(0)))
    bend = _polygamma(arb(1), end) * net - _polygamma(arb(2), end) * spread
    value = sum(((z.value + d).lgamma() * c for d, c in terms), arb(0))
    return z.through(value, sum(((z.value + d).digamma() * c for d, c in terms), arb(0)), bend * z.reach**2 / 2)


def _far_log_gamma(course: int, ends: object, z: Expr) -> Asymptote:
    if course > 0:  # Stirling's series stops short of its next term, for every z > 0
        return (z - fmpq(1, 2)) * log(z) - z + log(8 * QUARTER_PI) / 2, (0, 1), 1 / (12 * z)
    return (log_gamma(z + 1) - log(z), (0, 0), ONE) if course < 0 else None


def _far_polygamma(course: int, ends: object, order: Expr, z: Expr, count: arb) -> Asymptote:
    if order != ZERO and course > 0:  # Σ (z + k)^(-n-1) exceeds its integral by less than its first term
        size = factorial(n := int(count.fmpz())) * (-1) ** (n + 1)
        return z**-n * size / n, (0, 1), z ** (-n - 1) * size
    if order != ZERO or not course:
        return None
    if course > 0:
        return log(z) - 1 / (2 * z), (-1, 0), 1 / (12 * z**2)
    return polygamma(0, z + 1) - 1 / z, (0, 0), ONE


log_gamma: Function = Function(
    "log_gamma",
    arb.lgamma,
    lambda z: polygamma(0, z),
    domain=(ZERO, None),
    known=lambda z: ZERO if z in (ONE, ONE + 1) else None,
    dip=(arb("1.4616"), arb("1.4617"), arb("-0.1215")),  # its minimum is -0.12149
    disc=lambda z: _gamma_family(-1, z),
    series=arb_series.lgamma,
    asymptote=_far_log_gamma,
)
polygamma: Function = Function(
    "polygamma",
    _polygamma,
    lambda n, z: polygamma(n + 1, z),
    domain=(ZERO, None),
    direction_for=lambda n: -1 if n.fmpz() % 2 else 1,
    disc=lambda n, z: _gamma_family(int(n.value.fmpz()), z),
    series=polygamma_series,
    asymptote=_far_polygamma,
)
