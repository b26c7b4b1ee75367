"""Formats, files, labels and bad requests."""

import base64
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import derive
from derive.cli.app import app

MODEL = "x ~ Normal(1, sd=2)  # <b> & </pre>"
LABEL = r'<i onload="a"> 5% $x_1$ & \input{a} *b* [c](d) `e` | #'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def labelled():
    return derive.report(MODEL, "x", label=LABEL, scale=LABEL, null=0, benefit="above")


def test_the_page_stands_alone_and_labels_stay_text(labelled):
    page = Page(labelled.html())
    assert LABEL in page.texts and MODEL in page.texts
    assert not {"i", "b", "script"} & {tag for tag, _ in page.tags}
    links = [value for _, attributes in page.tags for key, value in attributes.items() if key in ("src", "href")]
    assert all(link.startswith("data:") for link in links)
    figure = ElementTree.fromstring(base64.b64decode(links[-1].partition(",")[2]))
    assert LABEL in figure.itertext()


def test_labels_stay_text_in_markdown(labelled):
    page = Page(MarkdownIt("commonmark").enable("table").render(labelled.markdown()))
    assert f"Posterior: {LABEL}" in page.texts
    assert not {"i", "em", "a", "code"} & {tag for tag, _ in page.tags}


def test_labels_stay_text_in_latex(labelled):
    text = labelled.latex()
    assert r"5\% \$x\_1\$ \& \textbackslash{}input\{a\}" in text
    assert not re.search(r"(?<!\\)[%$#_]|\\input", text) and text.isascii()
    with pytest.raises(derive.InputError, match="cannot include"):
        labelled.latex("a}.pdf")


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("txt", b"Posterior"),
        ("md", b"# "),
        ("html", b"<!DOC"),
        ("svg", b"<?xml"),
        ("png", b"\x89PNG"),
        ("pdf", b"%PDF"),
    ],
)
def test_the_suffix_names_the_format(labelled, tmp_path, suffix, start):
    labelled.save(tmp_path / f"a.{suffix}")
    assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)


def test_the_command(tmp_path):
    words = ["report", "-e", MODEL, "--effect", "x", "--benefit", "below", "--null", "1", "--threshold", "-1"]
    record = json.loads(CliRunner().invoke(app, [*words, "--format", "json"]).stdout)
    assert [float(each["value"]) for each in record["probabilities"]] == [0.5, 0.1587, 0.5]
    (tmp_path / "img").mkdir()
    done = CliRunner().invoke(app, [*words, "-o", str(tmp_path / "a.md"), "--figure", str(tmp_path / "img/a.svg")])
    assert done.exit_code == 0 and "](img/a.svg)" in (tmp_path / "a.md").read_text(encoding="utf-8")
    assert (tmp_path / "img/a.svg").exists()


def test_a_figure_that_cannot_be_written_leaves_the_old_report(tmp_path):
    (old := tmp_path / "a.md").write_text("old")
    words = ["report", "-e", MODEL, "--effect", "x", "-o", str(old), "--figure", str(tmp_path / "no/a.svg")]
    assert (ran := CliRunner().invoke(app, words)).exit_code == 2 and "No such file" in ran.stderr
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effect": "y"}, "the effect: y is not defined"),
        ({"effect": "mean(x)"}, "random variable"),
        ({"effect": "x; x"}, "the effect"),
        ({"null": "x"}, "the null must be a number"),
        ({"null": "1,5"}, "decimal with a point"),
        ({"null": "inf"}, "finite"),
        ({"threshold": range(7)}, "at most 6"),
        ({"level": 95}, "95%"),
        ({"benefit": "lower"}, "below or above"),
        ({"digits": 0}, "from 1 to 30"),
        ({"label": "a" * 201}, "limit"),
    ],
)
def test_a_bad_request(options, message):
    with pytest.raises(derive.InputError, match=message):
        derive.report(MODEL, **{"effect": "x"} | options)


def test_free_symbols_have_no_report():
    with pytest.raises(derive.InputError, match="free symbols"):
        derive.report("symbol m; x ~ Normal(m, sd=1)", "x")
