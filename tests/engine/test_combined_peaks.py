"""Peaks and regions of contrasts, predictions and censored posteriors. Each truth is a known law, or from mpmath."""

import pytest
from engine.truth import Phi, R, answer, assert_rounded, bisect, mp, phi, proves

import derive
from verify.proof import Theorem

DIGITS = 8
GAMMAS = "a ~ Gamma(3, rate=2); b ~ Gamma(4.5, rate=1)"
NO_EVENTS = "a ~ Beta(0.5, 20.5); b ~ Beta(0.5, 10.5)"
NORMALS = "a ~ Normal(10, sd=1); b ~ Normal(5, sd=1)"
TWO_PEAKS = "a ~ 0.6*Normal(-4, sd=0.6) + 0.4*Normal(4, sd=0.6); b ~ Normal(0, sd=0.8)"


def rests_on(result, theorem):
    return theorem.value in result.check["method"]


def raised(result):
    return {flag for flag, value in result.flags.items() if value}


def top_of(density, start):
    with mp.workdps(25):
        return mp.findroot(lambda c: density(c + 1e-7) - density(c - 1e-7), start, tol=1e-20, verify=False).real


@pytest.mark.parametrize(
    ("model", "quantity", "truth", "theorem", "flags"),
    [
        (GAMMAS, "a/b", R(2) / 11, Theorem.PREKOPA, set()),  # half a beta prime variable
        (GAMMAS, "log(a/b)", mp.log(R(1) / 3), Theorem.PREKOPA, set()),
        (GAMMAS, "100*(b - a)/b", R(900) / 11, Theorem.PREKOPA, set()),
        ("a ~ Gamma(3, rate=1); b ~ Gamma(2, rate=1)", "sqrt(a + b)", mp.sqrt(4.5), Theorem.PREKOPA, set()),
        ("a ~ Gamma(0.5, rate=1); b ~ Gamma(2, rate=1)", "a + b", "1.5", Theorem.IBRAGIMOV, set()),
        ("a ~ StudentT(3, 1, 1); b ~ StudentT(5, 0.25, 2)", "a - b", "0.75", Theorem.WINTNER, set()),
        (NO_EVENTS, "a - b", 0, Theorem.ALIGNED, {"unbounded"}),
        (NO_EVENTS, "a/b", 0, Theorem.ALIGNED, {"unbounded"}),
        (NO_EVENTS, "(a/(1 - a))/(b/(1 - b))", 0, Theorem.ALIGNED, {"unbounded"}),
        ("a ~ Beta(9.5, 0.5); b ~ Beta(7.5, 0.5)", "a/b", 1, Theorem.ALIGNED, {"unbounded"}),
        ("a ~ Uniform(0, 1); b ~ Exponential(rate=1)", "a + b", 1, Theorem.ALIGNED, set()),
        ("a ~ Uniform(0, 1); b ~ Uniform(0, 1 + 1e-40)", "a + b", 1, Theorem.ALIGNED, {"flat", "tied"}),
        ("a ~ Beta(12.5, 0.5); b ~ Beta(0.5, 20.5)", "a - b", 1, Theorem.CORNER, set()),
        ("v ~ InverseGamma(3, scale=2); z ~ Normal(1, var=v)", "z", 1, Theorem.KHINCHINE, set()),
        ("v ~ Gamma(3, rate=1); z ~ StudentT(v, 2, 1)", "z", 2, Theorem.KHINCHINE, set()),
        ("a ~ Uniform(-1, 1); b ~ Uniform(1, 2)", "a*b", -1, Theorem.KHINCHINE, {"flat", "tied"}),
        ("r ~ Gamma(3.3, rate=2); k ~ Poisson(4*r)", "k", 4, Theorem.MIXED_COUNT, set()),  # a negative binomial
        ("a ~ Poisson(3.3); b ~ Poisson(5)", "a + b", 8, Theorem.SUM_OF_COUNTS, set()),
    ],
)
def test_a_theorem_gives_a_single_peak(model, quantity, truth, theorem, flags):
    assert rests_on(proves(model, f"modes({quantity})", [truth], DIGITS), theorem)
    assert raised(proves(model, f"mode({quantity})", truth, DIGITS)) == flags


