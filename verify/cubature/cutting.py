"""Cutting a region into parts that are free of kinks.

A test in one variable cuts that variable's range. One in several is solved for a variable, which is then measured from
the edge that the test gives it, or across the strip between two such edges, so that each part is a box again.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Expr,
    Select,
    Variable,
    combine,
    factors_of,
    multiply,
    select,
    terms_of,
)
from verify.algebra.inverse import NotInvertible, isolate
from verify.algebra.rewrite import coefficients, rebuild, substitute
from verify.algebra.values import decided, sign
from verify.analysis.segments import by_sign, open_tests
from verify.cubature.factors import Range
from verify.cubature.regions import Part, Strip
from verify.errors import IllPosed, Unsupported
from verify.precision import check_time

Signs = Callable[[tuple[Range, ...], Expr], set[int]]  # holds each sign that an expression has on part of a box
_MOST_STEPS, _STEP_IN_STRIP = 1600, 0.02  # straight edges take many steps, but short ones that are sure to end
_SIDES = Variable("⟨below⟩"), Variable("⟨level⟩"), Variable("⟨above⟩")
_EDGE = Variable("⟨edge⟩")  # plus a strip's number, it stands for the test that the strip is being held against


def smooth_parts(whole: Part, signs: Signs) -> Iterator[Part]:
    """Those on which the integrand is not zero. They leave out only a set of no volume."""
    pending, steps = [whole], 0.0
    while steps < _MOST_STEPS:
        if not pending:
            return
        check_time()
        part = pending.pop()
        steps += _STEP_IN_STRIP if part.strips else 1
        exprs = [*(each.expr for each in part.region.factors), part.g]
        if ZERO in exprs:
            continue
        exprs += [part.marks, *(each.ceiling for each in part.region.factors if each.ceiling)]
        exprs = [strip.side for strip in part.strips if strip.side][-1:] or exprs
        tests = sorted({test: None for expr in exprs for test in open_tests(expr)}, key=lambda test: len(test.free))
        if part.strips and not (part.strips[-1].side and tests):
            pending += _in_strip(part._replace(strips=part.strips[:-1]), part.strips[-1], tests)
        elif not tests:
            yield part
        elif sides := {test: found for test in tests if len(found := signs(part.region.ranges, test)) == 1}:
            pending.append(part.chosen({test: min(found) for test, found in sides.items()}))
        else:
            pending += _first_cut(part, tests, signs)
    raise Unsupported("its kinks and events cut the unknowns' range into too many parts")


def _first_cut(part: Part, tests: list[Expr], signs: Signs) -> list[Part]:
    """A test may be undefined where another has not yet been made."""
    for test in tests:
        with suppress(IllPosed, NotInvertible):
            return list(_along_one(part, test)) if len(test.free) == 1 else [_solved(part, test, tests, signs)]
    raise Unsupported("the edge of this event, or a kink, cannot be solved for any of its variables")


def _along_one(part: Part, test: Expr) -> Iterator[Part]:
    (x,) = test.free
    over = part.region.range_of(x)
    source = part.cut if part.cut and part.cut[1] == x else None if part.region.is_kinked else (part.region, x)
    for side, start, stop in by_sign(test, x, over.lower, over.upper):
        ranges = tuple(
            Range(x, start, stop, over.outer or over[1:3]) if each is over else each for each in part.region.ranges
        )
        if (start, stop) == over[1:3]:
            found = part
        else:
            found = part._replace(region=part.region._replace(ranges=ranges), cut=source)
        yield found.chosen({test: side})


def _retested(part: Part, test: Expr, change: Callable[[Select], Expr]) -> Part:
    def visit(expr: Expr) -> Expr:
        expr = rebuild(expr, visit) if expr.kinked else expr
        return change(expr) if isinstance(expr, Select) and expr.test == test else expr

    return part.changed(visit)


def _solved(part: Part, test: Expr, tests: list[Expr], signs: Signs) -> Part:
    """One step towards a test in one variable."""
    ranges = sorted(
        (each for each in part.region.ranges if each.x in test.free and each.x != part.region.kept),
        key=lambda each: (not _is_linear(test, each.x), (each.lower is not NEG_INF) + (each.upper is not INF)),
    )
    for over in ranges:
        if (straight := _edge(test, over.x)) and _may_cross(tests, over.x):
            return _held_against(part, Strip(*over[:3]), test, *straight)
        if over.x not in (edge := over.x - test).free:
            return _from_edge(part, test, over, edge, signs)
        with suppress(NotInvertible):
            solved = isolate(select(test, *_SIDES), over.x)
            if not any(
                len(other.free) > 1 and over.x in other.free and over.x in (over.x - other).free
                for other in open_tests(solved)
            ):
                return _retested(part, test, partial(_with_branches, solved))
    raise NotInvertible


def _may_cross(tests: list[Expr], x: Variable) -> bool:
    first, *others = (straight[0] for test in tests if len(test.free) > 1 and (straight := _edge(test, x)))
    return any((edge - first).free for edge in others)


def _is_linear(test: Expr, x: Variable) -> bool:
    return max(coefficients(test, x) or [0]) == 1


def _with_branches(solved: Expr, choice: Select) -> Expr:
    return substitute(solved, dict(zip(_SIDES, choice.branches, strict=True)))


def _from_edge(part: Part, test: Expr, over: Range, edge: Expr, signs: Signs) -> Part:
    """A constant in the edge is kept out of the substitution, so that all the tests of a quantile's search share it."""
    x, lower, upper, outer = over
    if (lower, upper) == (NEG_INF, INF):
        level = combine(each for each in terms_of(edge) if not each[0].free)
        return _measured(
            _retested(part, test, _marked),
            x,
            x + edge - level,
            x - edge + level,
            Range(x, lower, upper),
            ONE,
            x - level,
        )
    level = multiply(each for each in factors_of(edge) if not each[0].free)
    # If 0 is only a cut, the weight does not fall there, and a ratio would have a heavy tail.
    if (lower, upper) == (ZERO, INF) == (outer or (lower, upper)) and signs(
        part.region.ranges, scale := edge / level
    ) == {1}:
        return _measured(
            _retested(part, test, _marked), x, x * scale, x / scale, Range(x, lower, upper), scale, x - level
        )
    return _held_against(part, Strip(x, lower, upper), test, edge, 1)


