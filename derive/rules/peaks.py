"""Densities and their peaks, by the change-of-variables formula and the score equation."""

from itertools import pairwise
from typing import NamedTuple

from sympy import Add, Derivative, Function, S

from derive.rules.cells import cells, poles_within, roots_within, side_on, singular_factors, turning_points
from derive.rules.conditions import NoClosedForm
from derive.rules.marginal import Marginal, covering_parts, landmarks
from derive.rules.moments import MomentRules
from derive.rules.rewriter import Rewriter
from derive.rules.signs import NONZERO, POSITIVE
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import score
from derive.symbolic.functions import Expr
from derive.symbolic.laws import RangedLaw, expect
from derive.symbolic.numeric import mp
from derive.symbolic.simplification import tidy
from derive.terms.core import Term
from derive.terms.notation import Label

_MOST_PARTS = 12


class Stretch(NamedTuple):
    """A stretch of x on which the density of g(x), `height`, moves one way."""

    height: Expr
    cell: RangedLaw
    slope: int


def heights(work: Workspace, marginal: Marginal) -> list[tuple[Expr, RangedLaw]]:
    """The density of g(x) up to a constant, as smooth expressions in x on cells from left to right."""
    g, x, parts, direction, smooth = marginal
    if not smooth or len(parts) > _MOST_PARTS or any(part.law is None for part in parts):
        raise NoClosedForm
    found = []
    for lower, upper in pairwise(landmarks(work, parts)):
        over = covering_parts(work, parts, lower, upper)
        with work.quietly():  # the weight of a Density in a mixture holds its normalising integral
            weights = [Rewriter(work)(part.weight) for part in over]
        density = Add(*(w * law.density * rest for w, (_, law, rest) in zip(weights, over, strict=True) if law))
        found += cells(work, density / (direction * g.diff(x)), RangedLaw(x, "", (), lower, upper))
    return found


def density(moments: MomentRules, marginal: Marginal, point: Expr, asked: Term) -> Expr:
    work, (g, x, parts, _, _) = moments.work, marginal
    total = Add(*(weight * expect(rest, law) for weight, law, rest in parts if law))
    for height, cell in heights(work, marginal):
        if (at := _preimage(work, g, point, cell)) is not None:
            for bottom in singular_factors(work, height, cell):
                work.require(bottom.xreplace({x: at}), NONZERO)
            words = "Read off the density." if g == x else "Divide the density of {} by the slope of {}."
            value = height.xreplace({x: at}) / total
            work.record("Density", work.phrase(words, *[x, g][: words.count("{}")]), asked, value)
            return moments.rewrite(value)
    raise NoClosedForm


def _preimage(work: Workspace, g: Expr, point: Expr, cell: RangedLaw) -> Expr | None:
    with work.conditions.tentatively():
        if found := roots_within(work, g - point, cell):
            return found[0]
    return None


def runs(work: Workspace, marginal: Marginal) -> list[Stretch]:
    found: list[Stretch] = []
    for height, cell in heights(work, marginal):
        slope = score(height, cell.x)
        if any(poles_within(work, inner, cell) for call in height.atoms(Function) for inner in call.args):
            raise NoClosedForm  # it may jump there, as atan(1/x) and expit(1/x) do, though its slope does not show it
        if slope.has(Derivative):
            raise NoClosedForm  # as of an incomplete function in its shape
        turns, zeros = turning_points(work, slope, cell)
        for part in (cell.between(*ends) for ends in pairwise([cell.lower, *turns, cell.upper])):
            run = Stretch(height, part, _slope(work, slope, part, zeros))
            if part.lower != cell.lower and found[-1].slope == run.slope:  # a candidate root that is no turn
                run = run._replace(cell=part.between(found.pop().cell.lower, part.upper))
            found.append(run)
    for before, after in pairwise(found):
        step = (before.height - after.height).xreplace({before.cell.x: before.cell.upper})
        if before.cell.upper == after.cell.lower and step != 0 and work.sign(tidy(step)) != 0:
            raise NoClosedForm  # a jump
    return found


def _slope(work: Workspace, slope: Expr, cell: RangedLaw, zeros: list[Expr]) -> int:
    if len(zeros) == 1 and zeros[0] in cell[3:] and work.conditions.is_open(slope):
        # With free symbols, the second derivative tells a peak; if its sign is open, that becomes a condition.
        with work.conditions.tentatively():
            work.require(-slope.diff(cell.x).xreplace({cell.x: zeros[0]}).factor(), POSITIVE)
            return 1 if cell.upper == zeros[0] else -1
    return side_on(work, slope, cell, zeros)


def peaks(work: Workspace, marginal: Marginal) -> list[tuple[Expr, Stretch]]:
    """Each peak's x with the run beside it, from left to right in g."""
    found = runs(work, marginal)
    if not found or not all(run.slope for run in found):
        raise NoClosedForm
    tops = []
    for before, run, after in zip([None, *found[:-1]], found, [*found[1:], None], strict=True):
        if run.slope < 0 and not (before and before.cell.upper == run.cell.lower):
            tops.append((run.cell.lower, run))
        if run.slope > 0 and not (after and after.cell.lower == run.cell.upper and after.slope > 0):
            tops.append((run.cell.upper, run))
    return tops[:: marginal.direction]


def explain(work: Workspace, marginal: Marginal, at: Expr, run: Stretch, asked: Term) -> Expr:
    """Show why there is a peak at x = `at`, and give it on g's scale."""
    g, x = marginal.g, marginal.x
    value, slope = g.xreplace({x: at}), score(run.height, x)
    if any(at in (*cell[3:], *poles_within(work, score(height, x), cell)) for height, cell in heights(work, marginal)):
        work.record(
            "Peak at an edge",
            work.phrase("The density rises toward {} and does not rise past it.", value),
            asked,
            value,
        )
        return value
    root = work.symbol(Label(work.term(at), "{}", work.terms[x]))
    scale = "" if g == x else " On the scale of {}, the density is divided by the slope of that map."
    sentence = work.phrase(
        "The log density's slope passes from positive to negative at {} = {}." + scale, x, at, *[g] * (g != x)
    )
    work.record("Score equation", sentence, slope.xreplace({x: root}), S.Zero)
    return value


def highest(work: Workspace, tops: list[tuple[Expr, Stretch]]) -> tuple[Expr, Stretch]:
    if len(tops) == 1:
        return tops[0]
    values = [run.height.xreplace({run.cell.x: at}) for at, run in tops]
    if not all(work.is_constant(value) and mp.isfinite(work.number(value)) for value in values):
        raise NoClosedForm
    return tops[values.index(max(values, key=work.order))]
