import json

import numpy as np
import pytest
from click.testing import CliRunner
from draws.simulated import autoregressive, two_modes
from scipy import stats

from derive import InputError, parse, summarize_draws
from derive.cli.app import app
from derive.draws.against import compare, compare_pair
from derive.draws.dependence import Joint, Sampled
from derive.draws.matching import matched
from derive.draws.posterior import exact_posterior
from derive.draws.text import as_text
from derive.engine.session import Session

TWO_MODES = "theta ~ 0.65*Normal(-5, sd=1) + 0.35*Normal(1, sd=1)"
POSTERIOR = "p ~ Beta(1, 1); y ~ Binomial(20, p); observe y = 3; odds = p/(1 - p)"


def exact_posteriors(text, names):
    session = Session(model := parse(text), tails=True)
    return {name: exact_posterior(session, term) for name, term in matched(model, names, names).items()}


def through(law):
    return lambda *how: law.ppf(stats.norm.cdf(autoregressive(*how)))


def verdict(chains, model):
    return summarize_draws(chains, against=model, diagnostics=False).verdict


@pytest.mark.parametrize(
    ("model", "sampler"),
    [
        (TWO_MODES, two_modes),
        ("theta ~ Cauchy(0, 1)", through(stats.cauchy)),
        ("theta ~ Bernoulli(0.1)", lambda *how: autoregressive(*how) < stats.norm.ppf(0.1)),
    ],
)
def test_honest_autocorrelated_chains_fail_no_more_often_than_stated(model, sampler):
    exact, rng = exact_posteriors(model, ["theta"])["theta"], np.random.default_rng(1)
    found = [compare("theta", list(1.0 * sampler(rng, 4, 1000, 0.9)), exact, 0.05).verdict for _ in range(100)]
    assert found.count("fail") <= 5 and found.count("pass") >= 90


def test_the_exact_probabilities_are_scipys():
    exact = exact_posteriors(POSTERIOR, ["p", "odds", "y", "other"])
    assert list(exact) == ["p", "odds"]
    for name, law in (("p", stats.beta(4, 18)), ("odds", stats.betaprime(4, 18))):
        cuts, probabilities = np.transpose(exact[name].cuts)
        assert len(cuts) >= 9 and probabilities == pytest.approx(law.cdf(cuts), rel=1e-10)
        assert exact[name].moments == pytest.approx((law.mean(), law.std(), law.stats("s")))


def test_stuck_chains_fail_even_when_they_agree_with_each_other():
    rng = np.random.default_rng(2)
    stuck, honest = autoregressive(rng, 4, 1000, 0.5) - 5, two_modes(rng, 4, 1000, 0.5)
    result = summarize_draws(stuck, against=TWO_MODES)
    assert result["x"].diagnostics.rhat < 1.01 and result.verdict == "fail"
    assert verdict(honest, TWO_MODES) == "pass"
    assert verdict(np.vstack([honest[:3], stuck[:1]]), TWO_MODES) == "fail"
    assert verdict(np.vstack([stuck[:2], stuck[2:3] + 6]), TWO_MODES) == "fail"  # the right weights, pooled


def test_a_wrong_spread_fails_and_a_short_run_proves_nothing():
    draws = autoregressive(np.random.default_rng(3), 4, 2000, 0.5)
    assert (verdict(1.15 * draws, "x ~ Normal(0, 1)"), verdict(draws[:1, :50], "x ~ Normal(0, 1)")) == (
        "fail",
        "inconclusive",
    )


def test_atoms_that_were_printed_short_pass():
    draws = np.random.default_rng(4).choice([0.333333, 0.666667, 1], size=(2, 2000), p=[0.2, 0.3, 0.5])
    assert verdict(draws, "x ~ Atoms({1/3: 0.2, 2/3: 0.3, 1: 0.5})") == "pass"
    assert verdict(draws, "x ~ Atoms({1/3: 0.3, 2/3: 0.2, 1: 0.5})") == "fail"


