"""Means and variances that need no other: from the table of families, or from one sum or integral."""

from derive.families import form_of
from derive.rules.textbook import mixtures
from derive.rules.textbook.dependence import is_unobserved, parents, whole_law
from derive.rules.textbook.expectations import from_the_definition, of_exponential, of_powers, of_wave
from derive.rules.textbook.known import declared
from derive.rules.textbook.laws import counted_part, law_of, rescaled_extreme
from derive.rules.textbook.linear import ONE, is_combination, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.truncation import is_truncated, truncated_moment
from derive.terms.arithmetic import folded, is_call, product, total, unnamed
from derive.terms.core import Number, Question, Term, Variable
from derive.terms.questions import mean

_LONGEST_QUOTED = 44  # characters of a formula whose parameters are still written out in it
_NOUNS = {"mean": "mean", "var": "variance"}


def of_truncated(page: Page, name: str, subject: Term) -> Term:
    if not is_truncated(page, term := unnamed(subject)):
        raise NotCovered
    return truncated_moment(page, name, term)


def of_mixture(page: Page, name: str, subject: Term) -> Term:
    is_in_table = isinstance(subject, Variable) and form_of(declared(page, subject)[0]).is_one_trial
    if is_combination(subject) or (is_in_table and is_unobserved(page, subject)):
        raise NotCovered
    return mixtures.answer(page, Question(name, subject))


def _is_wanted(page: Page, name: str, subject: Term) -> bool:
    """A family's own moment is derived, and not quoted, when it is itself the question and is asked in symbols."""
    is_own = isinstance(x := unnamed(subject), Variable) and not page.conditions and not parents(page, x)
    return is_own and any(map(page.is_symbolic, page.law(x).terms)) and page.key(Question(name, subject)) == page.asked


def from_the_table(page: Page, name: str, subject: Term) -> Term:
    law, term = law_of(page, subject), unnamed(subject)
    law = law.for_the_table(page)
    if len(page.spelt(law.quoted(page, name))) > _LONGEST_QUOTED:
        law = law.in_letters(page)
    value = law.quoted(page, name)
    if _is_wanted(page, name, subject):
        with page.attempt():
            return from_the_definition(page, name, term, law)
    is_a_parameter = law.form.is_normal and not law.is_derived and (name == "mean" or not is_call(value, "^"))
    if is_a_parameter and page.key(Question(name, subject)) != page.asked:
        page.state_in_figures()  # the next step reads it off the law
        return page.exact(value)
    is_respelt = any(key not in law.facts.keys for key, _ in law.law.arguments)  # the words speak of other parameters
    sentence = say(law.facts.words.get(name, "") * (law.is_derived and not is_respelt))
    page.write(
        f"The {_NOUNS[name]} of {law.a_noun}", sentence, page.given(Question(name, subject)), *page.worked(value)
    )
    return value


def of_an_element(page: Page, name: str, subject: Term) -> Term:
    """Of a vector, whose own law needs no conditioning on the earlier elements."""
    if not whole_law(page, subject):
        raise NotCovered
    return from_the_table(page, name, subject)


def of_rescaled(page: Page, name: str, subject: Term) -> Term:
    """A quantity that is a + c U, where U has a named law."""
    if isinstance(subject, Variable):
        shift, scale = page.exact(counted_part(page, subject)), ONE
        unit = page.found.setdefault(f"rest of {subject.name}", subject - shift)
    else:
        shift, scale, unit = rescaled_extreme(page, subject)
    inner = page.held(from_the_table(page, name, unit))

    def moved(term: Term) -> Term:
        factor = scale if name == "mean" else folded(scale**2)
        part = times(term, factor) if isinstance(term, Number) and page.is_symbolic(factor) else product(factor, term)
        return total([shift, part]) if name == "mean" else part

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
