import io
import os
import threading
import time

import joblib
import pytest

from derive.tabular import jobs, progress
from derive.tabular.jobs import run_jobs


def test_a_small_job_starts_no_workers_and_says_nothing(capsys):
    assert set(run_jobs(lambda _: os.getpid(), range(100), progress="rows")) == {os.getpid()}
    assert capsys.readouterr().err == ""


def test_a_long_job_moves_to_workers_and_keeps_its_order(monkeypatch, capsys):
    for name in ("_TRIAL_SECONDS", "_WORTH_WORKERS"):
        monkeypatch.setattr(jobs, name, 0)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    items, processes = zip(*run_jobs(lambda n: (n, os.getpid()), range(50), jobs=2, progress="rows"), strict=True)
    assert items == tuple(range(50))
    assert processes[0] == os.getpid() != processes[-1]
    assert "1 of 50 rows" in capsys.readouterr().err


def test_the_callers_backend_does_the_work():
    with joblib.parallel_config(backend="threading", n_jobs=2):
        workers = set(run_jobs(lambda _: (os.getpid(), threading.get_ident()), range(10)))
    assert {process for process, _ in workers} == {os.getpid()}
    assert threading.get_ident() not in {thread for _, thread in workers}


def test_finished_results_survive_an_interruption():
    def work(n):
        if n == 3:
            raise KeyboardInterrupt
        return n

    finished = []
    with pytest.raises(KeyboardInterrupt):
        finished.extend(run_jobs(work, range(10)))
    assert finished == [0, 1, 2]


def test_a_terminal_gets_a_bar_and_its_cursor_back(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    assert list(run_jobs(abs, range(5), progress="rows")) == [0, 1, 2, 3, 4]
    out, err = capsys.readouterr()
    assert out == "" and "━" in err and "1 of 5 rows" in err and err.rindex("\x1b[?25h") > err.rindex("\x1b[?25l")


@pytest.mark.parametrize("is_a_terminal", [True, False])
def test_a_long_step_is_shown_on_a_terminal_only(monkeypatch, is_a_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_a_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with progress.Activity() as activity:
        activity.now("mean(b[i])", 1, 3)
        for _ in range(200 if is_a_terminal else 6):
            if "mean" not in screen.getvalue():
                time.sleep(0.05)
    assert ("2 of 3: mean(b[i])" in screen.getvalue()) == is_a_terminal
