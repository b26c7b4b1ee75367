"""Two and three unknowns that no formula separates, against sums of SciPy's densities on a grid."""

import math
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import derive
from derive.errors import Declined

DIGITS = 9
DOSES, DEATHS = np.array([-0.86, -0.3, -0.05, 0.73]), np.array([0, 1, 3, 5])
BIOASSAY = """x = [-0.86, -0.3, -0.05, 0.73]; a ~ Density(1); b ~ Density(1)
y[i] ~ Binomial(5, expit(a + b*x[i])) for i in 1:4; observe y = [0, 1, 3, 5]"""
SAMPLE = [1.2, 0.8, 1.9, 1.4, 0.3, 1.1, 7.5]


def line(centre, scale, reach=4.5, count=260):
    """The trapezoid rule after a sinh, as points and weights."""
    t, step = np.linspace(-reach, reach, count, retstep=True)
    return centre + scale * np.sinh(t), scale * np.cosh(t) * step


def positive(centre, scale=0.7, **options):
    logs, weights = line(math.log(centre), scale, **options)
    return np.exp(logs), np.exp(logs) * weights


def unit(**options):
    logits, weights = line(0, 1, reach=4.2, **options)
    return special.expit(logits), special.expit(logits) * special.expit(-logits) * weights


class Grid:
    def __init__(self, log_density, *axes):
        self.points = np.meshgrid(*(points for points, _ in axes), indexing="ij", sparse=True)
        with np.errstate(all="ignore"):
            heights = np.exp(np.nan_to_num(log_density(*self.points), nan=-np.inf))
        self.masses = heights * math.prod(np.meshgrid(*(weights for _, weights in axes), indexing="ij", sparse=True))
        self.total = self.masses.sum()

    def mean(self, g):
        with np.errstate(all="ignore"):
            return np.where(self.masses > 0, self.masses * g(*self.points), 0).sum() / self.total


def values(model, *questions, digits=DIGITS):
    results = derive.solve("\n".join([model, *questions]), digits=digits)
    assert {result.status for result in results} == {"proven"}
    return [np.array(result.to_dict()["value"], float) for result in results]


def agrees(model, truths):
    for found, truth in zip(values(model, *truths), truths.values(), strict=True):
        assert found == pytest.approx(truth, rel=2e-8)


def bioassay(a, b):
    return sum(
        y * special.log_expit(a + b * x) + (5 - y) * special.log_expit(-a - b * x)
        for x, y in zip(DOSES, DEATHS, strict=True)
    )


def test_a_logistic_regression_under_a_flat_prior():
    intercepts = line(1, 1.5, count=500)
    grid = Grid(bioassay, intercepts, line(9, 5, count=500))
    a, b = grid.mean(lambda a, b: a), grid.mean(lambda a, b: b)
    top = optimize.fsolve(
        lambda p: np.array([[1] * 4, DOSES]) @ (DEATHS - 5 * special.expit(p[0] + p[1] * DOSES)), [1, 8], xtol=1e-13
    )

    def beyond(c, slope=0.0):
        distances, weights = positive(5, reach=4, count=600)
        return Grid(lambda a, t: bioassay(a, c + t - slope * a), intercepts, (distances, weights)).total / grid.total

    def density(b):
        return Grid(lambda a: bioassay(a, b), intercepts).total / grid.total

    truths = {
        "mean(a)": a,
        "cov(a, b)": grid.mean(lambda x, y: (x - a) * (y - b)),
        "mean(expit(a + 0.2*b))": grid.mean(lambda a, b: special.expit(a + 0.2 * b)),
        "P(b > 12)": beyond(12),
        "P(b + a/2 > 3)": beyond(3, 0.5),
        "pdf(b, 10)": density(10),
        "pdf(exp(b/10), exp(1))": density(10) * 10 / math.e,
        "joint_mode(a, b)": top,
    }
    agrees(BIOASSAY, truths)
    median, mode = values(BIOASSAY, "median(b)", "mode(b)")
    assert beyond(median) == pytest.approx(0.5, abs=1e-8)
    assert density(mode - 1e-3) / density(mode + 1e-3) == pytest.approx(1, abs=1e-9)


def test_its_moments_that_do_not_exist_are_shown_not_to():
    assert [each.to_dict()["value"] for each in derive.solve(f"{BIOASSAY}; mean(exp(b)); mean(-a/b)")] == [
        "inf",
        "undefined",
    ]


def test_a_location_and_a_scale_with_a_prediction():
    model = f"m ~ Normal(0, sd=10); s ~ HalfCauchy(5); y ~ StudentT(4, loc=m, scale=s); observe y = {SAMPLE}"

    def log_density(m, s):
        return (
            stats.norm.logpdf(m, 0, 10)
            + stats.halfcauchy.logpdf(s, 0, 5)
            + sum(stats.t.logpdf(y, 4, m, s) for y in SAMPLE)
        )

    grid = Grid(log_density, line(1.2, 0.3, reach=6, count=700), positive(0.8, reach=3.5))
    truths = {
        "mean(m)": grid.mean(lambda m, s: m),
        "evidence()": grid.total,
        "P(new > 3)": grid.mean(lambda m, s: stats.t.sf(3, 4, m, s)),
    }
    agrees(f"{model}; new ~ StudentT(4, loc=m, scale=s)", truths)


