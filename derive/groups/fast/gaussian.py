"""The closed forms for normal responses in doubles, each with a running bound on its rounding error."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from derive.groups.data import Doubles
from derive.groups.fast.doubles import DOUBLES, EPSILON, within
from derive.groups.fast.trapezoid import Columns
from derive.groups.request import Request
from verify import Covariance, Gaussian


@dataclass(frozen=True)
class _Blurred:
    """A value and a bound, to first order, on its error."""

    value: Any
    error: Any

    @staticmethod
    def rounded(value: Any, error: Any = 0) -> "_Blurred":
        return _Blurred(value, error + EPSILON / 2 * np.abs(value))

    def __add__(self, other: "_Blurred") -> "_Blurred":
        return self.rounded(self.value + other.value, self.error + other.error)

    def __radd__(self, exact: int) -> "_Blurred":
        return self + _Blurred(exact, 0)

    def __sub__(self, other: "_Blurred") -> "_Blurred":
        return self.rounded(self.value - other.value, self.error + other.error)

    def __mul__(self, other: "_Blurred") -> "_Blurred":
        error = np.abs(self.value) * other.error + self.error * (np.abs(other.value) + other.error)
        return self.rounded(self.value * other.value, error)

    def __rmul__(self, exact: int) -> "_Blurred":
        return self * _Blurred(exact, 0)

    def __truediv__(self, other: "_Blurred") -> "_Blurred":
        ratio, least = self.value / other.value, np.maximum(np.abs(other.value) - other.error, 0)
        return self.rounded(ratio, (self.error + np.abs(ratio) * other.error) / least)

    def root(self) -> "_Blurred":
        root = np.sqrt(self.value)
        return self.rounded(root, np.where(self.error == 0, 0, self.error / root))

    def total(self) -> "_Blurred":
        """Over a group's rows. Adding n terms errs by about √n roundings."""
        rounding = EPSILON * math.sqrt(len(self.value)) * np.abs(self.value).sum(axis=0)
        return _Blurred(self.value.sum(axis=0), self.error.sum(axis=0) + rounding)

    def checked(self) -> Doubles:
        return np.where(within(self.error, self.value, 0.5), self.value, np.nan)


def gaussian_columns(
    request: Request,
    family: Gaussian,
    eta: Doubles,
    y: Doubles,
    z: Doubles | None,
    present: Doubles,
    u: Doubles | None,
    weight: Doubles | None,
) -> Columns:
    given = _Blurred.rounded
    r = given(y * present) - given(eta * present)
    n, nothing = present.sum(axis=0), _Blurred(0.0, 0.0)
    count, log_weights = n, nothing
    if u is not None or weight is not None:
        weight = present if weight is None else weight
        first, second = given(present if u is None else u), given(0 * present if z is None else z)
        pairs = ((first, first), (first, second), (second, second), (first, r), (second, r), (r, r))
        sums = [(given(weight) * one * other).total() for one, other in pairs]
        count = family.share_of_row(weight).sum(axis=0)
        if family.weights_divide_variance:
            log_weights = given(np.log(np.where(weight > 0, weight, 1)), EPSILON * present).total()
    elif z is None:
        sums = [_Blurred(n, 0), nothing, nothing, r.total(), nothing, (r * r).total()]
    else:
        w = given(z * present)
        sums = [_Blurred(n, 0), *(term.total() for term in (w, w * w, r, w * r, r * r))]
    noise = float(family.residual_variance)
    found = Covariance(*(given(float(entry)) for entry in request.prior)).given_normal_rows(sums, given(noise))
    mean: _Blurred = found.mean
    slope: _Blurred = found.slope_mean
    sd: _Blurred = found.covariance.intercept.root()
    determinant, distance = found.determinant, found.distance
    evidence = _Blurred(
        family.log_evidence(DOUBLES, count, noise, determinant.value, distance.value) + log_weights.value / 2,
        determinant.error / determinant.value
        + distance.error
        + log_weights.error
        + EPSILON * count * (2 + abs(math.log(noise))),
    )
    columns = dict.fromkeys(("mode", "mean", "marginal_mode"), mean) | dict.fromkeys(("sd", "laplace_sd"), sd)
    columns |= dict.fromkeys(("slope_mode", "slope_mean", "slope_marginal_mode"), slope)
    columns |= {"slope_sd": found.covariance.slope.root(), "covariance": found.covariance.cross}
    columns |= dict.fromkeys(request.totals.values(), evidence)
    for prefix, variance in zip(request.prefixes, request.prior[::2], strict=False):
        centre, sd = columns[prefix + "mean"], columns[prefix + "sd"]
        if request.extras.level is not None and (mass := float((1 - request.extras.level) / 2)) > 1e-300:
            half = sd * given(NormalDist().inv_cdf(mass), 1e-14)
            columns |= {prefix + "lower": centre + half, prefix + "upper": centre - half}
        if request.extras.p_positive:
            score = centre / sd if variance else _Blurred(n - np.inf, 0)
            columns[prefix + "p_positive"] = _Blurred(DOUBLES.normal_tails(score.value)[0], score.error)
    if request.extras.response:

        def average(column: Doubles) -> _Blurred:
            return given(column * present).total() / _Blurred(n, 0)

        at = request.extras.response_at
        place = (average(eta) if at is None else given(float(at))) + (mean if u is None else mean * average(u))
        columns |= dict.fromkeys(
            ("response_mean", "response_plugin"), place if z is None else place + slope * average(z)
        )
    return {name: columns[name].checked() for name in columns.keys() & {*request.columns, *request.totals.values()}}
