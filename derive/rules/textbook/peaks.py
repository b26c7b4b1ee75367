"""The mode of a named law, and its region of highest density."""

from functools import reduce

from flint import fmpq

from derive.rules.textbook.components import is_mixed
from derive.rules.textbook.events import masses_of
from derive.rules.textbook.figures import as_typed, rounded, short
from derive.rules.textbook.inversion import equal_heights
from derive.rules.textbook.known import Known
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import cancelled
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.quantiles import Answer, as_asked, quantiles, together
from derive.terms.arithmetic import folded, rational
from derive.terms.core import Number, Question, Term, Variable, as_term
from derive.terms.notation import Item, Label, Running, figure
from derive.terms.questions import P, quantile


def mode(page: Page, question: Question) -> Term:
    subject = question.parts[0]
    law = law_of(page, subject).for_the_table(page)
    if law.lattice:
        return _of_a_count(page, law, subject, page.given(question))
    value, asked = law.quoted(page, "mode"), page.given(question)
    if law.form.bell is not None:
        sentence = say(f"The density of {law.a_noun} has one peak, at its centre.")
        page.write("Symmetry", sentence, asked, *page.worked(value))
        return value
    assert law.facts.score
    slope = cancelled(
        law.facts.score(Label(value, "{}", Running(page.value_name(subject), *law.support)), *law.parameters)
    )
    page.write("Score equation", say("At the peak, the log density has slope zero."), folded(slope), as_term(0))
    page.write(
        "Solve",
        say("There is one root, and the slope is positive before it and negative after."),
        asked,
        *page.worked(value),
    )
    return value


def likeliest(page: Page, question: Question) -> Term:
    """Of a variable with a few values. Of two that tie, it is the first."""
    if not isinstance(x := question.parts[0], Variable) or not is_mixed(page, x):
        raise NotCovered
    masses = sorted(masses_of(page, x).items())
    at, highest = reduce(lambda best, other: other if page.sign(other[1] - best[1]) > 0 else best, masses)
    page.write("The peak", say("The largest mass is {}.", highest), page.given(question), value := figure(at))
    return value


def _of_a_count(page: Page, law: Known, subject: Term, asked: Term) -> Term:
    p, k = law.parameters[-1], Running(page.name("k", "j"), as_term(1), law.support[1], True)
    if not law.series.successive or law.alias:
        raise NotCovered
    ratio, edge = law.series.successive(k, *law.parameters)
    page.require(edge, *[p, 1 - p] * bool(law.form.trials or law.form.waits))
    if (turn := rational(page.exact(edge))) is None:
        raise NotCovered
    left = page.given(P(subject == k)) / page.given(P(subject == k - 1))
    page.write("Successive masses", say("Divide each mass by the one before."), left, ratio)
    words = "The masses rise while {}, which is {}, and then they fall." + " The two highest are equal." * (turn.q == 1)
    page.write("The peak", say(words, k < edge, page.exact(edge)), asked, value := Number(fmpq(turn.ceil() - 1)))
    return value


def _slope(page: Page, law: Known) -> int:
    """The sign of a monotone density's slope, and otherwise 0."""
    law = law if law.lattice else law.general
    if law.form.as_beta:
        a, b = (page.sign(each - 1) for each in law.parameters)
        return (a > b) - (a < b) if a * b <= 0 else 0
    return -(law.form.power_law is not None or bool(law.form.as_gamma and page.sign(law.parameters[0] - 1) <= 0))


def _to_one_end(page: Page, question: Question, law: Known, rises: bool) -> Answer:
    subject, level = question.parts
    cut = quantile(subject, page.exact(1 - level) if rises else level)
    if not isinstance(value := quantiles(page, cut), Term):
        raise NotCovered
    ends = [value, law.support[1]] if rises else [law.support[0], value]
    words = "The density %s throughout, so the region runs from that quantile to the %s end."
    sentence = say(words % (("rises", "upper") if rises else ("falls", "lower")))
    asked = as_asked(page, question, Item(question, 0, 1))
    sides = (
        together([page.exact(end) for end in ends]),
        together([short(page.exact(end), always=True) for end in ends]),
    )
    page.write("Highest density", sentence, asked, *sides)
    return [ends]


def highest_density(page: Page, question: Question) -> Answer:
    """For a density that rises to one peak and falls."""
    subject, level = question.parts[0], as_typed(question.parts[1])
    law = law_of(page, subject)
    page.require(level, 1 - level)
    if law.form.bell is not None:
        page.opening = page.opening.then(say("The density falls on each side of its one peak."))
        ends = quantiles(page, question)
        return ends and [ends]
    if slope := _slope(page, law):
        return _to_one_end(page, question, law, slope > 0)
    law = law.in_figures(page)
    if not law.facts.kernel:
        raise NotCovered
    law.quoted(page, "mode")
    low, high = (
        Label(Item(question, 0, i), "{}", Running(page.name(name), *law.support)) for i, name in enumerate("lu")
    )
    sentence = say(
        "The density has one peak, so the region is an interval from {} to {}, whose ends are equally high.", low, high
    )
    page.write(
        "Equal heights", sentence, *(folded(law.facts.kernel(end, *law.parameters), figure) for end in (low, high))
    )
    inside = page.given(P((low <= subject) & (subject <= high)))
    sentence = say("It must hold {} of the mass. These two equations fix the ends.", level)
    page.write("The mass", sentence, inside, law.tail(high, False) - law.tail(low, False), level)
    with page.attempt():
        figures = list(map(rounded, (low.meaning, high.meaning), equal_heights(page, law, level)))
        page.write("Solve", say(""), as_asked(page, question, high), together([low, high]), together(figures))
    return None
