"""A slot is a constant that is left open when a model is lowered. A row of a table, or of a plate, fills it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from flint import arb, fmpq

from verify.algebra.expr import Apply, Ball, Expr, Extreme, Number, Product, Select, Sum, Variable, cite, rational_power
from verify.algebra.rewrite import substitute
from verify.algebra.values import ball, raise_ball
from verify.proof import CHOSEN, Proof

Real: TypeAlias = fmpq | arb  # exact wherever rational arithmetic reaches


_ONE = fmpq(1)
_NEAR_ONE = fmpq(99, 100), fmpq(101, 100)


class NotPlanned(Exception):
    """A hypothesis of a quick method was not shown. The general verifier will answer, or say what is wrong."""


class Filling:
    """Values for slots, and so for expressions in them."""

    def __init__(self, values: Mapping[Variable, Real]) -> None:
        self.values = values
        self._known: dict[Expr, Real] = dict(values.items())

    def __call__(self, expr: Expr) -> Real:
        if type(expr) is Number:
            return expr.value
        if (value := self._known.get(expr)) is None:
            value = self._known[expr] = self._compute(expr)
        return value

    def also(self, values: Mapping[Variable, Real]) -> Filling:
        return Filling({**self.values, **values})

    def filled(self, expr: Expr) -> Expr:
        """With the values written in. Other variables stay."""
        return substitute(expr, {slot: stated(self.values[slot], CHOSEN) for slot in expr.free if slot in self.values})

    def _compute(self, expr: Expr) -> Real:
        total: Real
        if isinstance(expr, Sum):
            total = expr.constant
            for term, coefficient in expr.terms.items():
                total = total + self(term) * coefficient
            return total
        if isinstance(expr, Select):
            return self(expr.branches[side_of(self(expr.test)) + 1])
        if isinstance(expr, Product):
            total = _ONE
            for base, power in expr.factors.items():
                total = total * (self(base) if power == _ONE else _power(self(base), power))
            return total
        if isinstance(expr, Apply) and expr.free:
            arguments = list(map(self, expr.arguments))
            if _is_ordinary(arguments[-1]):
                return expr.function.ball(*map(arb, arguments))
            expr = expr.function(*(stated(argument, CHOSEN) for argument in arguments))
            return expr.value if isinstance(expr, Number) else ball(expr)
        assert isinstance(expr, Apply | Ball | Extreme), expr
        return ball(expr)


def _is_ordinary(z: Real) -> bool:
    """Whether a ball will do for it. At 0, 1/2 or 1 a function may be known exactly, and near 1 it needs 1 - z."""
    return isinstance(z, arb) or (z.height_bits() > 2 and not _NEAR_ONE[0] < z < _NEAR_ONE[1])


def _power(base: Real, power: fmpq) -> Real:
    if power == -1 and not is_nil(base):
        return base**-1
    exact = rational_power(base, power) if isinstance(base, fmpq) else None
    return raise_ball(arb(base), power) if exact is None else exact


def is_nil(value: Real) -> bool:
    """Whether it is exactly zero. A ball about zero is not, though its != says that it is not anything else."""
    return bool(value == 0)


def side_of(value: Real) -> int:
    """Its sign, if that is certain."""
    signed = value.p if type(value) is fmpq else value  # FLINT is slow to compare fractions
    if signed > 0:
        return 1
    if signed < 0:
        return -1
    if signed == 0:
        return 0
    raise NotPlanned


def stated(value: Real, proof: Proof) -> Expr:
    return cite(Number(value), proof) if isinstance(value, fmpq) else Ball(value, proof)
