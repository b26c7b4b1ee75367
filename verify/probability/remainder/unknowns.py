"""The unknowns that remain, as a weight on some boxes: one for each choice of their atoms and pieces."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, islice

from flint import arb

from verify.algebra.expr import EXTREMES, INF, NEG_INF, ONE, ZERO, Apply, Expr, Variable, as_expr, factors_of, multiply
from verify.algebra.functions import less
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import substitute
from verify.algebra.values import at, ball, sign
from verify.analysis.lattice import points_of
from verify.analysis.segments import Segment
from verify.bounds.floors import may_jump
from verify.cubature.factors import Factor, Range, whole
from verify.cubature.inner import is_inner
from verify.cubature.regions import Region
from verify.cubature.weights import Weight
from verify.errors import Divergent, Impossible, NoDistribution, Unsupported
from verify.precision import goal_bits
from verify.probability.distribution import Atom, Distribution, Piece
from verify.probability.remainder.groups import factor_of
from verify.probability.remainder.reduction import Reduction
from verify.probability.support import Support

_MOST_REGIONS = 200


class Remainder:
    def __init__(self, reduction: Reduction, support: Support) -> None:
        self.reduction, self._support = reduction, support
        self.variables = frozenset(law.x for law in reduction.kept)
        self._changed: dict[object, Weight] = {}

    @cached_property
    def regions(self) -> list[Region]:
        found = list(
            islice(self._regions(Region(tuple(self.reduction.factors), ()), self.reduction.kept), _MOST_REGIONS + 1)
        )
        if len(found) > _MOST_REGIONS:
            raise Unsupported(f"its discrete unknowns have over {_MOST_REGIONS} sets of values, each with an integral")
        return found

    @cached_property
    def weight(self) -> Weight:
        return Weight(self.regions, signs_on)

    def is_odd(self, g: Expr) -> bool:
        """Whether g is shown to have the law of -g, by reflecting variables about zero or swapping two."""
        region, *others = self.regions
        weight = whole(region.factors)
        if others or region.places or may_jump(weight) or may_jump(g):
            return False
        centred = [x for x, lower, upper, _ in region.ranges if lower == -upper]
        changes: list[dict[Variable, Expr]] = [
            {x: -x for x in own} for k in (1, 2, 3) for own in combinations(centred, k)
        ]
        changes += [{a.x: b.x, b.x: a.x} for a, b in combinations(region.ranges, 2) if a[1:3] == b[1:3]]
        return any(
            is_zero(g + substitute(g, each)) and is_zero(substitute(weight, each) / weight - 1) for each in changes
        )

    def with_inner_integrals(self, g: Expr) -> tuple[Weight, Expr]:
        """A weight that has g's inner integrals among its factors, where a group's own cancels; and the rest of g."""
        inner = frozenset(
            (base, int(power)) for base, power in factors_of(g) if isinstance(base, Apply) and is_inner(base)
        )
        if inner and inner not in self._changed:
            factors = list(self.reduction.factors)
            for base, power in inner:
                for _ in range(-power):
                    factors.remove(next(each for each in factors if each.expr == base))
                factors += [factor_of(base)] * power
            self._changed[inner] = Remainder(self.reduction._replace(factors=factors), self._support).weight
        return self._changed[inner] if inner else self.weight, multiply(
            each for each in factors_of(g) if not is_inner(each[0])
        )

    def _regions(self, region: Region, laws: Sequence[Distribution]) -> Iterator[Region]:
        """Children come first, since their laws hold their parents."""
        if not laws:
            yield region
            return
        *others, law = laws
        x = law.x
        for value, mass in atoms_of(law):
            fixed = region.substituted(x, value, None)
            yield from self._regions(fixed._replace(factors=(*fixed.factors, Factor(mass))), others)
        for piece in (piece for piece in law.pieces if not piece.lattice):
            lower, upper = hull(piece, self._support)
            inside = [
                less(a, b) for a, b, end in ((piece.lower, x, piece.lower), (x, piece.upper, piece.upper)) if end.free
            ]
            factors = (
                *region.factors,
                *map(Factor, inside),
                Factor(piece.density, piece.ceiling if law.parents else None),
            )
            yield from self._regions(Region(factors, (Range(x, lower, upper), *region.ranges), region.places), others)

    def mass(self, bits: int | None) -> Expr:
        """Raises `IllPosed` unless it is positive and finite."""
        try:
            mass = self.weight.integral(ONE, bits or goal_bits())
        except Divergent:
            names = sorted(map(repr, self.variables))
            fault = f"the posterior of {' and '.join(names)} is improper: its total mass is infinite"
            raise NoDistribution(fault, names[0]) from None
        if not sign(mass):
            raise Impossible
        return mass


def mean_under(
    weight: Weight, mass: Expr, g: Expr, bits: int | None, floor: Expr | None, size: arb | None = None
) -> Expr:
    try:
        return weight.integral(g, bits or goal_bits(), ball(floor * mass) if floor else None, size) / mass
    except Divergent as infinite:
        return EXTREMES[infinite.sign]


def hull(piece: Piece, support: Support) -> Iterator[Expr]:
    """Constant ends between which the piece lies, whatever its parents are."""
    ends = support.span(piece.lower).low, support.span(piece.upper).high
    for end, bound, far in zip((piece.lower, piece.upper), ends, (NEG_INF, INF), strict=True):
        yield end if not end.free else as_expr(bound.fmpq()) if bound.is_finite() else far


def atoms_of(law: Distribution) -> Iterator[Atom]:
    yield from law.atoms
    for piece in (piece for piece in law.pieces if piece.lattice):
        masses = ((k, at(piece.density, law.x, k)) for k in points_of(Segment(ONE, piece.lower, piece.upper)))
        yield from (Atom(k, mass) for k, mass in masses if mass != ZERO)


@lru_cache(maxsize=16)
def _support_on(ranges: tuple[Range, ...]) -> Support:
    support = Support()
    for x, lower, upper, _ in ranges:
        support.declare(Distribution(x, (), (Piece(ONE, lower, upper),)))
    return support


def signs_on(ranges: tuple[Range, ...], expr: Expr) -> set[int]:
    return _support_on(ranges).signs(expr)
