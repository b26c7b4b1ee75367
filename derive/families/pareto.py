"""The Pareto distribution."""

from derive.families.facts import Facts
from derive.families.family import Distribution, Form, Rate, family, positive
from derive.terms.core import Term, Value, X
from derive.terms.functions import log

_FACTS = Facts(
    "Pareto",
    ("shape", "minimum"),
    ("a alpha", "m c"),
    mean=lambda a, m: a * m / (a - 1),
    var=lambda a, m: a * m**2 / ((a - 1) ** 2 * (a - 2)),
    quantile=lambda p, a, m: m * (1 / (1 - p)) ** (1 / a),
    needs={"mean": lambda a, m: [a - 1], "var": lambda a, m: [a - 2]},
)


@family("Pareto", _FACTS)
def pareto(shape: Term, minimum: Term) -> Form:
    above = (minimum / X) ** shape
    return Form(
        shape * minimum**shape * X ** (-shape - 1),
        minimum,
        tails=(1 - above, above),
        power_law=shape,
        rates=(Rate(shape, 1, 1, log(X / minimum)),),
    )


def Pareto(*, shape: Value, minimum: Value) -> Distribution:
    """The chance of exceeding x is (minimum/x)^shape."""
    rules = [positive(shape, "the shape of Pareto"), positive(minimum, "the minimum of Pareto")]
    return pareto(shape, minimum, rules=rules)
