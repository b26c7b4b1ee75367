"""The Pareto distribution."""

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import Term, Value, X


@family("Pareto")
def pareto(shape: Term, minimum: Term) -> Form:
    above = (minimum / X) ** shape
    return Form(shape * minimum**shape * X ** (-shape - 1), minimum, tails=(1 - above, above))


def Pareto(*, shape: Value, minimum: Value) -> Distribution:
    """The chance of exceeding x is (minimum/x)^shape."""
    rules = [positive(shape, "the shape of Pareto"), positive(minimum, "the minimum of Pareto")]
    return pareto(shape, minimum, rules=rules)
