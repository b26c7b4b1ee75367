"""Each bound of the cubature, against values that mpmath gives at points where the bound is claimed to hold."""

import math
import random

import mpmath as mp
import numpy as np
import pytest
from flint import arb, fmpq

from verify.algebra import functions as fn
from verify.algebra.expr import INF, NEG_INF, ONE, ZERO, Variable, exp, log
from verify.algebra.hypergeometric import hyp0f1
from verify.algebra.rewrite import substitute
from verify.algebra.sigmoids import Phi, atan
from verify.algebra.steps import log1p
from verify.algebra.values import ball
from verify.bounds.intervals import Interval, around
from verify.cubature.factors import Factor, Range
from verify.cubature.growth import Cone, Course
from verify.cubature.inner import LINE, normal_mean
from verify.cubature.linear import Linears
from verify.cubature.majorants import majorants
from verify.cubature.nesting import bounds_of
from verify.cubature.piecewise import highest
from verify.cubature.pooling import pooled, rising
from verify.cubature.profiles import Profile
from verify.cubature.regions import Region
from verify.precision import working_precision

x, y = Variable("x"), Variable("y")


def normal_tail(z):
    return mp.erfc(-z / mp.sqrt(2)) / 2


# Each is written twice, with logarithms that stay on the branch that starts on the real line.
PAIRS = {
    "logistic": (
        fn.expit(x + 2 * y) ** 7 * (1 - fn.expit(x - y / 3)) ** 40,
        lambda x, y: (1 + mp.exp(-x - 2 * y)) ** -7 * (1 + mp.exp(x - y / 3)) ** -40,
    ),
    "poisson": (exp(9 * x - 2 * exp(x + y) - y**2), lambda x, y: mp.exp(9 * x - 2 * mp.exp(x + y) - y**2)),
    "student": ((1 + (x - 1) ** 2 * exp(-2 * y)) ** -3, lambda x, y: (1 + (x - 1) ** 2 * mp.exp(-2 * y)) ** -3),
    "probit": (Phi(x + y) ** 3 * Phi(y - 2 * x), lambda x, y: normal_tail(x + y) ** 3 * normal_tail(y - 2 * x)),
    "truncated": (1 / Phi(x / 2 + y / 5), lambda x, y: 1 / normal_tail(x / 2 + y / 5)),
    "guessing": (exp(-5 * Phi(x * y)), lambda x, y: mp.exp(-5 * normal_tail(x * y))),
    "cloglog": ((1 - exp(-exp(x + y))) ** -2, lambda x, y: mp.expm1(-mp.exp(x + y)) ** -2),
    "gammas": (
        fn.gamma(exp(x) + exp(y)) / fn.gamma(exp(x)) ** 2,
        lambda x, y: mp.gamma(mp.exp(x) + mp.exp(y)) * mp.rgamma(mp.exp(x)) ** 2,
    ),
    "rising": (
        rising(3, exp(y)) * rising(40, exp(x + y)) / rising(55, exp(x)),
        lambda x, y: (
            mp.rf(mp.exp(y), 3)
            * mp.fprod(mp.exp(x + y) + j for j in range(40))
            / mp.fprod(mp.exp(x) + j for j in range(55))
        ),
    ),
    "mixture": (
        (exp(-(x**2)) + 3 * exp(-((y - 1) ** 2))) ** 4,
        lambda x, y: (mp.exp(-(x**2)) + 3 * mp.exp(-((y - 1) ** 2))) ** 4,
    ),
    "polynomial": ((x * y + 1 - x) ** 9 * (x - 2), lambda x, y: (x * y + 1 - x) ** 9 * (x - 2)),
    "ratio": (exp(x**3 / (y + 3) - y**4), lambda x, y: mp.exp(x**3 / (y + 3) - y**4)),
    "variances": (
        exp(-1 / (exp(x) + exp(y) / 3) + x / (exp(x) + 2 * exp(y) + 1)),
        lambda x, y: mp.exp(-1 / (mp.exp(x) + mp.exp(y) / 3) + x / (mp.exp(x) + 2 * mp.exp(y) + 1)),
    ),
    "monotone": (
        fn.gammainc_upper(3, exp(x + y)) * (2 + atan(x * y)),
        lambda x, y: (1 + (z := mp.exp(x + y)) + z * z / 2) * mp.exp(-z) * (2 + mp.atan(x * y)),
    ),
    "size": (
        exp(-exp(x) * log1p(exp(y - x))),
        lambda x, y: mp.exp(-mp.exp(x) * mp.log(1 + mp.exp(y - x))),
    ),
    "bessel": (
        hyp0f1(1, exp(x + y)) * hyp0f1(1, 3 * exp(x + y)) * hyp0f1(40, exp(2 * y)),
        lambda x, y: mp.hyp0f1(1, mp.exp(x + y)) * mp.hyp0f1(1, 3 * mp.exp(x + y)) * mp.hyp0f1(40, mp.exp(2 * y)),
    ),
    "over a bessel": (exp(y) / hyp0f1(1, exp(x)) ** 3, lambda x, y: mp.exp(y) / mp.hyp0f1(1, mp.exp(x)) ** 3),
    "wave": (exp(3 * fn.cos(x - y)), lambda x, y: mp.exp(3 * mp.cos(x - y))),
}


