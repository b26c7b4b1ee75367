"""The negative binomial distribution."""

from derive.families.facts import Facts, Series
from derive.families.family import Distribution, Form, Waits, at_least_zero, family, one_of, positive, probability
from derive.families.formulas import from_factorial_moments, rest_of, rising
from derive.terms.arithmetic import folded, is_number, product
from derive.terms.core import Term, Value, X, as_term
from derive.terms.functions import betainc, betainc_upper, choose, gamma


def _shifted(j: int, r: Term, p: Term) -> tuple[Term, tuple[Term, ...]]:
    c = product(r, *(r + i for i in range(1, j))) * (1 - p) ** j / p**j if j > 0 else p / ((r - 1) * (1 - p))
    return folded(c), (folded(r + j), p)


_FACTS = Facts(
    "negative binomial",
    ("", "p"),
    ("r a", "p q"),
    mean=lambda r, p: r * (1 - p) / p,
    var=lambda r, p: r * (1 - p) / p**2,
    density=lambda k, r, p: product(choose(r + k - 1, k), p**r, rest_of(p) ** k),
    special=lambda r, p: ("Geometric", (p, as_term(0))) if is_number(r, 1) else None,
    series=Series(
        "The negative binomial series",
        generating=lambda z, r, p: folded((p / (1 - (1 - p) * z)) ** r),
        gathered=lambda z, k, r, p: (folded(p**r), choose(r + k - 1, k) * ((1 - p) * z) ** k),
        ratio=lambda z, r, p: (1 - p) * z,
        shifted=_shifted,
        successive=lambda k, r, p: ((r + k - 1) * (1 - p) / k, (r - 1) * (1 - p) / p),
        thinned=lambda q, r, p: (r, p / (p + q * (1 - p))),
        ways=lambda r, k: choose(r + k - 1, k),
        share=lambda n, a, b: ("BetaBinomial", (n, a, b)),
    ),
)


@family("NegativeBinomial", _FACTS)
def negative_binomial(size: Term, p: Term) -> Form:
    return Form(
        gamma(X + size) / (gamma(size) * gamma(X + 1)) * p**size * (1 - p) ** X,
        0,
        lattice=True,
        tails=(betainc(size, X + 1, p), betainc_upper(size, X + 1, p)),
        moment=from_factorial_moments(lambda j: rising(size, j) * ((1 - p) / p) ** j),
        waits=Waits(p, size),
        adds=True,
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
