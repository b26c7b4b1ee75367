"""The planner against the general verifier, which shares none of its rules or bounds, and against mpmath."""

import random
from decimal import Decimal

import pytest
from engine.truth import assert_rounded, mp
from flint import fmpq

import derive
import verify
from derive.engine.answers import Asking
from derive.engine.planning import Lowered, Planned
from verify import Theorem

DIGITS = 20


def planned(model, ask, by_formula, values=None):
    """The planner's digits and proof, or None."""
    with verify.working_precision(160):
        found = Planned(Lowered(model, values or {}, by_formula), values or {}).answer(ask.term)
        return found and (digits(found.value), verify.enclosed(found.value)[1])


def general(model, ask, values=None):
    def attempt(exact):
        if not (found := digits(Asking(model, values or {}, verify.Methods(exact)).answer(ask.term).value)):
            raise verify.Undecided("too wide")
        return found

    return verify.settle(attempt, DIGITS + 2)[0]


def digits(value):
    found = [verify.to_digits(leaf, DIGITS) for leaf in verify.flattened(verify.enclosed(value)[0])]
    return None if None in found else [Decimal(str(each)) for each in found]


PROBABILITIES = "P(v <= 0.7); P(0.9 < v); P(0.2 < v <= 0.6); P(0.8 < v < 0.7); quantile(v, 0.31)"
MOMENTS = "mean(v); var(v); sd(2*v + 1); mean(v^2 - v)"
SHAPE = "pdf(v, 0.37); skewness(1 - v); excess_kurtosis(v); hpd(v, 0.9); hpd(v, 0.02); hpd(v, 0.999)"
ALL = f"{MOMENTS}; P(v > 0.3); evidence(); interval(v, 0.9)"
FAMILIES = [
    *("Normal(1, var=3)", "LogNormal(0.2, sd=2)", "Beta(0.3, 40)", "Gamma(2.5, scale=3)", "InverseGamma(7, scale=2)"),
    *("Exponential(rate=30)", "StudentT(7.5, 1, 2)", "Laplace(0.4, 2)", "Logistic(-3, 0.1)", "Uniform(0.25, 4)"),
    "Weibull(0.7, scale=2)",
]
NORMAL = "v ~ Normal(0.3, var=2)"
TAKEN = [
    *(f"v ~ {law}; {PROBABILITIES}; {MOMENTS}" for law in FAMILIES),
    *(f"v ~ {law}; observe 0.15 < v; observe v <= 3; {PROBABILITIES}; mean(v)" for law in FAMILIES[::3]),
    *(f"v ~ Normal(1, var=3); observe {event}; {MOMENTS}" for event in ("v > 40", "v < -2", "1 < v < 1.001")),
    f"{NORMAL}; y ~ Bernoulli(Phi(v)); observe y = [1, 0, 1]; {ALL}; mode(v)",
    f"{NORMAL}; y ~ Binomial(9, expit(0.4 - 2*v)); observe y = 2; {ALL}; mode(v); mean(expit(v)); var(exp(v))",
    f"{NORMAL}; y ~ Binomial(4, 1 - exp(-exp(v - 1))); observe y = 1; {ALL}; mode(v)",
    f"{NORMAL}; y ~ Poisson(exp(v/2)); z ~ Poisson(exp(1 - v)); observe y = 0; observe z = 7; {ALL}",
    f"{NORMAL}; y ~ NegativeBinomial(2.5, mean=exp(v)); observe y = 3; {ALL}",
    f"{NORMAL}; y ~ Binomial(10, 0.25 + 0.7*Phi(v)); observe y = 7; {ALL}",
    f"{NORMAL}; y ~ Binomial(10, 0.25 + 0.75*expit(v)); observe y = 7; {ALL}",
    f"{NORMAL}; y ~ StudentT(4, loc=v, scale=0.1); observe y = [-2, 2.5, 0.5]; {ALL}",
    f"{NORMAL}; y ~ Laplace(v, 1); observe y = [-2, 2.5, 0.5]; {ALL}",
    f"{NORMAL}; y ~ 0.9*Normal(v, sd=1) + 0.1*Normal(v, sd=5); observe y = 4; {ALL}",
    f"{NORMAL}; y ~ Normal(v, sd=1); new ~ Normal(v, sd=1); observe y > 2; {ALL}",
    f"{NORMAL}; y ~ Bernoulli(Phi(v)); observe y = [1, 1, 0, 1, 0, 1, 1]; {ALL}",
    f"v ~ Cauchy(0, 2.5); y ~ Binomial(9, expit(v)); observe y = 2; {ALL}",
    f"v ~ 0.3*Normal(-4, sd=0.1) + 0.7*Gamma(3, rate=1); y ~ Cauchy(v, 1); observe y = 0; {MOMENTS}; P(v > 0)",
    f"v ~ Gamma(2, rate=1); y ~ Weibull(1.7, scale=v); observe y = [0.4, 2]; {ALL}; mean(log(v))",
    f"v ~ Gamma(2, rate=1); y ~ Weibull(v, scale=2); observe y = [0.4, 3]; {ALL}",
    f"v ~ Exponential(rate=1); y ~ Gamma(v, rate=1); observe y = [2.5, 4]; {ALL}",
    *(
        f"v ~ Gamma(2, rate=0.5); y ~ {law}; observe y {seen}; mean(v); evidence(); P(v > 9)"
        for law, seen in [
            ("StudentT(v)", "= [0.3, -4]"),
            ("Beta(v, 2.5)", "= 0.8"),
            ("NegativeBinomial(v, p=0.4)", "= [0, 3, 40, 3]"),
            ("NegativeBinomial(v, mean=2.5)", "= [0, 6]"),
            ("GEV(v, 2, xi=0.2)", "= 1.5"),
            ("BetaBinomial(12, v, 2*v)", "= [2, 9]"),
            ("Truncated(Poisson(v), lower=1)", "= [1, 1]"),
            ("Poisson(2*v)", ">= 3"),
            ("Gamma(2.5, rate=v)", "> 1.5"),
        ]
    ),
    f"v ~ Gamma(2.5, rate=2); y ~ Poisson(0.7 + 3*v); observe y = [4, 0, 2]; {ALL}",
    f"v ~ Uniform(-1, 3); y ~ Binomial(10, (3 - v)/4); z ~ Binomial(3, (v + 2)/8); observe y = 4; observe z = 1; {ALL}",
    f"v ~ HalfCauchy(2); y ~ Normal(0, var=3 + v^2); observe y = [4, -1, 9]; {ALL}",
    f"v ~ Cauchy(1, 2); y ~ StudentT(2.5, loc=v); observe y = -30; {ALL}; P(v < -1000)",
    f"v ~ Beta(0.5, 0.5); y ~ Binomial(10, 0.2 + 0.7*v); observe y = 4; {ALL}",
    f"v ~ Cauchy(0, 5); observe v > 0; y ~ Normal(0, sd=v); observe y = [1, -2, 0.5, 3, -1, 2]; {ALL}",
    f"v ~ Density(1/v, lower=0); y ~ Uniform(0, v); observe y = [0.1, 0.25, 0.2, 0.15, 0.05]; {MOMENTS}",
    *(
        f"v ~ {law}; {SHAPE}"
        for law in ("Gamma(1.1, rate=3)", "Beta(1.2, 40)", "Beta(9, 1.5)", "LogNormal(0, sd=1.5)", "Gumbel(1, 2)")
    ),
    f"{NORMAL}; y ~ Binomial(9, expit(0.4 - 2*v)); observe y = 2; {SHAPE}; skewness(exp(v))",
    f"{NORMAL}; y ~ Bernoulli(Phi(v)); observe y = [1, 1, 0, 1, 0, 1, 1]; {SHAPE}",
    f"v ~ Gamma(2, rate=1); y ~ Weibull(1.7, scale=v); observe y = [0.4, 2]; {SHAPE}",
    f"v ~ Exponential(rate=1); y ~ Gamma(v, rate=1); observe y = [2.5, 4]; {SHAPE}",
    "v ~ 0.3*Uniform(0, 1) + 0.7*Gamma(3, rate=1); pdf(v, 0.5); pdf(v, 1.5)",
    "v ~ Truncated(Normal(1, sd=2), lower=0); pdf(v, 0.5)",
    "v ~ Density(3*exp(-abs(v) - v^2)); observe v > -1; pdf(v, -0.5); pdf(v, 2)",
    f"{NORMAL}; median(expit(v)); quantile(1 - 3*v, 0.1); interval(exp(-v) - v^3, 0.8); quantile(-Phi(2*v), 0.7)",
    "v ~ Beta(2, 3.5); quantile(logit(v), 0.1); quantile(v/(1 - v), 0.1); interval(-2/sqrt(v), 0.5); median(v^2)",
    f"{NORMAL}; y ~ StudentT(4, loc=v); z ~ Normal(v, sd=1); observe y = 2; P(z > 1); P(z > 2*v); mean(z^2)",
    f"{NORMAL}; y ~ Binomial(9, expit(v)); z ~ Binomial(4, expit(v)); observe y = 2; mean(z); P(z == 1); P(z > 2)",
    "v ~ Gamma(2.5, rate=2); y ~ Weibull(2, scale=v); z ~ Poisson(3*v); observe y = 1; mean(z); P(z <= 4)",
    "v ~ Normal(1e6, sd=1e-3); y ~ Cauchy(v, 1); observe y = 1000000.5; mean(v); sd(v)",
    "v ~ Normal(0, sd=100); y ~ Cauchy(v, 0.001); observe y = [-300, 250]; mean(v); P(v > 0)",
]