def boxes(seed, count, far=30):
    generator = np.random.default_rng(seed)
    scales = np.exp(generator.uniform(-1, math.log(far), count))
    sizes = np.exp(generator.uniform(-5, 1.2, (3, count)))
    return generator.normal(size=(2, count)) * scales, sizes[:2], sizes[2]


def held(bounds, truth, centres, radii, heights, axis):
    """How many of the bounds are finite. Corners are tried most, as a bound is tightest there."""
    found = bounds.ceiling(centres, radii, axis, None if axis is None else heights)
    generator = random.Random(0)
    for k in np.flatnonzero(np.isfinite(found)):
        for _ in range(4):
            shares = [generator.choice([-1, 1, generator.uniform(-1, 1)]) for _ in range(3)]
            point = [mp.mpf(c) + mp.mpf(r) * s for c, r, s in zip(centres[:, k], radii[:, k], shares, strict=False)]
            if axis is not None:
                point[axis] += mp.mpc(0, heights[k] * shares[2])
            assert mp.log(abs(truth(*point))) <= found[k] + mp.mpf(10) ** -25, (point, found[k])
    return int(np.isfinite(found).sum())


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", PAIRS)
def test_a_bound_holds_on_its_box_and_beside_it(name, axis):
    expr, truth = PAIRS[name]
    with working_precision(90), mp.workdps(40):
        assert held(bounds_of(expr, [x, y], Linears()), truth, *boxes(len(name), 80, far=8), axis) > 30


@pytest.mark.parametrize("axis", [0, 1])
def test_incomplete_integrals_are_bounded_in_their_shapes(axis):
    expr = fn.gammainc(exp(x), exp(y)) * fn.betainc(exp(x), exp(y), fmpq(3, 10))

    def truth(x, y):
        a, b = mp.exp(x), mp.exp(y)
        return (
            mp.exp(a * y - b) * mp.rgamma(a + 1) * mp.hyp1f1(1, a + 1, b) * mp.betainc(a, b, 0, 0.3, regularized=True)
        )

    centres, radii, heights = boxes(1, 30, far=1.2)
    with working_precision(90), mp.workdps(30):
        assert held(bounds_of(expr, [x, y], Linears()), truth, centres, radii / 3, heights, axis) > 15


@pytest.mark.parametrize(("in_sector", "axis"), [(True, None), (True, 0), (True, 1), (False, 0), (False, 1)])
def test_an_inner_integral_is_bounded_both_ways(in_sector, axis):
    inner = normal_mean(fn.expit(LINE) ** 2 * fn.expit(-LINE) ** 7, ONE, 0)(x, exp(y))
    steps = np.linspace(-13, 13, 4001)

    def truth(b, log_a):
        b, a = complex(b), complex(mp.exp(log_a))
        t = b.real + abs(a) * 3 * steps if in_sector else b + a * steps
        weights = np.exp(-(((t - b) / a) ** 2) / 2) * (t[1] - t[0]) / a / math.sqrt(2 * math.pi)
        return np.sum(weights * np.exp(2 * t - 9 * np.log1p(np.exp(t))))

    centres, radii, heights = boxes(2, 40, far=2)
    with working_precision(90):
        bounds = bounds_of(inner, [x, y], Linears(), in_sector)
        assert held(bounds, truth, centres * [[1], [0.3]], radii / 4, heights / 6, axis) > 20


def test_a_pole_beside_the_line_leaves_no_bound():
    with working_precision(90):
        bounds = bounds_of(1 / (1 + exp(x + y)), [x, y], Linears())
        near, past = bounds.ceiling(np.zeros((2, 2)), np.full((2, 2), 0.1), 0, np.array([2.5, 3.2]))
    assert math.isfinite(near) and past == math.inf


def test_slopes_cancel_among_many_rows():
    """At its peak the logarithm of 500 rows is flat, though each row has a slope."""
    rows = [fn.expit(side * (x + y * fmpq(k, 250))) for k in range(250) for side in (1, -1)]
    with working_precision(90):
        (found,) = bounds_of(math.prod(rows), [x, y], Linears()).ceiling(np.zeros((2, 1)), np.full((2, 1), 0.2))
    assert -500 * math.log(2) <= found < -500 * math.log(2) + 0.01


