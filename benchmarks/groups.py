"""Proven groups beside mpmath, Arb's integrator and SciPy, and `fast` beside lme4. Everything runs on one core."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import mpmath
import numpy as np
import polars as pl
from flint import acb, arb, ctx

import derive
from benchmarks.harness import Row, command, geometric_mean, seconds

# name: (options, rows in a group, trials in a row)
SHAPES = {
    "logit, 4 rows of 15 trials": ({"family": "binomial", "sd": 0.7}, 4, 15),
    "logit, 7 rows, sd 4": ({"family": "binomial", "sd": 4}, 7, 1),
    "probit, 1 row": ({"family": "binomial", "link": "probit", "sd": 1.3}, 1, 1),
    "probit, 4 rows of 15 trials": ({"family": "binomial", "link": "probit", "sd": 0.4}, 4, 15),
    "Poisson, 4 rows": ({"family": "poisson", "sd": 0.5}, 4, 1),
}
LOGIT = {"family": "binomial", "sd": 1.5}
COVARIANCE = [[0.64, -0.1], [-0.1, 0.25]]
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}

# The CPU seconds of one 25-node deviance at fixed parameters, starting from effects of zero. Set-up is not timed.
LME4 = """
rows <- read.csv(commandArgs(TRUE)[1], colClasses = c(group = "factor"))
parts <- lme4::glFormula(y ~ 0 + offset(eta) + (1 | group), rows, binomial)
parts$control <- lme4::glmerControl(nAGQ0initStep = FALSE)
suppressMessages(library(lme4))
deviance <- updateGlmerDevfun(do.call(mkGlmerDevfun, parts), parts$reTrms, nAGQ = 25L)
once <- function(attempt) {
  assign("lp0", numeric(nrow(rows)), environment(deviance))
  environment(deviance)$pp$setDelu(numeric(nlevels(rows$group)))
  sum(system.time(deviance(1.5))[c("user.self", "sys.self")])
}
cat(median(sapply(1:3, once)))
"""

# Exports a fit by Laplace's approximation. Prints the seconds that one with 25 nodes takes, and its sd.
GLMER = """
arguments <- commandArgs(TRUE)
source(arguments[1])
suppressMessages(library(lme4))
set.seed(1)
groups <- as.integer(arguments[3])
rows <- data.frame(g = gl(groups, 5), x = rnorm(5 * groups))
rows$y <- with(rows, rbinom(5 * groups, 1, plogis(-0.5 + 0.8 * x + rnorm(groups, 0, 1.5)[g])))
export_fit(glmer(y ~ x + (1 | g), rows, binomial), arguments[2])
time <- system.time(fit <- glmer(y ~ x + (1 | g), rows, binomial, nAGQ = 25))
cat(time[["elapsed"]], getME(fit, "theta"))
"""


def simulate(options: dict[str, Any], groups: int, size: int, trials: int = 1) -> dict[str, np.ndarray]:
    from scipy.special import expit, ndtr

    rng = np.random.default_rng(groups + size)
    eta = rng.normal(1 if options["family"] == "poisson" else -0.5, 0.8, groups * size)
    x = eta + np.repeat(rng.normal(0, options["sd"], groups), size)
    data = {"group": np.repeat(np.arange(groups), size), "eta": eta}
    if options["family"] == "poisson":
        return data | {"y": rng.poisson(np.exp(x))}
    data["y"] = rng.binomial(trials, ndtr(x) if options.get("link") == "probit" else expit(x))
    return data | ({"trials": np.full(len(x), trials)} if trials > 1 else {})


def likelihood(options: dict[str, Any], x: Any, y: int, trials: int, exp: Callable, erfc: Callable, root: Any) -> Any:
    if options["family"] == "poisson":
        return exp(y * x - exp(x))
    p = erfc(-x / root) / 2 if options.get("link") == "probit" else 1 / (1 + exp(-x))
    return p**y * (1 - p) ** (trials - y)


def with_mpmath(options: dict[str, Any], rows: list[tuple[str, int, int]], digits: int) -> tuple[Any, Any]:
    """The mode by `findroot` on the score, and the mean by `quad`, split at the mode."""
    with mpmath.workdps(digits):
        variance, root = mpmath.mpf(str(options["sd"])) ** 2, mpmath.sqrt(2)
        cells = [(mpmath.mpf(eta), y, trials) for eta, y, trials in rows]

        def row_score(x: Any, y: int, trials: int) -> Any:
            if options["family"] == "poisson":
                return y - mpmath.exp(x)
            if options.get("link") == "probit":
                return mpmath.npdf(x) * (y / mpmath.ncdf(x) - (trials - y) / mpmath.ncdf(-x))
            return y - trials / (1 + mpmath.exp(-x))

        def density(b: Any) -> Any:
            terms = (likelihood(options, eta + b, y, n, mpmath.exp, mpmath.erfc, root) for eta, y, n in cells)
            return mpmath.exp(-b * b / (2 * variance)) * mpmath.fprod(terms)

        mode = mpmath.findroot(lambda b: sum(row_score(eta + b, y, n) for eta, y, n in cells) - b / variance, 0)
        # Finite ends, where the prior alone has fallen below the last digit: Poisson's exp(-exp(x)) overflows at ∞.
        reach, height = mpmath.sqrt(5 * digits * variance), density(mode)
        mass, first = (
            mpmath.quad(lambda b, k=k: b**k * density(b) / height, [mode - reach, mode, mode + reach]) for k in (0, 1)
        )
        return mode, first / mass


def with_arb(options: dict[str, Any], rows: list[tuple[str, int, int]], digits: int, mode: float) -> arb:
    """The mean alone. It is given the mode, and its tails are not bounded."""
    with ctx.workdps(digits + 3):
        variance, root = arb(str(options["sd"])) ** 2, arb(2).sqrt()
        cells = [(arb(eta), y, trials) for eta, y, trials in rows]

        def density(b: acb) -> acb:
            value = (-b * b / (2 * variance)).exp()
            for eta, y, n in cells:
                value *= likelihood(options, eta + b, y, n, acb.exp, acb.erfc, root)
            return value

        reach, height = float(5 * digits * variance) ** 0.5, density(acb(mode))
        mass, first = (
            acb.integral(lambda b, _, k=k: b**k * density(b) / height, mode - reach, mode + reach) for k in (0, 1)
        )
        return (first / mass).real


def proven(digits: int, groups: int, compared: int, targets: tuple[int | None, int | None]) -> Iterator[Row]:
    """Seconds for a group, with all five default columns of ours against the peers' mode and mean."""
    beside: tuple[list[Row], list[Row]] = [], []
    for name, (options, size, trials) in SHAPES.items():
        data = simulate(options, groups, size, trials)
        work = partial(derive.predict_groups, data, **options, digits=digits, jobs=1, progress=False)
        result, name = work(), f"a proven group, {name}, {digits} digits"
        ours = seconds(work, 3 if compared else 1) / groups
        if not compared:
            yield Row(name, ours)
            continue
        times = [0.0, 0.0]
        for group in range(compared):
            part = slice(group * size, (group + 1) * size)
            rows = [(str(eta), int(y), trials) for eta, y in zip(data["eta"][part], data["y"][part], strict=True)]
            peers = (
                lambda: with_mpmath(options, rows, digits)[1],  # noqa: B023
                lambda: with_arb(options, rows, digits, float(result["mode"][group])),  # noqa: B023
            )
            for index, peer in enumerate(peers):
                assert abs(float(peer()) - float(result["mean"][group])) < 1e-9  # this also fills the peer's caches
                times[index] += seconds(peer, 1) / compared
        for rows_of_peer, peer_name, theirs in zip(beside, ("mpmath", "acb.integral"), times, strict=True):
            rows_of_peer.append(Row(name, ours, peer_name, theirs))
    for rows_of_peer, target in zip(beside, targets, strict=True):
        if rows_of_peer:
            yield from rows_of_peer
            yield geometric_mean(f"proven groups, {digits} digits", rows_of_peer, target)


