"""Sums over whole numbers. Here a segment holds both its ends."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate

from flint import arb

from verify.algebra.expr import INF, NEG_INF, ONE, ZERO, Expr, Extreme, Variable, as_expr
from verify.algebra.rewrite import derivative, substitute
from verify.algebra.values import ball, floor, is_whole
from verify.analysis.charts import t
from verify.analysis.quadrature import integrate
from verify.analysis.rays import Cell
from verify.analysis.refinement import total, whole
from verify.analysis.segments import Segment, segments
from verify.analysis.taylor import LatticeRay
from verify.bounds.series import has_series
from verify.bounds.tails import Tail
from verify.errors import Divergent, IllPosed, Undecided, Unsupported
from verify.precision import check_time, goal_bits

_HEADS = (0, 32, 512, 5000)
_FIRST_INTEGRAL = 256  # no tail is taken for an integral before this term
_FAR_BITS = 256
_STEEP = 7  # nor one that falls like this power


def count(segment: Segment) -> float:
    return math.inf if segment.upper is INF or segment.lower is NEG_INF else floor(segment.upper - segment.lower) + 1


def points_of(segment: Segment) -> list[Expr]:
    return [as_expr(k) for k in range(floor(segment.lower), floor(segment.upper) + 1)]


def whole_numbers(parts: Sequence[Segment], few: int) -> tuple[list[Expr], list[Segment]]:
    """The whole numbers of adjacent open segments: single ones at the cuts and in short runs, and the long runs."""
    cuts = [*(part.lower for part in parts[:1]), *(part.upper for part in parts)]
    points = [as_expr(floor(cut)) for cut in cuts if not isinstance(cut, Extreme) and is_whole(cut)]
    runs = []
    for expr, lower, upper in parts:
        first = lower if lower is NEG_INF else as_expr(floor(lower) + 1)
        run = Segment(expr, first, upper if upper is INF else as_expr(-floor(-upper) - 1))
        if count(run) <= few:
            points += points_of(run)
        else:
            runs.append(run)
    return points, runs


def past_gaps(expr: Expr, x: Variable, lower: Expr, upper: Expr) -> tuple[list[Expr], list[Segment]]:
    """The first whole numbers, between which a formula need not be defined, and its segments beyond them."""
    if lower is NEG_INF:
        return [], list(segments(expr, x, lower, upper))
    for head in _HEADS:
        if head and count(Segment(expr, lower + head, upper)) < 2:
            return points_of(Segment(expr, lower, upper)), []
        with suppress(IllPosed):
            parts: list[Segment] = list(segments(expr, x, lower + head, upper))
            return points_of(Segment(expr, lower, lower + head - 1)), parts
    raise Unsupported(f"a formula in {x} is undefined between whole numbers too far out for its terms to be listed")


class _Sum(LatticeRay):
    """A tail that falls like a power is too long to run through, so it is taken for an integral (Euler–Maclaurin):

    Σ f(k) from n on is ∫ f + f(n)/2 - f′(n)/12 + f‴(n)/720, to within ∫ |f⁗|/720.
    """

    @cached_property
    def _is_slow(self) -> bool:
        """It only steers. It is judged far out, since a steep tail may begin late."""
        far = arb(2) ** _FAR_BITS
        return has_series(self.integrand) and not Tail(self.integrand, far).span(_STEEP).magnitude.is_finite()

    def certify(self, tail: Cell) -> Cell:
        plain, f, n = super().certify(tail), self.integrand, tail.low
        if n < _FIRST_INTEGRAL or not self._is_slow:
            return plain
        slopes = list(accumulate(range(4), lambda g, _: derivative(g, t), initial=f))
        with suppress(Divergent):
            error = (Tail(slopes[4], n).integral_bound() / 720).upper()
            # The integral is dear, so it waits until it is likely to be the last.
            if error * 1000 < plain.error and error < abs(ball(f, arb(0))).max(plain.error) * arb(2) ** -self.bits:
                area = ball(integrate([Segment(f, as_expr(n.fmpz()), INF)], t, self.bits))
                value = area + ball(f / 2 - slopes[1] / 12 + slopes[3] / 720, n)
                return Cell(n, tail.high, error, value, abs(value).lower())
        return plain


def upward(run: Segment, x: Variable) -> list[Segment]:
    """Runs with the same sum, each from a finite lower end."""
    expr, lower, upper = run
    if lower is not NEG_INF:
        return [run]
    mirrored = substitute(expr, {x: -x})
    return [Segment(mirrored, ONE, INF), Segment(expr, ZERO, INF)] if upper is INF else [Segment(mirrored, -upper, INF)]


def summation(parts: Iterable[Segment], x: Variable, bits: int | None = None, floor: arb | None = None) -> Expr:
    bits = bits or goal_bits()
    rays = []
    for expr, lower, upper in (run for part in parts for run in upward(part, x)):
        length = ball(upper if upper is INF else upper - lower + 1)
        if length.is_finite() and not length.is_exact():
            raise Undecided("a sum has too many terms for the working precision")
        if length > 0:
            rays.append(_Sum(substitute(expr, {x: lower + t}), length, bits))
    return total(map(whole, rays), bits, floor or arb(0)) if rays else ZERO


def first_true(holds: Callable[[int], bool], first: int | None, last: int | None) -> int | None:
    """The least whole number from `first` to `last` (None: no end) at which a condition that stays true holds."""
    start = first if first is not None else min(0, last or 0)
    step, found = 1, holds(start)
    low, high = (None, start) if found else (start, None)
    while low is None or high is None or high - low > 1:
        check_time()
        if low is None:
            assert high is not None
            if high == first:
                return high
            probe = high - step
        elif high is None:
            if low == last:
                return None
            probe = low + step if last is None else min(low + step, last)
        else:
            probe = (low + high) // 2
        low, high = (low, probe) if holds(probe) else (probe, high)
        step *= 4
    return high
