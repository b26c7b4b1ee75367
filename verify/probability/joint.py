"""Means of expressions in several variables: independent unknowns, and the variables that depend on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations

from flint import arb

from verify.algebra.expr import (
    EXTREMES,
    INF,
    NEG_INF,
    ONE,
    UNDEFINED,
    ZERO,
    Ball,
    Expr,
    Extreme,
    Function,
    Sum,
    Variable,
    add,
    as_expr,
    exp,
    is_positive,
    product,
    terms_of,
)
from verify.algebra.functions import equal, less, maximum, pi
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import coefficients, expand, score, separate, substitute, walk
from verify.algebra.values import at, ball, sign
from verify.errors import Unsupported
from verify.probability.distribution import Distribution, Piece
from verify.probability.elimination import Eliminator, NotSeparable
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.support import Support
from verify.proof import CHOSEN, Theorem, by

SCOPE = (
    "in scope are one unknown with its observations and predictions, two independent unknowns and, for more,"
    " means of sums and products and linear combinations of normals"
)


class Joint:
    """`roots` are independent. A child comes after its parents."""

    def __init__(self, methods: Methods) -> None:
        self.methods, self.support = methods, Support()
        self.roots: dict[Variable, Measure] = {}
        self.children: dict[Variable, Distribution] = {}
        self.eliminator = Eliminator(self.support, methods.exact)
        self._means: dict[tuple[Expr, int | None, bool], Expr] = {}
        self._helpers: dict[object, Variable] = {}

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
        involved = g.free
        for x, child in reversed(self.children.items()):
            involved |= child.parents if x in involved else frozenset()
        return involved

    def is_discrete(self, x: Variable) -> bool:
        """An atom that moves with a continuous parent is no atom of x's own law."""
        law = self.law_of(x)
        movers = (parent for atom in law.atoms for parent in atom.value.free)
        return all(piece.lattice for piece in law.pieces) and all(map(self.is_discrete, movers))

    def _helper(self, key: object, x: Variable, piece: Piece) -> Variable:
        """A new independent variable, distributed as `piece` in x."""
        if key not in self._helpers:
            z = self._helpers[key] = Variable(f"⟨{x}{len(self._helpers)}⟩")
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
            if piece.unchecked and not is_positive(piece.unchecked):
                fixed = not (piece.lower.free or piece.upper.free)
                ends = (piece.lower, piece.upper) if fixed else (NEG_INF, INF)
                z = self._helper((x, ends), x, Piece(1 / (1 + x**2), *ends))
                pairs = [] if fixed else [(piece.lower, z), (z, piece.upper)]
                inside = [less(a, b) for a, b in pairs if a is not NEG_INF and b is not INF]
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

    def _mean(self, g: Expr, mean: Callable[[Expr], Expr], bits: int | None, exact: bool) -> Expr:
        if child := self.last_child(g):
            at_atoms = [mean(mass * at(g, child.x, value)) for value, mass in child.atoms]
            return _mixed(at_atoms + [self._over_piece(g, child.x, piece, mean) for piece in child.pieces])
        g = self.merge_normals(g)
        if len(g.free) < 2:
            return self.roots[next(iter(g.free))].mean(g, bits, exact) if g.free else g
        alone: dict[frozenset[Variable], list[Expr]] = {}
        values = []
        for term, c in terms_of(expand(self.support.distribute(g), lambda base: len(base.free) > 1)):
            if len(term.free) > 1 and (factors := _factors(term * c)):
                values.append((term, self._product([(factor, mean(factor)) for factor in factors])))
            else:
                alone.setdefault(term.free, []).append(term * c)
        for part in map(add, alone.values()):
            values.append((part, mean(part) if len(self.merge_normals(part).free) < 2 else self._iterated(part, mean)))
        return self._total(values) or self._iterated(g, mean)

    def _total(self, parts: list[tuple[Expr, Expr]]) -> Expr | None:
        """The sum of some terms' means. Infinite parts cannot cancel if they are of one sign, or independent."""
        infinite = [(self.lineage(term), mean) for term, mean in parts if isinstance(mean, Extreme)]
        sources = [x for lineage, _ in infinite for x in lineage]
        if len(sources) == len(set(sources)) or {mean for _, mean in infinite} in ({INF}, {NEG_INF}):
            return _mixed([mean for _, mean in parts])
        return None

    def last_child(self, g: Expr) -> Distribution | None:
        return next((law for x, law in reversed(self.children.items()) if x in g.free), None)

    def _over_piece(self, g: Expr, x: Variable, piece: Piece, mean: Callable[[Expr], Expr]) -> Expr:
        """What one piece of a child's law adds to the mean of g."""
        if total := self._total([(part, mean(part)) for part in self._without_child(g, x, piece)]):
            return total
        raise Unsupported("several terms of this mean are infinite, and they may or may not cancel")

    def _without_child(self, g: Expr, x: Variable, piece: Piece) -> list[Expr]:
        """Expressions free of x whose means add up to g's, and are all finite only if g's is."""
        alone, bounded = Distribution(x, (), (piece,)), self.support.span(g).magnitude.is_finite()
        terms = [g] if bounded else [term * c for term, c in terms_of(expand(g, lambda base: x in base.free))]
        if bounded or not piece.standard:  # E[x | parents] can be finite where E[x] is undefined
            with suppress(NotSeparable):
                return [self.eliminator.integrate_out(term, alone) for term in terms]
        return [(piece.mass or ONE) * self.standardised(g, x, piece) if piece.standard else self.sampled(g, alone)]

    def given_parents(self, event: Expr, child: Distribution) -> Expr:
        """The probability of an event, as an expression in the child's parents."""
        parts = [mass * at(event, child.x, value) for value, mass in child.atoms]
        for piece in child.pieces:
            alone = Distribution(child.x, (), (piece,))
            try:
                if piece.standard and not piece.tails:
                    moved = self.standardised(event, child.x, piece)
                    (z,) = moved.free - event.free - child.parents
                    parts.append((piece.mass or ONE) * self.eliminator.integrate_out(moved, self.roots[z].distribution))
                else:
                    parts.append(self.eliminator.integrate_out(event, alone))
            except NotSeparable:
                parts.append(self.sampled(event, alone))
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
            if len(weights) < 2:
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

    def _iterated(self, g: Expr, mean: Callable[[Expr], Expr]) -> Expr:
        """Tonelli's theorem needs g to keep one sign, and Fubini's needs it integrable."""
        ends = self.support.span(g)
        if ends.low.is_finite() or ends.high.is_finite():
            return mean(self._in_one_variable(g))
        above, below = (mean(self._in_one_variable(maximum(side, ZERO))) for side in (g, -g))
        return _mixed([above, -below])

    def inner_first(self, g: Expr) -> list[Measure]:
        """Atoms are the cheapest to integrate out, and lattices the dearest."""
        measures = [measure for x, measure in self.roots.items() if x in g.free]
        return sorted(measures, key=lambda measure: max((1 + piece.lattice for piece in measure.pieces), default=0))

    def _in_one_variable(self, g: Expr) -> Expr:
        may_sample = len(g.free) == 2
        while len(g.free) > 1:
            g = self._one_fewer(g, may_sample)
        return g

    def _one_fewer(self, g: Expr, may_sample: bool) -> Expr:
        measures = self.inner_first(g)
        for measure in measures:
            try:
                return self.eliminator.integrate_out(g, measure.distribution) / measure.total
            except NotSeparable:
                continue
        if not may_sample:
            raise Unsupported(f"this question ties three or more variables together; {SCOPE}")
        return self.sampled(g, measures[0].distribution) / measures[0].total

    def sampled(self, g: Expr, law: Distribution) -> Expr:
        """The integral over one variable, as a function of the one other that can only be evaluated."""
        others = (g.free | law.parents) - {law.x}
        if len(others) != 1:
            raise Unsupported(f"this question ties three or more variables together; {SCOPE}")
        (other,) = others

        def value(point: arb) -> arb:
            fixed = as_expr(point.fmpq()) if point.is_exact() and point.is_integer() else Ball(point, CHOSEN)
            inner = law.given(other, fixed)
            return ball(Measure(law.x, inner.atoms, inner.pieces, Methods()).integral(at(g, other, fixed)))

        size = ONE if law.parents else self.roots[law.x].total
        ends = self.support.span(g * size)
        low, high = (
            Ball(end, CHOSEN) if end.is_finite() else None for end in (min(ends.low, arb(0)), max(ends.high, arb(0)))
        )
        return Function("inner integral", value, image=(low, high), proof=by(Theorem.AGREEMENT))(other)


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
    return (-line.get(0, ZERO) / line[1], -1 / line[1]) if line and max(line) == 1 else None


def _factors(term: Expr) -> list[Expr] | None:
    """One factor for each variable, and a constant."""
    factors = []
    for x in sorted(term.free, key=repr):
        term, own = separate(term, x)
        if not own.free <= {x}:
            return None
        factors.append(own)
    return [*factors, term]


def _mixed(means: list[Expr]) -> Expr:
    """The sum of means whose infinite parts cannot cancel, as those over disjoint events cannot."""
    infinite = {mean for mean in means if isinstance(mean, Extreme)}
    return add(means) if not infinite else infinite.pop() if len(infinite) == 1 else UNDEFINED
