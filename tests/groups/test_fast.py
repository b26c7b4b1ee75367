"""Doubles keep their promise, measured against the proven path."""

import random

import numpy as np
import pytest
from groups.reference import FAMILIES, as_data, random_rows

import derive


def compare(data, **options):
    fast, proven = (derive.predict_groups(data, **options, **speed) for speed in ({"fast": True}, {}))
    assert fast["group"] == proven["group"]
    for column in fast.request.columns:
        assert fast[column] == pytest.approx(np.array(proven[column], float), rel=1e-10, abs=1e-10), column
    for name, total in fast.log_likelihood.items():
        assert total == pytest.approx(float(proven.log_likelihood[name]), rel=1e-10, abs=1e-10)
    return fast


@pytest.mark.parametrize("sd", [0.001, 1, 30])
@pytest.mark.parametrize("name", FAMILIES)
def test_awkward_groups(name, sd):
    rng = random.Random(f"{name}{sd}")
    fast = compare(as_data([random_rows(name, rng) for _ in range(8)]), **FAMILIES[name], sd=sd, nagq=7)
    assert "estimated" in fast["status"]


@pytest.mark.parametrize("name", FAMILIES)
def test_what_is_given_on_request(name):
    rng = random.Random(name)
    data = as_data([random_rows(name, rng) for _ in range(4)])
    compare(data, **FAMILIES[name], sd=2, interval=0.99, p_positive=True, response=True)
    compare(data, **FAMILIES[name], sd=2, response_at=-1)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_many_groups_of_single_trials_in_any_order(link):
    rng = np.random.default_rng(1)
    data = {"group": rng.integers(0, 80, 1400), "y": rng.random(1400) < 0.3, "eta": rng.normal(size=1400)}
    assert set(compare(data, family="binomial", link=link, sd=1.5)["status"]) == {"estimated"}


def test_a_million_trials_that_all_but_surely_succeed():
    data = as_data([[(f"{6 + k / 7:.3f}", 10**6, 10**6)] * 8 for k in range(3)])
    assert set(compare(data, **FAMILIES["probit"], sd=0.2)["status"]) == {"estimated"}


def test_a_negative_binomial_that_is_nearly_poisson():
    data = as_data([[("1.1", 5, 1), ("0.2", 0, 1)]])
    assert compare(data, family="negative-binomial", size=250_000, sd=1)["status"] == ["estimated"]


def test_a_group_that_fails_the_check_is_proven():
    data = as_data([[("1", 3, 1)], [("20", 500_000_000, 1)]])
    assert compare(data, family="poisson", sd=1)["status"] == ["estimated", "proven"]


def test_a_value_beyond_doubles_is_refused():
    data = as_data([[("0", 1, 1)], [("800", 1, 1)]])
    result = derive.predict_groups(data, family="poisson", sd=0, response=True, fast=True)
    assert result.refused == [1] and "too large for a double" in result["status"][1]
    assert result["log_evidence"] == pytest.approx([-1, np.nan], nan_ok=True)
