"""The Gumbel distribution."""

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp


@family("Gumbel")
def gumbel(loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale
    below = exp(-exp(-z))
    return Form(
        exp(-z) * below / scale,
        tails=(below, 1 - below),
        standard=(loc + scale * X, lambda: gumbel(0, 1)),
        ceiling=1 / (scale * (1 + z**2)),
    )


def Gumbel(loc: Value, scale: Value) -> Distribution:
    """The law of maxima, with the longer tail on the right."""
    return gumbel(loc, scale, rules=[positive(scale, "the scale of Gumbel")])
