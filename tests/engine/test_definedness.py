"""Domains and signs, which the normal form would otherwise cancel or take for granted."""

import time

import pytest
from engine.truth import Phi, R, assert_rounded, mp, phi, proves

import derive
import verify

POISSON = "k ~ Poisson(2)"


def poisson_mean(g, rate=2):
    return mp.fsum(g(k) * mp.exp(-rate) * mp.mpf(rate) ** k / mp.factorial(k) for k in range(120))


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        ("k ~ Binomial(100, 0.5)", "P((-1)^k > 0)", "0.5"),
        (POISSON, "P((-1)^(k + 1) > 0)", (1 - mp.exp(-4)) / 2),
        (POISSON, "P((-1)^(k^2) > 0)", (1 + mp.exp(-4)) / 2),
        ("k ~ Poisson(1); y ~ Binomial(k, 1); observe y = 2", "mean(k)", 2),
        (POISSON, "mean((-0.5)^k)", mp.exp(-3)),
        ("k ~ Poisson(1); observe (-1)^k > 0", "mean(k)", mp.tanh(1)),
        ("k ~ Poisson(1); a ~ Uniform(1, 2)", "P((2*k)^a > 0)", 1 - mp.exp(-1)),
        ("k ~ Bernoulli(0.5); a ~ Uniform(1, 2)", "mean(0^(a*k))", "0.5"),
        ("k ~ Binomial(2, 0.5); x ~ Normal(0, 1)", "mean(x^k)", "0.5"),
        ("x ~ Uniform(-1, 0)", "P(gamma(x) < 0)", 1),
        ("x ~ Uniform(-1.75, -1.25)", "mean(gamma(x))", 2 * mp.quad(mp.gamma, [-1.75, -1.25])),
        ("", "digamma(-0.5) + beta(-0.5, 2)", mp.digamma(-0.5) + mp.beta(-0.5, 2)),
        (POISSON, "mean(sqrt(k*(k - 1)))", poisson_mean(lambda k: mp.sqrt(k * (k - 1)))),
        (POISSON, "mean(log((k - 0.3)*(k - 0.6)))", poisson_mean(lambda k: mp.log((k - R("0.3")) * (k - R("0.6"))))),
        (POISSON, "mean((k > 0)*log(k))", poisson_mean(lambda k: k and mp.log(k))),
        (
            f"{POISSON}; y ~ Weibull(1.5, scale=(k - 0.3)*(k - 0.6))",
            "P(y > 1)",
            poisson_mean(lambda k: mp.exp(-(((k - R("0.3")) * (k - R("0.6"))) ** -1.5))),
        ),
        ("y ~ Density(sin(y)/y, -1, 1)", "pdf(y, 0)", 1 / (2 * mp.si(1))),
        (POISSON, "mean((k > 0)*(1/k))", poisson_mean(lambda k: k and R(1) / k)),
        ("k ~ Bernoulli(0.8); observe (k > 0)*log(k) > -2; w ~ Poisson(1)", "mean(k + w)", "1.8"),
        ("x ~ Normal(0, 1); y ~ Normal(x, 1); observe y > 0; z ~ Poisson(y)", "mean(z)", 2 / mp.sqrt(mp.pi)),
        ("k ~ Poisson(3); y ~ Binomial(k*(k - 1)/2, 0.5)", "mean(y)", "2.25"),
        ("k ~ Poisson(3); y ~ Binomial(2^k, 0.5)", "mean(y)", mp.exp(3) / 2),
        ("k ~ Atoms({2: 0.5, 4: 0.5}); y ~ Binomial(k/2, 0.5)", "mean(y)", "0.75"),
        ("x ~ Normal(0, 1)", "mean(sqrt(abs(x)))", mp.gamma(0.75) * mp.root(2, 4) / mp.sqrt(mp.pi)),
        ("x ~ Normal(0, 1)", "P(x > 0 and log(x) > 0 and log(log(x)) < 0)", Phi(mp.e) - Phi(1)),
        ("x ~ Normal(0, 1); observe log(x) < 0; observe x > 0", "evidence()", Phi(1) - 0.5),
        ("v ~ Normal(0, 1)", "log(P(v <= 50))", -Phi(-50)),
        ("v ~ Density(sin(v), lower=0, upper=pi)", "var(v)", mp.pi**2 / 4 - 2),
    ],
)
def test_what_is_defined_is_answered(model, question, truth):
    proves(model, question, truth)


@pytest.mark.parametrize(
    "text",
    [
        "x ~ Normal(0, 1); mean(x)/mean(x)",
        "x ~ Normal(0, 1); 0*log(mean(x))",
        "sqrt(-2)^2",
        "0^-1",
        "gamma(-2)",
        "x ~ Normal(0, 1); mean(sqrt(x)^2)",
        "x ~ Normal(0, 1); mean(x^pi - x^pi)",
        "x ~ Normal(0, 1); mean((abs(x) + x)/(abs(x) + x))",
        "x ~ Normal(0, 1); observe sqrt(x)^2 < 1; mean(x)",
        "x ~ Normal(0, 1); P(log(x) < 1 and sqrt(x) > 1)",
        "x ~ Normal(0, 1); y ~ Normal(exp(log(x)), sd=1); observe y = 1; mean(x)",
        "x ~ Density(sqrt(x)^4*exp(-x^2)); mean(x)",
        "k ~ Poisson(1); mean(k/k)",
        "k ~ Poisson(1); mean(exp(log(k)))",
        "k ~ Bernoulli(0.5); mean((-2)^(k/2))",
        "k ~ Binomial(3, 0.5); P(gamma(k - 1) > 0)",
    ],
)
def test_what_is_undefined_is_an_error_even_where_it_would_cancel(text):
    with pytest.raises(derive.InputError, match="undefined"):
        derive.solve(text)


