"""The elements of a normal vector, from its table of means and covariances."""

from itertools import combinations

from derive.families.family import Moments
from derive.rules.textbook.dependence import place_of, whole_law
from derive.rules.textbook.known import Known
from derive.rules.textbook.linear import spelt_out, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import conclude
from derive.terms.arithmetic import folded, product, total, unnamed
from derive.terms.core import Call, Term, Variable
from derive.terms.functions import sqrt
from derive.terms.lettering import LOWERED
from derive.terms.notation import figure
from derive.terms.questions import cov

_MOST_TERMS = 3


class _Table:
    """Raises `NotCovered` unless the terms, and all that was observed, are elements of one vector."""

    def __init__(self, page: Page, *terms: Term) -> None:
        moments = whole_law(page, terms[0])
        if not isinstance(moments, Moments) or page.events or any(term.random for term in moments.terms):
            raise NotCovered
        if any(whole_law(page, x) is not moments for x in (*terms, *page.model.data)):
            raise NotCovered
        self.page, self.moments = page, moments

    def mean(self, x: Term) -> Term:
        mark = str(place_of(x)).translate(LOWERED)
        return self.page.letter(self.moments.means[place_of(x) - 1], "mu" + mark, "m" + mark)

    def covariance(self, x: Term, y: Term) -> Term:
        i, j = sorted(map(place_of, (x, y)))
        mark = str(i).translate(LOWERED) + ("²" if i == j else str(j).translate(LOWERED))
        return self.page.letter(self.moments.covariances[i - 1][j - 1], "sigma" + mark, "s" + mark)


def law_of_elements(page: Page, subject: Term) -> Known:
    """Of one element, alone or given another; or of a linear combination."""
    weights, shift = spelt_out(subject)
    if not 0 < len(weights) <= _MOST_TERMS:
        raise NotCovered
    table, x = _Table(page, *(part for _, part in weights)), unnamed(subject)
    if page.model.data:
        return _given_another(table, subject)
    if isinstance(x, Variable):
        law = Known("Normal", (table.mean(x), sqrt(table.covariance(x, x))))
        page.unsaid.append(say("{}", Call("~", x, law.law)))
        return law
    centre = total([*(times(c, table.mean(x)) for c, x in weights), shift])
    own = [times(folded(c**2, figure), table.covariance(x, x)) for c, x in weights]
    shared = [times(folded(2 * c * d, figure), table.covariance(x, y)) for (c, x), (d, y) in combinations(weights, 2)]
    page.require(variance := total([*own, *shared]))
    words = "A linear combination of jointly normal variables is normal. Each pair adds twice its covariance."
    return conclude(page, "Sum of normals", say(words), subject, Known("Normal", (centre, sqrt(variance))))


def _given_another(table: _Table, subject: Term) -> Known:
    page, x = table.page, unnamed(subject)
    (y, (value, *more)), *others = page.model.data.items()
    if more or others or x is y or not isinstance(x, Variable):
        raise NotCovered
    assert isinstance(y, Variable)
    m, m0, seen = table.mean(x), table.mean(y), page.letter(value, own=y.name)
    v, v0, shared = table.covariance(x, x), table.covariance(y, y), table.covariance(x, y)
    centre, variance = m + product(shared, folded(seen - m0)) / v0, v - shared**2 / v0
    words = "The two are jointly normal, so it is normal. Its mean is linear in {}, and its variance is free of it."
    return conclude(page, "The conditional law", say(words, y), subject, Known("Normal", (centre, sqrt(variance))))


def covariance_of_elements(page: Page, first: Term, second: Term) -> Term:
    value = _Table(page, unnamed(first), unnamed(second)).covariance(unnamed(first), unnamed(second))
    if page.model.data:
        raise NotCovered
    page.write("The covariance", say("Read it off the matrix."), page.given(cov(first, second)), *page.worked(value))
    return value
