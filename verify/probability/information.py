"""Entropy and divergence, in nats, for laws whose density or masses are known as a formula."""

from contextlib import suppress
from typing import NamedTuple

from verify.algebra.expr import INF, ONE, ZERO, Expr, Extreme, Variable, add, argument_of, exp, factors_of, log, select
from verify.algebra.functions import equal
from verify.algebra.rewrite import derivative, substitute
from verify.algebra.values import ball, in_order, sign
from verify.bounds.intervals import Interval, span
from verify.errors import IllPosed, Unsupported
from verify.probability.branches import monotone_parts, y
from verify.probability.distribution import Piece
from verify.probability.law import Law
from verify.probability.measure import Measure
from verify.probability.transformed import Transformed, merge_atoms

_V = Variable("the quantity")  # as messages call it


class _Values(NamedTuple):
    """A law as a measure on its own values. `height` is its density or its mass, times the measure's total."""

    measure: Measure
    has_density: bool

    def height(self, value: Expr) -> Expr:
        law = self.measure.distribution
        if not self.has_density:
            return law.mass_at(value)
        return add(_within(piece, value) for piece in law.pieces)

    def log_height(self, value: Expr = _V) -> Expr:
        """Where it is positive. A logarithm is taken factor by factor where it can be, so that powers stay small."""
        measure = self.measure
        if measure.atoms or len(measure.pieces) > 1 or not value.free:
            return log(self.height(value)) - log(measure.total)
        (piece,) = measure.pieces
        return _log_of_product(piece.density, piece) - log(measure.total)


def _within(piece: Piece, value: Expr) -> Expr:
    height = piece.density
    if not isinstance(piece.lower, Extreme):
        height = select(value - piece.lower, ZERO, ZERO, height)
    return height if isinstance(piece.upper, Extreme) else select(value - piece.upper, height, ZERO, ZERO)


def _log_of_product(expr: Expr, piece: Piece) -> Expr:
    """Of its magnitude, on the piece's range."""
    over = Interval(ball(piece.lower), ball(piece.upper))
    return add(_log_of_size(base, over) * power for base, power in factors_of(expr))


def _log_of_size(base: Expr, over: Interval) -> Expr:
    if exponent := argument_of(exp, base):
        return exponent
    ends = span(base, over)
    return log(base) if ends.low >= 0 else log(-base) if ends.high <= 0 else log(abs(base))


def _values(law: Law, what: str, may_relabel: bool = False) -> _Values:
    """With `may_relabel`, the values of a count stand for those of a function that is one to one on them."""
    if not isinstance(law, Transformed):
        raise Unsupported(f"{what} needs the density or the masses of this quantity as a formula")
    law = law.without_holes()
    x, measure = law.x, law.measure
    if law.has_density and (law.atoms or law.ladders):
        raise IllPosed(f"a quantity that has both atoms and a density has no {what}")
    if law.g == x or (may_relabel and law.ladders and _is_one_to_one(law)):
        atoms = measure.atoms
        pieces = [Piece(substitute(p.density, {x: _V}), p.lower, p.upper, p.lattice) for p in measure.pieces]
    else:
        atoms, pieces = law.atoms, []
        for branch in law.branches:
            if branch.piece.lattice or not branch.inverse:
                raise Unsupported(f"{what} needs the density or the masses of this transform as a formula")
            inverse = substitute(branch.inverse, {y: _V})
            density = substitute(branch.piece.density, {x: inverse}) * derivative(inverse, _V) * branch.direction
            pieces.append(Piece(density, branch.start, branch.stop))
    own = Measure(_V, atoms, pieces, measure.methods)
    own.total = measure.total
    return _Values(own, law.has_density)


def _is_one_to_one(law: Transformed) -> bool:
    """Whether it is analytic and strictly monotone from the least value of its variable to the greatest."""
    measure = law.measure
    ends = in_order([*(atom.value for atom in measure.atoms), *(e for p in measure.pieces for e in (p.lower, p.upper))])
    with suppress(IllPosed):
        (_, direction), *others = monotone_parts(law.g, law.x, ends[0], ends[-1])
        return bool(direction) and not others and not law.g.kinked
    return False


def entropy(law: Law) -> Expr:
    if isinstance(law, Transformed) and law.has_density and len(law.branches) == 1 and not law.atoms:
        # At g(x) the density is f(x)/|g′(x)|, so g need not be inverted.
        (branch,), measure = law.branches, law.measure
        logarithm = _log_of_product(branch.piece.density / derivative(branch.g, law.x), branch.piece)
        return -measure.mean(logarithm - log(measure.total))
    own = _values(law, "entropy", may_relabel=True)
    if not own.measure.pieces:
        masses = [mass / own.measure.total for _, mass in merge_atoms(own.measure.atoms)]
        return -add(mass * log(mass) for mass in masses)
    return -own.measure.mean(own.log_height())


def divergence(first: Law, second: Law) -> Expr:
    """It is infinite if the first law puts mass where the second has none."""
    p, q = _values(first, "kl"), _values(second, "kl")
    if p.has_density != q.has_density:
        return INF
    atoms = p.measure.atoms
    if not all(sign(q.height(value)) for value, _ in atoms):
        return INF
    rest = Measure(_V, [], p.measure.pieces, p.measure.methods)
    rest.total = p.measure.total
    if (beyond := rest.weighted(equal(q.height(_V), ZERO))).atoms or beyond.pieces:
        return INF
    at_atoms = add(mass * (p.log_height(value) - q.log_height(value)) for value, mass in atoms) / p.measure.total
    if not p.measure.pieces:
        return at_atoms
    ratio = p.log_height() - q.log_height()
    if not ratio.free:
        return at_atoms + ratio * (ONE - add(mass for _, mass in atoms) / p.measure.total)
    return elsewhere if isinstance(elsewhere := rest.mean(ratio), Extreme) else at_atoms + elsewhere