@pytest.mark.parametrize("text", TAKEN)
def test_the_planner_gives_the_general_verifiers_digits(text):
    model = derive.parse(text)
    for ask in model.asks:
        truth = general(model, ask)
        for by_formula in (False, True):
            found = planned(model, ask, by_formula)
            assert found and found[0] == truth, ask.text


@pytest.mark.parametrize(
    "text",
    [
        "v ~ Normal(0, 1); observe 2 < v < 1; mean(v)",
        "v ~ 0.5*Normal(0, 1); P(v < 1)",
        "v ~ StudentT(1); mean(v)",
        "v ~ Cauchy(0, 1); y ~ Bernoulli(expit(v)); observe y = 1; mean(v)",
        "v ~ Density(1); y ~ Bernoulli(Phi(v)); observe y = 1; P(v > 0)",
        "v ~ Density(v*exp(-v^2), lower=-1); mean(v)",
        "v ~ Normal(0, 1); mean(sqrt(v)^2)",
        "v ~ Normal(0, 1); mean(1/v)",
        "v ~ Gamma(1, rate=1); mean(exp(v))",
        "v ~ Normal(0, 1); y ~ Bernoulli(Phi(v)); observe y = 2; mean(v)",
        "v ~ Normal(0, 1); y ~ Bernoulli(2*Phi(v)); observe y = 1; mean(v)",
        "v ~ Normal(0, 1); y ~ Binomial(2.5, Phi(v)); observe y = 1; mean(v)",
        "v ~ Normal(0, 1); y ~ Normal(0, sd=v); observe y = 1; mean(v)",
        "v ~ Normal(0, 1); y ~ Atoms({0: Phi(v), 1: Phi(v)}); observe y = 1; mean(v)",
        "v ~ Normal(0, 1); y ~ Poisson(exp(v)); observe y = [1, 2, 3, 4, 5, 6.5]; mean(v)",
        "v ~ Normal(0, 1); y ~ Poisson(exp(v)); observe y = [1, 2, 3, 4, 5, -1]; mean(v)",
        "v ~ Normal(0, 1); z ~ Normal(0, sd=v); mean(v)",
        "v ~ Normal(0, 1); quantile(v, 1.5)",
        *(f"v ~ Normal(0.5, sd=1); median({g})" for g in ("1/v", "v^2", "v^3 - v", "v*exp(v)", "tan(v)", "floor(v)")),
        "v ~ Normal(0.5, sd=1); observe v^2 > 0.01; median(1/v)",
        "v ~ Normal(0, 1); hpd(v, 1)",
        "v ~ Uniform(0, 1); hpd(v, 0.5)",
        "v ~ Exponential(rate=1); hpd(v, 0.5)",
        "v ~ Normal(0, 1); observe v > -0.1; hpd(v, 0.9)",
        "v ~ Density(v^2*exp(-(v - 1)^2)); hpd(v, 0.99)",
        "v ~ Normal(0, sd=5); y ~ Cauchy(v, 1); observe y = [-4, 5]; hpd(v, 0.5)",
        "v ~ Normal(-3, sd=2); y ~ Binomial(8, 0.25 + 0.75*Phi(3*v)); observe y = 6; hpd(v, 0.9)",
        "v ~ Normal(-3, sd=2); y ~ Binomial(8, 0.25 + 0.75*expit(3*v)); observe y = 6; hpd(v, 0.9)",
        "v ~ LogNormal(0, sd=1); y ~ Normal(v, sd=3); observe y = 11; hpd(v, 0.9)",
        "v ~ Uniform(0, 1); pdf(v, 1)",
        "v ~ 0.5*Uniform(0, 1) + 0.5*Uniform(1, 3); pdf(v, 1)",
        "v ~ Density(1/(1 + abs(v))); pdf(v, 1)",
        "v ~ StudentT(2.5); skewness(v)",
        "v ~ HalfCauchy(1); z ~ Normal(0, sd=v); mean(z)",
        "v ~ HalfCauchy(1); z ~ Poisson(v); mean(z)",
        "v ~ Normal(0, 1); z ~ Cauchy(v, 1); mean(z^2)",
        "v ~ Normal(0, 1); z ~ Normal(v, sd=1); observe z > 0; P(z > 1)",
        "v ~ Normal(0, 1); z ~ Normal(v, sd=1); P(sqrt(z) > 1)",
    ],
)
def test_a_broken_hypothesis_is_left_to_the_general_verifier(text):
    model = derive.parse(text)
    assert [planned(model, model.asks[0], by_formula) for by_formula in (False, True)] == [None, None]


