import csv
import io
import math
import time

import mpmath as mp
import pytest
from click.testing import CliRunner
from scipy import special, stats

from derive import InputError, assert_accurate, grade, tabulate
from derive.cli.app import app

TAIL, GAMMA = "v ~ Normal(0, 1); P(v > x)", "v ~ Gamma(a, rate=1); P(v > x)"
LINE, PLANE = {"x": (-50, 50)}, {"x": (0, 1e3), "a": (1e-3, 1e3)}


def searched(model, function, ranges, points, **options):
    return grade(model, function, search=ranges, points=points, jobs=1, progress=False, **options)


def simplest(result):
    return [{name: float(x) for name, x in finding.simplest.inputs.items()} for finding in result.findings]


def test_a_sound_function_passes():
    result = assert_accurate("erfc(x)", math.erfc, search=LINE, points=1500, jobs=1)
    assert result.tried > 1000 and f"{result.tried:,} points" in repr(result) and not result.findings


def test_an_error_that_the_conditioning_accounts_for_is_no_fault():
    result = searched("x^2 - 2", lambda x: x * x - 2, {"x": (1.41421, 1.41422)}, 100)
    assert result.passed and result.outcomes["ill-conditioned"] > 50


def test_a_jump_excuses_nothing():
    result = searched("v ~ Poisson(3); P(v <= x)", lambda x: stats.poisson.cdf(math.ceil(x) - 1, 3), {"x": (0, 9)}, 60)
    assert result.failures and all(float(row.inputs["x"]) % 1 == 0 for row in result.failures)
    assert len(result.findings) == 1


def test_a_narrow_branch_is_found_and_shrunk():
    def erfc(x):
        return math.erfc(x) * (1 + 1e-7 * (6.27 < x < 6.33))

    result = searched("erfc(x)", erfc, LINE, 4000)
    assert simplest(result) == [{"x": 6.3}] and not result.slips
    (finding,) = result.findings
    assert float(finding.simplest.reference) == pytest.approx(float(mp.erfc(6.3)), rel=1e-15, abs=0)
    assert finding.condition == pytest.approx(float(abs(6.3 * mp.diff(mp.erfc, 6.3) / mp.erfc(6.3))), rel=1e-4)
    exec(finding.test, {"pytest": pytest, "erfc": lambda x: math.erfc(x)})
    with pytest.raises(AssertionError):
        exec(finding.test, {"pytest": pytest, "erfc": erfc})


def test_a_single_whole_shape_is_one_region():
    result = searched(GAMMA, lambda x, a: special.gammaincc(a, x) * (1 - 1e-5 * (a == 7)), PLANE, 1500, rtol=1e-10)
    assert simplest(result) == [{"x": 0, "a": 7}]


def test_a_ridge_is_one_region():
    def tail(x, a):
        return special.gammaincc(a, x) * (1 + 1e-6 * (a > 150 and abs(x / a - 1) < 1e-5))

    assert simplest(searched(GAMMA, tail, PLANE, 1000, rtol=1e-10)) == [{"x": 200, "a": 200}]


def test_the_error_is_climbed_to_a_peak_that_draws_would_miss():
    def peaked(x):
        return x * (1 + 1e-14 / (abs(x - 31.41592) + 1e-4))

    (found,) = simplest(searched("x", peaked, {"x": (0, 1000)}, 1500))
    assert abs(found["x"] - 31.41592) < 0.01


def test_a_seam_is_followed_to_where_the_methods_fail_to_meet():
    def stitched(x):
        return x if x < 3.7123456 else math.nan if x < 3.7123457 else x * (1 + 1e-13)

    assert searched("x", stitched, {"x": (0, 10)}, 1000).findings[0].simplest.score.outcome == "nan"


def test_the_quantiles_lead_into_a_tail_that_is_a_speck_of_the_range():
    model = "v ~ Normal(123456.789, sd=0.001); P(v > x)"
    result = searched(model, lambda x: 1 - special.ndtr((x - 123456.789) * 1000), {"x": (0, 1e6)}, 1000, rtol=1e-3)
    assert result.failures


def test_separate_regions_are_reported_apart_and_the_seed_fixes_all():
    def both(x):
        return math.atan(x) if abs(x) < 15 else 1 / 0

    result = searched("atan(x)", both, LINE, 200)
    assert sorted(each["x"] for each in simplest(result)) == [-20, 20] and "raises ZeroDivisionError" in repr(result)
    assert result.to_dict() == searched("atan(x)", both, LINE, 200).to_dict()
    assert result.rows != searched("atan(x)", both, LINE, 200, seed=1).rows


def test_a_failure_is_an_assertion_that_names_the_slip():
    with pytest.raises(AssertionError, match="the other tail"):
        assert_accurate(TAIL, special.ndtr, search={"x": (-5, 5)}, points=60, jobs=1)


def test_a_count_is_drawn_whole_and_passed_as_an_int():
    ranges = {"n": (1, 30), "k": range(5)}
    result = searched("v ~ Binomial(n, 1/2); P(v == k)", lambda n, k: math.comb(n, k) / 2**n, ranges, 100)
    assert result.passed and not result.invalid


def test_a_search_ends_with_its_budget_or_its_points():
    start = time.monotonic()
    assert grade("exp(x)", math.exp, search=LINE, budget=0.3, jobs=1).tried
    assert grade("2*n", lambda n: 2 * n, search={"n": range(3)}, budget=600, jobs=1).tried == 3
    assert time.monotonic() - start < 60


def test_an_interrupted_search_keeps_what_it_found():
    calls = iter(range(100))

    def wrong(x):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return x + 1

    with pytest.raises(KeyboardInterrupt) as stop:
        searched("x", wrong, LINE, 1000)
    assert stop.value.grade.findings and not stop.value.grade.finished


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": {"x": (0, 1)}}, "a, which has no range"),
        ({"search": PLANE | {"b": (0, 1)}}, "b, which is not a free name"),
        ({"search": PLANE | {"a": (2, 1)}}, "empty"),
        ({"search": PLANE | {"a": (1, 2, 3)}}, "step"),
        ({"search": PLANE | {"a": "low:high"}}, "not a range"),
        ({"search": PLANE | {"a": (-2, -1)}, "points": 20}, "must be positive"),
        ({"search": PLANE, "budget": 0}, "budget"),
        ({"search": PLANE, "grid": {"x": 1}}, "no inputs or grid"),
        ({"grid": {"x": 1, "a": 1}, "budget": 5}, "needs ranges"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        grade(GAMMA, special.gammaincc, **options)


def test_a_table_of_hard_rows():
    words = ["table", "-e", GAMMA, "--search", "x=0:1e4", "--search", "a=-1:100", "--rows", "300", "--format", "csv"]
    ran = CliRunner().invoke(app, [*words, "--jobs", "1"])
    rows = [(float(r["x"]), float(r["a"]), r["P(v > x)"]) for r in csv.DictReader(io.StringIO(ran.stdout))]
    assert ran.exit_code == 0 and len(set(rows)) == 300 and all(0 <= x <= 1e4 and 0 < a <= 100 for x, a, _ in rows)
    assert any(1e-300 < float(p) < 1e-100 for *_, p in rows) and any(0 < x < 1e-10 for x, *_ in rows)
    with mp.workdps(30):
        for x, a, p in rows[::15]:
            assert abs(mp.mpf(p) / mp.gammainc(a, x, regularized=True) - 1) < 1e-14


def test_a_table_says_when_its_ranges_hold_too_few_rows():
    with pytest.raises(InputError, match="only 3 of 5 rows"):
        tabulate("2*n", search={"n": range(3)}, rows=5)
