"""The pace of a search of SciPy's upper tails, in one process and by its clock."""

import time
from collections.abc import Iterator

from scipy import stats

import derive
from benchmarks.harness import Row

POINTS, TARGET = 10_000, 2_000
SHAPE = (1e-3, 1e3)
SEARCHES = {
    "Normal(0, 1)": (stats.norm.sf, {"x": (-50, 50)}),
    "Gamma(a, rate=1)": (stats.gamma.sf, {"x": (0, 1e4), "a": SHAPE}),
    "Beta(a, b)": (stats.beta.sf, {"x": (0, 1), "a": SHAPE, "b": SHAPE}),
    "StudentT(df)": (stats.t.sf, {"x": (-1e6, 1e6), "df": (0.1, 1e3)}),
}


def run() -> Iterator[Row]:
    for law, (function, ranges) in SEARCHES.items():
        for points in (100, POINTS):  # the first run loads the family
            start = time.process_time()
            found = derive.grade(f"v ~ {law}; P(v > x)", function, search=ranges, points=points, jobs=1, progress=False)
            spent = time.process_time() - start
        work = f"Search of {law}: {found.tried:,} points, {found.tried / spent:,.0f} a second"
        yield Row(work, spent, f"{TARGET:,} a second", found.tried / TARGET, 1)
