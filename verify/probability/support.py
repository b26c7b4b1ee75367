"""What is known of the values of a model's variables, without any integration."""

from flint import arb, fmpq

from verify.algebra.expr import Expr, Product, Select, Sum, Variable, argument_of, combine, factors_of, log, multiply
from verify.algebra.rewrite import rebuild
from verify.algebra.values import is_whole
from verify.bounds.intervals import Interval, span
from verify.probability.distribution import Distribution


class Support:
    def __init__(self) -> None:
        self.ranges: dict[Variable, Interval] = {}
        self._whole: set[Variable] = set()

    def declare(self, law: Distribution) -> None:
        """Its parents must have been declared."""
        lowest = [*(atom.value for atom in law.atoms), *(piece.lower for piece in law.pieces)]
        highest = [*(atom.value for atom in law.atoms), *(piece.upper for piece in law.pieces)]
        low = min((self.span(end).low for end in lowest), default=arb.neg_inf())
        high = max((self.span(end).high for end in highest), default=arb.pos_inf())
        self.ranges[law.x] = Interval(low, high)
        if lowest and all(piece.lattice for piece in law.pieces) and all(self.is_whole(a.value) for a in law.atoms):
            self._whole.add(law.x)

    def span(self, expr: Expr) -> Interval:
        return span(expr, self.ranges)

    def is_whole(self, expr: Expr) -> bool:
        """True only if `expr` is sure to be a whole number."""
        if not expr.free:
            return is_whole(expr)
        if isinstance(expr, Sum):
            return expr.constant.q == 1 and all(c.q == 1 and self.is_whole(term) for term, c in expr.terms.items())
        if isinstance(expr, Product):
            return all(p.q == 1 and p > 0 and self.is_whole(base) for base, p in expr.factors.items())
        return all(map(self.is_whole, expr.branches)) if isinstance(expr, Select) else expr in self._whole

    def distribute(self, expr: Expr) -> Expr:
        """Split logarithms and roots of products whose factors cannot be negative."""
        if len(expr.free) < 2:
            return expr
        expr = rebuild(expr, self.distribute)
        if (argument := argument_of(log, expr)) and (factors := self._nonnegative_factors(argument)):
            return combine((log(base), power) for base, power in factors)
        if isinstance(expr, Product):
            pairs = ((self._nonnegative_factors(b) or [(b, fmpq(1))], p) for b, p in expr.factors.items())
            return multiply((base, inner * power) for factors, power in pairs for base, inner in factors)
        return expr

    def _nonnegative_factors(self, expr: Expr) -> list[tuple[Expr, fmpq]] | None:
        factors = factors_of(expr)
        return factors if len(factors) > 1 and all(self.span(base).low >= 0 for base, _ in factors) else None
