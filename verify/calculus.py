"""The verifier for a user's own integrals and roots."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, fmpq

from verify.algebra.expr import Expr, Extreme, Number, Phi, Phi_inv, Variable, as_expr, atan, exp, log
from verify.algebra.functions import asin, cos, digamma, expit, gamma, logit, maximum, minimum, phi, pi, sin, sqrt, tan
from verify.algebra.values import at, ball, compare, in_order
from verify.analysis.segments import segments
from verify.attempts import settle
from verify.errors import Divergent, IllPosed, Undecided, VerifyError
from verify.precision import time_limit
from verify.probability.distribution import Piece
from verify.probability.measure import Measure, Methods
from verify.rounding import to_digits

__all__ = [
    "Divergent",
    "Enclosure",
    "IllPosed",
    "Phi",
    "Phi_inv",
    "Undecided",
    "VerifyError",
    "asin",
    "atan",
    "cos",
    "digamma",
    "exp",
    "expit",
    "gamma",
    "integral",
    "log",
    "logit",
    "maximum",
    "minimum",
    "phi",
    "pi",
    "roots",
    "sin",
    "sqrt",
    "tan",
]

Real = Expr | int | float | Fraction
_INFINITY = float("inf")
_x = Variable("x")


@dataclass(frozen=True)
class Enclosure:
    """`ball` holds the true value, and all of it rounds to `digits`."""

    digits: str
    ball: arb

    def __str__(self) -> str:
        return self.digits

    def __float__(self) -> float:
        return float(self.ball)


def _enclosure(value: Expr, digits: int) -> Enclosure:
    exact: arb | fmpq = value.value if isinstance(value, Number) else ball(value)
    if (rounded := to_digits(exact, digits)) is None:
        raise Undecided(f"the value lies in {ball(value).str(5)}, which does not decide {digits} digits")
    return Enclosure(str(rounded), ball(value))


def _problem(f: Callable[[Expr], Real], lower: Real, upper: Real) -> tuple[Expr, Expr, Expr]:
    a, b = as_expr(lower), as_expr(upper)
    if compare(a, b) >= 0:
        raise IllPosed("the lower end must be below the upper end")
    return as_expr(f(_x)), a, b


def integral(
    f: Callable[[Expr], Real], lower: Real = -_INFINITY, upper: Real = _INFINITY, digits: int = 15, seconds: float = 60
) -> Enclosure:
    """The integral of f, which is called once, on a symbol. Raises `Divergent` if it is proven infinite."""

    def compute(exact: bool) -> Enclosure:
        expr, a, b = _problem(f, lower, upper)
        return _enclosure(Measure(_x, [], [Piece(as_expr(1), a, b)], Methods(exact)).integral(expr), digits)

    with time_limit(seconds):
        return settle(compute, digits)[0]


def roots(
    f: Callable[[Expr], Real], lower: Real = -_INFINITY, upper: Real = _INFINITY, digits: int = 15, seconds: float = 60
) -> list[Enclosure]:
    """Every zero of f from `lower` to `upper`, ends included, in order. It is proven that there are no others."""

    def compute(_: bool) -> list[Enclosure]:
        expr, a, b = _problem(f, lower, upper)
        found = []
        for segment in segments(expr, _x, a, b):
            runs = [(side, *part[1:]) for side, part in segment.signs(_x)]
            if not all(side for side, _, _ in runs):
                raise IllPosed("the function is zero on a whole interval")
            # A cut that is a ball is a proven zero. An exact one is only a candidate.
            found += [cut for _, cut, _ in runs[1:] if cut.inexact or _vanishes(expr, cut)]
            found += [end for end in segment[1:] if _vanishes(expr, end)]
        return [_enclosure(zero, digits) for zero in in_order(found)]

    with time_limit(seconds):
        return settle(compute, digits)[0]


def _vanishes(expr: Expr, point: Expr) -> bool:
    if isinstance(point, Extreme):
        return False
    value = at(expr, _x, point)
    return bool(ball(value).is_finite()) and not compare(value, as_expr(0))
