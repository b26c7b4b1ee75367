"""The probability of an event, from the law of what it speaks of."""

import math

from derive.families import form_of
from derive.families.facts import Tabulated
from derive.rules.textbook import calculus
from derive.rules.textbook.areas import area
from derive.rules.textbook.dependence import samples_of
from derive.rules.textbook.figures import put_in, short
from derive.rules.textbook.known import Known, as_conjugate, declared, formula
from derive.rules.textbook.laws import independent_laws, law_of
from derive.rules.textbook.linear import gathered, powered
from derive.rules.textbook.maps import Span, solved, span_of, whole_range
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import (
    elementary,
    folded,
    is_call,
    is_number,
    product,
    rational,
    taken_from_one,
    total,
    unnamed,
)
from derive.terms.core import INFINITY, Call, Number, Symbol, Term, Variable, as_term, walk
from derive.terms.functions import Phi, beta, betainc, choose, exp
from derive.terms.notation import Label, Over, Rounded, Running, figure
from derive.terms.questions import P, pdf

_FEW_TERMS, _MOST_TERMS = 3, 300
INCOMPLETE = "betainc", "gammainc", "gammainc_upper"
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
    law = law_of(page, span.subject).in_figures(page)
    if law.special.form.is_lifetime and not law.form.is_lifetime:
        page.opening = page.opening.then(say(f"A {law.facts.noun} of shape 1 is {law.special.a_noun}."))
        law = law.special
    ends = [end for end in (span.lower, span.upper) if end is not None]
    if (
        (law.form.as_beta or law.form.bell is not None)
        and not ends[1:]
        and (centre := law.centre(page)) is not None
        and page.are_alike([*ends, centre])
    ):
        page.state_in_figures()
        page.write(
            "Symmetry", say("The density is symmetric about {}.", page.held(centre)), asked, half := as_term(1) / 2
        )
        return half
    if _is_elementary(page, law):
        with page.attempt():
            page.forget_letters()
            return calculus.mean_of(page, event)
    value = mass(page, law, span)
    if page.steps and page.spelt(page.steps[-1].left) == page.spelt(asked):  # the prediction has said it
        return value
    sentence = say("")
    if change.kind == "same" and is_call(event, "<", "<=") and is_call(event.parts[0], "^", "abs"):
        sentence = say("The event {} is {}.", event, _with_ends_folded(span).event)
    if change.kind != "same":
        words = f"{{}} is {'increasing' if change.rising else 'decreasing'} in {{}}, so the event is {{}}."
        sentence = (
            say("The event {} is {}.", event, span.event)
            if change.kind == "line"
            else say(words, change.whole, change.inner, span.event)
        )
    if law.lattice:
        rule, words = "The mass function", f"Use that of {law.a_noun}."
        if span.is_point and page.index and page.steps and page.steps[-1].rule == "Name the law":
            assert span.lower is not None
            rule, words = "The probability", ""
            sentence = sentence.then(say("Put {} in that mass function.", Symbol(page.index) == span.lower))
        if not span.is_point:
            rule, words = "Add up the masses", f"Sum the {law.facts.noun} mass function over the values in the event."
            if span.upper is None and is_call(value, "+") and is_number(value.parts[0], 1):
                words = f"Sum the {law.facts.noun} mass function over the other values, and take that from 1."
            if law.form.is_wait:
                rule, words = "The geometric tail", "The wait outlasts a number of trials just when all of them fail."
    elif law.form.is_normal and is_number(law.parameters[0], 0) and is_number(law.parameters[1], 1):
        rule, words = "The distribution function", "That of a standard normal is Φ."
    elif law.form.normal_in is not None:
        start = "Subtract the mean" if law.form.is_normal else "Take the logarithm, subtract its mean"
        rule, words = "Standardise", f"{start}, and divide by the standard deviation."
    else:
        rule, words = "The distribution function", f"Use that of {law.a_noun}."
        words = words.replace("that", "the distribution function") if sentence.words else words
    closed, sides = value, page.worked(value)
    if not law.lattice and law.facts.kernel and any(is_call(part, *INCOMPLETE) for part in walk(value)):
        pairs = zip((span.lower, span.upper), law.support, strict=True)
        lower, upper = (own if end is None else end for end, own in pairs)
        at = Running(page.value_name(span.subject), lower, upper)
        sides.insert(0, page.integral(Label(law.density(at), "{}", page.given(pdf(span.subject, at))), at))
        if not page.is_symbolic(value):
            sides[-1:] = [*sides[-1:] * (len(sides) < 3), page.exact(value), short(page.exact(value))]
        function = "beta" if law.form.as_beta else "gamma"
        rule, words = (
            "The probability",
            f"Integrate the density. That gives an incomplete {function} function.",
        )
    if any(isinstance(part, Over) for part in walk(value)) or (law.form.events is not None and not span.is_point):
        closed = _by_tails(page, law, span)
    if law.facts.tabulated and not page.is_symbolic(value):
        sides.append(short(page.exact(elementary(value))))
    if law.lattice and not isinstance(sides[-1], Rounded | Number):
        last = (
            short(page.exact(closed)) if any(is_call(part, *INCOMPLETE) for part in walk(closed)) else page.held(closed)
        )
        if isinstance(last, Rounded | Number) or (closed is not value and law.form.events is not None):
            sides = [*sides[:2], last]
    page.write(rule, sentence.then(say(words)), asked, *sides, *_as_in_a_table(sides[-1]))
    return closed


