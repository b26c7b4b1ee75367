"""What is known of an analytic function on each of many boxes. Arrays have a row for a term, a column for a box.

Each operation pads its result by 2^-40 of its size. That is some thousand times its own rounding, or that of NumPy's
elementary functions, and the surplus covers the rounding of the next operation where terms cancel.
NaN stands for "nothing is known", and a finite `drift` says that the function is analytic.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
PAD, TINY = 2.0**-40, 1e-300
NOUGHT = np.zeros((1, 1))


class Form(NamedTuple):
    """At the real point θ of a box scaled to [-1, 1]ᵈ, f is from `low` to `high`, and is `value` + Σ `slopes`[k] θₖ
    plus something from `under` to `over`. Slopes cancel, so the bound on a sum of many terms stays tight at its peak.

    If one coordinate then gains an imaginary part up to the box's height, the real part of f moves by at most `drift`,
    and the imaginary part by at most `swing`. Both are None if f does not depend on that coordinate.
    """

    value: Array
    slopes: dict[int, Array]
    under: Array
    over: Array
    low: Array
    high: Array
    drift: Array | None = None
    swing: Array | None = None

    @property
    def magnitude(self) -> Array:
        return np.maximum(self.high, -self.low)

    @property
    def reach(self) -> Array:
        """A bound on |f - value| at real points."""
        return np.maximum(self.high - self.value, self.value - self.low)

    @property
    def ceiling(self) -> Array:
        """A bound on the real part, at complex points too."""
        return self.high if self.drift is None else np.fmin(self.high + self.drift, np.inf)

    def nonnegative(self, where: NDArray[np.bool] | bool = True) -> Form:
        return self._replace(low=np.where(where, np.maximum(self.low, 0), self.low))


def padded(form: Form) -> Form:
    """Rounded outward, with its range narrowed to what its slopes allow."""
    value, slopes, under, over, low, high, drift, swing = form
    spread = _sum(map(np.abs, slopes.values()))
    slack = PAD * (np.abs(value) + spread) + TINY
    under, over = (
        np.fmax(under - PAD * np.abs(under) - slack, -np.inf),
        np.fmin(over + PAD * np.abs(over) + slack, np.inf),
    )
    low, high = np.fmax(low, value - spread + under), np.fmin(high, value + spread + over)
    low, high = np.fmax(low - PAD * np.abs(low) - TINY, -np.inf), np.fmin(high + PAD * np.abs(high) + TINY, np.inf)
    if drift is not None and swing is not None:
        drift, swing = drift * (1 + PAD) + TINY, swing * (1 + PAD) + TINY
    return Form(value, slopes, under, over, low, high, drift, swing)


def _sum(arrays: Iterable[Array]) -> Array:
    parts = list(arrays)
    return reduce(np.add, parts) if parts else NOUGHT


def column(numbers: Sequence[arb]) -> tuple[Array, Array | None]:
    """Their middles; and their errors, unless padding covers them all."""
    middles = np.array(list(map(float, numbers)))[:, None]
    errors = np.array([float(each.rad()) for each in numbers])[:, None]
    is_close = (errors + TINY <= 2.0**-50 * np.abs(middles)).all() or all(map(arb.is_zero, numbers))
    return middles, None if is_close else 2 * errors + TINY


def constant(numbers: Sequence[arb]) -> Form:
    middles, errors = column(numbers)
    errors = NOUGHT if errors is None else errors
    return padded(Form(middles, {}, -errors, errors, middles - errors, middles + errors))


def coordinate(axis: int, centre: Array, radius: Array, height: Array | None) -> Form:
    drift = None if height is None else NOUGHT
    return padded(Form(centre, {axis: radius}, NOUGHT, NOUGHT, centre - radius, centre + radius, drift, height))


def scaled(form: Form, factor: Array, error: Array | None = None) -> Form:
    """Times a number that is known to within `error`. It is not padded, being only ever a term of a sum."""
    ends = [factor * each for each in form[2:6]]
    under, over, low, high = (pick(*ends[k : k + 2]) for k in (0, 2) for pick in (np.minimum, np.maximum))
    size = np.abs(factor)
    if error is not None:
        blur, size = error * form.magnitude, size + error
        under, over, low, high = under - blur, over + blur, low - blur, high + blur
    drift, swing = (None if each is None else size * each for each in form[6:])
    return Form(
        factor * form.value, {k: factor * s for k, s in form.slopes.items()}, under, over, low, high, drift, swing
    )


def added(*forms: Form) -> Form:
    slopes = {
        k: _sum(form.slopes[k] for form in forms if k in form.slopes) for k in {k for f in forms for k in f.slopes}
    }
    value, under, over, low, high = map(_sum, zip(*((form.value, *form[2:6]) for form in forms), strict=True))
    moving = [(form.drift, form.swing) for form in forms if form.drift is not None and form.swing is not None]
    drift, swing = map(_sum, zip(*moving, strict=True)) if moving else (None, None)
    return padded(Form(value, slopes, under, over, low, high, drift, swing))


def total(form: Form, rows: int) -> Form:
    """The sum of its rows. One whose slopes say less than its range does is taken by its range, and spoils no other."""
    keeps = form.over <= form.high - form.value
    value = np.where(np.isfinite(form.value), form.value, 0)
    under, over = np.where(keeps, form.under, form.low - value), np.where(keeps, form.over, form.high - value)

    def down(array: Array) -> Array:
        found: Array = array.sum(0, keepdims=True) if len(array) == rows else array * rows
        return found

    slopes = {k: np.where(keeps, slope, 0) for k, slope in form.slopes.items()}
    low, high = form.low, form.high
    if rows > 256:  # more roundings than the terms' own padding covers
        share = rows * 2.0**-51
        slack = share * (np.abs(value) + _sum(map(np.abs, slopes.values())))
        under, over = under - slack - share * np.abs(under), over + slack + share * np.abs(over)
        low, high = low - share * np.abs(low), high + share * np.abs(high)
    drift, swing = (None if each is None else down(each) * (1 + rows * 2.0**-51) for each in form[6:])
    # A value that is not finite says that the function is out of a double's range there, and a search must see that.
    unknown = down(form.value - value)
    slopes = {k: down(slope) for k, slope in slopes.items()}
    return Form(down(value) + unknown, slopes, down(under), down(over), down(low), down(high), drift, swing)


def multiplied(a: Form, b: Form) -> Form:
    """(v + δ)(w + ε) is v w + v ε + w δ + δ ε."""
    first, second, cross = (
        scaled(a._replace(drift=None), b.value),
        scaled(b._replace(drift=None), a.value),
        a.reach * b.reach,
    )
    slopes = {k: first.slopes.get(k, NOUGHT) + second.slopes.get(k, NOUGHT) for k in a.slopes | b.slopes}
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]  # an infinite end times 0 is passed over
    drift = swing = None
    if a.drift is not None or b.drift is not None:
        (da, sa), (db, sb) = ([NOUGHT if each is None else each for each in form[6:]] for form in (a, b))
        wide_a, wide_b = a.magnitude + da, b.magnitude + db
        drift, swing = a.magnitude * db + wide_b * da + sa * sb, wide_a * sb + wide_b * sa
    under, over = first.under + second.under - cross, first.over + second.over + cross
    found = Form(
        a.value * b.value, slopes, under, over, reduce(np.fmin, corners), reduce(np.fmax, corners), drift, swing
    )
    return padded(found).nonnegative((a.low >= 0) & (b.low >= 0))


def met(a: Form, b: Form) -> Form:
    """The best of two forms of one function."""
    found = either((a.over - a.under <= b.over - b.under) | np.isnan(b.value), a, b)
    drift = swing = None
    if a.drift is not None and b.drift is not None and a.swing is not None and b.swing is not None:
        drift, swing = np.fmin(a.drift, b.drift), np.fmin(a.swing, b.swing)
    return found._replace(low=np.maximum(a.low, b.low), high=np.minimum(a.high, b.high), drift=drift, swing=swing)


def either(where: NDArray[np.bool], a: Form, b: Form) -> Form:
    def pick(first: Array | None, second: Array | None) -> Array:
        return np.where(where, NOUGHT if first is None else first, NOUGHT if second is None else second)

    slopes = {k: pick(a.slopes.get(k), b.slopes.get(k)) for k in a.slopes | b.slopes}
    under, over, low, high = map(pick, a[2:6], b[2:6])
    drift, swing = (None, None) if a.drift is None and b.drift is None else map(pick, a[6:], b[6:])
    return Form(pick(a.value, b.value), slopes, under, over, low, high, drift, swing)


def capped(form: Form, cap: Array) -> Form:
    """For log |f|, where f may have zeros: the form where it says more than `cap`, a bound at complex points too.

    Only its upper bounds hold, so it may be added to others but not negated.
    """
    keeps = form.ceiling <= cap + 1
    value = np.where(keeps | np.isfinite(form.value), form.value, cap)
    slopes = {k: np.where(keeps, slope, 0) for k, slope in form.slopes.items()}
    under, over = np.where(keeps, form.under, -np.inf), np.where(keeps, form.over, cap - value)
    drift = None if form.drift is None else np.where(keeps, form.drift, 0 * cap)
    swing = None if drift is None else NOUGHT + np.nan
    return padded(
        Form(
            value,
            slopes,
            under,
            over,
            np.where(keeps, form.low, -np.inf),
            np.where(keeps, form.high, cap),
            drift,
            swing,
        )
    )
