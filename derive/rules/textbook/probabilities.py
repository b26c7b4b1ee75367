"""The probability of an event, from the law of what it speaks of."""

from contextlib import suppress

from derive.rules.samples import variance_of
from derive.rules.textbook.areas import area
from derive.rules.textbook.dependence import events_of, parents, samples_of
from derive.rules.textbook.facts import Known, declared
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.laws import independent_laws, law_of, prior_of
from derive.rules.textbook.maps import Span, intersection, solved, span_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import as_conjugate
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, total, unnamed
from derive.terms.core import INFINITY, Call, Question, Term, Variable, as_term
from derive.terms.functions import Phi, betainc, exp, phi
from derive.terms.notation import Given, Label, Over, Running
from derive.terms.questions import P, pdf

_FEW_TERMS = 3


def probability(page: Page, event: Term) -> Term:
    asked, event = page.given(P(event)), unnamed(event)
    if is_call(event, ">", ">=") and is_call(event.parts[0], "abs") and not event.parts[1].random:
        inside = Call("<=" if is_call(event, ">") else "<", *event.parts)
        value = 1 - probability(page, inside)
        page.write(
            "Complement", say("The two tails have the rest."), asked, 1 - page.given(P(inside)), page.worked(value)[-1]
        )
        return value
    with suppress(NotCovered), page.tentatively():
        return _race(page, asked, event)
    span, change = solved(page, span_of(page, event))
    if is_truncated(page, span.subject):
        return _conditional(page, asked, span)
    for special in (_all_of, area, _next_lifetime) if change.kind == "same" else ():
        with suppress(NotCovered), page.tentatively():
            return special(page, asked, span)
    law = law_of(page, span.subject)
    value = mass(page, law, span)
    if page.steps and page.spelt(page.steps[-1].left) == page.spelt(asked):  # the prediction has said it
        return value
    sentence = say("")
    if change.kind != "same":
        words = f"{{}} is {'increasing' if change.rising else 'decreasing'} in {{}}, so the event is {{}}."
        sentence = say(words, change.whole, change.inner, span.event)
    if law.lattice:
        rule, words = "The mass function", f"Use that of {law.a_noun}."
        if not span.is_point:
            rule, words = "Add up the masses", f"Sum the {law.facts.noun} mass function over the values in the event."
            if span.upper is None and is_call(value, "+") and is_number(value.parts[0], 1):
                words = f"Sum the {law.facts.noun} mass function over the other values, and take that from 1."
    elif law.name == "Normal" and is_number(law.parameters[0], 0) and is_number(law.parameters[1], 1):
        rule, words = "The normal distribution function", "It is Φ."
    elif law.name in ("Normal", "LogNormal"):
        start = "Subtract the mean" if law.name == "Normal" else "Take the logarithm, subtract its mean"
        rule, words = "Standardise", f"{start}, and divide by the standard deviation."
    else:
        rule, words = "The distribution function", f"Use that of {law.a_noun}."
    page.write(rule, sentence.then(say(words)), asked, *page.worked(value))
    return value


def mass(page: Page, law: Known, span: Span) -> Term:
    """The formula for a span whose ends lie inside the support."""
    if law.lattice:
        return _sum_of_masses(page, law, span)
    if span.is_point:
        raise NotCovered
    lower, upper = law.support
    for end in (span.lower, span.upper):
        if end is not None:
            page.require(*[end - lower] * (not is_call(lower, "neg") or lower.parts[0] is not INFINITY))
            page.require(*[upper - end] * (upper is not INFINITY))
    if law.name == "StudentT":
        return _student(page, law, span)
    if span.lower is None:
        assert span.upper is not None
        return law.tail(span.upper, False)
    if span.upper is None:
        return law.tail(span.lower, True)
    if law.name in ("Exponential", "Weibull", "Pareto"):
        return law.tail(span.lower, True) - law.tail(span.upper, True)
    return law.tail(span.upper, False) - law.tail(span.lower, False)


def _student(page: Page, law: Known, span: Span) -> Term:
    df, loc, scale = law.parameters

    def below(end: Term) -> Term:
        z = folded((end - loc) / scale)
        beyond = betainc(df / 2, as_term(1) / 2, df / (df + z**2)) / 2
        return Label(1 - beyond if page.sign(z) > 0 else beyond, "T({}; {})", z, df)

    page.unsaid.append(say("T is Student's distribution function"))
    top = as_term(1) if span.upper is None else below(span.upper)
    return top if span.lower is None else top - below(span.lower)


