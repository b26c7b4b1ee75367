"""Solving for a variable exactly, by undoing one operation at a time."""

from collections.abc import Callable

from flint import fmpq

from verify.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Apply,
    Expr,
    Select,
    Sum,
    Variable,
    argument_of,
    combine,
    exp,
    factors_of,
    is_positive,
    log,
    multiply,
    select,
    terms_of,
)
from verify.algebra.functions import lambertw
from verify.algebra.rewrite import coefficients, rebuild, replace, separate, walk
from verify.algebra.values import sign

Branches = tuple[Expr, Expr, Expr]


class NotInvertible(Exception):
    """The variable cannot be brought to one side."""


def isolate(expr: Expr, x: Variable, otherwise: Callable[[Expr, Branches], Expr] | None = None) -> Expr:
    """An equal expression in which every test that involves x reads x - (something without x).

    A test that no formula solves is passed, with its branches, to `otherwise`.
    """
    if not expr.kinked or x not in expr.free:
        return expr
    if not isinstance(expr, Select) or x not in expr.test.free:
        return rebuild(expr, lambda part: isolate(part, x, otherwise))
    if inner := next((part for part in walk(expr.test) if isinstance(part, Select) and x in part.free), None):
        # A kink inside a test: make that choice first.
        choices = [replace(expr, inner, branch) for branch in inner.branches]
        return isolate(select(inner.test, *choices), x, otherwise)
    negative, zero, positive = (isolate(branch, x, otherwise) for branch in expr.branches)
    try:
        return _compare(expr.test, ZERO, (negative, zero, positive), x)
    except NotInvertible:
        if otherwise is None:
            raise
        return otherwise(expr.test, (negative, zero, positive))


def solutions(expr: Expr, target: Expr, x: Variable) -> list[Expr]:
    """Expressions among which lie all the solutions of expr = target, and all the poles of expr."""
    marks = Variable("<"), Variable("="), Variable(">")
    tests = (part.test for part in walk(_compare(expr, target, marks, x)) if isinstance(part, Select))
    return list(dict.fromkeys(x - test for test in tests if x in test.free))


def _cases(test: Expr, *branches: "Expr | tuple[Expr, Expr, Branches, Variable]") -> Expr:
    """`select`, building only the branches that can be taken. A tuple holds the arguments of `_compare`."""

    def build(index: int) -> Expr:
        branch = branches[index]
        return _compare(*branch) if isinstance(branch, tuple) else branch

    if is_positive(test):
        return build(2)
    return select(test, build(0), build(1), build(2)) if test.free else build(sign(test) + 1)


def _compare(side: Expr, target: Expr, branches: Branches, x: Variable) -> Expr:
    """select(side - target, *branches), with x isolated. `target` is free of x."""
    flipped = branches[::-1]
    if x not in side.free:
        return _cases(side - target, *branches)
    if side == x:
        return Select(x - target, branches)
    if isinstance(side, Sum):
        terms = [(term, c) for term, c in terms_of(side) if x in term.free]
        if (rest := side - combine(terms)) != ZERO or len(terms) == 1:
            if len(terms) > 1:
                return _compare(combine(terms), target - rest, branches, x)
            ((term, c),) = terms
            rest = combine(pair for pair in terms_of(side) if x not in pair[0].free)
            return _compare(term, (target - rest) / c, branches if c > 0 else flipped, x)
        return _several_terms(terms, target, branches, x)
    if isinstance(side, Apply):
        return _undo_function(side, target, branches, x)
    scale, rest = separate(side, x)
    if scale != ONE:
        reduced = target / scale
        return _cases(scale, (rest, reduced, flipped, x), _cases(-target, *branches), (rest, reduced, branches, x))
    factors = factors_of(side)
    if len(factors) == 1 and not isinstance(side, Select):
        return _undo_power(*factors[0], target, branches, x)
    return _several_factors(factors, target, branches, x)


