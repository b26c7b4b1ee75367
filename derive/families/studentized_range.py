"""Tukey's studentized range."""

from derive.families.family import Distribution, Form, Rule, family, positive, whole
from derive.terms.core import Call, Term, Value, X, as_term
from derive.terms.functions import gamma


@family("StudentizedRange")
def studentized_range(groups: Term, df: Term) -> Form:
    weighted = Call("weighted_range", groups - 2, df + 1, 2 * X**2 / df)
    front = 2 * groups * (groups - 1) * (2 / df) ** ((groups - 1) / 2) / gamma(df / 2)
    above = Call("studentized_range_upper", groups, df, X)
    return Form(front * X ** (groups - 2) * weighted, 0, summed=(1 - above, above))


def StudentizedRange(groups: Value, df: Value) -> Distribution:
    """The range of so many unit normals, over sqrt(V/df) for a chi-squared V."""
    count, what = as_term(groups), "the groups of StudentizedRange"
    rules = [whole(count, what), Rule(count >= 2, count, f"{what} must be at least 2")]
    return studentized_range(count, df, rules=[*rules, positive(df, "the df of StudentizedRange")], opaque=True)
