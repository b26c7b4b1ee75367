"""Functions that have no curve of their own."""

from collections.abc import Callable, Sequence

import numpy as np
from flint import arb

from verify.algebra.expr import Expr, Function, Variable
from verify.algebra.values import ball
from verify.bounds.discs import Disc, OnDisc, TooWide
from verify.bounds.intervals import Interval, apply_to_interval, span
from verify.cubature.doubles.forms import NOUGHT, PAD, Array, Form, padded
from verify.precision import check_time, working_precision

_BITS = 60
_STEPS = 16  # of a table, from one power of 2 to the next


def _level(low: Array, high: Array, drift: Array | None, swing: Array | None, value: Array | None = None) -> Form:
    """With no slopes."""
    value = (low + high) / 2 if value is None else value
    return padded(Form(value, {}, low - value, high - value, low, high, drift, swing))


class Monotone:
    """Its range comes from a table, and its change off the real line from `slope`, which bounds log |g′|."""

    def __init__(self, function: Function, parameters: Sequence[Expr], slope: Callable[..., Array]) -> None:
        self._function, self._parameters, self._slope = function, parameters, slope
        self._known: dict[float, tuple[float, float]] = {}

    def _at(self, points: Array) -> Array:
        """Bounds from below and from above."""
        distinct, places = np.unique(points, return_inverse=True)
        with working_precision(_BITS):
            for x in set(distinct.tolist()) - self._known.keys():
                check_time()
                ends = apply_to_interval(self._function, list(map(ball, self._parameters)), Interval(arb(x), arb(x)))
                self._known[x] = float(ends.low), float(ends.high)
        return np.array([self._known[x] for x in distinct.tolist()]).T[:, places.reshape(points.shape)]

    def __call__(self, z: Form) -> Form:
        start, stop = _rounded(z.low, np.floor), _rounded(z.high, np.ceil)
        first, last = self._at(start), self._at(stop)
        low, high = (first[0], last[1]) if self._function.direction > 0 else (last[0], first[1])
        value = first[1] + (last[1] - first[1]) * np.clip(np.nan_to_num((z.value - start) / (stop - start)), 0, 1)
        if z.drift is None or z.swing is None:
            return _level(low, high, None, None, value)
        centres, radii = (z.low + z.high) / 2, (z.high - z.low) / 2 + z.drift + PAD * z.magnitude
        centres, radii, heights = np.broadcast_arrays(centres, radii, z.swing)
        steep = np.exp(np.maximum(self._slope(centres.reshape(1, -1), radii.reshape(1, -1), 0, heights.ravel()), -690))
        # Its derivative may go on past the end of its domain, where the table does not.
        ends = [
            far if end is None else float(ball(end))
            for end, far in zip(self._function.domain, (-np.inf, np.inf), strict=True)
        ]
        steep = np.where(
            (centres - radii > ends[0]) & (centres + radii < ends[1]), steep.reshape(centres.shape), np.nan
        )
        return _level(low, high, steep * (z.drift + z.swing), steep * z.swing, value)


def _rounded(points: Array, way: Callable[[Array], Array]) -> Array:
    """To a few bits, and more coarsely where they are very large or small."""
    powers = np.frexp(points)[1]
    unit = np.ldexp(1 / _STEPS, np.clip(np.where(np.abs(powers) < 24, powers, (powers // 16 + 1) * 16 + 4), -900, 900))
    found: Array = way(points / unit) * unit
    return found


def incomplete(z: Form | None, *shapes: Form) -> Form:
    """An incomplete gamma integral, or with no `z` a beta one at a fixed point, from its arguments' logarithms.

    It is part of the integral of a kernel, whose modulus is at most a real kernel of mass 1 times Γ(Re a)/|Γ(a)| for
    each shape a, and times exp(|Im a| θ)/(cos θ)^(Re a) if z has the angle θ. See `kinds.GammaFunction` for the first.
    """
    if all(form.drift is None for form in (*shapes, *filter(None, [z]))):
        return _level(NOUGHT, NOUGHT + 1, None, None)
    growth = NOUGHT
    for shape in shapes:
        angle, drift = (NOUGHT if each is None else each for each in (shape.swing, shape.drift))
        angle = np.where(angle < 1.5, angle, np.nan)
        most, tangent = np.exp(shape.high + drift), np.tan(angle)
        # The factor of Γ's pole at 0 gives 1/cos; the others exp((Im a)² ψ′(1 + Re a)/2), and ψ′(1 + x) < 1/(x + 1/2).
        growth = growth - np.log(np.cos(angle)) + tangent**2 * most * np.minimum(2 * most, 1) / 2
        if z is not None and z.swing is not None and z.drift is not None:
            turn = np.where(z.swing < 1.5, z.swing, np.nan) + 0 * z.drift
            growth = growth + most * (np.sin(angle) * turn - np.log1p(-2 * np.sin(turn / 2) ** 2))
    size = np.exp(growth * (1 + 1e-9))
    return _level(NOUGHT, NOUGHT + 1, size + 1, size)


def by_discs(function: Function, arguments: Sequence[Expr], *forms: Form) -> Form:
    """One box at a time, which is slow. The `forms` are those of the arguments that are not constant."""
    names = [Variable(str(k)) if each.free else each for k, each in enumerate(arguments)]
    variables, expr = [name for name in names if isinstance(name, Variable)], function(*names)
    moves = any(form.drift is not None for form in forms)
    parts = [part for form in forms for part in (form.low, form.high, _beside(form))]
    table = np.stack(np.broadcast_arrays(*parts), -1)
    distinct, places = np.unique(table.reshape(-1, len(parts)), axis=0, return_inverse=True)
    with working_precision(_BITS):
        found = np.array([_bounds(expr, variables, row.reshape(-1, 3).tolist(), moves) for row in distinct])
    low, high, apart = found[places.ravel()].T.reshape(3, *table.shape[:-1])
    return _level(low, high, apart, apart) if moves else _level(low, high, None, None)


def _beside(form: Form) -> Array:
    return NOUGHT if form.drift is None or form.swing is None else np.hypot(form.drift, form.swing)


def _bounds(expr: Expr, variables: list[Variable], boxes: list[list[float]], moves: bool) -> tuple[float, float, float]:
    """Its range; and how far it can move from a real value, which is twice its reach on a disc that holds the box."""
    check_time()
    ends = span(expr, {x: Interval(arb(low), arb(high)) for x, (low, high, _) in zip(variables, boxes, strict=True)})
    apart = np.nan
    if moves and np.isfinite(boxes).all():
        discs = [((arb(low) + high) / 2, ((arb(high) - low) / 2 + beside).upper()) for low, high, beside in boxes]
        others = {x: Disc(centre, error=radius) for x, (centre, radius) in zip(variables, discs, strict=True)}
        try:
            disc = OnDisc(*discs[0], others if len(discs) > 1 else None).plain(expr)
            apart = float(2 * disc.reach) if disc.value.is_finite() else apart
        except TooWide:
            pass
    return float(ends.low), float(ends.high), apart
