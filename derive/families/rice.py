"""The Rice distribution."""

from flint import fmpq

from derive.families.family import Distribution, Form, at_least_zero, family, positive
from derive.families.noncentral_chi_squared import noncentral_gamma_moment, noncentral_gamma_tails
from derive.terms.core import Term, Value, X, as_term
from derive.terms.functions import besseli, exp, gamma, hyp1f1, sqrt


@family("Rice")
def rice(nu: Term, scale: Term) -> Form:
    mean, z = (nu / scale) ** 2 / 2, (X / scale) ** 2 / 2

    def moment(k: int) -> Term:
        if k % 2 == 0:
            return (2 * scale**2) ** (k // 2) * noncentral_gamma_moment(as_term(1), mean, k // 2)
        return (scale * sqrt(2)) ** k * gamma(fmpq(k + 2, 2)) * exp(-mean) * hyp1f1(fmpq(k + 2, 2), 1, mean)

    density = X / scale**2 * exp(-z - mean) * besseli(0, X * nu / scale**2)
    ceiling = X / scale**2 * exp(-(((X - nu) / scale) ** 2) / 2)  # as I₀(t) ≤ e^t
    return Form(density, 0, moment=moment, summed=noncentral_gamma_tails(as_term(1), mean, z), ceiling=ceiling)


def Rice(nu: Value, scale: Value) -> Distribution:
    """The distance from the origin of a round normal in the plane, whose centre is at the distance nu."""
    return rice(nu, scale, rules=[at_least_zero(nu, "the nu of Rice"), positive(scale, "the scale of Rice")])
