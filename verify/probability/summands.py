"""The law of a term that holds one independent variable, in the forms in which sums and extremes need it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from verify.algebra.expr import EXTREMES, INF, NEG_INF, ZERO, Expr, Extreme, Variable, add, argument_of
from verify.algebra.functions import at_most, phi
from verify.algebra.rewrite import coefficients, derivative, rebuild, substitute
from verify.algebra.sigmoids import Phi, hazard
from verify.algebra.values import at, sign
from verify.analysis.lattice import count, points_of
from verify.analysis.segments import Segment, segments
from verify.probability.distribution import Atom
from verify.probability.elimination import NotSeparable
from verify.probability.measure import Measure

if TYPE_CHECKING:
    from verify.probability.joint import Joint

w = Variable("⟨w⟩")  # the value of a term
MOST_ATOMS = 20_000


def root_of(joint: Joint, term: Expr) -> Measure:
    (x,) = term.free
    return joint.roots[x]


def atoms_of(joint: Joint, term: Expr) -> list[Atom] | None:
    """None unless it has finitely many values. A value may be listed more than once."""
    root = root_of(joint, term)
    runs = [Segment(piece.density, piece.lower, piece.upper) for piece in root.pieces]
    if not all(piece.lattice for piece in root.pieces) or sum(map(count, runs)) > MOST_ATOMS:
        return None
    atoms = [*root.atoms, *(Atom(k, at(run.expr, root.x, k)) for run in runs for k in points_of(run))]
    return [Atom(at(term, root.x, value), mass / root.total) for value, mass in atoms]


def tail(joint: Joint, term: Expr, side: int) -> Expr | None:
    """The mass below (+1) or above (-1) w, if that is continuous.

    It is, if the variable has a density and the term is nowhere flat.
    """
    root = root_of(joint, term)
    if not root.distribution.has_only_density:
        return None
    for piece in root.pieces:
        for part in segments(term, root.x, piece.lower, piece.upper):
            if not all(slope for slope, _ in part.slopes(root.x)):
                return None
    joint.support.declare_slot(w)
    try:
        return joint.eliminator.integrate_out(at_most(*(term, w)[::side]), root.distribution) / root.total
    except NotSeparable:
        return None


def slope_of(continuous: Expr) -> list[Segment]:
    """The density of a distribution function that is continuous, and analytic but for some points."""
    parts = (Segment(derivative(expr, w), a, b) for expr, a, b in segments(continuous, w, NEG_INF, INF))
    return [part for part in parts if part.expr != ZERO]


def density_of(joint: Joint, term: Expr) -> list[Segment] | None:
    """In w. The segments may overlap, and then their heights add."""
    root = root_of(joint, term)
    line = coefficients(term, root.x)
    if not (line and line.keys() == {1} and (side := sign(slope := line[1])) and root.distribution.has_only_density):
        function = tail(joint, term, 1)
        return None if function is None else [Segment(_plain(expr), a, b) for expr, a, b in slope_of(function)]

    def moved(end: Expr) -> Expr:
        return EXTREMES[end.sign * side] if isinstance(end, Extreme) else end * slope

    return [
        Segment(
            substitute(piece.density, {root.x: w / slope}) / (slope * side * root.total),
            *map(moved, (piece.lower, piece.upper)[::side]),
        )
        for piece in root.pieces
    ]


def _plain(density: Expr) -> Expr:
    """The slope of Φ is written with its hazard, which hides a gamma kernel."""
    return phi(z) / Phi(z) if (z := argument_of(hazard, density)) else rebuild(density, _plain)


def gathered(atoms: list[Atom]) -> list[Atom]:
    """Each value once."""
    masses: dict[Expr, list[Expr]] = {}
    for value, mass in atoms:
        masses.setdefault(value, []).append(mass)
    return [Atom(value, add(own)) for value, own in masses.items()]
