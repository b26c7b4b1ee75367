"""Bounds on the normal means G(b, a) of some kernels, from tables of the kernels on intervals and at heights.

There are two ways to go on to complex arguments, and each holds where the other fails.

- G itself is analytic while |arg a| = θ < π/4. With y = Im b and c = cos 2θ, the normal density is at most
  exp(y²/(2 c |a|²))/√c times one whose mean has moved by y tan 2θ, and whose sd is |a|/√c.
- The part of G from |z| ≤ Z, where the kernel is taken at b + a z, is analytic wherever the kernel is. The bound on G
  is raised until the rest is a negligible share of it, which the mesh adds to each cell's error.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from verify.algebra.values import ball
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import NOUGHT, PAD, Array, Form, padded
from verify.cubature.inner import LINE, Inner, share_cut_off
from verify.cubature.linear import Linears
from verify.errors import Unsupported

_HEIGHTS = np.concatenate([[0], 0.01 * 1.35 ** np.arange(20), 4.0 ** np.arange(1, 8)])
_LEAST, _FURTHEST = 1e-280, 1000  # of an entry, beside its kernel's top; and of z, beyond which less than that is left
_SAMPLES = np.sinh(np.linspace(-3.5, 3.5, 141)) / 2  # of z, for a rough value


class Table:
    """Arrays have a row for each kernel."""

    def __init__(self, functions: Sequence[Inner], share: float) -> None:
        self._kernels = [Bounds(each.kernel, [LINE], Linears()) for each in functions]
        self._cuts, self._rough = self._fine_cuts()
        self._tops = self._rough[:, np.abs(self._cuts) < 1e6].max(1, keepdims=True)
        sizes = np.array([[float(ball(each.height).log()) + 240 * each.degree] for each in functions])
        if not (sizes - _FURTHEST**2 / 4 < self._tops).all():
            raise Unsupported("a group's likelihood is too small to be tabulated")
        self._levels = len(self._cuts).bit_length()
        self._table = np.empty((len(functions), len(_HEIGHTS), self._levels, len(self._cuts) + 1), float)
        self._is_made = np.zeros(len(_HEIGHTS), bool)
        self.reach = math.ceil(math.sqrt(2 * (45 - share)))
        half = np.concatenate(
            [
                0.25 / 3.0 ** np.arange(6, 0, -1),
                np.arange(0.25, 2, 0.25),
                np.arange(2, 5, 0.5),
                np.arange(5, self.reach + 1),
                [2 * self.reach, _FURTHEST],
            ]
        )
        self._edges = np.concatenate([-half[::-1], half])
        near = np.maximum(np.maximum(self._edges[:-1], -self._edges[1:]), 0)
        masses = np.diff([math.erf(z / math.sqrt(2)) / 2 for z in self._edges])
        # Far out, Mills's bound on all of the tail; and past Z, raised by the share.
        logs = np.where(near < 4, np.log(masses), -near * near / 2 - np.log(2.5 * near)) - share * (near >= self.reach)
        self._weights, self._is_inside = np.exp(np.maximum(logs, -640)) * (1 + 1e-9), near < self.reach

    def _fine_cuts(self) -> tuple[Array, Array]:
        """On each interval a kernel changes little, unless it is far below its top. With them come rough values."""
        powers = 2.0 ** np.concatenate([np.arange(-1, 12), np.arange(14, 330, 12)])
        cuts = np.concatenate([-powers[::-1], [0], powers])
        values = np.array([each.at(cuts[None])[0] for each in self._kernels])
        for _ in range(14):
            middles = (cuts[1:] + cuts[:-1]) / 2
            highs = np.array([each.ceiling(middles[None], np.diff(cuts)[None] / 2) for each in self._kernels])
            depths = values[:, np.abs(cuts) < 1e6].max(1, keepdims=True) - highs
            changes = highs - np.maximum(np.minimum(values[:, 1:], values[:, :-1]), highs - 9)
            is_wide = (changes > 0.2 + 0.05 * np.abs(depths)) & (depths < 150) & (np.diff(cuts) > 0.002)
            if not len(new := middles[is_wide.any(0) | ((np.abs(middles) < 8) & (np.diff(cuts) > 0.3))]):
                break
            order = np.argsort(cuts := np.concatenate([cuts, new]))
            cuts, values = cuts[order], np.hstack([values, [each.at(new[None])[0] for each in self._kernels]])[:, order]
        return cuts, np.maximum(values, -1e200)

    def _make(self, index: int) -> None:
        """Level l has the greatest of 2^l entries in a row. The first and last entries are for all beyond the cuts."""
        low, high = self._cuts[None, :-1], self._cuts[None, 1:]
        beside = (0, np.full(low.shape[1], _HEIGHTS[index])) if index else (None, None)
        logs = np.array(
            [each.ceiling((low + high) / 2, (high - low) / 2 * (1 + 1e-9), *beside) for each in self._kernels]
        )
        row = np.pad(
            np.exp(logs - self._tops + 1e-6 + PAD * np.abs(self._tops)) + _LEAST,
            ((0, 0), (1, 1)),
            constant_values=np.inf,
        )
        for level in range(self._levels):
            self._table[:, index, level] = row
            row = np.maximum(row, np.roll(row, -(1 << level), axis=1))
        self._is_made[index] = True

    def largest(self, low: Array, high: Array, heights: Array) -> Array:
        """Of each kernel's modulus on rectangles, as a share of exp(`top`)."""
        known = np.isfinite(low + high) & (heights <= _HEIGHTS[-1])
        index = np.searchsorted(_HEIGHTS, np.where(known, heights, 0))
        for each in np.flatnonzero(np.bincount(index.ravel(), minlength=len(_HEIGHTS)).astype(bool) & ~self._is_made):
            self._make(int(each))
        slack = PAD * (np.abs(low) + np.abs(high))
        first = np.searchsorted(self._cuts, np.where(known, low - slack, -np.inf))
        last = np.searchsorted(self._cuts, np.where(known, high + slack, np.inf), "right")
        level = np.frexp(last - first + 1)[1] - 1
        start, flat = (
            (index * self._levels + level) * (len(self._cuts) + 1),
            self._table.reshape(len(self._kernels), -1),
        )
        found: Array = np.maximum(flat.take(start + first, axis=1), flat.take(start + last + 1 - (1 << level), axis=1))
        return found

    @property
    def top(self) -> Array:
        found: Array = self._tops
        return found

    def means(self, b: tuple[Array, Array], a: tuple[Array, Array], beside: tuple[Array, Array] | None = None) -> Array:
        """Logarithms, for b and a between these ends. If they have imaginary parts, up to `beside`, only of |z| ≤ Z."""
        bins = self._is_inside if beside else np.ones(len(self._weights), bool)
        starts, stops = self._edges[:-1][bins], self._edges[1:][bins]
        b_low, b_high, a_low, a_high = (each.reshape(-1, 1) for each in np.broadcast_arrays(*b, *a))
        corners = [sd * z for sd in (a_low, a_high) for z in (starts, stops)]
        heights = beside[0].reshape(-1, 1) + beside[1].reshape(-1, 1) * np.maximum(-starts, stops) if beside else NOUGHT
        slack = PAD * (np.abs(b_low) + np.abs(b_high))
        low, high = b_low - slack + np.minimum.reduce(corners), b_high + slack + np.maximum.reduce(corners)
        found: Array = (
            np.log(self.largest(low, high, heights * (1 + PAD) + 0 * low) @ self._weights[bins] + _LEAST)
            + self._tops
            + 1e-6
        )
        return found

    def modulus(self, in_sector: bool, b: Form, a: Form) -> Form:
        if a.drift is None and b.drift is None:
            is_point = not any(slope.any() for form in (a, b) for slope in form.slopes.values())
            high, drift = self.means((b.low, b.high), (a.low, a.high)), None
            if is_point:  # a search asks, and wants a smooth answer
                return Form(self._near(b.value, a.value), {}, NOUGHT - np.inf, NOUGHT + np.inf, NOUGHT - np.inf, high)
        else:
            (b_drift, y), (a_drift, v) = ([NOUGHT if each is None else each for each in form[6:]] for form in (b, a))
            low, top = a.low - a_drift, a.high + a_drift
            if in_sector:
                tangent = np.where(v < 0.9 * low, v / low, np.nan) * (1 + PAD)
                cosine, shift = (1 - tangent**2) / (1 + tangent**2), b_drift + y * 2 * tangent / (1 - tangent**2)
                high = self.means((b.low - shift, b.high + shift), (low, np.hypot(top, v) / np.sqrt(cosine)))
                high = high + (y / low) ** 2 / (2 * cosine) - np.log(cosine) / 2
            else:
                high = self.means((b.low - b_drift, b.high + b_drift), (low, top), (y, v))
            drift = 0 * high
        return padded(
            Form(
                high,
                {},
                NOUGHT - np.inf,
                NOUGHT,
                NOUGHT - np.inf,
                high,
                drift,
                None if drift is None else NOUGHT + np.nan,
            )
        )

    def _near(self, b: Array, a: Array) -> Array:
        places = b.reshape(-1, 1) + a.reshape(-1, 1) * _SAMPLES
        weights = np.log(np.gradient(_SAMPLES) * 0.4) - _SAMPLES**2 / 2
        return np.array(
            [np.logaddexp.reduce(np.interp(places, self._cuts, row) + weights, axis=1) for row in self._rough]
        )


def table_of(functions: Sequence[Inner]) -> Table:
    return _table_of(tuple(functions), share_cut_off())


@lru_cache(maxsize=4)
def _table_of(functions: tuple[Inner, ...], share: float) -> Table:
    with np.errstate(all="ignore"):
        return Table(functions, share)
