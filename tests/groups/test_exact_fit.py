"""--fit, against lme4 with 25 nodes, against SciPy's densities on a grid, and against closed forms."""

import csv
import json
import random

import numpy as np
import pytest
from engine.truth import command
from flint import arb, fmpq
from groups.exports import FITS, record_of
from groups.reference import mp, rounds_to
from scipy import special, stats

import derive
from derive.groups.links import response_family
from verify import MarginalLikelihood, Observation, Undecided, working_precision
from verify.groups.scores import DesignedGroup, derivatives

EXACT_FITS = FITS.with_name("exact_fits")
LME4 = list(csv.DictReader((EXACT_FITS / "expected.csv").read_text().splitlines()))
SPEEDS = pytest.mark.parametrize("speed", [{}, {"fast": True}], ids=["digits", "fast"])
T = np.arange(-900, 901) / 100


def joint_densities(record, parameters):
    """Of the responses and the standardised effect: a line for each group, and a column for each value in T."""
    rows, count = (
        {name: np.array(column)[:, None] for name, column in record["rows"].items()},
        len(record["fixed"]["names"]),
    )
    sd, *dispersion = parameters[count:]
    fixed = np.array(parameters[:count]) @ np.reshape(record["fixed"]["design"], (count, len(rows["y"])))
    x, y, weight = (
        rows["offset"] + fixed[:, None] + sd * np.outer(record["random"]["design"], T),
        rows["y"],
        rows["weight"],
    )
    if record["weights"] == "precision":
        logs, weight = stats.norm.logpdf(y, x, dispersion[0] / np.sqrt(weight)), 1
    elif record["family"] == "binomial":
        p = {"logit": special.expit, "probit": special.ndtr, "cloglog": lambda x: -np.expm1(-np.exp(x))}[
            record["link"]
        ](x)
        logs = stats.binom.logpmf(y, rows["trials"], np.clip(p, 1e-300, 1 - 1e-16))
    elif record["family"] == "poisson":
        logs = stats.poisson.logpmf(y, np.exp(x))
    else:
        logs = stats.nbinom.logpmf(y, dispersion[0], dispersion[0] / (dispersion[0] + np.exp(x)))
    member = np.unique(rows["group"])[:, None] == rows["group"].T
    return np.exp(member @ (weight * logs)) * stats.norm.pdf(T) / 100


def made_up(tmp_path, groups, family="binomial", x=None, names=("(Intercept)", "x"), **model):
    """An exported fit of these lists of responses, which stopped where all estimates are 0."""
    y = [each for group in groups for each in group]
    ones, record = [1] * len(y), record_of(FITS / "sd_zero.json")
    design = [ones] if x is None else [ones, x]
    record |= {"family": family, "link": {"binomial": "logit", "gaussian": "identity"}.get(family, "log"), **model}
    record["fixed"] = {
        "names": names[: len(design)],
        "estimates": [0] * len(design),
        "covariance": None,
        "design": design,
    }
    record["random"] |= {
        "labels": [f"g{k}" for k in range(len(groups))],
        "modes": [[0] * len(groups)],
        "design": [ones],
    }
    record["rows"] = {"group": [k for k, group in enumerate(groups, 1) for _ in group], "y": y, "trials": ones}
    record["rows"] |= {"weight": ones, "offset": [0] * len(y), "eta": [0] * len(y)}
    (path := tmp_path / "fit.json").write_text(json.dumps(record))
    return path


@SPEEDS
@pytest.mark.parametrize("name", sorted({row["name"] for row in LME4}))
def test_lme4_with_25_nodes(name, speed):
    found = derive.predict_groups(EXACT_FITS / f"{name}.json", fit=True, **speed).to_dict()
    rows = [row for row in LME4 if row["name"] == name]
    assert set(found["estimates"]) == {row["term"] for row in rows}
    assert found["maximum"] == {
        "kind": "strict local",
        "sd_is_zero": name == "no_spread",
        "status": "estimated" if speed else "proven",
    }
    for row in rows:
        assert float(found["estimates"][row["term"]]) == pytest.approx(float(row["estimate"]), abs=1e-4)
        if (name, row["term"]) != ("no_spread", "sd"):
            assert float(found["standard_errors"][row["term"]]) == pytest.approx(float(row["se"]), rel=1e-3)
    for end in ("lower", "upper"):
        assert found["sd_interval"][end] == pytest.approx(float(rows[0][end]), rel=2e-3)


