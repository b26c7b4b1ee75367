"""log 0F1(b; e^w) for b ≥ 1, which holds the Bessel function I of order b - 1.

Its zeros are all negative, so by Hadamard's product it is a sum of softpluses in w. With x = 2 e^(w/2) and a = b - 1/2,
Amos's inequality puts its slope between x²/(2a + 2√(x² + c²)) for c = a + 1 and the same for c = a.
"""

from functools import lru_cache

import numpy as np
from flint import arb

from verify.algebra.expr import Number
from verify.algebra.hypergeometric import hyp0f1
from verify.cubature.doubles.curves import Curve, beside_softpluses
from verify.cubature.doubles.forms import PAD, Array
from verify.precision import working_precision

_KNOTS = np.arange(-16, 32, 1 / 16)
_BITS = 80


class _LogBessel(Curve):
    """It falls short of the greater slope's integral by an amount that rises from 0, and stays below 1."""

    def __init__(self, b: Number) -> None:
        self._a = float(b.value) - 0.5
        with working_precision(_BITS):
            logs = [float(hyp0f1.ball(arb(b.value), arb(w).exp()).log()) for w in _KNOTS.tolist()]
        shortfalls, slack = (tops := self._top(_KNOTS)) - logs, self._slack(tops)
        self._least, self._most = np.append(0, shortfalls - slack), np.append(shortfalls + slack, 1)

    def _top(self, w: Array) -> Array:
        root = np.hypot(2 * np.exp(w / 2), self._a)
        found: Array = root - self._a - self._a * np.log((root / self._a + 1) / 2)
        return found

    def _slack(self, top: Array) -> Array:
        return PAD * (self._a + np.abs(top))

    def _slopes(self, w: Array) -> tuple[Array, Array]:
        x, a = 2 * np.exp(w / 2), self._a
        return x / 2 * (x / (a + np.hypot(x, a + 1))), x / 2 * (x / (a + np.hypot(x, a)))

    def value(self, x: Array) -> Array:
        places = np.searchsorted(_KNOTS, x)
        found: Array = self._top(x) - (self._least[places] + self._most[places]) / 2
        return found

    def slope(self, x: Array, value: Array) -> Array:
        low, high = self._slopes(x)
        return (low + high) / 2

    def errors(self, x: Array) -> tuple[Array, Array]:
        places, (low, high) = np.searchsorted(_KNOTS, x), self._slopes(x)
        return (self._most[places] - self._least[places]) / 2 + self._slack(self._top(x)), (high - low) / 2 + PAD * high

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        steep = self._slopes(np.maximum(high, -690))[1] * 1.001
        return steep, *beside_softpluses(np.inf, steep, steep, height)


log_bessel = lru_cache(maxsize=256)(_LogBessel)
