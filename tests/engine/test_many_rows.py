"""Rows as columns. The references are least squares and quadrature in mpmath, on the rows as they are."""

import random
from itertools import pairwise

import numpy as np
import pytest
from engine.truth import R, assert_rounded, mp
from flint import arb

import derive
from derive.engine.definition import definition
from derive.engine.lowering import Lowering
from derive.rules.derivation import Deriver
from verify import working_precision
from verify.bounds.discs import Disc
from verify.bounds.intervals import Interval
from verify.bounds.multipole import Potential
from verify.bounds.poles import Form, Logarithm, Mean, Residual, Variance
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


def real(ball):
    return R(ball.mid().str(40, radius=False))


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
    questions = "mean(theta[j]) for j in 1:16; evidence(); mean(tau); mean(theta[20]); var(theta[20])"
    results = derive.solve(HIERARCHY.format("HalfCauchy(5)") + questions, 12, data=EFFECTS)[16:]
    for result, truth in zip(results, truths, strict=True):
        assert_rounded(result.value, truth, 12)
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


STEPS = 30
CHAIN = f"x[1] ~ Normal(1, sd=3); x[t] ~ Normal(0.9*x[t - 1], sd={{}}) for t in 2:{STEPS}\n"
CHAIN += f"y[t] ~ Normal(x[t], sd={{}}) for t in 1:{STEPS}; observe y\n"


def filtered(step, noise):
    """Kalman's filter: the likelihood, and the last state's mean and variance."""
    likelihood, centre, variance = 1, R(1), R(9)
    for t in range(STEPS):
        if t:
            centre, variance = R("0.9") * centre, R("0.81") * variance + step**2
        total = variance + noise(t) ** 2
        likelihood *= mp.npdf(y[t], centre, mp.sqrt(total))
        centre, variance = centre + variance / total * (y[t] - centre), variance - variance**2 / total
    return likelihood, centre, variance


@pytest.mark.parametrize(
    ("sds", "run"),
    [
        (("2*s", "w[t]"), lambda s: filtered(2 * s, w.__getitem__)),
        (("0.5", "s"), lambda s: filtered(R("0.5"), lambda _: s)),
    ],
)
def test_a_chain_with_an_unknown_variance_agrees_with_kalmans_filter(sds, run):
    points = [mp.exp(R(k) / 16) for k in range(-30, 60)]  # the trapezoid rule, in log s
    cases = [(mp.npdf(mp.log(s), 0, R("0.5")) / 16 * run(s)[0], *run(s)[1:]) for s in points]
    evidence = mp.fsum(weight for weight, _, _ in cases)

    def average(g):
        return mp.fsum(weight * g(m, v) for weight, m, v in cases) / evidence

    mean = average(lambda m, v: m)
    truths = evidence, mean, average(lambda m, v: v + (m - mean) ** 2), average(lambda m, v: mp.ncdf(m, 4, mp.sqrt(v)))
    text = f"s ~ LogNormal(0, sd=0.5); {CHAIN.format(*sds)} z = x[{STEPS}]; evidence(); mean(z); var(z); P(z > 4)"
    for result, truth in zip(
        derive.solve(text, 20, data={"w": DATA["w"], "y": DATA["y"][:STEPS]}), truths, strict=True
    ):
        assert_rounded(result.value, truth)
        assert "from the poles" in result.check["method"]


def test_the_rules_do_not_write_out_a_long_chain():
    text = "q ~ HalfCauchy(1); x[1] ~ Normal(0, 1); x[t] ~ Normal(x[t - 1], sd=q) for t in 2:250"
    model = derive.parse(f"{text}; y[t] ~ Normal(x[t], 1) for t in 1:250; observe y", data={"y": EFFECTS["y"][:250]})
    (step,) = Deriver(model).derive(derive.mean(model.names["q"])).steps
    assert len(step.formula()) < 200


