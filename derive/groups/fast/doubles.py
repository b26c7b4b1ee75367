"""The families' arithmetic on arrays. SciPy is loaded only by the families that need it."""

import math
from typing import Any, TypeAlias

import numpy as np

Number: TypeAlias = Any  # a double, or an array of them

EPSILON = float(np.finfo(np.float64).eps)
PROMISED = 1e-10  # times max(1, |x|)


class _Doubles:
    number, any = float, staticmethod(np.any)
    exp, expm1, log, log1p, sqrt = np.exp, np.expm1, np.log, np.log1p, np.sqrt

    def log_gamma(self, x: Number) -> Number:
        from scipy.special import gammaln

        return gammaln(x)

    def digamma(self, x: Number) -> Number:
        from scipy.special import digamma

        return digamma(x)

    def trigamma(self, x: Number) -> Number:
        from scipy.special import zeta

        return zeta(2, x)

    def two_pi(self) -> float:
        return math.tau

    def log_probability(self, p: Number, q: Number) -> Number:
        # Kept finite, so that a power of 0 can multiply it.
        return np.where(q < p, np.log1p(-q), np.maximum(np.log(p), -1e250))

    def normal_tails(self, x: Number) -> tuple[Number, Number]:
        from scipy.special import ndtr

        small, left = ndtr(-np.abs(x)), x < 0
        large = 1 - small
        return np.where(left, small, large), np.where(left, large, small)

    def log_rising_terms(self, x: float, n: Number) -> list[Number]:
        if x < 100:
            return [self.log_gamma(x + n), -self.log_gamma(x)]
        # The two would cancel, so Stirling's series is differenced instead. Its next term is below 1e-17.
        after, before = (1 / (12 * z) - 1 / (360 * z**3) + 1 / (1260 * z**5) for z in (x + n, x))
        return [(x - 0.5) * np.log1p(n / x), n * (np.log(x + n) - 1), after - before]


DOUBLES: Any = _Doubles()


def within(error: Number, value: Number, share: float) -> Number:
    """Whether an error is at most a share of what is promised for the value. False for NaN."""
    return (error <= share * PROMISED * np.maximum(1, np.abs(value))) & np.isfinite(value)
