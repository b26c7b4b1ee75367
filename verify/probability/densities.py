"""The density of a combination or a prediction at a point, as a mean of conditional densities.

By Fubini's theorem such a mean is a density, but only almost everywhere: at one point it can be anything. For a*b
with a uniform on (1, 2) and b normal, the density given b is 0 at zero for every b, and the true one is not. So the
mean is either enclosed on a whole neighbourhood of the point, or shown to pass to the limit from each side.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import pairwise, permutations
from typing import NamedTuple

from flint import arb, ctx

from verify.algebra.expr import (
    INF,
    ONE,
    UNDEFINED,
    UNDEFINED_VALUE,
    ZERO,
    Ball,
    Expr,
    Extreme,
    Function,
    Select,
    Variable,
    add,
    cite,
    combine,
    product,
    select,
    terms_of,
)
from verify.algebra.functions import at_most, equal, less
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import coefficients, derivative, factored, rebuild, substitute
from verify.algebra.steps import with_steps
from verify.algebra.values import at, ball, defined, sign
from verify.analysis.limits import limit
from verify.analysis.segments import choose, open_tests
from verify.bounds.ceilings import ceilings
from verify.bounds.intervals import Interval, around, span
from verify.errors import IllPosed, Undecided, Unsupported
from verify.precision import working_precision
from verify.probability.convolution import Convolution, Parts, in_roots, parts_of
from verify.probability.distribution import Distribution, Formulas, Piece
from verify.probability.elimination import NotSeparable
from verify.probability.joint import Joint
from verify.probability.shape import higher
from verify.proof import Theorem, by

c = Variable("⟨c⟩")
_WIDTH = arb(2) ** -(1 << 20)  # of a neighbourhood: any will do, so it is too narrow to cost a digit


class Conditional(NamedTuple):
    """`scale` times the density of g at c, given every variable but x.

    `sides` has its limits from the left (-1) and the right (+1) and, under 0, a form that holds away from jumps.
    It leaves out the event `flat`, on which g does not move with x, as k*x + y does not where k is 0.
    """

    g: Expr
    x: Variable
    sides: dict[int, Expr]
    scale: Expr
    flat: Expr


def conditional(joint: Joint, g: Expr, law: Distribution) -> Conditional | None:
    """The derivative in c of P(g ≤ c) given all variables but one, which must have only a density."""
    if not law.has_only_density or (flat := _where_flat(joint, g, law.x)) in (None, ONE):
        return None
    totals = {x: root.total for x, root in joint.roots.items() if x in joint.lineage(g)}
    if g == law.x:
        parts, leaf = [_on_the_line(piece, law.x) for piece in law.pieces], with_steps
    else:
        formal = replace(law, pieces=tuple(_with_formal_tails(piece, law.x) for piece in law.pieces))
        try:
            parts, leaf = [joint.eliminator.integrate_out(at_most(g, c), formal)], partial(derivative, x=c)
        except NotSeparable:
            return None
    sides = {side: add(_branch_by_branch(part, leaf, side) for part in parts) for side in (-1, 0, 1)}
    return Conditional(g, law.x, sides, totals.get(law.x, ONE), flat or ZERO)


def _where_flat(joint: Joint, g: Expr, x: Variable) -> Expr | None:
    """The event that g does not move with x: ZERO if it has no probability, and None if that is not known."""
    with suppress(Undecided, Unsupported):
        slope = derivative(g, x)
        if 0 not in joint.support.signs(slope) or 0 not in joint.support.signs(slope := factored(slope)):
            return ZERO
        if is_zero(slope):
            return ONE
        return equal(slope, ZERO) if sign(joint.mean(equal(slope, ZERO), 8)) else ZERO
    return None


class Densities:
    """Each variable of g that has only a density, and no child in g, gives a formula."""

    def __init__(self, joint: Joint, g: Expr) -> None:
        self.joint, self.g = joint, g
        self._precision = ctx.prec
        self._formulas: dict[tuple[Expr, Variable], Conditional | None] = {}
        self._dominated: dict[tuple[Expr, Variable], bool] = {}
        joint.support.declare(Distribution(c))

    @cached_property
    def parts(self) -> Parts | None:
        with working_precision(self._precision), suppress(Undecided, Unsupported):
            return parts_of(self.joint, self.g)
        return None

    @cached_property
    def convolution(self) -> Convolution | None:
        with working_precision(self._precision), suppress(Undecided, Unsupported):
            return self.parts and Convolution.of(self.parts)
        return None

    def at(self, point: Expr, bits: int | None = None) -> Expr:
        """Where the density jumps, the larger of its two limits."""
        # At an exact point a singular end of the integral cancels exactly, and a zero or a tie can be seen.
        methods = [self._in_the_limit, self._nearby, self._if_infinite]
        if point.inexact:
            methods = [self._nearby, self._in_the_limit, self._if_infinite]
        elif point == ZERO:  # where a product has its pole
            methods = [self._in_the_limit, self._if_infinite, self._nearby]
        failure: Exception | None = None
        for method in methods:
            for formula in self.formulas():
                try:
                    if found := method(formula, point, bits):
                        return found
                except IllPosed:  # this formula divides by zero at the point; another may not
                    continue
                except (Undecided, Unsupported) as error:
                    failure = error
        kind = Unsupported if failure is None or isinstance(failure, Unsupported) else Undecided
        raise kind("no formula for this density is shown to hold at that point; ask just beside it") from failure

    def formulas(self) -> Iterator[Conditional]:
        """Those that leave out nothing, or only atoms; and then pairs of which one covers what the other leaves."""
        partial_ones = []
        for formula in self._by_each_variable():
            if formula.flat == ZERO or self._leaves_only_atoms(formula.g, formula.x):
                yield formula
            elif formula.x not in formula.flat.free:
                partial_ones.append(formula)
        for first, second in permutations(partial_ones, 2):
            if first.g == second.g and second.x not in first.flat.free:
                if not sign(self.joint.mean(first.flat * second.flat, 8)):
                    rest = first.flat * first.scale / second.scale
                    yield first._replace(sides={k: side + rest * second.sides[k] for k, side in first.sides.items()})

    def _leaves_only_atoms(self, g: Expr, x: Variable) -> bool:
        """Whether g has only atoms wherever it does not move with x."""
        rest = g.free - {x}
        if (line := coefficients(g, x)) and max(line) == 1:  # a slope in one variable is zero only at points of it
            rest = line.get(0, ZERO).free - (line[1].free if len(line[1].free) == 1 else frozenset())
        return all(map(self.joint.is_discrete, rest))

    def _by_each_variable(self) -> Iterator[Conditional]:
        joint = self.joint
        for g in dict.fromkeys([self.g, in_roots(joint, self.g)]) if not self.g.kinked else ():
            child = joint.last_child(g)
            for law in [child] if child else [measure.distribution for measure in joint.inner_first(g)]:
                if (key := (g, law.x)) not in self._formulas:
                    with working_precision(self._precision):  # tables and totals are kept, so not at a search's own
                        self._formulas[key] = conditional(joint, g, law)
                if formula := self._formulas[key]:
                    yield formula

    def has_atoms(self) -> bool:
        """They come only from values of the others at which g does not move with the formula's variable."""
        return any(each.flat != ZERO and self._leaves_only_atoms(each.g, each.x) for each in self.formulas())

    def _nearby(self, formula: Conditional, point: Expr, bits: int | None) -> Expr | None:
        """An enclosure that holds for every c in a neighbourhood holds both limits of the density."""
        value = self.joint.mean(at(formula.sides[0], c, _near(point)), bits)
        if isinstance(value, Extreme) or not ball(value).is_finite():
            return None
        return cite(value / formula.scale, by(Theorem.NEIGHBOURHOOD))

    def _means(self, formula: Conditional, point: Expr, bits: int | None) -> list[Expr]:
        limits = {self._almost_surely(at(formula.sides[side], c, point)) for side in (-1, 1)}
        return [self.joint.mean(each, bits) for each in limits]

    def _if_infinite(self, formula: Conditional, point: Expr, bits: int | None) -> Expr | None:
        """By Fatou's lemma, the limit of the means is no less than the mean of the limits."""
        return INF if INF in self._means(formula, point, 4) else None

    def _in_the_limit(self, formula: Conditional, point: Expr, bits: int | None) -> Expr | None:
        if not self._passes_to_the_limit(formula, point) or UNDEFINED in (means := self._means(formula, point, bits)):
            return None
        if INF in means:
            return INF
        return cite(reduce(higher, map(defined, means)) / formula.scale, by(Theorem.DOMINATED))

    def _passes_to_the_limit(self, formula: Conditional, point: Expr) -> bool:
        if (key := (formula.g, formula.x)) not in self._dominated:
            self._dominated[key] = self._is_dominated(formula)
        if self._dominated[key] or self._is_bounded(formula, point):
            return True
        if self.convolution and self.convolution.is_continuous_at(point):
            return True
        return all(self._has_a_ceiling(formula.sides[0], point, side) for side in (-1, 1))

    def _has_a_ceiling(self, rate: Expr, point: Expr, side: int) -> bool:
        """Whether just to one side it is at most a constant times an expression in the others that has a mean."""
        while own := [test for test in open_tests(rate) if test.free == {c}]:
            signs = {test: sign(at(test, c, point)) or sign(at(derivative(test, c), c, point)) * side for test in own}
            if not all(signs.values()):
                return False
            rate = choose(rate, signs)
        rate = substitute(rate, {c: point + c * side})
        box = {**self.joint.support.ranges, c: Interval(arb(0), _WIDTH)}
        for near, other in ceilings(rate, c, box):
            with suppress(IllPosed, Undecided, Unsupported):
                if span(near, box).magnitude.is_finite() and not isinstance(self.joint.mean(other, 4), Extreme):
                    return True
        return False

    def _is_bounded(self, formula: Conditional, point: Expr) -> bool:
        """Intervals cannot see that 1/t is large only where a test fails, so the range of a lone other is cut up."""
        rate = formula.sides[0]
        box = {x: self.joint.support.span(x) for x in rate.free} | {c: around(ball(_near(point)))}
        if len(rate.free - {c}) != 1:
            return bool(span(rate, box).magnitude.is_finite())
        (other,) = rate.free - {c}
        low, high = box[other].low, box[other].high
        marks = sorted({0.0, *(side * 4.0**k for side in (-1, 1) for k in range(-4, 5))})
        cells = pairwise([low, *(arb(mark) for mark in marks if low < mark < high), high])
        return all(span(rate, box | {other: Interval(*cell)}).magnitude.is_finite() for cell in cells)

    def _is_dominated(self, formula: Conditional) -> bool:
        """If g is linear in x, the density given the others is at most x's greatest density over the slope."""
        x, root = formula.x, self.joint.roots.get(formula.x)
        with suppress(Undecided, Unsupported):
            if root and formula.flat == ZERO and x not in (slope := derivative(formula.g, x)).free:
                ends = (limit(p.density, x, p.lower, p.upper, side) for p in root.pieces for side in (-1, 1))
                return INF not in ends and not isinstance(self.joint.mean(abs(1 / slope), 4), Extreme)
        return False

    def _almost_surely(self, expr: Expr) -> Expr:
        """Without the choices that are made with probability zero, so that the two sides can be seen to agree."""
        expr = rebuild(expr, self._almost_surely) if expr.kinked else expr
        if not isinstance(expr, Select):
            return expr
        if is_zero(expr.test):
            return expr.branches[1]
        if all(self.joint.law_of(x).has_only_density for x in expr.test.free):
            return select(expr.test, expr.branches[0], expr.branches[2], expr.branches[2])
        return expr


