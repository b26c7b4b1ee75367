"""Inputs written to draw a wrong `proven` or a false error, which once did. Truths are formulas, or mpmath's."""

import time

import pytest
from engine.truth import Phi, R, assert_rounded, mp, posterior_mean, proves

import derive

DIGITS = 10
CENSORED = "x ~ Exponential(1); z ~ Normal(x, 1); w ~ LogNormal(log(x), sd=1); observe z < 0; observe w > 1"
PLATE = "y ~ Normal(x + s, sd=sqrt(s)); z ~ Normal(x + 3, sd=sqrt(s)); observe y = [1, 2, 3]; observe z = [4, 5, 7]"
SHELVES = "a ~ Density(1 + (abs(a) < 0.5), -4, 4); b ~ Uniform(-1.5, 1.5)"  # the sum is flat, at 4/27, from -1 to 1
ORDERED = "a ~ Uniform(0, 1); b ~ Uniform(-1, 1); observe b > a"
UNLIKE = "a ~ Uniform(0, 1); b ~ Exponential(1)"
HOLED = "k ~ Poisson(2); y ~ Poisson((k - 3)^2); observe y = 1"
SLOPED = "a ~ Density(1); y ~ Normal(k*a, 1); observe y = 1"
SPIKE_OR_SLAB = "{0}*Point(0) + (1 - {0})*Normal(0, 1)"


def mean_of(kernel, *points):
    return lambda: posterior_mean(lambda x: x, kernel, points)


