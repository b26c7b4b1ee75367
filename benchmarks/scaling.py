"""How time grows with the digits and with the size of a model, and what the command line adds."""

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Row, command, seconds, solving
from benchmarks.posteriors import MODELS, Careful, mp

PROBIT = "b ~ Normal(0, var=1.7); y ~ Bernoulli(Phi(b - 0.3)); observe y = 1"
LOGIT, *_FOR_MPMATH = MODELS["logit"]
# Each question, and the same work in mpmath if it has any.
BY_DIGITS: dict[str, tuple[str, str | None]] = {
    "Closed form (probit mean)": (f"{PROBIT}; mean(b)", None),
    "Root (probit mode)": (f"{PROBIT}; mode(b)", None),
    "Integral (logit mean)": (f"{LOGIT}; mean(x)", "mean"),
    "Quantile (logit)": (f"{LOGIT}; quantile(x, 0.975)", "quantile"),
}


def _numbers(count: int) -> list[str]:
    generator = random.Random(count)
    return [f"{generator.gauss(1, 2):.4f}" for _ in range(count)]


BY_SIZE: dict[str, tuple[int, Callable[[int], str]]] = {
    "normal observations": (
        1000,
        lambda n: f"m ~ Normal(0, sd=9); y ~ Normal(m, sd=2); observe y = [{', '.join(_numbers(n))}]; mean(m)",
    ),
    "logit rows": (
        1000,
        lambda n: (
            "b ~ Normal(0, 1)\n"
            + "".join(f"y{i} ~ Bernoulli(expit(b + {x})); observe y{i} = {i % 2}\n" for i, x in enumerate(_numbers(n)))
            + "mean(b)"
        ),
    ),
    "atoms": (1000, lambda n: f"x ~ Atoms({{{', '.join(f'{x}: 1/{n}' for x in _numbers(n))}}}); mean(x); median(x)"),
    "mixture components": (
        20,
        lambda n: f"x ~ {' + '.join(f'1/{n}*Normal({x}, sd=1)' for x in _numbers(n))}; P(x > 0)",
    ),
}


def _by_mpmath(method: str, digits: int, repeats: int) -> float:
    with mp.workdps(digits + 5):
        return seconds(lambda: getattr(Careful(*_FOR_MPMATH), method)(), repeats)


def run() -> Iterator[Row]:
    sympy = command("python", "-c", "import sympy", repeats=7)[0]
    ours, peak = command("derive", "solve", "-e", f"{PROBIT}; mean(b)", repeats=7)
    yield Row("A small `derive solve`", ours, "import sympy", sympy, 1 / 2, peak)
    ours, peak = command("derive", "--help", repeats=7)
    yield Row("`derive --help`", ours, "import sympy", sympy, None, peak)
    for name, (text, method) in BY_DIGITS.items():
        for digits in (15, 50, 300, 1000):
            repeats = 3 if digits < 300 else 1
            # At 1,000 digits mpmath takes many minutes.
            theirs = _by_mpmath(method, digits, repeats) if method and digits < 1000 else None
            yield Row(f"{name}, {digits} digits", solving(text, digits, repeats), "mpmath" * bool(theirs), theirs)
    for digits in (15, 50, 300, 1000):
        ours, peak = command("derive", "solve", "-e", f"{LOGIT}; mean(x)", "--digits", digits)
        yield Row(f"`derive solve`, logit mean, {digits} digits", ours, "import sympy", sympy, None, peak)
    for name, (size, model) in BY_SIZE.items():
        small, large = (solving(model(n), 15, 1) for n in (size, 10 * size))
        yield Row(f"{10 * size:,} {name}", large, f"10 × our time for {size:,}", 10 * small)
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch) / "rows.txt").write_text(BY_SIZE["logit rows"][1](10_000))
        ours, peak = command("derive", "solve", file)
        yield Row("`derive solve`, 10,000 separately declared logit rows", ours, "the limit", 5, 1, peak)
