"""What model text means."""

import pytest
from engine.truth import Phi, Phi_inv, R, answer, assert_rounded, mp

import derive
from derive.terms.functions import FUNCTIONS


def values(text):
    return [result.value for result in derive.solve(text)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("0.1 + 0.2 - 0.3", "0"), ("2^3^2", "512"), ("2**3", "8"), ("-2^2", "-4"), ("2^-1", "0.5"), ("1/2*4", "2")),
        *(("8/4/2", "1"), ("1 - 2 - 3", "-4"), ("2*-3", "-6"), ("95%", "0.95"), (".5e1", "5"), ("1.", "1")),
        *(("(-2)^3", "-8"), ("0^0", "1"), ("1/inf", "0"), ("P(1 < 2 <= 2)", "1"), ("P(3 > 2 > 2)", "0")),
        *(("P(not 1 > 2 and 1 != 1)", "0"), ("P(1 < 2 or 1 > 2 and 1 > 2)", "1"), ("3*(2 > 1)", "3")),
    ],
)
def test_numbers_are_exact_and_operators_bind_as_in_mathematics(text, value):
    assert values(text) == [value]


CALLS = {
    "min(3, 1, 2)": 1,
    "max(1, pi, 2)": mp.pi,
    "abs(-2)": 2,
    **{f"{name}(0.3)": getattr(mp, name)(R("0.3")) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "asin")},
    **{f"{name}(2.5)": getattr(mp, name)(2.5) for name in ("atan", "gamma", "digamma", "lambertw")},
    **{f"{name}(0.3)": getattr(mp, name)(R("0.3")) for name in ("erf", "erfc", "sinh", "cosh", "tanh", "zeta")},
    **{f"{name}(1e-40)": getattr(mp, name)(R("1e-40")) for name in ("erf", "log1p", "expm1", "sinh", "tanh")},
    "floor(-pi)": -4,
    "factorial(2.5)": mp.factorial(2.5),
    "lgamma(1e30)": mp.loggamma(R("1e30")),
    "lgamma(-2.5)": mp.loggamma(-2.5).real,
    "choose(1000, 500)": mp.binomial(1000, 500),
    "choose(-2, 3)": -4,
    "choose(300, 400)": 0,
    "choose(2.5, 4.25)": mp.binomial(2.5, 4.25),
    "zeta(2.5)": mp.zeta(2.5),
    "zeta(-7.5)": mp.zeta(-7.5),
    "besseli(2.5, 1000)": mp.besseli(2.5, 1000),
    "besseli(-3, -2)": -mp.besseli(3, 2),
    "besseli(-1.5, 2)": mp.besseli(-1.5, 2),
    "besselk(-2.5, 0.25)": mp.besselk(2.5, 0.25),
    "hyp0f1(2, -9)": mp.hyp0f1(2, -9),
    "hyp0f1(0.25, 90)": mp.hyp0f1(0.25, 90),
    "hyp1f1(-0.5, 1, -3)": mp.hyp1f1(-0.5, 1, -3),
    "hyp1f1(-2.5, 1, 3)": mp.hyp1f1(-2.5, 1, 3),
    "Hh(0, 1)": mp.sqrt(2 * mp.pi) * Phi(-1),
    "Hh(150, 3)": mp.exp(-R(9) / 4) * mp.pcfd(-151, 3),
    "gamma(-1.5)": mp.gamma(-1.5),
    "Phi(-40)": Phi(-40),
    "phi(2)": mp.npdf(2),
    "Phi_inv(0.975)": Phi_inv("0.975"),
    "expit(-3)": mp.sigmoid(-3),
    "logit(0.2)": -mp.log(4),
    "polygamma(2, 1.5)": mp.psi(2, 1.5),
    "beta(2.5, 0.5)": mp.beta(2.5, 0.5),
    "lambertw_lower(-0.25)": mp.lambertw(-0.25, -1).real,
    "betainc(2.5, 7, 0.25)": mp.betainc(2.5, 7, 0, 0.25, regularized=True),
    "betainc_upper(2.5, 7, 0.75)": mp.betainc(2.5, 7, 0.75, 1, regularized=True),
    "gammainc(2.5, 1)": mp.gammainc(2.5, 0, 1, regularized=True),
    "gammainc_upper(2.5, 900)": mp.gammainc(2.5, 900, regularized=True),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_has_mpmaths_value(name):
    calls = [call for call in CALLS if call.startswith(f"{name}(")]
    assert calls
    assert_rounded([answer(call).value for call in calls], [CALLS[call] for call in calls])


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("θ ∼ N(−0.20, var=0.18²); P(θ ≤ 0)", "t ~ Normal(-0.2, sd=0.18); P(t <= 0)"),
        ("Φ(−1.5); φ(1); Φ⁻¹(0.975); Γ(1/2)", "Phi(-1.5); phi(1); Phi_inv(0.975); gamma(1/2)"),
        ("2 × π · √2 ÷ 3; 10⁻³; 1e−3; 5 – 2", "2*pi*sqrt(2)/3; 0.001; 0.001; 3"),
        ("k ~ Poisson(2); Pr(k ≥ 1); P(k ≠ 0); P(k < ∞)", "1 - exp(-2); 1 - exp(-2); 1"),
        ("σ = 2; µ = 1; x ~ N(μ,\u00a0sd=σ); var(𝑥); ln(σ); ψ(1)", "4; log(2); digamma(1)"),
        ("\ufeffp₁ = 0.25\r\n\u200bp1\r\n", "0.25"),
    ],
)
def test_text_pasted_from_a_paper(pasted, typed):
    assert values(pasted) == values(typed)


def test_comments_and_line_breaks():
    text = "# a model\n\nx ~ 0.5*Point(0) +  # an operator continues a line\n  0.5*Point(\n4\n);; mean(x) # ; sd(x)"
    assert values(text) == ["2"]


def test_a_variable_may_share_a_functions_name():
    assert values("beta ~ Normal(1, 1); sd = 2; mean(beta) + beta(1, 1) + sd*sd(beta)") == ["4"]


def test_every_question_is_conditional_on_every_observation():
    assert values("p ~ Beta(1, 1); y ~ Bernoulli(p); mean(p); observe y = [1, 1, 1]; mean(p)") == ["0.8", "0.8"]


def test_a_sum_of_distributions_is_a_mixture_and_a_sum_of_variables_is_not():
    model = "a ~ Normal(0, 1); b ~ Normal(4, 1); x ~ Normal(0, 1)/2 + 0.5*Normal(4, 1)"
    assert values(f"{model}; var(x); var(a/2 + 0.5*b)") == ["5", "0.5"]


def test_lists_and_distributions_may_be_named():
    assert values("seen = [1, 0, 1]; flat = Beta(1, 1); p ~ flat; y ~ Bernoulli(p); observe y = seen; mean(p)") == [
        "0.6"
    ]


def test_questions_nest():
    assert values("x ~ Normal(3, sd=2); mean((x - mean(x))^4); P(x > median(x))") == ["48", "0.5"]


def test_the_question_is_recorded_as_it_was_asked():
    assert answer("θ ~ N(0, 1)\n  P( θ ≤ 0 ) ≈ 0.5  # half").question == "P( θ ≤ 0 )"


def test_a_density_written_in_x_is_pointed_to_the_declared_name():
    with pytest.raises(derive.InputError, match="write T for x"):
        derive.parse("T ~ Density(x*(2 - x), lower=0, upper=2)")
