"""Means, variances and covariances, from a table, by linearity and by conditioning."""

from contextlib import suppress

from derive.rules.textbook.dependence import events_of, parents, require_independent, samples_of
from derive.rules.textbook.expectations import from_the_definition, of_exponential, of_powers, of_wave
from derive.rules.textbook.facts import Known, declared
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.laws import ZERO, combination, law_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import is_truncated, truncated_moment
from derive.rules.textbook.updates import multiplier
from derive.terms.arithmetic import (
    folded,
    is_call,
    is_number,
    product,
    rational,
    total,
    unnamed,
)
from derive.terms.core import Call, Question, Term, Variable
from derive.terms.functions import sqrt
from derive.terms.questions import cov, mean, sd, var

_NOUNS = {"mean": "mean", "var": "variance"}


def moment(page: Page, name: str, subject: Term) -> Term:
    """The mean, var or sd."""
    if name == "sd":
        return _sd(page, subject)
    term, asked = unnamed(subject), page.given(Question(name, subject))
    if is_truncated(page, term):
        return truncated_moment(page, name, term)
    if name == "mean" and is_call(term, "^", "/", "*", "sqrt"):
        with suppress(NotCovered), page.tentatively():
            return of_powers(page, asked, term)
    weights, shift = combination(term)
    if weights and weights[0][1] is not term:
        return _linear(page, name, asked, weights, shift)
    if is_call(term, "exp"):
        return of_exponential(page, name, subject, term.parts[0])
    if name == "mean" and is_call(term, "sin", "cos"):
        return of_wave(page, asked, term)
    if name == "mean" and is_call(term, "^") and rational(term.parts[1]) == 2:
        x = term.parts[0]
        value = moment(page, "var", x) + moment(page, "mean", x) ** 2
        general = page.given(var(x)) + page.given(mean(x)) ** 2
        page.write(
            "The mean square",
            say("It is the variance plus the square of the mean."),
            asked,
            general,
            *page.valued(value),
        )
        return value
    if name == "mean" and is_call(term, "*"):
        require_independent(page, list(term.parts))
        page.expect_several(list(term.parts))
        value = Call("*", *(moment(page, "mean", part) for part in term.parts))
        general = Call("*", *(page.given(mean(part)) for part in term.parts))
        page.write(
            "Independence",
            say("The mean of the product is the product of the means."),
            asked,
            general,
            *page.valued(value),
        )
        return value
    if isinstance(term, Variable) and not page.samples and parents(page, term):
        with suppress(NotCovered), page.tentatively():
            return _by_conditioning(page, name, term)
    law = law_of(page, subject)
    value = law.quoted(page, name)
    if isinstance(term, Variable) and not page.conditions and page.is_symbolic(value) and not parents(page, term):
        with suppress(NotCovered), page.tentatively():
            return from_the_definition(page, name, term, law)
    rule = f"The {_NOUNS[name]} of {law.a_noun}"
    page.write(rule, say(""), asked, *page.worked(value))
    return value


def _sd(page: Page, subject: Term) -> Term:
    with suppress(NotCovered), page.tentatively():
        if (law := law_of(page, subject)).name != "Normal":
            raise NotCovered
        page.write(
            "The standard deviation of a normal", say(""), page.given(sd(subject)), *page.worked(law.parameters[1])
        )
        return law.parameters[1]
    value = sqrt(page.held(moment(page, "var", subject)))
    sentence = say("It is the square root of the variance.")
    page.write(
        "The standard deviation",
        sentence,
        page.given(sd(subject)),
        *page.worked(value),
    )
    return value


def _linear(page: Page, name: str, asked: Term, weights: list[tuple[Term, Term]], shift: Term) -> Term:
    parts = [part for _, part in weights]
    if name == "var":
        require_independent(page, parts)
        weights, shift = [(folded(c**2), part) for c, part in weights], ZERO
    page.expect_several(parts)
    values = [moment(page, name, part) for part in parts]

    def combined(terms: list[Term]) -> Term:
        signed = (-term if is_number(c, -1) else product(c, term) for (c, _), term in zip(weights, terms, strict=True))
        return total([*signed, shift])

    words = "The mean of a sum is the sum of the means, and constants come out."
    if name == "var":
        words = "Variances of independent terms add, and a" if parts[1:] else "A shift changes nothing, and a"
        words += " constant factor comes out squared."
    general, value = (
        combined([page.given(Question(name, part)) for part in parts]),
        combined([page.held(each) for each in values]),
    )
    page.write(
        "Linearity" if name == "mean" else "The variance of a sum", say(words), asked, general, *page.worked(value)[1:]
    )
    return value


def _conditional_moments(page: Page, y: Term) -> tuple[Variable, Known, Term]:
    """A variable's one parent x, its law given x, and c, where its mean given x is c x."""
    (x, *others), (name, arguments) = parents(page, y), declared(page, y)
    if others or samples_of(page, y) or events_of(page, y) or name not in ("Poisson", "Binomial", "Normal"):
        raise NotCovered
    law = Known(name, tuple(map(as_typed, arguments)))
    return x, law, multiplier(law.quoted(page, "mean"), x)


def _by_conditioning(page: Page, name: str, y: Term) -> Term:
    x, law, c = _conditional_moments(page, y)
    inner, within = law.quoted(page, "mean"), law.quoted(page, "var")
    outer = moment(page, "mean", x) if name == "mean" or within.random else ZERO
    if name == "mean":
        value = product(c, page.held(outer))
        sentence = say("Given {}, the mean of {} is {}. Average that over {}.", x, y, inner, x)
        page.write(
            "Total expectation", sentence, page.given(mean(y)), product(c, page.given(mean(x))), *page.worked(value)[1:]
        )
        return value
    spread = moment(page, "var", x)
    if not within.random:
        general, first = within, within
    elif law.name == "Binomial" and law.parameters[1] is x:
        general = page.given(mean(within))
        first = law.parameters[0] * (page.held(outer) - page.held(outer) ** 2 - page.held(spread))
    else:
        d = multiplier(within, x)
        general, first = product(d, page.given(mean(x))), product(d, page.held(outer))
    value = first + product(folded(c**2), page.held(spread))
    words = "Given {}, {} has variance {} and mean {}. Add the mean of the first to the variance of the second."
    general += product(folded(c**2), page.given(var(x)))
    page.write("Total variance", say(words, x, y, within, inner), page.given(var(y)), general, *page.worked(value)[1:])
    return value


def covariance(page: Page, first: Term, second: Term) -> Term:
    """Of a variable with its parent."""
    if not (isinstance(first, Variable) and isinstance(second, Variable)):
        raise NotCovered
    x, y = (first, second) if parents(page, second) else (second, first)
    if not parents(page, y) or (found := _conditional_moments(page, y))[0] is not x:
        raise NotCovered
    value = product(found[2], page.held(moment(page, "var", x)))
    words = "Given {}, the mean of {} is {}, and the rest of {} is uncorrelated with {}."
    sentence = say(words, x, y, found[1].quoted(page, "mean"), y, x)
    general = product(found[2], page.given(var(x)))
    page.write("Total covariance", sentence, page.given(cov(first, second)), general, *page.worked(value)[1:])
    return value
