"""A mean in several variables as the mean of an inner integral, where a theorem allows the exchange."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    UNDEFINED,
    ZERO,
    Expr,
    Extreme,
    add,
    argument_of,
    cite,
    factors_of,
    select,
)
from verify.algebra.functions import equal, maximum
from verify.algebra.rewrite import factored, walk
from verify.algebra.sigmoids import atan
from verify.algebra.values import sign
from verify.analysis.parametric import InfiniteInside, Known
from verify.bounds.own import has_own_bounds
from verify.errors import IllPosed, Undecided, Unsupported
from verify.probability.distribution import Distribution
from verify.probability.dominating import dominating
from verify.probability.elimination import NotSeparable
from verify.probability.pointwise import Pointwise
from verify.proof import Theorem, by

if TYPE_CHECKING:
    from verify.probability.joint import Joint

EXCHANGE = by(Theorem.FUBINI)
Mean = Callable[[Expr], Expr]


class Inner(NamedTuple):
    """`scale` times the integral of g against a law."""

    g: Expr
    law: Distribution
    scale: Expr
    nonnegative: bool = False  # g is known to be so, though its span may not show it


def over_roots(joint: Joint, g: Expr) -> list[Inner]:
    """An unbounded variable goes inside if it can: its tail is then bounded with the other in a finite interval."""
    roots = joint.inner_first(g)
    if not any(piece.lattice for root in roots for piece in root.pieces) and not g.kinked:
        roots.sort(key=lambda root: bool(root.pieces and joint.support.span(root.x).magnitude.is_finite()))
    return [Inner(g, root.distribution, 1 / root.total) for root in roots]


def iterated(joint: Joint, ways: list[Inner], mean: Mean) -> Expr:
    """The mean of a g that any of `ways` may integrate first.

    Tonelli's theorem needs g bounded on one side, and Fubini's needs it integrable. Else its two parts are taken.
    """
    g = ways[0].g
    ends = joint.support.span(g)
    if ends.low.is_finite() or ends.high.is_finite():
        return _exchanged(joint, ways, mean)
    parts = (_positive_part(joint, side) for side in (g, -g))
    above, below = ([way._replace(g=part, nonnegative=True) for way in ways] for part in parts)
    if not (_closed(joint, above) and _closed(joint, below)) and any(_is_integrable(joint, way) for way in ways):
        return _exchanged(joint, ways, mean)
    return without_cancelling([_exchanged(joint, above, mean), -_exchanged(joint, below, mean)])


def _positive_part(joint: Joint, g: Expr) -> Expr:
    """Factors that keep one sign are left out of the test, which is then easier to solve."""
    test = ONE
    for base, power in factors_of(factored(g)):
        ends = joint.support.span(base**power)
        test *= 1 if ends.low >= 0 else -1 if ends.high <= 0 else argument_of(atan, base) or base
    return maximum(g, ZERO) if test == g else select(test, ZERO, ZERO, g)


def without_cancelling(means: list[Expr]) -> Expr:
    """The sum of means whose infinite parts cannot cancel, as those over disjoint events cannot."""
    infinite = {mean for mean in means if isinstance(mean, Extreme)}
    return add(means) if not infinite else infinite.pop() if len(infinite) == 1 else UNDEFINED


def _exchanged(joint: Joint, ways: list[Inner], mean: Mean) -> Expr:
    g, left = ways[0].g, one_fewer(joint, ways)
    while len(left.free) > 1 and ways[0].law.x in joint.roots:
        left = one_fewer(joint, over_roots(joint, left))
    try:
        return cite(mean(left), EXCHANGE)
    except InfiniteInside as infinite:
        ends = joint.support.span(g)
        floored, capped = ways[0].nonnegative or ends.low.is_finite(), ends.high.is_finite()
        if has_own_bounds(g) or floored == capped or not _may_be(joint, left, infinite.where):
            raise
        return INF if floored else NEG_INF


def _may_be(joint: Joint, left: Expr, where: Expr) -> bool:
    """Whether the place where an inner integral is infinite has positive probability, as a cell of a root's has."""
    x, *others = left.free
    return not others and (bool(sign(joint.mean(equal(x, where), 8))) if joint.is_discrete(x) else x in joint.roots)


def _is_integrable(joint: Joint, way: Inner) -> bool:
    for ceiling in dominating(way.g, way.law, joint.support):
        with suppress(IllPosed, Undecided, Unsupported):
            if not isinstance(joint.mean(ceiling, 4), Extreme):
                return True
    return False


def _closed(joint: Joint, ways: list[Inner]) -> Expr | None:
    """Where more is left to integrate, the simplest, so that the order of declarations does not choose."""
    found = []
    for g, law, scale, _ in ways:
        with suppress(NotSeparable):
            found.append(joint.eliminator.integrate_out(g, law) * scale)
            if len(found[-1].free) < 2:
                return found[-1]
    return min(found, key=lambda expr: (expr.kinked, len(list(walk(expr)))), default=None)


def one_fewer(joint: Joint, ways: list[Inner]) -> Expr:
    """The first of some integrals that can be had, as an expression in the other variables."""
    if closed := _closed(joint, ways):
        return closed
    for g, law, scale, nonnegative in ways:
        others = (g.free | law.parents) - {law.x}
        if len(others) != 1:
            raise Unsupported("this question ties three or more variables together")
        (other,) = others
        if joint.is_discrete(other):
            return Pointwise(g, law, other, joint.support).function(other) * scale
        with suppress(NotSeparable):
            return (
                joint.eliminator.with_parameter(g, law, Known(positive=nonnegative or joint.support.span(g).low >= 0))
                * scale
            )
    raise Unsupported("the edge of this event, or a kink, cannot be solved for either variable")
