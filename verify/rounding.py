"""Correct decimal rounding, ties to even, of exact rationals and of balls.

A ball is rounded only when all of its points round alike; otherwise the answer is None.
"""

import math
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpz

from verify.precision import bits_for, working_precision

_FINEST_BITS = 1 << 16  # a ball such as 1 ± exp(-e^40) is not followed to its last bit
_PLAIN_ZEROS = 5  # more leading zeros than this are written as an exponent
_PLAIN_DIGITS = 21  # an exact integer up to this long is written in full
_TEN, _HALF = arb(10), arb(0.5)


class Rounded(NamedTuple):
    """The decimal `units` × 10^`exponent`. `exact` says that nothing was rounded away."""

    units: fmpz
    exponent: int
    exact: bool = False

    def inexact(self) -> "Rounded":
        """The same digits, to be shown with their trailing zeros."""
        return Rounded(self.units, self.exponent)

    def __str__(self) -> str:
        """Every significant digit, except the trailing zeros of an exact value."""
        if not self.units:
            return "0"
        _, sign, figures = str(self.units).rpartition("-")
        point = len(figures) + self.exponent
        longest = len(figures)
        if self.exact:
            figures, longest = figures.rstrip("0"), max(longest, _PLAIN_DIGITS)
        if not -_PLAIN_ZEROS <= point <= longest:
            return sign + with_point(figures, 1) + f"e{point - 1}"
        return sign + with_point(figures, point)


def with_point(figures: str, point: int) -> str:
    """The figures with the point after so many of them, and zeros to fill any gap. Every decimal is set here."""
    if point <= 0:
        return f"0.{'0' * -point}{figures}"
    return f"{figures[:point].ljust(point, '0')}.{figures[point:]}".rstrip(".")


def fixed(rounded: Rounded, shift: int = 0) -> str:
    """Without an exponent, and with the point moved `shift` places to the right."""
    figures = str(abs(rounded.units))
    point = len(figures) + rounded.exponent + shift
    return "-" * (rounded.units < 0) + with_point(figures, point if rounded.units else min(point, 1))


def to_places(value: arb | fmpq, places: int) -> Rounded | None:
    """`value` to `places` digits after the point; a negative count rounds to tens, hundreds and so on."""
    if isinstance(value, fmpq):
        scaled = value * fmpq(10) ** places
        return Rounded(scaled.round(), -places, scaled.q == 1)  # type: ignore[attr-defined]
    if not value.is_finite():
        return None
    if value.is_exact() and abs(value.man_exp()[1]) < _FINEST_BITS:  # it may be a tie
        return to_places(value.fmpq(), places)
    # Any precision gives the right answer or none, and the one in which the ball was made nearly always gives it.
    accuracy = value.rel_accuracy_bits()
    if accuracy > ctx.prec or (units := _nearest_units(value, places)) is None:
        with working_precision(min(max(accuracy, 0), value.mid().bits() + _FINEST_BITS) + 64):
            units = _nearest_units(value, places)
    return None if units is None else Rounded(units, -places)


def _nearest_units(value: arb, places: int) -> fmpz | None:
    shifted = value * _TEN**places + _HALF
    return None if shifted.contains_integer() else shifted.floor().unique_fmpz()


def to_digits(value: arb | fmpq, digits: int) -> Rounded | None:
    """`value` to `digits` significant digits."""
    if value == 0:
        return Rounded(fmpz(0), 0, True)
    if isinstance(value, arb) and not (value.is_finite() and value.rel_accuracy_bits() >= bits_for(digits) - 4):
        return None
    places = digits - 1 - _decade(value)
    rounded = to_places(value, places)
    if rounded is not None and abs(rounded.units) >= 10**digits:
        return to_places(value, places - 1)
    return rounded


def _decade(value: arb | fmpq) -> int:
    """floor(log10 |value|), or one less when |value| is next to a power of ten."""
    if isinstance(value, arb) and value.rel_accuracy_bits() > 30 and 1e-300 < (size := abs(float(value))) < 1e300:
        if 1e-6 < (logarithm := math.log10(size)) % 1 < 1 - 1e-6:
            return math.floor(logarithm)
    mantissa, exponent = arb(value).mid().man_exp()
    with working_precision(mantissa.bit_length() + exponent.bit_length() + 64):
        if isinstance(value, arb):
            return int(value.abs_lower().log_base(10).lower().floor().fmpz())
        decade = int(abs(arb(value)).log_base(10).upper().floor().fmpz())
        return decade if abs(value) >= fmpq(10) ** decade else decade - 1
