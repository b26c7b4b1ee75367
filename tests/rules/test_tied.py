"""Derivations where observations tie several unknowns: closed forms where books have them, and else the integral."""

import sys
from dataclasses import replace
from subprocess import check_output

import pytest
from engine.truth import Phi, R, assert_rounded, mp

import derive
from derive.engine.audit import audit
from derive.engine.confirmation import Disagreement
from derive.rules.derivation import Deriver
from derive.terms import printing
from derive.terms.arithmetic import rebuilt
from derive.terms.arrays import Integral
from derive.terms.core import Number
from derive.terms.notation import Label

SAMPLE = "mu ~ Density(1); {}; observe y = [1, 2, 3, 4, 5]"
REFERENCE = SAMPLE.format("s ~ Density(1/s, lower=0); y ~ Normal(mu, sd=s)")
# The posterior has kappa 4, mean 2, shape 9/2 and scale 2 + (14/3 + (3/4)(4/3)²)/2 = 5.
CONJUGATE = "v ~ InverseGamma(3, scale=2); mu ~ Normal(1, var=v); y ~ Normal(mu, var=v); observe y = [1, 2, 4]"
# Least squares gives a = 1/2 and b = 4/5, with squares 9/5 about the line and Sxx = 5.
LINE = "x = [1, 2, 3, 4]; {}; y[i] ~ Normal(a + b*x[i], sd=s) for i in 1:4; observe y = [1, 3, 2, 4]"
FLAT_LINE = LINE.format("a ~ Density(1); b ~ Density(1); s ~ Density(1/s, lower=0)")
VAGUE_LINE = LINE.format("a ~ Normal(0, sd=10); b ~ Normal(0, sd=10); s ~ HalfCauchy(2.5)")
POLL = "p ~ Dirichlet([1, 2, 3]); y ~ Multinomial(9, p); observe y = [5, 0, 4]"  # so p is Dirichlet(6, 2, 7)
# The precision of x is [[3, -1, 0], [-1, 3, -1], [0, -1, 2]], whose inverse is [[5, 2, 1], [2, 6, 3], [1, 3, 8]]/13.
WALK = "x[1] ~ Normal(0, 1); x[t] ~ Normal(x[t - 1], 1) for t in 2:3; y[t] ~ Normal(x[t], 1) for t in 1:3"
WALK += "; observe y = [1, 2, 3]"
NESTED = "mu ~ Normal(0, 1); t ~ Normal(mu, sd=1); y ~ Normal(t, sd=1); observe y = 2"
LAWN = "rain ~ Bernoulli(0.2); hose ~ Bernoulli(0.4); wet ~ Bernoulli(0.5*rain + 0.25*hose); observe wet = 1"
SCHOOLS = "se = [15, 10, 16]; mu ~ Normal(0, sd=5); tau ~ HalfCauchy(5); {}"
SCHOOLS += "; y[j] ~ Normal(theta[j], sd=se[j]) for j in 1:3; observe y = [28, 8, -3]"
CENTRED = SCHOOLS.format("theta[j] ~ Normal(mu, sd=tau) for j in 1:3")
UNCENTRED = SCHOOLS.format("z[j] ~ Normal(0, 1) for j in 1:3; theta[j] = mu + tau*z[j] for j in 1:3")


def solved(text):
    (result,) = derive.solve(text, digits=10, seconds=20)
    assert result.check_steps() is None
    return result


def shown(steps):
    return "\n".join(f"{step.sentence.render(printing.text)} {step.formula()}" for step in steps)


