"""Expressions in the unknown and in slots, with what is worked out about them kept for every row."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from verify.algebra.expr import ZERO, Expr, Variable, argument_of, log
from verify.algebra.inverse import NotInvertible, isolate
from verify.algebra.rewrite import coefficients, replace, walk
from verify.algebra.steps import log1p
from verify.analysis.segments import choose, open_tests
from verify.factors.recognition import Pivot, Reading, line_in, read, singular_points
from verify.factors.slots import Filling, NotPlanned, Real, side_of
from verify.precision import check_time

_MOST_STRETCHES = 24


class Template:
    def __init__(self, expr: Expr, x: Variable) -> None:
        if any(x in test.free and not line_in(test, x) for test in open_tests(expr)):
            try:
                expr = isolate(expr, x)
            except NotInvertible:
                raise NotPlanned from None
        for part in walk(expr):  # the kinds know a line under a logarithm
            if (z := argument_of(log1p, part)) and x in z.free and line_in(z, x):
                expr = replace(expr, part, log(1 + z))
        self.expr, self.x, self.varies, self.vanishes = expr, x, x in expr.free, expr == ZERO
        self._branches: dict[tuple[int, ...], Template] = {}
        self._readings: dict[Pivot | None, Reading] = {}

    @cached_property
    def tests(self) -> dict[Expr, tuple[Expr, Expr] | None]:
        """Each with its slope in x and the x at which it is zero, unless it is a constant."""
        lines = {test: line_in(test, self.x) if self.x in test.free else None for test in open_tests(self.expr)}
        return {test: line and (line[0], -line[1] / line[0]) for test, line in lines.items()}

    @cached_property
    def singular_points(self) -> list[Expr]:
        return singular_points(self.expr, self.x)

    @cached_property
    def polynomial(self) -> list[Expr] | None:
        """Its coefficients, if it is one of low degree."""
        found = coefficients(self.expr, self.x)
        degree = max(found or (), default=0)
        return None if found is None or degree > 4 else [found.get(k, ZERO) for k in range(degree + 1)]

    def branch(self, signs: tuple[int, ...]) -> Template:
        """Where its tests have these signs."""
        if signs not in self._branches:
            self._branches[signs] = Template(choose(self.expr, dict(zip(self.tests, signs, strict=True))), self.x)
        return self._branches[signs]

    def reading(self, pivot: Pivot | None) -> Reading:
        if pivot not in self._readings:
            self._readings[pivot] = read(self.expr, self.x, pivot)
        return self._readings[pivot]


class Filled(NamedTuple):
    template: Template
    filling: Filling


class Stretch(NamedTuple):
    """An interval of x on which none of the `parts` has a kink."""

    lower: Real
    upper: Real
    parts: list[Filled]


def stretches(parts: list[Filled], lower: Real, upper: Real) -> Iterator[Stretch]:
    """From left to right, with the parts in their order."""
    pending = [Stretch(lower, upper, parts)]
    for _ in range(2 * _MOST_STRETCHES):
        if not pending:
            return
        check_time()
        lower, upper, parts = pending.pop()
        parts = parts.copy()
        for index, part in enumerate(parts):
            if part.template.expr.kinked:
                parts[index], cut = _smoothed(part, lower, upper)
                if cut is not None:
                    pending += [Stretch(cut, upper, parts), Stretch(lower, cut, parts)]
                    break
        else:
            yield Stretch(lower, upper, parts)
    raise NotPlanned


def _smoothed(part: Filled, lower: Real, upper: Real) -> tuple[Filled, Real | None]:
    """The part with as many choices made as the interval allows, and a kink inside the interval if one is left."""
    template, filling = part
    while template.expr.kinked:
        signs = []
        for test, line in template.tests.items():
            if line is None:
                signs.append(side_of(filling(test)))
                continue
            slope, root = map(filling, line)
            if not (side := 1 if at_most(root, lower) else -1 if at_most(upper, root) else 0):
                return Filled(template, filling), root
            signs.append(side * side_of(slope))
        template = template.branch(tuple(signs))
    return Filled(template, filling), None


def at_most(a: Real, b: Real) -> bool:
    """A filling gives one and the same ball for one expression, and that is equal to itself."""
    if a is b or a <= b:
        return True
    if a > b:
        return False
    raise NotPlanned