def test_a_mixed_model_agrees_with_its_covariance_matrix():
    groups = [1 + int(i**0.9) for i in range(ROWS)]
    design = mp.matrix([[1, x[i], w[i], x[i] * w[i]] for i in range(ROWS)])
    member = mp.matrix([[groups[i] == j + 1 for j in range(max(groups))] for i in range(ROWS)])
    cases = []
    for tau in R("0.5"), R(2):
        whole = 9 * design * design.T + tau**2 * member * member.T + 4 * mp.eye(ROWS)
        shared = tau**2 * (member[:, 4] - member[:, 9])
        fit, pull = mp.lu_solve(whole, y), mp.lu_solve(whole, shared)
        weight = mp.exp(-mp.fdot(fit, y) / 2) / mp.sqrt(mp.det(2 * mp.pi * whole)) / 2
        centre, variance = mp.fdot(pull, y), 2 * tau**2 - mp.fdot(pull, shared)
        cases.append(
            [weight * each for each in (1, centre, centre**2 + variance, mp.ncdf(centre, 0, mp.sqrt(variance)))]
        )
    evidence, *sums = map(mp.fsum, zip(*cases, strict=True))
    text = f"""{PRIORS} tau ~ Atoms({{0.5: 0.5, 2: 0.5}}); u[j] ~ Normal(0, sd=tau) for j in 1:{max(groups)}
    y[i] ~ Normal(u[g[i]] + b[1] + b[2]*x[i] + b[3]*w[i] + b[4]*x[i]*w[i], sd=2) for i in 1:{ROWS}; observe y
    d = u[5] - u[10]; evidence(); mean(d); var(d) + mean(d)^2; P(d > 0)"""
    truths = evidence, *(each / evidence for each in sums)
    for result, truth in zip(derive.solve(text, 20, data=DATA | {"g": groups}), truths, strict=True):
        assert_rounded(result.value, truth)
    assert "from the poles" in result.check["method"]


@pytest.mark.parametrize("order", [0, 1])
def test_sums_over_poles_are_held_on_intervals_and_discs(order):
    poles, p, q = [0.5, 3, 40], [0.25, -1, 7], [2, 5, 1]

    def forms(t, log):
        over = [1 / (t + each) for each in poles]
        products = [sum(a * b * c for a, b, c in zip(*pair, over, strict=True)) for pair in ((q, q), (p, p), (p, q))]
        return sum(log(t + each) for each in poles), products[0], 2 + t / 8 - products[1], products[2]

    def values(k):
        def at(point, bits):
            with working_precision(bits + 64):
                return forms(arb(point), arb.log)[k]

        return at

    form = Form(arb(0.25), 3, CHOSEN)
    residual, variance = Residual(form, values(1)), Variance(form, values(2))
    sums = Logarithm(form, values(0)), residual, variance, Mean(form, values(3), residual, variance)
    for k, each in enumerate(sums):

        def exact(t, k=k):
            return mp.diff(lambda z: forms(z, mp.log)[k], t, order)

        with working_precision(80):
            function = each.function(order)
            for centre, radius in (0, 0.125), (2, 2), (64, 1):
                disc = function.bounds.disc(Disc(arb(centre), arb(radius)))
                assert abs(real(disc.value) - exact(centre)) <= real(disc.value.rad()) < 1e-18
                for t in (mp.expjpi(R(k) / 4) for k in range(8)):
                    slack = real(disc.error + disc.slope.rad())
                    assert abs(exact(centre + radius * t) - real(disc.value) - real(disc.slope) * t) <= slack
            for high in 4, 1e200:
                ends = function.bounds.span(Interval(arb(1), arb(high)))
                assert all(
                    real(ends.low) <= exact(R(t)) + 1e-30 and exact(R(t)) <= real(ends.high) for t in (1, 2, high)
                )


def test_a_hierarchy_with_both_variances_unknown_agrees_with_quadrature():
    groups = np.array([1 + i // 3 for i in range(ROWS)])
    seen = np.array(DATA["y"]) + 4 * groups
    counts = np.bincount(groups)[1:]
    means = np.bincount(groups, seen)[1:] / counts
    tau, s = np.meshgrid(np.exp(np.arange(-30, 8, 0.05)), np.exp(np.arange(-1, 3, 0.025)))
    weights = 1 / (tau[..., None] ** 2 + s[..., None] ** 2 / counts)
    precision = weights.sum(-1) + 1 / 400
    fit = weights @ means**2 - (weights @ means) ** 2 / precision + ((seen - means[groups - 1]) ** 2).sum() / s**2
    density = np.sqrt(weights.prod(-1) / precision) * np.exp(-fit / 2) * s ** (1 + len(counts) - ROWS) * tau
    density /= (1 + tau**2) * (1 + s**2)
    text = f"""mu ~ Normal(0, sd=20); tau ~ HalfCauchy(1); s ~ HalfCauchy(1)
    u[j] ~ Normal(mu, sd=tau) for j in 1:{len(counts)}
    y[i] ~ Normal(u[g[i]], sd=s) for i in 1:{ROWS}; observe y; mean(tau)"""
    (found,) = derive.solve(text, 10, data={"y": seen, "g": groups})
    assert float(found.value) == pytest.approx((density * tau).sum() / density.sum(), rel=1e-9)
