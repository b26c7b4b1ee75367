"""Integrating one variable out where it is tied to one other, which becomes the parameter of an integral."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from flint import arb

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Expr,
    Extreme,
    Select,
    Variable,
    add,
    factors_of,
    is_positive,
    product,
    select,
)
from verify.algebra.inverse import Branches, NotInvertible, isolate
from verify.algebra.rewrite import rebuild
from verify.algebra.values import ball, in_order
from verify.analysis.charts import anchor
from verify.analysis.implicit import Implicit
from verify.analysis.parametric import Known, parametric_integral
from verify.analysis.segments import choose, guards, open_tests
from verify.errors import Divergent
from verify.precision import goal_bits
from verify.probability.distribution import Distribution, Piece
from verify.probability.dominating import dominating
from verify.probability.elimination import FEW_POINTS, Eliminator, NotSeparable
from verify.probability.support import Support

_MANY_POINTS = 1000  # written out only where a kink moves across them
_ZERO_HERE = Variable("⟨zero here⟩")


class TiedEliminator(Eliminator):
    def __init__(self, support: Support, exact: bool) -> None:
        super().__init__(support, exact)
        self._implicit: dict[tuple[Variable, Expr, Expr, bool], Implicit] = {}

    def with_parameter(self, g: Expr, law: Distribution, known: Known) -> Expr:
        """Raises `NotSeparable` if a kink cannot be solved for the variable."""
        over = partial(self._tied, g, law.x, known)
        return self._piece_by_piece(g, law, over, _MANY_POINTS if g.kinked else FEW_POINTS)

    def _tied(self, g: Expr, x: Variable, known: Known, piece: Piece) -> Expr:
        if len((g.free | piece.density.free | piece.lower.free | piece.upper.free) - {x}) > 1:
            raise NotSeparable
        # A density without kinks is analytic and not zero, so it is positive but for single points.
        plain = not (piece.density.kinked or piece.lattice)
        known = replace(known, ceiling=self._ceiling(g, Distribution(x, (), (piece,))))
        if piece.density.kinked:
            g, piece = g * piece.density, Piece(ONE, piece.lower, piece.upper, piece.lattice)
        if not piece.lattice:
            g *= product(self._seams(g * piece.density, x))
        isolated = isolate(g, x, partial(self._without_formula, x, piece))
        smooth = partial(self._smooth, x, piece, known, plain)
        return self._over(isolated, x, piece, smooth, piece.lower, piece.upper)

    def _without_formula(self, x: Variable, piece: Piece, test: Expr, branches: Branches) -> Expr:
        if side := self.support.span(test).sign:
            return branches[side + 1]
        if (key := (x, piece.lower, piece.upper, piece.lattice)) not in self._implicit:
            self._implicit[key] = Implicit(*key)
        return self._implicit[key](test, branches)

    def _smooth(self, x: Variable, piece: Piece, known: Known, plain: bool, g: Expr, start: Expr, stop: Expr) -> Expr:
        with suppress(NotSeparable, Divergent):
            return self._separated(x, piece, g, start, stop)
        if g.kinked:  # in the other variable alone
            test, again = next(iter(open_tests(g))), partial(self._smooth, x, piece, known, plain)
            return self._cases(
                test, ZERO, *(partial(again, choose(g, {test: case}), start, stop) for case in (-1, 0, 1))
            )
        others = (g.free | piece.density.free | start.free | stop.free) - {x}
        if not others or (piece.lattice and (start.free or stop.free)):
            raise NotSeparable
        ends, over = self.support.span(g), self.support.span(next(iter(others)))
        side = -1 if ends.high <= 0 else 1
        if plain and (ends.sign or is_positive(g, analytic=True)):
            known = replace(known, positive=True)

        def between(a: Expr, b: Expr) -> Expr:
            if not (g.free | piece.density.free | a.free | b.free) - {x}:
                return self._separated(x, piece, g, a, b)
            return parametric_integral(g * piece.density * side, x, a, b, over, piece.lattice, known) * side

        if not (cuts := self._fixed_cuts(piece, start, stop)):
            return between(start, stop)
        return add(self._clipped(each, (start, stop), False, between) for each in pairwise([NEG_INF, *cuts, INF]))

    def _fixed_cuts(self, piece: Piece, start: Expr, stop: Expr) -> list[Expr]:
        """For a half line whose end can run off at a pole. Measured from that end, the mass would run off too.

        So it is cut at a fixed point, and again where the density has become negligible.
        """
        end = stop if start is NEG_INF else start if stop is INF else ZERO
        has_pole = any(not self.support.span(guard).sign for guard, _ in guards(end))
        if piece.lower.free or piece.upper.free or not has_pole or self.support.span(end).magnitude.is_finite():
            return []
        middle = anchor(piece.lower, piece.upper)
        cuts = [middle]
        for side, edge in ((-1, piece.lower), (1, piece.upper)):
            if isinstance(edge, Extreme) and len(piece.density.free) == 1:
                points = [middle + side * 2**k for k in range(1, 12)]
                heights = [ball(piece.density, ball(point)).mid() for point in points]
                heavy = [k for k, height in enumerate(heights) if height > max(heights) * arb(2) ** -goal_bits()]
                cuts += points[heavy[-1] + 1 :][:1] if heavy else []
        return in_order(cuts)

    def _ceiling(self, g: Expr, law: Distribution) -> Expr | None:
        """An integral's own bounds are blurred if its ends move, and do not know that a density has a mass."""
        if not (law.parents or g.kinked or self.support.span(g).magnitude.is_finite()):
            return None
        return next(dominating(g, law, self.support), None)

    def _seams(self, integrand: Expr, x: Variable) -> Iterator[Expr]:
        """Factors that are 1 but for single values of x, and cut its range where the integrand may be singular."""

        def only_points(part: Expr) -> Expr:
            if isinstance(part, Select) and x in part.test.free:
                return Select(part.test, (only_points(part.branches[0]), ZERO, only_points(part.branches[2])))
            return ONE if part == _ZERO_HERE else rebuild(part, only_points)

        bases = (base for guard, _ in guards(integrand) for base, _ in factors_of(guard))
        for base in dict.fromkeys(base for base in bases if x in base.free and not base.kinked):
            if (ends := self.support.span(base)).low < 0 < ends.high:
                with suppress(NotInvertible):
                    yield only_points(isolate(select(base, ONE, _ZERO_HERE, ONE), x))
