"""The probability of an event, from the law of what it speaks of."""

import math

from derive.rules.textbook import calculus
from derive.rules.textbook.areas import area
from derive.rules.textbook.dependence import samples_of
from derive.rules.textbook.facts import choose
from derive.rules.textbook.known import Known, declared
from derive.rules.textbook.laws import independent_laws, law_of
from derive.rules.textbook.linear import powered
from derive.rules.textbook.maps import Span, solved, span_of, whole_range
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import as_conjugate
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, total, unnamed
from derive.terms.core import INFINITY, Call, Number, Term, Variable, as_term, walk
from derive.terms.functions import beta, betainc, exp
from derive.terms.notation import Label, Over, Rounded, Running
from derive.terms.questions import P, pdf

_FEW_TERMS, _MOST_TERMS = 3, 300
_MOST_MASSES = 5  # that are added up in a closed form
_MOST_SHAPE = 3  # roughly, of a density that is integrated


def from_one_law(page: Page, event: Term) -> Term:
    asked, event = page.given(P(event)), unnamed(event)
    with page.attempt():
        return _race(page, asked, event)
    span, change = solved(page, span_of(page, event))
    for special in (_all_of, area, _next_lifetime) if change.kind == "same" else ():
        with page.attempt():
            return special(page, asked, span)
    law = law_of(page, span.subject)
    if _is_elementary(page, law):
        with page.attempt():
            page.forget_letters()
            return calculus.mean_of(page, event)
    value = mass(page, law, span)
    if page.steps and page.spelt(page.steps[-1].left) == page.spelt(asked):  # the prediction has said it
        return value
    sentence = say("")
    if change.kind == "same" and is_call(event, "<", "<=") and is_call(event.parts[0], "^"):
        sentence = say("The event {} is {}.", event, folded(span.event))
    if change.kind != "same":
        words = f"{{}} is {'increasing' if change.rising else 'decreasing'} in {{}}, so the event is {{}}."
        sentence = (
            say("The event {} is {}.", event, span.event)
            if change.kind == "line"
            else say(words, change.whole, change.inner, span.event)
        )
    if law.lattice:
        rule, words = "The mass function", f"Use that of {law.a_noun}."
        if not span.is_point:
            rule, words = "Add up the masses", f"Sum the {law.facts.noun} mass function over the values in the event."
            if span.upper is None and is_call(value, "+") and is_number(value.parts[0], 1):
                words = f"Sum the {law.facts.noun} mass function over the other values, and take that from 1."
            if law.name == "Geometric":
                rule, words = "The geometric tail", "The wait goes on just as long as every trial fails."
    elif law.name == "Normal" and is_number(law.parameters[0], 0) and is_number(law.parameters[1], 1):
        rule, words = "The normal distribution function", "It is Φ."
    elif law.name in ("Normal", "LogNormal"):
        start = "Subtract the mean" if law.name == "Normal" else "Take the logarithm, subtract its mean"
        rule, words = "Standardise", f"{start}, and divide by the standard deviation."
    else:
        rule, words = "The distribution function", f"Use that of {law.a_noun}."
        words = words.replace("that", "the distribution function") if sentence.words else words
    closed, sides = value, page.worked(value)
    if any(isinstance(part, Over) for part in walk(value)) or (law.name == "Poisson" and not span.is_point):
        closed = _by_tails(page, law, span)
    if law.lattice and not isinstance(sides[-1], Rounded | Number):
        if isinstance(last := page.held(closed), Rounded | Number) or (closed is not value and law.name == "Poisson"):
            sides = [*sides[:2], last]
    page.write(rule, sentence.then(say(words)), asked, *sides)
    return closed


def _is_elementary(page: Page, law: Known) -> bool:
    """Whether a book would integrate the density, which has a few terms, and not quote an incomplete function."""
    shapes = [rational(page.exact(each)) for each in law.parameters[: {"Gamma": 1, "Beta": 2}.get(law.name, 0)]]
    whole = [int(shape) for shape in shapes if shape is not None and shape.q == 1]
    return len(whole) == len(shapes) > 0 and 1 < sum(whole) <= _MOST_SHAPE * len(whole) + 1 and not page.has_symbols


