"""The arctangent, which gives π, and the normal distribution function with its inverse and its hazard."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import arb, fmpq

from verify.algebra import normal
from verify.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Apply,
    Asymptote,
    Expr,
    Function,
    Number,
    Operand,
    argument_of,
    as_expr,
    exp,
)
from verify.algebra.power_series import arctangent

if TYPE_CHECKING:
    from verify.bounds.intervals import Interval


def phi(z: Operand) -> Expr:
    return exp(as_expr(z) ** 2 * fmpq(-1, 2)) / _ROOT_TWO_PI


def _far_normal_cdf(course: int, ends: Interval, z: Expr) -> Asymptote:
    """Gordon's inequality: 1/w - 1/w³ < Φ(-w)/φ(w) < 1/w for w > 0."""
    if course <= 0 or not ends.sign:
        return None
    main = phi(z) / -z
    return (main if ends.sign < 0 else 1 + main), (0, 1), phi(z) / z**3


def _far_hazard(course: int, ends: Interval, z: Expr) -> Asymptote:
    if course <= 0 or not ends.sign:
        return None
    return (-z, (0, 1), 1 / -z) if ends.sign < 0 else (phi(z), (0, 1), phi(z))


def _far_arctangent(course: int, ends: Interval, z: Expr) -> Asymptote:
    """atan z = ±π/2 - atan(1/z), and atan w lies between w and w - w³/3."""
    return (2 * ends.sign * QUARTER_PI - 1 / z, (0, 1), 1 / (3 * z**3)) if course > 0 and ends.sign else None


atan: Function = Function(
    "atan",
    arb.atan,
    lambda z: 1 / (1 + z**2),
    1,
    image=(Number(fmpq(-11, 7)), Number(fmpq(11, 7))),
    known=lambda z: ZERO if z == ZERO else None,
    series=arctangent,
    positive_at_one=True,
    asymptote=_far_arctangent,
)
QUARTER_PI = Apply(atan, (ONE,))
_ROOT_TWO_PI = (8 * QUARTER_PI) ** HALF
Phi: Function = Function(
    "Phi",
    normal.cdf,
    lambda z: Phi(z) * hazard(z),
    1,
    image=(ZERO, ONE),
    inverse=lambda p: Phi_inv(p),
    known=lambda z: HALF if z == ZERO else argument_of(Phi_inv, z),
    complement=lambda z: Phi(-z),
    disc=normal.cdf_on_disc,
    series=normal.cdf_series,
    asymptote=_far_normal_cdf,
)
Phi_inv: Function = Function(
    "Phi_inv",
    normal.quantile,
    lambda p: _ROOT_TWO_PI * exp(Phi_inv(p) ** 2 / 2),
    1,
    domain=(ZERO, ONE),
    inverse=Phi,
    known=lambda p: _known_normal_quantile(p),
    disc=normal.quantile_on_disc,
    series=normal.quantile_series,
)
# φ(z)/Φ(z), kept whole because its two parts vanish together.
hazard: Function = Function(
    "hazard",
    normal.hazard,
    lambda z: -hazard(z) * (z + hazard(z)),
    -1,
    image=(ZERO, None),
    disc=normal.hazard_on_disc,
    series=normal.hazard_series,
    asymptote=_far_hazard,
)


def _known_normal_quantile(p: Expr) -> Expr | None:
    if isinstance(p, Number) and 2 * p.value >= 1:
        return ZERO if p == HALF else -Phi_inv(1 - p)
    return argument_of(Phi, p)
