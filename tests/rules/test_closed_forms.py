"""Where a textbook has a closed form we give one: it has the textbook's value, and each of its steps is true."""

from dataclasses import replace
from functools import cache

import pytest
from engine.truth import Phi, Phi_inv, R, answer, assert_rounded, mp, phi

import derive
from derive.engine.audit import audit
from derive.rules import rewriter
from derive.rules.derivation import Deriver
from verify import flattened, mapped

sqrt, pi, exp, log = mp.sqrt, mp.pi, mp.exp, mp.log
STANDARD = "x ~ Normal(0, 1)"
RATIO = "theta ~ Normal(-0.2, sd=0.18); R = exp(theta)"
BETA_BINOMIAL = "p ~ Beta(2, 3); y ~ Binomial(20, p); observe y = 7; z ~ Binomial(10, p)"  # Beta(9, 16)
GAMMA_POISSON = "r ~ Gamma(3, rate=2); y ~ Poisson(r); observe y = [1, 4, 2]; z ~ Poisson(2*r)"  # Gamma(10, 5)
LIFETIMES = "r ~ Gamma(3, rate=2); t ~ Exponential(rate=r); observe t = [1.2, 0.3]; z ~ Exponential(rate=r)"
NORMAL_MEAN = "m ~ Normal(0, sd=2); y ~ Normal(m, sd=1); observe y = [1, 2]; z ~ Normal(m, sd=1)"  # N(4/3, 4/9)
VARIANCE = "v ~ InverseGamma(3, scale=2); y ~ Normal(0, var=v); observe y = [1, -2]"  # InverseGamma(4, 9/2)
SPIKE = "p ~ 0.5*Point(0.5) + 0.5*Beta(1, 1); y ~ Binomial(20, p); observe y = 15"
MIXED = "m ~ 0.3*Normal(0, sd=1) + 0.7*Normal(2, var=3); y ~ Normal(m, sd=1); observe y = 1"
LASSO = "m ~ Laplace(0, 1); y ~ Normal(m, sd=1); observe y = 1.5"
WINDOW = "x ~ Normal(1, sd=2); observe 2 < x < 5"
PROBIT = "b ~ Normal(0, var=3); y ~ Bernoulli(Phi(b))"
OFFSET = "b ~ Normal(0.4, var=3); y ~ Bernoulli(Phi(b - 1)); observe y = 0"
NORMALS = "a ~ Normal(1, sd=2); b ~ Normal(0, 1); c ~ Normal(3, sd=2)"
GAMMAS = "a ~ Gamma(3, rate=2); b ~ Gamma(4.5, rate=1)"
BETAS = "p1 ~ Beta(2, 5); p0 ~ Beta(4, 3)"
ATOMS = "x ~ Atoms({-4: 0.1, -1: 0.4, 3: 0.35, 5: 0.15})"

