"""Two quantities' joint density on a grid, for drawing.

The heights are the rules' formula, in doubles. They are drawn only if the mass under them agrees with the verifier's
intervals, and no number is printed from them.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from derive.engine.joint.doubles import Block, Doubles
from derive.engine.joint.integrals import Outside
from derive.errors import NotEstablished
from derive.language.model import Model
from derive.rules.derivation import Deriver
from derive.rules.tied.forms import ONE
from derive.rules.tied.pairs import Pair
from derive.terms.arrays import Integral, Range, Unknown
from derive.terms.core import Term

_CELLS, _TAIL_CELLS = 96, 16
_NODES = {0: 1, 1: 96, 2: 20, 3: 8}  # for each unknown that is integrated out, by how many there are
_REACH = 0.35  # of an interval's width, by which the view runs past each end
_UNSEEN = 0.03  # of the mass, by which the grid may differ from the verifier
_NO_FORMULA = "no formula was found for the joint density of these two; choose two unknowns that each have a density"
Span = tuple[float, float]


class Surface(NamedTuple):
    """`heights` has a row for each of `ys`, which are the middles of equal cells, as `xs` are.

    `marginals` are the two quantities' own densities at those places, each up to a factor.
    """

    xs: Block
    ys: Block
    heights: Block
    marginals: tuple[Block, Block]

    @property
    def masses(self) -> Block:
        return self.heights * (self.xs[1] - self.xs[0]) * (self.ys[1] - self.ys[0])

    @property
    def grid(self) -> tuple[Block, Block, Block]:
        """With the outer cells' heights carried to the edge of the view."""
        (left, right), (bottom, top) = self.view
        return np.r_[left, self.xs, right], np.r_[bottom, self.ys, top], np.pad(self.heights, 1, mode="edge")

    @property
    def view(self) -> list[Span]:
        return [(1.5 * each[0] - 0.5 * each[1], 1.5 * each[-1] - 0.5 * each[-2]) for each in (self.xs, self.ys)]

    @property
    def highest(self) -> list[float]:
        row, column = np.unravel_index(self.heights.argmax(), self.heights.shape)
        return [self.xs[column], self.ys[row]]

    def level(self, share: float) -> float | None:
        """The height above which this share of the mass lies, if the view holds so much."""
        order = np.argsort(self.heights, axis=None)[::-1]
        place = np.searchsorted(np.cumsum(self.masses.ravel()[order]), share)
        return float(self.heights.ravel()[order[place]]) if place < len(order) else None


def surface_of(model: Model, effects: tuple[Term, Term], intervals: tuple[Span, Span], level: float) -> Surface:
    """`intervals` each hold the share `level` of a marginal."""
    if not (pair := Deriver(model).pair(*effects)):
        raise NotEstablished(_NO_FORMULA)
    outside = Outside(_nothing)
    with np.errstate(all="ignore"):
        xs, ys = (_edges(x, span, outside) for x, span in zip((pair.x, pair.y), intervals, strict=True))
        heights = _heights(pair, _middles(xs), _middles(ys), outside)
    marginals = np.diff(ys) @ heights, heights @ np.diff(xs)
    seen = slice(_TAIL_CELLS, -_TAIL_CELLS)
    surface = Surface(
        _middles(xs)[seen], _middles(ys)[seen], heights[seen, seen], (marginals[0][seen], marginals[1][seen])
    )
    for edges, density, interval in zip((xs, ys), marginals, intervals, strict=True):
        below = np.interp(interval, edges[1:], np.cumsum(density * np.diff(edges)), left=0)
        if not np.abs(below - [(1 - level) / 2, (1 + level) / 2]).max() < _UNSEEN:
            raise NotEstablished("the joint density is too sharp for a grid to show where its mass is")
    return surface


def _nothing(term: Term) -> Block:
    raise NotEstablished(_NO_FORMULA)


def _edges(x: Unknown, interval: Span, outside: Outside) -> Block:
    """Equal cells over the view, and ever wider ones beyond it, where the other's marginal has mass too."""
    (low, high), (lower, upper) = interval, (Doubles({}, outside)(end).item() for end in (x.lower, x.upper))
    view = np.linspace(max(lower, low - _REACH * (high - low)), min(upper, high + _REACH * (high - low)), _CELLS + 1)
    beyond = (high - low) * np.geomspace(0.02, 20, _TAIL_CELLS)
    return np.clip(np.r_[view[0] - beyond[::-1], view, view[-1] + beyond], lower, upper)


def _middles(edges: Block) -> Block:
    return (edges[1:] + edges[:-1]) / 2


def _heights(pair: Pair, xs: Block, ys: Block, outside: Outside) -> Block:
    table = outside.table(Integral(ONE, pair.kernel, [Range(x, x.lower, x.upper) for x in pair.left]))
    log_mass = np.logaddexp.reduce(table.logs)
    others = [(k, each.x) for k, each in enumerate(table.ranges) if each.x is not pair.x and each.x is not pair.y]
    rules = [_rule(x, table.points[:, k], np.exp(table.logs - log_mass), _NODES[len(others)]) for k, x in others]
    ranges = [Range(x, x.lower, x.upper) for x in (pair.x, pair.y, *(x for _, x in others))]
    plane, heights = np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2), np.zeros(len(xs) * len(ys))
    is_fixed = len(others) == len(pair.left)  # the kernel is then the same all over the plane
    for nodes in product(*rules):
        points = np.hstack([plane, np.broadcast_to([place for place, _ in nodes], (len(plane), len(nodes)))])
        logs = outside.at_points(pair.kernel, ranges, points[:1] if is_fixed else points, in_logs=True)
        given = (
            Doubles(_columns(ranges[:2], points) | _columns(ranges[2:], points[:1, 2:]), outside)
            .log(pair.given)
            .ravel()
        )
        heights += np.nan_to_num(np.exp(logs + given - log_mass), posinf=0) * np.prod([width for _, width in nodes])
    return heights.reshape(len(ys), len(xs))


def _columns(ranges: list[Range], points: Block) -> dict[Term, Block]:
    return {each.x: points[:, k, None, None] for k, each in enumerate(ranges)}


def _rule(x: Unknown, places: Block, masses: Block, count: int) -> list[tuple[float, float]]:
    """Nodes with their widths, which crowd where the mass of one unknown does."""
    if x.atoms:
        return [(place, 1.0) for place in np.unique(places[masses > 1e-5 * masses.max()])]
    order = np.argsort(places)
    shares = (1 + np.tanh(np.linspace(-3.5, 3.5, count + 1))) / 2
    edges = np.interp(shares, np.cumsum(masses[order]) - masses[order] / 2, places[order])
    return list(zip(_middles(edges), np.diff(edges), strict=True))
