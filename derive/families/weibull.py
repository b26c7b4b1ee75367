"""The Weibull distribution."""

from derive.families.exponential import exponential
from derive.families.family import Distribution, Form, family, one_of, positive
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, gamma, log


@family("Weibull")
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
    )


def Weibull(shape: Value, unnamed: Value | None = None, *, scale: Value | None = None) -> Distribution:
    _, size = one_of("Weibull", unnamed, scale=scale)
    return weibull(shape, size, rules=[positive(shape, "the shape of Weibull"), positive(size, "the scale of Weibull")])
