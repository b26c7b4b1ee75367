"""Variables with few values, as dice and coins are: their outcomes are listed, or counted."""

from collections import Counter
from itertools import product as tuples
from math import prod
from typing import NamedTuple

from flint import fmpq

from derive.rules.textbook.dependence import is_unobserved, lineage, parents
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import formula
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import gathered, powered
from derive.rules.textbook.page import NotCovered, Page, in_brackets, listing, say
from derive.terms.arithmetic import elementary, evaluator, folded, is_call, product, rational, substituted, total
from derive.terms.core import Call, Number, Term, Variable, as_term
from derive.terms.notation import Over, Running, figure
from derive.terms.questions import P, mean

_MOST_OUTCOMES, _MOST_VALUES = 8000, 120
_MOST_LISTED, _MOST_TERMS = 8, 13
Outcome = tuple[fmpq, ...]


class Values(NamedTuple):
    """Each value of a variable, with its mass."""

    x: Variable
    masses: dict[fmpq, Term]

    @property
    def is_even(self) -> bool:
        chances = set(map(rational, self.masses.values()))
        return len(chances) == 1 and None not in chances


def values_of(page: Page, x: Variable) -> Values:
    """For a variable without parents, of which nothing was seen."""
    first, *others = parts = page.law(x).components
    if parents(page, x) or not is_unobserved(page, x):
        raise NotCovered
    if all(part.is_atom for part in parts):
        places = [rational(part.arguments[0]) for part in parts]
        masses = {at: as_typed(part.weight) for at, part in zip(places, parts, strict=True) if at is not None}
        if len(masses) < len(parts):
            raise NotCovered
        return Values(x, {at: mass if _is_fraction(mass) else folded(mass, figure) for at, mass in masses.items()})
    if others or not first.family or not first.family.form.lattice:
        raise NotCovered
    form = first.family.form
    low, high = (rational(page.exact(formula(first.family, end, first.arguments))) for end in (form.lower, form.upper))
    if low is None or high is None or high - low > _MOST_VALUES:
        raise NotCovered
    masses = {}
    for k in range(int(low.p), int(high.p) + 1):
        masses[fmpq(k)] = page.exact(elementary(formula(first.family, form.density, first.arguments, as_term(k))))
    if not all(isinstance(mass, Number) for mass in masses.values()):
        raise NotCovered
    return Values(x, masses)


def _is_fraction(term: Term) -> bool:
    return isinstance(term, Call) and term.name == "/"


def _listed(page: Page, g: Term) -> tuple[list[Values], dict[Outcome, fmpq]]:
    """The variables, and the value of g at each outcome."""
    own = lineage(page, g)
    each = [values_of(page, declared.variable) for x, declared in page.model.declarations.items() if x in own]
    if prod(len(values.masses) for values in each) > _MOST_OUTCOMES:
        raise NotCovered
    value_at = evaluator(page.exact(g), [values.x for values in each])
    found = {outcome: value_at(outcome) for outcome in tuples(*(values.masses for values in each))}
    if None in found.values():
        raise NotCovered
    return each, {outcome: value for outcome, value in found.items() if value is not None}


def _mass(each: list[Values], outcome: Outcome) -> Term:
    return powered(values.masses[at] for values, at in zip(each, outcome, strict=True))


