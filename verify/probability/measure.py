"""A measure on the line, not always of mass 1, and integrals against it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from verify.algebra.expr import (
    EXTREMES,
    INF,
    ONE,
    ZERO,
    Expr,
    Variable,
    add,
    cite,
    factors_of,
    is_positive,
    product,
    select,
)
from verify.algebra.rewrite import coefficients, complete_squares
from verify.algebra.steps import with_steps
from verify.algebra.values import at, ball, defined, evaluated, sign
from verify.analysis.lattice import count, past_gaps, points_of, summation, whole_numbers
from verify.analysis.quadrature import integrate
from verify.analysis.segments import Segment, segments
from verify.errors import Divergent, Impossible, NoDistribution
from verify.precision import check_time
from verify.probability.distribution import Atom, Distribution, Piece
from verify.probability.methods import Methods
from verify.probability.parity import by_parity, parity_in
from verify.probability.recurrence import Recurrence
from verify.probability.symmetry import centre_of, symmetric_mean
from verify.probability.textbook import incomplete_integral, term_by_term, textbook_integral
from verify.proof import Theorem, by

_FEW_POINTS = 32  # a lattice this short becomes atoms
_MOST_EXACT_TERMS = 5000


class Measure:
    """Its atoms have positive mass. Each piece is analytic and not zero; pieces may overlap."""

    def __init__(self, x: Variable, atoms: Iterable[Atom], pieces: Iterable[Piece], methods: Methods) -> None:
        self.x, self.methods = x, methods
        atoms, pieces = list(atoms), list(pieces)
        known = [piece.mass for piece in pieces if piece.mass]
        self._known_total = add([*known, *(atom.mass for atom in atoms)]) if len(known) == len(pieces) else None
        parts = [part for piece in pieces if piece.density != ZERO for part in self._smooth(piece)]
        self.pieces = [part for part in parts if isinstance(part, Piece)]
        self.atoms = [part for part in atoms + parts if isinstance(part, Atom) and sign(part.mass)]
        self._masses: dict[tuple[int, int | None], Expr] = {}
        self._moments = Recurrence(x)
        self._proper = False

    def _smooth(self, piece: Piece) -> Iterator[Atom | Piece]:
        x, (density, lower, upper) = self.x, (segment := Segment(piece.density, piece.lower, piece.upper))
        if piece.lattice and count(segment) <= (_MOST_EXACT_TERMS if parity_in(density, x) else _FEW_POINTS):
            yield from (Atom(k, at(density, x, k)) for k in points_of(segment))
            return
        head: list[Expr] = []
        if piece.lattice:
            head, parts = past_gaps(density, x, lower, upper)
        else:
            parts = list(segments(density, x, lower, upper))
        if parts == [segment] and (piece.mass or not piece.lattice):
            yield piece
            return
        if piece.lattice:
            points, parts = whole_numbers(parts, _FEW_POINTS)
            yield from (Atom(k, at(density, x, k)) for k in head + points)
        yield from (Piece(*part, piece.lattice) for part in parts if part.expr != ZERO)

    def weighted(self, weight: Expr) -> Measure:
        def tidy(density: Expr, lattice: bool) -> Expr:
            density = complete_squares(density, self.x)
            return by_parity(density, self.x) if lattice else with_steps(density)

        if weight == ONE:
            return self
        atoms = [Atom(value, mass * at(weight, self.x, value)) for value, mass in self.atoms]
        pieces = [Piece(tidy(p.density * weight, p.lattice), p.lower, p.upper, p.lattice) for p in self.pieces]
        return Measure(self.x, atoms, pieces, self.methods)

    def without_holes(self) -> Measure:
        """The same, with its lattices cut at any whole number where their formula is zero."""

        def cut(piece: Piece) -> Piece:
            bases = [base for base, power in factors_of(piece.density) if power > 0 and base.free]
            tests = [select(base, ONE, ZERO, ONE) for base in bases if not is_positive(base)] if piece.lattice else []
            return Piece(product([piece.density, *tests]), piece.lower, piece.upper, True) if tests else piece

        pieces = list(map(cut, self.pieces))
        return self if pieces == self.pieces else Measure(self.x, self.atoms, pieces, self.methods)

    @property
    def distribution(self) -> Distribution:
        return Distribution(self.x, tuple(self.atoms), tuple(self.pieces))

    @cached_property
    def total(self) -> Expr:
        return self._known_total or self._mass(None)

    def require_mass(self, shown: bool = False) -> None:
        """Raises `IllPosed` unless the total is positive and finite, which the caller may already have `shown`."""
        self._proper |= shown
        if not (self._known_total or self._proper) or not (self.atoms or self.pieces):
            self._mass(4)

    def _mass(self, bits: int | None) -> Expr:
        if not self.atoms and not self.pieces:
            raise Impossible
        try:
            mass = self.integral(ONE, bits)
        except Divergent:
            raise NoDistribution(
                f"the posterior of {self.x} is improper: its total mass is infinite", self.x.name
            ) from None
        self._proper = True
        return mass

    @cached_property
    def centre(self) -> Expr | None:
        """The point about which the measure is proven symmetric."""
        return centre_of(self.x, self.atoms, self.pieces)

    def mean(self, g: Expr, bits: int | None = None, exact: bool = False) -> Expr:
        """The mean of g, which is infinite or undefined if the integral diverges."""
        total, exact = self.total, exact or self.methods.exact
        if not g.free:
            return g
        try:
            value = self.integral(g, bits, exact) / (
                self.integral(ONE, exact=True) if exact and total.inexact else total
            )
        except Divergent as infinite:
            return EXTREMES[infinite.sign]
        if exact and value.inexact and self.centre:
            return symmetric_mean(g, self.x, self.centre, self.atoms, self.pieces) or value
        return value

    def integral(self, g: Expr, bits: int | None = None, exact: bool = False) -> Expr:
        """Raises `Divergent` if it is infinite."""
        exact = exact or self.methods.exact
        parts, infinite = [], set()
        for value, mass in self.atoms:
            check_time()
            parts.append(mass * defined(at(g, self.x, value)))
        for piece in self.pieces:
            try:
                parts.append((self._sum if piece.lattice else self._integrate)(g, piece, bits, exact))
            except Divergent as part:
                infinite.add(part.sign)
        if infinite:
            raise Divergent(infinite.pop() if len(infinite) == 1 else 0)
        return cite(add(parts), by(Theorem.ATOMS)) if self.atoms else add(parts)

    def _mass_of(self, piece: Piece, bits: int | None) -> Expr:
        if (key := (id(piece), bits)) not in self._masses:
            whole = [Segment(piece.density, piece.lower, piece.upper)]
            self._masses[key] = piece.mass or (
                summation(whole, self.x, bits) if piece.lattice else self._integral_of(whole, bits)
            )
        return self._masses[key]

    def _integrate(self, g: Expr, piece: Piece, bits: int | None, exact: bool) -> Expr:
        parts: list[Segment] = list(segments(g, self.x, piece.lower, piece.upper))
        if not exact and not parts[0].expr.free and all(part.expr == parts[0].expr for part in parts):
            return ZERO if parts[0].expr == ZERO else parts[0].expr * self._mass_of(piece, bits)
        parts = [part for part in parts if part.expr != ZERO]
        if by_tails := self._by_tails(parts, piece):
            return by_tails
        value = self._integral_of([Segment(expr * piece.density, a, b) for expr, a, b in parts], bits)
        return self._exactly(g, parts, piece, value) if exact else value

    def _integral_of(self, parts: list[Segment], bits: int | None) -> Expr:
        def incomplete(part: Segment) -> Expr | None:
            return term_by_term(part.expr, self.x, lambda own: incomplete_integral(own, self.x, *part[1:]))

        if self.methods.tails and not self.methods.exact and all(values := list(map(incomplete, parts))):
            if (total := evaluated(add(value for value in values if value))).value.is_finite():
                return cite(total, by(Theorem.INCOMPLETE_INTEGRAL))
        return integrate(parts, self.x, bits)

    def _exactly(self, g: Expr, parts: list[Segment], piece: Piece, value: Expr) -> Expr:
        """An integral that is known to converge to `value`, in a form in which equal integrals cancel."""
        x = self.x

        def known(part: Segment) -> Expr | None:
            return term_by_term(part.expr * piece.density, x, lambda own: textbook_integral(own, x, *part[1:]))

        def confirmed(closed: Expr | None) -> Expr | None:
            return closed if closed and ball(closed).is_finite() and ball(closed).overlaps(ball(value)) else None

        by_parts = confirmed(self._moments.integral(parts, piece))
        if by_parts and not by_parts.inexact:
            return by_parts
        if all(values := list(map(known, parts))) and (closed := confirmed(add(each for each in values if each))):
            return cite(closed, by(Theorem.TEXTBOOK))
        if g.free and (centre := centre_of(x, [], [piece])) and (mean := symmetric_mean(g, x, centre, [], [piece])):
            return mean if mean == ZERO else mean * self._integrate(ONE, piece, None, True)  # the mass may be infinite
        return by_parts or value

    def _by_tails(self, parts: list[Segment], piece: Piece) -> Expr | None:
        if not (self.methods.tails and piece.mass) or any(part.expr.free for part in parts):
            return None
        shares = [expr * share for expr, a, b in parts if (share := piece.quick_share(self.x, a, b))]
        if len(shares) < len(parts) or not (shares or piece.tails):
            return None
        share = add(shares)
        return cite(piece.mass * share, by(Theorem.DISTRIBUTION_FUNCTION))

    def _sum(self, g: Expr, piece: Piece, bits: int | None, exact: bool) -> Expr:
        x = self.x
        if not g.free:
            exactly = exact and not piece.mass and count(Segment(g, piece.lower, piece.upper)) <= _MOST_EXACT_TERMS
            if not exactly:
                return ZERO if g == ZERO else g * self._mass_of(piece, bits)
        if exact and piece.mass and piece.moment and (powers := coefficients(g, x)):
            mean = add(c * piece.moment(degree) for degree, c in powers.items())
            return cite(piece.mass * mean, by(Theorem.MOMENTS))
        head, parts = past_gaps(by_parity(g, x), x, piece.lower, piece.upper)
        points, parts = whole_numbers(parts, _MOST_EXACT_TERMS if exact else 2)
        values = ((k, defined(at(g, x, k))) for k in head + points)
        single = add(value * at(piece.density, x, k) for k, value in values if value != ZERO)
        parts = [part for part in parts if part.expr != ZERO]
        long = [Segment(by_parity(expr * piece.density, x), a, b) for expr, a, b in parts]
        return single + (self._by_tails(parts, piece) or summation(long, x, bits))


def series(term: Expr, k: Variable, first: Expr) -> Expr:
    """The sum over the whole numbers from `first` on. It is infinite or undefined if it diverges."""
    try:
        return Measure(k, [], [Piece(ONE, first, INF, True)], Methods()).integral(term)
    except Divergent as infinite:
        return EXTREMES[infinite.sign]
