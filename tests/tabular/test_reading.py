import bz2
import csv
import gzip
import io
import lzma
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.errors import InputError
from derive.tabular import csv_file
from derive.tabular.table import read_table


@pytest.fixture(params=["kept", "in small blocks, and parsed for each column"])
def read(request, tmp_path, monkeypatch):
    if request.param != "kept":
        monkeypatch.setattr(csv_file, "_MOST_BYTES_KEPT", 0)
        monkeypatch.setattr(csv_file, "_BLOCK", 0)

    def read(content):
        path = tmp_path / "data [1].csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path)

    return read


def workbook(**sheets):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return saved.getvalue()


CLEAN = "group,y,eta\n007,1,-1.5\nb,0,0.1\n"
SAVED = {
    "clean": CLEAN,
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "xlsx": workbook(a=[["Fit"], [], ["group", "y", "eta"], ["007", True, -1.5], ["b", 0, 0.1]], empty=[]),
    "title": "Results of trial 3\n" + CLEAN,
    "title that ends in a number": "Trial 3\n" + CLEAN.replace(",", " "),
    "title with a number in a cell": "Trial,3,\n" + CLEAN,
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "title of many words": "Results of the trial\n" + CLEAN.replace(",", " "),
    "title over write.table": 'Fit of the trial\n"group" "y" "eta"\n"1" "007" 1 -1.5\n"2" "b" 0 0.1\n',
    "title with commas": "Trial 3, May, final\n\n" + CLEAN,
    "title with a semicolon and a quote": '"Best" fit; 5" pipes\n' + CLEAN,
    "title from a spreadsheet": "Results,,\n,,\n" + CLEAN,
    "details of an export": "Exported by:,Ann\nRows:,2\nDate,2024-05-01\n\n" + CLEAN,
    "headings over headings": ",Fit,\n" + CLEAN,
    "write.table": '"group" "y" "eta"\n"1" "007" 1 -1.5\n"2" "b" 0 0.1\n',
    "write.table with commas": '"group","y","eta"\n"one","007",1,-1.5\n"two","b",0,0.1\n',
    "write.table without quotes": "group\ty\teta\none\t007\t1\t-1.5\ntwo\tb\t0\t0.1\n",
    "printed by R": "  group y  eta\n1   007 1 -1.5\n2     b 0  0.1\n",
    "aligned": "Fit of May\n\ngroup   y   eta\n-----   -   ---\n007     1  -1.5\nb       0   0.1\n",
    "aligned by tabs": "group\t\ty\teta\n007\t1\t-1.5\nb\t\t\t0\t0.1\n",
    "Markdown": "```\n| group | y | eta |\n|---|--:|---|\n| 007 | 1 | -1.5 |\n| b | 0 | 0.1 |\n```\n",
    "T and F": "group,y,eta\n007,T,-1.5\nb,F,0.1\n",
    "percentages": "group;y;eta\n007;100%;-150 %\nb;0%;10,0%\n",
    "dashes and wide digits": "group,y,eta\n007,１,–1.5\nb,0,1e−1\n",
    "curly quotes": "“group”,“y”,eta\n“007”,1,“-1.5”\n„b“,0,0.1\n",
    "spaces around quotes": '"group", "y", "eta"\n"007" , "1", -1.5\n "b", 0, "0.1" \n',
    "a header in a comment": "# made by NumPy\n# " + CLEAN,
    "a column of row numbers": "#,group,y,eta\n1,007,1,-1.5\n2,b,0,0.1\n",
    "a comment of as many words": "group,y,eta\n007,1,-1.5\n# seen by Ann, Bo, Cy\nb,0,0.1,,,\n",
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
        ('x\n1\n""\n2\n', "line 3, column x: an empty cell is a missing value"),
        ("g,x\na,1\n\ng,x,y\nb,2,3\nc,4,5\n", "line 4: this row has more fields"),
        ("g,x\na,-Inf\n", "line 2, column x: '-Inf' is not finite"),
        ("g,x\na,1e999\n", "too large for a double"),
        ("g,x\na,1\nb,1,5\n", "line 3: this row has more fields"),
        ('g,x\na,"1,234"\nb,12\n', "line 2, column x: '1,234' may have a decimal mark or a thousands"),
        ("g;x\n0,5;1.234\n0,5;12\n", "line 2, column x: '1.234' may have a decimal mark or a thousands"),
        ("g;x\na;1.5\nb;1,5\n", "line 3, column x: '1,5' has a comma"),
        ('g,x\na,1\n"b,2\nc,3\n', "line 3: a quotation mark"),
        ("g;x\na;1.200\nb;15.000\nc;980\n", "line 2, column x: '1.200' .* ambiguous"),
        ("g;x\na;1.200\nb;15.000\n", "line 2, column x: '1.200' .* ambiguous"),
        ("g;x\n0.5;1.200\n0.25;980\n", "line 2, column x: '1.200' .* ambiguous"),
        ("g\tx\na\t980\nb\t1.200\n", "line 3, column x: '1.200' .* ambiguous"),
        ("x\n1.200\n15.000\n980\n", "line 2, column x: '1.200' .* ambiguous"),
        ("g;x\n0.5;1,200\n", "line 2, column x: '1,200' .* ambiguous"),
        ('g,x\na,"1,234.5"\nb,"0,5"\n', "line 3, column x: '0,5' has ',' for a decimal mark"),
        ("g,x\na,95%\nb,90\n", "line 3, column x: '90' has no percent sign"),
        ("g,x\na,0.5\nb,F\n", "line 3, column x: 'F' is not a number"),
        ("g,x\na,10²\n", "line 2, column x: '10²' is not a number"),
        ("g,x\n# 1,5\nb,6\n", "line 2: .* a comment or a row\n.*put quotes .* delete it"),
        ("g;x\nb;6\n # of b;NA\n", "line 3: .* a comment or a row"),
        ("g,x\nb,6\n#,5\n", "line 3: .* a comment or a row"),
        ("g,y,x\nA,1,0.5,,7\n", "line 2: this row has more fields than the 3"),
        ("g,y,x\nA,1,0.5\nB,1\nC,1,0.5, ,,,7\n", "line 4: this row has more fields"),
        ("g,x\n1,0,5\n2,0,7\n", "line 2: this row has more fields"),
        ("g y x\na 1 2\nb 2\n", "line 3: this row has fewer fields"),
        ("g x\nSite 1 2\nSite 2 3\n", "line 2: this row has more fields"),
        ("g,x\n1,100,200\n", "line 2: this row has more fields"),
        ('"g" "x"\n"1" "a" 1\n"2" "b" NA\n', "line 3, column x: 'NA' is a missing value"),
        ("g,x\n,mm\na,1\n", "line 2, column x: 'mm' is not a number\n.*\n.*units"),
        ("g,x\na,1\nb,2\nTotal,3\n", "line 4: the last row, 'Total', looks like one of totals"),
        (b"g,x\na,1\n\x81,2\n", "is not text in UTF-8"),
        ("g,x\na,1\n".encode("utf-16-le"), "UTF-16 with a byte-order mark"),
        pytest.param(gzip.compress(b"g,x\na,1\n")[:-9], "compressed, but damaged or cut off", id="cut gzip"),
        (b"PAR1\x15\x04", "is a Parquet file"),
        (b"PK\x03\x04\x14", "not a workbook that can be opened"),
        pytest.param(workbook(a=[["x"], [1]], b=[["x"], [2]]), "workbook with 2 sheets: a, b", id="two sheets"),
        pytest.param(workbook(a=[[], ["x"], [1], ["oops"]]), "line 4, column x: 'oops'", id="a sheet's row"),
        ("g,x,x\na,1,2\n", "2 columns called x"),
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


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("g,x\na,1.200\nb,15.000\nc,980\n", ["1.2", "15", "980"]),
        ("g;x\na;1.200\nb;0.5\n", ["1.2", "0.5"]),
        ("g;x\n0.5;1.200\n0.25;1.398\n", ["1.2", "1.398"]),
        ("g;x\na;1,200\nb;980\n", ["1.2", "980"]),
        ("g\tx\n0,5\t1,200\n", ["1.2"]),
        ("x\n1.960\n2.576\n3\n", ["1.96", "2.576", "3"]),
        ("g;x\na;1.200\nb;1.234,5\nc;0,5\n", ["1200", "1234.5", "0.5"]),
        ("g;x\na;1.200\nb;1.000.000\n", ["1200", "1000000"]),
        ('g,x\na,"1,200"\nb,"-1,234.5"\nc,0.125\n', ["1200", "-1234.5", "0.125"]),
        ("g;x\na;1\u202f234,5\nb;12’000\n", ["1234.5", "12000"]),
        ("x\n95%\n0.9\n2.5e1%\n1000%\n", ["0.95", "0.9", "0.25", "10"]),
        ("My first results\nx\n1\n2\n", ["1", "2"]),
        ('"x"\n"1" 0.5\n"2" 7\n', ["0.5", "7"]),
    ],
)
def test_numbers_that_their_column_or_file_makes_plain(read, content, values):
    table = read(content)
    assert table.decimals("x") == list(map(Decimal, values))
    assert table.decimals("x", [0]) == [Decimal(values[0])]
    assert table.doubles("x").tolist() == list(map(float, values))


