"""The numbers of a report. One that has no answer is left out, and the reason is kept."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from flint import arb

from derive.engine.numerals import Format
from derive.engine.session import near, rounded
from derive.errors import DeriveError, InputError, NotEstablished
from derive.language.model import Ask
from derive.reports.numbers import Numbers, Shown
from derive.reports.request import Request
from derive.terms import printing, questions
from derive.terms.core import Call, Term
from derive.terms.functions import log
from verify import Enclosed, Tree, bits_for, fixed, flattened, to_places, working_precision

_SPARE_DIGITS = 2
_MOST_EXTRA_DIGITS = 40
_MOST_WHOLE_DIGITS = 9  # that are written out, to spare an exponent
_NEGLIGIBLE = 12  # places beyond the last one shown


class Chance(NamedTuple):
    """`meaning` is, for example, "Benefit", or empty where no direction was stated."""

    meaning: str
    event: str
    shown: Shown


class Mark(NamedTuple):
    """The null or a threshold."""

    kind: str
    text: str
    near: float


class Summary:
    """`found` has the numbers by name, and `missing` the reason for each that is absent."""

    def __init__(self, numbers: Numbers, request: Request) -> None:
        if numbers.symbolic:
            raise InputError("a model with free symbols has no numbers to report", mend="Give each symbol a value.")
        self.numbers, self.request = numbers, request
        self.found: dict[str, Shown] = {}
        self.missing: dict[str, str] = {}
        x, level = request.effect, request.level
        interval = questions.interval(x, level)
        self.digits, self._places = self._resolution(interval)
        self.found["interval"] = numbers.show(_ask(interval), self._working, self._location)
        if request.scale == "ratio" and self.found["interval"].near[0] < 0:
            raise InputError(
                f"{request.name} takes negative values, so it is not a ratio",
                mend=f"If it is the logarithm of one, state the scale log-ratio, or report exp({request.name}).",
            )
        self._seek("mass", interval, self._plain, details=True)
        self._seek("mean", questions.mean(x), self._location)
        self._seek("sd", questions.sd(x), self._plain)
        self._seek("skewness", questions.skewness(x), Format(".2f", 2))
        if not self._seek("medians", questions.medians(x), self._location):
            self._seek("median", questions.median(x), self._location)
        if self._seek("modes", questions.modes(x), self._peak):
            self._seek("peaks", questions.modes(x), self._plain, details=True)
        if "not settled within the limit" in self.missing.get("modes", ""):  # the region starts with the same search
            self.missing["hpd"] = self.missing["modes"]
        elif self._seek("hpd", questions.hpd(x, level), self._location):
            self._seek("pieces", questions.hpd(x, level), self._plain, details=True)
        if "modes" in self.missing and "hpd" in self.found:  # the highest peak needs no tails, as the region does not
            self._seek("mode", questions.mode(x), self._peak)
        self.marks = [self._mark("null", request.null)] if request.null is not None else []
        self.marks += [self._mark("threshold", term) for term in request.thresholds]
        self.chances = [chance for meaning, event in self._events() if (chance := self._chance(meaning, event))]

    @property
    def _working(self) -> int:
        return self.digits + _SPARE_DIGITS

    def _resolution(self, interval: Term) -> tuple[int, int]:
        """The significant digits and the decimal places that tell the ends of the interval apart."""

        def apart(ends: Tree) -> bool:
            low, high = map(arb, ends)
            return ends[0] == ends[1] or (high - low).rel_accuracy_bits() > 8 or low.str(60) == high.str(60)

        digits = self.request.digits
        ends = self.numbers.find(_ask(interval), digits + _SPARE_DIGITS, apart).value
        with working_precision(bits_for(2 * _MOST_EXTRA_DIGITS)):
            low, high = map(arb, ends)
            if not high > low:
                return digits, digits
            width, size = (float(value.log_base(10)) for value in (high - low, abs(low).max(abs(high))))
        whole = math.floor(size) + 1 if size < _MOST_WHOLE_DIGITS else 0
        extra = min(max(0, math.floor(size - width)), _MOST_EXTRA_DIGITS)
        return max(digits + extra, whole), digits - math.floor(width)

    def _location(self, value: Enclosed) -> str | None:
        """A ball about zero has no significant digits, but it does round to a fixed number of places."""
        return self._fixed(value) if isinstance(value, arb) and value.contains(0) else rounded(value, self.digits)

    def _peak(self, value: Enclosed) -> str | None:
        """A far peak moves a mode off zero by some 1e-1000, which reads better as 0.0000."""
        if isinstance(value, arb) and abs(value) < arb(10) ** -(self._places + _NEGLIGIBLE):
            return self._fixed(value)
        return self._location(value)

    def _fixed(self, value: arb) -> str | None:
        places = to_places(value, max(0, self._places))
        return None if places is None else fixed(places)

    def _plain(self, value: Enclosed) -> str | None:
        return rounded(value, self.request.digits)

    def _seek(
        self, name: str, question: Term, numeral: Callable[[Enclosed], str | None], details: bool = False
    ) -> Shown | None:
        try:
            self.found[name] = self.numbers.show(_ask(question), self._working, numeral, details)
        except DeriveError as error:
            self.missing[name] = error.cause
        return self.found.get(name)

    def _mark(self, kind: str, term: Term) -> Mark:
        value = self.numbers.find(_ask(term), 20, lambda _: True).value
        if not math.isfinite(position := near(value)):
            raise InputError(f"the {kind} must be a finite number")
        text = printing.code(term)
        return Mark(kind, text if "/" not in text or isinstance(value, arb) else _decimal(value, text), position)

    def _events(self) -> Iterator[tuple[str, tuple[str, Term, Mark]]]:
        """Benefit and harm exclude the null, and a threshold is reached when it is met."""
        request, null = self.request, self.marks[0] if self.request.null is not None else None
        good, bad = (">", "<") if request.benefit == "above" else ("<", ">")
        thresholds = list(zip(request.thresholds, self.marks[null is not None :], strict=True))
        named = request.benefit is not None
        way = 1 if good == ">" else -1
        harmful = [(term, mark) for term, mark in thresholds if null and way * (mark.near - null.near) < 0]
        if null and request.null is not None:
            yield "Benefit" * named, (good, request.null, null)
        for term, mark in thresholds:
            if all(term is not other for other, _ in harmful):
                yield "Important benefit" * named, (good + "=", term, mark)
        if null and request.null is not None:
            yield "No effect" * named, ("==", request.null, null)
            yield "Harm" * named, (bad, request.null, null)
        for term, mark in harmful:
            yield "Important harm" * named, (bad + "=", term, mark)

    def _chance(self, meaning: str, event: tuple[str, Term, Mark]) -> Chance | None:
        sign, bound, mark = event
        text = f"P({self.request.name} {printing.text.word(sign)} {mark.text})"
        shown = self._seek(text, questions.P(Call(sign, self.request.effect, bound)), self._plain)
        self.found.pop(text, None)
        return None if shown is None or (sign == "==" and shown.text == "0") else Chance(meaning, text, shown)

    def probability(self, event: Term) -> str | None:
        with suppress(NotEstablished):
            return str(self.numbers.show(_ask(questions.P(event)), self._working, self._plain).text)
        return None

    def region_on_log_scale(self) -> Tree:
        """The HPD region of the effect's logarithm, mapped back to the effect; None if there is none."""

        def mapped_back(value: Enclosed) -> str | None:
            if isinstance(value, str):
                return "0" if value == "-inf" else value
            with working_precision(bits_for(self._working + 20)):
                return rounded(arb(value).exp(), self.digits)

        with suppress(DeriveError):
            region = questions.hpd(log(self.request.effect), self.request.level)
            return self.numbers.show(_ask(region), self._working, mapped_back).text
        return None

    def positions(self, *names: str) -> list[float]:
        """The finite numbers among those named, as doubles."""
        return [x for name in names if name in self.found for x in flattened(self.found[name].near) if math.isfinite(x)]

    @property
    def median(self) -> Shown | None:
        """The least median."""
        if both := self.found.get("medians"):
            return both._replace(text=both.text[0], near=both.near[0])
        return self.found.get("median")


def _decimal(value: Enclosed, fraction: str) -> str:
    """0.5 is kept as a fraction by the printer, but a threshold reads better as it was typed."""
    short, long = map(partial(rounded, value), (15, 20))
    return short if short and short == long else fraction


def _ask(term: Term) -> Ask:
    return Ask(term, printing.code(term))
