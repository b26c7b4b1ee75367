"""Distribution theory: each way of deriving gives the known value, reads as a book's does, and passes the audit."""

import re
from dataclasses import replace

import pytest
from engine.truth import Phi, R, answer, assert_rounded, mp, phi

import derive
import verify
from derive.engine import audit, formats
from derive.engine.confirmation import Disagreement
from derive.rules.derivation import Deriver
from derive.rules.textbook import quantiles, truncation
from derive.rules.textbook.calculus import integrals
from derive.symbolic.cancellation import significant
from derive.terms import printing

exp, log, pi, sqrt = mp.exp, mp.log, mp.pi, mp.sqrt
SQUARE = "x ~ Uniform(0, 1); y ~ Uniform(0, 1)"
WAITS = "x ~ Exponential(rate=1); y ~ Exponential(rate=2)"
DICE = "a ~ DiscreteUniform(1, 6); b ~ DiscreteUniform(1, 6)"
NESTED = "x ~ Uniform(0, 1); y ~ Uniform(0, x)"
ARMS = "p ~ Beta(1, 1); y ~ Binomial(1, p); observe y = 1; q ~ Beta(1, 1); z ~ Binomial(1, q); observe z = 0"
# Each question has its value, and a piece of its derivation.
CASES = {
    "x ~ Normal(1, sd=2); mean(x^4)": (73, "μ⁴ + 6 μ² σ² + 3"),
    "x ~ Gamma(2, rate=1/3); P(x > 3)": (2 / exp(1), "by parts"),
    "x ~ ChiSquared(1); y ~ ChiSquared(3); mean(1/(x + y))": (R(1) / 2, "ChiSquared(4)"),
    "x[i] ~ Geometric(1/2, start=0) for i in 1:4; P(sum(x) = 1)": (R(1) / 8, "NegativeBinomial(4, p) ="),
    f"{SQUARE}; P(x + y > 3/2)": (R(1) / 8, "(1/2)²/2 = 1/8"),
    "x ~ Normal(0, sd=2); mean(abs(x))": (2 * sqrt(2 / pi), "two sides of 0"),
    "x ~ HalfNormal(sd=3); var(x)": (9 - 18 / pi, "]₀^∞ = 9"),
    "x ~ Exponential(rate=2); skewness(x)": (2, "Γ(4)/λ³"),
    "x ~ Density(x^2, lower=0, upper=3); var(x)": (R(27) / 80, "[x⁵/45]₀³ = 27/5"),
    "x ~ Density(sin(x), lower=0, upper=pi); var(x)": (pi**2 / 4 - 2, "by parts"),
    "x ~ Density(1/x^3, lower=1); median(x)": (sqrt(2), "1 - 1/q² = 1/2"),
    "x ~ Density(x^2*(1 - x), lower=0, upper=1); mode(x)": (R(2) / 3, "2/x - 1/(1 - x) = 0"),
    "x ~ Exponential(scale=1000); mean(max(x - 200, 0))": (1000 * exp(R("-0.2")), "(x - 200) exp(-x/1000)/1000"),
    "x ~ Normal(100, sd=20); mean(max(x - 110, 0))": (20 * phi(0.5) - 10 * Phi(-0.5), "x = 20 z + 100"),
    "x ~ Beta(3, 2); mean(logit(x))": (R(1) / 2, "ψ(a) - ψ(a + b)"),
    "u ~ Uniform(0, 2*pi); pdf(sin(u), 1/2)": (2 / (pi * sqrt(3)), "1/(π √(1 - w²))"),
    f"{SQUARE}; P(x*y < 1/2)": ((1 + log(2)) / 2, "the event is certain"),
    f"{SQUARE}; P(x^2 + y^2 < 1)": (pi / 4, "√(1 - y²)"),
    f"{SQUARE}; pdf(x + y, 3/2)": (R(1) / 2, "∫_{w - 1}^1 1 dy = 2 - w"),
    f"{SQUARE}; P(x > 1/2 | x + y > 1)": (R(3) / 4, "(3/8)/(1/2)"),
    f"{SQUARE}; mean(min(x, y))": (R(1) / 3, "1/(1 + 2)"),
    f"{WAITS}; mean(max(x, y))": (R(7) / 6, "The tail formula"),
    f"{WAITS}; pdf(x/y, 2)": (R(1) / 8, "gamma integral"),
    "x ~ Normal(0, 1); y ~ Normal(0, 1); mean(max(x, y))": (1 / sqrt(pi), "(x + y + |x - y|)/2"),
    f"{NESTED}; var(y)": (R(7) / 144, "Total variance"),
    f"{NESTED}; corr(x, y)": (sqrt(R(3) / 7), "Cov(x, x/2)"),
    f"{NESTED}; pdf(y, 1/2)": (log(2), "-log(y)"),
    "x ~ Density(x + 1/2, lower=0, upper=1); y ~ Density(x + y, lower=0, upper=1); mean(y)": (R(7) / 12, "E[y | x]"),
    "x[i] ~ Uniform(0, 10) for i in 1:6; var(max(x))": (R(75) / 49, "M = max(x₁, …, x₆)"),
    "x[i] ~ Uniform(0, 1) for i in 1:5; P(sum(x) < 2)": (R(9) / 40, "(2⁵ - 5 (2 - 1)⁵)/5!"),
    "x[i] ~ Normal(100, sd=15) for i in 1:25; P(sum(x)/25 > 105)": (Phi(R(-5) / 3), "var=σ²/25"),
    f"{DICE}; P(a = 6 | a + b >= 10)": (R(1) / 2, "(6, 4), (6, 5) and (6, 6)"),
    f"{DICE}; mean(max(a, b))": (R(161) / 36, "5 × 9 + 6 × 11)/36"),
    "n ~ DiscreteUniform(1, 6); k ~ Binomial(n, 1/2); P(k = 0)": (R(21) / 128, "P(k = 0 | n = j) = (1/2)^j"),
    "x ~ Geometric(1/3, start=1); y ~ Geometric(1/3, start=1); P(x < y)": (R(2) / 5, "geometric series"),
    "x ~ Poisson(4); mean(min(x, 3))": (3 - 19 * exp(-4), "3 - 3 P(x = 0)"),
    "x ~ Poisson(3); mean(x | x > 0)": (3 / (1 - exp(-3)), "Conditional expectation"),
    "x ~ Binomial(10, 0.3); P(x = 2 | x >= 1)": (45 * R("0.09") * R("0.7") ** 8 / (1 - R("0.7") ** 10), "P(x = 2)/"),
    "x ~ Binomial(12, 1/3); median(x)": (4, "falls short"),
    "x ~ Poisson(2.5); mode(x)": (2, "λ/k"),
    "n ~ Poisson(10); k ~ Binomial(n, 0.3); mean(n | k = 4)": (11, "Poisson(λ (1 - p))"),
    "c ~ Bernoulli(1/2); t ~ Exponential(rate=1 + c); P(t > 1)": ((exp(-1) + exp(-2)) / 2, "t | c = 1 ~"),
    "p ~ Beta(2, 3); a ~ Bernoulli(p); b ~ Bernoulli(p); P(a = 1 and b = 1)": (R(1) / 5, "| p) = p²"),
    "r ~ Density(1/r, lower=0); y ~ Poisson(r); observe y = [3, 5, 2]; mean(r)": (R(10) / 3, "Gamma(Σy, rate=n)"),
    "r ~ Gamma(2, rate=10); t ~ Exponential(rate=r); observe t > 12; mean(r)": (R(1) / 11, "without a failure"),
    "r ~ Gamma(2, rate=1); y ~ Poisson(r); observe y = [2, 0, 3]; evidence()": (R(15) / 4096, "Πᵢ 1/yᵢ!"),
    "m ~ Normal(0, 1); y ~ Normal(m, 1); observe y = 0; mean(m | m > 0)": (1 / sqrt(pi), "Truncated moment"),
    "X ~ Density(2*X*exp(-X^2), lower=0); P(X > 1)": (exp(-1), "u = x². Here p_X(x) = 2 x exp(-x²)"),
    "x ~ Exponential(rate=2); y ~ Exponential(rate=3); mean(min(x, y))": (R(1) / 5, "1/(λ₁ + λ₂) = 1/(2 + 3)"),
    "x[i] ~ Uniform(0, 1) for i in 1:4; mean(max(x) - min(x))": (R(3) / 5, "E[M - L] = E[M] - E[L]"),
    "x ~ Geometric(1/2, start=1); P(x > 7 | x > 4)": (R(1) / 8, "(1 - p)⁷/(1 - p)⁴ = (1 - p)³"),
    "x ~ Hypergeometric(10, 4, 3); P(x >= 1)": (R(5) / 6, "1 - C(6, 3)/C(10, 3)"),
    "x ~ Mass(x^2, lower=1, upper=3); mean(x)": (R(18) / 7, "1 + 4 + 9 = 14"),
    "x ~ Mass(x, lower=1, upper=4); median(x)": (3, "1/10 + 2/10 + 3/10"),
    "x ~ Atoms({1: 0.2, 4: 0.5, 6: 0.3}); mode(x)": (4, "The largest mass is 0.5"),
    "t ~ Normal(0, sd=2); y ~ Normal(t, sd=2); observe y = 3; mean(t)": (R(3) / 2, "1/τ₁² = 1/τ² + 1/σ²"),
    "p ~ Density(2*p, lower=0, upper=1); x ~ Binomial(4, p); observe x = 3; mean(p)": (R(5) / 7, "∝ p × p^x"),
    "h ~ Uniform(0, 10); x ~ Uniform(0, h); observe x = 4; mean(h)": (6 / log(R(5) / 2), "= log(5/2)"),
    "v ~ InverseGamma(3, scale=4); y ~ Normal(0, var=v); observe y = [1, 3]; mean(v)": (3, "a₁ = a + n/2 = 4"),
    f"{ARMS}; P(p > q)": (R(5) / 6, "The tail of a beta"),
}
LAWS = {
    "x ~ Normal(0, 1); y ~ Normal(0, 1); distribution(x/y)": "Cauchy(0, 1)",
    "x ~ Gamma(2, rate=1); y ~ Gamma(3, rate=1); distribution(x/(x + y))": "Beta(2, 3)",
    "z ~ Normal(0, 1); v ~ ChiSquared(5); distribution(z/sqrt(v/5))": "StudentT(5)",
    "u ~ ChiSquared(4); v ~ ChiSquared(6); distribution((u/4)/(v/6))": "F(4, 6)",
    "x ~ Exponential(rate=1); y ~ Exponential(rate=1); distribution(x - y)": "Laplace(0, 1)",
    "x ~ LogNormal(0, sd=3); y ~ LogNormal(1, sd=4); distribution(x/y)": "LogNormal(-1, var=25)",
    "x ~ Cauchy(1, 2); y ~ Cauchy(3, 1); distribution(x - y)": "Cauchy(-2, 3)",
    f"{SQUARE}; distribution(x + y)": "Triangular(0, 1, 2)",
    "x ~ Exponential(rate=1); distribution(x^(1/3))": "Weibull(3, scale=1)",
    "x ~ Exponential(rate=1); distribution(-log(x))": "Gumbel(0, 1)",
    "u ~ Uniform(0, 1); distribution(log(u/(1 - u)))": "Logistic(0, 1)",
    "x[i] ~ Exponential(rate=2) for i in 1:10; distribution(sum(x))": "Gamma(10, rate=2)",
    "x ~ Poisson(3); y ~ Poisson(5); distribution(x | x + y = 10)": "Binomial(10, 3/8)",
    "x ~ Truncated(Poisson(3), lower=1); distribution(x)": "Truncated(Poisson(3), lower=1)",
    "x ~ Normal(5, sd=2); distribution(x | 4 < x < 9)": "Truncated(Normal(5, sd=2), lower=4, upper=9)",
    "x ~ Poisson(3); distribution(x | x > 0)": "Truncated(Poisson(3), lower=1)",
    "p ~ Uniform(0, 0.5); y ~ Binomial(4, p); observe y = 1; distribution(p)": "Truncated(Beta(2, 4), upper=0.5)",
    "n ~ Binomial(10, 0.5); k ~ Binomial(n, 0.4); distribution(k)": "Binomial(10, 0.2)",
    "n ~ Geometric(1/4, start=1); s ~ Gamma(n, rate=2); distribution(s)": "Exponential(rate=1/2)",
}
# Each formula, with the conditions that it needs.
FORMULAS = {
    "symbol t; x ~ Uniform(0, 1); mean(exp(t*x))": ("(exp(t) - 1)/t", "t != 0"),
    "symbol a > 0; x ~ Pareto(shape=a, minimum=2); mean(x)": ("2*a/(a - 1)", "a > 1"),
    "symbol r > 0; x ~ Poisson(r); mean(1/(x + 1))": ("(1 - exp(-r))/r",),
    "symbol 0 < p < 1; x ~ Geometric(p, start=1); var(x)": ("(1 - p)/p^2",),
    "symbol t; symbol 0 < p < 1; x ~ Geometric(p, start=0); mean(exp(t*x))": (
        "p/(1 - (1 - p)*exp(t))",
        "(1 - p)*exp(t) < 1",
    ),
    f"symbol 0 < w < 1; {SQUARE}; pdf(x*y, w)": ("-log(w)",),
}