def test_a_workbook_gives_every_digit_of_a_cell(read):
    table = read(workbook(a=[["g", "x"], [7, 0.1234567890123456], [8, 1e-300]]))
    assert (table.labels("g").to_list(), table.doubles("x").tolist()) == (["7", "8"], [0.1234567890123456, 1e-300])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("labels", [["Genève"], ["Zürich", "Besançon", "Tromsø", "Ñuñoa"], ["½µ²", "€–ß"]])
def test_labels_in_each_encoding(read, encoding, labels):
    content = "g,x\n" + "".join(f"{label},1\n" for label in labels)
    assert read(content.encode(encoding)).labels("g").to_list() == labels


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ('g,x\n5" pipe,1\nb,2\n6" pipe,3\n', ['5" pipe', "b", '6" pipe']),
        ('g,x\n5",1\n"6""",2\n"7" pipe",3\n"Big" Jo,4\n', ['5"', '6"', '7" pipe', '"Big" Jo']),
        ('"g" "x"\n"1" "5\\" pipe" 1\n"2" "6\\"" 2\n"3" "C:\\" 3\n', ['5" pipe', '6"', "C:\\"]),
        ("g,x\n“a, b”,1\nthe “c” arm,2\n", ["a, b", "the “c” arm"]),
        ('g,x\n"# 1",1\n#2,2\n"two\n# lines, 3",3\n', ["# 1", "#2", "two\n# lines, 3"]),
        ("g           x\nSouth Bay   1\nNorth       2\n", ["South Bay", "North"]),
        ("g        x\nSite 1   1\nSite 2   2\n", ["Site 1", "Site 2"]),
        ("site name   g           x\nEast End    South Bay   1\n", ["South Bay"]),
        ("          g x\n1 South Bay 1\n2     North 2\n", ["South Bay", "North"]),
        ("        g x\nSouth Bay 1\n    North 2\n", ["South Bay", "North"]),
        ("g,x\nTotal,1\nb,2\nTotal,3\n", ["Total", "b", "Total"]),
    ],
)
def test_labels_with_quotes_and_spaces(read, content, labels):
    table = read(content)
    assert table.labels("g").to_list() == labels
    assert table.doubles("x").tolist() == list(range(1, len(labels) + 1))


