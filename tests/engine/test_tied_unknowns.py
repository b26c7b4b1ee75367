"""Unknowns that observations tie together, and that are not jointly normal."""

from contextlib import suppress
from itertools import product

import pytest
from engine.truth import R, mp, proves

import derive


def test_a_network_of_events():
    text = """
    rain ~ Bernoulli(0.2); hose ~ Bernoulli(0.4 - 0.39*rain)
    wet ~ Bernoulli(0.8*rain + 0.9*hose - 0.71*rain*hose); observe wet = 1
    """

    def joint(rain, hose):
        on = R("0.4") - R("0.39") * rain
        wet = R("0.8") * rain + R("0.9") * hose - R("0.71") * rain * hose
        return (R("0.2") if rain else R("0.8")) * (on if hose else 1 - on) * wet

    proves(
        text, "P(rain == 1)", (joint(1, 0) + joint(1, 1)) / mp.fsum(joint(*each) for each in product((0, 1), (0, 1)))
    )


def test_a_change_point():
    y = [4, 5, 1, 0, 1]
    text = f"""
    k ~ DiscreteUniform(1, 4); early ~ Gamma(2, rate=1); late ~ Gamma(2, rate=1)
    y[i] ~ Poisson((i <= k)*early + (i > k)*late) for i in 1:5; observe y = {y}
    """

    def marginal(counts):
        return mp.gamma(2 + sum(counts)) / R(1 + len(counts)) ** (2 + sum(counts))

    weights = {k: marginal(y[:k]) * marginal(y[k:]) for k in range(1, 5)}
    proves(text, "mean(k)", mp.fdot(weights.items()) / mp.fsum(weights.values()))


def test_a_conjugate_layer_under_one_unknown():
    text = "b ~ Exponential(1); r[i] ~ Gamma(2, rate=b) for i in 1:2"
    text += "; y[i] ~ Poisson(r[i]) for i in 1:2; observe y = [1, 4]"

    def weight(b):
        return mp.exp(-b) * b**4 / (1 + b) ** 9

    proves(
        text,
        "mean(r[2])",
        mp.quad(lambda b: 6 / (1 + b) * weight(b), [0, 1, 10, mp.inf]) / mp.quad(weight, [0, 1, 10, mp.inf]),
    )


