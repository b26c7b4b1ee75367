"""The numbers of a report. One that has no answer is left out, and the reason is kept."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from flint import arb

from derive.engine.numerals import Format
from derive.engine.session import near, rounded
from derive.errors import DeriveError, InputError, NotEstablished
from derive.reports.findings import Findings, as_ask
from derive.reports.numbers import Numbers, Shown
from derive.reports.request import Request
from derive.terms import printing, questions
from derive.terms.core import Call, Term
from derive.terms.functions import log
from verify import Enclosed, Tree, bits_for, flattened, working_precision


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


class Summary(Findings):
    def __init__(self, numbers: Numbers, request: Request) -> None:
        if numbers.symbolic:
            raise InputError("a model with free symbols has no numbers to report", mend="Give each symbol a value.")
        super().__init__(numbers, request, request.effect)
        x, level, interval = request.effect, request.level, self.interval
        if request.scale == "ratio" and self.found["interval"].near[0] < 0:
            raise InputError(
                f"{request.name} takes negative values, so it is not a ratio",
                mend=f"If it is the logarithm of one, state the scale log-ratio, or report exp({request.name}).",
            )
        self.seek("mass", interval, self.plain, details=True)
        self.seek("mean", questions.mean(x), self.location)
        self.seek("sd", questions.sd(x), self.plain)
        self.seek("skewness", questions.skewness(x), Format(".2f", 2))
        if not self.seek("medians", questions.medians(x), self.location):
            self.seek("median", questions.median(x), self.location)
        if self.seek("modes", questions.modes(x), self.peak):
            self.seek("peaks", questions.modes(x), self.plain, details=True)
        if "not settled within the limit" in self.missing.get("modes", ""):  # the region starts with the same search
            self.missing["hpd"] = self.missing["modes"]
        elif self.seek("hpd", questions.hpd(x, level), self.location):
            self.seek("pieces", questions.hpd(x, level), self.plain, details=True)
        if "modes" in self.missing and "hpd" in self.found:  # the highest peak needs no tails, as the region does not
            self.seek("mode", questions.mode(x), self.peak)
        self.marks = [self._mark("null", request.null)] if request.null is not None else []
        self.marks += [self._mark("threshold", term) for term in request.thresholds]
        self.chances = [chance for meaning, event in self._events() if (chance := self._chance(meaning, event))]

    def _mark(self, kind: str, term: Term) -> Mark:
        value = self.numbers.find(as_ask(term), 20, lambda _: True).value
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
        shown = self.seek(text, questions.P(Call(sign, self.request.effect, bound)), self.plain)
        self.found.pop(text, None)
        return None if shown is None or (sign == "==" and shown.text == "0") else Chance(meaning, text, shown)

    def probability(self, event: Term) -> str | None:
        with suppress(NotEstablished):
            return str(self.numbers.show(as_ask(questions.P(event)), self.working, self.plain).text)
        return None

    def region_on_log_scale(self) -> Tree:
        """The HPD region of the effect's logarithm, mapped back to the effect; None if there is none."""

        def mapped_back(value: Enclosed) -> str | None:
            if isinstance(value, str):
                return "0" if value == "-inf" else value
            with working_precision(bits_for(self.working + 20)):
                return rounded(arb(value).exp(), self.digits)

        with suppress(DeriveError):
            region = questions.hpd(log(self.request.effect), self.request.level)
            return self.numbers.show(as_ask(region), self.working, mapped_back).text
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
