"""The law of a transform of one variable."""

from collections.abc import Iterator
from functools import cached_property

from flint import arb

from verify.algebra.expr import INF, ZERO, Expr, Extreme, add
from verify.algebra.rewrite import derivative
from verify.algebra.values import ascending, at, ball, compare, defined, evaluated, floor, in_order
from verify.analysis.lattice import summation, whole_numbers
from verify.analysis.limits import limit
from verify.analysis.quadrature import integrate
from verify.analysis.segments import Segment
from verify.bounds.floors import has_floors
from verify.errors import Divergent, IllPosed, Unsupported
from verify.probability.branches import Branch, monotone_parts
from verify.probability.distribution import Atom, Piece
from verify.probability.law import Ladder, Law
from verify.probability.measure import Measure
from verify.probability.shape import higher
from verify.probability.symmetry import symmetric_mean

_FEW_POINTS = 8


class Transformed(Law):
    complete = True

    def __init__(self, measure: Measure, g: Expr) -> None:
        self.measure, self.g, self.x, self.exact = measure, g, measure.x, measure.methods.exact
        atoms = [Atom(defined(at(g, self.x, value)), mass) for value, mass in measure.atoms]
        parts = [part for piece in measure.pieces for part in self._cut(piece)]
        self.atoms = merge_atoms(atoms + [part for part in parts if isinstance(part, Atom)])
        self.branches = [part for part in parts if isinstance(part, Branch)]
        self.ladders = [_ladder(branch) for branch in self.branches if branch.piece.lattice]
        self.landmarks = in_order([*(atom.value for atom in self.atoms), *self._edges()])

    def _cut(self, piece: Piece) -> Iterator[Atom | Branch]:
        x, parts = self.x, list(monotone_parts(self.g, self.x, piece.lower, piece.upper))
        if piece.lattice:
            points, runs = whole_numbers([part for part, _ in parts], _FEW_POINTS)
            yield from (Atom(defined(at(self.g, x, k)), at(piece.density, x, k)) for k in points)
            parts = [(run, next(way for part, way in parts if compare(run.lower, part.upper) < 0)) for run in runs]
        for part, direction in parts:
            if direction:
                yield Branch(x, part, direction, piece, self.measure.methods.tails)
            else:
                under = [Segment(piece.density, part.lower, part.upper)]
                yield Atom(part.expr, (summation if piece.lattice else integrate)(under, x))

    def _edges(self) -> Iterator[Expr]:
        """The ends of the stretches that the densities cover, and of the ladders."""
        yield from (end for b in self.branches if b.piece.lattice for end in (b.start, b.stop))
        for branch in self.branches:  # the density may vanish there faster than any bracket can follow
            ends = zip((branch.lower, branch.upper)[:: branch.direction], (branch.start, branch.stop), strict=True)
            yield from (image for end, image in ends if isinstance(end, Extreme))
        reach = None
        for branch in sorted((b for b in self.branches if not b.piece.lattice), key=lambda b: ascending(b.start)):
            if reach is None or compare(reach, branch.start) < 0:
                yield from [reach, branch.start] if reach else [branch.start]
            reach = max(reach or branch.stop, branch.stop, key=ascending)
        if reach:
            yield reach

    def without_holes(self) -> "Transformed":
        """The same, with an atom at each rung of its ladders."""
        measure = self.measure.without_holes()
        return self if measure is self.measure else Transformed(measure, self.g)

    def top(self) -> Expr:
        return self.without_holes().landmarks[-1]

    @property
    def has_density(self) -> bool:
        return len(self.branches) > len(self.ladders)

    @property
    def scale(self) -> Expr:
        return self.measure.total

    def may_be_atom(self, quantile: Expr) -> bool:
        if quantile.inexact:
            return bool(self.ladders) or any(quantile == atom.value for atom in self.atoms)
        return self.mass_at(quantile) != ZERO

    @cached_property
    def total(self) -> Expr:
        """The measure's total, as the sum of this law's own parts so that they cancel."""
        try:
            masses = [*(atom.mass for atom in self.atoms), *(branch.mass for branch in self.branches)]
        except Divergent:
            masses = []
        self.measure.require_mass(shown=bool(masses))
        return add(masses)

    @cached_property
    def centre(self) -> Expr | None:
        """The point about which the law is proven symmetric."""
        measure = self.measure
        return measure.centre and symmetric_mean(self.g, self.x, measure.centre, measure.atoms, measure.pieces)

    def probability(self, event: Expr, exact: bool = False) -> Expr:
        return self.measure.mean(event, exact=exact)

    def guesses(self, value: arb) -> Iterator[Expr]:
        yield from super().guesses(value)
        if self.measure.centre:
            yield at(self.g, self.x, self.measure.centre)

    def excess(self, point: Expr, p: Expr, inclusive: bool, bits: int) -> Expr:
        total = self.total
        atoms = add(mass for value, mass in self.atoms if compare(value, point) < int(inclusive))
        # A first look may ignore what is small beside p. Only a near tie needs each far tail to its own digits.
        for floor_ in (ball(p * (1 - p) * total).abs_lower(), arb(0)):
            excess = atoms + add(branch.up_to(point, inclusive, bits, floor_) for branch in self.branches) - p * total
            if (len(self.branches) + len(self.atoms) == 1 and not self.ladders) or not ball(excess).contains(0):
                break
        return excess

    def between(self, start: Expr, stop: Expr, bits: int) -> Expr:
        total = ZERO
        for branch in self.branches:
            a, b = (branch.preimage(start), branch.preimage(stop))[:: branch.direction]
            if a != b:
                total += branch.over(a, b, bits, ball(total).abs_lower())
        return evaluated(total / self.total)

    def mass_at(self, point: Expr) -> Expr:
        """Not yet divided by the total."""
        masses = [mass for value, mass in self.atoms if not compare(value, point)]
        for branch in self.branches:
            if branch.piece.lattice and (k := branch.nearest(point)) is not None:
                if not compare(branch.position(k), point):
                    masses.append(at(branch.piece.density, self.x, ZERO + k))
        return add(masses)

    def density(self, point: Expr) -> Expr:
        """Where the density jumps, the larger of its two limits."""
        if not self.has_density:
            return self.mass_at(point) / self.measure.total
        if self.mass_at(point) != ZERO:
            raise IllPosed("there is an atom at that point, and so no density: ask for P(X == x)")
        highest = self.height(point)
        return highest if highest is INF else highest / self.measure.total

    def height(self, point: Expr, bits: int | None = None) -> Expr:
        return higher(self._limit(point, -1), self._limit(point, 1))

    def _limit(self, point: Expr, side: int) -> Expr:
        heights = []
        for branch in (branch for branch in self.branches if not branch.piece.lattice):
            if has_floors(branch.piece.density):
                raise Unsupported("the density holds `floor` on an endless range, so its jumps are not known")
            height = branch.piece.density / derivative(branch.g, self.x) * branch.direction
            after, before = compare(point, branch.start), compare(point, branch.stop)
            if after > 0 > before:
                heights.append(at(height, self.x, branch.preimage(point)))
            elif not (after if side > 0 else before):
                heights.append(limit(height, self.x, branch.lower, branch.upper, -side * branch.direction))
        return INF if any(isinstance(height, Extreme) for height in heights) else add(heights)


def merge_atoms(atoms: list[Atom]) -> list[Atom]:
    """One atom for each distinct value, from left to right."""
    merged: list[Atom] = []
    for atom in sorted(atoms, key=lambda atom: ascending(atom.value)):
        if merged and not compare(merged[-1].value, atom.value):
            atom = Atom(atom.value, atom.mass + merged.pop().mass)
        merged.append(atom)
    return merged


def _ladder(branch: Branch) -> Ladder:
    way = branch.direction
    first, last = (
        None if isinstance(end, Extreme) else way * floor(end) for end in (branch.lower, branch.upper)[::way]
    )
    return Ladder(lambda k: branch.position(way * k), first, last)
