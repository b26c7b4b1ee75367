"""The Rayleigh distribution."""

from flint import fmpq

from derive.families.exponential import exponential
from derive.families.family import Distribution, Form, Rate, family, positive
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, gamma, sqrt


@family("Rayleigh")
def rayleigh(scale: Term) -> Form:
    above = exp(-((X / scale) ** 2) / 2)
    return Form(
        X / scale**2 * above,
        0,
        tails=(1 - above, above),
        moment=lambda k: (scale * sqrt(2)) ** k * gamma(fmpq(k + 2, 2)),
        standard=(scale * sqrt(2 * X), lambda: exponential(1)),
        standard_slope=1,
        rates=(Rate(scale, -2, 1, X**2 / 2),),
    )


def Rayleigh(scale: Value) -> Distribution:
    return rayleigh(scale, rules=[positive(scale, "the scale of Rayleigh")])
