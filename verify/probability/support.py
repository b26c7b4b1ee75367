"""What is known of the values of a model's variables, without any integration."""

from collections.abc import Mapping, Sequence
from functools import reduce

from flint import arb, fmpq

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    Apply,
    Expr,
    Product,
    Select,
    Sum,
    Variable,
    argument_of,
    as_expr,
    combine,
    exp,
    factors_of,
    is_positive,
    log,
    multiply,
    terms_of,
)
from verify.algebra.rewrite import rational_polynomial, rebuild, walk
from verify.algebra.values import is_whole, sign
from verify.analysis.segments import Segment
from verify.bounds.floors import has_floors, whole_part
from verify.bounds.intervals import EVERYTHING, Interval, around, span
from verify.probability.distribution import Distribution, Piece


class Support:
    def __init__(self) -> None:
        self._ranges: dict[Variable, Interval] = {}
        self._whole: set[Variable] = set()
        self._continuous: set[Variable] = set()
        self._on_lattice: set[Variable] = set()
        self._with_atoms: set[Variable] = set()

    def declare(self, law: Distribution) -> None:
        """Its parents must have been declared."""
        lowest = [*(atom.value for atom in law.atoms), *(piece.lower for piece in law.pieces)]
        highest = [*(atom.value for atom in law.atoms), *(piece.upper for piece in law.pieces)]
        low = min((self.span(end).low for end in lowest), default=arb.neg_inf())
        high = max((self.span(end).high for end in highest), default=arb.pos_inf())
        self._ranges[law.x] = Interval(low, high)
        for kind in (self._whole, self._continuous, self._on_lattice, self._with_atoms):
            kind.discard(law.x)
        if lowest and all(piece.lattice for piece in law.pieces) and all(self.is_whole(a.value) for a in law.atoms):
            self._whole.add(law.x)
        if law.pieces and law.has_only_density:
            self._continuous.add(law.x)
        if not law.has_only_density:
            self._with_atoms.add(law.x)
        if any(piece.lattice for piece in law.pieces) or any(self.has_lattice(atom.value) for atom in law.atoms):
            self._on_lattice.add(law.x)

    def declare_slot(self, slot: Variable, entries: Sequence[fmpq | Expr] = ()) -> None:
        """It stands for each of the `entries` in turn or, without any, for a constant that is not yet known."""
        numbers = [entry for entry in entries if type(entry) is fmpq]
        others = {entry for entry in entries if isinstance(entry, Expr)} if len(numbers) < len(entries) else ()
        spans = [*map(self.span, others), *(around(end(numbers)) for end in (min, max) if numbers)]
        self._ranges[slot] = reduce(Interval.hull, spans) if spans else EVERYTHING

    @property
    def ranges(self) -> Mapping[Variable, Interval]:
        return self._ranges

    def span(self, expr: Expr) -> Interval:
        return span(expr, self._ranges)

    def reach(self, lattice: Piece) -> Segment:
        """A run that holds its whole numbers, for every value of its parents."""
        low, high = self.span(lattice.lower).low, self.span(lattice.upper).high
        first = as_expr(low.fmpq().ceil()) if low.is_finite() else NEG_INF
        return Segment(ONE, first, as_expr(high.fmpq().floor()) if high.is_finite() else INF)

    def signs(self, expr: Expr) -> set[int]:
        """A set that holds each sign that `expr` has with positive probability."""
        if not expr.free:
            return {sign(expr)}
        if is_positive(expr):
            return {1}
        ends = self.span(expr)
        found = {side for side, reached in ((-1, ends.low < 0), (1, ends.high > 0)) if reached}
        return found if ends.sign or self._is_never_zero(expr) else found | {0}

    def is_certain(self, event: Expr) -> bool:
        """True only if the ranges of its parts show that it is never zero."""
        if not event.free:
            return bool(sign(event))
        if isinstance(event, Product):
            return all(map(self.is_certain, event.factors))
        if isinstance(event, Select):
            return all(self.is_certain(event.branches[side + 1]) for side in self.signs(event.test))
        return False

    def _is_never_zero(self, expr: Expr) -> bool:
        bases = (base for base, power in factors_of(expr) if power > 0 and not is_positive(base))
        return all(self.span(base).sign or self.is_diffuse(base) for base in bases)

    def has_lattice(self, expr: Expr) -> bool:
        return not self._on_lattice.isdisjoint(expr.free)

    def has_atoms(self, expr: Expr) -> bool:
        return not self._with_atoms.isdisjoint(expr.free)

    def is_continuous(self, expr: Expr) -> bool:
        """Whether its variables have a joint density, and no whole part is taken of them."""
        return bool(expr.free) and expr.free <= self._continuous and not has_floors(expr)

    def is_diffuse(self, expr: Expr) -> bool:
        """True only if no one value has positive probability.

        That is so if the variables have a joint density, and `expr` is analytic on the whole box that they range over
        and is not constant: the level sets of such a function have measure zero.
        """
        if not self.is_continuous(expr) or expr.kinked or not all(map(self._is_analytic, walk(expr))):
            return False
        if isinstance(expr, Variable):
            return True
        inside = {x: _interior(self._ranges[x], index) for index, x in enumerate(sorted(expr.free, key=repr))}
        first, second = (span(expr, {x: around(points[k]) for x, points in inside.items()}) for k in (0, 1))
        return bool((first + -second).sign)

    def _is_analytic(self, part: Expr) -> bool:
        """Of its outermost operation, on the open box."""
        if isinstance(part, Product):
            guards = [base for base, power in part.factors.items() if base.free and (power < 0 or power.q != 1)]
        elif isinstance(part, Apply):
            guards = [*part.function.margins(part.arguments[-1]), *(p for p in part.arguments[:-1] if p.free)]
        else:
            return True
        return all(map(self._stays_off_zero, guards))

    def _stays_off_zero(self, expr: Expr) -> bool:
        """A line that does not change sign on a closed box is zero at most on its boundary."""
        for base, _ in factors_of(expr):
            ends = self.span(base)
            is_line = all(not term.free or isinstance(term, Variable) for term, _ in terms_of(base))
            if not (is_positive(base) or ends.sign or (is_line and (ends.low >= 0 or ends.high <= 0))):
                return False
        return True

    def is_whole(self, expr: Expr) -> bool:
        """True only if `expr` is sure to be a whole number."""
        if not expr.free:
            return is_whole(expr)
        if len(expr.free) == 1 and expr.free <= self._whole:
            (x,) = expr.free
            if polynomial := rational_polynomial(expr, x, 100):
                # Pólya: one of degree n that is whole at 0, 1, ..., n is whole at every whole number.
                return all(polynomial(k).q == 1 for k in range(polynomial.degree() + 1))
            if (exponent := argument_of(exp, expr)) and not (rate := exponent / x).free:
                return self.span(x).low >= 0 and is_whole(exp(rate))
        if argument_of(whole_part, expr):
            return True
        if isinstance(expr, Sum):
            return expr.constant.q == 1 and all(c.q == 1 and self.is_whole(term) for term, c in expr.terms.items())
        if isinstance(expr, Product):
            return all(p.q == 1 and p > 0 and self.is_whole(base) for base, p in expr.factors.items())
        return all(map(self.is_whole, expr.branches)) if isinstance(expr, Select) else expr in self._whole

    def distribute(self, expr: Expr) -> Expr:
        """Split logarithms and roots of products whose factors cannot be negative."""
        if len(expr.free) < 2:
            return expr
        expr = rebuild(expr, self.distribute)
        if (argument := argument_of(log, expr)) and (factors := self._nonnegative_factors(argument)):
            return combine((log(base), power) for base, power in factors)
        if isinstance(expr, Product):
            pairs = ((self._nonnegative_factors(b) or [(b, fmpq(1))], p) for b, p in expr.factors.items())
            return multiply((base, inner * power) for factors, power in pairs for base, inner in factors)
        return expr

    def _nonnegative_factors(self, expr: Expr) -> list[tuple[Expr, fmpq]] | None:
        factors = factors_of(expr)
        return factors if len(factors) > 1 and all(self.span(base).low >= 0 for base, _ in factors) else None


def _interior(ends: Interval, index: int) -> list[arb]:
    """Two points inside, placed differently for each variable so that a difference of two is not zero at both."""
    low = ends.low if ends.low.is_finite() else (ends.high - 1 if ends.high.is_finite() else arb(0))
    width = (ends.high - low).min(arb(1)) if ends.high.is_finite() else arb(1)
    return [low + width * share for share in (fmpq(2, 7 + 4 * index), fmpq(5, 7 + index))]
