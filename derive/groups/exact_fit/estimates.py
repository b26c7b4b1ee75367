"""The exact estimates: found in doubles, proven in balls, and put in the place of the exported ones."""

import math
from functools import cached_property
from operator import mul
from typing import Any

import numpy as np
from flint import arb, fmpq

import verify
from derive.errors import InputError, NotEstablished
from derive.groups.comparison import FEW_DIGITS, Comparison, Parameter
from derive.groups.data import Doubles
from derive.groups.exact_fit import search
from derive.groups.exact_fit.average import averaged_moments
from derive.groups.exact_fit.likelihood import Likelihood
from derive.groups.fast.doubles import within
from derive.groups.fitted import FittedModel
from derive.groups.output import status_of
from derive.groups.request import Request, with_estimates
from derive.terms.core import exact_decimal

_MORE_DIGITS = 5  # in the decimals at which the groups are then held
_SUSPECT = 10  # a standard error of so many units in the linear predictor may be a sign of separation
_LEVEL = 300  # and one of so many is that of a ridge, which only rounding has curved


def require_fittable(fitted: FittedModel) -> None:
    if fitted.fixed is None:
        raise InputError(
            "--fit needs the fixed effects' design, which a table of rows lacks",
            mend="Export the fit from R: see --r-script.",
        )
    if fitted.request.has_slope:
        raise InputError("--fit is for a random intercept alone, or another lone effect, and not for two")


