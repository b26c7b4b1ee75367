"""The difference of two Poisson counts."""

from math import comb

from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import from_factorial_moments
from derive.terms.core import Call, Term, Value, X
from derive.terms.functions import exp, gamma, hyp0f1


@family("Skellam")
def skellam(a: Term, b: Term) -> Form:
    def excess(rate: Term, k: Term) -> Term:
        return rate**k * exp(-a - b) * hyp0f1(k + 1, a * b) / gamma(k + 1)

    def moment(k: int) -> Term:
        first, second = from_factorial_moments(lambda j: a**j), from_factorial_moments(lambda j: b**j)
        return Call("+", *((-1) ** j * comb(k, j) * first(k - j) * second(j) for j in range(k + 1)))

    return Form(Call("if", X < 0, excess(b, -X), excess(a, X)), lattice=True, moment=moment)


def Skellam(a: Value, b: Value) -> Distribution:
    """A Poisson(a) count less an independent Poisson(b) one."""
    return skellam(a, b, rules=[positive(a, "the a of Skellam"), positive(b, "the b of Skellam")])
