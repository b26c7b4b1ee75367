"""The symbol on which a user's Python function is called, and the functions that it may be built from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from verify.algebra import functions
from verify.algebra.expr import as_expr
from verify.probability.definition import Partial
from verify.probability.support import Support
from verify.problem.operations import apply

Operand: TypeAlias = "Symbolic | int | float | Fraction"


def written(operand: Operand) -> Symbolic:
    return operand if isinstance(operand, Symbolic) else Symbolic(Partial(as_expr(operand)))


def _operation(name: str, swapped: bool = False) -> Callable[..., Symbolic]:
    def call(*operands: Operand) -> Symbolic:
        parts = [written(operand) for operand in (operands[::-1] if swapped else operands)]
        support = next((part.support for part in parts if part.support), None)
        return Symbolic(apply(name, [part.partial for part in parts], support or Support()), support)

    call.__name__ = name
    return call


@dataclass(frozen=True)
class Symbolic:
    """An expression in the symbol, whose range is known to `support`; or a constant."""

    partial: Partial
    support: Support | None = None

    __add__ = __radd__ = _operation("+")
    __mul__ = __rmul__ = _operation("*")
    __truediv__, __rtruediv__ = _operation("/"), _operation("/", swapped=True)
    __pow__, __rpow__ = _operation("^"), _operation("^", swapped=True)
    __neg__, __abs__ = _operation("neg"), _operation("abs")

    def __sub__(self, other: Operand) -> Symbolic:
        return self + -written(other)

    def __rsub__(self, other: Operand) -> Symbolic:
        return -self + other


pi = Symbolic(Partial(functions.pi))
exp, log, sqrt, sin, cos, tan, asin, atan = map(_operation, ("exp", "log", "sqrt", "sin", "cos", "tan", "asin", "atan"))
Phi, phi, Phi_inv, expit, logit = map(_operation, ("Phi", "phi", "Phi_inv", "expit", "logit"))
gamma, digamma, minimum, maximum = map(_operation, ("gamma", "digamma", "min", "max"))
