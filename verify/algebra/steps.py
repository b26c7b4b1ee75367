"""Differences that must not be formed by subtraction: log Γ(z + c) - log Γ(z), and log(z + c) - log z.

A likelihood in a size, a shape or degrees of freedom holds them, and its parameter ranges up to infinity.
"""

from flint import arb, ctx, fmpq

from verify.algebra.expr import (
    ONE,
    ZERO,
    Expr,
    Function,
    Sum,
    add,
    argument_of,
    combine,
    exp,
    factors_of,
    log,
    multiply,
    terms_of,
)
from verify.algebra.functions import log_gamma, polygamma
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


# ψ_n(z + c) - ψ_n(z) for c > 0, where log Γ is order -1. It is the integral of ψ_(n+1) from z to z + c.
gamma_step: Function = Function("gamma_step", _gamma_step, lambda n, c, z: gamma_step(n + 1, c, z), domain=(ZERO, None))
log1p = Function(
    "log1p", arb.log1p, lambda z: 1 / (1 + z), 1, (-ONE, None), known=lambda z: ZERO if z == ZERO else None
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
