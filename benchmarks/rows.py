"""Large data from the command line, at two sizes: ten times the rows should take at most ten times as long."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import Row, command

COEFFICIENTS = 20
Case = tuple[str, dict[str, Any]]


def regression(rows: int, in_columns: bool = False) -> Case:
    generator = np.random.default_rng(0)
    design = generator.normal(size=(rows, COEFFICIENTS)).round(4)
    y = (design @ generator.normal(size=COEFFICIENTS) + generator.normal(size=rows)).round(4)
    line, data = f"sum(X[i, k]*b[k] for k in 1:{COEFFICIENTS})", {"X": design.tolist()}
    if in_columns:
        line = " + ".join(f"x{k}[i]*b[{k}]" for k in range(1, COEFFICIENTS + 1))
        data = {f"x{k}": column.tolist() for k, column in enumerate(design.T, 1)}
    text = f"""b[k] ~ Normal(0, sd=10) for k in 1:{COEFFICIENTS}; sigma ~ HalfCauchy(2.5)
    y[i] ~ Normal({line}, sd=sigma) for i in 1:len(y); observe y
    mean(sigma); sd(sigma); mean(b[k]) for k in 1:{COEFFICIENTS}; sd(b[k]) for k in 1:{COEFFICIENTS}"""
    return text, data | {"y": y.tolist()}


def hierarchy(groups: int) -> Case:
    generator = np.random.default_rng(0)
    se = generator.uniform(1, 5, groups).round(4)
    y = generator.normal(generator.normal(3, 2, groups), se).round(3)
    text = """mu ~ Normal(0, sd=5); tau ~ HalfCauchy(5); theta[j] ~ Normal(mu, sd=tau) for j in 1:len(y)
    y[j] ~ Normal(theta[j], sd=se[j]) for j in 1:len(y); observe y
    mean(mu); sd(mu); mean(tau); sd(tau); mean(theta[j]) for j in 1:len(y)"""
    return text, {"y": y.tolist(), "se": se.tolist()}


def walk(steps: int) -> Case:
    generator = np.random.default_rng(0)
    y = generator.normal(generator.normal(0, 0.5, steps).cumsum()).round(2)
    text = """q ~ HalfCauchy(1); x[1] ~ Normal(0, sd=10); x[t] ~ Normal(x[t - 1], sd=q) for t in 2:len(y)
    y[t] ~ Normal(x[t], sd=1) for t in 1:len(y); observe y
    mean(q); sd(q); mean(x[len(y)]); sd(x[len(y)])"""
    return text, {"y": y.tolist()}


CASES: list[tuple[str, Callable[[int], Case], int, str]] = [
    ("Every mean and sd of 20 coefficients and sigma, {:,} rows of JSON", regression, 100_000, "json"),
    ("The same, {:,} rows of CSV", lambda rows: regression(rows, in_columns=True), 100_000, "csv"),
    ("The mean of each of {:,} groups with distinct standard errors", hierarchy, 5000, "csv"),
    ("A random walk of {:,} steps with an unknown variance", walk, 1000, "json"),
]


def _solved(case: Case, suffix: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / f"data.{suffix}"
        file.write_text(json.dumps(case[1]) if suffix == "json" else pl.DataFrame(case[1]).write_csv())
        return command("derive", "solve", "-e", case[0], "--data", file, repeats=1)


def run(share: float = 1) -> Iterator[Row]:
    for name, case, size, suffix in CASES:
        small, large = int(size * share / 10), int(size * share)
        (before, least), (ours, peak) = (_solved(case(count), suffix) for count in (small, large))
        yield Row(name.format(small), before, peak_megabytes=least)
        yield Row(name.format(large), ours, f"10 × our time for {small:,}", 10 * before, 1, peak)
