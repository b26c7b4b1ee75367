"""The exponential distribution."""

from derive.families.facts import Facts
from derive.families.family import Distribution, Form, family, one_of
from derive.families.parameters import as_rate
from derive.terms.arithmetic import folded, is_reciprocal
from derive.terms.core import Term, Value, X, as_term
from derive.terms.functions import exp, log


def _over_rate(term: Term, rate: Term) -> Term:
    """A scale is written first."""
    return rate.parts[1] * term if is_reciprocal(rate) else term / rate


_FACTS = Facts(
    "exponential",
    ("rate",),
    ("lambda r",),
    mean=lambda r: 1 / r,
    var=lambda r: 1 / r**2,
    quantile=lambda p, r: _over_rate(log(1 / (1 - p)), r),
    words={"mean": "It is the reciprocal of the rate."},
    general=lambda r: ("Gamma", (as_term(1), folded(r))),
)


@family("Exponential", _FACTS)
def exponential(rate: Term) -> Form:
    above = exp(-rate * X)
    return Form(
        rate * above,
        0,
        tails=(1 - above, above),
        standard=(X / rate, lambda: exponential(1)),
        as_gamma=(1, rate),
        memoryless=True,
    )


def Exponential(unnamed: Value | None = None, *, rate: Value | None = None, scale: Value | None = None) -> Distribution:
    speed, rules = as_rate("Exponential", *one_of("Exponential", unnamed, rate=rate, scale=scale))
    return exponential(speed, rules=rules)