@pytest.mark.parametrize("name", [name for name in PAIRS if name not in ("gammas", "wave")])
def test_the_planes_on_a_cone_hold(name):
    expr, truth = PAIRS[name]
    generator, finite = random.Random(name), 0
    for _ in range(12):
        ways, start = [generator.choice([-1, 1]) for _ in "xy"], [generator.uniform(3.5, 6) for _ in "xy"]
        edges = generator.choice([[(1, 0), (0, 1)], [(1, 0), (1, 1)], [(1, 2), (0, 1)]])
        is_plain = name in ("logistic", "student", "probit", "polynomial", "mixture", "ratio")
        with working_precision(64):
            slopes = [[around(fmpq(edge[k] * (1 if is_plain else ways[k]))) for edge in edges] for k in (0, 1)]
            firsts = [arb(start[k]).log() if is_plain else arb(start[k] * ways[k]) for k in (0, 1)]
            courses = [Course([around(firsts[k]), *slopes[k]], ways[k] * is_plain) for k in (0, 1)]
            planes = Cone(dict(zip((x, y), courses, strict=True)), generator.choice([4, 48])).logs(expr)
            for _ in range(4):
                taus = [generator.choice([1e-9, 0.3, 1.1]) for _ in edges]
                moves = [sum(mp.mpf(tau) * edge[k] for tau, edge in zip(taus, edges, strict=True)) for k in (0, 1)]
                with mp.workdps(60):
                    point = [
                        ways[k] * (start[k] * mp.exp(moves[k]) if is_plain else start[k] + moves[k]) for k in (0, 1)
                    ]
                    value = mp.log(abs(truth(*point)))
                ends = sum(
                    (each * Interval(arb(tau), arb(tau)) for each, tau in zip(planes[1:], taus, strict=True)), planes[0]
                )
                slack = 1e-9 * (1 + abs(value))
                assert float(ends.low) - slack <= value <= float(ends.high) + slack
                finite += ends.low.is_finite() or ends.high.is_finite()
    assert finite > 10


def test_pooling_keeps_the_value():
    data = [fmpq(k * k % 7, 3) for k in range(6)]
    rows = [-((d - x - y * k) ** 2) / y + (x + k) * log(y + d) - (log(d + 1) - x) / y for k, d in enumerate(data)]
    whole = exp(sum(rows)) * math.prod(fn.gamma(x * y + k) / fn.gamma(x * y) for k in (1, 2, 9))
    a, b = mp.mpf(3) / 4, mp.mpf(5) / 2
    data = [mp.mpf(k * k % 7) / 3 for k in range(6)]
    truth = sum(
        -((d - a - b * k) ** 2) / b + (a + k) * mp.log(b + d) - (mp.log(d + 1) - a) / b for k, d in enumerate(data)
    )
    truth += sum(mp.log(mp.rf(a * b, k)) for k in (1, 2, 9))
    with working_precision(90):
        found = pooled(whole)
        assert len(repr(found)) < len(repr(whole))
        assert float(ball(log(substitute(found, {x: ONE * 0.75, y: ONE * 2.5})))) == pytest.approx(
            float(truth), rel=1e-13
        )


@pytest.mark.parametrize(
    ("weight", "truth", "count"),
    [
        (
            exp((3 * y + 1) * exp(x) - 5 * exp(y + 1) - 3 * fn.log_gamma(exp(x))),
            lambda x, y: (3 * y + 1) * mp.exp(x) - 5 * mp.exp(y + 1) - 3 * mp.loggamma(mp.exp(x)),
            2,
        ),
        (
            exp(-((x - 1) ** 2) * exp(2 * y)) / Phi(x * exp(y)) ** 2,
            lambda x, y: -((x - 1) ** 2) * mp.exp(2 * y) - 2 * mp.log(normal_tail(x * mp.exp(y))),
            1,
        ),
        (
            exp(2 * fn.log_gamma(exp(x) + fmpq(1, 2)) - 2 * fn.log_gamma(exp(x)) - y**2),
            lambda x, y: 2 * mp.log(mp.rf(mp.exp(x), 0.5)) - y**2,
            1,
        ),
    ],
    ids=["gamma", "truncated", "student"],
)
def test_a_majorant_is_nowhere_lower(weight, truth, count):
    with working_precision(120), mp.workdps(40):
        found = list(majorants(weight, [x, y]))
        assert len(found) == count
        for a, b in ((a, b) for a in range(-9, 10, 2) for b in range(-9, 10, 2)):
            for each in found:
                assert float(ball(log(substitute(each, {x: ONE * a / 2, y: ONE * b / 2})))) >= truth(a / 2, b / 2)


@pytest.mark.parametrize("bits", [6, 30])
def test_polynomials_follow_a_marginal_to_within_their_error(bits):
    """x is a gamma variable, and y is normal about log x, with a mass of √(π/x)."""
    weight = Factor(x**3 * exp(-x - x * (y - log(x)) ** 2))
    with working_precision(160), mp.workdps(45):
        profile = Profile([Region((weight,), (Range(x, ZERO, INF), Range(y, NEG_INF, INF)))], x, bits)
        profile.sharpen(highest(profile.pieces)[0][0], 3 * bits)
        for point in (fmpq(1, 10**9), fmpq(1, 7), fmpq(3, 2), fmpq(5, 2), fmpq(19), fmpq(4000)):
            found, at = ball(profile.at(ONE * point)), mp.mpf(int(point.p)) / int(point.q)
            assert found.contains(arb(str(mp.sqrt(mp.pi) * at**2.5 * mp.exp(-at))))
            assert found.rad() < 2.0 ** (6 - (3 * bits if point == fmpq(5, 2) else bits))
