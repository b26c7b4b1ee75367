"""Bounds on a complex disc about a real point, which also prove that a function is analytic there.

With the disc scaled to |t| ≤ 1, a `Disc` says that f is analytic and that

    |f(t) - value - slope × t| ≤ error × |t|².

Slopes cancel exactly, so the bound stays tight at the peak of p^437 (1 - p)^543, where
intervals are useless. No complex number is ever formed, so no branch cut can be crossed unseen.

For two variables, t is a point of the unit ball of C², and the slope is a pair of reals. The pair is kept as the two
parts of an `acb`, whose modulus is its length. Every rule holds as it stands, along each complex line through 0.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from flint import acb, arb, ctx, fmpq

_0, _1 = arb(0), arb(1)


class TooWide(Exception):
    """The disc may reach a singularity."""


class Disc:
    __slots__ = ("error", "slope", "value")

    def __init__(self, value: arb, slope: arb = _0, error: arb = _0) -> None:
        self.value, self.slope, self.error = value, slope, error

    @property
    def reach(self) -> arb:
        """A bound on |f(t) - f(0)|."""
        return (abs(self.slope) + self.error).upper()

    def __add__(self, other: Disc) -> Disc:
        return Disc(self.value + other.value, self.slope + other.slope, self.error + other.error)

    def __mul__(self, other: Disc) -> Disc:
        error = abs(self.value) * other.error + abs(other.value) * self.error + self.reach * other.reach
        return Disc(self.value * other.value, self.value * other.slope + self.slope * other.value, error)

    def times(self, factor: arb | fmpq) -> Disc:
        return Disc(self.value * factor, self.slope * factor, abs(self.error * factor))

    def through(self, value: arb, slope: arb, remainder: arb) -> Disc:
        """g(f), given g and g' at f(0), and a bound on g's Taylor remainder within `reach` of it.

        By Schwarz's lemma that remainder shrinks like |t|².
        """
        if not (remainder.is_finite() and value.is_finite()):
            raise TooWide
        return Disc(value, slope * self.slope, abs(slope) * self.error + abs(remainder))

    def exp(self) -> Disc:
        value, reach = self.value.exp(), self.reach
        growth = reach * reach * reach.exp() / 2 if reach < fmpq(1, 4) else reach.exp() - 1 - reach
        return self.through(value, value, value * growth)

    def relative_reach(self) -> arb:
        """Below 1, so that f has no zero on the disc."""
        ratio = (self.reach / abs(self.value)).upper()
        if not ratio < 1:
            raise TooWide
        return ratio

    def log_abs(self) -> Disc:
        """log |f(0)| + log(f / f(0))."""
        ratio = self.relative_reach()
        remainder = ratio * ratio / (2 * (1 - ratio)) if ratio < fmpq(1, 4) else -(1 - ratio).log() - ratio
        return self.through(abs(self.value).log(), 1 / self.value, remainder)

    def power(self, n: int) -> Disc:
        if n == 1:
            return self
        half = self.power(n // 2)
        return half * half * self if n % 2 else half * half


def second_variable(centre: arb, radius: arb) -> Disc:
    """Its slope lies along the second axis. Slopes are only added, scaled and measured, which an `acb` does alike."""
    return Disc(centre, cast("arb", acb(0, radius)))


def bounded_by(height: arb) -> Disc:
    """All that is known of an analytic f from |f| ≤ height: Cauchy bounds its slope, and Schwarz the rest."""
    return Disc(arb(0, height), arb(0, height), 3 * height)


FLAT, UNIT = Disc(_0), Disc(_1)
Scaled = tuple[Disc, Disc]  # (a, b) stands for exp(a) × b, which keeps a factor that varies by orders of magnitude


def flatten(scaled: Scaled) -> Disc:
    exponent, mantissa = scaled
    return mantissa if exponent is FLAT else exponent.exp() if mantissa is UNIT else exponent.exp() * mantissa


def inverse_on_disc(f: Disc, start: arb, forward: Callable[[arb], Disc]) -> Disc:
    """g⁻¹(f), where g(start) = f(0) and `forward` bounds g on a disc about `start`.

    If |slope| - error exceeds f's reach, g takes each value of f once in that disc (Rouché).
    """
    probe = (f.reach.min(abs(start)).min(_1).max(arb(2) ** -ctx.prec) / (1 << 40)).mid()
    rate = forward(probe).slope / probe
    radius = (2 * f.reach / abs(rate)).upper()
    image = forward(radius)
    if not abs(image.slope) - image.error > f.reach:
        raise TooWide
    return f.through(start, 1 / rate, image.error / abs(rate))
