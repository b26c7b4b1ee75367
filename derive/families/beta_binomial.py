"""The beta-binomial distribution."""

from derive.families.facts import SHAPE_AND_RATE, Facts
from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import from_factorial_moments, rising, ways
from derive.families.parameters import whole_trials
from derive.terms.arithmetic import is_number
from derive.terms.core import Term, Value, X
from derive.terms.functions import beta, choose

_FACTS = Facts(
    "beta-binomial",
    ("", "", ""),
    ("n m", *SHAPE_AND_RATE),
    mean=lambda n, a, b: n * a / (a + b),
    var=lambda n, a, b: n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1)),
    density=lambda k, n, a, b: (
        choose(n, k) * beta(k + 1, n - k + 1)
        if is_number(a, 1) and is_number(b, 1)
        else choose(n, k) * beta(a + k, b + n - k) / beta(a, b)
    ),
)


@family("BetaBinomial", _FACTS)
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