def _with_ends_folded(span: Span) -> Span:
    lower, upper = (None if end is None else folded(end, figure) for end in (span.lower, span.upper))
    return span._replace(lower=lower, upper=upper)


def _as_in_a_table(side: Term) -> list[Term]:
    """Φ(2.057), for 1 - Φ(-2.057)."""
    tail = taken_from_one(side)
    if tail is not None and is_call(tail, "Phi") and isinstance(z := tail.parts[0], Rounded):
        return [Phi(Rounded(-z.meaning, z.text[1:]))] * z.text.startswith("-")
    return []


def _is_elementary(page: Page, law: Known) -> bool:
    """Whether a book would integrate the density, which has a few terms, and not quote an incomplete function."""
    own = law.form.as_beta or (law.form.as_gamma or ())[:1]
    shapes = [rational(page.exact(formula(law.family, each, law.parameters))) for each in own]
    whole = [int(shape) for shape in shapes if shape is not None and shape.q == 1]
    return len(whole) == len(shapes) > 0 and 1 < sum(whole) <= _MOST_SHAPE * len(whole) + 1 and not page.has_symbols


def _by_tails(page: Page, law: Known, span: Span) -> Term:
    """The closed form of a sum of masses."""
    first, last = whole_range(page, span)
    first = None if first is None or page.sign(first - law.support[0]) <= 0 else first
    if law.form.events is not None and (end := first if last is None else last) is not None and end <= _MOST_MASSES:
        rate, counts = law.parameters[0], range(end) if last is None else range(first or 0, end + 1)
        inside = product(page.exact(total(rate**k / math.factorial(k) for k in counts)), exp(-rate))
        return 1 - inside if last is None else inside
    if not law.form.tails:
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
    if law.facts.tabulated:
        return _from_tables(page, law, law.facts.tabulated, span)
    if span.lower is None:
        assert span.upper is not None
        return law.tail(span.upper, False)
    if span.upper is None:
        return law.tail(span.lower, True)
    if law.form.tails and law.form.tails[1].size < law.form.tails[0].size:  # the upper tail is the simpler
        return law.tail(span.lower, True) - law.tail(span.upper, True)
    return law.tail(span.upper, False) - law.tail(span.lower, False)


