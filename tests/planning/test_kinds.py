"""Each kind's bounds, held against its modulus in mpmath at points of the rectangle and of the tail."""

import random

import pytest
from engine.truth import mp
from flint import arb, fmpq

from verify import working_precision
from verify.bounds.discs import TooWide
from verify.factors import gamma_kinds, kinds


def Phi(z):
    return mp.erfc(-z / mp.sqrt(2)) / 2


def gamma_tail(*shape_and_ends):
    return mp.gammainc(*shape_and_ends, regularized=True)


# The kind, its own arguments, the powers that it may have, and K.
KINDS = {
    "double exponential": (kinds.DoubleExponential, (), (-3, 2), lambda z: mp.exp(mp.exp(z))),
    "softplus": (kinds.Softplus, (), (-7, 3), lambda z: 1 + mp.exp(z)),
    "normal tail": (kinds.NormalTail, (), (1, 5), Phi),
    "raised normal tail": (kinds.offset_normal_tail, (fmpq(1, 30),), (1, 5), lambda z: mp.mpf(1) / 30 + Phi(z)),
    "lowered normal tail": (kinds.offset_normal_tail, (fmpq(-5, 4),), (1, 5), lambda z: 1.25 - Phi(z)),
    "Gompertz tail": (kinds.GompertzTail, (), (1, 4, -3), lambda z: -mp.expm1(-mp.exp(z))),
    "gamma function": (gamma_kinds.GammaFunction, (), (-3, 2), mp.gamma),
    "gamma ratio": (gamma_kinds.GammaRatio, (fmpq(1, 2),), (-3, 2), lambda z: mp.rf(z, 0.5)),
    "wide gamma ratio": (gamma_kinds.GammaRatio, (fmpq(17, 2),), (-3, 2), lambda z: mp.rf(z, 8.5)),
    "lower gamma tail": (gamma_kinds.GammaTail, (fmpq(7, 2), fmpq(1)), (1, 3), lambda z: gamma_tail(3.5, 0, mp.exp(z))),
    "upper gamma tail": (gamma_kinds.GammaTail, (fmpq(1, 4), fmpq(-1)), (1, 3), lambda z: gamma_tail(0.25, mp.exp(z))),
    "Student": (kinds.Student, (fmpq(3),), (-5, 2), lambda z: z * z + 3),
    "bump": (kinds.Bump, (fmpq(3),), (-50, 2), lambda z: mp.exp(1 / (z * z + 3))),
    "power": (kinds.Power, (), (-5, 3), lambda z: z),
}


def factors(name):
    kind, own, powers, function = KINDS[name]
    generator = random.Random(name)
    for _ in range(150):
        a, b, power = generator.choice([-2, -1, 1, 3]), generator.randint(-3, 3), generator.choice(powers)

        def log_modulus(w, a=a, b=b, power=power):
            return power * mp.log(abs(function(a * w + b)))

        yield kind(fmpq(a), fmpq(b), fmpq(power), *own), log_modulus, generator


def is_above(bound, truth):
    return not bound < arb(str(truth)) - arb(abs(float(truth))) * 1e-12 - 1e-12


@pytest.mark.parametrize("name", KINDS)
def test_a_line_lies_above_the_factor_on_a_rectangle(name):
    bounded = 0
    with working_precision(128):
        for factor, log_modulus, generator in factors(name):
            centre, reach, height = generator.uniform(-3, 3), *(10 ** generator.uniform(-2, 0.4) for _ in "rh")
            try:
                value, slope = factor.on_rectangle(arb(centre), arb(reach), arb(height))
            except TooWide:
                continue
            bounded += 1
            for along in (-1, -0.4, 0, 0.7, 1):
                for up in (0, 0.5, 1):
                    truth = log_modulus(mp.mpc(mp.mpf(centre) + along * reach, up * height))
                    assert is_above(value + slope * along * reach, truth), (factor.exact, centre, reach, height)
    assert bounded > 30


@pytest.mark.parametrize("name", KINDS)
def test_a_tail_bound_lies_above_the_factor(name):
    bounded = 0
    with working_precision(128):
        for factor, log_modulus, generator in factors(name):
            start, way, span = generator.uniform(-3, 3), generator.choice([-1, 1]), 10 ** generator.uniform(-1, 1)
            try:
                value, slope, degree = factor.on_tail(arb(start), way, arb(span))
            except TooWide:
                continue
            bounded += 1
            for t in (0, 0.01, 0.3, 1, 4, 20):
                bound = value + slope * t + degree * arb(t / span).log1p()
                assert is_above(bound, log_modulus(mp.mpf(start) + way * t)), (factor.exact, start, way, t)
    assert bounded > 10


def test_a_factor_that_claims_to_be_log_concave_lies_above_its_chords():
    claimed = set()
    with working_precision(128):
        for name in KINDS:
            for factor, log_modulus, generator in factors(name):
                low, high = sorted(generator.sample(range(-16, 17), 2))
                if factor.is_concave(fmpq(low, 8), fmpq(high, 8)):
                    claimed.add(name)
                    logs = [log_modulus((low + mp.mpf(high - low) * k / 7) / 8) for k in range(1, 7)]
                    bends = [a - 2 * b + c for a, b, c in zip(logs, logs[1:], logs[2:], strict=False)]
                    assert max(bends) < 1e-12, (name, factor.exact, low, high)
    assert set(KINDS) - claimed == {"raised normal tail", "lowered normal tail", "Student", "bump"}


@pytest.mark.parametrize("name", ["Student", "bump", "power"])
def test_a_power_lies_above_an_algebraic_factor_far_out(name):
    with working_precision(128):
        for factor, log_modulus, generator in factors(name):
            origin = generator.uniform(-3, 3)
            near = float(factor.radius(arb(origin))) * (1 + 10 ** generator.uniform(-2, 1))
            value, degree = factor.far_out(arb(origin), arb(near))
            for distance in (near, 2 * near, 1e6 * near):
                for turn in range(9):
                    truth = log_modulus(origin + distance * mp.expjpi(mp.mpf(turn) / 8))
                    assert is_above(value + degree * arb(distance).log(), truth), (factor.exact, origin, near)


@pytest.mark.parametrize(
    "factor",
    [
        kinds.Softplus(fmpq(1), fmpq(0), fmpq(-1)),
        kinds.Student(fmpq(1), fmpq(0), fmpq(-1), fmpq(1)),
        kinds.Power(fmpq(1), fmpq(0), fmpq(1, 2)),
        gamma_kinds.GammaFunction(fmpq(1), fmpq(0), fmpq(1)),
        kinds.NormalTail(fmpq(1), fmpq(0), fmpq(1, 2)),
    ],
)
def test_a_rectangle_that_holds_a_singularity_has_no_bound(factor):
    with working_precision(64), pytest.raises(TooWide):
        factor.on_rectangle(arb(0.5), arb(3), arb(3.5))
