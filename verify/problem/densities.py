"""A density, or masses, that the user wrote."""

from dataclasses import replace

from verify.algebra.expr import ONE, ZERO, Expr, Variable, add, select
from verify.algebra.functions import less
from verify.algebra.values import compare
from verify.analysis.segments import segments, show
from verify.errors import IllPosed
from verify.probability.definition import Partial
from verify.probability.distribution import Piece
from verify.probability.masses import first_where, normalised_masses
from verify.probability.normaliser import normalised


def require_defined_on(function: Partial, x: Variable, lower: Expr, upper: Expr) -> None:
    """Raises `IllPosed` if a gap covers more than single points of the interval."""
    for where, operation in function.gaps:
        for inside, start, stop in segments(select(where, ONE, ONE, -ONE), x, lower, upper):
            if inside != ONE:
                raise IllPosed(f"{operation} is undefined for {x} between {show(start)} and {show(stop)}")


def user_density(kernel: Partial, x: Variable, lower: Expr, upper: Expr) -> Piece:
    """With parents, the kernel's gaps are checked along with its sign, once their distribution is known."""
    where = add(gap.where for gap in kernel.gaps)
    if where.free | lower.free | upper.free <= {x}:
        if compare(lower, upper) < 0:
            require_defined_on(kernel, x, lower, upper)
        return normalised(kernel.expr, x, lower, upper)
    piece = normalised(kernel.expr, x, lower, upper)
    return replace(piece, unchecked=select(where, kernel.expr, kernel.expr, -ONE))


def user_masses(kernel: Partial, x: Variable, lower: Expr, upper: Expr) -> Piece:
    """The ends are whole. Between whole numbers the kernel need not be defined."""
    where = add(gap.where for gap in kernel.gaps)
    if where.free | lower.free | upper.free <= {x}:
        for gap in kernel.gaps if compare(lower, upper) <= 0 else ():
            if point := first_where(less(ZERO, gap.where), x, lower, upper):
                raise IllPosed(f"{gap.operation} is undefined for {x} at {show(point)}")
        return normalised_masses(kernel.expr, x, lower, upper)
    piece = normalised_masses(kernel.expr, x, lower, upper)
    return replace(piece, unchecked=select(where, kernel.expr, kernel.expr, -ONE))
