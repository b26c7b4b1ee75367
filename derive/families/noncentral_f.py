"""The noncentral F distribution."""

from derive.families.beta_prime import odds_form
from derive.families.family import Distribution, Form, at_least_zero, family, positive
from derive.families.formulas import rising
from derive.families.noncentral_beta import noncentral_beta_tails
from derive.families.noncentral_chi_squared import noncentral_gamma_moment
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp, hyp1f1


@family("NoncentralF")
def noncentral_f(df1: Term, df2: Term, ncp: Term) -> Form:
    a, b, odds = df1 / 2, df2 / 2, df1 / df2 * X
    return Form(
        odds_form(a, b, df1 / df2).density * exp(-ncp / 2) * hyp1f1(a + b, a, ncp / 2 * odds / (1 + odds)),
        0,
        moment=lambda k: noncentral_gamma_moment(a, ncp / 2, k) * (df2 / df1) ** k / rising(b - k, k),
        moments_below=b,
        summed=noncentral_beta_tails(a, b, ncp, odds),
    )


def NoncentralF(df1: Value, df2: Value, ncp: Value) -> Distribution:
    """F(df1, df2), with NoncentralChiSquared(df1, ncp) in its numerator."""
    degrees = positive(df1, "the df1 of NoncentralF"), positive(df2, "the df2 of NoncentralF")
    return noncentral_f(df1, df2, ncp, rules=[*degrees, at_least_zero(ncp, "the ncp of NoncentralF")])
