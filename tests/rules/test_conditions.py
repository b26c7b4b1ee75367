"""A formula is right wherever its conditions hold, and they come from the rules: no test point is used here."""

import pytest
from engine.truth import Phi, R, answer, mp
from flint import fmpq

import derive
from derive.rules.derivation import Deriver
from derive.terms import printing

SYMBOLS = "symbol a > 0; symbol c"
HEAVY = "t ~ InverseGamma(a, scale=1)"


def average(f, low, high):
    return mp.quad(f, mp.linspace(R(low), R(high), 5)) / (R(high) - R(low))


def formula(text):
    model = derive.parse(f"{SYMBOLS}; {text}")
    return Deriver(model).derive(model.asks[0].term)


def holds(found, value):
    at = dict.fromkeys("ac", fmpq(value) if isinstance(value, int) else value)
    return all(answer(f"P({printing.code(each)})", values=at).value == "1" for each in found.provided)


# The model; the truth as a function of its one symbol; values at which it must apply; and values at which it must not.
CASES = [
    # A pole in the range, or at its end
    ("x ~ Uniform(20, 30); mean(1/(x - c)^2)", lambda c: average(lambda x: (x - c) ** -2, 20, 30), [5, 4e4], [20, 25]),
    ("x ~ Uniform(20, 30); mean(1/(x - c))", lambda c: average(lambda x: 1 / (x - c), 20, 30), [-1e6, 40], [25, 30]),
    ("x ~ Uniform(0, 1); mean(1/(c*x - 1)^2)", lambda c: average(lambda x: (c * x - 1) ** -2, 0, 1), [-3], [1, 7]),
    ("x ~ Uniform(-1, 2); mean(x/(x^2 + c))", lambda c: average(lambda x: x / (x * x + c), -1, 2), [3], [0, -0.5]),
    ("x ~ Uniform(2, 3); mean(x^c)", lambda c: average(lambda x: x**c, 2, 3), [-7, 0.5], [-1]),
    ("x ~ Uniform(0, 1); mean(exp(c*x))", lambda c: mp.expm1(c) / c, [-300, 1e-9, 2], [0]),
    ("k ~ Binomial(1, 0.5); mean((k - c)/(k - c))", lambda c: 1, [-2, 0.5], [0, 1]),
    # The range of an inverse
    ("x ~ Normal(0, 1); P(Phi(x) < c/20)", lambda c: c / 20, [1e-9, 19], [-1, 21, 1e6]),
    ("x ~ Normal(0, 1); P(atan(x) < c)", lambda c: Phi(mp.tan(c)), [-1.5, 1.5], [-2, 4]),
    ("x ~ Normal(0, 1); P(x^2 < c - 50)", lambda c: mp.erf(mp.sqrt((c - 50) / 2)), [51], [49]),
    ("x ~ Exponential(rate=1); P(sqrt(x) < 20 - c)", lambda c: -mp.expm1(-((20 - c) ** 2)), [-5, 18], [21]),
    ("x ~ Exponential(rate=1); P(exp(sqrt(x)) > c)", lambda c: mp.exp(-(mp.log(c) ** 2)), [3], [0.5]),
    ("x ~ Exponential(rate=1); P(c^x < 2)", lambda c: 1 - mp.exp(-mp.log(2) / mp.log(c)), [9], [-1, 0.5, 1]),
    ("x ~ Normal(0, 1); pdf(Phi(x), c)", lambda c: 1, [0.3], [-1, 2]),
    ("x ~ Normal(0, 1); quantile(x, c)", lambda c: mp.sqrt(2) * mp.erfinv(2 * c - 1), [0.9], [0, 95]),
    # Means that are split, cancelled or dropped by symmetry
    (f"{HEAVY}; z ~ Normal(0, var=t); mean(z)", lambda a: 0, [0.51, 1e3], [0.45, 0.5]),
    (f"{HEAVY}; z ~ Normal(0, var=t); mean(z^3)", lambda a: 0, [1.6], [1.5]),
    (f"{HEAVY}; z ~ Uniform(-t, t); mean(z)", lambda a: 0, [1.1], [1]),
    (f"{HEAVY}; z ~ 0.5*Point(t) + 0.5*Point(-t); mean(z)", lambda a: 0, [1.1], [1]),
    (f"{HEAVY}; y ~ Poisson(t); z ~ Poisson(t); mean(y - z)", lambda a: 0, [1.1], [0.4]),
    ("x ~ StudentT(a); k ~ Atoms({-1: 0.5, 1: 0.5}); mean(k*x)", lambda a: 0, [1.1], [1]),
    ("x ~ StudentT(a); y ~ Normal(0, 1); mean(x*y)", lambda a: 0, [1.1], [1]),
    ("k ~ Poisson(2); y ~ Normal(0, var=k + c); var(y)", lambda c: 2 + c, [0.1], [0, -1]),
    # What SymPy cancels
    ("c/c", lambda c: 1, [-2, 1e-30], [0]),
    ("sqrt(c - 100)^2", lambda c: c - 100, [100, 1e9], [99]),
    ("0*log(c)", lambda c: 0, [2], [0, -1]),
    ("gamma(c + 1)/gamma(c)", lambda c: c, [2.5], [0, -3]),
    ("x ~ Normal(c, 1); mean(x)/mean(x)", lambda c: 1, [-1], [0]),
    ("x ~ Normal(0, 1); skewness(c*x)", lambda c: 0, [-1, 1], [0]),
    ("x ~ Uniform(c, c + 1); mean(sqrt(x)^2)", lambda c: c + 0.5, [0, 30], [-0.5]),
    # Powers
    ("k ~ Bernoulli(0.5); mean(k^c)", lambda c: 0.5, [2], [-1]),
    ("k ~ Binomial(2, 0.5); mean(c^k)", lambda c: (1 + c) ** 2 / 4, [-3, 0, 2], []),
    ("x ~ Uniform(-3, -2); mean((c*x)^(1/3))", lambda c: average(lambda x: mp.cbrt(c * x), -3, -2), [-2], [2]),
    # The model itself must make sense, even the parts that the question does not name
    ("x ~ Normal(0, sd=c - 40); var(x)", lambda c: (c - 40) ** 2, [41], [3, 40]),
    ("x ~ Density(1, lower=c, upper=50); mean(x)", lambda c: (c + 50) / 2, [-1e5, 49], [50, 60]),
    ("x ~ Density(c*exp(-x), lower=0); mean(x)", lambda c: 1, [2], [0, -1]),
    ("x ~ Density(x^-c, lower=1); y ~ Normal(3, 1); mean(y)", lambda c: 3, [1.1], [1]),
    ("x ~ Density((1 + x^2)^-c); mode(x)", lambda c: 0, [0.6], [0.5]),
    ("x ~ Uniform(0, 100); observe x > c; y ~ Normal(3, 1); mean(y)", lambda c: 3, [99], [100, 1e3]),
    ("p ~ Beta(1, 1); y ~ Binomial(20, p); observe y = c; mean(p)", lambda c: (c + 1) / 22, [0, 20], [-1, 21]),
    ("r ~ Gamma(2, rate=1); y ~ Exponential(rate=r); pdf(y, c)", lambda c: 2 / (1 + c) ** 3, [1e4], [-0.5]),
    ("t ~ Beta(1, 1); y ~ t*Point(30) + (1 - t)*Normal(0, 1); observe y = c; mean(t)", lambda c: R(1) / 3, [2], [30]),
    ("y ~ Density(abs(y)^-0.5, lower=-1, upper=1); observe y = c; evidence()", lambda c: 0.5, [0.25], [0, 2]),
    ("x ~ Uniform(-9, 9); P(x*(x - 2*c) <= c)", lambda c: mp.sqrt(c * c + c) / 9, [-2, 1], [-0.25]),
    ("x ~ Uniform(-3, -2); y ~ Exponential(rate=-c*x); mean(y)", lambda c: mp.log(1.5) / c, [2], [0, -2]),
    ("x ~ c*Point(1) + (1 - c)*Point(2); quantile(x, 1)", lambda c: 2, [0.5], [1]),
]