def _from_tables(page: Page, law: Known, table: Tabulated, span: Span) -> Term:
    df, loc, scale = law.parameters

    def below(end: Term) -> Term:
        z = folded((end - loc) / scale)
        beyond = table.beyond(z, df)
        shown = z if is_number(loc, 0) or is_number(scale, 1) else (end - short(loc)) / short(scale)
        return Label(1 - beyond if page.sign(z) > 0 else beyond, table.letter + "({}; {})", shown, df)

    page.unsaid.append(say(f"{table.letter} is {table.words}"))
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
    if law.form.is_wait and first != last:
        beyond = [folded(law.tail(as_term(k), True)) for k in (first - 1, last) if k is not None]
        return beyond[0] - beyond[1] if beyond[1:] else beyond[0]

    def terms(first: int, last: int) -> Term:
        if first == last:
            height = law.density(as_term(first))
            return height if first > 1 or put_in(height) is height else folded(height)
        if last - first < _FEW_TERMS - 1:
            return total(terms(k, k) for k in range(first, last + 1))
        k = Running(page.index or page.name("k", "j"), as_term(first), as_term(last), True)
        return Over("+", law.density(k), (k, k.lower, k.upper))

    if last is None and (most is None or first - lowest < most - first):
        return Call("+", 1, -terms(lowest, first - 1))
    last = most if last is None else last
    assert last is not None
    return terms(first, last)


def _race(page: Page, asked: Term, event: Term) -> Term:
    """Of two independent gammas."""
    if not is_call(event, "<", "<=", ">", ">=") or not all(isinstance(part, Variable) for part in event.parts):
        raise NotCovered
    laws = [law.in_letters(page) for law in independent_laws(page, list(event.parts))]
    pairs = list(zip(event.parts, (as_conjugate(law.name, law.parameters) for law in laws), strict=True))
    if not all(law.general.form.as_gamma for law in laws):
        lesser, greater = [*zip(event.parts, laws, strict=True)][:: 1 if is_call(event, "<", "<=") else -1]
        return _of_two_betas(page, asked, lesser, greater)
    (x, (_, (a, r))), (y, (_, (b, s))) = pairs if is_call(event, "<", "<=") else pairs[::-1]
    if all(law.form.is_lifetime for law in laws):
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
    if not (first.form.as_beta and second.form.as_beta):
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
    sides = [value]
    if len(masses) > 1 and all(is_call(each, "exp") for each in masses.values()):
        sides.append(exp(-gathered(folded(-masses[id(law)].parts[0]) for law in laws)))
    *general, value = (side if (span.upper is None) == least else 1 - side for side in sides)
    verb = ("is at least" if closed[0] else "exceeds") if least else ("is at most" if closed[0] else "is below")
    words = f"The {'least' if least else 'greatest'} {verb} {{}} just when each {'does' if verb == 'exceeds' else 'is'}"
    sentence = say(
        words + ", so the probabilities multiply.", *(end for end in (span.lower, span.upper) if end is not None)
    )
    sentence = sentence.then(say("Take that from 1." * ((span.upper is None) != least)))
    page.write("Independence", sentence, asked, *general, *page.worked(value))
    return value


def _next_lifetime(page: Page, asked: Term, span: Span) -> Term:
    """A tail of an exponential whose rate is gamma."""
    new, edge = span.subject, span.upper if span.lower is None else span.lower
    if not isinstance(new, Variable) or new in page.model.data or samples_of(page, new) or edge is None:
        raise NotCovered
    name, arguments = declared(page, new)
    if (
        not form_of(name).is_lifetime
        or not isinstance(x := arguments[0], Variable)
        or (span.lower is None) == (span.upper is None)
    ):
        raise NotCovered
    found = law_of(page, x).in_letters(page)
    if not (law := found.general).form.as_gamma:
        raise NotCovered
    page.require(edge)
    (a, b), at = law.parameters, law.running(page.value_name(x))
    chance = exp(-product(edge, at))
    average = page.integral(Call("*", chance, Label(law.density(at), "{}", page.given(pdf(x, at)))), at)
    value = b / (b + edge) if is_number(a, 1) else (b / (b + edge)) ** a
    sentence = say("Given {}, the chance is {}. Average it over {}, which is a gamma integral.", x, chance, x)
    page.write("Predict", sentence, page.given(P(new > edge)), average, *page.worked(value))
    if span.upper is None:
        return value
    page.write("Complement", say(""), asked, *page.worked(1 - value)[1:])
    return 1 - value