def test_two_separate_pairs_with_censoring():
    pair = "k{0} ~ Gamma(2, rate=1); s{0} ~ LogNormal(2, sd=1); t{0} ~ Weibull(k{0}, scale=s{0}); observe t{0} = {1}"
    model = "; ".join([pair.format(1, [3, 5, 9]), pair.format(2, [2, 4]), "u ~ Weibull(k2, scale=s2); observe u > 10"])

    def grid(times, censored):
        def log_density(k, s):
            prior = stats.gamma.logpdf(k, 2) + stats.lognorm.logpdf(s, 1, scale=math.exp(2))
            return prior + sum(stats.weibull_min.logpdf(t, k, scale=s) for t in times) - censored * (10 / s) ** k

        return Grid(log_density, positive(1.5, reach=3.5), positive(7, 0.2, reach=4.6, count=500))

    first, second = grid([3, 5, 9], 0), grid([2, 4], 1)
    ratio = first.mean(lambda k, s: s) * second.mean(lambda k, s: 1 / s)
    agrees(model, {"mean(s1/s2)": ratio, "evidence()": first.total * second.total})


def test_a_layer_of_betas_under_two_unknowns():
    model = """m ~ Uniform(0, 1); k ~ Gamma(2, rate=0.2); t[j] ~ Beta(m*k, (1 - m)*k) for j in 1:3
    y[j] ~ Binomial(12, t[j]) for j in 1:3; observe y = [0, 2, 7]"""
    grid = Grid(
        lambda m, k: (
            stats.gamma.logpdf(k, 2, scale=5)
            + sum(stats.betabinom.logpmf(y, 12, m * k, (1 - m) * k) for y in (0, 2, 7))
        ),
        unit(),
        positive(6, reach=3.5),
    )
    agrees(model, {"mean(t[2])": grid.mean(lambda m, k: (m * k + 2) / (k + 12)), "evidence()": grid.total})


def test_a_normal_hierarchy_with_both_sds_unknown():
    model = """mu ~ Normal(0, sd=10); tau ~ HalfNormal(sd=2); s ~ HalfNormal(sd=2); g = [1, 1, 2, 2, 2, 3]
    t[j] ~ Normal(mu, sd=tau) for j in 1:3; y[i] ~ Normal(t[g[i]], sd=s) for i in 1:6
    observe y = [1.1, 1.9, 3.2, 2.7, 3.9, 0.2]"""
    y, groups = np.array([1.1, 1.9, 3.2, 2.7, 3.9, 0.2]), np.array([1, 1, 2, 2, 2, 3])

    def covariance(tau, s):
        return 100 + tau[..., None, None] ** 2 * (groups[:, None] == groups) + s[..., None, None] ** 2 * np.eye(6)

    def log_density(tau, s):
        whole = covariance(tau, s)
        return -(tau**2 + s**2) / 8 - np.linalg.slogdet(whole)[1] / 2 - np.linalg.solve(whole, y) @ y / 2

    taus = np.linspace(0, 16, 321)  # the density is even in tau
    grid = Grid(log_density, (taus, np.where(taus, 1, 0.5)), positive(1, 0.4, reach=2.7, count=90))
    agrees(
        model,
        {
            "mean(s)": grid.mean(lambda tau, s: s),
            "mean(mu)": grid.mean(lambda *sds: 100 * np.linalg.solve(covariance(*sds), y).sum(-1)),
        },
    )


def test_three_coefficients():
    model = """x = [-1, 0, 1, 2]; z = [0, 1, 1, 0]; b[k] ~ Normal(0, sd=1) for k in 1:3
    y[i] ~ Poisson(exp(b[1] + b[2]*x[i] + b[3]*z[i])) for i in 1:4; observe y = [2, 9, 14, 11]"""

    def log_density(a, b, c):
        rows = ((y, a + b * x + c * z) for x, z, y in zip([-1, 0, 1, 2], [0, 1, 1, 0], [2, 9, 14, 11], strict=True))
        return sum(y * t - np.exp(t) for y, t in rows) - (a * a + b * b + c * c) / 2

    grid = Grid(log_density, *(line(centre, 1, reach=1.8, count=70) for centre in (1.2, 0.6, 0.8)))
    agrees(model, {"mean(b[2])": grid.mean(lambda a, b, c: b)})


