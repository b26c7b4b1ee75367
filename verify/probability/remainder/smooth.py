"""A family's tails are written in two halves, to keep their digits. The cubature wants each whole and analytic."""

from dataclasses import replace
from functools import lru_cache, partial

from verify.algebra.expr import INF, NEG_INF, ONE, ZERO, Expr, Function, Variable
from verify.algebra.rewrite import coefficients, substitute
from verify.algebra.values import ball
from verify.probability.distribution import Distribution

_Z = Variable("⟨standard⟩")


def with_smooth_tails(law: Distribution) -> Distribution:
    """The same law. If it is a line in a standard one whose density has no kink, each tail is then one function."""
    if (
        law.atoms
        or len(law.pieces) > 1
        or not ((piece := law.pieces[0]).standard and piece.tails and piece.tails[0].kinked)
    ):
        return law
    x, (line, standard) = law.x, (coefficients(piece.standard[0], law.x), piece.standard[1])
    if (
        not (line and max(line) == 1 and standard.tails)
        or standard.density.kinked
        or (standard.lower, standard.upper) != (NEG_INF, INF)
    ):
        return law
    z, density = (x - line.get(0, ZERO)) / line[1], substitute(standard.density, {x: _Z})
    below, above = (
        _tail(substitute(each, {x: _Z}), density, way)(z) for each, way in zip(standard.tails, (1, -1), strict=True)
    )
    return Distribution(x, (), (replace(piece, formulas=piece.formulas._replace(tails=lambda: (below, above))),))


@lru_cache(maxsize=64)
def _tail(values: Expr, density: Expr, way: int) -> Function:
    return Function("tail", partial(ball, values), lambda z: substitute(density, {_Z: z}) * way, way, image=(ZERO, ONE))
