"""The Weibull distribution."""

from derive.families.exponential import exponential
from derive.families.facts import Facts
from derive.families.family import Distribution, Form, Rate, family, one_of, positive
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, gamma, log

_FACTS = Facts(
    "Weibull",
    ("", "scale"),
    ("k a", "s lambda"),
    mean=lambda k, s: s * gamma(1 + 1 / k),
    var=lambda k, s: s**2 * (gamma(1 + 2 / k) - gamma(1 + 1 / k) ** 2),
    quantile=lambda p, k, s: s * log(1 / (1 - p)) ** (1 / k),
)


@family("Weibull", _FACTS)
def weibull(shape: Term, scale: Term) -> Form:
    above = exp(-((X / scale) ** shape))
    return Form(
        shape / scale * (X / scale) ** (shape - 1) * above,
        0,
        tails=(1 - above, above),
        moment=lambda k: scale**k * gamma(1 + k / shape),
        standard=(scale * X ** (1 / shape), lambda: exponential(1)),
        ceiling=shape / (X * (1 + (shape * log(X / scale)) ** 2)),
        standard_slope=1,
        rates=(Rate(scale, -shape, 1, X**shape),),
    )


def Weibull(shape: Value, unnamed: Value | None = None, *, scale: Value | None = None) -> Distribution:
    _, size = one_of("Weibull", unnamed, scale=scale)
    return weibull(shape, size, rules=[positive(shape, "the shape of Weibull"), positive(size, "the scale of Weibull")])
