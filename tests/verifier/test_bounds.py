"""The bounds behind every proof, held against direct evaluation in mpmath: on discs, on intervals and in tails."""

import random
from types import SimpleNamespace

import pytest
from engine.truth import R, mp
from flint import arb, fmpq
from verifier.balls import exactly, holds

from verify.algebra import expr, functions, sigmoids
from verify.analysis.gauss import rule_for
from verify.bounds.discs import OnDisc, TooWide
from verify.bounds.intervals import Interval, span
from verify.bounds.series import Taylor
from verify.bounds.tails import Tail
from verify.errors import Divergent
from verify.precision import working_precision

x = expr.Variable("x")
OURS = SimpleNamespace(**(vars(functions) | vars(expr) | vars(sigmoids)), ratio=fmpq)


def _Phi(z):
    return mp.erfc(-z / mp.sqrt(2)) / 2


def _Phi_inv(p):
    return mp.findroot(lambda z: _Phi(z) - p, mp.sqrt(2) * mp.erfinv(2 * mp.re(p) - 1))


THEIRS = SimpleNamespace(
    **{name: getattr(mp, name) for name in ("exp", "expm1", "log", "sqrt", "sin", "cos", "atan", "asin", "lambertw")},
    ratio=lambda p, q: R(p) / q,
    Phi=_Phi,
    Phi_inv=_Phi_inv,
    hazard=lambda z: mp.exp(-z * z / 2) / mp.sqrt(2 * mp.pi) / _Phi(z),
    expit=lambda z: 1 / (1 + mp.exp(-z)),
    log_gamma=mp.loggamma,
    polygamma=mp.polygamma,
    gammainc=lambda a, z: z**a * mp.hyp1f1(a, a + 1, -z) / mp.gamma(a + 1),
    gammainc_upper=lambda a, z: mp.gammainc(a, z, regularized=True),
    betainc=lambda a, b, z: mp.betainc(a, b, 0, z, regularized=True),
)
# Each is written once, in the functions of `m`, and has a range on which it is analytic.
FUNCTIONS = {
    "gaussian": (lambda m, x: m.exp(-x * x / 2), -9, 9),
    "peaked": (lambda m, x: x**437 * (1 - x) ** 543, 0, 1),
    "with zeros": (lambda m, x: (x - 1) ** 3 * (x + 2) * m.exp(-x), -4, 4),
    "negative base": (lambda m, x: (x - 5) ** -3, -4, 5),
    "root": (lambda m, x: m.sqrt(1 + x * x), -4, 4),
    "rational": (lambda m, x: x / (1 + x**4), -3, 3),
    "log": (lambda m, x: m.log(x) * x ** m.ratio(-1, 3), 0, 5),
    "expit": (lambda m, x: m.expit(3 * x) ** 5, -9, 9),
    "expm1": (lambda m, x: m.expm1(x), -2, 2),
    "cloglog": (lambda m, x: 1 - m.exp(-m.exp(x)), -9, 2),
    "Phi": (lambda m, x: m.Phi(x), -12, 6),
    "hazard": (lambda m, x: m.hazard(x), -12, 6),
    "Phi_inv": (lambda m, x: m.Phi_inv(x), 0, 1),
    "log_gamma": (lambda m, x: m.log_gamma(x), 0, 6),
    "ratio of gammas": (lambda m, x: m.log_gamma(x + m.ratio(1, 3)) - 2 * m.log_gamma(x - m.ratio(1, 2)), 1, 9),
    "balanced gammas": (lambda m, x: m.log_gamma(3 * x + 1) - m.log_gamma(3 * x), 0, 9),
    "digamma": (lambda m, x: m.polygamma(0, x), 0, 6),
    "trigamma": (lambda m, x: m.polygamma(1, x), 0, 6),
    "waves": (lambda m, x: m.sin(3 * x) + m.cos(x) / 2, -4, 4),
    "atan": (lambda m, x: m.atan(x), -4, 4),
    "asin": (lambda m, x: m.asin(x), -1, 1),
    "lambertw": (lambda m, x: m.lambertw(x), -0.36, 5),
    "gammainc": (lambda m, x: m.gammainc(m.ratio(5, 2), x), 0, 9),
    "betainc": (lambda m, x: m.betainc(m.ratio(5, 2), m.ratio(1, 3), x), 0, 1),
}
every_function = pytest.mark.parametrize("name", FUNCTIONS)
SLACK = 1 + R("1e-20")


@pytest.fixture(autouse=True)
def precision():
    with working_precision(100), mp.workdps(50):
        yield


