"""The Bernoulli distribution."""

from derive.families.atoms import atoms_at
from derive.families.family import Distribution, probability
from derive.terms.core import Value, as_term


def Bernoulli(p: Value) -> Distribution:
    return atoms_at([(0, 1 - as_term(p)), (1, p)], [probability(p, "the p of Bernoulli")])
