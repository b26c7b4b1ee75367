"""The slowest of the reference questions, which are not part of the repository, beside importing SymPy."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, command, solving

CASES = Path(__file__).parents[2] / "shared" / "cases"
DIGITS, SHOWN = 25, 3


def run() -> Iterator[Row]:
    cases = [case for path in sorted(CASES.glob("*.json")) for case in json.loads(path.read_text())]
    times = {
        f"`{ask['question']}` in {case['name'].replace('_', ' ')}": solving(
            f"{case['model']}\n{ask['question']}", DIGITS
        )
        for case in cases
        for ask in case["asks"]
    }
    if times:
        sympy = command("python", "-c", "import sympy", repeats=7)[0]
        yield Row(f"The median of {len(times)} questions", statistics.median(times.values()), "import sympy", sympy)
        for work in sorted(times, key=times.__getitem__, reverse=True)[:SHOWN]:
            yield Row(work, times[work], "import sympy", sympy, 1 / 3)
