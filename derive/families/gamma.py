"""The gamma distribution."""

from derive.families.family import Distribution, Form, family, one_of, positive
from derive.families.formulas import rising
from derive.families.parameters import as_rate
from derive.terms.core import Term, Value, X
from derive.terms.functions import digamma, exp, gamma, gammainc, gammainc_upper, log


@family("Gamma")
def gamma_family(shape: Term, rate: Term) -> Form:
    return Form(
        rate**shape * X ** (shape - 1) * exp(-rate * X) / gamma(shape),
        0,
        tails=(gammainc(shape, rate * X), gammainc_upper(shape, rate * X)),
        moment=lambda k: rising(shape, k) / rate**k,
        standard=(X / rate, lambda: gamma_family(shape, 1)),
        ceiling=shape**0.5 / X,  # by Stirling, t^a e^-t ≤ √a Γ(a)
        as_gamma=(shape, rate),
        log_statistics=((log(X), shape, digamma(shape) - log(rate)),),
    )


def Gamma(
    shape: Value, unnamed: Value | None = None, *, rate: Value | None = None, scale: Value | None = None
) -> Distribution:
    speed, rules = as_rate("Gamma", *one_of("Gamma", unnamed, rate=rate, scale=scale))
    return gamma_family(shape, speed, rules=[positive(shape, "the shape of Gamma"), *rules])
