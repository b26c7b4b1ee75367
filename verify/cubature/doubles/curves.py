"""Functions of one argument, applied to forms. Being convex or concave, each strays most from a tangent at an end."""

import math
from abc import ABC, abstractmethod

import numpy as np

from verify.cubature.doubles.forms import NOUGHT, PAD, Array, Form, added, either, padded, scaled

MINUS = NOUGHT - 1
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_lgamma, _erfc = np.vectorize(math.lgamma, [float]), np.vectorize(math.erfc, [float])


class Curve(ABC):
    is_convex = True

    @abstractmethod
    def value(self, x: Array) -> Array: ...

    @abstractmethod
    def slope(self, x: Array, value: Array) -> Array: ...

    @abstractmethod
    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        """For x from `low` to `high` and |y| ≤ `height`: bounds on |g′(x)|, |Re g(x + iy) - g(x)| and |Im g(x + iy)|.

        They are finite only if g is analytic there.
        """

    def errors(self, x: Array) -> tuple[Array, Array] | None:
        """Of `value` and `slope`, if they are more than rounding."""
        return None

    def least(self, low: Array, high: Array, ends: Array) -> Array:
        """Given the lesser of its values at the ends."""
        return ends

    def __call__(self, form: Form) -> Form:
        x = form.value
        low, high = np.fmin(form.low, x), np.fmax(form.high, x)
        value, first, last = self.value(x), self.value(low), self.value(high)
        slope = self.slope(x, value)
        left, right = slope * (low - x), slope * (high - x)
        slack = PAD * (np.abs(first) + np.abs(last) + np.abs(left) + np.abs(right))
        bottom, top = self.least(low, high, np.minimum(first, last)), np.maximum(first, last)
        if errors := self.errors(x):
            at_low, at_high = ((self.errors(end) or errors)[0] for end in (low, high))
            slack = slack + 2 * errors[0] + np.maximum(at_low, at_high) + errors[1] * np.maximum(high - x, x - low)
            bottom = self.least(low, high, np.minimum(first - at_low, last - at_high))
            top = np.maximum(first + at_low, last + at_high)
        line = scaled(form._replace(drift=None, swing=None), slope)
        gaps, loose = (first - value - left, last - value - right), slack if errors else 0
        if self.is_convex:
            under, over = line.under - loose, line.over + np.maximum(*gaps) + slack
        else:
            under, over = line.under + np.minimum(*gaps) - slack, line.over + loose
        drift = swing = None
        if form.drift is not None and form.swing is not None:
            steep, bend, swing = self.beside(low - form.drift, high + form.drift, form.swing)
            drift = steep * form.drift + bend
            swing = swing + 0 * drift
        return padded(Form(value, line.slopes, under, over, bottom, top, drift, swing))


def _nearest(low: Array, high: Array) -> Array:
    """The distance of an interval from zero."""
    return np.maximum(np.maximum(low, -high), 0)


class _Exp(Curve):
    def value(self, x: Array) -> Array:
        return np.exp(x)

    def slope(self, x: Array, value: Array) -> Array:
        return value

    def least(self, low: Array, high: Array, ends: Array) -> Array:
        return np.minimum(ends, 1e250)

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        top = np.exp(np.maximum(high, -690))
        return top, top * np.minimum(height * height / 2, 2), top * np.minimum(height, 1) + 0 * height

    def __call__(self, form: Form) -> Form:
        return super().__call__(form).nonnegative()


class _Log(Curve):
    is_convex = False

    def value(self, x: Array) -> Array:
        return np.log(x)

    def slope(self, x: Array, value: Array) -> Array:
        return 1 / x

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        steep = 1 / np.where(low > 0, low, np.nan)
        return steep, np.log1p((height * steep) ** 2) / 2, np.arctan(height * steep)

    def __call__(self, form: Form) -> Form:
        """Of the modulus."""
        turned = scaled(form, np.where(form.value < 0, -1.0, 1.0))
        crosses = turned.low < 0
        found = super().__call__(turned._replace(low=np.maximum(turned.low, 0), high=turned.magnitude))
        top = np.log(turned.magnitude)
        high = np.where(crosses, np.fmin(top + PAD * np.abs(top), np.inf), found.high)
        return found._replace(over=np.where(crosses, np.inf, found.over), high=high)


