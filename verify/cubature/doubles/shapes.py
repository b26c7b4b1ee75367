"""Expressions that differ only in their constants, and so can be the rows of one array."""

from collections.abc import Hashable, Iterator
from typing import TypeAlias

from flint import arb, fmpq

from verify.algebra.expr import Apply, Expr, Number, Product, Variable, exp, expm1, factors_of, log
from verify.algebra.functions import log_gamma
from verify.algebra.hypergeometric import hyp0f1
from verify.algebra.sigmoids import Phi
from verify.cubature.inner import Inner, is_inner
from verify.cubature.linear import Linears, is_atom
from verify.cubature.pooling import rising

Rows: TypeAlias = tuple[Expr, ...]  # of one shape
CURVED = (exp, log, expm1, Phi, log_gamma, rising)
_MOST_ORDER = 1000


class Shapes:
    def __init__(self, linears: Linears) -> None:
        self._linears = linears
        self._known: dict[Expr, Hashable] = {}

    def shape(self, expr: Expr) -> Hashable:
        """All that decides which operations bound it."""
        if expr not in self._known:
            shape: object = expr if isinstance(expr, Variable) else None
            if expr.free and not is_atom(expr):
                line = self._linears[expr]
                shape = (self.sign(expr), line.constant.is_zero(), *map(self.shape, line.terms))
            elif isinstance(expr, Product):
                shape = tuple((self.shape(base), str(power)) for base, power in expr.factors.items())
            elif isinstance(expr, Apply) and is_inner(expr):
                shape = (Inner, expr.arguments)
            elif isinstance(expr, Apply) and (b := self.bessel_parameter(expr)):
                shape = (hyp0f1, b, self.shape(expr.arguments[-1]))
            elif isinstance(expr, Apply) and expr.free:
                shape = (expr.function, self.shape(expr.arguments[-1])) if expr.function in CURVED else expr
            self._known[expr] = shape
        return self._known[expr]

    def bessel_parameter(self, expr: Expr) -> Number | None:
        """b, if it is a 0F1(b; z) that `bessel` has a curve for."""
        if isinstance(expr, Apply) and expr.function is hyp0f1 and expr.free:
            b, z = expr.arguments
            return b if isinstance(b, Number) and 1 <= b.value <= _MOST_ORDER and self.sign(z) > 0 else None
        return None

    def sign(self, expr: Expr) -> int:
        """By its form. Zero is allowed, and 0 says that the sign is not known."""
        if isinstance(expr, Product) and is_atom(expr):
            return int(all(p.q != 1 or p.p % 2 == 0 or self.sign(base) > 0 for base, p in expr.factors.items()))
        if is_atom(expr):
            return int(isinstance(expr, Apply) and expr.function in (exp, Phi, rising))
        start, terms = self._linears[expr]
        if not all(map(self.sign, terms)):
            return 0
        return next((side for side in (1, -1) if start * side >= 0 and all(c * side > 0 for c in terms.values())), 0)

    def terms(self, rows: Rows) -> tuple[list[arb], list[tuple[Rows, list[arb]]]]:
        """The constants of sums, and each of their terms in turn with its coefficients."""
        lines = [self._linears[row] for row in rows]
        columns = zip(*(line.terms.items() for line in lines), strict=True)
        return [line.constant for line in lines], [
            (tuple(a for a, _ in each), [c for _, c in each]) for each in columns
        ]


def arguments_of(rows: Rows) -> Rows:
    return tuple(row.arguments[-1] for row in rows if isinstance(row, Apply))


def factors_by_place(rows: Rows) -> Iterator[tuple[Rows, fmpq]]:
    return ((tuple(base for base, _ in each), each[0][1]) for each in zip(*map(factors_of, rows), strict=True))
