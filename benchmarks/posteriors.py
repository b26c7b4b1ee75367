"""Summaries with no closed form, verified, beside the same work in careful but unverified mpmath.

The peer is given what a careful user would work out: a log density, a start near the peak, and so a centre and a scale.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import mpmath

import derive
from benchmarks.harness import Row, geometric_mean, solving

DIGITS = 50
mp = mpmath.mp.clone()
Real = Any

MODELS: dict[str, tuple[str, Callable[[Real], Real], float, float]] = {
    "logit": (
        "x ~ Normal(0, sd=1.5); y ~ Binomial(17, expit(x - 0.75)); observe y = 4",
        lambda x: -2 * x * x / 9 + 4 * (x - 0.75) - 17 * mp.log1p(mp.exp(x - 0.75)),
        -mp.inf,
        0,
    ),
    "probit": (
        "x ~ Normal(0, sd=2); y ~ Bernoulli(Phi(x + 0.25)); observe y = [1, 1, 0, 1]",
        lambda x: -x * x / 8 + 3 * mp.log(mp.ncdf(x + 0.25)) + mp.log(mp.ncdf(-x - 0.25)),
        -mp.inf,
        0.3,
    ),
    "Student": (
        "x ~ Normal(0, sd=5); y ~ StudentT(4, loc=x); observe y = [1.25, 2.5, 0.5]",
        lambda x: -x * x / 50 - 2.5 * mp.fsum(mp.log1p((y - x) ** 2 / 4) for y in (1.25, 2.5, 0.5)),
        -mp.inf,
        1.3,
    ),
    "gamma shape": (
        "x ~ Exponential(rate=0.5); y ~ Gamma(x, rate=1); observe y = [2.5, 4, 1.5]",
        lambda x: -x / 2 + x * mp.log(15) - 3 * mp.loggamma(x),
        0,
        2.5,
    ),
}


class Careful:
    def __init__(self, log_density: Callable[[Real], Real], lower: float, start: float) -> None:
        self.log_density, self.lower = log_density, lower
        self.peak = mp.findroot(lambda x: mp.diff(log_density, x), start)
        self.scale, self.top = 1 / mp.sqrt(-mp.diff(log_density, self.peak, 2)), log_density(self.peak)
        self.total = self.integral(lambda x: 1, lower, mp.inf)

    def density(self, x: Real) -> Real:
        return mp.exp(self.log_density(x) - self.top)

    def integral(self, g: Callable[[Real], Real], a: Real, b: Real) -> Real:
        cuts = [c for k in (-8, -3, 0, 3, 8) if a < (c := self.peak + k * self.scale) < b]
        return mp.quad(lambda x: g(x) * self.density(x), [a, *cuts, b])

    def mass(self, a: Real, b: Real) -> Real:
        return self.integral(lambda x: 1, a, b) / self.total

    def mean(self) -> Real:
        return self.integral(lambda x: x, self.lower, mp.inf) / self.total

    def quantile(self) -> Real:
        """Newton's method, integrating only from the peak."""
        rest = mp.mpf("0.975") - self.mass(self.lower, self.peak)
        start = self.peak + 2 * self.scale
        return mp.findroot(
            lambda x: self.mass(self.peak, x) - rest, start, solver="newton", df=lambda x: self.density(x) / self.total
        )

    def hpd(self) -> Real:
        def equations(a: Real, b: Real) -> list[Real]:
            return [self.log_density(a) - self.log_density(b), self.mass(a, b) - mp.mpf("0.9")]

        def jacobian(a: Real, b: Real) -> list[list[Real]]:
            slopes = [mp.diff(self.log_density, a), -mp.diff(self.log_density, b)]
            return [slopes, [-self.density(a) / self.total, self.density(b) / self.total]]

        return mp.findroot(equations, (self.peak - 1.5 * self.scale, self.peak + 1.7 * self.scale), J=jacobian)[0]


QUESTIONS = {"mean": "mean(x)", "quantile": "quantile(x, 0.975)", "hpd": "hpd(x, 0.9)"}


def run() -> Iterator[Row]:
    derive.solve("x ~ Normal(0, 1); mean(expit(x + 1))")
    with mp.workdps(DIGITS + 5):
        for method, question in QUESTIONS.items():
            rows = []
            for name, (model, *peer) in MODELS.items():
                text, start = f"{model}; {question}", time.perf_counter()
                theirs = getattr(Careful(*peer), method)()  # type: ignore[arg-type]
                taken = time.perf_counter() - start
                value = derive.solve(text, DIGITS)[0].value
                assert mp.almosteq(mp.mpf(value[0][0] if method == "hpd" else value), theirs, 1e-45), (name, question)
                ours = solving(text, DIGITS)
                rows.append(Row(f"{question}, {name}", ours, "mpmath", taken))
            yield from rows
            yield geometric_mean(f"{question} at {DIGITS} digits", rows, target=5)
