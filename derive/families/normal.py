"""The normal distribution."""

from math import prod

from derive.families.family import Distribution, Form, family, one_of
from derive.families.formulas import shifted
from derive.families.parameters import as_sd
from derive.terms.core import Term, Value, X
from derive.terms.functions import Phi, phi


@family("Normal")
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
