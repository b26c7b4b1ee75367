"""Differences that must not be formed by subtraction: log Γ(z + c) - log Γ(z), and log(z + c) - log z.

A likelihood in a size, a shape or degrees of freedom holds them, and its parameter ranges up to infinity.
"""

from flint import arb, arb_series, ctx, fmpq

from verify.algebra.disc import FLAT, Disc, Scaled
from verify.algebra.expr import (
    ONE,
    ZERO,
    Asymptote,
    Expr,
    Function,
    Sum,
    add,
    argument_of,
    combine,
    exp,
    expm1,
    factors_of,
    log,
    multiply,
    terms_of,
)
from verify.algebra.gammas import log_gamma, polygamma, polygamma_series
from verify.algebra.power_series import about_zero, logarithm
from verify.algebra.rewrite import expand, walk
from verify.precision import working_precision


def _difference(order: arb, c: arb, z: arb) -> arb:
    return (z + c).lgamma() - z.lgamma() if order < 0 else polygamma.ball(order, z + c) - polygamma.ball(order, z)


def _gamma_step(order: arb, c: arb, z: arb) -> arb:
    if not (z > 0 and z.is_finite()):
        return arb.nan()
    if z < 256:
        return _difference(order, c, z)
    if z > c * arb(2) ** ctx.prec and z > arb(2) ** ctx.prec:  # the mean value theorem
        return c * polygamma.ball(order + 1, z).union(polygamma.ball(order + 1, z + c))
    with working_precision(ctx.prec + 16 + int(float((z.upper() / c.min(arb(1))).log_base(2)))):
        return _difference(order, c, z.lower()).union(_difference(order, c, z.upper()))  # it is monotone


def _step_on_disc(order: Disc, c: Disc, z: Disc) -> Scaled:
    """Its second derivative is an integral of some ψ_n with n ≥ 2, so it is largest at the disc's left end."""
    value, slope = (_gamma_step(order.value + k, c.value, z.value) for k in (0, 1))
    bend = _gamma_step(order.value + 2, c.value, (z.value - z.reach).lower())
    return FLAT, z.through(value, slope, bend * z.reach**2 / 2)


def _step_series(order: arb_series, c: arb_series, z: arb_series) -> arb_series:
    if order[0] < 0:
        return (z + c).lgamma() - z.lgamma()
    return polygamma_series(order, z + c) - polygamma_series(order, z)


def _far_step(course: int, ends: object, order: Expr, c: Expr, z: Expr, _: arb, size: arb) -> Asymptote:
    """Integrate log w - 1/w < ψ(w) < log w, or 1/w < ψ'(w) < 1/w + 1/w², from z to z + c."""
    if course > 0 and order == -ONE:
        return c * log(z), (-size, size * size / 2), 1 / z
    if course > 0 and order == ZERO:
        return c / z, (-size * size / 2, size), 1 / z**2
    return as_difference(order, c, z), (0, 0), ONE


def _known_log1p(z: Expr) -> Expr | None:
    """Where the 1 cancels, as it does along a chart toward z = -1."""
    if z in (ZERO, -ONE):  # log 0 stands in a power of zero, as at the end of a support
        return log(1 + z)
    if not z.free or not any(argument_of(exp, part) for part in walk(z)):
        return None
    whole = expand(1 + z)
    return log(whole) if len(terms_of(whole)) == 1 and not argument_of(expm1, terms_of(whole)[0][0]) else None


# ψ_n(z + c) - ψ_n(z) for c > 0, where log Γ is order -1. It is the integral of ψ_(n+1) from z to z + c.
gamma_step: Function = Function(
    "gamma_step",
    _gamma_step,
    lambda n, c, z: gamma_step(n + 1, c, z),
    domain=(ZERO, None),
    direction_for=lambda n, c: 1 if n.fmpz() % 2 else -1,
    disc=_step_on_disc,
    series=_step_series,
    asymptote=_far_step,
    spelt=lambda n, c, z: as_difference(n, c, z),
)
log1p = Function(
    "log1p",
    arb.log1p,
    lambda z: 1 / (1 + z),
    1,
    (-ONE, None),
    inverse=expm1,
    known=_known_log1p,
    series=lambda z: about_zero(logarithm(z + 1)) + z[0].log1p(),
    asymptote=lambda course, ends, z: (log(1 + z), (0, 0), ONE) if course >= 0 else None,
    spelt=lambda z: log(1 + z),
)


def as_difference(order: Expr, c: Expr, z: Expr) -> Expr:
    """`gamma_step`, written out."""
    return log_gamma(z + c) - log_gamma(z) if order == -ONE else polygamma(order, z + c) - polygamma(order, z)


def with_steps(density: Expr) -> Expr:
    """The same product, with those differences in its exponent kept whole."""
    return multiply(
        (exp(_paired_gammas(add(_near_one(term) * c for term, c in terms_of(z)))), power)
        if (z := argument_of(exp, base))
        else (base, power)
        for base, power in factors_of(density)
    )


def _paired_gammas(exponent: Expr) -> Expr:
    families: dict[Expr, dict[fmpq, fmpq]] = {}
    for term, weight in terms_of(exponent):
        if (z := argument_of(log_gamma, term)) and z.free:
            offset = z.constant if isinstance(z, Sum) else fmpq(0)
            families.setdefault(z - offset, {})[offset] = weight
    for z, weights in families.items():
        least = min(weights)
        for offset in weights.keys() - {least} if not sum(weights.values()) else ():
            arguments = -ONE, ZERO + (offset - least), z + least
            exponent += (gamma_step(*arguments) - as_difference(*arguments)) * weights[offset]
    return exponent


def _near_one(term: Expr) -> Expr:
    """A variable times log(1 + u), or times log(a/(a + b)), with the logarithm as log1p."""
    varying = [(base, power) for base, power in factors_of(term) if base.free]
    for base, power in varying if len(varying) > 1 else ():
        if power == 1 and any(argument_of(log, part) for part, _ in terms_of(base)):
            ratio = exp(base)
            if isinstance(ratio, Sum) and ratio.constant == 1 and len(ratio.terms) == 1:
                return term / base * log1p(combine(ratio.terms.items()))
            for total, exponent in factors_of(ratio):
                if exponent == -1 and isinstance(total, Sum) and len(terms_of(rest := total - ratio * total)) == 1:
                    return -term / base * log1p(rest / (ratio * total))
    return term
