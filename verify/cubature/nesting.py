"""The bounds and values of inner integrals. Each is taken over |z| ≤ Z, and is analytic where its integrand is.

What lies beyond Z is at most the kernel's height times a normal tail. A bound on the integral is raised until that is a
negligible share of it, which the mesh adds to each cell's error (`inner.apart`).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from operator import mul

import numpy as np
from flint import arb, fmpq

from verify.algebra.expr import Apply, Expr, Variable
from verify.algebra.values import ball
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import NOUGHT, PAD, Array, Form, padded
from verify.cubature.ellipses import RHOS, blur, counts_for, error_of, in_strips, needed
from verify.cubature.grids import Balls, Grids, Nodes
from verify.cubature.inner import NOISE, Inner, share_cut_off
from verify.cubature.linear import Linears
from verify.errors import Unsupported

_FIRST_CUTS = np.array([-7, -4, -2, -0.7, 0.7, 2, 4, 7])
_SAMPLES = np.sinh(np.linspace(-3.5, 3.5, 141)) / 2  # for a rough value
_MOST_PANELS = 400


def bounds_of(expr: Expr, variables: Sequence[Variable], linears: Linears) -> Bounds:
    return Bounds(expr, variables, linears, lambda inner: _Integral(inner, variables, linears).modulus)


class _Integral:
    def __init__(self, inner: Expr, variables: Sequence[Variable], linears: Linears) -> None:
        assert isinstance(inner, Apply) and isinstance(inner.function, Inner)
        function = inner.function
        self.integrand = function.integrand(inner.arguments)
        self.bounds = Bounds(self.integrand, [*variables, NOISE], linears)
        k = function.degree
        self.reach = float(math.ceil(math.sqrt(2 * (40 + function.depth - share_cut_off()))) + k)
        # Past Z > k + 1, z^k φ(z) falls faster than exp(-z), so each tail is less than its height at Z.
        self.beyond = float(ball(function.height).upper().log().upper()) + k * math.log(self.reach) - self.reach**2 / 2

    def modulus(self, *variables: Form) -> Form:
        centres = np.concatenate([each.value for each in variables])
        radii = np.concatenate([each.slopes[k] for k, each in enumerate(variables)])
        axis, heights = next(
            ((k, each.swing[0]) for k, each in enumerate(variables) if each.swing is not None), (None, None)
        )
        if axis is None and not radii.any():  # only a search asks about points
            return Form(self._rough(centres), {}, NOUGHT - np.inf, NOUGHT + np.inf, NOUGHT - np.inf, NOUGHT + np.inf)
        high = np.logaddexp(self.ceiling(centres, radii, axis, heights), self.beyond - share_cut_off())[None]
        drift = None if axis is None else 0 * high
        return padded(
            Form(
                high,
                {},
                NOUGHT - np.inf,
                NOUGHT,
                NOUGHT - np.inf,
                high,
                drift,
                None if axis is None else NOUGHT + np.nan,
            )
        )

    def _rough(self, centres: Array) -> Array:
        points = np.vstack([np.repeat(centres, len(_SAMPLES), axis=1), np.tile(_SAMPLES, centres.shape[1])])
        logs = self.bounds.at(points)[0].reshape(-1, len(_SAMPLES)) + np.log(np.gradient(_SAMPLES))
        found: Array = np.logaddexp.reduce(logs, axis=1)[None]
        return found

    def ceiling(self, centres: Array, radii: Array, axis: int | None = None, heights: Array | None = None) -> Array:
        """For each box, the sum of bounds on parts of the range. A part that matters is halved while that helps."""
        count, cuts = centres.shape[1], np.array([-self.reach, *_FIRST_CUTS, self.reach])
        boxes, low, high = (
            np.repeat(np.arange(count), len(cuts) - 1),
            np.tile(cuts[:-1], count),
            np.tile(cuts[1:], count),
        )

        def masses(boxes: np.ndarray, low: Array, high: Array) -> Array:
            places = (
                np.vstack([centres[:, boxes], (low + high) / 2]),
                np.vstack([radii[:, boxes], (high - low) / 2 * (1 + 1e-9)]),
            )
            return self.bounds.ceiling(*places, axis, None if heights is None else heights[boxes]) + np.log(high - low)

        found, settled = masses(boxes, low, high), np.full(count, -np.inf)
        gains = np.full(len(found), np.inf)
        for turn in range(40):
            top = settled.copy()
            np.maximum.at(top, boxes, found)
            again = (found > top[boxes] - 1) & (gains > 0.7) & (np.isfinite(found) | (turn < 1))
            waits = ~again & (gains > 0.7) & np.isfinite(top[boxes])
            np.logaddexp.at(settled, boxes[~again & ~waits], found[~again & ~waits])
            if not again.any() or turn == 39:
                np.logaddexp.at(settled, boxes[again | waits], found[again | waits])
                break
            middle = (low[again] + high[again]) / 2
            halves = (
                np.tile(boxes[again], 2),
                np.concatenate([low[again], middle]),
                np.concatenate([middle, high[again]]),
            )
            parts = np.minimum(masses(*halves), np.tile(found[again], 2))
            gain = np.tile(np.nan_to_num(found[again] - np.logaddexp(*parts.reshape(2, -1)), nan=0, posinf=99), 2)
            boxes, low, high, found, gains = (
                np.concatenate([old[waits], new])
                for old, new in zip((boxes, low, high, found, gains), (*halves, parts, gain), strict=True)
            )
        settled += 2.0**-20
        return settled


def integrated(grids: Grids, powers: dict[Expr, fmpq]) -> Callable[[], Balls]:
    """The integrals share their nodes, and so whatever parts they have in common."""
    integrals = [_Integral(inner, grids.variables, grids.linears) for inner in powers]
    own = Grids([*grids.variables, NOISE], grids.linears)
    parts = [own.part(each.integrand) for each in integrals]

    def values() -> Balls:
        with np.errstate(all="ignore"):
            panels, errors = _panels(integrals, grids.nodes, grids.nats + 6)
        size = len(grids.nodes) + 1
        rules = [Nodes.gauss(0, 1, arb(low), arb(high), count) for low, high, count in panels]
        along = Nodes(
            size - 1, size, [z for rule in rules for z in rule.points], [w for rule in rules for w in rule.weights]
        )
        nodes = [*(Nodes(k, size, list(each.points.flat), ()) for k, each in enumerate(grids.nodes)), along]
        found = own.each(parts, nodes, lambda each: each @ along.weights) if rules else [arb(0)] * len(parts)
        terms = (
            partial(_power, int(power))(value + blur(error))
            for value, error, power in zip(found, errors, powers.values(), strict=True)
        )
        return reduce(mul, terms) * np.ones([1] * (size - 1), object)

    return values


def _power(times: int, values: Balls) -> Balls:
    """By squaring, since a far node's ball may hold zero."""
    half = values if times < 4 else _power(times // 2, values)
    return values if times == 1 else half * half * values if times % 2 else half * half


def _panels(
    integrals: list[_Integral], nodes: Sequence[Nodes], nats: float
) -> tuple[list[tuple[float, float, int]], Array]:
    """Gauss rules that serve for every point of the nodes' box, and the logarithm of each integral's error."""
    low, high = (np.array([float(pick(each.points.flat)) for each in nodes])[:, None] for pick in (min, max))
    centre, radius = (low + high) / 2, (high - low) / 2 + PAD * (np.abs(low) + np.abs(high))
    tolerances = np.array([each.ceiling(centre, radius)[0] for each in integrals]) - nats
    reach = max(each.reach for each in integrals)
    pending = np.array(list(pairwise([-reach, -10, -6, -3, 0, 3, 6, 10, reach]))).T
    panels, errors = list[tuple[float, float, int]](), np.array([each.beyond + math.log(2) for each in integrals])
    while pending.size:
        if len(panels) + pending.shape[1] > _MOST_PANELS:
            raise Unsupported("an inner integral would need too many panels")
        size = pending.shape[1]
        centres = np.vstack([np.repeat(centre, size, axis=1), pending.mean(0)])
        radii = np.vstack([np.repeat(radius, size, axis=1), (pending[1] - pending[0]) / 2])
        widths, halves = np.log(2 * radii[-1]), []
        masses = np.array([each.bounds.ceiling(centres, radii) for each in integrals]).T + widths[:, None]
        scales = (
            np.concatenate([in_strips(each.bounds, centres, radii, [len(nodes)]) for each in integrals], axis=1)
            + widths[:, None, None]
        )
        for (start, stop), mass, scale in zip(pending.T.tolist(), masses, scales, strict=True):
            need = needed(scale - tolerances[:, None], RHOS, 0).max(keepdims=True)
            if (mass < tolerances).all():
                errors = np.logaddexp(errors, mass)
            elif need[0] <= 5 + 0.6 * min(nats, (mass - tolerances).max()):
                panels.append((start, stop, count := counts_for(need)[0]))
                errors = np.logaddexp(errors, [error_of(each[None], RHOS, [count]) for each in scale])
            else:
                halves += [(start, (start + stop) / 2), ((start + stop) / 2, stop)]
        pending = np.array(halves).T
    return panels, errors
