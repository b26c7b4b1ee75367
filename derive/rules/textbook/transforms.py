"""Functions of variables whose laws are named too: lines, exponentials, squares and extremes."""

from derive.rules.textbook.known import Known
from derive.rules.textbook.linear import ONE, ZERO, cancelled, gathered, powered, rate_over, times
from derive.rules.textbook.maps import Map
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import conclude
from derive.terms.arithmetic import folded, is_number, is_reciprocal
from derive.terms.core import INFINITY, PI, Call, Term, as_term
from derive.terms.functions import Phi, exp, phi, sqrt
from derive.terms.notation import Law, Running
from derive.terms.questions import P, pdf


def _is_standard_uniform(law: Known) -> bool:
    return law.form.is_flat and law.general.form.as_beta is not None


def extreme_of(page: Page, subject: Term, least: bool, laws: list[Known]) -> Known:
    count = as_term(len(laws))
    if least and all(law.form.is_lifetime for law in laws):
        rates = [law.parameters[0] for law in laws]
        is_scaled = is_reciprocal(rates[0]) and page.are_alike(rates)  # a scale stays one
        found = Known("Exponential", (1 / (rates[0].parts[1] / count) if is_scaled else gathered(rates),))
    elif least and all(law.form.is_wait for law in laws) and page.are_alike([law.parameters[1] for law in laws]):
        found = Known("Geometric", (1 - powered(1 - law.parameters[0] for law in laws), laws[0].parameters[1]))
    elif all(map(_is_standard_uniform, laws)):
        found = Known("Beta", (ONE, count) if least else (count, ONE))
    else:
        raise NotCovered
    w = found.running(page.name("t", "w", "u"))
    each = [law.tail(w, least) for law in laws]
    joined = each[0] ** count if found.form.as_beta else cancelled(found.tail(w, True))
    words = "The least exceeds {} just when each does" if least else "The greatest is at most {} just when each is"
    left = page.given(P(subject > w if least else subject <= w))
    page.write(
        "Independence", say(words + ", so the probabilities multiply.", w), left, powered(each), joined, shared=True
    )
    function = "survival" if least else "distribution"
    return conclude(page, "Name the law", say(f"That is the {function} function of {found.a_noun}."), subject, found)


def square_of(page: Page, subject: Term, x: Term, law: Known) -> Known:
    if not law.form.is_normal or page.sign(law.parameters[0]) or page.sign(law.parameters[1] - 1):
        raise NotCovered
    half = ONE / 2
    found = Known("Gamma", (half, half), Law("ChiSquared", ("", ONE)))
    if page.roots[1:]:  # it is only a part of the question
        return conclude(page, "Name the law", say("The square of a standard normal is chi-squared."), subject, found)
    w = Running(page.value_name(subject), ZERO, INFINITY)
    sentence = say("For {}, {} just when {}.", w > 0, subject <= w, Call("and", -sqrt(w) <= x, x <= sqrt(w)))
    sides = Phi(sqrt(w)) - Phi(-sqrt(w)), 2 * Phi(sqrt(w)) - 1
    page.write("The distribution function", sentence, page.given(P(subject <= w)), *sides, shared=True)
    sides = phi(sqrt(w)) / sqrt(w), w**-half * exp(-(w / 2)) / sqrt(2 * PI)
    page.write(
        "Differentiate",
        say("The density is the derivative in {}.", w),
        page.given(pdf(subject, w)),
        *sides,
        shared=True,
    )
    return conclude(
        page, "Recognise the kernel", say("It is that of a gamma with shape 1/2 and scale 2."), subject, found
    )


def image_of(page: Page, subject: Term, change: Map, law: Known) -> Known:
    found = _image(page, change, law)
    w = found.running(page.value_name(subject))
    edge = change.inverse(w)
    event = change.inner <= edge if change.rising else change.inner >= edge
    sentence = say(f"The map is {'increasing' if change.rising else 'decreasing'}, so solve for {{}}.", change.inner)
    sides = page.given(P(event)), law.tail(edge, not change.rising)
    page.write("Change of variable", sentence, page.given(P(subject <= w)), *sides, shared=True)
    return conclude(page, "Name the law", say(f"That is the distribution function of {found.a_noun}."), subject, found)


def _image(page: Page, change: Map, law: Known) -> Known:
    """The family that the map takes this one to."""
    a, b = law.parameters[0], law.parameters[-1]
    for own in (law, law.general):
        if name := own.facts.images.get(change.kind):
            return Known(name, own.parameters)
    if change.kind == "minus log" and _is_standard_uniform(law):
        return Known("Exponential", (folded(1 / change.size),))
    if change.kind == "line" and law.form.is_normal:
        return Known(law.name, (change.forward(a), folded(times(folded(change.size), b))))
    if change.kind == "line" and law.form.is_flat:
        return Known(law.name, tuple(map(change.forward, (a, b) if change.rising else (b, a))))
    if change.kind == "line" and law.form.as_gamma and change.rising and is_number(change.forward(ZERO), 0):
        return Known(law.name, (*law.parameters[:-1], rate_over(b, change.size)))
    raise NotCovered
