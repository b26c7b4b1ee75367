"""A result as a Python value: formats, conversions and display."""

import json
import math

import mpmath
import pytest
import sympy
from engine.truth import Phi, answer, assert_rounded

import derive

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


def test_the_record_is_json_with_the_contracts_fields():
    record = json.loads(json.dumps(answer(MODEL + "P(x > 1)", 5).to_dict()))
    assert list(record) == ["question", "value", "exact", "steps", "status", "check", "claim"]
    assert [record[key] for key in ("value", "exact", "status", "claim")] == ["0.15866", "Phi(-1)", "proven", None]
    assert {"rule", "conditions", "sentence", "formula"} <= record["steps"][0].keys()
    middle, radius = map(float, record["check"]["enclosure"].split("±"))
    assert abs(middle - Phi(-1)) <= radius < 1e-6


def test_a_notebook_shows_the_derivation():
    result = answer(MODEL + "P(x > 1)", 5)
    assert result._repr_markdown_().startswith(r"$$P(x > 1) = \Phi(-1) = 0.15866$$")
    assert "1. **" in result._repr_markdown_()
    assert repr(result).split() == ["P(x", ">", "1)", "=", "Φ(-1)", "=", "0.15866", "proven"]
