"""The form in which a distribution is stated: exact atoms, and pieces with a density or a mass function.

Any part of it may hold other variables, which are then its parents.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import NamedTuple

from flint import ctx

from verify.algebra.expr import (
    EXTREMES,
    INF,
    NEG_INF,
    ONE,
    UNDEFINED_VALUE,
    ZERO,
    Expr,
    Extreme,
    Select,
    Variable,
    add,
    argument_of,
    exp,
    factors_of,
    is_positive,
    log,
    multiply,
    select,
)
from verify.algebra.functions import at_most, equal, less, maximum
from verify.algebra.inverse import NotInvertible, isolate
from verify.algebra.rewrite import children, derivative, rebuild, separate, substitute, walk
from verify.algebra.values import at, ball, compare, decided, evaluated, is_whole, sign
from verify.analysis.limits import limit
from verify.analysis.segments import guards, segments, show
from verify.errors import Divergent, IllPosed, Unsupported
from verify.precision import goal_bits, working_precision


class Atom(NamedTuple):
    value: Expr
    mass: Expr


class Formulas(NamedTuple):
    """What a family knows of a piece, scaled to mass 1. It lets a variable be integrated out for unknown parents.

    `tails` gives P(X ≤ x) and P(X > x) inside the support, each in a form that keeps its digits when it is small.
    `standard` gives (T, Z), where Z has no parents and T(Z) has this distribution.
    `ceiling` is never below the density, and is simple in the parents.
    `summed` gives the same as `tails`, in functions that may cancel or fail, and may vary only in a noncentrality.
    """

    tails: Callable[[], tuple[Expr, Expr]] | None = None
    moment: Callable[[int], Expr] | None = None
    standard: Callable[[], tuple[Expr, Piece] | None] = lambda: None
    ceiling: Callable[[], Expr] | None = None
    summed: Callable[[], tuple[Expr, Expr]] | None = None
    low_moment: Callable[[int], tuple[Expr, Expr]] | None = None  # one that exists if the second number is positive


@dataclass(frozen=True)
class Piece:
    """A density on an open interval or, on a `lattice`, the masses of the whole numbers from `lower` to `upper`."""

    density: Expr
    lower: Expr = NEG_INF
    upper: Expr = INF
    lattice: bool = False
    mass: Expr | None = None
    unchecked: Expr | None = None  # a kernel whose sign turns on the parents, and must be checked once they are known
    formulas: Formulas = Formulas()  # noqa: RUF009
    normaliser: Expr = ONE  # that kernel's integral, which must be checked to be finite and positive

    @cached_property
    def tails(self) -> tuple[Expr, Expr] | None:
        return self.formulas.tails() if self.formulas.tails else None

    @cached_property
    def guards(self) -> list[Expr]:
        """The density is analytic, but for its kinks, wherever none of these is zero."""
        return list(dict.fromkeys(guard for guard, _ in guards(self.density) if not is_positive(guard)))

    @cached_property
    def summed(self) -> Piece | None:
        """The same piece, with its summed tails for tails."""
        return replace(self, formulas=Formulas(self.formulas.summed)) if self.formulas.summed else None

    @cached_property
    def standard(self) -> tuple[Expr, Piece] | None:
        return self.formulas.standard()

    @property
    def ceiling(self) -> Expr | None:
        return self.mass * self.formulas.ceiling() if self.mass and self.formulas.ceiling else None

    @property
    def moment(self) -> Callable[[int], Expr] | None:
        return self.formulas.moment

    def weighted(self, weight: Expr) -> Piece:
        return (
            self
            if weight == ONE
            else replace(self, density=self.density * weight, mass=self.mass and self.mass * weight)
        )

    def renamed(self, old: Variable, new: Variable) -> Piece:
        def tails() -> tuple[Expr, Expr]:
            assert self.tails
            return substitute(self.tails[0], {old: new}), substitute(self.tails[1], {old: new})

        formulas = Formulas(self.formulas.tails and tails, self.moment)
        return replace(self, density=substitute(self.density, {old: new}), formulas=formulas)

    def share(self, x: Variable, start: Expr, stop: Expr) -> Expr:
        """The part of its mass that lies from `start` to `stop`, by its tails."""
        assert self.tails
        below, above = self.tails
        if start == self.lower:
            return ONE if stop == self.upper else at(below, x, stop)
        before = start - 1 if self.lattice else start
        if stop == self.upper:
            return at(above, x, before)
        low = at(below, x, before)
        if low.free or not ball(low) > 0.5:
            return at(below, x, stop) - low
        return at(above, x, before) - at(above, x, stop)

    def quick_share(self, x: Variable, start: Expr, stop: Expr) -> Expr | None:
        """`share` between constants, by tails of either kind; None if they do not give it."""
        if self.tails or not self.summed:
            return self.tails and self.share(x, start, stop)
        bits = ctx.prec
        for extra in (0, 64, 320, 1400):
            with working_precision(bits + extra):
                found = evaluated(self.summed.share(x, start, stop))
            if found.value.rel_accuracy_bits() > goal_bits():
                return found
            if not found.value.is_finite():
                break
        return None


@dataclass(frozen=True)
class Distribution:
    x: Variable
    atoms: tuple[Atom, ...] = ()
    pieces: tuple[Piece, ...] = ()
    totals: tuple[Expr, ...] = ()  # what its parts were divided by, beside the pieces' own normalisers

    @property
    def normalisers(self) -> list[Expr]:
        """Those that turn on its parents. Each must be checked to be finite and positive."""
        return [each for each in dict.fromkeys((*self.totals, *(p.normaliser for p in self.pieces))) if each != ONE]

    def _expressions(self) -> Iterator[Expr]:
        for atom in self.atoms:
            yield from atom
        yield from self.totals
        for piece in self.pieces:
            yield from (piece.density, piece.lower, piece.upper)

    @cached_property
    def parents(self) -> frozenset[Variable]:
        return frozenset().union(*(expr.free for expr in self._expressions())) - {self.x}

    @property
    def has_only_density(self) -> bool:
        return not self.atoms and not any(piece.lattice for piece in self.pieces)

    def given(self, parent: Variable, value: Expr) -> Distribution:
        def fix(expr: Expr) -> Expr:
            return at(expr, parent, value)

        atoms = tuple(Atom(fix(atom.value), fix(atom.mass)) for atom in self.atoms)
        pieces = (
            Piece(fix(p.density), fix(p.lower), fix(p.upper), p.lattice, p.mass and fix(p.mass)) for p in self.pieces
        )
        return Distribution(self.x, atoms, tuple(pieces))

    def likelihood(self, value: Expr) -> Expr:
        """The mass at `value`. Where no mass can fall, it is the density."""
        return mass if (mass := self.mass_at(value)) != ZERO else self.density_at(value)

    def ceiling_at(self, value: Expr) -> Expr | None:
        """A bound on the density there."""
        if self.atoms or len(self.pieces) != 1 or not (ceiling := self.pieces[0].ceiling):
            return None
        return None if may_be_undefined(found := at(ceiling, self.x, value)) else found

    def mass_at(self, value: Expr) -> Expr:
        """A `value` that is not a constant must be whole, if there is a lattice."""
        masses = [atom.mass * equal(atom.value, value) for atom in self.atoms]
        masses += [
            self._at(piece, value, 0) for piece in self.pieces if piece.lattice and (value.free or is_whole(value))
        ]
        return decided(add(masses))

    def density_at(self, value: Expr) -> Expr:
        """At a jump, the higher side."""
        pieces = [piece for piece in self.pieces if not piece.lattice]
        may_meet = len(pieces) > 1 and not all(piece.lower is NEG_INF and piece.upper is INF for piece in pieces)
        if not (
            may_meet
            or any(_jumps(part, self.x) for piece in pieces if piece.density.kinked for part in walk(piece.density))
        ):
            return add(self._at(piece, value, 0) for piece in pieces)
        left, right = (add(self._at(piece, value, side) for piece in pieces) for side in (-1, 1))
        return left if left == right else decided(maximum(left, right))

    def _at(self, piece: Piece, value: Expr, side: int) -> Expr:
        """Just below (-1) or above (+1) the value; or at it (0), with the piece's ends included."""
        inside = ONE if piece.lower is NEG_INF else decided((less if side < 0 else at_most)(piece.lower, value))
        inside = inside if piece.upper is INF else inside * decided((less if side > 0 else at_most)(value, piece.upper))
        if inside == ZERO:
            return ZERO
        height = _from_side(piece.density, self.x, value, side) if side else at(piece.density, self.x, value)
        if not (piece.lattice or value.free) and (
            height is UNDEFINED_VALUE or _is_singular(piece.guards, self.x, value)
        ):
            height = self._limit(piece, value, side)
        if height is INF:
            if inside.free:  # the piece may never reach the value
                return select(inside, ZERO, ZERO, UNDEFINED_VALUE)
            raise IllPosed(f"the density of {self.x} is infinite at {show(value)}")
        if height.kinked and may_be_undefined(height):
            return select(inside, ZERO, ZERO, height)  # as 0^(n - y) is, outside the support
        return inside * height

    def _limit(self, piece: Piece, value: Expr, side: int) -> Expr:
        """At a singular point of the formula, which would read x Γ(x) as 0 at 0, or the lognormal's as 0/0."""
        x, heights = self.x, []
        for way, end in ((-1, piece.lower), (1, piece.upper)):
            if side != -way and (end.free or compare(end, value) == way):
                heights.append(_part_by_part(piece.density, x, value, EXTREMES[way] if end.free else end, way))
        if INF in heights:
            return INF
        if not all(height and height is not UNDEFINED_VALUE for height in heights):
            raise Unsupported(
                f"the formula for the density of {x} divides by zero at {show(value)}; if that value can be"
                f" observed, give it an atom, as in p*Point({show(value)}) + (1 - p)*..."
            )
        return decided(reduce(maximum, filter(None, heights)))


