"""Standard examples from Bayesian courses: each has its known value, and the step that a book would show."""

import pytest
from engine.truth import Phi, R, answer, assert_rounded, mp, phi

from derive.engine import formats
from derive.symbolic.cancellation import significant
from derive.terms import printing

exp, log, pi, sqrt = mp.exp, mp.log, mp.pi, mp.sqrt
PAIR = "z ~ MultivariateNormal([1, 2], cov=[[4, 1], [1, 9]])"
POWERS = "t ~ Gamma(2, rate=1); y ~ Density({}); observe y = {}; mean(t)"
NULL = "m ~ 0.5*Point(0) + 0.5*Normal(0, sd=2); y ~ Normal(m, sd={}); observe y = {}"
CELLS = "y ~ Multinomial(10, [0.2, 0.3, 0.5])"
MODELS = "H ~ Bernoulli(0.5); p ~ Beta(1, 1); y ~ Binomial(20, H*p + (1 - H)*0.5); observe y = 15"
WAITS = "r ~ 0.5*Point(1) + 0.5*Exponential(rate=1); y ~ Exponential(rate=r); observe y = 3"
DICE = "x[i] ~ DiscreteUniform(1, 6) for i in 1:3"
CASES = {
    f"{PAIR}; mean(z[1] | z[2] = 5)": (R(4) / 3, "μ₁ + σ₁₂ (z₂ - μ₂)/σ₂²"),
    f"{PAIR}; var(z[2] | z[1] = 0)": (R(35) / 4, "σ₂² - σ₁₂²/σ₁²"),
    f"{PAIR}; P(z[1] > z[2])": (Phi(-1 / sqrt(11)), "σ₁² + σ₂² - 2 σ₁₂"),
    f"{PAIR}; corr(z[1], z[2])": (R(1) / 6, "Read it off the matrix"),
    f"{PAIR}; w ~ MultivariateNormal([1, 2], cov=[[4, 1], [1, 9]]); var(z[1] + w[2])": (13, "independent terms add"),
    f"{PAIR}; mean(z[1]*z[2])": (3, "Total expectation"),
    POWERS.format("t*y^(t - 1), lower=0, upper=1", "[0.5, 0.8]"): (4 / (1 - log(R("0.4"))), "T = -Σᵢ log(yᵢ)"),
    POWERS.format("y*exp(-t*y), lower=0", "[1, 3]"): (R(6) / 5, "p(y | t) = t² y exp(-t y)"),  # it is normalised
    "t ~ Density(1/t, lower=0); y ~ Uniform(0, t); observe y = [2, 4, 3]; mean(t)": (6, "Pareto(shape=n, minimum=M)"),
    "t ~ Density(t^-3, lower=0); y ~ Uniform(0, t); observe y = 2; mean(t)": (3, "Pareto(shape=3, minimum=2)"),
    NULL.format(1, 2.5) + "; bayes_factor(m = 0, m != 0)": (sqrt(5) * exp(-2.5), "= √5 exp(-2.5) ="),
    NULL.format(2, "[1, 3, 2, 2]") + "; P(m = 0)": (
        1 / (1 + phi(2 / sqrt(5)) / sqrt(5) / phi(2)),
        "only through y\N{COMBINING MACRON}",
    ),
    "r ~ Atoms({1: 0.2, 2: 0.3, 3: 0.5}); y ~ Poisson(r); observe y = [3, 1, 2]; bayes_factor(r = 2, r = 1)": (
        64 * exp(-3),
        "Σy ~ Poisson(3 r)",
    ),
    "r ~ Atoms({1: 0.5, 2: 0.5}); y ~ Exponential(rate=r); observe y = [1, 2]; P(r = 1)": (
        1 / (1 + 4 * exp(-3)),
        "Σy ~ Gamma(2, rate=r)",
    ),
    "m ~ Normal(0, 1); y ~ Normal(m, 1); observe y = [1, 2]; evidence()": (exp(-1) / (2 * pi * sqrt(3)), "exp(-R/2)"),
    f"{DICE}; P(max(x) = 5)": (R(125 - 64) / 216, "P(M ≤ 5) - P(M ≤ 4)"),
    f"{DICE}; P(min(x) < 3)": (1 - R(64) / 216, "P(x₁ ≥ 3)³"),
    f"{CELLS}; P(y[1] = 2 and y[2] = 3 and y[3] = 5)": (R(2520) * 4 * 27 * 3125 / 10**10, "n!/(2! × 3! × 5!)"),
    f"{CELLS}; P(y[3] = 9 and y[2] = 0)": (R(10) / 5 / 2**9, "fall elsewhere"),
    f"{CELLS}; cov(y[2], y[3])": (-1.5, "-n p₂ p₃"),
    f"{CELLS}; var(y[3])": (2.5, "Binomial(n, p₃)"),
    f"{CELLS}; mean(y[2] | y[1] = 2)": (3, "Binomial(n - 2, p₂/(1 - p₁))"),
    f"{MODELS}; bayes_factor(H = 1, H = 0)": (R(2**20) / (21 * 15504), "Averaged over p ~ Beta(1, 1)"),
    f"{MODELS}; P(H = 0)": (1 / (1 + R(2**20) / (21 * 15504)), "0.5 m₂/(0.5 m₁ + 0.5 m₂)"),
    f"{WAITS}; bayes_factor(r = 1, r != 1)": (16 * exp(-3), "gamma integral"),
    f"{WAITS}; mean(r)": ((exp(-3) + R(1) / 32) / (exp(-3) + R(1) / 16), "Gamma(2, rate=4)"),
    "c ~ Bernoulli(0.2); h ~ Normal(3*c, 1); P(c = 1 | h > 2)": (Phi(1) / (Phi(1) + 4 * Phi(-2)), "Bayes' rule"),
    "m ~ Normal(0, 1); y ~ LogNormal(m, sd=1); observe y = [2, 5]; mean(m)": (log(10) / 3, "the logarithms"),
    "p ~ Beta(1, 1); y ~ Binomial(3, p); observe y = 2; a ~ Bernoulli(p); b ~ Bernoulli(p); P(a = 1 and b = 0)": (
        R(6) / 30,
        "the chance is p (1 - p)",
    ),
    "x ~ LogNormal(1, sd=2); median(1/x^2)": (exp(-2), "LogNormal(-2, sd=4)"),
    "p ~ Uniform(0, 1); x ~ Geometric(p, start=1); P(x = 3)": (R(1) / 12, "the chance is p (1 - p)²"),
    "a ~ Normal(0, 1); b ~ Normal(2*a, 1); y ~ Normal(b, 1); observe y = 3; mean(b)": (2.5, "Take out a"),
    "p ~ Beta(4, 4); y ~ Binomial(10, p); observe y = 2; sd(p)": (sqrt(R(72) / (18**2 * 19)), "= √(2/171) ="),
}


