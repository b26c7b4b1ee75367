"""The runs of the density of a transform of one variable. Root isolation proves that there are no others."""

import itertools
from collections.abc import Iterator
from functools import partial

from verify.algebra.expr import ZERO, Ball, Expr, Extreme, Sum, Variable, add, argument_of, exp, factors_of, terms_of
from verify.algebra.rewrite import derivative, factored, score, substitute, walk
from verify.algebra.values import ascending, at, ball, compare, exact_if_possible
from verify.analysis.charts import anchor
from verify.analysis.crossing import Line, value_at
from verify.analysis.limits import limit
from verify.analysis.segments import sign_chart
from verify.analysis.zeros import cuts
from verify.errors import Unsupported
from verify.probability.branches import Branch, monotone_parts, y
from verify.probability.distribution import Piece
from verify.probability.shape import Run
from verify.probability.symmetry import overlay
from verify.probability.transformed import Transformed
from verify.proof import Theorem


def runs_of(law: Transformed) -> list[Run]:
    law.measure.require_mass()
    branches = _branches(law.g, law.x, law.measure.pieces)
    if any(compare(a.stop, b.start) > 0 for a, b in itertools.pairwise(branches)):
        branches = _branches(y, y, [_pushed_forward(branch) for branch in branches])
    return [run for branch in branches for run in _runs(branch)]


def _branches(g: Expr, x: Variable, pieces: list[Piece]) -> list[Branch]:
    branches = [
        Branch(x, part, direction, piece)
        for piece in overlay(pieces)
        for part, direction in monotone_parts(g, x, piece.lower, piece.upper)
    ]
    return sorted(branches, key=lambda branch: ascending(branch.start))


def _pushed_forward(branch: Branch) -> Piece:
    if branch.inverse is None:
        raise Unsupported("the transform is many-to-one and has no explicit inverse, so its peaks cannot be isolated")
    jacobian = derivative(branch.inverse, y) * branch.direction
    return Piece(substitute(branch.piece.density, {branch.x: branch.inverse}) * jacobian, branch.start, branch.stop)


def _score(height: Expr, x: Variable) -> Expr:
    """For a mixture, the components' scores with their weights: each term then has one exponential and one slope."""
    mixtures = [base for base, power in factors_of(height) if power == 1 and isinstance(base, Sum) and x in base.free]
    if len(mixtures) != 1 or not any(argument_of(exp, part) for part in walk(mixtures[0])):
        return score(height, x)
    shared = score(height / mixtures[0], x)
    return add(term * c * (score(term, x) + shared) for term, c in terms_of(mixtures[0])) / mixtures[0]


def slopes_of(height: Expr, x: Variable, lower: Expr, upper: Expr) -> list[tuple[int, Expr, Expr]]:
    """Where a height that a `Measure` has shown analytic rises or falls. Its score has poles only at its zeros."""
    ends = itertools.pairwise([lower, *cuts(height, x, lower, upper), upper])
    return [part for a, b in ends for part in sign_chart(_score(height, x), x, a, b).stretches(a, b)]


def _runs(branch: Branch) -> Iterator[Run]:
    x, way = branch.x, branch.direction
    height = factored(branch.piece.density) / derivative(branch.g, x) * way
    stretches = slopes_of(height, x, branch.lower, branch.upper)

    def reach(line: Line, slope: int, level: Expr) -> Expr:
        target = ball(level).log()
        proof = height.proof | level.proof
        found = line.crossing(
            lambda point, _: Ball((value_at(height, x, point).log() - target) * slope, proof), Theorem.ROOT_ISOLATION
        )
        return substitute(branch.g, {x: found})

    for index, (slope, lower, upper) in enumerate(stretches[::way]):
        start, stop = (limit(branch.g, x, lower, upper, side * way) for side in (-1, 1))
        level = height if slope else exact_if_possible(at(height, x, anchor(lower, upper)))
        # A monotone density with a finite integral tends to zero at infinity.
        first, last = (
            ZERO if isinstance(end, Extreme) else limit(level, x, lower, upper, side * way)
            for end, side in ((start, -1), (stop, 1))
        )
        yield Run(start, stop, first, last, slope * way, partial(reach, Line(lower, upper), slope), index > 0)
