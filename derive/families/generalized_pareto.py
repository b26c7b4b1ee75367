"""The generalized Pareto distribution."""

from derive.families.family import Distribution, Form, family, one_of, positive
from derive.families.formulas import log_of_power, placed
from derive.terms.arithmetic import rational
from derive.terms.core import INFINITY, Call, Term, Value, X
from derive.terms.functions import exp


@family("GeneralizedPareto")
def generalized_pareto(loc: Term, scale: Term, xi: Term) -> Form:
    z = (X - loc) / scale
    y = log_of_power(xi, z)
    return Form(
        exp(-(1 + xi) * y) / scale,
        loc,
        Call("if", xi < 0, loc - scale / xi, INFINITY),
        tails=(1 - exp(-y), exp(-y)),
        moment=placed(loc, scale, lambda k: Call("*", 1, *(j / (1 - j * xi) for j in range(1, k + 1)))),
        moments_below=Call("if", xi > 0, 1 / xi, INFINITY),
        inside=1 + xi * z > 0,
    )


def GeneralizedPareto(
    loc: Value, scale: Value, unnamed: Value | None = None, *, xi: Value | None = None
) -> Distribution:
    """A positive xi gives a heavy right tail, a negative one an upper end, and 0 an exponential from loc."""
    _, shape = one_of("GeneralizedPareto", unnamed, xi=xi)
    rules = [positive(scale, "the scale of GeneralizedPareto")]
    return generalized_pareto(loc, scale, shape, rules=rules, opaque=not rational(shape))
