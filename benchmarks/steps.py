"""Derivations from standard courses, each printed and checked step by step by `derive solve --steps`."""

from collections.abc import Iterator

from benchmarks.harness import Row, command

DERIVATIONS = {
    "a diagnostic test": "D ~ Bernoulli(0.005); T ~ Bernoulli(0.97*D + 0.02*(1 - D)); P(D = 1 | T = 1)",
    "a count's prediction": "r ~ Gamma(2, rate=1); y ~ Poisson(r); observe y = [3, 1, 4]; z ~ Poisson(r); P(z = 0)",
    "a normal interval": "m ~ Normal(170, sd=10); y ~ Normal(m, sd=7); observe y = [172, 168]; interval(m, 0.95)",
    "a geometric's variance in symbols": "symbol 0 < p < 1; X ~ Geometric(p, start=1); var(X)",
    "a negative binomial's mean in symbols": "symbol r > 0; symbol 0 < p < 1; X ~ NegativeBinomial(r, p=p); mean(X)",
    "the square of a normal": "Z ~ Normal(0, 1); distribution(Z^2)",
    "a gap between two uniforms": "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); mean(abs(X - Y))",
    "a Poisson's generating function in symbols": "symbol l > 0; symbol t; X ~ Poisson(l); mean(exp(t*X))",
    "a Student interval": (
        "m ~ Density(1); v ~ Density(1/v, lower=0); y ~ Normal(m, var=v); observe y = [4.1, 5.3, 4.8, 6]\n"
        "interval(m, 0.95)"
    ),
}


def run() -> Iterator[Row]:
    for name, text in DERIVATIONS.items():
        sympy = command("python", "-c", "import sympy", repeats=5)[0]  # beside each, as the machine's pace drifts
        ours, peak = command("derive", "solve", "--steps", "-e", text, repeats=5)
        yield Row(f"The checked steps of {name}", ours, "import sympy", sympy, 1 / 2, peak)
