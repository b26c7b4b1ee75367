"""All the mass at one value."""

from derive.families.atoms import atoms_at
from derive.families.family import Distribution
from derive.terms.core import Value


def Point(x: Value) -> Distribution:
    return atoms_at([(x, 1)])
