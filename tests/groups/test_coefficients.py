"""Rows with weights and coefficients, and singular covariances, against mpmath and against sums over a grid."""

import random

import numpy as np
import pytest
from flint import arb, fmpq
from groups.reference import FAMILIES, Group, inverse_link, mp, rounds_to
from scipy import stats

import derive
from derive.groups.data import ColumnNames, GroupedData
from derive.groups.fitted import FittedModel
from derive.groups.links import LINKS, response_family
from derive.groups.predict import predict
from derive.groups.request import asking, read_parameters
from verify import Observation
from verify.errors import Unsupported
from verify.factors.kernels import Probit
from verify.groups.lone import enclose_lone
from verify.groups.values import Extras

ROWS = [("-0.7", 1, 1), ("0.4", 0, 1), ("1.2", 1, 1), ("0.1", 1, 1)]
COEFFICIENTS, WEIGHTS = ["-1.5", "0.25", "0", "2"], ["0.3", "2.5", "1.1", "0.75"]


def one_group(name, rows, u, weights=None, z=None, digits=None, fast=False, asked=None, **prior):
    """No table has these columns, so the model is put together as an exported fit's is."""
    eta, y, trials = zip(*rows, strict=True)
    data = {"group": ["a"] * len(rows), "eta": eta, "y": y, "trials": trials, "u": u, "w": weights or [1] * len(rows)}
    request = read_parameters(**FAMILIES[name], **prior, slope=z and "z")
    names = ColumnNames(slope=z and "z", coefficient="u", weight="w")
    fitted = FittedModel(request, GroupedData(data | ({"z": z} if z else {}), names, request))
    result = predict(fitted, asking(request, **asked or {}), digits, fast, jobs=1, progress=False)
    return {column: values[0] for column, values in result.items()} | result.log_likelihood


@pytest.mark.parametrize("u", [COEFFICIENTS, ["1"] * 4], ids=["slope", "intercept"])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_lone_effect_has_the_digits_of_mpmath(name, u):
    options = {"sd": "1.3", "asked": {"interval": "0.9", "p_positive": True, "nagq": [4], "response": True}}
    found, group = one_group(name, ROWS, u, WEIGHTS, digits=20, **options), Group(name, "1.3", ROWS, u, WEIGHTS)
    assert found["status"] == "proven"
    for column, value in (group.columns() | {"p_positive": group.above(0), "agq4": group.adaptive(4)}).items():
        assert rounds_to(found[column], value, 20), column
    places = [(eta, each) for (eta, _, _), each in zip(group.rows, group.coefficients, strict=True)]
    response = group.expect(lambda b: sum(inverse_link(name, eta + each * b) for eta, each in places) / 4)
    assert rounds_to(found["response_mean"], response, 20)
    assert abs(group.above(mp.mpf(found["upper"])) - mp.mpf("0.05")) < 1e-19
    fast = one_group(name, ROWS, u, WEIGHTS, fast=True, **options)
    assert fast.pop("status") == "estimated" and fast.pop("group") == "a"
    assert fast == pytest.approx({column: float(found[column]) for column in fast}, abs=1e-10)


def test_cloglog_is_flat_on_the_left_where_a_coefficient_is_negative():
    rows, u, weights = [("1", 1, 1), ("2", 1, 1)], ["-2", "-0.5"], ["0.4", "1"]
    found = one_group("cloglog", rows, u, weights, sd=3, digits=20, asked={"p_positive": True})
    assert rounds_to(found["p_positive"], Group("cloglog", 3, rows, u, weights).above(0), 20)


@pytest.mark.parametrize(
    "family", [response_family(name, link, fmpq(3, 2)) for name in LINKS if name != "gaussian" for link in LINKS[name]]
)
def test_the_bounds_hold_where_the_rule_is_coarse(family):
    """At a few bits the error of the rule is most of the radius, so too small a bound would show."""
    for seed in range(12):
        rng = random.Random(seed)
        rows = [
            Observation(fmpq(rng.randint(-20, 20), 9), rng.randint(0, 1), u=u, weight=fmpq(rng.randint(1, 40), 8))
            for u in (fmpq(rng.randint(-60, 60), 7) for _ in range(3))
        ]
        coarse, fine = (enclose_lone(family, rows, fmpq(4), bits, Extras()) for bits in (4, 90))
        assert all(
            arb(coarse[name].value).contains(arb(fine[name].value)) for name in ("mean", "sd", "log_evidence")
        ), rows


def test_a_fractional_power_of_phi_is_not_taken_round_its_zeros():
    assert abs(mp.erfc(-mp.mpc("1.915990857616", "2.816359418152") / mp.sqrt(2))) < 1e-9
    Probit().majorant((arb(0), 2, 0), arb(3))
    with pytest.raises(Unsupported):
        Probit().majorant((arb(0), fmpq(1, 2), 0), arb(3))


