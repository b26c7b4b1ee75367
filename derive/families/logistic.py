"""The logistic distribution."""

from flint import fmpq

from derive.families.facts import PLACE_AND_SCALE, Facts
from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import shifted
from derive.terms.core import PI, Term, Value, X
from derive.terms.functions import exp, expit, logit

_FACTS = Facts(
    "logistic",
    ("", ""),
    PLACE_AND_SCALE,
    mean=lambda m, s: m,
    var=lambda m, s: PI**2 * s**2 / 3,
    quantile=lambda p, m, s: m + s * logit(p),
)


@family("Logistic", _FACTS)
def logistic(loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale
    return Form(
        exp(-z) / (scale * (1 + exp(-z)) ** 2),
        tails=(expit(z), expit(-z)),
        moment=shifted(loc, scale, lambda k: PI**k * abs((2**k - 2) * fmpq.bernoulli(k))),
        standard=(loc + scale * X, lambda: logistic(0, 1)),
        ceiling=1 / (scale * (1 + ((X - loc) / scale) ** 2)),
        bell=loc,
    )


def Logistic(loc: Value, scale: Value) -> Distribution:
    return logistic(loc, scale, rules=[positive(scale, "the scale of Logistic")])
