"""A report of two unknowns together."""

import numpy as np
import pytest
from engine.truth import command
from scipy import stats

import derive
from derive.reports.surface import surface_of

# The squares about the mean 5 sum to 30, so v is InverseGamma(2, scale=15), and mu is Normal(5, var=v/5) given v.
SAMPLE = "mu ~ Density(1); v ~ Density(1/v, lower=0); y ~ Normal(mu, var=v); observe y = [2, 3, 5, 6, 9]"
LINE = "x = [1, 2, 3, 4, 5, 6, 7, 8]; a ~ Density(1); b ~ Density(1); s ~ Density(1/s, lower=0)"
LINE += "; y[i] ~ Normal(a + b*x[i], sd=s) for i in 1:8; observe y = [1, 3, 2, 4, 6, 5, 8, 7]"


def heights(text, first, second, *marginals):
    model, intervals = derive.parse(text), [law.interval(0.9) for law in marginals]
    surface = surface_of(model, (model.names[first], model.names[second]), intervals, 0.9)
    return *np.meshgrid(surface.xs, surface.ys), surface.heights


def test_the_heights_are_the_joint_density():
    v, mu, found = heights(SAMPLE, "v", "mu", stats.invgamma(2, scale=15), stats.t(4, 5, np.sqrt(1.5)))
    assert np.allclose(found, stats.invgamma(2, scale=15).pdf(v) * stats.norm(5, np.sqrt(v / 5)).pdf(mu), rtol=1e-6)


def test_a_third_unknown_is_integrated_out():
    design, y = np.c_[np.ones(8), 1:9], [1, 3, 2, 4, 6, 5, 8, 7]
    centre, (squares,), *_ = np.linalg.lstsq(design, y)
    law = stats.multivariate_t(centre, squares / 6 * np.linalg.inv(design.T @ design), df=6)
    a, b, found = heights(LINE, "a", "b", *(stats.t(6, centre[k], np.sqrt(law.shape[k, k])) for k in (0, 1)))
    assert np.allclose(found, law.pdf(np.dstack([a, b])), atol=0.01 * found.max())


def test_two_cells_of_a_dirichlet():
    text = "p ~ Dirichlet([1, 1, 1]); y ~ Multinomial(9, p); observe y = [4, 2, 3]"
    p, q, found = heights(text, "p[1]", "p[2]", stats.beta(5, 7), stats.beta(3, 9))
    inside = p + q < 1
    assert np.allclose(found[inside], stats.dirichlet([5, 3, 4]).pdf([p[inside], q[inside], 1 - p[inside] - q[inside]]))
    assert not found[~inside].any()


def test_heights_that_disagree_with_the_verifier_are_not_drawn():
    model = derive.parse(SAMPLE)
    with pytest.raises(derive.NotEstablished, match="too sharp"):
        surface_of(model, (model.names["v"], model.names["mu"]), ((6, 40), (2, 8)), 0.9)


def test_the_three_centres_are_given_and_marked():
    found = derive.report(SAMPLE, "v", joint="mu")
    assert [float(each) for each in found.to_dict()["joint"]["joint_mode"]["value"]] == [4.286, 5]
    assert "peaks at (4.286, 5" in found.remarks[0]
    marks = {line.get_label().partition(" (")[0]: line.get_xydata().tolist() for line in found.figure().axes[0].lines}
    for name, point in {"Joint mode": (30 / 7, 5), "Marginal modes": (5, 5), "Mean": (15, 5)}.items():
        assert np.allclose(marks[name], [point])


def test_the_command_takes_elements_of_a_vector(tmp_path):
    text = "x ~ MultivariateNormal([1, 2], cov=[[4, 1], [1, 2]])"
    done = command("report", "-e", text, "--effect", "x[1]", "--joint", "x[2]", "--figure", tmp_path / "a.svg")
    assert done.status == 0
    assert "Marginal modes (1" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_pair_with_no_joint_density_still_has_its_numbers():
    found = derive.report("x ~ Normal(0, 1); k ~ Poisson(2)", "x", joint="k", seconds=5)
    assert float(found.to_dict()["joint"]["mean"]["value"]) == 2
    with pytest.raises(derive.NotEstablished, match="no formula was found"):
        found.figure()


@pytest.mark.parametrize(
    ("options", "says"),
    [({"joint": "v"}, "must differ"), ({"joint": "3"}, "mu, v, y"), ({"joint": "mu", "show_prior": True}, "not both")],
)
def test_a_pair_that_makes_no_sense_is_an_error(options, says):
    with pytest.raises(derive.InputError, match=says):
        derive.report(SAMPLE, "v", **options)
