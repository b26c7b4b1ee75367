"""Turning any expression that is not negative into a density, for each value of its parents."""

from contextlib import suppress

from verify.algebra.expr import (
    ONE,
    ZERO,
    Expr,
    Extreme,
    Variable,
    is_positive,
    terms_of,
)
from verify.algebra.rewrite import coefficients, expand, separate, substitute
from verify.algebra.values import ball, compare
from verify.analysis.parametric import Known
from verify.analysis.quadrature import integrate
from verify.analysis.segments import segments, show
from verify.errors import Divergent, IllPosed, Unsupported
from verify.probability.distribution import Distribution, Piece
from verify.probability.elimination import Eliminator, NotSeparable
from verify.probability.support import Support
from verify.probability.textbook import term_by_term, textbook_integral


def normalised(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Piece:
    """If the kernel has no parents and an infinite integral, the piece is improper and has no `mass`."""
    if not (lower.free or upper.free) and compare(lower, upper) >= 0:
        raise IllPosed("the lower end of a density must be below its upper end")
    parents = (kernel.free | lower.free | upper.free) - {x}
    if parents:
        outside, own = separate(kernel, x)
        if not (is_positive(outside, analytic=True) or _anywhere(kernel, x, lower, upper).span(own).low >= 0):
            own = kernel  # only the whole is known not to be negative
        fixed = own.free | lower.free | upper.free <= {x}
        try:
            total = (_integral if fixed else _constant)(own, x, lower, upper)
        except Divergent:
            raise IllPosed(f"the density of {x} has an infinite integral, whatever its parents") from None
        return Piece(own / total, lower, upper, mass=ONE, unchecked=kernel)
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


def _constant(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr:
    """The integral, as an expression in the parents. The model must still show that the kernel is never negative."""
    parents = (kernel.free | lower.free | upper.free) - {x}
    if not kernel.kinked and (found := _closed(kernel, x, lower, upper)):
        return found
    if len(parents) > 1:
        raise Unsupported(f"the density of {x} depends on more than one unknown")
    (parent,) = parents
    ends = [end if isinstance(end, Extreme) else end - parent for end in (lower, upper)]
    outside, shifted = separate(substitute(kernel, {x: x + parent}), x)
    if not any(parent in part.free for part in (shifted, *ends)):
        return outside * integrate(segments(shifted, x, *ends), x)

    def infinite(sign: int, where: Expr) -> IllPosed:
        return IllPosed(f"the density of {x} has an infinite integral when {parent} is {show(where)}")

    eliminator, law = Eliminator(_anywhere(kernel, x, lower, upper), exact=False), Piece(ONE, lower, upper)
    try:
        return eliminator.integrate_out(kernel, Distribution(x, (), (law,)), Known(positive=True, infinite=infinite))
    except NotSeparable:
        raise Unsupported(f"the kinks in the density of {x} cannot be solved for it") from None


def _closed(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    """A formula is undefined where a term's integral is infinite. That is so of the whole only if no term is negative."""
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