def _by_tails(page: Page, law: Known, span: Span) -> Term:
    """The closed form of a sum of masses."""
    first, last = whole_range(page, span)
    first = None if first is None or page.sign(first - law.support[0]) <= 0 else first
    if law.name == "Poisson" and (end := first if last is None else last) is not None and end <= _MOST_MASSES:
        rate, counts = law.parameters[0], range(end) if last is None else range(first or 0, end + 1)
        inside = product(page.exact(total(rate**k / math.factorial(k) for k in counts)), exp(-rate))
        return 1 - inside if last is None else inside
    if not law.facts.family.form.tails:
        top = whole_range(page, Span(span.subject, *law.support, (True, True)))
        ends = top[0] if first is None else first, top[1] if last is None else last
        assert ends[0] is not None and ends[1] is not None
        return total(law.density(as_term(k)) for k in range(ends[0], ends[1] + 1))
    if last is not None and law.support[1] is not INFINITY and page.sign(law.support[1] - last) == 0:
        last = None
    if last is None:
        return as_term(1) if first is None else law.tail(as_term(first - 1), True)
    return total([law.tail(as_term(last), False), 0 if first is None else -law.tail(as_term(first - 1), False)])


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
    (first, last), (bottom, top) = whole_range(page, span), law.support
    lowest, most = whole_range(page, Span(top, bottom, None, (True, True)))[0], None
    if top is not INFINITY and not page.is_symbolic(page.exact(top)):
        most = whole_range(page, Span(top, None, top, (True, True)))[1]
    elif top is not INFINITY:
        page.require(top - (last if last is not None else first or 0) + 1)
    assert lowest is not None
    first = lowest if first is None else max(first, lowest)
    if last is not None and (last < first or (most is not None and last > most)):
        raise NotCovered
    if last is None and (first == lowest or (most is not None and first > most)):
        raise NotCovered
    if law.name == "Geometric" and first != last:
        beyond = [folded(law.tail(as_term(k), True)) for k in (first - 1, last) if k is not None]
        return beyond[0] - beyond[1] if beyond[1:] else beyond[0]

    def terms(first: int, last: int) -> Term:
        if first == last:
            return law.density(as_term(first)) if first > 1 else folded(law.density(as_term(first)))
        if last - first < _FEW_TERMS - 1:
            return total(terms(k, k) for k in range(first, last + 1))
        k = Running(page.index or page.name("k", "j"), as_term(first), as_term(last), True)
        return Over("+", law.density(k), (k, k.lower, k.upper))

    if last is None and (most is None or first - lowest <= _FEW_TERMS < most - first):
        return Call("+", 1, -terms(lowest, first - 1))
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
        lesser, greater = [*zip(event.parts, laws, strict=True)][:: 1 if is_call(event, "<", "<=") else -1]
        return _of_two_betas(page, asked, lesser, greater)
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


def _of_two_betas(page: Page, asked: Term, lesser: tuple[Term, Known], greater: tuple[Term, Known]) -> Term:
    """If the first parameter of the greater is whole, its tail is a finite sum, and so is the answer."""
    (x, first), (y, second) = lesser, greater
    if {first.name, second.name} != {"Beta"}:
        raise NotCovered
    t = first.running(page.name("t", "u"))
    factors = (
        Label(second.tail(t, True), "{}", page.given(P(y > t))),
        Label(first.density(t), "{}", page.given(pdf(x, t))),
    )
    sentence = say("Given {}, the event is {}. Average its probability over {}.", x == t, y > t, t)
    (a, b), (c, d) = second.parameters, first.parameters
    if (size := rational(page.exact(a))) is None or size.q != 1 or size > _MOST_TERMS:
        spelt = page.integral(Call("*", second.tail(t, True), first.density(t)), t)
        page.write("Condition", sentence, asked, page.integral(Call("*", *factors), t), spelt)
        return asked
    page.write("Condition", sentence, asked, page.integral(Call("*", *factors), t))
    k = Running(page.name("k", "j"), as_term(0), a - 1, True)
    terms = Over("+", choose(b + k - 1, k) * t**k * (1 - t) ** b, (k, k.lower, k.upper))
    sentence = say("Since {} is a whole number, integration by parts comes to an end.", a)
    page.write("The tail of a beta", sentence, page.given(P(y > t)), terms)
    value = Over("+", choose(b + k - 1, k) * beta(c + k, b + d) / beta(c, d), (k, k.lower, k.upper))
    page.write("Integrate", say("Each term is a beta integral."), asked, *page.worked(value))
    return value


def _all_of(page: Page, asked: Term, span: Span) -> Term:
    """The least or the greatest of independent variables, against one edge."""
    term = unnamed(span.subject)
    if not is_call(term, "min", "max") or (span.lower is None) == (span.upper is None):
        raise NotCovered
    least, edge = is_call(term, "min"), span.upper if span.lower is None else span.lower
    laws = independent_laws(page, list(term.parts))
    closed = (span.closed[span.lower is None] == ((span.upper is None) == least),) * 2
    each = Span(term, edge, None, closed) if least else Span(term, None, edge, closed)
    masses = {key: mass(page, law, each) for key, law in {id(law): law for law in laws}.items()}
    value = powered(masses[id(law)] for law in laws)
    value = value if (span.upper is None) == least else 1 - value
    verb = ("is at least" if closed[0] else "exceeds") if least else ("is at most" if closed[0] else "is below")
    words = f"The {'least' if least else 'greatest'} {verb} {{}} just when each {'does' if verb == 'exceeds' else 'is'}"
    sentence = say(
        words + ", so the probabilities multiply.", *(end for end in (span.lower, span.upper) if end is not None)
    )
    page.write("Independence", sentence, asked, *page.worked(value))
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
    chance = exp(-product(edge, at))
    average = page.integral(Call("*", chance, Label(law.density(at), "{}", page.given(pdf(x, at)))), at)
    value = b / (b + edge) if is_number(a, 1) else (b / (b + edge)) ** a
    sentence = say("Given {}, the chance is {}. Average it over {}, which is a gamma integral.", x, chance, x)
    page.write("Predict", sentence, page.given(P(new > edge)), average, *page.worked(value))
    if span.upper is None:
        return value
    page.write("Complement", say(""), asked, *page.worked(1 - value)[1:])
    return 1 - value
