"""The bounds behind a double integral, held against formulas and mpmath."""

import itertools
import random

import pytest
from engine.truth import R, mp
from flint import arb, fmpq
from verifier.balls import exactly, holds

from verify.algebra.expr import INF, NEG_INF, ONE, ZERO, Variable, exp, log
from verify.algebra.functions import betainc, cos, expit, gammainc, gammainc_upper, log_gamma, phi, sqrt
from verify.algebra.rewrite import derivative
from verify.algebra.sigmoids import Phi
from verify.algebra.values import ball
from verify.analysis.gram import gram_rule, nodes_for
from verify.analysis.parametric import parametric_integral
from verify.bounds.ceilings import ceilings
from verify.bounds.discs import OnDisc, TooWide
from verify.bounds.intervals import Interval, around, span
from verify.bounds.phases import majorant
from verify.bounds.tails import Tail
from verify.precision import working_precision

x, b = Variable("x"), Variable("b")
EDGE = 1, -1, mp.j, mp.expjpi(0.3) / 2
# An integrand, its range, whether it is summed, and the formula for its integral. Each is analytic for Re b > 0.
INTEGRALS = {
    "normal": (exp(-(x**2) / 2 + b * x), NEG_INF, INF, False, lambda b: mp.sqrt(2 * mp.pi) * mp.exp(b * b / 2)),
    "gamma": (x ** (b - 1) * exp(-x), ZERO, INF, False, mp.gamma),
    "two Cauchys": (1 / (1 + x**2) / (1 + (b - x) ** 2), NEG_INF, INF, False, lambda b: 2 * mp.pi / (4 + b * b)),
    "a moving end": (1 / sqrt(x * (b - x)) * (1 + x), ZERO, b, False, lambda b: mp.pi * (1 + b / 2)),
    "a wave": (phi(x) * cos(b * x), NEG_INF, INF, False, lambda b: mp.exp(-b * b / 2)),
    "probit": (phi(x) * Phi(x - b), NEG_INF, INF, False, lambda b: mp.erfc(b / 2) / 2),
    "a series": (b**x * exp(-log_gamma(x + 1)), ZERO, INF, True, mp.exp),
}
every_integral = pytest.mark.parametrize("name", INTEGRALS)


@pytest.fixture(autouse=True)
def precision():
    with working_precision(80), mp.workdps(40):
        yield


def integral(name):
    g, lower, upper, lattice, truth = INTEGRALS[name]
    return parametric_integral(g, x, lower, upper, Interval(arb(0), arb.pos_inf()), lattice), truth


def assert_on_disc(disc, truth, centre, radius):
    rounding = exactly(disc.value.rad() + disc.slope.rad()) + R("1e-20")
    for t in EDGE:
        remainder = abs(truth(centre + radius * t) - exactly(disc.value) - exactly(disc.slope) * t)
        assert remainder <= exactly(disc.error.upper()) * abs(t) ** 2 + rounding


@every_integral
def test_values_and_slopes_are_enclosed(name):
    f, truth = integral(name)
    for expr, value in ((f, truth(R(1.5))), (derivative(f, b), mp.diff(truth, R(1.5)))):
        found = ball(expr, arb(1.5))
        assert found.rel_accuracy_bits() > 44 and abs(exactly(found) - value) <= exactly(found.rad()) + R("1e-25")


@every_integral
def test_a_disc_bound_holds_and_closes_in(name):
    f, truth = integral(name)
    for radius in (0.25, 2.0**-10):
        disc = OnDisc(arb(1.5), arb(radius)).plain(f)
        assert_on_disc(disc, truth, R(1.5), R(radius))
    assert disc.reach < abs(disc.value) / 100


@every_integral
def test_bounds_on_an_interval_and_far_out_hold(name):
    f, truth = integral(name)
    near, far = span(f, Interval(arb(1), arb(3))), Tail(f, arb(8)).span()
    assert span(f, Interval(arb(1.5), arb(2))).magnitude.is_finite()
    assert all(exactly(near.low) <= truth(R(point)) <= exactly(near.high) for point in (1, 1.46, 2, 3))
    assert all(exactly(far.low) <= truth(R(point)) <= exactly(far.high) for point in (8, 9, 40))
    if most := f.function.bounds.most(b, arb(8)):
        assert all(abs(truth(R(k))) <= exactly(span(most[1], around(arb(k))).high) for k in (8, 20))
    if least := f.function.bounds.least(b, arb(8)):
        assert all(exactly(span(least, around(arb(k))).low) <= truth(R(k)) for k in (8, 20))


@every_integral
@pytest.mark.parametrize("bits", [4, 40])
def test_one_sum_serves_a_whole_cell(name, bits):
    f, truth = integral(name)
    panel = f.function.bounds.panel(Interval(arb(1.25), arb(1.75)), bits, arb(0))
    assert panel.error < 2.0**-bits * 32
    for point in (1.25, 1.6, 1.75):
        assert holds(panel.value(arb(point)) + arb(0, panel.error), truth(R(point)))


