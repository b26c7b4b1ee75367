"""How fast an expression can grow or fall on a cone that goes off to infinity.

A point of the cone is given by its distances τ₁, τ₂, ... ≥ 0 along the edges. An expression, and the logarithm of its
modulus, are each held between two planes in τ. So powers of variables cancel exactly, however far out.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from itertools import starmap
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from verify.algebra.expr import ONE, Apply, Expr, Product, Sum, Variable, exp, expm1, is_positive, log, terms_of
from verify.algebra.functions import log_gamma
from verify.algebra.sigmoids import Phi
from verify.algebra.steps import log1p
from verify.algebra.transforms import smooth_size
from verify.algebra.values import ball
from verify.bounds.intervals import EVERYTHING, Interval, apply_to_interval, around, span
from verify.cubature.inner import is_inner
from verify.cubature.linear import Linears
from verify.cubature.pooling import rising
from verify.precision import check_time

Planes: TypeAlias = list[Interval]  # [C, S₁, S₂, ...]: it is in C + Σ Sⱼ τⱼ
_0, _INF = arb(0), arb.pos_inf()
_NIL, _ONWARD = Interval(_0, _0), Interval(_0, _INF)
_FAR = 40  # of two planes, the better is the one that is so at this distance
_LARGE = 64
_LEVEL = 2.0**-50  # a slope that cancels exactly may be rounded to so little
_SLOW = fmpq(1, 64)  # the power of a variable by which its logarithm is bounded


class Course(NamedTuple):
    """What a variable does on the cone: it lies between the planes or, with a `sign`, its logarithm does."""

    planes: Planes
    sign: int = 0


def plus(*parts: Planes) -> Planes:
    return [reduce(Interval.__add__, column) for column in zip(*parts, strict=True)]


def times(planes: Planes, factor: fmpq | Interval) -> Planes:
    return [each * factor for each in planes]


def height(planes: Planes) -> arb:
    """Of the upper plane, far out."""
    return planes[0].high + sum((each.high for each in planes[1:]), _0) * _FAR


def _best(first: Planes, second: Planes) -> Planes:
    upper = second if height(second) < height(first) else first
    lower = second if height(times(second, fmpq(-1))) < height(times(first, fmpq(-1))) else first
    return [Interval(a.low, b.high) for a, b in zip(lower, upper, strict=True)]


def _range(planes: Planes) -> Interval:
    return reduce(Interval.__add__, (each * _ONWARD for each in planes[1:]), planes[0])


def _product(first: Planes, second: Planes) -> Planes:
    """(C + Sτ) g = C g + τ S g."""
    whole = _range(second)
    return [first[0] * second[0], *(first[0] * b + a * whole for a, b in zip(first[1:], second[1:], strict=True))]


def _exponential(logs: Planes, steep: arb) -> Planes:
    """It lies above each of its tangents. One is taken where its height is `steep`, if it starts lower."""
    start, *slopes = logs
    ends = apply_to_interval(exp, [], Interval(start.low.min(arb(2000)), start.high))
    tops = [_INF if each.high > 0 else _0 for each in slopes]
    if not (start.low.is_finite() and all(each.low >= -_LEVEL for each in slopes)):
        return [Interval(_0, ends.high), *(Interval(_0, top) for top in tops)]
    touch, least = ends.low, ends.low
    if touch < steep and any(each.low > 0 for each in slopes):
        touch, least = steep, steep * (start.low - steep.log() + 1)
    return [
        Interval(least, ends.high),
        *(Interval(touch * each.low, top) for each, top in zip(slopes, tops, strict=True)),
    ]


def _logarithm(values: Planes) -> Planes:
    """log(c + sτ) ≤ log(c + s/ε) + ετ."""
    whole, sizes = _range(values), [each.magnitude for each in values[1:]]
    least = whole.low if whole.sign > 0 else -whole.high if whole.sign else _0
    top = values[0].magnitude + sum(sizes, _0) / _SLOW
    return [
        Interval(least.log(), top.log().max(arb(-1e18)) if top > 0 else _0),
        *(Interval(_0, arb(_SLOW if size > 0 else 0)) for size in sizes),
    ]


class Cone:
    def __init__(self, courses: Mapping[Variable, Course], steep: int = 4) -> None:
        self._steep = arb(steep)
        self.courses, self._linears = courses, Linears()
        self._level = [_NIL] * (len(next(iter(courses.values())).planes) - 1)
        self._values: dict[Expr, Planes] = {}
        self._logs: dict[Expr, tuple[int, Planes]] = {}

    def _flat(self, interval: Interval) -> Planes:
        return [interval, *self._level]

    def range(self, expr: Expr) -> Interval:
        side, logs = self._signed(expr)
        size = apply_to_interval(exp, [], _range(logs))
        return _range(self.values(expr)).meet(size if side > 0 else -size if side else size.hull(-size))

    def logs(self, expr: Expr) -> Planes:
        """Of log |expr|."""
        return self._signed(expr)[1]

    def sign(self, expr: Expr) -> int:
        """0 if it is not known."""
        return self._signed(expr)[0]

    def values(self, expr: Expr) -> Planes:
        if expr not in self._values:
            self._values[expr] = self._compute_values(expr, self._steep)
        return self._values[expr]

    def _signed(self, expr: Expr) -> tuple[int, Planes]:
        if expr not in self._logs:
            check_time()
            self._logs[expr] = self._compute_logs(expr)
        return self._logs[expr]

    def _from_logs(self, expr: Expr, steep: arb) -> Planes:
        side, logs = self._signed(expr)
        sizes = _exponential(logs, steep)
        return times(sizes, fmpq(side)) if side else [Interval(-each.high, each.high) for each in sizes]

    def _from_values(self, expr: Expr) -> tuple[int, Planes]:
        whole = _range(values := self.values(expr))
        return 1 if whole.low >= 0 else -1 if whole.high <= 0 else 0, _logarithm(values)

    def _multiple(self, atom: Expr, c: arb) -> Planes:
        """Under a large factor, a tangent at the usual height would be too far out to say anything near by."""
        own = self._compute_values(atom, (self._steep / abs(c)).mid()) if abs(c) > _LARGE else self.values(atom)
        return times(own, around(c))

    def _compute_values(self, expr: Expr, steep: arb) -> Planes:
        if not expr.free:
            return self._flat(around(ball(expr)))
        if isinstance(expr, Variable):
            return self._from_logs(expr, steep) if self.courses[expr].sign else self.courses[expr].planes
        if isinstance(expr, Sum):
            constant, terms = self._linears[expr]  # so that multiples of one atom cancel, rational or not
            return plus(self._flat(around(constant)), *starmap(self._multiple, terms.items()))
        if isinstance(expr, Product):
            if not all(not base.free or (power.q == 1 and 0 < power < 5) for base, power in expr.factors.items()):
                return self._from_logs(expr, steep)
            factors = [[self.values(b)] * int(p) if b.free else [self.values(b**p)] for b, p in expr.factors.items()]
            return _best(
                self._from_logs(expr, steep), reduce(_product, (each for repeats in factors for each in repeats))
            )
        assert isinstance(expr, Apply)
        function, z = expr.function, expr.arguments[-1]
        if is_inner(expr):  # its factor's ceiling bounds it
            return self._flat(EVERYTHING)
        if function is log:
            return self.logs(z)
        if function is log1p:
            return self.logs(1 + z)
        if function is exp or function is rising:
            return self._from_logs(expr, steep)
        if function is expm1:
            return plus(_exponential(self.values(z), self._steep), self._flat(around(fmpq(-1))))
        if function is log_gamma:
            return plus(
                self._flat(apply_to_interval(log_gamma, [], self.range(z).meet(_ONWARD) + fmpq(1))),
                times(self.logs(z), fmpq(-1)),
            )
        names = {Variable(str(k)): self.range(each) for k, each in enumerate(expr.arguments)}
        arguments = (name if each.free else each for name, each in zip(names, expr.arguments, strict=True))
        return self._flat(span(Apply(function, tuple(arguments)), names))

    def _compute_logs(self, expr: Expr) -> tuple[int, Planes]:
        if isinstance(expr, Variable) and self.courses[expr].sign:
            return self.courses[expr].sign, self.courses[expr].planes
        if isinstance(expr, Product) and expr.free:
            parts = [(*self._signed(base), power) for base, power in expr.factors.items()]
            side = reduce(int.__mul__, (side if power.q == 1 and power.p % 2 else 1 for side, _, power in parts))
            return side, plus(*(times(logs, power) for _, logs, power in parts))
        if isinstance(expr, Sum) and expr.free:
            side, logs = _of_sum(self._term(term, c) for term, c in terms_of(expr))
            if len(terms_of(expr)) == 1:
                return side, logs
            other, plain = self._from_values(expr)
            return side or other, _best(logs, plain)
        if isinstance(expr, Apply) and expr.free and (rule := _LOGS.get(expr.function)):
            return rule(self, *expr.arguments)
        if isinstance(expr, Apply) and expr.free and (transform := expr.function.transform):
            lower, upper = map(self.values, transform.logarithm_between(smooth_size, *expr.arguments))
            between = [Interval(a.low, b.high) for a, b in zip(lower, upper, strict=True)]
            return 1, _best(self._from_values(expr)[1], between)
        return self._from_values(expr)

    def _term(self, term: Expr, c: fmpq) -> tuple[int, Planes]:
        side, (start, *slopes) = self._signed(term)
        return side if c > 0 else -side, [start + around(abs(arb(c)).log()), *slopes]

    def _of_exp(self, z: Expr) -> tuple[int, Planes]:
        return 1, self.values(z)

    def _of_expm1(self, z: Expr) -> tuple[int, Planes]:
        """It is z e^w, for a w between 0 and z."""
        _, apart = _of_sum([(1, self.values(z)), self._term(ONE, fmpq(-1))])
        return self.sign(z), _best(apart, plus(self.logs(z), self._flat(self.range(z).hull(_NIL))))

    def _of_log(self, z: Expr) -> tuple[int, Planes]:
        """The planes under log(1 + e^w) may follow w down, though it stays positive."""
        side, logs = self._from_values(Apply(log, (z,)))
        return 1 if isinstance(z, Sum) and z.constant >= 1 and is_positive(z) else side, logs

    def _of_log1p(self, z: Expr) -> tuple[int, Planes]:
        """It lies between z and z/(1 + z)."""
        side, plain = self._from_values(Apply(log1p, (z,)))
        if self.sign(z) <= 0:
            return side, plain
        between = zip(self.logs(z / (1 + z)), self.logs(z), strict=True)
        return 1, _best(plain, [Interval(a.low, b.high) for a, b in between])

    def _of_normal_tail(self, z: Expr) -> tuple[int, Planes]:
        """For z ≤ 0, exp(-z²)/4 ≤ Φ(z) ≤ exp(-z²/2)."""
        ends, square = self.range(z), self.values(z**2)
        lower = plus(times(square, fmpq(-1)), self._flat(around(fmpq(-7, 5))))
        upper = times(square, fmpq(-1, 2)) if ends.high <= 0 else self._flat(_NIL)
        plain = apply_to_interval(log, [], apply_to_interval(Phi, [], ends))
        return 1, _best(self._flat(plain), [Interval(a.low, b.high) for a, b in zip(lower, upper, strict=True)])

    def _of_rising(self, n: Expr, z: Expr) -> tuple[int, Planes]:
        others = [Interval(a.low, b.high) for a, b in zip(self.logs(z + 1), self.logs(z + n), strict=True)]
        return 1, plus(self.logs(z), times(others, around(ball(n - 1))))


_LOGS: dict[object, Callable[..., tuple[int, Planes]]] = {
    exp: Cone._of_exp,
    expm1: Cone._of_expm1,
    log: Cone._of_log,
    log1p: Cone._of_log1p,
    Phi: Cone._of_normal_tail,
    rising: Cone._of_rising,
}


def _of_sum(terms: Iterable[tuple[int, Planes]]) -> tuple[int, Planes]:
    """It is at least any one term, less those of another sign if that one outgrows them."""
    parts = list(terms)
    if len(parts) == 1:
        return parts[0]
    columns = list(zip(*(logs for _, logs in parts), strict=True))
    tops = [_log_sum(each.high for each in columns[0]), *(max(each.high for each in column) for column in columns[1:])]
    found, floors = 0, [arb.neg_inf(), *(_0 for _ in tops[1:])]
    for side, logs in sorted(parts, key=lambda part: -height(times(part[1], fmpq(-1))).mid()):
        against = [other for way, other in parts if way != side]
        if not side or not all(a.low >= b.high for other in against for a, b in zip(logs[1:], other[1:], strict=True)):
            continue
        left = 1 - (_log_sum(other[0].high for other in against) - logs[0].low).exp() if against else arb(1)
        if left > 0:
            found, floors = side, [logs[0].low + left.log(), *(each.low for each in logs[1:])]
    return found, [Interval(floor, top) for floor, top in zip(floors, tops, strict=True)]


def _log_sum(logs: Iterable[arb]) -> arb:
    values = list(logs)
    top = max(values)
    return top + sum(((each - top).max(arb(-200)).exp() for each in values), _0).log() if top.is_finite() else top
