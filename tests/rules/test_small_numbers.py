"""A small number is not zero, and a zero comes from algebra."""

import pytest
from engine.truth import R, answer, mp
from flint import arb, fmpq

import derive
from derive.engine.confirmation import Disagreement, as_ball, confirm
from derive.rules.translation import Translation
from derive.rules.workspace import Workspace
from derive.symbolic.cancellation import significant
from derive.symbolic.numeric import evaluate
from verify import flattened


def term(text):
    return derive.parse(text).asks[0].term


def sign(text):
    work = Workspace()
    return work.sign(Translation(derive.parse("0"), {}, work, None)(term(text)))


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("1 - cos(1e-500)", 1),
        ("cos(1e-500) - 1 + 1e-1200", -1),
        ("exp(1e-3000) - 1 - 1e-3000", 1),
        ("Phi(1000) - 1", -1),
        ("Phi(60) - Phi(61)", -1),
        ("log(Phi(1e6))", -1),
        ("exp(pi*sqrt(163)) - 262537412640768744", -1),
        ("Phi(0.3) + Phi(-0.3) - 1", 0),
        ("log(12) - 2*log(2) - log(3)", 0),
        ("sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)", 0),
        ("sin(1)^2 + cos(1)^2 - 1", 0),
        ("gamma(7/3) - 4*gamma(4/3)/3", 0),
        ("expit(2) - exp(2)/(1 + exp(2))", 0),
    ],
)
def test_a_sign(text, truth):
    assert sign(text) == truth


@pytest.mark.parametrize("text", ["exp(exp(-1e5)) - 1", "atan(1/2) + atan(1/3) - pi/4"])
def test_what_neither_digits_nor_algebra_decide_stays_open(text):
    """The first is positive and the second zero, and they look alike."""
    assert sign(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "1 - cos(1e-500)",
        "(1 - cos(1e-500)) + 1e-1500",
        "sin(pi)",
        "atan(1e900*(1 - cos(1e-500)))",
        "2*(cos(1e-99) < 1) + 1",
    ],
)
def test_what_cancellation_leaves_is_not_significant(text):
    assert mp.isnan(significant(term(text), 5, 40))


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("log(Phi(50))", -mp.ncdf(-50)),
        ("log(Phi(1e4))", -mp.ncdf(-10000)),
        ("log(1 - exp(-1e6))", -mp.exp(-(10**6))),
        ("log(gammainc(1, 1e5))", -mp.exp(-(10**5))),
        ("log(cos(1e-500))", R("-5e-1001")),
    ],
)
def test_the_logarithm_of_nearly_one_keeps_its_digits(text, truth):
    assert mp.almosteq(R(evaluate(term(text), 40)), truth, 1e-25, 0)


def test_a_closed_form_that_cancels_is_confirmed_with_more_digits():
    assert confirm(term("abs(1 - cos(1e-5000))"), as_ball(R("5e-10001")) * arb(1, 1e-14), 10)


@pytest.mark.parametrize("enclosure", [fmpq(0), arb(0)])
def test_a_small_closed_form_does_not_confirm_a_zero(enclosure):
    assert confirm(term("atan(1/2) + atan(1/3) - pi/4"), enclosure, 15)
    with pytest.raises(Disagreement):
        confirm(term("exp(-300)"), enclosure, 15)


def test_a_tiny_number_is_not_printed_as_zero():
    try:
        values = flattened(answer("abs(1 - cos(1e-500))", 5).value)
    except derive.NotEstablished as refusal:
        assert not isinstance(refusal, Disagreement)
    else:
        assert list(map(R, values)) == [R("5e-1001")]
