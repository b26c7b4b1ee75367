"""The pace of a search of SciPy's upper tails, as it runs by default, and in one process by that process's clock."""

import time
from collections.abc import Iterator
from functools import partial

from scipy import stats

import derive
from benchmarks.harness import Row

POINTS, BUDGET, TARGET = 10_000, 20, 2_000
SHAPE = (1e-3, 1e3)
SEARCHES = {
    "Normal(0, 1)": (stats.norm.sf, {"x": (-50, 50)}),
    "Gamma(a, rate=1)": (stats.gamma.sf, {"x": (0, 1e4), "a": SHAPE}),
    "Beta(a, b)": (stats.beta.sf, {"x": (0, 1), "a": SHAPE, "b": SHAPE}),
    "StudentT(df)": (stats.t.sf, {"x": (-1e6, 1e6), "df": (0.1, 1e3)}),
}


def run() -> Iterator[Row]:
    for law, (function, ranges) in SEARCHES.items():
        search = partial(derive.grade, f"v ~ {law}; P(v > x)", function, search=ranges, progress=False)
        search(points=100, jobs=1)  # loads the family
        for how, clock, effort in (
            ("all cores", time.perf_counter, {"budget": BUDGET}),
            ("one process", time.process_time, {"points": POINTS, "jobs": 1}),
        ):
            start = clock()
            tried = search(**effort).tried
            spent = clock() - start
            work = f"Search of {law}, {how}: {tried / spent:,.0f} points a second"
            yield Row(work, spent, f"{TARGET:,} a second", tried / TARGET, 1)
