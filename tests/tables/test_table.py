import csv
import io
import json
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import joblib
import mpmath
import pandas as pd
import pytest
from distributed import Client, get_task_stream

from derive import InputError, tabulate
from derive.tables.grid import axis
from derive.tables.tabulate import Interrupted

DERIVE = Path(sys.executable).with_name("derive")
GAMMA = "v ~ Gamma(a, rate=1); P(v > x)"


def command(*words):
    return subprocess.run([DERIVE, "table", *map(str, words)], capture_output=True, text=True)


def test_values_are_mpmaths_correctly_rounded():
    table = tabulate(GAMMA + "; quantile(v, 0.9)", grid={"a": [0.5, 7], "x": "0.25,800"}, digits=30)
    assert list(table) == ["a", "x", "P(v > x)", "quantile(v, 0.9)", "status"]
    assert (table["a"], table["x"], table["status"]) == (["0.5", "0.5", "7", "7"], ["0.25", "800"] * 2, ["proven"] * 4)
    with mpmath.workdps(60):
        for a, x, tail, cut, _ in zip(*table.values(), strict=True):
            assert Decimal(tail) == Decimal(mpmath.nstr(mpmath.gammainc(a, mpmath.mpf(x), regularized=True), 30))
            assert abs(mpmath.gammainc(a, 0, mpmath.mpf(cut), regularized=True) - mpmath.mpf("0.9")) < 1e-29


def test_an_input_is_its_decimal_or_on_request_its_double():
    assert tabulate("2*x", {"x": [0.1]}, digits=60)["2*x"] == ["0.2"]
    assert tabulate("2*x", {"x": [0.1]}, digits=60, doubles=True)["2*x"] == [str(Decimal(0.2))]  # noqa: RUF032


def test_a_bad_row_keeps_its_place_and_gives_its_reason():
    table = tabulate("symbol x > 0; " + GAMMA + "; quantile(v, x)", {"a": [-1, 1, 1, 1], "x": [1, 0, 2, 0.5]}, digits=3)
    assert (table["P(v > x)"], table["quantile(v, x)"]) == ([None, None, "0.135", "0.607"], [None, None, None, "0.693"])
    assert table["status"] == [
        "not established: the shape of Gamma must be positive, but it is -1",
        "not established: x is declared to be above 0, but it is 0",
        "not established: quantile(v, x): p must be above 0 and at most 1, not 2",
        "proven",
    ]


def test_ties_zeros_infinities_and_lists():
    assert tabulate("v ~ Beta(a, 3); P(v <= 1/2)", {"a": [2]}, digits=3)["P(v <= 1/2)"] == ["0.688"]  # 11/16
    table = tabulate("v ~ Normal(0, 1); observe -c < v < c; mean(v); interval(v, 0.95)", grid={"c": "inf"}, digits=3)
    assert (table["mean(v)"], table["interval(v, 0.95)"]) == (["0"], [["-1.96", "1.96"]])
    assert "[-1.96, 1.96]" in repr(table)
    assert tabulate("v ~ StudentT(df); var(v)", grid={"df": "1:3"}, digits=2)["var(v)"][:2] == ["undefined", "inf"]


def test_other_columns_pass_through_and_stay_text(tmp_path):
    (tmp_path / "rows.csv").write_text("\ufeffcase;M;mean\n\n=1+1;-1,5;@x\n", encoding="utf-8")
    done = command("-e", "v ~ Point(m); mean(v)", "--inputs", tmp_path / "rows.csv", "--format", "csv")
    assert (done.returncode, done.stdout) == (0, "case,M,mean,mean(v),status\n'=1+1,-1.5,'@x,-1.5,proven\n")


