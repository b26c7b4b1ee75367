"""Finding every zero of an analytic expression on an interval, and proving that there are no others."""

from collections.abc import Callable

from flint import arb, ctx, fmpq

from verify.algebra.expr import ZERO, Ball, Expr, Extreme, Number, Variable, cite, factors_of, is_positive, multiply
from verify.algebra.identity import is_zero, simplest_rational
from verify.algebra.inverse import NotInvertible, solutions
from verify.algebra.rational import real_zeros
from verify.algebra.rewrite import derivative, factored, substitute
from verify.algebra.values import ball, compare, in_order, likely_rational
from verify.analysis.charts import Chart, anchor, is_regular
from verify.analysis.crossing import crossing_between
from verify.bounds.discs import OnDisc, TooWide, has_bounds
from verify.bounds.intervals import Interval, span
from verify.bounds.tails import Tail
from verify.errors import Undecided, Unsupported
from verify.precision import check_time
from verify.proof import Theorem, by

_HIGHEST_ORDER = 8  # of a multiple zero
_MOST_CELLS = 50_000
_ISOLATED = by(Theorem.ROOT_ISOLATION)
Excuse = Callable[[Chart, arb, arb], bool]  # whether the cell between two coordinates need not be searched


def cuts(expr: Expr, x: Variable, lower: Expr, upper: Expr) -> list[Expr]:
    """Points inside the interval, in order, that include every zero of `expr`. They are exact where possible."""
    found: list[Expr] = []
    for base, power in factors_of(multiply((factored(base) if p == 1 else base, p) for base, p in factors_of(expr))):
        if base.free and power > 0 and not is_positive(base, analytic=True):
            try:
                candidates = solutions(base, ZERO, x) if (known := real_zeros(base, x)) is None else known
                found += [point for point in candidates if compare(lower, point) < 0 < compare(upper, point)]
            except NotInvertible:
                found += zeros(base, x, lower, upper)
    return in_order(found)


def zeros(expr: Expr, x: Variable, lower: Expr, upper: Expr, excused: Excuse = lambda *_: False) -> list[Expr]:
    """The zeros inside the interval, in order, but for any in a cell that is `excused`."""
    if span(expr, Interval(ball(lower), ball(upper))).sign:
        return []
    if not has_bounds(expr):
        raise Unsupported("the zeros of this function cannot be isolated")
    start = anchor(lower, upper)
    found: list[tuple[arb, Expr]] = []
    for end, direction in ((lower, -1), (upper, 1)):
        chart = Chart(start, end, direction, logarithmic=not isinstance(end, Extreme) and not is_regular(expr, end))
        found += sorted(_Search(expr, x, chart, excused).run(), key=lambda pair: pair[0].mid())[::direction]
    distinct: list[Expr] = []
    for _, zero in found:
        # Each was the only zero in a disc far wider than its ball, so balls that meet hold the same zero.
        if not distinct or not ball(zero - distinct[-1]).contains(0):
            distinct.append(zero)
    return [cite(zero, _ISOLATED) for zero in distinct if compare(lower, zero) < 0 < compare(upper, zero)]


