"""Polynomials as lists of coefficients, from the constant up. They stay exact wherever they can."""

from functools import reduce
from itertools import zip_longest

from flint import fmpq

from verify.factors.slots import Real


def times(first: list[Real], second: list[Real]) -> list[Real]:
    found: list[Real] = []
    for shift, weight in enumerate(first):
        terms = [fmpq(0)] * shift + [weight * coefficient for coefficient in second]
        found = [a + b for a, b in zip_longest(found, terms, fillvalue=fmpq(0))]
    return found


def about(coefficients: list[Real], origin: Real) -> list[Real]:
    """The same polynomial, in x - origin."""
    found = coefficients[-1:]
    for coefficient in coefficients[-2::-1]:
        found = times(found, [origin, fmpq(1)])
        found[0] += coefficient
    return found


def raised(coefficients: list[Real], centre: Real, order: int) -> list[Real]:
    """(polynomial - centre)^order."""
    return reduce(times, [[coefficients[0] - centre, *coefficients[1:]]] * order)
