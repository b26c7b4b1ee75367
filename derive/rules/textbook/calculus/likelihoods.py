"""A density that the user wrote, as a likelihood for its parameter."""

from typing import NamedTuple

import sympy
from sympy import S

from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.regions import Region
from derive.rules.textbook.calculus.variables import argument, declared_pieces
from derive.rules.textbook.page import NotCovered, Page
from derive.symbolic.algebra import score
from derive.terms.core import Term, Variable


class Factorised(NamedTuple):
    """The `density` at `value` holds its parameter only as u^shape exp(-u statistic)."""

    value: Term
    density: Term
    shape: Term
    statistic: Term


def factorised(page: Page, y: Variable, x: Term, power: int) -> Factorised:
    """u is the positive parameter x to this power, which is 1 or -1. The density of y is normalised first."""
    algebra = Algebra.of(page)
    at = algebra.running(page.value_name(x), S.Zero)
    value, region = argument(algebra, y, {x: at}), Region(algebra).within(at, S.Zero, S.Infinity)
    part, *others = declared_pieces(region, y, value, {x: at})
    if others or part.lower.has(at) or part.upper.has(at):
        raise NotCovered
    density = region.within(value, part.lower, part.upper).smooth(part.value)
    shape, rest = sympy.expand(power * at * score(density, at)).as_independent(at, as_Add=True)
    if (statistic := sympy.expand(-rest / at**power)).has(at) or shape.has(value) or not statistic.has(value):
        raise NotCovered
    return Factorised(*map(algebra.term, (value, algebra.neat(density), shape, algebra.neat(statistic))))
