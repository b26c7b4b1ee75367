"""The grade of many rows."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.grading.accuracy import Score, Tolerance, as_double, score
from derive.grading.regions import Column, Region, find_region
from derive.grading.slips import Evidence, Slip, Suspect, find_slips
from derive.grading.text import as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from derive.grading.scoreboard import DistributionGrade


@dataclass(frozen=True)
class Attempt:
    """What the candidate gave for one row, beside the reference. `note` says why either is missing."""

    inputs: Mapping[str, str]
    value: float
    reference: str | None
    note: str = ""
    raised: bool = False

    def score(self, tolerance: Tolerance) -> Score:
        if self.raised and self.reference not in (None, "undefined"):
            return Score("raised", math.inf, 0.0, math.inf)
        return score(self.value, self.reference, tolerance)

    def row(self, number: int, score: Score) -> "GradedRow":
        return GradedRow(number, self.inputs, self.value, self.reference, score, self.note)


@dataclass(frozen=True)
class GradedRow:
    """`number` counts the rows from 1."""

    number: int
    inputs: Mapping[str, str]
    value: float
    reference: str | None
    score: Score
    note: str

    def to_dict(self) -> dict[str, Any]:
        measures = {name: for_json(value) for name, value in asdict(self.score).items()}
        given = {"row": self.number, "inputs": dict(self.inputs), "value": for_json(self.value)}
        return {**given, "reference": self.reference, **measures, "note": self.note}


@dataclass(frozen=True, repr=False)
class Grade:
    """How `candidate` did on `question`. It is true only if every row has a reference and passes.

    `finished` is False if the run was interrupted, and `rows` are then the first of those that were given.
    """

    candidate: str
    question: str
    tolerance: Tolerance
    rows: tuple[GradedRow, ...]
    inputs: Mapping[str, Column] = field(compare=False)
    region: Region | None
    slips: tuple[Slip, ...]
    finished: bool = field(default=True, kw_only=True)

    @property
    def failures(self) -> list[GradedRow]:
        return [row for row in self.rows if row.score.failed]

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(row.score.outcome for row in self.rows)

    @property
    def passed(self) -> bool:
        return self.finished and not self.failures and not self.outcomes["no reference"]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return as_text(self)

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Correct digits against each input. With a path, it is saved as .png, .svg or .pdf."""
        from derive.grading.plot import plot_accuracy

        return plot_accuracy(self, path)

    def worst(self, count: int = 5) -> list[GradedRow]:
        """Failures first, by relative error."""
        measured = [row for row in self.rows if row.score.relative_error is not None]
        return sorted(measured, key=lambda row: (not row.score.failed, -(row.score.relative_error or 0)))[:count]

    def to_dict(self) -> dict[str, Any]:
        return {
            "candidate": self.candidate,
            "question": self.question,
            **asdict(self.tolerance),
            "passed": self.passed,
            "finished": self.finished,
            "outcomes": dict(self.outcomes),
            "worst": [row.number for row in self.worst()],
            "region": asdict(self.region) if self.region else None,
            "slips": [asdict(slip) for slip in self.slips],
            "rows": [row.to_dict() for row in self.rows],
        }

    def columns(self) -> dict[str, list[Any]]:
        """The inputs, then the measures. A measure whose name an input has taken gets an underscore after it."""
        names = self.rows[0].inputs if self.rows else self.inputs
        columns: dict[str, list[Any]] = {name: [row.inputs[name] for row in self.rows] for name in names}
        measures: dict[str, list[Any]] = {
            "value": [row.value for row in self.rows],
            "reference": [row.reference for row in self.rows],
            "relative_error": [_rounded(row.score.relative_error) for row in self.rows],
            "digits": [_rounded(row.score.digits) for row in self.rows],
            "ulps": [_rounded(row.score.ulps) for row in self.rows],
            "outcome": [row.score.outcome for row in self.rows],
            "note": [row.note for row in self.rows],
        }
        return columns | {name + "_" * (name in columns): values for name, values in measures.items()}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `grade`. Its `grade` is of the rows that were finished."""

    def __init__(self, grade: "Grade | DistributionGrade") -> None:
        super().__init__("what was finished is in this exception's `grade`")
        self.grade: Any = replace(grade, finished=False)


def assess(
    candidate: str,
    question: str,
    attempts: Sequence[Attempt],
    inputs: Mapping[str, Column],
    tolerance: Tolerance,
    suspects: Iterable[Suspect],
    *,
    logarithm: bool,
) -> Grade:
    """Score each attempt, then look for what the failures have in common. `inputs` are those that are numbers."""
    rows = tuple(each.row(number, each.score(tolerance)) for number, each in enumerate(attempts, 1))
    values, references = np.array([row.value for row in rows]), np.array([as_double(row.reference) for row in rows])
    failed, judged = np.array([row.score.failed for row in rows]), np.array([bool(row.reference) for row in rows])
    region = None
    if failed.any():
        region = find_region({name: x[judged] for name, x in inputs.items()}, references[judged], failed[judged])
    slips = find_slips(Evidence(inputs, values, references, failed, tolerance), suspects, logarithm=logarithm)
    return Grade(candidate, question, tolerance, rows, inputs, region, slips)


def for_json(value: Any) -> Any:
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def _rounded(value: float | None) -> str | None:
    return None if value is None else f"{value:.4g}"
