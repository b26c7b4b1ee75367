"""The steps as a reader gets them: checked, with special functions defined, and without what was shown just before."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.engine.trials import distribution_of
from derive.rules.samples import family_of
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import is_numeric, shown_parts
from derive.rules.textbook.page import listing
from derive.symbolic.cancellation import significant
from derive.terms import printing
from derive.terms.arithmetic import elementary, is_call, rational
from derive.terms.core import Call, Constant, Number, Symbol, Term, walk
from derive.terms.functions import NOTATIONS
from derive.terms.notation import Law
from verify import Tree

if TYPE_CHECKING:
    from derive.engine.result import Result

_SLACK = 16  # characters by which the steps' spelling may be the longer
_DIGITS = 30
Earlier = set[str]  # the shared steps that one model's questions have shown so far
_SPECIAL = {name: (each.letters, each.noun) for name, each in NOTATIONS.items() if each.noun}


def steps_to_show(result: Result, earlier: Earlier | None, printer: printing.Code) -> list[Step]:
    """They stop before one that could not be checked. Raises `Disagreement` if one is false."""
    earlier = set() if earlier is None else earlier
    steps = list(_abridged(list(result.steps[: min(result.unchecked_steps, default=None)]), earlier))
    return [_defining(step, earlier) for step in steps] if isinstance(printer, printing.Latex) else steps


def headline_form(result: Result) -> Tree:
    """The closed form as the last steps spell it. Steps may be unchecked, so it must have the closed form's value."""
    if (closed := result.derivation.closed) is None:  # without reading the steps, which may not be written yet
        return None
    steps = result.steps
    if isinstance(closed, Term):
        return _as_spelt(closed, steps[-1]) if steps else closed
    if len(closed) <= len(steps) and all(isinstance(end, Term) for end in closed):
        return list(map(_as_spelt, closed, steps[-len(closed) :]))
    return closed


def _as_spelt(closed: Term, step: Step) -> Term:
    exact = [side for sign, side in step.links if sign != "≈"]
    if not exact or not all(isinstance(part, Number | Call | Constant | Law) for part in shown_parts(exact[-1])):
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


def _defining(step: Step, earlier: Earlier) -> Step:
    """Plain text calls these functions by their names in the model language, but mathematics has only a letter."""
    names = dict.fromkeys(part.name for part in shown_parts(*step.sides) if isinstance(part, Call))
    if not (new := [name for name in names if name in _SPECIAL and name not in earlier]):
        return step
    earlier.update(new)
    calls: list[Term] = [Call(name, *map(Symbol, _SPECIAL[name][0])) for name in new]
    words = listing([f"{{}} is {_SPECIAL[name][1]}" for name in new])
    return replace(step, sentence=step.sentence.then(Phrase(words + ".", tuple(calls))))
