"""The noncentral t distribution."""

from math import prod

from flint import fmpq

from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import shifted
from derive.terms.core import PI, Call, Term, Value, X, as_term
from derive.terms.functions import Hh, exp, gamma, sqrt


@family("NoncentralT")
def noncentral_t(df: Term, ncp: Term) -> Form:
    w, spread = -ncp * X / sqrt(df + X**2), (2 + 2 * X**2 / df) ** (-(df + 1) / 2)
    front = 2 * gamma(df + 1) / (sqrt(PI * df) * gamma(df / 2))

    def moment(k: int) -> Term:
        of_normal = shifted(ncp, as_term(1), lambda j: prod(range(1, j, 2)))
        return of_normal(k) * (df / 2) ** fmpq(k, 2) * gamma((df - k) / 2) / gamma(df / 2)

    return Form(
        front * spread * exp((w**2 - ncp**2) / 2) * Hh(df, w),
        moment=moment,
        moments_below=df,
        summed=(Call("noncentral_t", df, X, ncp), Call("noncentral_t", df, -X, -ncp)),
    )


def NoncentralT(df: Value, ncp: Value) -> Distribution:
    """(Z + ncp)/sqrt(V/df), for a standard normal Z and a chi-squared V."""
    return noncentral_t(df, ncp, rules=[positive(df, "the df of NoncentralT")])
