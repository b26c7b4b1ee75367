"""A chapter rendered and a posterior reported, as commands, beside merely importing SymPy."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, command

PEER = "import sympy"
QUESTIONS = [
    "mean(x) | .4f",
    "sd(x) | .3f",
    "median(x) | .4f",
    "mode(x) | .4f",
    "x | interval | lower | .3f",
    "quantile(x, {p}) | .3f",
    "P(x < {a}) | percent",
    "P(x > {b}) | .4f",
    "P({a} < x < {b}) | .4f",
    "pdf(x, {a}) | .3g",
]


def model(rng: random.Random, kind: int) -> str:
    u, v, n = round(rng.uniform(0.1, 0.9), 2), round(rng.uniform(0.3, 1.5), 2), rng.randrange(10, 60)
    return [
        f"theta ~ Normal(-{u}, sd={v}); x = exp(theta)",
        f"x ~ Normal(0, var={v}); y ~ Bernoulli(Phi(x + {u})); observe y = 1",
        f"x ~ {u}*Normal(-3, sd={v}) + (1 - {u})*Normal(2, sd=1)",
        f"x ~ Beta(2, 3); y ~ Binomial({n}, x); observe y = {rng.randrange(2, n)}",
        f"x ~ Normal(0, sd={v}); y ~ Binomial({n}, expit(x - {u})); observe y = {rng.randrange(2, n)}",
    ][kind % 5]


def chapter(numbers: int, rng: random.Random, steps: bool = False) -> str:
    """Ten different numbers from each model, so that none is a repeat."""
    sections = []
    for kind in range(numbers // len(QUESTIONS)):
        values = {name: round(rng.uniform(low, low + 0.3), 3) for name, low in (("a", 0.1), ("b", 0.5), ("p", 0.6))}
        prose = "".join(f"A line of the chapter, and {{{{ {each.format(**values)} }}}}.\n" for each in QUESTIONS)
        sections.append(f"```derive\n{model(rng, kind)}\n```\n\n{prose}\n" + "{{ mean(x) | steps }}\n\n" * steps)
    return "".join(sections)


def run() -> Iterator[Row]:
    rng = random.Random(5)
    peer = command("python", "-c", PEER, repeats=5)[0]
    with tempfile.TemporaryDirectory() as name:
        source, output = Path(name) / "chapter.md", Path(name) / "out.md"

        def rendered(text: str, repeats: int = 3) -> tuple[float, float]:
            source.write_text(text)
            return command("derive", "render", source, "-o", output, repeats=repeats)

        short, peak = rendered(chapter(200, rng))
        yield Row("derive render, 200 numbers from 20 models", short, PEER, peer, 0.1, peak)
        time, peak = rendered(chapter(200, rng, steps=True))
        yield Row("derive render, 200 numbers and 20 derivations", time, PEER, peer, 0.1, peak)
        time, peak = rendered(chapter(2000, rng), repeats=1)
        yield Row("derive render, 2,000 numbers from 200 models", time, "ten times the 200", 10 * short, 0.9, peak)
        words = "derive", "report", "-e", model(rng, 2), "--effect", "x", "--benefit", "below", "--null", "0"
        time, peak = command(*words)
        yield Row("derive report, two modes, as text", time, PEER, peer, peak_megabytes=peak)
        time, peak = command(*words, "-o", Path(name) / "report.html")
        yield Row("derive report, two modes, as HTML with its figure", time, PEER, peer, peak_megabytes=peak)
