"""The density at a point: across poles, at seams and ends, and whatever the order of the declarations."""

import pytest
from engine.truth import answer, assert_rounded, mp, phi, proves

import derive
from verify.algebra.expr import ONE, ZERO, Variable
from verify.analysis.segments import Analytic, by_sign
from verify.precision import working_precision


def either_way(first, second):
    return f"{first}; {second}", f"{second}; {first}"


@pytest.mark.parametrize(
    ("models", "question", "truth"),
    [
        (either_way("a ~ Uniform(1, 2)", "b ~ Normal(0, 1)"), "pdf(a*b, 0)", phi(0) * mp.ln2),
        (either_way("a ~ Uniform(1, 2)", "b ~ Normal(0, 1)"), "pdf(b/a, 0)", phi(0) * 1.5),
        (either_way("a ~ Uniform(0, 1)", "b ~ Uniform(0, 1)"), "pdf(a*b, 0)", "inf"),
        (either_way("a ~ Uniform(0, 1)", "b ~ Uniform(0, 1)"), "pdf(a + b, 0)", 0),
        (either_way("a ~ Gamma(2, rate=1)", "b ~ Exponential(rate=2)"), "pdf(a*b, 0)", 2),
        # Two poles face each other: the integral of 0.7 x^-0.3 × 0.6 x^-0.4.
        (either_way("a ~ Beta(0.7, 1)", "b ~ Beta(0.6, 1)"), "pdf(a - b, 0)", "1.4"),
        (either_way("a ~ Beta(0.5, 1)", "b ~ Beta(0.5, 1)"), "pdf(a + b, 1)", mp.pi / 4),
        (["t ~ Uniform(0, 1); z ~ Gamma(2, scale=t)"], "pdf(z, 0)", 1),  # z is exponential
        (["t ~ Uniform(0, 1); z ~ Uniform(t, 2*t)"], "pdf(z, 0)", mp.ln2),
        (["t ~ Gamma(3, rate=1); z ~ Beta(1, t)"], "pdf(z, 0)", 3),
        (["t ~ Gamma(3, rate=1); z ~ 0.5*Exponential(rate=t) + 0.5*Uniform(0, 1)"], "pdf(z, 0)", 2),
        (["t ~ Beta(1, 1); z ~ t*Uniform(0, 1) + (1 - t)*Uniform(1, 2)"], "pdf(z, 1)", "0.5"),
        (["t ~ Beta(1, 3); z ~ t*Uniform(0, 1) + (1 - t)*Uniform(1, 2)"], "pdf(z, 1)", "0.75"),
        (["t ~ Uniform(0, 1); z ~ 0.5*Uniform(0, t) + 0.5*Uniform(t, 2)"], "pdf(z, 1)", mp.ln2 / 2),
    ],
)
def test_a_density_is_the_higher_of_its_limits(models, question, truth):
    for model in models:
        proves(model, question, truth, 12)


@pytest.mark.parametrize(
    "text",
    [
        "a ~ Beta(0.5, 1); b ~ Beta(0.5, 1); pdf(a + b, 0)",  # π/4
        "t ~ Density(t^-2, lower=1); z ~ Beta(2, t); pdf(z, 0)",  # 1
    ],
)
def test_mass_that_gathers_in_a_corner_is_not_taken_for_none(text):
    """Every conditional density tends to zero, and their mean does not."""
    with pytest.raises(derive.NotEstablished, match="just beside"):
        answer(text)


def test_a_density_is_the_slope_of_the_probability():
    model = "a ~ StudentT(3, 1, 1); b ~ Gamma(2.5, rate=1)"
    slope, density = derive.solve(f"{model}; (P(a/b < 0.300001) - P(a/b < 0.299999))/0.000002; pdf(a/b, 0.3)", 8)
    assert slope.value == density.value


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        ("x ~ Density(x^-2*exp(-1/x^2))", "modes(x)", [-1, 1]),
        ("x ~ Density((x^2)^(-1/4), lower=-1, upper=2)", "mode(x)", 0),
        ("x ~ Density((x^2)^(-1/4), lower=-1, upper=2)", "pdf(x, 0)", "inf"),
        ("x ~ Density((x^2)^(-1/4), lower=-1, upper=1)", "hpd(x, 0.5)", [[-0.25, 0.25]]),
        # The quantity has a gap from -0.5 to 0.5, although no kink is written.
        ("a ~ Normal(0, 1); b ~ Uniform(-0.5, 0.5)", "quantile(a/sqrt(a^2) + b, 0.25)", -1),
    ],
)
def test_a_piece_is_cut_where_it_is_not_analytic(model, question, truth):
    proves(model, question, truth, 12)


def test_a_trough_between_two_whole_numbers_parts_the_shares():
    def mass(k):
        return mp.mpf(20) ** k / mp.factorial(k) * (k - 20.5) ** 2 / (100 + (k - 20.5) ** 2)

    trough = min((20, 21), key=mass)
    left = mp.fsum(map(mass, range(trough + 1))) / mp.fsum(map(mass, range(200)))
    model = "k ~ Poisson(20); y ~ Bernoulli((k - 20.5)^2/(100 + (k - 20.5)^2)); observe y = 1"
    peaks = [max(range(21), key=mass), max(range(21, 60), key=mass)]
    assert_rounded(proves(model, "modes(k)", peaks).details["shares"], [left, 1 - left])


def test_only_cutting_makes_an_analytic_segment():
    x = Variable("x")
    with pytest.raises(TypeError, match="cutting"):
        Analytic(1 / x, -ONE, ONE)
    with working_precision(64):
        assert list(by_sign(1 / x, x, -ONE, ONE)) == [(-1, -ONE, ZERO), (1, ZERO, ONE)]


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        ("k ~ Poisson(2); z ~ Point(-k)", "median(z/2)", -1),
        ("k ~ Poisson(2); z ~ Point(-k)", "hpd(z, 0.9)", [[-4, 0]]),
        ("k ~ Poisson(2); z ~ 0.5*Point(-k) + 0.5*Point(1)", "quantile(z/2, 0.2)", -1),
        ("t ~ Normal(1, sd=2); z ~ Point(2*t)", "pdf(z, 2)", phi(0) / 4),
    ],
)
def test_an_atom_may_move_with_its_parent(model, question, truth):
    proves(model, question, truth, 12)
