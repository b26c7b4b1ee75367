"""A quantity as a monotone function of one variable: what quantiles, densities and peaks are derived from."""

import itertools
from typing import NamedTuple

from sympy import Derivative, Dummy, S

from derive.rules.cells import cells, inside, poles_of, roots_within
from derive.rules.general import standard_form
from derive.rules.posterior import Part, SymbolicPosterior
from derive.rules.several import merged_normals
from derive.rules.workspace import NoClosedForm, Workspace
from derive.symbolic.functions import Expr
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
            if others or not law or law.name not in ("Normal", "LogNormal"):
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
    if all(part.law is None for part in parts):
        return Marginal(x, x, [Part(w, None, work.resolve_kinks(g.xreplace({x: at}))) for w, _, at in parts], 1, True)
    if any(part.law and part.law.lattice for part in parts):
        raise NoClosedForm
    return Marginal(g, x, parts, *(_direction(work, g, hull(work, x, parts)) if g != x else (1, True)))


def landmarks(work: Workspace, parts: list[Part]) -> list[Expr]:
    """The atoms and the ends of the ranges, in order."""
    points = sorted({end for part in parts for end in (part.law[3:] if part.law else [part.rest])}, key=work.order)
    return [point for i, point in enumerate(points) if not i or work.compare(points[i - 1], point)]


def covering_parts(work: Workspace, parts: list[Part], lower: Expr, upper: Expr) -> list[Part]:
    """Those with a density all the way between two neighbouring landmarks."""
    return [p for p in parts if p.law and work.compare(p.law.lower, lower) <= 0 <= work.compare(p.law.upper, upper)]


def hull(work: Workspace, x: Expr, parts: list[Part]) -> RangedLaw:
    points = landmarks(work, parts)
    return RangedLaw(x, "", (), points[0], points[-1])


def _direction(work: Workspace, g: Expr, span: RangedLaw) -> tuple[int, bool]:
    """g must be continuous, with no pole, and its slope must keep one sign."""
    x, signs = span.x, set()
    pieces = cells(work, g + Dummy(real=True), span)  # shifted, so that a stretch where g is zero is kept
    for expr, cell in pieces:
        slope = expr.diff(x)
        if slope.has(Derivative) or any(roots_within(work, pole, cell) for pole in poles_of(slope, x)):
            raise NoClosedForm
        if (known := work.sign(slope)) is None:
            if roots_within(work, slope.together().as_numer_denom()[0], cell):
                raise NoClosedForm
            known = work.sign(slope.xreplace({x: inside(cell.lower, cell.upper)}))
        signs.add(known)
    for (left, cell), (right, _) in itertools.pairwise(pieces):
        if work.sign((left - right).xreplace({x: cell.upper})) != 0:
            raise NoClosedForm
    if len(moving := signs - {0}) != 1 or (direction := moving.pop()) is None:
        raise NoClosedForm
    return direction, len(pieces) == 1 and pieces[0][1] == span
