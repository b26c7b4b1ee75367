"""Integrating one variable out of an expression, which leaves an expression in the others.

The variable is isolated in every test, so that the integral falls into stretches whose ends are expressions.
On each, the integrand is a sum of products, and their factors in this variable have known or tabulated integrals.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Apply,
    Expr,
    Extreme,
    Function,
    Select,
    Variable,
    add,
    argument_of,
    as_expr,
    select,
    terms_of,
)
from verify.algebra.functions import at_most
from verify.algebra.inverse import NotInvertible, isolate
from verify.algebra.rewrite import coefficients, expand, separate, walk
from verify.algebra.values import at, ball, compare, floor
from verify.analysis.cumulative import Cumulative
from verify.analysis.lattice import count, points_of, summation
from verify.analysis.quadrature import integrate
from verify.analysis.segments import Segment, by_sign, choose, open_tests, segments
from verify.bounds.discs import has_bounds
from verify.errors import Divergent, IllPosed
from verify.precision import check_time
from verify.probability.certain import certain_integral
from verify.probability.distribution import Distribution, Piece
from verify.probability.support import Support
from verify.probability.textbook import as_family

FEW_POINTS = 32
Later = Callable[[], Expr]


class NotSeparable(Exception):
    """The integral is not a combination of integrals in one variable."""


# The integral over a stretch, of an expression without kinks.
Smooth = Callable[[Expr, Expr, Expr], Expr]


class Eliminator:
    def __init__(self, support: Support, exact: bool) -> None:
        self.support, self.exact = support, exact
        self._tables: dict[Segment, tuple[Expr, Function, Function]] = {}

    def integrate_out(self, g: Expr, law: Distribution) -> Expr:
        """Raises `NotSeparable`."""

        def over(piece: Piece) -> Expr:
            return self._over(
                isolate(g, law.x), law.x, piece, partial(self._separated, law.x, piece), piece.lower, piece.upper
            )

        return self._piece_by_piece(g, law, over)

    def _piece_by_piece(self, g: Expr, law: Distribution, over: Callable[[Piece], Expr], few: int = FEW_POINTS) -> Expr:
        x = law.x
        parts = [mass * at(g, x, value) for value, mass in law.atoms]
        for piece in law.pieces:
            run = Segment(piece.density, piece.lower, piece.upper)
            if piece.lattice and not (run.lower.free or run.upper.free) and count(run) <= few:
                parts += [at(g, x, k) * at(piece.density, x, k) for k in points_of(run)]
                continue
            is_short = piece.lattice and count(reach := self.support.reach(piece)) <= few
            if not (is_short and g.kinked and len(g.free) > 1):  # whose cases would multiply
                with suppress(NotInvertible, Divergent, NotSeparable):
                    parts.append(over(piece))
                    continue
            if not is_short:
                raise NotSeparable
            for k in points_of(reach):  # its ends move, and beyond them neither factor need be defined
                check_time()
                inside = at_most(piece.lower, k) * at_most(k, piece.upper)
                parts.append(select(inside, ZERO, ZERO, at(g, x, k) * at(piece.density, x, k)))
        return add(parts)

    def _separated(self, x: Variable, piece: Piece, g: Expr, start: Expr, stop: Expr) -> Expr:
        terms = terms_of(expand(g, lambda base: x in base.free and base.free != {x}))
        pairs = [(separate(term, x), c) for term, c in terms]
        return add(other * self._factor(own, x, piece, start, stop) * c for (other, own), c in pairs)

    def _cases(self, a: Expr, b: Expr, below: Later, level: Later, above: Later) -> Expr:
        """As a is below, at or above b. Branches that cannot be taken are not built."""
        if isinstance(a, Extreme) or isinstance(b, Extreme) or not (a - b).free:
            return (below, level, above)[1 + compare(a, b)]()
        if known := _order_of_inverses(a, b) or self.support.span(a - b).sign:
            return above() if known > 0 else below()
        if _is_inverse(b) and not _is_inverse(a):
            return self._cases(b, a, above, level, below)
        if (pair := _undone(a, b)) and isinstance(a, Apply):
            return self._cases(*pair, *(below, level, above)[:: a.function.direction])
        built = {branch: branch() for branch in {below, above}}
        try:
            built[level] = built.get(level) or level()
        except IllPosed:  # as x/|x| is at 0, which does no harm if that has no probability
            if not self.support.is_diffuse(a - b):
                raise
            built[level] = built[above]
        return select(a - b, built[below], built[level], built[above])

    def _clipped(
        self, inner: tuple[Expr, Expr], outer: tuple[Expr, Expr], closed: bool, then: Callable[..., Expr]
    ) -> Expr:
        """`then` of the overlap of two intervals, or zero if there is none."""

        def nothing() -> Expr:
            return ZERO

        def within(start: Expr, stop: Expr) -> Expr:
            value = partial(then, start, stop)
            return (
                value()
                if (start, stop) == outer
                else self._cases(start, stop, value, value if closed else nothing, nothing)
            )

        def starting(start: Expr) -> Expr:
            whole = partial(within, start, outer[1])
            return self._cases(inner[1], outer[1], partial(within, start, inner[1]), whole, whole)

        whole = partial(starting, outer[0])
        return self._cases(inner[0], outer[0], whole, whole, partial(starting, inner[0]))

    def _over(self, g: Expr, x: Variable, piece: Piece, smooth: Smooth, start: Expr, stop: Expr) -> Expr:
        if not any(isinstance(part, Select) and x in part.free for part in walk(g)):
            return smooth(g, start, stop)
        check_time()
        test = max(open_tests(g), key=lambda test: x in test.free)
        choices = [choose(g, {test: side}) for side in (-1, 0, 1)]
        negative, zero, positive = (partial(self._over, choice, x, piece, smooth) for choice in choices)
        if x not in test.free:
            return self._cases(test, ZERO, *(partial(branch, start, stop) for branch in (negative, zero, positive)))
        cut = x - test
        if not piece.lattice:
            stretches = [(NEG_INF, cut, negative), (cut, INF, positive)]
        elif self.support.is_whole(cut) and choices[1] in choices[::2]:
            last = cut if choices[1] == choices[0] else cut - 1
            stretches = [(NEG_INF, last, negative), (last + 1, INF, positive)]
        elif self.support.is_whole(cut):
            stretches = [(NEG_INF, cut - 1, negative), (cut, cut, zero), (cut + 1, INF, positive)]
        elif cut.free:
            raise NotSeparable
        else:
            stretches = [(NEG_INF, as_expr(floor(cut)), negative), (as_expr(floor(cut) + 1), INF, positive)]
        return add(self._clipped((a, b), (start, stop), piece.lattice, then) for a, b, then in stretches)

    def _factor(self, own: Expr, x: Variable, piece: Piece, start: Expr, stop: Expr) -> Expr:
        """The integral of `own` against the piece, from `start` to `stop`."""
        integrand, everywhere = own * piece.density, (start, stop) == (piece.lower, piece.upper)
        if piece.lattice and start == stop:
            return at(integrand, x, start)
        if (
            piece.lattice
            and self.exact
            and not (start.free or stop.free)
            and count(run := Segment(own, start, stop)) <= 200
        ):
            return add(at(integrand, x, k) for k in points_of(run))
        if own == ONE and piece.mass and (everywhere or piece.tails):
            return piece.mass if everywhere else piece.mass * piece.share(x, start, stop)
        if everywhere and piece.mass and piece.moment and (powers := coefficients(own, x)):
            return piece.mass * add(c * piece.moment(degree) for degree, c in powers.items())
        if piece.mass and not integrand.free <= {x} and (known := self._by_family(own, x, piece, start, stop)):
            return piece.mass * known
        if not integrand.free <= {x} or piece.lower.free or piece.upper.free:
            if formula := certain_integral(integrand, x, Piece(ONE, start, stop, piece.lattice), self.support):
                return formula
            raise NotSeparable
        if piece.lattice:
            if start.free or stop.free:
                raise NotSeparable
            return summation([Segment(integrand, start, stop)], x)
        if not (start.free or stop.free):
            return integrate(segments(integrand, x, start, stop), x)
        family = as_family(integrand, x, piece.lower, piece.upper)
        if family and family.mass and ball(family.mass).is_finite():
            return family.mass * family.share(x, start, stop)
        parts = [
            (Segment(expr, a, b), side)
            for expr, lower, upper in segments(integrand, x, piece.lower, piece.upper)
            for side, a, b in (by_sign(own, x, lower, upper) if expr != ZERO else ())
        ]
        return add(
            self._clipped((start, stop), (part.lower, part.upper), False, partial(self._tabulated, part, side, x))
            for part, side in parts
        )

    def _by_family(self, own: Expr, x: Variable, piece: Piece, start: Expr, stop: Expr) -> Expr | None:
        """By formulas that do not always serve: summed tails, and moments that exist only up to some order."""
        if own == ONE and piece.summed:
            return share if has_bounds(share := piece.summed.share(x, start, stop)) else None
        moment = piece.formulas.low_moment
        if moment and (start, stop) == (piece.lower, piece.upper) and (powers := coefficients(own, x)):
            if self.support.signs(moment(max(powers))[1]) == {1}:
                return add(c * moment(degree)[0] for degree, c in powers.items())
        return None

    def _tabulated(self, part: Segment, side: int, x: Variable, start: Expr, stop: Expr) -> Expr:
        if part not in self._tables:
            table = Cumulative(part, x)
            self._tables[part] = table.whole, table.function(-1, side), table.function(1, side)
        whole, below, above = self._tables[part]
        if start == part.lower:
            return whole if stop == part.upper else below(stop)
        return above(start) if stop == part.upper else below(stop) - below(start)


def _is_inverse(point: Expr) -> bool:
    return isinstance(point, Apply) and bool(point.function.bounds and point.function.inverse)


def _undone(a: Expr, b: Expr) -> tuple[Expr, Expr] | None:
    """An inverse h⁻¹(y) is compared with a point c of its branch as y is with h(c), which needs no root."""
    if not (isinstance(a, Apply) and a.function.inverse and _is_inverse(a)):
        return None
    other = argument_of(a.function, b) if b.free else a.function.inverse(b)
    return (a.arguments[0], other) if other else None


def _order_of_inverses(a: Expr, b: Expr) -> int:
    """The sign of a - b, if it follows from an inverse's lying strictly inside its branch. No ball can show that."""

    def ends(point: Expr) -> tuple[Expr, Expr]:
        if isinstance(point, Apply) and _is_inverse(point):
            low, high = point.function.image
            return low or NEG_INF, high or INF
        return (NEG_INF, INF) if point.free else (point, point)

    (a_low, a_high), (b_low, b_high) = ends(a), ends(b)
    return 1 if compare(a_low, b_high) >= 0 else -1 if compare(a_high, b_low) <= 0 else 0
