"""Entropy, divergence, `floor`, and the distributions that users make."""

import pytest
from engine.truth import Phi, R, assert_rounded, mp

import derive

SEVERAL = "x ~ Normal(1, sd=2); y ~ Normal(0, 1); k ~ Poisson(3); j ~ Binomial(2, 0.5); u ~ Uniform(0, 1)"
LOG_2PI = mp.log(2 * mp.pi)
CASES = {
    (SEVERAL, "kl(x, y)"): 2 - mp.log(2),
    (SEVERAL, "kl(u, y)"): LOG_2PI / 2 + R(1) / 6,
    (SEVERAL, "kl(j, k)"): 3 - mp.log(R(4) * 6**2 * 18) / 4,
    (SEVERAL, "entropy(x + y)"): (1 + LOG_2PI + mp.log(5)) / 2,
    (SEVERAL, "entropy(exp(y + 1))"): (3 + LOG_2PI) / 2,
    (SEVERAL, "entropy(-u - u^5)"): mp.quad(lambda u: mp.log(1 + 5 * u**4), [0, 1]),
    (SEVERAL, "entropy(abs(y))"): (1 + LOG_2PI) / 2 - mp.log(2),
    (SEVERAL, "entropy(y | y > 0)"): (1 + LOG_2PI) / 2 - mp.log(2),
    (SEVERAL, "entropy((j - 1)^2)"): mp.log(2),
    (SEVERAL, "entropy(floor(3*u))"): mp.log(3),
    ("x ~ 0.5*Uniform(0, 2) + 0.5*Uniform(1, 2)", "entropy(x)"): mp.log(4) / 4 + 3 * mp.log(R(4) / 3) / 4,
    ("k ~ 0.5*Point(0) + 0.5*Geometric(0.5, start=0)", "entropy(3*k)"): 3 * mp.log(R(4) / 3) / 4 + mp.log(2),
    ("x ~ Exponential(rate=1)", "mean(floor(x))"): 1 / mp.expm1(1),
    ("x ~ Exponential(rate=1)", "P(floor(x) == 2)"): mp.exp(-2) - mp.exp(-3),
    ("x ~ Exponential(rate=1)", "P(3 - 2*floor(x) < 0)"): mp.exp(-2),
    ("k ~ Geometric(0.5, start=0)", "mean(floor(k/3))"): R(1) / 7,
    ("k ~ Zipf(1.25)", "P(k > 10)"): mp.zeta(1.25, 11) / mp.zeta(1.25),
    ("k ~ Mass(1/(1 + k^2))", "P(k == 0)"): mp.tanh(mp.pi) / mp.pi,
    ("k ~ Mass(gamma(k)/gamma(k + 5.5), lower=1)", "P(k > 2)"): 2 / (R(11) / 2 * R(13) / 2),  # Yule–Simon
    ("x ~ Density(besselk(1/3, x), lower=9, upper=60)", "pdf(x, 30)"): mp.besselk(R(1) / 3, 30)
    / mp.quad(lambda t: mp.exp(-9 * mp.cosh(t)) * mp.cosh(t / 3) / mp.cosh(t), [0, 1, 2, 4]),
    ("k ~ Skellam(6.5, 2)", "mode(k)"): 4,
    ("x ~ Truncated(Normal(0, 1), lower=40, upper=41)", "pdf(x, 40)"): mp.npdf(40) / (Phi(-40) - Phi(-41)),
    ("x ~ Truncated(0.5*Normal(0, 1) + 0.5*Point(1), lower=1)", "P(x == 1)"): 1 / (1 + Phi(-1)),
    ("x ~ Truncated(Categorical([0.2, 0.5, 0.3]), upper=2)", "mean(x)"): R(12) / 7,
    ("m ~ Exponential(rate=1); y ~ Truncated(Poisson(m), lower=1)", "mean(y)"): mp.zeta(2),
    ("x ~ StudentizedRange(2, 1)", "P(x > 3)"): 2 * mp.atan(mp.sqrt(2) / 3) / mp.pi,
}


@pytest.mark.parametrize(("model", "question"), CASES)
def test_a_value(model, question):
    (found,) = derive.solve(f"{model}; {question}")
    assert found.status == "proven"
    assert_rounded(found.value, CASES[model, question], 15)


@pytest.mark.parametrize("n", range(31, 38))
def test_a_count_that_is_partly_listed_and_partly_summed(n):
    masses = [mp.binomial(n, k) / 2**n for k in range(n + 1)]
    found = derive.solve(f"k ~ Binomial({n}, 0.5); j ~ DiscreteUniform(0, 99); entropy(k); kl(k, j)")
    entropy = -mp.fsum(mass * mp.log(mass) for mass in masses)
    assert_rounded([each.value for each in found], [entropy, mp.log(100) - entropy], 15)


@pytest.mark.parametrize("question", ["kl(k, j)", "kl(y, u)", "kl(k, x)", "kl(x, k)"])
def test_a_divergence_is_infinite_where_the_second_law_has_no_mass(question):
    assert derive.solve(f"{SEVERAL}; {question}")[0].value == "inf"


def test_a_kurtosis_that_does_not_exist():
    found = derive.solve("x ~ StudentT(3); y ~ StudentT(2); excess_kurtosis(x); excess_kurtosis(y)")
    assert [each.value for each in found] == ["inf", "undefined"]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("x ~ 0.5*Point(0) + 0.5*Normal(0, 1); entropy(x)", "both atoms and a density"),
        ("k ~ Mass(k - 3, 1, 100); mean(k)", "negative at 1"),
        ("k ~ Mass(log(k), 0, 100); mean(k)", "log is undefined for k at 0"),
        ("k ~ Mass(1/k, 1); mean(k)", "improper"),
        ("k ~ Geometric(0.5); mean(k)", "where Geometric starts"),
        ("x ~ GEV(0, 1, 0.2); mean(x)", "books disagree"),
        ("x ~ Truncated(Gamma(2, rate=1), upper=-3); mean(x)", "no mass between"),
        ("k ~ Truncated(Poisson(2), lower=1.2, upper=1.8); mean(k)", "no mass between"),
        ("a ~ Uniform(0.5, 3); y ~ Truncated(Uniform(0, a), lower=1); observe y = 2; mean(a)", "for some values"),
    ],
)
def test_a_fault_is_named(model, cause):
    with pytest.raises(derive.InputError, match=cause):
        derive.solve(model)
