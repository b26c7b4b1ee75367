"""Tables of upper tail probabilities at 25 digits, beside unverified `mpmath.quad` of the density on the same rows.

There is one for each continuous family whose density is not a polynomial. The peer is timed on every 25th row, and its
time is scaled up. Both sides use one core, and are timed by it.
"""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import mpmath as mp

from benchmarks.harness import Row, geometric_mean
from derive.tables.tabulate import tabulate

ROWS, DIGITS, EVERY = 200, 25, 25
TARGET = 10
Density = Callable[[mp.mpf], mp.mpf]


class Table(NamedTuple):
    """`density` takes the parameters, so that the peer works out its constant once. x is drawn from `points`."""

    ranges: dict[str, tuple[float, float]]
    points: tuple[float, float]
    density: Callable[..., Density]
    end: mp.mpf = mp.inf
    rows: int = ROWS


def times(constant: mp.mpf, kernel: Density) -> Density:
    return lambda t: constant * kernel(t)


def student(n: mp.mpf, s: mp.mpf = 1) -> Density:
    return times(1 / (s * mp.sqrt(n) * mp.beta(n / 2, 0.5)), lambda t: (1 + (t / s) ** 2 / n) ** (-(n + 1) / 2))


def gamma(a: mp.mpf, r: mp.mpf) -> Density:
    return times(r**a / mp.gamma(a), lambda t: t ** (a - 1) * mp.exp(-r * t))


def inverse_gamma(a: mp.mpf, s: mp.mpf) -> Density:
    return times(s**a / mp.gamma(a), lambda t: t ** (-a - 1) * mp.exp(-s / t))


def odds(a: mp.mpf, b: mp.mpf, r: mp.mpf = 1) -> Density:
    return times(r**a / mp.beta(a, b), lambda t: t ** (a - 1) * (1 + r * t) ** (-a - b))


def beta(a: mp.mpf, b: mp.mpf) -> Density:
    return times(1 / mp.beta(a, b), lambda t: t ** (a - 1) * (1 - t) ** (b - 1))


def noncentral_t(n: mp.mpf, d: mp.mpf) -> Density:
    def kernel(t: mp.mpf) -> mp.mpf:
        y = d * t / mp.sqrt(n + t * t)
        return (1 + t * t / n) ** (-(n + 1) / 2) * mp.exp(y * y / 4) * mp.pcfd(-n - 1, -y)

    return times(mp.gamma(n + 1) * mp.exp(-d * d / 2) / (mp.sqrt(mp.pi * n * 2 ** (n - 1)) * mp.gamma(n / 2)), kernel)


def tilted(central: Density, ncp: mp.mpf, tilt: Density) -> Density:
    return times(mp.exp(-ncp / 2), lambda t: central(t) * tilt(t))


def range_of_three(n: mp.mpf) -> Density:
    """For three groups the innermost integral is an error function, which spares the peer a triple one."""

    def kernel(q: mp.mpf) -> mp.mpf:
        return mp.quad(lambda s: s**n * mp.exp(-(n / 2 + q * q / 4) * s * s) * mp.erf(q * s / mp.sqrt(12)), [0, mp.inf])

    return times(6 * (n / 2) ** (n / 2) / (mp.sqrt(mp.pi) * mp.gamma(n / 2)), kernel)


def gev(m: mp.mpf, s: mp.mpf, k: mp.mpf) -> Density:
    return lambda t: (u := (1 + k * (t - m) / s) ** (-1 / k)) ** (k + 1) * mp.exp(-u) / s


