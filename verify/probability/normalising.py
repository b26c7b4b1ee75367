"""Turning any expression that is not negative into a density, for each value of its parents."""

from flint import arb

from verify.algebra.expr import (
    HALF,
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Ball,
    Expr,
    Extreme,
    Function,
    Variable,
    add,
    exp,
    log,
    terms_of,
)
from verify.algebra.functions import beta, gamma, pi
from verify.algebra.rewrite import coefficients, expand, score, separate, substitute
from verify.algebra.values import at, ball, compare
from verify.analysis.quadrature import integrate
from verify.analysis.segments import by_sign, segments, show
from verify.errors import Divergent, IllPosed, Unsupported
from verify.probability.distribution import Piece


def normalised(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Piece:
    """If the kernel has no parents and an infinite integral, the piece is improper and has no `mass`."""
    if not (lower.free or upper.free) and compare(lower, upper) >= 0:
        raise IllPosed("the lower end of a density must be below its upper end")
    parents = (kernel.free | lower.free | upper.free) - {x}
    if parents:
        kernel = separate(kernel, x)[1]
        return Piece(kernel / _constant(kernel, x, lower, upper), lower, upper, mass=ONE)
    try:
        return Piece(kernel / _integral(kernel, x, lower, upper), lower, upper, mass=ONE)
    except Divergent:
        return Piece(kernel, lower, upper)


def _integral(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr:
    parts = [part for part in segments(kernel, x, lower, upper) if part.expr != ZERO]
    signs = [run for expr, a, b in parts for run in by_sign(expr, x, a, b)]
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
    if not kernel.kinked and (known := _textbook(kernel, x, lower, upper)):
        return known
    if len(parents) > 1:
        raise Unsupported(f"the density of {x} depends on more than one unknown")
    (parent,) = parents
    ends = [end if isinstance(end, Extreme) else end - parent for end in (lower, upper)]
    outside, shifted = separate(substitute(kernel, {x: x + parent}), x)
    if not any(parent in part.free for part in (shifted, *ends)):
        return outside * _integral(shifted, x, *ends)

    def value(point: arb) -> arb:
        fixed = (at(part, parent, Ball(point)) for part in (kernel, lower, upper))
        try:
            return ball(_integral(next(fixed), x, *fixed))
        except Divergent:
            raise IllPosed(
                f"the density of {x} has an infinite integral when {parent} is {show(Ball(point))}"
            ) from None

    return Function("normaliser", value, image=(ZERO, None))(parent)


def _textbook(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    """Kernels known by their score. A logarithm is undefined just where the integral diverges, which is caught."""
    slope = score(kernel, x)
    if (lower, upper) == (NEG_INF, INF) and (line := coefficients(slope, x)) and max(line) == 1:
        centre = -line.get(0, ZERO) / line[1]
        return at(kernel, x, centre) * (2 * pi / -line[1]) ** HALF
    line = coefficients(slope * x, x)
    if line is not None and (lower, upper) == (ZERO, INF) and len(powers := line.keys() - {0}) == 1:
        (n,) = powers
        shape, rate = (line.get(0, ZERO) + 1) / n, -line[n] / n
        return at(kernel, x, ONE) * exp(rate - shape * log(rate)) * gamma(shape) / n
    if line is not None and max(line, default=0) == 0 and lower == ZERO and upper is not INF:
        return at(kernel, x, upper) * upper * gamma(power := line.get(0, ZERO) + 1) / gamma(power + 1)
    line = coefficients(add(term * x * (1 - x) * c for term, c in terms_of(expand(slope))), x)
    if line is not None and max(line, default=0) <= 1 and (lower, upper) == (ZERO, ONE):
        a, b = line.get(0, ZERO), -line.get(0, ZERO) - line.get(1, ZERO)
        return at(kernel, x, HALF) * 2 ** (a + b) * beta(a + 1, b + 1)
    return None