def derived(text):
    model = derive.parse(text)
    return Deriver(model).derive(model.asks[0].term)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        (f"{REFERENCE}; distribution(mu)", "StudentT(4, loc=3, scale=sqrt(1/2))"),
        (f"{REFERENCE}; distribution(s^2)", "InverseGamma(2, scale=5)"),
        (f"{REFERENCE}; new ~ Normal(mu, sd=s); distribution(new)", "StudentT(4, loc=3, scale=sqrt(3))"),
        (
            SAMPLE.format("t ~ Density(1/t, lower=0); y ~ Normal(mu, precision=t)") + "; distribution(t)",
            "Gamma(2, rate=5)",
        ),
        (
            SAMPLE.format("s ~ Density(1, lower=0); y ~ Normal(mu, sd=s)") + "; distribution(s^2)",
            "InverseGamma(3/2, scale=5)",
        ),
        (f"{CONJUGATE}; distribution(mu)", "StudentT(9, loc=2, scale=sqrt(5/18))"),
        (f"{CONJUGATE}; distribution(1/v)", "Gamma(9/2, rate=5)"),
        (f"{FLAT_LINE}; distribution(b)", "StudentT(2, loc=0.8, scale=sqrt(0.18))"),
        (f"{POLL}; distribution(p[1] + p[2])", "Beta(8, 7)"),
        (f"{WALK}; distribution(x[3])", "Normal(31/13, var=8/13)"),
        (f"{WALK}; distribution(x[1] - x[2])", "Normal(-11/13, var=7/13)"),
        (f"{NESTED}; distribution(t)", "Normal(4/3, var=2/3)"),
    ],
)
def test_a_marginal_is_named(text, law):
    assert solved(text).exact == law


@pytest.mark.parametrize(
    ("text", "value", "piece"),
    [
        (f"{REFERENCE}; mean(s)", mp.sqrt(5) * mp.gamma(1.5), "Γ(a₁ - 1/2)/Γ(a₁)"),
        (f"{REFERENCE}; sd(s)", mp.sqrt(5 - 5 * mp.pi / 4), "E[s | y]²"),
        (SAMPLE.format("u ~ Density(1); y ~ Normal(mu, sd=exp(u))") + "; mean(exp(2*u))", 5, "σ = exp(u)"),
        (f"{CONJUGATE}; mean(v)", R(10) / 7, "InverseGamma(a + n/2, scale=b + S₁/2)"),
        (f"{CONJUGATE}; evidence()", (2 * mp.pi) ** -1.5 / 2 * mp.gamma(4.5) * 8 / (2 * R(5) ** 4.5), "√(κ/κ₁)"),
        (f"{FLAT_LINE}; mean(a)", "0.5", "β̂ = V Xᵀ y = (0.5, 0.8)"),
        (LINE.format("a ~ Density(1); b ~ Density(1); s = 2") + "; cov(a, b)", -2, "Xᵀ X/s² = [[1, 2.5], [2.5, 7.5]]"),
        (LINE.format("a ~ Density(1); b ~ Density(1); s ~ Exponential(1)") + "; mean(b)", "0.8", "β̂₂"),
        (f"{POLL}; P(p[1] > p[2])", 1 - mp.betainc(6, 2, 0, 0.5, regularized=True), "Dirichlet([6, 2, 7])"),
        (f"{POLL}; cov(p[1], p[3])", -R(42) / (225 * 16), "A² (A + 1)"),
        (f"{POLL}; evidence()", 126 * mp.gamma(7) * 120 / mp.gamma(15) / (2 / mp.gamma(6)), "multinomial coefficient"),
        (
            "p ~ Dirichlet([1, 1, 2]); z ~ Categorical(p); observe z = [3, 1]; w ~ Categorical(p); P(w = 3)",
            "0.5",
            "E[p₃ | z]",
        ),
        (f"{POLL}; mean(p[1]/p[3])", 1, "Γ(α′₁ + 1) Γ(α′₃ - 1)"),
        (f"{WALK}; cov(x[1], x[3])", R(1) / 13, "1/Cₜ = 1/Rₜ + 1/r"),
        (f"{WALK}; log(evidence())", -(3 * mp.log(2 * mp.pi) + mp.log(13) + 14 - R(151) / 13) / 2, "Σₜ eₜ²/Qₜ"),
        (f"{NESTED}; P(t > mu)", Phi(mp.sqrt(R(2) / 3)), "y | μ ~ Normal(μ, var=2)"),
        (f"{NESTED}; evidence()", mp.npdf(2, 0, mp.sqrt(3)), "p(y) = Normal(y | 0, var="),
        (
            LINE.format("a ~ Normal(0, 1); b ~ Normal(0, 1); s = 1") + "; evidence()",
            mp.exp(-(30 - R(1505) / 55) / 2) / (4 * mp.pi**2 * mp.sqrt(55)),
            "|V| |Λ|",
        ),
        (f"{LAWN}; P(rain = 1)", "0.6", "P(wet = 1 | rain = 1, hose)"),
    ],
)
def test_a_closed_form_is_derived(text, value, piece):
    result = solved(text)
    assert_rounded(result.value, R(value), 10)
    assert result.exact is not None
    assert piece in shown(result.steps)


