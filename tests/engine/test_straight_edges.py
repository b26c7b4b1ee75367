"""Kinks and events whose straight edges cross, against Gauss's rule between the crossings, or against geometry."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from engine.test_cubature import agrees
from scipy import special, stats

import derive
from derive.errors import Declined

X, Y = np.array([-1.2, -0.3, 0, 0.4, 1.8]), np.array([1.2, 1.9, 0.6, 0.3, 3.1])
DATA = f"x = {X.tolist()}"
SEEN = f"observe y = {Y.tolist()}"


def gauss(cuts, reach):
    points, weights = np.polynomial.legendre.leggauss(24)
    sides = list(pairwise(np.unique(np.clip([*cuts, *np.linspace(-reach, reach, 25)], -reach, reach))))
    return (
        np.concatenate([(a + b) / 2 + (b - a) / 2 * points for a, b in sides]),
        np.concatenate([(b - a) / 2 * weights for a, b in sides]),
    )


def mean_over_lines(density, lines, g, reach=30):
    """The integrand is smooth but on the lines a = c + k b, which are given as pairs (c, k)."""
    crossings = [(d - c) / (k - m) for (c, k), (d, m) in combinations(lines, 2) if k != m]
    sums = np.zeros(2)
    for b, weight in zip(*gauss([0, *crossings], reach), strict=True):
        a, weights = gauss([c + k * b for c, k in lines], reach)
        masses = weight * weights * density(a[:, None], b)
        sums += (masses * g(a, b)).sum(), masses.sum()
    return sums[0] / sums[1]


@pytest.mark.parametrize(("prior", "precision"), [("Normal(0, sd=2)", 1 / 4), ("Density(1)", 0)])
def test_a_median_regression(prior, precision):
    model = f"{DATA}; a ~ {prior}; b ~ {prior}; y[i] ~ Laplace(a + b*x[i], 1) for i in 1:5; {SEEN}"

    def density(a, b):
        return np.exp(-np.abs(Y - a - b * X).sum(1) - precision * (a[:, 0] ** 2 + b**2) / 2)

    lines = [*zip(Y, -X, strict=True), (0, 1)]
    truths = {"mean(b)": lambda a, b: b, "P(a > b)": lambda a, b: a > b}
    agrees(model, {question: mean_over_lines(density, lines, g) for question, g in truths.items()})


def test_a_regression_with_bounded_errors():
    priors = "a ~ Normal(0, sd=2); b ~ Normal(0, sd=2)"
    model = f"{DATA}; {priors}; y[i] ~ Uniform(a + b*x[i] - 1.5, a + b*x[i] + 1.5) for i in 1:5; {SEEN}"

    def density(a, b):
        return (np.abs(Y - a - b * X) < 1.5).all(1) * np.exp(-(a[:, 0] ** 2 + b**2) / 8)

    lines = [(y + side, -x) for x, y in zip(X, Y, strict=True) for side in (-1.5, 1.5)]
    agrees(model, {"mean(a)": mean_over_lines(density, lines, lambda a, b: a, reach=6)})


def test_a_triangle_whose_middle_and_width_are_unknown():
    model = f"m ~ Normal(1, sd=2); w ~ Gamma(3, rate=1); y ~ Triangular(m - w, m, m + w); {SEEN}"

    def density(m, w):
        heights = np.maximum(w - np.abs(Y - m), 0) / w**2
        return heights.prod(1) * stats.gamma.pdf(w, 3) * np.exp(-((m[:, 0] - 1) ** 2) / 8)

    lines = [(y, k) for y in Y for k in (-1, 0, 1)]
    agrees(model, {"mean(w)": mean_over_lines(density, lines, lambda m, w: w)})


def test_two_edges_that_cross_in_a_cube():
    """It leaves the tetrahedron whose corners are 0, (1, 0, 0), (0, 0, 1) and (2/3, 1/3, 0). Its mean is theirs."""
    model = "a ~ Uniform(0, 1); b ~ Uniform(0, 1); c ~ Uniform(0, 1); observe a + b + c < 1"
    agrees(model, {"P(a > 2*b)": 1 / 3})
    agrees(f"{model} and a > 2*b", {"mean(a)": 5 / 12, "mean(b)": 1 / 12, "mean(c)": 1 / 4})


def test_a_wedge_between_two_moduli():
    model = "a ~ Normal(0, sd=2); b ~ Normal(0, sd=2); "
    model += "y[i] ~ Bernoulli(expit(a + b*i)) for i in 1:2; observe y = [1, 1]"

    def density(a, b):
        return special.expit(a + b * np.array([1, 2])).prod(1) * np.exp(-(a[:, 0] ** 2 + b**2) / 8)

    truth = mean_over_lines(density, [(0, 2), (0, -2)], lambda a, b: np.abs(a) < 2 * abs(b), reach=15)
    agrees(model, {"P(abs(a) < 2*abs(b))": truth})


def test_a_peak_where_kinks_meet_is_not_called_two():
    priors = "a ~ Normal(0, sd=2); b ~ Normal(0, sd=2)"
    with pytest.raises(Declined, match="may be highest on a kink"):
        derive.solve(f"{priors}; y[i] ~ Laplace(a + b*i, 0.2) for i in 1:2; observe y = [1, 3]; joint_mode(a, b)")
