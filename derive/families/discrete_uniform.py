"""The discrete uniform distribution."""

from derive.families.family import Distribution, Form, Rule, at_least_zero, family
from derive.terms.core import Term, Value, X, as_term


@family("DiscreteUniform")
def discrete_uniform(lower: Term, upper: Term) -> Form:
    count = upper - lower + 1
    return Form(1 / count, lower, upper, lattice=True, tails=((X - lower + 1) / count, (upper - X) / count))


def DiscreteUniform(lower: Value, upper: Value) -> Distribution:
    """Both ends are included."""
    low, high = as_term(lower), as_term(upper)
    rules = [Rule(end, end, "an end of DiscreteUniform must be a whole number", whole=True) for end in (low, high)]
    return discrete_uniform(low, high, rules=[*rules, at_least_zero(high - low, "upper - lower of DiscreteUniform")])
