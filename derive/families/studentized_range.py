"""Tukey's studentized range."""

from derive.families.family import Distribution, Form, Rule, family, positive, whole
from derive.terms.core import Call, Term, Value, X, as_term
from derive.terms.functions import gamma


@family("StudentizedRange")
def studentized_range(groups: Term, df: Term) -> Form:
    rate = df / (2 * X**2)
    weighted = Call("weighted_range", groups - 2, df + 1, rate)
    return Form(2 * groups * (groups - 1) * (df / 2) ** (df / 2) * X ** (-df - 1) * weighted / gamma(df / 2), 0)


def StudentizedRange(groups: Value, df: Value) -> Distribution:
    """The range of so many unit normals, over sqrt(V/df) for a chi-squared V."""
    count, what = as_term(groups), "the groups of StudentizedRange"
    rules = [whole(count, what), Rule(count >= 2, count, f"{what} must be at least 2")]
    return studentized_range(count, df, rules=[*rules, positive(df, "the df of StudentizedRange")], opaque=True)
