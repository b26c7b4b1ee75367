"""The magnitude of a centred Cauchy variable."""

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import PI, Term, Value, X
from derive.terms.functions import atan


@family("HalfCauchy")
def half_cauchy(scale: Term) -> Form:
    z = X / scale
    return Form(
        2 / (PI * scale * (1 + z**2)),
        0,
        tails=(2 * atan(z) / PI, 1 - 2 * atan(z) / PI),
        standard=(scale * X, lambda: half_cauchy(1)),
    )


def HalfCauchy(scale: Value) -> Distribution:
    return half_cauchy(scale, rules=[positive(scale, "the scale of HalfCauchy")])
