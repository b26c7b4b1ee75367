"""The numbers of one quantity, each to the digits that its spread calls for."""

import math
from collections.abc import Callable

from flint import arb

from derive.engine.session import rounded
from derive.errors import DeriveError
from derive.language.model import Ask
from derive.reports.numbers import Numbers, Shown
from derive.reports.request import Request
from derive.terms import printing, questions
from derive.terms.core import Term
from verify import Enclosed, Tree, bits_for, fixed, to_places, working_precision

_SPARE_DIGITS = 2
_MOST_EXTRA_DIGITS = 40
_MOST_WHOLE_DIGITS = 9  # that are written out, to spare an exponent
_NEGLIGIBLE = 12  # places beyond the last one shown


class Findings:
    """`found` has the numbers by name, and `missing` the reason for each that is absent. The interval must be found."""

    def __init__(self, numbers: Numbers, request: Request, quantity: Term) -> None:
        self.numbers, self.request = numbers, request
        self.found: dict[str, Shown] = {}
        self.missing: dict[str, str] = {}
        self.interval = questions.interval(quantity, request.level)
        self.digits, self._places = self._resolution(self.interval)
        self.found["interval"] = numbers.show(as_ask(self.interval), self.working, self.location)

    @property
    def working(self) -> int:
        return self.digits + _SPARE_DIGITS

    def _resolution(self, interval: Term) -> tuple[int, int]:
        """The significant digits and the decimal places that tell the ends of the interval apart."""

        def apart(ends: Tree) -> bool:
            low, high = map(arb, ends)
            return ends[0] == ends[1] or (high - low).rel_accuracy_bits() > 8 or low.str(60) == high.str(60)

        digits = self.request.digits
        ends = self.numbers.find(as_ask(interval), digits + _SPARE_DIGITS, apart).value
        with working_precision(bits_for(2 * _MOST_EXTRA_DIGITS)):
            low, high = map(arb, ends)
            if not high > low:
                return digits, digits
            width, size = (float(value.log_base(10)) for value in (high - low, abs(low).max(abs(high))))
        whole = math.floor(size) + 1 if size < _MOST_WHOLE_DIGITS else 0
        extra = min(max(0, math.floor(size - width)), _MOST_EXTRA_DIGITS)
        return max(digits + extra, whole), digits - math.floor(width)

    def location(self, value: Enclosed) -> str | None:
        """A ball about zero has no significant digits, but it does round to a fixed number of places."""
        return self._fixed(value) if isinstance(value, arb) and value.contains(0) else rounded(value, self.digits)

    def peak(self, value: Enclosed) -> str | None:
        """A far peak moves a mode off zero by some 1e-1000, which reads better as 0.0000."""
        if isinstance(value, arb) and abs(value) < arb(10) ** -(self._places + _NEGLIGIBLE):
            return self._fixed(value)
        return self.location(value)

    def _fixed(self, value: arb) -> str | None:
        places = to_places(value, max(0, self._places))
        return None if places is None else fixed(places)

    def plain(self, value: Enclosed) -> str | None:
        return rounded(value, self.request.digits)

    def seek(
        self, name: str, question: Term, numeral: Callable[[Enclosed], str | None], details: bool = False
    ) -> Shown | None:
        try:
            self.found[name] = self.numbers.show(as_ask(question), self.working, numeral, details)
        except DeriveError as error:
            self.missing[name] = error.cause
        return self.found.get(name)


def as_ask(term: Term) -> Ask:
    return Ask(term, printing.code(term))