def test_three_unknowns_that_are_not_log_concave():
    x, y = [0, 1, 2, 3, 4], [1.1, 2.3, 3.2, 7.4, 12.9]
    model = f"""x = {x}; a ~ Normal(0, sd=1); b ~ Normal(0, sd=1); k ~ Gamma(4, rate=1)
    y[i] ~ Gamma(k, rate=k/exp(a + b*x[i])) for i in 1:5; observe y = {y}"""

    def log_density(a, b, k):
        rows = (stats.gamma.logpdf(seen, k, scale=np.exp(a + b * at) / k) for at, seen in zip(x, y, strict=True))
        return sum(rows) + stats.gamma.logpdf(k, 4) - (a * a + b * b) / 2

    grid = Grid(log_density, line(0, 0.5, 3.4, 150), line(0.6, 0.2, 4.2, 170), positive(5, reach=3, count=90))
    (found,) = values(model, "mean(b)", digits=13)
    assert found == pytest.approx(grid.mean(lambda a, b, k: b), rel=1e-11)


@pytest.mark.parametrize(
    "effects",
    [
        "b[j] ~ Normal(0, sd=s) for j in 1:4",
        "z[j] ~ Normal(0, 1) for j in 1:4; b[j] = s*z[j] for j in 1:4",
    ],
)
def test_an_integral_for_each_group_is_the_same_centred_or_not(effects):
    z, weights = line(0, 0.3, reach=4.2, count=500)

    def group(s, y, g=lambda b: 1):
        b = s[..., None] * z
        return (
            g(b)
            * math.comb(9, y)
            * special.expit(b - 0.5) ** y
            * special.expit(0.5 - b) ** (9 - y)
            * stats.norm.pdf(z)
            * weights
        ).sum(-1)

    grid = Grid(
        lambda s: stats.halfnorm.logpdf(s) + sum(np.log(group(s, y)) for y in (0, 4, 4, 7)), positive(1, reach=4.3)
    )
    truths = {
        "mean(s)": grid.mean(lambda s: s),
        "mean(b[1])": grid.mean(lambda s: group(s, 0, lambda b: b) / group(s, 0)),
        "evidence()": grid.total,
    }
    rows = "y[j] ~ Binomial(9, expit(b[j] - 0.5)) for j in 1:4"
    agrees(f"s ~ HalfNormal(sd=1); {effects}; {rows}; observe y = [0, 4, 4, 7]", truths)


def test_an_integral_for_each_group_inside_two_under_a_flat_prior():
    model = """a ~ Density(1); s ~ HalfNormal(sd=0.5); b[j] ~ Normal(a, sd=s) for j in 1:3
    y[j] ~ Poisson(exp(b[j])) for j in 1:3; observe y = [1, 4, 9]"""
    z, weights = line(0, 0.7, reach=3.3, count=150)

    def log_density(a, s):
        rates = np.exp(np.clip(a[..., None] + s[..., None] * z, -200, 200))
        groups = ((stats.poisson.pmf(y, rates) * stats.norm.pdf(z) * weights).sum(-1) for y in (1, 4, 9))
        return -2 * s * s + sum(map(np.log, groups))

    sds = np.linspace(0, 4, 61)  # the density is even in s
    truth = Grid(log_density, line(1.2, 0.6, reach=3.6, count=80), (sds, np.where(sds, 1, 0.5))).mean(lambda a, s: a)
    assert values(model, "mean(a)", digits=6)[0] == pytest.approx(truth, rel=1e-5)


def test_a_spike_and_a_slab():
    model = """a ~ Normal(0, 1); b ~ 0.5*Point(0) + 0.5*Normal(0, 1)
    y ~ Binomial(6, expit(a + b)); observe y = 5; k ~ Poisson(exp(a - b)); observe k = 1"""

    def log_density(a, b):
        return stats.norm.logpdf(a) + stats.binom.logpmf(5, 6, special.expit(a + b)) + a - b - np.exp(a - b)

    spike = Grid(lambda a: log_density(a, 0), line(0, 1, reach=3))
    slab = Grid(lambda a, b: log_density(a, b) + stats.norm.logpdf(b), line(0, 1, reach=3), line(0, 1, reach=3))
    share = slab.total / (spike.total + slab.total)
    agrees(model, {"P(b == 0)": 1 - share, "mean(b)": share * slab.mean(lambda a, b: b)})


def test_an_order_of_three_normals():
    agrees(
        "a ~ Normal(0, 1); b ~ Normal(0, 1); c ~ Normal(0, 1); observe a < b and b < c",
        {"mean(c)": 1.5 / math.sqrt(math.pi)},
    )


def test_three_uniforms_on_a_simplex():
    model = "a ~ Uniform(0, 1); b ~ Uniform(0, 1); c ~ Uniform(0, 1); observe a + b + c < 1"
    agrees(model, {"mean(a)": 1 / 4, "evidence()": 1 / 6})


