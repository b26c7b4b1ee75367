"""Theorems by which the density of a sum or a product of independent terms has a single peak.

Their hypotheses are about one term at a time, so root isolation checks them. On the scale of outer(s), the density of
the sum is divided by the slope of `outer`. Where that factor is exp(tilt × s), as for a ratio, it is shared out:
exp(tilt × s) times a convolution is the convolution of the terms' densities, each times exp(tilt × term).
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from verify.algebra.expr import EXTREMES, INF, NEG_INF, ZERO, Expr, Extreme, add, exp, product
from verify.algebra.rewrite import derivative, score
from verify.algebra.values import ascending, at, compare, sign
from verify.analysis.segments import by_sign
from verify.errors import Undecided, Unsupported
from verify.probability.convolution import Convolution, Parts, logarithm, s, side_of, sum_of
from verify.probability.runs import is_log_concave, runs_of
from verify.probability.shape import Peak, Run, peaks_of
from verify.probability.transformed import Transformed
from verify.proof import Theorem

Pair = tuple[Expr, Expr]


class Unimodal(NamedTuple):
    """By `theorem`, the density rises and then falls on its `support`.

    `top` gives the ends of the set where it is highest, if the theorem does; otherwise that set is one point.
    `edges` are no more than its limits at the ends of the support, and are those limits if the top is there.
    """

    theorem: Theorem
    support: Pair
    top: Pair | None = None
    edges: tuple[Expr | None, Expr | None] = (None, None)


def unimodal(parts: Parts, convolution: Convolution | None) -> Unimodal | None:
    with suppress(Undecided, Unsupported):
        if convolution and (found := _of_a_sum(convolution)):
            return found
    with suppress(Undecided, Unsupported):
        if parts.multiplied and not derivative(parts.outer, s).free:
            return _of_a_product(parts.outer, parts.terms)
    return None


def _only_peak(runs: Sequence[Run]) -> Peak | None:
    peaks = peaks_of(runs)
    return peaks[0] if len(peaks) == 1 else None


def _of_a_sum(whole: Convolution) -> Unimodal | None:
    outer, terms = whole.outer, whole.terms
    support = outer.start, outer.stop
    tilt = -score(derivative(outer.g, s), s)
    if tilt.free:  # the product of two log-concave functions is log-concave, and strictly so if one is
        bends = {side for side, _, _ in by_sign(derivative(tilt, s), s, outer.lower, outer.upper)}
        return Unimodal(Theorem.PREKOPA, support) if bends == {-1} and all(map(is_log_concave, terms)) else None

    runs = [runs_of(term, tilt) for term in terms]
    peaks = list(map(_only_peak, runs))
    if top := _aligned_top(terms, peaks):
        theorem = Theorem.ALIGNED
    elif not all(peaks):
        return None
    elif tilt == ZERO and len(centres := [term.centre for term in terms if term.centre]) == len(terms):
        theorem, top = Theorem.WINTNER, (add(centres), add(centres))
    elif (others := sum(not is_log_concave(term) for term in terms)) < 2:
        theorem = Theorem.IBRAGIMOV if others else Theorem.PREKOPA
    else:
        return None
    way = outer.direction
    first, last = (_edge(whole, tilt, runs, side * way) for side in (-1, 1))
    return Unimodal(theorem, support, top and (whole.image(top[way < 0]), whole.image(top[way > 0])), (first, last))


def _aligned_top(terms: Sequence[Transformed], peaks: Sequence[Peak | None]) -> Pair | None:
    """The top of the sum, if it rises for as long as some term must be rising, and falls from there on.

    So it is for a difference of two falling densities, and where one term is flat over the others' whole range.
    """
    rises, falls = [], []
    for term, peak in zip(terms, peaks, strict=True):
        if peak:
            others = [other.landmarks for other in terms if other is not term]
            rises.append(sum_of([peak.until, *(ends[0] for ends in others)]))
            falls.append(sum_of([peak.position, *(ends[-1] for ends in others)]))
    if not rises:
        return None
    start, stop = min(falls, key=ascending), max(rises, key=ascending)
    return (start, stop) if compare(start, stop) <= 0 else None


def _edge(whole: Convolution, tilt: Expr, runs: Sequence[Sequence[Run]], side: int) -> Expr | None:
    """The density's limit as the sum goes to an infinite end, if a tilted term does not vanish there.

    That term is monotone far out, so in the limit it is a constant, and the others contribute their whole integrals.
    """
    for term, own in zip(whole.terms, runs, strict=True):
        end, height = (own[0].start, own[0].first) if side < 0 else (own[-1].stop, own[-1].last)
        if isinstance(end, Extreme) and height != ZERO:
            rest = [other.measure.mean(exp(tilt * other.g)) for other in whole.terms if other is not term]
            if INF in (height, *rest):
                return INF
            slope = at(derivative(whole.outer.g, s), s, ZERO) * whole.outer.direction
            return height / term.scale * product(rest) / slope
    return None


def _of_a_product(outer: Expr, factors: Sequence[Transformed]) -> Unimodal | None:
    def image(ends: Pair) -> Pair:
        way = sign(derivative(outer, s))
        low, high = (EXTREMES[end.sign * way] if isinstance(end, Extreme) else at(outer, s, end) for end in ends)
        return (low, high) if way > 0 else (high, low)

    support = image(_range_of([(factor.landmarks[0], factor.landmarks[-1]) for factor in factors]))
    singles = [(factor, peak) for factor in factors if (peak := _only_peak(runs_of(factor)))]
    for factor, peak in singles:
        others = [other for other in factors if other is not factor]
        if compare(peak.position, ZERO) <= 0 <= compare(peak.until, ZERO):
            # Every multiple of this factor has a top at zero. Their mixture is flat only where all of them are.
            least = product(map(_least_size, others))
            if not (sign(least) and compare(peak.position, peak.until)):
                return Unimodal(Theorem.KHINCHINE, support, image((ZERO, ZERO)))
            if way := sign(product(ZERO + side_of(other) for other in others)):
                top = _range_of([(peak.position, peak.until), (least * way, least * way)])
                return Unimodal(Theorem.KHINCHINE, support, image(top))
            return None
    for factor, peak in singles:
        # On each side of zero this is Ibragimov's theorem for logarithms, and on one side the factor is monotone.
        sizes = [logarithm(other) for other in factors if other is not factor]
        if not compare(peak.position, peak.until) and all(size and is_log_concave(size[1]) for size in sizes):
            return Unimodal(Theorem.IBRAGIMOV, support)
    return None


def _least_size(factor: Transformed) -> Expr:
    def distance(start: Expr, stop: Expr) -> Expr:
        return start if compare(start, ZERO) > 0 else -stop if compare(stop, ZERO) < 0 else ZERO

    return min((distance(branch.start, branch.stop) for branch in factor.branches), key=ascending)


def _range_of(ranges: Sequence[Pair]) -> Pair:
    """Of a product. An infinite end is never attained, so its product with zero is zero."""

    def times(a: Expr, b: Expr) -> Expr:
        if Extreme not in (type(a), type(b)):
            return a * b
        return (ZERO, INF, NEG_INF)[compare(a, ZERO) * compare(b, ZERO)]

    total, *others = ranges
    for other in others:
        corners = [times(a, b) for a in total for b in other]
        total = min(corners, key=ascending), max(corners, key=ascending)
    return total