def _undo_function(side: Apply, target: Expr, branches: Branches, x: Variable) -> Expr:
    function = side.function
    if function.inverse is None or function.bounds or len(side.arguments) > 1:
        raise NotInvertible
    low, high = function.image
    if function is exp and target == ZERO and not is_positive(side):
        raise NotInvertible  # a power such as x^π, which is zero with its base
    attained = function is lambertw  # at the end of its domain
    if low is not None and not (target - low).free and sign(target - low) < (not attained):
        return branches[2]
    if high is not None and not (target - high).free and sign(target - high) >= 0:
        return branches[0]
    result = _compare(side.arguments[0], function.inverse(target), branches[:: function.direction], x)  # type: ignore[arg-type]
    if high is not None:
        result = _cases(high - target, branches[0], branches[0], result)
    return result if low is None else _cases(target - low, branches[2], result if attained else branches[2], result)


def _undo_power(base: Expr, power: fmpq, target: Expr, branches: Branches, x: Variable) -> Expr:
    below, level, above = branches
    flipped = above, level, below
    if power < 0:  # 1/u against t: the answer turns on the signs of u and t
        inverse = multiply([(base, -power)])
        if not target.free and not sign(target):
            return _compare(inverse, ZERO, branches, x)
        same = _compare(inverse, 1 / target, flipped, x)
        positive, negative = _cases(target, above, above, same), _cases(target, same, below, below)
        return positive if is_positive(inverse) else _compare(inverse, ZERO, (negative, above, positive), x)
    root = 1 / power
    if power.q != 1:
        return _cases(target, above, (base, ZERO, (above, level, above), x), (base, target**root, branches, x))
    if power.p % 2:
        return _cases(
            target,
            (base, -((-target) ** root), branches, x),
            (base, ZERO, branches, x),
            (base, target**root, branches, x),
        )
    if not target.free and sign(target) <= 0:
        return _cases(target, above, (base, ZERO, (above, level, above), x), above)
    inside = _compare(base, -(target**root), flipped, x)
    return _cases(
        target, above, (base, ZERO, (above, level, above), x), (base, target**root, (inside, level, above), x)
    )


def _several_terms(terms: list[tuple[Expr, fmpq]], target: Expr, branches: Branches, x: Variable) -> Expr:
    side = combine(terms)
    by_factor: dict[Expr, Expr] = {}
    for term, c in terms:
        without, having = separate(term, x)
        by_factor[having] = by_factor.get(having, ZERO) + without * c
    if len(by_factor) == 1:
        ((having, scale),) = by_factor.items()
        reduced = target / scale
        return _cases(
            scale, (having, reduced, branches[::-1], x), _cases(-target, *branches), (having, reduced, branches, x)
        )
    size = abs(terms[0][1])
    if all(argument_of(log, term) and abs(c) == size for term, c in terms):  # as in logit(x)
        return _compare(exp(side / size), exp(target / size), branches, x)
    return _polynomial(side - target, branches, x)


def _several_factors(factors: list[tuple[Expr, fmpq]], target: Expr, branches: Branches, x: Variable) -> Expr:
    if len(factors) == 1:
        raise NotInvertible
    if target == ZERO:
        first, others = multiply(factors[:1]), multiply(factors[1:])
        negative, positive = (_compare(others, ZERO, order, x) for order in (branches[::-1], branches))
        return _compare(first, ZERO, (negative, branches[1], positive), x)
    numerator = multiply(pair for pair in factors if pair[1] > 0)
    denominator = multiply((base, -power) for base, power in factors if power < 0)
    if denominator == ONE:
        return _polynomial(numerator - target, branches, x)
    cleared = numerator - target * denominator
    negative, positive = (_polynomial(cleared, order, x) for order in (branches[::-1], branches))
    return _compare(denominator, ZERO, (negative, positive, positive), x)


def _polynomial(side: Expr, branches: Branches, x: Variable) -> Expr:
    found = coefficients(side, x)
    if found is None or max(found, default=0) > 2:
        raise NotInvertible
    c, b, a = (found.get(degree, ZERO) for degree in range(3))
    flipped = branches[::-1]
    if a == ZERO:
        return _cases(b, (x, -c / b, flipped, x), _cases(c, *branches), (x, -c / b, branches, x))
    square, level = (x + b / a * HALF) ** 2, (b / a * HALF) ** 2 - c / a
    return _cases(a, (square, level, flipped, x), _polynomial(b * x + c, branches, x), (square, level, branches, x))
