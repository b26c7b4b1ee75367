"""A million draws summarised, beside reading them with the fastest reader and calling NumPy."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Row, command, seconds
from derive.draws.summary import summarize_draws

DRAWS, CHAINS = 1_000_000, 4


def with_numpy(values: np.ndarray) -> object:
    quantiles = np.quantile(values, [0.025, 0.5, 0.975], method="inverted_cdf")
    return values.mean(), values.std(ddof=1), quantiles, ((quantiles[0] <= values) & (values <= quantiles[2])).mean()


def run() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    values = rng.normal(np.where(rng.random(DRAWS) < 0.65, -5, 1))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "draws.csv"
        pl.DataFrame({"chain": np.arange(DRAWS) * CHAINS // DRAWS, "theta": values}).write_csv(path)
        ours = seconds(lambda: summarize_draws(path, diagnostics=False), 7)
        theirs = seconds(lambda: with_numpy(pl.read_csv(path)["theta"].to_numpy()), 7)
        yield Row("a million draws from a file, without R-hat and ESS", ours, "polars and NumPy", theirs, 0.5)
        theirs = seconds(lambda: with_numpy(np.loadtxt(path, delimiter=",", skiprows=1)[:, 1]))
        yield Row("a million draws from a file, without R-hat and ESS", ours, "NumPy's loadtxt", theirs, 0.5)
        ours = seconds(lambda: summarize_draws(values.reshape(CHAINS, -1), diagnostics=False), 7)
        theirs = seconds(lambda: with_numpy(values), 7)
        yield Row("a million draws in memory, without R-hat and ESS", ours, "NumPy", theirs, 0.5)
        time, peak = command("derive", "draws", path)
        yield Row("derive draws, a million draws, with R-hat and ESS", time, peak_megabytes=peak)
