"""Every example in the README and the manual runs, and gives what the page shows.

A `python` block is a doctest, and the blocks of one page share their names. In a `console` block each `$ derive` line
is run, and the lines under it are its output: `...` stands for anything, and a last line `[exit N]` for a failure.
"""

import doctest
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from engine.truth import command

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^(`{3,})([^\n`]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def trimmed(text):
    return "\n".join(line.rstrip() for line in text.strip("\n").splitlines()) + "\n"


def run_console(block):
    before, *examples = re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)
    assert examples and not before, "a console block starts with `$ derive`"
    for example in examples:
        line, _, expected = example.partition("\n")
        program, *words = shlex.split(line, comments=True)
        assert program == "derive", line
        ran = command(*words, merged=True)
        printed = ran.out + f"[exit {ran.status}]\n" * bool(ran.status)
        assert bool(ran.status) == bool(re.search(r"\[exit \d\]\s*\Z", expected)), f"$ {line}\n{printed}"
        matches = doctest.OutputChecker().check_output(trimmed(expected), trimmed(printed), doctest.ELLIPSIS)
        assert matches, f"$ {line}\n{printed}"


def run_python(block, names):
    examples = doctest.DocTestParser().get_doctest(block, {}, "example", None, 0)
    assert examples.examples, "a python block is a doctest, with >>>"
    examples.globs, report = names, []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(examples, out=report.append, clear_globs=False).failed, "".join(report)


@every_page
def test_the_examples_give_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DOCS, tmp_path / "docs"))
    names = {"__name__": "example"}
    for _, kind, block in FENCE.findall(page.read_text("utf-8")):
        if kind == "console":
            run_console(block)
        elif kind == "python":
            run_python(block, names)


@pytest.mark.parametrize(
    "block", ["$ derive solve -e 1+1\n1+1 = 3 ...\n", "$ derive solve -e 1/0\n...\n", "$ derive solve -e 1\n[exit 1]\n"]
)
def test_a_stale_example_is_noticed(block):
    with pytest.raises(AssertionError):
        run_console(block)
    with pytest.raises(AssertionError):
        run_python(">>> 1 + 1\n3\n", {})


@every_page
def test_the_files_that_a_page_links_to_exist(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    targets = re.findall(r"\]\(([^)#:\s]+)(?:#[^)]*)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_catalogue_is_current():
    written = runpy.run_path(str(DOCS / "make_catalogue.py"))["catalogue"]()
    assert (DOCS / "catalogue.md").read_text("utf-8") == written, "Run: python docs/make_catalogue.py"
