"""`verify.roots`: every zero and no other, each in a ball that holds it and is tight."""

import math
from functools import cache

import pytest
from engine.truth import R, assert_rounded, mp
from verifier.balls import holds, relative_width

import verify as v

inf = math.inf
CASES = {
    "a quadratic": (lambda x: x**2 - x - 1, -inf, inf, [1 - mp.phi, mp.phi]),
    "none": (lambda x: v.exp(x) - x, -inf, inf, []),
    "a near miss": (lambda x: v.exp(x) - 1 - x + 1e-30, -inf, inf, []),
    "a fixed point": (lambda x: v.cos(x) - x, -inf, inf, [mp.findroot(lambda x: mp.cos(x) - x, 0.7)]),
    "two branches": (lambda x: v.exp(x) - 3 * x, -inf, inf, [-mp.lambertw(-R(1) / 3, k).real for k in (0, -1)]),
    "many": (v.sin, 1, 40, [k * mp.pi for k in range(1, 13)]),
    "a close pair": (lambda x: x**2 - 2 * x + 1 - 1e-30, -inf, inf, [1 - R("1e-15"), 1 + R("1e-15")]),
    "a double zero": (lambda x: v.exp(x) - 1 - x, -inf, inf, [0]),
    "a triple zero": (lambda x: v.sin(x) - x, -2, 3, [0]),
    "both ends": (lambda x: x * (1 - x) * v.exp(x), 0, 1, [0, 1]),
    "a pole is no zero": (lambda x: 1 / x - x, -inf, inf, [-1, 1]),
    "kinks": (lambda x: abs(abs(x) - 2) - 1, -inf, inf, [-3, -1, 1, 3]),
    "a zero at a kink": (lambda x: abs(x - 2), -inf, inf, [2]),
    "a deep tail": (
        lambda x: v.Phi(x) - 1e-20,
        -inf,
        inf,
        [mp.findroot(lambda x: mp.log(mp.ncdf(x) * 10**20), -9)],
    ),
    "far out": (
        lambda x: v.log(x) - x / 10**30,
        0,
        inf,
        [-(10**30) * mp.lambertw(-R("1e-30"), k).real for k in (0, -1)],
    ),
    "Wilkinson's": (lambda x: math.prod(x - k for k in range(1, 21)), -inf, inf, list(range(1, 21))),
}


@cache
def found(name):
    return v.roots(*CASES[name][:3], digits=25)


@pytest.mark.parametrize("name", CASES)
def test_each_zero_is_in_its_ball_and_there_is_no_other(name):
    truths = CASES[name][-1]
    assert_rounded([zero.digits for zero in found(name)], truths, 25)
    assert all(holds(zero.ball, truth) for zero, truth in zip(found(name), truths, strict=True))


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name][-1]])
def test_the_balls_are_tight(name):
    assert max(relative_width(zero.ball) for zero in found(name)) < 1e-25


def test_a_stretch_of_zeros_is_refused():
    with pytest.raises(v.IllPosed, match="whole interval"):
        v.roots(lambda x: v.maximum(x, 0), -1, 1)


def test_endless_zeros_get_no_list():
    with pytest.raises(v.VerifyError):
        v.roots(v.sin, seconds=0.2)