@pytest.mark.parametrize(
    "name",
    [
        *("tmb_negative_binomial", "lone_slope_cloglog", "lone_slope_probit", "weighted_counts", "weighted_poisson"),
        *("offsets", "no_fixed_effect", "missing_group", "normal_lone_slope", "sd_zero"),
    ],
)
def test_the_likelihood_is_level_there_and_has_that_curvature(name):
    record, result = record_of(FITS / f"{name}.json"), derive.predict_groups(FITS / f"{name}.json", fit=True)
    best, errors = (np.array(list(result.to_dict()[key].values()), float) for key in ("estimates", "standard_errors"))

    def log_likelihood(move):
        return np.log(joint_densities(record, best + move).sum(axis=1)).sum()

    steps = np.diag(errors) / 1e4
    assert [log_likelihood(step) - log_likelihood(-step) for step in steps] == pytest.approx(0 * best, abs=2e-10)
    bends = [
        [sum(i * j * log_likelihood(10 * (i * a + j * b)) for i in (1, -1) for j in (1, -1)) for a in steps]
        for b in steps
    ]
    assert np.diag(np.linalg.inv(np.array(bends) / -4e-6)) == pytest.approx(1 + 0 * best, rel=3e-4)
    assert float(result.log_likelihood["exact"]) == pytest.approx(log_likelihood(0), abs=1e-9)
    heights = joint_densities(record, best)
    assert np.array(result["mean"], float) == pytest.approx(
        float(result.estimates["sd"]) * (heights @ T) / heights.sum(axis=1)
    )
    fast = derive.predict_groups(FITS / f"{name}.json", fit=True, fast=True)
    assert list(fast.estimates.values()) == pytest.approx(best, rel=1e-10, abs=1e-10)
    assert fast.comparison.status == "estimated"


def test_a_balanced_normal_model_has_its_closed_form(tmp_path):
    """The sum of squares is 6 within the groups, on 3 degrees of freedom, and 28 between them."""
    path = made_up(tmp_path, [[0, 2], [1, 3], [5, 7]], "gaussian", residual_sd=1)
    found = derive.predict_groups(path, fit=True, digits=40).estimates
    with mp.workdps(60):
        expected = {"(Intercept)": mp.mpf(3), "sd": mp.sqrt(mp.mpf(11) / 3), "residual_sd": mp.sqrt(2)}
        assert all(rounds_to(found[name], value, 40) for name, value in expected.items())


def test_pairs_of_probit_trials_have_a_closed_form(tmp_path):
    """Two trials agree with the chance 1/2 + asin(ρ)/π, which is 2/3 at ρ = sd²/(1 + sd²) = 1/2. Half are successes."""
    path = made_up(tmp_path, [[1, 1], [0, 0], [1, 0]], link="probit")
    result = derive.predict_groups(path, fit=True, digits=25)
    assert result.estimates == {"(Intercept)": "0." + "0" * 25, "sd": "1." + "0" * 24}
    assert result["mode"][2] == "0"


@SPEEDS
def test_a_wide_probit_effect(tmp_path, speed):
    """As above, with 14 pairs in 15 that agree. The outer nodes are where Φ underflows."""
    path = made_up(tmp_path, [[1, 1], [0, 0]] * 7 + [[1, 0]], link="probit")
    result, rho = derive.predict_groups(path, fit=True, **speed), np.sin(np.pi * (14 / 15 - 1 / 2))
    assert float(result.estimates["sd"]) == pytest.approx(np.sqrt(rho / (1 - rho)), rel=1e-10)