@pytest.mark.parametrize(("text", "truth", "inside", "outside"), CASES, ids=[case[0] for case in CASES])
def test_a_formula_applies_just_where_it_is_right(text, truth, inside, outside):
    found = formula(text)
    assert [value for value in inside + outside if holds(found, value)] == inside
    for value in inside:
        given = answer(printing.code(found.closed), values=dict.fromkeys("ac", value)).value
        assert mp.almosteq(R(given), truth(R(str(value))), 1e-18, 0)


@pytest.mark.parametrize(
    "text",
    [
        "x ~ Normal(c, 1); median(tan(x))",
        "x ~ Normal(c, 1); median(atan(1/x))",
        "x ~ Gamma(a, rate=1); y ~ Gamma(a + 1/2, rate=1); P((x - y)/(x - 1) > 0)",
        "x ~ Gamma(a, rate=1); y ~ Gamma(a + 1/2, rate=1); P((x - y)*(y - 1) > 0)",
        "x ~ 0.5*Point(0) + 0.5*Exponential(rate=a); quantile(x + 5*(x <= 0), 0.75)",
        "t ~ Beta(1, 1); y ~ t*Poisson(1) + (1 - t)*Normal(0, 1); observe y = c; mean(t)",
        "r ~ Gamma(2, rate=1); y ~ Poisson(r); pdf(y, a)",
        "t ~ Uniform(1, 2); y ~ StudentT(t, c); mean(y)",
    ],
)
def test_no_formula_is_given_where_the_nearest_rule_is_wrong(text):
    assert formula(text).closed is None


