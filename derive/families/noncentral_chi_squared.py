"""The noncentral chi-squared distribution."""

from math import comb

from derive.families.family import Distribution, Form, at_least_zero, family, positive
from derive.families.formulas import rising
from derive.terms.core import Call, Term, Value, X
from derive.terms.functions import exp, gamma, hyp0f1


def noncentral_gamma_tails(shape: Term, mean: Term, z: Term) -> tuple[Term, Term]:
    """Of a gamma variable of rate 1, to whose shape a Poisson count with this mean is added."""
    return Call("noncentral_gamma", shape, z, mean), Call("noncentral_gamma_upper", shape, z, mean)


@family("NoncentralChiSquared")
def noncentral_chi_squared(df: Term, ncp: Term) -> Form:
    a = df / 2
    return Form(
        (X / 2) ** (a - 1) * exp(-(X + ncp) / 2) * hyp0f1(a, ncp * X / 4) / (2 * gamma(a)),
        0,
        moment=lambda k: 2**k * noncentral_gamma_moment(a, ncp / 2, k),
        summed=noncentral_gamma_tails(a, ncp / 2, X / 2),
    )


def noncentral_gamma_moment(shape: Term, mean: Term, k: int) -> Term:
    return Call("+", *(comb(k, j) * mean**j * rising(shape + j, k - j) for j in range(k + 1)))


def NoncentralChiSquared(df: Value, ncp: Value) -> Distribution:
    """The sum of the squares of df unit normals, whose squared means add up to ncp."""
    rules = [positive(df, "the df of NoncentralChiSquared"), at_least_zero(ncp, "the ncp of NoncentralChiSquared")]
    return noncentral_chi_squared(df, ncp, rules=rules)
