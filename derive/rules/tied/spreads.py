"""A quantity's mean, variance and law, given the unknowns that are left."""

from typing import NamedTuple

from derive.families import FACTS
from derive.rules.textbook.known import Known
from derive.rules.textbook.page import NotCovered
from derive.rules.tied.forms import ONE, cancelled, index_of, line_in, mentions, tidied, whole_of
from derive.rules.tied.joint import Joint, Slopes
from derive.terms.arithmetic import is_call, product, rebuilt, total
from derive.terms.arrays import Array, Element, Indexed, Unknown
from derive.terms.core import Named, Term, as_term
from derive.terms.functions import sqrt


class Spread(NamedTuple):
    """A quantity is its `mean`, plus a multiple of what each hidden unknown has of its own, over its conditional mean.

    Those parts are uncorrelated, except within the block.
    """

    mean: Term
    own: Slopes
    in_block: Slopes


def law_of(joint: Joint, member: Term) -> Known:
    """Of a hidden unknown, or of one element of a plate."""
    x = whole_of(member)
    assert isinstance(x, Unknown)
    node = joint.conditionals.get(x) or joint.reading.predictions[x]
    if node.form.is_one_trial:
        return Known("Binomial", (ONE, node.arguments[0]))
    if node.name not in FACTS:
        raise NotCovered
    picks = (_in_row(joint, term, member) if isinstance(member, Element) else term for term in node.arguments)
    return Known(node.name, tuple(picks))


def _in_row(joint: Joint, term: Term, row: Element) -> Term:
    if not index_of(term):
        return term
    place, suffix = row.places[0], row.name[row.name.index("[") :]
    if isinstance(term, Element):
        return joint.reading.element(term.whole, term.places[place], "")
    if isinstance(term, Array) and term.name == term.index:
        return as_term(place + 1)
    if isinstance(term, Indexed) or (isinstance(term, Named) and not mentions(term, joint.hidden)):
        return joint.reading.element(term, place, term.name[:-1] + suffix)
    return rebuilt(term, lambda part: _in_row(joint, part, row))


def spread_of(joint: Joint, term: Term) -> Spread:
    """By total expectation. Raises `NotCovered` unless the quantity is linear in each hidden unknown in turn."""
    own: Slopes = {}
    hidden = joint.hidden
    for x in (*reversed(joint.reading.predictions), *joint.conditionals):
        if x in hidden and mentions(term, {x}):
            slopes, shift = line_in(term, {x})
            own |= slopes
            means = (product(slope, _mean_of(joint, member)) for member, slope in slopes.items())
            term = _positive_first(tidied(total([*means, shift])))
    if not joint.block or not mentions(term, joint.block.members):
        return Spread(tidied(term), own, {})
    slopes, shift = line_in(term, joint.block.members)
    return Spread(tidied(total([joint.block.mean(slopes), shift])), own, slopes)


def _positive_first(term: Term) -> Term:
    return total(sorted(term.parts, key=lambda part: is_call(part, "neg"))) if is_call(term, "+") else term


def _mean_of(joint: Joint, member: Term) -> Term:
    if isinstance(member, Element) and isinstance(x := member.whole, Unknown) and x in joint.means:
        return _in_row(joint, joint.means[x], member)
    return _quoted(law_of(joint, member), "mean")


def _quoted(law: Known, what: str) -> Term:
    if not (formula := getattr(law.facts, what)):
        raise NotCovered
    return cancelled(tidied(as_term(formula(*law.parameters))))


def covariances(joint: Joint, a: Spread, b: Spread) -> list[Term]:
    """The terms of their covariance."""
    shared = [member for member in a.own if member in b.own]
    weights = [a.own[x] ** 2 if a is b else product(a.own[x], b.own[x]) for x in shared]
    terms = [
        tidied(product(weight, _quoted(law_of(joint, x), "var"))) for weight, x in zip(weights, shared, strict=True)
    ]
    if joint.block and a.in_block and b.in_block:
        terms.append(joint.block.covariance(a.in_block, b.in_block))
    slopes = (slope for spread in (a, b) for own in (spread.own, spread.in_block) for slope in own.values())
    if any(mentions(term, joint.hidden) for term in (*terms, *slopes)):
        raise NotCovered
    return terms


def is_normal(joint: Joint, spread: Spread) -> bool:
    return bool(spread.own or spread.in_block) and all(law_of(joint, x).form.is_normal for x in spread.own)


def law_given(joint: Joint, term: Term) -> Known:
    """Of a hidden unknown whose parameters are all left, or of a linear combination of normals."""
    x = whole_of(term)
    if x in joint.hidden and not (joint.block and x in joint.block.members):
        law = law_of(joint, term)
        if not any(mentions(each, joint.hidden) for each in law.parameters):
            return law
    if not is_normal(joint, spread := spread_of(joint, term)):
        raise NotCovered
    return Known("Normal", (spread.mean, sqrt(tidied(total(covariances(joint, spread, spread))))))
