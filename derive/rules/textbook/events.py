"""The probability of any event: from one law, by the rules of probability, by counting or by integrating."""

from contextlib import nullcontext

from flint import fmpq

from derive.families import FACTS, form_of
from derive.rules.steps import Phrase
from derive.rules.textbook import calculus, counts, mixtures
from derive.rules.textbook.cell_counts import mass_of_counts
from derive.rules.textbook.components import cases
from derive.rules.textbook.dependence import alike, are_independent, is_unobserved, parents, variables
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known, aliased, declared, is_uniform_count
from derive.rules.textbook.linear import powered
from derive.rules.textbook.maps import span_of, whole_range
from derive.rules.textbook.outcomes import probability_by_counting, values_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import from_one_law, mass
from derive.rules.textbook.truncation import truncated_probability
from derive.terms.arithmetic import folded, is_call, is_number, rational, total, unnamed
from derive.terms.core import Call, Term, Variable, walk
from derive.terms.notation import DATA_ALONE, Label, Over, figure
from derive.terms.questions import P, mean

_OPPOSITE = {">": "<=", ">=": "<", "!=": "==", "<=": ">", "<": ">="}


def probability(page: Page, event: Term) -> Term:
    if not event.random:
        return page.exact(event)
    return page.once(P(event), _WAYS, event)


def _complement(page: Page, event: Term) -> Term:
    term = unnamed(event)
    is_two_tailed = is_call(term, ">", ">=") and is_call(term.parts[0], "abs") and not term.parts[1].random
    if not isinstance(term, Call) or term.name not in ("not", *_OPPOSITE):
        raise NotCovered
    other = term.parts[0] if term.name == "not" else Call(_OPPOSITE[term.name], *term.parts)
    if not (is_two_tailed or term.name in ("not", "!=") or page.key(P(other)) in page.found):
        raise NotCovered
    with page.attempt():
        if term.name == "!=" and not (own := variables(term))[1:] and values_of(page, own[0]).is_even:
            return probability_by_counting(page, event)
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


def _of_an_extreme(page: Page, event: Term) -> Term:
    """Of independent counts. The outcomes of two dice are sooner listed."""
    span = span_of(page, event)
    term, whole = unnamed(span.subject), span.subject
    if not is_call(term, "min", "max") or not all(isinstance(x, Variable) for x in term.parts):
        raise NotCovered
    names = {declared(page, x)[0] for x in term.parts}
    if not all(form_of(name).lattice for name in names) or not are_independent(page, list(term.parts)):
        raise NotCovered
    if len(term.parts) < 3 and all(map(is_uniform_count, names)):
        raise NotCovered
    least, (first, last) = is_call(term, "min"), whole_range(page, span)
    near, far, step = (first, last, 1) if least else (last, first, -1)

    def beyond(x: Term, edge: int) -> Term:
        return x >= edge if least else x <= edge

    if far is not None:
        events = [beyond(whole, edge) for edge in (near, far + step) if edge is not None]
        values = [page.held(probability(page, each)) for each in events]
        asks = [page.given(P(each)) for each in events]
        value, shown = (own[0] - own[1] if own[1:] else 1 - own[0] for own in (values, asks))
        page.write(
            "Subtract" if events[1:] else "Complement", say(""), page.given(P(event)), shown, *page.in_numbers(value)
        )
        return value
    assert near is not None
    kinds = alike(page, list(term.parts))
    page.expect_several([own[0] for own in kinds])
    events = [beyond(own[0], near) for own in kinds for _ in own]
    is_read_off = all(map(is_uniform_count, names))  # as a die's chance of at most 4 is
    with page.rehearsing(freely=False) if is_read_off else nullcontext():
        chances = [probability(page, each) for each in events]
    value = powered(chances if is_read_off else map(page.held, chances))
    words = "The least is at least {}" if least else "The greatest is at most {}"
    sentence = say(words + " just when each is, so the probabilities multiply.", near)
    general = powered(page.given(P(each)) for each in events)
    page.write("Independence", sentence, page.given(P(event)), general, *page.in_numbers(value))
    return value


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


