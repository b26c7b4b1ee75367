"""Models that once drew a wrong number, a crash or a refusal. Each expected value is worked out here, in mpmath."""

import math

import pytest

import derive
from random_models.families import NAMED, Phi, exp, log, mp, pi, sqrt

NORMALS = "a ~ Normal(0, 1); b ~ Normal(0, 1)"
COUNT = "k ~ Poisson(3)"


def poisson(k):
    return exp(mp.mpf(-3)) * 3**k / mp.factorial(k)


def peak(density, start):
    return mp.findroot(lambda x: mp.diff(lambda x: log(density(x)), x), mp.mpf(start))


def weigh(f):
    """The integral over the positive numbers."""
    return mp.quad(lambda u: f(exp(u)) * exp(u), [-20, -8, -4, -2, 0, 2, 4, 8, 14, 22], method="gauss-legendre")


def ratio_density(y):
    """Of x/(1 + x²), for x ~ Normal(0.3, sd=1)."""
    roots = [(1 + side * sqrt(1 - 4 * y * y)) / (2 * y) for side in (-1, 1)]
    return sum(mp.npdf(x, mp.mpf("0.3")) * (1 + x * x) ** 2 / abs(1 - x * x) for x in roots)


VALUES = {
    # A function that is positive inside its domain may be zero at the edge.
    f"{COUNT}; P(gammainc(2, k) > 0)": lambda: 1 - poisson(0),
    f"{COUNT}; P(k^pi > 0)": lambda: 1 - poisson(0),
    f"{COUNT}; mean(k^pi)": lambda: mp.fsum(k**pi * poisson(k) for k in range(80)),
    "p ~ Atoms({0: 0.5, 1: 0.5}); n ~ Poisson(3); y ~ Binomial(n, p); P(y == 0)": lambda: (1 + poisson(0)) / 2,
    # The formula for an inverse can change inside a branch.
    "x ~ Normal(0.3, sd=1); pdf(x/(1 + x^2), -0.2)": lambda: ratio_density(mp.mpf("-0.2")),
    # A sum of normals, once used to check a parameter, is not the same after an observation.
    f"{NORMALS}; y ~ Normal(a, sd=1); observe y = 3; z ~ Normal(0, sd=abs(a + b)); P(a + b > 0)": lambda: Phi(
        sqrt(1.5)
    ),
    # A density at a point where a test is zero.
    f"{NORMALS}; pdf(b/a, 0)": lambda: 1 / pi,
    f"{COUNT}; u ~ Uniform(0, 1); pdf(k + u, 5)": lambda: poisson(4),
    # One event guards another.
    "x ~ Normal(0, 1); P(x > 0 and log(x) < 1)": lambda: Phi(mp.e) - 0.5,
    "x ~ Normal(0, 1); P(x <= 0 or log(x) < 1)": lambda: Phi(mp.e),
    "x ~ Normal(0, 1); P(max(1/x, 1) > 1)": lambda: Phi(1) - 0.5,
    # Peaks.
    "x ~ Cauchy(1, 2); mode(1/x)": lambda: mp.mpf(1) / 5,
    "x ~ Cauchy(1, 2); mode(atan(x))": lambda: mp.atan(2 + sqrt(5)),
    "x ~ 0.5*Density(x, 0, 1) + 0.5*Density(4 - x, 1, 3); mode(x)": lambda: mp.one,
    "p ~ 0.5*Beta(2.5, 2) + 0.5*Beta(3, 3); y ~ Binomial(23, p); observe y = 8; mode(p)": lambda: peak(
        lambda p: (p**1.5 * (1 - p) / mp.beta(2.5, 2) + 30 * (p * (1 - p)) ** 2) * p**8 * (1 - p) ** 15, "0.37"
    ),
    "b ~ Normal(0, 1); y ~ Binomial(7, Phi(b - 0.5)); observe y = 3; mode(exp(b))": lambda: exp(
        peak(lambda b: mp.npdf(b) * mp.ncdf(b - 0.5) ** 3 * mp.ncdf(0.5 - b) ** 4 / exp(b), "0.1")
    ),
    "a ~ Gamma(2, rate=1); y ~ Gamma(a, rate=1); observe y > 3; mode(a)": lambda: peak(
        lambda a: a * exp(-a) * mp.gammainc(a, 3, regularized=True), "2.7"
    ),
    "s ~ Exponential(rate=1); y ~ LogNormal(0, sd=s); c ~ LogNormal(0, sd=s); observe y = 3; observe c > 2; mode(s)": (
        lambda: peak(lambda s: exp(-s) * mp.npdf(log(3), 0, s) * mp.ncdf(-log(2) / s), "0.9")
    ),
    # Differences of log Γ, in a parameter that ranges up to infinity.
    "x ~ InverseGamma(2, scale=9); y ~ StudentT(x); observe y = 4; evidence()": lambda: weigh(
        lambda x: 81 * x**-3 * exp(-9 / x) * NAMED["StudentT"].density(4, (x, 0, 1))
    ),
    "x ~ LogNormal(0, sd=2); y ~ NegativeBinomial(x, mean=3); observe y = 7; evidence()": lambda: weigh(
        lambda x: mp.npdf(log(x), 0, 2) / x * NAMED["NegativeBinomial"].density(7, (x, mp.mpf(3)))
    ),
    # Tails.
    "x ~ Cauchy(1, 2); mean(atan(x))": lambda: mp.atan(mp.mpf(1) / 3),
    "x ~ Cauchy(0, 1); y ~ Binomial(2, Phi(x)); observe y = 1; P(Phi(x) > 0.25)": lambda: (
        mp.quad(f := lambda x: mp.ncdf(x) * mp.ncdf(-x) / (1 + x * x), [sqrt(2) * mp.erfinv(-0.5), 0, 2, 6, 14])
        / mp.quad(f, [0, 2, 6, 14])
        / 2
    ),
}
CLOSED = {
    "x ~ Normal(0, 1); mean(abs(x)^0.5)": lambda: 2**0.25 * mp.gamma(0.75) / sqrt(pi),
    "x ~ LogNormal(0, sd=1); y ~ Poisson(x); observe y = 3; mode(x)": lambda: mp.lambertw(exp(2)),
}


