"""An integral with a parameter, on one cell of that parameter, as a finite sum that is analytic about the cell.

The integral itself need not be: that of φ(x) expit(px) is not at p = 0. Only what is near the cell must be bounded off
the real line. The tails in x, and the corners at which the integrand is singular, are bounded on it, and left out.
"""

from collections.abc import Sequence

from flint import arb

from verify.algebra.expr import Expr
from verify.algebra.values import ball
from verify.analysis.charts import t
from verify.analysis.patches import AtPoints
from verify.analysis.refinement import total, whole
from verify.analysis.sections import WIDER, Ruled
from verify.analysis.strands import Strand, p
from verify.bounds.discs import Disc, OnDisc, TooWide, bounded_by
from verify.bounds.intervals import Interval
from verify.errors import Undecided
from verify.precision import check_time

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


class Panel:
    """For every p in `over`, the integral is within `error` of the sum. Raises `TooWide` if `over` is too wide."""

    def __init__(self, strands: Sequence[Strand], over: Interval, bits: int, floor: arb) -> None:
        sections = [Ruled(strand, over, bits) for strand in strands]
        try:
            self.error = total(map(whole, sections), bits, floor, _MOST_STEPS).value.abs_upper()
        except Undecided:
            raise TooWide from None
        if not self.error.is_finite():
            raise TooWide
        # Roughly the integral of |g|.
        self.size = sum((cell.size for section in sections for cell in section.cells.values()), _ZERO)
        self._centre, self._radius = sections[0].centre, sections[0].radius * WIDER
        self._rules = [rule for section in sections for rule in section.rules]
        self._sums = []
        for tied in dict.fromkeys(rule.tied for rule in self._rules):
            alike = [rule for rule in self._rules if rule.tied == tied]
            points = AtPoints([point for rule in alike for point in rule.points])
            self._sums.append((tied, points, [weight for rule in alike for weight in rule.weights]))

    def value(self, point: arb) -> arb:
        check_time()
        rows = (map(arb.__mul__, weights, _Row(points, point)(tied)) for tied, points, weights in self._sums)
        return sum((sum(row, _ZERO) for row in rows), _ZERO)

    def loose_disc(self) -> Disc:
        """On the disc `WIDER` times as wide as `over`. It cannot show that the sum has no zero."""
        return bounded_by(sum((rule.height for rule in self._rules), self.error).upper())

    def tight_disc(self) -> Disc:
        """The same, from a disc at each node that counts."""
        small, disc = abs(self.value(self._centre)) / 256, Disc(_ZERO)
        for points, weights, tied, height in self._rules:
            if height < small:
                disc += bounded_by(height)
                continue
            for point, weight in zip(points, weights, strict=True):
                disc += OnDisc(self._centre, self._radius, {t: Disc(point)}).plain(tied).times(weight)
        return disc
