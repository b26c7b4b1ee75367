"""Questions that a sum over the values of one count answers."""

from derive.families import FACTS, form_of
from derive.rules.steps import Phrase
from derive.rules.textbook import calculus
from derive.rules.textbook.dependence import is_unobserved, parents, variables
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known, declared, is_uniform_count
from derive.rules.textbook.laws import independent_laws, law_of
from derive.rules.textbook.linear import combination, powered, times, with_powers_added
from derive.rules.textbook.maps import Span, span_of, whole_range
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import mass
from derive.terms.arithmetic import folded, holds, is_call, is_number, product, rational, substituted, total, unnamed
from derive.terms.core import INFINITY, Call, Term, Variable, as_term
from derive.terms.notation import Given, Label, Over, Running, figure
from derive.terms.questions import P, mean

_MOST_TERMS, _FEW_TERMS = 60, 4


def _masses(page: Page, n: Term) -> tuple[Running, Term]:
    """A variable over the values of a count, and the mass there."""
    name = page.index or page.name("j", "i")
    if is_uniform_count(declared(page, n)[0]) and not parents(page, n) and is_unobserved(page, n):
        low, high = map(as_typed, declared(page, n)[1])
        return Running(name, low, high, True), 1 / folded(high - low + 1)
    if not (law := law_of(page, n)).lattice:
        raise NotCovered
    return (k := law.running(name)), law.density(k)


def _added_up(page: Page, series: Over, asked: Term) -> Term:
    """The question itself, if the sum is endless or long."""
    assert series.index
    k, first, last = series.index
    if last is INFINITY or page.is_symbolic(page.exact(first + last)):
        return asked
    start, stop = whole_range(page, Span(k, first, last, (True, True)))
    assert start is not None and stop is not None
    if stop - start > _MOST_TERMS:
        return asked
    return total(substituted(series.body, {k: as_term(j)}) for j in range(start, stop + 1))


def _write_sum(page: Page, rule: str, sentence: Phrase, asked: Term, general: list[Term], series: Over) -> Term:
    value = _added_up(page, series, asked)
    page.write(rule, sentence, asked, *general, series, *([] if value.asks else page.worked(value)[-1:]))
    return value


def of_a_sum(page: Page, event: Term) -> Term:
    """One value of a sum of two counts that has no named law."""
    span = span_of(page, event)
    weights, shift = combination(unnamed(span.subject))
    if len(weights) != 2 or not (span.is_point and is_number(shift, 0) and all(is_number(c, 1) for c, _ in weights)):
        raise NotCovered
    laws, (n, highest) = independent_laws(page, [part for _, part in weights]), whole_range(page, span)
    if n is None or n != highest or not all(law.lattice for law in laws):
        raise NotCovered
    (a, b), (c, d) = (law.support for law in laws)
    low, high = (a if d is INFINITY else Call("max", a, n - d)), (n - c if b is INFINITY else Call("min", b, n - c))
    j = Running(page.name("j", "k"), page.exact(low), page.exact(high), True)
    if page.sign(j.upper - j.lower) < 0:
        raise NotCovered
    series = Over("+", product(laws[0].density(j), laws[1].density(n - j)), (j, j.lower, j.upper))
    sentence = say("Add up the ways in which two independent counts make {}.", n)
    if not holds(each := with_powers_added(series.body), j):
        value, sentence = (
            product(page.exact(j.upper - j.lower + 1), each),
            sentence.then(say("All are equally likely.")),
        )
        page.write("Convolution", sentence, page.given(P(event)), series, *page.worked(value))
        return value
    return _write_sum(page, "Convolution", sentence, page.given(P(event)), [], series)


def of_a_comparison(page: Page, event: Term) -> Term:
    """Of two independent counts. For geometric ones, the sum is a geometric series."""
    if not is_call(term := unnamed(event), "==", "<", "<=", ">", ">=") or not all(part.random for part in term.parts):
        raise NotCovered
    assert isinstance(term, Call)
    x, y = term.parts[:: -1 if term.name[0] == ">" else 1]
    first, second = independent_laws(page, [x, y])
    if not (first.lattice and second.lattice and page.are_alike([first.support[0], second.support[0]])):
        raise NotCovered
    if second.support[1] is not INFINITY and not (term.name == "==" and first is second):
        raise NotCovered
    k, asked = first.running(page.index or page.name("k", "j")), page.given(P(event))
    rest = {"==": y == k, "<": y > k, ">": y > k}.get(term.name, y >= k)
    chance = second.density(k) if term.name == "==" else second.tail(k if "=" not in term.name else k - 1, True)
    if term.name[1:] == "=" != term.name[0] and not second.form.memoryless:
        raise NotCovered
    ends = k, k.lower, k.upper
    labels = Label(first.density(k), "{}", page.given(P(x == k))), Label(chance, "{}", page.given(P(rest)))
    series = Over("+", powered([folded(first.density(k)), folded(chance)]), ends)
    sentence = say("Add over the values of {}, which is independent of {}.", x, y)
    value = _write_sum(page, "Total probability", sentence, asked, [Over("+", Call("*", *labels), ends)], series)
    if not (first.form.memoryless and second.form.memoryless):
        return value
    ratio = (
        (1 - first.parameters[0]) * (1 - second.parameters[0])
        if first is not second
        else (1 - first.parameters[0]) ** 2
    )
    opening = folded(substituted(series.body, {k: k.lower}), figure)
    sentence = say("Its first term is {}, and each term is {} times the one before.", opening, ratio)
    page.write("The geometric series", sentence, asked, *page.worked(value := opening / (1 - ratio)))
    return value


