"""A normal density whose argument is a line in the block's unknowns."""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Expr,
    Number,
    Variable,
    add,
    combine,
    factors_of,
    log,
    multiply,
    terms_of,
)
from verify.algebra.functions import phi
from verify.algebra.rewrite import expand
from verify.algebra.values import evaluated, sign
from verify.precision import check_time
from verify.probability.distribution import Distribution

MOST_EXACT_BITS = 6000


class Affine(NamedTuple):
    """Σ slopes[u] × u + rest. No unknown of the block stands in a slope or in the rest."""

    slopes: Mapping[Variable, Expr]
    rest: Expr

    @property
    def has_constant_slopes(self) -> bool:
        return not any(slope.free for slope in self.slopes.values())


class Row(NamedTuple):
    """At `line`, a centred normal density with variance `scale` × `shape`: a constant and the rest, each positive."""

    line: Affine
    scale: Expr
    shape: Expr

    @property
    def variance(self) -> Expr:
        return self.scale * self.shape


class Normal(NamedTuple):
    """The law of a variable or, if `logged`, of its logarithm."""

    mean: Expr
    variance: Expr
    logged: bool
    sd: Expr


def as_normal(law: Distribution) -> Normal | None:
    """By its structure: the variable, or its logarithm, is a line in a standard normal."""
    check_time()
    if law.atoms or len(law.pieces) != 1 or (piece := law.pieces[0]).mass != ONE or not piece.standard:
        return None
    transform, standard = piece.standard
    if (standard.density, standard.lower, standard.upper) != (phi(law.x), NEG_INF, INF):
        return None
    logged = piece.lower is not NEG_INF
    line = affine(log(transform) if logged else transform, {law.x})
    return Normal(line.rest, line.slopes[law.x] ** 2, logged, line.slopes[law.x]) if line and line.slopes else None


def is_flat(law: Distribution) -> bool:
    if law.atoms or len(law.pieces) != 1 or (piece := law.pieces[0]).lattice:
        return False
    return (piece.lower, piece.upper) == (NEG_INF, INF) and not piece.density.free and not piece.mass


def monomials(expr: Expr, unknowns: Set[Variable]) -> Iterable[tuple[Expr, Expr]]:
    """Its terms, multiplied out where they hold the unknowns, each with its coefficient."""
    for term, c in terms_of(expr):
        if isinstance(term, Variable) or term.free.isdisjoint(unknowns):
            yield term, Number(c)
        else:
            parts = terms_of(expand(term, lambda base: not base.free.isdisjoint(unknowns)))
            yield from ((part, Number(c * d)) for part, d in parts)


def affine(expr: Expr, unknowns: Set[Variable]) -> Affine | None:
    slopes: dict[Variable, Expr] = {}
    rest = []
    for term, c in monomials(expr, unknowns):
        if not (held := [u for u in term.free if u in unknowns]):
            rest.append(term * c)
        elif len(held) > 1 or held[0] in (slope := c if term is held[0] else term / held[0] * c).free:
            return None
        else:
            slopes[held[0]] = slopes[held[0]] + slope if held[0] in slopes else slope
    return Affine({u: slope for u, slope in slopes.items() if slope != ZERO}, add(rest))


def split(expr: Expr) -> tuple[Expr, Expr]:
    """Its constant factor, and the others."""
    if not expr.free:
        return expr, ONE
    factors = factors_of(expr)
    return multiply(f for f in factors if not f[0].free), multiply(f for f in factors if f[0].free)


def row(line: Affine, variance: Expr) -> Row:
    scale, shape = split(variance)
    return Row(line, scale, shape) if sign(scale) > 0 else Row(line, -scale, -shape)


def short(expr: Expr) -> Expr:
    """A constant as one number, so that a long recurrence builds no deep tree and no huge fraction."""
    if expr.free or (isinstance(expr, Number) and expr.value.height_bits() <= MOST_EXACT_BITS):
        return expr
    return evaluated(expr)


def weighted_sum(*parts: tuple[Expr, Affine], without: Variable | None = None) -> Affine:
    """The slope of `without` is known to cancel, which balls could not show."""
    unknowns = dict.fromkeys(u for _, line in parts for u in line.slopes if u != without)
    slopes = {u: short(add(weight * line.slopes.get(u, ZERO) for weight, line in parts)) for u in unknowns}
    terms = terms_of(add(weight * line.rest for weight, line in parts))
    rest = short(combine(each for each in terms if not each[0].free)) + combine(each for each in terms if each[0].free)
    return Affine({u: slope for u, slope in slopes.items() if slope != ZERO}, rest)
