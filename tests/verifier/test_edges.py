"""The ends of supports, parameters at their bounds, and singular points of formulas. Truths are derived by hand."""

import pytest
from engine.truth import Phi, R, mp, phi, posterior_mean, proves

import derive

DIGITS = 10
e = mp.e
EMPTIED = "k ~ Bernoulli(0.5); y ~ Multinomial(3, [1 - k/2, k/4, k/4])"
MOVED = "m ~ Atoms({0: 0.5, 1: 0.5})"
SHAPED = "s ~ Atoms({-1: 0.5, 0.5: 0.5}); y ~ GEV(0, 1, xi=s)"
UNLIKE = "a ~ Bernoulli(0.5); b ~ Atoms({0: 0.25, 2: 0.75}); c ~ Atoms({1: 0.5, 3: 0.5})"
SIBLINGS = "m ~ Normal(0, 1); y ~ Normal(m, 1); z ~ Normal(m, 1)"
PARTLY = "p ~ Beta(1, 1); y ~ Binomial(1, p); observe y = 1; z ~ 0.5*Binomial(1, 0.5) + 0.5*Binomial(1, p)"
PAIR = "u ~ Uniform(0, 1); t ~ Exponential(1); x ~ Normal(0, 1); z ~ Normal(1, sd=2)"


def entropy(*masses):
    return -mp.fsum(R(p) * mp.log(p) for p in masses)


