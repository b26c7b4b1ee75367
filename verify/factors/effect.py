"""The density of one random effect b given its group's rows, up to a constant, and its peak."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import TypeAlias

from flint import arb, ctx

from verify.errors import Undecided
from verify.factors.arithmetic import BALLS, FLOATS
from verify.factors.kernels import Kernel, KernelRow
from verify.precision import check_time

_MOST_NEWTON_STEPS, _STEPS_IN_DOUBLES = 500, 10
ZERO, _FAR = arb(0), arb.pos_inf()

Slopes: TypeAlias = Callable[[arb], tuple[arb, arb]]  # a point to the score and the curvature there


@dataclass(frozen=True)
class Effect:
    """f(b) = exp(-b²/(2·variance)) times K(x + b) for each row. The curvature of -log f is at least 1/variance."""

    kernel: Kernel
    rows: Sequence[KernelRow]
    variance: arb

    def log_likelihood(self, b: arb) -> arb:
        log = self.kernel.log
        return sum([log(BALLS, x + b, s, f) for x, s, f in self.rows], ZERO)

    def log(self, b: arb) -> arb:
        return self.log_likelihood(b) - b * b / (2 * self.variance)

    def slopes(self, b: arb) -> tuple[arb, arb]:
        """The score (log f)′ and the curvature -(log f)″."""
        curvature = 1 / self.variance
        score, slopes = -b * curvature, self.kernel.slopes
        for x, s, f in self.rows:
            first, second = slopes(BALLS, x + b, s, f)
            score += first
            curvature += second
        return score, curvature

    def mode(self, start: arb = ZERO) -> arb:
        return peak(self.slopes, self.variance, self._guess(start))

    def _guess(self, start: arb) -> arb:
        """Plain Newton steps in doubles, which save most of those in balls if they settle."""
        with suppress(ArithmeticError):
            b, stiffness, slopes = float(start), float(1 / self.variance), self.kernel.slopes
            rows = [
                (float(x), float(s), float(f), u)
                for (x, s, f), u in zip(self.rows, self._rough_coefficients(), strict=False)
            ]
            for _ in range(_STEPS_IN_DOUBLES):
                score, curvature = -b * stiffness, stiffness
                for x, s, f, u in rows:
                    first, second = slopes(FLOATS, x + u * b, s, f)
                    score, curvature = score + u * first, curvature + u * u * second
                b += (move := min(max(score / curvature, -2), 2))
                if abs(move) < 1e-8 * abs(b):
                    return arb(b)
        return start

    @property
    def steepest(self) -> float:
        """The largest size of the effect's coefficient in a row, roughly."""
        return 1.0

    def _rough_coefficients(self) -> Iterable[float]:
        return repeat(1.0)

    def rough_mode(self, start: arb = ZERO) -> arb:
        """A point where the density is within a factor e of its peak: good enough to centre nodes on."""
        return climb(self.slopes, self.variance, start, rough=True)[0]

    def rows_at(self, b: arb) -> list[KernelRow]:
        return [(x + b, s, f) for x, s, f in self.rows]

    def along(self, centre: arb, step: arb) -> Iterator[arb]:
        """A constant times f(centre + j·step), for j = 0, 1, 2, ..."""
        fall = -step / self.variance
        return self.kernel.along(self.rows_at(centre), step, centre * fall, step * fall / 2)

    def half_width(self, centre: arb, stiffness: float, nats: float) -> float:
        """As `Kernel.half_width`."""
        return self.kernel.half_width(self.rows_at(centre), stiffness, nats)

    def majorant(self, centre: arb, width: arb) -> tuple["Effect", arb]:
        """(g, growth) such that f is analytic and |f(b + iy)| ≤ exp(growth) g(b), for all real b and |y| ≤ width."""
        growth, rows = width * width / (2 * self.variance), []
        for x, s, f in self.rows:
            shift, own = self.kernel.majorant((x + centre, s, f), width)
            rows.append((x + shift, s, f))
            growth += own
        return Effect(self.kernel, rows, self.variance), growth


def peak(slopes: Slopes, variance: arb, start: arb = ZERO) -> arb:
    """Enclose the maximum of a function whose curvature is at least 1/variance everywhere.

    Theorem: its score then has one root, within variance·|score(x)| of any x (the mean value theorem).
    """
    x, score = climb(slopes, variance, start)
    return x + arb(0, (variance * score).abs_upper())


def climb(slopes: Slopes, variance: arb, start: arb, rough: bool = False) -> tuple[arb, arb]:
    """An exact point near the maximum, by Newton's method inside a bracket, and the score there.

    No proof rests on how near it is. `rough` stops once the height is within a factor e of the peak's.
    """
    x, last_move, last_size = start.mid(), _FAR, _FAR
    low = high = None
    resolution = arb(2) ** (4 - ctx.prec)
    for _ in range(_MOST_NEWTON_STEPS):
        check_time()
        score, curvature = slopes(x)
        if not score.is_finite():
            break
        move = (score.mid() / curvature.mid().max(1 / variance)).mid()
        size = abs(move)
        if abs(score) < 16 * score.rad() or size <= abs(x) * resolution or (rough and score * score * variance < 2):
            return x, score
        low, high = (x, high) if move > 0 else (low, x)
        if low is None or high is None:  # down an exponential, Newton's moves stay small: double them
            stride = (size.max(2 * last_move) if 2 * size > last_size else size).min(2 + abs(x))
            following = (x + stride if move > 0 else x - stride).mid()
        elif 2 * size > last_move or not low < (following := (x + move).mid()) < high:
            following = ((low + high) / 2).mid()
        if abs(following) * 1e9 < abs(x) and (low is None or low < 0) and (high is None or high > 0):
            following = ZERO  # a root next to 0 is reached from there at once, and from elsewhere only by cancelling
        if following == x:
            return x, score
        x, last_move, last_size = following, abs(following - x), size
    raise Undecided("the search for the mode did not settle")