def _is_singular(guards: Iterable[Expr], x: Variable, value: Expr) -> bool:
    return any(guard.free == {x} and ball(guard, ball(value)).contains(0) for guard in guards)


def _part_by_part(density: Expr, x: Variable, value: Expr, end: Expr, way: int) -> Expr | None:
    """The limit at the value, on its side toward `end`. None if one of several parts is infinite there."""

    def own_limit(own: Expr) -> Expr:
        expr, start, stop = segments(own, x, *(value, end)[::way])[::way][0]
        return limit(expr, x, start, stop, -way)

    def change(part: Expr, in_exponent: bool) -> Expr:
        if not _is_singular((guard for guard, _ in guards(part)), x, value):
            return part
        if not (own := [pair for pair in factors_of(part) if pair[0].free == {x}]):
            return rebuild(part, partial(change, in_exponent=in_exponent or bool(argument_of(exp, part))))
        if isinstance(found := own_limit(multiply(own)), Extreme):
            if not (in_exponent and argument_of(log, multiply(own))):  # that one stands in a power of zero
                raise Divergent(found.sign)
            found = multiply(own)
        return found * change(multiply(pair for pair in factors_of(part) if pair not in own), in_exponent)

    scale, own = separate(density, x)
    if own.free == {x}:
        return INF if isinstance(found := own_limit(own), Extreme) else scale * found  # the scale may be negative
    with suppress(Divergent, IllPosed):
        return _from_side(change(density, False), x, value, way)
    return None