@pytest.mark.parametrize(
    "spellings",
    [
        ["Zürich", "Zu\u0308rich"],
        ["St Gallen", "St\u00a0Gallen", "St\u202fGallen\u00a0"],
        ["Bern", "Bern\u200b", "\ufeffBern", "Bern\0", "Ｂｅｒｎ"],
        ["O’Neill-Roe", "O'Neill–Roe"],
    ],
)
def test_a_label_that_looks_the_same_is_one_group(read, spellings):
    column = [*spellings, "other", *reversed(spellings)]
    for table in (read("g,x\n" + "".join(f"{label},1\n" for label in column)), read_table({"g": column})):
        labels, codes = table.factor("g")
        assert (labels.to_list(), codes.sum()) == ([spellings[0], "other"], 1)


@pytest.mark.parametrize("twins", [("North", "NORTH"), ("site 1", "Site  1"), ("North", "North."), ("A", "#A")])
def test_labels_that_may_be_one_are_not_made_two_groups(read, twins):
    with pytest.raises(InputError, match=rf"line 5, column g: '{twins[1]}' may be the same .* '{twins[0]}' .*line 3"):
        read("g,x\nb,0\n{0},1\n{0},1\n{1},2\n".format(*twins)).factor("g")


def test_codes_may_differ_by_case_alone():
    codes = ["a", "A", "Aa", "AA", "xKqP", "XkQp", "North"]
    assert read_table({"g": codes}).factor("g")[0].to_list() == codes


