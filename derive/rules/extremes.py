"""Requiring a sign of an expression all over the ranges of its variables, one variable after another."""

from collections.abc import Collection, Mapping, Sequence

from sympy import Add, Derivative, Mul, S, sign

from derive.rules.cells import all_cells, cells, denominators, inside, kinks_in
from derive.rules.conditions import Unmet
from derive.rules.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, SignSet
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import base_and_power, polynomial, powers_of
from derive.symbolic.functions import Abs, Expr
from derive.symbolic.laws import RangedLaw

Ranges = Mapping[Expr, Sequence[RangedLaw | Expr]]  # each variable's stretches and atoms; parents come first
_FEW_VALUES = 60


def require_throughout(
    work: Workspace, expr: Expr, allowed: SignSet, ranges: Ranges, guards: Sequence[Expr] = ()
) -> None:
    """With probability 1, wherever the events `guards` hold. `allowed` is POSITIVE, NONNEGATIVE or NONZERO."""
    if work.signs(expr) <= allowed:
        return
    if (x := next((x for x in reversed(list(ranges)) if x in expr.free_symbols), None)) is None:
        work.require(expr, allowed)
        return
    guard = Mul(*(event for event in guards if event.free_symbols & ranges.keys() == {x}))
    for where in ranges[x]:
        if not isinstance(where, RangedLaw):
            if work.resolve_kinks(guard.xreplace({x: where})) != 0:
                require_throughout(work, work.resolve_kinks(expr.xreplace({x: where})), allowed, ranges, guards)
            continue
        for _, cell in cells(work, guard, where):
            for rest, signs in _without(work, expr, allowed, cell):
                require_throughout(work, rest, signs, ranges, guards)


def require_above_zero(work: Workspace, expr: Expr, law: RangedLaw) -> None:
    """At every point of the range, for a smooth expression in one variable."""
    for least, allowed in _least(work, expr, POSITIVE, law):
        work.require(least, allowed)


def _without(work: Workspace, expr: Expr, allowed: SignSet, law: RangedLaw) -> list[tuple[Expr, SignSet]]:
    """Requirements without the law's variable, which together imply this one."""
    x = law.x
    if x not in expr.free_symbols:
        return [(expr, allowed)]
    if work.signs_on(expr, law) <= allowed:
        return []
    if law.lattice and law.upper.is_Integer and law.upper - law.lower < _FEW_VALUES:
        return [(work.resolve_kinks(expr.xreplace({x: S(k)})), allowed) for k in range(law.lower, law.upper + 1)]
    if kinks_in(expr, x):
        return [each for part, cell in all_cells(work, expr, law) for each in _without(work, part, allowed, cell)]
    if allowed == NONZERO:
        return _not_vanishing(work, expr, law)
    if allowed == POSITIVE and not law.lattice:  # it may touch zero at single points
        return _without(work, expr, NONNEGATIVE, law) + _not_vanishing(work, expr, law)
    scale, product = expr.as_coeff_Mul()
    if product.is_Mul:
        # Each factor keeps one sign. The last one whose sign is open makes the product's come out right.
        signs = [work.signs_on(part, law) for part in product.args]
        sides = [-1 if each <= NONPOSITIVE else 1 for each in signs]
        sides[max(range(len(signs)), key=lambda i: (signs[i] >= NONZERO, i))] *= Mul(sign(scale), *sides)
        factors = (side * part for side, part in zip(sides, product.args, strict=True))
        return [each for factor in factors for each in _without(work, factor, allowed, law)]
    if (simpler := work.signs.simpler(expr)) != expr:
        return _without(work, simpler, allowed, law)
    return _least(work, expr, allowed, law)


def _least(work: Workspace, expr: Expr, allowed: SignSet, law: RangedLaw) -> list[tuple[Expr, SignSet]]:
    """A monotone or concave expression is least at an end, and a parabola no less than at its vertex."""
    x, slope = law.x, expr.diff(law.x)
    if slope.has(Derivative) or not all(work.signs_on(d, law) <= NONZERO for d in denominators(work, expr, law)):
        raise Unmet
    rising, parabola = work.signs_on(slope, law.unfolded()), polynomial(expr, x, 2)
    if rising <= NONNEGATIVE or rising <= NONPOSITIVE:
        least = expr.xreplace({x: law.lower if rising <= NONNEGATIVE else law.upper})
        if least.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity):
            raise Unmet
        return [(least, allowed)]
    if not parabola:
        raise Unmet
    c, b, a = parabola
    ends = [(expr.xreplace({x: end}), allowed) for end in law[3:] if not end.is_infinite]
    if a == 0 and ends:
        return ends + [(side * b, NONNEGATIVE) for end, side in zip(law[3:], (-1, 1), strict=True) if end.is_infinite]
    if work.signs(a) == NEGATIVE and len(ends) == 2:
        return ends
    return [(a, POSITIVE), (c, allowed)] if b == 0 else [(a, POSITIVE), (4 * a * c - b**2, allowed)]


def _not_vanishing(work: Workspace, expr: Expr, law: RangedLaw) -> list[tuple[Expr, SignSet]]:
    """A smooth expression has only isolated zeros, unless it is zero all over. A count can sit on one."""
    x, (base, _) = law.x, base_and_power(expr)
    if expr.is_Mul or base is not expr or isinstance(expr, Abs):
        factors = expr.args if expr.is_Mul else expr.args[:1]
        return [each for factor in factors for each in _without(work, factor, NONZERO, law)]
    if law.lattice:
        falling = work.signs_on(expr.diff(x), law) <= NONPOSITIVE
        return _without(work, -expr if falling and law.upper.is_infinite else expr, POSITIVE, law)
    if (powers := powers_of(expr, x)) and all(k.is_Number for k in powers):
        return [] if any(work.signs(c) <= NONZERO for c in powers.values()) else [(_size(powers.values()), NONZERO)]
    if (simpler := work.signs.simpler(expr)) != expr:
        return _without(work, simpler, NONZERO, law)
    if work.sign(expr.xreplace({x: inside(law.lower, law.upper)})):
        return []
    if not (slope := expr.diff(x)).has(Derivative) and not slope.is_Add and expr.is_Add:
        return _without(work, slope, NONZERO, law)
    raise Unmet


def _size(coefficients: Collection[Expr]) -> Expr:
    """Zero just where all of them are."""
    return Add(*(c**2 for c in coefficients))
