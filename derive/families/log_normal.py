"""The lognormal distribution."""

from flint import fmpq

from derive.families.facts import PLACE_AND_SCALE, Facts
from derive.families.family import Distribution, Form, Rate, family, one_of
from derive.families.normal import normal
from derive.families.parameters import as_sd, variance_of
from derive.terms.core import Term, Value, X
from derive.terms.functions import Phi, Phi_inv, exp, log, phi

_FACTS = Facts(
    "lognormal",
    ("", "sd"),
    PLACE_AND_SCALE,
    mean=lambda m, s: exp(m + variance_of(s) / 2),
    var=lambda m, s: (exp(variance_of(s)) - 1) * exp(2 * m + variance_of(s)),
    mode=lambda m, s: exp(m - variance_of(s)),
    score=lambda x, m, s: -(1 / x) - (log(x) - m) / (variance_of(s) * x),
    quantile=lambda p, m, s: exp(m + s * Phi_inv(p)),
    images={"log": "Normal"},
)


@family("LogNormal", _FACTS)
def lognormal(mu: Term, sd: Term) -> Form:
    z = (log(X) - mu) / sd
    return Form(
        phi(z) / (sd * X),
        0,
        tails=(Phi(z), Phi(-z)),
        standard=(exp(mu + sd * X), lambda: normal(0, 1)),
        normal_in=log(X),
        standard_slope=1,
        rates=(Rate(sd, -2, fmpq(1, 2), (log(X) - mu) ** 2 / 2),),
    )


def LogNormal(
    mu: Value, unnamed: Value | None = None, *, sd: Value | None = None, var: Value | None = None
) -> Distribution:
    """Its logarithm is normal, with these parameters."""
    spread, rules = as_sd("LogNormal", *one_of("LogNormal", unnamed, sd=sd, var=var))
    return lognormal(mu, spread, rules=rules)
