"""The runs of the density of a transform of one variable. Root isolation proves that there are no others."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from flint import arb

from verify.algebra.expr import (
    INF,
    ZERO,
    Apply,
    Ball,
    Expr,
    Extreme,
    Sum,
    Variable,
    add,
    argument_of,
    exp,
    factors_of,
    terms_of,
)
from verify.algebra.rewrite import derivative, expand, factored, score, substitute, walk
from verify.algebra.values import ascending, at, ball, compare, exact_if_possible, sign
from verify.analysis.charts import anchor
from verify.analysis.crossing import Line, value_at
from verify.analysis.limits import limit
from verify.analysis.segments import sign_chart
from verify.analysis.survey import Stretch, survey
from verify.analysis.zeros import cuts
from verify.errors import Undecided, Unsupported
from verify.probability.branches import Branch, monotone_parts, y
from verify.probability.distribution import Piece
from verify.probability.shape import Run
from verify.probability.symmetry import overlay
from verify.probability.transformed import Transformed
from verify.proof import Theorem


def runs_of(law: Transformed, tilt: Expr = ZERO) -> list[Run]:
    """Of the density times exp(tilt × g)."""
    runs: list[Run] = []
    for branch in side_by_side(law):
        height = height_on(branch) * exp(expand(tilt * branch.g))
        runs += _runs(branch, height, slopes_of(height, branch.x, branch.lower, branch.upper), sign(tilt))
    return runs


def runs_above(branch: Branch, floor: arb) -> Iterator[Run]:
    """Where the density is below `floor`, or cannot be followed into an end, a run is only `vague`."""
    x, height = branch.x, height_on(branch)
    integrated = any(isinstance(base, Apply) and base.function.bounds for base, _ in factors_of(height))
    slope = derivative(height, x) if integrated and len(factors_of(height)) < 3 else _score(height, x)
    return _runs(branch, height, survey(height, slope, x, branch.lower, branch.upper, floor), 0)


def side_by_side(law: Transformed) -> list[Branch]:
    """Branches with the same law, from left to right, that do not overlap."""
    law.measure.require_mass()
    branches = _branches(law.g, law.x, law.measure.pieces)
    if any(compare(a.stop, b.start) > 0 for a, b in itertools.pairwise(branches)):
        branches = _branches(y, y, [_pushed_forward(branch) for branch in branches])
    return branches


def height_on(branch: Branch) -> Expr:
    """The density of g, as an expression in x."""
    return factored(branch.piece.density) / derivative(branch.g, branch.x) * branch.direction


def is_log_concave(law: Transformed) -> bool:
    """True only if the density is positive and continuous on one interval, and its score never rises."""

    def at_end(expr: Expr, branch: Branch, side: int) -> Expr:
        return limit(expr, branch.x, branch.lower, branch.upper, side * branch.direction)

    before = None
    with suppress(Undecided, Unsupported):
        for branch in side_by_side(law):
            x, height, ends = branch.x, height_on(branch), (branch.lower, branch.upper)
            slope = expand(score(height, x) / derivative(branch.g, x))
            if cuts(height, x, *ends) or branch.direction in sign_chart(derivative(slope, x), x, *ends).signs:
                return False
            if before:
                end, last, falling = before
                joined = not compare(end, branch.start) and not compare(last, at_end(height, branch, -1))
                if not joined or last == ZERO or last is INF or compare(falling, at_end(slope, branch, -1)) < 0:
                    return False
            if compare(branch.stop, law.landmarks[-1]):
                before = branch.stop, at_end(height, branch, 1), at_end(slope, branch, 1)
        return True
    return False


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


def slopes_of(height: Expr, x: Variable, lower: Expr, upper: Expr) -> list[Stretch]:
    """Where a height that a `Measure` has shown analytic rises or falls. Its score has poles only at its zeros."""
    ends = itertools.pairwise([lower, *cuts(height, x, lower, upper), upper])
    return [Stretch(*part) for a, b in ends for part in sign_chart(_score(height, x), x, a, b).stretches(a, b)]


def _runs(branch: Branch, height: Expr, stretches: list[Stretch], lifted: int) -> Iterator[Run]:
    """A monotone density with a finite integral tends to zero at infinity, unless a tilt has `lifted` that end."""
    x, way = branch.x, branch.direction

    def reach(line: Line, slope: int, level: Expr) -> Expr:
        target = ball(level).log()
        proof = height.proof | level.proof
        found = line.crossing(
            lambda point, _: Ball((value_at(height, x, point).log() - target) * slope, proof), Theorem.ROOT_ISOLATION
        )
        return substitute(branch.g, {x: found})

    for index, (slope, lower, upper, within) in enumerate(stretches[::way]):
        start, stop = (limit(branch.g, x, lower, upper, side * way) for side in (-1, 1))
        if within and not within.high.is_finite():
            side = -1 if lower == branch.lower else 1
            if limit(height, x, lower, upper, side) is not INF:
                raise Undecided("a density could not be bounded near an end")
            heights = (Ball(within.low, height.proof), INF)[:: side * way]
            yield Run(start, stop, heights[0], heights[1], side * way, vague=True)
            continue
        if within:
            somewhere = Ball(within.low.union(within.high), height.proof)
            yield Run(start, stop, somewhere, somewhere, 1, vague=True)
            continue
        level = height if slope else exact_if_possible(at(height, x, anchor(lower, upper)))
        first, last = (
            ZERO if isinstance(end, Extreme) and end.sign != lifted else limit(level, x, lower, upper, side * way)
            for end, side in ((start, -1), (stop, 1))
        )
        yield Run(start, stop, first, last, slope * way, partial(reach, Line(lower, upper), slope), index > 0)
