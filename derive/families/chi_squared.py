"""The chi-squared distribution."""

from derive.families.family import Distribution, positive
from derive.families.gamma import gamma_family
from derive.terms.core import Value, as_term


def ChiSquared(df: Value) -> Distribution:
    """Gamma(df/2, scale=2)."""
    return gamma_family(as_term(df) / 2, as_term(1) / 2, rules=[positive(df, "the df of ChiSquared")])