@pytest.mark.parametrize("text", CASES)
def test_a_derivation_from_a_first_course(text):
    result, (value, piece) = answer(text, 8), CASES[text]
    assert_rounded(result.value, value, 8)
    assert mp.almosteq(significant(result.derivation.closed, 12, 30), value, 1e-12)
    assert piece in formats.as_text(result, steps=True) and result.check_steps() is None
    assert len(result.steps) <= 8 and not any(re.search(r"\d{7}", step.formula()) for step in result.steps)


@pytest.mark.parametrize(("text", "exact"), LAWS.items())
def test_a_law_is_found_and_named(text, exact):
    result = answer(text)
    assert (result.exact, result.check_steps()) == (exact, None)


@pytest.mark.parametrize(("text", "expected"), FORMULAS.items())
def test_a_formula_comes_with_just_its_conditions(text, expected):
    model = derive.parse(text)
    found = Deriver(model).derive(model.asks[0].term)
    assert tuple(map(printing.code, (found.closed, *found.provided))) == expected


@pytest.mark.parametrize(
    ("text", "ending"),
    [  # from tables of the normal, Student and chi-squared distributions
        ("x ~ Normal(10, sd=2); interval(x, 0.95)", "≈ 10 ± 1.960 × 2 ≈ [6.080, 13.92]"),
        ("x ~ StudentT(5, loc=0, scale=10); interval(x, 0.95)", "≈ 0 ± 2.571 × 10 ≈ [-25.71, 25.71]"),
        ("x ~ ChiSquared(10); interval(x, 0.9)", "= [q₁, q₂] ≈ [3.940, 18.31]"),
        ("x ~ ChiSquared(10); interval(1/x, 0.9)", "= [1/q₂, 1/q₁] ≈ [0.05462, 0.2538]"),
        ("x ~ Beta(2, 2); hpd(x, 0.6875)", "= [l, u] ≈ [0.2500, 0.7500]"),  # 3 x² - 2 x³ is 27/32 at 3/4
    ],
)
def test_the_steps_of_an_interval_reach_its_ends(text, ending):
    result = answer(text, 6)
    assert result.steps[-1].formula().endswith(ending) and result.check_steps() is None


