"""The form of an answer, whichever method found it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from verify.algebra.expr import Expr
from verify.algebra.values import ball
from verify.problem.enclosures import Tree


@dataclass
class Answer:
    """`details` are further numbers for the record. They may be dear, so they are computed on request.

    So is `operand`, if there is one: the value in a form that keeps its digits inside a larger expression.
    """

    value: Tree
    details: Callable[[], dict[str, Tree]] = dict
    flags: dict[str, bool] = field(default_factory=dict)
    operand: Callable[[], Expr] | None = None


def with_complement(chance: Expr, rest: Callable[[], Expr]) -> Answer:
    """A logarithm of a near certainty, or a difference from it, needs the digits of the `rest`, which is 1 minus it."""
    return Answer(chance, operand=lambda: 1 - rest() if 0.999 < ball(chance) < 1.001 else chance)
