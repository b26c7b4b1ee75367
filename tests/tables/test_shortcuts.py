"""Each shortcut against the general verifier's quadrature."""

from decimal import Decimal

import pytest

from derive import tabulate
from derive.engine.enclosing import Session, rounded
from derive.language.parser import parse
from derive.tables.shortcuts.rounding import Shortcuts

PROBABILITIES = "P(v <= 0.7); P(0.9 < v); log(P(0.2 < v <= 0.6)); P(v > 0.1 and v > 0.3); P(0.8 < v < 0.7)"
MOMENTS = "mean(v); var(v); sd(v)/mean(v)"
EFFECT = "mean(b); mode(b); sd(b); var(b); log(evidence())"
FAMILIES = [
    *("Normal(1, var=3)", "LogNormal(0.2, sd=2)", "Beta(0.3, 40)", "Gamma(2.5, scale=3)", "InverseGamma(3, scale=2)"),
    *("Exponential(rate=30)", "StudentT(2.5, 1, 2)", "Cauchy(0.5, 2)", "Laplace(0.4, 2)", "Logistic(-3, 0.1)"),
    *("Uniform(0.25, 4)", "Weibull(0.7, scale=2)"),
]
TAKEN = [
    *(f"v ~ {law}; {PROBABILITIES}" for law in FAMILIES),
    *(f"v ~ {law}; observe 0.15 < v; observe v <= 3; {PROBABILITIES}" for law in FAMILIES[::3]),
    *(f"v ~ {FAMILIES[index]}; {MOMENTS}" for index in (0, 2, 3, 8, 9, 11)),
    *(f"v ~ Normal(1, var=3); observe {event}; {MOMENTS}" for event in ("v > 40", "v < -2", "1 < v < 1.000001")),
    f"v ~ Normal(1e6, sd=1); observe 0 <= v <= 1000; {MOMENTS}",
    f"b ~ Normal(0.3, var=2); y ~ Bernoulli(Phi(b)); observe y = [1, 0, 1]; {EFFECT}",
    f"b ~ Normal(-1, sd=0.5); p = expit(0.4 - 2*b); y ~ Binomial(9, p); observe y = 2; {EFFECT}",
    f"b ~ Normal(1, sd=0.7); y ~ Binomial(4, 1 - exp(-exp(b - 1))); observe y = 1; {EFFECT}",
    f"b ~ Normal(2, sd=3); y ~ Poisson(exp(b/2)); z ~ Poisson(exp(b/2 + 1)); observe y = 0; observe z = 7; {EFFECT}",
]
LEFT = [
    "v ~ Gamma(2, rate=1); observe v > 1; mean(v)",
    "v ~ Normal(0, 1); P(v < -1 or v > 1)",
    "v ~ Normal(0, 1); mean(v^2)",
    "v ~ Normal(0, 1); observe 2 < v < 1; mean(v)",
    "v ~ 0.5*Normal(0, 1); P(v < 1)",
    "v ~ Poisson(3); P(v < 1)",
    "v ~ StudentT(1); mean(v)",
    "b ~ Normal(0, 1); y ~ Bernoulli(Phi(b)/2); observe y = 1; mean(b)",
    "b ~ Normal(0, 1); y ~ Bernoulli(Phi(b^2)); observe y = 1; mean(b)",
    "b ~ Normal(0, 1); y ~ Bernoulli(Phi(abs(b))); observe y = 1; mean(b)",
    "b ~ Normal(0, 1); y ~ Bernoulli(Phi(b)); observe y = 2; mean(b)",
    "b ~ Normal(0, 1); y ~ Bernoulli(Phi(b)); observe y = 1; observe b > 0; mean(b)",
    "b ~ Normal(0, 1); y ~ Binomial(2.5, Phi(b)); observe y = 1; mean(b)",
    "b ~ Normal(0, 1); y ~ Poisson(exp(b)); z ~ Poisson(exp(2*b)); observe y = 1; observe z = 1; mean(b)",
    "b ~ Normal(0, 1); y ~ Atoms({0: Phi(b), 1: Phi(b)}); observe y = 1; mean(b)",
]


@pytest.mark.parametrize("text", TAKEN)
def test_a_shortcut_gives_the_verifiers_digits(text):
    model = parse(text)
    session, shortcuts = Session(model), Shortcuts(model, {}, 10)
    for position, ask in enumerate(model.asks):
        assert Decimal(shortcuts.digits(position, 20)) == Decimal(rounded(session.enclose(ask, 20).value, 20)), ask.text


@pytest.mark.parametrize("text", LEFT)
def test_a_near_miss_is_left_to_the_verifier(text):
    assert Shortcuts(parse(text), {}, 10).digits(0, 10) is None


def test_the_probit_mean_is_its_known_closed_form():
    table = tabulate(
        "b ~ Normal(0, var=t); y ~ Bernoulli(Phi(b)); observe y = 1; mean(b); t*sqrt(2/pi/(1 + t))",
        grid={"t": "0.01:100:*10"},
        digits=40,
    )
    assert table["mean(b)"] == table["t*sqrt(2/pi/(1 + t))"] and None not in table["mean(b)"]
