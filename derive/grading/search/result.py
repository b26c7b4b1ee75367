"""What a search found."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from derive.grading.accuracy import FAILURES, as_double
from derive.grading.result import Grade, GradedRow, for_json
from derive.grading.text import OUTCOMES, named_slips

_MOST_SHOWN = 10


@dataclass(frozen=True)
class Finding:
    """One failing region. `span` has the least and the greatest of each input among the failures sorted into it.

    `condition` is the problem's condition number at the simplest input, and `test` a line for pytest.
    """

    simplest: GradedRow
    worst: GradedRow
    span: Mapping[str, tuple[float, float]]
    condition: float | None
    test: str

    def lines(self) -> Iterator[str]:
        row = self.simplest
        yield f"At {_told(row)}"
        condition = "not known" if self.condition is None else f"{self.condition:.3g}"
        yield f"Correct digits: {row.score.digits:.1f}. The condition number there is {condition}."
        if any(low < high for low, high in self.span.values()):
            spans = (
                f"{name} = {low:.6g}" if low == high else f"{name} from {low:.6g} to {high:.6g}"
                for name, (low, high) in self.span.items()
            )
            yield f"Seen for {', '.join(spans)}."
        if (self.worst.score.relative_error or 0) > 2 * (row.score.relative_error or 0):
            yield f"At worst, at {_told(self.worst)}"
        yield self.test

    def to_dict(self) -> dict[str, Any]:
        rows = {"simplest": self.simplest.to_dict(), "worst": self.worst.to_dict()}
        return asdict(self) | rows | {"condition": for_json(self.condition)}


@dataclass(frozen=True, repr=False)
class Search(Grade):
    """`rows` are each finding's simplest input, and then the worst in each patch of the ranges.

    `counts` has the outcomes of all the points that were tried. `invalid` more lay where the model has no meaning,
    and `why_invalid` is the reason at the first of them.
    """

    findings: tuple[Finding, ...]
    counts: Counter[str]
    invalid: int
    why_invalid: str
    seed: int

    @property
    def tried(self) -> int:
        return self.counts.total()

    @property
    def outcomes(self) -> Counter[str]:
        return self.counts

    @property
    def passed(self) -> bool:
        """A search goes where references are hard too, so it is enough that most points have one."""
        return self.finished and not self.failures and 2 * self.counts["no reference"] < self.tried

    @property
    def worst_pass(self) -> GradedRow | None:
        return next((row for row in self.worst(len(self.rows)) if row.score.outcome == "ok"), None)

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        verdict = "FAIL" if self.failures else "PASS" if self.passed else "INCOMPLETE"
        failed = sum(self.counts[outcome] for outcome in FAILURES)
        count = f"{failed:,} of {self.tried:,} points tried fail at {self.tolerance} (seed {self.seed})"
        yield f"{verdict}: {self.candidate} as {self.question}: {count}"
        if not self.finished:
            yield "Interrupted: the failures may not all be sorted into regions, or shrunk."
        meanings = OUTCOMES | {"out of range": "below or above the normal doubles, as the right value is"}
        yield from (f"  {self.counts[kind]:,} {meaning}" for kind, meaning in meanings.items() if self.counts[kind])
        if self.invalid:
            yield f"  {self.invalid:,} more were passed over, as the model has no value there" + (
                f" (first: {self.why_invalid})" if self.why_invalid else ""
            )
        if not self.failures and (worst := self.worst_pass):
            yield f"Correct digits: {worst.score.digits:.1f} at worst, at {place(worst)}."
        yield from named_slips(self)
        for number, finding in enumerate(self.findings[:_MOST_SHOWN], 1):
            yield f"\nRegion {number} of {len(self.findings)}"
            yield from (f"  {line}" for line in finding.lines())
        if self.findings[_MOST_SHOWN:]:
            yield "\nThe others are in `findings`."

    def to_dict(self) -> dict[str, Any]:
        counts = {"tried": self.tried, "invalid": self.invalid, "seed": self.seed}
        return super().to_dict() | counts | {"findings": [finding.to_dict() for finding in self.findings]}


def place(row: GradedRow) -> str:
    return ", ".join(f"{name} = {numeral}" for name, numeral in row.inputs.items())


def _told(row: GradedRow) -> str:
    gives = f"raises {row.note}" if row.score.outcome == "raised" else f"gives {row.value!r}"
    return f"{place(row)} it {gives}, and the right value is {row.reference}."


def pytest_line(call: str, reference: str | None, rtol: float, atol: float) -> str:
    """It needs only pytest, so that it can go into the tests of the library at fault."""
    right = as_double(reference)
    number = repr(right) if math.isfinite(right) else f'float("{right}")'
    return f"assert {call} == pytest.approx({number}, rel={rtol:g}, abs={atol:g}{', nan_ok=True' * math.isnan(right)})"
