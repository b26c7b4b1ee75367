"""Turning any expression that is not negative into the masses of whole numbers, for each value of its parents."""

from verify.algebra.expr import ONE, ZERO, Expr, Extreme, Variable, add, as_expr
from verify.algebra.functions import less
from verify.algebra.values import at, compare, floor, sign
from verify.analysis.lattice import count, points_of
from verify.analysis.parametric import Known
from verify.analysis.segments import Segment, show
from verify.errors import Divergent, IllPosed, Unsupported
from verify.probability.distribution import Distribution, Piece
from verify.probability.elimination import NotSeparable
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.support import Support
from verify.probability.tied import TiedEliminator

_FEW_POINTS = 200


def whole_ends(lower: Expr, upper: Expr, support: Support) -> tuple[Expr, Expr]:
    """The first and the last whole number between two ends."""

    def inward(end: Expr, side: int) -> Expr:
        if isinstance(end, Extreme) or support.is_whole(end):
            return end
        if end.free:
            raise Unsupported("an end of a range of whole numbers may depend on unknowns only if it is whole too")
        return as_expr(side * floor(end * side))

    return inward(lower, -1), inward(upper, 1)


def first_where(event: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    """Some whole number between the ends at which the event holds, or an infinite end near which it does."""
    found = Measure(x, [], [Piece(event, lower, upper, lattice=True)], Methods())
    return next(iter([*(atom.value for atom in found.atoms), *(piece.lower for piece in found.pieces)]), None)


def normalised_masses(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Piece:
    """If the kernel has no parents and an infinite sum, the piece is improper and has no `mass`."""
    if not (lower.free or upper.free) and compare(lower, upper) > 0:
        raise IllPosed(f"there is no whole number between the ends of {x}")
    if (kernel.free | lower.free | upper.free) - {x}:
        total = _sum_with_parents(kernel, x, lower, upper)
        return Piece(kernel / total, lower, upper, True, ONE, unchecked=kernel, normaliser=total)
    if negative := first_where(less(kernel, ZERO), x, lower, upper):
        raise IllPosed(f"the mass of {x} is negative at {show(negative)}")
    measure = Measure(x, [], [Piece(kernel, lower, upper, lattice=True)], Methods())
    try:
        total = measure.integral(ONE)
    except Divergent:
        return Piece(kernel, lower, upper, lattice=True)
    if not sign(total):
        raise IllPosed(f"the mass of {x} is zero everywhere")
    return Piece(kernel / total, lower, upper, True, ONE)


def _sum_with_parents(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr:
    """The model must still show that the kernel is never negative."""
    if lower.free or upper.free:
        raise Unsupported(f"the ends of the masses of {x} cannot depend on unknowns")
    if count(run := Segment(kernel, lower, upper)) <= _FEW_POINTS:
        return add(at(kernel, x, k) for k in points_of(run))
    if len(parents := kernel.free - {x}) > 1:
        raise Unsupported(f"the masses of {x} depend on more than one unknown")
    (parent,) = parents

    def infinite(where: Expr) -> IllPosed:
        return IllPosed(f"the masses of {x} have an infinite sum when {parent} is {show(where)}")

    law, support = Distribution(x, (), (Piece(ONE, lower, upper, lattice=True),)), Support()
    support.declare(Distribution(parent))
    support.declare(law)
    try:
        return TiedEliminator(support, exact=False).with_parameter(kernel, law, Known(positive=True, infinite=infinite))
    except NotSeparable:
        raise Unsupported(f"the kinks in the masses of {x} cannot be solved for it") from None
    except Divergent:
        raise IllPosed(f"the masses of {x} have an infinite sum, whatever its parents") from None
