"""Changes of variable that push every difficulty out to t = +∞.

An interval is cut at an anchor, and each half is drawn as a ray t ≥ 0 that runs toward one end.
A singular end x^a, or a heavy tail, then becomes a plain exponential in t.
"""

import itertools
from dataclasses import dataclass

from flint import arb, ctx

from verify.algebra.expr import HALF, INF, NEG_INF, ZERO, Ball, Expr, Extreme, Sum, Variable, exp
from verify.algebra.memory import table
from verify.algebra.rewrite import coefficients, derivative, expand, rebuild, substitute
from verify.algebra.values import ball, likely_rational
from verify.bounds.discs import OnDisc, TooWide, has_bounds
from verify.bounds.tails import Tail
from verify.errors import Undecided
from verify.proof import Theorem, by

t = Variable("⟨t⟩")


def anchor(lower: Expr, upper: Expr) -> Expr:
    """A point inside the interval."""
    if lower is NEG_INF:
        return ZERO if upper is INF else upper - 1
    return lower + 1 if upper is INF else (lower + upper) * HALF


@dataclass(frozen=True)
class Chart:
    """x as a function of t, from `start` at t = 0 toward `end`.

    A plain chart is linear, and reaches a finite end at t = 1. A logarithmic one never does.
    """

    start: Expr
    end: Expr
    direction: int
    logarithmic: bool

    @property
    def length(self) -> arb:
        return arb.pos_inf() if self.logarithmic or isinstance(self.end, Extreme) else arb(1)

    @property
    def position(self) -> Expr:
        if isinstance(self.end, Extreme):
            return (
                (self.start - self.direction) + exp(t) * self.direction
                if self.logarithmic
                else self.start + t * self.direction
            )
        if self.logarithmic:
            return self.end + (self.start - self.end) * exp(-t)
        return self.start + (self.end - self.start) * t

    @property
    def jacobian(self) -> Expr:
        return derivative(self.position, t) * self.direction

    def coordinate(self, point: Expr) -> arb:
        """The t at which the chart passes `point`."""
        if isinstance(self.end, Extreme):
            distance = ball(point - self.start) * self.direction
            return distance.log1p() if self.logarithmic else distance
        remaining = ball(self.end - point) / ball(self.end - self.start)
        return -remaining.log() if self.logarithmic else 1 - remaining

    def point(self, coordinate: Expr) -> Expr:
        return substitute(self.position, {t: coordinate})

    def pull_back(self, expr: Expr, x: Variable) -> Expr:
        """`expr` as a function of t."""
        position = self.position
        if not self.logarithmic or isinstance(self.end, Extreme):
            return substitute(expr, {x: position}, table(self, x))

        def change(part: Expr) -> Expr:
            if part == x or not part.free:
                return position if part.free else part
            curved = isinstance(part, Sum) and set(part.terms) != {x}
            if curved and coefficients(part, x) is not None and ball(part, ball(self.end)).contains(0):
                # As in 1 - x² at x = 1, where the constant must cancel exactly.
                return substitute(expand(substitute(part, {x: self.end + x})), {x: (self.start - self.end) * exp(-t)})
            return rebuild(part, change)

        return change(expr)


def is_regular(expr: Expr, end: Expr) -> bool:
    """Whether `expr` is analytic at a finite end, and not about to stop being so."""
    if not has_bounds(expr):
        return False
    try:
        OnDisc(ball(end), arb(2) ** -24).scaled(expr)
    except TooWide:
        return False
    return bool(ball(expr, ball(end)).is_finite())


def limit(expr: Expr, x: Variable, lower: Expr, upper: Expr, side: int) -> Expr:
    """The limit of a smooth expression at the lower (-1) or upper (+1) end of an interval."""
    end = upper if side > 0 else lower
    if not expr.free or expr == x:
        return end if expr.free else expr
    if not isinstance(end, Extreme) and ball(expr, ball(end)).is_finite():
        return substitute(expr, {x: end})
    scales = (False, True) if isinstance(end, Extreme) else (True,)
    views = [Chart(anchor(lower, upper), end, side, logarithmic).pull_back(expr, x) for logarithmic in scales]
    for log_start, along in itertools.product((4, 8, 12, 24, 48, ctx.prec, 2 * ctx.prec), views):
        start = arb(2) ** log_start
        tail = Tail(along, start)
        if (trend := tail.trend()) < 0:
            return ZERO
        if trend > 0 and tail.sign():
            return INF if tail.sign() > 0 else NEG_INF
        ends = tail.span()
        if (value := ends.low.union(ends.high)).rel_accuracy_bits() > ctx.prec - 40:
            guess = likely_rational(value)
            return (
                guess
                if guess and Tail(along - guess, start).trend() < 0
                else Ball(value, expr.proof | by(Theorem.LIMIT))
            )
    raise Undecided("a limit at the end of an interval could not be established")
