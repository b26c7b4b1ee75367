"""The incomplete gamma and beta functions, against Arb's own and against the verifier's quadrature."""

import itertools

import pytest
from flint import arb, fmpq

from derive.engine.session import Session, rounded
from derive.language.parser import parse
from derive.terms.core import exact_decimal
from verify.algebra.incomplete import lower_beta, lower_beta_near_one, lower_gamma, upper_gamma
from verify.precision import working_precision

SHAPES = [fmpq(1, 10**12), fmpq(3, 100), fmpq(1), fmpq(7, 3), fmpq(957, 10), fmpq(4001, 3)]


def assert_tight_around(value, exact):
    assert exact.rel_accuracy_bits() > 200 and value.overlaps(exact) and value.rel_accuracy_bits() > 70


@pytest.mark.parametrize("a", SHAPES)
def test_gamma_tails_enclose_arbs(a):
    for z in [fmpq(1, 10**30), a / 2, a * 99 / 100, a, a + 1, a * 101 / 100 + 2, 2 * a + 60, 5 * a + 500]:
        with working_precision(128):
            lower, upper = lower_gamma(arb(a), arb(z)), upper_gamma(arb(a), arb(z))
        with working_precision(3000):
            exact = arb(z).gamma_upper(arb(a), regularized=1) if z > 2 * a + 99 else None
            below = arb(z) ** a * (-arb(z)).exp() * arb(z).hypgeom_1f1(1, a + 1) / arb(a + 1).gamma()
            assert_tight_around(lower, below)
            assert_tight_around(upper, 1 - below if exact is None else exact)


@pytest.mark.parametrize(("a", "b"), list(itertools.product(SHAPES, repeat=2)))
def test_beta_tails_enclose_arbs(a, b):
    for z in [fmpq(1, 10**300), fmpq(1, 1000), fmpq(1, 5), fmpq(2, 5), fmpq(1, 2)]:
        with working_precision(128):
            lower, upper = lower_beta(arb(a), arb(b), arb(z)), lower_beta_near_one(arb(b), arb(a), arb(z))
        with working_precision(3000):
            exact = arb(z).beta_lower(arb(a), arb(b), regularized=1)
            if (1 - exact).rel_accuracy_bits() > 200:
                assert_tight_around(upper, 1 - exact)
            assert_tight_around(lower, exact)


def test_wide_balls_enclose_their_corners_and_the_ends_are_exact():
    with working_precision(64):
        a, b, z = arb(3, 1), arb(5, 2), arb(0.5, 0.5)
        assert lower_beta(a, b, z).contains(arb(0.5, 0.49))
        for p, q in itertools.product([2, 4], [3, 7]):
            assert lower_beta(a, b, arb(0.25)).overlaps(arb(0.25).beta_lower(p, q, regularized=1))
            assert upper_gamma(a, b).overlaps(arb(q).gamma_upper(p, regularized=1))
        assert (lower_beta(a, b, arb(0)), lower_beta(a, b, arb(1)), upper_gamma(a, arb(0))) == (0, 1, 1)
        assert not any(x.is_finite() for x in (lower_gamma(arb(0), z), lower_gamma(a, -b), lower_beta(a, b, b)))


@pytest.mark.parametrize(
    ("law", "x"),
    [
        ("Gamma(1736170.5, rate=1)", "1736000"),
        ("Gamma(1736170.5, rate=1)", "1750000"),
        ("Gamma(1e15, rate=1)", "1.00000002e15"),
        ("Gamma(1.7e-6, rate=1)", "3"),
        ("Beta(481669.8, 448846.1)", "0.5177"),
        ("Beta(481669.8, 448846.1)", "0.51"),
        ("Beta(1e12, 3e13)", "0.03225809"),
        ("Beta(1.5, 268341.4)", "0.00002"),
        ("Beta(402603.8, 15.5)", "0.9997"),
        ("Beta(0.00001, 0.02)", "1e-400"),
        ("StudentT(1e9)", "-2.5"),
    ],
)
def test_a_familys_tails_agree_with_quadrature(law, x):
    model = parse(f"v ~ {law}; P(v <= x); P(v > x); quantile(v, 0.87)", ["x"])
    by_tails, by_quadrature = (Session(model, {"x": exact_decimal(x)}, tails=tails) for tails in (True, False))
    for ask in model.asks:
        assert rounded(by_tails.enclose(ask, 25).value, 25) == rounded(by_quadrature.enclose(ask, 25).value, 25)
