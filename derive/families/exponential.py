"""The exponential distribution."""

from derive.families.family import Distribution, Form, family, one_of
from derive.families.parameters import as_rate
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp


@family("Exponential")
def exponential(rate: Term) -> Form:
    above = exp(-rate * X)
    return Form(
        rate * above, 0, tails=(1 - above, above), standard=(X / rate, lambda: exponential(1)), as_gamma=(1, rate)
    )


def Exponential(unnamed: Value | None = None, *, rate: Value | None = None, scale: Value | None = None) -> Distribution:
    speed, rules = as_rate("Exponential", *one_of("Exponential", unnamed, rate=rate, scale=scale))
    return exponential(speed, rules=rules)