def test_a_joint_mode_is_not_the_marginal_modes():
    assert solved(f"{CONJUGATE}; joint_mode(v, mu)").exact == ["5/6", "2"]  # the scale over 9/2 + 1/2 + 1
    assert solved(f"{CONJUGATE}; mode(v)").exact == "10/11"


def test_the_conjugate_normal_gives_a_formula():
    text = "symbol m; symbol k > 0; v ~ InverseGamma(3, scale=2); mu ~ Normal(m, var=v/k); y ~ Normal(mu, var=v)"
    result = solved(f"{text}; observe y = [1, 2, 4]; mean(mu)")
    assert (result.exact, result.derivation.provided) == ("(k*m + 7)/(k + 3)", ())


def test_statistics_that_were_rounded_give_no_closed_form():
    assert solved(FLAT_LINE.replace("[1, 3, 2, 4]", "[log(2), 3, 2, 4]") + "; mean(b)").exact is None


@pytest.mark.parametrize(
    ("text", "piece"),
    [
        (f"{CENTRED}; mean(tau)", "Πⱼ vⱼ^(-1/2) exp(-(yⱼ - m)²/(2 vⱼ))"),
        (f"{CENTRED}; P(theta[1] > theta[3])", "∫₀^∞ Φ(M/√W) p(τ | y) dτ"),
        (f"{UNCENTRED}; sd(z[2])", "θⱼ = μ + τ zⱼ"),
        (f"{CENTRED}; evidence()", "∫₀^∞ p(τ, y) dτ"),
        (f"{VAGUE_LINE}; corr(a, b)", "V⁻¹ = Xᵀ X/s² + Λ"),
        (f"{VAGUE_LINE}; evidence()", "∫₀^∞ p(s, y) ds"),
        (f"{VAGUE_LINE}; median(s)", "∫₀^q p(s | y) ds = 0.5"),
        (
            "g = [1, 1, 2, 2, 2]; m ~ Density(1); s ~ HalfNormal(1); b[j] ~ Normal(0, sd=s) for j in 1:2"
            "; y[i] ~ Normal(m + b[g[i]], 1) for i in 1:5; observe y = [1, 2, 3, 5, 4]; mean(b[2])",
            "Here n = (2, 3)",
        ),
        (
            "b ~ Exponential(1); t = [2, 3]; r[j] ~ Gamma(2, rate=b) for j in 1:2"
            "; y[j] ~ Poisson(r[j]*t[j]) for j in 1:2; observe y = [1, 4]; mean(r[2])",
            "rⱼ | b, y ~ Gamma(2 + yⱼ, rate=b + tⱼ)",
        ),
        (
            "k ~ DiscreteUniform(1, 3); a ~ Gamma(2, rate=1); b ~ Gamma(2, rate=1)"
            "; y[i] ~ Poisson((i <= k)*a + (i > k)*b) for i in 1:4; observe y = [4, 5, 1, 0]; mean(a)",
            "2 + Σᵢ 1(i ≤ k) yᵢ",
        ),
        (
            "x = [-1, 0, 1]; a ~ Normal(0, 1); b ~ Normal(0, 1); y[i] ~ Binomial(5, expit(a + b*x[i])) for i in 1:3"
            "; observe y = [1, 2, 4]; mean(b)",
            "Πᵢ pᵢ^yᵢ (1 - pᵢ)^(5 - yᵢ)",
        ),
        (
            "h ~ Bernoulli(0.5); r ~ Gamma(2, rate=1); y ~ Poisson(h*r + (1 - h)*2); observe y = [3, 5]; mean(h)",
            "Σ_h h p(h | y)",
        ),
        (
            "w ~ Beta(2, 2); m ~ Normal(3, 1); y ~ w*Normal(0, 1) + (1 - w)*Normal(m, 1); observe y = [0, 3]; mean(w)",
            "Πᵢ (w Normal(yᵢ | 0, sd=1) + (1 - w) Normal(yᵢ | m, sd=1))",
        ),
        ("s ~ HalfNormal(1); r ~ Gamma(2, rate=1); y ~ Poisson(s*r); observe y = [2, 1]; evidence()", "√(2 π)"),
    ],
)
def test_the_steps_reach_the_integral_that_is_left(text, piece):
    result = solved(text)
    assert result.exact is None
    assert piece in shown(result.steps)