@pytest.mark.parametrize(
    "link", ["expit(z)", "exp(z)/(1 + exp(z))", "1/(1 + exp(-z))", "1 - 1/(exp(z) + 1)", "1 - expit(-z)"]
)
def test_the_spelling_of_a_logit_does_not_choose_the_rule(link):
    model = derive.parse(f"b ~ Normal(1, sd=2); z = b - 0.5; y ~ Binomial(10, {link}); observe y = 3; mean(b + 0)")
    (value,), proof = planned(model, model.asks[0], True)

    def weight(b):
        return mp.exp(-((b - 1) ** 2) / 8 + 3 * (b - 0.5)) / (1 + mp.exp(b - 0.5)) ** 10

    cuts = [-30, -8, -3, 0, 3, 8, 30]
    assert_rounded(str(value), mp.quad(lambda b: b * weight(b), cuts) / mp.quad(weight, cuts), DIGITS)
    assert proof == {Theorem.TRAPEZOID}


def test_one_lowering_serves_rows_on_either_side_of_every_test():
    text = "v ~ Uniform(a, 3); observe v > c; y ~ Binomial(n, expit(s*v)); observe y = k; mean(v); P(v < 1)"
    model = derive.parse(text, "acnsk")
    lowered = Lowered(model, "acnsk", by_formula=True)
    for row in [(-1, 0, 5, 1, 2), (0, -1, 5, -2, 0), (2, 0, 1, 3, 1), (-2, 2, 0, 1, 0)]:
        values = dict(zip("acnsk", map(fmpq, row), strict=True))
        for ask in model.asks:
            with verify.working_precision(160):
                found = digits(Planned(lowered, values).answer(ask.term).value)
            assert found == general(model, ask, values)


