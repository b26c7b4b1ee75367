"""A variable that is known to lie in a range."""

from collections.abc import Sequence

from derive.families.parameters import variance_of
from derive.rules.textbook.dependence import events_of
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known, truncation_of
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import ZERO, cancelled
from derive.rules.textbook.maps import Span, intersection, solved, span_of, whole_range
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import mass
from derive.terms.arithmetic import folded, is_number, total, unnamed
from derive.terms.core import INFINITY, Question, Term, Value, Variable, as_term
from derive.terms.functions import Phi, phi
from derive.terms.notation import DATA_ALONE, Running, figure
from derive.terms.questions import P, pdf


def is_truncated(page: Page, x: Term) -> bool:
    return isinstance(x, Variable) and x not in page.model.data and bool(events_of(page, x))


def _window(page: Page, x: Term) -> tuple[Known, Span]:
    """The law of x before it was truncated, and what is left of its range."""
    window = intersection(page, [solved(page, span_of(page, event))[0] for event in events_of(page, x)])
    if window.subject is not x:
        raise NotCovered
    with page.supposing(DATA_ALONE):
        return law_of(page, x).in_figures(page), window


def truncated_probability(page: Page, event: Term) -> Term:
    asked, span = page.given(P(event)), solved(page, span_of(page, event))[0]
    if not is_truncated(page, span.subject):
        raise NotCovered
    law, window = _window(page, span.subject)
    if law.lattice and not law.form.memoryless:
        raise NotCovered
    both = intersection(page, [span, window])
    top, bottom = (mass(page, law, each) for each in (both, window))
    with page.supposing(DATA_ALONE):
        named = [page.given(P(each.event)) for each in (both, window)]
    sentence = say("Both events hold just when {}.", both.event)
    page.write("Conditional probability", sentence, asked, named[0] / named[1])
    if law.form.memoryless and both.upper is None and both.lower is not None and window.lower is not None:
        ends = (
            [whole_range(page, each)[0] or 0 for each in (both, window)] if law.lattice else [both.lower, window.lower]
        )
        gap = page.shortened(page.exact(cancelled(as_term(ends[0]) - ends[1])))
        value = law.tail(folded(gap + law.support[0] - int(law.lattice), figure), True)
        sentence = say(f"Divide the two tails of the {law.facts.noun}. Only the further wait is left.")
        page.write("No memory", sentence, asked, top / bottom, *page.worked(value))
        return value
    rule, words = "The distribution function", f"Use that of {law.a_noun}."
    if law.form.is_normal:
        rule, words = "Standardise", "Measure each end from the mean, in standard deviations."
    page.write(rule, say(words), asked, *page.worked(top / bottom))
    return top / bottom


def truncated_moment(page: Page, name: str, x: Term) -> Term:
    law, window = _window(page, x)
    asked = page.given(Question(name, x))
    if law.form.is_lifetime and window.upper is None and window.lower is not None:
        page.require(window.lower)
        value = total([window.lower if name == "mean" else 0, law.quoted(page, name)])
        sentence = say("Beyond {}, the excess of an exponential has the same law as the variable itself.", window.lower)
        page.write("No memory", sentence, asked, *page.worked(value))
        return value
    if not law.form.is_normal or window.is_point:
        raise NotCovered
    (m, s), ends = law.parameters, []
    is_standard = is_number(m, 0) and is_number(s, 1)
    for end, letter in ((window.lower, "alpha"), (window.upper, "beta")):
        if end is None or is_standard:
            ends.append(end)
            continue
        ends.append(z := page.result(ZERO if page.are_alike([end, m]) else (as_typed(end) - m) / s, letter, "z"))
        which = "lower" if letter == "alpha" else "upper"
        page.write(
            "Standardise",
            say(f"Measure the {which} end in standard deviations."),
            z,
            *page.worked((end - m) / s),
            z.figure,
        )
    a, b = ends
    u = Running(page.name("z", "u"), -INFINITY if a is None else a, INFINITY if b is None else b)
    heights = total([0 if a is None else phi(a), 0 if b is None else -phi(b)])
    sentence = say("The derivative of {} is {}.", phi(u), -(u * phi(u)))
    page.write("Truncated moment", sentence, page.integral(u * phi(u), u), heights)
    chance = total([1 if b is None else Phi(b), 0 if a is None else -Phi(a)])
    if a is not None and b is not None:
        whole, chance = chance, page.result(chance, "c", "Z")
        page.write("The range", say("Let {} be its probability.", chance), chance, whole, page.worked(whole)[-1])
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


def truncated_law(page: Page, question: Question) -> Term:
    """Of a variable that is known to lie in a range. Both ends of a `Truncated` are included."""
    if not is_truncated(page, x := unnamed(question.parts[0])):
        raise NotCovered
    law, window = _window(page, x)
    if window.is_point or law.form.is_flat:  # a uniform stays one
        raise NotCovered
    ends: Sequence[Value | None] = whole_range(page, window) if law.lattice else (window.lower, window.upper)
    lower, upper = (own if end is None else as_term(end) for end, own in zip(ends, law.support, strict=True))
    at = Running(page.name("k", "j") if law.lattice else page.value_name(x), lower, upper, law.lattice)
    height = P(x == at) if law.lattice else pdf(x, at)
    page.state_in_figures()
    with page.supposing(DATA_ALONE):
        general = page.given(height) / page.given(P(window.event))
    sentence = say(
        "For {}, divide by the probability of the range. Elsewhere it is 0.", window._replace(subject=at).event
    )
    page.write("Condition", sentence, page.given(height), general, shared=True)
    found = truncation_of(law.law, *ends)
    sentence = say(f"That is {law.a_noun}, truncated to the range.")
    figures = truncation_of(page.worked(law.law)[-1], *ends)
    page.write("Name the law", sentence, page.given(x), figures, relation="~", shared=True)
    return found
