"""A density that the user writes."""

from collections.abc import Callable

from derive.families.family import Component, Distribution
from derive.terms.core import INFINITY, Term, Value, X, as_term


def Density(expr: Value | Callable[[Term], Value], lower: Value = -INFINITY, upper: Value = INFINITY) -> Distribution:
    """Proportional to an expression in the variable being defined; in Python, to a function of it."""
    kernel = as_term(expr(X) if callable(expr) else expr)
    return Distribution((Component(as_term(1), None, (kernel, as_term(lower), as_term(upper))),))
