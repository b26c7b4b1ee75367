"""The effect together with a second quantity: where their joint density peaks, and where each one's own does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from derive.engine.numerals import Format
from derive.engine.session import reporting
from derive.reports.findings import Findings
from derive.reports.numbers import Shown
from derive.reports.remarks import alike
from derive.reports.request import name_of
from derive.reports.summary import Summary
from derive.terms import questions
from derive.terms.core import Term

if TYPE_CHECKING:
    from derive.reports.surface import Surface

_APART = (
    "The joint density peaks at ({}, {}), and the marginal densities at {} and {}. A marginal adds up the joint density"
    " along a line, so a wide low stretch can outweigh a narrow high one."
)


class Pairing(Findings):
    """Its own numbers are the second quantity's, and the pair's."""

    def __init__(self, summary: Summary, second: Term) -> None:
        super().__init__(summary.numbers, summary.request, second)
        self.summary, self.second, self.name, effect = summary, second, name_of(second), summary.request.effect
        self.seek("mean", questions.mean(second), self.location)
        self.seek("mode", questions.mode(second), self.peak)
        self._seek_joint_mode(questions.joint_mode(effect, second))
        self.seek("correlation", questions.corr(effect, second), Format(".3f", 3))
        self.titles = {
            "mean": f"the mean of {self.name}",
            "mode": f"the mode of {self.name}",
            "joint_mode": "the joint mode",
            "correlation": f"the correlation with {self.name}",
        }

    def _seek_joint_mode(self, question: Term) -> None:
        """Each coordinate has the digits of its own quantity."""
        first = self.seek("joint_mode", question, self.summary.peak)
        if first and (second := self.seek("joint_mode", question, self.peak)):
            status = first.status if second.status == "proven" else second.status
            self.found["joint_mode"] = second._replace(text=[first.text[0], second.text[1]], status=status)
        else:
            self.found.pop("joint_mode", None)

    @property
    def both(self) -> str:
        return f"of {self.request.name} and {self.name}"

    @property
    def means(self) -> list[Shown | None]:
        return [self.summary.found.get("mean"), self.found.get("mean")]

    @property
    def modes(self) -> list[Shown | None]:
        """Each marginal's highest peak."""
        found = self.summary.found
        if modes := found.get("modes"):
            heights = found["peaks"].near["heights"] if "peaks" in found else [1] * len(modes.near)
            top = heights.index(max(heights))
            is_plain = len(heights) == 1 or heights.count(heights[top]) == 1
            first = modes._replace(text=modes.text[top], near=modes.near[top]) if is_plain else None
            return [first, self.found.get("mode")]
        return [found.get("mode"), self.found.get("mode")]

    def surface(self) -> Surface:
        from derive.reports.surface import surface_of

        intervals = self.summary.found["interval"].near, self.found["interval"].near
        with reporting(None, self.numbers.seconds):
            effects = self.request.effect, self.second
            return surface_of(self.numbers.model, effects, intervals, float(self.request.level))

    def remarks(self) -> Iterator[str]:
        peak, modes = self.found.get("joint_mode"), [each.text for each in self.modes if each]
        if peak and len(modes) == 2 and not all(map(alike, peak.text, modes)):
            yield _APART.format(*peak.text, *modes)

    def to_dict(self) -> dict[str, Any]:
        found = {key: self.found.get(key) for key in ("interval", *self.titles)}
        numbers = {key: shown and {"value": shown.text, "status": shown.status} for key, shown in found.items()}
        return {"with": self.name, **numbers, "missing": self.missing}
