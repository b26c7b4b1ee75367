"""The peak of the joint density of some unknowns, the others being integrated out."""

import math
from collections.abc import Callable, Sequence
from itertools import product as choices

from verify.algebra.expr import ONE, ZERO, Expr, Variable, add, product, select
from verify.algebra.functions import equal, less
from verify.algebra.values import ascending, compare
from verify.cubature.factors import Factor
from verify.cubature.summit import highest_point
from verify.errors import IllPosed, Unsupported
from verify.probability.distribution import Distribution, Piece
from verify.probability.joint import Joint
from verify.probability.remainder.reduction import MOST_UNKNOWNS, Reduction, closed, components, is_listed
from verify.probability.remainder.unknowns import Remainder, atoms_of, hull

_MOST_LISTED = 5000


def likeliest(joint: Joint, variables: Sequence[Variable], mean: Callable[[Expr], Expr]) -> tuple[list[Expr], bool]:
    """Of finite unknowns: the first of their likeliest values, and whether there are others."""
    laws = list(map(joint.law_of, variables))
    values = [list(dict.fromkeys(atom.value for atom in atoms_of(law))) for law in laws if is_listed(law)]
    if (
        len(values) < len(laws)
        or any(each.free for own in values for each in own)
        or math.prod(map(len, values)) > _MOST_LISTED
    ):
        raise Unsupported(
            f"a joint mode of discrete unknowns is found among at most {_MOST_LISTED} listed sets of values"
        )
    best, height, is_tied = list[Expr](), None, False
    for point in choices(*(sorted(own, key=ascending) for own in values)):
        chance = mean(product(map(equal, variables, point)))
        if (side := 1 if height is None else compare(chance, height)) > 0:
            best, height = list(point), chance
        is_tied = side == 0 or (is_tied and side < 0)
    return best, is_tied


def highest(joint: Joint, ties: Sequence[Factor], variables: Sequence[Variable]) -> dict[Variable, Expr]:
    """Of unknowns with densities, under the joint's priors times the ties. Independent sets are taken one by one."""
    if not all(joint.law_of(x).has_only_density for x in variables):
        raise IllPosed("these have both atoms and densities, and a mass cannot be compared with a height")
    found: dict[Variable, Expr] = {}
    marks = [Factor(x) for x in variables]
    for own in components(joint, [*ties, *marks]):
        if wanted := [each.expr for each in own if any(each is mark for mark in marks)]:
            found |= _highest(
                joint, [each for each in own if not any(each is mark for mark in marks)], product(wanted).free
            )
    return found


def _highest(joint: Joint, factors: list[Factor], wanted: frozenset[Variable]) -> dict[Variable, Expr]:
    variables = joint.ancestry(wanted.union(*(each.expr.free for each in factors)))
    laws = [joint.law_of(x) for x in (*joint.roots, *joint.children) if x in variables]
    kept: list[Distribution] = []
    for law in reversed(laws):
        if law.x not in wanted:
            own = product(each.expr for each in factors if law.x in each.expr.free)
            if (mass := closed(joint, own, law)) is None:
                raise Unsupported(f"no formula integrates {law.x} out of the joint density; you could name it too")
            factors = [*(each for each in factors if law.x not in each.expr.free), Factor(mass)]
        else:
            factors.append(Factor(_density(law, joint)))
            kept.insert(0, _flat(law, joint))
    if len(kept) > MOST_UNKNOWNS:
        raise Unsupported(
            f"a joint mode is found for at most {MOST_UNKNOWNS} tied unknowns that are not jointly normal"
        )
    return highest_point(Remainder(Reduction(kept, factors, {}), joint.support).weight.regions)


def _density(law: Distribution, joint: Joint) -> Expr:
    """Pieces may overlap, and are added. Each is written with its own ends, unless they are the whole range."""
    whole = _flat(law, joint).pieces[0]
    ends = (((piece.lower, law.x, whole.lower), (law.x, piece.upper, whole.upper)) for piece in law.pieces)
    insides = (product(less(a, b) for a, b, far in pair if far not in (a, b)) for pair in ends)
    return add(select(inside, ZERO, ZERO, piece.density) for inside, piece in zip(insides, law.pieces, strict=True))


def _flat(law: Distribution, joint: Joint) -> Distribution:
    lowest, highest = zip(*(hull(piece, joint.support) for piece in law.pieces), strict=True)
    return Distribution(law.x, (), (Piece(ONE, min(lowest, key=ascending), max(highest, key=ascending)),))
