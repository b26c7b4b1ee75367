import csv
import io
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import special, stats

from derive import InputError, NotEstablished, assert_accurate, grade
from derive.cli.app import app
from derive.grading.accuracy import Tolerance, score

TAIL = "v ~ Normal(0, 1); P(v > x)"
GAMMA, SHAPES = "v ~ Gamma(a, rate=r); ", {"a": [1.5, 2, 7], "r": [0.5, 3]}
NORMAL, SPREADS = "v ~ Normal(m, var=t); ", {"m": [-1, 0.5, 2], "t": [0.3, 4]}
COUNTS = {"k": [0, 2, 5], "m": [0.5, 2, 9]}
DIE = "v ~ Atoms({1: 1/4, 2: 1/4, 4: 1/4, 9: 1/4}); quantile(v, p)"
LEVELS = {"p": [0.1, 0.25, 0.4, 0.5, 0.75, 0.9]}
LIKELIHOOD = "y ~ Poisson(m); observe y = k; log(evidence())"


@pytest.mark.parametrize(
    ("value", "reference", "outcome", "ulps"),
    [
        (1 + 3 * 2.0**-52, "1", "ok", 3),
        (1.001, "1", "inaccurate", 0.001 * 2**52),
        (0.0, "1e-300", "underflow", 1e-300 / math.ulp(1e-300)),
        (0.0, "1e-200000000000000000000000", "out of range", 0),
        (math.inf, "1e400", "out of range", None),
        (math.inf, "1e300", "overflow", math.inf),
        (math.nan, "1", "nan", math.inf),
        (math.nan, "undefined", "ok", 0),
        (1e-20, "0", "inaccurate", 1e-20 / math.ulp(0)),
        (3.0, "inf", "inaccurate", math.inf),
    ],
)
def test_scores(value, reference, outcome, ulps):
    found = score(value, reference, Tolerance())
    assert (found.outcome, found.ulps) == (outcome, pytest.approx(ulps))


def test_the_reference_is_for_the_double_that_the_function_received():
    def less_one(x):
        return x - 1

    grid = {"x": "1.000000000001"}
    assert grade("x - 1", less_one, grid=grid).rows[0].score.ulps < 1e-6
    assert grade("x - 1", less_one, grid=grid, doubles=False).rows[0].score.digits == pytest.approx(4.05, abs=0.01)


@pytest.mark.parametrize(
    ("model", "grid", "candidate", "slip"),
    [
        (GAMMA + "mean(v)", SHAPES, lambda a, r: (a - 1) / r, "mode for mean"),
        (GAMMA + "mean(v)", SHAPES, lambda a, r: a * r, "scale for rate"),
        ("v ~ Weibull(a, scale=r); P(v > 1)", SHAPES, lambda a, r: math.exp(-(r**a)), "rate for scale"),
        (GAMMA + "var(v)", SHAPES, lambda a, r: a**0.5 / r, "sd for variance"),
        (NORMAL + "P(v < 1)", SPREADS, lambda m, t: stats.norm.cdf(1, m, t), "sd for variance"),
        (NORMAL + "P(v < 1)", SPREADS, lambda m, t: stats.norm.sf(1, m, t**0.5), "the other tail"),
        (GAMMA + "quantile(v, 0.1)", SHAPES, lambda a, r: stats.gamma.isf(0.1, a) / r, "the other tail"),
        ("v ~ Poisson(m); P(v >= k)", COUNTS, lambda k, m: stats.poisson.sf(k, m), "the boundary on the wrong side"),
        (LIKELIHOOD, COUNTS, lambda k, m: k * math.log(m) - m, "leaves out -log(k!)"),
        (NORMAL + "log(pdf(v, 1))", SPREADS, lambda m, t: -((1 - m) ** 2 / t + math.log(t)) / 2, "out -log(2π)/2"),
        (DIE, LEVELS, lambda p: np.quantile([1, 2, 4, 9], p), "'linear' quantile"),
        (DIE, LEVELS, lambda p: np.quantile([1, 2, 4, 9], p, method="hazen"), "'hazen' quantile"),
        (DIE, LEVELS, lambda p: np.quantile([1, 2, 4, 9], p, method="averaged_inverted_cdf"), "the midpoint"),
        (DIE, LEVELS, lambda p: [1, 2, 4, 9][int(4 * p)], "the upper quantile"),
        ("v ~ Atoms({0: p, 1: 0.1, 2: 0.9 - p}); mode(v)", {"p": [0.5, 0.6, 0.7]}, lambda p: 2, "a lesser peak"),
        (TAIL, {"x": "0:10"}, lambda x: 1 - special.ndtr(x), "cancellation"),
    ],
)
def test_a_slip_is_named(model, grid, candidate, slip):
    result = grade(model, candidate, grid=grid)
    assert not result and [slip in f"{each.name}: {each.explanation}" for each in result.slips] == [True]


def test_no_slip_is_named_that_does_not_fit():
    assert grade(GAMMA + "mean(v)", lambda a, r: (a - 0.9) / r, grid=SHAPES).slips == ()
    assert grade(GAMMA + "mean(v)", lambda a, r: (a - 1) / r if a < 5 else a, grid=SHAPES).slips == ()
    assert grade(LIKELIHOOD, lambda k, m: k * math.log(m) - m * (1 + k / 7), grid=COUNTS).slips == ()


def test_failures_are_counted_and_placed():
    def tail(x):
        if x == 30:
            raise ZeroDivisionError("too far")
        return math.nan if x == 25 else 0.0 if x >= 20 else special.ndtr(-x)

    result = grade(TAIL, tail, grid={"x": "0:45:5"})
    assert result.outcomes == {"ok": 4, "underflow": 2, "nan": 1, "raised": 1, "out of range": 2}
    assert "ZeroDivisionError: too far" in repr(result)
    assert grade(TAIL, tail, grid={"x": "0:35:5"}).region.condition == "x >= 20"


