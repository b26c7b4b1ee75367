"""Files, options, errors and output."""

import csv
import io
import json
import pickle

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from joblib import parallel_config

import derive
from derive.cli.app import app

PLAIN = "group,y,eta\n007,1,-0.5\n7,0,0.25\n007,0,1.5\n"
LOGIT = ("--family", "binomial", "--sd", "1.5")
SAVED = {
    "write.csv": '"","group","y","eta"\n"1","007",TRUE,-0.5\n"2","7",FALSE,0.25\n"3","007",FALSE,1.5\n',
    "write.csv2": '"";"group";"y";"eta"\n"1";"007";1;-0,5\n"2";"7";0;0,25\n"3";"007";0;1,5\n',
    "pandas": ",group,y,eta\n0,007,True,-0.5\n1,7,False,2.5e-01\n2,007,False,1.5\n",
    "Excel": "\ufeffGroup,Y,Eta,\r\n007,1.0,-0.5,\r\n7,0.0,0.25,\r\n007,0.0,1.5,\r\n,,,\r\n",
    "reordered": "eta,y,group\n1.5,0,007\n-0.5,1,007\n0.25,0,7\n",
}


@pytest.fixture
def run(tmp_path):
    def groups(text, *words):
        path = tmp_path / "fit.csv"
        path.write_bytes(text.encode())
        return CliRunner().invoke(app, ["groups", str(path), *map(str, words)], catch_exceptions=False)

    return groups


def test_a_binomial_count_as_csv(run):
    done = run("herd,cases,n,lp\nA,2,14,-1.398\n", "--family", "binomial", "--sd", "0.642", "--format", "csv",
               "--group", "herd", "--y", "cases", "--trials", "n", "--eta", "lp")  # fmt: skip
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert list(row) == ["group", "mode", "laplace_sd", "mean", "sd", "log_evidence", "status"]
    assert (row["mode"], row["mean"], row["sd"]) == ("-0.170580106382208", "-0.202900967806456", "0.478212721695613")
    assert "held fixed" in done.stderr
    assert "nAGQ = 9" in done.stderr


@pytest.mark.parametrize("speed", [(), ("--fast",)])
@pytest.mark.parametrize("saved", SAVED)
def test_files_as_people_save_them(run, saved, speed):
    expected, found = (
        json.loads(run(text, *LOGIT, *speed, "--format", "json").stdout) for text in (PLAIN, SAVED[saved])
    )
    assert [row["group"] for row in found["groups"]] == ["007", "7"]
    for row, other in zip(found["groups"], expected["groups"], strict=True):
        assert row == pytest.approx(other, abs=1e-14)


def test_json_is_the_record_however_long():
    count = 25_000
    data = {"group": [f'"{k}"\né' for k in range(count)], "y": [1] * count, "eta": [0.5] * count}
    result, stream = derive.predict_groups(data, family="poisson", sd=1, fast=True), io.StringIO()
    result.write_json(stream)
    assert json.loads(stream.getvalue()) == result.to_dict()


def test_frames_mappings_and_workers_agree():
    columns = {"group": ["007", "7", "007"], "y": [True, False, False], "eta": [-0.5, 0.25, 1.5]}
    for speed in ({}, {"fast": True}):
        options = {"family": "binomial", "sd": 1.5, **speed}
        expected = derive.predict_groups(columns, **options)
        for data in (pd.DataFrame(columns), pl.DataFrame(columns)):
            assert derive.predict_groups(data, **options) == expected
        with parallel_config(backend="loky", n_jobs=2):
            assert derive.predict_groups(columns, **options) == expected
        assert pickle.loads(pickle.dumps(expected)) == expected


@pytest.mark.parametrize("speed", [(), ("--fast",)])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,2,NA", "line 3, column eta: 'NA' is a missing value"),
        (",1,2,0", "line 3, column group: an empty cell is a missing label"),
        ("a,3,2,0", "line 3, column y: '3' is above the number of trials"),
        ("a,-1,2,0", "line 3, column y: '-1' is negative"),
        ("a,0.5,2,0", "line 3, column y: '0.5' is not a whole number"),
        ("a,1,2,5000", "line 3, column eta: '5000' is beyond"),
    ],
)
def test_a_bad_row_is_named(run, rows, message, speed):
    with pytest.raises(derive.InputError, match=message):
        run(f"group,y,trials,eta\na,0,1,0\n{rows}\n", *LOGIT, *speed)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("binomial", "Give --sd"),
        ("binomial --sd -1", "--sd must be 0 or between"),
        ("binomial --sd 1,5", "--sd must be a decimal number"),
        ("gamma --sd 1", "--family gamma is not known"),
        ("poisson --link logit --sd 1", "--link logit is not available"),
        ("poisson --sd 1 --trials y", "--trials belongs to --family binomial"),
        ("negative-binomial --sd 1", "needs --size"),
        ("binomial --slope eta --cov 1,2;2,1", "--cov is not positive definite"),
        ("binomial --slope eta --cov 1,0.2;0.3,1", "--cov is not symmetric"),
        ("binomial --slope eta --cov 1,0;0,1 --nagq 5", "--nagq is for a random intercept alone"),
        ("binomial --slope eta --cov 1,0;0,1 --response-at 0", "--response-at is for a random intercept alone"),
        ("binomial --sd 1 --interval 95", "--interval must be between 0 and 1"),
        ("binomial --sd 1 --fast --digits 20", "cannot go with --digits"),
        ("binomial --sd 1 --digits 1000000", "--digits must be a whole number from 1 to"),
        ("binomial --sd 1 --explain 8", "there is no group '8'"),
        ("binomial --sd 1 --plot out.gif", "must end in .png"),
    ],
)
def test_a_bad_option_is_named(run, words, message):
    with pytest.raises(derive.InputError, match=message):
        run(PLAIN, "--family", *words.split())


def test_the_data_cannot_be_overwritten(run, tmp_path):
    with pytest.raises(derive.InputError, match="would replace"):
        run(PLAIN, *LOGIT, "-o", tmp_path / "fit.csv")
    assert (tmp_path / "fit.csv").read_text() == PLAIN


def test_labels_stay_text(run, tmp_path):
    text = "group,y,eta\n=1+1,1,0\n$\\frac{$,0,0\n"
    done = run(text, *LOGIT, "--format", "csv", "--plot", tmp_path / "plot.svg")
    assert done.stdout.splitlines()[1].startswith("'=1+1,")
    assert "95% interval" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_group_that_runs_out_of_time_leaves_its_row_empty(run, form, tmp_path):
    text = "group,y,trials,eta\nslow,1,2,0.5\nquick,0,0,0\n"  # without trials there is nothing to compute
    words = ("--family", "binomial", "--link", "probit", "--sd", "1000", "--seconds", "1e-9", "--format", form)
    done = run(text, *words, "--plot", tmp_path / "plot.svg")
    slow, quick = json.loads(done.stdout)["groups"] if form == "json" else csv.DictReader(io.StringIO(done.stdout))
    assert done.exit_code == 3 and "Values are missing in 1 of 2 groups; group 'slow'" in done.stderr
    assert slow.pop("status") == "not established: it was not settled within the limit of 1e-09 s"
    assert [column for column, cell in slow.items() if cell] == ["group"]
    assert (quick["sd"], quick["status"]) == ("1000", "proven")
    if form == "json":
        assert json.loads(done.stdout)["log_likelihood"] == dict.fromkeys(("exact", "laplace", "agq9")) | {
            "status": "not established"
        }
