"""The Cauchy distribution."""

from flint import fmpq

from derive.families.facts import PLACE_AND_SCALE, Facts
from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import PI, Term, Value, X, as_term
from derive.terms.functions import atan, exp, tan

_FACTS = Facts(
    "Cauchy",
    ("", ""),
    PLACE_AND_SCALE,
    quantile=lambda p, m, s: m + s * tan(PI * (p - as_term(1) / 2)),
    characteristic=lambda i, t, m, s: exp(i * m * t - s * abs(t)),
)


@family("Cauchy", _FACTS)
def cauchy(loc: Term, scale: Term) -> Form:
    z, half = (X - loc) / scale, fmpq(1, 2)
    return Form(
        1 / (PI * scale * (1 + z**2)),
        tails=(half + atan(z) / PI, half - atan(z) / PI),
        standard=(loc + scale * X, lambda: cauchy(0, 1)),
        bell=loc,
        standard_slope=1,
        stable=1,
    )


def Cauchy(loc: Value, scale: Value) -> Distribution:
    return cauchy(loc, scale, rules=[positive(scale, "the scale of Cauchy")])
