"""`python -m benchmarks [NAME...]` runs the benchmarks, and prints a Markdown table for each."""

import compileall
import sys
from importlib import import_module

import derive
import verify
from benchmarks.harness import Row

ALL = [
    "closed_forms",
    "steps",
    "posteriors",
    "cases",
    "scaling",
    "several",
    "rows",
    "groups",
    "tables",
    "tails",
    "search",
    "draws",
    "documents",
]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def line(row: Row) -> str:
    ratio = row.theirs / row.ours if row.theirs else None
    target = f"{row.target:.2g}×" if row.target and row.target < 100 else f"{row.target:.0f}×" if row.target else ""
    cells = [
        row.work,
        duration(row.ours),
        row.peer,
        duration(row.theirs),
        f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}×" if ratio else "",
        target + " missed" * bool(row.target and ratio and ratio < row.target),
        f"{row.peak_megabytes:.0f} MB" if row.peak_megabytes else "",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(ALL):
        sys.exit(f"no benchmark is called {unknown.pop()}; choose from {', '.join(ALL)}")
    for package in (derive, verify):  # as pip does when it installs, and has done for the peers
        compileall.compile_dir(package.__path__[0], quiet=1)
    for name in sys.argv[1:] or ALL:
        print(f"\n### {name}\n\n| Work | Ours | Peer | Theirs | Theirs/ours | Target | Our peak |\n{'|---' * 7}|")
        for row in import_module(f"benchmarks.{name}").run():
            print(line(row), flush=True)


main()
