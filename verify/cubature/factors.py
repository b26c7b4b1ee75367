"""The form in which a weight on several variables is stated."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from flint import fmpq

from verify.algebra.expr import Expr, Sum, Variable, as_expr, factors_of, is_positive, multiply, product
from verify.cubature.pooling import pooled


class Factor(NamedTuple):
    """It is never negative. A `ceiling` is a simpler expression that it never exceeds, as 1 is for a probability."""

    expr: Expr
    ceiling: Expr | None = None

    def changed(self, change: Callable[[Expr], Expr]) -> "Factor":
        return Factor(change(self.expr), self.ceiling and change(self.ceiling))


class Range(NamedTuple):
    """The open interval of a variable. If it was cut from a wider one, that lies between `outer`."""

    x: Variable
    lower: Expr
    upper: Expr
    outer: tuple[Expr, Expr] | None = None


def exactly(double: float) -> Expr:
    return as_expr(fmpq(*float(double).as_integer_ratio()))


def whole(factors: Iterable[Factor]) -> Expr:
    return pooled(product(factor.expr for factor in factors))


def crude(factors: Iterable[Factor]) -> Expr:
    """With each ceiling in place of its factor, and without its divisors 1 + z², so that the ceilings merge."""
    return pooled(product(_simpler(factor.ceiling) if factor.ceiling else factor.expr for factor in factors))


def _simpler(ceiling: Expr) -> Expr:
    def is_above_one(base: Expr) -> bool:
        return isinstance(base, Sum) and base.constant >= 1 and is_positive(base)

    return multiply((base, power) for base, power in factors_of(ceiling) if not (power < 0 and is_above_one(base)))