def intervals(digits: int, groups: int) -> Iterator[Row]:
    """What an interval adds to a group, which should be at most five times the usual columns."""
    rows = []
    for name, (options, size, trials) in SHAPES.items():
        data = simulate(options, groups, size, trials)
        work = partial(derive.predict_groups, data, **options, digits=digits, jobs=1, progress=False)
        usual, both = seconds(work) / groups, seconds(partial(work, interval=0.95)) / groups
        rows.append(Row(f"a proven interval, {name}, {digits} digits", both - usual, "the other columns", usual, 1 / 5))
    yield from rows
    yield geometric_mean(f"proven intervals, {digits} digits", rows, 1 / 5)


def with_dblquad(
    options: dict[str, Any], rows: list[tuple[float, int, float]], trials: int, mode: list[float]
) -> list[float]:
    """The two means alone, in doubles, over 7 of the prior's sds. It is given the mode, to scale the density by."""
    from scipy.integrate import dblquad

    (p, q), (_, r) = np.linalg.inv(COVARIANCE).tolist()
    reach, other = (7 * np.sqrt(np.diag(COVARIANCE))).tolist()

    def density(c: float, b: float) -> float:
        value = math.exp(-(p * b * b + 2 * q * b * c + r * c * c) / 2)
        for eta, y, z in rows:
            value *= likelihood(options, eta + b + z * c, y, trials, math.exp, math.erfc, math.sqrt(2))
        return value / height

    height = 1.0
    height = density(mode[1], mode[0])
    mass, *firsts = (
        dblquad(integrand, -reach, reach, -other, other, epsabs=1e-10, epsrel=1e-10)[0]
        for integrand in (density, lambda c, b: b * density(c, b), lambda c, b: c * density(c, b))
    )
    return [first / mass for first in firsts]


