"""What the user states about an effect. Nothing here is guessed from the model."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from derive.engine.session import rounded
from derive.errors import InputError
from derive.families.family import Distribution
from derive.language.expressions import Reader
from derive.language.model import Model
from derive.language.tokens import Source
from derive.terms import printing
from derive.terms.core import Named, Number, Term, Value, Variable, as_term
from derive.terms.vectors import stem_and_index

MOST_DIGITS, MOST_THRESHOLDS, LONGEST_LABEL = 30, 6, 200
_NULLS = {"difference": 0, "ratio": 1, "log-ratio": 0}


@dataclass(frozen=True)
class Request:
    """`name` is the effect as a formula. `benefit` is the side of the null, "below" or "above", that is good.

    `joint` is a second quantity, to be shown together with the effect.
    """

    effect: Term
    name: str
    benefit: str | None
    null: Term | None
    thresholds: tuple[Term, ...]
    level: fmpq
    scale: str | None
    label: str | None
    unit: str | None
    digits: int
    joint: Term | None = None

    @property
    def percent(self) -> str:
        return f"{rounded(100 * self.level, MOST_DIGITS)}%"

    @property
    def caption(self) -> str:
        """As in `Change in blood pressure (mmHg)`."""
        return (self.label or self.name) + (f" ({self.unit})" if self.unit else "")


def request(
    model: Model,
    effect: str | Term,
    *,
    benefit: str | None = None,
    null: str | Value | None = None,
    threshold: str | Value | Iterable[str | Value] | None = None,
    level: str | Value = 0.95,
    scale: str | None = None,
    label: str | None = None,
    unit: str | None = None,
    digits: int = 4,
    joint: str | Term | None = None,
) -> Request:
    term = _quantity(effect, model, "the effect")
    second = None if joint is None else _quantity(joint, model, "the second quantity")
    if second is not None and printing.code(second) == printing.code(term):
        raise InputError("the second quantity must differ from the effect")
    if benefit not in (None, "below", "above"):
        raise InputError(f"benefit must be below or above, not {benefit!r}")
    if not isinstance(digits, int) or not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"a report's digits must be a whole number from 1 to {MOST_DIGITS}, not {digits!r}")
    fraction = _constant(level, model, "the level")
    if not (isinstance(fraction, Number) and 0 < fraction.value < 1):
        raise InputError("the level must be a plain number above 0 and below 1", mend="Write 0.95, or 95%.")
    given = [] if threshold is None else [threshold] if isinstance(threshold, str) else threshold
    thresholds = list(given) if isinstance(given, Iterable) else [given]
    if len(thresholds) > MOST_THRESHOLDS:
        raise InputError(f"a report takes at most {MOST_THRESHOLDS} thresholds")
    null = _NULLS.get(scale or "") if null is None else null
    return Request(
        term,
        name_of(term),
        benefit,
        None if null is None else _constant(null, model, "the null"),
        tuple(_constant(each, model, "the threshold") for each in thresholds),
        fraction.value,
        _words(scale, "scale"),
        _words(label, "label"),
        _words(unit, "unit"),
        digits,
        second,
    )


def name_of(term: Term) -> str:
    return (printing.text if isinstance(term, Named | Variable) else printing.code)(term)


def _quantity(given: str | Term, model: Model, what: str) -> Term:
    with _naming(what):
        term = expression(given, model)
    if not term.random or term.is_event:
        stems: dict[str, list[str]] = {}
        for variable, _, _ in model.declarations.values():
            stems.setdefault(stem_and_index(variable.name)[0], []).append(variable.name)
        variables = ", ".join(f"{names[0]} to {names[-1]}" if names[1:] else names[0] for names in stems.values())
        mend = f"The model's variables: {variables}." if variables else "Declare one, as in x ~ Normal(0, 1)."
        raise InputError(f"{what} must be a random variable, or a transform of some", mend=mend)
    return term


def expression(given: str | Value, model: Model) -> Term:
    """Text in the model's names, or a value from Python."""
    if not isinstance(given, str):
        return as_term(given)
    return as_term(_read(given, model))


def law(text: str, model: Model) -> Distribution:
    with _naming("the prior"):
        if not isinstance(found := _read(text, model), Distribution):
            raise InputError("a distribution is needed", mend="Write, for example, Beta(2, 8).")
    return found


def _read(text: str, model: Model) -> Any:
    reader = Reader(Source(text), model.names, model.given)
    value = reader.expression()
    if reader.index < len(reader.tokens) - 1:
        raise reader.unexpected("the end of the expression")
    return value


@contextmanager
def _naming(what: str) -> Iterator[None]:
    """An option has no line of its own, so its error names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error.cause}", mend=error.mend) from None


def _constant(given: str | Value, model: Model, what: str) -> Term:
    with _naming(what):
        term = expression(given, model)
    if term.random or term.is_event or term.is_list or term.is_law:
        raise InputError(f"{what} must be a number")
    return term


def _words(text: str | None, what: str) -> str | None:
    """One line of printable text."""
    if text is None:
        return None
    if len(text := str(text)) > LONGEST_LABEL:
        raise InputError(f"the {what} has more than {LONGEST_LABEL} characters, which is the limit")
    return " ".join("".join(each if each.isprintable() else " " for each in text).split()) or None