POLL = "p ~ Dirichlet([1, 2, 3]); y ~ Multinomial(9, p); observe y = [5, 0, 4]"  # so p is Dirichlet(6, 2, 7)
PAIR = "x ~ MultivariateNormal([1, 2], cov=[[4, 1], [1, 2]])"


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        (POLL, "mean(p[3])", R(7) / 15),
        (POLL, "cov(p[1], p[3])", R(-42) / (225 * 16)),
        (POLL, "evidence()", 126 * mp.gamma(6) ** 2 * mp.gamma(7) / (mp.gamma(3) * mp.gamma(15))),
        ("p ~ Dirichlet([1, 2, 3]); z ~ Categorical(p); observe z = [3, 3, 2]", "mean(p[2])", R(3) / 9),
        ("y ~ Multinomial(5, [0.2, 0.3, 0.5])", "cov(y[1], y[3])", "-0.5"),
        ("y ~ Multinomial(3, [0.2, 0.3, 0.5]); observe y = [1, 0, 2]", "evidence()", "0.15"),
        (PAIR, "corr(x[1], x[2])", 1 / mp.sqrt(8)),
        (f"{PAIR}; observe x[2] = 4", "mean(x[1])", 2),
        (f"{PAIR}; observe x = [1, 2]", "evidence()", 1 / (2 * mp.pi * mp.sqrt(7))),
        ("a ~ Density(1); b ~ Normal(0, 1); observe abs(a - b) < 1", "mean(a^2)", R(4) / 3),
        ("a ~ Uniform(0, 1); b ~ Uniform(-1, 1); observe b > a; y ~ Bernoulli(b); observe y = 1", "mean(b)", "0.75"),
        ("k ~ Poisson(2); y ~ Binomial(k, 0.5); observe y > 0", "mean(y/k)", (1 + mp.exp(-1)) / 2),
        ("a ~ Normal(0, 1); b ~ Normal(0, 1)", "pdf((a > 0)/2 + (b > 0), 0.5)", "0.25"),
    ],
)
def test_what_books_give(model, question, truth):
    proves(model, question, truth)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("x ~ MultivariateNormal([0, 0], cov=[[1, 2], [2, 1]]); mean(x[1])", "positive definite"),
        ("x ~ MultivariateNormal([0, 0], cov=[[1, 0.5], [0, 1]]); mean(x[1])", "symmetric"),
        ("x ~ MultivariateNormal([0, 0], cov=[[1, 0]]); mean(x[1])", "2 lists of 2"),
        ("p ~ Dirichlet([1, 1]); y ~ Multinomial(5, p); observe y = [3, 3]; mean(p[1])", "impossible"),
        ("y ~ Multinomial(5, [0.5, 0.4]); mean(y[1])", "must be 1"),
        ("p ~ Dirichlet([1, 2, -1]); mean(p[1])", "must be positive"),
        ("x ~ Uniform(-1, 2); y ~ Density(exp(-x*y^2)); observe y = [0.5, 1]; mean(x)", "finite and positive"),
        ("x ~ Uniform(-1, 2); y ~ Density(1, 0, x); observe y = [0.5, 1]; mean(x)", "finite and positive"),
        ("x ~ Uniform(-1, 2); y ~ Density((y < x), 0, 1); observe y = 0.5; mean(x)", "finite and positive"),
        ("k ~ Bernoulli(0.5); z ~ Density(exp(-k*z^2)); mean(k)", "finite and positive"),
        ("x ~ Uniform(-1, 2); z ~ Density(exp(-x*z^2)/(1 + z^2)); mean(x)", "infinite integral"),
        ("x ~ Uniform(0.25, 2); z ~ Density(1/(1 + z^2)^x); P(z > 0)", "finite and positive"),
    ],
)
def test_what_is_no_distribution_is_an_error(text, says):
    with pytest.raises(derive.InputError, match=says):
        derive.solve(text)


def test_a_table_row_whose_density_has_no_integral_has_no_value():
    model = "x ~ Normal(0, 1); y ~ Density(exp(-a*(y - x)^2)); observe y = [0.5, 1]; mean(x)"
    assert derive.tabulate(model, grid={"a": [-0.1, 1]}, digits=3, jobs=1)["mean(x)"] == [None, "0.600"]


def test_a_top_that_a_shelf_flattens_is_not_called_a_point():
    """The narrow part lies wholly within b's reach of the sums from -1 to 1."""
    (result,) = derive.solve("a ~ 0.5*Uniform(-4, 4) + 0.5*Uniform(-0.5, 0.5); b ~ Uniform(-1.5, 1.5); mode(a + b)")
    assert (result.value, result.details["until"], result.flags["flat"]) == ("-1", "1", True)


def test_a_kink_in_the_parameter_of_a_normaliser_is_refused_or_answered():
    scale = "(2 + max(x, -x))"
    text = f"x ~ Normal(0, 1); u ~ Density(abs(u) < {scale}, -{scale} - 1, {scale} + 1); observe u = 0; P(x > 0)"
    with suppress(derive.NotEstablished):
        assert float(derive.solve(text, 6, seconds=5)[0]) == 0.5


def test_symmetric_priors_do_not_put_a_tied_mode_at_zero():
    text = "a ~ Normal(0, sd=2); b ~ Normal(0, sd=2); y ~ Bernoulli(Phi(a + b)); observe y = 1; mode(a)"
    peak = mp.findroot(lambda a: mp.diff(lambda x: mp.npdf(x / 2) * mp.ncdf(x / mp.sqrt(5)), a), 1)
    assert derive.solve(text, digits=2)[0].value == mp.nstr(peak, 2)
