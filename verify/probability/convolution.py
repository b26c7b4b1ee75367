"""A quantity as a function of a sum, or of a product, of independent terms that each hold one variable.

A difference is such a sum. So are a risk ratio and an odds ratio, of logarithms, and most predictions.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product as pairs
from typing import NamedTuple

from verify.algebra.expr import (
    INF,
    ONE,
    ZERO,
    Expr,
    Extreme,
    Variable,
    add,
    combine,
    exp,
    factors_of,
    log,
    terms_of,
)
from verify.algebra.rewrite import children, expand, factored, rebuild, separate, substitute
from verify.algebra.values import at, compare, sign
from verify.errors import Undecided, Unsupported
from verify.probability.branches import Branch, monotone_parts
from verify.probability.distribution import Piece
from verify.probability.joint import Joint
from verify.probability.runs import runs_of
from verify.probability.transformed import Transformed

s = Variable("⟨s⟩")


def in_roots(joint: Joint, g: Expr) -> Expr:
    """A quantity with the law of g, in which each child is written by its parents, as far as that can be done."""
    while child := joint.last_child(g):
        if len(child.atoms) == 1 and not child.pieces:
            g = at(g, child.x, child.atoms[0].value)
        elif not child.atoms and len(child.pieces) == 1 and child.pieces[0].standard:
            g = joint.standardised(g, child.x, child.pieces[0])
        else:
            break
    return joint.merge_normals(g)


class Parts(NamedTuple):
    """The quantity is `outer` where s is the sum of the `terms` or, if they are `multiplied`, their product."""

    outer: Expr
    terms: list[Transformed]
    multiplied: bool


def parts_of(joint: Joint, g: Expr) -> Parts | None:
    """None unless every term has only a density."""
    g = joint.support.distribute(in_roots(joint, g))
    if len(g.free) < 2 or joint.last_child(g) or not all(joint.law_of(x).has_only_density for x in g.free):
        return None
    if not (found := _split(g)):
        return None
    outer, terms, multiplied = found
    laws = [Transformed(joint.roots[x], term) for term in terms for x in term.free]
    return None if any(law.atoms for law in laws) else Parts(outer, laws, multiplied)


def _split(g: Expr) -> tuple[Expr, list[Expr], bool] | None:
    variables = sorted(g.free, key=repr)
    spread = expand(g, lambda base: len(base.free) > 1)
    if all(len(term.free) < 2 for term, _ in terms_of(spread)):
        terms = [combine(pair for pair in terms_of(spread) if x in pair[0].free) for x in variables]
        return (s + (spread - add(terms)), terms, False) if all(term.free for term in terms) else None
    for form in (g, factored(spread)):
        factors = []
        for x in variables:
            form, own = separate(form, x)
            factors.append(own)
        if all(len(factor.free) == 1 for factor in factors):
            return form * s, factors, True
    for form in (g, spread, 1 / expand(1 / g)):  # as a/(a + b) is 1/(1 + b/a)
        inner = [part for part in children(form) if part.free]
        if len(inner) == 1 and not form.kinked and (found := _split(inner[0])):
            return rebuild(form, lambda part: found[0] if part.free else part), *found[1:]
    return None


def logarithm(factor: Transformed) -> tuple[int, Transformed] | None:
    """The sign of a factor that keeps one, and the law of the logarithm of its size."""
    side = side_of(factor)
    if not side:
        return None
    bases = [(base, power, _sign_throughout(base, factor)) for base, power in factors_of(factor.g)]
    if all(way for _, _, way in bases):  # apart, so that each cancels against the density
        return side, Transformed(factor.measure, combine((log(base * way), power) for base, power, way in bases))
    return side, Transformed(factor.measure, log(factor.g * side))


def size_of(factor: Transformed) -> Transformed:
    """The law of the logarithm of its size, whatever its sign."""
    found = logarithm(factor)
    return found[1] if found else Transformed(factor.measure, log(abs(factor.g)))


def side_of(law: Transformed) -> int:
    """+1 if it is never negative, -1 if it is never positive, and else 0."""
    return 1 if compare(law.landmarks[0], ZERO) >= 0 else -1 if compare(law.landmarks[-1], ZERO) <= 0 else 0


def _sign_throughout(base: Expr, factor: Transformed) -> int:
    if not base.free:
        return sign(base)
    return side_of(factor if base == factor.g else Transformed(factor.measure, base))


def sum_of(ends: Sequence[Expr]) -> Expr:
    """Of numbers and infinities. The first infinity prevails."""
    return next((end for end in ends if isinstance(end, Extreme)), None) or add(ends)


class Convolution:
    """The quantity is a strictly monotone, analytic function, `outer`, of the sum of the `terms`."""

    def __init__(self, outer: Branch, terms: list[Transformed]) -> None:
        self.outer, self.terms = outer, terms

    @staticmethod
    def of(parts: Parts) -> Convolution | None:
        outer, terms, multiplied = parts
        if multiplied:
            logarithms = [found for factor in terms if (found := logarithm(factor))]
            if len(logarithms) < len(terms):
                return None
            side = (-1) ** sum(way < 0 for way, _ in logarithms)
            outer, terms = substitute(outer, {s: exp(s) * side}), [law for _, law in logarithms]
        lower, upper = (sum_of([term.landmarks[end] for term in terms]) for end in (0, -1))
        (part, direction), *others = monotone_parts(outer, s, lower, upper)
        if others or not direction:
            return None
        return Convolution(Branch(s, part, direction, Piece(ONE, lower, upper)), terms)

    def image(self, total: Expr) -> Expr:
        """The quantity, where the terms add up to `total`."""
        outer = self.outer
        first, last = (outer.start, outer.stop)[:: outer.direction]
        if compare(total, outer.lower) <= 0:
            return first
        return last if compare(total, outer.upper) >= 0 else at(outer.g, s, total)

    def is_continuous_at(self, point: Expr) -> bool:
        """Whether the density is continuous there, as a function to [0, ∞], and equal to the convolution integral.

        Away from its poles a term's density is bounded, and that convolved with any density is continuous. Two poles
        that face each other pass to the limit monotonically. Two that face the same way may gather mass in a corner.
        """
        if len(self.terms) != 2 or not compare(self.outer.start, point) < 0 < compare(self.outer.stop, point):
            return False
        return self._corners is not None and all(compare(corner, point) for corner in self._corners)

    @cached_property
    def _corners(self) -> list[Expr] | None:
        with suppress(Undecided, Unsupported):
            return [self.image(a + b) for (a, first), (b, second) in pairs(*map(poles, self.terms)) if first == second]
        return None


def poles(term: Transformed) -> Iterator[tuple[Expr, int]]:
    """Each with the side on which the density is unbounded."""
    for run in runs_of(term):
        yield from [(run.start, 1)] * (run.first is INF) + [(run.stop, -1)] * (run.last is INF)
