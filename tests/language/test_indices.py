"""Indices, loops and data."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from engine.truth import command

import derive

MEAN = "m ~ Normal(0, 1); y[i] ~ Normal(m*x[i], sd=1) for i in 1:len(x); observe y; mean(m)"
GRID = "p ~ Beta(1, 1); y[i, j] ~ Bernoulli(p) for i in 1:2 for j in 1:2; observe y"
COLUMNS = {"x": [1, 2], "y": [0.5, 1.25]}  # so the mean is 3/6


def values(text, **options):
    return [float(result) for result in derive.solve(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = [3, 4, 5]; x[2]; len(x); sum(x); sum(x[i]^2 for i in 2:len(x))", [4, 3, 12, 41]),
        ("X = [[1, 2], [3, 4]]; X[2, 1]; X[1][2]; sum(X[i, j]*i for i in 1:2 for j in 1:i)", [3, 2, 15]),
        ("g = [2, 1]; b = [10, 20]; b[g[i]] for i in 1:2", [20, 10]),
        ("f[1] = 1; f[2] = 1; f[n] = f[n - 1] + f[n - 2] for n in 3:10; f[10]", [55]),
        ("sum(k for k in 1:0); sum([k^2 for k in -1:2])", [0, 6]),
        ("for = 2; in = 3; sum = 4; len = 5; for*in + sum + len", [15]),
        ("z[t] ~ Normal(t, 1) for t in 6:7; mean(z[t]) for t in 6:7", [6, 7]),
        ("b[k] ~ Density(exp(-k*b[k]), lower=0) for k in 1:2; mean(b[2])", [0.5]),
        (
            "p ~ Beta(1, 1); y[i, j] ~ Bernoulli(p) for i in 1:2 for j in 1:2; observe y = [[1, 1], [1, 0]]; 6*mean(p)",
            [4],
        ),
    ],
)
def test_what_is_written(text, expected):
    assert values(text) == expected


def test_a_repeated_question_is_named_by_its_index():
    results = derive.solve("θ[j] ~ Normal(j, 1) for j in 1:2; mean(θ[j]) for j in 1:2")
    assert [result.to_dict()["question"] for result in results] == ["mean(θ[1])", "mean(θ[2])"]


def test_data_means_the_same_in_each_form(tmp_path):
    (tmp_path / "d.json").write_text("\ufeff" + json.dumps({**COLUMNS, "unused": [None, "a"]}), "utf-8")
    (tmp_path / "d.csv").write_text("name;x;y\r\na;1;0,5\r\nb;2;1,25\r\n")
    arrays = {name: np.array(column) for name, column in COLUMNS.items()}
    forms = [
        COLUMNS,
        arrays,
        pd.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS),
        tmp_path / "d.json",
        str(tmp_path / "d.csv"),
    ]
    assert [values(MEAN, data=form) for form in forms] == [[0.5]] * len(forms)


def test_a_number_in_json_is_its_exact_decimal(tmp_path):
    (path := tmp_path / "d.json").write_text('{"a": 0.10000000000000000001}')
    assert values("1e20*(a - 0.1)", data=path) == [1]


def test_the_first_values_of_an_autoregression_come_from_the_data():
    text = "r ~ Normal(0, 1); y[t] ~ Normal(r*y[t - 1], sd=1) for t in 2:3; observe y; mean(r)"
    assert values(text, data={"y": [1, 2, 1]}) == pytest.approx([4 / 6])


def test_the_typed_objects_have_indices_too():
    model = derive.Model()
    p = model.random("p", derive.Dirichlet([1, 1, 2]))
    model.observe(model.random("y", derive.Multinomial(4, p)), [1, 0, 3])
    model.ask(derive.mean(p[3]))
    assert values(model) == values(pickle.loads(pickle.dumps(model))) == [0.625]


def test_the_typed_objects_take_lists_and_data():
    model = derive.Model()
    data, m = model.read(pd.DataFrame(COLUMNS)), model.random("m", derive.Normal(0, 1))
    y = model.random("y", [derive.Normal(each, sd=1) for each in model.define("line", [m * x for x in data["x"]])])
    model.ask(derive.mean(m * data["x"][2]))
    with pytest.raises(derive.InputError, match="never observed"):
        derive.solve(model)
    with pytest.raises(derive.InputError, match=r"y\[1\] is given a missing value"):
        model.observe(y, [np.nan, 1])
    model.observe(y)
    assert values(model) == [1]


def test_a_length_is_the_datas_and_an_element_past_it_is_a_prediction():
    text = "m ~ Normal(0, 1); y[i] ~ Normal(m, 1) for i in 2:4; observe y[i] for i in 2:len(y) - 1; observe y[3]"
    assert values(f"{text}; mean(y[4]); len(y)", data={"y": [9, 1, 2]}) == [1, 3]
    assert values("y[i] ~ Normal(0, 1) for i in 2:3; observe y; len(y)", data={"y": [9, 1, 2]}) == [3]


def test_each_command_takes_data(tmp_path):
    (data := tmp_path / "d.json").write_text(json.dumps(COLUMNS))
    (rows := tmp_path / "rows.csv").write_text("c,theirs\n6,3\n12,6\n")
    scaled = MEAN.replace("mean(m)", "c*mean(m)")
    assert "= 0.5 " in command("solve", "-e", MEAN, "--data", data).out
    assert "0.5" in command("report", "-e", MEAN, "--data", data, "--effect", "m").out
    assert "12,6" in command("table", "-e", scaled, "--data", data, "--grid", "c=12", "--format", "csv").out
    assert command("grade", "-e", scaled, "--data", data, "--inputs", rows, "--column", "theirs").status == 0
    draws = {"m": np.random.default_rng(0).normal(0.5, 6**-0.5, 4000)}
    assert derive.summarize_draws(draws, against=MEAN, data=data).verdict == "pass"


def test_a_table_does_not_take_a_counter_for_an_input():
    table = derive.tabulate("x[i] ~ Normal(i*m, 1) for i in 1:2; mean(x[2])", grid={"m": [1, 2]}, progress=False)
    assert list(map(float, table["mean(x[2])"])) == [2, 4]


@pytest.mark.parametrize(
    ("text", "data", "says"),
    [
        ("x = [1, 2]; x[3]", None, r"x\[3\] is out of range"),
        ("x = [1, 2]; x[0]", None, "Indices start at 1"),
        ("x = [1, 2]; x[1.5]", None, "whole number"),
        ("x = [1, 2]; x + 1", None, "Give it an index"),
        ("x = 1; x[1]", None, "not a list"),
        ("x = [1, 2]; k ~ Categorical([0.5, 0.5]); mean(x[k])", None, "cannot be random"),
        ("z[t] ~ Normal(z[t - 1], 1) for t in 2:3", None, r"z\[1\] is not declared"),
        ("z ~ Normal(0, 1) for t in 1:2", None, "already defined"),
        ("z[t] ~ Normal(0, 1) for t in 3:1", None, "is empty"),
        ("z[t] ~ Normal(0, 1) for t in 1:1e9", None, "which is the limit"),
        ("y[i] ~ Normal(0, 1) for i in 1:3; observe y = [1, 2]", None, "3 elements, but 2 values"),
        ("y[i] ~ Normal(0, 1) for i in 1:3; observe y", None, "no data for y"),
        (MEAN, {"x": [1, 2], "y": [1, 2, 3]}, "declared up to 2, but the data has 3"),
        (MEAN, {"x": [1, 2], "y": [1, None]}, r"y\[2\] of the data is a missing value"),
        (MEAN, {"x": [1, float("nan")], "y": [1, 2]}, r"x\[2\] of the data is a missing value"),
        (MEAN, {"x": [1, "two"], "y": [1, 2]}, "not a finite number"),
        (MEAN.replace("observe y;", ""), COLUMNS, "never observed"),
        (GRID, {"y": [[1, 0, 1], [1, 1, 1]]}, r"y\[1\] is declared up to 2, but the data has 3"),
        (f"{GRID} = [[1, 0, 1], [1]]", None, "those given have 3, 1"),
        ("x[i] ~ Normal(0, 1) for i in range(3)", None, "Write for i in 1:n"),
        ("x[i] ~ Normal(0, 1)", None, "end the statement with its range"),
        ("x = 3; x", COLUMNS, "already defined, by the data"),
    ],
)
def test_a_fault_is_named_with_its_place(text, data, says):
    with pytest.raises(derive.InputError, match=says) as caught:
        derive.solve(text, data=data)
    assert caught.value.place
