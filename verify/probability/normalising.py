"""Turning any expression that is not negative into a density, for each value of its parents."""

from verify.algebra.expr import (
    ONE,
    ZERO,
    Expr,
    Extreme,
    Variable,
)
from verify.algebra.rewrite import separate, substitute
from verify.algebra.values import compare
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
        own = separate(kernel, x)[1]
        return Piece(own / _constant(own, x, lower, upper), lower, upper, mass=ONE, unchecked=kernel)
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
    """The integral, as an expression in the parents."""
    parents = (kernel.free | lower.free | upper.free) - {x}
    if not parents:
        return _integral(kernel, x, lower, upper)

    def known(own: Expr) -> Expr | None:
        if found := textbook_integral(own, x, lower, upper):
            return found
        fixed = own.free <= {x} and not (
            lower.free or upper.free or isinstance(lower, Extreme) or isinstance(upper, Extreme)
        )
        return integrate(segments(own, x, lower, upper), x) if fixed else None

    if not kernel.kinked and (found := textbook_integral(kernel, x, lower, upper) or term_by_term(kernel, x, known)):
        return found
    if len(parents) > 1:
        raise Unsupported(f"the density of {x} depends on more than one unknown")
    (parent,) = parents
    ends = [end if isinstance(end, Extreme) else end - parent for end in (lower, upper)]
    outside, shifted = separate(substitute(kernel, {x: x + parent}), x)
    if not any(parent in part.free for part in (shifted, *ends)):
        return outside * _integral(shifted, x, *ends)

    def infinite(sign: int, where: Expr) -> IllPosed:
        return IllPosed(f"the density of {x} has an infinite integral when {parent} is {show(where)}")

    # Nothing is known here of the parent's values, so the integral is worked out for all of them.
    support, law = Support(), Distribution(x, (), (Piece(ONE, lower, upper),))
    support.declare(Distribution(parent))
    support.declare(law)
    try:
        return Eliminator(support, exact=False).integrate_out(kernel, law, Known(positive=True, infinite=infinite))
    except NotSeparable:
        raise Unsupported(f"the kinks in the density of {x} cannot be solved for it") from None
