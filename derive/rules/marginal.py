"""A quantity as a monotone function of one variable: what quantiles, densities and peaks are derived from."""

import itertools
from typing import NamedTuple

from sympy import Derivative, S

from derive.rules.cells import all_cells, inside, poles_within, roots_within
from derive.rules.conditions import NoClosedForm
from derive.rules.general import standard_form
from derive.rules.posterior import SymbolicPosterior
from derive.rules.rewriter import Rewriter
from derive.rules.several import merged_normals
from derive.rules.signs import NONZERO
from derive.rules.translation import Part
from derive.rules.workspace import Workspace
from derive.symbolic.functions import COMPARISONS, Expr
from derive.symbolic.laws import RangedLaw


class Marginal(NamedTuple):
    """g(x), where x has these `parts`. `direction` is +1 or -1; `smooth` says that g has no kinks or flats."""

    g: Expr
    x: Expr
    parts: list[Part]
    direction: int
    smooth: bool


def marginal(posterior: SymbolicPosterior, g: Expr) -> Marginal:
    work, laws = posterior.work, {}
    posterior.without_children(g)
    for child in posterior.children:
        if child in g.free_symbols:
            (_, law, _), *others = posterior.priors[child]
            if others or not law or not law.has_normal_transform:
                raise NoClosedForm
            transform, standard = standard_form(work, law)
            g, laws[standard.x] = g.xreplace({child: transform}), [Part(S.One, standard, S.One)]
    laws |= {x: posterior.parts(x) for x in posterior.unknowns(g)}
    if len(laws) > 1:
        plain = [parts[0].law for parts in laws.values() if len(parts) == 1 and parts[0].rest == 1 and parts[0].law]
        found = merged_normals(work, g, plain) if len(plain) == len(laws) else None
        if not found or len(found[1]) > 1:
            raise NoClosedForm
        g, (law,), _ = found
        laws = {law.x: [Part(S.One, law, S.One)]}
    if not laws:
        return Marginal(x := work.fresh("x"), x, [Part(S.One, None, g)], 1, True)
    ((x, parts),) = laws.items()
    if len(parts) == 1:
        parts = [parts[0]._replace(weight=S.One)]
    for part in parts:  # one without mass would still count as a peak, or as an end of the support
        if work.conditions.is_open(part.weight):
            with work.quietly():
                work.require(Rewriter(work)(part.weight), NONZERO)
    if all(part.law is None for part in parts):
        return Marginal(x, x, [Part(w, None, work.resolve_kinks(g.xreplace({x: at}))) for w, _, at in parts], 1, True)
    if any(part.law and part.law.lattice for part in parts):
        raise NoClosedForm
    return Marginal(g, x, parts, *(_direction(work, g, hull(work, x, parts), parts) if g != x else (1, True)))


def landmarks(work: Workspace, parts: list[Part]) -> list[Expr]:
    """The atoms and the ends of the ranges, in order."""
    return work.ordered(end for part in parts for end in (part.law[3:] if part.law else [part.rest]))


def covering_parts(work: Workspace, parts: list[Part], lower: Expr, upper: Expr) -> list[Part]:
    """Those with a density all the way between two neighbouring landmarks."""
    return [p for p in parts if p.law and work.compare(p.law.lower, lower) <= 0 <= work.compare(p.law.upper, upper)]


def hull(work: Workspace, x: Expr, parts: list[Part]) -> RangedLaw:
    points = landmarks(work, parts)
    return RangedLaw(x, "", (), points[0], points[-1])


def _direction(work: Workspace, g: Expr, span: RangedLaw, parts: list[Part]) -> tuple[int, bool]:
    """g must be continuous, with no pole, and its slope must keep one sign."""
    x, signs = span.x, set()
    pieces = all_cells(work, g, span)
    for expr, cell in pieces:
        slope = expr.diff(x)
        if slope.has(Derivative) or poles_within(work, expr, cell) or poles_within(work, slope, cell):
            raise NoClosedForm
        if (known := work.sign(slope)) is None:
            if roots_within(work, slope.together().as_numer_denom()[0], cell):
                raise NoClosedForm
            known = work.conditions.choose_sign(slope.xreplace({x: inside(cell.lower, cell.upper)}))
        signs.add(known)
    for at in (part.rest for part in parts if part.law is None and g.has(*COMPARISONS)):
        smooth = next(expr for expr, cell in pieces if work.compare(at, cell.upper) <= 0)
        if work.sign(work.resolve_kinks((g - smooth).xreplace({x: at}))) != 0:  # an atom sees a single point of g
            raise NoClosedForm
    for (left, cell), (right, _) in itertools.pairwise(pieces):
        if work.sign((left - right).xreplace({x: cell.upper})) != 0:
            raise NoClosedForm
    if len(moving := signs - {0}) != 1:
        raise NoClosedForm
    return moving.pop(), len(pieces) == 1 and pieces[0][1] == span
