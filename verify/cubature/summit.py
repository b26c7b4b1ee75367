"""The highest point of a weight: a strict maximum in a small box, by the interval Newton method, and none elsewhere."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

from verify.algebra.expr import ONE, Ball, Expr, Variable
from verify.algebra.rewrite import derivative, score, substitute
from verify.algebra.values import ball
from verify.cubature.charts import charts_for
from verify.cubature.coordinates import Located, Sheared, shears
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import Array
from verify.cubature.frames import climbed
from verify.cubature.grids import Grids, Nodes
from verify.cubature.linear import Linears
from verify.cubature.regions import Region
from verify.cubature.tails import Heights
from verify.errors import Divergent, Unsupported
from verify.precision import check_time
from verify.proof import Theorem, by

_MOST_CELLS = 400_000
_NO_PEAK = "the joint density was not shown to have one highest point inside its range; it may be highest at an edge"


class _Local(NamedTuple):
    """The only maximum within `reach` of the `point`."""

    point: list[arb]
    reach: Array
    log_height: float  # no more than the true one


class _Hill:
    def __init__(self, region: Region) -> None:
        self.region = region
        factors = region.factors[: len(region.factors) - region.slopes]  # a height is on the model's own scale
        self.located = Located(factors, charts_for(region.ranges, [each.expr for each in factors]), Heights)
        self.sheared = Sheared(self.located, shears(self.located, None))
        variables, weight, linears = self.located.variables, self.sheared(self.located.tails.weight), Linears()
        self.bounds, self._grids = Bounds(weight, variables, linears), Grids(variables, linears)
        scores = [score(weight, x) for x in variables]
        self._parts = [
            self._grids.part(each) for each in (*scores, *(derivative(s, x) for s in scores for x in variables))
        ]
        self._ends = np.array([chart.ends for chart in self.located.charts]).T

    def _heights(self, points: Array) -> Array:
        inside = ((points > self._ends[0, :, None]) & (points < self._ends[1, :, None])).all(0)
        return np.where(inside, self.bounds.at(points)[0], -np.inf)

    def _derivatives(self, point: Sequence[arb]) -> tuple[arb_mat, arb_mat]:
        """The gradient of its logarithm, and minus the Hessian."""
        size = len(point)
        nodes = [Nodes(k, size, [each], []) for k, each in enumerate(point)]
        values = self._grids.each(self._parts, nodes, lambda each: np.asarray(each).item())
        return arb_mat(size, 1, values[:size]), -arb_mat(size, size, values[size:])

    def local(self, start: Array) -> _Local | None:
        with np.errstate(all="ignore"):
            rough, covariance = climbed(self._heights, start, gain=1e-6)
            spread = np.sqrt(np.diag(covariance))
        point = list(map(arb, rough.tolist()))
        for _ in range(ctx.prec.bit_length() + 1):
            gradient, bend = self._derivatives(point)
            point = [
                (each + move).mid()
                for each, move in zip(point, bend.mid().solve(gradient.mid(), nonstop=True).entries(), strict=True)
            ]
        if not (all(map(arb.is_finite, point)) and np.isfinite(spread).all()):
            return None
        gradient, rough = self._derivatives(point)[0], np.array(list(map(float, point)))
        for share in 4.0 ** -np.arange(1, 9):
            box = [arb(each, share * float(unit)) for each, unit in zip(point, spread, strict=True)]
            bend = self._derivatives(box)[1]
            found = [
                each + move for each, move in zip(point, bend.solve(gradient, nonstop=True).entries(), strict=True)
            ]
            is_inside = all(low < each < high for each, (low, high) in zip(box, self._ends.T.tolist(), strict=True))
            if is_inside and _is_positive_definite(bend) and all(map(arb.contains, box, found)):
                return _Local(
                    found, 0.99 * share * spread - 1e-15 * np.abs(rough), float(self.bounds.at(rough[:, None])[1][0])
                )
        return None

    def higher(self, level: float, own: _Local | None) -> Array | None:
        """A point above the level; or None if all of the weight is below it, but for that about its `own` maximum."""
        low, high = np.array(self.sheared.box(self.located.tails.outside(ONE, level).box)).T[:, :, None]
        middle, unit = self.sheared.middle[:, None], self.sheared.spread[:, None]
        centre = np.array(list(map(float, own.point)))[:, None] if own else middle
        seen = 0
        while low.size and (seen := seen + low.shape[1]) < _MOST_CELLS:
            check_time()
            centres = (low + high) / 2
            is_open = ~(
                self.bounds.ceiling(centres, (high - low) / 2 + 2.0**-50 * (np.abs(low) + np.abs(high))) < level
            )
            if own:
                is_open &= (np.maximum(high - centre, centre - low) > own.reach[:, None]).any(0)
            low, high, centres = low[:, is_open], high[:, is_open], centres[:, is_open]
            if low.size and (floors := self.bounds.at(centres)[1]).max() > level + 1e-6 * (1 + abs(level)):
                found: Array = centres[:, floors.argmax()]
                return found
            first, last = np.arcsinh((low - middle) / unit), np.arcsinh((high - middle) / unit)
            is_cut = np.arange(len(low))[:, None] == (last - first).argmax(0) if low.size else low > 0
            cuts = np.clip(middle + unit * np.sinh((first + last) / 2), low, high)
            low, high = np.hstack([low, np.where(is_cut, cuts, low)]), np.hstack([np.where(is_cut, cuts, high), high])
        if low.size:
            raise Unsupported(_NO_PEAK)
        return None

    def place(self, local: _Local) -> dict[Variable, Expr]:
        proof = by(Theorem.INTERVAL_NEWTON, Theorem.EXCLUSION) | self.located.tails.weight.proof
        point = {x: Ball(each, proof) for x, each in zip(self.located.variables, local.point, strict=True)}
        own = {chart.variable: substitute(self.sheared(chart.position), point) for chart in self.located.charts}
        return {
            x: Ball(ball(value), proof)
            for x, value in (own | {y: substitute(at, own) for y, at in self.region.places}).items()
        }


def highest_point(regions: Sequence[Region]) -> dict[Variable, Expr]:
    """The regions must not overlap."""
    try:
        hills = list(map(_Hill, regions))
    except Divergent:
        raise Unsupported(_NO_PEAK) from None
    best = max(hills, key=lambda hill: hill.located.frame.peak)
    start, level = best.sheared.middle, -math.inf
    while (local := best.local(start)) and local.log_height > level:
        level = local.log_height
        above = ((hill, hill.higher(level, local if hill is best else None)) for hill in hills)
        if not (found := next(((hill, point) for hill, point in above if point is not None), None)):
            return best.place(local)
        best, start = found
    raise Unsupported(_NO_PEAK)


def _is_positive_definite(matrix: arb_mat) -> bool:
    """By its leading minors."""
    rows = matrix.tolist()
    return all(arb_mat([row[:size] for row in rows[:size]]).det() > 0 for size in range(1, len(rows) + 1))