def _by_bayes(page: Page, event: Term) -> Term:
    """One value of a variable with a few, given an event for its descendants."""
    if page.samples or len(page.events) != 1 or not is_call(term := unnamed(event), "==") or term.parts[1].random:
        raise NotCovered
    asked, (seen,) = page.given(P(event)), page.events
    if (x := cases(page, seen)) is not term.parts[0] or x in set(variables(seen)):
        raise NotCovered
    with page.supposing(DATA_ALONE):
        bottom = page.held(probability(page, seen))
        if (at := rational(term.parts[1])) is None or (prior := masses_of(page, x).get(at)) is None:
            raise NotCovered
        with page.supposing(x == figure(at)):
            likelihood, shown = page.held(probability(page, seen)), page.given(P(seen))
        general = shown * page.given(P(event)) / page.given(P(seen))
    page.require(bottom)
    value = Call("*", likelihood, prior) / bottom
    sentence = say("Take the share of that total in which {}.", as_typed(event))
    page.write("Bayes' rule", sentence, asked, general, *page.in_numbers(value))
    return value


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
    return {at: own for at, own in masses.items() if not is_number(own, 0)}


def _over_cases(page: Page, event: Term) -> Term:
    """Conditioning on a variable with few values."""
    x = cases(page, event)
    general, values = [], []
    for at, weight in masses_of(page, x).items():
        with page.supposing(x == figure(at)):
            count = len(page.steps)
            values.append(Call("*", weight, page.held(probability(page, page.with_data(event)))))
            general.append(page.given(P(event)))
            if (
                len(page.steps) == count + 1
                and not page.steps[-1].further
                and rational(page.steps[-1].right) is not None
            ):
                page.steps.pop()  # it is read off the model
        general[-1] = Call("*", page.given(P(x == figure(at))), general[-1])
    sentence = say("Weight the probability under each value of {} by the mass of that value.", x)
    sides = [total(general)] * (len(general) < 3) + page.in_numbers(total(values))
    page.write("Total probability", sentence, page.given(P(event)), *sides or [total(general)])
    return total(values)


def _given_its_parent(page: Page, event: Term) -> tuple[Variable, Known, Term]:
    """The child that the event speaks of, its law, and the event's chance under that."""
    span = span_of(page, event)
    if not isinstance(y := unnamed(span.subject), Variable) or len(parents(page, y)) != 1 or not is_unobserved(page, y):
        raise NotCovered
    name, arguments = declared(page, y)
    if form_of(name).is_one_trial and span.is_point:
        law = aliased("Binomial", as_typed(arguments[0]))
    else:
        law = Known(name, tuple(map(as_typed, arguments)))
    if law.name not in FACTS or any(end.random for end in law.support):
        raise NotCovered
    chance = folded(mass(page, law, span), figure)
    if any(isinstance(part, Over | Label) for part in walk(chance)):
        raise NotCovered
    return y, law, chance


def _over_a_parent(page: Page, event: Term) -> Term:
    """Given their one parent, children are independent. The chance of their events is a function of it."""
    from derive.rules.textbook.moments import moment

    parts = term.parts if is_call(term := unnamed(event), "and") else [event]
    children, laws, chances = zip(*(_given_its_parent(page, part) for part in parts), strict=True)
    x, *others = {parents(page, y)[0]: None for y in children}
    if others or len(set(children)) < len(children):
        raise NotCovered
    if (value := page.held(moment(page, "mean", chance := powered(chances)))).asks:
        raise NotCovered
    given = say("the events are independent") if parts[1:] else say("{}", Call("~", children[0], laws[0].law))
    sentence = Phrase(f"Given {{}}, {given.words}, so the chance is {{}}. Average that.", (x, *given.pieces, chance))
    page.write("Total probability", sentence, page.given(P(event)), page.given(mean(chance)), value)
    return value


def _of_predictions(page: Page, event: Term) -> Term:
    """A posterior keeps its letters, where an integral would have only figures."""
    if not page.samples:
        raise NotCovered
    return _over_a_parent(page, event)


_WAYS = [
    lambda page, event: mixtures.answer(page, P(event)),
    _complement,
    truncated_probability,
    from_one_law,
    _independent_events,
    mass_of_counts,
    _by_bayes,
    _conditional,
    _of_an_extreme,
    probability_by_counting,
    counts.of_a_sum,
    counts.of_a_comparison,
    _over_cases,
    _either,
    counts.of_a_child,
    _of_predictions,
    lambda page, event: calculus.mean_of(page, event),
    _over_a_parent,
]
