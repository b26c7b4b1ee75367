"""Distribution functions and quantiles from heights on a grid, by integrating their trigonometric interpolant."""

import numpy as np

from derive.groups.data import Doubles
from verify import Extras

_NEWTON_STEPS = 7


def tail_columns(
    extras: Extras, t: Doubles, heights: Doubles, centre: Doubles, scale: Doubles | float = 1
) -> dict[str, Doubles]:
    """Of the effects centre + scale·t."""
    distribution, columns = _Series(t, heights), {}
    if extras.level is not None:
        columns["lower"] = centre + scale * distribution.quantile(float((1 - extras.level) / 2))
        columns["upper"] = centre + scale * distribution.quantile(float((1 + extras.level) / 2))
    if extras.p_positive:
        columns["p_positive"] = 1 - distribution.below(-centre / scale)
    return columns


class _Series:
    """The heights must be negligible at both ends, so that they can be read as one period of a smooth function."""

    def __init__(self, t: Doubles, heights: Doubles) -> None:
        self.t, self.heights, self.step = t, heights, t[1] - t[0]
        self.period = len(t) * self.step
        waves = np.fft.rfft(heights, axis=0)[: (len(t) + 1) // 2]
        self.frequencies = 2 * np.pi / self.period * np.arange(1, len(waves))
        self.amplitudes = 2 * waves[1:] / (waves[0].real * self.period)
        self.at_start = (1 / self.frequencies) @ self.amplitudes.imag

    def below(self, offset: Doubles) -> Doubles:
        return np.clip(self._value_and_slope(np.clip(offset - self.t[0], 0, self.period))[0], 0, 1)

    def quantile(self, p: float) -> Doubles:
        running = np.cumsum(self.heights, axis=0)
        distance = (running < p * running[-1]).sum(axis=0) * self.step
        for _ in range(_NEWTON_STEPS):
            value, slope = self._value_and_slope(distance)
            move = np.clip((p - value) / slope, -self.step, self.step)
            distance = distance + move
            if (settled := np.abs(move) < 1e-7 * self.step).all():
                break
        # The value carries an absolute error near 1e-15, which a flat tail would magnify.
        return np.where(settled & (slope > 1e-4), self.t[0] + distance, np.nan)

    def _value_and_slope(self, distance: Doubles) -> tuple[Doubles, Doubles]:
        turn = np.exp(1j * self.frequencies[0] * distance)
        terms = self.amplitudes * np.cumprod(np.broadcast_to(turn, self.amplitudes.shape), axis=0)
        value = distance / self.period + (1 / self.frequencies) @ terms.imag - self.at_start
        return value, 1 / self.period + terms.real.sum(axis=0)
