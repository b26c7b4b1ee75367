"""A result as a Python value: formats, conversions and display."""

import json
import math
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import mpmath
import pytest
import sympy
from engine.truth import Phi, R, answer, assert_rounded, bisect, mp

import derive
from derive.engine.conversions import to_float

MODEL = "x ~ Normal(0, 1); "


@pytest.mark.parametrize("spec", [".4f", ".0f", ".3e", ".2E", ".1%", "+.2f", "12.3f", "*<12.1f", ",.2f", "f", "e"])
@pytest.mark.parametrize("scale", [1, -7000, 10**7])
def test_formats_are_pythons(spec, scale):
    assert format(answer(f"{scale}*pi"), spec) == format(scale * math.pi, spec)


def test_a_format_rounds_the_true_value_and_not_a_rounded_one():
    assert f"{answer('0.12345 + exp(-100)', 5):.4f}" == "0.1235"
    assert f"{answer('2.675'):.2f}" == "2.68"  # the double is below the tie
    assert f"{answer('0.5'):.3g}" == "0.500"


def test_a_format_asks_for_more_digits_when_it_needs_them():
    result = answer(MODEL + "P(x > 1)", 3)
    assert_rounded(f"{result:.45f}", Phi(-1), 45)
    assert result.value == f"{result}" == "0.159"


def test_several_numbers_keep_their_shape():
    result = answer(MODEL + "interval(x, 0.95)", 3)
    assert (f"{result:.2f}", result.formatted(".1f")) == ("[-1.96, 1.96]", ["-2.0", "2.0"])
    assert result.floats() == [-1.9599639845400543, 1.9599639845400543]
    with pytest.raises(TypeError, match="floats"):
        float(result)


@pytest.mark.parametrize("spec", ["d", ".3x", ".99999f"])
def test_a_bad_format_is_an_input_error(spec):
    with pytest.raises(derive.InputError):
        format(answer("pi"), spec)


@pytest.mark.parametrize(
    ("text", "double"),
    [
        ("pi", math.pi),
        ("1/3", 1 / 3),
        ("sqrt(2)", math.sqrt(2)),
        ("exp(-800)", 0.0),
        ("-exp(800)", -math.inf),
        ("1 + 2^-53 + exp(-99)", 1 + 2**-52),
        ("1 + 2^-53", 1.0),
        ("pi*2^-1074", 3 * 5e-324),
        ("inf", math.inf),
    ],
)
def test_float_is_the_nearest_double(text, double):
    assert float(answer(text, 2)) == double


def test_a_missing_moment_converts_and_formats():
    result = answer("x ~ Cauchy(0, 1); mean(x)")
    assert math.isnan(float(result)) and mpmath.isnan(result.to_mpmath()) and f"{result:.2f}" == "undefined"
    assert result.to_sympy() is sympy.nan


def test_mpmath_gets_the_callers_precision():
    result = answer(MODEL + "P(x > 1)", 3)
    with mpmath.workdps(60):
        assert abs(result.to_mpmath() - mpmath.ncdf(-1)) < 1e-60
        assert mpmath.mpf(result) == result.to_mpmath()


def test_sympy_gets_its_own_functions():
    assert sympy.simplify(sympy.sympify(answer(MODEL + "mean(abs(x))")) - sympy.sqrt(2 / sympy.pi)) == 0
    assert_rounded(str(answer(MODEL + "P(x > 1)").to_sympy().evalf(40)), Phi(-1), 39)
    formula = answer("symbol s > 0; x ~ LogNormal(0, sd=s); mean(x)").to_sympy()
    (s,) = formula.free_symbols
    assert formula == sympy.exp(s**2 / 2)


def test_with_no_closed_form_sympy_gets_the_digits():
    result = answer("x ~ Gamma(2.5, rate=1); median(x)", 30)
    assert result.exact is None and str(result.to_sympy()) == result.value


