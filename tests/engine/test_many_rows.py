"""Rows as columns. The references are least squares and quadrature in mpmath, on the rows as they are."""

import random
from itertools import pairwise

import pytest
from engine.truth import R, assert_rounded, mp
from flint import arb

import derive
from derive.engine.definition import definition
from derive.engine.lowering import Lowering
from verify import working_precision
from verify.bounds.discs import Disc
from verify.bounds.multipole import Potential
from verify.proof import CHOSEN

ROWS = 40


def numbers(seed, count, low, high):
    generator = random.Random(seed)
    return [round(generator.uniform(low, high), 2) for _ in range(count)]


DATA = {"x": numbers(0, ROWS, 1, 4), "w": numbers(1, ROWS, 0.5, 2), "y": numbers(2, ROWS, 1, 9)}
DATA["g"] = [1 + i % 3 for i in range(ROWS)]
x, w, y, g = ([R(str(value)) for value in DATA[name]] for name in "xwyg")
PRIORS = "b[k] ~ Normal(0, sd=3) for k in 1:4\n"
K = 1, 2, 3, 4


def one(_):
    return 1


@pytest.mark.parametrize(
    ("law", "design", "sd"),
    [
        ("Normal(b[1] + b[2]*x[i], sd=2)", lambda i: [1, x[i], 0, 0], lambda i: 2),
        ("Normal(b[1] + b[2]*log(x[i]), var=w[i])", lambda i: [1, mp.log(x[i]), 0, 0], lambda i: mp.sqrt(w[i])),
        ("Normal((b[1] + b[2]*i)/(7.5 - i), sd=1)", lambda i: [k / (R(6.5) - i) for k in (1, i + 1, 0, 0)], one),
        ("Normal(b[g[i]] + b[4]*x[i], sd=1)", lambda i: [g[i] == 1, g[i] == 2, g[i] == 3, x[i]], lambda i: 1),
        ("Normal(b[g[i]]*exp(w[i]) - b[1], sd=1)", lambda i: [(g[i] == k) * mp.exp(w[i]) - (k == 1) for k in K], one),
        ("Normal(b[1] + b[2]*(x[i] > 2) + b[3]*(x[i] <= 2), sd=1)", lambda i: [1, x[i] > 2, x[i] <= 2, 0], lambda i: 1),
        ("Normal(b[1]*log(x[i]) + b[2]*log(2*x[i]) + b[3], 1)", lambda i: [mp.log(x[i]), mp.log(2 * x[i]), 1, 0], one),
        ("Normal(m[i], sd=pi)", lambda i: [1, x[i] ** 2, 0, 0], lambda i: mp.pi),
        ("LogNormal(b[1] + b[2]*x[i], sd=w[i])", lambda i: [1, x[i], 0, 0], w.__getitem__),
    ],
)
def test_a_plate_has_the_posterior_and_evidence_of_its_rows(law, design, sd):
    logged = law.startswith("Log")
    rows = mp.matrix([[mp.mpf(entry) / sd(i) for entry in design(i)] for i in range(ROWS)])
    seen = mp.matrix([(mp.log(y[i]) if logged else y[i]) / sd(i) for i in range(ROWS)])
    precision = rows.T * rows + mp.eye(4) / 9
    centre = mp.lu_solve(precision, rows.T * seen)
    fit = (seen.T * seen - centre.T * precision * centre)[0]
    scale = mp.fprod(mp.sqrt(2 * mp.pi) * sd(i) * (y[i] if logged else 1) for i in range(ROWS))
    truths = centre[1], (precision**-1)[0, 0], mp.exp(-fit / 2) / mp.sqrt(mp.det(9 * precision)) / scale
    text = f"{PRIORS}m[i] = b[1] + b[2]*x[i]^2 for i in 1:{ROWS}; y[i] ~ {law} for i in 1:{ROWS}; observe y"
    results = derive.solve(f"{text}; mean(b[2]); var(b[1]); evidence()", 20, data=DATA)
    for result, truth in zip(results, truths, strict=True):
        assert_rounded(result.value, truth)


def samples_of(model):
    with working_precision(100):
        return definition(model, Lowering(model)).samples


def test_the_verifier_is_given_no_more_for_more_rows_however_they_were_declared():
    looped = derive.parse(f"{PRIORS}y[i] ~ Normal(b[1] + b[2]*x[i], sd=2) for i in 1:{ROWS}; observe y", data=DATA)
    typed = derive.Model()
    a, b = (typed.random(name, derive.Normal(0, sd=3)) for name in "ab")
    for i, (own, seen) in enumerate(zip(DATA["x"], DATA["y"], strict=True), 1):
        typed.observe(typed.random(f"y[{i}]", derive.Normal(a + b * own, sd=2)), seen)
    assert len(samples_of(looped)) == len(samples_of(typed)) == 5


