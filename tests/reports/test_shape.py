"""A report's numbers against SciPy, its remarks against the shapes that should bring them, and its curve."""

import numpy as np
import pytest
from scipy import stats

import derive

TWO = "x ~ 0.65*Normal(-5, sd=1) + 0.35*Normal(1, sd=1)"
ATOMS = "x ~ Atoms({-4: 0.10, -1: 0.40, 3: 0.35, 5: 0.15})"
SLAB = "x ~ 0.3*Point(0) + 0.7*Normal(1, sd=2)"


def chances(report):
    return {each["meaning"]: each["value"] for each in report.to_dict()["probabilities"]}


def test_a_lognormal_ratio():
    report = derive.report(
        "t ~ Normal(-0.2, sd=0.18)", "exp(t)", benefit="below", scale="ratio", threshold=0.7, digits=9
    )
    record, law = report.to_dict(), stats.lognorm(0.18, scale=np.exp(-0.2))
    expected = {"mean": law.mean(), "sd": law.std(), "median": law.median(), "interval": law.interval(0.95)}
    for name, value in (expected | {"modes": [np.exp(-0.2 - 0.18**2)]}).items():
        assert np.array(record[name]["value"], float) == pytest.approx(value, rel=5e-9)
        assert record[name]["status"] == "proven"
    low, high = map(float, record["hpd"]["value"][0])
    assert (law.cdf(high) - law.cdf(low), law.pdf(low)) == pytest.approx((0.95, law.pdf(high)), rel=1e-7)
    wanted = {"benefit": law.cdf(1), "important benefit": law.cdf(0.7), "harm": law.sf(1)}
    assert {key: float(value) for key, value in chances(report).items()} == pytest.approx(wanted, rel=5e-9)
    assert "mapped back, it would be [{:#.9g}, {:#.9g}]".format(*law.interval(0.95)) in " ".join(report.remarks)


def test_benefit_follows_the_stated_direction_and_atoms_count_at_a_threshold():
    below = derive.report(ATOMS, "x", benefit="below", null=-1, threshold=[-4, 5])
    assert chances(below) == {
        "benefit": "0.1",
        "important benefit": "0.1",
        "no effect": "0.4",
        "harm": "0.5",
        "important harm": "0.15",
    }
    assert chances(derive.report(ATOMS, "x", benefit="above", null=-1, threshold=3))["important benefit"] == "0.5"


def test_nothing_is_guessed():
    assert list(chances(derive.report(TWO, "x", null=0))) == [None]
    unstated = derive.report(TWO, "x", benefit="below")
    assert not chances(unstated) and "null was not stated" in unstated.remarks[-1]
    with pytest.raises(derive.InputError, match="not a ratio"):
        derive.report(TWO, "x", scale="ratio")


REMARKS = ["skewed to the right", "skewed to the left", "agree", "trough", "spans a gap", "Atoms", "not unique"]
REMARKS += ["depends on the scale", "mean does not exist", "is infinite", "both atoms and a density"]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("x ~ Normal(0.6, var=0.25)", ["agree", "depends on the scale"]),
        ("x ~ Gamma(3, rate=1)", ["skewed to the right", "depends on the scale"]),
        ("x ~ Beta(8, 2)", ["skewed to the left", "depends on the scale"]),
        (TWO, ["trough", "spans a gap", "depends on the scale"]),
        ("x ~ 0.5*Normal(-1.2, sd=1) + 0.5*Normal(1.2, sd=1)", ["depends on the scale"]),
        (ATOMS, ["skewed to the left", "Atoms", "not unique"]),
        ("x ~ Poisson(2.5)", ["skewed to the right", "Atoms"]),
        ("x ~ Cauchy(3, 1)", ["depends on the scale", "mean does not exist"]),
        ("x ~ InverseGamma(0.8, scale=1)", ["skewed to the right", "depends on the scale", "is infinite"]),
        (SLAB, ["skewed to the right", "both atoms and a density"]),
        (
            "x ~ 0.2*Point(9) + 0.4*Normal(-6, sd=1) + 0.4*Normal(4, sd=1)",
            ["skewed to the left", "trough", "spans a gap", "Atoms", "both atoms and a density"],
        ),
    ],
)
def test_each_remark_comes_with_its_shape_alone(model, expected):
    said = " ".join(derive.report(model, "x").remarks)
    assert [remark for remark in REMARKS if remark in said] == expected


