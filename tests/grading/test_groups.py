"""Candidates are computed here, with SciPy's optimiser and the textbook formulas."""

import numpy as np
import pytest
from scipy import optimize, stats

from derive import InputError, grade_groups

DATA = {"group": list("aabbcc"), "y": [0, 1, 4, 5, 2, 0], "trials": [5] * 6, "eta": [-0.5, 0.2, 0.1, 0.4, -1, 0.3]}
FIT = {"family": "binomial", "link": "probit", "sd": 1.5, "rtol": 1e-7}


def like_lme4():
    rows = []
    for y, eta in zip(np.reshape(DATA["y"], (3, 2)), np.reshape(DATA["eta"], (3, 2)), strict=True):

        def parts(b, eta=eta):
            return stats.norm.pdf(eta + b), stats.norm.cdf(eta + b)

        def score(b, y=y):
            density, p = parts(b)
            return (density * (y - 5 * p) / (p * (1 - p))).sum() - b / 1.5**2

        density, p = parts(mode := optimize.brentq(score, -3, 3, xtol=1e-14))
        rows.append((mode, (1 / 1.5**2 + (5 * density**2 / (p * (1 - p))).sum()) ** -0.5))
    modes, sds = zip(*reversed(rows), strict=True)
    return {"grp": list("cba"), "condval": modes, "condsd": sds}


def test_modes_pass_as_modes_and_are_named_when_offered_as_means():
    assert grade_groups(DATA, like_lme4(), "condval", **FIT)
    result = grade_groups(DATA, like_lme4(), "condval", question="mean", **FIT)
    assert (len(result.failures), [slip.name for slip in result.slips]) == (3, ["mode for mean"])


def test_expected_information_is_named():
    result = grade_groups(DATA, like_lme4(), "condsd", **FIT)
    assert [slip.name for slip in result.slips] == ["expected for observed information"]


def test_a_missing_group_fails_and_a_strange_one_is_refused():
    theirs = like_lme4()
    result = grade_groups(DATA, {name: values[:2] for name, values in theirs.items()}, "condval", **FIT)
    assert [row.inputs["group"] for row in result.failures] == ["a"]
    for labels, message in (("cbz", "'z' is not a group"), ("cbb", "'b' occurs twice")):
        with pytest.raises(InputError, match=message):
            grade_groups(DATA, theirs | {"grp": list(labels)}, "condval", **FIT)
    with pytest.raises(InputError, match="not clear what estimate is"):
        grade_groups(DATA, theirs | {"estimate": [1, 2, 3]}, "estimate", **FIT)


def test_laplace_sds_with_a_slope():
    y, z, prior = np.array([3, 0, 7]), np.array([-1, 0, 2]), np.array([[1, 0.2], [0.2, 0.5]])
    design, b = np.column_stack([np.ones(3), z]), np.zeros(2)
    for _ in range(30):
        mean = np.exp(0.5 + design @ b)
        covariance = np.linalg.inv(design.T * mean @ design + np.linalg.inv(prior))
        b += covariance @ (design.T @ (y - mean) - np.linalg.solve(prior, b))
    theirs = {"mode_slope": b[1], "cond_sd_slope": covariance[1, 1] ** 0.5, "cond_cov": covariance[0, 1]}
    data = {"group": ["a"] * 3, "y": y, "eta": [0.5] * 3, "z": z}
    for column, value in theirs.items():
        candidate = {"group": ["a"], column: [value]}
        assert grade_groups(data, candidate, column, family="poisson", slope="z", cov="1,0.2;0.2,0.5")
