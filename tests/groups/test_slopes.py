"""An intercept and a slope, against sums over a fine grid of SciPy's densities."""

import numpy as np
import pytest
from groups.reference import FAMILIES, Group, mp, rounds_to
from scipy import optimize, special, stats

import derive

COV = np.array([[1.3, -0.4], [-0.4, 0.6]])
DATA = {"group": ["a"] * 3, "eta": [-0.6, 0.1, 0.9], "y": [0, 1, 1], "z": [-0.5, 0.25, 1.0]}
LOG_LIKELIHOODS = {
    "logit": lambda y, x: special.log_expit((2 * y - 1) * x),
    "probit": lambda y, x: special.log_ndtr((2 * y - 1) * x),
    "cloglog": lambda y, x: np.log(-np.expm1(-np.exp(x))) if y else -np.exp(x),
    "poisson": lambda y, x: stats.poisson.logpmf(y, np.exp(x)),
    "negative-binomial": lambda y, x: stats.nbinom.logpmf(y, 2.7, 2.7 / (2.7 + np.exp(x))),
    "gaussian": lambda y, x: stats.norm.logpdf(y, x, 0.8),
}


MEANS = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": lambda x: -np.expm1(-np.exp(x)),
    "gaussian": lambda x: x,
}
NODES, WEIGHTS = special.roots_legendre(80)


def on_a_grid(name):
    def log(b, c):
        b, c = np.broadcast_arrays(b, c)
        rows = zip(DATA["eta"], DATA["y"], DATA["z"], strict=True)
        prior = stats.multivariate_normal([0, 0], COV).logpdf(np.stack([b, c], axis=-1))
        return prior + sum(LOG_LIKELIHOODS[name](y, eta + b + z * c) for eta, y, z in rows)

    def peak(f):
        return optimize.brentq(lambda x: 8 * (f(x + 1e-3) - f(x - 1e-3)) - f(x + 2e-3) + f(x - 2e-3), -2, 2)

    line = np.arange(-100, 101) / 10
    b, c = np.meshgrid(line, line)
    weights = np.exp(log(b, c)).ravel()
    points = np.stack([b.ravel(), c.ravel()])
    mean, cov = np.average(points, axis=1, weights=weights), np.cov(points, aweights=weights, bias=True)
    mode = optimize.root(
        lambda x: [log(*(x + step)) - log(*(x - step)) for step in np.eye(2) * 2e-5], mean, options={"eps": 1e-8}
    ).x

    def above(t, log_of):
        heights = np.exp(log_of(t + (NODES + 1) * (10 - t) / 2, line[:, None]))
        return (heights @ WEIGHTS).sum() * (10 - t) * 5 / weights.sum()

    def response(b, c):
        return sum(MEANS.get(name, np.exp)(eta + b + z * c) for eta, z in zip(DATA["eta"], DATA["z"], strict=True)) / 3

    tails = {}
    for prefix, log_of in (("", log), ("slope_", lambda c, b: log(b, c))):
        tails[prefix + "p_positive"] = above(0, log_of)
        for end, share in (("lower", 0.95), ("upper", 0.05)):
            tails[prefix + end] = optimize.brentq(lambda t, f, p: above(t, f) - p, -3, 3, (log_of, share))
    return {
        **tails,
        "response_mean": np.average(response(*points), weights=weights),
        "response_plugin": response(*mean),
        **dict(zip(("mode", "slope_mode", "mean", "slope_mean"), (*mode, *mean), strict=True)),
        "sd": cov[0, 0] ** 0.5,
        "slope_sd": cov[1, 1] ** 0.5,
        "covariance": cov[0, 1],
        "log_evidence": np.log(weights.sum() / 100),
        "marginal_mode": peak(lambda b: special.logsumexp(log(b, line))),
        "slope_marginal_mode": peak(lambda c: special.logsumexp(log(line, c))),
    }


@pytest.mark.parametrize("name", FAMILIES)
def test_every_column(name):
    options, expected = {**FAMILIES[name], "slope": "z", "cov": COV}, on_a_grid(name)
    options |= {"interval": 0.9, "p_positive": True, "response": True}
    precise = derive.predict_groups(DATA, **options, digits=12, marginal_modes=True)
    assert {column: float(precise[column][0]) for column in expected} == pytest.approx(expected, abs=1e-9)
    assert precise["status"] == ["proven"]
    fast = derive.predict_groups(DATA, **options, fast=True)
    assert fast["status"] == ["estimated"]
    for column in fast.request.columns:
        assert fast[column][0] == pytest.approx(float(precise[column][0]), abs=1e-10)


def test_a_slope_that_the_data_cannot_see_keeps_its_prior():
    data = DATA | {"z": [0, 0, 0]}
    both = derive.predict_groups(data, family="binomial", slope="z", cov="1.44,0;0,0.25")
    assert (both["slope_mean"], both["slope_sd"], both["covariance"]) == (["0"], ["0.5"], ["0"])
    assert both["mean"] == derive.predict_groups(data, family="binomial", sd=1.2)["mean"]


def test_one_probit_success_has_a_closed_form():
    """b + 2c has the variance 3, so the success has the chance Φ(1/2), and each mean is cov × φ/Φ over 2."""
    data = {"group": ["a"], "eta": [1], "y": [1], "z": [2]}
    found = derive.predict_groups(data, **FAMILIES["probit"], slope="z", cov="1,-0.25;-0.25,0.75", digits=30)
    ratio = mp.npdf(0.5) / mp.ncdf(0.5)
    shrink = ratio * (ratio + 0.5) / 4
    expected = {"mean": ratio / 4, "slope_mean": ratio * 0.625, "log_evidence": mp.log(mp.ncdf(0.5))}
    expected |= {"sd": mp.sqrt(1 - shrink / 4), "covariance": -0.25 - 0.625 * shrink}
    for column, value in expected.items():
        assert rounds_to(found[column][0], value, 30), column


def test_a_far_tail_keeps_its_digits():
    """The intercept is too small to matter, so the slope's marginal is a lone effect's posterior."""
    rows = [("4", 3, 1), ("5", 10, 1)]
    data = {"group": ["a"] * 2, "eta": ["4", "5"], "y": [3, 10], "z": [1, 1]}
    found = derive.predict_groups(data, family="poisson", slope="z", cov="1e-60,0;0,1", p_positive=True)
    assert rounds_to(found["slope_p_positive"][0], Group("poisson", 1, rows).above(0), 15)
    assert float(found["slope_p_positive"][0]) < 1e-50


def test_lines_on_which_the_likelihood_is_all_but_flat():
    """Far out, the peak of a line is within exp(-10^5) of 0."""
    data = {"group": ["a"], "eta": ["1.1"], "y": [11], "trials": [11], "z": [1]}
    found = derive.predict_groups(data, **FAMILIES["cloglog"], slope="z", cov="0.81,0;0,1.44", seconds=20)
    both = Group("cloglog", "1.5", [("1.1", 11, 11)]).columns()  # of the sum of the two effects
    assert rounds_to(found["slope_mean"][0], both["mean"] * 16 / 25, 15)