def test_a_wide_cloglog_effect(tmp_path):
    path = made_up(tmp_path, [[1, 1, 1], [0, 0, 0]] * 12 + [[1, 0, 0], [1, 1, 0]], link="cloglog")
    result = derive.predict_groups(path, fit=True, fast=True)
    assert result.comparison.status == "estimated" and 10 < result.estimates["sd"] < 30
    heights = joint_densities(record_of(path), list(result.estimates.values()))
    assert (heights @ T / heights.sum(axis=1)).sum() == pytest.approx(0, abs=1e-7)  # the intercept's score


def test_an_sd_of_zero_is_reported_as_such(tmp_path):
    path = made_up(tmp_path, [[1, 0, 1]] * 4)
    result = derive.predict_groups(path, fit=True)
    assert result.estimates["sd"] == "0" and rounds_to(result.estimates["(Intercept)"], mp.log(2), 15)
    assert result["mean"] == ["0"] * 4 and "The sd is zero" in command("groups", path, "--fit").out


@SPEEDS
def test_separation_is_reported_as_such(speed, tmp_path):
    with pytest.raises(derive.NotEstablished, match=r"separation: the likelihood rises for ever as fc rises\n"):
        derive.predict_groups(EXACT_FITS / "separated.json", fit=True, **speed)
    counts = made_up(tmp_path, [[0, 3, 1], [0, 9, 7]], "poisson", [0.1, 0.7, 0.7] * 2)
    with pytest.raises(derive.NotEstablished, match=r"separation: .* \(Intercept\) falls and x rises"):
        derive.predict_groups(counts, fit=True, **speed)


@pytest.mark.parametrize(
    ("groups", "model", "message"),
    [
        ([[1, 1, 1], [0, 0, 0]] * 2, {}, "still rose as the sd grew"),
        ([[2, 3, 2], [9, 8, 9]], {"family": "negative-binomial", "size": 2}, "still rose as the size grew"),
        ([[0.5], [2], [4]], {"family": "gaussian", "residual_sd": 1}, "may not determine"),
        ([[1, 0], [0, 1]], {"x": [2] * 4}, "redundant"),
    ],
)
@SPEEDS
def test_where_there_is_no_maximum(tmp_path, groups, model, message, speed):
    with pytest.raises(derive.NotEstablished, match=message):
        derive.predict_groups(made_up(tmp_path, groups, **model), fit=True, **speed)


def test_a_covariate_far_from_zero_that_is_called_sd(tmp_path):
    groups, x = [[1, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 0], [1, 1, 1, 1]], [0, 3, 1, 2] * 4
    near = derive.predict_groups(made_up(tmp_path, groups, x=x), fit=True).estimates
    path = made_up(tmp_path, groups, x=[each + 10**6 for each in x], names=("(Intercept)", "sd"))
    far = derive.predict_groups(path, fit=True).estimates
    assert (far["`sd`"], far["sd"]) == (near["x"], near["sd"])


def test_the_average_is_over_a_normal_law_of_the_parameters():
    path = FITS / "no_fixed_effect.json"
    result = derive.predict_groups(path, average=True, fast=True)
    sd, error = result.estimates["sd"], result.to_dict()["standard_errors"]["sd"]
    sds, moments = sd + error * np.arange(-19.5, 20) / 4, 0
    for each, weight in zip(sds, stats.norm.pdf(sds, sd, error) * error / 4, strict=True):
        heights = joint_densities(record_of(path), [each])
        moments += weight * np.array([heights @ (each * T) ** k for k in (1, 2)]) / heights.sum(axis=1)
    assert result["averaged_mean"] == pytest.approx(moments[0], rel=0.02)
    assert result["averaged_sd"] == pytest.approx(np.sqrt(moments[1] - moments[0] ** 2), rel=0.02)


