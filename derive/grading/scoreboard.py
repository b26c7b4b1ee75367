"""The grade of a whole distribution, and of many side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

from derive.grading.accuracy import FAILURES, Tolerance
from derive.grading.result import GradedRow
from derive.grading.search.result import Search, place
from derive.tabular.layout import aligned

_ORDER = [
    "pdf",
    "logpdf",
    "cdf",
    "logcdf",
    "sf",
    "logsf",
    "ppf",
    "isf",
    "mean",
    "var",
    "skewness",
    "kurtosis",
    "entropy",
]


@dataclass(frozen=True, repr=False)
class DistributionGrade:
    """`searches` has one for each method, by its name; a mass function is under `pdf`. True only if all pass."""

    name: str
    tolerance: Tolerance
    searches: Mapping[str, Search]
    finished: bool = field(default=True, kw_only=True)

    @property
    def failures(self) -> list[str]:
        """The methods that fail."""
        return [method for method in _ORDER if method in self.searches and self.searches[method].failures]

    @property
    def passed(self) -> bool:
        return self.finished and all(self.searches.values())

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, method: str) -> Search:
        return self.searches[method.replace("pmf", "pdf")]

    def columns(self) -> dict[str, list[str]]:
        """For each method, the fewest correct digits and where. That is the simplest input of the worst region."""
        headings = ["method", "points", "failing", "digits", "where", "value", "reference"]
        rows = [self._cells(method) for method in _ORDER if method in self.searches]
        return {heading: [row[at] for row in rows] for at, heading in enumerate(headings)}

    def _cells(self, method: str) -> list[str]:
        search = self.searches[method]
        counts = search.tried - search.counts["no reference"], sum(search.counts[outcome] for outcome in FAILURES)
        row = search.findings[0].simplest if search.findings else search.worst_pass
        shown = [_digits(search), place(row), repr(row.value), str(row.reference)] if row else ["-", "", "", ""]
        return [method, *map(str, counts), *shown]

    def __repr__(self) -> str:
        verdict = "FAIL" if self.failures else "PASS" if self.passed else "INCOMPLETE"
        count = f"{len(self.failures)} of {len(self.searches)} methods fail at {self.tolerance}"
        lines = [f"{verdict}: {self.name} of SciPy {version('scipy')}: {count}"]
        lines += ["Interrupted: not every method was searched."] * (not self.finished)
        columns = self.columns()
        return "\n".join([*lines, "", *aligned([list(columns), *zip(*columns.values(), strict=True)])])

    def to_dict(self) -> dict[str, Any]:
        methods = {method: search.to_dict() for method, search in self.searches.items()}
        about = {"distribution": self.name, "scipy": version("scipy"), **asdict(self.tolerance)}
        return about | {"passed": self.passed, "finished": self.finished, "methods": methods}


def scoreboard(grades: Sequence[DistributionGrade]) -> Iterator[str]:
    """A line for each distribution, with the fewest correct digits of each method."""
    rows = [
        [grade.name, str(sum(search.tried for search in grade.searches.values()))]
        + [_digits(grade[method]) if method in grade.searches else "-" for method in _ORDER]
        for grade in grades
    ]
    yield from aligned([[f"SciPy {version('scipy')}", "points", *_ORDER], *rows])


def _digits(search: Search) -> str:
    rows: list[GradedRow | None] = [*search.failures] or [search.worst_pass]
    digits = [row.score.digits for row in rows if row and row.score.digits is not None]
    return f"{min(digits):.1f}" if digits else "-"
