"""The von Mises distribution."""

from derive.families.family import Distribution, Form, at_least_zero, family
from derive.terms.core import PI, Call, Term, Value, X
from derive.terms.functions import besseli, cos, exp


@family("VonMises")
def von_mises(loc: Term, kappa: Term) -> Form:
    return Form(
        exp(kappa * cos(X - loc)) / (2 * PI * besseli(0, kappa)),
        loc - PI,
        loc + PI,
        ceiling=(1 + kappa) ** 0.5,  # as cos t ≥ 1 - t²/2 in the integral for I₀
        standard=(loc + X, lambda: von_mises(0, kappa)),
        summed=(Call("von_mises", kappa, X - loc), Call("von_mises", kappa, loc - X)),
    )


def VonMises(loc: Value, kappa: Value) -> Distribution:
    """On loc - pi to loc + pi. Values are not wrapped."""
    return von_mises(loc, kappa, rules=[at_least_zero(kappa, "the kappa of VonMises")])
