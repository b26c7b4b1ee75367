"""Python's number formats, rounded from an enclosure and never through a double."""

import math
import re
from fractions import Fraction

from flint import arb, fmpq

from derive import limits
from derive.engine.session import near
from derive.errors import InputError
from verify import Enclosed, Rounded, fixed, to_digits, to_places, with_point, working_precision

_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>^]))?(?P<sign>[-+ ])?#?(?P<width>[1-9]\d{0,3})?(?P<comma>,)?"
    r"(?:\.(?P<size>\d{1,5}))?(?P<kind>[feEg%])?"
)


class Format:
    """`[[fill]align][sign][width][,][.precision][f|e|g|%]`. `g` keeps its trailing zeros, which are significant."""

    def __init__(self, spec: str, digits: int) -> None:
        if not (match := _SPEC.fullmatch(spec)) or int(match["size"] or 0) > limits.DIGITS:
            raise InputError(f"{spec!r} is not a number format", mend="Write, for example, .4f, .3g, .2e or .1%.")
        self.parts, self.kind = match, match["kind"] or "g"
        self.size = int(match["size"]) if match["size"] else 6 if match["kind"] else digits

    def digits(self, value: Enclosed) -> int:
        """The significant digits that this format shows of a value."""
        if self.kind in "eEg" or not isinstance(value, arb) or value.is_zero():
            return self.size + 1
        return self.size + 3 + int(min(max(float(abs(value).upper().log()) / math.log(10), -self.size), limits.DIGITS))

    def __call__(self, value: Enclosed) -> str | None:
        """None if the enclosure is too wide to say."""
        text = value if isinstance(value, str) else self._digits_of(value)
        if text is None:
            return None
        if self.parts["comma"]:
            text = re.sub(r"\d+", lambda whole: re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole[0]), text, count=1)
        if not text.startswith(("-", "u")):
            text = (self.parts["sign"] or "").strip("-") + text
        return format(text, f"{self.parts['fill'] or ''}{self.parts['align'] or '>'}{self.parts['width'] or ''}")

    def _digits_of(self, value: arb | fmpq) -> str | None:
        if self.kind in "f%":
            if abs(arb(value)) > arb(10) ** limits.DIGITS:
                raise InputError(f"this format would print more than {limits.DIGITS} digits", mend="Use .6e.")
            shift = 2 * (self.kind == "%")
            places = to_places(value, self.size + shift)
            return None if places is None else fixed(places, shift) + "%" * bool(shift)
        found = to_digits(value, max(1, self.size + (self.kind != "g")))
        if found is None or self.kind == "g":
            return None if found is None else str(found.inexact())
        return self._scientific(found)

    def _scientific(self, found: Rounded) -> str:
        figures = str(abs(found.units)).ljust(self.size + 1, "0")
        exponent = found.exponent + len(figures) - 1 if found.units else 0
        return "-" * (found.units < 0) + with_point(figures, 1) + f"{self.kind}{exponent:+03d}"


def nearest_double(value: Enclosed) -> float | None:
    """None if the ends of the enclosure round differently."""
    if isinstance(value, str):
        return near(value)
    if isinstance(value, fmpq):
        return _double(value)
    with working_precision(value.mid().bits() + 128):
        in_range = arb(2) ** -1100, arb(2) ** 1100  # outside it, a double is zero or infinite
        ends = value.lower(), value.upper()
        low, high = (_double(end.fmpq()) if in_range[0] < abs(end) < in_range[1] else float(end) for end in ends)
    return low + 0.0 if low == high else None


def _double(value: fmpq) -> float:
    try:
        return float(Fraction(int(value.p), int(value.q)))
    except OverflowError:
        return math.inf if value > 0 else -math.inf
