"""The integrals of an instance, each stretch by the quickest method whose hypotheses it meets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise

from flint import arb, fmpq

from verify.algebra.expr import Expr, terms_of
from verify.factors.density import Density
from verify.factors.formulas import by_formula
from verify.factors.integration import moments
from verify.factors.panels import Moments
from verify.factors.quantiles import Masses
from verify.factors.recognition import Pivot
from verify.factors.slots import NotPlanned, Real
from verify.planning.problem import Instance
from verify.planning.templates import Filled, Stretch, at_most
from verify.precision import goal_bits
from verify.probability.distribution import Piece
from verify.proof import Theorem

_NONE, _ALL = fmpq(0), fmpq(1)
_LEAST_SHARE = 1e-20  # further out, panels that reach there from the peak are wasteful


class Integrals:
    """Each is found once. `used` gathers the theorems behind those that are asked for."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self.problem, self.filling = instance, instance.problem, instance.filling
        self.used: set[Theorem] = set()
        self._found: dict[tuple[int, ...], list[tuple[Moments, Theorem]]] = {}
        self._products: dict[tuple[object, ...], Density] = {}

    def mass(self, piece: Piece, stretch: Stretch) -> Real:
        lower, upper, (_, *weights) = stretch
        is_plain = self.problem.by_formula and not any(part.template.varies for part in weights)
        if is_plain and piece.mass and (piece.tails or piece.summed):
            self.used.add(Theorem.DISTRIBUTION_FUNCTION)
            mass = self.filling(piece.mass) * self._share(piece, lower, upper)
            for template, filling in weights:
                mass *= filling(template.expr)
            return mass
        return self.whole(stretch)

    def whole(self, stretch: Stretch) -> Real:
        """The integral of the product of its parts."""
        return added([each.values[0] for each in self.moments(stretch, 0)])

    def moments(self, stretch: Stretch, degree: int) -> list[Moments]:
        """Of one or two parts that make up the stretch."""
        key = (id(stretch.lower), id(stretch.upper), *(id(part.template) for part in stretch.parts))
        if key not in self._found or len(self._found[key][0][0].values) <= degree:
            self._found[key] = self._integrated(stretch, degree)
        self.used.update(theorem for _, theorem in self._found[key])
        return [found for found, _ in self._found[key]]

    def weighted(self, g: Expr, stretch: Stretch) -> Real:
        """The integral of g against the density, each term of g as one more factor."""
        found: list[Real] = []
        for term, c in terms_of(g):
            factor = Filled(self.problem.template(term), self.filling)
            found.append(self.whole(stretch._replace(parts=[*stretch.parts, factor])) * c)
        return added(found)

    def masses(self, shares: list[Real]) -> Masses:
        """Accurate enough for these shares and their complements."""
        least = reduce(arb.min, [arb(side) for share in shares for side in (share, 1 - share)])
        found = self.instance.stretches()
        # The pieces of a mixture overlap, and only stretches that follow one another can be run through.
        if len(self.problem.pieces) > 1 or not found or not least > _LEAST_SHARE:
            raise NotPlanned
        self.used.add(Theorem.GAUSS)
        return Masses([part for _, stretch in found for part in self.densities(stretch)], least)

    def densities(self, stretch: Stretch) -> Iterator[tuple[Density, Real, Real]]:
        """Each in the coordinate that sends the nearest singular point to infinity."""
        lower, upper, parts = stretch
        slots = self.filling.values.keys()
        templates = {part.template: None for part in parts}
        points = {p: self.filling(p) for template in templates for p in template.singular_points if p.free <= slots}
        left = max((p for p in points if at_most(points[p], lower)), key=lambda p: arb(points[p]).mid(), default=None)
        right = min((p for p in points if at_most(upper, points[p])), key=lambda p: arb(points[p]).mid(), default=None)
        ranges: list[tuple[Pivot | None, Real, Real]] = [(None, lower, upper)]
        if left and right and lower < (middle := arb((points[left] + points[right]) / 2).mid().fmpq()) < upper:
            ranges = [(Pivot(left, 1), lower, middle), (Pivot(right, -1), middle, upper)]
        elif left and not (right and lower + upper > points[left] + points[right]):
            ranges = [(Pivot(left, 1), lower, upper)]
        elif right:
            ranges = [(Pivot(right, -1), lower, upper)]
        for pivot, start, stop in ranges:
            density = self.product(parts, pivot)
            yield from [(density, start, stop)] if pivot else _with_heavy_tails(density, start, stop)

    def product(self, parts: list[Filled], pivot: Pivot | None) -> Density:
        """The stretches on the two sides of an event's edge share theirs."""
        if (key := (pivot, *parts)) not in self._products:
            readings = [(template.reading(pivot), filling) for template, filling in parts]
            self._products[key] = Density(readings, *((self.filling(pivot.point), pivot.way) if pivot else ()))
        return self._products[key]

    def _share(self, piece: Piece, lower: Real, upper: Real) -> Real:
        """As `Piece.share`."""
        if not piece.tails:
            assert piece.summed
            share = self._share(piece.summed, lower, upper)
            if not arb(share).rel_accuracy_bits() > goal_bits():  # the general verifier adds bits, or integrates
                raise NotPlanned
            return share
        below, above = piece.tails
        first, last = at_most(lower, self.filling(piece.lower)), at_most(self.filling(piece.upper), upper)
        if first:
            return _ALL if last else self.filling.also({self.problem.x: upper})(below)
        start = self.filling.also({self.problem.x: lower})
        if last:
            return start(above)
        stop = self.filling.also({self.problem.x: upper})
        return start(above) - stop(above) if 2 * start(below) > 1 else stop(below) - start(below)

    def _integrated(self, stretch: Stretch, degree: int) -> list[tuple[Moments, Theorem]]:
        lower, upper, parts = stretch
        if self.problem.by_formula and all(template.reading(None).has_only_powers for template, _ in parts):
            if found := by_formula(self.product(parts, None), lower, upper, degree):
                return [(found, Theorem.INCOMPLETE_INTEGRAL)]
        return [moments(*part, degree) for part in self.densities(stretch)]


def _with_heavy_tails(density: Density, lower: Real, upper: Real) -> Iterator[tuple[Density, Real, Real]]:
    """From left to right. A tail that falls as a power is drawn in the logarithm of its distance."""
    if (arb(lower).is_finite() and arb(upper).is_finite()) or not (core := density.core()):
        yield density, lower, upper
        return
    centre, radius = core
    cuts = [lower, *(cut for cut in (centre - radius, centre + radius) if lower < cut < upper), upper]
    for start, stop in pairwise(cuts):
        way = 1 if start >= centre + radius else -1 if stop <= centre - radius else 0
        yield Density(density.parts, centre, way) if way else density, start, stop


def added(values: Sequence[Real]) -> Real:
    return sum(values[1:], values[0]) if values else _NONE