def slopes(groups: int, compared: int = 2) -> Iterator[Row]:
    """Seconds for a group with an intercept and a slope, with all eight default columns of ours."""
    rows = []
    for name, (options, size, trials) in SHAPES.items():
        if size == 1:
            continue
        data = simulate(options | {"sd": 0.8}, groups, size, trials) | {
            "z": np.tile(np.linspace(-1, 1.5, size), groups)
        }
        model = {key: value for key, value in options.items() if key != "sd"} | {"slope": "z", "cov": COVARIANCE}
        work = partial(derive.predict_groups, data, **model, jobs=1, progress=False)
        result, theirs = work(), 0.0
        for group in range(compared):
            cells = (data[column][group * size : (group + 1) * size].tolist() for column in ("eta", "y", "z"))
            mode = [float(result[column][group]) for column in ("mode", "slope_mode")]
            peer = partial(with_dblquad, options, list(zip(*cells, strict=True)), trials, mode)
            assert np.allclose(peer(), [float(result[column][group]) for column in ("mean", "slope_mean")], 0, 1e-8)
            theirs += seconds(peer, 1) / compared
        name = f"a proven group with a slope, {name.removesuffix(', sd 4')}, 15 digits"
        rows.append(Row(name, seconds(work) / groups, "dblquad at 1e-10", theirs))
    yield from rows
    yield geometric_mean("proven groups with a slope, 15 digits", rows, 5)


def exact_fit(folder: Path, groups: int) -> Row:
    """From the exported Laplace fit, with the profile interval and every group. Neither side's start-up counts."""
    exporter = files("derive.groups").joinpath("export_fit.R")
    words = ["Rscript", "-", str(exporter), str(folder / "fit.json"), str(groups)]
    done = subprocess.run(words, input=GLMER, capture_output=True, text=True, check=True)
    theirs, sd = map(float, done.stdout.split())
    work = partial(derive.predict_groups, folder / "fit.json", fit=True, fast=True, jobs=1, progress=False)
    assert abs(work().estimates["sd"] - sd) < 1e-3
    return Row(f"--fit --fast, {groups:,} logit groups of 5", seconds(work), "glmer(nAGQ = 25)", theirs, 10)


def fast_from_arrays(groups: int) -> tuple[float, float]:
    """Seconds and peak megabytes, in a process of its own that is held to one thread."""
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.groups", str(groups)],
        env=os.environ | ONE_THREAD,
        capture_output=True,
        text=True,
        check=True,
    )
    time, peak = map(float, done.stdout.split())
    return time, peak


def run() -> Iterator[Row]:
    yield from proven(15, 200, 2, (None, None))
    yield from proven(50, 200, 2, (300, 10))
    yield from proven(300, 10, 0, (None, None))
    yield from proven(1000, 1, 0, (None, None))
    yield from intervals(15, 100)
    yield from slopes(10)
    with tempfile.TemporaryDirectory() as folder:
        if shutil.which("Rscript"):
            yield exact_fit(Path(folder), 10_000)
        path = Path(folder) / "rows.csv"
        pl.DataFrame(simulate(LOGIT, 100_000, 10)).write_csv(path)
        ours, peak = fast_from_arrays(100_000)
        name = "fast, 100,000 logit groups of 10, from arrays"
        if shutil.which("Rscript"):
            done = subprocess.run(["Rscript", "-", path], input=LME4, capture_output=True, text=True, check=True)
            yield Row(name, ours, "lme4, one 25-node deviance", float(done.stdout), 5, peak)
        else:
            yield Row(name, ours, peak_megabytes=peak)
        ours, peak = fast_from_arrays(1_000_000)
        yield Row("fast, 1,000,000 logit groups of 10, from arrays", ours, peak_megabytes=peak)
        words = ["--family", "binomial", "--sd", 1.5, "--fast", "--format", "csv", "--jobs", 1]
        ours, peak = command("derive", "groups", path, *words)
        yield Row("derive groups --fast, 100,000 logit groups of 10, from a file", ours, peak_megabytes=peak)


if __name__ == "__main__":
    import resource

    arrays = simulate(LOGIT, int(sys.argv[1]), 10)
    elapsed = seconds(lambda: derive.predict_groups(arrays, **LOGIT, fast=True, jobs=1, progress=False))
    print(elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