@pytest.mark.parametrize(
    "text",
    [
        "x ~ Normal(c, sd=a); observe x > 0; mean(sqrt(x)^2)",
        "x ~ Normal(0, 1); P(x > 0 and log(x) < c)",
        "x ~ Normal(0, 1); log(P(x < c))",
        "x ~ Gamma(a, rate=1); skewness(x)",
        "v ~ InverseGamma(3, scale=a); y ~ Normal(c, var=v); observe y = [1, 2]; mean(v)",
        "t ~ Gamma(a, rate=1); y ~ Normal(0, sd=1/t); mean(y*t)",
    ],
)
def test_no_condition_is_stated_that_always_holds(text):
    found = formula(text)
    assert found.closed is not None and not found.provided


def test_a_condition_that_another_implies_is_left_out():
    assert list(map(printing.code, formula(f"{HEAVY}; var(t)").provided)) == ["a > 2"]


def test_each_question_has_its_own_conditions():
    model = f"{SYMBOLS}; r ~ Gamma(a, rate=1); y ~ Exponential(rate=r); observe y > c"
    alone = [answer(f"{model}; {question}").to_dict()["provided"] for question in ("mean(1/r)", "mean(r)")]
    assert [result.to_dict()["provided"] for result in derive.solve(f"{model}; mean(1/r); mean(r)")] == alone
    assert alone[1] == ["c > 0"]


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("a ~ Gamma(2, rate=1); P(exp(sqrt(a)) > 0.5)", 1),
        ("x ~ Uniform(-3, -2); mean(1/x)", mp.log(R(2) / 3)),
        ("x ~ Uniform(0, 1); mean(1/(1 + x))", mp.log(2)),
        ("x ~ Gamma(2, rate=1); y ~ Gamma(3, rate=1); P((x - y)^2 > 0)", 1),
        ("t ~ Beta(1, 1); z ~ t*Uniform(0, 1) + (1 - t)*Uniform(1, 2); pdf(z, 1)", 0.5),
        ("k ~ Bernoulli(0.25); z ~ Uniform(k, k + 1); pdf(z, 1)", 0.75),
        ("t ~ Beta(1, 1); z ~ t*Uniform(0, 1) + (1 - t)*Uniform(1, 2); observe z = 1; evidence()", 0.75),
        ("k ~ Poisson(1); P(k < 3 - exp(-100))", 2.5 / mp.e),
        ("k ~ Poisson(1); P(k <= 3 - exp(-100))", 2.5 / mp.e),
    ],
)
def test_the_rules_alone_are_right_for_numbers_too(text, truth):
    model = derive.parse(text)
    closed = Deriver(model).derive(model.asks[0].term).closed
    assert mp.almosteq(R(answer(printing.code(closed)).value), truth, 1e-18)