def test_a_copied_column_takes_decimal_points_only_if_it_holds_numbers(read):
    table = read("x;id;note\n0,5;007;1,2\n-2;1;1,2,3\n")
    assert [table.copied(name).to_list() for name in table.names] == [["0.5", "-2"], ["007", "1"], ["1,2", "1,2,3"]]


@settings(deadline=None, max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from([*'\n\n\n,,;\t  |"“”#x1-.%\\', "NA", "0,5", "1.200", "---", "a"]), max_size=25))
def test_any_text_is_read_or_gets_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("".join(pieces), "utf-8")
    with suppress(InputError):
        table = read_table(path)
        for name in table.names:
            assert len(table.text(name)) == len(table)
            assert len(table.doubles(name, finite=False)) == len(table.factor(name)[1]) == len(table)


def test_a_heading_is_found_in_either_unicode_form(read):
    assert read("dure\u0301e\n1\n").doubles("durée").tolist() == read("durée\n1\n").doubles("dure\u0301e").tolist()


@pytest.mark.parametrize("content", ['g,x\n"NA",0\nNA,0\n', 'g,x\n"a","NA"\nNA,0\n', '"g" "x"\n"1" "NA" 0\n"2" NA 0\n'])
def test_a_quoted_na_does_not_make_a_label_of_a_bare_one(read, content):
    for ask in ("factor", "labels"):
        with pytest.raises(InputError, match="line 3, column g: 'NA' is a missing label"):
            getattr(read(content), ask)("g")


@settings(deadline=None, max_examples=150, derandomize=True)
@given(
    st.lists(st.text('ab1 ,;"\t|\n\\é', max_size=6).map(lambda text: f"a{text}z"), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_what_the_standard_library_writes_is_read_back(tmp_path_factory, labels, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        rows = [["g", "x", "again"], *([label, at, label] for at, label in enumerate(labels))]
        csv.writer(stream, delimiter=separator, quoting=quoting).writerows(rows)
    table = read_table(path)
    assert table.labels("g").to_list() == table.labels("again").to_list() == labels
    assert table.doubles("x").tolist() == list(range(len(labels)))


def test_a_fault_far_down_a_long_file_has_its_line(tmp_path):
    rows = ["a,1,2\n"] * 100_000
    rows[30_000], rows[60_000], rows[90_000] = "\n# note\n", '"b\nc",1,2\n', "a,oops,2\n"
    (tmp_path / "long.csv").write_text("g,x,y\n" + "".join(rows))
    table = read_table(tmp_path / "long.csv")
    assert len(table) == 99_999
    with pytest.raises(InputError, match="line 90004, column x: 'oops'"):
        table.doubles("x")


def test_decimals_are_exact_at_any_size(read):
    texts = ["0.1234567890123456789012345678901234567890", "1e-20000000"]
    assert read("x\n" + "\n".join(texts)).decimals("x") == [Decimal(text) for text in texts]


def test_another_program_may_report_nan_and_infinity(read):
    values = read("g,x\na,NA\nb,-Inf\nc,\nd,2\n").doubles("x", finite=False)
    np.testing.assert_array_equal(values, [np.nan, -np.inf, np.nan, 2])


def test_labels_are_kept_as_typed(read):
    labels, codes = read('g,x\n1.0,0\n1,0\n1,0\n#2,0\n1.0,0\n"NA",0\n').factor("g")
    assert (labels.to_list(), codes.tolist()) == (["1.0", "1", "#2", "NA"], [0, 1, 1, 2, 0, 3])


@pytest.mark.parametrize("cell", ["", "NA", "<NA>", "NaN", "#N/A"])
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


def test_a_short_row_does_not_make_up_for_a_long_one(read):
    with pytest.raises(InputError, match="line 73: this row has more fields"):
        read("a,b,c\n" + "1,0.5,2.5\n" * 70 + "1,0.5\n1,0.5,2.5,7\n")


@pytest.mark.parametrize("heading", ["x^2", "x"])
@pytest.mark.parametrize(("cell", "value"), [("0.1", 0.1), (" 25%", 0.25), ("1e-320", 1e-320), ("TRUE", 1)])
def test_a_column_of_decimals_is_read_as_doubles_and_as_typed(read, heading, cell, value):
    table = read(f"{heading},label\n" + "0.50,01\n" * 70 + f"{cell},1\n")
    assert table.doubles(heading)[[0, -1]].tolist() == [0.5, value]
    assert table.text(heading)[0] == "0.50" and table.factor("label")[0].to_list() == ["01", "1"]
