"""The beta-binomial distribution."""

from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import from_factorial_moments, rising, ways
from derive.families.parameters import whole_trials
from derive.terms.core import Term, Value, X
from derive.terms.functions import beta


@family("BetaBinomial")
def beta_binomial(n: Term, a: Term, b: Term) -> Form:
    return Form(
        ways(n, X) * beta(a + X, b + n - X) / beta(a, b),
        0,
        n,
        lattice=True,
        moment=from_factorial_moments(lambda j: rising(n - j + 1, j) * rising(a, j) / rising(a + b, j)),
    )


def BetaBinomial(n: Value, a: Value, b: Value) -> Distribution:
    """A binomial whose p is drawn from Beta(a, b)."""
    shapes = positive(a, "the a of BetaBinomial"), positive(b, "the b of BetaBinomial")
    return beta_binomial(n, a, b, rules=[*whole_trials(n, "BetaBinomial"), *shapes])
