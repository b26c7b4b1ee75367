"""The runs of a density that can only be evaluated. A scan finds them, so they are checked and not proven."""

from functools import partial
from itertools import pairwise

from flint import arb

from verify.algebra.expr import INF, ZERO, Apply, Ball, Expr, Extreme, as_expr, cite, log
from verify.algebra.rewrite import walk
from verify.algebra.values import ball, compare, evaluated
from verify.analysis.crossing import Line, crossing_between
from verify.errors import IllPosed, Undecided, Unsupported
from verify.precision import goal_bits, precision_for, working_precision
from verify.probability.law import Law
from verify.probability.shape import Run
from verify.proof import Theorem, by

_CELLS = 32
_FAR_OUT = 2, 8, 16, 32, 256, 4096  # steps in the log of the distance to an end
_OUTSIDE = as_expr(1e-6)  # the mass at either end that the grid leaves out


def scanned_runs(law: Law) -> list[Run]:
    """The density must rise and then fall along a grid, or do just one of the two."""
    if any(isinstance(part, Apply) and part.function is not log for part in walk(law.g)):
        raise Unsupported("the peaks of this density can only be scanned for, and such a transform could hide one")
    lower, upper = law.landmarks[0], law.landmarks[-1]
    line = Line(lower, upper)
    left, right = (
        line.rough_crossing(partial(_excess, law, p), ball(_OUTSIDE) * 0.9) for p in (_OUTSIDE, 1 - _OUTSIDE)
    )
    grid = [(left + (right - left) * k / _CELLS).mid() for k in range(_CELLS + 1)]
    heights = [ball(law.height(line.point(v), 24)) for v in grid]
    top = max(range(len(grid)), key=lambda k: heights[k].mid())
    first, last = _at_end(law, lower), _at_end(law, upper)
    steps = list(pairwise([ball(first), *heights, ball(last)]))
    rising, falling = steps[top == 0 : top + 1], steps[top + 1 : len(steps) - (top == _CELLS)]
    if any(a > b for a, b in rising) or any(a < b for a, b in falling):
        raise Unsupported("a scan of this density finds several peaks")

    for end, height, index, way in ((lower, first, 0, -1), (upper, last, _CELLS, 1)):
        if height == ZERO and top != index and not isinstance(end, Extreme):
            _require_fall(law, line, grid[index], heights[index], way, _FAR_OUT if end == ZERO else _FAR_OUT[:4])

    def run(start: Expr, stop: Expr, ends: tuple[Expr, Expr], slope: int, inner: tuple[Expr, Expr]) -> Run:
        return Run(
            cite(start, by(Theorem.SCAN)),
            cite(stop, by(Theorem.SCAN)),
            *ends,
            slope,
            partial(_reach, law, Line(*inner), slope),
            seamless=slope < 0,
        )

    if top in (0, _CELLS):
        if not ball(last if top else first) > heights[top]:
            if isinstance(upper if top else lower, Extreme) or not _is_unbounded(
                law, line, grid[top], 1 if top else -1
            ):
                raise Unsupported("the peak of this density lies too near an end for a scan to place it")
            first, last = (first, INF) if top else (INF, last)
        return [run(lower, upper, (first, last), 1 if top else -1, (lower, upper))]
    if compare(line.point(grid[top - 1]), ZERO) < 0 < compare(line.point(grid[top + 1]), ZERO) and law.is_centre(ZERO):
        peak = centre = ZERO
        height = law.height(ZERO)
    else:
        v, scale = _summit(law, line, grid[top - 1], grid[top + 1]), grid[1] - grid[0]
        peak, centre = line.point(v), line.point(v.mid())
        height = law.height(centre) * Ball(arb(1, (v.rad() / scale * 16).upper()), by(Theorem.SCAN))
    return [
        run(lower, peak, (first, height), 1, (lower, centre)),
        run(peak, upper, (height, last), -1, (centre, upper)),
    ]


def _at_end(law: Law, end: Expr) -> Expr:
    """The height there, or zero if it is not known."""
    try:
        return ZERO if isinstance(end, Extreme) else law.height(end)
    except (IllPosed, Undecided, Unsupported):
        return ZERO


def _require_fall(law: Law, line: Line, start: arb, height: arb, way: int, steps: tuple[int, ...]) -> None:
    """Next to a finite end, a density can turn and grow without bound where it holds next to no mass."""
    slope = arb(0)
    for near, far in pairwise((0, *steps)):
        before, height = height, ball(law.height(line.point(start + way * far), 16))
        if height.is_zero():
            return
        if not height < before:
            raise Unsupported("a scan of this density finds several peaks, one of them at an end of its range")
        earlier, slope = slope, (before / height).log() / (far - near)
        if abs(slope - earlier) < slope / 500:  # it has settled into a power of the distance
            return


def _is_unbounded(law: Law, line: Line, start: arb, way: int) -> bool:
    """Whether it climbs by at least as much at each of several equal steps in the log of the distance to an end."""
    heights = [ball(law.height(line.point(start + way * step), 24)) for step in (0, 16, 32, 48)]
    climbs = [b - a for a, b in pairwise(heights)]
    return all(b > a * 0.999 > 0 for a, b in pairwise(climbs))


def _summit(law: Law, line: Line, low: arb, high: arb) -> arb:
    """With one peak, f(v - h) > f(v + h) puts it left of v + h. So h is no larger than the accuracy wanted."""
    scale = (high - low).mid()

    def fall(v: arb, bits: int) -> arb:
        bits = min(bits, goal_bits())
        step = scale * arb(2) ** -bits
        with working_precision(precision_for(2 * bits + 16)):
            left, right = (ball(law.height(line.point(v + side * step))).mid() for side in (-1, 1))
            return (left - right) / step + arb(0, (left / scale * arb(2) ** -bits).upper())

    if not fall(low, 16) < 0 < fall(high, 16):
        raise Undecided("a peak could not be bracketed")
    return crossing_between(fall, low, high) + arb(0, (scale * arb(2) ** -goal_bits()).upper())


def _reach(law: Law, side: Line, slope: int, level: Expr) -> Expr:
    return side.crossing(
        lambda point, bits: (log(evaluated(law.height(point, bits))) - log(level)) * slope, Theorem.SCAN
    )


def _excess(law: Law, p: Expr, point: Expr) -> arb:
    return ball(law.excess(point, p, True, 10))
