"""`verify.integral`: each enclosure holds the truth and, as a separate matter, is tight."""

import math
from fractions import Fraction as F
from functools import cache

import pytest
from engine.truth import R, assert_rounded, mp
from verifier.balls import holds, relative_width

import verify as v

inf = math.inf
CASES = {
    "gaussian": (lambda x: v.exp(-(x**2)), -inf, inf, lambda: mp.sqrt(mp.pi)),
    "far and narrow": (lambda x: v.phi((x - 10**6) * 1000), -inf, inf, lambda: R(1) / 1000),
    "a needle beside a bump": (lambda x: v.phi(x) + v.phi((x - 50) * 10**5), -inf, inf, lambda: R("1.00001")),
    "a peaked kernel": (lambda x: x**437 * (1 - x) ** 543, 0, 1, lambda: mp.beta(438, 544)),
    "two singular ends": (lambda x: x**-0.99 * (1 - x) ** -0.5, 0, 1, lambda: mp.beta(R("0.01"), 0.5)),
    "a logarithmic end": (lambda x: v.log(x) ** 3, 0, 1, lambda: -6),
    "a heavy tail": (lambda x: x**-1.001, 1, inf, lambda: 1000),
    "a tail below any double": (v.phi, 60, inf, lambda: mp.ncdf(-60)),
    "a huge value": (lambda x: x**500 * v.exp(-x), 0, inf, lambda: mp.factorial(500)),
    "a kink": (lambda x: abs(x - F(1, 3)) * v.exp(x), 0, 1, lambda: 2 * mp.exp(R(1) / 3) - mp.e / 3 - R(4) / 3),
    "a minimum": (lambda x: v.minimum(x, 1) * v.exp(-x), 0, inf, lambda: 1 - 1 / mp.e),
    "a branch point near the path": (
        lambda x: 1 / v.sqrt(x**2 + 1e-12),
        -1,
        1,
        lambda: 2 * mp.asinh(10**6),
    ),
    "a pole near the path": (lambda x: 1 / (x**2 + 1e-20), -1, 1, lambda: 2 * 10**10 * mp.atan(10**10)),
    "oscillation": (lambda x: v.cos(40 * x) * v.exp(-x), 0, inf, lambda: R(1) / 1601),
    "cancellation": (lambda x: v.cos(10 * x) * v.phi(x), -inf, inf, lambda: mp.exp(-50)),
    "an irrational end": (v.sin, 0, v.pi / 3, lambda: 0.5),
    "probit": (lambda x: x * v.Phi(x) * v.phi(x), -inf, inf, lambda: 1 / (2 * mp.sqrt(mp.pi))),
    "logit": (lambda x: v.log(1 + v.exp(-x)), 0, inf, lambda: mp.pi**2 / 12),
    "log gamma": (lambda x: v.log(v.gamma(x)), 1, 2, lambda: mp.log(2 * mp.pi) / 2 - 1),
    "digamma": (v.digamma, 1, 4, lambda: mp.log(6)),
    "arcsine": (v.asin, 0, 1, lambda: mp.pi / 2 - 1),
    "arctangent": (lambda x: v.atan(x) / (1 + x**2), 0, inf, lambda: mp.pi**2 / 8),
    "normal quantile": (v.Phi_inv, 0.5, 0.9, lambda: mp.npdf(0) - mp.npdf(mp.sqrt(2) * mp.erfinv(R("0.8")))),
}


@cache
def enclosure(name):
    f, lower, upper, _ = CASES[name]
    return v.integral(f, lower, upper, digits=25)


@pytest.mark.parametrize("name", CASES)
def test_the_ball_holds_the_truth(name):
    truth = CASES[name][-1]()
    assert holds(enclosure(name).ball, truth)
    assert_rounded(enclosure(name).digits, truth, 25)


@pytest.mark.parametrize("name", CASES)
def test_the_ball_is_tight(name):
    assert relative_width(enclosure(name).ball) < 1e-25


def test_hundreds_of_digits():
    with mp.workdps(330):
        assert_rounded(str(v.integral(lambda x: v.exp(-(x**4)), digits=300)), 2 * mp.gamma(1.25), 300)


def test_an_exact_zero_is_proven_by_symmetry():
    assert v.integral(lambda x: x**3 * v.exp(-(x**4))).digits == "0"


@pytest.mark.parametrize(
    ("f", "lower", "upper", "sign"),
    [
        (lambda x: 1 / x, 1, inf, 1),
        (lambda x: -1 / x, 0, 1, -1),
        (lambda x: 1e-300 / (1 + x), 0, inf, 1),
        (lambda x: v.exp(-x) + v.exp(x / 10**6 - 10**6), 0, inf, 1),
        (lambda x: 1 / (x - 1) ** 2, 0, 3, 1),
        (lambda x: x / (1 + x**2), -inf, inf, 0),
        (lambda x: 1 / x, -1, 1, 0),
    ],
)
def test_divergence_is_proven_with_its_sign(f, lower, upper, sign):
    with pytest.raises(v.Divergent) as raised:
        v.integral(f, lower, upper)
    assert raised.value.sign == sign


@pytest.mark.parametrize(("f", "lower", "upper"), [(v.log, -1, 1), (v.sqrt, -1, 1), (v.asin, 0, 2), (v.exp, 1, 0)])
def test_an_ill_posed_integral_is_refused(f, lower, upper):
    with pytest.raises(v.IllPosed):
        v.integral(f, lower, upper)


@pytest.mark.parametrize("digits", [0, -3])
def test_digits_must_be_positive(digits):
    with pytest.raises(v.IllPosed):
        v.integral(v.phi, digits=digits)


def test_a_conditionally_convergent_integral_gets_no_number():
    with pytest.raises(v.VerifyError) as raised:
        v.integral(lambda x: v.sin(x) / x, 1, inf, seconds=0.2)
    assert not isinstance(raised.value, v.Divergent)
