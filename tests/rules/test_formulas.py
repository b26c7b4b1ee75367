"""Answers in free symbols, against the textbook's formulas."""

from fractions import Fraction

import pytest
from engine.truth import answer, assert_rounded

import derive
from derive.engine.audit import audit

POINT = {"a": 3.7, "b": 2.3, "m": -0.4, "c": 0.9, "s": 1.3, "t": 0.7, "w": 0.35, "n": 11, "k": 4}
SYMBOLS = "symbol a, b, s, t, n, k > 0; symbol m, c; symbol 0 < w < 1"
CASES = [
    ("x ~ LogNormal(m, sd=s); mean(x)", "exp(m + s^2/2)"),
    ("x ~ Normal(m, sd=s); median(exp(x))", "exp(m)"),
    ("x ~ Normal(0, var=t); y ~ Bernoulli(Phi(x)); observe y = 1; mean(x)", "2*t*phi(0)/sqrt(1 + t)"),
    (
        "x ~ Normal(0, var=t); y ~ Bernoulli(Phi(c + x)); observe y = 0; mean(x)",
        "-t/sqrt(1 + t)*phi(c/sqrt(1 + t))/Phi(-c/sqrt(1 + t))",
    ),
    ("p ~ Beta(a, b); y ~ Binomial(n, p); observe y = k; mean(p)", "(a + k)/(a + b + n)"),
    ("r ~ Gamma(a, rate=b); y ~ Poisson(r); observe y = [1, 4]; mean(log(r))", "digamma(a + 5) - log(b + 2)"),
    ("x ~ Normal(m, var=t); y ~ Normal(x, sd=s); observe y = c; mode(x)", "(m/t + c/s^2)/(1/t + 1/s^2)"),
    ("x ~ Normal(m, sd=s); observe x > c; mean(x)", "m + s*phi((c - m)/s)/Phi((m - c)/s)"),
    ("x ~ Normal(m, sd=s); mean(Phi(c + b*x))", "Phi((c + b*m)/sqrt(1 + b^2*s^2))"),
    ("x ~ w*Normal(m, sd=1) + (1 - w)*Point(0); var(x)", "w + w*(1 - w)*m^2"),
    ("x ~ Exponential(rate=b); quantile(x, w)", "-log(1 - w)/b"),
    ("x ~ Normal(m, sd=s); y ~ Poisson(exp(x)); observe y = 3; mode(x)", "m + 3*s^2 - lambertw(s^2*exp(m + 3*s^2))"),
    ("x ~ Gamma(a, rate=2); y ~ Gamma(b, rate=3); P(x < y)", "betainc(a, b, 2/5)"),
    ("v ~ InverseGamma(a, scale=b); var(v)", "b^2/((a - 1)^2*(a - 2))"),
]


@pytest.mark.parametrize(("text", "textbook"), CASES)
def test_the_formula_is_the_textbooks_and_its_steps_are_true(text, textbook):
    model = derive.parse(f"{SYMBOLS}; {text}")
    result = answer(model)
    assert (result.value, result.status) == (None, "checked")
    assert len(result.check["points"]) > 1
    assert_rounded(answer(result.exact, values=POINT).value, answer(textbook, 30, values=POINT).value)
    audit(model, result)


def test_a_formula_states_where_it_holds():
    result = answer("symbol a > 0; v ~ InverseGamma(a, scale=1); mean(v)")
    (condition,) = result.to_dict()["provided"]
    assert [answer(f"P({condition})", values={"a": a}).value for a in (0.9, 1, 1.1)] == ["0", "0", "1"]
    assert "provided" in str(result)


def test_values_turn_a_formula_into_a_proven_number():
    result = answer("symbol s > 0; x ~ Normal(m, sd=s); mean(x^2)", values={"m": 0.1, "s": 2})
    assert (result.value, result.status) == ("4.01", "proven")


def test_without_a_formula_there_is_no_answer():
    with pytest.raises(derive.NotEstablished, match="no formula"):
        answer("symbol t > 0; b ~ Normal(0, var=t); y ~ Bernoulli(Phi(b)); observe y = 1; mode(b)")


def test_the_points_span_many_magnitudes_and_both_sides_of_each_constant():
    result = answer("symbol c; x ~ Normal(c, 1); mean((x - 700)*(x - 702))")
    values = [Fraction(point["c"]) for point in result.check["points"]]
    assert min(values) < -(10**6) and max(values) > 10**6 and min(map(abs, values)) < 10**-5
    assert all(any(low < value < high for value in values) for low, high in [(1, 700), (700, 702), (702, 10**4)])


def test_points_are_found_in_a_narrow_window_far_from_zero():
    result = answer("symbol c; x ~ Uniform(5000, 5001); P(x < c/3)")
    assert all(15000 < Fraction(point["c"]) < 15003 for point in result.check["points"])
