"""A list of values with their masses."""

from collections.abc import Iterable, Mapping

from derive.errors import InputError
from derive.families.family import Component, Distribution, Rule, at_least_zero, sums_to_one
from derive.terms.core import Value, as_term


def atoms_at(pairs: Iterable[tuple[Value, Value]], rules: Iterable[Rule] = ()) -> Distribution:
    return Distribution(tuple(Component(as_term(mass), None, (as_term(at),)) for at, mass in pairs), tuple(rules))


def Atoms(masses: Mapping[Value, Value]) -> Distribution:
    """Each value with its mass."""
    if not isinstance(masses, Mapping) or not masses:
        raise InputError("Atoms needs values with their masses", mend="Write, for example, Atoms({-2: 0.2, 1: 0.8}).")
    weights = [as_term(mass) for mass in masses.values()]
    rules = [*(at_least_zero(weight, "a mass") for weight in weights), sums_to_one(weights, "masses")]
    return atoms_at(zip(masses, weights, strict=True), rules)
