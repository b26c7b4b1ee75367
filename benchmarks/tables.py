"""Verified tables of 1,000 rows at 30 digits, beside unverified `mpmath.quad` on the same rows.

The peer is timed on every 25th row, and its time is scaled up. Both sides use one core, and take turns, so that a
change in the machine's pace falls on both.
"""

import random
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import mpmath as mp
from scipy.special import gammaincc

import derive
from benchmarks.harness import Row, command, geometric_mean, seconds, solving
from derive.tables.tabulate import tabulate

ROWS, TURNS, DIGITS, EVERY = 1000, 5, 30, 25
LINE, HALF_LINE = [-mp.inf, mp.inf], [0, mp.inf]
TARGET, TYPED = 15, 25


def beta_tail(a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    return mp.quad(lambda t: t ** (a - 1) * (1 - t) ** (b - 1), [0, x]) / mp.beta(a, b)


def gamma_tail(a: mp.mpf, x: mp.mpf) -> mp.mpf:
    return mp.quad(lambda t: t ** (a - 1) * mp.exp(-t), [x, mp.inf]) / mp.gamma(a)


def mean_under(kernel: Callable[[mp.mpf], mp.mpf], ends: list[mp.mpf]) -> mp.mpf:
    return mp.quad(lambda t: t * kernel(t), ends) / mp.quad(kernel, ends)


def normal(t: mp.mpf, m: mp.mpf, s: mp.mpf) -> mp.mpf:
    return mp.exp(-(((t - m) / s) ** 2) / 2)


def guessing(t: mp.mpf) -> mp.mpf:
    right = 0.25 + 0.75 * mp.ncdf(t)
    return right**7 * (1 - right) ** 3


def share_above_zero(kernel: Callable[[mp.mpf], mp.mpf]) -> mp.mpf:
    above = mp.quad(kernel, HALF_LINE)
    return above / (above + mp.quad(kernel, [-mp.inf, 0]))


CENTRES = {"m": (-3, 3), "s": (0.3, 3)}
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
        CENTRES,
        lambda m, s: mean_under(lambda t: normal(t, m, s), HALF_LINE),
    ),
    "truncated gamma mean": (
        "v ~ Gamma(a, rate=1); observe v > x; mean(v)",
        {"a": (0.5, 20), "x": (0.1, 30)},
        lambda a, x: mean_under(lambda t: t ** (a - 1) * mp.exp(x - t), [x, mp.inf]),
    ),
    "probit mean": (
        "b ~ Normal(m, sd=s); y ~ Bernoulli(Phi(b)); observe y = 1; mean(b)",
        CENTRES,
        lambda m, s: mean_under(lambda t: normal(t, m, s) * mp.ncdf(t), LINE),
    ),
    "logit mean": (
        "b ~ Normal(m, sd=s); y ~ Binomial(10, expit(b)); observe y = 3; mean(b)",
        CENTRES,
        lambda m, s: mean_under(lambda t: mp.exp(3 * t - ((t - m) / s) ** 2 / 2) / (1 + mp.exp(t)) ** 10, LINE),
    ),
    "logit spelled out, P(b > 0)": (
        "b ~ Normal(m, sd=s); y ~ Binomial(10, exp(b)/(1 + exp(b))); observe y = 3; P(b > 0)",
        CENTRES,
        lambda m, s: share_above_zero(lambda t: mp.exp(3 * t - ((t - m) / s) ** 2 / 2) / (1 + mp.exp(t)) ** 10),
    ),
    "mean behind 0.25 + 0.75 Φ": (
        "b ~ Normal(m, sd=s); y ~ Binomial(10, 0.25 + 0.75*Phi(b)); observe y = 7; mean(b)",
        CENTRES,
        lambda m, s: mean_under(lambda t: normal(t, m, s) * guessing(t), LINE),
    ),
    "mean behind a Cauchy": (
        "b ~ Normal(0, sd=s); y ~ Cauchy(b, 1); observe y = d; mean(b)",
        {"s": (0.3, 3), "d": (-3, 3)},
        lambda s, d: mean_under(lambda t: normal(t, 0, s) / (1 + (t - d) ** 2), LINE),
    ),
    "mean behind a Student": (
        "b ~ Normal(0, sd=s); y ~ StudentT(n, loc=b); observe y = d; mean(b)",
        {"s": (0.3, 3), "n": (1, 30), "d": (-3, 3)},
        lambda s, n, d: mean_under(lambda t: normal(t, 0, s) * (n + (t - d) ** 2) ** (-(n + 1) / 2), LINE),
    ),
    "mean of a Weibull's scale": (
        "c ~ Gamma(a, rate=1); y ~ Weibull(k, scale=c); observe y = d; mean(c)",
        {"a": (1, 10), "k": (0.5, 4), "d": (0.2, 5)},
        lambda a, k, d: mean_under(lambda t: t ** (a - 1 - k) * mp.exp(-t - (d / t) ** k), HALF_LINE),
    ),
    "mean of a lognormal Poisson rate": (
        "r ~ LogNormal(m, sd=s); y ~ Poisson(r); observe y = 4; mean(r)",
        CENTRES,
        lambda m, s: mean_under(lambda t: t**3 * mp.exp(-t - ((mp.log(t) - m) / s) ** 2 / 2), HALF_LINE),
    ),
}


