"""The discrete uniform distribution."""

from derive.families.family import Distribution, Form, at_least_zero, family, whole
from derive.terms.core import Term, Value, X, as_term


@family("DiscreteUniform")
def discrete_uniform(lower: Term, upper: Term) -> Form:
    count = upper - lower + 1
    return Form(1 / count, lower, upper, lattice=True, tails=((X - lower + 1) / count, (upper - X) / count))


def DiscreteUniform(lower: Value, upper: Value) -> Distribution:
    """Both ends are included."""
    low, high = as_term(lower), as_term(upper)
    rules = [whole(end, "an end of DiscreteUniform") for end in (low, high)]
    return discrete_uniform(low, high, rules=[*rules, at_least_zero(high - low, "upper - lower of DiscreteUniform")])
