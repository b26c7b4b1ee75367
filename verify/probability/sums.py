"""The law of a sum of independent terms, where their convolution can be had exactly.

Each way takes as many of the terms as it can, and gives them with the law of their sum, in w.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import comb, factorial
from typing import TYPE_CHECKING

from flint import fmpq, fmpq_poly

from verify.algebra.expr import (
    INF,
    ONE,
    ZERO,
    Expr,
    Number,
    add,
    argument_of,
    as_expr,
    exp,
    log,
    product,
    terms_of,
)
from verify.algebra.functions import digamma, gammainc, gammainc_upper, log_gamma
from verify.algebra.rewrite import coefficients, expand, score, separate, substitute, walk
from verify.algebra.values import at, evaluated
from verify.analysis.segments import Segment
from verify.precision import check_time
from verify.probability.distribution import Atom, Distribution, Formulas, Piece
from verify.probability.summands import MOST_ATOMS, atoms_of, density_of, gathered, root_of, w
from verify.probability.textbook import as_family

if TYPE_CHECKING:
    from verify.probability.joint import Joint

Pool = tuple[list[Expr], Distribution]
# The weight of (w - a)^(n - 1) exp(-r (w - a))/(n - 1)! for w > a, whose Laplace transform is exp(-a s)/(s + r)^n.
Transform = dict[tuple[fmpq, fmpq, int], fmpq]
_MOST_FRACTIONS = 3000


def pools(joint: Joint, terms: list[Expr]) -> Iterator[Pool]:
    """For terms in distinct roots."""
    yield from _finite(joint, terms)
    yield from _counts(joint, terms)
    densities = {term: parts for term in terms if (parts := density_of(joint, term))}
    gammas = list(_gammas(densities))
    yield from (pool for pool in gammas if len(pool[0]) == len(densities))
    yield from _by_partial_fractions(densities)
    yield from gammas


def _finite(joint: Joint, terms: list[Expr]) -> Iterator[Pool]:
    listed = {term: atoms for term in terms if (atoms := atoms_of(joint, term))}
    if len(listed) < 2:
        return
    total = [Atom(ZERO, ONE)]
    for atoms in listed.values():
        check_time()
        total = gathered([Atom(a + b, p * q) for a, p in total for b, q in atoms])
        if len(total) > MOST_ATOMS:
            return
        total = [Atom(value, mass if isinstance(mass, Number) else evaluated(mass)) for value, mass in total]
    yield list(listed), Distribution(w, tuple(total))


def _counts(joint: Joint, terms: list[Expr]) -> Iterator[Pool]:
    """Masses q^k/k! add their q. Masses q^k Γ(k + r)/k! that have one q add their r. Either may start above 0."""
    kinds: dict[Expr | None, list[tuple[Expr, Expr, Expr]]] = defaultdict(list)
    for term in terms:
        root = root_of(joint, term)
        if term != root.x or root.atoms or len(root.pieces) != 1:
            continue
        if not ((piece := root.pieces[0]).lattice and piece.upper is INF and isinstance(piece.lower, Number)):
            continue
        mass = substitute(piece.density, {root.x: w + piece.lower})
        slope = score(mass, w) + digamma(w + 1)
        sizes = [z - w for part in walk(mass) if (z := argument_of(log_gamma, part)) and not (z - w).free]
        if not (rest := expand(slope)).free:
            kinds[None].append((term, exp(rest), piece.lower))
        for size in dict.fromkeys([*sizes, ONE]):
            if not (rest := expand(slope - digamma(w + size))).free:
                kinds[rest].append((term, size, piece.lower))
    for log_q, members in kinds.items():
        if len(members) > 1:
            own, sizes, starts = map(list, zip(*members, strict=True))
            size, k = add(sizes), w - add(starts)
            if log_q is None:
                logarithm = k * log(size) - size
            else:
                logarithm = k * log_q + size * log(1 - exp(log_q)) + log_gamma(k + size) - log_gamma(size)
            yield own, Distribution(w, (), (Piece(exp(logarithm - log_gamma(k + 1)), add(starts), INF, True, ONE),))


def _gammas(densities: dict[Expr, list[Segment]]) -> Iterator[Pool]:
    """Those of one rate add their shapes."""
    by_rate: dict[Expr, dict[Expr, Expr]] = defaultdict(dict)
    for term, ((density, lower, upper), *others) in densities.items():
        if not others and (lower, upper) == (ZERO, INF) and as_family(density, w, lower, upper):
            line = coefficients(score(density, w) * w, w)
            if line and max(line) == 1:
                by_rate[-line[1]][term] = line.get(0, ZERO) + 1
    for rate, shapes in by_rate.items():
        if len(shapes) > 1:
            yield list(shapes), Distribution(w, (), (_gamma(add(shapes.values()), rate),))


def _gamma(shape: Expr, rate: Expr) -> Piece:
    density = rate**shape * w ** (shape - 1) * exp(-rate * w - log_gamma(shape))
    tails = gammainc(shape, rate * w), gammainc_upper(shape, rate * w)
    return Piece(density, ZERO, INF, mass=ONE, formulas=Formulas(lambda: tails))


def _by_partial_fractions(densities: dict[Expr, list[Segment]]) -> Iterator[Pool]:
    """Densities that are, piece by piece, polynomials times exponentials: their Laplace transforms multiply."""
    found = {term: each for term, parts in densities.items() if (each := _transform(parts))}
    if len(found) < 2:
        return
    total, *others = (transform for _, transform in found.values())
    for other in others:
        if len(total := _multiplied(total, other)) > _MOST_FRACTIONS:
            return
    scale = product(scale for scale, _ in found.values())
    yield list(found), Distribution(w, (), tuple(piece.weighted(scale) for piece in _inverted(total)))


def _transform(parts: list[Segment]) -> tuple[Expr, Transform] | None:
    """With a constant factor, which need not be rational. A segment is switched on at one end and off at the other."""
    scale: Expr | None = None
    found: Transform = defaultdict(fmpq)
    for density, lower, upper in parts:
        for side, end in ((1, lower), (-1, upper))[: 1 if upper is INF else 2]:
            if not isinstance(end, Number):
                return None
            for term, c in terms_of(expand(substitute(density, {w: w + end}))):
                constant, own = separate(term, w)
                if (line := coefficients(score(own, w) * w, w)) is None:
                    return None
                power, slope, scale = line.get(0, ZERO), line.get(1, ZERO), scale or constant
                weight = constant * at(own, w, ONE) * exp(-slope) / scale
                if not (isinstance(power, Number) and isinstance(slope, Number) and isinstance(weight, Number)):
                    return None
                if power.value.q != 1 or power.value < 0 or term != weight * scale * w**power * exp(slope * w):
                    return None
                degree = int(power.value.p)
                found[end.value, -slope.value, degree + 1] += side * c * weight.value * factorial(degree)
    return None if scale is None else (scale, found)


def _multiplied(first: Transform, second: Transform) -> Transform:
    found: Transform = defaultdict(fmpq)
    for (a, r, m), c in first.items():
        check_time()
        for (b, q, n), d in second.items():
            if r == q:
                found[a + b, r, m + n] += c * d
                continue
            for pole, order, gap, other in ((r, m, q - r, n), (q, n, r - q, m)):
                for j in range(order):
                    found[a + b, pole, order - j] += c * d * (-1) ** j * comb(other + j - 1, j) / gap ** (other + j)
    return {key: weight for key, weight in found.items() if weight}


def _inverted(transform: Transform) -> Iterator[Piece]:
    """Each polynomial is written about the start of its own piece, so that little is left to cancel."""
    starts = sorted({a for a, _, _ in transform})
    for start, stop in pairwise([*starts, None]):
        check_time()
        assert start is not None
        polynomials: dict[tuple[fmpq, fmpq], fmpq_poly] = defaultdict(fmpq_poly)
        for (a, r, n), c in transform.items():
            if a <= start:
                polynomials[r, r * a] += fmpq_poly([start - a, 1]) ** (n - 1) * c / factorial(n - 1)
        density = add(
            exp(shift - r * w) * add((w - start) ** j * c for j, c in enumerate(polynomial.coeffs()))
            for (r, shift), polynomial in polynomials.items()
        )
        if density != ZERO:
            yield Piece(density, as_expr(start), INF if stop is None else as_expr(stop))
