"""Standard derivations read as a book's do, and every step that is shown has been checked."""

import json
import re
from dataclasses import replace

import pytest
from engine.truth import Phi, Phi_inv, R, answer, assert_rounded, command, mp, phi

import derive
from derive.engine import formats
from derive.engine.confirmation import Disagreement
from derive.families import FACTS
from derive.rules.derivation import Deriver
from derive.rules.textbook import figures, updates
from derive.terms import printing
from derive.terms.notation import Rounded

exp, sqrt = mp.exp, mp.sqrt
COIN = "theta ~ Beta(2, 3); y ~ Binomial(20, theta); observe y = 7"
COUNTS = "r ~ Gamma(2.5, rate=4); y ~ Poisson(r); observe y = [1, 0, 3]"
HEIGHTS = "mu ~ Normal(170, sd=10); h ~ Normal(mu, sd=6); observe h = [172, 168, 181, 175]"
SCREEN = "D ~ Bernoulli(0.001); T ~ Bernoulli(0.99*D + 0.05*(1 - D))"
POINT_NULL = "m ~ 0.5*Point(0) + 0.5*Normal(0, sd=1); y ~ Normal(m, var=0.01); observe y = 0.196"
hazard = phi(0.5) / Phi(-0.5)
# Each question has its value, and a piece of its derivation.
CASES = {
    f"{COIN}; mean(theta)": (R(9) / 25, "θ | y ~ Beta(a + y, b + n - y) = Beta(9, 16)"),
    f"{COIN}; mode(theta)": (R(8) / 23, "(a + y - 1)/(a + b + n - 2)"),
    f"{COIN}; mean(theta/(1 - theta))": (R(9) / 15, "B(a₁ + 1, b₁ - 1)/B(a₁, b₁)"),
    f"{COIN}; z ~ Binomial(9, theta); P(z >= 5)": (
        mp.fsum(mp.binomial(9, k) * mp.beta(9 + k, 25 - k) for k in range(5, 10)) / mp.beta(9, 16),
        "Σ_{k=5}^9 C(9, k)",
    ),
    f"{COUNTS}; var(r)": (R(6.5) / 49, "Gamma(a + Σy, rate=b + n)"),
    f"{COUNTS}; z ~ Poisson(r); P(z = 0)": ((R(7) / 8) ** 6.5, "NegativeBinomial(a₁, p=b₁/(b₁ + 1))"),
    f"{COUNTS}; t ~ Exponential(rate=r); P(t < 2)": (1 - (R(7) / 9) ** 6.5, "(b₁/(b₁ + 2))^a₁"),
    f"{HEIGHTS}; mean(mu)": (R(18930) / 109, "1/τ₁² = 1/τ² + n/σ²"),
    f"{HEIGHTS}; z ~ Normal(mu, sd=6); sd(z)": (sqrt(36 + R(900) / 109), "var=τ₁² + σ²"),
    "x ~ Normal(100, sd=15); P(x > 130)": (Phi(-2), "1 - Φ((130 - 100)/15) = 1 - Φ(2)"),
    "x ~ Normal(-0.2, sd=0.18); quantile(exp(-x), 0.9)": (exp(R("0.2") + R("0.18") * Phi_inv("0.9")), "decreasing"),
    f"{SCREEN}; P(D = 1 | T = 1)": (R(11) / 566, "P(T = 1) = 0.99 × 0.001 + 0.05 × 0.999 = 0.05094"),
    f"{POINT_NULL}; bayes_factor(m = 0, m != 0)": (phi("0.196", 0, R("0.1")) / phi("0.196", 0, sqrt("1.01")), "M₁/M₂"),
    "x ~ 0.65*Normal(-5, sd=1) + 0.35*Normal(1, sd=1); mean(x)": ("-2.9", "0.65 (-5) + 0.35 × 1"),
    "x ~ Normal(1, sd=2); mean(x | x > 2)": (1 + 2 * hazard, "φ(α)/(1 - Φ(α))"),
    "x ~ Normal(1, sd=2); var(x | x > 2)": (4 * (1 + hazard / 2 - hazard**2), "α φ(α)"),
    "x ~ Uniform(0, 60); y ~ Uniform(0, 60); P(abs(x - y) < 10)": (R(11) / 36, "triangle"),
    "x ~ Exponential(rate=2); y ~ Exponential(rate=3); P(x < y)": ("0.4", "2/(2 + 3)"),
    "x ~ Normal(1, 1); pdf(x^2, 4)": ((phi(1) + phi(3)) / 4, "p_x(-√w)/(2 √w) + p_x(√w)/(2 √w)"),
    "x ~ Uniform(-1, 3); pdf(abs(x), 2)": ("0.25", "For 1 < w < 3"),
    "n ~ Poisson(8); k ~ Binomial(n, 0.25); var(k)": (2, "Total variance"),
    "n ~ Poisson(8); k ~ Binomial(n, 0.25); cov(n, k)": (2, "Total covariance"),
    "x ~ Normal(0.4, sd=0.9); mean(sin(x))": (mp.sin("0.4") * exp(R("-0.405")), "exp(-σ²/2)"),
}
LAWS = {
    f"{COIN}; posterior(theta)": "Beta(9, 16)",
    f"{COIN}; z ~ Binomial(9, theta); distribution(z)": "BetaBinomial(9, 9, 16)",
    "p ~ Beta(2, 3); y ~ Binomial(20, p); distribution(p | y = 7)": "Beta(9, 16)",
    "symbol a, b > 0; x ~ Poisson(a); y ~ Poisson(b); distribution(x + y)": "Poisson(a + b)",
    "x ~ Gamma(2, rate=3); y ~ Exponential(rate=3); distribution(x + y)": "Gamma(3, rate=3)",
    "x ~ Normal(0, 1); distribution(x^2)": "ChiSquared(1)",
    "u ~ Uniform(0, 1); distribution(-log(u)/2)": "Exponential(rate=2)",
    "n ~ Poisson(8); k ~ Binomial(n, 0.25); distribution(k)": "Poisson(2)",
    "h ~ Pareto(shape=2, minimum=5); y ~ Uniform(0, h); observe y = [3, 8]; posterior(h)": "Pareto(shape=4, minimum=8)",
}
FORMULAS = {
    "symbol n > 0; symbol 0 < p < 1; x ~ Binomial(n, p); var(x)": "n*p*(1 - p)",
    "symbol t; symbol r > 0; x ~ Poisson(r); mean(exp(t*x))": "exp(r*(exp(t) - 1))",
    "symbol r, s, t > 0; x ~ Exponential(rate=r); P(x > s + t | x > s)": "exp(-r*t)",
    "symbol 0 < v, a, b < 1; D ~ Bernoulli(v); T ~ Bernoulli(a*D + (1 - b)*(1 - D)); P(D = 1 | T = 1)": (
        "a*v/(a*v + (1 - b)*(1 - v))"
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_a_standard_derivation(text):
    result, (value, piece) = answer(text), CASES[text]
    assert_rounded(result.value, value)
    assert piece in formats.as_text(result, steps=True) and result.check_steps() is None
    assert len(result.steps) <= 7 and not any(re.search(r"\d{9}", step.formula()) for step in result.steps)


@pytest.mark.parametrize(("text", "exact"), [*LAWS.items(), *FORMULAS.items()])
def test_a_law_or_a_formula_has_the_form_that_a_reader_knows(text, exact):
    result = answer(text)
    assert (result.exact, result.value, result.status, result.check_steps()) == (exact, None, "checked", None)


def test_a_law_that_has_no_name_is_refused_and_a_law_is_no_number():
    with pytest.raises(derive.NotEstablished, match="no named distribution"):
        answer("x ~ Normal(0, 1); distribution(x^3)")
    with pytest.raises(derive.InputError, match="gives a distribution"):
        answer("x ~ Normal(0, 1); 1 + distribution(x)")


def test_a_normal_sample_with_both_parameters_unknown():
    text = "mu ~ Density(1); v ~ Density(1/v, lower=0); y ~ Normal(mu, var=v); observe y = [1, 2, 3, 4, 5]"
    model = derive.parse(f"{text}; distribution(mu); distribution(v)")
    laws = [printing.code(Deriver(model).derive(ask.term).closed) for ask in model.asks]
    assert laws == ["StudentT(4, loc=3, scale=sqrt(1/2))", "InverseGamma(2, scale=5)"]


def test_a_wrong_update_is_caught(monkeypatch):
    honest = updates.gain
    monkeypatch.setattr(updates, "gain", lambda *given: (found := honest(*given))._replace(first=found.first + 1))
    with pytest.raises(Disagreement):
        answer(f"{COIN}; distribution(theta)")


@pytest.mark.parametrize("index", range(3))
def test_a_false_step_of_any_kind_is_not_shown(index):
    result = answer(f"{COIN}; mean(theta)")
    other = answer(f"{COIN.replace('= 7', '= 8')}; mean(theta)").steps[index]
    steps = list(result.steps)
    steps[index] = replace(steps[index], right=steps[index].right * steps[0].sides[-1], further=())
    if index:
        steps[index] = replace(result.steps[index], right=other.right, further=())
    with pytest.raises(Disagreement, match=f"step {index + 1} of"):
        formats.as_text(replace(result, derivation=replace(result.derivation, steps=tuple(steps))), steps=True)


def test_a_wrong_last_digit_is_caught(monkeypatch):
    monkeypatch.setattr(figures, "Rounded", type("Off", (Rounded,), {"__setattr__": off_by_one}))
    with pytest.raises(Disagreement, match="does not round to"):
        answer(f"{HEIGHTS}; mean(mu)").check_steps()


def off_by_one(self, name, value):
    vars(self)[name] = value[:-1] + str((int(value[-1]) + 1) % 10) if name == "text" else value


@pytest.mark.parametrize("name", FACTS)
def test_the_table_of_families_is_right(name):
    arguments = {"Uniform": (2, 5), "Binomial": (7, 0.3), "NegativeBinomial": (2.5, 0.3), "BetaBinomial": (7, 2, 3)}
    arguments |= {"Geometric": (0.3, 1), "Hypergeometric": (20, 7, 5)}
    entry = FACTS[name]
    values = arguments.get(name, (4.5, 1.5, 2)[: len(entry.keys)])
    spelt = (f"{key}={value}" if key else str(value) for key, value in zip(entry.keys, values, strict=True))
    law = f"{name}({', '.join(spelt)})"
    asked = [f"{what}(x)" for what in ("mean", "var", "mode") if getattr(entry, what)]
    for result in derive.solve("; ".join([f"x ~ {law}", *asked, *["quantile(x, 0.3)"] * bool(entry.quantile)])):
        assert "closed_form" in result.check and result.check_steps() is None


@pytest.mark.parametrize("text", ["Poisson(4); z ~ Binomial(x, 0.5)", "Bernoulli(0.3); z ~ Poisson(1 + x)"])
def test_a_discrete_variable_that_a_step_holds_fixed_is_tested_at_one_of_its_values(text):
    assert answer(f"x ~ {text}; mean(x*z)").check_steps() is None


def test_the_record_says_whether_the_steps_were_checked():
    for flags, checked in (([], False), (["--steps"], True)):
        (record,) = json.loads(command("solve", "-e", f"{COIN}; mean(theta)", "--format", "json", *flags).out)
        assert record["steps_checked"] is checked


def test_a_second_question_does_not_repeat_the_update():
    out = command("solve", "--steps", "-e", f"{COIN}; mean(theta); var(theta)").out
    assert out.count("∝") == 1 and "θ | y ~ Beta(9, 16)" in out.split("var(theta)")[1]


def test_an_exact_value_is_never_said_to_have_no_closed_form():
    result = answer("x ~ Normal(0, 1); mean(x^3*cos(x))")
    assert result.exact == "0" and "No closed form" not in formats.as_text(result, steps=True)


def test_no_likelihood_is_mentioned_where_nothing_was_observed():
    for text in ("x ~ Normal(1, 1); mean(expit(x))", "x ~ Normal(1, 1); y ~ Uniform(0, 1); mean(expit(x*y))"):
        assert "likelihood" not in str(answer(text, 5).to_dict())


def test_a_condition_is_an_observation():
    model = "x ~ Normal(0, 1); y ~ Normal(0, 1)"
    joined = answer(f"{model}; observe x > 1 and y > 1; mean(x)")
    assert joined.exact == answer(f"{model}; mean(x | x > 1, y > 1)").exact is not None
    assert_rounded(joined.value, phi(1) / Phi(-1))
    assert_rounded(answer(f"{model}; P(x > 2 | x > 1)/P(x > 2)").value, 1 / Phi(-1))
    with pytest.raises(derive.InputError):
        answer("x ~ Uniform(0, 1); P(x > 0.5 | x > 2)")
    objects = derive.Model()
    x = objects.random("x", derive.Normal(0, 1))
    objects.ask(derive.P(x > 2, given=x > 1))
    assert answer(objects).question == "P(x > 2 | x > 1)"
