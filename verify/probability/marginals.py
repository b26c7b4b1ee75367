"""One variable's own measure, where the others can be summed or integrated out of it by formulas."""

import itertools
import math
from collections.abc import Set
from contextlib import suppress

from verify.algebra.expr import ZERO, Expr, Variable, product
from verify.algebra.rewrite import substitute
from verify.algebra.values import decided
from verify.precision import check_time
from verify.probability.distribution import Atom, Distribution, Piece
from verify.probability.elimination import NotSeparable
from verify.probability.joint import Joint
from verify.probability.measure import Measure

_MOST_PARTS = 200  # of a mixture


def marginal(joint: Joint, x: Variable, weight: Expr) -> Measure | None:
    """A multiple of the law of x under a weight."""
    if not joint.tied.isdisjoint(joint.ancestry(weight.free | {x})):
        return None
    law = joint.law_of(x)
    finite = [root for parent, root in joint.roots.items() if parent in law.parents and not root.pieces]
    with suppress(NotSeparable):
        if not law.parents:
            return joint.roots[x].weighted(_without_others(joint, weight, {x}))
        if len(finite) == len(law.parents) and math.prod(len(root.atoms) for root in finite) <= _MOST_PARTS:
            return _mixture(joint, law, finite, _without_others(joint, weight, law.parents | {x}))
        if not (law.atoms or any(piece.lower.free or piece.upper.free for piece in law.pieces)):
            pieces = (
                Piece(_without_others(joint, piece.density * weight, {x}), piece.lower, piece.upper, piece.lattice)
                for piece in law.pieces
            )
            return Measure(x, [], pieces, joint.methods)
    return None


def _mixture(joint: Joint, law: Distribution, parents: list[Measure], weight: Expr) -> Measure:
    atoms, pieces = list[Atom](), list[Piece]()
    for case in itertools.product(*(root.atoms for root in parents)):
        check_time()
        values, own = {root.x: atom.value for root, atom in zip(parents, case, strict=True)}, law
        if (share := decided(substitute(weight, values)) * product(atom.mass for atom in case)) != ZERO:
            for parent, value in values.items():
                own = own.given(parent, value)
            part = Measure(law.x, own.atoms, own.pieces, joint.methods).weighted(share)
            atoms += part.atoms
            pieces += part.pieces
    return Measure(law.x, atoms, pieces, joint.methods)


def _without_others(joint: Joint, weight: Expr, kept: Set[Variable]) -> Expr:
    """A weight is not negative, so by Tonelli's theorem any order will do in which children go before parents.

    Each step is a true mean, since the parts of a mixture need not hold the same parents.
    """
    while (others := product(weight.free - kept)).free:
        if child := joint.last_child(others):
            weight = joint.eliminator.integrate_out(weight, child)
        else:
            root = joint.inner_first(others)[0]
            weight = joint.eliminator.integrate_out(weight, root.distribution) / root.total
    return weight