def under_gamma(m):
    """The density at 0 of m + y Γ(y) on (0, 1)."""
    return (m + 1) / (m + R("0.92274595068063060514"))  # the integral of Γ from 1 to 2


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        # The later cells of a multinomial have nothing to share.
        (EMPTIED, "mean(y[2])", "0.375"),
        (f"{EMPTIED}; observe y = [3, 0, 0]", "mean(k)", R(1) / 9),
        ("t ~ Uniform(-1, 1); q = max(t, 0); y ~ Multinomial(2, [1 - q, q/3, 2*q/3])", "mean(y[2])", R(1) / 6),
        ("y ~ Multinomial(2, [exp(-1), 1 - exp(-1), sin(0), sin(0)])", "mean(y[2])", 2 - 2 / e),
        # At the end of its support a density is its limit.
        ("y ~ GEV(0, 1, xi=-1); observe y = 1", "evidence()", 1),
        ("y ~ 0.5*GEV(0, 1, xi=0.5) + 0.5*Normal(0, 1); observe y = -2", "evidence()", phi(2) / 2),
        (f"{MOVED}; y ~ GEV(m, 1, xi=-1); observe y = 1", "mean(m)", 1 / (1 + e)),
        (f"{MOVED}; y ~ GEV(m, 1, xi=0.5)", "pdf(y, -1)", 4 * e**-4),
        (f"{SHAPED}; observe y = -2", "mean(s)", -1),
        (SHAPED, "pdf(y, -2)", e**-3 / 2),
        ("m ~ Poisson(1); y ~ GEV(m, 1, xi=0.5); observe y = 0", "mean(m)", 8 / (e**3 + 8)),
        (f"{MOVED}; s ~ Bernoulli(0.5); y ~ GeneralizedPareto(m, s + 1, xi=-0.5); observe y = 2", "mean(s)", R(5) / 9),
        (f"{MOVED}; y ~ BetaPrime(m + 1, 2); observe y = 0", "evidence()", 1),
        ("m ~ Gamma(2, rate=1); y ~ BetaPrime(1, m); observe y = 0", "mean(m)", 3),
        (f"{MOVED}; y ~ Triangular(0, m, 1)", "pdf(y, 0)", 1),
        # A zero of the formula meets a pole.
        ("y ~ Density(y*gamma(y), 0, 1); observe y = 0", "evidence()", under_gamma(0)),
        (
            "m ~ Uniform(1, 2); y ~ Density(m + y*gamma(y), 0, 1); observe y = 0",
            "mean(m)",
            lambda: posterior_mean(lambda m: m, under_gamma, [1, 2]),
        ),
        ("m ~ Uniform(-1, 1); y ~ Density(1 + m*y/abs(y), -1, 1); observe y = 0", "evidence()", "0.75"),
        ("x ~ Density(1/(1 + exp(1/x)), -1, 1)", "modes(x)", [0, 1]),
        # Functions between their poles.
        ("", "polygamma(1, -0.5)", mp.pi**2 / 2 + 4),
        ("", "polygamma(4, -2.25)", mp.psi(4, -2.25)),
        ("", "beta(0.5, -0.5)", 0),
        # The root of a square has a kink.
        ("x ~ Uniform(-1, 1)", "P(sqrt(x^2) == x)", "0.5"),
        ("x ~ Density(sqrt(x^2) - x, -1, 1)", "quantile(x, 1)", 0),
        # Each term of an extreme has its own law.
        (UNLIKE, "mean(max(a, b, c))", R(19) / 8),
        (UNLIKE, "P(min(a, b, c) == 1)", "0.375"),
        (UNLIKE, "entropy(max(b, c))", entropy(0.125, 0.375, 0.5)),
        (
            "v ~ MultivariateNormal([0, 1], cov=[[1, 0.5], [0.5, 2]])",
            "mean(max(v))",
            Phi(R(2) ** -0.5) + R(2) ** 0.5 * phi(R(2) ** -0.5),
        ),
        # A law has a formula once the other variables are integrated out.
        (PAIR, "entropy(t | x > z)", 1),
        (PAIR, "pdf(u, 0.5 | u > t)", e * (1 - e**-0.5)),
        (PAIR, "mode(u | u > t)", 1),
        ("a ~ Uniform(0, 1); b ~ Uniform(0, 1)", "entropy(a + b)", "0.5"),
        ("j ~ Poisson(1); k ~ Poisson(2)", "kl(k, j + k)", 1 + 2 * mp.log(R(2) / 3)),
        ("j ~ Poisson(1); k ~ Poisson(2)", "pdf(j - k, 0.5)", 0),
        (UNLIKE, "entropy(a*b*c)", entropy(0.625, 0.1875, 0.1875)),
        ("p ~ Uniform(0, 1); y ~ Binomial(3, p)", "entropy(y)", mp.log(4)),
        ("r ~ Gamma(3, rate=2); t ~ Exponential(rate=r)", "pdf(t, 2 | t > 1)", R(81) / 256),
        # Only one part of the mixture holds the parent, whose posterior is Beta(2, 1).
        (PARTLY, "entropy(z)", entropy(R(5) / 12, R(7) / 12)),
        (f"{PARTLY}; k ~ Bernoulli(0.5)", "kl(k, z)", mp.log(R(36) / 35) / 2),
        # Each negative binomial is highest at the whole part of (shape - 1)/rate.
        ("r ~ 0.5*Gamma(20, rate=10) + 0.5*Gamma(200, rate=2); k ~ Poisson(r)", "modes(k)", [1, 99]),
        # Counts whose ends move are summed over all that they can reach.
        ("n ~ Bernoulli(0.5); j ~ Binomial(n, 0.5); k ~ DiscreteUniform(-1, n)", "mean(max(j, k))", R(1) / 3),
        ("n ~ DiscreteUniform(1, 2); j ~ Binomial(n, 0.5)", "entropy(j/n)", entropy(0.375, 0.25, 0.375)),
        (SIBLINGS, "mean(max(y, z))", mp.pi**-0.5),
        # A count has mass at single points, and none between them.
        ("k ~ Bernoulli(0.3)", "pdf(k, 1)", "0.3"),
        ("j ~ Binomial(3, 0.5); k ~ Binomial(2, 0.25)", "P(j + k == 1.5)", 0),
        ("k ~ Geometric(0.5, start=0)", "mean(k | k != 2)", R(6) / 7),
        ("k ~ Poisson(1)", "mean(k + (k == 2))", 1 + 1 / (2 * e)),
        # The rules see an event on a prediction, and an observed value within an event.
        (f"{MOVED}; t ~ Exponential(rate=m + 1)", "pdf(t, 2 | t > 1)", (1 + 2 / e**2) / (e + 1)),
        (SIBLINGS, "mean(m | y = 1, m < y)", 0.5 - R(2) ** -0.5 * phi(R(2) ** -0.5) / Phi(R(2) ** -0.5)),
    ],
)
def test_the_value_is_right(model, question, truth):
    proves(model, question, truth() if callable(truth) else truth, DIGITS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("y ~ GEV(0, 1, xi=0.5); observe y = -2; evidence()", "impossible"),
        ("y ~ GEV(0, 1, xi=-2); observe y = 0.5; evidence()", "infinite at 0.5"),
        (f"{EMPTIED}; observe k = 0; observe y = [2, 1, 0]; evidence()", "impossible"),
        ("y ~ Density(-log(y), 0, 1); observe y = 0; evidence()", "infinite at 0"),
        ("m ~ Gamma(2, rate=1); y ~ Pareto(shape=2, minimum=m); observe y = 0; mean(m)", "impossible"),
        ("polygamma(1, -2)", "undefined"),
    ],
)
def test_an_error_has_the_right_cause(text, cause):
    with pytest.raises(derive.InputError, match=cause):
        derive.solve(text, DIGITS)