@pytest.mark.parametrize(
    ("g", "lower", "centre"),
    [(phi(x) * expit(b * x), NEG_INF, 0), (exp(-b * x) / (1 + x**2), ZERO, 0), (x ** (b - 1) * exp(-x), ZERO, 0.005)],
    ids=["poles that close in", "a tail that grows off to the left", "a pole of the integral"],
)
def test_an_integral_that_is_not_analytic_gets_no_disc(g, lower, centre):
    with pytest.raises(TooWide):
        OnDisc(arb(centre), arb(0.01)).plain(parametric_integral(g, x, lower, INF))


def test_a_jump_that_the_derivative_hides_is_not_crossed():
    f = parametric_integral(exp(-x) * (x - b) / sqrt((x - b) ** 2) * b, x, ZERO, ONE)
    assert not span(derivative(f, b), Interval(arb(0.25), arb(0.5))).magnitude.is_finite()


TIED = {
    "logistic": (expit(b * x) * x, lambda x, b: x / (1 + mp.exp(-b * x))),
    "ratio": (x / (x + b) ** 2, lambda x, b: x / (x + b) ** 2),
    "logarithm": (log(x + b) * sqrt(1 + b * x), lambda x, b: mp.log(x + b) * mp.sqrt(1 + b * x)),
    "bilinear": (exp(b * x / 2 - x**2), lambda x, b: mp.exp(b * x / 2 - x**2)),
    "power": (x**b / (1 + x**2) ** b, lambda x, b: x**b / (1 + x**2) ** b),
    "probit": (Phi(-b * x), lambda x, b: mp.erfc(b * x / mp.sqrt(2)) / 2),
    "gamma": (exp(log_gamma(x + b) - 2 * log_gamma(x)), lambda x, b: mp.gamma(x + b) / mp.gamma(x) ** 2),
}


@pytest.mark.parametrize("name", TIED)
def test_a_majorant_holds_for_a_complex_parameter(name):
    g, truth = TIED[name]
    size = majorant(g, b, OnDisc(arb(2), arb(0.5)), arb(8))
    for point, t in itertools.product((8, 11, 100), EDGE):
        assert abs(truth(R(point), 2 + t / 2)) <= exactly(span(size, around(arb(point))).magnitude) < mp.inf


@pytest.mark.parametrize("name", TIED)
def test_every_product_of_two_ceilings_holds(name):
    (g, truth), positive = TIED[name], Interval(arb(0), arb.pos_inf())
    found = ceilings(g, x, {x: positive, b: positive})
    assert found
    for (own, other), u, v in itertools.product(found, (1e-6, 0.5, 3, 200), (1e-6, 0.5, 3, 200)):
        size = span(own, around(arb(u))).magnitude * span(other, around(arb(v))).high
        assert abs(truth(R(u), R(v))) <= exactly(size.upper())


def test_gausss_rule_for_a_sum_errs_by_no_more_than_its_bound():
    terms, pole = 1000, R(499.5) * R(1.5625)
    count, error = nodes_for((arb(16) / 499.5).log(), arb(1.5), -30)
    rule = zip(*gram_rule(terms, count, 80), strict=True)
    truth = mp.fsum(1 / (pole - (k - R(499.5))) for k in range(terms))
    assert (
        abs(mp.fsum(exactly(w) / (pole - exactly(node)) for node, w in rule) - truth) <= exactly(error) * terms < 1e-9
    )


def _lower_gamma(a, z):
    return z**a * mp.hyp1f1(a, a + 1, -z) / mp.gamma(a + 1)


SHAPES = {
    "lower gamma": (gammainc(b, 3), lambda b: _lower_gamma(b, 3)),
    "upper gamma, both moving": (gammainc_upper(b, 2 * b), lambda b: 1 - _lower_gamma(b, 2 * b)),
    "Student": (betainc(b / 2, fmpq(1, 2), b / (b + 4)), lambda b: mp.betainc(b / 2, 0.5, 0, b / (b + 4), True)),
    "both shapes": (betainc(b, b**2, fmpq(1, 4)), lambda b: mp.betainc(b, b * b, 0, 0.25, True)),
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("order", [0, 1])
def test_an_incomplete_function_is_bounded_in_its_shapes(name, order):
    f, truth = SHAPES[name]
    f = derivative(f, b) if order else f
    generator = random.Random(name)
    for _ in range(3):
        centre = 2 ** generator.uniform(-2, 2)
        radius = centre * 2 ** generator.uniform(-9, -4)
        disc = OnDisc(arb(centre), arb(radius)).plain(f)
        assert disc.value.rel_accuracy_bits() > 40
        assert_on_disc(disc, lambda point: mp.diff(truth, point, order), R(centre), R(radius))
        ends = span(f, Interval(arb(centre), arb(2 * centre)))
        assert exactly(ends.low) <= mp.diff(truth, R(1.5 * centre), order) <= exactly(ends.high)


def test_a_disc_that_reaches_a_shape_of_zero_is_refused():
    with pytest.raises(TooWide):
        OnDisc(arb(0.5), arb(0.5)).plain(gammainc(b, 3))
