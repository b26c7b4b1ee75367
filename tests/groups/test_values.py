"""Proven values, against mpmath and against what algebra settles."""

import random

import pytest
from flint import arb, fmpq
from groups.reference import FAMILIES, Group, as_data, inverse_link, mp, random_rows, rounds_to

import derive
from derive.groups.links import LINKS, response_family
from verify import Observation
from verify.groups.lone import enclose_lone
from verify.groups.values import Extras
from verify.precision import working_precision


def predict(name, sd, rows, **options):
    result = derive.predict_groups(as_data([rows]), **FAMILIES[name], sd=sd, **options)
    return {column: values[0] for column, values in result.items()} | result.log_likelihood


@pytest.mark.parametrize("sd", ["0.001", "1.5", "30"])
@pytest.mark.parametrize("name", FAMILIES)
def test_awkward_groups_have_the_digits_of_mpmath(name, sd):
    rows = random_rows(name, random.Random(name + sd))[:2]
    found = predict(name, sd, rows, digits=20)
    assert found["status"] == "proven"
    for column, value in Group(name, sd, rows).columns().items():
        assert rounds_to(found[column], value, 20), (column, rows)


@pytest.mark.parametrize("name", FAMILIES)
def test_what_is_given_on_request(name):
    most = 5 if FAMILIES[name]["family"] == "binomial" else 1
    rows = [("-0.7", 1, 1), ("0.4", 0, most)]
    found = predict(name, "1.2", rows, digits=20, interval="0.9", p_positive=True, response=True, nagq=[4])
    group = Group(name, "1.2", rows)

    def response(b):
        return sum(trials * inverse_link(name, eta + b) for eta, _, trials in group.rows) / (1 + most)

    expected = {"p_positive": group.above(0), "laplace": group.adaptive(1), "agq4": group.adaptive(4)}
    expected |= {"response_mean": group.expect(response), "response_plugin": response(group.expect(lambda b: b))}
    for column, value in expected.items():
        assert rounds_to(found[column], value, 20), column
    assert abs(group.above(mp.mpf(found["lower"])) - mp.mpf("0.95")) < 1e-19
    assert abs(group.above(mp.mpf(found["upper"])) - mp.mpf("0.05")) < 1e-19


@pytest.mark.parametrize(
    ("name", "sd", "row"),
    [
        ("logit", "30", ("0.3", 0, 19124)),  # 0 lies behind a wall, though near the mean
        ("poisson", "0.5", ("3", 0, 1)),
        ("cloglog", "30", ("2.3", 1, 1)),  # the likelihood is flat for hundreds of units
        ("cloglog", "0.05", ("0.2", 4, 4)),
    ],
)
def test_tails_keep_their_digits(name, sd, row):
    assert rounds_to(predict(name, sd, [row], p_positive=True)["p_positive"], Group(name, sd, [row]).above(0), 15)


def test_a_response_mean_under_a_wide_prior():
    # Times e^b, the likelihood of a count of 0 is e^-eta times that of a count of 1.
    none, one = (Group("poisson", "30", [("-1.2", y, 1)]).columns()["log_evidence"] for y in (0, 1))
    assert rounds_to(predict("poisson", 30, [("-1.2", 0, 1)], response=True)["response_mean"], mp.exp(one - none), 15)


@pytest.mark.parametrize("digits", [1, 50, 300, 1000])
def test_one_probit_success_has_a_closed_form(digits):
    found = predict("probit", "0.75", [("0", 1, 1)], digits=digits)
    with mp.workdps(digits + 10):
        mean = mp.mpf("0.45") * mp.sqrt(2 / mp.pi)  # sd²/√(1 + sd²) is 0.45
        assert rounds_to(found["mean"], mean, digits)
        assert rounds_to(found["sd"], mp.sqrt(mp.mpf("0.5625") - mean**2), digits)
        assert rounds_to(found["log_evidence"], -mp.log(2), digits)


@pytest.mark.parametrize(
    "family", [response_family(name, link, fmpq(1, 3)) for name in LINKS if name != "gaussian" for link in LINKS[name]]
)
def test_coarse_enclosures_hold_the_fine_ones(family):
    """With few bits the strip and tail bounds, not rounding, make the radius: a bound that is too small shows."""
    rng, extras = random.Random(5), Extras(response=True)
    for _ in range(25):
        trials = rng.choice([1, 6, 300]) if family.is_bounded else 1
        rows = [Observation(fmpq(rng.randint(-400, 400), 97), rng.randint(0, trials), trials) for _ in range(3)]
        variance = fmpq(rng.choice([1, 100, 2500]), 100)
        fine = enclose_lone(family, rows, variance, 120, extras)
        for bits in (2, 9, 30):
            for name, (ball, _) in enclose_lone(family, rows, variance, bits, extras).items():
                with working_precision(200):
                    assert not ball.is_finite() or ball.contains(fine[name].value), (name, rows, bits)
                    assert bits < 30 or ball.rad() < arb(1e-5) * (1 + abs(ball))


