"""The probability layer by itself, given a definition and nothing of `derive`."""

import subprocess
import sys
from functools import cache

import pytest
from engine.truth import Phi, Phi_inv, R, mp, phi
from flint import fmpq
from verifier.balls import holds, relative_width

from verify import Definition, Partial, Posterior, Sample
from verify.algebra import functions as f
from verify.algebra.expr import HALF, INF, ONE, UNDEFINED, ZERO, Variable, as_expr, exp
from verify.algebra.identity import is_zero
from verify.algebra.sigmoids import Phi as Phi_of
from verify.algebra.values import ball
from verify.attempts import settle
from verify.errors import IllPosed
from verify.probability.distribution import Atom, Distribution, Piece
from verify.probability.methods import Methods
from verify.proof import is_proven

x, y = Variable("x"), Variable("y")


def law(density, *ends, on=x, **options):
    return Distribution(on, pieces=(Piece(density, *map(as_expr, ends), mass=ONE, **options),))


NORMAL = law(f.phi(x))
SUCCESS = Sample(Distribution(y, (Atom(ZERO, 1 - Phi_of(x)), Atom(ONE, Phi_of(x)))), [ONE])
PROBIT = Definition([NORMAL], [SUCCESS])  # the density 2 φ Φ, whose distribution function is Φ²
FAR = Definition([NORMAL], events=[Partial(f.less(40, x))])
COUNT = Definition([law(3**x * exp(-3) / f.gamma(x + 1), ZERO, lattice=True)])
TWO = Definition([law(exp(-x), ZERO), law(2 * exp(-2 * y), ZERO, on=y)])
CAUCHY = Definition([law(1 / (f.pi * (1 + x**2)))])
CASES = {
    "evidence": (PROBIT, lambda p: p.evidence(), 0.5),
    "mean": (PROBIT, lambda p: p.mean(x), 1 / mp.sqrt(mp.pi)),
    "variance": (PROBIT, lambda p: p.central_moment(x, 2), 1 - 1 / mp.pi),
    "skewness": (PROBIT, lambda p: p.skewness(x), (4 - mp.pi) / 2 / (mp.pi - 1) ** 1.5),
    "probability": (PROBIT, lambda p: p.mean(f.less(x, -20)), Phi(-20) ** 2),
    "density": (PROBIT, lambda p: p.law(exp(x)).density(as_expr(2)), phi(mp.ln2) * Phi(mp.ln2)),
    "quantile": (PROBIT, lambda p: p.law(x).quantile(as_expr(0.09)), Phi_inv("0.3")),
    "mode": (PROBIT, lambda p: p.mode(x)[0].position, mp.findroot(lambda b: phi(b) - b * Phi(b), 0.5)),
    "region": (Definition([NORMAL]), lambda p: p.hpd(x, as_expr(0.9)).pieces[0][1], Phi_inv("0.95")),
    "far evidence": (FAR, lambda p: p.evidence(), Phi(-40)),
    "far mean": (FAR, lambda p: p.mean(x), phi(40) / Phi(-40)),
    "infinite sum": (COUNT, lambda p: p.mean(1 / (x + 1)), (1 - mp.exp(-3)) / 3),
    "far sum": (COUNT, lambda p: p.mean(f.at_most(300, x)), mp.gammainc(300, 0, 3, regularized=True)),
    "two unknowns": (TWO, lambda p: p.mean(f.less(x + y, 1)), (1 - 1 / mp.e) ** 2),
    "quantile of two": (TWO, lambda p: p.law(x - y).quantile(HALF), mp.log(R(4) / 3)),
    "heavy quantile": (CAUCHY, lambda p: p.law(x).quantile(as_expr(1e-40)), -mp.cot(mp.pi / 10**40)),
}


@cache
def enclosure(name):
    definition, question, _ = CASES[name]

    def attempt(exact):
        found = question(Posterior(definition, Methods(exact)))
        return ball(found), found.proof

    return settle(attempt, 25)[0]


@pytest.mark.parametrize("name", CASES)
def test_the_ball_holds_the_truth(name):
    value, proof = enclosure(name)
    assert holds(value, CASES[name][-1]) and is_proven(proof)


@pytest.mark.parametrize("name", CASES)
def test_the_ball_is_tight(name):
    """A first attempt may lose a little; the engine tries again if that leaves a digit in doubt."""
    assert relative_width(enclosure(name)[0]) < 1e-22


def test_missing_moments_are_not_numbers():
    def means(exact):
        return [Posterior(CAUCHY, Methods(exact)).mean(g) for g in (x, abs(x), -(x**2))]

    assert settle(means, 15)[0] == [UNDEFINED, INF, -INF]


def test_an_impossible_event_is_ill_posed():
    definition = TWO._replace(events=[Partial(f.less(x, -1))])
    with pytest.raises(IllPosed, match="impossible"):
        settle(lambda exact: Posterior(definition, Methods(exact)).require_mass(), 15)


@pytest.mark.parametrize(
    "identity",
    [Phi_of(x) + Phi_of(-x) - 1, (x + 1) ** 2 - x**2 - 2 * x - 1, f.expit(x) + f.expit(-x) - 1, f.gamma(5) - 24],
    ids=["Phi", "square", "expit", "gamma"],
)
def test_an_identity_is_proven_and_a_near_miss_is_not(identity):
    miss = identity + fmpq(1, 10**500)
    assert settle(lambda _: [is_zero(identity), is_zero(miss)], 15)[0] == [True, False]


def test_the_verifier_loads_nothing_of_what_it_checks():
    script = "import sys, verify; verify.integral(verify.phi); import verify.probability.posterior; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"derive", "sympy", "mpmath"} & set(loaded)
