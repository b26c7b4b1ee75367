"""What follows if the logarithm of a weight is concave on the whole space, as a logistic regression's is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from verify.algebra.expr import (
    Apply,
    Expr,
    Product,
    Variable,
    add,
    argument_of,
    combine,
    exp,
    expm1,
    factors_of,
    log,
    multiply,
    terms_of,
)
from verify.algebra.rewrite import substitute
from verify.algebra.sigmoids import Phi
from verify.cubature.doubles.bounds import Bounds
from verify.cubature.doubles.forms import PAD, Array
from verify.cubature.factors import exactly
from verify.cubature.frames import Frame
from verify.cubature.linear import Linears, is_atom

_AFFINE, _CONVEX, _CONCAVE, _NEITHER = frozenset[int](), frozenset([1]), frozenset([-1]), frozenset([1, -1])
_MOST_PATCHES = 3000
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


class Concave:
    """The log-concave factors of a weight, and a ceiling on them far from its middle."""

    def __init__(self, weight: Expr, variables: Sequence[Variable], frame: Frame, is_measure: bool) -> None:
        self._variables, self._frame, self._is_measure = variables, frame, is_measure
        self.factors, self.others = Curvature().parted(weight)
        self._falls: list[Fall] = []

    @cached_property
    def ties_all(self) -> bool:
        """Whether they hold every variable, and all that ties the variables together."""
        return not _ties(self.others) and self.factors.free == set(self._variables)

    @cached_property
    def _may_fall(self) -> bool:
        """For heights, also if other factors tie the variables, as a prior does once a sum has taken one's place.

        Not for a mass: a fall widens the first blocks, and it is then harder to show that one is infinite.
        """
        is_wanted = not self._is_measure and _ties(self.factors) and self.factors.free == set(self._variables)
        return self.ties_all or is_wanted

    @cached_property
    def _more_falls(self) -> Iterator[Fall]:
        return _falls(self.factors, self._variables, self._frame)

    def fall(self, index: int) -> Fall | None:
        if self._may_fall and index >= len(self._falls):
            self._falls += islice(self._more_falls, 1)
        return self._falls[index] if index < len(self._falls) else None

    def ceiling(self, sides: Sequence[tuple[float, float]], index: int) -> Expr | None:
        """On a block. The greatest of some distances is at least their mean."""
        if not (fall := self.fall(index)):
            return None
        distances, is_beyond = [], False
        for x, (low, high), middle, width in zip(
            self._variables, sides, fall.middle.tolist(), fall.widths.tolist(), strict=True
        ):
            if low > middle or high < middle:
                distances.append((x - exactly(middle)) / exactly(width if low > middle else -width))
                is_beyond |= max(low - middle, middle - high) > width * 1.0001
        return exp(exactly(fall.top) - add(distances) * exactly(fall.depth) / len(distances)) if is_beyond else None


def _ties(weight: Expr) -> bool:
    parts = (term for base, _ in factors_of(weight) for term, _ in terms_of(argument_of(exp, base) or base))
    return any(len(part.free) > 1 for part in parts)


class Fall(NamedTuple):
    """log f ≤ `top` - `depth` × s wherever s ≥ 1, where s is the greatest |x - middle|/width of any variable."""

    top: float
    depth: float
    middle: Array
    widths: Array


def _falls(concave: Expr, variables: Sequence[Variable], frame: Frame) -> Iterator[Fall]:
    """Ever deeper ones. If f has fallen by D from the middle to the faces of a box, it goes on falling as fast."""
    scales, directions = np.linalg.eigh(frame.covariance / np.outer(frame.spread, frame.spread))
    edges = frame.spread[:, None] * directions * np.sqrt(np.abs(scales))
    lines = (add(exactly(c) * x for c, x in zip(row, variables, strict=True)) for row in edges)
    places = {x: line + exactly(middle) for x, line, middle in zip(variables, lines, frame.middle, strict=True)}
    bounds = Bounds(substitute(concave, places), variables, Linears())
    top, wanted = float(bounds.at(np.zeros((len(variables), 1)))[1][0]), 40.0
    for scale in 16.0 * 4.0 ** np.arange(8) if abs(np.linalg.det(directions * np.sqrt(np.abs(scales)))) > 1e-12 else ():
        if np.isfinite(depth := _depth(bounds, len(variables), scale, top, wanted)):
            yield Fall(top, depth * (1 - 2.0**-20), frame.middle, scale * np.abs(edges).sum(1) * (1 + 2.0**-20))
            wanted = 30 * depth


def _depth(concave: Bounds, size: int, scale: float, top: float, wanted: float) -> float:
    """Its least fall on the faces of a cube, roughly; or NaN, if that is less than is wanted."""
    places = np.hstack([np.eye(size), -np.eye(size)])
    widths, depth, seen = 1 - np.abs(places), np.inf, np.inf
    corners = np.array(list(product((-2 / 3, 0, 2 / 3), repeat=size))).T
    while places.size and places.shape[1] < _MOST_PATCHES:
        places = (places[:, :, None] + widths[:, :, None] * corners[:, None]).reshape(size, -1)
        places, widths = np.split(
            np.unique(np.vstack([places, np.repeat(widths / 3, corners.shape[1], axis=1)]), axis=1), 2
        )
        centres = scale * places
        if not (seen := min(seen, top - float(concave.at(centres)[0].max()))) > 1.5 * wanted or (
            widths.max() < 1e-7 and size > 1
        ):
            break
        radii = scale * (widths + PAD)
        depths = top - concave.ceiling(centres, radii)
        is_deep = depths > min(seen, 1e100) / 1.5
        depth, places, widths = (
            min(depth, depths[is_deep].min(initial=np.inf)),
            places[:, ~is_deep],
            widths[:, ~is_deep],
        )
        if size == 1:
            break
    return np.nan if places.size else min(float(depth), 1e100)
