"""What follows if the logarithm of a weight is concave on the whole space, as a logistic regression's is."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from verify.algebra.expr import (
    Apply,
    Expr,
    Phi,
    Product,
    Variable,
    argument_of,
    combine,
    exp,
    expm1,
    factors_of,
    log,
    multiply,
    terms_of,
)
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import PAD, Array
from verify.cubature.frames import Frame
from verify.cubature.linear import Linears, is_atom

_AFFINE, _CONVEX, _CONCAVE, _NEITHER = frozenset[int](), frozenset([1]), frozenset([-1]), frozenset([1, -1])
Bends = frozenset[int]  # the signs that its curvature may have


class Curvature:
    """By the rules of composition. Whatever has a known curvature is defined on the whole space."""

    def __init__(self) -> None:
        self.linears = Linears()

    def _weighted(self, parts: list[tuple[Bends, arb | fmpq]]) -> Bends:
        return frozenset(way * side for bends, c in parts for way in bends for side in (1, -1) if not c * side < 0)

    def of(self, expr: Expr) -> Bends:
        if not is_atom(expr):
            return self._weighted([(self.of(atom), c) for atom, c in self.linears[expr].terms.items()])
        if isinstance(expr, Product) and len(expr.factors) == 1:
            ((base, power),) = expr.factors.items()
            return _CONVEX if power > 0 and power.q == 1 and not power.p % 2 and not self.of(base) else _NEITHER
        if z := argument_of(exp, expr) or argument_of(expm1, expr):
            return _CONVEX if self.of(z) <= _CONVEX else _NEITHER
        if z := argument_of(log, expr):
            return self.of_log(z)
        return _AFFINE if isinstance(expr, Variable) else _NEITHER

    def of_log(self, expr: Expr) -> Bends:
        """Of log |expr|. A sum of log-convex terms is log-convex, by Hölder's inequality."""
        if not expr.free:
            return _AFFINE
        if isinstance(expr, Product) or len(factors_of(expr)) > 1:
            return self._weighted([(self.of_log(base), power) for base, power in factors_of(expr)])
        if not isinstance(expr, Apply | Variable):
            start, terms = self.linears[expr]
            is_positive = start >= 0 and all(c > 0 and argument_of(exp, atom) for atom, c in terms.items())
            return _CONVEX if is_positive and all(self.of_log(atom) <= _CONVEX for atom in terms) else _NEITHER
        if z := argument_of(exp, expr):
            return self.of(z)
        if (z := argument_of(Phi, expr)) and not self.of(z):
            return _CONCAVE
        if z := argument_of(expm1, expr):  # 1 - exp(-e^w), the distribution function of a log-concave density
            start, terms = self.linears[z]
            if start.is_zero() and len(terms) == 1 and all(c < 0 and not self.of_log(a) for a, c in terms.items()):
                return _CONCAVE
        return _NEITHER

    def parted(self, weight: Expr) -> tuple[Expr, Expr]:
        """The product of its log-concave factors, and that of the others."""
        parts: tuple[list[Expr], list[Expr]] = [], []
        for base, power in factors_of(weight):
            if exponent := argument_of(exp, base):
                terms: tuple[list[tuple[Expr, fmpq]], ...] = [], []
                for term, c in terms_of(exponent):
                    terms[1 in self._weighted([(self.of(term), c)])].append((term, c))
                for part, own in zip(parts, terms, strict=True):
                    part.append(exp(combine(own)))
            else:
                parts[1 in self._weighted([(self.of_log(base), power)])].append(multiply([(base, power)]))
        return multiply((each, fmpq(1)) for each in parts[0]), multiply((each, fmpq(1)) for each in parts[1])


class Fall(NamedTuple):
    """log f ≤ `top` - `depth` × s wherever s ≥ 1, where s is the greatest |x - middle|/width of any variable."""

    top: float
    depth: float
    middle: Array
    widths: Array


def falls(concave: Bounds, frame: Frame) -> Iterator[Fall]:
    """Ever deeper ones. If f has fallen by D from the middle to the faces of a box, it goes on falling as fast."""
    size, top = len(frame.middle), float(concave.at(frame.middle[:, None])[1][0])
    scales, directions = np.linalg.eigh(frame.covariance / np.outer(frame.spread, frame.spread))
    edges = frame.spread[:, None] * directions * np.sqrt(np.abs(scales))
    count = 24 if size < 3 else 10
    across = list(product((2 * np.arange(count) + 1) / count - 1, repeat=size - 1))
    places = np.array([[*rest[:k], side, *rest[k:]] for k in range(size) for side in (-1, 1) for rest in across]).T
    wanted = 40.0
    for scale in 16.0 * 4.0 ** np.arange(8):
        centres = frame.middle[:, None] + scale * edges @ places
        radii = scale * np.abs(edges) @ ((np.abs(places) < 1) / count)
        widths = scale * np.abs(edges).sum(1) * (1 + 2.0**-20)
        depth = top - float(concave.ceiling(centres, radii + PAD * (np.abs(centres) + widths[:, None])).max())
        if depth > wanted and np.isfinite(depth):
            yield Fall(top, depth * (1 - 2.0**-20), frame.middle, widths)
            wanted = 30 * depth
