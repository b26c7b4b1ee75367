"""Balls in one or two doubles hold what mpmath gives, at their middles and at their ends, and are narrow."""

import operator
import random
from functools import partial

import mpmath as mp
import numpy as np
import pytest
from flint import arb, fmpq

from verify.algebra import functions as fn
from verify.algebra import gammas, sigmoids, steps
from verify.algebra.expr import exp, expm1, log
from verify.cubature.words.arithmetic import Words
from verify.cubature.words.functions import applied, raised
from verify.precision import working_precision

COUNT = 60
NARROW = {False: 2.0**-44, True: 2.0**-68}
widths = pytest.mark.parametrize("is_pair", [False, True])


@pytest.fixture(autouse=True)
def many_bits():
    with working_precision(300), mp.workprec(600), np.errstate(all="ignore"):
        yield


def exactly(number):
    return mp.ldexp(*map(int, number.man_exp()))


def drawn(rng, low, high, power=0, share=0):
    """Balls whose radius is that share of their size, and a point of each, which is often an end."""
    middles = [((arb(rng.uniform(low, high)) / 3 * arb(3 + 1e-9)) * arb((1, power))).mid() for _ in range(COUNT)]
    radii = [(abs(each) * share).mid() for each in middles]
    points = [exactly(m) + rng.choice([-1, 0, 1]) * exactly(r) for m, r in zip(middles, radii, strict=True)]
    return [m + arb(0, r) for m, r in zip(middles, radii, strict=True)], points


def holds(words, truths, share=None):
    """A ball that is not finite claims nothing, and is allowed only where no `share` is asked of the radius."""
    for found, truth in zip(words.balls().flat, truths, strict=True):
        if found.is_finite():
            assert abs(exactly(found.mid()) - truth) <= exactly(found.rad())
        assert share is None or found.rad() < arb(share) * (1 + abs(found))


@widths
@pytest.mark.parametrize("operation", [operator.add, operator.mul, operator.truediv])
@pytest.mark.parametrize("seed", range(40))
def test_arithmetic_at_any_size(operation, seed, is_pair):
    rng = random.Random(seed)
    powers = [rng.choice([0, 0, 90, -90, 520, -520, 1030, -1080, 10**7]) for _ in range(2)]
    (a, xs), (b, ys) = (drawn(rng, -2, 2, power, rng.choice([0, 0, 1e-25, 1e-9, 0.3])) for power in powers)
    holds(operation(Words.of(a, is_pair), Words.of(b, is_pair)), map(operation, xs, ys))


@widths
@pytest.mark.parametrize("operation", [operator.add, operator.mul, operator.truediv])
def test_arithmetic_keeps_its_digits(operation, is_pair):
    rng = random.Random(0)
    (a, xs), (b, ys) = drawn(rng, -2, 2), drawn(rng, -2, 2)
    holds(
        operation(Words.of(a, is_pair), Words.of(b, is_pair)), map(operation, xs, ys), 2.0 ** (-95 if is_pair else -48)
    )


@widths
def test_numbers_of_unlike_sizes_in_one_array(is_pair):
    powers = range(-1500, 1500, 50)
    words = Words.of([arb((1, power)) / 3 for power in powers], is_pair)
    truths = [mp.ldexp(1, power) / 3 for power in powers]
    holds(words * words[::-1], map(operator.mul, truths, truths[::-1]))
    holds(words.reciprocal(), [1 / each for each in truths])
    holds(applied(log, words), map(mp.log, truths))


@widths
@pytest.mark.parametrize("seed", range(10))
def test_a_total_whose_terms_cancel(seed, is_pair):
    balls, points = drawn(random.Random(seed), -1e6, 1e6)
    words = Words.of([*balls, *(-each for each in balls[1:]), arb(1) / 7], is_pair)
    holds(words.total(0), [points[0] + mp.mpf(1) / 7], 2.0 ** (-70 if is_pair else -20))


FUNCTIONS = {
    "exp": (partial(applied, exp), mp.exp, -30, 30),
    "exp far down": (partial(applied, exp), mp.exp, -90_030, -90_000),
    "expm1": (partial(applied, expm1), mp.expm1, -3, 3),
    "log": (partial(applied, log), mp.log, 0, 50),
    "log1p": (partial(applied, steps.log1p), mp.log1p, -0.9, 9),
    "sin": (partial(applied, fn.sin), mp.sin, -80, 80),
    "asin": (partial(applied, fn.asin), mp.asin, -0.99, 0.99),
    "erf": (partial(applied, fn.erf), mp.erf, -7, 7),
    "atan": (partial(applied, sigmoids.atan), mp.atan, -100, 100),
    "Phi": (partial(applied, sigmoids.Phi), mp.ncdf, -45, 9),
    "lgamma": (partial(applied, gammas.log_gamma), mp.loggamma, 0, 70),
    "lgamma near its pole": (partial(applied, gammas.log_gamma), mp.loggamma, 0, 0.3),
    "a root": (partial(raised, fmpq(-5, 2)), lambda x: x ** mp.mpf(-2.5), 0, 9),
    "a whole power": (partial(raised, fmpq(-11)), lambda x: x**-11, -9, 9),
}


@widths
@pytest.mark.parametrize("share", [0, 1e-20, 1e-5, 0.005])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name, share, is_pair):
    ours, theirs, low, high = FUNCTIONS[name]
    balls, points = drawn(random.Random(0), low, high, share=share)
    holds(ours(Words.of(balls, is_pair)), map(theirs, points), None if share else NARROW[is_pair])


@widths
def test_what_is_undefined_is_not_finite(is_pair):
    around_zero, negative = Words.of(arb(1e-20, 1e-19), is_pair), Words.of(arb(-2), is_pair)
    outside = [applied(function, negative) for function in (log, steps.log1p, fn.asin)]
    for words in (around_zero.reciprocal(), applied(log, around_zero), raised(fmpq(1, 2), negative), *outside):
        assert not words.balls().item().is_finite()