@pytest.mark.parametrize(
    ("model", "quantity"),
    [
        (TWO_PEAKS, "a + b"),  # one term has two peaks, though the other is log-concave
        ("a ~ 0.5*Normal(-4, sd=1) + 0.5*Normal(4, sd=1); b ~ StudentT(3, 0, 1)", "a + b"),  # both are symmetric
        ("a ~ StudentT(3, 1, 1); b ~ LogNormal(0, 1)", "a + b"),  # neither is log-concave
        ("a ~ Beta(0.5, 0.5); b ~ Beta(0.5, 3)", "a + b"),  # one rises again, far from the corner
        ("a ~ Logistic(0, 2); b ~ Logistic(0, 2)", "expit(a - b)"),  # the change of scale is not log-concave
        (NORMALS, "a/b"),  # neither factor has its peak at zero, and there is a second peak near -26.6
        ("t ~ Uniform(2, 4); z ~ Gamma(t, rate=1)", "z"),  # the conditional peaks differ
        ("r ~ 0.5*LogNormal(1, sd=0.2) + 0.5*LogNormal(3, sd=0.1); k ~ Poisson(r)", "k"),
        ("a ~ Poisson(3.3); b ~ Poisson(0.5)", "a + 40*b"),
        ("a ~ 0.5*Poisson(2) + 0.5*Poisson(40); b ~ Poisson(3)", "a + b"),
    ],
)
def test_all_peaks_are_refused_where_a_hypothesis_fails(model, quantity):
    with pytest.raises(derive.NotEstablished, match="ask for `mode` or `hpd`"):
        answer(f"{model}; modes({quantity})", DIGITS)


@pytest.mark.parametrize(
    ("model", "quantity", "height"),
    [
        ("a ~ Exponential(rate=1); b ~ Gamma(3, rate=2)", "a/b", "1.5"),  # the mean of b
        ("a ~ Gamma(0.5, rate=1); b ~ Gamma(0.5, rate=1)", "a + b", 1),  # an exponential
        ("t ~ Density(t^-4, lower=2); z ~ Uniform(0, t)", "z", "0.375"),  # the mean of 1/t
        # The peak is at the kink.
        (
            "a ~ Density(exp(-2*a), 0, 1); b ~ Density(exp(b/2), 0, 1)",
            "a + b",
            mp.quad(lambda x: mp.exp(-2 * x + (1 - x) / 2), [0, 1]) / ((1 - mp.exp(-2)) * mp.expm1(0.5)),
        ),
    ],
)
def test_the_height_of_a_peak_at_an_end_or_a_kink(model, quantity, height):
    assert_rounded(answer(f"{model}; mode({quantity})", DIGITS).details["height"], height, DIGITS)


def test_a_jeffreys_arm_with_no_events_against_one_with_some():
    def density(c):
        return mp.quad(
            lambda u: (1 - u * u) ** 19.5 * (u * u - c) ** 2.5 * (1 - u * u + c) ** 16.5, [0, mp.sqrt(1 + c)]
        )

    proves("a ~ Beta(0.5, 20.5); b ~ Beta(3.5, 17.5)", "mode(a - b)", top_of(density, -0.11), DIGITS)


def region_of(density, below, level, low, peak, high):
    def partner(a):
        return bisect(lambda b: density(b) - density(a), peak, high)

    a = mp.findroot(lambda a: below(partner(a)) - below(a) - R(level), (low, peak * 0.9), solver="anderson", tol=1e-24)
    return [[a, partner(a)]]


