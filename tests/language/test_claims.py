"""A printed figure is checked at its own precision."""

import pytest
from engine.truth import answer, command

MODEL = "x ~ Normal(0, 1); "  # P(x > 1) = 0.158655253931457051414767..., and P(x > 10) = 7.6198530e-24


def claim(text, digits=15):
    return answer(MODEL + text, digits).to_dict()["claim"]


@pytest.mark.parametrize(
    "text",
    [
        *("P(x > 1) ≈ 0.1587", "P(x > 1) ~= 0.16", "P(x > 1) ≈ 15.9%", "P(x > 1) ≈ 0", "P(x > 10) ≈ 7.62e-24"),
        *("P(x > 10) ≈ 0.000", "mean(x) ≈ 0.00", "quantile(x, 0.025) ≈ −1.96", "1234 ≈ 1.2e3", "1/8 ≈ 0.12"),
        *("1/8 ≈ 0.13", "interval(x, 0.95) ≈ [-1.96, 1.96]", "hpd(x, 0.95) ≈ [-1.96, 1.96]"),
    ],
)
def test_a_right_figure_holds(text):
    assert claim(text)["holds"]


@pytest.mark.parametrize(
    ("text", "right", "truncated"),
    [
        ("P(x > 1) ≈ 0.1586", "0.1587", True),
        ("P(x > 1) ≈ 0.1588", "0.1587", False),
        ("P(x > 1) ≈ 0.160", "0.159", False),
        ("P(x > 1) ≈ 15.8%", "15.9%", True),
        ("P(x > 10) ≈ 7.63e-24", "7.62e-24", False),
        ("-P(x > 1) ≈ -0.158", "-0.159", True),
        ("1/8 + 1e-40 ≈ 0.12", "0.13", True),
        ("interval(x, 0.95) ≈ [-1.96, 1.97]", ["-1.96", "1.96"], False),
        ("mean(1/x^2) ≈ 1000", "inf", False),
    ],
)
def test_a_wrong_figure_gets_the_right_one(text, right, truncated):
    found = claim(text)
    assert (found["holds"], found["right"], found["truncated"]) == (False, right, truncated)


def test_a_figure_may_be_longer_than_the_digits_asked_for():
    assert claim("P(x > 1) ≈ 0.15865525393145705141", digits=3)["holds"]
    assert not claim("P(x > 1) ≈ 0.15865525393145705142", digits=3)["holds"]


def test_a_figure_of_the_wrong_shape_does_not_hold():
    assert not claim("interval(x, 0.95) ≈ 1.96")["holds"]


def test_a_wrong_figure_exits_1():
    assert command("solve", "-e", MODEL + "P(x > 1) ≈ 0.1587").status == 0
    ran = command("solve", "-e", MODEL + "P(x > 1) ≈ 0.1586; sd(x) ≈ 1")
    assert ran.status == 1 and "it should be 0.1587" in ran.out and "≈ 1 holds" in ran.out
