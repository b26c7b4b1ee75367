"""The scaled inverse chi-squared distribution."""

from dataclasses import replace

from derive.families.family import Distribution, one_of, positive
from derive.families.inverse_gamma import inverse_gamma
from derive.terms.core import Value, as_term


def ScaledInverseChiSquared(df: Value, unnamed: Value | None = None, *, s2: Value | None = None) -> Distribution:
    """InverseGamma(df/2, scale=df*s2/2)."""
    _, variance = one_of("ScaledInverseChiSquared", unnamed, s2=s2)
    rules = [positive(df, "the df of ScaledInverseChiSquared"), positive(variance, "the s2 of ScaledInverseChiSquared")]
    law = inverse_gamma(as_term(df) / 2, variance * df / 2, rules=rules)
    return replace(law, noun="scaled inverse chi-squared")