def test_a_parameter_whose_sign_turns_on_a_parity_is_held_to_its_range():
    with pytest.raises(derive.InputError, match="must be positive"):
        derive.solve("k ~ Bernoulli(0.5); y ~ Normal(0, sd=(-1)^k + 0.5); observe y = 1; mean(k)")


@pytest.mark.parametrize("count", ["k ~ Poisson(3); n = k/2", "k ~ Poisson(3); n = 2^(k - 1)", "n ~ Exponential(1)"])
def test_a_count_that_can_be_a_fraction_is_an_error(count):
    with pytest.raises(derive.InputError, match="whole number"):
        derive.solve(f"{count}; y ~ Binomial(n, 0.5); mean(y)")


@pytest.mark.parametrize(
    "rest", ["LogNormal(0, sd=1)", "Gamma(0.5, rate=1)", "Beta(0.5, 0.5)", "Weibull(0.5, scale=1)"]
)
def test_an_atom_outweighs_a_density_whatever_that_does_beside_it(rest):
    proves(f"m ~ Uniform(0, 1); y ~ m*Point(0) + (1 - m)*{rest}; observe y = [0, 0, 0.5]", "mean(m)", "0.6")


ATOM_OR_NORMAL = "k ~ Bernoulli(0.5); y ~ 0.5*Point(k) + 0.5*Normal(k, sd=1)"


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        (f"{ATOM_OR_NORMAL}; observe y = 0.3", "mean(k)", phi(R("0.7")) / (phi(R("0.7")) + phi(R("0.3")))),
        (f"{ATOM_OR_NORMAL}; observe y = [1, 0.3]", "mean(k)", 1),
        (f"{ATOM_OR_NORMAL}; observe y = [0, 1]", "evidence()", phi(1) / 4),
        ("m ~ Uniform(0, 1); y ~ m*LogNormal(0, sd=1) + (1 - m)*Normal(0, 1); observe y = 0", "mean(m)", R(1) / 3),
        ("y ~ Density(y/(exp(y) - 1), 0, inf); observe y = 0", "evidence()", 6 / mp.pi**2),
        # The higher side of a seam is max(t, 1 - t).
        ("t ~ Beta(2, 1); y ~ t*Uniform(0, 1) + (1 - t)*Uniform(1, 2); observe y = 1", "evidence()", "0.75"),
        ("y ~ Density(1 + (y > 1), lower=0, upper=2); observe y = 1", "evidence()", R(2) / 3),
    ],
)
def test_an_observation_on_or_beside_an_atom_or_a_seam(model, question, truth):
    proves(model, question, truth)


def test_what_is_possible_is_not_called_otherwise():
    with pytest.raises(derive.NotEstablished):
        derive.solve("t ~ Normal(0, 1); y ~ Point(t); observe y = 1; mean(t)")


@pytest.mark.parametrize("function", [lambda x: verify.sqrt(x) ** 2, lambda x: verify.exp(verify.log(x)) - 0.5])
@pytest.mark.parametrize("method", [verify.integral, verify.roots])
def test_a_users_own_function_keeps_its_domain(method, function):
    with pytest.raises(verify.IllPosed, match="undefined"):
        method(function, -1, 1)


def test_a_point_where_a_function_is_undefined_is_no_root():
    assert list(map(str, verify.roots(lambda x: x * x * (x - 1) / x, -2, 2))) == ["1"]
    assert_rounded(str(verify.integral(lambda x: x * x / x, 0, 2, digits=20)), 2)


def test_a_panel_that_cannot_be_fitted_is_not_cut_for_ever():
    assert str(derive.solve("x ~ Exponential(rate=1); mean(1/(x - 1000)^2)")[0].value) == "inf"


def test_a_limit_inside_another_does_not_renew_it():
    with verify.time_limit(0.001), verify.time_limit(60), pytest.raises(verify.OutOfTime):
        time.sleep(0.002)
        verify.check_time()


def test_reading_the_model_counts_toward_the_time_limit():
    with pytest.raises(derive.NotEstablished, match="within the limit"):
        derive.solve("".join(f"a{i} = {i}\n" for i in range(2000)), seconds=1e-4)


def test_a_result_is_not_changed_by_a_later_observation():
    model = derive.parse("x ~ Normal(0, 1); mean(exp(x))")
    (result,) = derive.solve(model, 5)
    model.observe(model.names["x"] > 0)
    assert_rounded(f"{result:.40g}", mp.exp(0.5), 40)


def test_a_constant_event_guards_as_a_random_one_does():
    hinge = "b ~ Normal(0, 1); y[i] ~ Normal(b*(i > 3)*log(i - 3), 1) for i in 1:5; observe y = [1, 2, 1, 3, 2]"
    found = derive.solve(f"{hinge}; mean(b); P(1 > 0 or log(-1) > 0)")
    assert_rounded(found[0].value, 2 * mp.log(2) / (1 + mp.log(2) ** 2), 15)
    assert found[1].value == "1"
    with pytest.raises(derive.InputError, match="log is undefined at -1"):
        derive.solve("(1 > 0)*log(-1)")


def test_a_count_after_the_bar_must_be_whole():
    (found,) = derive.solve("symbol n, k; x ~ Beta(1, 1); y ~ Binomial(n, x); mean(x | y = k)")
    assert found.to_dict()["whole"] == ["n", "k"]
    assert (
        found.to_sympy().subs({symbol: {"n": 7, "k": 3}[symbol.name] for symbol in found.to_sympy().free_symbols}) * 9
        == 4
    )
