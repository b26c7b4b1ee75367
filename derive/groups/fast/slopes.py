"""The columns of a block of groups with an intercept b and a slope c, sliced as in `verify.groups.pairs`."""

import math
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from derive.groups.data import Doubles, Indices
from derive.groups.fast.block import Block, climb
from derive.groups.fast.cumulative import tail_columns
from derive.groups.fast.doubles import DOUBLES, EPSILON, within
from derive.groups.fast.intercepts import growth_of_mean, response_mean
from derive.groups.fast.trapezoid import NEGLIGIBLE, Columns, agreed, integrate
from derive.groups.request import Request
from verify import CountFamily, Covariance

_STEPS = (0.33, 0.18, 0.09, 0.04)  # in Laplace sds of the slope; a group that fails at one tries the next
_FARTHEST = 200  # of those sds


def slope_columns(request: Request, family: CountFamily, block: Block, z: Doubles, trials: Doubles) -> Columns:
    """Log evidences lack the family's constant."""
    extras, weights = request.extras, trials / trials.sum(axis=0)
    columns = _by_slices(request, family, block, z, weights)
    if extras.tail_columns:  # only the slope's marginal comes out of the slices, so the two change places
        swapped = replace(request, prior=Covariance(*reversed(request.prior)), extras=replace(extras, response=False))
        of_b = _by_slices(swapped, family, replace(block, u=z), block.times_u(np.ones_like(z)), weights)
        columns |= {name: of_b["slope_" + name] for name in extras.tail_columns if "slope_" + name in of_b}
    if extras.response and "mean" in columns:
        x = block.predictors(columns["mean"]) + z * columns["slope_mean"]
        columns["response_plugin"] = (weights * family.inverse_link(DOUBLES, x)).sum(axis=0)
    return columns


def _by_slices(request: Request, family: CountFamily, block: Block, z: Doubles, weights: Doubles) -> Columns:
    prior = request.prior
    rho, spread = float(prior.cross / prior.slope), float(prior.slope)
    inner = replace(block, variance=float(prior.intercept - prior.cross**2 / prior.slope))
    sliced = _Sliced(inner, z + block.times_u(rho), rho, spread, request, family, weights)
    c = climb(lambda c: sliced.ridge(c)[1:3], np.zeros(z.shape[1]))
    e, score, curvature, noise, inner_curvature = sliced.ridge(c)
    error = (np.abs(score) + noise) / curvature
    c = np.where(within(error * (1 + np.abs(sliced.w).max(axis=0)), 0.0, 0.2), c, np.nan)
    volume = np.log(curvature * inner_curvature * spread * inner.variance) / 2
    laplace = sliced.given(c).log(e) - c * c / (2 * spread) - volume
    columns = {"mode": e + rho * c, "slope_mode": c, request.totals["laplace"]: laplace}
    groups = np.flatnonzero(np.isfinite(laplace))
    for step in _STEPS[bool(request.extras.tail_columns) :]:
        if not len(groups):
            break
        some = replace(sliced, block=inner.take(groups), w=sliced.w[:, groups], weights=weights[:, groups])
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
    request: Request
    family: CountFamily
    weights: Doubles  # of the rows, in a response mean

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
        extras, heights = self.request.extras, dict[int, Doubles]()
        sums = np.zeros((2, 7, len(step)))  # over the even nodes and the odd ones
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
                inner = self._across(block, e, curvature, self.weights[:, groups])
                response = inner.get("response_mean", 0 * e)
                log_weight = block.log(e) + inner["log_mass"] - c * c / (2 * self.spread) - laplace[groups]
                log_weight -= math.log(math.tau * block.variance) / 2
                b = inner["mean"] - e_mode[groups] + self.rho * t
                terms = np.stack([np.ones_like(b), b, t, b * b + inner["sd"] ** 2, b * t, t * t, response])
                sums[j % 2][:, groups] += np.exp(log_weight) * terms
                if extras.tail_columns:
                    heights.setdefault(direction * j, np.zeros(len(step)))[groups] = np.exp(log_weight)
                going = log_weight + np.log1p(response) > NEGLIGIBLE
                groups, guess = groups[going], e[going]

        def estimate(parity: int) -> Columns:
            totals, tails = sums[parity], {}
            b, t, bb, bt, tt, response = totals[1:] / totals[0]
            if len(nodes := sorted(j for j in heights if j % 2 == parity)) > 2:
                tails = tail_columns(
                    extras, np.array(nodes, float), np.array([heights[j] for j in nodes]), c_mode, step
                )
            return {
                **{"slope_" + name: tails.get(name, np.nan * b) for name in extras.tail_columns},
                "response_mean": response,
                "log_evidence": laplace + np.log(totals[0] * 2 * step / math.sqrt(math.tau * self.spread)),
                "mean": e_mode + self.rho * c_mode + b,
                "slope_mean": c_mode + t,
                "sd": np.sqrt(bb - b * b),
                "slope_sd": np.sqrt(tt - t * t),
                "covariance": bt - b * t,
            }

        return agreed(estimate(0), estimate(1))

    def _across(self, block: Block, e: Doubles, curvature: Doubles, weights: Doubles) -> Columns:
        """The integrals over e, for one c in each group."""
        if not self.request.extras.response:
            return integrate(block, e, curvature)

        def more(groups: Indices, t: Doubles, heights: Doubles) -> Columns:
            return {
                "response_mean": response_mean(
                    self.family, block.take(groups), weights[:, groups], e[groups], t, heights
                )
            }

        return {"response_mean": np.nan * e} | integrate(
            block, e, curvature, more, tilt=growth_of_mean(block, self.request)
        )