class _Search:
    """Bisection along one chart. A cell is shown to hold no zero, or exactly one, or is split."""

    def __init__(self, expr: Expr, x: Variable, chart: Chart, excused: Excuse) -> None:
        self.expr, self.x, self.chart, self.excused = expr, x, chart, excused
        self.along = chart.pull_back(expr, x)
        self.position = chart.position
        self.found: list[tuple[arb, Expr]] = []
        self.first_nonzero_derivative: dict[Expr, Expr | None] = {}

    def run(self) -> list[tuple[arb, Expr]]:
        """The zeros, each with its coordinate."""
        cells = [(arb(0), arb(1), 0)]
        if not self.chart.length.is_finite():
            start = arb(4)
            cells.append((arb(1), start, 0))
            while not (self.excused(self.chart, start, self.chart.length) or Tail(self.along, start).sign()):
                further = start * max(start.sqrt().floor().mid(), arb(4))
                cells.append((start, further.mid(), 0))
                start = further.mid()
                if start > arb(2) ** (4 * ctx.prec):
                    raise Undecided("a function's sign far out in a tail could not be established")
        for _ in range(_MOST_CELLS):
            if not cells:
                return self.found
            check_time()
            low, high, depth = cells.pop()
            if not (self.excused(self.chart, low, high) or self._settle(low, high, depth)):
                middle = split_point(low, high)
                cells += [(middle, high, depth + 1), (low, middle, depth + 1)]
        raise Undecided("the zeros of a function could not be separated")

    def _settle(self, low: arb, high: arb, depth: int) -> bool:
        if span(self.along, Interval(low, high)).sign:
            return True
        centre, radius = (low + high) / 2, (high - low) * fmpq(3, 4)  # the cell is the middle two thirds
        try:
            f = OnDisc(centre, radius).scaled(self.along)[1]
        except TooWide:
            return False
        if abs(f.value) > abs(f.slope) * fmpq(2, 3) + f.error * fmpq(4, 9):
            return True
        if abs(f.slope) > abs(f.value) + f.error:
            # Rouché's theorem: f has one zero in the disc, as its linear part has. By symmetry it is real.
            side = 1 if f.slope > 0 else -1
            zero = crossing_between(lambda t, _: ball(self.along, t) * side, centre - radius, centre + radius)
            if not zero.rad() * 16 < radius:
                raise Undecided("a zero could not be located closely")
            if not (zero < low or zero > high):
                proof = self.expr.proof | _ISOLATED
                self.found.append((zero, self._exactly(self.chart.point(Ball(zero, proof)))))
            return True
        return depth >= 6 and self._multiple_zero(centre, radius * 2)

    def _exactly(self, zero: Expr) -> Expr:
        """The chart's end, or a simple rational, if it is in the ball and is exactly a zero."""
        value, end = ball(zero), self.chart.end
        guess = end if self.chart.length.is_finite() and value.overlaps(ball(end)) else likely_rational(value)
        if guess is None:
            return zero
        if self._vanishes(self.expr, guess):
            return guess
        # By the mean value theorem. It gives a zero at 1e-500 to full relative accuracy.
        slope = ball(derivative(self.expr, self.x), value.union(ball(guess)))
        offset = -ball(substitute(self.expr, {self.x: guess})) / slope
        return guess + Ball(offset, zero.proof) if offset.rad() < value.rad() else zero

    def _vanishes(self, expr: Expr, point: Expr) -> bool:
        value = ball(expr, ball(point))
        return bool(value.is_finite() and value.contains(0)) and is_zero(substitute(expr, {self.x: point}))

    def _multiple_zero(self, centre: arb, radius: arb) -> bool:
        """If f and its first k - 1 derivatives vanish at q, and the kth nowhere near it, q is the only zero (Rolle)."""
        near = span(self.position, Interval(centre - radius, centre + radius))
        neighbourhood = near.low.union(near.high)
        if not neighbourhood.is_finite():
            return False
        at_end = self.chart.length.is_finite() and neighbourhood.contains(ball(self.chart.end))
        point = self.chart.end if at_end else Number(simplest_rational(neighbourhood))
        if point not in self.first_nonzero_derivative:
            expr, order = self.expr, 0
            while order <= _HIGHEST_ORDER and self._vanishes(expr, point):
                expr, order = derivative(expr, self.x), order + 1
            self.first_nonzero_derivative[point] = expr if order else None
        if (last := self.first_nonzero_derivative[point]) is None or not neighbourhood.contains(ball(point)):
            return False
        try:
            f = OnDisc(neighbourhood.mid(), neighbourhood.rad()).scaled(last)[1]
            OnDisc(neighbourhood.mid(), neighbourhood.rad()).scaled(self.expr)
        except TooWide:
            return False
        if abs(f.value) > f.reach:
            self.found.append((self.chart.coordinate(point), point))
            return True
        return False


def split_point(low: arb, high: arb) -> arb:
    """An exact point between two others: the middle, or the geometric middle of a very long cell."""
    middle = (low * high).sqrt().floor().mid() if low >= 1 and high > 8 * low else ((low + high) / 2).mid()
    if (
        not low < middle < high
        or (high - low) < abs(high) * arb(2) ** (8 - ctx.prec)
        or high < arb(2) ** (-4 * ctx.prec)
    ):
        raise Undecided("a feature is narrower than the working precision")
    return middle
