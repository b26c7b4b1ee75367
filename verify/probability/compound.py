"""The law of a quantity that depends on two variables, or on a prediction."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from verify.algebra.expr import (
    HALF,
    INF,
    NEG_INF,
    ZERO,
    Apply,
    Expr,
    Extreme,
    Product,
    Select,
    Sum,
    Variable,
    add,
    as_expr,
    cite,
    is_positive,
)
from verify.algebra.functions import at_most, equal, less
from verify.algebra.rewrite import children, substitute, walk
from verify.algebra.values import at, ball, compare, decided, floor, in_order, is_whole, sign
from verify.analysis.lattice import count, first_true, points_of
from verify.analysis.segments import guards
from verify.bounds.floors import may_jump
from verify.errors import IllPosed, Unsupported
from verify.probability.branches import monotone_parts
from verify.probability.densities import Densities
from verify.probability.discrete import Stems
from verify.probability.distribution import Atom, Distribution
from verify.probability.joint import Joint
from verify.probability.law import Ladder, Law
from verify.probability.support import Support
from verify.proof import Theorem, by

if TYPE_CHECKING:
    from verify.probability.peaks.base import Peaks

_MOST_LISTED = 20_000


class Compound(Law):
    by_cubature: "Compound | None" = None  # the same law, for a density that its means do not give

    def __init__(
        self, joint: Joint, g: Expr, mean: Callable[[Expr, int | None, bool], Expr], conditioned: bool
    ) -> None:
        self.joint, self.g, self._mean, self.conditioned, self.exact = joint, g, mean, conditioned, joint.methods.exact
        self._laws = list(map(joint.law_of, g.free))
        self._densities = Densities(joint, g)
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
        if any(law.atoms or len(law.pieces) > 1 or law.pieces[0].lattice for law in laws):
            return False
        ends_of_pieces = [end for law in laws for end in (law.pieces[0].lower, law.pieces[0].upper)]
        if any(map(may_jump, (self.g, *ends_of_pieces, *(law.pieces[0].density for law in laws)))):
            return False
        poles = (pole for expr in (self.g, *ends_of_pieces) for pole, _ in guards(expr, of_roots=False))
        return all(self.has_no_zero(pole) for pole in poles if pole.free)

    def has_no_zero(self, expr: Expr) -> bool:
        """For variables that each fill an open interval."""
        ends = self.joint.support.span(expr)
        if isinstance(expr, Product):
            return all(map(self.has_no_zero, expr.factors))
        return bool(ends.sign or is_positive(expr) or ((ends.low >= 0 or ends.high <= 0) and self._is_open(expr)))

    def _is_open(self, expr: Expr) -> bool:
        """True only if it attains neither end of its span."""
        if isinstance(expr, Sum):
            return any(term.free and self._is_open(term) for term in expr.terms)
        if isinstance(expr, Product):
            return all(self._is_open(base) and self.has_no_zero(base) for base in expr.factors if base.free)
        if isinstance(expr, Apply):
            return bool(expr.function.direction) and len(expr.arguments) == 1 and self._is_open(expr.arguments[0])
        return isinstance(expr, Variable)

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
        smooth = not may_jump(self.g) and all(law.has_only_density for law in self._laws)
        return not smooth

    def _ladders(self, low: Expr, high: Expr) -> Iterator[Ladder]:
        if self.joint.support.is_whole(self.g):
            yield Ladder(as_expr, *(None if isinstance(end, Extreme) else floor(end) for end in (low, high)))
        elif self._in_one_count:
            yield self._in_one_count

    @property
    def keeps_order(self) -> bool:
        """Whether it is a strictly monotone function of one count."""
        return self._in_one_count is not None

    @cached_property
    def _in_one_count(self) -> Ladder | None:
        if len(self._laws) > 1 or not self.joint.support.is_whole(x := self._laws[0].x):
            return None
        ends = self.joint.support.span(x)
        low, high = (int(end.fmpz()) if end.is_finite() else None for end in (ends.low, ends.high))
        if low == high is not None:
            return None
        range_ = NEG_INF if low is None else as_expr(low), INF if high is None else as_expr(high)
        (_, way), *others = monotone_parts(self.g, x, *range_)
        if others or not way:
            return None

        def position(k: int) -> Expr:
            return at(self.g, x, as_expr(way * k))

        first, last = (None if end is None else way * end for end in (low, high)[::way])
        steps = [first, None if last is None else last - 1]  # the ends were not in the open range
        if any(k is not None and compare(position(k), position(k + 1)) >= 0 for k in steps):
            return None
        return Ladder(position, first, last)

    def _possible_atoms(self) -> Iterator[Expr]:
        kinks = (part for part in walk(self.g) if isinstance(part, Select))
        yield from (branch for part in kinks for branch in part.branches if not branch.free)
        points = [_listed(law, self.joint.support) for law in self._laws]
        self._all_listed = all(whole for _, whole in points) and math.prod(len(p) for p, _ in points) <= _MOST_LISTED
        for values in itertools.islice(itertools.product(*(p for p, _ in points)), _MOST_LISTED):
            value = decided(substitute(self.g, {law.x: value for law, value in zip(self._laws, values, strict=True)}))
            if ball(value).is_finite():
                yield value

    def probability(self, event: Expr, exact: bool = False) -> Expr:
        return self._mean(event, None, exact)

    def excess(self, point: Expr, p: Expr, inclusive: bool, bits: int) -> Expr:
        if ball(p) > 0.5:
            return 1 - p - self._mean((less if inclusive else at_most)(point, self.g), bits, False)
        return self._mean((at_most if inclusive else less)(self.g, point), bits, False) - p

    def between(self, start: Expr, stop: Expr, bits: int) -> Expr:
        tails = [less(self.g, start)] if start is not NEG_INF else []
        tails += [less(stop, self.g)] if stop is not INF else []
        return 1 - add(self._mean(event, bits, False) for event in tails)

    def density(self, point: Expr, bits: int | None = None) -> Expr:
        if self.joint.support.is_whole(self.g) and not is_whole(point):
            return ZERO
        if not self.has_density or self._is_stepped(self.g):
            return self.probability(equal(self.g, point))
        if (self.may_be_atom(point) or not self.complete) and sign(self._mean(equal(self.g, point), 8, False)):
            raise IllPosed("there is an atom at that point, and so no density: ask for P(X == x)")
        return self.by_cubature.density(point, bits) if self.by_cubature else self.height(point, bits)

    def _is_stepped(self, expr: Expr) -> bool:
        """Whether its continuous variables stand only in tests."""
        if isinstance(expr, Variable):
            return self.joint.is_discrete(expr)
        return all(map(self._is_stepped, expr.branches if isinstance(expr, Select) else children(expr)))

    def own_peaks(self) -> "Peaks | None":
        """If it has its own way to them, as a marginal does that can only be integrated numerically."""
        return self.by_cubature.own_peaks() if self.by_cubature else None

    def densities(self) -> Densities:
        if self.conditioned or not any(self._densities.formulas()):
            raise Unsupported("the density of this combination of variables cannot be computed; its probabilities can")
        return self._densities

    def height(self, point: Expr, bits: int | None = None) -> Expr:
        return self.densities().at(point, bits)

    @property
    def atom_count(self) -> float:
        """At most so many, for a law that has only atoms."""
        if not self.ladders:
            return 0
        _, first, last = self.ladders[0]
        return math.inf if first is None or last is None else last - first + 1

    def stems(self, tail: Expr) -> Stems:
        """The atoms, but for some at each end of a ladder that together hold at most `tail`."""
        values = self._values
        if self.ladders:
            position, first, last = self.ladders[0]
            if tail != ZERO:
                first, last = (first_true(partial(self._reaches, position, p), first, last) for p in (tail, 1 - tail))
            assert first is not None and last is not None
            values = [position(k) for k in range(first, last + 1)]
        elif not self._all_listed:
            raise Unsupported("the atoms of this combination of variables cannot be listed")
        atoms = (Atom(value, self.density(value)) for value in values)
        return Stems([atom for atom in atoms if compare(atom.mass, ZERO)], unlisted=tail)

    def _reaches(self, position: Callable[[int], Expr], p: Expr, k: int) -> bool:
        """A near tie goes to the side that lists more."""
        excess = ball(self.excess(position(k), p, True, 12))
        return bool(excess > 0 if ball(p) > 0.5 else not excess < 0)


def _listed(law: Distribution, support: Support) -> tuple[list[Expr], bool]:
    """Values that may be atoms, and whether the variable has no others."""
    values = [atom.value for atom in law.atoms if not atom.value.free]
    runs = [support.reach(piece) for piece in law.pieces if piece.lattice]
    runs = [run for run in runs if count(run) <= _MOST_LISTED]
    whole = len(values) + len(runs) == len(law.atoms) + len(law.pieces)
    return values + [k for run in runs for k in points_of(run)], whole
