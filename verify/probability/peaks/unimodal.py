"""Theorems by which the density of a sum or a product of independent terms has a single peak.

Their hypotheses are about one term at a time, so root isolation checks them. On the scale of outer(s), the density of
the sum is divided by the slope of `outer`. Where that factor is exp(tilt × s), as for a ratio, it is shared out:
exp(tilt × s) times a convolution is the convolution of the terms' densities, each times exp(tilt × term).
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from verify.algebra.expr import EXTREMES, INF, NEG_INF, ZERO, Expr, Extreme, add, exp, product
from verify.algebra.functions import pi, sqrt
from verify.algebra.rewrite import derivative, score
from verify.algebra.values import ascending, at, compare, sign
from verify.analysis.segments import by_sign
from verify.errors import Undecided, Unsupported
from verify.probability.convolution import Convolution, Parts, logarithm, poles, s, side_of, sum_of
from verify.probability.runs import is_log_concave, runs_of
from verify.probability.shape import Peak, Run, peaks_of
from verify.probability.transformed import Transformed
from verify.proof import Theorem

Pair = tuple[Expr, Expr]


class Unimodal(NamedTuple):
    """By `theorem`, the density rises and then falls on its `support`.

    `top` gives the ends of the set where it is highest, if the theorem does; otherwise that set is one point.
    `edges` are no more than its limits at the ends of the support, and are those limits if the top is there.
    `climb` bounds the change in the density between two points, and `height` is the top's.
    """

    theorem: Theorem
    support: Pair
    top: Pair | None = None
    edges: tuple[Expr | None, Expr | None] = (None, None)
    climb: Callable[[Expr, Expr], Expr] | None = None
    height: Expr | None = None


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


def _has_a_shelf(runs: Sequence[Run]) -> bool:
    """A flat run below the top. Another term can slide along it, and so give the sum a flat top."""
    peak = _only_peak(runs)
    return not peak or any(
        not run.direction and (compare(run.start, peak.position) < 0 or compare(run.stop, peak.until) > 0)
        for run in runs
    )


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
    elif tilt == ZERO and (found := _from_one_corner(whole)):
        return found
    elif not all(peaks) or any(map(_has_a_shelf, runs)):
        return None
    elif tilt == ZERO and len(centres := [term.centre for term in terms if term.centre]) == len(terms):
        theorem, top = Theorem.WINTNER, (add(centres), add(centres))
    elif (others := sum(not is_log_concave(term) for term in terms)) < 2:
        theorem = Theorem.IBRAGIMOV if others else Theorem.PREKOPA
    else:
        return None
    way = outer.direction
    first, last = (_edge(whole, tilt, runs, side * way) for side in (-1, 1))
    top = top and (whole.image(top[way < 0]), whole.image(top[way > 0]))
    tops = [
        peak.height / term.scale for term, peak in zip(terms, peaks, strict=True) if peak and peak.height is not INF
    ]
    return Unimodal(
        theorem, support, top, (first, last), partial(_climb, whole, tops) if len(tops) == len(terms) == 2 else None
    )


def _unit(whole: Convolution) -> Expr:
    """The quantity's density is the convolution of the tilted terms over this."""
    return at(derivative(whole.outer.g, s), s, ZERO) * whole.outer.direction


def _climb(whole: Convolution, tops: list[Expr], left: Expr, right: Expr) -> Expr:
    """A convolution's slope is at most one factor's top times the other's variation, which is twice its top."""
    width = (whole.outer.preimage(right) - whole.outer.preimage(left)) * whole.outer.direction
    return 2 * product(tops) * width / _unit(whole)


def _from_one_corner(whole: Convolution) -> Unimodal | None:
    """Two terms with poles that face the same way, as when one Jeffreys arm has all events and the other none.

    Let u and v be the square roots of the terms' distances from their ends. The sum's density at the distance r² is
    half the integral of the joint density of u and v over the angle, at the radius r. So it falls if both of theirs do.
    """
    for side in (-1, 1) if len(whole.terms) == 2 else ():
        ends = [term.landmarks[0 if side < 0 else -1] for term in whole.terms]
        if any(isinstance(end, Extreme) for end in ends):
            continue
        if not all((end, -side) in poles(term) for term, end in zip(whole.terms, ends, strict=True)):
            continue
        roots = [Transformed(t.measure, sqrt((end - t.g) * side)) for t, end in zip(whole.terms, ends, strict=True)]
        peaks = [peak for root in roots if (peak := _only_peak(runs_of(root))) and peak.position == ZERO]
        if len(peaks) == 2 and any(peak.until == ZERO for peak in peaks):
            heights, corner = [peak.height for peak in peaks], whole.image(add(ends))
            scale = product(root.scale for root in roots) * _unit(whole)
            height = INF if INF in heights else pi / 4 * product(heights) / scale
            edges = (height, None) if corner == whole.outer.start else (None, height)
            return Unimodal(Theorem.CORNER, (whole.outer.start, whole.outer.stop), (corner, corner), edges)
    return None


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
            return height / term.scale * product(rest) / _unit(whole)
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
        is_sharp = not (side_of(factor) or compare(peak.position, peak.until) or _has_a_shelf(runs_of(factor)))
        if is_sharp and all(size and is_log_concave(size[1]) for size in sizes):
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