def test_a_zero_needs_the_symmetry_of_the_posterior():
    model = """a ~ Normal(0, 1); b ~ Normal(0, 1)
    y[i] ~ Binomial(4, expit(a + b*(i - 2))) for i in 1:3; observe y = [1, 2, 3]"""
    a, b = values(model, "mean(a)", "mean(b)")
    assert a == 0 and b > 0.5


@pytest.mark.parametrize(
    ("x", "y"),
    [("x[i]", [0, 0, 0, 1, 1]), ("log(x[i])", [0, 0, 1, 1, 1]), ("x[i]", [0, 1, 0, 1, 1]), ("1", [0, 1, 0, 1, 1])],
    ids=["separated", "but for a tie", "but for a tie, in the other order", "one line only"],
)
def test_data_that_leave_a_flat_prior_improper(x, y):
    rows = f"y[i] ~ Bernoulli(expit(a + b*{x})) for i in 1:5; observe y = {y}"
    places = [1, 2, 3, 4, 5] if y == [0, 0, 0, 1, 1] else [1, 2, 2, 4, 5]
    with pytest.raises(derive.InputError, match="improper"):
        derive.solve(f"x = {places}; a ~ Density(1); b ~ Density(1); {rows}; mean(a)")


def test_a_weibull_sample_under_the_reference_prior():
    """Its scale has a textbook integral, which leaves k^(n - 2) Π t^k/(Σ t^k)^n."""
    times = np.array([2.5, 1.2, 2.1, 2.9, 3.3, 1.7])
    logs = np.log(times)
    grid = Grid(
        lambda k: 4 * np.log(k) + k * logs.sum() - 6 * special.logsumexp(k[:, None] * logs, 1), positive(3, reach=3)
    )
    model = (
        f"k ~ Density(1/k, lower=0); s ~ Density(1/s, lower=0); t ~ Weibull(k, scale=s); observe t = {times.tolist()}"
    )
    agrees(model, {"mean(k)": grid.mean(lambda k: k)})


def test_a_tail_that_is_level_is_seen_past_cells_with_huge_bounds():
    with pytest.raises(derive.InputError, match="improper"):
        derive.solve("a ~ Density(1); y ~ Binomial(9, expit(a - 0.5)); observe y = 0; distribution(a)", seconds=20)


def test_independent_variables_that_no_formula_separates():
    model = "a ~ Gamma(2, rate=1); b ~ Beta(2, 3); c ~ Normal(0, 1)"
    grid = Grid(
        lambda a, b, c: np.log(a * b * (1 - b) ** 2) - a - c * c / 2,
        positive(2, reach=4, count=150),
        unit(count=90),
        line(0, 2, reach=2.5, count=130),
    )
    assert values(model, "mean(expit(a*b + c))", digits=6)[0] == pytest.approx(
        grid.mean(lambda a, b, c: special.expit(a * b + c)), rel=2e-6
    )


def test_a_heavy_tail_has_only_some_moments():
    """Far out the scale's density is its prior 1/s, times s^-4 from the data, times s from the location."""
    model = "m ~ Density(1); s ~ Density(1/s, lower=0); y ~ Logistic(m, s); observe y = [0, 1, 3, 4]"
    mean, cube = values(model, "mean(s)", "mean(s^3)", digits=4)
    assert 1 < mean < 3 and cube == math.inf


def test_four_unknowns_are_refused_by_name():
    model = "b[k] ~ Normal(0, 1) for k in 1:4; y[i] ~ Poisson(exp(sum(b[k]*i^k/9^k for k in 1:4))) for i in 1:5"
    with pytest.raises(Declined, match=r"4 unknowns remain tied together \(b\[1\], b\[2\], b\[3\], b\[4\]\)"):
        derive.solve(f"{model}; observe y = [1, 2, 3, 4, 5]; mean(b[1])")


