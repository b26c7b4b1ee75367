"""The lognormal distribution."""

from derive.families.family import Distribution, Form, family, one_of
from derive.families.normal import normal
from derive.families.parameters import as_sd
from derive.terms.core import Term, Value, X
from derive.terms.functions import Phi, exp, log, phi


@family("LogNormal")
def lognormal(mu: Term, sd: Term) -> Form:
    z = (log(X) - mu) / sd
    return Form(
        phi(z) / (sd * X),
        0,
        tails=(Phi(z), Phi(-z)),
        standard=(exp(mu + sd * X), lambda: normal(0, 1)),
        normal_in=log(X),
        standard_slope=1,
    )


def LogNormal(
    mu: Value, unnamed: Value | None = None, *, sd: Value | None = None, var: Value | None = None
) -> Distribution:
    """Its logarithm is normal, with these parameters."""
    spread, rules = as_sd("LogNormal", *one_of("LogNormal", unnamed, sd=sd, var=var))
    return lognormal(mu, spread, rules=rules)