class ExactFit:
    """The maximum, once the search has found one."""

    def __init__(self, fitted: FittedModel, request: Request) -> None:
        assert fitted.fixed is not None
        self.fitted, self.request, self.fixed = fitted, request, fitted.fixed
        self.own = {
            name: request.parameters[name] for name in ("sd", "size", "residual_sd") if name in request.parameters
        }
        self.names = [f"`{name}`" if name in self.own else name for name in self.fixed.names] + list(self.own)
        self.exported = [*self.fixed.estimates, *self.own.values()]
        self.likelihood = likelihood = Likelihood(request, fitted.rows, self.fixed)
        self.top, self.floor = search.find_maximum(likelihood, likelihood.point_of(np.array(self.exported, float)))
        self._require_maximum()

    def comparison(self, digits: int | None) -> Comparison:
        """In doubles if `digits` is None."""
        doubles, jacobian = self.likelihood.parameters_at(self.top.point)
        estimates: list[Any] = doubles.tolist()
        held, status = list(map(repr, estimates)), "estimated"
        errors: list[Any] = np.sqrt(np.diag(jacobian @ np.linalg.inv(self.top.last.information) @ jacobian.T)).tolist()
        if digits is not None or not self._keeps_promise():
            estimates, errors, held, status = self._proven(estimates, digits or 17)
        if digits is None:
            estimates, errors = list(map(float, estimates)), [_few_digits(float(error)) for error in errors]
        sd = self.likelihood.sd
        errors[sd] = errors[sd] if doubles[sd] else None
        theirs = [*map(_few_digits, self.fixed.standard_errors), *[None] * len(self.own)]
        level = self.request.parameters.get("interval", "0.95")
        ends = search.profile_interval(self.likelihood, self.top, self.floor, float(self.request.extras.level or 0.95))
        parameters = map(Parameter, self.names, self.exported, theirs, estimates, errors, held)
        return Comparison(list(parameters), status, level, list(map(_few_digits, ends)))

    def held_at(self, decimals: list[str], fast: bool) -> FittedModel:
        """The model with these parameters."""
        count = self.likelihood.sd
        request = with_estimates(self.request, dict(zip(self.own, decimals[count:], strict=True)))
        eta: Any = self.fixed.offset + np.array(decimals[:count], float) @ self.fixed.design
        if not fast:
            fixed = list(map(exact_decimal, decimals[:count]))
            sums = (sum(map(mul, fixed, own), offset) for offset, *own in zip(*self._exact_columns, strict=True))
            eta = [str(verify.to_places(each, each.q.bit_length())) for each in sums]  # all of its digits
        return FittedModel(request, self.fixed.rows_with(eta))

    def averaged(self) -> list[list[float | None]]:
        """Each group's mean, and its sd."""
        return [list(map(_few_digits, column)) for column in averaged_moments(self.likelihood, self.top)]

    def _keeps_promise(self) -> bool:
        """Whether the last Newton step, or else one more, is within what --fast promises. It is mostly rounding."""

        def is_small(step: Doubles) -> bool:
            parameters, jacobian = self.likelihood.parameters_at(self.top.point)
            return bool(within(np.abs(jacobian @ step), parameters, 0.2).all())

        return is_small(self.top.step) or is_small(search.step_from(self.likelihood, self.top.point))

    def _proven(self, start: list[float], digits: int) -> tuple[list[Any], list[Any], list[str], str]:
        def attempt(again: bool) -> tuple[list[Any], list[Any], list[str], str]:
            found = self._exact.maximum(start)
            estimates = [_rounded(ball, digits, again) for ball in found.estimates]
            errors = [_rounded(ball, FEW_DIGITS, False) for ball in found.standard_errors]
            held = [
                "0" if 0 in ball else _rounded(ball.mid(), digits + _MORE_DIGITS, False) for ball in found.estimates
            ]
            return estimates, errors, held, status_of([found.proof])

        return verify.settle(attempt, digits)[0]

    @cached_property
    def _exact_columns(self) -> list[list[fmpq]]:
        """The offset, and then the design."""
        return [[exact_decimal(str(cell)) for cell in column] for column in self.fixed.numerals]

    @cached_property
    def _exact(self) -> verify.MarginalLikelihood:
        data, (offset, *design), groups = self.fitted.rows, self._exact_columns, []
        for group, start, size in zip(data.typed(np.arange(len(data))), data.starts, data.sizes, strict=True):
            places = data.rows(np.arange(start, start + size)).tolist()
            rows = [row._replace(eta=offset[k]) for row, k in zip(group.observations(), places, strict=True)]
            groups.append((rows, [[column[k] for k in places] for column in design]))
        return verify.MarginalLikelihood(self.request.family, groups)

    def _require_maximum(self) -> None:
        top, units = self.top, self.likelihood.units(self.top.point)
        least = np.linalg.eigvalsh(np.nan_to_num(top.last.information * np.outer(units, units))).min()
        if top.settled and least > _SUSPECT**-2:
            return
        if direction := self._separation():
            moves = [
                f"{name} {'rises' if each > 0 else 'falls'}"
                for name, each in zip(self.names, direction, strict=False)
                if each
            ]
            raise NotEstablished(
                f"there is no maximum, because of separation: the likelihood rises for ever as {' and '.join(moves)}",
                mend="The fixed effects predict some outcomes perfectly, so the exported estimates are only where the "
                "optimiser stopped. Drop or merge those terms, or penalise them.",
            )
        if top.settled and least > _LEVEL**-2:
            return
        cause = "the search did not settle, and the data may not determine all of the parameters"
        if (
            top.point[self.likelihood.sd] * self.likelihood.spread_of_u > search.LARGEST_SD / 2
            and self.fitted.rows.counted
        ):
            cause = "the likelihood still rose as the sd grew, as it does under separation by the groups themselves"
        elif "size" in self.own and top.point[-1] > math.log(search.LARGEST_SIZE) / 2:
            cause = "the likelihood still rose as the size grew, so the counts seem no more dispersed than Poisson's"
        raise NotEstablished(f"no maximum was found: {cause}")

    def _separation(self) -> list[fmpq] | None:
        """A linear programme proposes a direction, and the verifier checks it exactly."""
        from scipy.optimize import linprog

        exact = self._exact
        sides = np.array([exact.side_of(row) for rows, _ in exact.groups for row in rows], float)
        scales = np.abs(self.fixed.design).max(axis=1)
        design: Doubles = self.fixed.design.T[self.fitted.rows.rows(np.arange(len(sides)))] / scales
        towards, level = (design * sides[:, None])[np.abs(sides) == 1], design[sides == 0]
        if not towards.size:
            return None
        best = linprog(-towards.sum(axis=0), -towards, np.zeros(len(towards)), level, np.zeros(len(level)), (-1, 1))
        return exact.separation((best.x / scales).tolist()) if best.success else None


def _rounded(ball: arb, digits: int, may_be_zero: bool) -> str:
    """No ball shows the first digit of an estimate that is 0 by symmetry, so that one is given to `digits` places."""
    if may_be_zero and 0 in ball and not ball.is_zero() and (places := verify.to_places(ball, digits)):
        return verify.fixed(places)
    if (rounded := verify.to_digits(ball, digits)) is None:
        raise verify.Undecided("an estimate is too near a tie between two roundings")
    return str(rounded)


def _few_digits(value: float | None) -> float | None:
    return float(f"{value:.{FEW_DIGITS}g}") if value is not None and math.isfinite(value) else None
