"""The uniform distribution."""

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import Term, Value, X, as_term


@family("Uniform")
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