PLACE, SIZE, SHAPE, NCP, XI = (-1, 1), (0.5, 3), (1.5, 20), (0.5, 10), (0.05, 0.5)
LINE, RIGHT, UNIT = (-4, 8), (1.1, 8), (0.05, 0.95)
SHIFTED, SHAPES = {"m": PLACE, "s": SIZE}, {"a": SHAPE, "b": SHAPE}
TABLES = {
    "Normal(m, sd=s)": Table(SHIFTED, LINE, lambda m, s: lambda t: mp.npdf(t, m, s)),
    "StudentT(n)": Table({"n": SHAPE}, LINE, student),
    "Cauchy(m, s)": Table(SHIFTED, LINE, lambda m, s: times(s / mp.pi, lambda t: 1 / (s * s + (t - m) ** 2))),
    "Laplace(m, s)": Table(SHIFTED, RIGHT, lambda m, s: lambda t: mp.exp(-abs(t - m) / s) / (2 * s)),
    "Logistic(m, s)": Table(SHIFTED, LINE, lambda m, s: lambda t: (e := mp.exp((m - t) / s)) / (s * (1 + e) ** 2)),
    "SkewNormal(0, 1, k)": Table({"k": (-3, 3)}, (-3, 3), lambda k: lambda t: 2 * mp.npdf(t) * mp.ncdf(k * t)),
    "LogNormal(m, sd=s)": Table(SHIFTED, RIGHT, lambda m, s: lambda t: mp.npdf(mp.log(t), m, s) / t),
    "Gamma(a, rate=r)": Table({"a": SHAPE, "r": SIZE}, RIGHT, gamma),
    "ChiSquared(n)": Table({"n": SHAPE}, RIGHT, lambda n: gamma(n / 2, 0.5)),
    "InverseGamma(a, scale=s)": Table({"a": SHAPE, "s": SHAPE}, RIGHT, inverse_gamma),
    "ScaledInverseChiSquared(n, s2=s)": Table(
        {"n": SHAPE, "s": SIZE}, RIGHT, lambda n, s: inverse_gamma(n / 2, n * s / 2)
    ),
    "Exponential(rate=r)": Table({"r": SIZE}, RIGHT, lambda r: lambda t: r * mp.exp(-r * t)),
    "Weibull(k, scale=1)": Table({"k": (0.5, 2)}, RIGHT, lambda k: lambda t: k * (u := t**k) / t * mp.exp(-u)),
    "Pareto(shape=a, minimum=1)": Table({"a": SHAPE}, RIGHT, lambda a: lambda t: a * t ** (-a - 1)),
    "LogLogistic(shape=a, scale=1)": Table({"a": SHAPE}, RIGHT, lambda a: lambda t: a * (u := t**a) / t / (1 + u) ** 2),
    "InverseGaussian(m, l)": Table(
        {"m": SIZE, "l": SIZE},
        RIGHT,
        lambda m, l: times(mp.sqrt(l / (2 * mp.pi)), lambda t: t**-1.5 * mp.exp(-l * (t / m - 1) ** 2 / (2 * t))),
    ),
    "Rayleigh(s)": Table({"s": SIZE}, RIGHT, lambda s: lambda t: t / s**2 * mp.exp(-((t / s) ** 2) / 2)),
    "Rice(n, 1)": Table(
        {"n": SIZE}, RIGHT, lambda n: lambda t: t * mp.exp(-(t * t + n * n) / 2) * mp.besseli(0, t * n)
    ),
    "BetaPrime(a, b)": Table(SHAPES, RIGHT, odds),
    "HalfNormal(sd=s)": Table({"s": SIZE}, RIGHT, lambda s: lambda t: 2 * mp.npdf(t, 0, s)),
    "HalfCauchy(s)": Table({"s": SIZE}, RIGHT, lambda s: times(2 * s / mp.pi, lambda t: 1 / (s * s + t * t))),
    "HalfStudentT(n, s)": Table({"n": SHAPE, "s": SIZE}, RIGHT, lambda n, s: times(2, student(n, s))),
    "F(a, b)": Table(SHAPES, RIGHT, lambda a, b: odds(a / 2, b / 2, a / b)),
    "NoncentralT(n, d)": Table({"n": SHAPE, "d": (-1, 4)}, LINE, noncentral_t),
    "NoncentralChiSquared(n, l)": Table(
        {"n": SHAPE, "l": NCP},
        (1, 40),
        lambda n, l: tilted(gamma(n / 2, 0.5), l, lambda t: mp.hyp0f1(n / 2, l * t / 4)),
    ),
    "NoncentralF(a, b, l)": Table(
        SHAPES | {"l": NCP},
        RIGHT,
        lambda a, b, l: tilted(
            odds(a / 2, b / 2, a / b), l, lambda t: mp.hyp1f1((a + b) / 2, a / 2, l * a * t / (2 * (b + a * t)))
        ),
    ),
    "NoncentralBeta(a, b, l)": Table(
        SHAPES | {"l": NCP}, UNIT, lambda a, b, l: tilted(beta(a, b), l, lambda t: mp.hyp1f1(a + b, a, l * t / 2)), 1
    ),
    "StudentizedRange(3, n)": Table({"n": (5, 20)}, RIGHT, range_of_three, rows=EVERY),
    "Gumbel(m, s)": Table(SHIFTED, LINE, lambda m, s: lambda t: (u := mp.exp((m - t) / s)) * mp.exp(-u) / s),
    "GEV(m, s, xi=k)": Table(SHIFTED | {"k": XI}, RIGHT, gev),
    "GeneralizedPareto(0, s, xi=k)": Table(
        {"s": SIZE, "k": XI}, RIGHT, lambda s, k: lambda t: (1 + k * t / s) ** (-1 / k - 1) / s
    ),
    "Beta(a, b)": Table(SHAPES, UNIT, beta, 1),
    "VonMises(0, k)": Table(
        {"k": NCP}, (-3, 3), lambda k: times(1 / (2 * mp.pi * mp.besseli(0, k)), lambda t: mp.exp(k * mp.cos(t))), mp.pi
    ),
}


