"""The multinomial distribution."""

from collections.abc import Sequence
from dataclasses import replace

from derive.families.binomial import binomial
from derive.families.family import Cells, Rule, at_least_zero, sums_to_one
from derive.families.parameters import whole_trials
from derive.families.point import Point
from derive.families.vectors import Draw, VectorLaw, listed, total_of, worked_out
from derive.terms.arithmetic import rational
from derive.terms.core import Share, Term, Value, as_term
from derive.terms.vectors import Vector


def Multinomial(n: Value, p: Sequence[Value] | Vector) -> VectorLaw:
    """A vector of counts. Its element k is binomial in the trials that the earlier ones leave."""
    chances, shares = listed(p, "the p of Multinomial", 2), p.shares if isinstance(p, Vector) else None
    rules = whole_trials(n, "Multinomial")
    if not shares:
        rules += [*(at_least_zero(chance, "each p of Multinomial") for chance in chances), sums_to_one(chances, "p")]
        shares = [_share(chance, total_of(chances[k:])) for k, chance in enumerate(chances[:-1])]

    def chain(draw: Draw) -> None:
        left, cells = as_term(n), Cells(as_term(n), chances)
        for k, share in enumerate(shares):
            within = Rule(left >= 0, left, "what the counts leave of the n of Multinomial cannot be negative")
            left = left - draw(replace(binomial(left, share, rules=[within] if k else rules), whole=cells))
        draw(replace(Point(left), whole=cells))

    return VectorLaw(chain)


def _share(chance: Term, left: Term) -> Term:
    """Where nothing is left the chance is 0 too, and so is its share."""
    return as_term(0) if rational(left) == 0 else worked_out(Share(chance, left))