REGRESSION = """x = [1, 2, 3, 4, 5]; a ~ Density(1); b ~ Density(1); s ~ Density(1/s, lower=0)
y[i] ~ Normal(a + b*x[i], sd=s) for i in 1:5; observe y = [1, 3, 2, 5, 4]"""  # its residual sum of squares is 3.6


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        (REGRESSION, "joint_mode(a, b)", [0.6, 0.8]),
        (REGRESSION, "joint_mode(s, a, b)", [math.sqrt(3.6 / 6), 0.6, 0.8]),
        (REGRESSION, "joint_mode(b, s)", [0.8, math.sqrt(3.6 / 5)]),
        ("a ~ Gamma(3, rate=1); b ~ Normal(a, sd=2); c ~ Beta(2, 3)", "joint_mode(a, b, c)", [2, 2, 1 / 3]),
        ("v ~ Normal(0, sd=3); x ~ Normal(1, sd=exp(v/2))", "joint_mode(v, x)", [-4.5, 1]),
        ("a ~ Bernoulli(0.55); b ~ Binomial(3, 0.05 + 0.45*a)", "joint_mode(a, b)", [0, 0]),
        ("a ~ 0.6*Normal(1, sd=1) + 0.4*Normal(30, sd=0.5); b ~ Normal(a, 1)", "joint_mode(a, b)", [30, 30]),
        ("a ~ Exponential(rate=1); b ~ Normal(a + 1, 1)", "joint_mode(a, b)", [0, 1]),
        ("a ~ Uniform(0, 2); b ~ Uniform(1, 3); y ~ Poisson(a + 4 - b); observe y = 0", "joint_mode(a, b)", [0, 3]),
        ("a ~ Laplace(1, 1); b ~ Normal(expit(a), 1)", "joint_mode(a, b)", [1, special.expit(1)]),
    ],
)
def test_joint_modes(model, question, truth):
    agrees(model, {question: truth})


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("a ~ HalfCauchy(1); b ~ Normal(0, sd=a)", "not shown to have a highest point|could not be bounded"),
        ("a ~ 0.5*Normal(-3, 1) + 0.5*Normal(3, 1); b ~ Normal(a, 1)", "two peaks"),
    ],
    ids=["unbounded", "tied"],
)
def test_no_joint_mode_is_given_where_there_is_no_one_peak(model, reason):
    with pytest.raises(Declined, match=reason):
        derive.solve(f"{model}; joint_mode(a, b)", seconds=20)


TIMES = [2.1, 3.4, 1.2, 5.6, 2.8, 4.1, 0.9, 3.3]


def test_a_gamma_sample_under_heavy_priors():
    def log_density(a, b):
        priors = stats.halfcauchy.logpdf(a, 0, 5) + stats.halfcauchy.logpdf(b, 0, 5)
        return priors + sum(stats.gamma.logpdf(y, a, scale=1 / b) for y in TIMES)

    grid = Grid(log_density, positive(3, reach=3), positive(1, reach=3.5))
    model = f"a ~ HalfCauchy(5); b ~ HalfCauchy(5); y ~ Gamma(a, rate=b); observe y = {TIMES}"
    agrees(model, {"mean(b)": grid.mean(lambda a, b: b)})


def test_a_truncated_normal_sample():
    def log_density(m, s):
        return -(m * m + s * s) / 8 + sum(stats.norm.logpdf(y, m, s) - special.log_ndtr(m / s) for y in TIMES)

    grid = Grid(log_density, line(2, 1, reach=3.3), positive(2, reach=2.3))
    model = f"m ~ Normal(0, sd=2); s ~ HalfNormal(sd=2); y ~ Truncated(Normal(m, sd=s), lower=0); observe y = {TIMES}"
    agrees(model, {"mean(m)": grid.mean(lambda m, s: m)})


def test_a_negative_binomial_whose_size_has_a_heavy_tail():
    def log_density(m, k):
        rows = (sum(np.log(k + j) for j in range(y)) - k * np.log1p(m / k) + y * np.log(m / (m + k)) for y in (0, 3, 7))
        return sum(rows) - m - np.log1p(k * k)

    grid = Grid(log_density, positive(2, reach=3.5), positive(1, reach=4.3))
    model = "m ~ Exponential(rate=1); k ~ HalfCauchy(1); y ~ NegativeBinomial(k, mean=m); observe y = [0, 3, 7]"
    agrees(model, {"mean(m)": grid.mean(lambda m, k: m)})


def test_a_stationary_autoregression_whose_constant_is_integrated_out():
    series = [0.3, 0.9, 1.4, 0.8, 1.1, 0.2, -0.5]
    model = f"""c ~ Normal(0, 1); r ~ Uniform(-1, 1); s ~ HalfNormal(sd=1); y[1] ~ Normal(0, sd=s/sqrt(1 - r^2))
    y[t] ~ Normal(c + r*y[t - 1], sd=s) for t in 2:7; observe y = {series}"""

    def log_density(c, angle, s):
        r, steps = np.sin(angle), pairwise(series)
        first = stats.norm.logpdf(series[0], 0, s / np.cos(angle)) + np.log(np.cos(angle))
        return first - (c * c + s * s) / 2 + sum(-(((y - c - r * x) / s) ** 2) / 2 - np.log(s) for x, y in steps)

    nodes, weights = np.polynomial.legendre.leggauss(40)
    axes = line(0.3, 0.5, reach=3.3, count=110), (nodes * math.pi / 2, weights), positive(0.7, reach=2, count=70)
    agrees(model, {"mean(r)": Grid(log_density, *axes).mean(lambda c, angle, s: np.sin(angle))})


class Marginal:
    """Of the first variable, by a rule in the second."""

    def __init__(self, log_density, other, lower, upper):
        self.height = lambda x: Grid(lambda y: log_density(x, y), other).total
        self.total = self.mass(lower, upper)

    def mass(self, lower, upper):
        return integrate.quad(self.height, lower, upper, epsabs=0, epsrel=1e-10)[0]

    def peak(self, lower, upper):
        return optimize.brentq(lambda x: self.height(x + 1e-5) / self.height(x - 1e-5) - 1, lower, upper)

    def holds(self, region, level):
        heights = [self.height(end) for end in region.flat if end]
        assert heights == pytest.approx([heights[0]] * len(heights), rel=1e-6)
        assert sum(self.mass(*piece) for piece in region) / self.total == pytest.approx(level, rel=1e-7)


