"""What a book's table of distributions says of each family."""

from collections.abc import Callable
from typing import NamedTuple

from derive.families import FAMILIES
from derive.families.family import Family
from derive.rules.samples import variance_of
from derive.rules.textbook.figures import figure
from derive.terms.arithmetic import folded, is_call, is_number, product
from derive.terms.core import PI, Call, Term, Value, as_term
from derive.terms.functions import Phi_inv, beta, exp, gamma, log, logit, tan

Formula = Callable[..., Value]


class Facts(NamedTuple):
    """`letters` has the names wished for each parameter. A formula holds where its `needs` are positive."""

    noun: str
    family: Family
    keys: tuple[str, ...]
    letters: tuple[str, ...]
    mean: Formula | None = None
    var: Formula | None = None
    mode: Formula | None = None
    quantile: Formula | None = None  # its first argument is the level
    density: Formula | None = None  # where a book writes it otherwise than the family does
    needs: dict[str, Callable[..., list[Term]]] = {}  # noqa: RUF012


def choose(n: Value, k: Value) -> Term:
    return Call("choose", n, k)


def factorial(k: Value) -> Term:
    return Call("factorial", k)


_SHAPE_AND_RATE = "a alpha a₀", "b beta b₀"
_PLACE_AND_SCALE = "m mu m₀", "s sigma s₀"


def _rest(p: Term) -> Term:
    """1 - p, which is c/(b + c) if p is b/(b + c)."""
    if is_call(p, "/") and is_call(whole := p.parts[1], "+") and whole.parts[0] is p.parts[0] and not whole.parts[2:]:
        return whole.parts[1] / whole
    return 1 - p