@pytest.mark.parametrize("text", [*VALUES, *CLOSED])
def test_value(text):
    (result,) = derive.solve(text, 12)
    assert abs(mp.mpf(result.value) / (VALUES | CLOSED)[text]() - 1) < 6e-12
    assert result.exact or text not in CLOSED


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("s ~ InverseGamma(0.5, scale=1); y ~ Atoms({-s: 0.5, s: 0.5}); mean(y)", "undefined"),
        ("a ~ Cauchy(0, 1); b ~ Normal(0, 1); mean((a + b)^2)", "inf"),
        (f"{COUNT}; observe k >= 3; sd(min(k, 2))", "0"),
        ("k ~ Poisson(0.5); median(k/(1 + k^2))", "0"),
        ("x ~ Cauchy(0, 1); mode(1/x)", "0"),
        ("x ~ Gamma(1.5, rate=2); var(exp(x))", "inf"),
        ("k ~ Poisson(7.5); modes(k/(1 + k^2))", ["0", "0.14"]),
        ("k ~ NegativeBinomial(0.5, p=0.25); median(-k)", "-1"),
        ("x ~ Normal(1e6, sd=0.001); modes(x^2)", ["0", "1.00000e12"]),
    ],
)
def test_plain_value(text, value):
    assert derive.solve(text, 6)[0].value == value


def test_a_falling_density_has_a_closed_region():
    (result,) = derive.solve("x ~ Weibull(0.5, scale=2); hpd(x, 0.9)", 12)
    assert derive.solve(result.exact[0][1], 12)[0].value == mp.nstr(2 * log(10) ** 2, 12, strip_zeros=False)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        # |y - z| is about √s, whose mean is finite, though those of y and z are not.
        ("s ~ InverseGamma(0.75, scale=1); y ~ Poisson(s); z ~ Poisson(s); mean(y - z)", "0"),
        (f"{NORMALS}; pdf(a^2 + b^2, 0)", "0.5"),
        ("l ~ Gamma(3, rate=1); y ~ Poisson(l); hpd(y, 1 - 1e-14)", [["0", "55"]]),
        ("m ~ Normal(0, 1); y ~ Point(m); pdf(y, 0)", "0.398942"),
        ("m ~ Uniform(-1, 1); y ~ Uniform(5*(m > 0) - 3, 5*(m > 0) - 2); median(y)", "-2"),
    ],
)
def test_a_hard_value_is_right_or_refused(text, truth):
    try:
        (result,) = derive.solve(text, 6)
    except derive.NotEstablished:
        return
    assert result.value == truth


