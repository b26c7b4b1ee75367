"""What a book's table of distributions says of each family."""

from collections.abc import Callable
from typing import NamedTuple

from derive.families import FAMILIES
from derive.families.family import Family
from derive.rules.samples import family_of, variance_of
from derive.rules.textbook.figures import figure
from derive.rules.textbook.page import NotCovered, Page
from derive.terms.arithmetic import folded, is_call, is_number, product, substituted
from derive.terms.core import PI, Call, Number, Term, Value, X, as_term
from derive.terms.functions import Phi, Phi_inv, beta, exp, gamma, log, logit, sqrt, tan
from derive.terms.notation import Law, Running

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
        quantile=lambda p, k, s: s * (-log(1 - p)) ** (1 / k),
    ),
    "Pareto": Facts(
        "Pareto",
        FAMILIES["Pareto"],
        ("shape", "minimum"),
        ("a alpha", "m c"),
        mean=lambda a, m: a * m / (a - 1),
        var=lambda a, m: a * m**2 / ((a - 1) ** 2 * (a - 2)),
        quantile=lambda p, a, m: m / (1 - p) ** (1 / a),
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
        density=lambda k, r, p: product(choose(r + k - 1, k), p**r, (1 - p) ** k),
    ),
    "BetaBinomial": Facts(
        "beta-binomial",
        FAMILIES["BetaBinomial"],
        ("", "", ""),
        ("n m", *_SHAPE_AND_RATE),
        mean=lambda n, a, b: n * a / (a + b),
        var=lambda n, a, b: n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1)),
        density=lambda k, n, a, b: choose(n, k) * beta(a + k, b + n - k) / beta(a, b),
    ),
}


def formula(family: Family, term: Value, arguments: tuple[Term, ...], at: Term = X) -> Term:
    """One of a family's formulas, for these arguments."""
    return substituted(as_term(term), {X: at, **dict(zip(family.parameters, arguments, strict=True))})


class Known(NamedTuple):
    """A member of a family, with its parameters in the family's own order. `alias` is a better name for it."""

    name: str
    parameters: tuple[Term, ...]
    alias: Law | None = None

    @property
    def facts(self) -> Facts:
        return FACTS[self.name]

    @property
    def a_noun(self) -> str:
        if self.alias and self.alias.name == "Bernoulli":
            return "a Bernoulli"
        return ("an " if self.facts.noun[0] in "ei" else "a ") + self.facts.noun

    @property
    def lattice(self) -> bool:
        return self.facts.family.form.lattice

    @property
    def law(self) -> Law:
        arguments = []
        for key, value in zip(self.facts.keys, self.parameters, strict=True):
            if key == "sd" and is_call(value, "sqrt"):
                key, value = "var", value.parts[0]
            elif key == "rate" and is_call(value, "/") and is_number(value.parts[0], 1):
                key, value = "scale", value.parts[1]
            arguments.append((key, value))
        return self.alias or Law(self.name, *arguments)

    def _formula(self, term: Value, at: Term = X) -> Term:
        return folded(formula(self.facts.family, term, self.parameters, at), figure)

    @property
    def support(self) -> tuple[Term, Term]:
        form = self.facts.family.form
        return self._formula(form.lower), self._formula(form.upper)

    def density(self, at: Term) -> Term:
        if self.name == "Binomial" and is_number(self.parameters[0], 1) and isinstance(at, Number):
            return self.parameters[1] if at.value else 1 - self.parameters[1]
        if self.facts.density:
            return as_term(self.facts.density(at, *self.parameters))
        return self._formula(self.facts.family.form.density, at)

    def tail(self, at: Term, upper: bool) -> Term:
        """Inside the support."""
        if not (tails := self.facts.family.form.tails):
            raise NotCovered
        if self.name == "Normal" and not (is_number(self.parameters[0], 0) and is_number(self.parameters[1], 1)):
            edge = value if isinstance(value := folded(at, figure), Number) else at
            below = Phi((edge - self.parameters[0]) / self.parameters[1])
            return 1 - below if upper else below
        if upper and self.name in ("Normal", "LogNormal", "Beta"):
            return 1 - self._formula(tails[0], at)
        return self._formula(tails[upper], at)

    def quoted(self, page: Page, what: str, *first: Term) -> Term:
        """The table's mean, var, mode or quantile."""
        if not (entry := getattr(self.facts, what)):
            raise NotCovered
        if needs := self.facts.needs.get(what):
            page.require(*needs(*self.parameters))
        return folded(as_term(entry(*first, *self.parameters)), figure)

    def running(self, name: str) -> Running:
        """A variable over its support, to be tested where the mass is."""
        mean, var, near = self.facts.mean, self.facts.var, None
        if mean and var:
            near = as_term(mean(*self.parameters)), sqrt(var(*self.parameters))
        return Running(name, *self.support, self.lattice, near)


def lettered(page: Page, name: str, arguments: tuple[Term, ...], mark: str = "", *own: str) -> Known:
    """The family with a letter for each parameter. `own` are letters to prefer, and `mark` a subscript for all."""
    if name not in FACTS or any(term.random for term in arguments):
        raise NotCovered
    parameters = []
    for key, wishes, value in zip(FACTS[name].keys, own or FACTS[name].letters, arguments, strict=True):
        parameters.append(
            parameter(page, key, value, *(wish.rstrip("₀") + mark if mark else wish for wish in wishes.split()))
        )
    return Known(name, tuple(parameters))


def parameter(page: Page, key: str, value: Term, *wishes: str) -> Term:
    """A variance or a scale gets the letter, if it is what was given."""
    if key == "sd" and not is_call(variance := variance_of(value), "^"):
        return sqrt(page.letter(variance, *(stem + wishes[0][1:] for stem in "vuw")))
    if key == "rate" and is_call(value, "/") and is_number(value.parts[0], 1):
        return 1 / page.letter(value.parts[1], "s", "c")
    return page.letter(value, *wishes)


def declared(page: Page, x: Term) -> tuple[str, tuple[Term, ...]]:
    return family_of(page.model.declarations[x].law)
