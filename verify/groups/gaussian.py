"""Normal responses, in closed form. An intercept alone is the case of a slope with variance 0."""

from dataclasses import dataclass
from typing import NamedTuple

from verify.factors.arithmetic import Arithmetic, Number


class Covariance(NamedTuple):
    intercept: Number
    cross: Number
    slope: Number


class Sums(NamedTuple):
    """Over a group's rows: of u², uz, z², ur, zr and r², each times the row's weight, where r = y - eta."""

    n: Number
    z: Number
    zz: Number
    r: Number
    zr: Number
    rr: Number


@dataclass(frozen=True)
class Conjugate:
    """The normal posterior. Every field is a rational function of the data."""

    mean: Number
    slope_mean: Number
    covariance: Covariance
    determinant: Number  # of the responses' covariance over the residual variance
    distance: Number  # the responses' squared Mahalanobis distance from eta


def conjugate(sums: Sums, prior: Covariance, noise: Number) -> Conjugate:
    """With information A and prior covariance Σ, (Σ⁻¹ + A)⁻¹ = (Σ + |Σ| adj A) / |I + ΣA|, even for a singular Σ."""
    n, z, zz, r, zr, rr = (total / noise for total in sums)
    a, b, c = prior
    minor = a * c - b * b
    determinant = 1 + a * n + 2 * b * z + c * zz + minor * (n * zz - z * z)
    after = Covariance(*(entry / determinant for entry in (a + minor * zz, b - minor * z, c + minor * n)))
    mean, slope_mean = after.intercept * r + after.cross * zr, after.cross * r + after.slope * zr
    return Conjugate(mean, slope_mean, after, determinant, rr - r * mean - zr * slope_mean)


def log_evidence(m: Arithmetic, n: Number, noise: Number, determinant: Number, distance: Number) -> Number:
    return (n * m.log(m.two_pi() * noise) + m.log(determinant) + distance) / -2
