"""Sums and extremes of any number of independent variables get a proven number."""

from math import comb

import pytest
from engine.truth import Phi, R, answer, assert_rounded, mp, phi

import derive

exp = mp.exp


def each(law, n):
    return f"x[i] ~ {law} for i in 1:{n}"


def poisson_below(k, rate):
    return mp.fsum(exp(-rate) * R(rate) ** j / mp.factorial(j) for j in range(k + 1))


def greatest_of_normals(n):
    return mp.quad(lambda w: w * n * Phi(w) ** (n - 1) * phi(w), [-12, -2, 0, 1, 2, 4, 12])


def irwin_hall(n, s):
    return mp.fsum((-1) ** k * comb(n, k) * (R(s) - k) ** n for k in range(int(R(s)) + 1)) / mp.factorial(n)


EXTREMES = {
    f"{each('Normal(0, 1)', 8)}; mean(max(x))": lambda: greatest_of_normals(8),
    f"{each('Normal(0, 1)', 8)}; mean(max(x) - min(x))": lambda: 2 * greatest_of_normals(8),
    f"{each('Normal(0, 1)', 5)}; P(max(abs(x[i]) for i in 1:5) < 2)": lambda: (2 * Phi(2) - 1) ** 5,
    f"{each('Normal(0, 1)', 5)}; pdf(min(x), -1)": lambda: 5 * phi(1) * Phi(1) ** 4,
    f"{each('Exponential(rate=i)', 5)}; P(x[5] < min(x[i] for i in 1:4))": lambda: R(1) / 3,
    f"{each('Uniform(0, 1)', 3)}; mean(max(x[1], x[2], 0.5, x[3]))": lambda: R(49) / 64,
    f"{each('DiscreteUniform(1, 6)', 9)}; mean(min(x))": lambda: mp.fsum((R(k) / 6) ** 9 for k in range(1, 7)),
    f"{each('Poisson(2)', 4)}; P(max(x) <= 3)": lambda: poisson_below(3, 2) ** 4,
    f"{each('Poisson(2)', 4)}; P(min(x) = 1)": lambda: (1 - exp(-2)) ** 4 - (1 - 3 * exp(-2)) ** 4,
    f"{each('Uniform(0, 1)', 3)}; observe x[1] < 0.5; P(max(x) < 0.25)": lambda: R(1) / 32,
}
SUMS = {
    f"{each('Uniform(0, 1)', 12)}; P(sum(x) < 7.5)": lambda: irwin_hall(12, "7.5"),
    f"{each('Uniform(0, 1)', 4)}; P(x[1] + x[2] < x[3] + x[4] + 0.5)": lambda: irwin_hall(4, "2.5"),
    f"{each('Exponential(rate=i)', 5)}; P(sum(x) < 2)": lambda: (1 - exp(-2)) ** 5,  # by Rényi's representation
    f"{each('Gamma(1.5, rate=2)', 6)}; P(sum(x)/6 > 1)": lambda: poisson_below(8, 12),
    f"{each('Normal(0, 1)', 6)}; P(sum(x[i]^2 for i in 1:6) > 5)": lambda: poisson_below(2, R("2.5")),
    f"{each('DiscreteUniform(1, 6)', 10)}; P(sum(x) = 35)": lambda: R(4395456) / 6**10,
    f"{each('Poisson(i)', 4)}; P(x[1] = 1 | sum(x) = 10)": lambda: R("0.9") ** 9,
    f"{each('NegativeBinomial(i, p=0.4)', 3)}; P(sum(x) = 2)": lambda: 21 * R("0.4") ** 6 * R("0.6") ** 2,
}


@pytest.mark.parametrize("text", [*EXTREMES, *SUMS])
def test_a_sum_or_an_extreme(text):
    result = answer(text)
    assert_rounded(result.value, (EXTREMES | SUMS)[text]())
    assert ("exact convolution" if text in SUMS else "product of distribution functions") in result.check["method"]


def test_a_variable_that_stands_elsewhere_too_is_not_pooled():
    assert_rounded(answer(f"{each('Uniform(0, 1)', 3)}; mean(x[1]*(sum(x) < 1))").value, R(1) / 24)
    with pytest.raises(derive.NotEstablished):
        answer(f"{each('LogNormal(0, sd=1)', 4)}; P(sum(x) < 5)")


def test_a_term_with_an_atom_is_not_taken_to_be_continuous():
    text = f"{each('Normal(0, 1)', 3)}; P(max(max(x[1], 0)^2, x[2], x[3]) = 0)"
    assert_rounded(answer(text).value, R(1) / 8)


def test_the_incomplete_gamma_function_is_quick_below_a_large_shape():
    result = derive.solve("gammainc_upper(219, 112)*gammainc(219, 168)", 25, seconds=2)[0]
    assert_rounded(result.value, poisson_below(218, 112) * (1 - poisson_below(218, 168)), 25)
