"""An integral whose parameter is discrete. A sum needs it only at points, so it may have any kinks."""

from functools import cached_property

from flint import arb

from verify.algebra.expr import Ball, Expr, Function, Variable, as_expr
from verify.algebra.rewrite import substitute
from verify.algebra.values import at, ball
from verify.analysis.parametric import InfiniteInside
from verify.bounds.discs import Disc, TooWide
from verify.bounds.intervals import EVERYTHING, Interval, around, span
from verify.errors import Divergent
from verify.probability.distribution import Distribution
from verify.probability.dominating import dominating
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.support import Support
from verify.proof import CHOSEN, Theorem, by


class Pointwise:
    """The integral of g against a law, as a function of the one `other` variable."""

    def __init__(self, g: Expr, law: Distribution, other: Variable, support: Support) -> None:
        self.g, self.law, self.other, self.support = g, law, other, support
        ends = support.span(g)
        self._signs = Interval(arb(0 if ends.low >= 0 else -1), arb(0 if ends.high <= 0 else 1))
        kinds = (Theorem.SUMMATION if piece.lattice else Theorem.GAUSS for piece in law.pieces)
        self.function = Function("integral", self._value, proof=g.proof | by(*kinds), bounds=self)

    def _value(self, point: arb) -> arb:
        fixed = as_expr(point.fmpq()) if point.is_exact() else Ball(point, CHOSEN)
        inner = self.law.given(self.other, fixed)
        try:
            return ball(Measure(inner.x, inner.atoms, inner.pieces, Methods()).integral(at(self.g, self.other, fixed)))
        except Divergent:
            raise InfiniteInside(fixed) from None

    @cached_property
    def _ceilings(self) -> list[Expr]:
        return list(dominating(self.g, self.law, self.support))

    def span(self, over: Interval) -> Interval:
        sizes = (span(ceiling, over.meet(self.support.span(self.other))).magnitude for ceiling in self._ceilings)
        return self._signs * Interval(arb(0), min(sizes)) if self._ceilings else EVERYTHING

    def disc(self, z: Disc) -> Disc:
        raise TooWide

    def most(self, z: Expr, start: arb) -> tuple[Interval, Expr] | None:
        ends = span(z, Interval(start, arb.pos_inf())).meet(self.support.span(self.other))
        ceilings = (
            substitute(c, {self.other: z}) for c in dominating(self.g, self.law, self.support, {self.other: ends})
        )
        best = min(ceilings, key=lambda ceiling: span(ceiling, around(4 * start)).high, default=None)
        return (self._signs, best) if best else None

    def least(self, z: Expr, start: arb) -> None:
        return None