def test_an_interval_that_ends_on_atoms_does_not_claim_exact_tails():
    (result,) = derive.solve(f"a ~ Normal(0, 1); {COUNT}; interval(max(a, k), 0.8)", 8)
    assert result.value == ["1", "5"]
    assert abs(mp.mpf(result.details["mass"]["below"]) - poisson(0) * Phi(1)) < 1e-8


@pytest.mark.parametrize(
    "text",
    [
        "x ~ Normal(0, 1); mean(sqrt(x)^2)",
        "x ~ Normal(0, 1); P(sqrt(x) > -1)",
        "x ~ Normal(0, 1); median(exp(log(x)))",
        f"{NORMALS}; P(log(a/b) < 0)",
        f"{NORMALS}; P(a^b < 1)",
        f"{COUNT}; mean(k/k)",
    ],
)
def test_undefined_expressions_are_errors(text):
    with pytest.raises(derive.InputError, match=r"undefined|no finite and positive integral"):
        derive.solve(text)


def test_an_observation_that_no_atom_allows_is_impossible():
    with pytest.raises(derive.InputError, match="impossible"):
        derive.solve("m ~ Atoms({1: 0.5, 2: 0.5}); y ~ Uniform(0, m); observe y = 5; mean(m)")


def test_a_product_whose_density_is_unbounded_at_zero():
    """The density of the product of two uniforms is -log c, so c - c log c is the mass below c."""
    peak, region = derive.solve("a ~ Uniform(0, 1); b ~ Beta(1, 1); mode(a*b); hpd(a*b, 0.9)", 6)
    assert peak.value == "0" and peak.flags["unbounded"]
    assert region.value == [
        ["0", mp.nstr(mp.findroot(lambda c: c - c * log(c) - mp.mpf("0.9"), 0.6), 6, strip_zeros=False)]
    ]


def test_a_median_at_a_kink_under_a_map_with_no_inverse():
    assert float(derive.solve("x ~ Laplace(0, 1); median(atan(x) + 1)")[0]) == 1


@pytest.mark.parametrize(
    "text",
    [
        # Heavy tails make each density unbounded at an end, where it holds next to no mass.
        "x ~ Cauchy(0, 1); y ~ InverseGamma(exp(x/2), scale=1.5); observe y = [5.928, 7.755]\n"
        "c ~ InverseGamma(exp(x/2), scale=1.5); observe c > 4.341; modes(Phi(x/2))",
    ],
)
def test_a_peak_at_an_end_is_not_passed_over(text):
    with pytest.raises(derive.NotEstablished, match=r"ruled out|could not be bounded"):
        derive.solve(text)


def test_the_pole_of_a_log_student_prediction_is_found():
    """log z is Student with 40 degrees of freedom, so the density of z is equally high at the three inner ends."""
    mode, region = derive.solve("v ~ InverseGamma(20, scale=2); z ~ LogNormal(0, var=v); mode(z); hpd(z, 0.9)")
    assert mode.value == "0" and mode.flags["unbounded"]
    (zero, *ends) = (float(end) for piece in region.value for end in piece)
    heights = [(1 + math.log(z) ** 2 / 4) ** -20.5 / z for z in ends]
    assert zero == 0 and heights == pytest.approx([heights[0]] * 3, rel=1e-9)


def test_an_exact_answer_does_not_claim_the_methods_of_an_earlier_question():
    _, mode = derive.solve("T ~ Weibull(1.3, scale=7); median(T); mode(T)")
    assert "quadrature" not in mode.check["method"]
