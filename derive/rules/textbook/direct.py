"""Means and variances that need no other: from the table of families, or from one sum or integral."""

from derive.rules.textbook import mixtures
from derive.rules.textbook.dependence import is_unobserved, parents
from derive.rules.textbook.expectations import from_the_definition, of_exponential, of_powers, of_wave
from derive.rules.textbook.known import declared
from derive.rules.textbook.laws import counted_part, law_of, rescaled_extreme
from derive.rules.textbook.linear import ONE
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.truncation import is_truncated, truncated_moment
from derive.terms.arithmetic import folded, is_call, product, total, unnamed
from derive.terms.core import Question, Term, Variable
from derive.terms.questions import mean

_NOUNS = {"mean": "mean", "var": "variance"}


def of_truncated(page: Page, name: str, subject: Term) -> Term:
    if not is_truncated(page, term := unnamed(subject)):
        raise NotCovered
    return truncated_moment(page, name, term)


def of_mixture(page: Page, name: str, subject: Term) -> Term:
    if isinstance(subject, Variable) and declared(page, subject)[0] == "Bernoulli" and is_unobserved(page, subject):
        raise NotCovered  # it is in the table
    return mixtures.answer(page, Question(name, subject))


def from_the_table(page: Page, name: str, subject: Term) -> Term:
    """A family's own moment is derived, and not quoted, when it is itself the question and is asked in symbols."""
    law, term = law_of(page, subject), unnamed(subject)
    value = law.quoted(page, name)
    is_own = isinstance(term, Variable) and not page.conditions and not parents(page, term)
    if is_own and page.is_symbolic(value) and page.key(Question(name, subject)) == page.asked:
        with page.attempt():
            return from_the_definition(page, name, term, law)
    page.write(f"The {_NOUNS[name]} of {law.a_noun}", say(""), page.given(Question(name, subject)), *page.worked(value))
    return value


def of_rescaled(page: Page, name: str, subject: Term) -> Term:
    """A quantity that is a + c U, where U has a named law."""
    if isinstance(subject, Variable):
        shift, scale = page.exact(counted_part(page, subject)), ONE
        unit = page.found.setdefault(f"rest of {subject.name}", subject - shift)
    else:
        shift, scale, unit = rescaled_extreme(page, subject)
    inner = page.held(from_the_table(page, name, unit))

    def moved(term: Term) -> Term:
        return total([shift, product(scale, term)]) if name == "mean" else product(folded(scale**2), term)

    general = moved(page.given(Question(name, unit)))
    page.write("Change back", say(""), page.given(Question(name, subject)), general, *page.in_numbers(moved(inner)))
    return moved(inner)


def of_an_exponential(page: Page, name: str, subject: Term) -> Term:
    if not is_call(term := unnamed(subject), "exp"):
        raise NotCovered
    return of_exponential(page, name, subject, term.parts[0])


def of_a_power(page: Page, subject: Term) -> Term:
    if not is_call(unnamed(subject), "^", "/", "*", "sqrt"):
        raise NotCovered
    return of_powers(page, subject)


def of_a_wave(page: Page, subject: Term) -> Term:
    if not is_call(term := unnamed(subject), "sin", "cos"):
        raise NotCovered
    return of_wave(page, page.given(mean(subject)), term)
