"""The distribution that gives each draw the same mass. Quantiles and masses come from counting, in exact arithmetic."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from derive.draws.chains import Chain


class Empirical:
    def __init__(self, chains: Sequence[Chain]) -> None:
        self.ordered = np.concatenate(chains)
        self.ordered.sort()
        self.size = len(self.ordered)

    def quantile(self, p: Fraction) -> float:
        """inf{x : F(x) ≥ p}, always one of the draws. In doubles, 100 × 0.07 is above 7 and would pick the 8th."""
        return float(self.ordered[max(math.ceil(self.size * p), 1) - 1])

    def medians(self) -> tuple[float, float]:
        """The ends of the set of m with P(X ≤ m) ≥ 1/2 and P(X ≥ m) ≥ 1/2."""
        return self.quantile(Fraction(1, 2)), float(self.ordered[self.size // 2])

    def masses(self, low: float, high: float) -> tuple[float, float, float]:
        """The mass strictly below `low`, from `low` to `high`, and strictly above `high`."""
        below, upto = int(self.ordered.searchsorted(low, "left")), int(self.ordered.searchsorted(high, "right"))
        return below / self.size, (upto - below) / self.size, (self.size - upto) / self.size

    def mean_and_sd(self) -> tuple[float, float | None]:
        """The sd divides by n - 1. Scaling by a power of two prevents overflow, and centring prevents cancellation."""
        exponent = math.frexp(max(-self.ordered[0], self.ordered[-1]))[1]
        deviations = np.ldexp(self.ordered, -exponent)
        middle = float(deviations[self.size // 2])
        deviations -= middle
        shift = float(deviations.mean())
        deviations -= shift
        squares = float(np.square(deviations, out=deviations).sum())
        sd = float(np.ldexp(math.sqrt(squares / (self.size - 1)), exponent)) if self.size > 1 else None
        return math.ldexp(middle + shift, exponent), sd
