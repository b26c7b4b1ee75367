"""A function of the variables that is itself a mean over one standard normal, as a group's likelihood is."""

import math
from dataclasses import dataclass

from flint import arb

from verify.algebra.expr import ONE, Apply, Expr, Function, Variable
from verify.algebra.functions import phi
from verify.algebra.rewrite import substitute, walk
from verify.precision import goal_bits

NOISE = Variable("⟨noise⟩")


@dataclass(frozen=True, eq=False)
class Inner(Function):
    """The mean of z^`degree` × `kernel`, where z is `NOISE` and the `parameters` are the function's arguments.

    For real values |`kernel`| ≤ `height`, and `ceiling` bounds the whole. `depth` is about -log of its usual size.
    """

    kernel: Expr = ONE
    degree: int = 0
    parameters: tuple[Variable, ...] = ()
    height: Expr = ONE
    ceiling: Expr = ONE
    depth: float = 0

    @classmethod
    def of(cls, kernel: Expr, degree: int, height: Expr, ceiling: Expr, depth: float) -> Expr:
        parameters = tuple(sorted((kernel.free | ceiling.free) - {NOISE}, key=repr))
        function = cls(
            "mean",
            lambda *_: arb.nan(),
            kernel=kernel,
            degree=degree,
            parameters=parameters,
            height=height,
            ceiling=ceiling,
            depth=depth,
        )
        return function(*parameters)

    def integrand(self, arguments: tuple[Expr, ...]) -> Expr:
        return (
            substitute(self.kernel, dict(zip(self.parameters, arguments, strict=True)))
            * NOISE**self.degree
            * phi(NOISE)
        )


def is_inner(expr: Expr) -> bool:
    return isinstance(expr, Apply) and isinstance(expr.function, Inner)


def share_cut_off() -> float:
    """The logarithm of the share of an inner integral's bound that may lie beyond the range that is integrated."""
    return -(goal_bits() + 45) * math.log(2)


def apart(weight: Expr) -> float:
    """The same for a product of them: only the product of the parts that are integrated need be analytic."""
    if not any(map(is_inner, walk(weight))):
        return -math.inf
    return share_cut_off() + 14  # for up to a million of them
