"""Means that tie two variables together are proven, or refused with the reason."""

import pytest
from engine.truth import Phi, R, answer, bisect, mp, phi, proves

import derive

NORMALS = "a ~ Normal(0, 1); b ~ Normal(0, 1)"
UNIFORMS = "a ~ Uniform(0, 1); b ~ Uniform(0, 1)"
POISSONS = "a ~ Poisson(3); b ~ Poisson(2)"
DIGITS = 10


def quad(f, *points):
    with mp.workdps(16):
        return mp.quad(f, points)


def counts(f, rate):
    return mp.fsum(f(k) * mp.exp(-rate) * R(rate) ** k / mp.factorial(k) for k in range(70))


def weighted_mean(weight, *points):
    return quad(lambda b: b * weight(b), *points) / quad(weight, *points)


def cubic(y):
    """The root of x^3 + x = y."""
    return 2 / mp.sqrt(3) * mp.sinh(mp.asinh(y * mp.sqrt(27) / 2) / 3)


PROVEN = {
    "a share": ("a ~ Gamma(2, rate=1); b ~ Gamma(3, rate=1)", "mean(a/(a + b))", lambda: R(2) / 5),
    "a wave": (NORMALS, "mean(sin(a*b + 1))", lambda: mp.sin(1) / mp.sqrt(2)),
    "a zero": (NORMALS, "mean(sin(a*b))", lambda: 0),
    "no analytic inner integral": (NORMALS, "mean(expit(a*b))", lambda: 0.5),
    "both signs": (NORMALS, "mean(a*b*sin(a*b))", lambda: R(2) ** -1.5),
    "a singular corner": (UNIFORMS, "mean(log(a + b))", lambda: 2 * mp.log(2) - 1.5),
    "a singular diagonal": (UNIFORMS, "mean(1/sqrt(abs(a - b)))", lambda: R(8) / 3),
    "a hidden kink": (UNIFORMS, "mean(sqrt((a - b)^2))", lambda: R(1) / 3),
    "a root that is zero at an atom": (
        "a ~ Uniform(0, 2); b ~ 0.5*Point(0) + 0.5*Uniform(0, 1)",
        "mean(1/(1 + sqrt(b*a^2 - 2*a*b + 2*b)))",
        lambda: 0.5 + quad(lambda a: (lambda c: 1 / c - mp.log1p(c) / c**2)(mp.sqrt(1 + a * a)), 0, 1),
    ),
    "two counts": (POISSONS, "mean(sqrt(a + b))", lambda: counts(mp.sqrt, 5)),
    "a kink in two counts": (POISSONS, "mean(max(a, b))", lambda: counts(lambda a: counts(lambda b: max(a, b), 2), 3)),
    "a count's parent": ("a ~ Gamma(3, rate=1); z ~ Poisson(a)", "mean(1/(1 + z))", lambda: R(3) / 8),
    "an exponential series": (
        "a ~ Gamma(3, rate=1); z ~ Poisson(a)",
        "mean(exp(z/4))",
        lambda: (2 - mp.exp(0.25)) ** -3,
    ),
    "a kink across a count": ("a ~ Uniform(0, 1); z ~ Binomial(40, a)", "P(z > 40*a)", lambda: 0.5),
    "a gamma's logarithm": ("a ~ Uniform(1, 3); z ~ Gamma(a, rate=1)", "mean(log(z))", lambda: mp.log(2) / 2),
    "a Student's square": ("n ~ Uniform(3, 5); z ~ StudentT(n)", "mean(z^2)", lambda: 1 + mp.log(3)),
    "a cubic edge": (
        NORMALS,
        "P(a^3 + a + b^3 + b < 1)",
        lambda: quad(lambda a: phi(a) * Phi(cubic(1 - a - a**3)), -9, -2, 0, 0.5, 1, 2, 9),
    ),
    "an empty event": (NORMALS, "P(exp(a) - a + exp(b) - b < 1.999)", lambda: 0),
    "a small event": (NORMALS, "P(exp(a) - a + exp(b) - b < 2.001)", lambda: R("0.000999583349590061")),
    "a sign that the score hides": (
        "a ~ Normal(1, 1); b ~ Normal(0, 1)",
        "mean(a/sqrt(a^2)*(a < b))",
        lambda: quad(lambda a: mp.sign(a) * phi(a - 1) * Phi(-a), -9, 0, 9),
    ),
    "a weight that is zero": (NORMALS, "P((log(4) - 2*log(2))*a + b < 1)", lambda: Phi(1)),
    "a normalising constant": (
        "b ~ Uniform(1, 2); y ~ Density(1/(1 + b*y^2), lower=0, upper=1); observe y = 0.5",
        "mean(b)",
        lambda: weighted_mean(lambda b: mp.sqrt(b) / mp.atan(mp.sqrt(b)) / (1 + b / 4), 1, 2),
    ),
    "terms that diverge and cancel": (
        "b ~ Uniform(2, 3); y ~ Density((exp(-y) - exp(-b*y))/y, lower=0); observe y = 1",
        "mean(b)",
        lambda: weighted_mean(lambda b: (mp.exp(-1) - mp.exp(-b)) / mp.log(b), 2, 3),
    ),
    "a rate that may be zero": (
        "b ~ Bernoulli(0.5); y ~ Density(exp(b*y), lower=0, upper=1); observe y = 0.25",
        "mean(b)",
        lambda: 1 / (1 + (mp.e - 1) / mp.exp(0.25)),
    ),
    "an unknown power": (
        "b ~ Uniform(0.5, 4); y ~ Density(exp(-abs(y)^b)); observe y = -1.25",
        "mean(b)",
        lambda: weighted_mean(lambda b: mp.exp(-(R(1.25) ** b)) / mp.gamma(1 + 1 / b), 0.5, 4),
    ),
    "a flat prior on a shape": (
        "k ~ Density(1, lower=0); y ~ Gamma(k, rate=1); observe y < 3",
        "mean(k)",
        lambda: weighted_mean(lambda k: mp.gammainc(k, 0, 3, regularized=True), 0, 5, 40),
    ),
    "an event in a shape": (
        "k ~ Uniform(1, 3)",
        "P(gammainc(k, 2) < 0.5)",
        lambda: (3 - bisect(lambda k: mp.gammainc(k, 0, 2, regularized=True) - 0.5, 1, 3)) / 2,
    ),
}