def sliver():
    """In the square root of 1 - x, the prior is flat."""

    def likelihood(root):
        x = 1 - root**2
        return mp.fprod(x * z ** (x - 1) * mp.exp(-(z**x)) for z in (4, R("6.2"), 1))

    return mp.quad(likelihood, [0, R("1e-6")]) / mp.quad(likelihood, [0, 1])


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        # Φ(u) and Φ(-x) are no complements, where u is log x.
        (CENSORED, "mean(x)", mean_of(lambda x: mp.exp(-x) * Phi(mp.log(x)) * Phi(-x), 0, 0.01, 0.1, 1, 3, 12)),
        # A constant that varies along a plate stands inside one that does not.
        (
            f"s = 2; x ~ Cauchy(0, 1); {PLATE}",
            "mean(x)",
            mean_of(lambda x: mp.exp(-1.5 * (x - R(7) / 6) ** 2) / (1 + x * x), -9, -1, 1, 3, 9),
        ),
        # The derivative is 1 on both sides of the jump.
        ("x ~ Uniform(0, 3)", "mean(atan(tan(x)))", (4.5 - mp.pi * (3 - mp.pi / 2)) / 3),
        # The higher side of a jump whose test has a kink, or no slope.
        ("m ~ Atoms({1: 0.5, 2: 0.5}); y ~ Density(abs(y) < m, -3, 3); observe y = 1", "mean(m)", R(4) / 3),
        *(
            (
                f"m ~ Uniform(1, 2); y ~ Density(m + 1 + {sign}, -1, 1); observe y = 0",
                "mean(m)",
                mean_of(lambda m: (m + 2) / (m + 1), 1, 2),
            )
            for sign in ("y/abs(y)", "y*(y^2)^(-0.5)")
        ),
        ("y ~ Density(1 + (y^3 > 0), -1, 1); observe y = 0", "evidence()", R(2) / 3),
        ("x ~ Normal(0, 1); z ~ Uniform((x > 0), (x > 0) + 1)", "pdf(z, 1)", "0.5"),
        ("m ~ Atoms({1: 0.5, 2: 0.5}); y ~ Density(abs(y) < m, -m - 1, m + 1); observe y = -1", "mean(m)", R(4) / 3),
        ("x ~ Density(2 + atan(1/x), -1, 1)", "modes(x)", [-1, 0]),
        # The end of a function's domain.
        ("x ~ Gamma(2, rate=1); y ~ Poisson(x)", "P(lambertw(y - exp(-1)) > -1)", "0.75"),
        ("k ~ Bernoulli(0.5)", "mean(lambertw(-k*exp(-1)))", "-0.5"),
        # A sliver beside a pole, where the doubles that steer the panels give out.
        ("x ~ Beta(1, 0.5); y ~ Weibull(x, scale=0.5); observe y = [2, 3.1, 0.5]", "P(x > 1 - 1e-12)", sliver),
        # An incomplete beta integral with a varying shape.
        (
            "x ~ Uniform(-4, 4); y ~ NegativeBinomial(2*exp(x), mean=1); observe y >= 1",
            "mean(x)",
            mean_of(lambda x: 1 - (1 + mp.exp(-x) / 2) ** (-2 * mp.exp(x)), -4, 0, 4),
        ),
        # Atoms.
        ("x ~ 0.5*Density(1, 0, 1) + 0.5*Point(0); observe 2*x == 0", "mean(x + 1)", 1),
        ("a ~ Normal(0, 1); b ~ Normal(0, 1)", "pdf((a > 0)/2 + (b > 0), 0.5)", "0.25"),
        (
            f"k ~ Bernoulli(0.5); y ~ {SPIKE_OR_SLAB.format('k')}; z ~ Bernoulli(1 - k); observe y = 0; observe z = 1",
            "evidence()",
            mp.npdf(0) / 2,
        ),
        # A variable's formula for a density misses the event on which the quantity does not move with it.
        (f"k ~ Bernoulli(0.5); {UNLIKE}", "pdf(k*a + (1 - k)*b, 0.3)", (1 + mp.exp(R("-0.3"))) / 2),
        (f"k ~ Bernoulli(0.5); {UNLIKE}", "pdf(k*b, 0.3)", mp.exp(R("-0.3")) / 2),
        (f"{UNLIKE}; c ~ Logistic(0, 1)", "pdf(b*(c + 1) - b*c + a, 0.3)", 1 - mp.exp(R("-0.3"))),
        ("p ~ Dirichlet([1, 2, 3])", "pdf(p[1] + p[2] + p[3], 1)", 1),
        ("p ~ Dirichlet([1.5, 2, 3])", "mode(p[2] + p[3])", R(8) / 9),
        # A whole number inside a lattice that has no mass is no atom.
        (HOLED, "quantile(-(k - 3)^2, 1)", -1),
        (HOLED, "modes(k)", [2]),
        # A flat prior's slope is zero only where another observation has left no weight.
        (f"k ~ Bernoulli(0.5); {SLOPED}; z ~ Bernoulli(k/2); observe z = 1", "mean(a)", 1),
        (f"k ~ Poisson(2); {SLOPED}; z ~ Poisson(k); observe z = 1", "mean(k)", 2 / mp.e / -mp.expm1(-2 / mp.e)),
        # A parameter is in range because of an earlier observation that it is written in.
        ("n ~ Poisson(2); y ~ Binomial(n, 0.5); z ~ Binomial(n - y, 0.5); observe y = 1", "mean(z)", "0.5"),
        ("n ~ Poisson(2); y ~ Multinomial(n, [0.5, 0.25, 0.25]); observe y[1] = 1", "mean(n)", 2),
        (
            "t ~ Exponential(1); y ~ Uniform(0, t); z ~ Density(1, y, t); observe y = 1; observe z = 2",
            "mean(t)",
            mean_of(lambda t: mp.exp(-t) / t / (t - 1), 2, 4, 20, 80),
        ),
        # Only whole numbers count, for the sign of a mass as for its logarithm.
        (
            "x ~ Uniform(0, 1); k ~ Mass(x^k*(k - 0.3)*(k - 0.6), 0, 1); observe k = 0",
            "mean(x)",
            mean_of(lambda x: 1 / (18 + 28 * x), 0, 1),
        ),
        (
            "k ~ Mass((k - 3)^2/2^k, 0); j ~ Geometric(0.5, start=0)",
            "kl(k, j)",
            lambda: mp.fsum((k - 3) ** 2 * mp.log(R((k - 3) ** 2) / 6) / 12 / 2**k for k in range(200) if k != 3),
        ),
        ("k ~ Poisson(3)", "mean(choose(k - 2, k))", -2 * mp.exp(-3)),
        ("x ~ Exponential(1); observe floor(x) == 0", "P(x < 0.5)", mp.expm1(R("-0.5")) / mp.expm1(-1)),
        ("a ~ Gamma(3, rate=1); b ~ Normal(1, sd=a)", "joint_mode(a, b)", [1, 1]),
        ("a ~ Normal(1, 1); b ~ Normal(2, 1); c ~ Normal(a + b, 1)", "joint_mode(a, b, c)", [1, 2, 3]),
        (
            "a ~ Normal(0, 1); b ~ Normal(0, 1); y ~ Bernoulli(expit(a + b)); observe y = 1; c ~ Normal(0, 1);"
            "d ~ Normal(0, 1); observe c > d",
            "evidence()",
            "0.25",
        ),
        # A change of coordinates moves no peak.
        ("a ~ Beta(4, 2); b ~ Beta(2, 4); observe a > b", "joint_mode(a, b)", ["0.75", "0.25"]),
        ("a ~ Gamma(6, rate=1); b ~ Density(b*(a - b), 0, a)", "joint_mode(a, b)", [4, 2]),
        # What an observation rules out need not be defined.
        ("k ~ Poisson(2); y ~ Binomial(k, 0.5); observe y > 0", "mean(y/k)", (1 + mp.exp(-1)) / 2),
        (f"{ORDERED}; y ~ Bernoulli(b); observe y = 1", "mean(b)", "0.75"),
        (f"{ORDERED}; y ~ Bernoulli(sqrt(b)); observe y = 1", "mean(b)", R(5) / 7),
    ],
)
def test_the_value_is_right(model, question, truth):
    proves(model, question, truth() if callable(truth) else truth, DIGITS)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        (
            f"a ~ Bernoulli(0.5); b ~ Bernoulli(0.5); observe a + b == 1; y ~ {SPIKE_OR_SLAB.format('a')};"
            f"z ~ {SPIKE_OR_SLAB.format('b')}; observe y = 0; observe z = 0; mean(a)",
            "0.5",
        ),
        # Given s the mean is 0.8/s, but the quantity is ±s half of the time.
        ("s ~ Density(s^-2, 1, inf); y ~ Binomial(2, 0.5 + 0.4/s^2); mean(s*max(min(y - 1, 1), -1))", "undefined"),
        (f"{SHELVES}; mode(a + b)", -1),
        (f"{SHELVES}; hpd(a + b, 2/27)", [[-1, "-0.5"]]),
        # A jump, or a function's pole, leaves a gap about the centre. The median is its left end.
        ("a ~ Uniform(-2000, 2000); b ~ Uniform(-1/4, 1/4); median(floor(a) - floor(-a) + b)", "-0.75"),
        ("a ~ Uniform(-1, 1); b ~ Uniform(-1, 1); median(a*(a^2)^(b^2 - 2))", -1),
    ],
)
def test_the_value_is_right_or_refused(text, truth):
    try:
        (result,) = derive.solve(text, DIGITS, seconds=2)
    except derive.NotEstablished:
        return
    assert_rounded(result.value, truth, DIGITS)


