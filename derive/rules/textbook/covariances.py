"""Covariances, correlations and skewness."""

from derive.rules.textbook import calculus
from derive.rules.textbook.cell_counts import covariance_of_counts
from derive.rules.textbook.dependence import are_independent, is_unobserved, kin, lineage, parents, variables
from derive.rules.textbook.hierarchy import given_parents
from derive.rules.textbook.jointly_normal import covariance_of_elements
from derive.rules.textbook.linear import ZERO, is_combination, spelt_out, times
from derive.rules.textbook.moments import moment
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import total, unnamed
from derive.terms.core import Question, Term, Variable, as_term
from derive.terms.functions import sqrt
from derive.terms.questions import cov, mean, var

_MOST_PAIRS = 6


def covariance(page: Page, first: Term, second: Term) -> Term:
    if page.key(first) == page.key(second):
        return moment(page, "var", first)
    ways = [_of_independent, covariance_of_elements, covariance_of_counts, _bilinear, _total_covariance, _by_definition]
    return page.once(cov(first, second), ways, first, second)


def _require_variances(page: Page, *terms: Term) -> None:
    """They make a covariance exist. The verifier sees to that for a number, but a formula must show it."""
    for term in terms if page.has_symbols else ():
        with page.rehearsing(freely=False):
            if moment(page, "var", term).asks:
                raise NotCovered


def _of_independent(page: Page, first: Term, second: Term) -> Term:
    if not are_independent(page, [first, second]):
        raise NotCovered
    _require_variances(page, first, second)
    page.write("Independence", say("Independent quantities are uncorrelated."), page.given(cov(first, second)), ZERO)
    return ZERO


def _pairwise(page: Page, first: Term, second: Term) -> tuple[Term, Term, bool]:
    """In the covariances of the terms, and in their values; and whether any pair was left out as independent."""
    every = [(c * d, a, b) for c, a in spelt_out(first)[0] for d, b in spelt_out(second)[0]]
    pairs = [(c, a, b) for c, a, b in every if not are_independent(page, [a, b])]
    if len(pairs) > _MOST_PAIRS:
        raise NotCovered
    page.expect_several(list({id(x): x for _, *both in pairs for x in both}.values()))
    values = [times(c, page.held(covariance(page, a, b))) for c, a, b in pairs]
    general = [times(c, page.given(var(a) if page.key(a) == page.key(b) else cov(a, b))) for c, a, b in pairs]
    return total(general), total(values), len(pairs) < len(every)


def _bilinear(page: Page, first: Term, second: Term) -> Term:
    if not (is_combination(first) or is_combination(second)):
        raise NotCovered
    parts = [unnamed(part) for term in (first, second) for _, part in spelt_out(term)[0]]
    if len(variables(*parts)) < 3 and any(len(variables(part)) > 1 for part in parts):
        raise NotCovered  # the definition is shorter
    _require_variances(page, *(part for term in (first, second) for _, part in spelt_out(term)[0]))
    general, value, some_vanish = _pairwise(page, first, second)
    words = "Take the covariance of each term with each." + " That of independent terms is 0." * some_vanish
    page.write("Bilinearity", say(words), page.given(cov(first, second)), general, *page.in_numbers(value))
    return value


def _total_covariance(page: Page, first: Term, second: Term) -> Term:
    """A child that the other quantity does not descend from may be replaced by its mean, given its parents."""
    means, clauses = [], []
    for own, other in ((first, second), (second, first)):
        y = unnamed(own)
        is_free = isinstance(y, Variable) and parents(page, y) and is_unobserved(page, y)
        if is_free and y not in lineage(page, other):
            means.append(given_parents(page, y, "mean"))
            given = " and ".join(["{}"] * len(parents(page, y)))
            clauses.append(say(f"Given {given}, the mean of {{}} is {{}}.", *parents(page, y), y, means[-1]))
        else:
            means.append(own)
    if not clauses:
        raise NotCovered
    _require_variances(page, first, second)
    general, value, _ = _pairwise(page, *means)
    rest = "The two are then independent, so only their means covary."
    sentence = clauses[0].then(
        clauses[1].then(say(rest))
        if clauses[1:]
        else say("Its scatter about that mean adds nothing to the covariance.")
    )
    sides = page.given(cov(first, second)), page.given(cov(*means)), general
    page.write("Total covariance", sentence, *sides, *page.in_numbers(value))
    return value


def _by_definition(page: Page, first: Term, second: Term) -> Term:
    both = calculus.simplified(page, first * second) if {*variables(first)} & {*variables(second)} else first * second
    terms = [first, second, both]
    a, b, ab = (page.held(moment(page, "mean", term)) for term in terms)
    general = page.given(mean(both)) - page.given(mean(first)) * page.given(mean(second))
    sentence = say("It is the mean of the product less the product of the means.")
    page.write("The covariance", sentence, page.given(cov(first, second)), general, *page.in_numbers(ab - a * b))
    return ab - a * b


def correlation(page: Page, question: Question) -> Term:
    first, second = question.parts
    page.expect_several([x for x in variables(first + second) if not parents(page, x) and kin(page, x)[0] is x])
    top = page.held(covariance(page, first, second))
    a, b = (page.held(moment(page, "var", part)) for part in question.parts)
    page.require(a, b)
    general = page.given(cov(first, second)) / sqrt(page.given(var(first)) * page.given(var(second)))
    sentence = say("Divide the covariance by the two standard deviations.")
    page.write("The correlation", sentence, page.given(question), general, *page.in_numbers(top / sqrt(a * b)))
    return top / sqrt(a * b)


def skewness(page: Page, question: Question) -> Term:
    (x,) = question.parts
    questions = [mean(x), var(x), mean(x**3)]
    values = [page.held(moment(page, each.name, each.parts[0])) for each in questions]
    page.require(values[1])

    def standardised(m: Term, v: Term, third: Term) -> Term:
        return (third - 3 * m * v - m**3) / v ** (as_term(3) / 2)

    sentence = say("Expand the third moment about the mean, and divide by the cube of the standard deviation.")
    general = standardised(*map(page.given, questions))
    page.write("Skewness", sentence, page.given(question), general, *page.in_numbers(standardised(*values)))
    return standardised(*values)
