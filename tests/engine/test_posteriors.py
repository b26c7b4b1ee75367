"""Posteriors with no closed form: censoring, discrete unknowns, predictions, and those that do not exist."""

import pytest
from engine.truth import Phi, R, answer, assert_rounded, bisect, mp, phi, posterior_mean, proves

import derive

LINE, HALF_LINE = [-30, -8, -2, 0, 2, 8, 30], [0, 1, 3, 8, 20, 120]


@pytest.mark.parametrize(
    ("model", "kernel", "points"),
    [
        (
            "x ~ Normal(0, sd=2); y ~ Bernoulli(expit(x)); observe y = [1, 1, 0]",
            lambda x: phi(x / 2) * mp.exp(2 * x) / (1 + mp.exp(x)) ** 3,
            LINE,
        ),
        (
            "x ~ Normal(0, 1); y ~ Binomial(4, 1 - exp(-exp(x))); observe y = 4",
            lambda x: phi(x) * mp.expm1(-mp.exp(x)) ** 4,
            [-8, -2, 0, 2, 4, 12],
        ),
        (
            "x ~ Normal(0, sd=2); y ~ Normal(x, sd=1); observe 2 < y < 3",
            lambda x: phi(x / 2) * (Phi(3 - x) - Phi(2 - x)),
            LINE,
        ),
        (
            "x ~ Gamma(2, rate=1); t ~ Weibull(x, scale=2); c ~ Weibull(x, scale=2); observe t = 1; observe c > 3",
            lambda x: x**2 * 2**-x * mp.exp(-x - 2**-x - R(1.5) ** x),
            [0, 1, 3, 8, 14],
        ),
        (
            "x ~ Gamma(2, rate=1); y ~ Poisson(x); observe y >= 2",
            lambda x: x * mp.exp(-x) * (1 - mp.exp(-x) * (1 + x)),
            HALF_LINE,
        ),
        (
            "x ~ Gamma(2, rate=1); y ~ Gamma(x, rate=2); observe y = [1, 2]",
            lambda x: x * mp.exp(-x) * 8**x * mp.rgamma(x) ** 2,
            HALF_LINE,
        ),
        (
            "x ~ Gamma(2, rate=1); y ~ Density(exp(-x*y), lower=0, upper=3); observe y = [1, 2]",
            lambda x: x**3 * mp.exp(-4 * x) / mp.expm1(-3 * x) ** 2,
            HALF_LINE,
        ),
    ],
    ids=["logit", "cloglog", "interval-censored", "right-censored", "censored count", "shape", "own density"],
)
def test_mean_and_mode_are_those_of_the_kernel(model, kernel, points):
    proves(model, "mean(x)", posterior_mean(lambda x: x, kernel, points))
    proves(model, "mode(x)", bisect(lambda x: kernel(x + R("1e-16")) - kernel(x - R("1e-16")), 0.05, 5))


def test_truncation_and_censoring_both_count_in_the_evidence():
    proves("x ~ Normal(0, 1); observe x > 2", "evidence()", Phi(-2))
    proves("x ~ Normal(0, var=3); y ~ Normal(x, sd=1); observe y > 2", "evidence()", Phi(-1))


def test_a_support_that_depends_on_the_unknown():
    model = "h ~ Gamma(2, rate=1); y ~ Uniform(0, h); observe y = [0.5, 2.5]"
    proves(model, "mean(h)", mp.exp(-2.5) / mp.e1(2.5))
    proves(model, "mode(h)", 2.5)


@pytest.mark.parametrize(
    ("question", "truth"),
    [("mean(n)", 19), ("var(n)", 14), ("mode(n)", 18), ("P(n < 5)", 0), ("evidence()", mp.exp(-6) * 6**5 / 120)],
)
def test_an_unknown_number_of_trials(question, truth):
    """Thinning: what was not seen is Poisson(14), whatever was."""
    proves("n ~ Poisson(20); y ~ Binomial(n, 0.3); observe y = 5", question, truth)


def test_two_hypotheses_are_weighed_exactly():
    text = "h ~ Atoms({0.2: 0.5, 0.8: 0.5}); y ~ Bernoulli(h); observe y = [1, 1, 0]; z ~ Bernoulli(h)"
    assert [r.value for r in derive.solve(f"{text}; P(h == 0.8); P(z == 1); evidence()")] == ["0.8", "0.68", "0.08"]


def test_a_predictive_quantile():
    proves("r ~ Gamma(5, rate=3); z ~ Exponential(rate=r)", "median(z)", 3 * (mp.root(2, 5) - 1))


def test_an_improper_prior_may_have_a_posterior_but_has_no_evidence():
    model = "m ~ Density(1); y ~ Normal(m, sd=1); observe y = [1, 2]"
    proves(model, "var(m)", 0.5)
    with pytest.raises(derive.InputError, match="improper"):
        answer(f"{model}; evidence()")


@pytest.mark.parametrize(
    "model",
    [
        "x ~ Density(1/x, lower=0)",
        "x ~ Density(1); y ~ Bernoulli(Phi(x)); observe y = [1, 1]",
        "x ~ Density(1/(x*(1 - x)), lower=0, upper=1); y ~ Binomial(10, x); observe y = 0",
    ],
)
@pytest.mark.parametrize("question", ["mean(x)", "mode(x)"])
def test_an_improper_posterior_is_an_error_that_says_so(model, question):
    with pytest.raises(derive.InputError, match="improper"):
        answer(f"{model}; {question}")


@pytest.mark.parametrize(
    ("law", "question", "truth"),
    [
        ("Cauchy(0, 1)", "mean(x)", "undefined"),
        ("Cauchy(0, 1)", "var(x)", "undefined"),
        ("Cauchy(0, 1)", "mean(-x^2)", "-inf"),
        ("StudentT(2)", "sd(x)", "inf"),
        ("StudentT(2.0001)", "var(x)", 20001),
        ("StudentT(3)", "skewness(x)", "undefined"),
        ("StudentT(30)", "mean(exp(x))", "inf"),
        ("InverseGamma(1, scale=2)", "mean(x)", "inf"),
        ("InverseGamma(2.5, scale=2)", "skewness(x)", "inf"),
        ("Normal(100, sd=1)", "mean(1/x)", "undefined"),
        ("Normal(0, 1)", "mean(exp(x^2/2))", "inf"),
        ("Gamma(2.5, rate=3)", "mean(exp(3*x))", "inf"),
        ("Poisson(3)", "mean(gamma(x + 1))", "inf"),
        ("Point(3)", "skewness(x)", "undefined"),
        ("(1 - 1e-100)*Normal(0, 1) + 1e-100*Cauchy(0, 1)", "mean(x)", "undefined"),
    ],
)
def test_a_missing_moment_is_never_a_large_number(law, question, truth):
    result = proves(f"x ~ {law}", question, truth)
    assert (result.exact is None) == isinstance(truth, str)


def test_a_censored_gamma_with_an_unknown_shape_is_proven():
    result = answer("a ~ Gamma(2, rate=1); y ~ Gamma(a, rate=2); observe y > 3; mean(a)", 12)
    truth = posterior_mean(lambda a: a, lambda a: a * mp.exp(-a) * mp.gammainc(a, 6, regularized=True), HALF_LINE)
    assert_rounded(result.value, truth, 12)
    assert result.status == "proven"
