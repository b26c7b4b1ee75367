"""Bounds on the integral of |g| over one variable, as expressions in the others, from what its law knows of itself."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from flint import arb

from verify.algebra.expr import ONE, Ball, Expr, Variable, add, argument_of, exp, factors_of, multiply
from verify.algebra.rewrite import substitute
from verify.algebra.values import ball
from verify.bounds.ceilings import ceilings
from verify.bounds.intervals import Interval, span
from verify.bounds.tails import Tail
from verify.errors import Divergent, IllPosed, Undecided, Unsupported
from verify.probability.certain import certain_integral
from verify.probability.distribution import Distribution, Piece
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.support import Support
from verify.proof import CHOSEN

_NEAR = arb(4)


def dominating(
    g: Expr, law: Distribution, support: Support, within: Mapping[Variable, Interval] | None = None
) -> Iterator[Expr]:
    """Each is at least the integral of |g| against the law, while some variables stay `within` narrower ranges."""
    x, tried, box = law.x, {}, {**support.ranges, **(within or {})}
    for own, other in ceilings(g, x, box):
        if own not in tried:
            tried[own] = _mean_size(own, law, support)
        if size := tried[own]:
            yield size * other


def _mean_size(own: Expr, law: Distribution, support: Support) -> Expr | None:
    x, size = law.x, support.span(own).magnitude
    masses = [*(atom.mass for atom in law.atoms), *(piece.mass for piece in law.pieces)]
    if size.is_finite() and all(masses):
        return add(mass for mass in masses if mass) * Ball(size, CHOSEN)
    if not law.parents:
        with suppress(Divergent, IllPosed, Undecided, Unsupported):
            measure = Measure(x, law.atoms, law.pieces, Methods())
            if size.is_finite():
                return Ball((size * ball(measure.integral(ONE, 4))).upper(), CHOSEN)
            return Ball(ball(measure.integral(abs(own), 4)).upper(), CHOSEN)
        return None
    parts = [_by_moments(own, x, piece, support) for piece in law.pieces]
    return add(part for part in parts if part) if all(parts) and not law.atoms else None


def _by_moments(own: Expr, x: Variable, piece: Piece, support: Support) -> Expr | None:
    """If |own| ≤ a + b |x|^k, its mean is at most a + b times a moment."""
    ends = support.span(x)
    near = (
        span(own, ends.meet(Interval(-_NEAR, _NEAR))).magnitude if ends.low < _NEAR and ends.high > -_NEAR else arb(0)
    )
    if not (piece.mass and near.is_finite()):
        return None
    sides = [substitute(own, {x: x * side}) for side, end in ((-1, -ends.low), (1, ends.high)) if end >= _NEAR]
    for order in (1, 2, 3, 4, 6, 8, 16) if ends.low >= 0 else (2, 4, 6, 8, 16):
        far = max((Tail(side, _NEAR).span(times_power=-order).magnitude for side in sides), default=arb(0))
        if far.is_finite():
            if piece.moment:
                moment: Expr | None = piece.mass * piece.moment(order)
            else:
                moment = certain_integral(x**order * piece.density, x, piece, support)
            return moment and piece.mass * Ball(near, CHOSEN) + Ball(far, CHOSEN) * moment
    return _by_tilting(own, x, piece, support, near) if ends.low >= 0 else None


def _by_tilting(own: Expr, x: Variable, piece: Piece, support: Support, near: arb) -> Expr | None:
    """The same, with an exponential in place of the power. A little more than own's covers its other factors."""
    tilt = multiply(pair for pair in factors_of(own) if argument_of(exp, pair[0])) * exp(x / 64)
    far = Tail(own / tilt, _NEAR).span().magnitude
    mean = certain_integral(tilt * piece.density, x, piece, support) if far.is_finite() else None
    return mean and piece.mass and piece.mass * Ball(near, CHOSEN) + Ball(far, CHOSEN) * mean
