"""Finding the top of a density that is known to have a single peak, and can only be evaluated.

A search proposes a point. It is proven by three heights: if the middle one is the greatest, the peak lies between the
other two. Near a smooth peak heights differ in the second order, so they need twice the digits that are wanted.
"""

from typing import NamedTuple

from flint import arb, ctx

from verify.algebra.expr import NEG_INF, Ball, Expr, as_expr, cite, log
from verify.algebra.values import ball, evaluated
from verify.analysis.crossing import UNKNOWN_SIGN, Line, crossing_near
from verify.errors import Undecided, Unsupported
from verify.precision import goal_bits, precision_for, working_precision
from verify.probability.law import Law
from verify.proof import Proof, Theorem, by

_ASIDE = 2.0**-30 / 3
_FURTHEST = 4096  # in the log of the distance to an end


class ExactLine(Line):
    """Its points are rational, so that an integral's singular end, which moves with the point, cancels exactly."""

    def _distance(self, value: arb, v: arb, proof: Proof) -> Expr:
        if v.is_exact() and abs(v) < 512:
            return cite(as_expr(value.mid().fmpq()), proof)
        return Ball(value * arb(1, arb(2) ** (16 - ctx.prec)), proof)  # it holds the rational points of its ends


class Summit(NamedTuple):
    """The peak is `position`, between `left` and `right`. The density is lower there than at `middle`."""

    position: Expr
    left: Expr
    middle: Expr
    right: Expr


def summit(law: Law, line: Line, bulk: tuple[arb, arb], bits: int, proof: Proof) -> Summit:
    """For a density that by `proof` rises and then falls along the line. The search starts between the coordinates."""
    centre, scale = ((bulk[0] + bulk[1]) / 2).mid(), ((bulk[1] - bulk[0]) / 2).mid()

    def heights(points: list[arb], bits: int) -> list[Expr]:
        with working_precision(precision_for(2 * bits + 16)):
            return [law.height(line.point((centre + scale * w).mid()), goal_bits()) for w in points]

    def fall(w: arb, wanted: int) -> arb:
        if abs(scale * w) > _FURTHEST:
            raise Unsupported("the peak of this density is at an end of its range, or too near one to be told from it")
        step = arb(2) ** -(wanted := min(wanted, bits))
        with working_precision(precision_for(2 * wanted + 16)):
            left, right = (ball(height).mid() for height in heights([w - step, w + step], wanted))
            return ((left / right).log() / step).mid() + arb(0, step)

    with working_precision(precision_for(bits)):
        guess = crossing_near(fall, arb(0), arb(1))
    w, margin = guess.mid(), guess.rad().max(arb(2) ** -bits).upper()
    with working_precision(precision_for(2 * bits + 16)):
        while margin < 1:
            points = [(w + margin * side).mid() for side in (-1, 0, 1)]
            left, top, right = heights(points, bits)
            ratios = [ball(side / top) for side in (left, right)]  # in which a total that they share cancels
            if all(ratio < 1 for ratio in ratios):
                proof |= by(Theorem.SUMMIT) | left.proof | top.proof | right.proof
                a, m, b = ((centre + scale * point).mid() for point in points)
                return Summit(line.point(a.union(b), proof), *(line.point(v, proof) for v in (a, m, b)))
            margin = (16 * margin).max(4 * ratios[0].rad().sqrt()).upper()
    raise Undecided("a peak could not be bracketed")


def rough_quantile(law: Law, line: Line, p: arb) -> arb:
    """Its coordinate. It only steers a search."""
    return line.rough_crossing(lambda point: ball(law.between(NEG_INF, point, 16)) - p, p.min(1 - p) / 2)


def near_quantiles(law: Law, *shares: float | arb) -> list[Expr]:
    """A little aside from where the search ends, which is often a round number and so may be a kink."""
    line = Line(law.landmarks[0], law.landmarks[-1])
    return [line.point(rough_quantile(law, line, arb(p)) + _ASIDE) for p in shares]


def reach(law: Law, side: Line, slope: int, level: Expr) -> Expr:
    """Where the density passes a level, on a stretch where it does so once, upward (+1) or downward (-1)."""

    def above(point: Expr, bits: int) -> Expr:
        try:
            return (log(evaluated(law.height(point, bits))) - log(level)) * slope
        except Undecided:  # as at a kink that the search has hit: it then brackets the point instead
            return UNKNOWN_SIGN

    return side.crossing(above, Theorem.LEVEL)
