"""Integrals of a posterior over the whole line, by the trapezoid rule with every error bounded.

Theorem (Trefethen and Weideman 2014, Theorem 5.1). Let g be analytic in the strip |Im z| < a and tend to 0 uniformly
there, and let ∫|g(x + iy)| dx ≤ M for every |y| < a. Then h·Σ g(c + jh), over all integers j, is within
2M / (exp(2πa/h) - 1) of ∫g.

Here g is f(z)(z - c)^k for k = 0, 1, 2. Each kernel's `majorant` checks that it is analytic in the strip and bounds it;
`envelope` turns those bounds into a normal curve, which gives both the decay and M. `_tail` bounds the terms
that are left out of the sum.
"""

import math
from collections.abc import Iterator
from itertools import islice
from operator import mul

from flint import arb, arb_poly, ctx

from verify.errors import Undecided, Unsupported
from verify.factors.arithmetic import BALLS
from verify.factors.effect import ZERO, Effect, climb
from verify.factors.fourier import EvenMasses
from verify.factors.kernels import ProbabilityKernel
from verify.precision import check_time, working_precision

_MOST_NODES = 5_000_000
_BOUND_BITS = 64  # for an error bound, beyond the bits that large counts use up


class Trapezoid:
    """One set of nodes about `centre`, which should be near the mode, aiming at errors of 2^-bits.

    `for_probabilities` shortens the step as `probability` needs, and `for_cumulative` as `masses` does.
    """

    def __init__(
        self, effect: Effect, centre: arb, bits: int, *, for_probabilities: bool = False, for_cumulative: bool = False
    ) -> None:
        self.effect, self.centre = effect, centre.mid()
        self.log_height = effect.log(self.centre)
        with working_precision(bound_precision(bits)):
            errors = self._choose_step(bits, for_probabilities, for_cumulative)
        self.nodes, self._strip_error = Nodes(effect, self.centre, self.step, bits), errors[0]
        # Each of these is ∫ f(b)/f(centre) ((b - centre)/step)^k db / step.
        mass, first, second = (
            total + arb(0, e.abs_upper()) for total, e in zip(self.nodes.sums(), errors, strict=True)
        )
        self._mass, self._first, self._second = mass, first / mass, second / mass

    def log_evidence(self) -> arb:
        """The log of the kernels' product, averaged over the prior."""
        return self.log_height + (self._mass * self.step / (2 * arb.pi() * self.effect.variance).sqrt()).log()

    def mean(self) -> arb:
        return self.centre + self.step * self._first

    def variance(self) -> arb:
        return self.step * self.step * (self._second - self._first * self._first)

    def probability(self, kernel: ProbabilityKernel, eta: arb) -> arb:
        """E[F(eta + b)]. As F ≤ 1 on the line, |F| ≤ exp(growth) in the strip, which scales the mass's error."""
        check_time()
        row = (eta + self.centre, 1, 0)
        total = arb(-1)
        for step, heights in ((self.step, self.nodes.right), (-self.step, self.nodes.left)):
            values = kernel.along([row], step, ZERO, ZERO)
            at_centre = next(values) * heights[0]
            total += 1 + sum(map(mul, heights[1:], values), ZERO) / at_centre
        error = self._strip_error * kernel.majorant(row, self.width)[1].exp() + self.nodes.tails
        mean: arb = (total * kernel.tails(BALLS, row[0])[0] + arb(0, error.abs_upper())) / self._mass
        return mean

    def masses(self) -> EvenMasses:
        """In units of the height at the centre times the step."""
        start, strip_mass = self.centre - (len(self.nodes.left) - 1) * self.step, self._strip_mass / self.step
        return EvenMasses(start, self.step, self.nodes.heights(), self.nodes.tails, self.width, strip_mass)

    def _choose_step(self, bits: int, for_probabilities: bool, for_cumulative: bool) -> list[arb]:
        """Set the strip and the step. Return the theorem's bounds, in the units of the three sums."""
        kernel = self.effect.kernel
        nats = bits * math.log(2) + 3
        stiffness = float(1 / self.effect.variance) + for_probabilities
        self.width = arb(self.effect.half_width(self.centre, stiffness, nats))
        mass, reach = envelope(*self.effect.majorant(self.centre, self.width), self.centre, self.log_height, self.width)
        excess = (mass / self.width).log() + 2 * (reach / self.width).max(1).log() + 6
        if for_probabilities:
            excess += kernel.majorant((ZERO, 1, 0), self.width)[1]
        self.step, self._strip_mass = step_for(self.width, nats, excess) / (1 + for_cumulative), mass
        error = strip_error(mass, self.width, self.step) / self.step
        reach /= self.step
        return [error, error * reach, error * reach * reach]


class Nodes:
    """A constant times f(centre + j·step), for j = 0, 1, ... in `right`, and for j = 0, -1, ... in `left`.

    `tails` bounds the sum of j² f_j/f_0 over all the other j. It aims at 2^-bits.
    """

    def __init__(self, effect: Effect, centre: arb, step: arb, bits: int) -> None:
        self.right, right_tail = _side(effect.along(centre, step), bits)
        self.left, left_tail = _side(effect.along(centre, -step), bits)
        self.tails = right_tail + left_tail

    def __len__(self) -> int:
        return len(self.right) + len(self.left) - 1

    def heights(self) -> list[arb]:
        """f_j/f_0, from left to right."""
        left, right = ([height / side[0] for height in side] for side in (self.left, self.right))
        return left[:0:-1] + right

    def sums(self) -> tuple[arb, arb, arb]:
        """Σ j^k f_j/f_0 over all integers j, for k = 0, 1, 2."""
        right, left, slack = _power_sums(self.right), _power_sums(self.left), arb(0, self.tails.abs_upper())
        return right[0] + left[0] - 1 + slack, right[1] - left[1] + slack, right[2] + left[2] + slack


