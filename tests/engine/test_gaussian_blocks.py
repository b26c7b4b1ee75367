"""Jointly normal unknowns. The reference forms the whole covariance matrix, which the verifier never does."""

import random

import pytest
from engine.truth import Phi, R, assert_rounded, mp, proves

import derive

SCALES = {"0.5": "0.25", "2": "0.75"}  # each value of s, with its probability
SDS = {"1.5": lambda s: R("1.5"), "s": lambda s: s, "2*s": lambda s: 2 * s, "sqrt(1 + s^2)": lambda s: mp.hypot(1, s)}
SLOPES = {"1": 1, "-2": -2, "0.3": R("0.3"), "log(3)": mp.log(3)}


def network(seed):
    """Each variable is a line in earlier ones plus noise. Some are written in the non-centred way."""
    generator = random.Random(seed)
    unknowns, observed = generator.choice([(1, 3), (2, 4), (3, 3), (5, 6), (14, 10)])
    sds = generator.sample(list(SDS), 4 if unknowns < 4 else 2)
    lines, nodes, values = [f"s ~ Atoms({{{', '.join(f'{a}: {b}' for a, b in SCALES.items())}}})"], [], []
    for i in range(unknowns + observed + 1):
        earlier = range(min(i, unknowns))
        chosen = generator.sample(earlier, min(len(earlier), generator.randint(i >= unknowns, 2)))
        parents = {j: generator.choice(list(SLOPES)) for j in chosen}
        offset, sd = generator.choice(["0", "1.25", "s"]), generator.choice(sds)
        centre = " + ".join([offset, *(f"{slope}*v{j}" for j, slope in parents.items())])
        if i < unknowns < 4 and generator.random() < 0.4:
            lines.append(f"z{i} ~ Normal(0, 1); v{i} = {centre} + {sd}*z{i}")
        else:
            lines.append(f"v{i} ~ Normal({centre}, sd={sd})")
        if unknowns <= i < unknowns + observed:
            values.append(str(generator.randint(-30, 30) / 10))
            lines.append(f"observe v{i} = {values[-1]}")
        nodes.append((parents, offset, sd))
    return "\n".join(lines), nodes, unknowns, values


def conditional(nodes, unknowns, values, s, weights):
    """The likelihood, and the mean and variance of Σ weights[i] × v_i, for one s."""
    size = len(nodes)
    links, noise, offsets = mp.eye(size), mp.zeros(size), mp.zeros(size, 1)
    for i, (parents, offset, sd) in enumerate(nodes):
        noise[i, i], offsets[i] = SDS[sd](s) ** 2, s if offset == "s" else R(offset)
        for j, slope in parents.items():
            links[i, j] = -SLOPES[slope]
    spread = links**-1
    means, whole = spread * offsets, spread * noise * spread.T
    seen = slice(unknowns, size - 1)
    form = mp.matrix([[weights.get(i, 0) for i in range(size)]])
    surprise, inverse = mp.matrix(list(map(R, values))) - means[seen, 0], whole[seen, seen] ** -1
    shared = form * whole[:, seen]
    likelihood = mp.exp(-(surprise.T * inverse * surprise)[0] / 2) / mp.sqrt(mp.det(2 * mp.pi * whole[seen, seen]))
    variance = form * whole * form.T - shared * inverse * shared.T
    return likelihood, (form * means + shared * inverse * surprise)[0], variance[0]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_network_agrees_with_its_covariance_matrix(seed):
    text, nodes, unknowns, values = network(seed)
    new = len(nodes) - 1
    cases = [(R(p), *conditional(nodes, unknowns, values, R(s), {0: 2, new: -1})) for s, p in SCALES.items()]
    evidence = mp.fsum(p * likelihood for p, likelihood, _, _ in cases)

    def average(g):
        return mp.fsum(p * likelihood * g(m, v) for p, likelihood, m, v in cases) / evidence

    mean = average(lambda m, v: m)
    truths = [evidence, mean, average(lambda m, v: v + (m - mean) ** 2), average(lambda m, v: Phi(m / mp.sqrt(v)))]
    results = derive.solve(f"{text}\nd = 2*v0 - v{new}; evidence(); mean(d + 1/7); var(d); P(d > 0)", 20)
    truths[1] += R(1) / 7
    for result, truth in zip(results, truths, strict=True):
        assert result.status == "proven"
        assert_rounded(result.value, truth)


