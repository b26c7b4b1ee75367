"""The negative binomial distribution."""

from derive.families.family import Distribution, Form, at_least_zero, family, one_of, positive, probability
from derive.families.formulas import from_factorial_moments, rising
from derive.terms.core import Term, Value, X
from derive.terms.functions import betainc, betainc_upper, gamma


@family("NegativeBinomial")
def negative_binomial(size: Term, p: Term) -> Form:
    return Form(
        gamma(X + size) / (gamma(size) * gamma(X + 1)) * p**size * (1 - p) ** X,
        0,
        lattice=True,
        tails=(betainc(size, X + 1, p), betainc_upper(size, X + 1, p)),
        moment=from_factorial_moments(lambda j: rising(size, j) * ((1 - p) / p) ** j),
    )


def NegativeBinomial(
    size: Value, unnamed: Value | None = None, *, mean: Value | None = None, p: Value | None = None
) -> Distribution:
    """The failures before `size` successes of probability p, which is size/(size + mean)."""
    spelling, value = one_of("NegativeBinomial", unnamed, mean=mean, p=p)
    rules = [positive(size, "the size of NegativeBinomial")]
    if spelling == "mean":
        rules.append(at_least_zero(value, "the mean of NegativeBinomial"))
        return negative_binomial(size, size / (value + size), rules=rules)
    what = "the p of NegativeBinomial"
    return negative_binomial(size, value, rules=[*rules, positive(value, what), probability(value, what)])