def test_an_autoregression_is_a_regression_on_its_own_values():
    text = f"r ~ Density(1); s ~ Density(1/s, lower=0); y[t] ~ Normal(r*y[t - 1], sd=s) for t in 2:{ROWS}; observe y"
    slope = mp.fdot(y[1:], y[:-1]) / mp.fdot(y[:-1], y[:-1])
    squares = mp.fsum((after - slope * before) ** 2 for before, after in pairwise(y))
    found = derive.solve(f"{text}; mean(r); mean(s^2)", 20, data=DATA)
    assert_rounded(found[0].value, slope)
    assert_rounded(found[1].value, squares / (ROWS - 4))


@pytest.mark.parametrize(
    ("law", "says"),
    [
        ("Normal(b[1] + b[2], sd=abs(i - 33))", "the sd of Normal must be positive, but it is 0"),
        ("Normal(b[1] + b[2]/(i - 33), sd=1)", "division by zero"),
        ("Normal(b[1] + b[2] + 0*log(33 - i), sd=1)", "log is undefined at 0"),
        ("Normal(b[1], sd=b[g[i]])", r"must be positive, but is not for some values of b\["),
        ("Normal(b[1] + b[2]*x[i + 1], sd=1)", r"x\[41\] is out of range"),
        ("Normal(b[g[i] + 2], sd=1)", r"b\[5\] is not declared"),
        ("Normal(y[41 - i] + y[i], sd=1)", r"y\[1\] cannot depend on y\[1\] itself"),
    ],
)
def test_a_fault_in_one_row_is_found(law, says):
    with pytest.raises(derive.InputError, match=says) as caught:
        derive.solve(f"{PRIORS}y[i] ~ {law} for i in 1:{ROWS}\nobserve y; mean(b[1])", data=DATA)
    assert caught.value.place.line == 2


GROUPS = 300
HIERARCHY = """
mu ~ Normal(0, sd=5); tau ~ {}
theta[j] ~ Normal(mu, sd=tau) for j in 1:len(se); y[j] ~ Normal(theta[j], sd=se[j]) for j in 1:len(se); observe y
"""
EFFECTS = {"se": numbers(3, GROUPS, 0.5, 3), "y": numbers(4, GROUPS, -4, 9)}


def test_many_standard_errors_and_many_groups_asked_about():
    def at(tau):
        weights = [1 / (tau**2 + se**2) for se in errors]
        precision = mp.fsum(weights) + R("0.04")
        mu = mp.fdot(weights, seen) / precision
        fit = mp.fdot(weights, [each**2 for each in seen]) - precision * mu**2
        density = mp.sqrt(mp.fprod(weights) / (25 * precision)) * mp.exp(-fit / 2) * 10 / (mp.pi * (25 + tau**2))
        shrink = weights[19] * errors[19] ** 2
        centre = shrink * mu + (1 - shrink) * seen[19]
        return [density * each for each in (1, tau, centre, centre**2 + shrink * tau**2 + shrink**2 / precision)]

    errors, seen = ([R(str(value)) for value in EFFECTS[name]] for name in ("se", "y"))
    mass, tau, first, second = map(mp.fsum, zip(*(at(R(k) / 16) for k in range(24, 112)), strict=True))
    truths = mass / 16 / (2 * mp.pi) ** (GROUPS // 2), tau / mass, first / mass, second / mass - (first / mass) ** 2
    questions = "mean(theta[j]) for j in 1:13; evidence(); mean(tau); mean(theta[20]); var(theta[20])"
    results = derive.solve(HIERARCHY.format("HalfCauchy(5)") + questions, 20, data=EFFECTS)[13:]
    for result, truth in zip(results, truths, strict=True):
        assert_rounded(result.value, truth)
    assert all(words in results[2].check["method"] for words in ("multipole", "the groups share"))


def test_many_standard_errors_do_not_hide_an_improper_posterior():
    with pytest.raises(derive.InputError, match="improper"):
        few = {name: values[:30] for name, values in EFFECTS.items()}
        derive.solve(HIERARCHY.format("Density(1/tau, lower=0)") + "mean(mu)", data=few)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_a_potential_holds_its_sum_on_the_line_and_on_a_disc(order):
    charges = [(1 + 2.0 ** -(k / 7), 1 + k % 5) for k in range(60)]

    def exact(u):
        terms = (-mp.log(p - u) if not order else mp.factorial(order - 1) / (p - u) ** order for p, _ in charges)
        return mp.fdot(terms, [weight for _, weight in charges])

    def real(ball):
        return R(ball.mid().str(40, radius=False))

    with working_precision(80):
        function = Potential.of([(arb(p), arb(weight)) for p, weight in charges], order, CHOSEN)
        for u in (0, 0.5, 1, 1.0028):  # the last is so near a pole that the series has not settled
            value = function.ball(arb(u))
            assert abs(real(value) - exact(mp.mpf(u))) <= real(value.rad()) + 1e-30
            assert u > 1 or value.rel_accuracy_bits() > 60
        assert not function.ball(arb(1.003)).is_finite()
        disc = function.bounds.disc(Disc(arb(0.75), arb(0.125)))
        for t in (mp.expjpi(R(k) / 4) for k in range(8)):
            assert abs(exact(R("0.75") + t / 8) - real(disc.value) - real(disc.slope) * t) <= real(disc.error)