@every_function
def test_a_disc_bound_holds_at_complex_points(name):
    """Wide discs are tried too: one that reaches a singularity must be refused, or the bound would fail."""
    f, lower, upper = FUNCTIONS[name]
    generator, bounded = random.Random(name), 0
    for _ in range(16):
        centre, radius = generator.uniform(lower, upper), (upper - lower) * 2 ** generator.uniform(-9, -1)
        disc = OnDisc(arb(centre), arb(radius))
        try:
            plain, envelope = disc.plain(f(OURS, x)), disc.envelope(f(OURS, x))
        except TooWide:
            continue
        bounded += 1
        for t in (1, -1, mp.j, mp.expjpi(generator.uniform(0, 2)) * generator.uniform(0.2, 1)):
            value = f(THEIRS, R(centre) + R(radius) * t)
            rounding = exactly(plain.value.rad() + plain.slope.rad())
            remainder = abs(value - exactly(plain.value) - exactly(plain.slope) * t)
            assert remainder <= (exactly(plain.error.upper()) * abs(t) ** 2 + rounding) * SLACK
            ceiling = exactly(envelope.value) + mp.re(exactly(envelope.slope) * t)
            assert mp.log(abs(value)) <= ceiling + exactly(envelope.error.upper()) * abs(t) ** 2 + R("1e-20")
    assert bounded >= 6


def test_a_disc_bound_is_tight_at_a_sharp_peak():
    f, centre, radius = FUNCTIONS["peaked"][0], 437 / 980, 1 / 64
    envelope = OnDisc(arb(centre), arb(radius)).envelope(f(OURS, x))
    bound = exactly(envelope.value + abs(envelope.slope) + envelope.error)
    assert 0 < bound - mp.log(abs(f(THEIRS, mp.mpc(centre, radius)))) < 0.1


@pytest.mark.parametrize(
    ("f", "radius"),
    [
        (1 / (1 + x**2), 1.01),
        (functions.sqrt(1 + x**2), 1.01),
        (sigmoids.atan(x), 1.01),
        (functions.expit(x), 3.15),
        (expr.log(x + 1), 1),
        (functions.log_gamma(x + 1), 1.01),
        (functions.lambertw(x), 0.37),
    ],
    ids=str,
)
def test_a_disc_that_reaches_a_singularity_is_refused(f, radius):
    with pytest.raises(TooWide):
        OnDisc(arb(0), arb(radius)).envelope(f)


@every_function
def test_taylor_coefficients_sum_to_the_function(name):
    f, lower, upper = FUNCTIONS[name]
    centre, radius = lower + (upper - lower) * 0.43, (upper - lower) / 256
    coefficients = Taylor(arb(centre), arb(radius), 40)(f(OURS, x)).coeffs()
    for t in (1, -1, mp.j):
        truth = f(THEIRS, R(centre) + R(radius) * t)
        assert abs(mp.polyval(list(map(exactly, coefficients))[::-1], t) / truth - 1) < 1e-22


@pytest.mark.parametrize("wider", [1.1, 1.5, 3])
@pytest.mark.parametrize("log_tolerance", [-5, -20, -50])
def test_a_gauss_rule_errs_by_no_more_than_its_bound(wider, log_tolerance):
    """1/(pole - t), with its pole just outside the disc, is about the worst function that the theorem allows."""
    pole = R(wider) + R(1) / 16
    count, bound = rule_for(arb(16).log(), arb(wider), log_tolerance)
    rule = (map(exactly, arb.legendre_p_root(count, k, weight=True)) for k in range(count))
    error = abs(sum(weight / (pole - node) for node, weight in rule) - mp.log((pole + 1) / (pole - 1)))
    assert error <= exactly(bound) <= 10 * mp.exp(log_tolerance)


@every_function
def test_an_interval_holds_every_value(name):
    f, lower, upper = FUNCTIONS[name]
    generator = random.Random(name)
    for _ in range(12):
        low, high = sorted(generator.uniform(lower, upper) for _ in range(2))
        ends = span(f(OURS, x), Interval(arb(low), arb(high)))
        for point in (low, high, *(generator.uniform(low, high) for _ in range(3))):
            assert exactly(ends.low) <= mp.re(f(THEIRS, R(point))) <= exactly(ends.high)