def test_the_average_holds_the_intercepts_uncertainty(tmp_path):
    """With a large sd and small noise, an effect is its group's mean less the intercept, and shares that error."""
    path = made_up(tmp_path, [[k / 100 - 0.001, k / 100 + 0.001] for k in range(-200, 200)], "gaussian", residual_sd=1)
    result = derive.predict_groups(path, average=True, fast=True)
    assert result["averaged_sd"] == pytest.approx(np.full(400, np.arange(400).std() / 2000), rel=1e-3)
    assert set(result["averaged_status"]) == {"estimated"}


def test_the_command():
    path = EXACT_FITS / "binary.json"
    printed = json.loads(command("groups", path, "--fit", "--average", "--format", "json").out)
    assert printed == derive.predict_groups(path, average=True, nagq=9).to_dict()
    exported, exact, error = (
        float(printed[key]["sd"]) for key in ("exported_estimates", "estimates", "standard_errors")
    )
    assert exported == record_of(path)["random"]["cholesky"][0][0]
    assert printed["differences_in_standard_errors"]["sd"] == pytest.approx((exported - exact) / error, abs=1e-3)
    text, table = command("groups", path, "--fit").out, command("groups", path, "--fit", "--format", "csv")
    for words in (
        printed["estimates"]["x"],
        "strict local maximum",
        "Profile interval",
        f"sd {printed['held_at']['sd']}",
    ):
        assert words in text and words in table.err


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ((FITS / "correlated.json",), 2, "not for two"),
        ((FITS / "probit.json", "--explain", "g1"), 2, "cannot go with --fit"),
        ((FITS.parents[2] / "docs/data/clinics.csv", "--family", "binomial", "--sd", "1"), 2, "Export the fit"),
        ((FITS / "probit.json", "--seconds", "1e-9"), 3, "within the limit"),
    ],
)
def test_what_it_does_not_go_with(words, status, message):
    ran = command("groups", *words, "--fit")
    assert (ran.status, ran.out) == (status, "") and message in ran.err


def pairs(*outcomes):
    groups = [([Observation(fmpq(0), y) for y in pair], [[fmpq(1)] * 2]) for pair in outcomes]
    return MarginalLikelihood(response_family("binomial", "probit"), groups)


def test_a_level_point_that_is_no_maximum_is_not_proven():
    likelihood = pairs((1, 1), (0, 0), (1, 0))
    with working_precision(100):
        assert likelihood.maximum([0.01, 1.01]).estimates[1].contains(1)
        with pytest.raises(Undecided):  # a saddle
            likelihood.maximum([0.0, 0.0])


def test_one_row_against_a_direction_is_no_separation():
    assert pairs((1, 1), (1, 1)).separation([1.0]) == [1]
    assert pairs((1, 1), (1, 0)).separation([1.0]) is None


@pytest.mark.parametrize(
    "kind",
    [
        ("binomial", "logit"),
        ("binomial", "probit"),
        ("binomial", "cloglog"),
        ("poisson", "log"),
        ("negative-binomial", "log"),
    ],
)
def test_coarse_derivatives_hold_those_at_every_point_of_a_box(kind):
    family = response_family(*kind, fmpq(1))
    for seed in range(4):
        rng = random.Random(seed)
        rows = [
            Observation(fmpq(0), rng.randint(0, 1), u=fmpq(rng.randint(-9, 9), 5), weight=fmpq(3, 2)) for _ in range(2)
        ]
        group = DesignedGroup(rows, [[fmpq(rng.randint(-9, 9), 3) for _ in rows]])
        point = [rng.uniform(0.2, 2) for _ in range(2 + (kind[0] == "negative-binomial"))]
        with working_precision(120):
            fine = derivatives(family, group, list(map(arb, point)), 40)
            for bits, radius in ((-12, 0), (30, 1e-6)):
                coarse = derivatives(family, group, [arb(each + 0.99 * radius, radius) for each in point], bits)
                for wide, narrow in zip(coarse, fine, strict=True):
                    assert all(map(arb.is_finite, wide.entries())) and wide.contains(narrow.mid())