def test_a_wrong_end_of_an_interval_is_caught(monkeypatch):
    honest = quantiles.root_of
    monkeypatch.setattr(quantiles, "root_of", lambda *given: honest(*given) * 1.001)
    for law in ("StudentT(5)", "ChiSquared(10)"):
        with pytest.raises(Disagreement, match="does not round to"):
            answer(f"x ~ {law}; interval(x, 0.9)", 6).check_steps()


def test_a_law_that_is_truncated_at_the_wrong_end_is_caught(monkeypatch):
    honest = truncation.truncation_of
    monkeypatch.setattr(truncation, "truncation_of", lambda law, lower, upper: honest(law, lower + 1, upper))
    with pytest.raises(Disagreement):
        answer("x ~ Normal(0, 1); distribution(x | x > 5)")


def test_a_last_step_that_misstates_the_law_in_the_answer_is_caught():
    result, other = (answer(f"x ~ Poisson(2); y ~ Poisson({rate}); distribution(x + y)") for rate in (3, 4))
    steps = (*result.steps[:-1], replace(result.steps[-1], further=other.steps[-1].further))
    with pytest.raises(Disagreement, match="step 3 of"):
        replace(result, derivation=replace(result.derivation, steps=steps)).check_steps()


def test_an_endless_mass_function_ends_in_its_own_sum():
    result = answer("x ~ Truncated(Poisson(3), lower=1); mean(x)", 8)
    assert_rounded(result.value, 3 / (1 - exp(-3)), 8)
    assert result.steps[0].formula().endswith("3^k/k!") and result.check_steps() is None


