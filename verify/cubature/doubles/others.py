"""Functions that have no curve of their own. Their bounds are those of the discs, one box at a time, which is slow."""

from collections.abc import Sequence

import numpy as np
from flint import arb

from verify.algebra.expr import Expr, Function, Variable
from verify.bounds.discs import Disc, OnDisc, TooWide
from verify.bounds.intervals import Interval, span
from verify.cubature.doubles.forms import NOUGHT, Array, Form, padded
from verify.precision import check_time, working_precision

_BITS = 60


def by_discs(function: Function, arguments: Sequence[Expr], *forms: Form) -> Form:
    """The `forms` are those of the arguments that are not constant."""
    names = [Variable(str(k)) if each.free else each for k, each in enumerate(arguments)]
    variables, expr = [name for name in names if isinstance(name, Variable)], function(*names)
    moves = any(form.drift is not None for form in forms)
    parts = [part for form in forms for part in (form.low, form.high, _beside(form))]
    table = np.stack(np.broadcast_arrays(*parts), -1)
    distinct, places = np.unique(table.reshape(-1, len(parts)), axis=0, return_inverse=True)
    with working_precision(_BITS):
        found = np.array([_bounds(expr, variables, row.reshape(-1, 3).tolist(), moves) for row in distinct])
    low, high, apart = found[places.ravel()].T.reshape(3, *table.shape[:-1])
    value, drift = (low + high) / 2, apart if moves else None
    return padded(Form(value, {}, low - value, high - value, low, high, drift, drift))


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
