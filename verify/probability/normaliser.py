"""Turning any expression that is not negative into a density, for each value of its parents."""

from contextlib import suppress
from dataclasses import replace

from verify.algebra.expr import (
    ONE,
    ZERO,
    Expr,
    Extreme,
    Variable,
    add,
    is_positive,
    select,
    terms_of,
)
from verify.algebra.rewrite import coefficients, expand, separate, substitute
from verify.algebra.values import ball, compare, sign
from verify.analysis.parametric import Known
from verify.analysis.quadrature import integrate
from verify.analysis.segments import choose, open_tests, segments, show
from verify.bounds.floors import has_floors
from verify.errors import Divergent, IllPosed, Unsupported
from verify.probability.distribution import Distribution, Formulas, Piece
from verify.probability.elimination import NotSeparable
from verify.probability.support import Support
from verify.probability.textbook import term_by_term, textbook_integral
from verify.probability.tied import TiedEliminator


def normalised(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Piece:
    """If the kernel has no parents and an infinite integral, the piece is improper and has no `mass`."""
    if not (lower.free or upper.free) and compare(lower, upper) >= 0:
        raise IllPosed("the lower end of a density must be below its upper end")
    if has_floors(kernel):
        raise Unsupported("a density may hold `floor` only between finite ends")
    parents = (kernel.free | lower.free | upper.free) - {x}
    if parents:
        try:
            return replace(_with_parents(kernel, x, lower, upper), mass=ONE, unchecked=kernel)
        except Divergent:
            raise IllPosed(f"the density of {x} has an infinite integral, whatever its parents") from None
    try:
        return Piece(kernel / _integral(kernel, x, lower, upper), lower, upper, mass=ONE)
    except Divergent:
        return Piece(kernel, lower, upper)


def _integral(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr:
    parts = [part for part in segments(kernel, x, lower, upper) if part.expr != ZERO]
    signs = [(side, a, b) for part in parts for side, (_, a, b) in part.signs(x)]
    for side, a, b in signs:
        if side < 0:
            raise IllPosed(f"the density of {x} is negative between {show(a)} and {show(b)}")
    if not any(side for side, _, _ in signs):
        raise IllPosed(f"the density of {x} is zero everywhere")
    return integrate(parts, x)


def _with_parents(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Piece:
    """The model must still show that the kernel is never negative."""
    outside, own = separate(kernel, x)
    if not (is_positive(outside, analytic=True) or _anywhere(kernel, x, lower, upper).span(own).low >= 0):
        own = kernel  # only the whole is known not to be negative
    if not (parents := (own.free | lower.free | upper.free) - {x}):
        return Piece(own / _integral(own, x, lower, upper), lower, upper)
    if total := _closed(own, x, lower, upper):
        return Piece(own / total, lower, upper, normaliser=total)
    if len(parents) > 1:
        raise Unsupported(f"the density of {x} depends on more than one unknown")
    (parent,) = parents
    if outside.free <= parents:  # as it was written, since multiplying out an exponent blurs its bounds
        own = kernel
    ends = [end if isinstance(end, Extreme) else end - parent for end in (lower, upper)]
    outside, shifted = separate(substitute(own, {x: x + parent}), x)
    if not any(parent in part.free for part in (shifted, *ends)):
        total = integrate(segments(shifted, x, *ends), x)
        centred = x + parent, Piece(shifted / total, ends[0], ends[1], mass=ONE)
        return Piece(own / (outside * total), lower, upper, formulas=Formulas(standard=lambda: centred))
    total = _parametric(own, x, lower, upper, parent)
    return Piece(own / total, lower, upper, normaliser=total)


def _parametric(kernel: Expr, x: Variable, lower: Expr, upper: Expr, parent: Variable) -> Expr:
    def infinite(where: Expr) -> IllPosed:
        return IllPosed(f"the density of {x} has an infinite integral when {parent} is {show(where)}")

    eliminator, law = TiedEliminator(_anywhere(kernel, x, lower, upper), exact=False), Piece(ONE, lower, upper)
    try:
        return eliminator.with_parameter(kernel, Distribution(x, (), (law,)), Known(positive=True, infinite=infinite))
    except NotSeparable:
        raise Unsupported(f"the kinks in the density of {x} cannot be solved for it") from None


def _closed(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    """A formula is undefined where a term's integral is infinite. So is the whole's, if no term is negative."""
    if kernel.kinked:
        if (test := next(iter(open_tests(kernel)))).free | lower.free | upper.free != {x}:
            return None
        stretches = segments(select(test, -ONE, ZERO, ONE), x, lower, upper)
        parts = [_closed(choose(kernel, {test: sign(side)}), x, a, b) for side, a, b in stretches]
        return add(part for part in parts if part) if all(parts) else None
    if kernel == ZERO:
        return ZERO
    if found := textbook_integral(kernel, x, lower, upper):
        return found
    support = _anywhere(kernel, x, lower, upper)
    terms = terms_of(expand(kernel, lambda base: x in base.free and base != 1 - x))
    may_cancel = not all(support.span(term * c).low >= 0 for term, c in terms)
    bounded = not (isinstance(lower, Extreme) or isinstance(upper, Extreme))

    def known(own: Expr) -> Expr | None:
        if found := textbook_integral(own, x, lower, upper):
            safe = bounded and coefficients(own, x) is not None if found.free else ball(found).is_finite()
            return found if safe or not may_cancel else None
        if bounded and own.free | lower.free | upper.free <= {x}:
            with suppress(Divergent):
                return integrate(segments(own, x, lower, upper), x)
        return None

    return term_by_term(kernel, x, known)


def _anywhere(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Support:
    """Nothing is known here of the parents' values."""
    support = Support()
    for parent in (kernel.free | lower.free | upper.free) - {x}:
        support.declare(Distribution(parent))
    support.declare(Distribution(x, (), (Piece(ONE, lower, upper),)))
    return support