def bound_precision(bits: int) -> int:
    """Enough for an error bound, where the working precision is meant for a result of `bits`."""
    return max(int(ctx.prec) - bits, 0) + _BOUND_BITS


def envelope(majorant: Effect, growth: arb, centre: arb, log_height: arb, width: arb) -> tuple[arb, arb]:
    """(M, R) with ∫ |f(z)/f(centre)| |z - centre|^k dx ≤ M·R^k along every line in the strip, for k ≤ 2.

    There |f(x + iy)| ≤ exp(growth) g(x), where g is the majorant. Its curvature is at least 1/v, so
    log g(p + t) ≤ log g(p) + score(p)·t - t²/(2v) at any point p: a normal curve of variance v about p + v·score(p).
    R² bounds its mean of |z - centre|², and so R that of |z - centre| (Jensen).
    """
    variance = majorant.variance
    point, score = climb(majorant.slopes, variance, centre, rough=True)
    height = majorant.log(point) + score * score * variance / 2
    mass = (growth + height - log_height).exp() * (BALLS.two_pi() * variance).sqrt()
    distance = (point + variance * score - centre).abs_upper()
    return mass, (distance * distance + variance + width * width).sqrt()


def strip_error(mass: arb, width: arb, step: arb) -> arb:
    """The theorem's bound."""
    return 2 * mass / (2 * arb.pi() * width / step).expm1()


def step_for(width: arb, nats: float, excess: arb) -> arb:
    """An exact step at which that bound is near exp(-nats) of the integral, if M is exp(excess) times the integral."""
    if not excess.is_finite():
        raise Undecided("the integrand could not be bounded")
    return arb(float(2 * arb.pi() * width / (nats + excess.upper().max(0))))


def geometric_tail(first: arb, ratio: arb, n: int) -> arb:
    """A bound on the sum of j² f_j over j ≥ n ≥ 1, if f_(n + k) ≤ first·ratio^k.

    For a ratio r < 1, Σ (n + k)² r^k ≤ n² Σ (k + 1)² r^k ≤ 2 n² / (1 - r)³.
    """
    gap = 1 - ratio
    return 2 * first * n * n / (gap * gap * gap) if gap > 0 else arb.pos_inf()


def _side(values: Iterator[arb], bits: int) -> tuple[list[arb], arb]:
    """The first of a log-concave sequence of heights, and `_tail`'s bound on the rest."""
    heights = [next(values)]
    full, tolerance = ctx.prec, arb(2) ** -bits
    chunk, fallen = 4 + min(bits // 5, 64), 0
    while len(heights) < _MOST_NODES:
        check_time()
        # A term that has fallen by some bits needs that many fewer of its own.
        with working_precision(full - min(fallen, max(bits - 16, 0))):
            heights += islice(values, chunk)
        if not _is_accurate(heights[-1]):
            # Far down a double exponential a term has no correct digit. Stop at the first such: it is bounded.
            del heights[max(2, 1 + next(j for j, height in enumerate(heights) if not _is_accurate(height))) :]
            return heights, _tail(heights)
        level = _log2(heights[-1] / heights[0])
        if level < -bits and (tail := _tail(heights)) < tolerance:
            return heights, tail
        fallen, chunk = max(0, int(-level)), _next_chunk(heights, bits + level)
    raise Unsupported(f"the integral needs more than {_MOST_NODES:,} nodes")


def _is_accurate(height: arb) -> bool:
    return height.rel_accuracy_bits() > 4


def _log2(value: arb) -> float:
    """Roughly, and at least -1e9."""
    double = float(value)
    return math.log2(double) if 0 < double < math.inf else max(-1e9, float(value.mid().log()) / math.log(2))


def _next_chunk(heights: list[arb], bits_left: float) -> int:
    """Terms to take next: most of those that a parabola through the last logs foretells. It affects only speed."""
    slope, before = _log2(heights[-2] / heights[-1]), _log2(heights[-3] / heights[-2])
    slope, bend = max(slope, 1e-9), max(slope - before, 0)
    drop = max(0, bits_left + 2 * math.log2(len(heights)) + 3 * math.log2(1 + 1 / slope))
    foretold = 2 * drop / (slope + math.sqrt(slope * slope + 2 * bend * drop))
    return 2 + int(min(foretold, 24 + foretold / 2, len(heights), 4096))


def _tail(heights: list[arb]) -> arb:
    """A bound on the sum of j² f_j/f_0 from the last height on. By log-concavity, no later ratio is above the last."""
    last = heights[-1].abs_upper()
    return geometric_tail(last / heights[0], last / heights[-2], len(heights))


def _power_sums(heights: list[arb]) -> tuple[arb, arb, arb]:
    """Σ j^k heights[j] / heights[0] for k = 0, 1, 2, from a polynomial and its derivatives at 1."""
    polynomial, one = arb_poly(heights), arb(1)
    derivative = polynomial.derivative()
    first = derivative(one)
    return polynomial(one) / heights[0], first / heights[0], (derivative.derivative()(one) + first) / heights[0]
