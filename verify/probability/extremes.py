"""The least or the greatest of independent terms. The greatest is at most w just when each is, so its distribution
function is the product of theirs, and one variable takes the place of them all."""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from verify.algebra.expr import INF, ZERO, Expr, Select, add, product
from verify.algebra.rewrite import substitute
from verify.algebra.values import at, compare, in_order
from verify.probability.distribution import Atom, Distribution, Piece
from verify.probability.summands import atoms_of, root_of, slope_of, tail, w

if TYPE_CHECKING:
    from verify.probability.joint import Joint


def operands(expr: Expr, side: int) -> list[Expr]:
    """The terms of which it is the greatest (+1) or the least (-1); or itself alone."""
    if isinstance(expr, Select) and len(expr.free) > 1:
        negative, zero, positive = expr.branches
        if zero in (negative, positive) and (positive - negative) * side == expr.test:
            return operands(positive, side) + operands(negative, side)
    return [expr]


def extreme(joint: Joint, terms: list[Expr], side: int) -> Distribution | None:
    """In w, for terms in distinct roots. All have finitely many values, or are endless counts, or have a density."""
    return _of_atoms(joint, terms, side) or _of_counts(joint, terms, side) or _of_densities(joint, terms, side)


def _of_atoms(joint: Joint, terms: list[Expr], side: int) -> Distribution | None:
    listed = [atoms for term in terms if (atoms := atoms_of(joint, term))]
    if len(listed) < len(terms):
        return None
    values = in_order(dict.fromkeys(value for atoms in listed for value, _ in atoms))[::side]
    masses = [[add(mass for own, mass in atoms if not compare(own, value)) for value in values] for atoms in listed]
    heights = [ZERO, *map(product, zip(*map(accumulate, masses), strict=True))]
    return Distribution(w, tuple(Atom(v, b - a) for v, (a, b) in zip(values, pairwise(heights), strict=True)))


def _of_counts(joint: Joint, terms: list[Expr], side: int) -> Distribution | None:
    """The first term to take the extreme value k does so with the earlier ones short of k, and no later one past it."""
    masses, reached, starts = [], [], set()
    for term in terms:
        root = root_of(joint, term)
        if term != root.x or root.atoms or len(root.pieces) != 1:
            return None
        if not ((piece := root.pieces[0].renamed(root.x, w)).lattice and piece.upper is INF and piece.tails):
            return None
        starts.add(piece.lower)
        masses.append(piece.density / root.total)
        reached.append(piece.tails[0] if side > 0 else 1 - piece.tails[0])  # so that the masses bound the tail
    if len(starts) > 1:
        return None
    (start,) = starts
    before = [substitute(each, {w: w - 1}) for each in reached]
    short, within = (before, reached) if side > 0 else (reached, before)
    mass = add(product([*short[:i], own, *within[i + 1 :]]) for i, own in enumerate(masses))
    first = product(at(each, w, start) for each in reached)
    first = first if side > 0 else 1 - first
    return Distribution(w, (Atom(start, first),), (Piece(mass, start + 1, INF, True, 1 - first),))


def _of_densities(joint: Joint, terms: list[Expr], side: int) -> Distribution | None:
    functions = [function for term in terms if (function := tail(joint, term, side))]
    if len(functions) < len(terms):
        return None
    return Distribution(w, (), tuple(Piece(*part) for part in slope_of(product(functions) * side)))