def test_a_missing_value_ends_in_exit_3_with_the_other_rows_written(tmp_path):
    done = command("-e", GAMMA, "--grid", "a=0,1", "--grid", "x=1", "--digits", 4, "-o", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    assert (done.returncode, [row["P(v > x)"] for row in rows]) == (3, ["", "0.3679"])
    assert "row 1 is not established: the shape" in done.stderr


def test_json_is_the_same_bytes_each_time_and_records_the_model_and_its_formula(tmp_path):
    model = "v ~ Exponential(rate=r); mean(v)"
    tabulate(model, pd.DataFrame({"r": [2, 8]})).save(tmp_path / "table.json")
    text = (tmp_path / "table.json").read_text()
    assert command("-e", model, "--grid", "r=2,8", "--format", "json").stdout == text
    record = json.loads(text)
    assert (record["model"], record["version"].count("."), record["finished"]) == (model, 2, True)
    assert record["formulas"] == {"mean(v)": {"exact": "1/r", "provided": ["r > 0"], "rows_confirmed": 2}}
    assert [float(row["mean(v)"]) for row in record["rows"]] == [0.5, 0.125]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0:0.3:0.1", ["0", "0.1", "0.2", "0.3"]),
        ("3:1:-1, 100, -inf", ["3", "2", "1", "100", "-inf"]),
        ("1e-8:1:*1e4", ["1e-8", "0.0001", "1"]),
        ("8:1:*0.5", ["8", "4", "2", "1"]),
        ("9:10", ["9", "10"]),
    ],
)
def test_ranges_are_exact(text, values):
    assert axis("x", text) == values


@pytest.mark.parametrize(
    ("model", "inputs", "grid", "message"),
    [
        (GAMMA, {"a": [1]}, None, "uses x, which has no value"),
        (GAMMA, {"a": [1], "x": [None]}, None, "row 1 .* column x: .* missing value"),
        (GAMMA, {"a": [1], "x": [1], "status": ["ok"]}, None, "a column status"),
        (GAMMA, {"a": [1]}, {"a": 1, "x": 1}, "both a column"),
        (GAMMA, None, {"a": 1, "x": 1, "z": 1}, "z, which the model does not use"),
        (GAMMA, None, {"a": "1:2000", "x": "1:2000"}, "4,000,000 rows"),
        (GAMMA, None, {"a": "1:0:1", "x": 1}, "never reaches"),
        (GAMMA, None, {"a": "0:1:*2", "x": 1}, "never reaches"),
        (GAMMA, None, {"a": "one", "x": 1}, "not a number"),
        ("a = 2; " + GAMMA, {"a": [1], "x": [1]}, None, "also has a meaning"),
        ("2*pi", {"pi": [0.3]}, None, "also has a meaning"),
        ("v ~ Gamma(a, rate=1)", {"a": [1]}, None, "no question"),
        ("2*a ≈ 2", {"a": [1]}, None, "printed value"),
    ],
)
def test_bad_requests_are_refused_before_any_row(model, inputs, grid, message):
    with pytest.raises(InputError, match=message):
        tabulate(model, inputs, grid=grid)


def test_ctrl_c_in_python_keeps_the_finished_rows(ctrl_c_at_three):
    with pytest.raises(Interrupted) as stop:
        tabulate("2*x", grid={"x": "1:5"})
    assert (stop.value.table["2*x"], stop.value.table.finished) == (["2", "4"], False)


def test_a_terminated_command_has_written_whole_rows():
    words = ["table", "-e", "2*x", "--grid", "x=1:300000", "--format", "csv", "--jobs", "1"]
    with subprocess.Popen([DERIVE, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        header = process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        rows, complaint = list(csv.reader(io.StringIO(process.stdout.read()))), process.stderr.read()
    assert (process.returncode, header) == (130, "x,2*x,status\n")
    assert rows == [[str(x), str(2 * x), "proven"] for x in range(1, len(rows) + 1)]
    assert f"the first {len(rows):,} of 300,000 rows" in complaint


def test_the_same_call_runs_on_a_dask_cluster():
    grid = {"a": "1:4", "x": "1:5"}
    cluster = Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, get_task_stream() as tasks, joblib.parallel_config(backend="dask"):
        there = tabulate(GAMMA, grid=grid)
    assert tasks.data and dict(there) == dict(tabulate(GAMMA, grid=grid))
