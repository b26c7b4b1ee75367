"""The normal distribution."""

from math import prod

from derive.families.facts import PLACE_AND_SCALE, Facts
from derive.families.family import Distribution, Form, family, one_of
from derive.families.formulas import shifted
from derive.families.parameters import as_sd, variance_of
from derive.terms.core import Term, Value, X
from derive.terms.functions import Phi, Phi_inv, phi

_FACTS = Facts(
    "normal",
    ("", "sd"),
    PLACE_AND_SCALE,
    mean=lambda m, s: m,
    var=lambda m, s: variance_of(s),
    mode=lambda m, s: m,
    quantile=lambda p, m, s: m + s * Phi_inv(p),
    images={"exp": "LogNormal"},
)


@family("Normal", _FACTS)
def normal(mean: Term, sd: Term) -> Form:
    z = (X - mean) / sd
    moment = shifted(mean, sd, lambda k: prod(range(1, k, 2)))
    return Form(
        phi(z) / sd,
        tails=(Phi(z), Phi(-z)),
        moment=moment,
        standard=(mean + sd * X, lambda: normal(0, 1)),
        bell=mean,
        normal_in=X,
        stable=2,
    )


def Normal(
    mean: Value,
    unnamed: Value | None = None,
    *,
    sd: Value | None = None,
    var: Value | None = None,
    precision: Value | None = None,
) -> Distribution:
    spread, rules = as_sd("Normal", *one_of("Normal", unnamed, sd=sd, var=var, precision=precision))
    return normal(mean, spread, rules=rules)