_MARK = Variable("⟨test⟩")


def _marked(choice: Select) -> Expr:
    return Select(_MARK, choice.branches)


def _measured(part: Part, x: Variable, value: Expr, inverse: Expr, over: Range, slope: Expr, test: Expr = ONE) -> Part:
    values = {x: value, _MARK: test}
    region = part.region.substituted(x, value, over, slope)
    region = region.changed(partial(substitute, values={_MARK: test})) if region.is_kinked else region
    sources = dict(part.sources) | {x: substitute(inverse, dict(part.sources))}
    g, marks = (decided(substitute(each, values)) for each in (part.g, part.marks))
    targets = {x: value} | {y: substitute(place, {x: value}) for y, place in part.targets}
    strips = tuple(strip.changed(lambda expr: decided(substitute(expr, values))) for strip in part.strips)
    return Part(region, g, marks, None, tuple(sources.items()), tuple(targets.items()), strips)


def _edge(test: Expr, x: Variable) -> tuple[Expr, int] | None:
    """e, and the sign of k, if the test is k (x - e) for a constant k."""
    line = coefficients(test, x)
    if not line or max(line) != 1 or line[1].free:
        return None
    return -line.get(0, ZERO) / line[1], sign(line[1])


def _in_strip(part: Part, strip: Strip, tests: list[Expr]) -> list[Part]:
    """One step. Every edge that is straight in its variable narrows it, before the variable is measured across it."""
    x, lower, upper, edge, side = strip
    if side is None:
        for test in tests:
            if straight := _edge(test, x):
                return [_held_against(part, strip, test, *straight)]
        return [_across(part, x, lower, upper)]
    ends = {-1: (lower, edge), 1: (edge, upper)} if side == ZERO else {sign(side): (lower, upper)}
    chosen = ((part.chosen({_EDGE + len(part.strips): way}), own) for way, own in ends.items())
    return [each._replace(strips=(*each.strips, Strip(x, *own))) for each, own in chosen]


def _held_against(part: Part, strip: Strip, test: Expr, edge: Expr, way: int) -> Part:
    x, lower, upper, *_ = strip
    side = ZERO if upper is INF else select(edge - upper, ZERO, -ONE, -ONE)
    side = side if lower is NEG_INF else select(edge - lower, ONE, ONE, side)
    mark = _EDGE + len(part.strips)
    part = _retested(part, test, lambda choice: Select(mark, choice.branches if way > 0 else choice.branches[::-1]))
    return part._replace(strips=(*part.strips, Strip(x, lower, upper, edge, decided(side))))


def _across(part: Part, x: Variable, lower: Expr, upper: Expr) -> Part:
    """It is measured from a fixed end if it has one, since the weight may be singular there."""
    if (lower, upper) == part.region.range_of(x)[1:3]:
        return part
    if lower is NEG_INF or upper is INF:
        edge, way = (upper, -1) if lower is NEG_INF else (lower, 1)
        return _measured(part, x, edge + way * x, (x - edge) * way, Range(x, ZERO, INF), ONE)
    start, stop = (upper, lower) if lower.free and not upper.free else (lower, upper)
    return _measured(
        part, x, start + (stop - start) * x, (x - start) / (stop - start), Range(x, ZERO, ONE), upper - lower
    )
