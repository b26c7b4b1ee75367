"""The Poisson distribution."""

from derive.families.facts import Facts, Series
from derive.families.family import Distribution, Form, at_least_zero, family
from derive.families.formulas import from_factorial_moments
from derive.terms.arithmetic import folded, product
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, factorial, gamma, gammainc, gammainc_upper

_FACTS = Facts(
    "Poisson",
    ("",),
    ("lambda r",),
    mean=lambda r: r,
    var=lambda r: r,
    density=lambda k, r: exp(-r) * r**k / factorial(k),
    series=Series(
        "The exponential series",
        generating=lambda z, r: exp(r * (z - 1)),
        gathered=lambda z, k, r: (exp(-r), product(z, r) ** k / factorial(k)),
        shifted=lambda j, r: (folded(r**j) if j > 0 else 1 / r, (r,)),
        successive=lambda k, r: (r / k, r),
        thinned=lambda q, r: (product(r, q),),
        share=lambda n, a, b: ("Binomial", (n, a / (a + b))),
    ),
)


@family("Poisson", _FACTS)
def poisson(rate: Term) -> Form:
    return Form(
        rate**X * exp(-rate) / gamma(X + 1),
        0,
        lattice=True,
        tails=(gammainc_upper(X + 1, rate), gammainc(X + 1, rate)),
        moment=from_factorial_moments(lambda j: rate**j),
        events=rate,
        adds=True,
    )


def Poisson(rate: Value) -> Distribution:
    return poisson(rate, rules=[at_least_zero(rate, "the rate of Poisson")])
