"""The inverse gamma distribution."""

from derive.families.facts import SHAPE_AND_RATE, Facts
from derive.families.family import Distribution, Form, Rate, family, one_of, positive
from derive.families.gamma import gamma_family
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, gamma, gammainc, gammainc_upper

_FACTS = Facts(
    "inverse gamma",
    ("", "scale"),
    SHAPE_AND_RATE,
    mean=lambda a, b: b / (a - 1),
    var=lambda a, b: b**2 / ((a - 1) ** 2 * (a - 2)),
    mode=lambda a, b: b / (a + 1),
    kernel=lambda x, a, b: x ** -(a + 1) * exp(-(b / x)),
    score=lambda x, a, b: b / x**2 - (a + 1) / x,
    needs={"mean": lambda a, b: [a - 1], "var": lambda a, b: [a - 2]},
    words={"mean": "It is the scale over one less than the shape."},
    images={"reciprocal": "Gamma"},
)


@family("InverseGamma", _FACTS)
def inverse_gamma(shape: Term, scale: Term) -> Form:
    return Form(
        scale**shape * X ** (-shape - 1) * exp(-scale / X) / gamma(shape),
        0,
        tails=(gammainc_upper(shape, scale / X), gammainc(shape, scale / X)),
        standard=(scale / X, lambda: gamma_family(shape, 1)),
        ceiling=shape**0.5 / X,
        standard_slope=-1,
        gamma_power=-1,
        rates=(Rate(scale, 1, shape, 1 / X),),
    )


def InverseGamma(shape: Value, unnamed: Value | None = None, *, scale: Value | None = None) -> Distribution:
    """Its reciprocal is Gamma(shape, rate=scale)."""
    _, size = one_of("InverseGamma", unnamed, scale=scale)
    rules = [positive(shape, "the shape of InverseGamma"), positive(size, "the scale of InverseGamma")]
    return inverse_gamma(shape, size, rules=rules)
