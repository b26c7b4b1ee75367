import json

import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

from derive import InputError, grade_distribution, tabulate
from derive.cli.app import app
from derive.grading.distributions import catalogue, methods

# SciPy's own examples of each distribution's shapes, but for those outside the ranges that are searched.
SHAPES = {name: shapes for name, shapes in [*distdiscrete, *distcont][::-1] if isinstance(name, str)}
SHAPES |= {"kappa4": (0.3, 0.2), "genhyperbolic": (0.5, 1.5, -0.5)}


def test_most_of_scipy_is_covered():
    assert len(catalogue()) >= 110


@pytest.mark.parametrize("name", [name for name in catalogue() if hasattr(stats, name)])
def test_each_model_agrees_with_scipy_at_an_ordinary_point(name):
    distribution, shapes = getattr(stats, name), SHAPES[name]
    cdf = dict(methods(distribution))["cdf"]
    assert list(cdf.ranges)[1:] == (distribution.shapes or "").replace(",", " ").split()
    x = 3.0 if name == "studentized_range" else float(f"{distribution.ppf(0.37, *shapes):.3g}")
    row = {free: [float(value)] for free, value in zip(cdf.ranges, (x, *shapes), strict=True)}
    table = tabulate(cdf.model, row, digits=8, seconds=30, jobs=1)
    assert table["status"] == ["proven"]
    assert float(table.rows[0][0].value) == pytest.approx(distribution.cdf(x, *shapes), rel=1e-6)


def test_a_planted_fault_is_found_in_its_method_alone():
    class Careless(type(stats.expon)):
        def _sf(self, x):
            return 1 - self._cdf(x)

    result = grade_distribution(Careless(a=0, name="expon"), points=30, jobs=1)
    assert "sf" in result.failures and not {"pdf", "cdf", "ppf", "mean", "entropy"} & set(result.failures)
    assert result["sf"].findings[0].test.startswith("assert scipy.stats.expon.sf(x=")
    assert result["kurtosis"].rows[0].reference.rstrip("0.") == "6"


def test_the_command():
    ran = CliRunner().invoke(
        app, ["grade", "--scipy", "bernoulli", "--budget", "0.5", "--jobs", "1", "--format", "json"]
    )
    record = json.loads(ran.stdout)
    assert (record["distribution"], len(record["methods"])) == ("bernoulli", 13)
    assert (ran.exit_code == 0) == record["passed"]


@pytest.mark.parametrize(
    ("given", "message"), [("ntc", "Near it are: nct"), ("levy_stable", "no model"), (stats.t(3), "without parameters")]
)
def test_what_is_not_a_known_family_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        grade_distribution(given)


def test_the_logarithm_of_a_near_certainty_whose_complement_the_planner_gives_up():
    table = tabulate("v ~ NoncentralT(df, nc); log(P(v <= x)); P(v > x)", grid={"x": 64, "df": 64, "nc": -1}, digits=8)
    logarithm, rest = table.rows[0]
    assert logarithm.value == f"-{rest.value}"


def test_shapes_that_leave_no_support_are_refused():
    model = dict(methods(stats.nchypergeom_fisher))["mean"].model
    table = tabulate(model, grid={"M": 3, "n": 5, "N": 4, "odds": 2})
    assert table.rows[0][0].invalid
