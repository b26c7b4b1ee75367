"""Each real parameter of a family is made the unknown of a posterior, whose mean SciPy finds by quadrature."""

import numpy as np
import pytest
from scipy import special, stats

import derive

POSITIVE = "Gamma(3, rate=1)", stats.gamma(3), 0, 45
REAL = "Normal(0.5, sd=1)", stats.norm(0.5, 1), -7, 8
SMALL = "Normal(0, sd=0.05)", stats.norm(0, 0.05), -0.4, 0.4
NEAR_ZERO = "Uniform(-0.5, 0.25)", stats.uniform(-0.5, 0.75), -0.5, 0.25
SIZES, VALUES, COUNTS = [1.2, 2.7], [1.2, -0.4], [1, 4]


def noncentral_beta(y, a, b, ncp):
    return stats.ncf.pdf(b / a * y / (1 - y), 2 * a, 2 * b, ncp) * b / a / (1 - y) ** 2


# The density at y, the data, and for each parameter its usual value and its prior.
LAWS = {
    "F({}, {})": (stats.f.pdf, SIZES, (4, POSITIVE), (7, POSITIVE)),
    "BetaPrime({}, {})": (stats.betaprime.pdf, SIZES, (4, POSITIVE), (7, POSITIVE)),
    "NoncentralT({}, {})": (stats.nct.pdf, VALUES, (4, POSITIVE), (1.5, REAL)),
    "NoncentralChiSquared({}, {})": (stats.ncx2.pdf, SIZES, (3, POSITIVE), (1.5, POSITIVE)),
    "NoncentralF({}, {}, {})": (stats.ncf.pdf, SIZES, (3, POSITIVE), (7, POSITIVE), (1.5, POSITIVE)),
    "NoncentralBeta({}, {}, {})": (noncentral_beta, [0.2, 0.7], (3, POSITIVE), (2, POSITIVE), (1.5, POSITIVE)),
    "Gumbel({}, {})": (stats.gumbel_r.pdf, VALUES, (1, REAL), (2, POSITIVE)),
    "GEV({}, {}, xi={})": (
        lambda y, m, s, xi: stats.genextreme.pdf(y, -xi, m, s),
        VALUES,
        (1, REAL),
        (2, POSITIVE),
        (0.2, SMALL),
    ),
    "GeneralizedPareto({}, {}, xi={})": (
        lambda y, m, s, xi: stats.genpareto.pdf(y, xi, m, s),
        SIZES,
        (0, NEAR_ZERO),
        (3, POSITIVE),
        (0.2, SMALL),
    ),
    "LogLogistic(shape={}, scale={})": (
        lambda y, a, s: stats.fisk.pdf(y, a, 0, s),
        SIZES,
        (2.5, POSITIVE),
        (2, POSITIVE),
    ),
    "InverseGaussian({}, {})": (
        lambda y, m, k: stats.invgauss.pdf(y, m / k, 0, k),
        SIZES,
        (1.5, POSITIVE),
        (4, POSITIVE),
    ),
    "Rayleigh({})": (lambda y, s: stats.rayleigh.pdf(y, 0, s), SIZES, (1, POSITIVE)),
    "Rice({}, {})": (lambda y, n, s: stats.rice.pdf(y, n / s, 0, s), SIZES, (2, POSITIVE), (1.5, POSITIVE)),
    "VonMises({}, {})": (lambda y, m, k: stats.vonmises.pdf(y, k, m), VALUES, (0.5, NEAR_ZERO), (2, POSITIVE)),
    "Triangular({}, {}, 3 + {})": (
        lambda y, a, c, b: stats.triang.pdf(y, (c - a) / (3 + b - a), a, 3 + b - a),
        SIZES,
        (-1, NEAR_ZERO),
        (0.25, NEAR_ZERO),
        (1, POSITIVE),
    ),
    "Geometric(1/(1 + {}), start=1)": (lambda y, u: stats.geom.pmf(y, 1 / (1 + u)), COUNTS, (1, POSITIVE)),
    "Skellam({}, {})": (stats.skellam.pmf, [1, -4], (3, POSITIVE), (2, POSITIVE)),
    "Zipf(1 + {})": (lambda y, u: stats.zipf.pmf(y, 1 + u), COUNTS, (2, POSITIVE)),
    "Mass(y^-{}, 1, 20)": (lambda y, u: stats.zipfian.pmf(y, u, 20), COUNTS, (2, POSITIVE)),
    "Truncated(Normal({}, sd={}), lower=0, upper=3)": (
        lambda y, m, s: stats.truncnorm.pdf(y, -m / s, (3 - m) / s, m, s),
        SIZES,
        (1, REAL),
        (2, POSITIVE),
    ),
    "Truncated(Poisson({}), lower=1)": (lambda y, u: stats.poisson.pmf(y, u) / -np.expm1(-u), COUNTS, (2, POSITIVE)),
}


def posterior_mean(likelihood, prior, lower, upper):
    nodes, weights = special.roots_legendre(400)
    u = lower + (upper - lower) * ((nodes + 1) / 2) ** 2
    with np.errstate(all="ignore"):
        mass = weights * (nodes + 1) * prior.pdf(u) * np.nan_to_num(likelihood(u))
    return mass @ u / mass.sum()


@pytest.mark.parametrize(("law", "index"), [(law, i) for law, row in LAWS.items() for i in range(len(row) - 2)])
def test_a_posterior_mean_is_scipys(law, index):
    density, data, *parameters = LAWS[law]
    text, *prior = parameters[index][1]

    def arguments(unknown):
        return [unknown if i == index else usual for i, (usual, _) in enumerate(parameters)]

    (found,) = derive.solve(f"u ~ {text}; y ~ {law.format(*arguments('u'))}; observe y = {data}; mean(u)", 7)
    expected = posterior_mean(lambda u: np.prod([density(y, *arguments(u)) for y in data], axis=0), *prior)
    assert found.status == "proven" and float(found) == pytest.approx(expected, rel=1e-6)


def test_a_censored_gamma_with_an_unknown_shape_is_proven():
    (found,) = derive.solve("a ~ Gamma(3, rate=1); y ~ Gamma(a, rate=2); observe y > 3; mean(a)", 10)
    expected = posterior_mean(lambda a: stats.gamma.sf(6, a), *POSITIVE[1:])
    assert found.status == "proven" and float(found) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("law", "prior", "tail"),
    [
        ("NoncentralT(9, u)", REAL, lambda u: stats.nct.sf(2, 9, u)),
        ("NoncentralChiSquared(3, u)", POSITIVE, lambda u: stats.ncx2.sf(2, 3, u)),
        ("NoncentralF(3, 9, u)", POSITIVE, lambda u: stats.ncf.sf(2, 3, 9, u)),
    ],
)
def test_a_test_that_was_passed_or_failed_informs_its_noncentrality(law, prior, tail):
    found = derive.solve(f"u ~ {prior[0]}; y ~ {law}; mean(u | y > 2); mean(u | y < 2)", 7)
    expected = [posterior_mean(side, *prior[1:]) for side in (tail, lambda u: 1 - tail(u))]
    assert list(map(float, found)) == pytest.approx(expected, rel=1e-6)
