"""Means of expressions in several variables: independent unknowns, and the variables that depend on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from itertools import combinations
from typing import Any

from verify.algebra.expr import (
    EXTREMES,
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Apply,
    Expr,
    Extreme,
    Select,
    Sum,
    Variable,
    add,
    cite,
    exp,
    factors_of,
    is_positive,
    log,
    product,
    select,
    terms_of,
)
from verify.algebra.functions import at_most, equal, less, maximum, phi, pi
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import children, coefficients, expand, score, separate, substitute, walk
from verify.algebra.sigmoids import Phi
from verify.algebra.values import at, ball, sign
from verify.bounds.floors import may_jump
from verify.errors import NoDistribution, Unsupported
from verify.probability.distribution import Distribution, Formulas, Piece
from verify.probability.elimination import NotSeparable
from verify.probability.iterated import EXCHANGE, Inner, Mean, iterated, one_fewer, over_roots, without_cancelling
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.pooling import pooled_mean
from verify.probability.support import Support
from verify.probability.tied import TiedEliminator
from verify.proof import Theorem, by


class Joint:
    """`roots` are independent, but for those that are `tied`. A child comes after its parents."""

    tied = frozenset[Variable]()

    def __init__(self, methods: Methods) -> None:
        self.methods, self.support = methods, Support()
        self.roots: dict[Variable, Measure] = {}
        self.children: dict[Variable, Distribution] = {}
        self.eliminator = TiedEliminator(self.support, methods.exact)
        self._means: dict[tuple[Expr, int | None, bool], Expr] = {}
        self._helpers: dict[object, Variable] = {}
        self.pools: dict[object, Any] = {}  # what `pooling` has found

    def declare(self, law: Distribution) -> None:
        if law.parents:
            self.children[law.x] = law
            self.support.declare(law)
        else:
            self.set_root(Measure(law.x, law.atoms, law.pieces, self.methods))

    def set_root(self, measure: Measure) -> None:
        replaced = measure.x in self.roots
        self.roots[measure.x] = measure
        self.support.declare(measure.distribution)
        if replaced:
            self._means.clear()

    def law_of(self, x: Variable) -> Distribution:
        return self.children.get(x) or self.roots[x].distribution

    def lineage(self, g: Expr) -> frozenset[Variable]:
        """The variables of g, and all their ancestors."""
        return self.ancestry(g.free)

    def ancestry(self, variables: Set[Variable]) -> frozenset[Variable]:
        involved, pending = set(variables), list(variables)
        while pending:
            if child := self.children.get(pending.pop()):
                pending += child.parents - involved
                involved |= child.parents
        return frozenset(involved)

    def forget(self, variables: Set[Variable]) -> None:
        """No variable that stays may depend on them."""
        self.roots = {x: root for x, root in self.roots.items() if x not in variables}
        self.children = {x: law for x, law in self.children.items() if x not in variables}
        self._means.clear()

    def extended(self, laws: Iterable[Distribution]) -> Joint:
        """Another, with more variables. The two share the work on their roots."""
        joint = Joint(self.methods)
        joint._helpers, joint.pools = dict(self._helpers), dict(self.pools)
        for root in self.roots.values():
            joint.set_root(root)
        for law in (*self.children.values(), *laws):
            joint.declare(law)
        return joint

    def mass(self, bits: int | None) -> Expr:
        """Of the variables that are `tied`. Raises `IllPosed` unless it is positive and finite."""
        return ONE

    def make_proper(self, x: Variable) -> Expr:
        """If a root has no finite mass, draw it from a proper law instead. The ratio of the two is returned."""
        try:
            (root := self.roots[x]).require_mass()
        except NoDistribution:
            piece, *others = root.pieces
            if others or root.atoms or piece.lattice:
                raise Unsupported(f"{x} has an improper prior in several parts, and is tied to another") from None
            self.set_root(Measure(x, [], [Piece(1 / (1 + x**2), piece.lower, piece.upper)], self.methods))
            return piece.density * (1 + x**2)
        return ONE

    def noise(self, index: int) -> Variable:
        """One of a sequence of independent standard normals."""
        z = Variable("⟨z⟩")
        return self._helper(index, z, Piece(phi(z), mass=ONE, formulas=Formulas(lambda: (Phi(z), Phi(-z)))))

    def is_normal_given_one(self, g: Expr) -> bool:
        """Whether it is a line in the first `noise`, whose coefficients hold one root that has only a density."""
        z = self._helpers.get(0)
        if z not in g.free or len(others := [x for x in g.free if x != z]) != 1 or others[0] not in self.roots:
            return False
        is_line = z and not g.kinked and max(coefficients(g, z) or [0]) == 1
        return bool(is_line) and self.law_of(others[0]).has_only_density

    def is_discrete(self, x: Variable) -> bool:
        """An atom that moves with a continuous parent is no atom of x's own law."""
        law = self.law_of(x)
        movers = (parent for atom in law.atoms for parent in atom.value.free)
        return all(piece.lattice for piece in law.pieces) and all(map(self.is_discrete, movers))

    def _helper(self, key: object, x: Variable, piece: Piece) -> Variable:
        """A new independent variable, distributed as `piece` in x."""
        if key not in self._helpers:
            z = self._helpers[key] = Variable(f"⟨{x} {len(self._helpers)}⟩")
            self.declare(Distribution(z, (), (piece.renamed(x, z),)))
        return self._helpers[key]

    def standardised(self, g: Expr, x: Variable, piece: Piece) -> Expr:
        """g, where x is drawn from one piece, with x written in terms of its parents and a new variable."""
        assert piece.standard
        transform, standard = piece.standard
        return substitute(g, {x: substitute(transform, {x: self._helper((x, standard.density), x, standard)})})

    def nonnegative(self, law: Distribution) -> Iterator[Expr]:
        """Events that must be certain if the law's kernels are never negative: each, at a point drawn from anywhere."""
        x = law.x
        for piece in law.pieces:
            if piece.unchecked and Extreme not in (type(piece.lower), type(piece.upper)):
                yield (at_most if piece.lattice else less)(piece.lower, piece.upper)
            if piece.unchecked:  # a factor without x cancels from the density, but not where it is zero
                yield equal(equal(separate(piece.unchecked, x)[0], ZERO), ZERO)
        for total in law.normalisers:
            yield _where_defined(total)
            if may_jump(total) or self.support.has_atoms(total):  # else it is analytic, and zero only at points
                yield select(_where_defined(total), ONE, ONE, less(ZERO, total))
        for piece in law.pieces:
            if piece.unchecked and not is_positive(piece.unchecked):
                fixed = not (piece.lower.free or piece.upper.free)
                ends = (piece.lower, piece.upper) if fixed else (NEG_INF, INF)
                z = self._helper((x, ends, piece.lattice), x, Piece(1 / (1 + x**2), *ends, piece.lattice))
                pairs = [] if fixed else [(piece.lower, z), (z, piece.upper)]
                inside = [at_most(a, b) for a, b in pairs if a is not NEG_INF and b is not INF]
                kernel = substitute(piece.unchecked, {x: z})
                if not self.support.span(kernel).low >= 0:
                    yield equal(product([less(kernel, ZERO), *inside]), ZERO)

    def is_odd(self, g: Expr) -> bool:
        """Whether g is shown to have the law of -g, by reflecting symmetric variables or swapping two alike."""
        while child := self.last_child(g):
            if child.atoms or len(child.pieces) > 1 or not child.pieces[0].standard:
                return False
            g = self.standardised(g, child.x, child.pieces[0])
        g, roots = self.support.distribute(g), [root for x, root in self.roots.items() if x in g.free]
        mirrors = {root.x: 2 * root.centre - root.x for root in roots if root.centre}
        changes = [mirrors, *({x: image} for x, image in mirrors.items())]
        changes += [{a.x: b.x, b.x: a.x} for a, b in combinations(roots, 2) if _alike(a, b)]
        return any(is_zero(g + substitute(g, change)) for change in changes)

    def mean(self, g: Expr, bits: int | None = None, exact: bool = False) -> Expr:
        if (key := (g, bits, exact)) not in self._means:
            self._means[key] = self._mean(g, lambda part: self.mean(part, bits, exact), bits, exact)
        return self._means[key]

    def _mean(self, g: Expr, mean: Mean, bits: int | None, exact: bool) -> Expr:
        if child := self.last_child(g):
            at_atoms = [mean(mass * at(g, child.x, value)) for value, mass in child.atoms]
            return without_cancelling(at_atoms + [self._over_piece(g, child.x, piece, mean) for piece in child.pieces])
        g = self.merge_normals(g)
        if len(g.free) < 2:
            return self.roots[next(iter(g.free))].mean(g, bits, exact) if g.free else g
        if g.kinked and (value := pooled_mean(self, g, mean)):
            return value
        if finite := self._finite_tie(g):
            parts = [mean(mass * at(g, finite.x, value) / finite.total) for value, mass in finite.atoms]
            return cite(without_cancelling(parts), by(Theorem.ATOMS))
        alone: dict[frozenset[Variable], list[Expr]] = {}
        values = []
        for term, c in terms_of(expand(self.support.distribute(g), lambda base: len(base.free) > 1)):
            if len(term.free) > 1 and (factors := _factors(term * c)):
                values.append((term, self._product([(factor, mean(factor)) for factor in factors])))
            else:
                alone.setdefault(term.free, []).append(term * c)
        for part in map(add, alone.values()):
            values.append((part, mean(part) if len(self.merge_normals(part).free) < 2 else self._of_roots(part, mean)))
        return self._total(values) or self._of_roots(g, mean)

    def _finite_tie(self, g: Expr) -> Measure | None:
        """A variable with few values that holds a product together, as a change point does its two rates."""
        factors = [base for base, _ in factors_of(g) if len(base.free) > 1]
        if len(g.free) < 3 or len(factors) < 2:
            return None
        finite = (root for x, root in self.roots.items() if not root.pieces and all(x in base.free for base in factors))
        return next(finite, None)

    def _of_roots(self, g: Expr, mean: Mean) -> Expr:
        """No ball can show that a mean is zero, but symmetry can, once the mean is known to exist."""
        if value := pooled_mean(self, g, mean):
            return value
        ways = over_roots(self, g)
        if self.methods.exact and self.is_odd(g):
            rough = iterated(self, ways, lambda part: self.mean(part, 4))
            return rough if isinstance(rough, Extreme) else cite(ZERO, rough.proof | by(Theorem.SYMMETRY))
        return iterated(self, ways, mean)

    def _total(self, parts: list[tuple[Expr, Expr]]) -> Expr | None:
        """The sum of some terms' means. Infinite parts cannot cancel if they are of one sign, or independent."""
        infinite = [(self.lineage(term), mean) for term, mean in parts if isinstance(mean, Extreme)]
        sources = [x for lineage, _ in infinite for x in lineage]
        if len(sources) == len(set(sources)) or {mean for _, mean in infinite} in ({INF}, {NEG_INF}):
            return without_cancelling([mean for _, mean in parts])
        return None

    def last_child(self, g: Expr) -> Distribution | None:
        return next((law for x, law in reversed(self.children.items()) if x in g.free), None)

    def _over_piece(self, g: Expr, x: Variable, piece: Piece, mean: Mean) -> Expr:
        """What one piece of a child's law adds to the mean of g."""
        alone, bounded = Distribution(x, (), (piece,)), self.support.span(g).magnitude.is_finite()
        if bounded or not piece.standard:
            with suppress(NotSeparable):
                parts = [
                    self.eliminator.integrate_out(term, alone) for term in ([g] if bounded else self._signed(g, alone))
                ]
                if total := self._total([(part, mean(part)) for part in parts]):
                    return cite(total, EXCHANGE)
        if piece.standard:
            return mean((piece.mass or ONE) * self.standardised(g, x, piece))
        return iterated(self, [Inner(g, alone, ONE)], mean)

    def _signed(self, g: Expr, law: Distribution) -> Iterator[Expr]:
        """Terms of g whose sign does not turn on x. Such a term is integrable just if E[term | parents] is."""
        x, has_only_moments = law.x, any(piece.formulas.low_moment and not piece.tails for piece in law.pieces)
        for term, c in terms_of(expand(g, lambda base: x in base.free)):
            other, own = separate(term * c, x)
            if (ends := self.support.span(own)).low >= 0 or ends.high <= 0:
                yield term * c
            elif has_only_moments and own in (x, x**3):
                yield from (other * (above := 1 + own * x + own), other * (own - above))
            elif own == log(x):  # two parts with formulas, as its positive and negative parts have not
                yield from (other * x, other * (own - x))
            else:
                yield from (other * maximum(own * side, ZERO) * side for side in (1, -1))

    def given_parents(self, event: Expr, child: Distribution) -> Expr:
        """The probability of an event, as an expression in the child's parents."""
        parts = [mass * at(event, child.x, value) for value, mass in child.atoms]
        for piece in child.pieces:
            ways = [Inner(event, Distribution(child.x, (), (piece,)), ONE)]
            if piece.standard and not piece.tails:
                moved = self.standardised(event, child.x, piece)
                (z,) = moved.free - event.free - child.parents
                ways.insert(0, Inner(moved, self.roots[z].distribution, piece.mass or ONE))
            parts.append(one_fewer(self, ways))
        return add(parts)

    def merge_normals(self, g: Expr) -> Expr:
        """If g depends on some normal variables only through one linear combination, make that a variable."""
        if len(g.free) < 2:
            return g
        normals = {x: moments for x in g.free if x in self.roots and (moments := _normal(self.roots[x]))}
        for part in walk(g) if len(normals) > 1 else ():
            weights: dict[Variable, Expr] = {}
            for term, c in terms_of(expand(part)) if isinstance(part, Sum) else ():
                if len(term.free) == 1 and (x := next(iter(term.free))) in normals and not (term / x).free:
                    weights[x] = weights.get(x, ZERO) + term / x * c
            if len(weights) < 2 or not all(self.support.span(weight).sign for weight in weights.values()):
                continue
            (first, weight), *others = weights.items()
            centre = add(normals[x][0] * w for x, w in weights.items())
            variance = add(normals[x][1] * w**2 for x, w in weights.items())
            density = exp(-((first - centre) ** 2) / (2 * variance)) / (2 * pi * variance) ** 0.5
            total = self._helper((frozenset(weights.items()), centre, variance), first, Piece(density, mass=ONE))
            merged = substitute(g, {first: (total - add(x * w for x, w in others)) / weight})
            if merged.free.isdisjoint(weights):
                return self.merge_normals(merged)
        return g

    def _product(self, factors: list[tuple[Expr, Expr]]) -> Expr:
        """The mean of a product of independent factors, from each with its mean."""
        if not any(isinstance(mean, Extreme) for _, mean in factors):
            return product(mean for _, mean in factors)
        signs = [{side for side in (-1, 1) if sign(self.mean(less(ZERO, factor * side), 8))} for factor, _ in factors]
        if not all(signs):
            return ZERO
        sides = set()
        for index, (_, mean) in enumerate(factors):
            if isinstance(mean, Extreme):
                reached = {mean.sign} if mean.sign else {-1, 1}
                for other in signs[:index] + signs[index + 1 :]:
                    reached = {a * b for a in reached for b in other}
                sides |= reached
        return EXTREMES[sum(sides)]

    def inner_first(self, g: Expr) -> list[Measure]:
        """Atoms are the cheapest to integrate out, then densities with known tails, and lattices the dearest."""

        def cost(measure: Measure) -> int:
            return max(
                (3 if piece.lattice else 1 if piece.formulas.tails else 2 for piece in measure.pieces), default=0
            )

        return sorted((measure for x, measure in self.roots.items() if x in g.free), key=cost)