def test_an_interval_is_exact_for_a_monotone_function_of_a_wide_range():
    ends = span(sigmoids.Phi(x), Interval(arb(-30), arb(2)))
    assert abs(exactly(ends.low) / _Phi(-30) - 1) < 1e-6 and abs(exactly(ends.high) / _Phi(2) - 1) < 1e-6
    whole = span(expr.exp(-(x**2)), Interval(arb.neg_inf(), arb.pos_inf()))
    assert (whole.low, whole.high) == (0, 1)


# Each is bounded beyond 20, but most only through a cancellation that plain intervals cannot see.
TAILS = {
    "power and exponential": lambda m, t: t**3 * m.exp(-t),
    "ratio": lambda m, t: (t * t + 3 * t) / (2 * t * t - 1),
    "difference of roots": lambda m, t: m.sqrt(t * t + t) - t,
    "logarithms": lambda m, t: t * (m.log(t + 1) - m.log(t)),
    "softplus": lambda m, t: m.log(1 + m.exp(t)) - t,
    "Mills": lambda m, t: t * m.Phi(-t) * m.exp(t * t / 2),
    "upper Phi": lambda m, t: m.Phi(t / 10),
    "hazard": lambda m, t: m.hazard(-t) - t,
    "Stirling": lambda m, t: m.exp(m.log_gamma(t + 1) + t - (t + m.ratio(1, 2)) * m.log(t)),
    "log_gamma near zero": lambda m, t: m.log_gamma(1 / t) - m.log(t),
    "trigamma": lambda m, t: t**2 * (m.polygamma(1, t) - 1 / t),
    "tetragamma": lambda m, t: t**3 * (m.polygamma(2, t + 2) - m.polygamma(2, t)),
    "digamma": lambda m, t: t * (m.polygamma(0, t) - m.log(t)),
    "upper gamma": lambda m, t: m.gammainc_upper(m.ratio(5, 2), t) * m.exp(t) * t ** m.ratio(-3, 2),
    "upper gamma of a small shape": lambda m, t: m.gammainc_upper(m.ratio(1, 2), t) * m.exp(t) * m.sqrt(t),
    "lower gamma": lambda m, t: m.gammainc(3, 1 / t) * t**3,
    "lower beta": lambda m, t: m.betainc(2, m.ratio(1, 3), 1 / t) * t**2,
    "upper beta": lambda m, t: (1 - m.betainc(m.ratio(7, 2), 2, 1 - 1 / t)) * t**2,
    "expm1": lambda m, t: t * m.expm1(1 / t),
    "a wave": lambda m, t: m.sin(t) / t,
}


@pytest.mark.parametrize("name", TAILS)
def test_a_tail_bound_is_finite_and_holds_from_its_start_onward(name):
    ends = Tail(TAILS[name](OURS, x), arb(20)).span()
    assert ends.magnitude.is_finite()
    for t in (20, 20.5, 21, 30, 100, 10**4, 10**8):
        assert exactly(ends.low) - R("1e-25") <= TAILS[name](THEIRS, R(t)) <= exactly(ends.high) + R("1e-25")


@pytest.mark.parametrize(
    ("f", "truth"),
    [(expr.exp(-x), mp.exp(-20)), (x**-2, R(1) / 20), (x**-3, R(1) / 800), (functions.phi(x), mp.ncdf(-20))],
    ids=["exponential", "square", "cube", "normal"],
)
def test_the_bound_on_a_tails_integral_holds_and_is_useful(f, truth):
    assert truth <= exactly(Tail(f, arb(20)).integral_bound()) <= 1000 * truth


def test_a_tail_is_called_divergent_only_if_it_is():
    with pytest.raises(Divergent):
        Tail(1 / (x + 5), arb(20)).integral_bound()
    for slow in (x**-1.01, 1 / (x * expr.log(x) ** 2), functions.sin(x) / x):
        assert not Tail(slow, arb(20)).integral_bound().is_finite()


def test_a_sign_is_not_claimed_before_the_last_crossing():
    f = expr.exp(x / 1000) - x**2  # negative from 2 to about 19,800
    assert [Tail(f, arb(start)).sign() for start in (20, 10**4, 10**6)] == [0, 0, 1]


@pytest.mark.parametrize(("a", "z"), [(0.01, 1e-30), (0.5, 700), (95.7, 95.7), (3000, 2500), (3000, 3400)])
def test_both_incomplete_gamma_tails_keep_their_digits(a, z):
    for function, ends in ((functions.gammainc, (0, z)), (functions.gammainc_upper, (z, mp.inf))):
        ball = function.ball(arb(a), arb(z))
        assert holds(ball, mp.gammainc(R(a), *map(R, ends), regularized=True)) and ball.rel_accuracy_bits() > 60
