"""Two effects with a singular covariance are multiples of one effect, which has a coefficient for each row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flint import fmpq


@dataclass(frozen=True)
class Line:
    """The two effects are first·t and second·t, for one normal t with this variance."""

    variance: fmpq
    first: fmpq
    second: fmpq

    def coefficient(self, u: Any, z: Any, number: Callable[[fmpq], Any] = fmpq) -> Any:
        """That of t in a row where the two effects have the coefficients u and z."""
        return u * number(self.first) + z * number(self.second)

    def both_effects(self, of_t: dict[str, Any], number: Callable[[fmpq], Any] = fmpq) -> dict[str, Any]:
        """The columns of two effects, from those of t. The evidences stay as they are."""
        columns = of_t | {"covariance": of_t["sd"] * of_t["sd"] * number(self.first * self.second)}
        for prefix, multiple in (("", self.first), ("slope_", self.second)):
            columns[prefix + "mode"] = columns[prefix + "marginal_mode"] = of_t["mode"] * number(multiple)
            columns[prefix + "mean"] = of_t["mean"] * number(multiple)
            columns[prefix + "sd"] = of_t["sd"] * number(abs(multiple))
        return columns


def line_of(intercept: fmpq, cross: fmpq, slope: fmpq) -> Line | None:
    """None if the covariance is positive definite. t is the wider effect, so that no multiple magnifies an error."""
    if intercept * slope != cross**2:
        return None
    if slope > intercept:
        return Line(slope, cross / slope, fmpq(1))
    return Line(intercept, fmpq(1), cross / intercept if cross else fmpq(0))
