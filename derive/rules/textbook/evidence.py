"""The probability or density of the data, under a conjugate prior."""

from derive.families import form_of
from derive.families.parameters import variance_of
from derive.rules.textbook.dependence import parents
from derive.rules.textbook.figures import short
from derive.rules.textbook.gains import common, count_of, multiplier, summed
from derive.rules.textbook.known import Known, as_conjugate, declared, lettered, parameter
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.predictions import predicted
from derive.rules.textbook.updates import as_a_prior
from derive.terms.arithmetic import is_number, product, substituted, unnamed
from derive.terms.core import PI, Call, Question, Term, Variable, walk
from derive.terms.functions import beta, exp, factorial, gamma, sqrt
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
    prior = as_a_prior(page, *as_conjugate(*declared(page, x)))
    inner, law = predicted(page, sample.family, arguments, x, prior)
    value = law.density(page.letter(seen, own=y.name))
    words = f"Averaged over the {{}} prior, the {inner.facts.noun} becomes {law.a_noun}."
    if inner.form.is_normal and law.form.is_normal:
        words = "Averaged over the {} prior, the observation is still normal, and the variances add."
    page.write("Marginal likelihood", say(words, prior.law), page.given(question), *page.worked(value))
    return value


def of_a_normal_sample(page: Page, question: Question) -> Term:
    """It is what completing the square leaves outside the posterior's kernel."""
    x, sample = _unknown(page), page.samples[0]
    name, arguments = declared(page, x)
    if not (form_of(name).is_normal and sample.form.is_normal) or (sd := common(sample, 1)) is None:
        raise NotCovered
    if unnamed(sample.rows[0].arguments[0]) is not x or len(sample.values) > _MOST_VALUES:
        raise NotCovered
    (m1, t1), (m, t) = law_of(page, x).parameters, as_a_prior(page, name, arguments).parameters
    v, n, y = (
        variance_of(parameter(page, "sd", sd, "sigma", "s")),
        count_of(page, sample),
        Column(sample.name, sample.values),
    )
    squares = page.exact(summed(page, (each**2 for each in sample.values)))
    rest = page.result(squares / v + m**2 / variance_of(t) - m1**2 / t1**2, "R", "Q")
    sentence = say("Completing the square leaves {} in the exponent.", -(rest / 2))
    general = Over("+", y**2) / v + m**2 / variance_of(t) - m1**2 / t1**2
    page.write("The constant", sentence, rest, general, rest.figure)
    value = Call("*", (2 * PI * v) ** -(n / 2), t1 / t, exp(-(rest / 2)))
    sentence = say("Integrate the prior times the likelihood. The kernel's integral is {}.", sqrt(2 * PI) * t1)
    page.write("Marginal likelihood", sentence, page.given(question), value, short(page.exact(value), always=True))
    return value


def by_constants(page: Page, question: Question) -> Term:
    """It is the integral of the posterior's kernel, times the constants that the update left out."""
    x, sample = _unknown(page), page.samples[0]
    name, arguments = as_conjugate(*declared(page, x))
    if not (form_of(name).as_beta or form_of(name).as_gamma) or len(sample.values) > _MOST_VALUES:
        raise NotCovered
    (a1, b1), (a, b) = law_of(page, x).parameters, lettered(page, name, arguments).parameters
    rows, y = [row for row in sample.rows for _ in row.values], Column(sample.name, sample.values)
    left_out, form = None, sample.form
    if (own := form.trials or form.waits) and isinstance(own.number, Term):
        ways = Known(sample.family, rows[0].arguments).series.ways
        assert ways
        left_out = ways(Column(page.name("m", "N"), sample.each(own.number)), y)
    elif form.events is not None:
        exposures = [multiplier(row.arguments[0], x) for row in rows]
        is_plain = all(is_number(each, 1) for each in exposures)
        left_out = (1 if is_plain else Column(page.name("e", "w"), exposures) ** y) / factorial(y)
    elif not (form.is_one_trial or form.memoryless) or unnamed(rows[0].arguments[0]) is not x:
        raise NotCovered
    value = beta(a1, b1) / beta(a, b) if form_of(name).as_beta else b**a * gamma(a1) / (gamma(a) * b1**a1)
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
