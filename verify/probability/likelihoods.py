"""The likelihood of values that may have come from an atom or from a density, depending on the unknowns.

A value stands for a short interval of width ε about it, whose probability is its mass plus ε times its density. As ε
shrinks, the lowest power of ε that has any weight under the prior takes all of the posterior.
"""

from collections.abc import Callable, Iterable, Sequence
from math import comb
from typing import NamedTuple

from verify.algebra.expr import ONE, ZERO, Expr, Variable, add, select
from verify.algebra.functions import equal, less
from verify.algebra.values import at, in_order
from verify.errors import IllPosed, Unsupported
from verify.precision import check_time
from verify.probability.distribution import Atom, Distribution, Piece, may_be_undefined
from verify.probability.joint import Joint
from verify.probability.measure import Measure


class Mixed(NamedTuple):
    """A value that was seen `times` times. `moves` says that an atom's place depends on a continuous unknown."""

    mass: Expr
    density: Expr | None  # if it is known, and finite
    times: int
    moves: bool


def density_by_cases(law: Distribution, value: Expr, joint: Joint) -> Expr:
    """The density at a value. Where a discrete parent can put a singular point of its formula there, it is a limit."""
    guarded = (guard for piece in law.pieces for guard in piece.guards if law.x in guard.free)
    for guard in guarded if any(map(joint.support.has_atoms, law.parents)) else ():
        there = at(guard, law.x, value)
        if not all(map(joint.support.has_atoms, there.free)) or may_be_undefined(there):
            continue
        for parent in sorted(there.free or law.parents, key=repr) if 0 in joint.support.signs(there) else ():
            if found := _apart(law, value, joint, parent, there):
                return found
    return law.density_at(value)


def _apart(law: Distribution, value: Expr, joint: Joint, parent: Variable, guard: Expr) -> Expr | None:
    """Each value of one parent at which the guard may be zero is taken by itself."""
    own = joint.law_of(parent)
    points = [atom.value for atom in own.atoms]
    if any(part.free for part in (*points, *(end for piece in own.pieces for end in (piece.lower, piece.upper)))):
        return None
    if guard.free == {parent}:
        lattices = [Piece(ONE, piece.lower, piece.upper, True) for piece in own.pieces if piece.lattice]
        zeros = Measure(parent, [Atom(point, ONE) for point in points], lattices, joint.methods)
        points = [atom.value for atom in zeros.weighted(equal(guard, ZERO)).atoms]
    elif own.pieces:
        return None
    if not points:
        return None
    cases = {point: equal(parent, point) for point in in_order(points)}
    found = add(case * density_by_cases(law.given(parent, point), value, joint) for point, case in cases.items())
    if guard.free != {parent}:
        return found
    return select(add(cases.values()), ZERO, law.density_at(value), found)


def finite_density(law: Distribution, value: Expr) -> Expr | None:
    try:
        density = law.density_at(value)
    except (IllPosed, Unsupported):
        return None
    return None if may_be_undefined(density) else density


def is_possible(law: Distribution, value: Expr) -> Expr:
    """An event in the law's parents, outside which the value has neither mass nor density."""
    if (density := finite_density(law, value)) is None:
        return ONE
    return less(ZERO, law.mass_at(value) + density)


def by_unknowns(values: Iterable[Mixed]) -> dict[frozenset[Variable], list[Mixed]]:
    groups: dict[frozenset[Variable], list[Mixed]] = {}
    for value in values:
        groups.setdefault(value.mass.free | (value.density or ZERO).free, []).append(value)
    return groups


def mixed_likelihood(values: Sequence[Mixed], has_weight: Callable[[Expr], bool], are_tied: bool) -> Expr:
    """`are_tied` says that other such values have unknowns that are not independent of these."""
    for order in range(sum(value.times for value in values) + 1):
        if has_weight(weight := _coefficient(values, order)):
            return weight
        if any(value.moves for value in values):
            raise Unsupported("an observed value lies on an atom that moves with a continuous unknown")
        if not all(value.density for value in values):
            raise Unsupported("an observed value that is not an atom lies where the density may be infinite")
        if are_tied:
            raise Unsupported("values that may be atoms or not are observed on several unknowns that an event ties")
    return ZERO


def _coefficient(values: Sequence[Mixed], order: int) -> Expr:
    """Of ε^order in the product of (mass + ε density)^times."""
    coefficients = [ONE] + [ZERO] * order
    for mass, density, times, _ in values:
        check_time()
        own = [mass ** (times - k) * (density or ONE) ** k * comb(times, k) for k in range(min(times, order) + 1)]
        coefficients = [add(a * coefficients[n - k] for k, a in enumerate(own[: n + 1])) for n in range(order + 1)]
    return coefficients[order]
