"""The magnitude of a centred normal variable."""

from flint import fmpq

from derive.families.family import Distribution, Form, Rate, family, one_of, positive
from derive.terms.core import PI, Term, Value, X
from derive.terms.functions import Phi, gamma, gammainc, phi, sqrt


@family("HalfNormal")
def half_normal(sd: Term) -> Form:
    z = X / sd
    return Form(
        2 * phi(z) / sd,
        0,
        tails=(gammainc(fmpq(1, 2), z**2 / 2), 2 * Phi(-z)),
        moment=lambda k: (sd * sqrt(2)) ** k * gamma(fmpq(k + 1, 2)) / sqrt(PI),
        standard=(sd * X, lambda: half_normal(1)),
        rates=(Rate(sd, -2, fmpq(1, 2), X**2 / 2),),
    )


def HalfNormal(unnamed: Value | None = None, *, sd: Value | None = None, var: Value | None = None) -> Distribution:
    """|Z|, where Z is normal with mean 0 and this sd or variance."""
    spelling, value = one_of("HalfNormal", unnamed, sd=sd, var=var)
    return half_normal(
        value if spelling == "sd" else sqrt(value), rules=[positive(value, f"the {spelling} of HalfNormal")]
    )
