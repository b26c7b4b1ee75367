"""What an editor would strike out is not printed. Each value is worked out here, and each step is checked."""

import pytest
from engine.truth import Phi, R, answer, assert_rounded, mp

import derive
from derive.engine import formats

exp, log = mp.exp, mp.log
DIGITS = 8
WAITS = "r ~ Gamma(2, rate=3); t ~ Exponential(rate=r); observe t = [2, 5, 1]; u ~ Exponential(rate=r)"
TESTS = "d ~ Bernoulli(0.02); t ~ Bernoulli(0.9*d + 0.1*(1 - d)); observe t = [1, 1]"


def average(g, weight, *ends):
    return mp.quad(lambda t: g(t) * weight(t), ends) / mp.quad(weight, ends)


def mean(weight, *ends):
    return average(lambda t: t, weight, *ends)


# Each question has its value, and pieces of what is printed.
CASES = {
    "x ~ Density(3*x^2, 0, 1); mean(x)": (R(3) / 4, "∫₀¹ 3 x³ dx = [3 x⁴/4]₀¹"),
    "n ~ Poisson(12); x ~ Binomial(n, 0.35); var(x)": (
        R("4.2"),
        "E[Var(x | n)] + Var(E[x | n]) = 0.35 × 0.65 E[n] + 0.35² Var(n)",
    ),
    "p ~ Beta(4, 6); y ~ Binomial(8, p); observe y = 5; var(p)": (R(1) / 76, "9 × 9/((9 + 9)² (9 + 9 + 1))"),
    "x[i] ~ DiscreteUniform(1, 6) for i in 1:3; P(max(x) = 5)": (R(61) / 216, "  3  Subtract", "(4/6)³"),
    f"{TESTS}; P(d = 1)": (R(81) / 130, "Given d, the observations are independent."),
    "x[i] ~ Geometric(0.3, start=1) for i in 1:2; P(sum(x) = 5)": (R("0.12348"), "= 4 p² (1 - p)³"),
    "x[i] ~ Exponential(scale=1000) for i in 1:4; mean(min(x))": (250, "Exponential(scale=s/4)", "exponential.\n"),
    "u ~ Categorical([1/3, 1/3, 1/3]); r ~ Bernoulli((u - 1)/2); P(u = 3 | r = 1)": (
        R(2) / 3,
        "1/2 × 1/3 + 1 × 1/3",
        "(1 × 1/3)/(1/2)",
    ),
    "v ~ ScaledInverseChiSquared(4, s2=3); y ~ Normal(0, var=v); observe y = [1, 3]; mean(v)": (
        R(11) / 2,
        "The scaled inverse chi-squared prior is InverseGamma(4/2, scale=3 × 4/2).",
    ),
    "p ~ 0.5*Beta(1, 2) + 0.5*Beta(3, 1); mean(p)": (R(13) / 24, "0.5 × 1/3 + 0.5 × "),
    "m[i] ~ Normal(0, 1) for i in 1:2; a ~ Normal(m[1], 1); b ~ Normal(m[2], 1); P(m[1] > m[2] | a = 3, b = 1)": (
        Phi(1),
        "Do the same for m₂.",
    ),
    "r ~ Gamma(4, rate=6); t ~ Exponential(rate=r); var(t)": (8, "Var(1/r) = E[1/r²] - E[1/r]² = 6 - 2² = 2"),
    "p ~ Atoms({0.25: 1/3, 0.5: 2/3}); y ~ Bernoulli(p); observe y = [1, 1, 0]; P(p = 0.5)": (
        R(16) / 19,
        "0.25² × 0.75 × 1/3 + 0.5³ × 2/3",
    ),
    # headlines
    "x ~ Gamma(18, rate=4); P(x < 3)": (mp.gammainc(18, 0, 12, regularized=True), "P(x < 3) = γ(18, 12)/Γ(18) = "),
    "m ~ Normal(3, var=0.2); y ~ Normal(m, var=0.2); observe y = 3.08; P(2.5 < m < 3.5)": (
        Phi(R("0.46") * mp.sqrt(10)) - Phi(R("-0.54") * mp.sqrt(10)),
        "P(2.5 < m < 3.5) = 0.88",
    ),
    f"{WAITS}; P(u > 4)": ((R(11) / 15) ** 5, "P(u > 4) = (11/15)⁵ = 0.2"),
    "x ~ Poisson(4.5); P(x > 7)": (mp.gammainc(8, 0, 4.5, regularized=True), "P(x > 7) = 0.08", "Σ_{k=0}^7"),
    "x ~ Gamma(7.5, rate=2); P(x > 5)": (mp.gammainc(7.5, 10, regularized=True), "Q(7.5, 10) ≈ 0.1719", "Q(a, x) is"),
    "p ~ Beta(11, 29); P(p < 0.25)": (
        mp.betainc(11, 29, 0, 0.25, regularized=True),
        "I_{0.25}(11, 29)",
        "I_x(a, b) is",
    ),
    "t ~ Laplace(0, 1); y ~ Normal(t, 1); observe y = 1.5; mean(t)": (
        mean(lambda t: exp(-abs(t) - (1.5 - t) ** 2 / 2), -12, 0, 12),
        "mean(t) = 0.8",
        "dt) ≈ 0.805627",
    ),
    # a normal about a line
    "x ~ Normal(0, 1); y ~ Normal(1 + 0.6*x, sd=0.8); observe y = 2.5; P(x > 0)": (
        Phi(R(9) / 8),
        "(y - (1 + 0.6 x))²/(2 σ²)",
    ),
    "b ~ Normal(0, 1); y[i] ~ Normal(b*i, 1) for i in 1:2; observe y = [1, 4]; mean(b)": (
        R(3) / 2,
        "Σᵢ (yᵢ - xᵢ b)²/2",
    ),
    # an observed Density
    "t ~ Uniform(1, 4); x ~ Density(x, 0, t); observe x = 2; mean(t)": (4 * log(2), "p(x | t) = 2 x/t² for 0 < x < t"),
    "t ~ Atoms({1: 0.5, 2: 0.5}); x ~ Density(x^(t - 1), 0, 1); observe x = 0.7; P(t = 2)": (
        R(7) / 12,
        "p(x = 0.7 | t = 2) = 2 × 0.7 = 1.4",
    ),
    "t ~ Normal(0, 1); x ~ Density(exp(-(x - t)^4)); observe x = [0.5, 1]; mean(t)": (
        mean(lambda t: exp(-(t**2) / 2 - (0.5 - t) ** 4 - (1 - t) ** 4), -6, 0, 6),
        "exp(-t²/2) × Πᵢ exp(-(xᵢ - t)⁴)",
        "x = (0.5, 1)",
    ),
    "t ~ LogNormal(0, 1); x ~ Density(x^(t - 1), 0, 1); observe x = [0.5, 0.25]; mean(t)": (
        mean(lambda t: exp(-(log(t) ** 2) / 2) * t / 8**t, 0, 1, 10, 90),
        "t² Πᵢ xᵢ^(t - 1)",
    ),
    # an integral as it stands
    "t ~ LogNormal(0, 1); y ~ Uniform(0, t); observe y = [1, 2]; mean(atan(t))": (
        average(mp.atan, lambda t: exp(-(log(t) ** 2) / 2) / t**3, 2, 10, 100, mp.inf),
        "(1/t²) Πᵢ 1(yᵢ ≤ t)",
    ),
    "t ~ Beta(2, 2); y ~ Binomial(20, t^2); observe y = 6; mean(t)": (
        mean(lambda t: t**13 * (1 - t) * (1 - t**2) ** 14, 0, 0.5, 1),
        "mean(t) = 0.5399",
        "× t¹² (1 - t²)¹⁴",
        "dt) ≈ 0.5400",
    ),
    "r ~ LogNormal(0, 1); y ~ Poisson(r); observe y = [2, 0, 3]; P(r > 2)": (
        average(lambda r: r > 2, lambda r: exp(-(log(r) ** 2) / 2 - 3 * r) * r**4, 0, 2, 10, 60),
        "× exp(-3 r) r⁵",
        "(∫₂^∞ f(r) dr)/(∫₀^∞ f(r) dr)",
    ),
    "p ~ Normal(0, sd=2); y ~ Binomial(15, expit(p)); observe y = 11; mean(p)": (
        mean(lambda p: exp(11 * p - p**2 / 8) / (1 + exp(p)) ** 15, -15, 0, 2, 15),
        "f(p | y) ∝ h(p) = exp(-p²/8) × expit(p)¹¹ (1 - expit(p))⁴",
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_what_is_printed(text):
    value, *pieces = CASES[text]
    result = answer(text, DIGITS)
    assert_rounded(result.value, value, DIGITS)
    assert result.check_steps() is None
    printed = formats.as_text(result, steps=True)
    assert [piece for piece in pieces if piece not in printed] == []


def test_without_steps_to_define_its_letter_a_function_keeps_its_name():
    assert "betainc(11, 29, 0.25)" in formats.as_text(answer("p ~ Beta(11, 29); P(p < 0.25)"))


def test_a_lognormal_has_its_moments_from_the_normal():
    result = answer("symbol m; symbol s > 0; x ~ LogNormal(m, sd=s); var(x)")
    assert "Write x = exp(Y), where Y ~ Normal(m, sd=s)" in formats.as_text(result, steps=True)
    assert result.steps[-2].formula() == "E[x²] = exp(2 m + 2 s²)"


def test_a_series_has_its_numbers_worked_out():
    result = answer("symbol r > 0; symbol t < 0; x ~ NegativeBinomial(r, p=0.6); mean(exp(t*x))")
    assert "(0.4 exp(t))^k" in result.steps[-1].formula()


def test_a_small_fraction_in_an_exponent_is_set_with_a_slash():
    text = formats.as_latex(answer("z ~ Normal(0, 1); distribution(z^2)"), steps=True)
    assert r"\frac{w^{-1/2}\,\exp(-w/2)}" in text


@pytest.mark.parametrize(("question", "last"), [("hpd(b, 0.9)", "The region"), ("mode(b)", "Definition")])
def test_a_region_or_a_peak_with_no_formula_starts_from_the_models_own_density(question, last):
    (result,) = derive.solve(f"b ~ Gamma(2, rate=2); y ~ Weibull(b, scale=2); observe y = [1, 3]; {question}")
    assert [step.rule for step in result.steps] == ["Bayes' rule", last]
    assert result.check_steps() is None