def probability_by_counting(page: Page, event: Term) -> Term:
    (each, truths), asked = _listed(page, event), page.given(P(event))
    names, favourable = (
        in_brackets([values.x for values in each]),
        [outcome for outcome, truth in truths.items() if truth],
    )
    if not favourable:
        raise NotCovered
    listed = [in_brackets(list(map(figure, outcome))) for outcome in favourable[:_MOST_LISTED]]
    which = say(f"The event holds at {listing(['{}'] * len(listed))}.", *listed)
    if all(values.is_even for values in each):
        sentence, count = say("The {} values of {} are equally likely.", len(truths), names), as_term(len(favourable))
        if len(favourable) > _MOST_LISTED:
            counts = Counter(outcome[0] for outcome in favourable)
            which = say("The event holds at {} of them.", count)
            if each[1:] and 1 < len(counts) <= _MOST_TERMS:
                which = say("Count those in the event for each value of {} in turn.", each[0].x)
                count = Call("+", *(counts[at] for at in each[0].masses))
        value = count / len(truths)
        page.write("Count", sentence.then(which), asked, value, page.exact(value))
        return value
    if len(favourable) <= _MOST_LISTED:
        value = gathered(_mass(each, outcome) for outcome in favourable)
        opening = say("List the values of {}" + (", whose masses multiply." if each[1:] else "."), names)
        page.write("Add up the masses", opening.then(which), asked, *page.worked(value))
        return value
    if len(each[0].masses) > _MOST_TERMS or not each[1:]:
        raise NotCovered
    chances = {
        at: page.exact(total(_mass(each[1:], outcome[1:]) for outcome in favourable if outcome[0] == at))
        for at in each[0].masses
    }
    value = total(Call("*", each[0].masses[at], chance) for at, chance in chances.items() if rational(chance) != 0)
    sentence = say("Weight the chance of the event, given each value of {}, by the mass of that value.", each[0].x)
    page.write("Total probability", sentence, asked, *page.worked(value))
    return value


def mean_by_listing(page: Page, g: Term) -> Term:
    own, asked = lineage(page, g), page.given(mean(g))
    if len(own) == 1 and isinstance(x := next(iter(own)), Variable):
        return _of_one(page, g, values_of(page, x))
    each, values = _listed(page, g)
    by_value: dict[fmpq, list[Outcome]] = {}
    for outcome, value in sorted(values.items(), key=lambda pair: pair[1]):
        by_value.setdefault(value, []).append(outcome)
    if len(by_value) > _MOST_TERMS:
        raise NotCovered
    names = in_brackets([each.x for each in each])
    if all(values.is_even for values in each):
        words = "The {} values of {} are equally likely. Weight each value of {} by the number of them that give it."
        sentence = say(words, len(values), names, g)
        mean_value = total(Call("*", figure(at), len(own)) for at, own in by_value.items() if at) / len(values)
    else:
        sentence = say("Weight each value of {} by the mass of the values of {} that give it.", g, names)
        masses = {at: page.exact(total(_mass(each, outcome) for outcome in own)) for at, own in by_value.items()}
        mean_value = total(Call("*", figure(at), mass) for at, mass in masses.items() if at)
    page.write("Definition", sentence, asked, *page.worked(mean_value))
    return mean_value


def _of_one(page: Page, g: Term, values: Values) -> Term:
    x, count, sentence = values.x, len(values.masses), say("Weight each value by its mass.")
    terms = [substituted(as_typed(g), {x: figure(at)}) for at in values.masses]
    terms = [folded(term, figure) for term in terms] if page.is_symbolic(g) else terms
    if is_call(g, "*") and len(g.parts) == 2 and g.parts[1].is_event and values.is_even:
        inside = [at for at in values.masses if rational(folded(substituted(g.parts[1], {x: figure(at)})))]
        if 0 < len(inside) <= _MOST_LISTED:
            value = total(substituted(as_typed(g.parts[0]), {x: figure(at)}) for at in inside) / count
            page.write(
                "Definition", say("Only the values in the event count."), page.given(mean(g)), *page.worked(value)
            )
            return value
    if values.is_even:
        sentence, value = say("The {} values of {} are equally likely.", count, x), Call("+", *terms) / count
    else:
        value = total(Call("*", term, mass) for term, mass in zip(terms, values.masses.values(), strict=True))
    sides = page.worked(value)
    if count > _MOST_LISTED:
        k = Running(page.name("k", "j"), figure(min(values.masses)), figure(max(values.masses)), True)
        body = substituted(as_typed(g), {x: k})
        if max(values.masses) - min(values.masses) != count - 1 or any(at.q != 1 for at in values.masses):
            raise NotCovered
        series = Over("+", body if values.is_even else product(body, law_of(page, x).density(k)), (k, k.lower, k.upper))
        sides = [series / count if values.is_even else series, sides[-1]]
    page.write("Definition", sentence, page.given(mean(g)), *sides)
    return value