spike = mp.binomial(20, 15) / 2**20
narrow, wide = R("0.3") * phi(1, 0, sqrt(2)), R("0.7") * phi(1, 2, 2)
right, left = exp(-1) * Phi(0.5), exp(2) * Phi(-2.5)
window = Phi(2) - Phi(0.5)
tilt = (phi(0.5) - phi(2)) / window
CASES = {
    (RATIO, "mean(R)"): exp(R("-0.1838")),
    (RATIO, "var(R)"): mp.expm1(R("0.0324")) * exp(R("-0.3676")),
    (RATIO, "mode(R)"): exp(R("-0.2324")),
    (RATIO, "P(R < 1)"): Phi(R(10) / 9),
    (RATIO, "interval(R, 0.95)"): [exp(R("-0.2") + R("0.18") * Phi_inv(p)) for p in ("0.025", "0.975")],
    (STANDARD, "quantile(-exp(x), 0.1)"): -exp(Phi_inv("0.9")),
    (STANDARD, "P(x^2 - x < 1)"): Phi(mp.phi) - Phi(1 - mp.phi),
    (STANDARD, "mean(sin(x + 1)^2*cos(x))"): exp(-R(1) / 2) / 2 - mp.cos(2) * (exp(-R(1) / 2) + exp(-R(9) / 2)) / 4,
    (STANDARD, "entropy(x)"): (1 + mp.log(2 * mp.pi)) / 2,
    (STANDARD, "hpd(x, 0.9)"): [[Phi_inv("0.05"), Phi_inv("0.95")]],
    (BETA_BINOMIAL, "mean(p)"): R(9) / 25,
    (BETA_BINOMIAL, "mode(p)"): R(8) / 23,
    (BETA_BINOMIAL, "evidence()"): mp.binomial(20, 7) * mp.beta(9, 16) / mp.beta(2, 3),
    (BETA_BINOMIAL, "P(z == 3)"): mp.binomial(10, 3) * mp.beta(12, 23) / mp.beta(9, 16),
    (BETA_BINOMIAL, "mean(logit(p))"): mp.digamma(9) - mp.digamma(16),
    (GAMMA_POISSON, "var(r)"): R(10) / 25,
    (GAMMA_POISSON, "evidence()"): R(8) / 2 * mp.gamma(10) / 5**10 / 48,
    (GAMMA_POISSON, "P(z == 0)"): (R(5) / 7) ** 10,
    (GAMMA_POISSON, "mean(log(r))"): mp.digamma(10) - log(5),
    (GAMMA_POISSON, "var(log(r))"): mp.psi(1, 10),
    (LIFETIMES, "mean(r)"): R(10) / 7,
    (LIFETIMES, "P(z > 2)"): (R(7) / 11) ** 5,
    (NORMAL_MEAN, "sd(m)"): R(2) / 3,
    (NORMAL_MEAN, "mode(m)"): R(4) / 3,
    (NORMAL_MEAN, "evidence()"): phi(1, 0, sqrt(5)) * phi(2, R("0.8"), sqrt(R("1.8"))),
    (NORMAL_MEAN, "P(z > 0)"): Phi(4 / sqrt(13)),
    (VARIANCE, "mean(v)"): 1.5,
    (VARIANCE, "evidence()"): 4 * mp.gamma(4) / R(4.5) ** 4 / (2 * pi),
    ("l ~ Gamma(2, rate=1); y ~ Density(y^(-l - 1), lower=1); observe y = [1.5, 2]", "mean(l)"): 4 / (1 + log(3)),
    ("p ~ Beta(2, 3); y ~ NegativeBinomial(4, p=p); observe y = 6", "mean(p)"): R(6) / 15,
    ("h ~ Density(h^-3, lower=1); y ~ Uniform(0, h); observe y = [0.5, 2.5, 1.7]", "mean(h)"): R(25) / 8,
    (SPIKE, "P(p == 0.5)"): spike / (spike + R(1) / 21),
    (MIXED, "mean(m)"): (narrow / 2 + wide * 5 / 4) / (narrow + wide),
    (MIXED, "evidence()"): narrow + wide,
    (LASSO, "P(m > 0)"): right / (right + left),
    (LASSO, "mean(m)"): (right / 2 + left * 5 / 2) / (right + left),
    (LASSO, "mode(m)"): 0.5,
    (WINDOW, "mean(x)"): 1 + 2 * tilt,
    (WINDOW, "var(x)"): 4 * (1 + (phi(0.5) / 2 - 2 * phi(2)) / window - tilt**2),
    (WINDOW, "quantile(x, 0.25)"): 1 + 2 * Phi_inv(Phi(0.5) + window / 4),
    ("x ~ Normal(1, sd=2)", "mean(Phi(0.5 + 3*x))"): Phi(3.5 / sqrt(37)),
    ("x ~ Normal(1, sd=2)", "mean(max(x, 0))"): Phi(0.5) + 2 * phi(0.5),
    ("b ~ Normal(0, sd=2); y ~ Poisson(exp(b)); observe y = 3", "mode(b)"): 12 - mp.lambertw(4 * exp(12)),
    ("r ~ Normal(1, 1); observe r > 0; y ~ Poisson(r); observe y = 3", "mode(r)"): sqrt(3),
    (PROBIT, "observe y = 1; mean(b)"): 3 * phi(0),
    (PROBIT, "observe y = 0; mean(b)"): -3 * phi(0),
    (PROBIT, "observe y = [1, 1]; evidence()"): 0.25 + mp.asin(0.75) / (2 * pi),
    (PROBIT, "observe y = [1, 1]; mean(b)"): 1.5 * phi(0) / (0.25 + mp.asin(0.75) / (2 * pi)),
    (PROBIT, "observe y = [1, 0, 1]; evidence()"): 0.125 - mp.asin(0.75) / (4 * pi),
    (OFFSET, "mean(b)"): R("0.4") - 1.5 * phi(R("0.3")) / Phi(R("0.3")),
    (NORMALS, "P(a + b < c)"): Phi(R(2) / 3),
    (NORMALS, "quantile(a - b + c, 0.9)"): 4 + 3 * Phi_inv("0.9"),
    (NORMALS, "mean(a*c + b)"): 3,
    (GAMMAS, "mean(a/b)"): R(3) / 7,
    (GAMMAS, "P(a < b)"): mp.betainc(3, 4.5, 0, R(2) / 3, regularized=True),
    (BETAS, "P(p1 < p0)"): mp.quad(lambda p: 60 * p**3 * (1 - p) ** 2 * (1 - (1 - p) ** 5 * (1 + 5 * p)), [0, 1]),
    (BETAS, "mean(p1/p0)"): R(4) / 7,
    ("a ~ Uniform(0, 1); b ~ Uniform(0, 1)", "mean(max(a, b))"): R(2) / 3,
    ("x ~ 0.65*Normal(-5, sd=1) + 0.35*Normal(1, sd=1)", "mean(x)"): "-2.9",
    ("x ~ 0.3*Point(0) + 0.7*Exponential(rate=1)", "median(x)"): log(R(7) / 5),
    (ATOMS, "medians(x)"): [-1, 3],
    (ATOMS, "interval(x, 0.8)"): [-4, 5],
    ("k ~ Poisson(2); observe k > 0", "mean(k)"): 2 / (1 - exp(-2)),
    ("x ~ InverseGamma(1.5, scale=2)", "mean(log(x))"): log(2) - mp.digamma(1.5),
    ("x ~ StudentT(3)", "mean(abs(x))"): 2 * sqrt(3) / pi,
    ("x ~ Uniform(-2, 3)", "mean(exp(x))"): (exp(3) - exp(-2)) / 5,
    ("x ~ Density(exp(-x^3), lower=0)", "mean(x)"): mp.gamma(R(2) / 3) / mp.gamma(R(1) / 3),
    ("x ~ Exponential(rate=2)", "hpd(x, 0.9)"): [[0, log(10) / 2]],
}
every_case = pytest.mark.parametrize("case", CASES, ids="; ".join)


