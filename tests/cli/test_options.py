"""An option means the same in every command that has it."""

import json
from importlib.metadata import version

import pytest
from engine.truth import command

MODEL = "x ~ Normal(0, 1); mean(x)"
FIT = ["--family", "poisson", "--sd", "1"]
COMMANDS = {
    "solve": ["model.txt"],
    "report": ["model.txt", "--effect", "x"],
    "groups": ["rows.csv", *FIT],
    "table": ["model.txt", "--inputs", "rows.csv"],
    "grade": ["model.txt", "--inputs", "rows.csv", "--column", "eta"],
    "draws": ["rows.csv", "--variable", "y"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "model.txt").write_text(MODEL)
    (tmp_path / "rows.csv").write_text("group,y,eta\n" + "".join(f"a,{k % 4},0\n" for k in range(12)))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", COMMANDS)
def test_the_suffix_of_the_output_chooses_the_format(name, folder):
    ran = command(name, *COMMANDS[name], "-o", "out.json")
    assert (ran.status, ran.out) == (0, "")
    assert json.loads((folder / "out.json").read_text()) == json.loads(
        command(name, *COMMANDS[name], "--format", "json").out
    )


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("output", ["out.xlsx", "out.TSV", "out.csv.gz", "out.docx"])
def test_a_suffix_that_promises_another_format_is_refused(name, output, folder):
    ran = command(name, *COMMANDS[name], "-o", output)
    assert ran.status == 2 and "must end in .txt" in ran.err and not (folder / output).exists()


def test_each_command_has_only_its_own_formats_and_text_for_a_suffix_that_names_none(folder):
    assert command("solve", "model.txt", "-o", "out.csv").status == 2
    assert command("table", *COMMANDS["table"], "-o", "out.md").status == 2
    assert command("solve", "model.txt", "-o", "run.log").status == 0
    assert (folder / "run.log").read_text() == command("solve", "model.txt").out


@pytest.mark.parametrize("name", ["groups", "table", "grade", "draws"])
def test_the_number_of_jobs(name):
    assert command(name, *COMMANDS[name], "--jobs", 1) == command(name, *COMMANDS[name])
    assert "must be at least 1" in command(name, *COMMANDS[name], "--jobs", 0).err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_reads_files_as_windows_saves_them(name, folder):
    expected = command(name, *COMMANDS[name])
    (folder / "model.txt").write_text(f"# Genève\n{MODEL}", "cp1252")
    rows = (folder / "rows.csv").read_text().replace(",", "\t")
    (folder / "rows.csv").write_text(f"Résultats\n\n{rows}", "utf-16", newline="\r\n")
    assert command(name, *COMMANDS[name]) == expected


def test_a_row_that_looks_like_a_comment_cannot_pass_a_grade(folder):
    words = ["grade", "-e", "2*x", "--inputs", "rows.csv", "--column", "twice"]
    (folder / "rows.csv").write_text("case,x,twice\n# 1,1,5\nb,2,4\n")
    assert command(*words).status == 2
    (folder / "rows.csv").write_text('case,x,twice\n"# 1",1,5\nb,2,4\n')
    assert command(*words).status == 1


@pytest.mark.parametrize("name", COMMANDS)
def test_no_output_replaces_an_input(name, folder):
    source = folder / COMMANDS[name][0]
    before = source.read_bytes()
    ran = command(name, *COMMANDS[name], "-o", str(source))
    assert ran.status == 2 and "would replace" in ran.err and source.read_bytes() == before


@pytest.mark.parametrize("name", ["report", "groups", "grade"])
def test_a_figure_is_checked_before_the_work(name):
    assert "two outputs" in command(name, *COMMANDS[name], "-o", "a.svg", "--plot", "a.svg").err
    assert "must end in .png, .svg, .pdf" in command(name, *COMMANDS[name], "--figure", "a.gif").err


@pytest.mark.parametrize("name", ["report", "groups", "draws"])
def test_a_level_may_be_a_percentage(name):
    percent, plain = (command(name, *COMMANDS[name], "--level", level) for level in ("90%", "0.9"))
    assert percent.status == 0 and percent.out.replace("level 90%", "level 0.9") == plain.out
    assert plain.out != command(name, *COMMANDS[name], "--level", "0.5").out


def test_a_model_in_place_of_a_file_is_told_of_the_option():
    assert "put -e before it" in command("solve", MODEL).err


def test_the_version():
    assert command("--version").out == f"derive-verify {version('derive-verify')}\n"
