"""The questions of the model language. Each is conditional on every observation."""

from collections.abc import Callable

from derive.errors import InputError
from derive.terms.core import Question, Term, Value


def P(event: Term) -> Question:
    if not (isinstance(event, Term) and event.is_event):
        raise InputError("P needs an event", mend="Write, for example, P(x > 0) or P(k == 2).")
    return Question("P", event)


def mean(x: Value) -> Question:
    return Question("mean", x)


def var(x: Value) -> Question:
    return Question("var", x)


def sd(x: Value) -> Question:
    return Question("sd", x)


def skewness(x: Value) -> Question:
    return Question("skewness", x)


def pdf(x: Value, at: Value) -> Question:
    """The density or, if x has only atoms, the mass."""
    return Question("pdf", x, at)


def evidence() -> Question:
    """The probability or density of all that was observed."""
    return Question("evidence")


def quantile(x: Value, p: Value) -> Question:
    """inf{c: P(x ≤ c) ≥ p}."""
    return Question("quantile", x, p)


def median(x: Value) -> Question:
    return Question("median", x)


def medians(x: Value) -> Question:
    """The least and the greatest m with P(x ≤ m) ≥ 1/2 and P(x ≥ m) ≥ 1/2."""
    return Question("medians", x)


def interval(x: Value, level: Value) -> Question:
    """The equal-tail interval."""
    return Question("interval", x, level)


def hpd(x: Value, level: Value) -> Question:
    """The highest-density region, on x's own scale."""
    return Question("hpd", x, level)


def mode(x: Value) -> Question:
    """The highest peak; of several, the leftmost."""
    return Question("mode", x)


def modes(x: Value) -> Question:
    """Every local peak, from left to right."""
    return Question("modes", x)


_ALL: list[Callable[..., Question]] = [
    *(mean, var, sd, skewness, P, pdf, evidence),
    *(quantile, median, medians, interval, hpd, mode, modes),
]
QUESTIONS = {question.__name__: question for question in _ALL}