def test_arguments_go_by_name_or_else_in_the_order_of_the_columns():
    model, grid = "v ~ Beta(a, b); P(v < x)", {"a": [2, 3], "b": 0.5, "x": 0.3}
    assert grade(model, lambda x, b, a: stats.beta.cdf(x, a, b), grid=grid)
    assert grade(model, special.betainc, grid=grid)
    with pytest.raises(InputError, match=r"takes \(x\), but the model's free names are \(a, b, x\)"):
        grade(model, lambda x: x, grid=grid)


@pytest.mark.parametrize(
    ("model", "function", "grid", "called"),
    [
        ("v ~ StudentT(df); P(v > x)", stats.t.sf, {"df": [3, 7], "x": 2}, "sf"),
        ("v ~ Normal(0, sd=scale); P(v > x)", stats.norm.sf, {"scale": [3, 7], "x": 2}, "sf"),
        ("v ~ StudentT(nu); P(v > x)", stats.t.sf, {"nu": [3, 7], "x": 2}, "sf(x, nu)"),
        ("v ~ Exponential(rate=r); P(v > x)", lambda x, k: math.exp(-k * x), {"r": [3, 7], "x": 2}, "lambda(x, r)"),
    ],
)
def test_a_parameter_gets_the_column_of_its_name_even_if_others_have_none(model, function, grid, called):
    result = grade(model, function, grid=grid)
    assert result.passed and result.candidate == called


def test_a_near_miss_is_told_the_tolerance_that_passes():
    def near(x):
        return stats.norm.sf(x) * (1 + 3e-8)

    assert "an rtol of 1e-7 passes" in repr(grade(TAIL, near, grid={"x": "0:3"}))
    assert grade(TAIL, near, grid={"x": "0:3"}, rtol=1e-7)


def test_the_assertion_passes_fails_and_does_not_pass_without_a_reference():
    assert_accurate(TAIL, stats.norm.sf, grid={"x": "-5:5"}, rtol=1e-13)
    with pytest.raises(AssertionError, match="the other tail"):
        assert_accurate(TAIL, stats.norm.cdf, grid={"x": "-5:5"})
    with pytest.raises(NotEstablished, match="must be positive"):
        assert_accurate(GAMMA + "mean(v)", lambda a, r: a / r, grid={"a": [1, -1], "r": 1})


def test_the_command(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("a,r,mean(v),theirs\n2,4,0.5,0.25\n3,2,1.5,1\n5,1,5.00001,NA\n")

    def run(*words):
        return CliRunner().invoke(app, ["grade", "-e", GAMMA + "sd(v); mean(v)", "--inputs", str(path), *words])

    assert [run("--column", "mean(v)", "--rtol", rtol).exit_code for rtol in ("1e-5", "1e-6")] == [0, 1]
    assert "which question theirs answers" in str(run("--column", "theirs").exception)
    words = ["--column", "theirs", "--question", "mean(v)"]
    record = json.loads(run(*words, "--format", "json", "--plot", str(tmp_path / "plot.png")).stdout)
    assert (record["outcomes"], record["slips"][0]["name"]) == ({"inaccurate": 2, "nan": 1}, "mode for mean")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader(io.StringIO(run(*words, "--format", "csv").stdout)))
    assert [row["relative_error"] for row in rows] == ["0.5", "0.3333", "inf"]
    assert "would replace" in str(run(*words, "-o", str(path)).exception)


@pytest.mark.parametrize("grid", ["0:38:0.25", "37.75,38,38.25", "0,1,2,38"])
def test_plain_underflow_is_no_slip(grid):
    result = grade(TAIL, lambda x: stats.norm.sf(x) * (x < 37.6), grid={"x": grid})
    assert result.outcomes["underflow"] and not result.slips


def test_a_row_that_passes_refutes_a_slip():
    def tail(x):
        return stats.norm.sf(x) if x == 30 else 1 - stats.norm.cdf(x)

    assert [slip.name for slip in grade(TAIL, tail, grid={"x": "0:29"}).slips] == ["cancellation"]
    assert not grade(TAIL, tail, grid={"x": "0:30"}).slips
    assert not grade("x", lambda x: x if x == 30 else -x, grid={"x": "1:30"}).slips


def test_a_bound_far_outside_the_doubles_is_a_reference():
    result = grade("erfc(x)", math.erfc, grid={"x": [1e200]})
    assert result.passed and result.rows[0].reference == "within 1e-400 of 0"
    assert grade("erfc(x)", lambda x: 1e-300, grid={"x": [1e200]}).failures
    assert grade(TAIL, stats.norm.sf, grid={"x": [1e10, 1e300]}, seconds=5).passed


def test_an_interrupted_grade_keeps_its_rows(tmp_path, ctrl_c_at_three):
    with pytest.raises(KeyboardInterrupt) as stop:
        grade(TAIL, stats.norm.sf, grid={"x": "1:5"})
    assert len(stop.value.grade.rows) == 2 and not stop.value.grade.passed
    (rows := tmp_path / "rows.csv").write_text("x,y\n1,2\n2,4\n3,6\n")
    words = ["grade", "-e", "2*x", "--inputs", str(rows), "--column", "y", "--seconds", "5", "--format", "json"]
    ran = CliRunner().invoke(app, words)
    record = json.loads(ran.stdout)
    assert (ran.exit_code, record["finished"], len(record["rows"])) == (130, False, 2)
