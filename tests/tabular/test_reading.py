from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from derive.errors import InputError
from derive.tabular import csv_file
from derive.tabular.table import read_table


@pytest.fixture(params=["kept", "parsed for each column"])
def read(request, tmp_path, monkeypatch):
    if request.param != "kept":
        monkeypatch.setattr(csv_file, "_MOST_BYTES_KEPT", 0)

    def read(content):
        path = tmp_path / "data [1].csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path)

    return read


SAVED = {
    "clean": "group,y,eta\n007,1,-1.5\nb,0,0.1\n",
    "write.csv": '"","group","y","eta"\n"1","007",TRUE,-1.5\n"2","b",FALSE,1e-01\n',
    "write.csv2": '"";"group";"y";"eta"\n"1";"007";TRUE;-1,5\n"2";"b";FALSE;0,1\n',
    "pandas": ",group,y,eta\n0,007,True,-1.5\n1,b,False,0.1\n",
    "Excel": "\ufeffsep=;\r\nGroup ;Y;eta;\r\n007;1;-1,5;\r\n;;;\r\nb;0;0,1;\r\n;;;\r\n",
    "tabs": "group\ty\teta\n007\t1\t-1,5\nb\t0\t0,1",
    "spaces": "group y eta\n007 1 -1.5\nb 0 .1",
    "old Mac": "group,y,eta\r007,1,-1.5\rb,0,0.1\r",
    "typed": '# a 5" title, with, many, commas\n\ngroup, y, eta\n 007, 1, −1.5\n  \n#aside\n# a,b,c,d"\nb, 0, +0.1\n',
    "quoted commas": 'group,y,eta\n007,1,"-1,5"\nb,0,"0,1"\n',
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_reads_alike(read, content):
    table = read(content)
    assert len(table) == 2
    assert table.labels("group").to_list() == ["007", "b"]
    assert table.doubles("y").tolist() == [1, 0]
    assert table.doubles("eta").tolist() == [-1.5, 0.1]
    assert table.decimals("eta") == [Decimal("-1.5"), Decimal("0.1")]
    assert table.decimals("eta", [1]) == [Decimal("0.1")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            '# note\ng,x\n"two\nlines",1\n\n# note\nb,oops\n',
            r"data \[1\].csv, line 7, column x: 'oops' is not a number",
        ),
        ("g,x\na,1\nb,NA\n", "line 3, column x: 'NA' is a missing value"),
        ("g,x\na,1\nb,NaN\n", "line 3, column x: 'NaN' is a missing value"),
        ("g,x\na,1\nb\n", "line 3, column x: an empty cell is a missing value"),
        ("x\n1\n#DIV/0!\n", "line 3, column x: '#DIV/0!' is not a number"),
        ("g,x\na,-Inf\n", "line 2, column x: '-Inf' is not finite"),
        ("g,x\na,1e999\n", "too large for a double"),
        ("g,x\na,1\nb,1,5\n", "line 3: this row has more fields"),
        ('g,x\na,"1,234"\nb,12\n', "line 2, column x: '1,234' may have a decimal mark or a thousands"),
        ("g;x\n0,5;1.234\n0,5;12\n", "line 2, column x: '1.234' may have a decimal mark or a thousands"),
        ("g;x\na;1.5\nb;1,5\n", "line 3, column x: '1,5' has a comma"),
        ('g,x\na,1\n"b,2\nc,3\n', "line 3: a quotation mark"),
        (b"g,x\na,1\n\xe9,2\n", "line 3: this is not UTF-8"),
        ("g,x,x\na,1,2\n", "2 columns called x"),
        ("Results\n\ng,x\na,1\n", "line 3: this row has more fields .*\n.*title"),
        ("g,x\n\n", "has no rows"),
        ("g,x", "has no rows"),
        ("", "is empty"),
    ],
)
def test_errors_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).doubles("x")


def test_a_lone_column_may_have_decimal_commas(read):
    assert read("x\n2\n1,5\n").doubles("x").tolist() == [2, 1.5]
    assert read("x\n1,5\n2\n").doubles("x").tolist() == [1.5, 2]


def test_decimals_are_exact_at_any_size(read):
    texts = ["0.1234567890123456789012345678901234567890", "1e-20000000"]
    assert read("x\n" + "\n".join(texts)).decimals("x") == [Decimal(text) for text in texts]


def test_another_program_may_report_nan_and_infinity(read):
    values = read("g,x\na,NA\nb,-Inf\nc,\nd,2\n").doubles("x", finite=False)
    np.testing.assert_array_equal(values, [np.nan, -np.inf, np.nan, 2])


def test_labels_are_kept_as_typed(read):
    labels, codes = read('g,x\n1.0,0\n1,0\n1,0\n#2,0\n1.0,0\n"NA",0\n').factor("g")
    assert (labels.to_list(), codes.tolist()) == (["1.0", "1", "#2", "NA"], [0, 1, 1, 2, 0, 3])


@pytest.mark.parametrize("cell", ["", "NA"])
def test_a_missing_label_is_an_error(read, cell):
    with pytest.raises(InputError, match=r"line 4, column g: .* is a missing label"):
        read(f"g,x\na,0\na,0\n{cell},0\n").factor("g")


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_in_memory(kind):
    single = np.array([0.1, 0.2, 0.3], dtype=np.float32)
    table = read_table(kind({"g": ["b", "a", "b"], "n": [7, 7, 2], "y": [True, False, True], "x": single}))
    assert [list(part) for part in table.factor("g")] == [["b", "a"], [0, 1, 0]]
    assert [list(part) for part in table.factor("n")] == [["7", "2"], [0, 0, 1]]
    assert table.decimals("y") == table.doubles("y").tolist() == [1, 0, 1]
    assert table.decimals("x") == [Decimal("0.1"), Decimal("0.2"), Decimal("0.3")]
    assert table.doubles("x").tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("spread", [1, 10**15])
def test_integer_labels_in_any_order(spread):
    column = np.random.default_rng(1).integers(-20, 20, 100) * spread
    labels, codes = read_table({"g": column}).factor("g")
    expected_codes, expected_labels = pd.factorize(column)
    assert (labels.to_list(), codes.tolist()) == (list(map(str, expected_labels)), expected_codes.tolist())


def test_an_array_of_doubles_is_not_copied():
    values = np.linspace(0, 1, 100)
    assert np.shares_memory(read_table({"x": values}).doubles("x"), values)


@pytest.mark.parametrize(
    "column",
    [[1, None], [1.0, np.nan], pd.array([1, None]), pl.Series([1, None]), np.ma.array([1, 2], mask=[0, 1])],
)
def test_a_missing_value_in_memory_names_its_row(column):
    for ask in ("doubles", "decimals", "factor"):
        with pytest.raises(InputError, match=r"row 2 .* is a missing"):
            getattr(read_table({"x": column}), ask)("x")


@pytest.mark.parametrize(
    ("data", "message"),
    [({"x": [1], "y": [1, 2]}, "differ in length"), ({"x": 1}, "a sequence"), ([1], "a data frame")],
)
def test_what_is_not_a_table_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data)
