"""The likelihood of values that may have come from an atom or from a density, depending on the unknowns.

A value stands for a short interval of width ε about it, whose probability is its mass plus ε times its density. As ε
shrinks, the lowest power of ε that has any weight under the prior takes all of the posterior.
"""

from collections.abc import Callable, Iterable, Sequence
from math import comb
from typing import NamedTuple

from verify.algebra.expr import ONE, ZERO, Expr, Variable, add
from verify.algebra.functions import less
from verify.errors import IllPosed, Unsupported
from verify.precision import check_time
from verify.probability.distribution import Distribution, may_be_undefined


class Mixed(NamedTuple):
    """A value that was seen `times` times. `moves` says that an atom's place depends on a continuous unknown."""

    mass: Expr
    density: Expr | None  # if it is known, and finite
    times: int
    moves: bool


def finite_density(law: Distribution, value: Expr) -> Expr | None:
    try:
        density = law.density_at(value)
    except (IllPosed, Unsupported):
        return None
    return None if may_be_undefined(density) else density


def is_possible(law: Distribution, value: Expr) -> Expr:
    """An event in the law's parents, outside which the value has neither mass nor density."""
    if (density := finite_density(law, value)) is None:
        return ONE
    return less(ZERO, law.mass_at(value) + density)


def by_unknowns(values: Iterable[Mixed]) -> dict[frozenset[Variable], list[Mixed]]:
    groups: dict[frozenset[Variable], list[Mixed]] = {}
    for value in values:
        groups.setdefault(value.mass.free | (value.density or ZERO).free, []).append(value)
    return groups


def mixed_likelihood(values: Sequence[Mixed], has_weight: Callable[[Expr], bool], are_tied: bool) -> Expr:
    """`are_tied` says that other such values have unknowns that are not independent of these."""
    for order in range(sum(value.times for value in values) + 1):
        if has_weight(weight := _coefficient(values, order)):
            return weight
        if any(value.moves for value in values):
            raise Unsupported("an observed value lies on an atom that moves with a continuous unknown")
        if not all(value.density for value in values):
            raise Unsupported("an observed value that is not an atom lies where the density may be infinite")
        if are_tied:
            raise Unsupported("values that may be atoms or not are observed on several unknowns that an event ties")
    return ZERO


def _coefficient(values: Sequence[Mixed], order: int) -> Expr:
    """Of ε^order in the product of (mass + ε density)^times."""
    coefficients = [ONE] + [ZERO] * order
    for mass, density, times, _ in values:
        check_time()
        own = [mass ** (times - k) * (density or ONE) ** k * comb(times, k) for k in range(min(times, order) + 1)]
        coefficients = [add(a * coefficients[n - k] for k, a in enumerate(own[: n + 1])) for n in range(order + 1)]
    return coefficients[order]