def _sum_of_masses(page: Page, law: Known, span: Span) -> Term:
    def edge(end: Term | None, closed: bool, side: int) -> int | None:
        if end is None:
            return None
        if (value := rational(page.exact(end))) is None:
            raise NotCovered
        nearest = int(value.ceil() if side > 0 else value.floor())
        return nearest + side * (value == nearest and not closed)

    first, last, top = edge(span.lower, span.closed[0], 1) or 0, edge(span.upper, span.closed[1], -1), law.support[1]
    most = None if top is INFINITY else edge(top, True, -1)
    if first < 0 or (last is not None and (last < first or (most is not None and last > most))):
        raise NotCovered
    if last is None and (first == 0 or (most is not None and first > most)):
        raise NotCovered

    def terms(first: int, last: int) -> Term:
        if first == last:
            return law.density(as_term(first)) if first > 1 else folded(law.density(as_term(first)))
        if last - first < _FEW_TERMS - 1:
            return total(terms(k, k) for k in range(first, last + 1))
        k = Running(page.index or page.name("k", "j"), as_term(first), as_term(last), True)
        return Over("+", law.density(k), (k, k.lower, k.upper))

    if last is None and (most is None or first <= _FEW_TERMS < most - first):
        return Call("+", 1, -terms(0, first - 1))
    last = most if last is None else last
    assert last is not None
    return terms(first, last)


def _race(page: Page, asked: Term, event: Term) -> Term:
    """Of two independent gammas."""
    if not is_call(event, "<", "<=", ">", ">=") or not all(isinstance(part, Variable) for part in event.parts):
        raise NotCovered
    laws = independent_laws(page, list(event.parts))
    pairs = list(zip(event.parts, (as_conjugate(law.name, law.parameters) for law in laws), strict=True))
    if any(name != "Gamma" for _, (name, _) in pairs):
        raise NotCovered
    (x, (_, (a, r))), (y, (_, (b, s))) = pairs if is_call(event, "<", "<=") else pairs[::-1]
    if all(law.name == "Exponential" for law in laws):
        t = laws[0].running(page.name("t", "u"))
        first, second = (Known("Exponential", (rate,)) for rate in (r, s))
        integral = page.integral(product(first.density(t), second.tail(t, True)), t)
        sentence = say("Given {}, the event is {}. Average its probability over {}.", x == t, y > t, t)
        page.write("Condition", sentence, asked, integral, *page.worked(r / (r + s)))
        return r / (r + s)
    share, value = product(r, x) / total([product(r, x), product(s, y)]), betainc(a, b, r / (r + s))
    words = "{} and {} are independent gammas of rate 1, so {}. The event is that this is below {}."
    sentence = say(words, product(r, x), product(s, y), Call("~", share, Known("Beta", (a, b)).law), r / (r + s))
    page.write("Ratio of gammas", sentence, asked, *page.worked(value))
    return value


def _all_of(page: Page, asked: Term, span: Span) -> Term:
    """The least or the greatest of independent variables, against one edge."""
    term = unnamed(span.subject)
    if not is_call(term, "min", "max") or (span.lower is None) == (span.upper is None):
        raise NotCovered
    least, edge = is_call(term, "min"), span.upper if span.lower is None else span.lower
    laws = independent_laws(page, list(term.parts))
    if any(law.lattice for law in laws):
        raise NotCovered
    each = Span(term, edge, None, span.closed) if least else Span(term, None, edge, span.closed)
    masses = [mass(page, law, each) for law in laws]
    value = masses[0] ** len(laws) if page.are_alike(masses) else Call("*", *masses)
    value = value if (span.upper is None) == least else 1 - value
    words = "The least exceeds {} just when each does" if least else "The greatest is below {} just when each is"
    assert edge is not None
    page.write("Independence", say(words + ", so the probabilities multiply.", edge), asked, *page.worked(value))
    return value


