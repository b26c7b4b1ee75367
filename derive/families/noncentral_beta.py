"""The noncentral beta distribution."""

from derive.families.family import Distribution, Form, at_least_zero, family, positive
from derive.terms.core import Call, Term, Value, X
from derive.terms.functions import beta, exp, hyp1f1


def noncentral_beta_tails(a: Term, b: Term, ncp: Term, odds: Term) -> tuple[Term, Term]:
    return Call("noncentral_beta", a, b, odds, ncp / 2), Call("noncentral_beta_upper", a, b, odds, ncp / 2)


@family("NoncentralBeta")
def noncentral_beta(a: Term, b: Term, ncp: Term) -> Form:
    central = X ** (a - 1) * (1 - X) ** (b - 1) / beta(a, b)
    density = central * exp(-ncp / 2) * hyp1f1(a + b, a, ncp * X / 2)
    return Form(density, 0, 1, summed=noncentral_beta_tails(a, b, ncp, X / (1 - X)))


def NoncentralBeta(a: Value, b: Value, ncp: Value) -> Distribution:
    """Beta(a + J, b), where J is Poisson(ncp/2)."""
    shapes = positive(a, "the a of NoncentralBeta"), positive(b, "the b of NoncentralBeta")
    return noncentral_beta(a, b, ncp, rules=[*shapes, at_least_zero(ncp, "the ncp of NoncentralBeta")])