FACTS = {
    "Normal": Facts(
        "normal",
        FAMILIES["Normal"],
        ("", "sd"),
        _PLACE_AND_SCALE,
        mean=lambda m, s: m,
        var=lambda m, s: variance_of(s),
        mode=lambda m, s: m,
        quantile=lambda p, m, s: m + s * Phi_inv(p),
    ),
    "LogNormal": Facts(
        "lognormal",
        FAMILIES["LogNormal"],
        ("", "sd"),
        _PLACE_AND_SCALE,
        mean=lambda m, s: exp(m + variance_of(s) / 2),
        var=lambda m, s: (exp(variance_of(s)) - 1) * exp(2 * m + variance_of(s)),
        mode=lambda m, s: exp(m - variance_of(s)),
        quantile=lambda p, m, s: exp(m + s * Phi_inv(p)),
    ),
    "Beta": Facts(
        "beta",
        FAMILIES["Beta"],
        ("", ""),
        _SHAPE_AND_RATE,
        mean=lambda a, b: a / (a + b),
        var=lambda a, b: a * b / ((a + b) ** 2 * (a + b + 1)),
        mode=lambda a, b: (a - 1) / (a + b - 2),
        needs={"mode": lambda a, b: [a - 1, b - 1]},
    ),
    "Gamma": Facts(
        "gamma",
        FAMILIES["Gamma"],
        ("", "rate"),
        _SHAPE_AND_RATE,
        mean=lambda a, b: a / b,
        var=lambda a, b: a / b**2,
        mode=lambda a, b: (a - 1) / b,
        needs={"mode": lambda a, b: [a - 1]},
    ),
    "InverseGamma": Facts(
        "inverse gamma",
        FAMILIES["InverseGamma"],
        ("", "scale"),
        _SHAPE_AND_RATE,
        mean=lambda a, b: b / (a - 1),
        var=lambda a, b: b**2 / ((a - 1) ** 2 * (a - 2)),
        mode=lambda a, b: b / (a + 1),
        needs={"mean": lambda a, b: [a - 1], "var": lambda a, b: [a - 2]},
    ),
    "Exponential": Facts(
        "exponential",
        FAMILIES["Exponential"],
        ("rate",),
        ("lambda r",),
        mean=lambda r: 1 / r,
        var=lambda r: 1 / r**2,
        quantile=lambda p, r: log(1 / (1 - p)) / r,
    ),
    "StudentT": Facts(
        "Student t",
        FAMILIES["StudentT"],
        ("", "loc", "scale"),
        ("nu d", *_PLACE_AND_SCALE),
        mean=lambda df, m, s: m,
        var=lambda df, m, s: s**2 * df / (df - 2),
        mode=lambda df, m, s: m,
        needs={"mean": lambda df, m, s: [df - 1], "var": lambda df, m, s: [df - 2]},
    ),
    "Cauchy": Facts(
        "Cauchy",
        FAMILIES["Cauchy"],
        ("", ""),
        _PLACE_AND_SCALE,
        quantile=lambda p, m, s: m + s * tan(PI * (p - as_term(1) / 2)),
    ),
    "Logistic": Facts(
        "logistic",
        FAMILIES["Logistic"],
        ("", ""),
        _PLACE_AND_SCALE,
        mean=lambda m, s: m,
        var=lambda m, s: PI**2 * s**2 / 3,
        quantile=lambda p, m, s: m + s * logit(p),
    ),
    "Uniform": Facts(
        "uniform",
        FAMILIES["Uniform"],
        ("", ""),
        ("a l", "b u"),
        mean=lambda a, b: (a + b) / 2,
        var=lambda a, b: (b - a) ** 2 / 12,
        quantile=lambda p, a, b: a + p * (b - a),
    ),
    "Weibull": Facts(
        "Weibull",
        FAMILIES["Weibull"],
        ("", "scale"),
        ("k a", "s lambda"),
        mean=lambda k, s: s * gamma(1 + 1 / k),
        var=lambda k, s: s**2 * (gamma(1 + 2 / k) - gamma(1 + 1 / k) ** 2),
        quantile=lambda p, k, s: s * log(1 / (1 - p)) ** (1 / k),
    ),
    "Pareto": Facts(
        "Pareto",
        FAMILIES["Pareto"],
        ("shape", "minimum"),
        ("a alpha", "m c"),
        mean=lambda a, m: a * m / (a - 1),
        var=lambda a, m: a * m**2 / ((a - 1) ** 2 * (a - 2)),
        quantile=lambda p, a, m: m * (1 / (1 - p)) ** (1 / a),
        needs={"mean": lambda a, m: [a - 1], "var": lambda a, m: [a - 2]},
    ),
    "Binomial": Facts(
        "binomial",
        FAMILIES["Binomial"],
        ("", ""),
        ("n m", "p q"),
        mean=lambda n, p: n * p,
        var=lambda n, p: product(n, p, 1 - p),
        density=lambda k, n, p: choose(n, k) * p**k * (1 - p) ** (n - k),
    ),
    "Poisson": Facts(
        "Poisson",
        FAMILIES["Poisson"],
        ("",),
        ("lambda r",),
        mean=lambda r: r,
        var=lambda r: r,
        density=lambda k, r: exp(-r) * r**k / factorial(k),
    ),
    "NegativeBinomial": Facts(
        "negative binomial",
        FAMILIES["NegativeBinomial"],
        ("", "p"),
        ("r a", "p q"),
        mean=lambda r, p: r * (1 - p) / p,
        var=lambda r, p: r * (1 - p) / p**2,
        density=lambda k, r, p: product(choose(r + k - 1, k), p**r, _rest(p) ** k),
    ),
    "Geometric": Facts(
        "geometric",
        FAMILIES["Geometric"],
        ("", "start"),
        ("p q", ""),
        mean=lambda p, start: 1 / p if is_number(start, 1) else (1 - p) / p,
        var=lambda p, start: (1 - p) / p**2,
        density=lambda k, p, start: product(p, folded(_rest(p) ** folded(k - start), figure)),
    ),
    "Hypergeometric": Facts(
        "hypergeometric",
        FAMILIES["Hypergeometric"],
        ("", "", ""),
        ("N M", "K m", "n r"),
        mean=lambda total, marked, n: n * marked / total,
        var=lambda total, marked, n: n * marked * (total - marked) * (total - n) / (total**2 * (total - 1)),
        density=lambda k, total, marked, n: choose(marked, k) * choose(total - marked, n - k) / choose(total, n),
        needs={"mean": lambda total, marked, n: [total], "var": lambda total, marked, n: [total - 1]},
    ),
    "BetaBinomial": Facts(
        "beta-binomial",
        FAMILIES["BetaBinomial"],
        ("", "", ""),
        ("n m", *_SHAPE_AND_RATE),
        mean=lambda n, a, b: n * a / (a + b),
        var=lambda n, a, b: n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1)),
        density=lambda k, n, a, b: (
            choose(n, k) * beta(k + 1, n - k + 1)
            if is_number(a, 1) and is_number(b, 1)
            else choose(n, k) * beta(a + k, b + n - k) / beta(a, b)
        ),
    ),
}
