"""The skew normal distribution."""

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import Call, Term, Value, X
from derive.terms.functions import Phi, phi


@family("SkewNormal")
def skew_normal(loc: Term, scale: Term, shape: Term) -> Form:
    z = (X - loc) / scale
    skew = 2 * Call("owens_t", z, shape)
    return Form(
        2 * phi(z) * Phi(shape * z) / scale,
        standard=(loc + scale * X, lambda: skew_normal(0, 1, shape)),
        ceiling=1 / (scale * (1 + ((X - loc) / scale) ** 2)),
        summed=(Phi(z) - skew, Phi(-z) + skew),
    )


def SkewNormal(loc: Value, scale: Value, shape: Value) -> Distribution:
    return skew_normal(loc, scale, shape, rules=[positive(scale, "the scale of SkewNormal")])
