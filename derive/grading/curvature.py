"""The Laplace sds and covariance of an intercept and a slope, which lme4 reports and `predict_groups` does not."""

from decimal import Decimal

import numpy as np
from flint import arb, arb_mat

from derive.engine.session import rounded
from derive.groups.data import GroupedData, TypedGroup
from derive.groups.request import Request
from derive.groups.result import GroupPredictions
from verify import working_precision

LAPLACE_COLUMNS = ("laplace_sd", "slope_laplace_sd", "laplace_covariance")


def laplace_columns(right: GroupPredictions, rows: GroupedData, digits: int) -> dict[str, list[str | None]]:
    """The inverse of the observed curvature, over every joint mode that rounds to the verified one at `digits`."""
    modes = zip(right["mode"], right["slope_mode"], strict=True)
    with working_precision(4 * digits + 64):
        found = [
            (arb.nan(),) * 3
            if None in mode
            else _inverse_curvature(right.request, group, *(_around(each, digits) for each in mode))
            for group, mode in zip(rows.typed(np.arange(len(rows))), modes, strict=True)
        ]
    return {
        name: [next(filter(None, (rounded(value, digits - less) for less in (2, 3, 4))), None) for value in values]
        for name, values in zip(LAPLACE_COLUMNS, zip(*found, strict=True), strict=True)
    }


def _around(numeral: str, digits: int) -> arb:
    return arb(numeral) + arb(0, 1) * arb(10) ** (Decimal(numeral).adjusted() + 1 - digits)


def _inverse_curvature(request: Request, group: TypedGroup, intercept: arb, slope: arb) -> tuple[arb, arb, arb]:
    """(Σ⁻¹ + H)⁻¹ as Σ (1 + HΣ)⁻¹, which holds for a singular Σ too."""
    family, prior, curvature = request.family, request.prior, arb_mat(2, 2)
    for eta, y, trials, z, u, weight in group.observations():
        own = family.curvature(intercept * u + slope * z + eta, y, trials)
        curvature += arb_mat([[u * u, u * z], [u * z, z * z]]) * (own * weight)
    spread = arb_mat([[prior.intercept, prior.cross], [prior.cross, prior.slope]])
    covariance = spread * (arb_mat([[1, 0], [0, 1]]) + curvature * spread).inv()
    return covariance[0, 0].sqrt(), covariance[1, 1].sqrt(), covariance[0, 1]
