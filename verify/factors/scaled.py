"""One effect that enters each row with its own coefficient u, as a slope without an intercept does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from flint import arb

from verify.factors.arithmetic import BALLS
from verify.factors.effect import ZERO, Effect
from verify.factors.kernels import Kernel, KernelRow, product


def effect_of(kernel: Kernel, rows: Sequence[KernelRow], coefficients: Sequence[arb], variance: arb) -> Effect:
    if all(u == 1 for u in coefficients):
        return Effect(kernel, rows, variance)
    return ScaledEffect(kernel, rows, variance, coefficients)


@dataclass(frozen=True)
class ScaledEffect(Effect):
    """Each row's factor is K(x + u·b). That is log-concave in b too, so the curvature is still at least 1/variance."""

    coefficients: Sequence[arb]

    def log_likelihood(self, b: arb) -> arb:
        return sum([self.kernel.log(BALLS, *row) for row in self.rows_at(b)], ZERO)

    def slopes(self, b: arb) -> tuple[arb, arb]:
        score, curvature = -b / self.variance, 1 / self.variance
        for row, u in zip(self.rows_at(b), self.coefficients, strict=True):
            first, second = self.kernel.slopes(BALLS, *row)
            score += u * first
            curvature += u * u * second
        return score, curvature

    @property
    def steepest(self) -> float:
        return max(1e-20, *map(abs, self._rough_coefficients()))

    def _rough_coefficients(self) -> Iterable[float]:
        return map(float, self.coefficients)

    def rows_at(self, b: arb) -> list[KernelRow]:
        return [(x + u * b, s, f) for (x, s, f), u in zip(self.rows, self.coefficients, strict=True)]

    def along(self, centre: arb, step: arb) -> Iterator[arb]:
        prior = Effect(self.kernel, [], self.variance).along(centre, step)
        rows = zip(self.rows_at(centre), self.coefficients, strict=True)
        return product([prior, *(self.kernel.along([row], u * step, ZERO, ZERO) for row, u in rows if not u.is_zero())])

    def half_width(self, centre: arb, stiffness: float, nats: float) -> float:
        largest = self.steepest
        return super().half_width(centre, stiffness / largest**2, nats) / largest

    def majorant(self, centre: arb, width: arb) -> tuple[Effect, arb]:
        """While b ranges over a strip, a row's predictor ranges over one that is |u| times as wide."""
        growth, rows = width * width / (2 * self.variance), []
        for (x, s, f), u in zip(self.rows, self.coefficients, strict=True):
            own_width = u.abs_upper() * width
            shift, own = (ZERO, ZERO) if u.is_zero() else self.kernel.majorant((x + u * centre, s, f), own_width)
            rows.append((x + shift, s, f))
            growth += own
        return replace(self, rows=rows), growth