@pytest.mark.parametrize(
    "row",
    [
        "y{i} ~ Bernoulli(expit(b + {x})); observe y{i} = {k}",
        "y{i} ~ Binomial({n}, Phi({x}*b - 0.2)); observe y{i} = {k}",
        "t{i} = exp({x}); y{i} ~ Poisson(t{i}*exp(b)); observe y{i} = [{k}, {n}]",
        "y{i} ~ StudentT({n}, loc=b*{x}); observe y{i} = {x}",
        "y{i} ~ Normal(b + {x}, var={n}); observe y{i} = {k}",
    ],
)
def test_rows_of_one_shape_are_a_plate(row):
    generator = random.Random(1)
    rows = [row.format(i=i, k=i % 2, n=1 + i % 3, x=f"{generator.gauss(0, 1):.2f}") for i in range(24)]
    model = derive.parse("\n".join(["b ~ Normal(0, 1)", *rows, "mean(b); evidence(); quantile(b, 0.9)"]))
    with verify.working_precision(160):
        assert Lowered(model, [], False).at_this_precision().problem.plates
    for ask in model.asks:
        assert planned(model, ask, False)[0] == general(model, ask), ask.text


def test_a_bad_row_of_a_plate_is_reported_at_its_own_line():
    rows = [f"y{i} ~ Normal(b, var={3 - i}); observe y{i} = 1" for i in (-4, -3, -2, -1, 0, 1, 2, 3)]
    with pytest.raises(derive.InputError, match=r"line 9.*var of Normal must be positive"):
        derive.solve("\n".join(["b ~ Normal(0, 1)", *rows, "mean(b)"]).replace("y-", "z"))


def test_a_table_gives_the_probit_mean_its_known_closed_form():
    table = derive.tabulate(
        "b ~ Normal(0, var=t); y ~ Bernoulli(Phi(b)); observe y = 1; mean(b); t*sqrt(2/pi/(1 + t))",
        grid={"t": "0.01:1000:*10"},
        digits=40,
    )
    assert table["mean(b)"] == table["t*sqrt(2/pi/(1 + t))"] and None not in table["mean(b)"]
