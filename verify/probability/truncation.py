"""A distribution between two ends, which are included, normalised for each value of its parents."""

from collections.abc import Callable
from dataclasses import replace

from verify.algebra.expr import ONE, ZERO, Expr, Extreme, Variable, add, select
from verify.algebra.functions import at_most, maximum, minimum
from verify.algebra.rewrite import substitute
from verify.algebra.values import at, compare, decided, sign
from verify.analysis.lattice import count, points_of
from verify.analysis.segments import Segment
from verify.errors import IllPosed, Unsupported
from verify.probability.distribution import Atom, Distribution, Formulas, Piece
from verify.probability.masses import normalised_masses, whole_ends
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.normaliser import normalised
from verify.probability.support import Support

_FEW_POINTS = 32


def truncated(law: Distribution, lower: Expr, upper: Expr, support: Support) -> Distribution:
    x = law.x
    atoms = [Atom(value, decided(mass * _between(lower, value, upper))) for value, mass in law.atoms]
    atoms = [atom for atom in atoms if atom.mass != ZERO]
    windows = [_Window(piece, x, lower, upper, support) for piece in law.pieces]
    windows = [window for window in windows if not window.is_empty]
    if not atoms and len(windows) == 1:
        return Distribution(x, (), (windows[0].alone(),), tuple(law.normalisers))
    masses = [window.mass() for window in windows]
    total = _positive(add([*masses, *(atom.mass for atom in atoms)]), x)
    pieces = (window.piece_of(total, mass / total) for window, mass in zip(windows, masses, strict=True))
    totals = (*law.normalisers, *[total] * bool(total.free))
    return Distribution(x, tuple(Atom(value, mass / total) for value, mass in atoms), tuple(pieces), totals)


def _between(lower: Expr, value: Expr, upper: Expr) -> Expr:
    def ordered(a: Expr, b: Expr) -> Expr:
        if isinstance(a, Extreme) or isinstance(b, Extreme):
            return ONE if compare(a, b) <= 0 else ZERO
        return at_most(a, b)

    return ordered(lower, value) * ordered(value, upper)


def _positive(total: Expr, x: Variable) -> Expr:
    if not total.free and not sign(total):
        raise IllPosed(f"the distribution of {x} has no mass between the ends to which it is truncated")
    return total


class _Window:
    """The part of one piece that lies between the ends."""

    def __init__(self, piece: Piece, x: Variable, lower: Expr, upper: Expr, support: Support) -> None:
        self.piece, self.x, self.support = piece, x, support
        self.lower, self.upper = whole_ends(lower, upper, support) if piece.lattice else (lower, upper)
        self.cuts = self._exceeds(self.lower, piece.lower), self._exceeds(piece.upper, self.upper)
        self.start = self._end(self.cuts[0], self.lower, piece.lower, maximum)
        self.stop = self._end(self.cuts[1], self.upper, piece.upper, minimum)
        # On a lattice, one point is enough.
        after = self.stop + 1 if piece.lattice and not isinstance(self.stop, Extreme) else self.stop
        is_open = self._exceeds(after, self.start)
        self.is_empty, self._width = is_open is False, after - self.start if is_open is None else ONE

    def _exceeds(self, a: Expr, b: Expr) -> bool | None:
        """Whether a > b, with probability 1; None if that turns on the parents."""
        if isinstance(a, Extreme) or isinstance(b, Extreme):
            return compare(a, b) > 0
        signs = self.support.signs(a - b)
        return True if signs == {1} else None if 1 in signs else False

    @staticmethod
    def _end(cuts: bool | None, given: Expr, own: Expr, inner: Callable[[Expr, Expr], Expr]) -> Expr:
        return inner(given, own) if cuts is None else given if cuts else own

    def _share(self, before: Expr | None, last: Expr | None) -> Expr:
        """P(before < X ≤ last). Written F(b) S(a) - F(a) S(b), it keeps its digits in either tail."""
        assert self.piece.tails
        tails = self.piece.tails
        if before is None or last is None:
            end = before or last
            return decided(substitute(tails[last is None], {self.x: end})) if end else ONE
        (f_a, s_a), (f_b, s_b) = ([substitute(tail, {self.x: end}) for tail in tails] for end in (before, last))
        return decided(f_b * s_a - f_a * s_b)

    def _before(self) -> Expr:
        return self.lower - 1 if self.piece.lattice else self.lower

    def share(self) -> Expr:
        def cases(cuts: bool | None, test: Callable[[], Expr], then: Callable[[bool], Expr]) -> Expr:
            return select(test(), whole := then(False), whole, then(True)) if cuts is None else then(cuts)

        def from_the_start(left: bool) -> Expr:
            return cases(
                self.cuts[1],
                lambda: self.piece.upper - self.upper,
                lambda right: self._share(self._before() if left else None, self.upper if right else None),
            )

        return select(
            self._width, ZERO, ZERO, cases(self.cuts[0], lambda: self.lower - self.piece.lower, from_the_start)
        )

    def mass(self) -> Expr:
        piece = self.piece
        if piece.mass and (piece.tails or self.cuts == (False, False)):
            return piece.mass * (self.share() if piece.tails else ONE)
        if (piece.density.free | self.start.free | self.stop.free) - {self.x}:
            raise Unsupported("a mixture with unknowns can be truncated only if each part has a distribution function")
        part = Piece(piece.density, self.start, self.stop, piece.lattice)
        return Measure(self.x, [], [part], Methods()).integral(ONE)

    def piece_of(self, total: Expr, mass: Expr) -> Piece:
        piece = self.piece
        normaliser = total if total.free else ONE
        return Piece(
            piece.density / total, self.start, self.stop, piece.lattice, mass, piece.unchecked, normaliser=normaliser
        )

    def alone(self) -> Piece:
        """The whole of the truncated distribution."""
        piece = self.piece
        if self.cuts == (False, False):
            return replace(piece, density=piece.density / piece.mass, mass=ONE) if piece.mass else piece
        if not (piece.tails and piece.mass):
            found = (normalised_masses if piece.lattice else normalised)(piece.density, self.x, self.start, self.stop)
            return replace(found, unchecked=piece.unchecked or found.unchecked)
        share = _positive(self.share(), self.x)
        found = self.piece_of(piece.mass * share, ONE)
        if None in self.cuts:
            return found

        def tails() -> tuple[Expr, Expr]:
            before, last = self._before() if self.cuts[0] else None, self.upper if self.cuts[1] else None
            return self._share(before, self.x) / share, self._share(self.x, last) / share

        return replace(found, formulas=Formulas(tails, self._moments_past_a_head(share)))

    def _moments_past_a_head(self, share: Expr) -> Callable[[int], Expr] | None:
        """Of a count that has lost only its first few values."""
        piece, moment = self.piece, self.piece.moment
        if not (piece.lattice and moment and piece.mass and self.cuts == (True, False)):
            return None
        if (
            piece.lower.free
            or self.lower.free
            or count(head := Segment(ONE, piece.lower, self.lower - 1)) > _FEW_POINTS
        ):
            return None
        lost = [(k, at(piece.density, self.x, k) / piece.mass) for k in points_of(head)]
        return lambda order: (moment(order) - add(k**order * mass for k, mass in lost)) / share if order else ONE
