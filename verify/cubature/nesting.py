"""Inner integrals at the nodes of a cell, by Gauss–Legendre panels that serve for all of them.

Where the sd is not small, the panels lie along the kernels' own line. The kernels are then computed once, and all the
groups' sums are one product of matrices. Otherwise they lie along the standard noise.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from operator import mul

import numpy as np
from flint import arb, arb_mat, fmpq

from verify.algebra.expr import Apply, Expr, Variable
from verify.algebra.functions import phi
from verify.algebra.rewrite import substitute, walk
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import PAD, Array
from verify.cubature.doubles.tables import table_of
from verify.cubature.ellipses import RHOS, blur, counts_for, error_of, needed, staircase
from verify.cubature.grids import Balls, Grids, Nodes, Part, raised
from verify.cubature.inner import LINE, Inner, is_inner, share_cut_off
from verify.cubature.linear import Linears
from verify.errors import Unsupported

_MOST_PANELS = 400
_NOISE = Variable("⟨noise⟩")
Ends = tuple[float, float]


def bounds_of(expr: Expr, variables: Sequence[Variable], linears: Linears, in_sector: bool = True) -> Bounds:
    return Bounds(expr, variables, linears, lambda functions: partial(table_of(functions).modulus, in_sector))


def apart(weight: Expr) -> float:
    """The logarithm of the share of its bound that its inner integrals may cut off, if there are under a million."""
    return share_cut_off() + 16 if any(map(is_inner, walk(weight))) else -np.inf


def integrated(grids: Grids, powers: dict[Expr, fmpq]) -> list[Part]:
    """Factors of their product, one for each pair of arguments."""
    alike: dict[tuple[Expr, ...], dict[Inner, fmpq]] = {}
    for inner, power in powers.items():
        assert isinstance(inner, Apply) and isinstance(inner.function, Inner)
        alike.setdefault(inner.arguments, {})[inner.function] = power
    every = tuple(range(len(grids.variables)))
    return [
        Part(_Integrals(grids, own, *arguments), *map(grids.part, arguments), axes=every)
        for arguments, own in alike.items()
    ]


class _Integrals:
    def __init__(self, grids: Grids, powers: dict[Inner, fmpq], b: Expr, a: Expr) -> None:
        self._outer, self._powers, self._table = grids, list(powers.values()), table_of(list(powers))
        self._on_line, self._on_noise = Grids([LINE], grids.linears), Grids([*grids.variables, _NOISE], grids.linears)
        self._kernels = [self._on_line.part(each.kernel) for each in powers]
        self._moved = [
            self._on_noise.part(substitute(each.kernel, {LINE: b + a * _NOISE}) * phi(_NOISE)) for each in powers
        ]

    def __call__(self, b: Balls, a: Balls) -> Balls:
        mean, sd = _ends(b), _ends(a)
        is_wide = 16 * sd[0] > mean[1] - mean[0] and 4 * sd[0] > sd[1]
        with np.errstate(all="ignore"):
            panels, errors = self._panels(mean, sd, is_wide)
        rules = [Nodes.gauss(0, 1, arb(low), arb(high), count) for low, high, count in panels]
        points, weights = [z for rule in rules for z in rule.points], [w for rule in rules for w in rule.weights]
        sums = (
            (self._along_line(b, a, points, weights) if is_wide else self._along_noise(points, weights))
            if rules
            else [0] * len(errors)
        )
        whole = np.ones([each.points.size for each in self._outer.nodes], object)
        return reduce(
            mul,
            (
                raised(power, whole * blur(error) + value)
                for value, error, power in zip(sums, errors, self._powers, strict=True)
            ),
        )

    def _along_line(self, b: Balls, a: Balls, points: list[arb], weights: list[arb]) -> list[Balls]:
        line = Nodes(0, 1, points, weights)
        kernels = arb_mat(self._on_line.each(self._kernels, [line], lambda each: list(each * line.weights))).transpose()
        b, a = (np.asarray(each, object)[..., None] for each in (b, a))
        distances = line.points - b
        densities = np.exp(distances * distances * (-1 / (2 * a * a)))
        sums = arb_mat(densities.size // len(points), len(points), list(densities.flat)) * kernels
        found = np.array(sums.entries(), object).reshape(*densities.shape[:-1], -1) * (1 / (a * (2 * arb.pi()).sqrt()))
        return list(np.moveaxis(found, -1, 0))

    def _along_noise(self, points: list[arb], weights: list[arb]) -> list[Balls]:
        size = len(self._outer.nodes) + 1
        noise = Nodes(size - 1, size, points, weights)
        nodes = [*(Nodes(k, size, list(each.points.flat), ()) for k, each in enumerate(self._outer.nodes)), noise]
        return self._on_noise.each(self._moved, nodes, lambda each: each @ noise.weights)

    def _panels(self, b: Ends, a: Ends, is_wide: bool) -> tuple[list[tuple[float, float, int]], Array]:
        """With the logarithm of each integral's error. All that lies beyond Z is a negligible share of its bound."""
        table, nats = self._table, self._outer.nats + 3 + np.log(len(self._powers))
        sizes = table.means((np.array(b[0]), np.array(b[1])), (np.array(a[0]), np.array(a[1])))[:, 0]
        cuts = np.array([-table.reach, -9, -5, 0, 5, 9, table.reach], float)
        cuts = (
            np.where(cuts < 0, b[0], np.where(cuts > 0, b[1], sum(b) / 2)) + a[1] * cuts * (1 + 1e-9)
            if is_wide
            else cuts
        )
        bound: Callable[[Array, Array, Array], Array] = partial(
            self._on_line_at if is_wide else self._on_noise_at, b, a
        )
        pending, panels, errors = (
            np.array(list(pairwise(cuts))).T,
            list[tuple[float, float, int]](),
            sizes + share_cut_off(),
        )
        (places,), (radii,), heights = staircase(1, 0)
        while pending.size:
            if len(panels) + pending.shape[1] > _MOST_PANELS:
                raise Unsupported("an inner integral would need too many panels")
            centre, half = (
                pending.mean(0)[:, None],
                np.diff(pending, axis=0).T / 2 + PAD * np.abs(pending).sum(0)[:, None],
            )
            masses = bound(centre - half, centre + half, 0 * half)[..., 0] + np.log(2 * half.T)
            strips = bound(centre + half * (places - radii), centre + half * (places + radii), half * heights)
            scales = strips.reshape(*masses.shape, len(RHOS), -1).max(-1) + np.log(2 * half)
            needs = needed(scales - (sizes - nats)[:, None, None], RHOS, 0).max(0)
            excesses, halves = (masses.T - sizes + nats).max(1), []
            for k, (start, stop) in enumerate(pending.T.tolist()):
                if excesses[k] < 0:
                    errors = np.logaddexp(errors, masses[:, k])
                elif needs[k] <= 5 + 0.6 * min(nats, excesses[k]):
                    panels.append((start, stop, count := counts_for(needs[k : k + 1])[0]))
                    errors = np.logaddexp(errors, [error_of(each[None], RHOS, [count]) for each in scales[:, k]])
                else:
                    halves += [(start, (start + stop) / 2), ((start + stop) / 2, stop)]
            pending = np.array(halves).T
        return panels, errors

    def _on_noise_at(self, b: Ends, a: Ends, low: Array, high: Array, heights: Array) -> Array:
        """Bounds on the logarithm of each integrand on rectangles."""
        corners, slack = [sd * z for sd in a for z in (low, high)], PAD * (abs(b[0]) + abs(b[1]))
        kernels = self._table.largest(
            b[0] - slack + np.minimum.reduce(corners),
            b[1] + slack + np.maximum.reduce(corners),
            a[1] * heights * (1 + PAD),
        )
        found: Array = (
            np.log(kernels)
            + self._table.top[..., None]
            + (heights**2 - np.maximum(np.maximum(low, -high), 0) ** 2) / 2
            - 0.9
        )
        return found

    def _on_line_at(self, b: Ends, a: Ends, low: Array, high: Array, heights: Array) -> Array:
        excess = heights**2 - np.maximum(np.maximum(low - b[1], b[0] - high), 0) ** 2
        density = np.maximum(excess / a[0] ** 2, excess / a[1] ** 2) / 2 - np.log(a[0]) - 0.9
        found: Array = (
            np.log(self._table.largest(low, high, heights * (1 + PAD))) + self._table.top[..., None] + density
        )
        return found


def _ends(balls: Balls) -> Ends:
    flat = np.asarray(balls, object).ravel()
    low, high = min(float(each.lower()) for each in flat), max(float(each.upper()) for each in flat)
    return low - PAD * abs(low), high + PAD * abs(high)
