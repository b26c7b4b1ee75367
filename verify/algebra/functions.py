"""The functions beyond those that the normal form itself knows, each with all of its bounds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from flint import arb, arb_series, fmpq

from verify.algebra.disc import FLAT, Disc, Scaled, inverse_on_disc
from verify.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Asymptote,
    Expr,
    Function,
    Number,
    Operand,
    as_expr,
    exp,
    expm1,
    log,
    select,
    terms_of,
)
from verify.algebra.gammas import log_gamma as log_gamma
from verify.algebra.gammas import polygamma as polygamma
from verify.algebra.incomplete import lower_beta, lower_beta_near_one, lower_gamma, upper_beta, upper_gamma
from verify.algebra.shapes import Incomplete, InShapes
from verify.algebra.sigmoids import QUARTER_PI, Phi
from verify.algebra.sigmoids import phi as phi

if TYPE_CHECKING:
    from verify.bounds.intervals import Interval

pi = 4 * QUARTER_PI


def _at(values: dict[Expr, Expr]) -> Callable[..., Expr | None]:
    return lambda *arguments: values.get(arguments[-1])


def _known_wave(z: Expr, quarters: int) -> Expr | None:
    """sin(z + quarters × π/2), with whole quarter turns taken out of z, so that sin π is exactly zero."""
    eighths = dict(terms_of(z)).get(QUARTER_PI, fmpq(0))
    turned = int(eighths / 2) if (eighths / 2).q == 1 else 0
    rest, quarters = z - QUARTER_PI * (2 * turned), (quarters + turned) % 4
    if rest == ZERO:
        return as_expr((0, 1, 0, -1)[quarters])
    return (cos if quarters % 2 else sin)(rest) * (1 if quarters < 2 else -1) if turned else None


def _wave(value: arb, slope: arb, z: Disc) -> Scaled:
    return FLAT, z.through(value, slope, z.reach.cosh() * z.reach**2 / 2)


sin: Function = Function(
    "sin",
    arb.sin,
    lambda z: cos(z),
    image=(-ONE, ONE),
    known=lambda z: _known_wave(z, 0),
    disc=lambda z: _wave(z.value.sin(), z.value.cos(), z),
    series=arb_series.sin,
)
cos: Function = Function(
    "cos",
    arb.cos,
    lambda z: -sin(z),
    image=(-ONE, ONE),
    known=lambda z: _known_wave(z, 1),
    disc=lambda z: _wave(z.value.cos(), -z.value.sin(), z),
    series=arb_series.cos,
)
asin = Function(
    "asin",
    arb.asin,
    lambda z: ((1 - z) * (1 + z)) ** -HALF,
    1,
    (-ONE, ONE),
    (-pi / 2, pi / 2),
    closed=(True, True),
    known=_at({ZERO: ZERO}),
    near_one=lambda w: arb.pi() / 2 - 2 * (w / 2).sqrt().asin(),
    series=arb_series.asin,
)


def _erf_by_Phi(z: Expr) -> Expr:
    return 1 - erfc(z)


erf = Function(
    "erf",
    arb.erf,
    lambda z: 2 * exp(-(z**2)) / sqrt(pi),
    1,
    image=(-ONE, ONE),
    known=_at({ZERO: ZERO}),
    series=arb_series.erf,
    asymptote=lambda course, ends, z: (_erf_by_Phi(z), (0, 0), ONE) if course > 0 else None,
    spelt=_erf_by_Phi,
)


def _lambert(branch: int, z: Disc) -> Scaled:
    w = z.value.lambertw(branch)
    return FLAT, inverse_on_disc(z, w, lambda radius: Disc(w, radius) * Disc(w, radius).exp())


lambertw: Function = Function(
    "lambertw",
    arb.lambertw,
    lambda z: exp(-lambertw(z)) / (1 + lambertw(z)),
    1,
    domain=(-exp(-1), None),
    closed=(True, False),
    inverse=lambda w: w * exp(w),
    image=(-ONE, None),
    known=_at({ZERO: ZERO, -exp(-1): -ONE}),
    disc=lambda z: _lambert(0, z),
    series=arb_series.lambertw,
)
lambertw_lower: Function = Function(
    "lambertw_lower",
    lambda z: z.lambertw(-1),
    lambda z: exp(-lambertw_lower(z)) / (1 + lambertw_lower(z)),
    -1,
    domain=(-exp(-1), ZERO),
    closed=(True, False),
    known=_at({-exp(-1): -ONE}),
    disc=lambda z: _lambert(-1, z),
    series=lambda z: z.lambertw(-1),
)


def _gamma_density(a: Expr, z: Expr) -> Expr:
    return z ** (a - 1) * exp(-z - log_gamma(a))


def _beta_density(a: Expr, b: Expr, z: Expr) -> Expr:
    return z ** (a - 1) * (1 - z) ** (b - 1) / beta(a, b)


def _known_betainc(a: Expr, b: Expr, z: Expr) -> Expr | None:
    return z if z in (ZERO, ONE) or (a == b and z == HALF) else None


def _small_gamma_tail(course: int, ends: Interval, a: Expr, z: Expr, shape: arb, upper: bool) -> Asymptote:
    """The small tail is the integral of s^(a-1) exp(-s), with one of those two factors bounded."""
    if course < 0:
        small, factor = z**a * exp(-log_gamma(a + 1)), (-ends.high).exp()
    elif course > 0 and ends.low > 2 * abs(excess := shape - 1):
        small, factor = z ** (a - 1) * exp(-z - log_gamma(a)), 1 / (1 - excess / ends.low)
    else:
        return None
    return (ZERO, (factor, 1), small) if upper == (course > 0) else (ONE, (-factor, -1), small)


def _small_beta_tail(course: int, ends: Interval, a: Expr, b: Expr, z: Expr, first: arb, second: arb) -> Asymptote:
    """The same, with s^(a-1) (1 - s)^(b-1)."""
    if course < 0 and ends.high < 1:
        return ZERO, ((1 - ends.high) ** (second - 1), 1), z**a / (a * beta(a, b))
    if course == 0 and ends.low > 0 and not ends.high < 1:
        return ONE, (-(ends.low ** (first - 1)), -1), (1 - z) ** b / (b * beta(a, b))
    return None


# The upper bounds are by Markov's inequality, or with one factor of the density at its greatest.
_UNIT = ZERO, ONE
gammainc = Function(
    "gammainc",
    lower_gamma,
    _gamma_density,
    1,
    (ZERO, None),
    _UNIT,
    known=_at({ZERO: ZERO}),
    shapes=InShapes(Incomplete(lower_gamma, upper_gamma, _gamma_density), (0,)),
    closed=(True, False),
    asymptote=partial(_small_gamma_tail, upper=False),
    upper_bounds=lambda a, z: [z**a * exp(-log_gamma(a + 1))],
)
gammainc_upper = Function(
    "gammainc_upper",
    upper_gamma,
    lambda a, z: -_gamma_density(a, z),
    -1,
    (ZERO, None),
    _UNIT,
    known=_at({ZERO: ONE}),
    shapes=InShapes(Incomplete(lower_gamma, upper_gamma, _gamma_density, -1), (0,)),
    closed=(True, False),
    asymptote=partial(_small_gamma_tail, upper=True),
    upper_bounds=lambda a, z: [exp(a * log(2) - z / 2), a / z],
)
betainc = Function(
    "betainc",
    lower_beta,
    _beta_density,
    1,
    _UNIT,
    _UNIT,
    known=_known_betainc,
    near_one=lower_beta_near_one,
    shapes=InShapes(Incomplete(lower_beta, upper_beta, _beta_density), (0, 0)),
    closed=(True, True),
    asymptote=_small_beta_tail,
    upper_bounds=lambda a, b, z: [z**a * (1 + (1 - z) ** (b - 1)) / (a * beta(a, b)), b / ((a + b) * (1 - z))],
)


def betainc_upper(a: Operand, b: Operand, z: Operand) -> Expr:
    return betainc(b, a, 1 - as_expr(z))


def sqrt(z: Operand) -> Expr:
    return as_expr(z) ** HALF


def expit(z: Operand) -> Expr:
    return 1 / (1 + exp(-as_expr(z)))


def logit(p: Operand) -> Expr:
    return log(p) - log(1 - as_expr(p))


def erfc(z: Operand) -> Expr:
    return 2 * Phi(-sqrt(2) * z)


def sinh(z: Operand) -> Expr:
    """Its two terms have one sign, so nothing cancels near 0."""
    return (expm1(z) - expm1(-as_expr(z))) / 2


def cosh(z: Operand) -> Expr:
    return (exp(z) + exp(-as_expr(z))) / 2


def tanh(z: Operand) -> Expr:
    """A constant keeps its digits near 0. A variable stands once, so that intervals see the range."""
    z = as_expr(z)
    return 2 * expit(2 * z) - 1 if z.free else expm1(2 * z) / (exp(2 * z) + 1)


def tan(z: Operand) -> Expr:
    return sin(z) / cos(z)


def gamma(z: Operand) -> Expr:
    z = as_expr(z)
    if isinstance(z, Number) and z.value < 0 and z.value.q != 1:
        return pi / (sin(pi * z) * gamma(1 - z))
    return exp(log_gamma(z))


def digamma(z: Operand) -> Expr:
    return polygamma(0, z)


def beta(a: Operand, b: Operand) -> Expr:
    return exp(log_gamma(a) + log_gamma(b) - log_gamma(as_expr(a) + b))


def maximum(a: Operand, b: Operand) -> Expr:
    a, b = as_expr(a), as_expr(b)
    return select(a - b, b, b, a)


def minimum(a: Operand, b: Operand) -> Expr:
    a, b = as_expr(a), as_expr(b)
    return select(a - b, a, b, b)


def less(a: Operand, b: Operand) -> Expr:
    """An event is its indicator: 1 where a < b, else 0. `and` is then a product, and `not` is 1 minus."""
    return select(as_expr(a) - b, ONE, ZERO, ZERO)


def at_most(a: Operand, b: Operand) -> Expr:
    return select(as_expr(a) - b, ONE, ONE, ZERO)


def equal(a: Operand, b: Operand) -> Expr:
    return select(as_expr(a) - b, ZERO, ONE, ZERO)
