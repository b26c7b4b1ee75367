"""The uniform distribution."""

from derive.families.facts import Facts
from derive.families.family import Distribution, Form, family, positive
from derive.terms.arithmetic import rational
from derive.terms.core import Term, Value, X, as_term

_FACTS = Facts(
    "uniform",
    ("", ""),
    ("a l", "b u"),
    mean=lambda a, b: (a + b) / 2,
    var=lambda a, b: (b - a) ** 2 / 12,
    quantile=lambda p, a, b: a + p * (b - a),
    general=lambda a, b: ("Beta", (as_term(1), as_term(1))) if rational(a) == 0 and rational(b) == 1 else None,
)


@family("Uniform", _FACTS)
def uniform(lower: Term, upper: Term) -> Form:
    width = upper - lower
    return Form(
        1 / width,
        lower,
        upper,
        tails=((X - lower) / width, (upper - X) / width),
        standard=(lower + width * X, lambda: uniform(0, 1)),
    )


def Uniform(lower: Value, upper: Value) -> Distribution:
    return uniform(lower, upper, rules=[positive(as_term(upper) - lower, "the width of Uniform, upper - lower,")])
