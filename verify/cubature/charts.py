"""The coordinate of a variable. An end at which the integrand may be singular is sent to infinity by a logarithm."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from flint import fmpq

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Expr,
    Extreme,
    Sum,
    Variable,
    add,
    argument_of,
    as_expr,
    exp,
    factors_of,
    log,
    multiply,
    no_complements,
)
from verify.algebra.functions import expit, logit
from verify.algebra.rewrite import factored, rational_polynomial, rebuild, substitute
from verify.algebra.values import ball
from verify.analysis.segments import guards
from verify.bounds.intervals import Interval, around, span
from verify.cubature.factors import Range


class Chart(NamedTuple):
    """The variable is `position`, in terms of a coordinate of the same name, whose `ends` are 0, 1 or infinite."""

    variable: Variable
    position: Expr
    slope: Expr  # of the position, in modulus
    inverse: Expr
    ends: tuple[float, float]
    is_logarithmic: bool


def charts_for(ranges: Sequence[Range], integrand: Sequence[Expr], is_eager: bool = False) -> tuple[Chart, ...]:
    """Any choice is right, since analyticity is proven cell by cell. A poor one ends in a refusal.

    If it `is_eager`, the ends of the variables' whole ranges are taken for singular, as a ridge into a corner needs.
    """
    box = {each.x: Interval(ball(each.lower), ball(each.upper)) for each in ranges}
    bases = (base for expr in integrand for guard, _ in guards(expr) for base, _ in factors_of(factored(guard)))
    doubtful = [base for base in dict.fromkeys(bases) if not argument_of(exp, base)]

    def pivot(x: Variable, *ends: Expr) -> Expr | None:
        for index, end in enumerate(ends):
            if not isinstance(end, Extreme):
                there = box | {x: around(ball(end))}
                if (is_eager and index) or any(x in guard.free and not span(guard, there).sign for guard in doubtful):
                    return end
        return None

    pivots = [
        [pivot(each.x, *ends) for ends in zip(each[1:3], each.outer or each[1:3], strict=True)] for each in ranges
    ]
    return tuple(_chart(each, *ends) for each, ends in zip(ranges, pivots, strict=True))


def _chart(over: Range, left: Expr | None, right: Expr | None) -> Chart:
    x, lower, upper, _ = over
    if left and right:
        with no_complements():  # as a tanh, its distances from the ends would be differences
            position = left + (right - left) * expit(x)
        inverse, slope = logit((x - left) / (right - left)), (right - left) * expit(x) * expit(-x)
        start, stop = (
            far if end == pivot else logit((end - left) / (right - left))
            for end, pivot, far in ((lower, left, NEG_INF), (upper, right, INF))
        )
    elif left:
        position, inverse, slope = left + exp(x), log(x - left), exp(x)
        start, stop = NEG_INF if lower == left else log(lower - left), INF if upper is INF else log(upper - left)
    elif right:
        position, inverse, slope = right - exp(-x), -log(right - x), exp(-x)
        start, stop = (
            NEG_INF if lower is NEG_INF else -log(right - lower),
            INF if upper == right else -log(right - upper),
        )
    else:
        position, inverse, slope, start, stop = x, x, ONE, lower, upper
    origin = start if start is not NEG_INF else stop if stop is not INF else ZERO
    unit = ONE if start is NEG_INF or stop is INF else stop - start
    ends = (-inf if start is NEG_INF else 0.0, inf if stop is INF else 0.0 if start is NEG_INF else 1.0)
    return moved(Chart(x, position, slope, inverse, ends, bool(left or right)), origin, unit)


def moved(chart: Chart, origin: Expr, unit: Expr = ONE) -> Chart:
    """With origin + unit × its coordinate for its coordinate. Its `ends` are left to the caller."""
    change = {chart.variable: origin + unit * chart.variable}
    with no_complements():
        position, slope = (substitute(each, change) for each in (chart.position, chart.slope))
    return chart._replace(position=position, slope=slope * unit, inverse=(chart.inverse - origin) / unit)


def drawn(expr: Expr, charts: Sequence[Chart]) -> Expr:
    """In their coordinates. Polynomials are factored first, so that 1 - x² keeps its digits at both ends of (-1, 1)."""
    has_roots = {chart.variable for chart in charts if chart.is_logarithmic}

    def split(part: Expr) -> Expr:
        if part.free.isdisjoint(has_roots):
            return part
        x = next(iter(part.free))
        if len(part.free) == 1 and isinstance(part, Sum) and (found := rational_polynomial(part, x, 4)):
            constant, factors = found.factor()
            if len(factors) > 1:
                bases = ((add(x**k * c for k, c in enumerate(each.coeffs())), fmpq(n)) for each, n in factors)
                return as_expr(constant) * multiply(bases)
        return rebuild(part, split)

    return substitute(split(expr), {chart.variable: chart.position for chart in charts})
