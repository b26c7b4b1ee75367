"""The runs of a density that can only be evaluated. A scan finds them, so they are checked and not proven."""

from functools import partial

from flint import arb

from verify.algebra.expr import ZERO, Ball, Expr, Extreme, as_expr
from verify.algebra.values import ball
from verify.analysis.crossing import Line, crossing_between
from verify.errors import Undecided, Unsupported
from verify.notes import note
from verify.precision import goal_bits, precision_for, working_precision
from verify.probability.compound import Compound
from verify.probability.shape import Run

_CELLS = 24
_OUTSIDE = as_expr(1e-4)


def scanned_runs(law: Compound) -> list[Run]:
    """The density must rise and fall once, at the points of a grid and again at the points between them."""
    note("a scan of the density on two grids, which agree on a single peak", proven=False)
    lower, upper = law.landmarks[0], law.landmarks[-1]
    line = Line(lower, upper)
    with_mass = [line.rough_crossing(partial(_excess, law, p)) for p in (_OUTSIDE, 1 - _OUTSIDE)]
    grid = [(with_mass[0] + (with_mass[1] - with_mass[0]) * k / (2 * _CELLS)).mid() for k in range(2 * _CELLS + 1)]
    heights = [ball(law.density(line.point(v), 16)) for v in grid]
    top = max(range(len(grid)), key=lambda k: heights[k].mid())
    falls = [a > b for a, b in zip(heights, heights[1:], strict=False)]
    rises = [a < b for a, b in zip(heights, heights[1:], strict=False)]
    if any(falls[:top]) or any(rises[top:]) or top in (0, len(grid) - 1):
        raise Unsupported("the density of this combination of variables has no single interior peak that a scan finds")
    scale = (grid[1] - grid[0]).mid()

    def fall(v: arb, bits: int) -> arb:
        # With one peak, f(v - h) > f(v + h) puts it left of v + h. So h is no larger than the accuracy wanted.
        bits = min(bits, goal_bits())
        step = scale * arb(2) ** -bits
        with working_precision(precision_for(2 * bits + 16)):
            left, right = (ball(law.density(line.point(v + side * step))).mid() for side in (-1, 1))
            return ((left - right) / step + arb(0, (left / scale * arb(2) ** -bits).upper())).union(
                (left - right) / step
            )

    if not fall(grid[top - 1], 16) < 0 < fall(grid[top + 1], 16):
        raise Undecided("a peak could not be bracketed")
    v = crossing_between(fall, grid[top - 1], grid[top + 1])
    peak = line.point(v + arb(0, (scale * arb(2) ** -goal_bits()).upper()))
    height = law.density(line.point(v.mid())) * Ball(arb(1, (v.rad() / scale * 16).upper()))

    def reach(side: Line, slope: int, level: Expr) -> Expr:
        return side.crossing(lambda point, bits: (ball(law.density(point, bits)).log() - ball(level).log()) * slope)

    centre = line.point(v.mid())
    first, last = (ZERO if isinstance(end, Extreme) else law.density(end) for end in (lower, upper))
    return [
        Run(lower, peak, first, height, 1, partial(reach, Line(lower, centre), 1)),
        Run(peak, upper, height, last, -1, partial(reach, Line(centre, upper), -1), seamless=True),
    ]


def _excess(law: Compound, p: Expr, point: Expr) -> arb:
    return ball(law.excess(point, p, True, 10))
