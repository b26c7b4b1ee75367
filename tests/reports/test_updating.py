"""The figure of prior, likelihood and posterior."""

import numpy as np
import pytest
from engine.truth import command
from scipy import stats

import derive

COIN = "p ~ Beta(2, 3); y ~ Binomial(20, p); observe y = 7"


def test_each_panel_has_its_own_prior_and_posterior_and_all_have_one_likelihood():
    found = derive.report(COIN, "p", prior="Beta(8, 2)")
    for update, (a, b) in zip(found.updates, [(2, 3), (8, 2)], strict=True):
        assert np.allclose(update.prior, stats.beta(a, b).pdf(update.xs), rtol=1e-3)
        assert np.allclose(update.posterior, stats.beta(a + 7, b + 13).pdf(update.xs), rtol=1e-3)
        shape = stats.binom(20, update.xs).pmf(7)
        assert np.allclose(update.likelihood, shape * max(update.posterior) / shape.max(), rtol=1e-3)
    assert [axes.get_title() for axes in found.figure().axes] == ["The model's prior", "Beta(8, 2)"]


def test_the_command_draws_it(tmp_path):
    assert command("report", "-e", COIN, "--effect", "p", "--show-prior", "--figure", tmp_path / "a.svg").status == 0
    assert "Likelihood, scaled" in (tmp_path / "a.svg").read_text("utf-8")
    assert command("report", "-e", COIN, "--effect", "p", "--show-prior").status == 2


@pytest.mark.parametrize(
    ("model", "prior", "says"),
    [
        ("p ~ Beta(2, 3)", (), "nothing is observed"),
        ("p ~ Density(1); y ~ Normal(p, 1); observe y = 1", (), "the prior cannot be drawn"),
        (COIN, "0.5", "a distribution is needed"),
        (COIN, "Point(0.5)", "no atoms"),
    ],
)
def test_what_cannot_be_drawn_is_an_error(model, prior, says):
    with pytest.raises(derive.InputError, match=says):
        derive.report(model, "p", show_prior=True, prior=prior)
