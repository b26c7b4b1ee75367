"""Names, densities and lists of numbers, as the steps show them."""

from collections.abc import Iterable, Sequence

from flint import fmpq

from derive.rules.steps import Phrase
from derive.rules.textbook.figures import short
from derive.rules.textbook.page import Page, listing, say
from derive.rules.tied.forms import ONE
from derive.rules.tied.grouping import stem_of
from derive.terms.arrays import Array, Indexed, Matrix
from derive.terms.core import Call, Number, Symbol, Term, Variable, walk
from derive.terms.lettering import shown_name
from derive.terms.notation import Label, Rounded

_MOST_NAMED = 3
MOST_LISTED = 8
_LARGEST_DENOMINATOR = 12


def names(subjects: Iterable[Term]) -> list[Term]:
    """A plate goes by its stem, and so do the elements of a vector if there are many."""
    own = [each for each in subjects if isinstance(each, Indexed | Variable)]
    is_many = len(own) > _MOST_NAMED
    spelt = (each.name[:-1] if isinstance(each, Indexed) and each.index else shown_name(each) for each in own)
    return list(map(Symbol, dict.fromkeys(stem_of(name) if is_many else name for name in spelt)))


def slots(terms: Sequence[object]) -> str:
    return ", ".join(["{}"] * len(terms))


def in_words(terms: Sequence[Term]) -> Phrase:
    return say(listing(["{}"] * len(terms)), *terms)


def joined(*phrases: Phrase | str) -> Phrase:
    """With nothing put between them."""
    own = [Phrase(each) if isinstance(each, str) else each for each in phrases]
    return Phrase("".join(each.words for each in own), tuple(piece for each in own for piece in each.pieces))


def density_of(page: Page, meaning: Term, subjects: Sequence[Term], conditions: Sequence[Term] = ()) -> Label:
    """As in p(μ, τ | y)."""
    letter = "f" if "p" in page.model.names else "p"
    template = f"{letter}({slots(subjects)}" + f" | {slots(conditions)}" * bool(conditions) + ")"
    return Label(meaning, template, *subjects, *conditions)


def listed(terms: Sequence[Term], meaning: Term = ONE) -> Label:
    return Label(meaning, f"({slots(terms)})", *terms)


def decimal(value: fmpq) -> Term:
    """A statistic reads better rounded than as a fraction such as 406/225."""
    return short(Number(value), always=value.q > _LARGEST_DENOMINATOR)


def figures(values: Sequence[fmpq]) -> Label:
    if len(values) == 1:
        return Label(Array("", "", values), "{}", decimal(values[0]))
    return listed(list(map(decimal, values)), Array("", "", values))


def table(rows: Sequence[Sequence[fmpq]]) -> Label:
    """A matrix, as the model language spells it."""
    if len(rows) == 1:
        return figures(rows[0])
    template = "[" + ", ".join(f"[{slots(row)}]" for row in rows) + "]"
    meaning = Matrix("", [(1, list(map(Number, row))) for row in rows])
    return Label(meaning, template, *(decimal(value) for row in rows for value in row))


def equation(name: Term, formula: Term | None, value: Term) -> Phrase:
    """name = formula = value, with ≈ if the value is rounded. The audit holds the formula against the value."""
    left = name if formula is None else Label(formula, "{}", Call("==", name, formula))
    shown = value.shown if isinstance(value, Label) else (value,)
    is_rounded = any(isinstance(part, Rounded) for part in walk(*shown))
    return say("{}", Call("≈" if is_rounded else "==", left, value))