SAMPLE = "mu ~ Density(1); s2 ~ Density(1/s2, lower=0); y ~ Normal(mu, var=s2); observe y = [1, 2, 4, 5]"
CHAIN = "mu ~ Normal(0, 1); t ~ Normal(mu, sd=1); y ~ Normal(t, sd=1); observe y = 2"
LINE = """
x = [-1, 0, 1, 2]; a ~ Density(1); b ~ Density(1); s ~ Density(1/s, lower=0)
y[i] ~ Normal(a + b*x[i], sd=s) for i in 1:4; observe y = [0, 2, 1, 5]
"""


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        # mu is Student with 3 degrees of freedom, about 3 and with the squared scale 5/6.
        (SAMPLE, "var(mu)", "2.5"),
        (SAMPLE, "pdf(mu, 3)", 2 / (mp.pi * mp.sqrt(R("2.5")))),
        (SAMPLE, "P(mu > 3 + sqrt(2.5))", R(1) / 4 - 1 / (2 * mp.pi)),
        (SAMPLE, "mean(s2)", 10),
        (CHAIN, "cov(mu, t)", R(1) / 3),
        (CHAIN, "corr(mu, t)", "0.5"),
        (CHAIN, "mean(mu*t)", R(11) / 9),
        (CHAIN, "P(mu > 2/3 and t > 4/3)", R(1) / 3),
        (f"{CHAIN}; k ~ Poisson(exp(t))", "mean(k)", mp.exp(R(5) / 3)),
        (f"{CHAIN}; observe mu > 2/3", "mean(mu)", R(2) / 3 + mp.sqrt(4 / (3 * mp.pi))),
        ("m ~ Normal(0, 1); t ~ Normal(m, 1); y ~ LogNormal(t, sd=1); observe y = exp(2)", "mean(t)", R(4) / 3),
        ("u ~ Point(exp(-1)); m ~ Normal(0, 1); y ~ Normal(m, var=-log(u)); observe y = 2", "mean(m)", 1),
        (LINE, "mean(b)", "1.4"),
        ("a ~ Normal(0, 1); b ~ Normal(0, 1); y ~ Normal(a*b, 1); observe y = 0", "P(a > 0)", "0.5"),
    ],
)
def test_what_books_give(model, question, truth):
    proves(model, question, truth)


def test_every_question_has_an_answer_and_steps_that_hold():
    model = "m ~ Normal(0, 1); s ~ Atoms({1: 0.5, 2: 0.5}); y ~ Normal(m, sd=s); observe y = [1, 3]; k ~ Poisson(1)"
    questions = "interval(m, 0.9); medians(m); skewness(m); quantile(m, 0.1); evidence(); hpd(s, 0.5); modes(s)"
    for result in derive.solve(f"{model}; {questions}; mean(m) - mean(k); mean(m | s = 1); cov(m, s)", 8):
        assert result.status == "proven" and result.to_dict()["steps"]
        assert result.check_steps() is None


def test_centred_and_non_centred_spellings_agree_with_quadrature():
    y, se = [28, 8, -3, 7], [15, 10, 16, 11]

    def weight(tau):
        w = [1 / (tau**2 + e**2) for e in se]
        centre = mp.fdot(w, y) / mp.fsum(w)
        fit = mp.fdot(w, [(each - centre) ** 2 for each in y])
        return mp.sqrt(mp.fprod(w) / mp.fsum(w)) * mp.exp(-fit / 2) / (25 + tau**2)

    truth = mp.quad(lambda t: t * weight(t), [0, 5, 50, mp.inf]) / mp.quad(weight, [0, 5, 50, mp.inf])
    for effects in ("theta[j] ~ Normal(mu, sd=tau)", "z[j] ~ Normal(0, 1) for j in 1:4; theta[j] = mu + tau*z[j]"):
        text = f"mu ~ Density(1); tau ~ HalfCauchy(5); {effects} for j in 1:4"
        text += "\ny[j] ~ Normal(theta[j], sd=se[j]) for j in 1:4; observe y; mean(tau)"
        assert_rounded(derive.solve(text, 20, data={"y": y, "se": se})[0].value, truth)


@pytest.mark.parametrize(("model", "question", "value"), [(LINE, "var(b)", "inf"), (SAMPLE, "mean(mu^3)", "undefined")])
def test_a_moment_that_does_not_exist_is_not_a_number(model, question, value):
    assert derive.solve(f"{model}\n{question}")[0].value == value


def test_a_conditional_mean_is_not_the_mean_if_the_noise_has_none():
    assert derive.solve(SAMPLE.replace("[1, 2, 4, 5]", "[1, 2]") + "; mean(mu)")[0].value == "undefined"


@pytest.mark.parametrize(
    "text",
    [
        "a ~ Density(1); b ~ Density(1); y ~ Normal(a + b, 1); observe y = [1, 2, 3]; mean(a)",
        "a ~ Density(1); b ~ Density(1); y ~ Normal(a + pi*b, 1); observe y = 1; mean(a)",
        "m ~ Density(1); t ~ Density(1/t, lower=0); y ~ Normal(m, var=100 + t^2); observe y = [28, 8, -3]; median(t)",
        SAMPLE.replace("[1, 2, 4, 5]", "[2, 2, 2]") + "; mean(mu)",
    ],
)
def test_an_improper_posterior_is_an_error(text):
    with pytest.raises(derive.InputError, match="improper"):
        derive.solve(text)


def test_an_amplitude_times_a_curve_that_is_not_bounded():
    y = [R(each) for each in ("7.6", "5.9", "4.4", "3.7")]
    text = """
    A ~ Normal(10, sd=5); k ~ Normal(0, sd=1); y[i] ~ Normal(A*exp(k*i), sd=0.5) for i in 1:4
    observe y = [7.6, 5.9, 4.4, 3.7]
    """

    def weight(k):
        curve = [mp.exp(k * i) for i in range(1, 5)]
        precision, pull = R("0.04") + 4 * mp.fdot(curve, curve), R("0.4") + 4 * mp.fdot(curve, y)
        return mp.exp((pull**2 / precision - 4 * mp.fdot(y, y) - k * k) / 2) / mp.sqrt(precision)

    cuts = [-12, -4, -2, -1, -0.5, -0.35, -0.25, -0.15, 0, 0.5, 2, 12]
    proves(text, "mean(k)", mp.quad(lambda k: k * weight(k), cuts) / mp.quad(weight, cuts))