def _next_lifetime(page: Page, asked: Term, span: Span) -> Term:
    """A tail of an exponential whose rate is gamma."""
    new, edge = span.subject, span.upper if span.lower is None else span.lower
    if not isinstance(new, Variable) or new in page.model.data or samples_of(page, new) or edge is None:
        raise NotCovered
    name, arguments = declared(page, new)
    if (
        name != "Exponential"
        or not isinstance(x := arguments[0], Variable)
        or (span.lower is None) == (span.upper is None)
    ):
        raise NotCovered
    found = law_of(page, x)
    if (law := Known(*as_conjugate(found.name, found.parameters))).name != "Gamma":
        raise NotCovered
    page.require(edge)
    (a, b), at = law.parameters, law.running(x.name)
    chance = exp(-(edge * at))
    average = page.integral(Call("*", chance, Label(law.density(at), "{}", page.given(pdf(x, at)))), at)
    value = (b / (b + edge)) ** a
    sentence = say("Given {}, the chance is {}. Average it over {}, which is a gamma integral.", x, chance, x)
    page.write("Predict", sentence, page.given(P(new > edge)), average, *page.worked(value))
    if span.upper is None:
        return value
    page.write("Complement", say(""), asked, *page.worked(1 - value)[1:])
    return 1 - value


def is_truncated(page: Page, x: Term) -> bool:
    return isinstance(x, Variable) and x not in page.model.data and bool(events_of(page, x))


def _window(page: Page, x: Term) -> tuple[Known, Span]:
    """The law of x before it was truncated, and what is left of its range."""
    if samples_of(page, x) or parents(page, x):
        raise NotCovered
    window = intersection(page, [solved(page, span_of(page, event))[0] for event in events_of(page, x)])
    if window.subject is not x:
        raise NotCovered
    return prior_of(page, x), window


def _conditional(page: Page, asked: Term, span: Span) -> Term:
    law, window = _window(page, span.subject)
    both = intersection(page, [span, window])
    top, bottom = (mass(page, law, each) for each in (both, window))
    named = [Label(value, "{}", Given(P(each.event))) for value, each in ((top, both), (bottom, window))]
    sentence = say("Both events hold just when {}.", both.event)
    page.write("Conditional probability", sentence, asked, named[0] / named[1])
    page.write("The distribution function", say(f"Use that of {law.a_noun}."), asked, *page.worked(top / bottom))
    return top / bottom


def truncated_moment(page: Page, name: str, x: Term) -> Term:
    law, window = _window(page, x)
    asked = page.given(Question(name, x))
    if law.name == "Exponential" and window.upper is None and window.lower is not None:
        page.require(window.lower)
        value = total([window.lower if name == "mean" else 0, law.quoted(page, name)])
        sentence = say("Beyond {}, the excess of an exponential has the same law as the variable itself.", window.lower)
        page.write("No memory", sentence, asked, *page.worked(value))
        return value
    if law.name != "Normal" or window.is_point:
        raise NotCovered
    (m, s), ends = law.parameters, []
    is_standard = is_number(m, 0) and is_number(s, 1)
    for end, letter in ((window.lower, "alpha"), (window.upper, "beta")):
        if end is None or is_standard:
            ends.append(end)
            continue
        ends.append(z := page.result((as_typed(end) - m) / s, letter, "z"))
        which = "lower" if letter == "alpha" else "upper"
        page.write(
            "Standardise", say(f"Measure the {which} end in standard deviations."), z, *page.worked((end - m) / s)
        )
    a, b = ends
    u = Running(page.name("z", "u"), -INFINITY if a is None else a, INFINITY if b is None else b)
    heights = total([0 if a is None else phi(a), 0 if b is None else -phi(b)])
    sentence = say("The derivative of {} is {}.", phi(u), -(u * phi(u)))
    page.write("Truncated moment", sentence, page.integral(u * phi(u), u), heights)
    chance = total([1 if b is None else Phi(b), 0 if a is None else -Phi(a)])
    value = folded(m + s * (heights / chance))
    if name == "var":
        edges = total([0 if a is None else a * phi(a), 0 if b is None else -(b * phi(b))])
        sentence = say("Take {} as one factor and {} as the other.", u, u * phi(u))
        page.write("Integrate by parts", sentence, page.integral(u**2 * phi(u), u), total([chance, edges]))
        value = folded(variance_of(s) * (1 + edges / chance - (heights / chance) ** 2))
    words = "Divide by the probability of the range" + ", take the mean square less the square of the mean" * (
        name == "var"
    )
    words += "." if is_standard else ", and return to the scale of {}."
    page.write("Rescale", say(words, *[x] * (not is_standard)), asked, *page.worked(value, numbers=False))
    return value