def _where_defined(formula: Expr) -> Expr:
    """A textbook integral's formula is undefined just where the integral is infinite."""
    if not formula.free:
        return ONE if ball(formula).is_finite() else ZERO
    if isinstance(formula, Select):
        event, inner = select(formula.test, *map(_where_defined, formula.branches)), _where_defined(formula.test)
    else:
        roots = [base for base, power in factors_of(formula) if power.q != 1]
        roots += formula.arguments[-1:] if isinstance(formula, Apply) and formula.function.domain[0] is ZERO else ()
        poles = (less(ZERO, base**2) for base, power in factors_of(formula) if power < 0)
        event, inner = (
            product([*(at_most(ZERO, base) for base in roots), *poles]),
            product(map(_where_defined, children(formula))),
        )
    return select(inner, ZERO, ZERO, event)


def _alike(a: Measure, b: Measure) -> bool:
    def shape(measure: Measure) -> list[object]:
        pieces = [(substitute(p.density, {measure.x: a.x}), p.lower, p.upper, p.lattice) for p in measure.pieces]
        return [*measure.atoms, *pieces]

    return shape(a) == shape(b)


def _normal(measure: Measure) -> tuple[Expr, Expr] | None:
    """The mean and variance, if the measure is normal: its score is a line."""
    if measure.atoms or len(measure.pieces) != 1:
        return None
    piece, x = measure.pieces[0], measure.x
    try:
        line = piece.lower is NEG_INF and piece.upper is INF and coefficients(score(piece.density, x), x)
    except Unsupported:
        return None
    if not (line and max(line) == 1 and ball(line[1]) < 0):
        return None
    return -line.get(0, ZERO) / line[1], -1 / line[1]


def _factors(term: Expr) -> list[Expr] | None:
    """One factor for each variable, and a constant."""
    factors = []
    for x in sorted(term.free, key=repr):
        term, own = separate(term, x)
        if not own.free <= {x}:
            return None
        factors.append(own)
    return [*factors, term]
