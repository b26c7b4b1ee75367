"""A weight on a box of variables, and the parts into which kinks cut it.

A test in one variable cuts that variable's range. One in several is solved for a variable, which is then measured from
the edge that the test gives it, so that each part is a box again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from verify.algebra.expr import (
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Apply,
    Expr,
    Function,
    Select,
    Variable,
    combine,
    factors_of,
    multiply,
    select,
    terms_of,
)
from verify.algebra.inverse import NotInvertible, isolate
from verify.algebra.rewrite import rebuild, substitute
from verify.algebra.values import decided
from verify.analysis.segments import by_sign, choose, open_tests
from verify.cubature.factors import Factor, Range
from verify.errors import IllPosed, Unsupported
from verify.precision import check_time

Signs = Callable[[tuple[Range, ...], Expr], set[int]]  # holds each sign that an expression has on part of a box
_MOST_PARTS = 200
_SIDES = Variable("⟨below⟩"), Variable("⟨level⟩"), Variable("⟨above⟩")
_INSIDE = Function("inside", lambda x, edge: x - edge)  # the test x - edge, where the edge is known to be in x's range


class Region(NamedTuple):
    """`places` give the model's variables in terms of the region's, where they differ."""

    factors: tuple[Factor, ...]
    ranges: tuple[Range, ...]
    places: tuple[tuple[Variable, Expr], ...] = ()
    slopes: int = 0  # so many of the last factors are Jacobians

    def placed(self, expr: Expr) -> Expr:
        return decided(substitute(expr, dict(self.places))) if self.places else expr

    def changed(self, change: Callable[[Expr], Expr]) -> Region:
        return self._replace(factors=tuple(each.changed(change) for each in self.factors))

    def substituted(self, x: Variable, value: Expr, over: Range | None, slope: Expr = ONE) -> Region:
        """With `value` for x, in which x has another range, or does not stand at all."""
        factors, ranges, places, slopes = self.changed(lambda expr: decided(substitute(expr, {x: value})))
        places = tuple(({x: value} | {y: substitute(place, {x: value}) for y, place in places}).items())
        ranges = tuple(filter(None, (over if each.x == x else each for each in ranges)))
        added = (Factor(slope),) * (slope != ONE)
        return Region((*factors, *added), ranges, places, slopes + len(added))

    def range_of(self, x: Variable) -> Range:
        return next(each for each in self.ranges if each.x == x)


class Part(NamedTuple):
    """A region, and a function on it. `cut` is a region that differs from it only in the range of one variable."""

    region: Region
    g: Expr
    marks: Expr = ONE  # its kinks are cut at too, though it is no part of the integrand
    cut: tuple[Region, Variable] | None = None
    sources: tuple[tuple[Variable, Expr], ...] = ()  # its variables in terms of the whole's, where they differ

    def changed(self, change: Callable[[Expr], Expr]) -> Part:
        region = self.region.changed(change) if _is_kinked(self.region) else self.region
        return Part(region, change(self.g), change(self.marks), self.cut, self.sources)

    def chosen(self, sides: dict[Expr, int]) -> Part:
        return self.changed(partial(choose, signs=sides))


def _is_kinked(region: Region) -> bool:
    return any(each.expr.kinked or (each.ceiling and each.ceiling.kinked) for each in region.factors)


def smooth_parts(whole: Part, signs: Signs) -> Iterator[Part]:
    """Those on which the integrand is not zero. They leave out only a set of no volume."""
    pending = [whole]
    for _ in range(8 * _MOST_PARTS):
        if not pending:
            return
        check_time()
        part = pending.pop()
        exprs = [*(each.expr for each in part.region.factors), part.g]
        if ZERO in exprs:
            continue
        exprs += [part.marks, *(each.ceiling for each in part.region.factors if each.ceiling)]
        tests = sorted({test: None for expr in exprs for test in open_tests(expr)}, key=lambda test: len(test.free))
        sides = {
            test: found for test in tests if not _is_inside(test) and len(found := signs(part.region.ranges, test)) == 1
        }
        if not tests:
            yield part
        elif sides:
            pending.append(part.chosen({test: min(found) for test, found in sides.items()}))
        else:
            pending += _first_cut(part, tests, signs)
    raise Unsupported("its kinks and events cut the unknowns' range into too many parts")


def _is_inside(test: Expr) -> bool:
    return isinstance(test, Apply) and test.function is _INSIDE


def _first_cut(part: Part, tests: list[Expr], signs: Signs) -> list[Part]:
    """A test may be undefined where another has not yet been made."""
    for test in sorted(tests, key=lambda test: not _is_inside(test)):
        with suppress(IllPosed, NotInvertible):
            if isinstance(test, Apply) and _is_inside(test):
                return list(_beside(part, test))
            return list(_along_one(part, test)) if len(test.free) == 1 else [_solved(part, test, signs)]
    raise Unsupported("the edge of this event, or a kink, cannot be solved for any of its variables")


def _along_one(part: Part, test: Expr) -> Iterator[Part]:
    (x,) = test.free
    over = part.region.range_of(x)
    source = part.cut if part.cut and part.cut[1] == x else None if _is_kinked(part.region) else (part.region, x)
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


def _solved(part: Part, test: Expr, signs: Signs) -> Part:
    """One step towards a test in one variable."""
    ranges = sorted(
        (each for each in part.region.ranges if each.x in test.free),
        key=lambda each: (each.lower is not NEG_INF) + (each.upper is not INF),
    )
    for over in ranges:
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


def _with_branches(solved: Expr, choice: Select) -> Expr:
    return substitute(solved, dict(zip(_SIDES, choice.branches, strict=True)))


def _from_edge(part: Part, test: Expr, over: Range, edge: Expr, signs: Signs) -> Part:
    """A constant in the edge is kept out of the substitution, so that all the tests of a quantile's search share it."""
    x, lower, upper, _ = over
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
    if (lower, upper) == (ZERO, INF) and signs(part.region.ranges, scale := edge / level) == {1}:
        return _measured(
            _retested(part, test, _marked), x, x * scale, x / scale, Range(x, lower, upper), scale, x - level
        )

    def clipped(choice: Select) -> Expr:
        below, _, above = choice.branches
        inside: Expr = Select(Apply(_INSIDE, (x, edge)), choice.branches)
        inside = inside if upper is INF else select(edge - upper, inside, below, below)
        return inside if lower is NEG_INF else select(edge - lower, above, above, inside)

    return _retested(part, test, clipped)


