"""Several unknowns, to 15 proven digits: beside `dblquad`, and from the command line beside `import sympy`."""

import json
import math
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import derive
from benchmarks.harness import Row, command, seconds, solving

SCHOOLS = """
mu ~ Normal(0, sd=5); tau ~ HalfCauchy(5)
theta[j] ~ Normal(mu, sd=tau) for j in 1:len(se)
y[j] ~ Normal(theta[j], sd=se[j]) for j in 1:len(se)
observe y
mean(mu); sd(mu); mean(tau); sd(tau); mean(theta[j]) for j in 1:8; sd(theta[j]) for j in 1:8
"""
REGRESSION = """
b[k] ~ Density(1) for k in 1:9; sigma ~ Density(1, lower=0)
y[i] ~ Normal(sum(X[i, k]*b[k] for k in 1:9), sd=sigma) for i in 1:len(X)
observe y
mean(b[k]) for k in 1:9; sd(b[k]) for k in 1:9; mean(sigma); sd(sigma)
"""


LOGISTIC = {
    "the bioassay under a flat prior": ([-0.86, -0.3, -0.05, 0.73], 5, [0, 1, 3, 5], None),
    "six doses under normal priors": ([0.2, 0.7, 1.1, 1.6, 2.3, 3.0], 20, [2, 5, 7, 12, 15, 19], 5),
    "40 single trials under normal priors": (
        [k / 10 - 2 for k in range(40)],
        1,
        [int(k * 7 % 11 < k / 4) for k in range(40)],
        2.5,
    ),
}


def logistic(doses: list[float], trials: int, counts: list[int], sd: float | None) -> tuple[float, float]:
    """Our time and dblquad's for the slope's mean. It is given the peak's height, and a box that holds the mass."""
    from scipy.integrate import dblquad

    prior = f"Normal(0, sd={sd})" if sd else "Density(1)"
    model = f"""x = {[round(x, 2) for x in doses]}; a ~ {prior}; b ~ {prior}
    y[i] ~ Binomial({trials}, expit(a + b*x[i])) for i in 1:len(x); observe y = {counts}"""

    def log_density(a: float, b: float) -> float:
        total = -(a * a + b * b) / (2 * sd * sd) if sd else 0
        for x, y in zip(doses, counts, strict=True):
            z = a + b * x
            total += y * z - trials * (max(z, 0) + math.log1p(math.exp(-abs(z))))
        return total

    a, b, a_sd, b_sd = map(float, derive.solve(f"{model}; mean(a); mean(b); sd(a); sd(b)"))
    top, reach = log_density(a, b), 10 if sd else 25  # a flat prior leaves long tails

    def theirs() -> float:
        box = a - reach * a_sd, a + reach * a_sd, b - reach * b_sd, b + reach * b_sd
        mass, first = (
            dblquad(lambda b, a, k=k: b**k * math.exp(log_density(a, b) - top), *box, epsabs=1e-10, epsrel=1e-10)[0]
            for k in (0, 1)
        )
        return float(first / mass)

    assert math.isclose(theirs(), b, rel_tol=1e-8)
    return solving(f"{model}; mean(b)", 15), seconds(theirs)


def run() -> Iterator[Row]:
    for name, case in LOGISTIC.items():
        ours, theirs = logistic(*case)
        yield Row(f"A logistic slope's mean, {name}", ours, "dblquad at 1e-10", theirs, 2)
    generator = random.Random(1)
    design = [[1, *(generator.randint(0, 7) for _ in range(8))] for _ in range(1330)]
    responses = [round(sum(row) / 9 + generator.gauss(0, 2), 1) for row in design]
    schools = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
    sympy = command("python", "-c", "import sympy", repeats=5)[0]
    for name, text, data, target in (
        ("eight schools", SCHOOLS, schools, 1 / 2),
        ("a regression of 1,330 rows and 10 unknowns", REGRESSION, {"X": design, "y": responses}, 1 / 10),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            (file := Path(scratch) / "data.json").write_text(json.dumps(data))
            ours, peak = command("derive", "solve", "-e", text, "--data", file, repeats=5)
        yield Row(f"Every mean and sd of {name}", ours, "import sympy", sympy, target, peak)
