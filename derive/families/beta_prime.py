"""The odds of a beta variable."""

from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import rising
from derive.terms.core import Term, Value, X, as_term
from derive.terms.functions import beta, betainc


def odds_form(a: Term, b: Term, rate: Term) -> Form:
    """Of a variable that is a beta's odds over `rate`. Each power stays bounded as its own shape grows."""
    odds = rate * X
    return Form(
        (1 + 1 / odds) ** -a * (1 + odds) ** -b / (X * beta(a, b)),
        0,
        tails=(betainc(a, b, odds / (1 + odds)), betainc(b, a, 1 / (1 + odds))),
        moment=lambda k: rising(a, k) / (rising(b - k, k) * rate**k),
        moments_below=b,
        ceiling=a**0.5 / X,
    )


@family("BetaPrime")
def beta_prime(a: Term, b: Term) -> Form:
    return odds_form(a, b, as_term(1))


def BetaPrime(a: Value, b: Value) -> Distribution:
    """p/(1 - p), where p is Beta(a, b)."""
    return beta_prime(a, b, rules=[positive(a, "the a of BetaPrime"), positive(b, "the b of BetaPrime")])