@pytest.mark.parametrize(
    "text",
    [
        # An event cannot vouch for its own domain, nor for that of the law which it is about.
        "x ~ Normal(0, 1); observe log(x) > 0; mean(x)",
        "x ~ Uniform(-1, 1); observe sqrt(x) > 0.5; observe log(x) > -1; mean(x)",
        "x ~ Density(x, -1, 2); observe x > 0; mean(x)",
        "x ~ Uniform(-1, 2); y ~ Uniform(0, x); observe y > 1; mean(x)",
        # A mixture is not continuous because one of its parts is.
        "x ~ 0.5*Density(1, 0, 1) + 0.5*Point(0); mean(x/x)",
        # For some values of its parent, the child has no distribution.
        "x ~ Uniform(-1, 2); y ~ Density(exp(-x*y^2)); observe y = [0.5, 1]; mean(x)",
        "x ~ Uniform(-1, 2); y ~ Density(1, 0, x); observe y = [0.5, 1]; mean(x)",
        "x ~ Uniform(-1, 2); y ~ Density((y < x), 0, 1); observe y = 0.5; mean(x)",
        "x ~ Uniform(-1, 2); z ~ Density(exp(-x*z), 0, inf); mean(x)",
        "x ~ Uniform(0.25, 2); z ~ Density(1/(1 + z^2)^x); P(z > -inf)",
        "m ~ Gamma(2, rate=1); y ~ Density(y^-2, -m, m); observe y = -1.5; evidence()",
        "m ~ Normal(0, 1); y ~ Density(exp(-m*y), 0, inf); observe y = 0.5; evidence()",
        "k ~ Bernoulli(0.5); z ~ Density(exp(-k*z^2)); mean(k)",
        "k ~ Bernoulli(0.5); y ~ Density(exp(-k*y^2)); observe y = 0.5; mean(k)",
        "x ~ Uniform(1, 2); y ~ Density(1); observe y = 1; mean(x)",
        # Only the observations that a distribution is written in can put its parameters in range, and they may not.
        "n ~ Poisson(2); y ~ Binomial(n, 0.5); z ~ Binomial(n - 1, 0.5); observe y = 1; mean(n)",
        "t ~ Exponential(1); y ~ Uniform(0, t); z ~ Bernoulli(2*y/t); observe y = 1; observe z = 1; mean(t)",
        # The event would be another one before the observation.
        "x ~ Normal(0, 1); y ~ Normal(x, 1); observe y = 1; bayes_factor(x > mean(x), x < mean(x))",
        # For some values of its parent, a truncation leaves nothing, or a mass is negative at one whole number.
        "x ~ Uniform(0, 2); z ~ Truncated(Atoms({0: 0.5, 1: 0.5}), lower=x); mean(x)",
        "x ~ Normal(0, 1); z ~ Truncated(Point(x), lower=0); mean(z)",
        "x ~ Uniform(-1, 2); z ~ Truncated(0.5*Density(exp(-x*z), 0) + 0.5*Point(-1), lower=-2); mean(x)",
        "x ~ Uniform(0, 1); k ~ Mass(3 + x - 4*(k == 1), 0, 2); observe k = 0; mean(x)",
        # Nothing is left of the prior.
        "x ~ Bernoulli(0.25); observe x > 2; median(x)",
        "x ~ Beta(2, 3); observe x < -2; mode(x)",
        "x ~ Beta(2, 3); observe x < -2; z ~ Normal(x, 1); median(z)",
    ],
)
def test_a_model_without_an_answer_is_an_error(text):
    with pytest.raises(derive.InputError):
        derive.solve(text, DIGITS)


