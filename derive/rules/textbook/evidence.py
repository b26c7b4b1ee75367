"""The probability or density of the data, under a conjugate prior."""

from derive.rules.textbook.dependence import parents
from derive.rules.textbook.facts import choose, factorial
from derive.rules.textbook.gains import multiplier
from derive.rules.textbook.known import declared, lettered
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.predictions import predicted
from derive.rules.textbook.updates import as_conjugate
from derive.terms.arithmetic import is_number, product, substituted, unnamed
from derive.terms.core import Question, Term, Variable, walk
from derive.terms.functions import beta, gamma
from derive.terms.notation import Column, Over

_MOST_VALUES = 60


def _unknown(page: Page) -> Variable:
    if page.events or len(page.samples) != 1 or len(own := parents(page, page.samples[0].rows[0].variable)) != 1:
        raise NotCovered
    return own[0]


def of_one_value(page: Page, question: Question) -> Term:
    """It is the prior predictive density."""
    x, sample = _unknown(page), page.samples[0]
    if sample.values[1:]:
        raise NotCovered
    y, arguments, (seen,), _ = sample.rows[0]
    prior = lettered(page, *as_conjugate(*declared(page, x)))
    inner, law = predicted(page, sample.family, arguments, x, prior)
    value = law.density(page.letter(seen, own=y.name))
    words = f"Averaged over the {{}} prior, the {inner.facts.noun} becomes {law.a_noun}."
    if inner.name == law.name == "Normal":
        words = "Averaged over the {} prior, the observation is still normal, and the variances add."
    page.write("Marginal likelihood", say(words, prior.law), page.given(question), *page.worked(value))
    return value


def by_constants(page: Page, question: Question) -> Term:
    """It is the integral of the posterior's kernel, times the constants that the update left out."""
    x, sample = _unknown(page), page.samples[0]
    name, arguments = as_conjugate(*declared(page, x))
    if name not in ("Beta", "Gamma") or len(sample.values) > _MOST_VALUES:
        raise NotCovered
    (a1, b1), (a, b) = law_of(page, x).parameters, lettered(page, name, arguments).parameters
    rows, y = [row for row in sample.rows for _ in row.values], Column(sample.name, sample.values)
    left_out = None
    if sample.family == "Binomial":
        left_out = choose(Column(page.name("m", "N"), [row.arguments[0] for row in rows]), y)
    elif sample.family == "Poisson":
        exposures = [multiplier(row.arguments[0], x) for row in rows]
        is_plain = all(is_number(each, 1) for each in exposures)
        left_out = (1 if is_plain else Column(page.name("e", "w"), exposures) ** y) / factorial(y)
    elif sample.family not in ("Bernoulli", "Geometric", "Exponential") or unnamed(rows[0].arguments[0]) is not x:
        raise NotCovered
    value = beta(a1, b1) / beta(a, b) if name == "Beta" else b**a * gamma(a1) / (gamma(a) * b1**a1)
    if left_out is not None:
        columns = [part for part in walk(left_out) if isinstance(part, Column)]
        each = ({column: column.values[i] for column in columns} for i in range(len(rows)))
        c = page.result(product(*(substituted(left_out, dict(row.items())) for row in each)), "c", "C")
        sentence = say("These are the factors of the likelihood that do not hold {}.", x)
        page.write("The constant", sentence, c, Over("*", left_out), c.figure)
        value = c * value
    sentence = say("Integrate the prior times the likelihood. The integral of each kernel is known.")
    page.write("Marginal likelihood", sentence, page.given(question), *page.worked(value))
    return value