@pytest.mark.parametrize("name", PROVEN)
def test_a_double_integral_is_proven(name):
    model, question, truth = PROVEN[name]
    proves(model, question, truth(), DIGITS)


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        ("b ~ Uniform(0, 1); a ~ Exponential(rate=1)", "mean(exp(0.001*b*a^2))", "inf"),
        ("b ~ Uniform(0, 1); a ~ Exponential(rate=1)", "mean(-exp(0.001*b*a^2))", "-inf"),
        ("b ~ Uniform(0, 1); a ~ Exponential(rate=1)", "mean(exp(a*b))", "inf"),
        ("a ~ Uniform(1, 2); b ~ Cauchy(0, 1)", "mean(sqrt(a + b^2))", "inf"),
        ("a ~ Poisson(3); b ~ Uniform(0, 1)", "mean(1/(a + b))", "inf"),
        ("n ~ Uniform(1.5, 5); z ~ StudentT(n)", "var(z)", "inf"),
        ("n ~ Uniform(1, 3); z ~ StudentT(n)", "mean(z)", "undefined"),
        ("p ~ Uniform(0, 1); k ~ Binomial(2, p)", "mean(max(k - 1, -1)/(p - 0.5))", "undefined"),
        (UNIFORMS, "mean(1/(a - b))", "undefined"),
    ],
)
def test_a_mean_that_is_not_finite_is_never_a_number(model, question, truth):
    proves(model, question, truth, DIGITS)


@pytest.mark.parametrize("model", ["a ~ Beta(2, 3); b ~ Gamma(3, rate=2)", "b ~ Gamma(3, rate=2); a ~ Beta(2, 3)"])
def test_the_order_of_declarations_does_not_matter(model):
    truth = quad(lambda a: 12 * a * (1 - a) ** 2 * (2 / (2 + a)) ** 3, 0, 1)
    proves(model, "mean(exp(-a*b))", truth, DIGITS)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            "b ~ Uniform(0, 2); y ~ Density(1/(1 + y^2)^b); observe y = 1; mean(b)",
            "undefined|infinite|finite and positive",
        ),
        ("b ~ Uniform(-1, 1); y ~ Density(exp(-b*y^2)/sqrt(1 + y^2)); observe y = 1; mean(b)", "infinite integral"),
        ("b ~ Normal(0, 1); y ~ Density(1, lower=b, upper=1); P(y < 0)", "finite and positive"),
        ("b ~ Bernoulli(0.5); y ~ Density(b*exp(-y^2)); P(y < 1)", "finite and positive"),
    ],
)
def test_a_kernel_that_is_no_density_for_some_parents_is_an_error(text, reason):
    with pytest.raises(derive.InputError, match=reason):
        answer(text, DIGITS)


def test_a_posterior_is_not_called_improper_before_its_observations_are_weighed():
    model = "a ~ Density(1); b ~ Normal(0, 1); y ~ Binomial(5, expit(a + b)); observe abs(a - b) < 1"
    assert answer(f"{model}; mean(a^2)", 6).value == "1.33333"


def test_an_edge_that_cannot_be_solved_is_refused_with_the_reason():
    with pytest.raises(derive.NotEstablished, match="cannot be solved for either variable"):
        answer(f"{NORMALS}; P(a + sin(a*b) + b^3 < 1)")
