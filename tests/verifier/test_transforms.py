"""The functions that are bounded in all their arguments at once, held against mpmath."""

import random

import pytest
from engine.truth import R, mp
from flint import arb, fmpq
from verifier.balls import exactly, holds, relative_width

from verify.algebra import hypergeometric as ours
from verify.algebra.disc import Disc, TooWide
from verify.algebra.expr import Variable, as_expr, exp, log
from verify.algebra.ranges import weighted_range
from verify.algebra.rewrite import derivative
from verify.algebra.summed_tails import SUMMED
from verify.algebra.transforms import smooth_size
from verify.algebra.values import ball
from verify.bounds.discs import OnDisc
from verify.bounds.intervals import Interval, span
from verify.bounds.tails import Tail
from verify.precision import working_precision


def tilted_chi(a, y):
    return mp.gamma(a) * mp.exp(y * y / 4) * mp.pcfd(-a, -y)


def range_of_three(a, v):
    """For three variables, the inner integral is an error function."""
    with mp.workdps(20):
        y = 1 / v
        peak = mp.sqrt(abs(a / (2 * y + 0.5)))
        return (
            mp.quad(
                lambda w: w ** (a - 1) * mp.exp(-(y + 0.25) * w * w) * mp.erf(w / mp.sqrt(12)),
                [0, peak, 3 * peak, mp.inf],
            )
            * y ** ((a + 1) / 2)
            / (2 * mp.sqrt(mp.pi))
        )


SHAPE, SIZE = (0.05, 60), (0.01, 400)
FUNCTIONS = {
    "hyp0f1": (ours.hyp0f1, mp.hyp0f1, [SHAPE, SIZE]),
    "kummer": (ours.kummer, lambda a, b, z: mp.gamma(a) * mp.hyp1f1(a, b, z), [SHAPE, SHAPE, SIZE]),
    "tilted_chi": (ours.tilted_chi, tilted_chi, [(0.05, 200), (-25, 25)]),
    "besselk": (ours.besselk, mp.besselk, [(0.05, 20), (0.01, 50)]),
    "zeta": (ours.zeta_past_one, lambda u: mp.zeta(1 + u), [(0.001, 30)]),
    "range": (lambda a, y: weighted_range(1, a, y), range_of_three, [(2, 30), (0.003, 20)]),
    "zeta before 1": (ours.zeta_before_one, mp.zeta, [(-9, 0.9)]),
    "signed hyp0f1": (ours.hyp0f1_anywhere, mp.hyp0f1, [(0.5, 5), (-9, 9)]),
}
every_function = pytest.mark.parametrize("name", FUNCTIONS)
every_transform = pytest.mark.parametrize("name", list(FUNCTIONS)[:6])
NAMES = [Variable(name) for name in "abc"]


@pytest.fixture(autouse=True)
def precision():
    with working_precision(80), mp.workdps(40):
        yield


def points(name, count):
    """With the generator that drew each. A positive range is covered across its magnitudes."""
    generator = random.Random(name)
    for _ in range(count // 3 if name == "range" else count):
        ranges = FUNCTIONS[name][2]
        yield generator, [a * (b / a) ** generator.random() if a > 0 else generator.uniform(a, b) for a, b in ranges]


def constant(name, point):
    return FUNCTIONS[name][0](*(as_expr(arb(each).fmpq()) for each in point))


@every_function
def test_a_value_is_mpmaths(name):
    for _, point in points(name, 15):
        value, truth = ball(constant(name, point)), FUNCTIONS[name][1](*map(R, point))
        assert relative_width(value) < 1e-15
        assert (
            abs(exactly(value) / truth - 1) < 1e-15
            if name == "range"
            else holds(value + arb(0, abs(value) * 1e-35), truth)
        )


@pytest.mark.parametrize(
    ("function", "point", "truth"),
    [
        (ours.hyp0f1, (3200, 14_000_000), lambda b, z: mp.hyp0f1(b, z, maxterms=10**5)),
        (ours.kummer, (9000, 4000, 700), lambda a, b, z: mp.gamma(a) * mp.hyp1f1(a, b, z, maxterms=10**5)),
        (ours.kummer, (0.25, 900, 1500), lambda a, b, z: mp.gamma(a) * mp.hyp1f1(a, b, z, maxterms=10**5)),
        (ours.tilted_chi, (3.5, -400), tilted_chi),
        (ours.tilted_chi, (41, 400), tilted_chi),
    ],
)
def test_large_parameters_keep_their_digits(function, point, truth):
    value = function.ball(*map(arb, point))
    assert relative_width(value) < 1e-16 and holds(value + arb(0, value * 1e-33), truth(*map(R, point)))


@every_function
def test_a_disc_bound_holds_when_every_argument_is_complex(name):
    f, truth, ranges = FUNCTIONS[name]
    bounded, names = 0, NAMES[: len(ranges)]
    for generator, point in points(name, 12):
        share = 2 ** generator.uniform(-8, -1)
        discs = [Disc(arb(c), arb(c * share * generator.uniform(-1, 1)), arb(abs(c) * share**2)) for c in point]
        try:
            found = OnDisc(arb(0), arb(0), dict(zip(names, discs, strict=True))).plain(f(*names))
        except TooWide:
            continue
        bounded += 1
        for t in (1, -1, mp.expjpi(generator.uniform(0, 2)) * generator.uniform(0.2, 1)):
            turn = mp.expjpi(generator.uniform(0, 2))
            value = truth(*(exactly(d.value) + exactly(d.slope) * t + exactly(d.error) * turn * t * t for d in discs))
            slack = exactly(found.value.rad()) + exactly(found.slope.rad()) * abs(t) + abs(value) * 1e-12
            assert (
                abs(value - exactly(found.value) - exactly(found.slope) * t)
                <= exactly(found.error.upper()) * abs(t) ** 2 + slack
            )
    assert bounded >= 3


@every_function
def test_a_box_holds_every_value(name):
    f, truth, ranges = FUNCTIONS[name]
    names = NAMES[: len(ranges)]
    for generator, point in points(name, 9):
        box = [sorted((c, c * 2 ** -generator.uniform(0, 2))) for c in point]
        ends = span(f(*names), {x: Interval(*map(arb, side)) for x, side in zip(names, box, strict=True)})
        for inside in ([generator.uniform(*side) for side in box], [generator.choice(side) for side in box]):
            value = truth(*map(R, inside))
            assert exactly(ends.low) <= value + abs(value) * 1e-14 and value - abs(value) * 1e-14 <= exactly(ends.high)


@every_transform
def test_the_bounds_on_a_logarithm_hold(name):
    for _, point in points(name, 30):
        applied = constant(name, point)
        truth = mp.log(FUNCTIONS[name][1](*map(R, point)))
        for size in (abs, smooth_size):
            least, most = applied.function.transform.logarithm_between(size, *applied.arguments)
            assert exactly(ball(least)) <= truth <= exactly(ball(most))


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "range"])
def test_the_derivative_in_each_argument_is_mpmaths(name):
    f, truth, _ = FUNCTIONS[name]
    for _, point in points(name, 2):
        for index, centre in enumerate(point):
            arguments = [NAMES[0] if i == index else as_expr(arb(c).fmpq()) for i, c in enumerate(point)]
            slope = ball(derivative(f(*arguments), NAMES[0]), arb(centre))
            expected = mp.diff(truth, list(map(R, point)), [int(i == index) for i in range(len(point))])
            assert relative_width(slope) < 1e-10 and holds(slope + arb(0, abs(slope) * 1e-25), expected)


