"""The Bernoulli distribution."""

from derive.families.atoms import atoms_at
from derive.families.family import Distribution, Form, Trials, family, probability
from derive.terms.core import Term, Value, X, as_term


@family("Bernoulli")
def bernoulli(p: Term) -> Form:
    """For the rules, which read two atoms at 0 and 1 as this. The verifier has only the atoms."""
    return Form(p**X * (1 - p) ** (1 - X), 0, 1, lattice=True, trials=Trials(p, 1))


def Bernoulli(p: Value) -> Distribution:
    return atoms_at([(0, 1 - as_term(p)), (1, p)], [probability(p, "the p of Bernoulli")])