def test_the_spelling_of_a_hierarchy_does_not_change_its_steps():
    backwards = CENTRED.replace("y[j] ~ Normal(theta[j], sd=se[j])", "y[4 - j] ~ Normal(theta[4 - j], sd=se[4 - j])")
    steps = [
        [step.formula() for step in derived(f"{text}; sd(theta[1])").steps] for text in (CENTRED, UNCENTRED, backwards)
    ]
    assert steps[0] == steps[1] == steps[2]


def test_a_censored_value_is_a_tail():
    text = "k ~ Gamma(2, rate=1); s ~ LogNormal(2, sd=1); t ~ Weibull(k, scale=s); observe t = [3, 5]"
    steps = shown(derived(f"{text}; u ~ Weibull(k, scale=s); observe u > 10; mean(k)").steps)
    assert "P(u > 10 | k, s)" in steps
    assert "(10/s)^k" in steps


def test_many_rows_are_one_factor():
    rows = range(2000)
    data = {"x": [k % 7 for k in rows], "y": [k % 5 for k in rows]}
    text = "a ~ Normal(0, 1); b ~ Normal(0, 1); y[i] ~ Poisson(exp(a + b*x[i])) for i in 1:2000; observe y; mean(b)"
    model = derive.parse(text, data=data)
    assert max(len(step.formula()) for step in Deriver(model).derive(model.asks[0].term).steps) < 100


def _doubled(term):
    """With each 2 that is shown made a 3."""
    if isinstance(term, Integral):
        return Integral(2 * term.weight, term.density, term.ranges)
    if isinstance(term, Number):
        return Number(term.value + 1) if term.value == 2 else term
    return term if isinstance(term, Label) else rebuilt(term, _doubled)


@pytest.mark.parametrize("text", [f"{CENTRED}; mean(theta[1])", f"{VAGUE_LINE}; mean(b)", f"{CONJUGATE}; mean(v)"])
def test_a_false_step_is_caught(text):
    result, caught = solved(text), 0
    for place, step in enumerate(result.steps):
        false = replace(step, right=_doubled(step.right))
        if false.formula() != step.formula():
            steps = (*result.steps[:place], false)
            with pytest.raises(Disagreement, match=f"step {place + 1} "):
                audit(result.source.model, replace(result, derivation=replace(result.derivation, steps=steps)))
            caught += 1
    assert caught >= 3


def test_these_rules_do_not_load_sympy():
    program = f"import derive, sys; derive.solve({CENTRED + '; mean(tau)'!r}); print('sympy' in sys.modules)"
    assert check_output([sys.executable, "-c", program], text=True) == "False\n"
