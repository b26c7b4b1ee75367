"""The exporter, run on real fits by `fits.R`. These tests are skipped without R and the package."""

import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from engine.truth import command
from groups.exports import assert_agrees, record_of

import derive

SIMULATION = Path(__file__).with_name("fits.R")
REFUSALS = {
    "lme4": {
        "crossed": "(1 | g) + (1 | h) has 2 grouping factors",
        "nested": "(1 | g/f) has 2 grouping factors",
        "three_effects": "(x + z | g) has 3 effects",
        "family": "the family Gamma",
        "link": "the link cauchit",
        "normal_link": "the link log",
        "fractions": "the response k/n",
        "class": "class glm",
    },
    "glmmTMB": {
        "tmb_crossed": "(1 | g) + (1 | h) has 2 grouping factors",
        "zero_inflation": "ziformula = ~1",
        "dispersion": "dispformula = ~f",
        "tmb_family": "the family nbinom1",
        "reduced_rank": "rr(0 + f | g)",
        "no_random_term": "has no random term",
    },
}


def run_r(*words):
    return subprocess.run(["Rscript", *map(str, words)], capture_output=True, text=True)


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module", params=REFUSALS)
def exported(request, tmp_path_factory):
    package = request.param
    if not shutil.which("Rscript") or run_r("-e", f"stopifnot(nzchar(system.file(package = '{package}')))").returncode:
        pytest.skip(f"needs R with {package}")
    folder = tmp_path_factory.mktemp(package)
    (folder / "export_fit.R").write_text(command("groups", "--r-script").out)
    ran = run_r(SIMULATION, folder / "export_fit.R", folder, package, 1, 12)
    assert ran.returncode == 0, ran.stderr
    return package, folder


def test_the_script_is_printed_without_a_file():
    ran = command("groups", "--r-script")
    assert ran.status == 0 and "export_fit <- " in ran.out and ran.out.isascii()


def test_each_supported_kind_gives_ranef(exported):
    rows = rows_of(exported[1] / "expected.csv")
    assert {row["name"] for row in rows} == {path.stem for path in exported[1].glob("*.json")}
    for name in dict.fromkeys(row["name"] for row in rows):
        own, modes = [row for row in rows if row["name"] == name], {}
        for row in own:
            modes.setdefault(row["term"], []).append(float(row["mode"]))
        assert_agrees(exported[1] / f"{name}.json", modes, float(own[0]["log_likelihood"]), fast=True)


def test_each_unsupported_kind_stops_in_r(exported):
    package, folder = exported
    messages = {row["name"].removeprefix("refused_"): row["message"] for row in rows_of(folder / "refused.csv")}
    assert messages.keys() == REFUSALS[package].keys() and not list(folder.glob("refused*.json"))
    assert [name for name, words in REFUSALS[package].items() if words not in messages[name]] == []


def test_what_a_refit_needs(exported):
    """At a REML fit, the fixed effects and their covariance are those of generalised least squares."""
    package, folder = exported
    prefix = "" if package == "lme4" else "tmb_"
    record = record_of(folder / f"{prefix}reml.json")
    fixed, random, group = record["fixed"], record["random"], np.array(record["rows"]["group"])
    x, z = np.array(fixed["design"]), np.array(random["design"])
    cov = z.T @ random["covariance"] @ z * (group == group[:, None]) + record["residual_sd"] ** 2 * np.eye(len(group))
    precision = x @ np.linalg.solve(cov, x.T)
    assert fixed["estimates"] == pytest.approx(
        np.linalg.solve(precision, x @ np.linalg.solve(cov, record["rows"]["y"]))
    )
    if package == "lme4":  # glmmTMB adds the uncertainty of the variances
        assert fixed["covariance"] == pytest.approx(np.linalg.inv(precision))
    assert (fixed["names"], record["reml"], random["correlated"]) == (["(Intercept)", "x"], True, True)
    others = {name: record_of(folder / f"{prefix}{name}.json") for name in ("uncorrelated", "intercept_last", "labels")}
    assert (others["uncorrelated"]["random"]["correlated"], others["uncorrelated"]["nagq"]) == (False, 1)
    assert others["intercept_last"]["random"]["effects"] == ["(Intercept)", "x"]
    assert others["labels"]["random"]["labels"][:6] == [
        "007",
        'say "hi", \\ ',
        "two\nlines\t",
        "Zoë 中 😀",
        "NA",
        " 007",
    ]


@pytest.mark.parametrize("exported", ["lme4"], indirect=True)
def test_sleepstudy_with_uncorrelated_effects(exported):
    assert derive.predict_groups(exported[1] / "sleep.json", digits=4)["mode"][0] == "1.855"
    assert record_of(exported[1] / "quadrature.json")["nagq"] == 9
