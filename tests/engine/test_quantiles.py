"""Generalized quantiles: atoms, gaps, transforms and far tails."""

import pytest
from engine.truth import Phi, Phi_inv, R, assert_rounded, bisect, mp, proves

import derive

STANDARD = "x ~ Normal(0, 1)"
ATOMS = "x ~ Atoms({-4: 0.1, -1: 0.4, 3: 0.35, 5: 0.15})"
GAP = "x ~ 0.5*Uniform(0, 1) + 0.5*Uniform(2, 3)"
SPIKE = "x ~ 0.5*Point(0) + 0.5*Normal(0, 1)"


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        (ATOMS, "median(x)", -1),
        (ATOMS, "quantile(x, 0.5 + 1e-60)", 3),
        (ATOMS, "quantile(x, 0.1)", -4),
        (ATOMS, "median(-x)", -3),
        (ATOMS, "medians(-x)", [-3, 1]),
        (ATOMS, "median(x^2)", 9),
        (GAP, "median(x)", 1),
        (GAP, "medians(x)", [1, 2]),
        (GAP, "median(-x)", -2),
        (GAP, "quantile(x, 0.6)", "2.2"),
        (SPIKE, "interval(x, 0.5)", [0, 0]),
        (SPIKE, "quantile(x, 0.9)", Phi_inv("0.8")),
        ("k ~ NegativeBinomial(1, p=0.5)", "medians(k)", [0, 1]),
        ("k ~ Binomial(101, 0.5)", "medians(k)", [50, 51]),
        ("k ~ Poisson(1e6)", "median(k)", 10**6),
        (STANDARD, "medians(x)", [0, 0]),
        (STANDARD, "interval(max(x, 0), 0.9)", [0, Phi_inv("0.95")]),
        (STANDARD, "quantile(abs(x), 0.95)", Phi_inv("0.975")),
        (STANDARD, "quantile(1/x, 0.75)", 1 / Phi_inv("0.75")),
        (STANDARD, "quantile(x^3 + x, 0.8)", Phi_inv("0.8") ** 3 + Phi_inv("0.8")),
        (STANDARD, "quantile(x, 1e-400)", bisect(lambda x: Phi(x) - R("1e-400"), -50, 0)),
        (STANDARD, "pdf(x^2, 1)", mp.npdf(1)),
        ("x ~ Beta(0.5, 0.5)", "1 - quantile(x, 1 - 1e-30)", mp.sinpi(R("1e-30") / 2) ** 2),
        ("x ~ Gamma(0.001, rate=0.001)", "median(x)", 1000 * (mp.gamma(R("1.001")) / 2) ** 1000),
        ("x ~ 0.5*Normal(-50, sd=1) + 0.5*Normal(60, sd=2)", "median(x)", -R(40) / 3),
    ],
)
def test_the_least_point_that_reaches_the_level(model, question, truth):
    proves(model, question, truth)


def test_the_density_at_a_jump_is_the_higher_side():
    for question in ("pdf(x, 1)", "pdf(-x, -1)"):
        proves("x ~ 0.5*Uniform(0, 1) + 0.5*Uniform(0, 2)", question, "0.75")


def test_an_atom_has_no_density_and_is_observed_by_its_mass():
    with pytest.raises(derive.InputError, match="atom"):
        derive.solve(f"{SPIKE}; pdf(x, 0)")
    proves(SPIKE, "observe x = [0, 1]; evidence()", mp.npdf(1) / 4)


@pytest.mark.parametrize(
    ("model", "ends", "masses"),
    [
        (ATOMS, [-1, 3], ["0.75", "0.1", "0.15"]),
        ("x ~ 0.3*Point(0) + 0.7*Exponential(rate=1)", [0, mp.log(3.5)], ["0.8", 0, "0.2"]),
        ("x ~ Uniform(0, 10)", [2, 8], ["0.6", "0.2", "0.2"]),
    ],
)
def test_an_interval_gives_its_real_mass(model, ends, masses):
    mass = proves(model, "interval(x, 0.6)", ends).to_dict()["mass"]
    assert_rounded([mass["inside"], mass["below"], mass["above"]], masses)