@pytest.mark.parametrize("name", FAMILIES)
def test_exact_zeros(name):
    def zeros(y, u, **options):
        found = one_group(name, [("0.3", each, 1) for each in y], u, **options)
        return {column for column, value in found.items() if value == "0"}

    assert zeros([1, 1], [-1, 1], sd=2) == {"mode", "mean"}
    assert zeros([1, 0], [0, 0], sd=2) == {"mode", "mean"}
    assert zeros([1, 1, 1], [-2, 1, 1], sd=2) == ({"mode", "mean"} if name == "gaussian" else {"mode"})
    assert zeros([1, 0], [1, 0], z=[0, 1], cov="1,0;0,2", digits=6) == {"covariance"}
    assert zeros([1, 0], [0, 0], z=[1, 1], cov="1,0;0,2", digits=6) == {"mode", "mean", "covariance"}


@pytest.mark.parametrize("fast", [False, True])
def test_two_slopes_with_weights(fast):
    u, z, weights = [-1, 0.5, 0, 0.8], [0.3, 0, 1, -0.6], list(map(float, WEIGHTS))
    cov, line = [[1.3, -0.4], [-0.4, 0.6]], np.arange(-100, 101) / 10
    points = np.stack([each.ravel() for each in np.meshgrid(line, line)])
    logs = stats.multivariate_normal([0, 0], cov).logpdf(points.T)
    for (eta, y, _), *coefficients, weight in zip(ROWS, u, z, weights, strict=True):
        logs += weight * stats.poisson.logpmf(y, np.exp(float(eta) + np.array(coefficients) @ points))
    heights = np.exp(logs)
    (mean, slope_mean), spread = np.average(points, 1, heights), np.cov(points, aweights=heights, bias=True)
    expected = {"mean": mean, "slope_mean": slope_mean, "sd": spread[0, 0] ** 0.5, "slope_sd": spread[1, 1] ** 0.5}
    expected |= {"covariance": spread[0, 1], "log_evidence": np.log(heights.sum() / 100)}
    found = one_group("poisson", ROWS, u, weights, z, cov=cov, fast=fast)
    assert found["status"] == ("estimated" if fast else "proven")
    assert {column: float(found[column]) for column in expected} == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("cov", "first", "second"), [("4,-1;-1,0.25", 2, -0.5), ("0.25,1;1,4", 0.5, 2), ("0,0;0,1", 0, 1)]
)
@pytest.mark.parametrize("name", ["probit", "poisson", "gaussian"])
def test_a_singular_covariance_is_one_effect(name, cov, first, second):
    """The effects are first·t and second·t for a standard normal t."""
    z = [-0.5, 0.25, 1, 0]
    group = Group(name, 1, ROWS, [first + second * each for each in z])
    t, above = group.columns(), group.above(0)
    expected = {"covariance": first * second * t["sd"] ** 2, "log_evidence": t["log_evidence"]}
    for prefix, multiple in (("", first), ("slope_", second)):
        expected |= {prefix + column: multiple * t[column] for column in ("mode", "mean")}
        expected |= {prefix + "sd": abs(multiple) * t["sd"], prefix + "marginal_mode": multiple * t["mode"]}
        expected[prefix + "p_positive"] = above if multiple > 0 else (1 - above) * (multiple < 0)
    data = {"group": ["a"] * 4, "eta": [row[0] for row in ROWS], "y": [row[1] for row in ROWS], "z": z}
    options = {**FAMILIES[name], "slope": "z", "cov": cov, "p_positive": True, "interval": 0.8, "response": True}
    found = derive.predict_groups(data, **options, digits=20, marginal_modes=True)
    assert found["status"] == ["proven"]
    for column, value in expected.items():
        assert rounds_to(found[column][0], value, 20) if value else found[column] == ["0"], column
    assert float(group.above(mp.mpf(found["slope_lower"][0]) / second)) == pytest.approx(0.9 if second > 0 else 0.1)
    fast = derive.predict_groups(data, **options, fast=True)
    assert fast["status"] == ["estimated"]
    for column in fast.request.columns:
        assert fast[column][0] == pytest.approx(float(found[column][0]), abs=1e-10), column


@pytest.mark.parametrize("u", [fmpq(0), fmpq(1, 100)])
def test_a_small_coefficient_has_a_mean_response(u):
    """The row of one success and one failure at 0 is symmetric, and so its mean response is a half."""
    rows = [Observation(fmpq(0), 1, 2, u=u)]
    found = enclose_lone(response_family("binomial", "logit"), rows, fmpq(1), 60, Extras(response=True))
    assert abs(found["response_mean"].value - 0.5) < 1e-15
