"""The steps of the general rules, made ready for a reader."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from derive.rules.steps import Phrase, Step, single_laws
from derive.terms import printing
from derive.terms.arithmetic import rebuilt
from derive.terms.core import Conditional, Question, Term, walk
from derive.terms.notation import Given, Item, Label, Mean

SUBSTITUTE, _RESULT = "Substitute", "Result"
_MOST_STEPS, _MOST_ALIKE = 10, 2
_LONGEST_SIDE = 100  # characters
_WITH_LAWS = printing.Code(laws=True)


def edited(steps: Sequence[Step], conditions: Sequence[Term]) -> list[Step]:
    """Each says what it is conditional on, two laws never share one notation, and a substitution is shown."""
    if len(steps) > _MOST_STEPS:
        steps = _without_repeats(steps)
    else:
        steps = [_substituted(step, steps[:i]) if step.rule == SUBSTITUTE else step for i, step in enumerate(steps)]
    steps = [_as_an_average(step, conditions) if step.rule == "Evidence" else step for step in steps]
    steps = _merged_ending(steps)
    ambiguous = single_laws([draw for step in steps for draw in step.draws]) is None

    def given(term: Term) -> Term:
        if isinstance(term, Given):
            return Given(term.subject, conditions)
        if not term.asks or isinstance(term, Conditional | Label):
            return term
        return Given(term, conditions) if isinstance(term, Question) else rebuilt(term, given)

    return [
        replace(
            step,
            left=given(step.left),
            right=given(step.right),
            further=tuple((sign, given(side)) for sign, side in step.further),
            spells_laws=ambiguous,
        )
        for step in steps
    ]


def _as_an_average(step: Step, data: Sequence[Term]) -> Step:
    """p(y) = E[p(y | θ)], before this model's own likelihood is put in."""
    unknowns = list({printing.code(draw.x): draw.x for draw in step.draws}.values())
    if not data or not unknowns:
        return step
    letter = "f" if "p" in map(printing.text, unknowns) else "p"
    seen, given = (", ".join(["{}"] * len(each)) for each in (data, unknowns))
    general = Label(step.right, f"E[{letter}({seen} | {given})]", *data, *unknowns)
    return replace(step, right=general, further=step.links)


def _merged_ending(steps: list[Step]) -> list[Step]:
    """A last step that only repeats the one before it is folded into that one."""
    if len(steps) < 2 or steps[-1].rule != _RESULT or steps[-2].relation != "=":
        return steps
    *earlier, before, last = steps
    if (
        isinstance(before.left, Mean)
        and not before.further
        and printing.text(before.right) == printing.text(last.right)
    ):
        if printing.text(before.left) != printing.text(Given(last.left)):
            return [*earlier, replace(before, left=last.left, right=before.left, further=before.links)]
        return [*earlier, replace(before, left=last.left)]
    if isinstance(before.left, Mean) and any((step.rule, step.relation) == ("Bayes' rule", "=") for step in earlier):
        return steps  # it is a mean under one part of a mixture, which only reads like the question
    if printing.text(before.left) == printing.text(last.left):
        further = [("=", last.right)] * (printing.text(last.right) not in map(printing.text, before.sides))
        return [*earlier, replace(before, further=(*before.further, *further))]
    return steps


def _without_repeats(steps: Sequence[Step]) -> list[Step]:
    """A rule that is applied to term after term is shown for the first few."""
    totals = Counter(step.rule for step in steps)
    seen: Counter[str] = Counter()
    kept = []
    for step in steps:
        seen[step.rule] += 1
        left = totals[step.rule] - seen[step.rule]
        if seen[step.rule] == _MOST_ALIKE and left > 1 and step.rule != SUBSTITUTE:
            step = replace(step, sentence=step.sentence.then(Phrase(f"The same is done {left} more times.")))
        if seen[step.rule] <= _MOST_ALIKE or totals[step.rule] == _MOST_ALIKE + 1 or step.rule == SUBSTITUTE:
            kept.append(step)
    return kept


def _substituted(last: Step, before: Sequence[Step]) -> Step:
    found = {_WITH_LAWS(step.left): step.right for step in before if isinstance(step.left, Mean | Question)}

    def put_in(term: Term) -> Term:
        if isinstance(term, Mean | Question) and (key := _WITH_LAWS(term)) in found:
            value = found.pop(key)  # so that a circle ends
            found[key] = put_in(value)
            return found[key]
        return term if isinstance(term, Label) else rebuilt(term, put_in)

    opening = next((step.left for step in before if isinstance(step.left, Mean | Question)), None)
    is_same = isinstance(opening, Mean) and printing.text(opening) == printing.text(Given(last.left))
    middle = put_in(opening if opening is not None and is_same else last.left)
    last, plain = replace(last, rule=_RESULT, sentence=Phrase("")), last
    if (before and before[-1].further) or any(isinstance(part, Mean | Question | Item) for part in walk(middle)):
        return last
    if (text := printing.text(middle)) == printing.text(last.right) or len(text) > _LONGEST_SIDE:
        return last
    return replace(plain, right=middle, further=(("=", last.right),))
