"""Polynomials in the variables: multiplied out, and averaged over a child given its parents."""

from sympy import Add, S

from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.regions import Region
from derive.rules.textbook.dependence import variables
from derive.rules.textbook.known import raw_moment
from derive.rules.textbook.page import NotCovered, Page
from derive.symbolic.algebra import polynomial
from derive.symbolic.functions import KINKS
from derive.terms.core import Term

_HIGHEST_ORDER, _MOST_TERMS = 4, 10


def expansion(page: Page, term: Term) -> Term:
    """Raises `NotCovered` unless it has several terms, and few."""
    algebra = Algebra.of(page)
    terms = algebra.spread(algebra.expr(term), *map(algebra.symbol, variables(term)))
    if not 1 < len(terms) <= _MOST_TERMS:
        raise NotCovered
    return algebra.term(Add(*terms))


def given_parents(page: Page, g: Term, child: Term) -> Term:
    """The mean of g over the child alone."""
    algebra = Algebra.of(page)
    if not (weights := polynomial(algebra.expr(g), algebra.symbol(child), _HIGHEST_ORDER)):
        raise NotCovered
    moments = (algebra.expr(raw_moment(page, child, k)) if k and c != 0 else S.One for k, c in enumerate(weights))
    return algebra.term(algebra.neat(Add(*(c * moment for c, moment in zip(weights, moments, strict=True)))))


def last_line(page: Page, g: Term, count: Term) -> tuple[int, Term]:
    """A whole number from which on g is a line in the count, and that line."""
    algebra = Algebra.of(page)
    x = algebra.running("k", S.Zero)
    if not (whole := algebra.expr(g, {count: x})).has(*KINKS):
        raise NotCovered
    # Like pieces are kept apart by their ranges, since a count has mass at the point between them.
    last = Region(algebra).pieces(x, S.Zero, S.Infinity, lambda region: (region.smooth(whole), region.ranges))[-1]
    if not (polynomial(line := last.value[0], x, 1) and last.lower.is_Rational):
        raise NotCovered
    return int(last.lower) + 1, algebra.term(line, {x: count})
