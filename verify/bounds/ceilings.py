"""Bounds of the form |g(x, p)| ≤ u(x) v(p) on a box that may be unbounded, so that ∫ |g| dx ≤ v(p) ∫ u.

A part that ties x to p is put at its supremum if it has one. Otherwise it is untied by the inequality of the
arithmetic and geometric means, or by Young's. Each can be weighted toward either variable, so there are several bounds.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product as every_pair
from typing import NamedTuple

from flint import arb, fmpq

from verify.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Apply,
    Ball,
    Expr,
    Select,
    Sum,
    Variable,
    add,
    argument_of,
    combine,
    exp,
    expm1,
    factors_of,
    log,
    multiply,
    product,
    terms_of,
)
from verify.algebra.functions import log_gamma
from verify.algebra.rewrite import expand, separate
from verify.algebra.sigmoids import Phi
from verify.bounds.intervals import Interval, span
from verify.proof import CHOSEN

# In Young's inequality, |ab| ≤ (w a² + b²/w)/2. None leaves a term of an exponent whole, if it is bounded above.
_WEIGHTS = None, fmpq(7, 8), fmpq(8), fmpq(2), fmpq(1, 2), fmpq(1, 8), fmpq(1, 128)
_KEPT_TERMS = "own", "other", "all"  # of a sum of positive terms, to bound it below


class Ceiling(NamedTuple):
    own: Expr
    other: Expr


class _NoBound(Exception):
    pass


def ceilings(g: Expr, x: Variable, box: Mapping[Variable, Interval]) -> list[Ceiling]:
    """Pairs with |g| ≤ |own| × other, where `own` holds only x, and `other` does not hold it."""
    own = multiply(pair for pair in factors_of(g) if pair[0].free == {x} and not pair[0].kinked)
    found: dict[str, Ceiling] = {}
    for bound in _bounds(g / own, x, box):
        constant, varying = separate(bound.own, x)
        ceiling = Ceiling(own * varying, constant * bound.other)
        found.setdefault(repr(ceiling), ceiling)
    return list(found.values())


def _bounds(g: Expr, x: Variable, box: Mapping[Variable, Interval]) -> Iterator[Ceiling]:
    used: set[str] = set()
    for kept, weight in every_pair(_KEPT_TERMS, _WEIGHTS):
        if (kept == _KEPT_TERMS[0] or "kept" in used) and (weight is None or "weight" in used):
            with suppress(_NoBound):
                yield _Untying(x, box, kept, weight, used).above(g)


def _number(value: arb) -> Expr:
    return Ball(value, CHOSEN)


def _times(parts: list[tuple[Ceiling, fmpq]]) -> Ceiling:
    return Ceiling(multiply((c.own, p) for c, p in parts), multiply((c.other, p) for c, p in parts))


def _plus(parts: list[Ceiling]) -> Ceiling:
    """u₁v₁ + u₂v₂ ≤ (u₁ + u₂)(v₁ + v₂)."""
    return Ceiling(add(dict.fromkeys(part.own for part in parts)), add(part.other for part in parts))


class _Untying:
    """`used` collects the names of the choices that mattered."""

    def __init__(
        self, x: Variable, box: Mapping[Variable, Interval], kept: str, weight: fmpq | None, used: set[str]
    ) -> None:
        self.x, self.box, self.kept, self.weight, self.used = x, box, kept, weight, used

    def _is_tied(self, expr: Expr) -> bool:
        return self.x in expr.free and len(expr.free) > 1

    def _alone(self, expr: Expr) -> Ceiling:
        return Ceiling(expr, ONE) if self.x in expr.free else Ceiling(ONE, expr)

    def _size(self, expr: Expr) -> Expr:
        """At least |expr|, and free of new kinks."""
        ends = span(expr, self.box)
        if ends.low >= 0 or ends.high <= 0:
            return expr if ends.low >= 0 else -expr
        return _number(ends.magnitude) if ends.magnitude.is_finite() else (1 + expr**2) ** HALF

    def above(self, expr: Expr) -> Ceiling:
        if (factors := factors_of(expr)) != [(expr, fmpq(1))]:
            return _times([(self._power(base, power), abs(power)) for base, power in factors])
        if not (self._is_tied(expr) or expr.kinked):
            return self._alone(self._size(expr))
        if z := argument_of(exp, expr):
            return self._exponential(z)
        if (size := span(expr, self.box).magnitude).is_finite():
            return Ceiling(ONE, _number(size))
        if isinstance(expr, Sum):
            return _plus([self.above(term * c) for term, c in terms_of(expr)])
        if isinstance(expr, Select):
            return _plus([self.above(branch) for branch in dict.fromkeys(expr.branches) if branch != ZERO])
        assert isinstance(expr, Apply)
        z = expr.arguments[-1]
        if expr.function.spelt:
            return self.above(expr.function.spelt(*expr.arguments))
        if expr.function.transform:
            return self.above(exp(expr.function.transform.logarithm_between(self._size, *expr.arguments)[1]))
        if expr.function is log:  # a logarithm lies between those of the two bounds
            ends = (part for bound in (self.above(z), self._below(z)) for part in bound)
            return _plus([self._alone(self._size(log(part))) for part in ends if part != ONE])
        if expr.function is expm1:
            return _plus([self._exponential(z), Ceiling(ONE, ONE)])
        if expr.function is log_gamma:  # |log Γ(z)| ≤ |log z| + z² + 1
            return _plus([self.above(log(z)), self.above(z**2), Ceiling(ONE, ONE)])
        raise _NoBound

    def _power(self, base: Expr, power: fmpq) -> Ceiling:
        """A bound on |base|, or on its reciprocal if the power is negative."""
        return self.above(base) if power > 0 else _times([(self._below(base), fmpq(-1))])

    def _below(self, expr: Expr) -> Ceiling:
        """u v ≤ |expr|."""
        ends = span(expr, self.box)
        if not (self._is_tied(expr) or expr.kinked) and (ends.low >= 0 or ends.high <= 0):
            return self._alone(self._size(expr))
        if (factors := factors_of(expr)) != [(expr, fmpq(1))]:
            return _times([(self._power(base, -power), -abs(power)) for base, power in factors])
        if z := argument_of(exp, expr):
            return _times([(self._exponential(-z), fmpq(-1))])
        if ends.sign:
            return Ceiling(ONE, _number(min(abs(ends.low), abs(ends.high))))
        if z := argument_of(Phi, expr):  # Φ(z) ≥ exp(-z²)/4
            return _times([(self._exponential(z**2 + log(4)), fmpq(-1))])
        if not isinstance(expr, Sum):
            raise _NoBound
        terms = [term * c for term, c in terms_of(expr)]
        return self._below_sum(terms if ends.high > 0 else [-term for term in terms])

    def _below_sum(self, terms: list[Expr]) -> Ceiling:
        """Terms that are not negative add up to at least the geometric mean of any of them."""
        own, other = (
            add(t for t in terms if t.free <= {self.x}),
            add(t for t in terms if self.x not in t.free and t.free),
        )
        parts = [part for part in (own, other, *filter(self._is_tied, terms)) if part != ZERO]
        if len(parts) < 2 or not all(span(part, self.box).low >= 0 for part in parts):
            raise _NoBound
        self.used.add("kept")
        parts = {"own": parts[:1], "other": parts[-1:], "all": parts}[self.kept]
        return _times([(self._below(part), fmpq(1, len(parts))) for part in parts])

    def _exponential(self, z: Expr) -> Ceiling:
        parts = [self._summand(term * c) for term, c in terms_of(z)]
        return Ceiling(product(exp(own) for own, _ in parts), product(exp(other) for _, other in parts))

    def _summand(self, term: Expr) -> tuple[Expr, Expr]:
        """U(x) and V(p) with term ≤ U + V."""
        if not (self._is_tied(term) or term.kinked):
            return (term, ZERO) if self.x in term.free else (ZERO, term)
        self.used.add("weight")
        high = span(term, self.box).high
        if high.is_finite() and (self.weight is None or span(term, self.box).low.is_finite()):
            return ZERO, _number(high)
        if len(terms := terms_of(expand(term))) > 1:
            parts = [self._summand(part * c) for part, c in terms]
            return add(own for own, _ in parts), add(other for _, other in parts)
        other, own = separate(term, self.x)
        if self._is_tied(own) or term.kinked:
            if high.is_finite():
                return ZERO, _number(high)
            own, other = self.above(term)
        for fixed, varying in ((other, own), (own, other)):
            if bound := self._by_extreme(span(fixed, self.box), varying):
                return (bound, ZERO) if varying is own else (ZERO, bound)
        if self.weight is None:
            raise _NoBound
        return combine([(own**2, self.weight / 2)]), combine([(other**2, 1 / (2 * self.weight))])

    def _by_extreme(self, ends: Interval, varying: Expr) -> Expr | None:
        """At least c × varying, for every c in `ends`."""
        sides = span(varying, self.box)
        if sides.low >= 0 or sides.high <= 0:
            extreme = ends.high if sides.low >= 0 else ends.low
            return varying * _number(extreme) if extreme.is_finite() else None
        return self._size(varying) * _number(ends.magnitude) if ends.magnitude.is_finite() else None
