"""Many digits, and the status that they get."""

import math

from engine.truth import Phi, R, answer, assert_rounded, mp, phi

PROBIT = "t = (1 + sqrt(5))/2; b ~ Normal(0, var=t); y ~ Bernoulli(Phi(b)); observe y = 1"


def test_the_probit_mean_to_a_thousand_digits():
    result = answer(f"{PROBIT}; mean(b)", 1000)
    with mp.workdps(1030):
        assert_rounded(result.value, mp.sqrt(2 / mp.pi), 1000)
    assert len(result.value) == 1002


def test_the_probit_mode_to_a_thousand_digits():
    result = answer(f"{PROBIT}; mode(b)", 1000)
    with mp.workdps(1030):
        assert_rounded(result.value, mp.findroot(lambda b: mp.phi * phi(b) - b * Phi(b), 0.68), 1000)
    assert result.status == "proven"


def test_a_closed_form_to_ten_thousand_digits_says_how_many_are_proven():
    result = answer("x ~ Normal(-0.2, sd=0.18); mean(exp(x))", 10_000)
    with mp.workdps(10_030):
        assert_rounded(result.value, mp.exp(R("-0.1838")), 10_000)
    assert result.status == "checked" and result.check["proven_digits"] >= 100


def test_a_closed_form_is_proven_to_three_hundred_digits():
    result = answer("x ~ Normal(0, 1); P(x > 3)", 300)
    with mp.workdps(330):
        assert_rounded(result.value, Phi(-3), 300)
    assert result.status == "proven"


def test_exact_arithmetic_is_proven_at_any_precision():
    result = answer("x ~ Atoms({0: 2/3, 1: 1/3}); mean(x)", 5000)
    assert (result.value, result.status) == ("0." + "3" * 5000, "proven")


def test_a_closed_form_that_cancels_keeps_its_digits():
    with mp.workdps(400):
        assert_rounded(answer("x ~ Cauchy(0, 1); P(x > 1e300)").value, mp.acot(10**300) / mp.pi)
        hazard = phi(1000) / Phi(-1000)
        assert_rounded(answer("x ~ Normal(0, 1); observe x > 1000; var(x)").value, 1 + 1000 * hazard - hazard**2)


def test_an_exact_tie_of_an_integral_goes_to_even():
    found = [answer(f"x ~ Beta({a}, {8 - a}); mean(x)", 2) for a in (1, 3)]
    assert [(each.value, each.status) for each in found] == [("0.12", "proven"), ("0.38", "proven")]


def test_a_tie_under_a_polynomial_density_is_decided_exactly():
    assert sum(math.comb(16, k) for k in range(12)) / 2**16 == 0.9615936279296875
    found = answer("p ~ Beta(1, 1); y ~ Binomial(15, p); observe y = 11; P(p > 0.5)", 15)
    assert (found.value, found.status) == ("0.961593627929688", "proven")
