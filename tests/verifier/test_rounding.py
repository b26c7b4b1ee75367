"""Correct rounding of rationals and balls, against the decimal module."""

from decimal import ROUND_HALF_EVEN, Context, Decimal

import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.precision import working_precision
from verify.rounding import fixed, to_digits, to_places


@pytest.fixture(autouse=True)
def precision():
    with working_precision(200):
        yield


@pytest.mark.parametrize(
    ("p", "q", "digits", "printed"),
    [
        *((1, 8, 2, "0.12"), (3, 8, 2, "0.38"), (-1, 8, 2, "-0.12"), (5, 2, 1, "2"), (7, 2, 1, "4")),
        *((995, 1000, 2, "1.0"), (9995, 1, 3, "1.00e4"), (9985, 1, 3, "9.98e3"), (999, 1000, 3, "0.999")),
        *((1, 1, 15, "1"), (10, 1, 1, "10"), (1, 10, 15, "0.1"), (1, 3, 4, "0.3333"), (0, 1, 5, "0")),
        *((1, 10**6, 3, "0.000001"), (1, 10**7, 3, "1e-7"), (10**20, 1, 3, "1" + "0" * 20), (10**21, 1, 3, "1e21")),
    ],
)
def test_ties_go_to_even_and_powers_of_ten_carry(p, q, digits, printed):
    assert str(to_digits(fmpq(p, q), digits)) == printed


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.integers(-(10**9), 10**9), st.sampled_from([1, 2, 3, 7, 8, 40]), st.integers(-400, 400), st.integers(1, 12))
def test_rationals_and_their_balls_round_as_decimals_do(p, q, exponent, digits):
    value = fmpq(p, q) * fmpq(10) ** exponent
    expected = Context(digits, ROUND_HALF_EVEN).divide(Decimal(f"{p}e{exponent}"), q)
    assert Decimal(str(to_digits(value, digits))) == expected
    if (from_ball := to_digits(arb(value), digits)) is None:
        assert Context(digits + 1).divide(Decimal(abs(p)), q).as_tuple().digits[-1] in (0, 5)
    else:
        assert Decimal(str(from_ball)) == expected


@pytest.mark.parametrize(
    "ball", ["0.125 +/- 1e-40", "0.1249 +/- 0.0002", "0 +/- 1e-50", "0.99496 +/- 0.0001", "1 +/- 1", "nan", "inf"]
)
def test_a_ball_whose_points_round_differently_is_not_rounded(ball):
    assert to_digits(arb(ball), 2) is None


def test_a_ball_about_a_power_of_ten_is_rounded():
    assert [str(to_digits(arb(f"{ten} +/- 1e-30"), 4)) for ten in ("1", "0.01", "-100")] == [
        "1.000",
        "0.01000",
        "-100.0",
    ]


def test_a_ball_just_below_a_power_of_ten_keeps_its_finer_place():
    assert str(to_digits(arb("0.99993 +/- 1e-30"), 4)) == "0.9999"
    assert to_digits(arb("0.99995 +/- 1e-30"), 4) is None


def test_an_exact_ball_on_a_tie_goes_to_even():
    assert [str(to_digits(arb(value), 1)) for value in (-15, 25, 0.25)] == ["-2e1", "2e1", "0.2"]


def test_huge_exponents_and_minute_radii_cost_nothing():
    # log10(e) = 0.434294481903251827651128918916605..., and 10^0.827651128918916605 = 6.7243626...
    assert str(to_digits(arb(10**15).exp(), 6)) == "6.72436e434294481903251"
    assert str(to_digits(arb(-(10**15)).exp(), 6)) == "1.48713e-434294481903252"
    assert str(to_digits(arb(1, arb(2) ** -(10**17)), 6)) == "1.00000"


@pytest.mark.parametrize(
    ("p", "q", "places", "printed"),
    [(1, 8, 2, "0.12"), (-1, 1000, 2, "0.00"), (2, 1, 3, "2.000"), (1250, 1, -2, "1200"), (-7, 2, 0, "-4")],
)
def test_fixed_places(p, q, places, printed):
    assert fixed(to_places(fmpq(p, q), places)) == printed