def _near(point: Expr) -> Expr:
    """Any number near the point. One ball cancels best, but a point next to an end must keep its distance."""
    end = combine(pair for pair in terms_of(point) if not pair[0].inexact)
    if not (point.inexact and abs(ball(point - end)) * 65536 < abs(ball(end))):
        end = ZERO
    return end + Ball(ball(point - end) + arb(0, _WIDTH), point.proof)


def _with_formal_tails(piece: Piece, x: Variable) -> Piece:
    """Its distribution function is only there to be differentiated, which gives the density back as it was stated."""
    below = Function("formal integral", lambda _: arb.nan(), lambda z: substitute(piece.density, {x: z}))(x)
    return Piece(piece.density, piece.lower, piece.upper, mass=ONE, formulas=Formulas(lambda: (below, 1 - below)))


def _on_the_line(piece: Piece, x: Variable) -> Expr:
    ends = (less(a, b) for a, b in ((piece.lower, c), (c, piece.upper)) if Extreme not in (type(a), type(b)))
    return product(ends) * substitute(piece.density, {x: c})


def _branch_by_branch(expr: Expr, leaf: Callable[[Expr], Expr], side: int) -> Expr:
    """`leaf` of each branch. A test that is zero is made again with c just to one side, if its slope tells how."""
    if not expr.kinked:
        value = leaf(expr)
        return _branch_by_branch(value, lambda part: part, side) if value.kinked else value
    test = next(iter(open_tests(expr)))
    below, above = (_branch_by_branch(choose(expr, {test: case}), leaf, side) for case in (-1, 1))
    if c not in test.free:
        level = _branch_by_branch(choose(expr, {test: 0}), leaf, side)
    else:
        level = select(derivative(test, c) * side, below, UNDEFINED_VALUE, above) if side else above
    return select(test, below, level, above)
