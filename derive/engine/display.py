"""The steps as a reader gets them: checked, with special functions defined, and without what was shown just before."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import shown_parts
from derive.rules.textbook.page import listing
from derive.terms import printing
from derive.terms.core import Call, Symbol, Term
from derive.terms.functions import NOTATIONS

if TYPE_CHECKING:
    from derive.engine.result import Result

Earlier = set[str]  # the shared steps that one model's questions have shown so far
_SPECIAL = {name: (each.letters, each.noun) for name, each in NOTATIONS.items() if each.noun}


def steps_to_show(result: Result, earlier: Earlier | None, printer: printing.Code) -> list[Step]:
    """They stop before one that could not be checked. Raises `Disagreement` if one is false."""
    earlier = set() if earlier is None else earlier
    steps = list(_abridged(list(result.steps[: min(result.unchecked_steps, default=None)]), earlier))
    return [_defining(step, earlier) for step in steps] if isinstance(printer, printing.Latex) else steps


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