def by_quadrature(value: Callable[..., mp.mpf], columns: dict[str, list[str]]) -> list[mp.mpf]:
    with mp.workdps(DIGITS):
        return [value(*map(mp.mpf, row)) for row in list(zip(*columns.values(), strict=True))[::EVERY]]


def verified(model: str, columns: dict[str, list[str]]) -> None:
    if set(tabulate(model, columns, digits=DIGITS, jobs=1, progress=False)["status"]) != {"proven"}:
        raise RuntimeError(f"a row of {model} was not proven")


def drawn(ranges: Mapping[str, tuple[float, float]], count: int, generator: random.Random) -> dict[str, list[str]]:
    return {key: [f"{generator.uniform(*ends):.4f}" for _ in range(count)] for key, ends in ranges.items()}


def run() -> Iterator[Row]:
    generator, rows = random.Random(1), []
    for name, (model, ranges, peer) in TABLES.items():
        first, *turns = (drawn(ranges, count, generator) for count in (1, *[ROWS // TURNS] * TURNS))
        verified(model, first)  # loads our modules
        by_quadrature(peer, first)  # and the peer's nodes
        ours = theirs = 0.0
        for columns in turns:
            ours += seconds(partial(verified, model, columns), 1)
            theirs += EVERY * seconds(partial(by_quadrature, peer, columns), 1)
        rows.append(Row(f"{ROWS:,} rows at {DIGITS} digits: {name}", ours, "mpmath.quad", theirs, TARGET))
        yield rows[-1]
    yield geometric_mean(f"{ROWS:,} rows at {DIGITS} digits", rows)
    yield from _from_text(generator)
    yield from _commands(generator)


def _from_text(generator: random.Random) -> Iterator[Row]:
    """Rows of each table that has no closed form, typed as models. Each time is the median over fresh rows."""
    records = []
    for name, (model, ranges, peer) in list(TABLES.items())[5:]:
        times = []
        for numerals in zip(*drawn(ranges, TYPED, generator).values(), strict=True):
            text = "".join(f"{key} = {value}; " for key, value in zip(ranges, numerals, strict=True)) + model
            with mp.workdps(15):
                theirs = seconds(partial(peer, *map(mp.mpf, numerals)), 1)
            times.append((seconds(partial(_values, text), 1), solving(text, 15, 1), theirs))
        value, record, theirs = map(statistics.median, zip(*times, strict=True))
        yield Row(f"From text at 15 digits: {name}", value, "mpmath.quad", theirs, 5 if "mean" in name else None)
        records.append(Row(name, record, "mpmath.quad", theirs))
    yield geometric_mean("From text at 15 digits, with the steps in text and LaTeX", records)


def _values(text: str) -> list[object]:
    return [result.value for result in derive.solve(text)]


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
