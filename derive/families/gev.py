"""The generalized extreme value distribution."""

from derive.families.family import Distribution, Form, family, one_of, positive
from derive.families.formulas import log_of_power, placed
from derive.families.gumbel import gumbel
from derive.terms.arithmetic import rational
from derive.terms.core import INFINITY, Call, Term, Value, X
from derive.terms.functions import exp, gamma


@family("GEV")
def gev(loc: Term, scale: Term, xi: Term) -> Form:
    z, end = (X - loc) / scale, loc - scale / xi
    y = log_of_power(xi, z)
    below = exp(-exp(-y))
    return Form(
        exp(-(1 + xi) * y) * below / scale,
        Call("if", xi > 0, end, -INFINITY),
        Call("if", xi < 0, end, INFINITY),
        tails=(below, 1 - below),
        moment=placed(loc - scale / xi, scale / xi, lambda k: gamma(1 - k * xi)),
        moments_below=Call("if", xi > 0, 1 / xi, INFINITY),
        standard=(loc + scale * X, lambda: gev(0, 1, xi)),
        inside=1 + xi * z > 0,
    )


def GEV(loc: Value, scale: Value, unnamed: Value | None = None, *, xi: Value | None = None) -> Distribution:
    """A positive xi gives a heavy right tail, a negative one an upper end, and 0 the Gumbel. SciPy's c is -xi."""
    _, shape = one_of("GEV", unnamed, xi=xi)
    rules, known = [positive(scale, "the scale of GEV")], rational(shape)
    return gumbel(loc, scale, rules=rules) if known == 0 else gev(loc, scale, shape, rules=rules, opaque=known is None)