def test_a_formula_has_no_float():
    result = answer("symbol s; s + s")
    assert f"{result}" == "2 s"
    with pytest.raises(derive.InputError, match="free symbols"):
        float(result)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("symbol n; x ~ Binomial(3, 0.2); y ~ Binomial(4, 0.2); mean(x | x + y = n)", "impossible"),  # but for 0 to 7
        ("symbol n; x ~ Density(x^(100 - n)*(2 + expit(x)), lower=1); mean(x)", "improper"),  # but for n > 101
    ],
)
def test_a_fault_at_some_values_of_a_symbol_is_not_stated_for_all(text, says):
    with pytest.raises(derive.InputError, match=rf"at n = [-\d/]+, .*{says}"):
        answer(text)


def test_the_record_is_json_with_the_contracts_fields():
    record = json.loads(json.dumps(answer(MODEL + "P(x > 1)", 5).to_dict()))
    assert list(record) == ["question", "value", "exact", "steps", "status", "check", "claim", "steps_checked"]
    assert [record[key] for key in ("value", "exact", "status", "claim")] == ["0.15866", "Phi(-1)", "proven", None]
    assert {"rule", "conditions", "sentence", "formula"} <= record["steps"][0].keys()
    middle, radius = map(float, record["check"]["enclosure"].split("±"))
    assert abs(middle - Phi(-1)) <= radius < 1e-6


def test_a_notebook_shows_the_derivation():
    result = answer(MODEL + "P(x > 1)", 5)
    assert result._repr_markdown_().startswith(r"$$P(x > 1) = 1 - \Phi(1) = 0.15866$$")
    assert "1. **" in result._repr_markdown_()
    assert repr(result).split() == ["P(x", ">", "1)", "=", "1", "-", "Φ(1)", "=", "0.15866", "proven"]


def normal_quantile(p):
    return bisect(lambda z: mp.log(Phi(z) / p), -200, 0)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        (MODEL + "quantile(x, 1e-15)", lambda: normal_quantile(R("1e-15"))),
        (MODEL + "quantile(x, 1e-20)", lambda: normal_quantile(R("1e-20"))),
        (MODEL + "quantile(x, 1 - 1e-300)", lambda: -normal_quantile(R("1e-300"))),
        (MODEL + "quantile(exp(x), 1e-5000)", lambda: mp.exp(normal_quantile(R("1e-5000")))),
        (MODEL + "observe x > 30; median(x)", lambda: -normal_quantile(Phi(-30) / 2)),
        (MODEL + "P(x < -1e6)", lambda: Phi(-(10**6))),
        ("x ~ Cauchy(0, 1); quantile(x, 1e-20)", lambda: -mp.cot(mp.pi * R("1e-20"))),
        ("x ~ Exponential(rate=1); P(x < 1e-300)", lambda: -mp.expm1(R("-1e-300"))),
        ("log(1 + 1e-40)", lambda: mp.log1p(R("1e-40"))),
        ("gamma(-3 + 1e-20)", lambda: mp.gamma(-3 + R("1e-20"))),
        ("x ~ Gamma(1e9, rate=1); var(log(x))", lambda: mp.polygamma(1, 10**9)),
        ("x ~ Poisson(1000); P(x > 2000)", lambda: mp.gammainc(2001, 0, 1000, regularized=True)),
        ("10^5000 + pi", lambda: R(10) ** 5000),
    ],
)
def test_sympy_evaluates_a_closed_form_to_the_right_digits(text, truth):
    expr, truth = answer(text).to_sympy(), truth()
    assert str(expr) and not expr.has(sympy.Float)
    for digits in (5, 15, 25):
        assert abs(R(expr.evalf(digits)._mpf_) / truth - 1) < R(10) ** -digits


