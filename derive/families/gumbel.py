"""The Gumbel distribution."""

from math import comb

from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import placed
from derive.terms.core import Call, Term, Value, X
from derive.terms.functions import exp, polygamma


def _standard_moment(k: int) -> Value:
    """From the cumulants, which are the derivatives of log Γ(1 - t) at 0."""
    moments: list[Value] = [1]
    for n in range(1, k + 1):
        terms = ((-1) ** (j + 1) * comb(n - 1, j) * polygamma(j, 1) * moments[n - 1 - j] for j in range(n))
        moments.append(Call("+", *terms))
    return moments[k]


@family("Gumbel")
def gumbel(loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale
    below = exp(-exp(-z))
    return Form(
        exp(-z) * below / scale,
        tails=(below, 1 - below),
        moment=placed(loc, scale, _standard_moment),
        standard=(loc + scale * X, lambda: gumbel(0, 1)),
        ceiling=1 / (scale * (1 + z**2)),
    )


def Gumbel(loc: Value, scale: Value) -> Distribution:
    """The law of maxima, with the longer tail on the right."""
    return gumbel(loc, scale, rules=[positive(scale, "the scale of Gumbel")])
