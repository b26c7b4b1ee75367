"""Many independent variables that count only through their sum, their least or their greatest become one variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from verify.algebra.expr import ONE, Expr, Extreme, Select, Sum, Variable, add, cite, select, terms_of
from verify.algebra.functions import maximum, minimum
from verify.algebra.rewrite import rebuild, substitute, walk
from verify.probability import extremes, sums
from verify.probability.distribution import Distribution
from verify.probability.summands import w
from verify.proof import Theorem, by

if TYPE_CHECKING:
    from verify.probability.joint import Joint

_HOLE = Variable("⟨pool⟩")


def pooled(joint: Joint, g: Expr, pairs: bool = False) -> Expr:
    """A quantity with the law of g, in as few variables as can be had. A last sum of two is pooled only if `pairs`."""
    while len(g.free) > 1 and (fewer := next(_fewer(joint, g, pairs), None)):
        g = fewer
    return g


def pooled_mean(joint: Joint, g: Expr, mean: Callable[[Expr], Expr]) -> Expr | None:
    """For three variables or more. The terms of a sum may be pooled apart, as in a range, if each has a finite mean."""
    if (found := _of_two_normal_lines(joint, g, mean)) or len(g.free) < 3:
        return found
    if len((fewer := pooled(joint, g)).free) < 3:
        return mean(fewer)
    parts = [pooled(joint, term * c) for term, c in terms_of(g)] if isinstance(g, Sum) and g.kinked else [g]
    if any(len(part.free) > 2 for part in parts):
        return None
    means = list(map(mean, parts))
    return None if Extreme in map(type, means) else add(means)


def _of_two_normal_lines(joint: Joint, g: Expr, mean: Callable[[Expr], Expr]) -> Expr | None:
    """max(a, b) is b + max(a - b, 0), and that difference may be one normal variable."""
    if not isinstance(g, Select) or g.test.kinked or len(joint.merge_normals(g.test).free) == len(g.test.free):
        return None
    base = g.branches[0]
    if len((rest := joint.merge_normals(select(g.test, *(branch - base for branch in g.branches)))).free) > 1:
        return None
    means = [mean(base), mean(rest)]
    return None if Extreme in map(type, means) else add(means)


def _fewer(joint: Joint, g: Expr, pairs: bool) -> Iterator[Expr]:
    for part in reversed(list(walk(g))):
        if isinstance(part, Select) and len(part.free) > 1:
            yield from _without_extreme(joint, g, part)
        elif isinstance(part, Sum) and (pairs or len(g.free) > 2):
            yield from _without_sum(joint, g, part)


def _without_extreme(joint: Joint, g: Expr, part: Expr) -> Iterator[Expr]:
    """Constants among the operands are left outside."""
    for side in (1, -1):
        every = extremes.operands(part, side)
        terms = [term for term in every if term.free]
        if len(terms) != len(part.free) or not all(len(t.free) == 1 and t.free <= joint.roots.keys() for t in terms):
            continue
        top: Expr = _HOLE
        for constant in (term for term in every if not term.free):
            top = (maximum if side > 0 else minimum)(top, constant)
        if (holed := _changed(g, {part: top}.get)).free.isdisjoint(part.free):
            key = side, *((term, joint.roots[x]) for term in terms for x in term.free)
            if key not in joint.pools:
                joint.pools[key] = extremes.extreme(joint, terms, side)
            if law := joint.pools[key]:
                yield substitute(holed, {_HOLE: _declared(joint, key, law, Theorem.EXTREME)})


def _without_sum(joint: Joint, g: Expr, part: Expr) -> Iterator[Expr]:
    """Terms that are never positive are pooled apart, as minus a sum."""
    by_root: dict[Variable, list[Expr]] = {}
    for term, c in terms_of(part):
        if len(term.free) == 1 and (x := next(iter(term.free))) in joint.roots:
            by_root.setdefault(x, []).append(term * c)
    if len(by_root) < 2:
        return
    # Without a common factor, so that a mean of counts is a sum of them.
    unit = abs(terms_of(next(iter(by_root.values()))[0])[0][1])
    every = [add(own) / unit for own in by_root.values()]
    negative = [-term for term in every if joint.support.span(term).high <= 0]
    for terms in (every, negative):
        elsewhere = _with_hole(g, terms).free if terms else g.free
        terms = [term for term in terms if term.free.isdisjoint(elsewhere)]
        if len(terms) < 2:
            continue
        key = tuple((term, joint.roots[x]) for term in terms for x in term.free)
        if key not in joint.pools:
            joint.pools[key] = next(sums.pools(joint, terms), None)
        if (pool := joint.pools[key]) and (holed := _with_hole(g, pool[0])).free.isdisjoint(add(pool[0]).free):
            yield substitute(holed, {_HOLE: _declared(joint, key, pool[1], Theorem.CONVOLUTION)})


def _with_hole(g: Expr, terms: list[Expr]) -> Expr:
    """Each multiple of the sum of these terms becomes that multiple of a placeholder."""
    total = add(terms)
    wanted = dict(terms_of(total))

    def filled(part: Expr) -> Expr | None:
        if not (isinstance(part, Sum) and wanted.keys() <= part.terms.keys()):
            return None
        ratio, *others = {part.terms[term] / c for term, c in wanted.items()}
        return None if others else _changed(part + (_HOLE - total) * ratio, filled)

    return _changed(g, filled)


def _changed(g: Expr, change: Callable[[Expr], Expr | None]) -> Expr:
    """A shared part is visited once."""
    done: dict[Expr, Expr] = {}

    def visit(part: Expr) -> Expr:
        if part.free and part not in done:
            done[part] = change(part) or rebuild(part, visit)
        return done.get(part, part)

    return visit(g)


def _declared(joint: Joint, key: object, law: Distribution, theorem: Theorem) -> Variable:
    """A new root with this law, whose mass is 1 by the theorem.

    The key holds the measures that the law was found from, since an observation replaces a root's.
    """
    z: Variable = joint.pools.setdefault((key, w), Variable(f"⟨pool {len(joint.pools)}⟩"))
    if z not in joint.roots:
        joint.declare(Distribution(z, law.atoms, tuple(piece.renamed(w, z) for piece in law.pieces)))
        joint.roots[z].total = cite(ONE, by(theorem))
    return z
