"""The Poisson distribution."""

from derive.families.family import Distribution, Form, at_least_zero, family
from derive.families.formulas import from_factorial_moments
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, gamma, gammainc, gammainc_upper


@family("Poisson")
def poisson(rate: Term) -> Form:
    return Form(
        rate**X * exp(-rate) / gamma(X + 1),
        0,
        lattice=True,
        tails=(gammainc_upper(X + 1, rate), gammainc(X + 1, rate)),
        moment=from_factorial_moments(lambda j: rate**j),
    )


def Poisson(rate: Value) -> Distribution:
    return poisson(rate, rules=[at_least_zero(rate, "the rate of Poisson")])
