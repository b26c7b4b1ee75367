"""The rules' error bounds. At a few bits they make the radius, so one that is too small shows."""

import random

import pytest
from flint import arb, fmpq

from derive.groups.links import response_family
from verify import Covariance, Extras, Observation, Undecided, Unsupported, working_precision
from verify.factors.effect import Effect
from verify.factors.fourier import UpperTail
from verify.factors.kernels import Logistic, LogLinear, Probit
from verify.factors.lattice_rule import Lattice
from verify.factors.normal_tail import erfc_along
from verify.factors.pair import EffectPair
from verify.factors.trapezoid import Trapezoid, geometric_tail
from verify.groups.pairs import enclose_pair

KINDS = [
    ("binomial", "logit"),
    ("binomial", "probit"),
    ("binomial", "cloglog"),
    ("poisson", "log"),
    ("negative-binomial", "log"),
]


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_coarse_lattices_hold_the_fine_ones(kind):
    family, extras = response_family(*kind, fmpq(3, 2)), Extras(p_positive=True, marginal_modes=True)
    for seed in range(4):
        rng = random.Random(seed)
        trials = rng.choice([1, 40]) if kind[0] == "binomial" else 1
        rows = [
            Observation(fmpq(rng.randint(-20, 20), 9), rng.randint(0, trials), trials, fmpq(rng.randint(-12, 12), 7))
            for _ in range(2)
        ]
        prior = Covariance(fmpq(rng.randint(4, 12), 4), fmpq(rng.randint(-4, 4), 9), fmpq(rng.randint(2, 8), 8))
        coarse, fine = (enclose_pair(family, rows, prior, bits, extras) for bits in (3, 30))
        for name, (value, _) in coarse.items():
            assert arb(value).contains(arb(fine[name].value).mid()) and arb(fine[name].value).rad() < 1e-6, (name, seed)


@pytest.mark.parametrize("bits", [2, 12])
@pytest.mark.parametrize("centre", [(0, 0), (3, -4)])
def test_a_lattice_holds_the_prior_wherever_it_is_centred(centre, bits):
    with working_precision(80):
        pair = EffectPair(Logistic(), [], [], (arb(2), arb(0.5)))
        lattice = Lattice(pair, tuple(map(arb, centre)), bits + 20 * any(centre))
        found = lattice.log_evidence(), *lattice.mean(), *lattice.covariance()
    assert all(
        ball.is_finite() and ball.contains(value) for ball, value in zip(found, (0, 0, 0, 2, 0, 0.5), strict=True)
    )


def test_a_plane_is_not_bounded_past_a_wall():
    pair, origin = EffectPair(LogLinear(), [(arb(0), 1, 1)], [(arb(1), arb(3))], (arb(1), arb(1))), (arb(0), arb(0))
    pair.majorant(origin, (arb(1), arb(0)), arb(1))
    with pytest.raises(Unsupported):  # the row's strip is three times as wide, and exp(-e^z) is unbounded there
        pair.majorant(origin, (arb(0), arb(1)), arb(1))


def test_a_tail_that_does_not_fall_has_no_bound():
    assert geometric_tail(arb(1), arb(0.5), 2) > sum((2 + k) ** 2 / 2**k for k in range(60))
    assert not geometric_tail(arb(1e-99), arb(1), 2).is_finite()


def test_a_series_whose_nodes_are_too_far_apart_says_so():
    """One probit success at 0 under a standard normal prior has P(b > 0) = 3/4."""
    with working_precision(120):
        effect = Effect(Probit(), [(arb(0), 1, 0)], arb(1))
        for bits in (3, 10, 60):
            fine, coarse = (
                UpperTail(Trapezoid(effect, arb(0), bits, for_cumulative=finer).masses()) for finer in (True, False)
            )
            assert fine(arb(0)).contains(0.75) and coarse(arb(0)).contains(0.75)
        assert fine(arb(0)).rad() < 1e-15 < coarse(arb(0)).rad()
        assert fine.crossing(arb(0.75), arb(2)).contains(0)
        with pytest.raises(Undecided):
            coarse.crossing(arb(1e-30), arb(5))


@pytest.mark.parametrize("bits", [40, 100, 213, 320])
def test_tabled_tails_hold_the_true_ones_tightly(bits):
    points = [arb(k / 7.3) for k in range(-110, 111)]
    with working_precision(bits):
        found = list(erfc_along(points))
    with working_precision(bits + 600):
        assert all(
            ball.contains(x.erfc()) and ball.rel_accuracy_bits() > bits - 20
            for ball, x in zip(found, points, strict=True)
        )


def test_a_ball_wider_than_its_cell_is_not_taken_from_the_table():
    with working_precision(40):
        (found,) = erfc_along([arb(3, 2.5)])
        assert found.contains(arb(0.5).erfc()) and found.rad() < 10
