"""The functions in which families are written, so that one formula serves a ball and an array of doubles alike."""

import math
from typing import Any, Protocol, TypeAlias

from flint import arb

Number: TypeAlias = Any  # whatever the arithmetic at hand computes with; it has + - * /


class Arithmetic(Protocol):
    def number(self, rational: Any) -> Number: ...
    def any(self, truths: Any) -> bool: ...
    def exp(self, x: Number) -> Number: ...
    def expm1(self, x: Number) -> Number: ...
    def log(self, x: Number) -> Number: ...
    def log1p(self, x: Number) -> Number: ...
    def sqrt(self, x: Number) -> Number: ...
    def log_gamma(self, x: Number) -> Number: ...
    def digamma(self, x: Number) -> Number: ...
    def trigamma(self, x: Number) -> Number: ...
    def two_pi(self) -> Number: ...

    def log_probability(self, p: Number, q: Number) -> Number:
        """log p, where q = 1 - p."""

    def normal_tails(self, x: Number) -> tuple[Number, Number]:
        """Φ(x) and Φ(-x), each to full relative accuracy."""

    def log_rising_terms(self, x: Number, n: Number) -> list[Number]:
        """Terms whose sum is log(Γ(x + n)/Γ(x))."""


class Balls:
    """Enclosures, at the working precision."""

    number, any = arb, bool
    exp = staticmethod(arb.exp)
    expm1 = staticmethod(arb.expm1)
    log = staticmethod(arb.log)
    log1p = staticmethod(arb.log1p)
    sqrt = staticmethod(arb.sqrt)
    digamma = staticmethod(arb.digamma)

    def trigamma(self, x: arb) -> arb:
        return arb(2).zeta(x)

    def log_gamma(self, x: Number) -> arb:
        return arb(x).lgamma()

    def two_pi(self) -> arb:
        return 2 * arb.pi()

    def log_probability(self, p: arb, q: arb) -> arb:
        return (-q).log1p() if q < p else p.log()

    def normal_tails(self, x: arb) -> tuple[arb, arb]:
        scaled = x / arb(2).sqrt()
        if x < 0:
            lower = (-scaled).erfc() / 2
            return lower, 1 - lower
        upper = scaled.erfc() / 2
        return 1 - upper, upper

    def log_rising_terms(self, x: arb, n: int) -> list[arb]:
        return [self.log_gamma(x + n), -self.log_gamma(x)]


class _Floats:
    """Enough for a kernel's `slopes`, to guess with. What overflows raises an `ArithmeticError`."""

    number = float
    exp, expm1, sqrt = math.exp, math.expm1, math.sqrt

    def two_pi(self) -> float:
        return math.tau

    def normal_tails(self, x: float) -> tuple[float, float]:
        return math.erfc(-x / math.sqrt(2)) / 2, math.erfc(x / math.sqrt(2)) / 2


BALLS: Any = Balls()
FLOATS: Any = _Floats()
