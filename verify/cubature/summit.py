"""The highest point of a weight: a strict maximum in a small box, by the interval Newton method, and none elsewhere."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

from verify.algebra.expr import ONE, Ball, Expr, Variable, as_expr, cite
from verify.algebra.rewrite import derivative, score, substitute
from verify.algebra.values import ball
from verify.cubature.charts import charts_for
from verify.cubature.coordinates import Located, Sheared, shears
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import Array
from verify.cubature.factors import whole
from verify.cubature.frames import climbed
from verify.cubature.grids import Grids, Nodes
from verify.cubature.linear import Linears
from verify.cubature.regions import Region
from verify.cubature.tails import Heights
from verify.errors import Divergent, Unsupported
from verify.precision import check_time
from verify.proof import Theorem, by

_MOST_CELLS = 400_000
_NO_PEAK = "the joint density was not shown to have a highest point; it may rise towards an end that it never reaches"
_TIED = "the joint density has two peaks that are too close in height to tell apart"
_RIVALS = "the joint density has a peak, but could not be shown to be lower everywhere else"
_ON_A_KINK = "the joint density may be highest on a kink or an edge, but that was not shown; ask for each `mode` alone"
Face = dict[int, int]  # the coordinates that are at an end, each with that end, which is 0 or 1


class _Local(NamedTuple):
    """The only maximum within `reach` of the `point`, which lies on the `face`."""

    point: list[arb]
    reach: Array
    log_height: float  # no more than the true one
    face: Face

    @property
    def centre(self) -> Array:
        return np.array(list(map(float, self.point)))


class _Hill:
    def __init__(self, region: Region) -> None:
        self.region = region
        factors = region.factors[: len(region.factors) - region.slopes]  # a height is on the model's own scale
        charts = charts_for(region.ranges, [each.expr for each in factors])
        self.located = Located(factors, [chart._replace(slope=ONE) for chart in charts], Heights)
        self.sheared = Sheared(self.located, shears(self.located, None))
        variables, weight, linears = self.located.variables, self.sheared(self.located.tails.weight), Linears()
        self.bounds, self._grids = Bounds(weight, variables, linears), Grids(variables, linears)
        scores = [score(weight, x) for x in variables]
        self._parts = [
            self._grids.part(each) for each in (*scores, *(derivative(s, x) for s in scores for x in variables))
        ]
        self._ends = np.array([chart.ends for chart in self.located.charts]).T

    def _heights(self, face: Face, free: Array) -> Array:
        rows = iter(free)
        points = np.array([0 * free[0] + face[k] if k in face else next(rows) for k in range(len(free) + len(face))])
        inside = ((points >= self._ends[0, :, None]) & (points <= self._ends[1, :, None])).all(0)
        return np.where(inside, self.bounds.at(points)[0], -np.inf)

    def _derivatives(self, point: Sequence[arb], free: Sequence[int]) -> tuple[list[arb], arb_mat]:
        """The gradient of its logarithm, and minus the Hessian in the free coordinates."""
        size = len(point)
        nodes = [Nodes(k, size, [each], []) for k, each in enumerate(point)]
        values = self._grids.each(self._parts, nodes, lambda each: np.asarray(each).item())
        return values[:size], -arb_mat(len(free), len(free), [values[size * (i + 1) + j] for i in free for j in free])

    def local(self, start: Array, level: float) -> _Local | None:
        """One that is above the level: inside the region, or else on a face of it."""
        ends = ([None, *(int(end) for end in pair if math.isfinite(end))] for pair in self._ends.T.tolist())
        faces = [{k: end for k, end in enumerate(each) if end is not None} for each in product(*ends)]
        found = (self._on_face(start, face) for face in sorted(faces, key=len))
        return next((each for each in found if each and each.log_height > level), None)

    def _on_face(self, start: Array, face: Face) -> _Local | None:
        """All through a small box the weight must rise towards the face, and be log-concave along it."""
        free = [k for k in range(len(start)) if k not in face]
        rough, spread = np.array([face.get(k, x) for k, x in enumerate(start)], float), self.sheared.spread.copy()
        if free:
            with np.errstate(all="ignore"):
                rough[free], covariance = climbed(partial(self._heights, face), start[free], gain=1e-6)
                spread[free] = np.sqrt(np.diag(covariance))
        point = list(map(arb, rough.tolist()))
        for _ in range(ctx.prec.bit_length() + 1):
            gradient, bend = self._derivatives(point, free)
            point = [each.mid() for each in _stepped(point, free, bend.mid(), gradient)]
        if not (all(map(arb.is_finite, point)) and np.isfinite(spread).all()):
            return None
        gradient, rough = self._derivatives(point, free)[0], np.array(list(map(float, point)))
        for share in 4.0 ** -np.arange(1, 9):
            box = [arb(each, share * float(unit)) for each, unit in zip(point, spread, strict=True)]
            slopes, bend = self._derivatives(box, free)
            found = _stepped(point, free, bend, gradient)
            is_inside = all(float(self._ends[0, k]) < box[k] < float(self._ends[1, k]) for k in free)
            rises = all(slopes[k] < 0 if end == self._ends[0, k] else slopes[k] > 0 for k, end in face.items())
            if is_inside and rises and _is_positive_definite(bend) and all(map(arb.contains, box, found)):
                height = float(self.bounds.at(rough[:, None])[1][0])
                return _Local(found, 0.99 * share * spread - 1e-15 * np.abs(rough), height, face)
        return None

    def on_face(self, face: Face) -> tuple[object, ...]:
        """All that says what the weight is there. Where this is equal for two regions, they share that face."""
        region = self.region
        sides = ((region.ranges[k], end == self._ends[0, k]) for k, end in face.items())
        ends = {over.x: over.lower if is_lower else over.upper for over, is_lower in sides}
        weight = substitute(whole(region.factors[: len(region.factors) - region.slopes]), ends)
        return ends, [each[:3] for each in region.ranges if each.x not in ends], region.places, weight

    def higher(self, level: float, own: _Local | None) -> Array | None:
        """A point above the level; or None if all of the weight is below it, but for that about its `own` maximum."""
        low, high = np.array(self.sheared.box(self.located.tails.outside(ONE, level).box)).T[:, :, None]
        middle, unit = self.sheared.middle[:, None], self.sheared.spread[:, None]
        centre = own.centre[:, None] if own else middle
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
            centres = (low + high) / 2
            rival = self.local(centres[:, self.bounds.at(centres)[0].argmax()], level - 1e-4 * (1 + abs(level)))
            if not rival or (own and (np.abs(rival.centre - own.centre) < own.reach).all()):
                raise Unsupported(_RIVALS)
            raise Unsupported(_ON_A_KINK if rival.face else _TIED)  # on a face, it may be the same peak from beyond
        return None

    def place(self, local: _Local) -> dict[Variable, Expr]:
        proof = by(Theorem.INTERVAL_NEWTON, Theorem.EXCLUSION) | self.located.tails.weight.proof
        point: dict[Variable, Expr] = {
            x: as_expr(local.face[k]) if k in local.face else Ball(local.point[k], proof)
            for k, x in enumerate(self.located.variables)
        }
        own = {chart.variable: substitute(self.sheared(chart.position), point) for chart in self.located.charts}
        found = own | {y: substitute(at, own) for y, at in self.region.places}
        return {x: Ball(ball(value), proof) if value.inexact else cite(value, proof) for x, value in found.items()}


def highest_point(regions: Sequence[Region]) -> dict[Variable, Expr]:
    """The regions must not overlap."""
    try:
        hills = list(map(_Hill, regions))
    except Divergent:
        raise Unsupported(_NO_PEAK) from None
    try:
        return _highest_of(hills)
    except Unsupported:
        if len(hills) > 1 and any(region.slopes or region.places for region in regions):  # kinks that slant
            raise Unsupported(_ON_A_KINK) from None
        raise


def _highest_of(hills: Sequence[_Hill]) -> dict[Variable, Expr]:
    best = max(hills, key=lambda hill: hill.located.frame.peak)
    start, level = best.sheared.middle, -math.inf
    while local := best.local(start, level):
        level = local.log_height
        above = ((hill, hill.higher(level, local if hill is best else _twin(hill, best, local))) for hill in hills)
        if not (found := next(((hill, point) for hill, point in above if point is not None), None)):
            return best.place(local)
        best, start = found
    raise Unsupported(_NO_PEAK)


def _twin(hill: _Hill, best: _Hill, local: _Local) -> _Local | None:
    """A maximum on the far side of a kink. It lies on a face that the best region has too, and so is no rival."""
    own = hill.local(hill.sheared.middle, -math.inf) if local.face else None
    return own if own and hill.on_face(own.face) == best.on_face(local.face) else None


def _stepped(point: Sequence[arb], free: Sequence[int], bend: arb_mat, gradient: Sequence[arb]) -> list[arb]:
    """By Newton's method, in the free coordinates."""
    side = arb_mat(len(free), 1, [gradient[k] for k in free])
    moves = dict(zip(free, bend.solve(side, nonstop=True).entries() if free else (), strict=True))
    return [each + moves.get(k, 0) for k, each in enumerate(point)]


def _is_positive_definite(matrix: arb_mat) -> bool:
    """By its leading minors."""
    rows = matrix.tolist()
    return all(arb_mat([row[:size] for row in rows[:size]]).det() > 0 for size in range(1, len(rows) + 1))