def test_the_command(tmp_path):
    np.savez(tmp_path / "draws.npz", theta=np.random.default_rng(5).normal(size=(2, 1000, 2)))

    def run(model):
        (tmp_path / "model.txt").write_text(model)
        words = ["draws", tmp_path / "draws.npz", "--against", tmp_path / "model.txt", "--format", "json"]
        return CliRunner().invoke(app, list(map(str, words)))

    done = run("theta_0 ~ Normal(0, 1); theta_1 ~ Normal(1, 1)")
    assert done.exit_code == 1
    assert [each["against"]["verdict"] for each in json.loads(done.stdout).values()] == ["pass", "fail"]
    assert run("theta_0 ~ Normal(0, 1)").exit_code == 0
    assert isinstance(run("mu ~ Normal(0, 1)").exception, InputError)


def test_a_typeset_heading_names_its_variable():
    assert list(exact_posteriors("p₁ ~ Beta(1, 1); p₀ ~ Beta(2, 2)", ["p₁", "p0", "other"])) == ["p₁", "p0"]


FUNNEL = "v ~ Normal(0, sd=3); x[k] ~ Normal(0, sd=exp(v/2)) for k in 1:1"


def funnel(rng, rho):
    v = 3 * autoregressive(rng, 4, 1000, rho)
    return v, np.exp(v / 2) * autoregressive(rng, 4, 1000, rho)


def test_a_funnel_whose_coordinates_were_shuffled_fails_as_a_pair():
    v, x = funnel(rng := np.random.default_rng(6), 0)
    result = summarize_draws({"v": rng.permuted(v, axis=1), "x.1": x}, against=FUNNEL, diagnostics=False)
    assert [each.against.verdict for each in result.values()] == ["pass", "pass"]
    assert result.verdict == result.to_dict()["v"]["dependence"]["x.1"]["verdict"] == "fail"
    assert "v and x.1\n  Against their exact joint posterior: fail" in as_text(result)


def test_honest_autocorrelated_pairs_fail_no_more_often_than_stated():
    session, rng = Session(model := parse(FUNNEL), tails=True), np.random.default_rng(7)
    terms = {"v": model.names["v"], "x": model.names["x[1]"]}
    exact, joint, found = {name: exact_posterior(session, term) for name, term in terms.items()}, Joint(session), []
    for _ in range(60):
        pair = [
            Sampled(name, terms[name], exact[name], list(own))
            for name, own in zip(terms, funnel(rng, 0.9), strict=True)
        ]
        marginals = [compare(each.name, each.chains, each.exact, 0.05) for each in pair]
        found.append(compare_pair(joint.tallies(*pair), marginals, 1).verdict)
    assert found.count("fail") <= 3 and found.count("pass") >= 50


def test_a_wrong_correlation_fails():
    model, rng = "a ~ Normal(0, 1); b ~ Normal(0, 1); y ~ Normal(a + b, 1); observe y = 0", np.random.default_rng(8)
    for covariance, expected in ((-1, "pass"), (-0.5, "fail")):
        draws = rng.multivariate_normal([0, 0], np.array([[2, covariance], [covariance, 2]]) / 3, (4, 1000))
        assert verdict({"a": draws[..., 0], "b": draws[..., 1]}, model) == expected


@pytest.mark.parametrize(
    "headings",
    [
        ["b.1.1", "b.1.2", "b.2.1", "b.2.2"],
        ["b[1,1]", "b[1, 2]", "b[2][1]", "b.2.2."],
        ["b[0,0]", "b[0,1]", "b[1,0]", "b[1,1]"],
        ["b__0_0", "b__0_1", "b__1_0", "b__1_1"],
    ],
)
def test_an_element_is_matched_however_its_sampler_counts(headings):
    model = parse("b[i, j] ~ Normal(i, sd=j) for i in 1:2 for j in 1:2")
    assert [term.name for term in matched(model, headings, headings).values()] == [b.name for b in model.names["b"]]
    assert matched(model, headings[3:], headings)[headings[3]].name == "b[2, 2]"