def test_zeros_are_exact():
    for name in ("logit", "probit"):
        found = predict(name, 2, [("0.3", 2, 3), ("-0.3", 1, 3)])
        assert (found["mode"], found["mean"]) == ("0", "0")
    skewed = predict("poisson", 1, [("0", 1, 1)])
    assert skewed["mode"] == "0"
    assert rounds_to(skewed["mean"], Group("poisson", 1, [("0", 1, 1)]).columns()["mean"], 15)


@pytest.mark.parametrize("options", [{}, {"fast": True}])
def test_a_singular_fit_and_a_group_without_trials(options):
    asked = {"interval": 0.95, "p_positive": True, "response": True, **options}
    found = predict("logit", 0, [("0", 1, 2)], **asked)
    assert [float(found[name]) for name in ("mode", "mean", "sd", "lower", "upper", "p_positive")] == [0] * 6
    assert float(found["log_evidence"]) == pytest.approx(float(-mp.log(2)), abs=1e-14)
    assert float(found["response_mean"]) == 0.5
    found = predict("logit", 2, [("0", 0, 0)], **asked)
    values = [float(found[name]) for name in ("mean", "sd", "log_evidence", "upper", "p_positive")]
    assert values == pytest.approx([0, 2, 0, 2 * 1.959963984540054, 0.5], abs=1e-10)


def test_ties_go_to_even():
    assert predict("poisson", 0, [("0", 0, 1)] * 25, digits=1)["log_evidence"] == "-2e1"
    rows = {"group": ["a"], "y": ["0.5"], "eta": [0]}
    assert derive.predict_groups(rows, family="gaussian", sd=1, residual_sd=1, digits=1)["mean"] == ["0.2"]


def test_the_mode_is_found_far_down_an_exponential():
    found = predict("poisson", 30, [("900", 0, 1)])
    assert rounds_to(found["mode"], -mp.lambertw(900 * mp.exp(900)), 15)


@pytest.mark.parametrize(("eta", "y"), [("13", 1), ("1000", 1), ("-1000", 0)])
def test_an_outcome_that_was_all_but_certain(eta, y):
    data = as_data([[(eta, y, 1)], [("0", 1, 1)]])
    found = derive.predict_groups(data, **FAMILIES["probit"], sd=0.75, digits=6)
    z = abs(mp.mpf(eta)) / mp.mpf("1.25")
    assert rounds_to(found["mean"][0], (2 * y - 1) * mp.mpf("0.45") * mp.npdf(z) / mp.ncdf(z), 6)
    assert rounds_to(found["log_evidence"][0], mp.log1p(-mp.ncdf(-z)), 6)


def test_cloglog_successes_far_to_the_right():
    data = as_data([[("9", 3, 3), ("40", 1, 1)], [("0", 1, 1)]])
    found, failure = (
        derive.predict_groups(data, **FAMILIES["cloglog"], sd="2e-5"),
        Group("cloglog", "2e-5", [("9", 0, 1)]),
    )
    chance = 3 * mp.exp(failure.columns()["log_evidence"])
    assert rounds_to(found["log_evidence"][0], -chance, 15)
    assert rounds_to(found["mean"][0], -chance * failure.columns()["mean"], 15)
    assert found["laplace_sd"][0] == "0.0000200000000000000"


def test_a_response_mean_that_is_next_to_zero():
    found = predict("probit", "0.75", [("-1000", 0, 1)], response=True, digits=6)
    assert rounds_to(found["response_mean"], mp.ncdf(-800), 6)


def test_a_count_of_zero_that_was_all_but_certain():
    found = predict("poisson", 2, [("-1000", 0, 1)])
    assert rounds_to(found["log_evidence"], -mp.exp(-998), 15) and rounds_to(found["mean"], -4 * mp.exp(-998), 15)


def test_what_cannot_be_rounded_is_refused():
    # The log evidence is 0 less a tiny number, and a fractional size is outside Bonferroni's inequalities.
    refused = predict("negative-binomial", "0.01", [("-1000", 0, 1)])
    assert refused["mean"] is None and "log_evidence: it is too near 0" in refused["status"]
    assert predict("negative-binomial", "0.01", [("-1000", 0, 1)], fast=True)["mean"] == pytest.approx(0, abs=1e-10)
