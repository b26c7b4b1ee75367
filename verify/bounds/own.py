"""What a function must say of itself, where no formula bounds it."""

from typing import Protocol

from flint import arb

from verify.algebra.expr import Apply, Expr
from verify.algebra.rewrite import walk
from verify.bounds.discs import Disc
from verify.bounds.intervals import Interval


class OwnBounds(Protocol):
    def span(self, over: Interval) -> Interval:
        """Holds every value on the interval."""

    def disc(self, z: Disc) -> Disc:
        """Raises `TooWide` unless the function is proven analytic there."""

    def most(self, z: Expr, start: arb) -> tuple[Interval, Expr] | None:
        """(c, m) such that f(z) lies in c × m wherever z's variable is at least `start`."""

    def least(self, z: Expr, start: arb) -> Expr | None:
        """An m such that f(z) ≥ m ≥ 0 there."""


def has_own_bounds(expr: Expr) -> bool:
    return any(isinstance(part, Apply) and part.function.bounds for part in walk(expr))
