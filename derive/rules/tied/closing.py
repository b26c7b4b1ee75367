"""The last steps, where no integral is left: the question is answered from a law or from moments that are numbers."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from derive.rules.textbook.figures import short
from derive.rules.textbook.known import Known
from derive.rules.textbook.page import NotCovered, say
from derive.rules.textbook.updates import conclude
from derive.rules.tied.forms import tidied, unknowns_in
from derive.rules.tied.joint import Joint
from derive.rules.tied.marginals import GeneralRules, carriers, one_sided, write_from_law
from derive.rules.tied.spreads import covariances, is_normal, law_given, spread_of
from derive.terms.arithmetic import elementary, is_call, rebuilt, total
from derive.terms.arrays import Element, Indexed, has_arrays
from derive.terms.core import Call, Named, Number, Question, Term
from derive.terms.functions import sqrt
from derive.terms.notation import Item, Label, Letter

_PEAK = "The peak"
_LONGEST = 14  # characters of a parameter that needs no letter of its own


def in_letters(joint: Joint, term: Term, *wishes: str) -> Term:
    """A formula in plates becomes one letter with its value. The verifier, which checks the rest, has no plates."""
    if unknowns_in(term):
        raise NotCovered
    if is_call(term, "sqrt"):
        return rebuilt(term, lambda part: in_letters(joint, part, "W", "U", "C"))
    if not has_arrays(term):
        return joint.named(term, *wishes) if len(joint.page.spelt(term)) > _LONGEST else term
    name = term.name if isinstance(term, Named | Indexed) else ""
    if name:
        return Letter(name, exact := Number(joint.values.one(term)), joint.page.held(exact))
    return joint.letter(joint.values.one(term), term, *wishes)


def from_a_law(joint: Joint, question: Question, general: GeneralRules, find: Callable[[Term], Known]) -> Any:
    """`find` writes the steps that give a quantity's law."""
    question = one_sided(question)
    for carrier in carriers(question):
        with joint.page.attempt():
            return write_from_law(joint.page, question, carrier, find(carrier), general)
    raise NotCovered


def write_closed(joint: Joint, question: Question, general: GeneralRules) -> Any:
    """With every unknown taken out."""
    if question.name in ("cov", "corr"):
        return write_covariance(joint, question)
    if question.name == "evidence":
        if has_arrays(value := joint.density_left) or not joint.keeps_constants or len(joint.nodes) != 1:
            raise NotCovered
        sentence = say("No unknown is left, so it is this density at what was observed.")
        joint.page.write(
            "Marginal likelihood",
            sentence,
            joint.page.given(question),
            joint.nodes[0].row,
            short(joint.page.exact(elementary(value))),
        )
        return value
    if question.name == "joint_mode":
        return [write_normal_peak(joint, question, place) for place in range(len(question.parts))]

    def find(subject: Term) -> Known:
        own = joint.reading.translated(subject)
        law = law_given(joint, own)
        law = law._replace(parameters=tuple(in_letters(joint, each, "M", "A", "B") for each in law.parameters))
        if own in joint.conditionals and not unknowns_in(*joint.conditionals[own].arguments):  # type: ignore[index]
            return law
        words = "It is linear in unknowns that are jointly normal." if law.form.is_normal else "Put the numbers in."
        words = "Take its own mean and variance." if joint.block and own in joint.block.members else words
        return conclude(joint.page, "The marginal law", say(words), subject, law)

    with suppress(NotCovered):
        if question.name == "mean" and is_normal(joint, spread_of(joint, joint.reading.translated(question.parts[0]))):
            return write_mean(joint, question)
    with suppress(NotCovered):
        return from_a_law(joint, question, general, find)
    return write_mean(joint, question)


def write_mean(joint: Joint, question: Question) -> Term:
    """One that turns on none of the unknowns that are left."""
    if question.name != "mean":
        raise NotCovered
    spread = spread_of(joint, joint.reading.translated(question.parts[0]))
    if has_arrays(value := _with_entries_as_letters(joint, spread.mean)):
        value = in_letters(joint, value, "M", "A")
    rule, words = "Total expectation", "Take the conditional mean of each unknown in turn."
    if joint.unknowns:
        words += " No unknown is left in the result."
    elif len(spread.own) + bool(spread.in_block) == 1:
        rule, words = "The mean", "Read it off the law."
    joint.page.write(rule, say(words), joint.page.given(question), *joint.page.worked(value))
    return value


def _with_entries_as_letters(joint: Joint, term: Term) -> Term:
    """One row's datum is a number like any other."""
    if isinstance(term, Element) and not term.index and not unknowns_in(term):
        return in_letters(joint, term)
    return rebuilt(term, partial(_with_entries_as_letters, joint)) if isinstance(term, Call) else term


def at_the_peak(question: Question, place: int) -> Term:
    return Label(Item(question, place), "{} at the peak", question.parts[place])


def write_normal_peak(joint: Joint, question: Question, place: int) -> Term:
    """One coordinate of a joint mode."""
    if not is_normal(joint, spread := spread_of(joint, joint.reading.translated(question.parts[place]))):
        raise NotCovered
    if unknowns_in(*spread.own.values(), *spread.in_block.values()):
        raise NotCovered  # it is declared on another scale, whose Jacobian would move the peak
    value = in_letters(joint, spread.mean, "M", "A")
    words = (
        "Likewise."
        if joint.page.has_written(_PEAK)
        else "Whatever its variance, a normal density is highest at its mean."
    )
    joint.page.write(_PEAK, say(words), at_the_peak(question, place), *joint.page.worked(value))
    return value


def write_covariance(joint: Joint, question: Question, averaged: Callable[[list[Term]], Term] = total) -> Term:
    """`averaged` gives the mean of a covariance from its terms, where those still hold an unknown scale."""
    a, b = (spread_of(joint, joint.reading.translated(part)) for part in question.parts)
    if unknowns_in(a.mean, b.mean):
        raise NotCovered
    pairs = [(a, b), (a, a), (b, b)] if question.name == "corr" else [(a, b)]
    found = [in_letters(joint, tidied(averaged(covariances(joint, *pair))), "C", "U", "W") for pair in pairs]
    value = found[0] / sqrt(found[1] * found[2]) if found[1:] else found[0]
    words = (
        "Divide the covariance by the two standard deviations."
        if found[1:]
        else "It comes from the parts that they share."
    )
    rule = "The correlation" if found[1:] else "The covariance"
    joint.page.write(rule, say(words), joint.page.given(question), *joint.page.worked(value))
    return value
