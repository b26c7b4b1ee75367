"""Cutting an interval into segments on each of which an expression is defined, analytic and free of kinks."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq

from verify.algebra.expr import INF, NEG_INF, UNDEFINED_VALUE, ZERO, Apply, Expr, Product, Select, Variable, is_positive
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import children, derivative, rebuild, walk
from verify.algebra.values import ascending, at, ball, compare, sign
from verify.analysis.charts import anchor
from verify.analysis.zeros import cuts
from verify.errors import IllPosed
from verify.precision import check_time


class Segment(NamedTuple):
    expr: Expr
    lower: Expr
    upper: Expr


class Analytic(Segment):
    """A segment whose expression is defined, analytic and free of kinks between its ends. Only `segments` makes one."""

    __slots__ = ()

    def __new__(cls, expr: Expr, lower: Expr, upper: Expr) -> Analytic:
        raise TypeError("only cutting with `segments` shows that an expression is analytic")

    def signs(self, x: Variable) -> Iterator[tuple[int, Analytic]]:
        """The parts between its zeros, each with its sign."""
        return self._parts(sign_chart(self.expr, x, self.lower, self.upper))

    def slopes(self, x: Variable) -> Iterator[tuple[int, Analytic]]:
        """The parts on which it strictly rises (+1) or falls (-1); or the whole, with 0, if it is constant."""
        return self._parts(sign_chart(derivative(self.expr, x), x, self.lower, self.upper))

    def _parts(self, chart: SignChart) -> Iterator[tuple[int, Analytic]]:
        return ((side, _analytic(self.expr, a, b)) for side, a, b in chart.stretches(self.lower, self.upper))


def _analytic(expr: Expr, lower: Expr, upper: Expr) -> Analytic:
    return tuple.__new__(Analytic, (expr, lower, upper))


class SignChart(NamedTuple):
    """An expression has the sign `signs[i]` just before `cuts[i]`, and `signs[-1]` after the last."""

    cuts: list[Expr]
    signs: list[int]

    def stretches(self, lower: Expr, upper: Expr) -> Iterator[tuple[int, Expr, Expr]]:
        for side, (a, b) in zip(self.signs, pairwise([lower, *self.cuts, upper]), strict=True):
            yield side, a, b


def sign_chart(expr: Expr, x: Variable, lower: Expr, upper: Expr) -> SignChart:
    """For an expression made from `Analytic` ones by derivatives and arithmetic that divides by no zero."""
    if not expr.free or is_positive(expr, analytic=True):
        return SignChart([], [1 if expr.free else sign(expr)])
    probe = anchor(lower, anchor(lower, upper)) if lower is not NEG_INF else anchor(lower, upper) - fmpq(3, 7)
    if ball(expr, ball(probe)).contains(0) and is_zero(expr):
        return SignChart([], [0])
    points = cuts(expr, x, lower, upper)
    return SignChart(points, [sign_at(expr, x, anchor(a, b)) for a, b in pairwise([lower, *points, upper])])


def sign_at(expr: Expr, x: Variable, point: Expr) -> int:
    value = ball(expr, ball(point))
    return 1 if value > 0 else -1 if value < 0 else sign(at(expr, x, point))


def by_sign(expr: Expr, x: Variable, lower: Expr, upper: Expr) -> Iterator[tuple[int, Expr, Expr]]:
    """The sign of any expression, between each two of its zeros, kinks and singular points."""
    for segment in segments(expr, x, lower, upper):
        yield from ((side, part.lower, part.upper) for side, part in segment.signs(x))


def segments(expr: Expr, x: Variable, lower: Expr, upper: Expr) -> list[Analytic]:
    """From left to right. Raises `IllPosed` if `expr` is undefined on more than single points."""
    return [part for smooth in _without_kinks(expr, x, lower, upper, {}) for part in _within_domain(smooth, x)]


def open_tests(expr: Expr) -> dict[Expr, None]:
    """The tests that can be made now: free of kinks, and not in a branch that may never be taken."""
    if not expr.kinked:
        return {}
    if isinstance(expr, Select):
        return open_tests(expr.test) if expr.test.kinked else {expr.test: None}
    return {test: None for child in children(expr) for test in open_tests(child)}


def choose(expr: Expr, signs: dict[Expr, int]) -> Expr:
    """`expr` where each of some tests has the given sign."""
    if isinstance(expr, Select) and expr.test in signs:
        return choose(expr.branches[signs[expr.test] + 1], signs)
    return rebuild(expr, lambda part: choose(part, signs)) if expr.kinked else expr


def _without_kinks(expr: Expr, x: Variable, lower: Expr, upper: Expr, known: dict[Expr, SignChart]) -> list[Segment]:
    """Divide and conquer at the middle kink, so that n kinks cost n log n."""
    while expr.kinked:
        check_time()
        known = _charts(open_tests(expr), x, lower, upper, known)
        if settled := {test: chart.signs[0] for test, chart in known.items() if not chart.cuts}:
            expr = choose(expr, settled)
            continue
        kinks = sorted((point for chart in known.values() for point in chart.cuts), key=ascending)
        middle = kinks[len(kinks) // 2]
        return _without_kinks(expr, x, lower, middle, known) + _without_kinks(expr, x, middle, upper, known)
    return [Segment(expr, lower, upper)]


def _charts(
    tests: dict[Expr, None], x: Variable, lower: Expr, upper: Expr, known: dict[Expr, SignChart]
) -> dict[Expr, SignChart]:
    """A test that is undefined somewhere waits for the others, which may guard it as in `x > 0 and log(x) < 1`."""
    charts = {}
    for waiting, test in zip(reversed(range(len(tests))), tests, strict=True):
        try:
            charts[test] = (
                _restrict(known[test], lower, upper) if test in known else _piecewise_chart(test, x, lower, upper)
            )
        except IllPosed:
            if not (charts or waiting):
                raise
    return charts


def _piecewise_chart(test: Expr, x: Variable, lower: Expr, upper: Expr) -> SignChart:
    runs = list(by_sign(test, x, lower, upper))
    return SignChart([end for _, _, end in runs[:-1]], [side for side, _, _ in runs])


def _restrict(chart: SignChart, lower: Expr, upper: Expr) -> SignChart:
    first = sum(compare(point, lower) <= 0 for point in chart.cuts)
    last = sum(compare(point, upper) < 0 for point in chart.cuts)
    return SignChart(chart.cuts[first:last], chart.signs[first : last + 1])


def guards(expr: Expr, of_roots: bool = True) -> Iterator[tuple[Expr, str | None]]:
    """What must not vanish for `expr` to be analytic, inner parts first; and the operation, if it must be positive.

    Without those `of_roots`, they still make it continuous.
    """
    for part in walk(expr):
        if isinstance(part, Product):
            for base, power in part.factors.items():
                if base.free and (power < 0 or (of_roots and power.q != 1)):
                    yield base, None if power.q == 1 else "a root or a fractional power"
        elif isinstance(part, Apply):
            if part.function.parameters_may_vary:
                yield from ((shape, part.function.name) for shape in part.arguments[:-1] if shape.free)
            yield from ((margin, part.function.name) for margin in part.function.margins(part.arguments[-1]))


def _within_domain(segment: Segment, x: Variable) -> list[Analytic]:
    """Inner guards come first, so each is analytic on the parts that those before it have left."""
    expr = segment.expr
    parts = [(segment.lower, segment.upper)]
    if expr is UNDEFINED_VALUE or any(UNDEFINED_VALUE in children(part) for part in (expr, *walk(expr))):
        where = f"{x} between {show(segment.lower)} and {show(segment.upper)}"
        raise IllPosed(f"a division, or a density's integral, is undefined for {where}")
    for guard, operation in dict.fromkeys(guards(expr)):
        if is_positive(guard, analytic=True):
            continue
        runs = [run for ends in parts for run in sign_chart(guard, x, *ends).stretches(*ends)]
        for side, a, b in runs:
            if side == 0 or (side < 0 and operation):
                raise IllPosed(f"{operation or 'a division'} is undefined for {x} between {show(a)} and {show(b)}")
        parts = [(a, b) for _, a, b in runs]
    return [_analytic(expr, a, b) for a, b in parts]


def show(point: Expr) -> str:
    """A point, roughly, for a message."""
    return repr(point) if point in (INF, NEG_INF, ZERO) else f"{float(ball(point)):.6g}"
