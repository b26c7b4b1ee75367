"""The columns of a block of groups with an intercept b and a slope c, sliced as in `derive.groups.slopes`."""

import math
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from derive.groups.data import Doubles
from derive.groups.fast.block import Block, climb
from derive.groups.fast.doubles import DOUBLES, EPSILON, within
from derive.groups.fast.trapezoid import NEGLIGIBLE, Columns, agreed, integrate
from verify.groups.gaussian import Covariance
from verify.groups.summary import approximation

_STEPS = (0.33, 0.18, 0.09, 0.04)  # in Laplace sds of the slope; a group that fails at one tries the next
_FARTHEST = 200  # of those sds


def slope_columns(block: Block, z: Doubles, prior: Covariance) -> Columns:
    """Log evidences lack the family's constant."""
    rho, spread = float(prior.cross / prior.slope), float(prior.slope)
    inner = replace(block, variance=float(prior.intercept - prior.cross**2 / prior.slope))
    sliced = _Sliced(inner, z + block.times_u(rho), rho, spread)
    c = climb(lambda c: sliced.ridge(c)[1:3], np.zeros(z.shape[1]))
    e, score, curvature, noise, inner_curvature = sliced.ridge(c)
    error = (np.abs(score) + noise) / curvature
    c = np.where(within(error * (1 + np.abs(sliced.w).max(axis=0)), 0.0, 0.2), c, np.nan)
    volume = np.log(curvature * inner_curvature * spread * inner.variance) / 2
    laplace = sliced.given(c).log(e) - c * c / (2 * spread) - volume
    columns = {"mode": e + rho * c, "slope_mode": c, approximation(1): laplace}
    groups = np.flatnonzero(np.isfinite(laplace))
    for step in _STEPS:
        if not len(groups):
            break
        some = replace(sliced, block=inner.take(groups), w=sliced.w[:, groups])
        good, values = some.moments(e[groups], c[groups], step / np.sqrt(curvature[groups]), laplace[groups], step)
        for name, value in values.items():
            columns.setdefault(name, np.full_like(c, np.nan))[groups[good]] = value[good]
        groups = groups[~good & np.isfinite(values["mean"])]
    return columns


@dataclass(frozen=True)
class _Sliced:
    """The predictor is x + u·e + w·c, where e = b - ρc is independent of c in the prior."""

    block: Block
    w: Doubles
    rho: float
    spread: float  # the prior variance of c

    def given(self, c: Doubles) -> Block:
        return replace(self.block, x=self.block.x + self.w * c)

    def ridge(self, c: Doubles) -> tuple[Doubles, Doubles, Doubles, Doubles, Doubles]:
        """The best e for each c; the score, curvature and score's rounding along that ridge; the curvature in e."""
        block = self.given(c)
        e, across = block.mode(np.zeros_like(c))
        scores, curvatures = block.kernel.slopes(DOUBLES, block.predictors(e), block.s, block.f)
        # Measured from its weighted centre, w no longer feels the error of e, and nothing cancels.
        lean = block.times_u(self.w * curvatures).sum(axis=0) / across
        w = self.w - block.times_u(lean)
        score = (w * scores).sum(axis=0) + lean * e / block.variance - c / self.spread
        curvature = (w * w * curvatures).sum(axis=0) + lean * lean / block.variance + 1 / self.spread
        blur = np.abs(scores) + curvatures * (1 + np.abs(self.block.x) + np.abs(self.w * c))
        noise = 4 * EPSILON * (np.abs(w) * blur + np.abs(self.w * scores)).sum(axis=0)
        return e, score, curvature, noise, across

    def moments(
        self, e_mode: Doubles, c_mode: Doubles, step: Doubles, laplace: Doubles, in_sds: float
    ) -> tuple[Any, Columns]:
        sums = np.zeros((2, 6, len(step)))  # over the even nodes and the odd ones
        for direction, first in ((1, 0), (-1, 1)):
            groups, guess = np.arange(len(step)), e_mode
            for j in count(first):
                if not len(groups) or j * in_sds > _FARTHEST:
                    sums[:, :, groups] = np.nan
                    break
                t = direction * j * step[groups]
                c = c_mode[groups] + t
                block = replace(self, block=self.block.take(groups), w=self.w[:, groups]).given(c)
                e, curvature = block.mode(guess)
                inner = integrate(block, e, curvature)
                log_weight = block.log(e) + inner["log_mass"] - c * c / (2 * self.spread) - laplace[groups]
                log_weight -= math.log(math.tau * block.variance) / 2
                b = inner["mean"] - e_mode[groups] + self.rho * t
                terms = np.stack([np.ones_like(b), b, t, b * b + inner["sd"] ** 2, b * t, t * t])
                sums[j % 2][:, groups] += np.exp(log_weight) * terms
                going = log_weight > NEGLIGIBLE
                groups, guess = groups[going], e[going]

        def estimate(totals: Doubles) -> Columns:
            b, t, bb, bt, tt = totals[1:] / totals[0]
            return {
                "log_evidence": laplace + np.log(totals[0] * 2 * step / math.sqrt(math.tau * self.spread)),
                "mean": e_mode + self.rho * c_mode + b,
                "slope_mean": c_mode + t,
                "sd": np.sqrt(bb - b * b),
                "slope_sd": np.sqrt(tt - t * t),
                "covariance": bt - b * t,
            }

        return agreed(estimate(sums[0]), estimate(sums[1]))
