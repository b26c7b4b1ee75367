"""The covariance of two effects: what normal responses make of it, and what it comes to when it is singular."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from flint import fmpq

from verify.factors.arithmetic import Number


class Covariance(NamedTuple):
    intercept: Number
    cross: Number
    slope: Number

    def line(self) -> Line | None:
        """None if it is positive definite. t is the wider effect, so that no multiple magnifies an error."""
        intercept, cross, slope = self
        if intercept * slope != cross**2:
            return None
        if slope > intercept:
            return Line(slope, cross / slope, fmpq(1))
        return Line(intercept, fmpq(1), cross / intercept if cross else fmpq(0))

    def given_normal_rows(self, sums: Sequence[Number], noise: Number) -> Conjugate:
        """`sums` are those of u², uz, z², ur, zr and r² over the rows, each times its weight, where r = y - eta.

        With information A and prior covariance Σ, (Σ⁻¹ + A)⁻¹ = (Σ + |Σ| adj A) / |I + ΣA|, even for a singular Σ.
        """
        n, z, zz, r, zr, rr = (total / noise for total in sums)
        a, b, c = self
        minor = a * c - b * b
        determinant = 1 + a * n + 2 * b * z + c * zz + minor * (n * zz - z * z)
        after = Covariance(*(entry / determinant for entry in (a + minor * zz, b - minor * z, c + minor * n)))
        mean, slope_mean = after.intercept * r + after.cross * zr, after.cross * r + after.slope * zr
        return Conjugate(mean, slope_mean, after, determinant, rr - r * mean - zr * slope_mean)


@dataclass(frozen=True)
class Conjugate:
    """The normal posterior. Every field is a rational function of the data."""

    mean: Number
    slope_mean: Number
    covariance: Covariance
    determinant: Number  # of the responses' covariance over the residual variance
    distance: Number  # the responses' squared Mahalanobis distance from eta


@dataclass(frozen=True)
class Line:
    """With a singular covariance, the two effects are first·t and second·t, for one normal t with this variance."""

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
