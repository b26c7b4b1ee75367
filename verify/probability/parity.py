"""(-1)^k on a lattice. It is written cos(πk), whose sign changes between every two whole numbers."""

from verify.algebra.expr import HALF, ONE, Expr, Variable, add, argument_of, terms_of
from verify.algebra.functions import cos, pi
from verify.algebra.rewrite import rational_polynomial, replace, walk


def parity_in(expr: Expr, k: Variable) -> Expr | None:
    """A part that is 1 or -1 for every whole k."""
    for part in walk(expr):
        if (angle := argument_of(cos, part)) and (turns := rational_polynomial(_over_pi(angle), k, 4)) is not None:
            if turns.denom() == 1:
                return part
    return None


def _over_pi(angle: Expr) -> Expr:
    return add(term / pi * c for term, c in terms_of(angle))


def by_parity(expr: Expr, k: Variable) -> Expr:
    """The same on whole numbers, with no parity s inside a test: G(s) is G(1) (1 + s)/2 + G(-1) (1 - s)/2."""
    if not (parity := parity_in(expr, k)):
        return expr
    even, odd = (by_parity(replace(expr, parity, side), k) for side in (ONE, -ONE))
    return even if even == odd else (even * (1 + parity) + odd * (1 - parity)) * HALF
