"""Fits that R exported, kept in fits/. They are of format version 1, which must always open: never write them again."""

import json

import numpy as np
import pytest
from engine.truth import command
from groups.exports import FITS, assert_agrees, record_of
from scipy import stats

import derive


@pytest.fixture
def edited(tmp_path):
    def write(name, place, change):
        record = part = record_of(FITS / f"{name}.json")
        *parents, key = place.split(".")
        for parent in parents:
            part = part[parent]
        if change is None:
            del part[key]
        else:
            part[key] = change(part[key]) if callable(change) else change
        (path := tmp_path / "fit.json").write_text(json.dumps(record))
        return path

    return write


@pytest.mark.parametrize("speed", [{"digits": 10}, {"fast": True}], ids=["digits", "fast"])
@pytest.mark.parametrize("path", sorted(FITS.glob("*.json")), ids=lambda path: path.stem)
def test_the_packages_own_modes_and_likelihood(path, speed):
    record = record_of(path)
    modes = dict(zip(record["random"]["effects"], record["random"]["modes"], strict=True))
    assert_agrees(path, modes, record["log_likelihood"], **speed)


def test_a_weight_divides_the_variance_in_lmer():
    record, result = record_of(FITS / "weighted_normal.json"), derive.predict_groups(FITS / "weighted_normal.json")
    group, y, eta, weight = (np.array(record["rows"][name]) for name in ("group", "y", "eta", "weight"))
    design = np.array(record["random"]["design"])[:, group == 1]
    cov = design.T @ record["random"]["covariance"] @ design + np.diag(record["residual_sd"] ** 2 / weight[group == 1])
    expected = stats.multivariate_normal(eta[group == 1], cov).logpdf(y[group == 1])
    assert float(result["log_evidence"][0]) == pytest.approx(expected, abs=1e-11)


def test_the_command_needs_no_options():
    ran = command("groups", FITS / "lone_slope.json", "--format", "json")
    printed = json.loads(ran.out)
    assert ran.status == 0 and printed["fit"]["effects"] == ["x"]
    assert list(printed["groups"][0]) == ["group", "mode", "laplace_sd", "mean", "sd", "log_evidence", "status"]
    assert printed["groups"] == derive.predict_groups(FITS / "lone_slope.json").to_dict()["groups"]


def test_labels_are_kept_whole():
    labels = ["007", 'say "hi", \\ ', "two\nlines\t", "Zoë 中 😀", "NA", " 007"]
    assert derive.predict_groups(FITS / "labels.json")["group"] == labels
    assert command("groups", FITS / "labels.json", "--explain", " 007").out.startswith('# Group " 007"')


@pytest.mark.parametrize("name", ["correlation_minus_one", "correlation_one", "intercept_sd_zero", "both_sds_zero"])
def test_a_singular_fit_is_proven(name):
    assert set(derive.predict_groups(FITS / f"{name}.json")["status"]) == {"proven"}


@pytest.mark.parametrize("name", ["lone_slope", "normal_lone_slope", "missing_group"])
def test_explain_gives_the_same_digits(name):
    result = derive.predict_groups(FITS / f"{name}.json", digits=12)
    text = command("groups", FITS / f"{name}.json", "--explain", "g1").out
    expected = [result[column][0] for column in ("mode", "mean", "sd", "log_evidence")]
    assert [each.value for each in derive.solve(text, digits=12)] == expected


@pytest.mark.parametrize("words", [(), ("--fast",), ("--explain", "g1")])
@pytest.mark.parametrize(
    ("name", "place", "change"),
    [
        ("probit", "link", "logit"),
        ("cloglog", "link", "probit"),
        ("missing_group", "rows.weight", lambda weights: [1] * len(weights)),
        ("lone_slope", "random.design", lambda design: [[1] * len(design[0])]),
        ("lone_slope", "random.modes", lambda modes: [[*modes[0][:-1], modes[0][-1] + 0.02]]),
        ("sd_zero", "random.modes", [[0, 0, 0, 0, 0, 1e-6]]),
    ],
)
def test_the_modes_of_another_model_stop_the_run(edited, name, place, change, words):
    ran = command("groups", edited(name, place, change), *words)
    assert (ran.status, ran.out) == (2, "") and "lme4's modes are not those of the model" in ran.err


def test_the_second_effect_is_held_too(edited):
    path = edited("reml", "random.modes", lambda modes: [modes[0], [0, *modes[1][1:]]])
    with pytest.raises(derive.InputError, match=r"In 1 of 6 groups .* x of group 'g1' is 0, and ours is 1.19"):
        derive.predict_groups(path)


@pytest.mark.parametrize(
    ("place", "change", "message"),
    [
        ("version", 2, "has format version 2"),
        ("format", None, "not a fit from export_fit"),
        ("link", "cauchit", "fit.json: link cauchit is not available"),
        ("weights", "precision", "weights must be"),
        ("random", [], "random must be an object"),
        ("rows.weight", None, "rows.weight is missing"),
        ("rows.weight", lambda weights: [-1, *weights[1:]], "rows.weight must not be negative"),
        ("rows.y", lambda y: y[1:], "rows.y must be 34 finite numbers"),
        ("rows.y", lambda y: [None, *y[1:]], "rows.y must be 34 finite numbers"),
        ("rows.y", lambda y: [y[0], 99, *y[2:]], "fit.json, row 2, column y: '99' is above the number of trials"),
        ("rows.group", lambda groups: [7, *groups[1:]], "rows.group must hold each of the numbers 1 to 6"),
        ("fixed.estimates", [0, 0], "rows.eta is not the offset plus"),
        ("random.covariance", [[1]], "random.covariance is not random.cholesky times"),
        ("random.labels", ["a"] * 6, "random.labels has a name twice"),
        ("random.effects", ["a", "b", "c"], "random.effects must name one effect or two"),
        ("random.design", [[2] * 34], "must be 1 in every row for an intercept"),
    ],
)
def test_a_damaged_file_is_named(edited, place, change, message):
    with pytest.raises(derive.InputError, match=message):
        derive.predict_groups(edited("probit", place, change))


@pytest.mark.parametrize(
    ("name", "words", "message"),
    [
        ("probit", "--sd 1", "--sd does not go with"),
        ("probit", "--group clinic", "--group does not go with"),
        ("probit", "--seconds 0", "must be positive"),
        ("lone_slope", "--response-at 0", "--response-at is for a random intercept alone, not for x"),
        ("weighted_poisson", "--explain g1", "has prior weights"),
    ],
)
def test_an_option_that_does_not_apply_is_named(name, words, message):
    ran = command("groups", FITS / f"{name}.json", *words.split())
    assert ran.status == 2 and message in ran.err


def test_a_cut_file_and_a_table_without_options(tmp_path):
    (tmp_path / "fit.json").write_text((FITS / "probit.json").read_text()[:500])
    assert "is not JSON" in command("groups", tmp_path / "fit.json").err
    for name in ("rows.csv", "rows.txt"):
        (tmp_path / name).write_text("group,y,eta\na,1,0\n")
        assert "needs --family" in command("groups", tmp_path / name).err