class _Softplus(Curve):
    """log(1 + e^z). |1 + e^(x + iy)|² = (1 + e^x)² (1 - sech²(x/2) sin²(y/2)), and its angle is between 0 and y."""

    def value(self, x: Array) -> Array:
        found: Array = np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
        return found

    def slope(self, x: Array, value: Array) -> Array:
        return -np.expm1(-value)

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        top = np.exp(np.maximum(high, -690))
        bend = _dip(np.cosh(np.minimum(_nearest(low, high), 600) / 2) ** -2, height)
        angle = np.where(height < 3.14, height, 1.6 * height)
        return np.minimum(top, 1), bend, np.where(top < 0.5, np.minimum(angle, 2 * top * height), angle) + 0 * bend


def _dip(depth: Array, height: Array) -> Array:
    """-log(1 - depth × sin²(y/2))/2, for the worst |y| ≤ height."""
    share = depth * np.sin(np.minimum(height, math.pi) / 2) ** 2 + 0 * height
    return -np.log1p(-np.where(share < 0.99, share, np.nan)) / 2


class EvenPower(Curve):
    def __init__(self, power: int) -> None:
        self.power = power

    def value(self, x: Array) -> Array:
        return x**self.power

    def slope(self, x: Array, value: Array) -> Array:
        return self.power * x ** (self.power - 1)

    def least(self, low: Array, high: Array, ends: Array) -> Array:
        return np.where((low < 0) & (high > 0), 0, np.minimum(ends, 1e250))

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        n, far = self.power, np.maximum(high, -low)
        size = np.hypot(far, height) ** (n - 2) if n > 2 else 1
        return n * far ** (n - 1), n * (n - 1) * size * height**2 / 2, n * size * (far + (n > 2) * height) * height

    def __call__(self, form: Form) -> Form:
        return super().__call__(form).nonnegative()


class _LogFactorial(Curve):
    """log Γ(1 + z) for Re z > -1/2. With w = 1 + z, |ψ′(w)| ≤ ψ′(Re w) < 1/Re w + 1/(Re w)²."""

    def value(self, x: Array) -> Array:
        inside = (x > -0.5) & (x < 1e300)
        return np.where(inside, _lgamma(1 + np.where(inside, x, 0)), np.where(x > 0, np.inf, np.nan))

    def slope(self, x: Array, value: Array) -> Array:
        """0 < ψ(w) - log(w - 1/2) < 1/(24 (w - 1/2)²), at w = x + 5."""
        return np.log(x + 4.5) - 1 / (x + 1) - 1 / (x + 2) - 1 / (x + 3) - 1 / (x + 4)

    def errors(self, x: Array) -> tuple[Array, Array]:
        return NOUGHT + PAD, 1 / (24 * (x + 4.5) ** 2)

    def least(self, low: Array, high: Array, ends: Array) -> Array:
        return np.where((low < 0.47) & (high > 0.46), -0.1216, np.minimum(ends, 1e250))

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        inverse = 1 / np.where(low > -0.5, 1 + low, np.nan)
        steep, bend = np.maximum(inverse + 0.1, np.log1p(high)), inverse + inverse**2
        return steep, bend * height**2 / 2, (steep + bend * height) * height


class LogRising(Curve):
    """Σ log(e^w + j) over 0 < j < n, as a function of w. Each term is a softplus."""

    def __init__(self, counts: Array) -> None:
        self.n = counts

    def value(self, x: Array) -> Array:
        """Stirling's series after the terms up to j = 4. Past e^600 all of them are w."""
        z, n = np.exp(np.minimum(x, 600)), np.maximum(self.n, 5)
        first = sum(np.where(j < self.n, np.log(z + j), 0) for j in range(1, 5))
        rest = (
            (z + 4.5) * np.log1p((n - 5) / (z + 5)) + (n - 5) * (np.log(z + n) - 1) + (1 / (z + n) - 1 / (z + 5)) / 12
        )
        found: Array = first + rest + (self.n - 1) * np.maximum(x - 600, 0)
        return found

    def slope(self, x: Array, value: Array) -> Array:
        z, n = np.exp(np.minimum(x, 600)), np.maximum(self.n, 5)
        first = sum(np.where(j < self.n, z / (z + j), 0) for j in range(1, 5))
        found: Array = first + z * np.log1p((n - 5) / (z + 4.5))
        return found

    def errors(self, x: Array) -> tuple[Array, Array]:
        z = np.exp(np.minimum(x, 600))
        return (1 / (z + 5)) ** 3 / 360 + PAD * self.n, z / (z + 4.5) / (24 * (z + 4.5)) + PAD * self.n

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        n, small, large = self.n, np.exp(np.minimum(low, 600)), np.exp(np.clip(high, -690, 600))
        steep = np.minimum(n, large * np.log1p(n / large) * 1.001)
        curvature = np.minimum(np.minimum(n / 4, steep), n * n / 2 / small)
        return steep, *beside_softpluses(n, steep, curvature, height)


