"""What every benchmark shares: a row of results, and the clocks."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from sympy.core.cache import clear_cache

import derive


@dataclass(frozen=True)
class Row:
    """Our time for some work, beside a peer's for the same. `target` is the least ratio peer/ours that we aim for."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    peak_megabytes: float | None = None


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def geometric_mean(work: str, rows: Iterable[Row], target: float | None = None) -> Row:
    """One row that sums up several with the same peer."""
    rows = list(rows)
    ours = statistics.geometric_mean(row.ours for row in rows)
    theirs = statistics.geometric_mean(row.theirs for row in rows if row.theirs)
    return Row(f"{work}, geometric mean", ours, rows[0].peer, theirs, target)


# A child's peak memory starts at its parent's, so commands are started by a parent that has next to none.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def command(*words: object, repeats: int = 3) -> tuple[float, float]:
    """The median wall time and the peak megabytes of `derive ...` or `python ...`, run as a user would."""
    program = [str(Path(sys.executable).with_name(str(words[0]))), *map(str, words[1:])]
    runs = [subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *program]).split() for _ in range(repeats)]
    return statistics.median(float(run[0]) for run in runs), max(float(run[1]) for run in runs)


def solving(text: str, digits: int, repeats: int = 3) -> float:
    """The time of `derive.solve` and of its full records, with nothing left in SymPy's cache from the last run."""

    def solve() -> None:
        clear_cache()
        for result in derive.solve(text, digits, seconds=600):
            result.to_dict()

    return seconds(solve, repeats)
