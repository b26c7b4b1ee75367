"""The vocabulary of functions, beyond those that the normal form itself knows."""

from collections.abc import Callable

from flint import arb, fmpq

from verify.algebra.expr import (
    HALF,
    ONE,
    QUARTER_PI,
    ZERO,
    Expr,
    Function,
    Number,
    Operand,
    as_expr,
    exp,
    log,
    select,
    terms_of,
)
from verify.algebra.incomplete import lower_beta, lower_beta_near_one, lower_gamma, upper_beta, upper_gamma
from verify.algebra.shapes import Incomplete, InShapes

pi = 4 * QUARTER_PI
_ROOT_TWO_PI = (2 * pi) ** HALF


def _at(values: dict[Expr, Expr]) -> Callable[..., Expr | None]:
    return lambda *arguments: values.get(arguments[-1])


def _polygamma(order: arb, z: arb) -> arb:
    n = int(order.fmpz())
    if not z > 0:
        return arb.nan()
    return z.digamma() if n == 0 else (-1) ** (n + 1) * arb.fac_ui(n) * arb(n + 1).zeta(z)


def _known_wave(z: Expr, quarters: int) -> Expr | None:
    """sin(z + quarters × π/2), with whole quarter turns taken out of z, so that sin π is exactly zero."""
    eighths = dict(terms_of(z)).get(QUARTER_PI, fmpq(0))
    turned = int(eighths / 2) if (eighths / 2).q == 1 else 0
    rest, quarters = z - QUARTER_PI * (2 * turned), (quarters + turned) % 4
    if rest == ZERO:
        return as_expr((0, 1, 0, -1)[quarters])
    return (cos if quarters % 2 else sin)(rest) * (1 if quarters < 2 else -1) if turned else None


sin: Function = Function("sin", arb.sin, lambda z: cos(z), image=(-ONE, ONE), known=lambda z: _known_wave(z, 0))
cos: Function = Function("cos", arb.cos, lambda z: -sin(z), image=(-ONE, ONE), known=lambda z: _known_wave(z, 1))
asin = Function(
    "asin",
    arb.asin,
    lambda z: ((1 - z) * (1 + z)) ** -HALF,
    1,
    (-ONE, ONE),
    (-pi / 2, pi / 2),
    known=_at({ZERO: ZERO}),
    near_one=lambda w: arb.pi() / 2 - 2 * (w / 2).sqrt().asin(),
)
log_gamma = Function(
    "log_gamma", arb.lgamma, lambda z: polygamma(0, z), domain=(ZERO, None), known=_at({ONE: ZERO, ONE + 1: ZERO})
)
polygamma: Function = Function("polygamma", _polygamma, lambda n, z: polygamma(n + 1, z), domain=(ZERO, None))
lambertw: Function = Function(
    "lambertw",
    arb.lambertw,
    lambda z: exp(-lambertw(z)) / (1 + lambertw(z)),
    1,
    domain=(-exp(-1), None),
    inverse=lambda w: w * exp(w),
    image=(-ONE, None),
    known=_at({ZERO: ZERO, -exp(-1): -ONE}),
)
lambertw_lower: Function = Function(
    "lambertw_lower",
    lambda z: z.lambertw(-1),
    lambda z: exp(-lambertw_lower(z)) / (1 + lambertw_lower(z)),
    -1,
    domain=(-exp(-1), ZERO),
    known=_at({-exp(-1): -ONE}),
)


def _gamma_density(a: Expr, z: Expr) -> Expr:
    return z ** (a - 1) * exp(-z - log_gamma(a))


def _beta_density(a: Expr, b: Expr, z: Expr) -> Expr:
    return z ** (a - 1) * (1 - z) ** (b - 1) / beta(a, b)


def _known_betainc(a: Expr, b: Expr, z: Expr) -> Expr | None:
    return z if z in (ZERO, ONE) or (a == b and z == HALF) else None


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
)


def betainc_upper(a: Operand, b: Operand, z: Operand) -> Expr:
    return betainc(b, a, 1 - as_expr(z))


def sqrt(z: Operand) -> Expr:
    return as_expr(z) ** HALF


def phi(z: Operand) -> Expr:
    return exp(as_expr(z) ** 2 * fmpq(-1, 2)) / _ROOT_TWO_PI


def expit(z: Operand) -> Expr:
    return 1 / (1 + exp(-as_expr(z)))


def logit(p: Operand) -> Expr:
    return log(p) - log(1 - as_expr(p))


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
