"""Taking off the unknowns whose integral is a formula, one layer after another, to see which remain."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from verify.algebra.expr import ONE, ZERO, Apply, Expr, Sum, Variable, factors_of, product, terms_of
from verify.algebra.functions import betainc, betainc_upper
from verify.algebra.names import names_of
from verify.algebra.rewrite import substitute, walk
from verify.algebra.values import decided
from verify.analysis.lattice import count
from verify.analysis.segments import Segment
from verify.cubature.factors import Factor
from verify.errors import IllPosed, Unsupported
from verify.precision import check_time
from verify.probability.certain import as_beta, certain_integral
from verify.probability.distribution import Distribution, Formulas, Piece
from verify.probability.elimination import NotSeparable
from verify.probability.joint import Joint
from verify.probability.remainder.groups import Group
from verify.probability.textbook import as_family

MOST_UNKNOWNS = 3
_MOST_POINTS, _MOST_TERMS = 200, 16


class Layer(NamedTuple):
    """A variable that was integrated out: its law, the `factors` that held it, and the `mass` that they left."""

    law: Distribution
    factors: tuple[Factor, ...]
    mass: Factor
    group: Group | None = None  # if that is an inner integral

    @property
    def ratio(self) -> Expr:
        """Given the variables that remained, the posterior is its law times this."""
        return product(each.expr for each in self.factors) / self.mass.expr

    def as_family(self) -> Distribution | None:
        """That posterior with its tails, if it is a beta, gamma or normal one."""
        x, (piece, *others) = self.law.x, self.law.pieces or (None,)
        if not piece or others or self.law.atoms or piece.lattice or (density := piece.density * self.ratio).kinked:
            return None
        if (piece.lower, piece.upper) == (ZERO, ONE) and (found := as_beta(density, x)):
            formulas = Formulas(lambda: (betainc(*found[1:], x), betainc_upper(*found[1:], x)))
        elif family := as_family(density, x, piece.lower, piece.upper):
            formulas = family.formulas
        else:
            return None
        return Distribution(x, (), (Piece(density, piece.lower, piece.upper, mass=ONE, formulas=formulas),))


class Reduction(NamedTuple):
    """`kept` are in the order of their declarations, and `layers` in the order in which they were taken off."""

    kept: list[Distribution]
    factors: list[Factor]
    layers: dict[Variable, Layer]


def components(joint: Joint, ties: Iterable[Factor]) -> list[list[Factor]]:
    """The factors, in sets that are independent of one another."""
    groups: list[tuple[set[Variable], list[Factor]]] = []
    alike: dict[frozenset[Variable], list[Factor]] = {}
    for tie in ties:
        alike.setdefault(tie.expr.free, []).append(tie)
    for free, factors in alike.items():
        variables = set(joint.ancestry(free))
        touched = [group for group in groups if not variables.isdisjoint(group[0])]
        groups = [group for group in groups if variables.isdisjoint(group[0])]
        first, *others = [*touched, (variables, factors)]
        for more, own in others:
            first[0].update(more)
            first[1].extend(own)
        groups.append(first)
    return [factors for _, factors in groups]


def is_continuous(law: Distribution) -> bool:
    return not all(piece.lattice for piece in law.pieces)


def is_listed(law: Distribution) -> bool:
    runs = [Segment(piece.density, piece.lower, piece.upper) for piece in law.pieces if piece.lattice]
    return not any(run.lower.free or run.upper.free or count(run) > _MOST_POINTS for run in runs)


def reduced(
    joint: Joint, ties: Sequence[Factor], events: Set[Expr] = frozenset(), wanted: Set[Variable] = frozenset()
) -> Reduction | None:
    """None if the methods for one unknown, or for an event on two, will do. Raises `Unsupported` if many remain.

    Those that are `wanted` are kept.
    """
    variables = joint.ancestry(frozenset().union(*(tie.expr.free for tie in ties)))
    laws = [joint.law_of(x) for x in (*joint.roots, *joint.children) if x in variables]
    are_events = all(tie.expr in events for tie in ties)
    if sum(map(is_continuous, laws)) < 2 + are_events:
        return None
    holding: dict[Variable, dict[Factor, int]] = {x: {} for x in variables}
    factors: dict[Factor, int] = {}  # with how often each stands

    def place(factor: Factor) -> None:
        for table in (factors, *(holding[x] for x in factor.expr.free)):
            table[factor] = table.get(factor, 0) + 1

    for tie in ties:
        place(tie)
    kept: list[Distribution] = []
    barred, layers = set(wanted), dict[Variable, Layer]()
    for law in reversed(laws):
        own = tuple(_repeated({each: n for each, n in holding[law.x].items() if each in factors}))
        may_go = law.x not in barred and (law.parents or is_continuous(law))
        if may_go and (mass := _mass(joint, law, own)):
            layers[law.x] = Layer(law, own, mass)
            for each in own:
                factors.pop(each, None)
            place(mass)
        else:
            kept.insert(0, law)
            barred |= law.parents
    left = [law.x for law in kept if is_continuous(law)]
    if len(left) > MOST_UNKNOWNS and (
        grouped := _with_groups(joint, Reduction(kept, list(_repeated(factors)), layers))
    ):
        return grouped
    if len(left) < 2 + are_events or not all(map(is_listed, kept)) or _separates(joint, kept, factors):
        return None
    if len(left) > MOST_UNKNOWNS:
        raise too_many(left)
    return Reduction(kept, list(_repeated(factors)), layers)


def _with_groups(joint: Joint, reduction: Reduction) -> Reduction | None:
    """Those that share factors with the fewest others are the effects, if two unknowns at most then remain."""
    kept, factors, layers = reduction
    barred = set[Variable]().union(*(law.parents for law in kept))
    holding: dict[Variable, list[Factor]] = {law.x: [] for law in kept}
    for factor in factors:
        for x in factor.expr.free:
            holding[x].append(factor)
    neighbours = {x: frozenset[Variable]().union(*(each.expr.free for each in own)) for x, own in holding.items()}
    effects, groups = [], {}
    for law in sorted(kept, key=lambda law: -len(neighbours[law.x]))[::-1]:
        if law.x not in barred and (group := Group.of(law, holding[law.x], joint)):
            effects.append(law)
            groups[law.x] = group
            barred |= neighbours[law.x]
    gone = {law.x for law in effects}
    kept = [law for law in kept if law.x not in gone]
    if not 0 < sum(map(is_continuous, kept)) < MOST_UNKNOWNS or not all(map(is_listed, kept)):
        return None
    layers = layers | {law.x: Layer(law, tuple(holding[law.x]), groups[law.x].mass, groups[law.x]) for law in effects}
    factors = [*(each for each in factors if gone.isdisjoint(each.expr.free)), *(each.mass for each in groups.values())]
    return Reduction(kept, factors, layers)


def _repeated(factors: Mapping[Factor, int]) -> Iterator[Factor]:
    return (factor for factor, times in factors.items() for _ in range(times))


def too_many(variables: Sequence[Variable]) -> Unsupported:
    names = names_of(variables)
    listed = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
    return Unsupported(
        f"{len(variables)} unknowns remain tied together ({listed}), and {MOST_UNKNOWNS} can be integrated. Those that"
        " are jointly normal, conjugate or finite do not count: a prior of such a kind, or a value, would remove one"
    )


def closed(joint: Joint, g: Expr, law: Distribution) -> Expr | None:
    """The integral of g against the law, if it is a formula."""
    check_time()
    if len(law.pieces) == 1 and not law.atoms and (piece := law.pieces[0]).density.free > {law.x}:
        if formula := certain_integral(g * piece.density, law.x, piece, joint.support):  # with no power multiplied out
            return formula
    with suppress(NotSeparable, IllPosed):
        found = joint.eliminator.integrate_out(g, law)
        return None if any(isinstance(part, Apply) and part.function.bounds for part in walk(found)) else found
    return None


def _mass(joint: Joint, law: Distribution, factors: Sequence[Factor]) -> Factor | None:
    """The mean of a product is at most its ceiling. A root stays if it would leave a kink or a sum of many terms."""
    g = product(each.expr for each in factors)
    if not law.parents and (g.kinked or _is_buried(law.x, g) or _terms_in(g) > _MOST_TERMS):
        return None
    if not law.parents and _terms_in(g) == 1 and len(law.pieces) == 1 and not law.atoms:
        mass = certain_integral(g * law.pieces[0].density, law.x, law.pieces[0], joint.support)
    else:
        mass = closed(joint, g, law)
    if mass is None:
        return None
    ceilings = [each.ceiling for each in factors if each.ceiling and law.x not in each.ceiling.free]
    return Factor(mass, product(ceilings) if law.parents and len(ceilings) == len(factors) else None)


def _is_buried(x: Variable, g: Expr) -> bool:
    """Whether it stands with another variable in a function inside a sum, as in no textbook kernel."""
    sums = (base for base, _ in factors_of(g) if isinstance(base, Sum) and x in base.free)
    return any(isinstance(part, Apply) and part.free > {x} for base in sums for part in walk(base))


def _terms_in(g: Expr) -> int:
    """About so many, once it is multiplied out."""
    sums = (
        (len(terms_of(base)), int(power))
        for base, power in factors_of(g)
        if len(base.free) > 1 and power.q == 1 and power > 0
    )
    return math.prod(math.comb(terms + power - 1, power) for terms, power in sums)


def _separates(joint: Joint, kept: Sequence[Distribution], factors: Collection[Factor]) -> bool:
    """Whether it does for some values of its finite unknowns, as the rates on the two sides of a change point do.

    One that stands only in its children's laws is not tried, as a value for it would change no factor.
    """
    held = frozenset[Variable]().union(*(each.expr.free for each in factors))
    roots = (law for law in kept if law.x in held and not law.pieces and not law.parents)
    finite = {law.x: law.atoms[len(law.atoms) // 2].value for law in roots}
    if not finite:
        return False
    ties = [Factor(decided(substitute(each.expr, finite))) for each in factors]
    return not any(reduced(joint, part) for part in components(joint, (each for each in ties if each.expr.free)))