_MARK = Variable("⟨test⟩")


def _marked(choice: Select) -> Expr:
    return Select(_MARK, choice.branches)


def _measured(part: Part, x: Variable, value: Expr, inverse: Expr, over: Range, slope: Expr, test: Expr = ONE) -> Part:
    values = {x: value, _MARK: test}
    region = part.region.substituted(x, value, over, slope)
    region = region.changed(partial(substitute, values={_MARK: test})) if _is_kinked(region) else region
    sources = dict(part.sources) | {x: substitute(inverse, dict(part.sources))}
    g, marks = (decided(substitute(each, values)) for each in (part.g, part.marks))
    return Part(region, g, marks, None, tuple(sources.items()))


def _beside(part: Part, test: Apply) -> Iterator[Part]:
    """The two sides of an edge that lies inside its variable's range."""
    x, edge = test.arguments
    if not isinstance(x, Variable) or x in edge.free:
        raise NotInvertible
    over = part.region.range_of(x)
    for side, end in ((-1, over.lower), (1, over.upper)):
        chosen = part.chosen({test: side})
        if end is INF or end is NEG_INF:
            yield _measured(chosen, x, edge + side * x, (x - edge) * side, Range(x, ZERO, INF), ONE)
        else:
            yield _measured(
                chosen, x, end + (edge - end) * x, (x - end) / (edge - end), Range(x, ZERO, ONE), (end - edge) * side
            )
