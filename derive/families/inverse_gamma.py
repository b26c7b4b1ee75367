"""The inverse gamma distribution."""

from derive.families.family import Distribution, Form, family, one_of, positive
from derive.families.gamma import gamma_family
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, gamma, gammainc, gammainc_upper


@family("InverseGamma")
def inverse_gamma(shape: Term, scale: Term) -> Form:
    return Form(
        scale**shape * X ** (-shape - 1) * exp(-scale / X) / gamma(shape),
        0,
        tails=(gammainc_upper(shape, scale / X), gammainc(shape, scale / X)),
        standard=(scale / X, lambda: gamma_family(shape, 1)),
        ceiling=shape**0.5 / X,
        standard_slope=-1,
    )


def InverseGamma(shape: Value, unnamed: Value | None = None, *, scale: Value | None = None) -> Distribution:
    """Its reciprocal is Gamma(shape, rate=scale)."""
    _, size = one_of("InverseGamma", unnamed, scale=scale)
    rules = [positive(shape, "the shape of InverseGamma"), positive(size, "the scale of InverseGamma")]
    return inverse_gamma(shape, size, rules=rules)
