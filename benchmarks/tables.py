"""Verified tables of 1,000 rows at 30 digits, beside unverified `mpmath.quad` on the same rows.

The peer is timed on every 25th row, and its time is scaled up. Both sides use one core.
"""

import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import mpmath as mp
from scipy.special import gammaincc

from benchmarks.harness import Row, command, geometric_mean, seconds
from derive.tables.tabulate import tabulate

ROWS, DIGITS, EVERY = 1000, 30, 25
LINE = [-mp.inf, mp.inf]


def beta_tail(a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    return mp.quad(lambda t: t ** (a - 1) * (1 - t) ** (b - 1), [0, x]) / mp.beta(a, b)


def gamma_tail(a: mp.mpf, x: mp.mpf) -> mp.mpf:
    return mp.quad(lambda t: t ** (a - 1) * mp.exp(-t), [x, mp.inf]) / mp.gamma(a)


def mean_under(kernel: Callable[[mp.mpf], mp.mpf], ends: list[mp.mpf]) -> mp.mpf:
    return mp.quad(lambda t: t * kernel(t), ends) / mp.quad(kernel, ends)


# The model, the range of each input, and the same value by quadrature.
TABLES = {
    "beta distribution function": (
        "v ~ Beta(a, b); P(v <= x)",
        {"a": (0.5, 50), "b": (0.5, 50), "x": (0.01, 0.99)},
        beta_tail,
    ),
    "gamma upper tail": ("v ~ Gamma(a, rate=1); P(v > x)", {"a": (0.5, 50), "x": (0.1, 100)}, gamma_tail),
    "truncated normal mean": (
        "v ~ Normal(m, sd=s); observe v > 0; mean(v)",
        {"m": (-3, 3), "s": (0.3, 3)},
        lambda m, s: mean_under(lambda t: mp.exp(-(((t - m) / s) ** 2) / 2), [0, mp.inf]),
    ),
    "probit posterior mean": (
        "b ~ Normal(m, sd=s); y ~ Bernoulli(Phi(b)); observe y = 1; mean(b)",
        {"m": (-3, 3), "s": (0.3, 3)},
        lambda m, s: mean_under(lambda t: mp.exp(-(((t - m) / s) ** 2) / 2) * mp.ncdf(t), LINE),
    ),
    "logit posterior mean": (
        "b ~ Normal(m, sd=s); y ~ Binomial(10, expit(b)); observe y = 3; mean(b)",
        {"m": (-3, 3), "s": (0.3, 3)},
        lambda m, s: mean_under(lambda t: mp.exp(3 * t - ((t - m) / s) ** 2 / 2) / (1 + mp.exp(t)) ** 10, LINE),
    ),
    # These two are not among the shortcuts, and the last takes the general integrator.
    "truncated gamma mean": (
        "v ~ Gamma(a, rate=1); observe v > x; mean(v)",
        {"a": (0.5, 20), "x": (0.1, 30)},
        lambda a, x: mean_under(lambda t: t ** (a - 1) * mp.exp(x - t), [x, mp.inf]),
    ),
    "Cauchy likelihood's posterior mean": (
        "b ~ Normal(0, sd=s); y ~ Cauchy(b, 1); observe y = d; mean(b)",
        {"s": (0.3, 3), "d": (-3, 3)},
        lambda s, d: mean_under(lambda t: mp.exp(-((t / s) ** 2) / 2) / (1 + (t - d) ** 2), LINE),
    ),
}


def by_quadrature(value: Callable[..., mp.mpf], columns: dict[str, list[str]]) -> list[mp.mpf]:
    with mp.workdps(DIGITS):
        return [value(*map(mp.mpf, row)) for row in list(zip(*columns.values(), strict=True))[::EVERY]]


def run() -> Iterator[Row]:
    generator, rows = random.Random(1), []
    for name, (model, ranges, peer) in TABLES.items():
        columns = {key: [f"{generator.uniform(*ends):.4f}" for _ in range(ROWS)] for key, ends in ranges.items()}

        def ours(model: str = model, columns: dict[str, list[str]] = columns) -> None:
            if set(tabulate(model, columns, digits=DIGITS, jobs=1, progress=False)["status"]) != {"proven"}:
                raise RuntimeError(f"a row of {model} was not proven")

        theirs = EVERY * seconds(partial(by_quadrature, peer, columns), 1)
        rows.append(Row(f"{ROWS:,} rows at {DIGITS} digits: {name}", seconds(ours, 1), "mpmath.quad", theirs, 10))
        yield rows[-1]
    yield geometric_mean(f"{ROWS:,} rows at {DIGITS} digits", rows, 10)
    yield from _commands(generator)


def _commands(generator: random.Random) -> Iterator[Row]:
    model = TABLES["gamma upper tail"][0]
    with tempfile.TemporaryDirectory() as scratch:
        for size in (100, 10_000):
            pairs = [(round(generator.uniform(0.5, 50), 3), round(generator.uniform(0.1, 100), 3)) for _ in range(size)]
            rows = Path(scratch) / "rows.csv"
            rows.write_text("a,x,scipy\n" + "".join(f"{a},{x},{float(gammaincc(a, x))!r}\n" for a, x in pairs))
            for words in (["table"], ["grade", "--column", "scipy", "--rtol", "1e-9"]):
                time, peak = command("derive", *words, "-e", model, "--inputs", rows, repeats=1)
                yield Row(f"`derive {words[0]}`, {size:,} gamma tails", time, peak_megabytes=peak)
