"""Ball arithmetic on arrays of doubles, or of pairs of them, which hold about 100 bits.

Below, u is 2⁻⁵³. A rounded result errs by at most u times its size, or by less than `_TINY` if it underflows. After an
overflow a radius is infinite or NaN, and so is the ball that comes of it. NumPy's warnings are for the caller to mute.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import arb

from verify.cubature.doubles.forms import Array

_U, _PAIR_U = 2.0**-53, 2.0**-102  # the second is 16u²; no operation on pairs errs by more than 11u²
_TINY = 2.0**-500  # far enough above the subnormal numbers, which are slow
_ROOM = 100  # bits by which an array's largest number may differ from 1 before it is rescaled


class Words:
    """Each number is within `radius` of `high` + `low`, all times 2^`shift`. Any `low` is at most u |high|."""

    __slots__ = ("_halves", "high", "low", "radius", "shift", "size")

    def __init__(self, high: Array, low: Array | None, radius: Array, shift: int = 0, size: Array | None = None):
        self.high, self.low, self.shift = high, low, shift
        self.radius: Array = radius * (1 + 32 * _U) + _TINY  # for its own rounding, and for `low` left out of sizes
        self.size: Array = np.abs(high) if size is None else size
        self._halves: tuple[Array, Array] | None = None

    @classmethod
    def of(cls, balls: Any, is_pair: bool) -> Words:
        """From one of Arb's balls, or an array of them."""
        balls, shift = np.atleast_1d(np.asarray(balls, object)), 0
        high = balls.astype(float)
        if not 2.0**-_ROOM < np.abs(high).max() < 2.0**_ROOM:
            middles = (each.mid().man_exp() for each in balls.flat if each.is_finite())
            shift = max((int(power) + whole.bit_length() for whole, power in middles if whole), default=0)
            balls = balls * arb((1, -shift))
            high = balls.astype(float)
        rest = balls - high
        low = rest.astype(float) if is_pair else None
        return cls(high, low, _bounds(rest if low is None else rest - low).astype(float), shift)

    def balls(self) -> Any:
        found = _balls(self.high, self.radius)
        found = found if self.low is None else found + self.low
        return found * arb((1, self.shift)) if self.shift else found

    def __getitem__(self, where: Any) -> Words:
        return Words(self.high[where], None if self.low is None else self.low[where], self.radius[where], self.shift)

    def exactly(self, numbers: Array) -> Words:
        """As many words wide as itself."""
        return Words(numbers, None if self.low is None else 0 * numbers, 0 * numbers)

    def scaled(self, powers: Any, shift: int) -> Words:
        """Its arrays times 2 to these powers, with that for its shift."""
        powers = np.clip(powers, -3000, 3000).astype(np.int32)  # any more takes every double to 0 or to infinity
        high, radius = np.ldexp(self.high, powers), np.ldexp(self.radius, powers)
        return Words(high, None if self.low is None else np.ldexp(self.low, powers), radius + 0 * high, shift)

    def shifted(self, shift: int) -> Words:
        """The same numbers."""
        return self if shift == self.shift else self.scaled(max(-3000, min(self.shift - shift, 3000)), shift)

    def __add__(self, other: Words) -> Words:
        shift = max(self.shift, other.shift)
        a, b = self.shifted(shift), other.shifted(shift)
        if a.low is None or b.low is None:
            size = np.abs(high := a.high + b.high)
            return Words(high, None, a.radius + b.radius + _U * size, shift, size)
        high, low = two_sum(a.high, b.high)
        radius = (a.radius + _PAIR_U * a.size) + (b.radius + _PAIR_U * b.size)
        return Words(*two_sum(high, low + a.low + b.low), radius, shift)

    def __mul__(self, other: Words) -> Words:
        high, low, slip = self.high * other.high, None, _U
        if self.low is not None and other.low is not None:
            low = self._product_error(other, high) + (self.high * other.low + self.low * other.high)
            (high, low), slip = _normalised(high, low), _PAIR_U
        radius = self.size * (other.radius + slip * other.size) + self.radius * (other.size + other.radius)
        found = Words(high, low, radius, self.shift + other.shift)
        power = int(np.frexp(found.size.max())[1])
        return found if abs(power) < _ROOM else found.shifted(found.shift + power)

    def __truediv__(self, other: Words) -> Words:
        return self * other.reciprocal()

    def reciprocal(self) -> Words:
        """With q near 1/x and r = 1 - qx, it is q (1 + r + r² + ...)."""
        high = 1 / self.high
        share = self.radius * np.abs(high)
        share = np.where(share < 2.0**-10, share * (1 + 2.0**-9), np.inf)
        if self.low is None:
            return Words(high, None, (share + _U) * np.abs(high), -self.shift)
        near_one = self.high * high
        residual = (1 - near_one) - self._product_error(self.exactly(high), near_one) - self.low * high
        return Words(*_normalised(high, high * residual), (share + _PAIR_U) * np.abs(high), -self.shift)

    def total(self, axis: int) -> Words:
        """The sum along an axis, which stays, with a length of 1.

        Rounded to multiples of u σ, for a power σ of 2 that exceeds the sum of their sizes, the terms add up exactly.
        """

        def down(array: Array) -> Array:
            found: Array = array.sum(axis, keepdims=True)
            return found

        sigma, count = np.ldexp(4.0, np.frexp(down(self.size))[1]), self.high.shape[axis]
        coarse = (self.high + sigma) - sigma
        rest = self.high - coarse if self.low is None else (self.high - coarse) + self.low
        high, low = two_sum(down(coarse), down(rest))
        radius = down(self.radius + 2 * count * _U * np.abs(rest)) * (1 + 2 * count * _U)
        if self.low is None:
            return Words(high, None, radius + np.abs(low), self.shift)
        return Words(high, low, radius, self.shift)

    def _split(self) -> tuple[Array, Array]:
        """Veltkamp's: `high` as the sum of two numbers of 26 bits."""
        if self._halves is None:
            spread = self.high * (2.0**27 + 1)
            first = spread - (spread - self.high)
            self._halves = first, self.high - first
        return self._halves

    def _product_error(self, other: Words, rounded: Array) -> Array:
        """Dekker's: exactly what the rounded product of their high words lacks."""
        (a, b), (c, d) = self._split(), other._split()
        return (((a * c - rounded) + a * d) + b * c) + b * d


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """Knuth's: the rounded sum, and exactly what it lacks."""
    rounded = a + b
    share = rounded - a
    return rounded, (a - (rounded - share)) + (b - share)


def _normalised(large: Array, small: Array) -> tuple[Array, Array]:
    """The same, in half the operations, for terms whose order is known."""
    rounded = large + small
    return rounded, small - (rounded - large)


_bounds = np.frompyfunc(arb.abs_upper, 1, 1)
_balls = np.frompyfunc(lambda middle, radius: arb(middle, radius) if radius < np.inf else arb.nan(), 2, 1)
