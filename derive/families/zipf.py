"""Zipf's law, on all the whole numbers from 1."""

from derive.families.family import Distribution, Form, Rule, family
from derive.terms.core import Term, Value, X, as_term
from derive.terms.functions import zeta


@family("Zipf")
def zipf(s: Term) -> Form:
    return Form(X**-s / zeta(s), 1, lattice=True, moment=lambda k: zeta(s - k) / zeta(s), moments_below=s - 1)


def Zipf(s: Value) -> Distribution:
    exponent = as_term(s)
    return zipf(exponent, rules=[Rule(exponent > 1, exponent, "the s of Zipf must be above 1")])
