"""The F distribution."""

from derive.families.beta_prime import odds_form
from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import Term, Value


@family("F")
def f(df1: Term, df2: Term) -> Form:
    return odds_form(df1 / 2, df2 / 2, df1 / df2)


def F(df1: Value, df2: Value) -> Distribution:
    """The ratio of two independent chi-squared variables, each over its degrees of freedom."""
    return f(df1, df2, rules=[positive(df1, "the df1 of F"), positive(df2, "the df2 of F")])