def test_a_chain_that_would_overfill_its_line_goes_on_in_another_step():
    steps = answer("x ~ Poisson(3); y ~ Poisson(5); distribution(x | x + y = 10)").steps
    assert max(len(step.formula()) for step in steps) <= 150
    assert steps[-2].formula().startswith("P(x = k | x + y = 10) = C(n, k)")


def test_with_no_formula_the_greatest_of_normals_ends_in_its_own_integral():
    result = answer("x[i] ~ Normal(0, 1) for i in 1:8; mean(max(x))", 8)
    assert result.exact is None and result.steps[-1].formula().endswith("8 m Φ(m)⁷ φ(m) dm")
    assert r"\max(x_{1}, \ldots, x_{8})" in formats.as_latex(result, steps=True)


def test_an_infinite_mean_shows_the_antiderivative_that_is_unbounded():
    text = formats.as_text(answer("x ~ Cauchy(0, 1); mean(abs(x))"), steps=True)
    assert "log(1 + x²)/π, which has no finite limit" in text and "E[|x|] = ∞" in text


def test_a_wrong_antiderivative_is_caught_though_the_value_is_right(monkeypatch):
    monkeypatch.setattr(integrals, "_arranged", lambda _, function, x: function + x)
    result = answer("x ~ Density(3*x^2, lower=0, upper=1); mean(x)")
    assert result.exact == "3/4"
    with pytest.raises(Disagreement, match="step 1 of"):
        result.check_steps()


def test_a_step_that_cannot_be_checked_is_not_shown_and_nor_are_those_after_it(monkeypatch):
    honest = audit._check

    def failing(session, values, step, where, *rest):
        if where.startswith("step 2"):
            raise verify.Unsupported("it is beyond us")
        honest(session, values, step, where, *rest)

    monkeypatch.setattr(audit, "_check", failing)
    result = answer("p ~ Beta(2, 3); y ~ Binomial(20, p); observe y = 7; mean(p)")
    for shown in (formats.as_text, formats.as_markdown, formats.as_latex):
        text = shown(result, steps=True)
        assert "Bayes" in text and "Conjugate" not in text and "mean of a beta" not in text
        assert "remaining steps are left out, since one could not be checked: it is beyond us" in text
    assert result.to_dict()["steps_checked"] is False
    assert "enumerate" not in formats.as_latex(replace(result, source=None), steps=True)
