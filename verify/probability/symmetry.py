"""Proofs by reflection. Centres are guessed from the form of a density; the symmetry is then shown exactly."""

import itertools
from collections.abc import Iterator, Sequence

from verify.algebra.expr import HALF, INF, NEG_INF, ZERO, Expr, Extreme, Sum, Variable, add, cite
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import coefficients, substitute, walk
from verify.algebra.values import at, ball, compare, exact_if_possible, in_order, likely_rational
from verify.analysis.charts import anchor
from verify.analysis.segments import segments
from verify.errors import Undecided
from verify.probability.distribution import Atom, Piece
from verify.proof import Theorem, by


def overlay(pieces: Sequence[Piece]) -> list[Piece]:
    """The same continuous measure, as pieces from left to right that do not overlap."""
    if len(pieces) == 1:
        return list(pieces)
    cuts = in_order(end for piece in pieces for end in (piece.lower, piece.upper))
    merged = []
    for lower, upper in itertools.pairwise(cuts):
        covering = [p for p in pieces if compare(p.lower, lower) <= 0 and compare(upper, p.upper) <= 0]
        if covering:
            merged.append(Piece(add(piece.density for piece in covering), lower, upper))
    return merged


def centre_of(x: Variable, atoms: Sequence[Atom], pieces: Sequence[Piece]) -> Expr | None:
    if not pieces or any(piece.lattice for piece in pieces):
        return None
    try:
        pieces = overlay(pieces)
        return next((c for c in _guesses(x, pieces) if _is_symmetric(x, c, atoms, pieces)), None)
    except Undecided:
        return None


def _guesses(x: Variable, pieces: Sequence[Piece]) -> Iterator[Expr]:
    if ends := [end for piece in pieces for end in (piece.lower, piece.upper) if not isinstance(end, Extreme)]:
        yield (ends[0] + ends[-1]) * HALF
        return
    sums = (coefficients(part, x) for part in walk(pieces[0].density) if isinstance(part, Sum))
    roots = in_order(-line.get(0, ZERO) / line[1] for line in sums if line and max(line) == 1)
    yield from (ZERO, *roots[:3], *roots[-3:])
    for first, last in ((roots[i], roots[-1 - j]) for i in range(2) for j in range(2) if len(roots) > max(i, j)):
        yield (first + last) * HALF


def _is_symmetric(x: Variable, centre: Expr, atoms: Sequence[Atom], pieces: Sequence[Piece]) -> bool:
    def mirror(point: Expr) -> Expr:
        return NEG_INF if point is INF else INF if point is NEG_INF else 2 * centre - point

    for piece, opposite in zip(pieces, reversed(pieces), strict=True):
        if compare(mirror(piece.lower), opposite.upper) or compare(mirror(piece.upper), opposite.lower):
            return False
        if not _vanishes(piece.density - substitute(opposite.density, {x: mirror(x)}), piece.lower, piece.upper):
            return False

    def mass_at(point: Expr) -> Expr:
        return add(mass for value, mass in atoms if not compare(value, point))

    return not any(compare(mass_at(value), mass_at(mirror(value))) for value, _ in atoms)


def _probe(lower: Expr, upper: Expr) -> Expr:
    """A point inside that is unlikely to be special."""
    middle = anchor(lower, upper)
    return (middle * 3 + anchor(middle, upper) * 4) / 7


def _vanishes(expr: Expr, lower: Expr, upper: Expr) -> bool:
    return bool(ball(expr, ball(_probe(lower, upper))).contains(0)) and is_zero(expr)


def symmetric_mean(g: Expr, x: Variable, centre: Expr, atoms: Sequence[Atom], pieces: Sequence[Piece]) -> Expr | None:
    """The mean of an integrable g, if g and its mirror image average to one constant."""
    average = (g + substitute(g, {x: 2 * centre - x})) * HALF
    try:
        parts = [part for piece in pieces for part in segments(average, x, piece.lower, piece.upper)]
        expr, lower, upper = parts[0]
        value = exact_if_possible(at(expr, x, _probe(lower, upper)))
        if value.inexact and not likely_rational(ball(value)):
            return None
        if any(compare(at(average, x, atom.value), value) for atom in atoms):
            return None
    except Undecided:
        return None
    if not all(_vanishes(expr - value, lower, upper) for expr, lower, upper in parts):
        return None
    return cite(value, by(Theorem.SYMMETRY))
