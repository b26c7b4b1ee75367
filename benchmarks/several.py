"""Models with several unknowns, from the command line to 15 proven digits, beside the time of `import sympy`."""

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, command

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


def run() -> Iterator[Row]:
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