def may_be_undefined(expr: Expr) -> bool:
    return expr is UNDEFINED_VALUE or any(UNDEFINED_VALUE in children(part) for part in walk(expr))


def _jumps(part: Expr, x: Variable) -> bool:
    """abs, min and max do not: their branches differ by a multiple of their test."""
    if not isinstance(part, Select) or x not in part.test.free:
        return False
    return part.branches[2] - part.branches[0] not in (part.test, -part.test, 2 * part.test)


def _from_side(density: Expr, x: Variable, value: Expr, side: int) -> Expr:
    """The limit from below (-1) or above (+1) of a density that is continuous but for its tests."""
    with suppress(NotInvertible):
        density = isolate(density, x)

    def change(part: Expr) -> Expr:
        if not part.kinked or x not in part.free:
            return part
        part = rebuild(part, change)
        if not (isinstance(part, Select) and x in part.test.free):
            return part
        there = at(part.test, x, value)
        if not there.free and sign(there):
            return part
        slope = ZERO if part.test.kinked else at(derivative(part.test, x), x, value)
        if not (slope.free or sign(slope)):
            raise Unsupported("the density may jump at this value, and its two sides could not be told apart")
        below, level, above = part.branches
        return select(part.test, below, select(slope * side, below, level, above), above)

    return at(change(density), x, value)
