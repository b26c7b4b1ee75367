"""One double against one reference. The arithmetic is decimal, as a reference may lie far outside the doubles."""

import math
import sys
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from typing import Literal

from derive.errors import InputError
from derive.tables.evaluation import BOUNDS

Outcome = Literal[
    "ok", "out of range", "ill-conditioned", "inaccurate", "nan", "underflow", "overflow", "raised", "no reference"
]

REFERENCE_DIGITS = 25  # enough to give an error in ulps to eight places
DEFAULT_RTOL = 1e-12
FAILURES = ("inaccurate", "nan", "underflow", "overflow", "raised")
MOST_DIGITS = 17.0
_FAR_EXPONENT = 100_000  # to a double, all that lies further out is alike
_WIDE = Context(prec=40, traps=[])


@dataclass(frozen=True)
class Tolerance:
    """A value passes if it is within atol + rtol × |reference|, or is the double nearest to the reference."""

    rtol: float = DEFAULT_RTOL
    atol: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.rtol < math.inf and 0 <= self.atol < math.inf):
            raise InputError(f"a tolerance must be finite and not negative, but rtol is {self.rtol}, atol {self.atol}")

    def __str__(self) -> str:
        return f"rtol {self.rtol:g}" + (f" and atol {self.atol:g}" if self.atol else "")


@dataclass(frozen=True)
class Score:
    """`digits` is -log10 of the relative error, from 0 to 17. An ulp is the spacing of doubles at the reference.

    `out of range` passes: no normal double holds the reference, and the value is as near as a double can be.
    So does `ill-conditioned`, which only a search gives: the last bits of the inputs account for the error.
    """

    outcome: Outcome
    relative_error: float | None = None
    digits: float | None = None
    ulps: float | None = None

    @property
    def failed(self) -> bool:
        return self.outcome in FAILURES


def as_double(reference: str | None) -> float:
    return math.nan if reference in (None, "undefined") else float(BOUNDS.get(str(reference), str(reference)))


def score(value: float, reference: str | None, tolerance: Tolerance) -> Score:
    """`reference` is a decimal, one of `BOUNDS`, `inf`, `-inf` or `undefined`, for which the right double is NaN."""
    if reference is None:
        return Score("no reference")
    nearest = as_double(reference)
    if reference in ("inf", "-inf", "undefined") and (value == nearest or (math.isnan(value) and math.isnan(nearest))):
        return Score("ok", 0.0, MOST_DIGITS, 0.0)
    if math.isnan(value):
        return Score("nan", math.inf, 0.0, math.inf)
    if reference in ("inf", "-inf", "undefined"):
        return Score("inaccurate", math.inf, 0.0, math.inf)
    if math.isinf(value):
        return Score("out of range") if value == nearest else Score("overflow", math.inf, 0.0, math.inf)
    with localcontext(_WIDE):
        figures, _, exponent = BOUNDS.get(reference, reference).partition("e")
        exact = Decimal(figures).scaleb(max(-_FAR_EXPONENT, min(int(exponent or 0), _FAR_EXPONENT)))
        error = abs(Decimal(value) - exact)
        relative = float(error / abs(exact)) if error else 0.0
        ulps = float(error / Decimal(math.ulp(min(abs(nearest), sys.float_info.max))))
        close = error <= Decimal(tolerance.atol) + Decimal(tolerance.rtol) * abs(exact)
    digits = min(MOST_DIGITS, max(0.0, -math.log10(relative))) if relative else MOST_DIGITS
    if close or (value == nearest and abs(nearest) >= sys.float_info.min):
        return Score("ok", relative, digits, ulps)
    if abs(nearest) < sys.float_info.min and exact and ulps <= 1:
        return Score("out of range", ulps=ulps)
    return Score("underflow" if value == 0 else "inaccurate", relative, digits, ulps)
