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

if TYPE_CHECKING:
    from derive.engine.result import Result

Earlier = set[str]  # the shared steps that one model's questions have shown so far
_SPECIAL = {
    "Phi": ("z", "the standard normal distribution function"),
    "phi": ("z", "the standard normal density"),
    "Phi_inv": ("p", "the standard normal quantile function"),
    "beta": ("ab", "the beta function"),
    "betainc": ("abx", "the regularised incomplete beta function"),
    "betainc_upper": ("abx", "the upper regularised incomplete beta function"),
    "gammainc": ("ax", "the regularised lower incomplete gamma function"),
    "gammainc_upper": ("ax", "the regularised upper incomplete gamma function"),
    "digamma": ("z", "the digamma function"),
    "polygamma": ("nz", "a derivative of the digamma function"),
    "lambertw": ("z", "Lambert's function"),
    "lambertw_lower": ("z", "the lower branch of Lambert's function"),
    "expit": ("z", "the inverse of the logit"),
}


def steps_to_show(result: Result, earlier: Earlier | None, printer: printing.Code) -> list[Step]:
    """Raises `Disagreement` if a step is false."""
    result.check_steps()
    earlier = set() if earlier is None else earlier
    steps = list(_abridged(list(result.steps), earlier))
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