def test_the_peak_of_a_marginal_that_is_not_log_concave():
    def log_density(s, m):
        return -m * m / 8 - s - sum(2.5 * np.log1p(((y - m) / s) ** 2 / 4) + np.log(s) for y in SAMPLE)

    model = f"m ~ Normal(0, sd=2); s ~ Exponential(rate=1); y ~ StudentT(4, m, s); observe y = {SAMPLE}"
    mode, inverse, region = values(model, "mode(s)", "mode(1/s)", "hpd(s, 0.9)")
    places = line(1.2, 0.3, count=900)
    truth = Marginal(log_density, places, 0.01, 40)
    assert mode == pytest.approx(truth.peak(0.3, 2), rel=2e-8)
    turned = Marginal(lambda w, m: log_density(1 / w, m) - 2 * np.log(w), places, 0.5, 1)
    assert inverse == pytest.approx(turned.peak(0.3, 2), rel=2e-8)
    truth.holds(region, 0.9)


def test_a_region_in_two_pieces_and_the_higher_of_two_peaks():
    model = "a ~ Normal(0.2, 1); b ~ Normal(0, 1); y ~ Poisson(exp(a^2/2 + b/4)); observe y = 9"

    def log_density(a, b):
        return stats.poisson.logpmf(9, np.exp(a * a / 2 + b / 4)) - ((a - 0.2) ** 2 + b * b) / 2

    truth = Marginal(log_density, line(0, 1), -4, 4)
    mode, region = values(model, "mode(a)", "hpd(a, 0.9)")
    assert mode == pytest.approx(truth.peak(1, 3), rel=2e-8) and region.shape == (2, 2)
    truth.holds(region, 0.9)


def test_a_region_that_starts_at_an_edge():
    model = "a ~ Uniform(0, 9); b ~ Normal(0, 1); y ~ Binomial(4, expit(a + b)); observe y = 1"
    (region,) = values(model, "hpd(a, 0.8)")
    assert region[0, 0] == 0
    truth = Marginal(lambda a, b: stats.binom.logpmf(1, 4, special.expit(a + b)) - b * b / 2, line(0, 1), 0, 9)
    truth.holds(region, 0.8)


def test_the_peak_of_a_share():
    """Given a + b = t, the share w has the density of the two priors times t."""
    model = "a ~ Gamma(3, rate=1); b ~ Gamma(4, rate=1); y ~ Cauchy(a - b, 1); observe y = 1"

    def log_density(w, t):
        return np.log(w**2 * (1 - w) ** 3 * t**6 / (1 + (t * (2 * w - 1) - 1) ** 2)) - t

    truth = Marginal(log_density, positive(6, reach=2.5, count=600), 0, 1)
    agrees(model, {"mode(a/(a + b))": truth.peak(0.3, 0.8), "pdf(a/(a + b), 0.4)": truth.height(0.4) / truth.total})


@pytest.mark.parametrize(
    ("mean", "sd", "row"),
    [
        ("a*exp(-r*i)", "s", lambda i, a, r, s: (a * np.exp(-r * i), s)),
        ("a", "s*exp(r*i/4)", lambda i, a, r, s: (a, s * np.exp(r * i / 4))),
    ],
    ids=["curved", "unlike variances"],
)
def test_a_normal_unknown_behind_rows_that_no_matrix_sums_up(mean, sd, row):
    rows = [3.1, 0.7, 1.9, -0.4]
    model = f"""a ~ Normal(2, 1); r ~ Uniform(0, 1); s ~ Exponential(rate=1)
    y[i] ~ Normal({mean}, sd={sd}) for i in 1:4; observe y = {rows}"""

    def log_density(a, r, s):
        return sum(stats.norm.logpdf(y, *row(i, a, r, s)) for i, y in enumerate(rows, 1)) - (a - 2) ** 2 / 2 - s

    nodes, weights = np.polynomial.legendre.leggauss(24)
    axes = line(2, 1, reach=2.8, count=120), ((nodes + 1) / 2, weights), positive(1.3, reach=2.3, count=70)
    agrees(model, {"mean(r)": Grid(log_density, *axes).mean(lambda a, r, s: r)})


SIZES, SHARES = [1.2, 0.8, 1.9, 2.5], [0.21, 0.35, 0.5, 0.71]
GAMMAS = "a ~ Gamma(3, rate=1); b ~ Gamma(3, rate=1)"


