"""`derive examples`, and the rendered pages that are kept in the repository."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import derive
from derive.cli.app import app
from derive.documents import examples
from derive.engine.confirmation import Disagreement

FOLDER = Path(__file__).parents[2] / "worked_examples"
# Every figure that the two texts work out, as they print it.
PRINTED = """1.618 0.5000 0.7979 0.3989423 0.7978846 0.6808 0.1171 0.50 0.60 -0.7979 -0.6808 0.8187 -0.1838 0.8321 1.96
-0.5528 0.1528 0.5753 1.165 0.8667 -2.90 0.9999997 0.1587 0.7055 0.97725 0.0000317 0.6352 0.2945 0.10 0.85 1.00 -0.40
1.05 0.75 0.90 -4 5 -1 0.9048 -0.08 0.9231 0.20 1"""


def run(*words):
    return CliRunner().invoke(app, ["examples", *map(str, words)])


@pytest.mark.parametrize("source", sorted((FOLDER / "sources").glob("*.md")), ids=lambda path: path.stem)
def test_the_rendered_page_is_current(source):
    stale = derive.render(source, FOLDER / source.name, check=True).stale
    assert not stale, f"Run: derive examples -o worked_examples\n{stale}"


def test_every_printed_figure_is_checked_and_proven():
    done = run()
    assert done.exit_code == 0
    rows = [line.split() for line in done.stdout.splitlines() if line.startswith("  ✓") and line.endswith("proven")]
    assert set(PRINTED.split()) <= {row[-3] for row in rows}
    assert "mean(b) = √(2/π) = 0.797884560802865" in done.stdout


def test_a_wrong_figure_exits_1_with_the_right_value_and_nothing_is_written(tmp_path):
    text = (FOLDER / "sources/1-probit-success.md").read_text(encoding="utf-8")
    (tmp_path / "a.md").write_text(text.replace("≈ 0.6808", "≈ 0.6880"), encoding="utf-8")
    done = run("--sources", tmp_path, "-o", tmp_path / "out")
    assert done.exception.exit_status == 1 and "should be 0.6808" in str(done.exception)
    assert "✗" in done.stdout and not (tmp_path / "out").exists()


def test_one_example_is_written_with_its_figure(tmp_path):
    assert run("gaussian", "-o", tmp_path).exit_code == 0
    assert (tmp_path / "2-gaussian.md").read_bytes() == (FOLDER / "2-gaussian.md").read_bytes()
    assert (tmp_path / "figures/gaussian.svg").exists()
    assert "2-gaussian" in str(run("nothing").exception)


def test_a_false_step_stops_the_run(monkeypatch):
    def refuse(model, result):
        raise Disagreement("a step is false")

    monkeypatch.setattr(examples, "audit", refuse)
    assert run("gaussian").exception.exit_status == 3