def processor_time(work: Callable[[], list[mp.mpf]]) -> tuple[float, list[mp.mpf]]:
    start = time.process_time()
    values = work()
    return time.process_time() - start, values


def both_times(law: str, table: Table, rows: int, generator: random.Random) -> tuple[float, float]:
    """On fresh rows, since mpmath keeps the nodes of an interval that it has met."""
    ranges = table.ranges | {"x": table.points}
    columns = {key: [f"{generator.uniform(*ends):.4f}" for _ in range(rows)] for key, ends in ranges.items()}

    def ours() -> list[mp.mpf]:
        found = tabulate(f"v ~ {law}; P(v > x)", columns, digits=DIGITS, jobs=1, progress=False)
        if set(found["status"]) != {"proven"}:
            raise RuntimeError(f"a row of {law} was not proven")
        return list(found["P(v > x)"])

    def theirs() -> list[mp.mpf]:
        with mp.workdps(DIGITS):
            chosen = ([mp.mpf(cell) for cell in row] for row in list(zip(*columns.values(), strict=True))[::EVERY])
            return [mp.quad(table.density(*parameters), [x, table.end]) for *parameters, x in chosen]

    (own, values), (peer, checks) = processor_time(ours), processor_time(theirs)
    if not all(mp.almosteq(mp.mpf(a), b, 1e-6, 1e-20) for a, b in zip(values[::EVERY], checks, strict=True)):
        raise RuntimeError(f"the peer does not compute the same tails of {law}")
    return own, peer * rows / len(checks)


def measured(law: str, table: Table) -> Row:
    """The mean of as many turns as fit in a second, or of one."""
    generator, turns = random.Random(law), list[tuple[float, float]]()
    both_times(law, table, 1, generator)  # loads the family, and the peer's nodes
    start = time.process_time()
    while time.process_time() < start + 1:
        turns.append(both_times(law, table, table.rows, generator))
    own, peer = map(statistics.fmean, zip(*turns, strict=True))
    return Row(f"{table.rows} tails at {DIGITS} digits: {law}", own, "mpmath.quad", peer, TARGET)


def run() -> Iterator[Row]:
    rows = []
    for law, table in TABLES.items():
        rows.append(measured(law, table))
        yield rows[-1]
    yield geometric_mean(f"Tails at {DIGITS} digits", rows)
