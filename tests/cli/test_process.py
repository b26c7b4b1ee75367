"""Signals, pipes and encodings, and what is left on disk when a command does not finish."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from engine.truth import command

DERIVE = Path(sys.executable).with_name("derive")
REFUSED = "x ~ Normal(0, 1); mean(exp(sin(x)^2))"
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def files(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["out.txt", "out.json"])
@pytest.mark.parametrize("words", [[REFUSED, "--digits", 5000, "--seconds", 0.01], ["1 + 1; 1/0"]])
def test_a_failed_solve_leaves_the_old_file(folder, name, words):
    (folder / name).write_text("old")
    assert command("solve", "-e", *words, "-o", name).status in (2, 3)
    assert files(folder) == {name: "old"}


def test_the_answers_of_a_solve_that_partly_failed_go_beside_the_old_file(folder):
    (folder / "out.txt").write_text("old")
    ran = command("solve", "-e", f"1 + 1; {REFUSED}", "--digits", 5000, "--seconds", 0.5, "-o", "out.txt")
    assert ran.status == 3 and "out.partial.txt" in ran.err
    assert files(folder)["out.txt"] == "old" and files(folder)["out.partial.txt"].startswith("1 + 1 = 2")


def test_an_interrupted_table_never_replaces_a_file(folder, monkeypatch):
    def two_rows_then_ctrl_c(work, rows, **options):
        yield from map(work, rows[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr("derive.tables.tabulate.run_jobs", two_rows_then_ctrl_c)
    words, part = ["table", "-e", "2*x", "--grid", "x=1:5", "-o"], "x,2*x,status\n1,2,proven\n2,4,proven\n"
    (folder / "old.csv").write_text("old")
    runs = [command(*words, name) for name in ("old.csv", "old.csv", "new.csv")]
    assert [ran.status for ran in runs] == [130] * 3 and "old.partial.csv" in runs[0].err
    assert files(folder) == {"old.csv": "old", "old.partial.csv": part, "old.partial-2.csv": part, "new.csv": part}


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize(("words", "sign"), [(["examples", "probit-success"], "√"), (["groups", "--help"], "²")])
def test_output_is_utf8_whatever_the_system_prefers(encoding, words, sign):
    ran = subprocess.run([DERIVE, *words], capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert ran.returncode == 0 and sign in ran.stdout.decode()


@on_posix
def test_a_model_on_the_command_line_under_an_ascii_locale():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ran = subprocess.run([DERIVE, "solve", "-e", "θ = 2; 3×θ"], capture_output=True, env=os.environ | ascii_only)
    assert ran.stdout.decode().startswith("3×θ = 6")


@on_posix
@pytest.mark.parametrize(
    "words", [["--help"], ["--version"], ["solve", "-e", "1"], ["table", "-e", "2*x", "--grid", "x=1"]]
)
def test_a_closed_pipe_is_no_failed_check(words):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        ran = subprocess.run([DERIVE, *words], stdout=closed, stderr=subprocess.PIPE)
    assert (ran.returncode, ran.stderr) == (141, b"")


def members(group):
    """The command lines of the live processes in a process group."""
    listed = subprocess.run(["ps", "-Aww", "-o", "pgid=,stat=,args="], capture_output=True, text=True).stdout
    rows = (line.split(maxsplit=2) for line in listed.splitlines())
    return [row[2] for row in rows if int(row[0]) == group and not row[1].startswith("Z")]


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@on_posix
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_sigterm_leaves_no_workers_and_no_scratch_file(folder, send):
    (folder / "rows.csv").write_text("x,y\n" + "".join(f"{k}.5,0\n" for k in range(200_000)))
    words = ["grade", "-e", "v ~ Gamma(x, rate=1); median(v)", "--inputs", "rows.csv", "--column", "y"]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([DERIVE, *words, "--jobs", "2", "-o", "out.csv"], **options) as run:
        try:
            wait_until(lambda: sum("LokyProcess" in line for line in members(run.pid)) == 2)
            getattr(os, send)(run.pid, signal.SIGTERM)
            assert run.wait(60) == 130
            wait_until(lambda: not members(run.pid))
        finally:
            if members(run.pid):
                os.killpg(run.pid, signal.SIGKILL)
        assert "Traceback" not in run.stderr.read()
    assert sorted(path.name for path in folder.iterdir()) == ["out.csv", "rows.csv"]
    assert 1 < len((folder / "out.csv").read_text().splitlines()) < 200_000  # the rows that were finished
