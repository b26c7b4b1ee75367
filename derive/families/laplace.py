"""The Laplace distribution."""

from math import prod

from derive.families.family import Distribution, Form, Rate, family, positive
from derive.families.formulas import by_side, shifted
from derive.terms.core import Term, Value, X
from derive.terms.functions import exp


@family("Laplace")
def laplace(loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale
    tail = exp(-abs(X - loc) / scale) / 2
    return Form(
        tail / scale,
        tails=by_side(z, tail),
        moment=shifted(loc, scale, lambda k: prod(range(1, k + 1))),
        standard=(loc + scale * X, lambda: laplace(0, 1)),
        bell=loc,
        rates=(Rate(scale, -1, 1, abs(X - loc)),),
    )


def Laplace(loc: Value, scale: Value) -> Distribution:
    return laplace(loc, scale, rules=[positive(scale, "the scale of Laplace")])