def of_a_child(page: Page, event: Term) -> Term:
    """An event for a variable whose one parent is a count."""
    span = span_of(page, event)
    y = unnamed(span.subject)
    if not isinstance(y, Variable) or len(own := parents(page, y)) != 1 or not is_unobserved(page, y):
        raise NotCovered
    (name, arguments), n = declared(page, y), own[0]
    k, weight = _masses(page, n)
    trials = form_of(name).trials
    if name not in FACTS or (not trials and any(end.random for end in Known(name, arguments).support)):
        raise NotCovered
    law = Known(name, tuple(substituted(as_typed(each), {n: k}) for each in arguments))
    if trials and span.is_point and span.lower is not None and arguments[0] is n:
        chance, k.lower = folded(law.density(span.lower), figure), page.exact(Call("max", k.lower, span.lower))
    elif not trials or not arguments[0].random:
        chance = mass(page, law, span)
    else:
        raise NotCovered
    left = Given(P(as_typed(event)), [n == k, *page.conditions], (*page.suppositions, n == k))
    page.write("Condition", say("Given {}, {}.", n == k, Call("~", y, law.law)), left, chance)
    series = Over("+", Call("*", weight, chance), (k, k.lower, k.upper))
    sentence = say("Weight that by the mass of each value of {}.", n)
    return _write_sum(page, "Total probability", sentence, page.given(P(event)), [], series)


def with_a_kink(page: Page, g: Term) -> Term:
    """g is a line from some value on. Its mean is that of the line, put right at the values before."""
    x, *others = variables(g)
    if others or not (law := law_of(page, x)).lattice or (lowest := rational(law.support[0])) is None:
        raise NotCovered
    start, line = calculus.last_line(page, g, x)
    gaps = {k: page.exact(substituted(g - line, {x: as_term(k)})) for k in range(int(lowest), min(start, _MOST_TERMS))}
    gaps = {k: gap for k, gap in gaps.items() if not is_number(gap, 0)}
    if start > _MOST_TERMS or (law.support[1] is not INFINITY and page.sign(law.support[1] - start) < 0):
        raise NotCovered
    general, value = (substituted(line, {x: each}) for each in (page.given(mean(x)), law.quoted(page, "mean")))
    masses = {k: folded(law.density(as_term(k))) for k in gaps}
    sentence = say("{} equals {} at every value that the count can take.", as_typed(g), line)
    if gaps:
        sentence = say(
            "From {} on, it equals {}. Take the mean of that, and put it right at the values before.",
            x == max(gaps) + 1,
            line,
        )
    if len(gaps) > _FEW_TERMS:
        k = Running(page.index or page.name("k", "j"), as_term(min(gaps)), as_term(max(gaps)), True)
        rest = [Over("+", product(as_typed(substituted(g - line, {x: k})), law.density(k)), (k, k.lower, k.upper))]
        sides = [total([value, *rest])]
    else:
        sides = [total([general, *(times(gap, page.given(P(x == k))) for k, gap in gaps.items())])]
    value = total([value, *(times(gap, masses[k]) for k, gap in gaps.items())])
    last = page.worked(value)
    page.write(
        "Split the sum" if gaps else "Simplify",
        sentence,
        page.given(mean(g)),
        *sides,
        *(last if len(gaps) <= _FEW_TERMS else last[-1:]),
    )
    return value


def by_definition(page: Page, g: Term) -> Term:
    x, *others = variables(g)
    if others:
        raise NotCovered
    k, weight = _masses(page, x)
    series = Over("+", product(as_typed(substituted(g, {x: k})), weight), (k, k.lower, k.upper))
    return _write_sum(page, "Definition", say("Weight each value by its mass."), page.given(mean(g)), [], series)
