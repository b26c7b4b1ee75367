import json
import statistics
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner
from draws.simulated import autoregressive, two_modes
from hypothesis import given
from hypothesis import strategies as st

from derive.cli.app import app
from derive.draws.summary import summarize_draws
from derive.draws.text import as_text
from derive.errors import InputError

FOUR_ATOMS = np.repeat([-4, -1, 3, 5], [10, 40, 35, 15])


def test_four_atoms_have_a_set_of_medians_and_a_wider_interval_than_asked_for():
    x = summarize_draws(FOUR_ATOMS, level=0.8, thresholds=[-1])["x"]
    assert (x.draws, x.median, x.medians, x.interval, x.mass_inside) == (100, -1, (-1, 3), (-4, 5), 1)
    assert x.mean == pytest.approx(1)
    (threshold,) = x.thresholds
    assert (threshold.below.probability, threshold.at, threshold.above.probability) == (0.1, 0.4, 0.5)
    assert [mode.location for mode in x.modes] == [-1]


def test_a_probability_is_the_decimal_that_was_typed():
    x = summarize_draws(np.arange(1, 101), quantiles=[0.07, 0, 1], level=0.86, diagnostics=False)["x"]
    assert (x.quantiles, x.interval) == ({"0.07": 7, "0": 1, "1": 100}, (7, 93))


@given(st.lists(st.integers(-5, 5) | st.floats(-1e300, 1e300), min_size=2, max_size=60), st.integers(1, 99))
def test_summaries_meet_their_definitions(values, percent):
    values = [float(value) for value in values]
    result = summarize_draws(values, quantiles=[percent / 100], diagnostics=False)
    x, n = result["x"], len(values)
    reached = [v for v in values if Fraction(sum(w <= v for w in values), n) >= Fraction(percent, 100)]
    assert list(x.quantiles.values()) == [min(reached)]
    medians = [v for v in values if min(sum(w <= v for w in values), sum(w >= v for w in values)) >= n / 2]
    assert x.medians == (min(medians), max(medians))
    assert x.mass_inside == sum(x.interval[0] <= v <= x.interval[1] for v in values) / n
    assert x.mean == pytest.approx(statistics.mean(values), abs=1e-14 * max(map(abs, values)) + 1e-320)
    assert x.sd == pytest.approx(statistics.stdev(values), rel=1e-12, abs=1e-320)
    assert "not proven facts" in as_text(result)


@pytest.mark.parametrize("values", [[0.1], [0.1] * 50])
def test_a_constant_has_no_diagnostics(values):
    record = summarize_draws(values).to_dict()["x"]
    assert (record["mean"], record["interval"], record["rhat"]) == (0.1, [0.1, 0.1], None)


@pytest.mark.parametrize("scale", [1, 1e-30])
def test_diagnostics_match_the_theory_of_an_autoregression(scale):
    d = summarize_draws(scale * autoregressive(np.random.default_rng(1), 4, 20_000, 0.8))["x"].diagnostics
    assert d.ess_bulk == pytest.approx(80_000 / 9, rel=0.1)
    assert d.mcse_mean / scale == pytest.approx((9 / 80_000) ** 0.5, rel=0.1)
    assert d.rhat == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    ("sample", "peaks"),
    [
        (lambda r: r.standard_cauchy(4000), [0]),
        (lambda r: r.exponential(size=4000), [0]),
        (lambda r: r.normal(size=40_000).round(1), [0]),
        (lambda r: np.repeat(r.normal(size=2000), r.geometric(0.2, 2000)), [0]),
        (lambda r: r.choice([0, 2, 1000], 4000) + r.normal(0, 0.1, 4000), [0, 2, 1000]),
        (lambda r: r.normal(3, 1, 4000) * (r.random(4000) < 0.7), [0, 3]),
        (lambda r: r.poisson(r.choice([0.3, 8.5], 40_000)), [0, 8]),
    ],
    ids=["heavy tails", "boundary", "rounded", "rejections", "far apart", "spike and slab", "counts"],
)
def test_apparent_modes(sample, peaks):
    x = summarize_draws(sample(np.random.default_rng(2)), diagnostics=False)["x"]
    assert [mode.location for mode in x.modes] == pytest.approx(peaks, abs=0.3)


def test_modes_and_tails_are_stable_only_if_every_chain_visits_them():
    rng = np.random.default_rng(3)
    chains = two_modes(rng, 4, 2000, 0.7)
    x = summarize_draws(chains, thresholds=[0])["x"]
    assert [mode.mass.probability for mode in x.modes] == pytest.approx([0.65, 0.35], abs=0.04)
    assert {s.stability for s in (x.mass_above, x.thresholds[0].above, x.modes[0].mass, x.modes[1].mass)} == {"stable"}
    chains[2] = rng.normal(-5, 1, 2000)
    x = summarize_draws(chains, thresholds=[0])["x"]
    assert {s.stability for s in (x.thresholds[0].above, x.modes[0].mass, x.modes[1].mass)} == {"unstable"}
    assert x.thresholds[0].above.by_chain[2] == 0


@pytest.mark.parametrize("option", [{"level": 95}, {"quantiles": [-1]}, {"false_alarm": 0}, {"thresholds": [np.nan]}])
def test_bad_options_are_refused(option):
    with pytest.raises(InputError, match="must"):
        summarize_draws(FOUR_ATOMS, **option)


def test_json_is_keyed_by_variable(tmp_path):
    (tmp_path / "d.csv").write_text("chain,a,b\n1,1,10\n1,2,20\n2,3,30\n2,4,40\n")
    records = json.loads(CliRunner().invoke(app, ["draws", str(tmp_path / "d.csv"), "--format", "json"]).stdout)
    assert list(records) == ["a", "b"]
    assert [records["b"][key] for key in ("draws", "mean", "median", "interval")] == [4, 25, 20, [10, 40]]


@pytest.mark.parametrize("size", [400, 401])
@pytest.mark.parametrize("change", ["location", "scale"])
def test_a_lone_chain_is_split_once(size, change):
    """By the definition in Vehtari et al. (2021). The drift is between quarters, which a second split would see."""
    drift = np.resize(np.repeat([0, 1, 0, 1.5], 100), size)
    noise = np.random.default_rng(0).normal(size=size)
    chain = noise + drift if change == "location" else noise * (1 + 3 * drift)
    kept = [*chain[:200], *chain[-200:]]

    def rhat(values):
        ranks = [sum(other < value for other in values) + (values.count(value) + 1) / 2 for value in values]
        z = [statistics.NormalDist().inv_cdf((rank - 3 / 8) / (400 + 1 / 4)) for rank in ranks]
        within = (statistics.variance(z[:200]) + statistics.variance(z[200:])) / 2
        return (199 / 200 + statistics.variance([statistics.mean(z[:200]), statistics.mean(z[200:])]) / within) ** 0.5

    middle = statistics.median(kept)
    expected = max(rhat(kept), rhat([abs(value - middle) for value in kept]))
    assert summarize_draws(chain)["x"].diagnostics.rhat == pytest.approx(expected, rel=1e-12)
