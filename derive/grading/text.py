"""A grade as a page of text: the verdict, the likely cause, where it fails, and the worst rows."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from typing import TYPE_CHECKING

from derive.tabular.layout import aligned

if TYPE_CHECKING:
    from derive.grading.result import Grade, GradedRow

OUTCOMES = {
    "inaccurate": "beyond the tolerance",
    "nan": "NaN or missing",
    "underflow": "0 where the right value is not (underflow)",
    "overflow": "infinite where the right value is not (overflow)",
    "raised": "raised an exception",
    "out of range": "outside the range of doubles, and as near as a double can be",
    "ill-conditioned": "beyond the tolerance, but no more than the last bits of the inputs account for",
    "no reference": "not graded, for want of a reference",
}
_DIGITS_OF_AN_OPTIMISER = 4


def as_text(grade: Grade) -> str:
    return "\n".join([*findings(grade), *_worst_rows(grade)])


def findings(grade: Grade) -> Iterator[str]:
    outcomes, failures = grade.outcomes, len(grade.failures)
    verdict = "FAIL" if failures else "PASS" if grade.passed else "INCOMPLETE"
    count = f"{failures:,} of {len(grade.rows):,} rows fail"
    yield f"{verdict}: {grade.candidate} as {grade.question}: {count} at {grade.tolerance}"
    if not grade.finished:
        yield "Interrupted: only the rows that were finished are graded."
    for outcome, meaning in OUTCOMES.items():
        if outcomes[outcome]:
            first = next(row for row in grade.rows if row.score.outcome == outcome)
            yield f"  {outcomes[outcome]:,} {meaning}" + (f" (row {first.number}: {first.note})" if first.note else "")
    if digits := [row.score.digits for row in grade.rows if row.score.digits is not None]:
        yield f"Correct digits: {min(digits):.1f} at worst, {statistics.median(digits):.1f} at the median."
    if failures and failures == outcomes["inaccurate"] and min(digits) >= _DIGITS_OF_AN_OPTIMISER:
        yield f"If that is accurate enough, an rtol of 1e-{int(min(digits))} passes these rows."
    yield from named_slips(grade)
    if region := grade.region:
        others = f"{region.elsewhere:,} of the other {len(grade.rows) - outcomes['no reference'] - region.rows:,}"
        yield f"Where: {region.failures:,} of the {region.rows:,} rows with {region.condition} fail, and {others}."


def named_slips(grade: Grade) -> Iterator[str]:
    for slip in grade.slips:
        yield f"Likely slip: {slip.name}: {slip.explanation}. This fits {slip.fits:,} of {slip.rows:,} rows."
    if len(grade.slips) > 1:
        yield "These rows cannot tell those slips apart."


def _worst_rows(grade: Grade) -> Iterator[str]:
    if rows := grade.worst():
        yield ""
        header = ["row", *rows[0].inputs, "value", "reference", "rel. error", "digits", "ulps"]
        yield from aligned([header, *map(_cells, rows)])


def _cells(row: GradedRow) -> list[str]:
    s, value = row.score, "raised" if row.score.outcome == "raised" else repr(row.value)
    measures = [f"{s.relative_error:.2g}", f"{s.digits:.1f}", f"{s.ulps:.3g}"]
    return [str(row.number), *row.inputs.values(), value, str(row.reference), *measures]
