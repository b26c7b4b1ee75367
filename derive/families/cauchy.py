"""The Cauchy distribution."""

from flint import fmpq

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import PI, Term, Value, X
from derive.terms.functions import atan


@family("Cauchy")
def cauchy(loc: Term, scale: Term) -> Form:
    z, half = (X - loc) / scale, fmpq(1, 2)
    return Form(
        1 / (PI * scale * (1 + z**2)),
        tails=(half + atan(z) / PI, half - atan(z) / PI),
        standard=(loc + scale * X, lambda: cauchy(0, 1)),
        bell=loc,
        standard_slope=1,
    )


def Cauchy(loc: Value, scale: Value) -> Distribution:
    return cauchy(loc, scale, rules=[positive(scale, "the scale of Cauchy")])
