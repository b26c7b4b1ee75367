"""The binomial distribution."""

from derive.families.facts import Alias, Facts, Series
from derive.families.family import Distribution, Form, Trials, family, probability
from derive.families.formulas import falling_power, from_factorial_moments, rising, ways
from derive.families.parameters import whole_trials
from derive.terms.arithmetic import folded, product
from derive.terms.core import Term, Value, X, as_term
from derive.terms.functions import betainc, betainc_upper, choose


def _shifted(j: int, n: Term, p: Term) -> tuple[Term, tuple[Term, ...]]:
    c = product(falling_power(n, j), p**j) if j > 0 else 1 / ((n + 1) * p)
    return folded(c), (folded(n - j), p)


_FACTS = Facts(
    "binomial",
    ("", ""),
    ("n m", "p q"),
    mean=lambda n, p: n * p,
    var=lambda n, p: product(n, p, 1 - p),
    density=lambda k, n, p: choose(n, k) * p**k * (1 - p) ** (n - k),
    alias=Alias("Bernoulli", "Bernoulli", "p q", lambda n, p: None, lambda p: (as_term(1), p)),
    series=Series(
        "Binomial theorem",
        generating=lambda z, n, p: folded((1 - p + p * z) ** n),
        gathered=lambda z, k, n, p: (as_term(1), choose(n, k) * product(z, p) ** k * (1 - p) ** (n - k)),
        shifted=_shifted,
        successive=lambda k, n, p: ((n - k + 1) * p / (k * (1 - p)), (n + 1) * p),
        thinned=lambda q, n, p: (n, product(p, q)),
        ways=choose,
        share=lambda n, a, b: ("Hypergeometric", (a + b, a, n)),
    ),
)


@family("Binomial", _FACTS)
def binomial(n: Term, p: Term) -> Form:
    return Form(
        ways(n, X) * p**X * (1 - p) ** (n - X),
        0,
        n,
        lattice=True,
        tails=(betainc_upper(X + 1, n - X, p), betainc(X + 1, n - X, p)),
        moment=from_factorial_moments(lambda j: rising(n - j + 1, j) * p**j),
        trials=Trials(p, n),
        adds=True,
    )


def Binomial(n: Value, p: Value) -> Distribution:
    return binomial(n, p, rules=[*whole_trials(n, "Binomial"), probability(p, "the p of Binomial")])
