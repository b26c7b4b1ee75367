"""The beta distribution."""

from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import rising
from derive.terms.core import Term, Value, X
from derive.terms.functions import beta, betainc, betainc_upper, digamma, log


@family("Beta")
def beta_family(a: Term, b: Term) -> Form:
    return Form(
        X ** (a - 1) * (1 - X) ** (b - 1) / beta(a, b),
        0,
        1,
        tails=(betainc(a, b, X), betainc_upper(a, b, X)),
        moment=lambda k: rising(a, k) / rising(a + b, k),
        ceiling=a**0.5 / (X * (1 - X)),
        as_beta=(a, b),
        log_statistics=((log(X), a, digamma(a) - digamma(a + b)), (log(1 - X), b, digamma(b) - digamma(a + b))),
    )


def Beta(a: Value, b: Value) -> Distribution:
    return beta_family(a, b, rules=[positive(a, "the a of Beta"), positive(b, "the b of Beta")])
