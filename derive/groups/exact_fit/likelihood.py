"""The exact marginal log-likelihood and its two derivatives, in doubles. The formulas are `verify.groups.scores`'s."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from derive.errors import NotEstablished
from derive.groups.data import Doubles, GroupedData, Indices
from derive.groups.exported import FixedEffects
from derive.groups.fast.block import Block, climb
from derive.groups.fast.doubles import DOUBLES
from derive.groups.fast.estimate import Blocks, PaddedRows
from derive.groups.fast.profiles import CACHED_CELLS
from derive.groups.fast.trapezoid import integrate
from derive.groups.request import Request
from verify import Gaussian

# The even and the odd nodes need agree only to 1e-6, since all of them together are then good to the square of that.
_FINER, _SHARE_OF_PROMISE = 0.6, 1e4
_NEGLIGIBLE = 1e-30
_HERMITE_NODES, _HERMITE_WEIGHTS = math.sqrt(3) * np.array([[-1], [0], [1]]), np.array([[1], [4], [1]]) / 6


class Expansion(NamedTuple):
    """About `point`. The value lacks any constant, and is NaN if a group could not be integrated."""

    point: Doubles
    value: float
    gradient: Doubles
    information: Doubles  # minus the Hessian
    rough: bool


@dataclass
class _Part:
    """A block of groups. `design` has an array for each fixed effect, and last the random effect's."""

    groups: Indices
    rows: PaddedRows
    offset: Doubles
    design: Doubles
    weight: Doubles
    modes: Doubles  # the last that were found, to start from


class _Nodes(NamedTuple):
    """Of the standardised effect t, for some of a part's groups: a line for each node, and a column for each group."""

    groups: Indices
    t: Doubles
    weights: Doubles  # they add up to 1