@pytest.mark.parametrize(
    "text",
    [
        "x ~ Uniform(0, 2); z ~ Density(z^-x*exp(-z^2 - z), 0, inf); P(z > 0)",
        "x ~ Uniform(-1, 2); z ~ Density(exp(-x*z^2)/(1 + z^2)); mean(x)",
        "k ~ Mass(sin(pi*k)^2, 0, 100); mean(k)",
    ],
)
def test_a_law_whose_total_may_be_infinite_or_zero_gives_no_number(text):
    with pytest.raises(derive.DeriveError):
        derive.solve(text, DIGITS, seconds=2)


@pytest.mark.parametrize(
    ("observed", "bad"),
    [
        ("y ~ Normal(x, 1); observe y = sqrt(a)^2", -1),
        ("y ~ Normal(x, 1); observe y = a/a", 0),
        ("y ~ Normal(x, 1); observe y = exp(log(a))", -2),
        ("y ~ Density(exp(-a*(y - x)^2/4)); observe y = [1, 1]", -0.1),
    ],
)
def test_a_row_whose_observation_is_undefined_has_no_answer(observed, bad):
    missing, half = derive.tabulate(f"x ~ Normal(0, 1); {observed}; mean(x)", {"a": [bad, 1]}, jobs=1)["mean(x)"]
    assert missing is None and float(half) == 0.5


@pytest.mark.parametrize("slope", ["k ~ Bernoulli(0.5)", "k ~ Poisson(2)", "s ~ Uniform(-1, 2); k = max(s, 0)"])
def test_a_flat_prior_whose_slope_may_be_zero_is_improper(slope):
    with pytest.raises(derive.InputError, match="improper"):
        derive.solve(f"{slope}; {SLOPED}; mean(a)")


