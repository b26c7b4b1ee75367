"""Deriving, evaluating and verifying a closed form, beside `sympy.stats` deriving it alone."""

import random
import statistics
import time
from collections.abc import Callable, Iterator

import sympy
from sympy import stats

import derive
from benchmarks.harness import Row, geometric_mean

DIGITS, DRAWS = 30, 3


def _probit_mean(mu: sympy.Rational, sd: sympy.Rational) -> object:
    b = stats.Normal("b", 0, sd)
    return stats.E(b * (1 + sympy.erf(b / sympy.sqrt(2))) / 2) / stats.E((1 + sympy.erf(b / sympy.sqrt(2))) / 2)


WORK: dict[str, tuple[str, Callable[..., object]]] = {
    "Lognormal mean": (
        "x ~ Normal({0}, sd={1}); mean(exp(x))",
        lambda m, s: stats.E(sympy.exp(stats.Normal("x", m, s))),
    ),
    "Lognormal variance": (
        "x ~ Normal({0}, sd={1}); var(exp(x))",
        lambda m, s: stats.variance(sympy.exp(stats.Normal("x", m, s))),
    ),
    "Normal tail probability": ("x ~ Normal({0}, sd={1}); P(x > 1)", lambda m, s: stats.P(stats.Normal("x", m, s) > 1)),
    "Probit posterior mean": ("b ~ Normal(0, sd={1}); y ~ Bernoulli(Phi(b)); observe y = 1; mean(b)", _probit_mean),
}


def _timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def run() -> Iterator[Row]:
    """Parameters are fresh each time, so that neither side is helped by SymPy's cache. One first call is not timed."""
    generator, rows = random.Random(), []
    for name, (model, theirs) in WORK.items():
        times = []
        for _ in range(DRAWS + 1):
            mu, sd = (sympy.Rational(generator.randrange(*ends), 100) for ends in ((-99, 99), (11, 199)))
            ours = _timed(lambda text: derive.solve(text, DIGITS)[0].to_dict(), model.format(mu, sd))
            times.append((ours, _timed(theirs, mu, sd)))
        ours, peer = (statistics.median(column) for column in zip(*times[1:], strict=True))
        rows.append(row := Row(f"{name}, {DIGITS} digits", ours, "sympy.stats", peer))
        yield row
    yield geometric_mean("Closed forms", rows, target=25)
