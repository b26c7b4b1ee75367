"""The probability of any event: from one law, by the rules of probability, by counting or by integrating."""

from flint import fmpq

from derive.rules.textbook import calculus, counts, mixtures
from derive.rules.textbook.components import cases
from derive.rules.textbook.dependence import alike, are_independent, is_unobserved, variables
from derive.rules.textbook.figures import figure
from derive.rules.textbook.linear import powered
from derive.rules.textbook.maps import span_of
from derive.rules.textbook.outcomes import probability_by_counting, values_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import from_one_law
from derive.rules.textbook.truncation import truncated_probability
from derive.terms.arithmetic import is_call, is_number, rational, total, unnamed
from derive.terms.core import Call, Term, Variable
from derive.terms.notation import DATA_ALONE
from derive.terms.questions import P

_OPPOSITE = {">": "<=", ">=": "<", "!=": "=="}


def probability(page: Page, event: Term) -> Term:
    if not event.random:
        return page.exact(event)
    return page.once(P(event), _WAYS, event)


def _complement(page: Page, event: Term) -> Term:
    term = unnamed(event)
    is_two_tailed = is_call(term, ">", ">=") and is_call(term.parts[0], "abs") and not term.parts[1].random
    if not (is_two_tailed or is_call(term, "not", "!=")):
        raise NotCovered
    assert isinstance(term, Call)
    other = term.parts[0] if term.name == "not" else Call(_OPPOSITE[term.name], *term.parts)
    value = 1 - page.held(probability(page, other))
    sentence = say("The two tails have the rest." if is_two_tailed else "")
    page.write("Complement", sentence, page.given(P(event)), 1 - page.given(P(other)), *page.in_numbers(value))
    return value


def _independent_events(page: Page, event: Term) -> Term:
    if not is_call(term := unnamed(event), "and", "or") or not are_independent(page, list(term.parts)):
        raise NotCovered
    first = {id(part): own[0] for own in alike(page, list(term.parts)) for part in own}
    page.expect_several(list({id(part): part for part in first.values()}.values()))
    values = [page.held(probability(page, first[id(part)])) for part in term.parts]

    def joined(chances: list[Term]) -> Term:
        return powered(chances) if is_call(term, "and") else 1 - powered(1 - chance for chance in chances)

    general = joined([page.given(P(first[id(part)])) for part in term.parts])
    words = "The probabilities multiply." if is_call(term, "and") else "The event fails only if each of its parts does."
    page.write("Independence", say(words), page.given(P(event)), general, *page.in_numbers(joined(values)))
    return joined(values)


def _either(page: Page, event: Term) -> Term:
    if not is_call(term := unnamed(event), "or") or len(term.parts) != 2:
        raise NotCovered
    events, words = [*term.parts, Call("and", *term.parts)], "Add the two, and take off what was counted twice."
    with page.attempt():
        a, b = (span_of(page, part) for part in term.parts)
        ends = [(x.upper, y.lower) for x, y in ((a, b), (b, a)) if x.upper is not None and y.lower is not None]
        if a.subject is b.subject and any(page.order(low, high) < 0 for low, high in ends):
            events, words = events[:2], "The two cannot both happen, so their probabilities add."
    values = [page.held(probability(page, each)) for each in events]

    def joined(terms: list[Term]) -> Term:
        return total([*terms[:2], *(-term for term in terms[2:])])

    general = joined([page.given(P(each)) for each in events])
    page.write("The addition rule", say(words), page.given(P(event)), general, *page.in_numbers(joined(values)))
    return joined(values)


def _conditional(page: Page, event: Term) -> Term:
    if not page.events or is_unobserved(page, *variables(event)):
        raise NotCovered
    asked, given = page.given(P(event)), Call("and", *page.events) if page.events[1:] else page.events[0]
    both, sentence = event & given, say("Divide the probability of both events by that of the condition.")
    with page.attempt():
        both = span_of(page, both).event
        sentence = say("Both events hold just when {}.", both)
    with page.supposing(DATA_ALONE):
        bottom = page.held(probability(page, given))
        value = page.held(probability(page, both)) / bottom
        general = page.given(P(both)) / page.given(P(given))
    page.require(bottom)
    page.write("Conditional probability", sentence, asked, general, *page.in_numbers(value))
    return value


def masses_of(page: Page, x: Variable) -> dict[fmpq, Term]:
    """Of a variable with few values, after whatever was seen."""
    if is_unobserved(page, x):
        return values_of(page, x).masses
    with page.supposing(None):
        values = list(values_of(page, x).masses)
    masses = {at: page.held(probability(page, x == figure(at))) for at in values}
    return {at: mass for at, mass in masses.items() if not is_number(mass, 0)}


def _over_cases(page: Page, event: Term) -> Term:
    """Conditioning on a variable with few values."""
    x = cases(page, event)
    general, values = [], []
    for at, mass in masses_of(page, x).items():
        with page.supposing(x == figure(at)):
            count = len(page.steps)
            values.append(Call("*", mass, page.held(probability(page, page.with_data(event)))))
            general.append(page.given(P(event)))
            if (
                len(page.steps) == count + 1
                and not page.steps[-1].further
                and rational(page.steps[-1].right) is not None
            ):
                page.steps.pop()  # it is read off the model
        general[-1] = Call("*", page.given(P(x == figure(at))), general[-1])
    sentence = say("Weight the probability under each value of {} by the mass of that value.", x)
    page.write("Total probability", sentence, page.given(P(event)), total(general), *page.in_numbers(total(values)))
    return total(values)


_WAYS = [
    lambda page, event: mixtures.answer(page, P(event)),
    _complement,
    truncated_probability,
    from_one_law,
    _independent_events,
    _conditional,
    probability_by_counting,
    counts.of_a_sum,
    counts.of_a_comparison,
    _over_cases,
    _either,
    counts.of_a_child,
    lambda page, event: calculus.mean_of(page, event),
]
