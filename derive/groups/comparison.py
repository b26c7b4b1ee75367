"""The exported estimates beside the exact ones, as a record and in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

FEW_DIGITS = 5  # for standard errors, the profile interval and averaged values


class Parameter(NamedTuple):
    """`exact` and `error` are decimal strings, or doubles under --fast. An sd of 0 has no standard error."""

    name: str
    exported: str
    exported_error: float | None
    exact: Any
    error: Any
    held_at: str  # the decimal for which the groups' values are right

    @property
    def difference(self) -> float | None:
        """Exported less exact, in exact standard errors."""
        if self.error is None:
            return None
        return round((float(self.exported) - float(self.held_at)) / float(self.error), 3) + 0.0


@dataclass(frozen=True)
class Comparison:
    parameters: list[Parameter]
    status: str  # of the exact estimates and their standard errors
    level: str
    sd_interval: list[float | None]

    @property
    def sd_is_zero(self) -> bool:
        return any(each.error is None for each in self.parameters)

    def record(self) -> dict[str, Any]:
        def by_name(field: str) -> dict[str, Any]:
            return {each.name: getattr(each, field) for each in self.parameters}

        lower, upper = self.sd_interval
        return {
            "estimates": by_name("exact"),
            "standard_errors": by_name("error"),
            "exported_estimates": by_name("exported"),
            "exported_standard_errors": by_name("exported_error"),
            "differences_in_standard_errors": by_name("difference"),
            "maximum": {"kind": "strict local", "sd_is_zero": self.sd_is_zero, "status": self.status},
            "sd_interval": {"level": self.level, "lower": lower, "upper": upper, "status": "estimated"},
            "held_at": by_name("held_at"),
        }

    def cells(self) -> dict[str, list[str | None]]:
        """The columns of a table."""
        rows = [
            (
                each.name,
                f"{float(each.exported):.7g}",
                each.exported_error,
                each.exact,
                each.error,
                None if each.difference is None else f"{each.difference:+.3f}",
            )
            for each in self.parameters
        ]
        headings = ("parameter", "exported", "its se", "exact", "se", "exported - exact, in se")
        return {
            heading: [None if row[k] is None else str(row[k]) for row in rows] for k, heading in enumerate(headings)
        }

    def remarks(self) -> Iterator[str]:
        if self.status == "proven":
            yield "A strict local maximum lies within these digits. A higher one elsewhere is not ruled out."
        else:
            yield "The exact estimates are a local maximum, found in doubles. A higher one elsewhere is not ruled out."
        if self.sd_is_zero:
            yield "The sd is zero: the maximum is on the boundary, where every group's effect is 0."
        lower, upper = ("not found" if end is None else f"{end:g}" for end in self.sd_interval)
        yield f"Profile interval of the sd, at level {self.level} (estimated): {lower} to {upper}"