def test_the_region_of_a_ratio():
    def below(c):
        return mp.betainc(3, 4.5, 0, 2 * c / (1 + 2 * c), regularized=True)

    truth = region_of(lambda c: c**2 * (1 + 2 * c) ** -7.5, below, "0.9", 0.005, R(2) / 11, 99)
    proves(GAMMAS, "hpd(a/b, 0.9)", truth, DIGITS)


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        ("a ~ Exponential(rate=1); b ~ Exponential(rate=1)", "hpd(a/b, 0.9)", [[0, 9]]),
        ("a ~ Exponential(rate=1); b ~ Exponential(rate=1)", "hpd(1 - a/b, 0.9)", [[-8, 1]]),
        ("a ~ Cauchy(3, 1); b ~ Cauchy(1, 2)", "hpd(a - b, 0.5)", [[-1, 5]]),
        ("a ~ Uniform(0, 1); b ~ Uniform(0, 2)", "hpd(a + b, 0.9)", [[mp.sqrt(0.2), 3 - mp.sqrt(0.2)]]),
        ("r ~ Exponential(rate=1); k ~ Poisson(r)", "hpd(k, 0.999)", [[0, 9]]),  # masses 2^-(k + 1)
    ],
)
def test_regions_at_an_end_and_about_a_centre(model, question, truth):
    proves(model, question, truth, DIGITS)


def test_the_mode_of_a_ratio_of_normals_rests_on_bounds():
    def density(c):
        return mp.quad(lambda b: abs(b) * phi(c * b - 10) * phi(b - 5), [-9, 0, 5, 15])

    assert rests_on(proves(NORMALS, "mode(a/b)", top_of(density, 1.86), DIGITS), Theorem.INTERPOLATION)


def test_a_product_of_normals_is_highest_at_its_pole():
    assert raised(proves(NORMALS, "mode(a*b)", 0, DIGITS)) == {"unbounded"}


def test_a_prediction_with_an_unknown_shape():
    def density(c):
        return mp.quad(lambda t: c ** (t - 1) * mp.exp(-c) / mp.gamma(t), [2, 4])

    proves("t ~ Uniform(2, 4); z ~ Gamma(t, rate=1)", "mode(z)", top_of(density, 1.9), DIGITS)


def test_a_needle_of_little_mass_is_not_missed_between_heights():
    model = "a ~ 0.999*Normal(0, 1) + 0.001*Normal(7.3, sd=0.0003); b ~ Normal(0, sd=0.0004)"
    proves(model, "mode(a + b)", "7.3", 6)


def test_a_region_of_a_sum_in_two_pieces():
    """The sum is a mixture of unit normals, so far apart that each piece is about one of them."""

    def half_width(level, weight):
        return mp.sqrt(2 * mp.log(weight * phi(0) / level))

    weights = R("0.6"), R("0.4")
    level = bisect(lambda y: sum(w * (2 * Phi(half_width(y, w)) - 1) for w in weights) - R("0.8"), 0.01, 0.15)
    truth = [[c - half_width(level, w), c + half_width(level, w)] for c, w in zip((-4, 4), weights, strict=True)]
    proves(TWO_PEAKS, "hpd(a + b, 0.8)", truth, 6)


@pytest.mark.parametrize(
    ("model", "density", "start"),
    [
        (
            "t ~ Normal(0, 1); c ~ SkewNormal(t, 1, 2); observe c > 1",
            lambda t: phi(t) * mp.quad(lambda z: phi(z) * Phi(2 * z), [1 - t, 3, 12]),
            0.7,
        ),
        (
            "t ~ Gamma(3, rate=1); c ~ Gamma(t, rate=1); observe c > 4",
            lambda t: t**2 * mp.exp(-t) * mp.gammainc(t, 4, regularized=True),
            4,
        ),
    ],
)
def test_the_mode_of_a_censored_posterior(model, density, start):
    proves(model, "mode(t)", top_of(density, start), DIGITS)


def test_a_censored_posterior_with_a_pole_at_an_end():
    model = "t ~ Gamma(0.5, rate=1); c ~ Gamma(t + 1, rate=1); observe c > 2"
    assert raised(proves(model, "mode(t)", 0)) == {"unbounded"}


def test_an_atom_is_not_passed_over_for_the_density_beside_it():
    with pytest.raises(derive.NotEstablished, match="both atoms and a density"):
        answer("k ~ Bernoulli(0.5); a ~ Normal(3, sd=1); mode(a*k)")


def test_a_report_gives_the_highest_peak_where_it_cannot_give_them_all():
    report = derive.report("t ~ Uniform(2, 4); z ~ Gamma(t, rate=1)", "z", digits=3)
    assert report.to_dict()["modes"] is None and report.to_dict()["mode"] == {"value": "1.92", "status": "proven"}