@pytest.mark.parametrize(
    ("law", "outside", "seen"),
    [
        ("F(a, b)", stats.f, SIZES),
        ("Rice(a, b)", lambda a, b: stats.rice(a / b, scale=b), SIZES),
        ("InverseGaussian(a, b)", lambda a, b: stats.invgauss(a / b, scale=b), SIZES),
        ("Skellam(a, b)", stats.skellam, [0, 2, -1]),
    ],
)
def test_a_sample_whose_two_parameters_are_unknown(law, outside, seen):
    def log_density(a, b):
        row = outside(a, b).logpmf if "Skellam" in law else outside(a, b).logpdf
        return sum(map(row, seen)) + stats.gamma.logpdf(a, 3) + stats.gamma.logpdf(b, 3)

    grid = Grid(log_density, *[positive(2, reach=3.3, count=200)] * 2)
    agrees(f"{GAMMAS}; y ~ {law}; observe y = {seen}", {"mean(a)": grid.mean(lambda a, b: a)})


def test_a_beta_sample_whose_precision_has_a_heavy_tail():
    def log_density(m, k):
        return sum(stats.beta.logpdf(y, m * k, (1 - m) * k) for y in SHARES) + stats.halfcauchy.logpdf(k, scale=5)

    grid = Grid(log_density, unit(), positive(5, reach=3.6))
    model = f"m ~ Beta(1, 1); k ~ HalfCauchy(5); y ~ Beta(m*k, (1 - m)*k); observe y = {SHARES}"
    agrees(model, {"mean(m)": grid.mean(lambda m, k: m), "mean(k)": grid.mean(lambda m, k: k)})


def test_angles_whose_middle_and_concentration_are_unknown():
    """Values are not wrapped, so the middle is within π of each."""
    points, weights = np.polynomial.legendre.leggauss(200)
    low, high = max(SIZES) - math.pi, math.pi

    def log_density(m, k):
        return sum(stats.vonmises.logpdf(y, k, m) for y in SIZES) + stats.gamma.logpdf(k, 2, scale=2)

    grid = Grid(log_density, ((low + high + (high - low) * points) / 2, weights), positive(2, reach=3.3))
    model = f"m ~ Uniform(-pi, pi); k ~ Gamma(2, rate=0.5); y ~ VonMises(m, k); observe y = {SIZES}"
    agrees(model, {"mean(k)": grid.mean(lambda m, k: k)})


TIE = "b ~ Normal(0, 1); y ~ Binomial(3, expit(a + b)); observe y = 2"


def tie(a, b):
    return stats.norm.logpdf(b) + 2 * special.log_expit(a + b) + special.log_expit(-a - b)


def test_terms_that_are_alike_only_once_their_exponents_are_multiplied_out():
    grid = Grid(lambda a, b: stats.norm.logpdf(a) + tie(a, b), line(0, 1), line(0, 1))
    question = "mean(sin(exp(a*(b + 1)/9 - a*b/9) + exp(a*(b + 2)/9 - a*b/9 - a/9)))"
    agrees(f"a ~ Normal(0, 1); {TIE}", {question: grid.mean(lambda a, b: np.sin(2 * np.exp(a / 9)))})


def test_a_finite_unknown_that_only_chooses_a_prior():
    def part(k):
        return Grid(lambda a, b: stats.norm.logpdf(a, 4 * k, 0.5) + tie(a, b), line(4 * k, 1), line(0, 1))

    low, high = part(0), part(1)
    share = 0.3 * high.total / (0.7 * low.total + 0.3 * high.total)
    mean = (1 - share) * low.mean(lambda a, b: a) + share * high.mean(lambda a, b: a)
    agrees(f"k ~ Bernoulli(0.3); a ~ Normal(4*k, sd=0.5); {TIE}", {"P(k == 1)": share, "mean(a)": mean})


def test_the_peak_under_a_prior_whose_constant_is_an_integral():
    def log_weight(a, b):
        return -(a**2) / 2 + np.log((a - 1) ** 2 + 0.1) + tie(a, b)

    def height(a):
        points, weights = line(0, 1)
        return np.exp(log_weight(a, points)) @ weights

    top = optimize.brentq(lambda a: height(a + 1e-5) - height(a - 1e-5), -2, 0.5)
    (result,) = derive.solve(f"a ~ Density(exp(-a^2/2)*((a - 1)^2 + 0.1)); {TIE}; mode(a)", 6)
    assert float(result.value) == pytest.approx(top, abs=5e-7)
    total = Grid(log_weight, line(0, 1), line(0, 1)).total
    assert float(result.details["height"]) == pytest.approx(height(top) / total, abs=5e-7)


