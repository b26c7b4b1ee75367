"""The density of a quantity: the integral of a weight over the slice on which the quantity has one value.

That is a density only almost everywhere. It is the continuous one if, on a thin slab about the slice, the integrand is
analytic and has an integrable bound. A slab's integral shows just that, as each of its bounds holds across the slab.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from flint import arb

from verify.algebra.expr import INF, NEG_INF, ONE, Expr, Variable, as_expr, cite, product
from verify.algebra.functions import less
from verify.algebra.rewrite import coefficients, substitute
from verify.algebra.values import ball, compare
from verify.cubature.charts import charts_for
from verify.cubature.concavity import Curvature
from verify.cubature.cutting import Signs
from verify.cubature.factors import Factor, Range, whole
from verify.cubature.profiles import Profile
from verify.cubature.regions import Region
from verify.cubature.weights import Weight
from verify.errors import Divergent, Unsupported
from verify.proof import Theorem, by

_W = Variable("the quantity")  # as messages call it


class Marginal:
    """Of a quantity that is linear in one of the variables, whose place it takes. It is not divided by the mass."""

    def __init__(self, regions: Sequence[Region], g: Expr, signs: Signs) -> None:
        self._signs = signs
        self._regions = [self._with_quantity(region, region.placed(g))._replace(kept=_W) for region in regions]

    def _with_quantity(self, region: Region, g: Expr) -> Region:
        lines = [(over, line) for over in region.ranges if (line := coefficients(g, over.x)) and max(line) == 1]
        lines.sort(
            key=lambda each: (bool(each[1][1].free), (each[0].lower is not NEG_INF) + (each[0].upper is not INF))
        )
        for (x, lower, upper, outer), line in lines:
            if g == x:
                return region.substituted(x, _W, Range(_W, lower, upper, outer))
            if 0 not in self._signs(region.ranges, line[1]):
                value = (_W - line.get(0, 0)) / line[1]
                inside = [less(a, b) for a, b in ((lower, value), (value, upper)) if a is not NEG_INF and b is not INF]
                return region.substituted(x, value, Range(_W, NEG_INF, INF), product(inside) / abs(line[1]))
        raise Unsupported("the density of this combination of tied unknowns cannot be computed; its probabilities can")

    @cached_property
    def support(self) -> tuple[Expr, Expr]:
        return self._regions[0].range_of(_W)[1:3]

    @cached_property
    def is_log_concave(self) -> bool:
        """In the quantity's own coordinate, by Prékopa's theorem. It is then continuous, and has one peak."""
        region, *others = Weight(self._regions, self._signs).regions
        if others or region.range_of(_W)[1:3] != self.support:
            return False
        charts = charts_for(region.ranges, [each.expr for each in region.factors])
        weight = substitute(whole(region.factors), {chart.variable: chart.position for chart in charts})
        return 1 not in Curvature().of_log(weight * product(chart.slope for chart in charts if chart.variable != _W))

    def profile(self, divisor: Callable[[Expr], Expr], bits: int) -> Profile:
        """Of the density over a positive function of the quantity."""
        smooth = Weight(self._regions, self._signs).regions
        return Profile([each._replace(factors=(Factor(1 / divisor(_W)), *each.factors)) for each in smooth], _W, bits)

    def at(self, point: Expr, bits: int) -> Expr:
        holding = [
            each
            for each in self._regions
            if compare(each.range_of(_W).lower, point) <= 0 <= compare(each.range_of(_W).upper, point)
        ]
        try:
            if not (self.is_log_concave and compare(self.support[0], point) < 0 < compare(self.support[1], point)):
                self._require_continuity(holding, ball(point))
            slices = Weight([region.substituted(_W, point, None) for region in holding], self._signs)
            return cite(slices.integral(ONE, bits), by(Theorem.DOMINATED))
        except Divergent:
            raise _unsettled() from None

    def _require_continuity(self, regions: Sequence[Region], point: arb) -> None:
        width = (abs(point) * 2.0**-30 + 2.0**-100).upper()
        ends = [as_expr(end.fmpq()) for end in ((point - width).lower(), (point + width).upper())]
        slab = Range(_W, ends[0], ends[1])
        if any(
            compare(each.range_of(_W).lower, slab.lower) >= 0 or compare(slab.upper, each.range_of(_W).upper) >= 0
            for each in regions
        ):
            raise _unsettled()
        weight = Weight([region.substituted(_W, _W, slab)._replace(places=()) for region in regions], self._signs)
        for region in weight.regions:
            is_smooth = not any(
                chart.variable == _W and chart.is_logarithmic for chart in weight.located(region).charts
            )
            if region.range_of(_W) != slab or not is_smooth:
                raise _unsettled()
        weight.integral(ONE, 1)


def _unsettled() -> Unsupported:
    return Unsupported("the density could not be shown to be continuous at this point; ask just beside it")
