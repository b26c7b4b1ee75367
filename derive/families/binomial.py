"""The binomial distribution."""

from derive.families.family import Distribution, Form, family, probability
from derive.families.formulas import from_factorial_moments, rising, ways
from derive.families.parameters import whole_trials
from derive.terms.core import Term, Value, X
from derive.terms.functions import betainc, betainc_upper


@family("Binomial")
def binomial(n: Term, p: Term) -> Form:
    return Form(
        ways(n, X) * p**X * (1 - p) ** (n - X),
        0,
        n,
        lattice=True,
        tails=(betainc_upper(X + 1, n - X, p), betainc(X + 1, n - X, p)),
        moment=from_factorial_moments(lambda j: rising(n - j + 1, j) * p**j),
    )


def Binomial(n: Value, p: Value) -> Distribution:
    return binomial(n, p, rules=[*whole_trials(n, "Binomial"), probability(p, "the p of Binomial")])