@pytest.mark.parametrize("text", CASES)
def test_a_classic_is_derived_as_in_a_book(text):
    result, (value, piece) = answer(text, 8), CASES[text]
    assert_rounded(result.value, value, 8)
    assert mp.almosteq(significant(result.derivation.closed, 12, 30), value, 1e-12)
    assert piece in formats.as_text(result, steps=True) and result.check_steps() is None


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("symbol sigma1, sigma2 > 0; x ~ Normal(0, sd=sigma1); y ~ Normal(0, sd=sigma2); var(x + y)", "σ₁² + σ₂²"),
        ("m ~ Density(1); s2 ~ Density(1/s2, lower=0); y ~ Normal(m, var=s2); observe y = [1, 2, 4]; median(m)", "s²)"),
    ],
)
def test_a_name_that_ends_in_2_is_a_square_unless_it_is_the_second(text, shown):
    steps = formats.as_text(answer(text), steps=True)
    assert shown in steps and "s₂" not in steps


def test_a_small_matrix_is_typeset_as_one():
    line = "a ~ Density(1); b ~ Density(1); y[i] ~ Normal(a + b*i, 1) for i in 1:3; observe y = [1, 2, 4]; mean(b)"
    assert r"\begin{pmatrix} 3 & 6 \\ 6 & 14 \end{pmatrix}" in formats.as_latex(answer(line), steps=True)


def test_the_region_of_a_monotone_density_runs_to_its_higher_end():
    result = answer("p ~ Beta(1, 1); y ~ Binomial(5, p); observe y = 5; hpd(p, 0.95)")
    assert result.check_steps() is None
    assert result.steps[-1].formula().endswith("= [0.05^(1/6), 1] ≈ [0.6070, 1]")  # the posterior has F(p) = p⁶


@pytest.mark.parametrize(
    ("name", "text", "math"),
    [
        ("theta[12]", "θ₁₂", r"\theta_{12}"),
        ("V[2, 10]", "V₂,₁₀", "V_{2,10}"),
        ("thetaA", "θ_A", r"\theta_{A}"),
        ("pi_", "π", r"\pi"),
        ("rateA", "rateA", r"\textit{rateA}"),
    ],
)
def test_a_name_is_set_as_in_a_book(name, text, math):
    assert (printing.text.name(name), printing.Latex().name(name)) == (text, math)
