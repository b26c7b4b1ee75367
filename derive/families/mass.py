"""Masses that the user writes."""

from collections.abc import Callable

from derive.families.density import Density
from derive.families.family import Distribution
from derive.terms.core import INFINITY, Term, Value


def Mass(expr: Value | Callable[[Term], Value], lower: Value = -INFINITY, upper: Value = INFINITY) -> Distribution:
    """`Density` for the whole numbers from lower to upper, both included."""
    (part,) = Density(expr, lower, upper).components
    return Distribution((part._replace(on_lattice=True, opaque=True),))