class Likelihood:
    """A point is (γ, sd, log dispersion). The fixed effects are `basis`·γ, which makes their design orthonormal."""

    def __init__(self, request: Request, data: GroupedData, fixed: FixedEffects) -> None:
        self.request, self.groups, self.sd = request, len(data), len(fixed.names)
        scales = np.sqrt(np.mean(fixed.design**2, axis=1))
        if self.sd and (not scales.all() or np.linalg.matrix_rank(fixed.design / scales[:, None]) < self.sd):
            raise NotEstablished("the likelihood has no strict maximum, since a fixed effect is redundant")
        self.basis = np.linalg.inv(np.linalg.qr(fixed.design.T / math.sqrt(len(data.eta)), mode="r"))
        design = np.vstack([self.basis.T @ fixed.design, np.ones_like(data.eta) if data.u is None else data.u])
        self.spread_of_u = float(np.sqrt(np.mean(design[-1] ** 2))) or 1.0
        blocks, self._parts = Blocks.of(data), list[_Part]()
        for groups, rows in zip(blocks.members, blocks, strict=True):
            places, present = blocks.places(groups)
            weight = present if rows.weight is None else rows.weight
            self._parts.append(
                _Part(groups, rows, fixed.offset[places], design[:, places], weight, np.zeros(len(groups)))
            )

    def point_of(self, parameters: Doubles) -> Doubles:
        fixed, sd, dispersion = np.split(parameters, [self.sd, self.sd + 1])
        return np.concatenate([np.linalg.solve(self.basis, fixed), sd, np.log(dispersion)])

    def parameters_at(self, point: Doubles) -> tuple[Doubles, Doubles]:
        """The fixed effects, the sd and any dispersion; and their Jacobian."""
        parameters = np.concatenate([self.basis @ point[: self.sd], [point[self.sd]], np.exp(point[self.sd + 1 :])])
        jacobian = np.diag(np.where(np.arange(len(point)) > self.sd, parameters, 1))
        jacobian[: self.sd, : self.sd] = self.basis
        return parameters, jacobian

    def units(self, point: Doubles) -> Doubles:
        """For each coordinate, a change that matters."""
        noise = math.exp(point[-1]) if isinstance(self.request.family, Gaussian) else 1
        unit = math.hypot(noise, point[self.sd] * self.spread_of_u)
        return np.array([unit] * self.sd + [unit / self.spread_of_u] + [1] * (len(point) - self.sd - 1))

    def at(self, point: Doubles, rough: bool = False) -> Expansion:
        """`rough` takes the derivatives from every other node."""
        value, gradient, information = 0.0, np.zeros(len(point)), np.zeros((len(point), len(point)))
        with np.errstate(all="ignore"):
            for part in self._parts:
                x, log_evidence, rules = self._posteriors(part, point, rough)
                value += log_evidence
                for nodes in _fitting_cache(rules, len(x)):
                    first, second = self._derivatives(part, x, nodes, point)
                    gradient, information = gradient + first, information + second
        if len(point) > self.sd + 1:  # from the dispersion to its log
            scale = np.append(np.ones(self.sd + 1), math.exp(point[-1]))
            gradient, information = gradient * scale, information * np.outer(scale, scale)
            information[-1, -1] -= gradient[-1]
        return Expansion(point, value if np.isfinite(information).all() else math.nan, gradient, information, rough)

    def moments(self, point: Doubles) -> Doubles:
        """A line with each group's posterior mean, and one with its variance."""
        found = np.full((2, self.groups), np.nan)
        with np.errstate(all="ignore"):
            for part in self._parts:
                for groups, t, weights in self._posteriors(part, point)[2]:
                    mean = (weights * t).sum(axis=0)
                    variance = (weights * (t - mean) ** 2).sum(axis=0)
                    found[:, part.groups[groups]] = point[self.sd] * mean, point[self.sd] ** 2 * variance
        return found

    def _posteriors(self, part: _Part, point: Doubles, rough: bool = False) -> tuple[Doubles, float, list[_Nodes]]:
        """The predictors without the random effect, the sum of the log evidences, and rules for the groups."""
        request, rows, u, everyone = self.request, part.rows, part.design[-1], np.arange(len(part.groups))
        family, sd, dispersion = request.family, point[self.sd], np.exp(point[self.sd + 1 :])
        x = part.offset + np.tensordot(point[: self.sd], part.design[:-1], 1)
        if isinstance(family, Gaussian):
            residuals, weight = rows.y - x, part.weight / dispersion**2
            precision = 1 + sd * sd * (weight * u * u).sum(axis=0)
            mean = sd * (weight * u * residuals).sum(axis=0) / precision
            distance = (weight * (residuals - sd * u * mean) ** 2).sum() + (mean * mean + np.log(precision)).sum()
            value = -distance / 2 - family.share_of_row(part.weight).sum() * point[-1]
            return x, value, [_Nodes(everyone, mean + _HERMITE_NODES / np.sqrt(precision), _HERMITE_WEIGHTS + 0 * mean)]
        value = 0.0
        if len(dispersion):
            family = family.with_size(arb(dispersion[0]).fmpq())
            value = (part.weight * sum(family.log_constant_terms(DOUBLES, rows.y, rows.trials))).sum()
        s, f = (part.weight * power for power in family.powers(rows.y, rows.trials, float))
        block, zeros = Block(family.kernel, x, s, f, sd * sd, rows.u), np.zeros(len(everyone))
        if not sd:
            value += block.log_likelihood(zeros).sum()
            return x, value, [_Nodes(everyone, _HERMITE_NODES + zeros, _HERMITE_WEIGHTS + zeros)]
        mode, rules = climb(block.slopes, part.modes), []
        part.modes = np.nan_to_num(mode)

        def keep(groups: Indices, offsets: Doubles, heights: Doubles) -> None:
            if rough:
                offsets, heights = offsets[: (len(offsets) + 1) // 2], heights[: (len(offsets) + 1) // 2]
            matters = heights > _NEGLIGIBLE  # the others are moved to the mode, where no score overflows
            t = (mode[groups] + offsets[:, None] * matters) / sd
            rules.append(_Nodes(groups, t, heights / heights.sum(axis=0)))

        sums = integrate(block, mode, block.slopes(mode)[1], finer=_FINER, share=_SHARE_OF_PROMISE, keep=keep)
        return x, value + (block.log(mode) + sums["log_mass"] - math.log(math.tau * sd * sd) / 2).sum(), rules

    def _derivatives(self, part: _Part, x: Doubles, nodes: _Nodes, point: Doubles) -> tuple[Doubles, Doubles]:
        """The groups' gradient and information. Axes are j for parameters, r for rows, n for nodes, g for groups."""
        (groups, t, weights), last = nodes, self.sd
        design = part.design.take(groups, 2)
        y, trials, weight, x = (
            each.take(groups, 1)[:, None] for each in (part.rows.y, part.rows.trials, part.weight, x)
        )
        x = x + (point[last] * t if part.rows.u is None else point[last] * design[-1][:, None] * t)
        slopes = self.request.family.row_slopes(DOUBLES, y, trials, weight, *np.exp(point[last + 1 :]))
        scores, curvatures, *others = (np.broadcast_to(each, x.shape) for each in slopes(x))
        if self.request.link == "probit":  # where an outcome is all but certain, its slopes underflow to 0/0
            scores, curvatures = np.nan_to_num(scores), np.nan_to_num(curvatures)
        total = np.einsum("jrg,rng->jng", design, scores)
        total[last] *= t
        total = np.concatenate([total, others[0].sum(axis=0)[None]]) if others else total
        means = np.einsum("jng,ng->jg", total, weights)
        total -= means[:, None]
        information = -(total * weights).reshape(len(total), -1) @ total.reshape(len(total), -1).T
        weighted = weights * t

        def summed(values: Doubles, by: Doubles) -> Any:
            return (design * np.einsum("rng,ng->rg", values, by)).reshape(len(design), -1)

        lines = design.reshape(len(design), -1)
        information[:last, :last] += summed(curvatures, weights)[:last] @ lines[:last].T
        information[last, :last] += summed(curvatures, weighted)[:last] @ lines[last]
        information[last, last] += summed(curvatures, weighted * t)[last] @ lines[last]
        if others:
            information[-1, :last] += summed(others[1], weights)[:last].sum(axis=1)
            information[-1, last] += summed(others[1], weighted)[last].sum()
            information[-1, -1] += np.einsum("rng,ng->", others[2], weights)
        return means.sum(axis=1), np.tril(information) + np.tril(information, -1).T


def _fitting_cache(rules: list[_Nodes], rows: int) -> Iterator[_Nodes]:
    for groups, t, weights in rules:
        run = max(1, CACHED_CELLS // (rows * len(t)))
        for at in range(0, len(groups), run):
            yield _Nodes(groups[at : at + run], t[:, at : at + run], weights[:, at : at + run])
