"""An integral with a parameter, on one cell of that parameter, as a finite sum that is analytic about the cell.

The integral itself need not be: that of φ(x) expit(px) is not at p = 0. Only what is near the cell must be bounded off
the real line. The tails in x, and the corners at which the integrand is singular, are bounded on it, and left out.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import arb

from verify.algebra.expr import Expr
from verify.algebra.values import ball
from verify.analysis.charts import t
from verify.analysis.patches import AtNodes, AtPoints
from verify.analysis.refinement import total, whole
from verify.analysis.sections import WIDER, Ruled
from verify.analysis.strands import Strand, p
from verify.bounds.discs import Disc, OnDisc, TooWide, bounded_by
from verify.bounds.intervals import Interval
from verify.errors import Undecided

_ZERO = arb(0)
_MOST_STEPS = 1500


class _Row(AtPoints):
    """At many values of t, and one of p."""

    def __init__(self, along: AtPoints, parameter: arb) -> None:
        super().__init__(along.points)
        self._along, self._parameter = along, parameter

    def __call__(self, expr: Expr) -> list[arb]:
        if p not in expr.free:
            return self._along(expr)
        return super().__call__(expr) if t in expr.free else [ball(expr, self._parameter)] * len(self.points)


class _Sum(NamedTuple):
    tied: Expr
    points: AtPoints
    weights: list[arb]  # with the strand's own factor in them


def _weights(nodes: AtNodes, own: Expr) -> list[arb]:
    return [weight * value * nodes.radius for weight, value in zip(nodes.weights, nodes(own), strict=True)]


class Panel:
    """For every p in `over`, the integral is within `error` of the sum. Raises `TooWide` if `over` is too wide.

    On a lattice, the sum is that of the terms that matter, and it is evaluated through `exactly`, which gives them all.
    """

    def __init__(
        self, strands: Sequence[Strand], over: Interval, bits: int, floor: arb, exactly: Callable[[arb, int, arb], arb]
    ) -> None:
        self._sections = [Ruled(strand, over, bits) for strand in strands]
        try:
            self.error = total(map(whole, self._sections), bits, floor, _MOST_STEPS).value.abs_upper()
        except Undecided:
            raise TooWide from None
        if not self.error.is_finite():
            raise TooWide
        self._height = sum((rule.height for section in self._sections for rule in section.rules), self.error).upper()
        self._exactly = (lambda point: exactly(point, bits, floor)) if strands[0].lattice else None
        self._sums = []
        for section in self._sections:
            for tied in dict.fromkeys(rule.tied for rule in section.rules if rule.nodes):
                used = [rule.nodes for rule in section.rules if rule.nodes and rule.tied == tied]
                weights = [weight for nodes in used for weight in _weights(nodes, section.strand.own)]
                points = AtPoints([point for nodes in used for point in nodes.points])
                self._sums.append(_Sum(tied, points, weights))

    def value(self, point: arb) -> arb:
        if self._exactly:
            return self._exactly(point) + arb(0, self.error)
        rows = (map(arb.__mul__, weights, _Row(points, point)(tied)) for tied, points, weights in self._sums)
        return sum((sum(row, _ZERO) for row in rows), _ZERO)

    def loose_disc(self) -> Disc:
        """On the disc `WIDER` times as wide as `over`. It cannot show that the sum has no zero."""
        return bounded_by(self._height)

    def tight_disc(self) -> Disc:
        """The same, from a disc at each node that counts."""
        centre, radius = self._sections[0].centre, self._sections[0].radius * WIDER
        small, disc = abs(self.value(centre)) / 256, Disc(_ZERO)
        for section in self._sections:
            for nodes, tied, size in section.rules:
                if nodes is None or size < small:
                    disc += bounded_by(size)
                    continue
                for point, weight in zip(nodes.points, _weights(nodes, section.strand.own), strict=True):
                    disc += OnDisc(centre, radius, {t: Disc(point)}).plain(tied).times(weight)
        return disc
