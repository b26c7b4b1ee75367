"""The beta distribution."""

from derive.families.facts import SHAPE_AND_RATE, Facts
from derive.families.family import Distribution, Form, Rate, family, positive
from derive.families.formulas import rising
from derive.terms.core import Term, Value, X
from derive.terms.functions import beta, betainc, betainc_upper, digamma, exp, log

_FACTS = Facts(
    "beta",
    ("", ""),
    SHAPE_AND_RATE,
    mean=lambda a, b: a / (a + b),
    var=lambda a, b: a * b / ((a + b) ** 2 * (a + b + 1)),
    mode=lambda a, b: (a - 1) / (a + b - 2),
    kernel=lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1),
    score=lambda x, a, b: (a - 1) / x - (b - 1) / (1 - x),
    needs={"mode": lambda a, b: [a - 1, b - 1]},
    words={"mean": "It is the first parameter over the sum of the two."},
)


@family("Beta", _FACTS)
def beta_family(a: Term, b: Term) -> Form:
    return Form(
        X ** (a - 1) * (1 - X) ** (b - 1) / beta(a, b),
        0,
        1,
        tails=(betainc(a, b, X), betainc_upper(a, b, X)),
        moment=lambda k: rising(a, k) / rising(a + b, k),
        ceiling=a**0.5 / (X * (1 - X)) * exp(-2 * (a + b) * (X - a / (a + b)) ** 2),  # by Stirling and Pinsker
        as_beta=(a, b),
        log_statistics=((log(X), a, digamma(a) - digamma(a + b)), (log(1 - X), b, digamma(b) - digamma(a + b))),
        rates=(Rate(a, 1, 1, log(1 / X), unit=b), Rate(b, 1, 1, log(1 / (1 - X)), unit=a)),
    )


def Beta(a: Value, b: Value) -> Distribution:
    return beta_family(a, b, rules=[positive(a, "the a of Beta"), positive(b, "the b of Beta")])