def test_a_closed_form_that_cancels_beyond_reach_is_left_out():
    (result,) = derive.solve("x ~ Bernoulli(0.5); v ~ Logistic(x*x, 1e-9); observe v >= 1.3; sd(x)", DIGITS)
    assert_rounded(result.value, mp.exp(-500_000_000), DIGITS)
    assert result.status == "proven" and result.exact is None and result.check_steps() is None


def test_exact_algebra_keeps_the_time_limit():
    start = time.process_time()
    with pytest.raises(derive.NotEstablished):
        derive.solve("betainc(19000, 19000, 0.1234567) + betainc(19000, 19000, 0.8765433) - 1", seconds=0.3)
    assert time.process_time() - start < 2


def test_a_formula_says_what_must_be_whole():
    (result,) = derive.solve("symbol n > 0; symbol 0 < p < 1; k ~ Binomial(n/2, p); mean(k)")
    assert result.to_dict()["whole"] == ["n/2"] and "Provided n/2 is a whole number." in str(result)


@pytest.mark.parametrize("tail", ["k ~ Atoms({-1/a: 0.5, 1/a: 0.5}); mean(k)", "k ~ Bernoulli(b); mean((k - b)/a)"])
def test_infinite_parts_do_not_cancel_in_a_sum_beside_tied_unknowns(tail):
    tied = "a ~ Uniform(0, 1); b ~ Uniform(0, 1); y ~ Bernoulli(expit(a*b)); observe y = 1"
    assert derive.solve(f"{tied}; {tail}", 4)[0].value == "undefined"


def test_an_answer_may_be_smaller_than_a_number_that_can_be_typed():
    tied = "s ~ Gamma(3, rate=2); m ~ Normal(0, 1); y ~ Normal(m, sd=s); observe y = 1"
    (result,) = derive.solve(f"{tied}; w ~ Normal(0, sd=0.001); observe w = 1; evidence()", 4)
    mass = mp.quad(lambda s: 4 * s**2 * mp.exp(-2 * s) * mp.npdf(1, 0, mp.hypot(1, s)), [0, 2, 30])
    assert abs(mp.mpf(result.value) / (mass * mp.npdf(1, 0, R("0.001"))) - 1) < 1e-3


def test_the_symmetry_of_tied_priors_does_not_place_a_mode():
    """With s = a + b, the density of a is φ(a) times the mean of expit(s) for s ~ Normal(a, 1)."""
    tied = "a ~ Normal(0, 1); b ~ Normal(0, 1); y ~ Bernoulli(expit(a + b)); observe y = 1"

    def slope(a):
        return mp.quad(lambda s: (s - 2 * a) * mp.npdf(s - a) / (1 + mp.exp(-s)), [-9, 0, 9])

    with mp.workdps(15):
        proves(tied, "mode(a)", mp.findroot(slope, (0.2, 0.5), solver="anderson"), 5)


@pytest.mark.parametrize(
    ("text", "bad"),
    [
        ("x ~ Uniform(0, 1); corr(x, a*x + 1)", 0),
        ("k ~ Bernoulli(a); corr(k, 2*k)", 1),
        ("x ~ Normal(0, 1); excess_kurtosis(a*x)", 0),
        ("x ~ Gamma(2, rate=1); y ~ Poisson(a*x); observe y = 3; evidence()", -2),
        ("k ~ Bernoulli(a); y ~ Bernoulli(0.9*k + 0.2*(1 - k)); observe y = 1; bayes_factor(k = 1, k = 0)", 0),
    ],
)
def test_a_formulas_conditions_shut_out_a_value_that_has_no_answer(text, bad):
    provided = " and ".join(derive.solve(f"symbol a; {text}")[0].to_dict()["provided"])
    assert [derive.solve(f"a = {a}; P({provided})")[0].value for a in (bad, 0.5)] == ["0", "1"]


def test_a_row_whose_truncation_leaves_nothing_has_no_answer():
    text = "x ~ Gamma(2, rate=1); z ~ Truncated(Poisson(a*x), lower=1); mean(x)"
    missing, two = derive.tabulate(text, {"a": [0, 1]}, jobs=1)["mean(x)"]
    assert missing is None and float(two) == 2
