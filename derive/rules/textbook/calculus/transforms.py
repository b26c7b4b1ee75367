"""The density of a function of one variable, which may take a value more than once."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

import sympy
from sympy import Add, S

from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.regions import Piece, Region
from derive.rules.textbook.calculus.solving import solutions
from derive.rules.textbook.calculus.variables import (
    Density,
    on,
    on_range,
)
from derive.rules.textbook.page import NotCovered, say
from derive.symbolic.functions import Exp, Expr, phi
from derive.symbolic.simplification import tidy
from derive.terms.arithmetic import is_call, product, total
from derive.terms.core import Call, Term
from derive.terms.questions import P, pdf

_MOST_SHOWN = 4  # pieces of a density


def wanted(algebra: Algebra, pieces: list[Piece[Any]], near: Term | None) -> list[Piece[Any]]:
    if near is not None:
        point, region = algebra.expr(near), Region(algebra)
        if len(pieces) == 1:
            for gap in (point - pieces[0].lower, pieces[0].upper - point):
                if not gap.has(S.Infinity) and gap.free_symbols:
                    region.require(gap)
        pieces = [p for p in pieces if region.order(point, p.lower) >= 0 and region.order(p.upper, point) >= 0]
    if not 0 < len(pieces) <= _MOST_SHOWN:
        raise NotCovered
    return pieces


def of_transform(algebra: Algebra, subject: Term, source: Density, near: Term | None) -> Density:
    """Each value of the variable that leads to w adds its density, times the rate at which it moves with w."""
    page, top, inner = algebra.page, Region(algebra), source.subject
    x, g = source.x, algebra.expr(subject, {inner: source.x})

    def branch(region: Region) -> tuple[Expr, int]:
        smooth = region.smooth(g)
        if not (direction := region.sign(tidy(smooth.diff(x)))):
            raise NotCovered  # there is an atom
        return smooth, direction

    runs = [(run, part.value) for part in source.pieces for run in top.pieces(x, part.lower, part.upper, branch)]
    is_positive = all(_keeps_above_zero(top.within(x, run.lower, run.upper), run.value[0]) for run, _ in runs)
    w = algebra.running(page.value_name(subject), lowest := S.Zero if is_positive else -S.Infinity)

    def sources(region: Region) -> tuple[tuple[Expr, int, Expr], ...]:
        return tuple(
            (root.at, run.value[1], region.smooth(height.xreplace({x: root.at})))
            for run, height in runs
            for root in solutions(run.value[0], x, w)
            if region.holds(root, run.lower, run.upper)
        )

    pieces = []
    for part in wanted(algebra, [part for part in top.pieces(w, lowest, S.Infinity, sources) if part.value], near):
        shown, region = on(algebra, w, part), top.within(w, part.lower, part.upper)
        ends = [(algebra.term(algebra.neat(root), shown), direction) for root, direction, _ in part.value]
        if (event := _solved(inner, ends) if _is_valley([run for run, _ in runs], x) else None) is not None:
            sentence = on_range(algebra, w, part, "solve the event for {}.", inner)
            sides = page.given(P(subject <= shown[w])), page.given(P(event))
            page.write("The distribution function", sentence, *sides, shared=True)
        rates = [region.as_product(direction * root.diff(w)) for root, direction, _ in part.value]
        general = total(
            scaled_by(page.given(pdf(inner, end)), algebra.term(rate, shown))
            for (end, _), rate in zip(ends, rates, strict=True)
        )
        terms = [height * rate for (_, _, height), rate in zip(part.value, rates, strict=True)]
        terms = [each if each.has(phi) else plainest(region, each) for each in terms]
        pieces.append(Piece(part.lower, part.upper, value := algebra.neat(Add(*terms))))
        sentence = say("Use the chain rule" + (" at each end." if ends[1:] else "."))
        if event is None:
            words = "each value of {} that leads to {} adds its density, times the rate at which it moves."
            sentence = on_range(algebra, w, part, words, inner, shown[w])
        left = page.given(pdf(subject, shown[w]))
        page.write(
            "Change of variable" if event is None else "Differentiate",
            sentence,
            left,
            general,
            algebra.term(value, shown),
            shared=True,
        )
    return Density(subject, w, pieces)


def scaled_by(term: Term, rate: Term) -> Term:
    return product(rate.parts[0], term) / rate.parts[1] if is_call(rate, "/") else product(rate, term)


def _keeps_above_zero(region: Region, g: Expr) -> bool:
    with suppress(NotCovered):
        return region.sign(g) > 0
    return False


def _is_valley(runs: list[Piece[tuple[Expr, int]]], x: Expr) -> bool:
    """Whether the map is continuous, and never falls once it has risen. The event is then an interval."""
    for before, after in pairwise(runs):
        left, right = (run.value[0].xreplace({x: before.upper}) for run in (before, after))
        if before.upper != after.lower or left != right or not left.is_finite or before.value[1] > after.value[1]:
            return False
    return True


def _solved(inner: Term, ends: list[tuple[Term, int]]) -> Term:
    (end, direction), *other = ends
    if other:
        return Call("and", end <= inner, inner <= other[0][0])
    return inner <= end if direction > 0 else inner >= end


def plainest(region: Region, f: Expr) -> Expr:
    """As a product of powers, with the normal density spelt out."""
    spelt = f.replace(phi, lambda z: Exp(-(z**2) / 2) / sympy.sqrt(2 * S.Pi))
    with suppress(NotCovered):
        return tidy(region.as_product(spelt))
    return tidy(spelt)
