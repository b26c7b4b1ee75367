"""How a derivation ends: in its closed form, in a computed number, or in no finite value."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from derive.errors import InputError
from derive.rules.steps import Derivation, Phrase, Step
from derive.rules.textbook import calculus
from derive.rules.textbook.figures import as_typed, is_brief, is_numeric, short, shown_parts
from derive.rules.textbook.probabilities import INCOMPLETE
from derive.rules.textbook.quantiles import EQUAL_TAILS
from derive.terms import printing
from derive.terms.arithmetic import (
    folded,
    is_call,
    rational,
)
from derive.terms.arrays import Integral
from derive.terms.core import (
    INFINITY,
    Conditional,
    Named,
    Number,
    Question,
    Term,
    exact_decimal,
    walk,
)
from derive.terms.functions import Phi
from derive.terms.notation import Figure, Given, Label, Mean, Over, Rounded, figure
from verify import flattened

_LONGEST_APPENDED = 40  # characters of a closed form that is put at the end of the last step
_LONGEST_CHAIN = 150
_SHORTER = 0.85  # the share of a side's length below which another spelling is worth adding


def not_finite(term: Term, value: object, attempt: Derivation) -> Derivation:
    """For a number, the rules take every mean to exist. If the verifier proves otherwise, their steps are void."""
    if isinstance(value, list):
        return Derivation(None, attempt.steps)
    sentence = "The value is unbounded: a tail falls no faster than 1/x, or a range or a density has no upper bound."
    if value == "undefined":
        sentence = "The value does not exist: it would set one infinite quantity against another, or divide by zero."
    term = _unconditional(term)
    places = [i for i, step in enumerate(attempt.steps) if step.rule == calculus.UNBOUNDED]
    if places and type(term) is Question:  # the integral that fails has been written out
        sentence = "So it is infinite." if value != "undefined" else "So it does not exist."
    shown = (
        Label(term, "{}", INFINITY if value == "inf" else -INFINITY)
        if value in ("inf", "-inf")
        else Label(term, str(value))
    )
    left = Given(term, last.conditions) if places and isinstance(last := attempt.steps[places[0]].left, Given) else term
    if not places and isinstance(term, Question):
        own = (step.left for step in attempt.steps if _answers(step, term))
        left = next((Given(term, each.conditions) for each in own if isinstance(each, Given) and each.conditions), left)
    # A covariance that was found before it took the same mean to exist.
    opening = [step for step in attempt.steps[: places[0] + 1] if not _finds_a_covariance(step)] if places else []
    return Derivation(None, (*opening, Step("Divergence", Phrase(sentence), left, shown)))


def _finds_a_covariance(step: Step) -> bool:
    return isinstance(step.left, Given) and isinstance(asked := step.left.subject, Question) and asked.name == "cov"


def withdrawn(term: Term) -> Derivation:
    """In place of one whose closed form could not be held against the verifier."""
    term = _unconditional(term)
    sentence = "The closed form that was found cancels too badly to be checked, so the value is computed numerically."
    return Derivation(None, (Step("Numerical value", Phrase(sentence), term, term),))


def concluded(found: Derivation, exact: Any, rounded: str | None, asked: Term) -> Derivation:
    """For a number. `exact` is its value if the verifier has found it to be rational, and `rounded` is its decimal."""
    if found.closed is not None and found.steps:
        return replace(found, steps=(*found.steps[:-1], _with_its_decimal(found.steps[-1], rounded, asked)))
    if found.closed is not None:
        return found
    words = "No closed form was found, so the value is computed numerically."
    if exact is not None:
        words = f"Exact arithmetic gives {', '.join('{}' for _ in flattened(exact))}."
    *steps, last = found.steps
    if exact is None and last.rule == EQUAL_TAILS:  # its quantile is a table's entry
        return found
    last = replace(
        last, sentence=last.sentence.then(Phrase(words, tuple(flattened(exact)) if exact is not None else ()))
    )
    return replace(found, closed=exact, steps=(*steps, _with_its_decimal(last, rounded, asked)))


def _with_its_decimal(last: Step, rounded: str | None, asked: Term) -> Step:
    """If it ends in a sum or an integral."""
    if rounded and _answers(last, asked) and not is_rounded(last.sides[-1]):
        if any(isinstance(part, Integral | Mean | Over) for part in walk(last.sides[-1])):
            with suppress(InputError):  # an answer may be smaller than any number that can be typed
                value = Label(last.left, "{}", Rounded(Number(exact_decimal(rounded)), rounded))
                return replace(last, further=(*last.further, ("≈", value)))
    return last


def ending_in(steps: list[Step], closed: Any) -> tuple[Step, ...]:
    """The last chain goes on to the closed form, if that is short and is not there already."""
    *before, last = steps
    if not isinstance(closed, Term) or last.relation != "=" or not isinstance(last.left, Given):
        return tuple(steps)
    end, text = last.sides[-1], printing.text(closed)
    is_a_long_fraction = isinstance(closed, Number) and closed.value.q > 1 and not is_brief(closed)
    if is_rounded(*last.sides):
        return tuple(steps)
    if not isinstance(last.left.subject, Question) or any(part.asks for part in last.left.subject.parts):
        return tuple(steps)
    if is_a_long_fraction and any(isinstance(part, Mean) for part in walk(end)):
        return (*before, replace(last, further=(*last.further, ("≈", short(closed)))))
    if isinstance(end, Number) or is_call(closed, "Phi", *INCOMPLETE) or _is_other_tail(closed, end):
        return tuple(steps)
    if len(text) > _LONGEST_APPENDED or len(text) >= len(printing.text(end)) * (0.7 if is_numeric(end) else 1):
        return tuple(steps)
    if len(last.formula()) + len(text) > _LONGEST_CHAIN or text in map(printing.text, last.sides):
        return tuple(steps)
    return (*before, replace(last, further=(*last.further, ("=", closed))))


def agreeing(found: Derivation, asked: Term) -> Derivation:
    """The last chain passes through the closed form, if that is the shorter. If not, the headline follows the chain."""
    closed = found.closed
    if not found.steps or not isinstance(closed, Term) or not is_numeric(closed):
        return found
    *before, last = found.steps
    if isinstance(closed, Number):
        return replace(found, steps=(*before, _through(last, closed))) if _answers(last, asked) else found
    exact = list(takewhile(lambda link: link[0] == "=", last.links))
    if not exact or not _answers(last, asked) or not is_numeric(end := exact[-1][1]):
        return found
    text, shown = printing.text(closed), list(shown_parts(end))
    if any(isinstance(part, Named) for part in shown):  # the numbers have yet to be put in
        return found
    if not is_call(closed, "Phi") and _is_other_tail(closed, end):
        return found
    if is_call(closed, "Phi"):  # a table is entered at a positive decimal
        if not isinstance(z := closed.parts[0], Number) or z.value < 0:
            return found
        text = printing.text(closed := Phi(figure(z.value)))
    if is_call(end, "sqrt") and isinstance(end.parts[0], Figure):  # the root of a variance, as it was found
        return found
    if any(is_call(part, "sqrt") and rational(part) is not None for part in shown):  # as √9
        text = printing.text(closed := folded(end, figure))
    elif len(text) > min(_SHORTER * len(printing.text(end)), _LONGEST_APPENDED):
        return found
    if text in map(printing.text, last.sides):
        return found
    if len(last.formula()) + len(text) > _LONGEST_CHAIN:
        return found
    is_halfway = bool(exact[1:]) and is_numeric(exact[-2][1]) and is_call(end, "*")  # as (4/3) π is
    further = (*exact[1 : len(exact) - is_halfway], ("=", closed), *last.links[len(exact) :])
    return replace(found, steps=(*before, replace(last, further=further)))


def _through(step: Step, exact: Number) -> Step:
    """A chain that rounds only at its end shows a brief value exactly, and a fraction keeps its decimal."""
    *before, (_, end) = step.links
    if not (before and before[-1][0] == "=" and isinstance(end, Rounded) and is_brief(exact)):
        return step
    shown = figure(exact.value)
    return replace(step, further=(*before[1:], ("=", shown), *[("≈", end)] * ("/" in printing.text(shown))))


def _is_other_tail(closed: Term, end: Term) -> bool:
    """Whether both look up tails as often, so that one only respells the other."""
    ours, theirs = (sum(is_call(part, "Phi", *INCOMPLETE) for part in shown_parts(term)) for term in (closed, end))
    return 0 < ours == theirs


def is_rounded(*terms: Term) -> bool:
    return any(isinstance(part, Rounded) for part in shown_parts(*terms))


def _answers(step: Step, asked: Term) -> bool:
    """Whether its left side is the question."""
    question = printing.text(as_typed(_unconditional(asked)))
    return isinstance(step.left, Given) and printing.text(step.left.subject) == question


def _unconditional(term: Term) -> Term:
    return term.question if isinstance(term, Conditional) else term