def test_a_tail_bound_holds_as_any_argument_runs_off():
    t = NAMES[0]
    for f, truth in [
        (ours.hyp0f1(1, t**2) * exp(-2 * t) / t**3, lambda t: mp.hyp0f1(1, t * t) * mp.exp(-2 * t) / t**3),
        (ours.hyp0f1(1 / t, 2) / t**2, lambda t: mp.hyp0f1(1 / t, 2) / t**2),
        (log(ours.tilted_chi(3, -t)) / t**2, lambda t: mp.log(tilted_chi(3, -t)) / t**2),
        (ours.besselk(fmpq(3, 2), 1 / t) / t**3, lambda t: mp.besselk(1.5, 1 / t) / t**3),
    ]:
        ends = Tail(f, arb(20)).span()
        assert ends.magnitude.is_finite()
        assert all(exactly(ends.low) <= truth(R(at)) <= exactly(ends.high) for at in (20, 50, 10**4))


def poisson_mixture(mean, tail):
    return mp.fsum(mp.exp(-mean) * mean**j / mp.factorial(j) * tail(j) for j in range(150))


def noncentral_t(df, t, ncp):
    return mp.quad(
        lambda s: mp.ncdf(t * s / mp.sqrt(df) - ncp) * s ** (df - 1) * mp.exp(-s * s / 2), [0, 1, 3, 6, 20]
    ) / (2 ** (df / 2 - 1) * mp.gamma(df / 2))


def owens_t(h, a):
    return mp.quad(lambda x: mp.exp(-h * h * (1 + x * x) / 2) / (1 + x * x), [0, a]) / (2 * mp.pi)


SUMS = [
    (
        "noncentral_gamma",
        (1.5, 0.25, 20),
        lambda a, z, m: poisson_mixture(m, lambda j: mp.gammainc(a + j, 0, z, regularized=True)),
    ),
    (
        "noncentral_gamma_upper",
        (1.5, 200, 2),
        lambda a, z, m: poisson_mixture(m, lambda j: mp.gammainc(a + j, z, regularized=True)),
    ),
    (
        "noncentral_beta",
        (2, 0.5, 3, 9),
        lambda a, b, w, m: poisson_mixture(m, lambda j: mp.betainc(a + j, b, 0, w / (1 + w), True)),
    ),
    (
        "noncentral_beta_upper",
        (2, 30, 7, 9),
        lambda a, b, w, m: poisson_mixture(m, lambda j: mp.betainc(b, a + j, 0, 1 / (1 + w), True)),
    ),
    *(("noncentral_t", (5, t, ncp), noncentral_t) for ncp in (-1.5, 0, 2) for t in (-1, 3)),
    ("owens_t", (2, -0.75), owens_t),
    ("owens_t", (-0.5, 3), owens_t),
    (
        "von_mises",
        (6, -1),
        lambda k, x: mp.quad(lambda u: mp.exp(k * mp.cos(u)), [-mp.pi, x]) / (2 * mp.pi * mp.besseli(0, k)),
    ),
]


@pytest.mark.parametrize(("name", "point", "truth"), SUMS)
def test_a_summed_tail_is_mpmaths(name, point, truth):
    value = next(each for each in SUMMED if each.name == name).ball(*map(arb, point))
    assert relative_width(value) < 1e-14 and holds(value + arb(0, abs(value) * 1e-30), truth(*map(R, point)))
