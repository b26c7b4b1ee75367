"""Quantiles and equal-tail intervals."""

from typing import Any

from derive.rules.textbook import calculus
from derive.rules.textbook.figures import as_typed, short
from derive.rules.textbook.known import Known
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.maps import Span, peeled
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import mass
from derive.terms.arithmetic import folded, rational, total
from derive.terms.core import INFINITY, Question, Term, as_term
from derive.terms.notation import Label, Running
from derive.terms.questions import P, quantile

Answer = Term | list[Any] | None  # None, if the steps end in an equation
_MOST_VALUES, _FURTHEST_PEAK = 300, 60  # of a count whose masses are added up


def quantiles(page: Page, question: Question) -> Answer:
    subject, name = question.parts[0], question.name
    level = as_typed(question.parts[1]) if question.parts[1:] else as_term(1) / 2
    page.require(level, 1 - level)
    with page.attempt():
        return _of_a_named_law(page, question, level)
    if name != "interval":
        return calculus.quantile_of(page, subject, level, page.given(question))
    levels = [page.exact((1 + side * level) / 2) for side in (-1, 1)]
    ends = [calculus.quantile_of(page, subject, p, page.given(quantile(subject, p))) for p in levels]
    return [end for end in ends if end is not None] if all(end is not None for end in ends) else None


def _of_a_named_law(page: Page, question: Question, level: Term) -> Answer:
    subject, name = question.parts[0], question.name
    change = peeled(page, subject)
    law, x = law_of(page, change.inner), change.inner
    if law.lattice and change.kind != "same":
        raise NotCovered
    levels = [page.exact((1 + side * level) / 2) for side in (-1, 1)] if name == "interval" else [level]
    asks: list[Term] = (
        [page.given(quantile(subject, p)) for p in levels] if name == "interval" else [page.given(question)]
    )
    if law.lattice:
        ends = [_of_a_count(page, law, x, p, asked) for p, asked in zip(levels, asks, strict=True)]
        return ends if name == "interval" else ends[0]
    if law.name == "Gamma" and rational(page.exact(law.parameters[0])) == 1:
        law = Known("Exponential", law.parameters[1:])
        page.opening = page.opening.then(say("A gamma of shape 1 is an exponential."))
    if law.name == "Beta" and name != "interval" and rational(page.exact(law.parameters[1])) == 1:
        raise NotCovered  # its distribution function is a power, which `calculus` inverts
    q = law.running(page.name("q", "c"))
    if change.kind != "same":
        words = "{} is strictly %s in {}, so these two events are the same. Quantiles therefore pass through the map%s."
        words %= ("increasing", "") if change.rising else ("decreasing", ", with the tails exchanged")
        sides = P(subject <= change.forward(q)), P(x <= q if change.rising else x >= q)
        page.write("Monotone map", say(words, change.whole, x), *map(page.given, sides), shared=True)
    found = []
    for index, (p, asked) in enumerate(zip(levels, asks, strict=True)):
        own = p if change.rising else page.exact(1 - p)
        end = ("The lower end leaves {} below it.", "The upper end leaves {} above it.")[index]
        sentence = say(end, levels[0]) if name == "interval" else say("")
        if law.name in ("Normal", "StudentT", "LogNormal") and rational(2 * own) == 1:
            value = law.parameters[-2] if law.name != "LogNormal" else law.quoted(page, "quantile", own)
            whose = "The logarithm is normal, and half of its" if law.name == "LogNormal" else "Half of the"
            rule, sentence = "Symmetry", say(f"{whose} mass lies on each side of the centre.")
        elif law.facts.quantile:
            rule, value = "Invert the distribution function", law.quoted(page, "quantile", own)
            if not index:
                sentence = sentence.then(say("Solve {} for {}.", law.tail(q, False) == own, q))
        else:
            root = _write_equation(page, law, x, own, q.name, index if name == "interval" else None)
            if change.kind != "same":
                page.write("Map it back", say(""), asked, change.forward(root))
            continue
        found.append(value := change.forward(value) if change.kind != "same" else value)
        page.write(rule, sentence, asked, *page.worked(value))
    return None if len(found) < len(levels) else found if name == "interval" else found[0]


def _write_equation(page: Page, law: Known, x: Term, p: Term, name: str, index: int | None) -> Term:
    name += "" if index is None else "₁₂"[index]
    q = Label(quantile(x, p), "{}", Running(name, *law.support))
    below = law.tail(q, False)
    if law.name == "StudentT":
        df, loc, scale = law.parameters
        below = Label(below, "T({}; {})", folded((q - loc) / scale), df)
        page.unsaid += [say("T is Student's distribution function")] * (not index)
    which = "quantile" if index is None else ("lower end", "upper end")[index]
    sentence = say(f"The {which} {{}} is where the distribution function of the {law.facts.noun} reaches {{}}.", q, p)
    page.write("Invert the distribution function", sentence, page.given(P(x <= q)), below, p)
    return q


def _of_a_count(page: Page, law: Known, subject: Term, p: Term, asked: Term) -> Term:
    """The first value at which the distribution function reaches p."""
    if (lowest := rational(page.exact(law.support[0]))) is None or page.is_symbolic(page.exact(p)):
        raise NotCovered
    far = as_term(int(lowest) + _FURTHEST_PEAK)
    if law.support[1] is INFINITY or page.is_positive(law.support[1] - far):
        if page.is_positive(law.density(far + 1) / law.density(far) - 1):  # no book adds up so many
            raise NotCovered
    sums: list[Term] = []
    for k in range(int(lowest), int(lowest) + _MOST_VALUES):
        sums.append(page.exact(total([*sums[-1:], law.density(as_term(k))])))
        if page.sign(sums[-1] - p) >= 0:
            break
    else:
        raise NotCovered
    for j, below in list(enumerate(sums, int(lowest)))[-2:]:
        general = mass(page, law, Span(subject, None, as_term(j), (True, True)))
        sentence = say("This falls short of {}." if j < k else "This reaches {}.", p)
        page.write("Add up the masses", sentence, page.given(P(subject <= j)), general, short(below))
    page.write("The quantile", say("It is the first value at which the sum reaches {}.", p), asked, as_term(k))
    return as_term(k)