def beside_softpluses(count: Array | float, steep: Array, curvature: Array, height: Array) -> tuple[Array, Array]:
    """How far a sum of them moves off the real line, given bounds on its first two derivatives.

    A term whose slope is s dips by at most 4 s (1 - s) times the dip of one at its worst place.
    """
    angle = np.where(height < 3, height, np.nan)
    return 4 * curvature * _dip(NOUGHT + 1, angle), np.minimum(count, 2 * steep / np.cos(angle / 2)) * angle


class _LogNormalTail(Curve):
    """log Φ. Φ(x + iy) is within φ(x) |y| exp(y²/2) of Φ(x)."""

    is_convex = False

    def value(self, x: Array) -> Array:
        small = _erfc(np.minimum(np.abs(x), 30) / math.sqrt(2)) / 2
        far = -x * x / 2 - _LOG_ROOT_TWO_PI - np.log(np.abs(x) + 1 / np.abs(x))  # Gordon's inequality
        return np.where(x < -30, far, np.where(x < 0, np.log(small), np.log1p(-small)))

    def slope(self, x: Array, value: Array) -> Array:
        return np.where(x < -30, -x - 1 / x, np.exp(-x * x / 2 - _LOG_ROOT_TWO_PI - value))

    def errors(self, x: Array) -> tuple[Array, Array]:
        return np.where(x < -30, 2e-3, 1e-11), np.where(x < -30, 0.04, 1e-9)

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        steep = np.where(low < 0, 0.8 - low, 0.8 * np.exp(-(np.minimum(low, 30) ** 2) / 2))
        share = steep * height * np.exp(height**2 / 2)
        share = np.where(share < 0.9, share, np.nan)
        return steep, -np.log1p(-share), np.arcsin(share)


class _LogNormalTailFromAbove(_LogNormalTail):
    """|Φ(x + iy)| ≤ exp(y²/2) Φ(x), as Φ is the integral of φ along a line. Only upper bounds come of this."""

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        steep, bend, _ = super().beside(low, high, height)
        return steep, np.fmin(bend, height**2 / 2), NOUGHT + np.nan


class _LogGrowth(Curve):
    """log((e^z - 1)/z) = w + log(sinh(w)/w) for w = z/2. By its product, that shrinks by at most sin(Im w)/Im w."""

    def value(self, x: Array) -> Array:
        size = np.maximum(np.abs(x), 1e-200)
        found: Array = np.maximum(x, 0) + np.log(-np.expm1(-size) / size)
        return found

    def slope(self, x: Array, value: Array) -> Array:
        return np.where(np.abs(x) < 1e-3, 0.5 + x / 12, -1 / np.expm1(-x) - 1 / x)

    def errors(self, x: Array) -> tuple[Array, Array]:
        return NOUGHT + PAD, NOUGHT + 1e-10

    def beside(self, low: Array, high: Array, height: Array) -> tuple[Array, Array, Array]:
        angle = np.where(height < 3, height, np.nan) + 0 * low
        return NOUGHT + 1, angle**2 / 20, angle


exponential, log_modulus, softplus, log_factorial = _Exp(), _Log(), _Softplus(), _LogFactorial()
log_normal_tail, log_normal_tail_from_above, log_growth = _LogNormalTail(), _LogNormalTailFromAbove(), _LogGrowth()


def normal_tail(form: Form) -> Form:
    """Φ(x + iy) - Φ(x) is i φ(x) times the integral of exp(t²/2 - ixt) up to y."""
    found = exponential(log_normal_tail(form._replace(drift=None, swing=None)))
    if form.drift is None or form.swing is None:
        return found
    near = np.minimum(_nearest(form.low - form.drift, form.high + form.drift), 30)
    steep = 0.4 * np.exp(-near * near / 2)
    swing = steep * np.exp(form.swing**2 / 2) * form.swing
    return found._replace(drift=steep * form.drift + swing * np.minimum((near + 1) * form.swing / 2, 1), swing=swing)


def log_of_sum(first: Form, second: Form) -> Form:
    """log(e^first + e^second), as the greater plus a softplus. What the lesser does then counts for little."""
    if first.slopes:
        is_greater = first.low >= second.low
        first, second = either(is_greater, first, second), either(is_greater, second, first)
    found = added(first, softplus(added(second, scaled(first, MINUS))))
    low, high = np.logaddexp(first.low, second.low), np.logaddexp(first.high, second.high)
    return padded(found._replace(low=np.fmax(found.low, low - PAD), high=np.fmin(found.high, high + PAD)))
