"""Integrals over segments: the choice of a chart for each end, and of a kind of panel."""

from collections.abc import Iterable

from flint import arb

from verify.algebra.expr import HALF, ZERO, Expr, Extreme, Variable, as_expr, factors_of
from verify.algebra.memory import table
from verify.algebra.rewrite import replace
from verify.algebra.values import ball
from verify.analysis.charts import Chart, anchor, is_regular, t
from verify.analysis.gauss import GaussRay
from verify.analysis.nested import NestedRay, integrals_in
from verify.analysis.rays import Cell, Ray
from verify.analysis.refinement import total, whole
from verify.analysis.segments import Segment, segments
from verify.analysis.taylor import TaylorRay
from verify.bounds.discs import has_bounds
from verify.bounds.floors import has_floors, with_kinks_for_floors
from verify.bounds.intervals import Interval, around, span
from verify.bounds.series import has_integrals, has_series
from verify.errors import Unsupported
from verify.precision import goal_bits
from verify.proof import Theorem

_ZERO = arb(0)
_FEW_JUMPS = 8


def chart_for(segment: Segment, x: Variable, direction: int, to_the_end: bool = False) -> Chart:
    """The chart that makes an end cheapest. `to_the_end` asks for relative accuracy arbitrarily near it."""
    expr, lower, upper = segment
    end = upper if direction > 0 else lower
    if not isinstance(end, Extreme):
        return Chart(anchor(lower, upper), end, direction, logarithmic=to_the_end or not _is_regular(expr, end))
    far = around(ball(anchor(lower, upper)) + direction * arb(2) ** 40)
    bounded = [(base, power) for base, power in factors_of(expr) if has_bounds(base) and not integrals_in(base)]
    known = table(chart_for, anchor(lower, upper), direction)
    log_height = sum((span(base, far, known).magnitude.log() * power for base, power in bounded), _ZERO)
    return Chart(anchor(lower, upper), end, direction, logarithmic=bool(log_height > -1e5))


def _is_regular(expr: Expr, end: Expr) -> bool:
    """It only steers, so an integral is asked the least that will do, and any number then stands in for it."""
    for part, integral in integrals_in(expr).items():
        if not integral.is_analytic_at(ball(end)):
            return False
        expr = replace(expr, part, HALF)
    return is_regular(expr, end)


def ray_along(chart: Chart, expr: Expr, x: Variable, bits: int) -> Ray:
    return ray_of(chart.pull_back(expr, x) * chart.jacobian, chart.length, bits)


def ray_of(integrand: Expr, length: arb, bits: int) -> Ray:
    if has_floors(integrand):
        return _SteppedRay(integrand, length, bits)
    if not has_bounds(integrand):
        raise Unsupported("this integrand is known only at single points, so its integral cannot be bounded")
    if integrals_in(integrand):
        return NestedRay(integrand, length, bits)
    return (TaylorRay if has_integrals(integrand) and has_series(integrand) else GaussRay)(integrand, length, bits)


class _SteppedRay(Ray):
    """An integrand with endless jumps. A cell that holds few of them is cut at each."""

    theorem, wider = Theorem.GAUSS, 1.5

    def tighten(self, cell: Cell) -> Cell | None:
        if not (kinked := with_kinks_for_floors(self.integrand, Interval(cell.low, cell.high), _FEW_JUMPS)):
            return None
        found = ball(integrate(segments(kinked, t, as_expr(cell.low.fmpq()), as_expr(cell.high.fmpq())), t, self.bits))
        return Cell(cell.low, cell.high, _ZERO, found, abs(found).lower(), done=True)

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        return None

    def part(self, cell: Cell, start: arb, stop: arb) -> arb:
        raise Unsupported("an integral of `floor` over an endless range is known only as a whole")


def rays_of(segment: Segment, x: Variable, bits: int) -> list[Ray]:
    return [ray_along(chart_for(segment, x, direction), segment.expr, x, bits) for direction in (-1, 1)]


def integrate(parts: Iterable[Segment], x: Variable, bits: int | None = None) -> Expr:
    """The integral over segments that `segments` made."""
    bits = bits or goal_bits()
    rays = [ray for part in parts if part.expr != ZERO for ray in rays_of(part, x, bits)]
    return total(map(whole, rays), bits) if rays else ZERO
