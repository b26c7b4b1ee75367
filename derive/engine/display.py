"""The steps as a reader gets them: checked, with special functions defined, and without what was shown just before."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.engine.trials import distribution_of
from derive.rules.samples import family_of
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import is_numeric, shown_parts
from derive.rules.textbook.page import listing
from derive.rules.textbook.probabilities import INCOMPLETE
from derive.symbolic.cancellation import significant
from derive.terms import printing
from derive.terms.arithmetic import elementary, is_call, rational
from derive.terms.core import Call, Constant, Number, Symbol, Term, walk
from derive.terms.functions import NOTATIONS
from derive.terms.notation import Law, Rounded
from verify import Tree

if TYPE_CHECKING:
    from derive.engine.result import Result

_SLACK = 16  # characters by which the steps' spelling may be the longer
_DIGITS = 30
_LONGEST_DENOMINATOR, _LONGEST_FORM = 999, 80
Earlier = set[str]  # the shared steps that one model's questions have shown so far
_SPECIAL = {name: (each.letters, each.noun) for name, each in NOTATIONS.items() if each.noun}
_INCOMPLETE = *INCOMPLETE, "betainc_upper"


def steps_to_show(result: Result, earlier: Earlier | None, printer: printing.Code) -> list[Step]:
    """They stop before one that could not be checked. Raises `Disagreement` if one is false."""
    earlier = set() if earlier is None else earlier
    steps = list(_abridged(list(result.steps[: min(result.unchecked_steps, default=None)]), earlier))
    needed = _SPECIAL if isinstance(printer, printing.Latex) else _INCOMPLETE
    return [_defining(step, needed, earlier) for step in steps]


def headline_form(result: Result) -> Tree:
    """The closed form as the last steps spell it. Steps may be unchecked, so it must have the closed form's value.

    None if there is none, or none that a reader of the steps would know.
    """
    if (closed := result.derivation.closed) is None:  # without reading the steps, which may not be written yet
        return None
    steps = result.steps
    if isinstance(closed, Term) and steps and result.value is not None and _is_foreign(closed, steps):
        return _as_worked(closed, steps[-1])
    if isinstance(closed, Term):
        return _as_spelt(closed, steps[-1]) if steps else closed
    if len(closed) <= len(steps) and all(isinstance(end, Term) for end in closed):
        return list(map(_as_spelt, closed, steps[-len(closed) :]))
    return closed


def _is_foreign(closed: Term, steps: Sequence[Step]) -> bool:
    """Whether steps that end in a decimal never come to it, though it is a long form or a special function."""
    shown = list(shown_parts(*steps[-1].sides))
    if not any(isinstance(part, Rounded) for part in shown):
        return False
    if isinstance(closed, Number):
        is_long = closed.value.q > _LONGEST_DENOMINATOR and "/" in printing.text(closed)
        return is_long and not any(rational(side) == closed.value and side.size <= 3 for side in steps[-1].sides)
    if any(is_call(part, *_INCOMPLETE) for part in walk(closed)):
        return not any(is_call(part, *_INCOMPLETE) for part in shown)
    entries = [part.parts[0] for part in walk(closed) if is_call(part, "Phi")]  # a table is entered at a decimal
    is_dense = len(text := printing.text(closed)) > _LONGEST_FORM or any(is_call(p, "sqrt") for p in walk(*entries))
    return is_dense and text not in map(printing.text, steps[-1].sides)


def _as_worked(closed: Term, step: Step) -> Term | None:
    """The last exact side, if it is short and in numbers alone."""
    for side in [side for sign, side in step.links if sign == "="][-1:]:
        if _is_in_numbers(side) and len(printing.text(side)) <= _SLACK and _are_equal(closed, side):
            return side
    return None


def _is_in_numbers(side: Term) -> bool:
    return all(isinstance(part, Number | Call | Constant | Law) for part in shown_parts(side))


def _as_spelt(closed: Term, step: Step) -> Term:
    exact = [side for sign, side in step.links if sign != "≈"]
    if not exact or not _is_in_numbers(exact[-1]):
        return closed
    end = exact[-1]
    if isinstance(closed, Number):
        is_a_fraction = is_call(end, "/") and all(isinstance(part, Number) for part in end.parts)
        is_reduced = is_a_fraction and rational(end.parts[1]) == closed.value.q
        return end if is_reduced and rational(end) == closed.value else closed
    if len(printing.text(end)) > len(printing.text(closed)) + _SLACK or not is_numeric(closed):
        return closed
    if isinstance(closed, Law) and isinstance(end, Law) and closed.name == end.name:
        (_, ours), (_, theirs) = (family_of(distribution_of(law)) for law in (closed, end))
        return end if ours and len(ours) == len(theirs) and all(map(_are_equal, ours, theirs)) else closed
    return end if _are_equal(closed, end) else closed


def _are_equal(first: Term, second: Term) -> bool:
    if any(isinstance(part, Law) for part in walk(first, second)):
        return False
    a, b = (significant(elementary(term), _DIGITS + 5, 2 * _DIGITS) for term in (first, second))
    return bool(abs(a - b) * 10**_DIGITS <= abs(a))


def _abridged(steps: list[Step], earlier: Earlier) -> Iterator[Step]:
    """Of an opening that has been shown, only the laws that it found are stated again."""
    keys = [str(step.to_dict()) for step in steps]
    repeated = len(list(takewhile(lambda pair: pair[0].shared and pair[1] in earlier, zip(steps, keys, strict=True))))
    earlier.update(key for step, key in zip(steps, keys, strict=True) if step.shared)
    while repeated and steps[repeated - 1].relation != "~":
        repeated -= 1
    for step in steps[:repeated]:
        if step.relation == "~":
            yield replace(step, rule="As found above", sentence=Phrase(""), right=step.sides[-1], further=())
    yield from steps[repeated:]


def _defining(step: Step, needed: Container[str], earlier: Earlier) -> Step:
    """Each function that is `needed` is defined where its letter first stands."""
    names = dict.fromkeys(part.name for part in shown_parts(*step.sides) if isinstance(part, Call))
    if not (new := [name for name in names if name in needed and name not in earlier]):
        return step
    earlier.update(new)
    calls: list[Term] = [Call(name, *map(Symbol, _SPECIAL[name][0])) for name in new]
    words = listing([f"{{}} is {_SPECIAL[name][1]}" for name in new])
    return replace(step, sentence=step.sentence.then(Phrase(f"As usual, {words}.", tuple(calls))))
