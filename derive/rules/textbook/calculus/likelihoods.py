"""A density that the user wrote, as a likelihood for its parameter."""

from typing import NamedTuple

import sympy
from sympy import S

from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.regions import Region
from derive.rules.textbook.calculus.variables import given_its_parents
from derive.rules.textbook.page import NotCovered, Page
from derive.symbolic.algebra import score
from derive.terms.core import Term, Variable, X
from derive.terms.notation import Running


class Factorised(NamedTuple):
    """The `density` at `value` holds its parameter only as u^shape exp(-u statistic)."""

    value: Term
    density: Term
    shape: Term
    statistic: Term


def written_density(page: Page, y: Variable, x: Term, at: Term) -> tuple[Term, Term, Term]:
    """That of y in X, normalised, and its two ends. Its parent x is at a number, or anywhere in a variable's range."""
    algebra, region = Algebra.of(page), Region(Algebra.of(page))
    if isinstance(at, Running):
        lower, upper = map(algebra.expr, (at.lower, at.upper))
        region = region.within(algebra.symbol(at, bool(lower.is_extended_nonnegative)), lower, upper)
    _, value, (part, *others) = given_its_parents(region, y, {x: algebra.expr(at)})
    if others:
        raise NotCovered
    return algebra.term(algebra.neat(part.value), {value: X}), algebra.term(part.lower), algebra.term(part.upper)


def factorised(page: Page, y: Variable, x: Term, power: int) -> Factorised:
    """u is the positive parameter x to this power, which is 1 or -1. The density of y is normalised first."""
    algebra = Algebra.of(page)
    at = algebra.running(page.value_name(x), S.Zero)
    _, value, (part, *others) = given_its_parents(region := Region(algebra).within(at, S.Zero, S.Infinity), y, {x: at})
    if others or part.lower.has(at) or part.upper.has(at):
        raise NotCovered
    density = region.within(value, part.lower, part.upper).smooth(part.value)
    shape, rest = sympy.expand(power * at * score(density, at)).as_independent(at, as_Add=True)
    if (statistic := sympy.expand(-rest / at**power)).has(at) or shape.has(value) or not statistic.has(value):
        raise NotCovered
    return Factorised(*map(algebra.term, (value, algebra.neat(density), shape, algebra.neat(statistic))))