@cache
def solved(case):
    model = derive.parse("\n".join(case))
    return model, answer(model)


@every_case
def test_the_value_is_the_textbooks_and_is_proven(case):
    _, result = solved(case)
    assert_rounded(result.value, CASES[case])
    assert result.status == "proven"


@every_case
def test_the_closed_form_given_back_has_the_value_at_any_precision(case):
    _, result = solved(case)
    assert result.exact is not None
    assert_rounded(mapped(lambda text: answer(text, 40).value, result.exact), CASES[case], 40)
    assert not any(word in text for text in flattened(result.exact) for word in ("erf", "mean", "quantile"))


@every_case
def test_every_step_is_true(case):
    model, result = solved(case)
    assert result.steps
    audit(model, result)


@every_case
def test_every_step_of_the_general_rules_is_true_where_a_book_has_its_own(case):
    model, result = solved(case)
    general = Deriver(model).by_rules(result.term)
    assert general.closed is not None
    if [step.rule for step in general.steps] != [step.rule for step in result.steps]:
        audit(model, replace(result, derivation=general))


def test_every_rule_is_used_by_one_of_these_derivations(monkeypatch):
    """By identity and not by name, since two rules may share one."""
    used = set()

    def watched(rule):
        def match(*arguments):
            if found := rule.match(*arguments):
                fired.add(rule)
            return found

        return rule._replace(match=match)

    rules = list(rewriter.RULES)
    monkeypatch.setattr(rewriter, "RULES", list(map(watched, rules)))
    for case in CASES:
        fired = set()
        model = derive.parse("\n".join(case))
        shown = {step.rule for step in Deriver(model).by_rules(model.asks[-1].term).steps}
        used |= {rule for rule in fired if rule.name in shown}
    assert [rule.name for rule in rules if rule not in used] == []