def test_a_formula_keeps_its_extreme_constant_exact():
    formula = answer("symbol m; x ~ Normal(m, sd=1); quantile(x, 1e-20)").to_sympy()
    (m,) = formula.free_symbols
    truth = pytest.approx(float(1 + normal_quantile(R("1e-20"))), rel=1e-15)
    assert float(sympy.simplify(formula).subs(m, 1)) == truth and sympy.lambdify(m, formula)(1) == truth
    assert pickle.loads(pickle.dumps(formula)) == formula and formula.diff(m) == 1
    assert (formula - m).formula == sympy.sqrt(2) * sympy.erfinv(sympy.Rational(2, 10**20) - 1)


def test_an_ordinary_quantile_stays_in_sympys_functions():
    assert answer(MODEL + "quantile(x, 0.975)").to_sympy() == sympy.sqrt(2) * sympy.erfinv(sympy.Rational(19, 20))


@pytest.mark.parametrize("digits", [4400, 10_000])
@pytest.mark.parametrize(
    ("text", "truth"), [("pi/10^50", lambda: mpmath.pi / 10**50), ("1/3", lambda: 1 / mpmath.mpf(3))]
)
def test_conversions_go_past_pythons_limit_on_digits(text, truth, digits):
    with mpmath.workdps(digits):
        assert abs(answer(text).to_mpmath() / truth() - 1) <= 2 * mpmath.eps
    assert len(format(answer(text, digits), f".{digits}f")) == digits + 2


def test_sympy_gets_thousands_of_digits():
    numeral = "0." + "142857" * 800
    assert str(to_float(numeral, 4800)) == numeral


def test_mpmath_past_the_stated_limit_is_an_input_error():
    with mpmath.workdps(10_001), pytest.raises(derive.InputError, match="10000"):
        answer("pi").to_mpmath()


@pytest.mark.parametrize(
    "text",
    [
        MODEL + "P(x > pi) ≈ 0.00084",
        "x ~ Gamma(2.5, rate=1); hpd(x, 0.9)",
        "x ~ Density(x^2*exp(-x), 0, inf); mean(x)",
        "x ~ 0.3*Point(0) + 0.7*Normal(1, sd=2); interval(x, 0.9)",
        "b ~ Normal(0, 1); y ~ Bernoulli(Phi(b)); observe y = [1, 1, 0]; mode(b)",
        "x ~ Cauchy(0, 1); mean(x)",
        "symbol s > 0; x ~ LogNormal(0, sd=s); mean(x)",
    ],
)
def test_a_result_is_pickled_whole(text):
    result = answer(text, 6)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_dict(), str(copy), copy.to_sympy()) == (result.to_dict(), str(result), result.to_sympy())
    if result.value:
        assert f"{copy:.40f}" == f"{pickle.loads(pickle.dumps(copy)):.40f}" == f"{result:.40f}"


def test_results_and_errors_come_back_from_another_process():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        (result,) = pool.submit(derive.solve, "x ~ Normal(0, sd=s); P(x > 1)", 3, values={"s": 0.5}).result()
        unnamed = pool.submit(derive.Normal, 0, 2).exception()
        placed = pool.submit(derive.solve, "1\nmean(y)").exception()
    assert_rounded(f"{result:.40g}", Phi(-2), 40)
    assert isinstance(unnamed, derive.InputError) and "sd=" in unnamed.mend and "sd" in unnamed.readings
    assert (placed.cause, placed.place.line, placed.exit_status) == ("y is not defined", 2, 2)


def test_an_element_has_the_same_steps_whether_or_not_another_was_asked_about_first():
    model = """se = [1, 2, 3]; mu ~ Normal(0, sd=5); tau ~ HalfCauchy(5); t[j] ~ Normal(mu, sd=tau) for j in 1:3
    y[j] ~ Normal(t[j], sd=se[j]) for j in 1:3; observe y = [1, 5, -2]"""
    (alone,), (_, second) = derive.solve(f"{model}; sd(t[2])"), derive.solve(f"{model}; sd(t[1]); sd(t[2])")
    assert pickle.loads(pickle.dumps(second)).to_dict()["steps"] == alone.to_dict()["steps"]
    assert len(second.steps) > 3
