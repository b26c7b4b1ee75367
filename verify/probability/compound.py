"""The law of a quantity that depends on two variables, or on a prediction."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial, reduce

from flint import arb

from verify.algebra.expr import (
    HALF,
    INF,
    NEG_INF,
    ONE,
    UNDEFINED,
    ZERO,
    Ball,
    Expr,
    Extreme,
    Select,
    Variable,
    as_expr,
    cite,
    factors_of,
    select,
)
from verify.algebra.functions import at_most, equal, less
from verify.algebra.rewrite import derivative, rebuild, substitute, walk
from verify.algebra.steps import with_steps
from verify.algebra.values import at, ball, compare, defined, floor, in_order, settle, sign
from verify.analysis.lattice import count, first_true, points_of
from verify.analysis.segments import Segment, choose, open_tests
from verify.errors import IllPosed, Undecided, Unsupported
from verify.probability.branches import monotone_parts
from verify.probability.discrete import Stems
from verify.probability.distribution import Atom, Distribution
from verify.probability.elimination import NotSeparable
from verify.probability.joint import Joint
from verify.probability.law import Ladder, Law
from verify.probability.shape import higher
from verify.proof import Theorem, by

_MOST_LISTED = 20_000
_NEGLIGIBLE = as_expr(1e-12)  # atoms beyond this much mass from either end are not listed
_c = Variable("⟨c⟩")


class Compound(Law):
    bounds_are_ends = False

    def __init__(
        self, joint: Joint, g: Expr, mean: Callable[[Expr, int | None, bool], Expr], conditioned: bool
    ) -> None:
        self.joint, self.g, self._mean, self._conditioned, self.exact = joint, g, mean, conditioned, joint.methods.exact
        self._laws = list(map(joint.law_of, g.free))
        self._formulas: dict[Variable, list[Expr]] = {}
        ends = joint.support.span(g)
        low = as_expr(ends.low.fmpq()) if ends.low.is_finite() else NEG_INF
        high = as_expr(ends.high.fmpq()) if ends.high.is_finite() else INF
        self.ladders = list(self._ladders(low, high))
        self._values = [] if self.ladders else in_order(self._possible_atoms())
        self.landmarks = in_order([low, *self._values, high])
        self.complete = not conditioned and self._is_connected()

    def _is_connected(self) -> bool:
        """A continuous function maps a connected support onto an interval."""
        joint = self.joint
        laws = list(map(joint.law_of, joint.lineage(self.g)))
        if self.g.kinked or any(law.atoms or len(law.pieces) > 1 or law.pieces[0].lattice for law in laws):
            return False
        ends_of_pieces = [end for law in laws for end in (law.pieces[0].lower, law.pieces[0].upper)]
        parts = (part for expr in (self.g, *ends_of_pieces) for part in walk(expr))
        poles = (b for part in parts for b, power in factors_of(part) if power < 0)
        smooth = not any(expr.kinked for expr in (*ends_of_pieces, *(law.pieces[0].density for law in laws)))
        return smooth and all((ends := joint.support.span(pole)).low >= 0 or ends.high <= 0 for pole in poles)

    def is_centre(self, point: Expr) -> bool:
        return self.complete and self.joint.is_odd(self.g - point)

    def side(self, point: Expr, p: Expr, inclusive: bool = True) -> int:
        if p == HALF and not (point.inexact or isinstance(point, Extreme)) and self.is_centre(point):
            return 0
        return super().side(point, p, inclusive)

    def quantile(self, p: Expr, strict: bool = False) -> Expr:
        if p == HALF and self.is_centre(ZERO):
            return cite(ZERO, by(Theorem.SYMMETRY))
        return super().quantile(p, strict)

    @property
    def has_density(self) -> bool:
        return not (self.ladders or all(map(self.joint.is_discrete, self.g.free)))

    def may_be_atom(self, quantile: Expr) -> bool:
        """Without kinks, a variable that has only a density smooths every atom away, unless a factor is zero."""
        smooth = not self.g.kinked and all(law.has_only_density for law in self._laws)
        return not smooth

    def _ladders(self, low: Expr, high: Expr) -> Iterator[Ladder]:
        if self.joint.support.is_whole(self.g):
            yield Ladder(as_expr, *(None if isinstance(end, Extreme) else floor(end) for end in (low, high)))
        elif len(self._laws) == 1 and self.joint.support.is_whole(x := self._laws[0].x):
            ends = self.joint.support.span(x)
            first, last = int(ends.low.fmpz()), int(ends.high.fmpz()) if ends.high.is_finite() else None
            parts = list(monotone_parts(self.g, x, as_expr(first), INF if last is None else as_expr(last)))
            if len(parts) == 1 and parts[0][1] > 0:
                yield Ladder(lambda k: at(self.g, x, as_expr(k)), first, last)

    def _possible_atoms(self) -> Iterator[Expr]:
        kinks = (part for part in walk(self.g) if isinstance(part, Select))
        yield from (branch for part in kinks for branch in part.branches if not branch.free)
        points = [_listed(law) for law in self._laws]
        self._all_listed = all(whole for _, whole in points) and math.prod(len(p) for p, _ in points) <= _MOST_LISTED
        for values in itertools.islice(itertools.product(*(p for p, _ in points)), _MOST_LISTED):
            value = settle(substitute(self.g, {law.x: value for law, value in zip(self._laws, values, strict=True)}))
            if ball(value).is_finite():
                yield value

    def probability(self, event: Expr, exact: bool = False) -> Expr:
        return self._mean(event, None, exact)

    def excess(self, point: Expr, p: Expr, inclusive: bool, bits: int) -> Expr:
        if ball(p) > 0.5:
            return 1 - p - self._mean((less if inclusive else at_most)(point, self.g), bits, False)
        return self._mean((at_most if inclusive else less)(self.g, point), bits, False) - p

    def between(self, start: Expr, stop: Expr, bits: int) -> Expr:
        """The tails are cut at exact points. What that moves is estimated, as only scanned peaks lead here."""
        inside = arb(1)
        for end, bound, below in ((start, self.landmarks[0], True), (stop, self.landmarks[-1], False)):
            if end != bound:
                cut = as_expr(ball(end).mid().fmpq())
                inside -= ball(self._mean(less(self.g, cut) if below else less(cut, self.g), bits, False))
                inside += arb(0, (2 * ball(end).rad() * ball(self.height(cut, 4))).upper())
        return Ball(inside, by(Theorem.SCAN))

    def density(self, point: Expr, bits: int | None = None) -> Expr:
        if not self.has_density:
            return self.probability(equal(self.g, point))
        if len(self.g.free) > 1 and not all(compare(point, self.landmarks[i]) for i in (0, -1)):
            # The mass may gather in a corner, where a mean of conditional densities is not the density's limit.
            raise Undecided("the density of a combination of variables is not known at an end of its range")
        if not all(law.has_only_density for law in self._laws) and sign(self._mean(equal(self.g, point), 8, False)):
            raise IllPosed("there is an atom at that point, and so no density: ask for P(X == x)")
        return self.height(point, bits)

    def height(self, point: Expr, bits: int | None = None) -> Expr:
        """Where the density jumps, the larger of its two limits."""
        for rates, scale in self._rates():
            try:
                means = [
                    self.joint.mean(rate, bits) for rate in {self._almost_surely(at(rate, _c, point)) for rate in rates}
                ]
                if UNDEFINED not in means:
                    return INF if INF in means else reduce(higher, map(defined, means)) / scale
            except IllPosed:  # this formula divides by zero at the point; another may not
                continue
        if any(self._formulas.values()):
            raise Undecided("no formula for the density of this combination of variables holds at that point")
        raise Unsupported("the density of this combination of variables cannot be computed; its probabilities can")

    def _rates(self) -> Iterator[tuple[list[Expr], Expr]]:
        """The density at c given the other variables, from either side, and its scale.

        It is the derivative of a continuous P(g ≤ c | them). Each variable that has only a density gives a formula.
        """
        joint = self.joint
        joint.support.declare(Distribution(_c))
        event = at_most(self.g, _c)
        child = joint.last_child(self.g)
        options = [(child, ONE)] if child else [(m.distribution, m.total) for m in joint.inner_first(self.g)]
        for law, scale in options if not (self.g.kinked or self._conditioned) else ():
            if law.has_only_density:
                if child and self.g == law.x:
                    yield [with_steps(law.likelihood(_c))], scale
                    return
                if law.x not in self._formulas:
                    try:
                        below = joint.eliminator.integrate_out(event, law)
                        self._formulas[law.x] = [_rate_of(below, side) for side in (-1, 1)]
                    except NotSeparable:
                        self._formulas[law.x] = []
                if self._formulas[law.x]:
                    yield self._formulas[law.x], scale

    def _almost_surely(self, expr: Expr) -> Expr:
        """Without the choices that are made with probability zero, so that the two sides can be seen to agree."""
        expr = rebuild(expr, self._almost_surely) if expr.kinked else expr
        laws = map(self.joint.law_of, expr.test.free) if isinstance(expr, Select) else ()
        if isinstance(expr, Select) and all(law.has_only_density for law in laws):
            return select(expr.test, expr.branches[0], expr.branches[2], expr.branches[2])
        return expr

    def stems(self, every: bool) -> Stems:
        """`every` says that even the lightest atom matters."""
        values, unlisted = self._values, ZERO
        if self.ladders:
            position, first, last = self.ladders[0]
            if first is None or last is None or last - first > 200:
                unlisted = _NEGLIGIBLE
                first, last = (
                    first_true(partial(self._reaches, position, p), first, last) for p in (_NEGLIGIBLE, 1 - _NEGLIGIBLE)
                )
            assert first is not None and last is not None
            values = [position(k) for k in range(first, last + 1)]
            if every and unlisted != ZERO:
                values = [cite(value, by(Theorem.SCAN)) for value in values]
        elif not self._all_listed:
            raise Unsupported("the atoms of this combination of variables cannot be listed")
        atoms = (Atom(value, self.density(value)) for value in values)
        return Stems([atom for atom in atoms if compare(atom.mass, ZERO)], unlisted=unlisted)

    def _reaches(self, position: Callable[[int], Expr], p: Expr, k: int) -> bool:
        return self.side(position(k), p) >= 0


def _listed(law: Distribution) -> tuple[list[Expr], bool]:
    """The values that are known to be atoms, and whether the variable has no others."""
    values = [atom.value for atom in law.atoms if not atom.value.free]
    runs = [Segment(ONE, p.lower, p.upper) for p in law.pieces if p.lattice and not (p.lower.free or p.upper.free)]
    runs = [run for run in runs if count(run) <= _MOST_LISTED]
    whole = len(values) + len(runs) == len(law.atoms) + len(law.pieces)
    return values + [k for run in runs for k in points_of(run)], whole


def _rate_of(expr: Expr, side: int) -> Expr:
    """The derivative in c, branch by branch. A test that is zero is made again with c just to one side."""
    if not expr.kinked:
        return derivative(expr, _c)
    test = next(iter(open_tests(expr)))
    below, level, above = (_rate_of(choose(expr, {test: case}), side) for case in (-1, 0, 1))
    return select(test, below, select(derivative(test, _c) * side, below, level, above), above)
