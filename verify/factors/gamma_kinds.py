"""The kinds of factor that are made of gamma functions, whole or incomplete."""

import math
from collections import defaultdict

from flint import arb, fmpq

from verify.algebra.incomplete import lower_gamma, upper_gamma
from verify.bounds.discs import TooWide
from verify.factors.kinds import NIL, RIGHT_ANGLE, UNIT, Factor, Heights, Line, Obstacle, Power, Slope
from verify.factors.slots import NotPlanned, Real

_MOST_LINES = 16  # that are cheaper to multiply than two values of log Γ are to find


class GammaFunction(Factor):
    """K = Γ(z), whose logarithm is convex for x > 0. By its product, 1 ≥ |K(x + iy)|/K(x) ≥ exp(-y² ψ'(x)/2)."""

    __slots__ = ()

    def is_concave(self, low: Real, high: Real) -> bool:
        return not self.rises and self.sign_between(low, high) > 0

    def obstacle(self) -> Obstacle:
        return self._at(0.25, 0)

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        if not (least := z - r) > NIL:
            raise TooWide
        bend = (1 + 1 / least) / least / 2  # ψ'(x) < 1/x + 1/x²
        return self.p * (z.lgamma() + bend * (r * r if self.rises else -h * h)), self.p * z.digamma()

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        if self.rises or not rate > 0:
            raise TooWide
        return super().beyond(z, rate, span)

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.add(map(self.p.__mul__, heights.log_gammas(self, nodes)))


class GammaRatio(GammaFunction):
    """K = Γ(z + d)/Γ(z) for d > 0, which grows only as a power, and whose logarithm is concave for x > 0.

    By its product, |K(x + iy)| ≥ K(x). The slope of log K lies between d/(x + d) and d ψ'(x).
    """

    __slots__ = ("above", "d")

    def __init__(self, a: Real, b: Real, power: Real, d: Real) -> None:
        super().__init__(a, b, power)
        self.d, self.above = arb(d), GammaFunction(a, b + d, power)

    def is_concave(self, low: Real, high: Real) -> bool:
        return self.rises and self.sign_between(low, high) > 0

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        if not (least := z - r) > NIL:
            raise TooWide
        # ψ'(x) - ψ'(x + d) is below both ψ'(x) and d |ψ''(x)|.
        bend = (1 + 1 / least).min(self.d * (1 + 2 / least) / least) / least / 2
        value, slope = (z + self.d).lgamma() - z.lgamma(), (z + self.d).digamma() - z.digamma()
        return self.p * (value + bend * (h * h if self.rises else -r * r)), self.p * slope

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        if not (z > 0 and rate > 0):
            raise TooWide
        value, stretch = (z + self.d).lgamma() - z.lgamma(), rate * span
        slack = 1 / z + UNIT.max(stretch / z).log() if self.rises else UNIT.min(stretch / (z + self.d)).log()
        return self.p * (value + self.d * slack), NIL, self.p * self.d

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        logs = map(arb.__sub__, heights.log_gammas(self.above, nodes), heights.log_gammas(self, nodes))
        heights.add(map(self.p.__mul__, logs))


def in_ratios(factors: list[Factor]) -> list[Factor]:
    """The same product, with the gamma functions above the line paired with those of one slope below it."""
    found: list[Factor] = []
    gammas, lines = (defaultdict[tuple[fmpq, fmpq], fmpq](fmpq) for _ in range(2))  # the power at each (a, b)
    for factor in factors:
        a, b, power = factor.exact
        if type(factor) is GammaFunction and isinstance(a, fmpq) and isinstance(b, fmpq) and isinstance(power, fmpq):
            gammas[a, b] += power
        else:
            found.append(factor)
    below = sorted(key for key in gammas if gammas[key] < 0)
    for a, top in sorted(key for key in gammas if gammas[key] > 0):
        for bottom in (b for slope, b in below if slope == a):
            if not (shared := min(gammas[a, top], -gammas[a, bottom])):
                continue
            gammas[a, top] -= shared
            gammas[a, bottom] += shared
            b, power, d = min(top, bottom), shared if top > bottom else -shared, abs(top - bottom)
            if d.q == 1 and d <= _MOST_LINES:  # Γ(z + 1) = z Γ(z)
                for step in range(int(d.p)):
                    lines[a, b + step] += power
            else:
                found.append(GammaRatio(a, b, power, d))
    left = ((GammaFunction, gammas), (Power, lines))
    return found + [kind(*line, power) for kind, powers in left for line, power in powers.items() if power]


class GammaTail(Factor):
    """K = P(k, v) for v = e^z, or its complement if `side` is -1, to a whole power. Both are log-concave in z.

    Each is v^k ∫ t^(k-1) exp(-tv) dt/Γ(k), on one side of t = 1. So |K(x + iy)| ≤ K(x + log cos y)/cos^k y.
    """

    __slots__ = ("k", "side", "tail")

    def __init__(self, a: Real, b: Real, power: Real, k: Real, side: Real) -> None:
        super().__init__(a, b, power)
        self.k, self.side, self.tail = arb(k), arb(side), lower_gamma if side > 0 else upper_gamma
        if not (self.is_whole and self.k > 0):
            raise NotPlanned

    def is_concave(self, low: Real, high: Real) -> bool:
        return True

    def obstacle(self) -> Obstacle:
        return self._at(-math.inf, min(1.5, math.sqrt(60 / float(self.p * self.k))), wall=True)

    def ceiling(self, z: arb, r: arb, h: arb) -> Line:
        if not h < RIGHT_ANGLE:
            raise TooWide
        shift = h.cos().log()
        v = (z := z + shift).exp()
        value = self.tail(self.k, v).log()
        return self.p * (value - self.k * shift), self.p * self.side * (self.k * z - v - self.k.lgamma() - value).exp()

    def beyond(self, z: arb, rate: arb, span: arb) -> Slope:
        return (NIL, NIL, NIL) if rate * self.side > 0 else super().beyond(z, rate, span)

    def evaluate(self, nodes: list[arb], heights: Heights) -> None:
        heights.multiply((self.tail(self.k, z.exp()) for z in self.arguments(nodes)), self.p)