def test_shares_and_the_real_mass():
    record = derive.report(TWO, "x").to_dict()
    assert record["modes"]["value"] == ["-5.000", "1.000"] and len(record["hpd"]["value"]) == 2
    assert [round(float(share), 2) for share in record["modes"]["shares"]] == [0.65, 0.35]
    assert derive.report(ATOMS, "x").to_dict()["interval"]["mass"] == {"inside": "1", "below": "0", "above": "0"}


def test_a_narrow_posterior_gets_the_digits_that_tell_its_ends_apart():
    low, high = map(float, derive.report("x ~ Normal(1e6, sd=0.001)", "x").to_dict()["interval"]["value"])
    assert high - low == pytest.approx(2 * 0.00196, rel=0.01)


@pytest.mark.parametrize(
    ("model", "effect", "where", "height", "area"),
    [
        ("x ~ 0.99*Normal(0, 1) + 0.01*Normal(1.2345, sd=1e-6)", "x", 1.2345, 3989, 1),
        ("x ~ 0.9999*Normal(0, 1) + 0.0001*Normal(9, sd=1e-5)", "x", 9, 3.989, 1),
        ("x ~ 0.3*Point(0) + 0.69*Normal(1, sd=2) + 0.01*Normal(3.3, sd=1e-4)", "x", 3.3, 39.89, 0.7),
        ("a ~ 0.95*Normal(0, 1) + 0.05*Normal(2.1, sd=0.001); b ~ Uniform(0, 0.002)", "a + b", 2.101, 17.07, 1),
    ],
)
def test_the_figure_does_not_miss_a_narrow_peak(model, effect, where, height, area):
    report = derive.report(model, effect)
    xs, ys = np.array(report.profile.curve).T
    assert (xs[ys.argmax()], ys.max()) == pytest.approx((where, height), rel=0.01)
    assert np.trapezoid(ys, xs) == pytest.approx(area, abs=0.005)
    axes = report.figure().axes[0]
    line = axes.lines[0]
    assert axes.get_xlim()[0] < where < axes.get_xlim()[1]
    assert line.get_xdata()[np.argmax(line.get_ydata())] == pytest.approx(where, abs=0.01)


def test_atoms_are_drawn_with_their_masses():
    assert derive.report(SLAB, "x").profile.atoms == [(0, pytest.approx(0.3))]
    censored = derive.report("z ~ Normal(0.3, sd=1)", "max(z, 0)").profile
    assert censored.atoms == [(0, pytest.approx(stats.norm.cdf(-0.3)))]
    counts, masses = np.array(derive.report("x ~ Binomial(20, 0.3)", "x").profile.atoms).T
    assert masses == pytest.approx(stats.binom.pmf(counts, 20, 0.3)) and masses.sum() > 0.999


def test_atoms_that_crowd_towards_a_limit():
    atoms = derive.report("k ~ Poisson(3)", "1/(1 + k)").profile.atoms
    assert atoms[-1] == (1, pytest.approx(np.exp(-3))) and sum(mass for _, mass in atoms) > 0.999


def test_without_a_density_the_curve_averages_probabilities_over_bins():
    profile = derive.report("a ~ Uniform(0, 1); b ~ Uniform(0, 1)", "abs(a*b - 1)").profile
    assert profile.binned and profile.height(0.3) == pytest.approx(-np.log(0.7), abs=0.03)


def test_a_ratio_of_two_arms():
    report = derive.report(
        "a ~ Gamma(9, rate=1); b ~ Gamma(12, rate=1)", "a/b", benefit="below", scale="ratio", digits=3
    )
    record = report.to_dict()
    assert record["modes"]["value"] == [f"{8 / 13:.3f}"] and record["modes"]["status"] == "proven"
    assert chances(report)["benefit"] == f"{stats.betaprime.cdf(1, 9, 12):.3f}"


def test_typed_objects():
    model = derive.Model()
    x = model.random("x", derive.Normal(1, sd=2))
    assert chances(derive.report(model, 2 * x, benefit="above", null=2))["benefit"].startswith("0.5")
