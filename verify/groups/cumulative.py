"""Quantiles and P(b > 0). The trapezoid theorem is about the whole line, so these go to the general integrator."""

import math
from itertools import pairwise
from typing import NamedTuple

from flint import arb, fmpq

from verify.algebra.expr import Expr, Phi, Phi_inv, Variable, add, as_expr, exp, expm1, log
from verify.analysis.crossing import crossing_near
from verify.analysis.cumulative import Cumulative
from verify.analysis.segments import Segment
from verify.errors import Undecided
from verify.factors.arithmetic import Number
from verify.factors.kernels import Gompertz, Kernel
from verify.factors.scaled import effect_of
from verify.groups.exact import ExactRow
from verify.precision import goal_bits

_t = Variable("t")
_MOST_PROBES = 2000
_PIECE = 4  # cloglog's pieces start at multiples of this, so that many rows need few of them


class _Expressions:
    """The arithmetic in which a kernel's formula becomes an expression."""

    number, exp, expm1 = staticmethod(as_expr), exp, expm1

    def log1p(self, x: Expr) -> Expr:
        return log(1 + x)

    def log_probability(self, p: Expr, q: Expr) -> Expr:
        return log(p)

    def normal_tails(self, x: Expr) -> tuple[Expr, Expr]:
        return Phi(x), Phi(-x)


_EXPRESSIONS: Number = _Expressions()


class NormalTails:
    def __init__(self, mean: arb, sd: arb) -> None:
        self.mean, self.sd = mean, sd

    def above_zero(self) -> arb:
        return Phi.ball(self.mean / self.sd)

    def cut(self, mass: fmpq, side: int) -> arb:
        """The point that has `mass` below it (side -1) or above it (+1)."""
        return self.mean - side * self.sd * Phi_inv.ball(arb(mass))


class _Piece(NamedTuple):
    """From `low` to `high`, the density is the integrand of `cumulative` times something in `factor`."""

    low: fmpq
    high: fmpq
    cumulative: Cumulative
    factor: arb


def _between(pieces: list[_Piece], start: fmpq, stop: fmpq, bits: int, beyond: arb) -> arb:
    """The pieces' integral from `start` to `stop`, plus `beyond`, below which no accuracy is sought."""
    total = beyond
    for low, high, cumulative, factor in pieces:
        if (left := max(low, start)) < (right := min(high, stop)):
            total += factor * cumulative.between(as_expr(left), as_expr(right), bits, floor=total.upper()).value
    return total


class PosteriorTails:
    """As `NormalTails`. The integrator covers a finite stretch of t = (b - centre)/scale, and concavity the rest.

    The mean, the sd and `least_mass`, which is the smallest tail that will be cut off, affect only the accuracy.
    """

    def __init__(
        self, kernel: Kernel, rows: list[ExactRow], variance: fmpq, mean: arb, sd: arb, least_mass: fmpq
    ) -> None:
        if not (mean.is_finite() and sd > 0):
            raise Undecided("the posterior could not be located")
        balls = [(arb(eta), s, f) for eta, _, s, f, _ in rows]
        self._posterior = effect_of(kernel, balls, [arb(row[4]) for row in rows], arb(variance))
        self._centre, self._scale = mean.mid().fmpq(), arb(float(sd)).fmpq()
        self._rows, self._variance = rows, variance
        self._fall = (goal_bits() + 8) * arb.const_log2() - arb(least_mass).log()
        (low, below), (high, above) = self._end(fmpq(0), -1), self._end(fmpq(0), 1)
        self._pieces, self._beyond = self._cover(low, high), below + above
        self._whole = _between(self._pieces, low, high, goal_bits() + 8, self._beyond)

    def above_zero(self) -> arb:
        zero = -self._centre / self._scale
        if zero <= 0 or self._posterior.log(arb(self._centre)) - self._posterior.log(arb(0)) < 3:
            return self._tail(zero, 1, goal_bits())
        end, beyond = self._end(zero, 1)  # a far tail has its own stretch, so that it keeps all its digits
        return _between(self._cover(zero, end), zero, end, goal_bits(), beyond) / self._whole

    def cut(self, mass: fmpq, side: int) -> arb:
        def excess(t: arb, bits: int) -> arb:
            ratio = self._tail(t.fmpq(), side, bits) / mass
            return -side * (ratio.log() if ratio > 0 else ratio - 1)  # the log is nearly straight, and so is quicker

        start = (-side * Phi_inv.ball(arb(mass))).mid()
        return self._centre + self._scale * crossing_near(excess, start, arb(0.25))

    def _tail(self, t: fmpq, side: int, bits: int) -> arb:
        start, stop = (t, self._pieces[-1].high) if side > 0 else (self._pieces[0].low, t)
        return _between(self._pieces, start, stop, bits, self._beyond) / self._whole

    def _cover(self, low: fmpq, high: fmpq) -> list[_Piece]:
        """One piece, but for cloglog: far to the right exp(-e^x) has no useful bounds, so F(x)^s is left out there.

        Where x ≥ flat, 1 ≥ F(x)^s ≥ 1 - ⌈s⌉·exp(-e^flat) by Bernoulli's inequality. A row is that flat on one side
        of its edge, which the sign of its coefficient u decides.
        """
        kernel, rows = self._posterior.kernel, self._rows
        edges, factor = [high if row[4] >= 0 else low for row in rows], arb(1)
        if isinstance(kernel, Gompertz):
            successes = arb(sum(fmpq(row[2]).ceil() for row in rows))
            flat = math.ceil(float((self._fall + (1 + successes).log()).log()))
            factor = factor.union(1 - successes * (-arb(flat).exp()).exp())
            edges = [
                (((flat - eta) / _PIECE).ceil() * _PIECE / u - self._centre) / self._scale if u else high
                for eta, *_, u in rows
            ]
        b, pieces = _t * self._scale + self._centre, []
        for left, right in pairwise([low, *sorted({edge for edge in edges if low < edge < high}), high]):
            kept = [
                (b * u + eta, s if (left < edge if u >= 0 else edge < right) else 0, f)
                for (eta, _, s, f, u), edge in zip(rows, edges, strict=True)
            ]
            logs = add(kernel.log(_EXPRESSIONS, x, s, f) for x, s, f in kept if s or f)
            segment = Segment(exp(logs - b * b / (2 * self._variance)), as_expr(left), as_expr(right))
            pieces.append(_Piece(left, right, Cumulative(segment, _t, with_tails=False), factor))
        return pieces

    def _end(self, start: fmpq, side: int) -> tuple[fmpq, arb]:
        """A t where the density is negligible beside that at `start`, and a ball for the mass of any set beyond it.

        Theorem: log f lies below its tangent, so where f falls, the mass further out is at most f/|score|.
        """

        def place(distance: fmpq) -> arb:
            return arb(self._centre + self._scale * (start + side * distance))

        height, near, far = self._posterior.log(place(fmpq(0))), fmpq(0), None
        distance = fmpq(16)
        for _ in range(_MOST_PROBES):
            fall = height - self._posterior.log(place(distance))
            if self._fall < fall < 2 * self._fall:
                descent = -side * self._posterior.slopes(place(distance))[0] * self._scale
                if descent > 0:
                    return start + side * distance, arb(0).union((height - fall).exp() / descent)
                break
            near, far = (distance, far) if fall < 1.5 * self._fall else (near, distance)
            distance = 2 * near if far is None else (near + far) / 2
        raise Undecided("the posterior's tail could not be bounded")
