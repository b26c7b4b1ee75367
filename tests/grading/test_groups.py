"""Candidates are computed here, with SciPy's optimiser and the textbook formulas."""

import json

import numpy as np
import pytest
from engine.truth import command
from groups.exports import FITS, record_of
from scipy import optimize, stats

import verify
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


def ranef_of(name):
    """As as.data.frame(ranef(fit)) has it."""
    random = record_of(FITS / f"{name}.json")["random"]
    terms = [term for term in random["effects"] for _ in random["labels"]]
    return {"term": terms, "grp": random["labels"] * len(random["effects"]), "condval": np.ravel(random["modes"])}


def test_an_exported_fit_is_scored_as_it_is(tmp_path):
    ran = command("grade", "--groups", FITS / "correlation_one.json", "--rtol", "1e-6")
    assert ran.status == 0 and ran.out.startswith("PASS: lme4's ranef() as mode: 0 of 12 rows fail")
    result = grade_groups(FITS / "correlation_one.json", question="mean", rtol=1e-6)
    assert (len(result.failures), [slip.name for slip in result.slips]) == (12, ["mode for mean"])
    record = record_of(FITS / "reml.json")
    record["random"]["modes"][1][2] += 1
    (tmp_path / "fit.json").write_text(json.dumps(record))
    assert [row.inputs for row in grade_groups(tmp_path / "fit.json").failures] == [{"group": "g3", "term": "x"}]
    with pytest.raises(InputError, match="not those of the model"):
        grade_groups(tmp_path / "fit.json", ranef_of("reml"), "condval")


def test_a_table_of_rows_has_no_modes_of_its_own():
    with pytest.raises(InputError, match="must say which values to score"):
        grade_groups(DATA, **FIT)


@pytest.mark.parametrize("name", ["reml", "weighted_normal", "normal_lone_slope"])
def test_the_term_says_which_effect_a_row_is_of(name):
    theirs = ranef_of(name)
    result = grade_groups(FITS / f"{name}.json", {key: cells[::-1] for key, cells in theirs.items()}, "condval")
    assert result and len(result.rows) == len(theirs["grp"])
    with pytest.raises(InputError, match="column term: 'age' is not an effect of this model"):
        grade_groups(FITS / f"{name}.json", theirs | {"term": ["age", *theirs["term"][1:]]}, "condval")


def test_some_of_the_terms():
    path, theirs = FITS / "reml.json", ranef_of("reml")
    result = grade_groups(path, theirs, "condval", question="slope_mode")
    assert result and (result.question, len(result.rows)) == ("slope_mode", 6)
    assert grade_groups(path, {key: cells[6:] for key, cells in theirs.items()}, "condval")
    assert grade_groups(path, {"grp": theirs["grp"][6:], "x": theirs["condval"][6:]}, "x")
    result = grade_groups(path, {key: cells[:-1] for key, cells in theirs.items()}, "condval")
    assert [row.inputs for row in result.failures] == [{"group": "g6", "term": "x"}]


def test_terms_with_a_table_of_rows():
    record, theirs = record_of(FITS / "reml.json"), ranef_of("reml")
    rows, random = record["rows"], record["random"]
    data = {"group": [f"g{at}" for at in rows["group"]], "y": rows["y"], "eta": rows["eta"], "z": random["design"][1]}
    fit = {"family": "gaussian", "residual_sd": record["residual_sd"]}
    assert grade_groups(data, theirs, "condval", slope="z", cov=random["covariance"], **fit)
    with pytest.raises(InputError, match="'x' is not an effect of this model"):
        grade_groups(data, theirs, "condval", sd=1, **fit)


def test_expected_information_is_named_with_weights_and_coefficients():
    record, theirs = record_of(FITS / "lone_slope_probit.json"), ranef_of("lone_slope_probit")
    group, eta, trials, weight = (np.array(record["rows"][name]) for name in ("group", "eta", "trials", "weight"))
    x = eta + (u := np.array(record["random"]["design"][0])) * theirs["condval"][group - 1]
    information = weight * trials * (u * stats.norm.pdf(x)) ** 2 / (stats.norm.cdf(x) * stats.norm.sf(x))
    theirs["condsd"] = (np.bincount(group - 1, information) + 1 / record["random"]["covariance"][0][0]) ** -0.5
    result = grade_groups(FITS / "lone_slope_probit.json", theirs, "condsd")
    assert [slip.name for slip in result.slips] == ["expected for observed information"]


def test_a_group_without_a_reference_is_not_graded():
    result = grade_groups(FITS / "correlated.json", seconds=1e-9)
    assert result.outcomes == {"no reference": 12} and result.rows[0].note.startswith("not established")


def test_ctrl_c_keeps_the_groups_that_were_finished(monkeypatch):
    enclose, calls = verify.enclose_group, []

    def until_the_third(*arguments):
        if len(calls) == 2:
            raise KeyboardInterrupt
        calls.append(arguments)
        return enclose(*arguments)

    monkeypatch.setattr(verify, "enclose_group", until_the_third)
    with pytest.raises(KeyboardInterrupt) as stop:
        grade_groups(DATA, like_lme4(), "condval", jobs=1, **FIT)
    kept = stop.value.grade
    assert sorted(row.inputs["group"] for row in kept.rows) == ["a", "b"]
    assert not kept.finished and kept.outcomes == {"ok": 2}