def test_a_censored_value_that_ties_an_unknown_with_a_parent_to_another():
    def part(k):
        def log_density(a, b):
            priors = stats.gamma.logpdf(a, 3, scale=1 / (4 + k)) + stats.gamma.logpdf(b, 3, scale=1 / 5)
            return priors + special.log_ndtr((a + b - 1) / 2)

        return Grid(log_density, positive(0.6), positive(0.6))

    low, high = part(0), part(1)
    evidence = 0.7 * low.total + 0.3 * high.total
    model = "k ~ Bernoulli(0.3); a ~ Gamma(3, rate=4 + k); b ~ Gamma(3, rate=5); y ~ Normal(a + b, sd=2); observe y > 1"
    agrees(model, {"evidence()": evidence, "mean(k)": 0.3 * high.total / evidence})


def test_sums_of_exponentials_under_normal_priors():
    model = BIOASSAY.replace("Density(1)", "Normal(0, sd=2)")
    grid = Grid(lambda a, b: bioassay(a, b) - (a**2 + b**2) / 8, line(0, 1), line(3, 1))
    first, second = grid.mean(lambda a, b: np.exp(a - b)), grid.mean(lambda a, b: np.exp(2 * (a - b)))
    truths = {
        "mean(1/expit(a + b*log(3)))": grid.mean(lambda a, b: 1 + np.exp(-a) / 3**b),
        "var(z)": first + second - first**2,
    }
    agrees(f"{model}; z ~ Poisson(exp(a - b))", truths)


@pytest.mark.parametrize(("sd", "unit"), [(1e-30, 1e-30), (1e30, 1)])
def test_a_prior_of_extreme_width(sd, unit):
    model = BIOASSAY.replace("Density(1)", f"Normal(0, sd={sd})", 1).replace("Density(1)", "Normal(0, sd=2)")
    grid = Grid(lambda a, b: bioassay(a, b) - (a / sd) ** 2 / 2 - b**2 / 8, line(0, unit), line(3, 1))
    agrees(model, {"mean(b)": grid.mean(lambda a, b: b)})


def test_a_gev_sample_whose_location_and_scale_are_unknown():
    def location(gap, s):
        return min(SAMPLE) + s / 0.3 - gap

    def log_density(gap, s):
        return sum(stats.genextreme.logpdf(y, -0.3, location(gap, s), s) for y in SAMPLE) - np.log(s)

    grid = Grid(log_density, positive(2, reach=3.6), positive(0.8, reach=3.6))
    model = f"m ~ Density(1); s ~ Density(1/s, lower=0); y ~ GEV(m, s, xi=0.3); observe y = {SAMPLE}"
    agrees(model, {"mean(m)": grid.mean(location)})


def test_the_peak_of_a_rate_that_a_formula_takes_out_of_the_means():
    def log_density(k, r):
        return np.log(k * r**4) - k - r + sum(stats.gamma.logpdf(y, k, scale=1 / r) for y in SAMPLE)

    def height(r):
        points, weights = positive(2, reach=3.6)
        return np.exp(log_density(points, r)) @ weights

    top = optimize.brentq(lambda r: height(r + 1e-5) - height(r - 1e-5), 0.3, 3)
    model = f"k ~ Gamma(2, rate=1); r ~ Gamma(5, rate=1); y ~ Gamma(k, rate=r); observe y = {SAMPLE}"
    assert values(model, "mode(r)", digits=5)[0] == pytest.approx(top, rel=5e-5)


def test_the_density_of_a_difference_under_an_order():
    agrees("a ~ Normal(0, 1); b ~ Normal(0, 1); observe a < b", {"pdf(b - a, 1)": 2 * stats.norm.pdf(1, 0, 2**0.5)})


def test_three_groups_with_a_flat_mean_and_two_unknown_variances():
    groups = [SAMPLE[:2], SAMPLE[2:4], SAMPLE[4:5]]

    def log_density(s, t):
        within = sum(-(len(y) - 1) * np.log(s) - len(y) * np.var(y) / (2 * s**2) for y in groups)
        rows = [(np.mean(y), 1 / (t**2 + s**2 / len(y))) for y in groups]
        total = sum(w for _, w in rows)
        centre = sum(y * w for y, w in rows) / total
        between = sum(np.log(w) - w * (y - centre) ** 2 for y, w in rows) - np.log(total)
        return within + (between - s**2 - t**2) / 2

    model = f"""g = [1, 1, 2, 2, 3]; m ~ Density(1); s ~ HalfNormal(1); t ~ HalfNormal(1)
    h[j] ~ Normal(m, sd=t) for j in 1:3; y[i] ~ Normal(h[g[i]], sd=s) for i in 1:5; observe y = {SAMPLE[:5]}"""
    agrees(model, {"mean(t)": Grid(log_density, positive(0.5), positive(0.5)).mean(lambda s, t: t)})


def test_a_refusal_names_no_variable_of_the_verifier():
    model = "b[i] ~ Normal(0, 1) for i in 1:4; y ~ Normal(sum(b), sd=1); observe y = 1"
    with pytest.raises(Declined, match=r"tied together \(4 auxiliary variables\)"):
        derive.solve(f"{model}; P(b[1]*b[2] < b[3]*b[4])")
