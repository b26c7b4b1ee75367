"""The verifier for a user's own integrals and roots."""

from collections.abc import Callable
from dataclasses import dataclass

from flint import arb, fmpq

from verify.algebra.expr import ONE, ZERO, Expr, Extreme, Number, Variable
from verify.algebra.values import at, ball, compare, in_order, sign
from verify.analysis.charts import anchor
from verify.analysis.segments import segments
from verify.attempts import settle
from verify.errors import IllPosed, Undecided
from verify.precision import time_limit
from verify.probability.definition import Partial
from verify.probability.distribution import Atom, Distribution, Piece
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.support import Support
from verify.problem.densities import require_defined_on
from verify.problem.symbolic import Operand, Symbolic, written
from verify.proof import Proof, require_support
from verify.rounding import to_digits

_INFINITY = float("inf")
_x = Variable("x")


@dataclass(frozen=True)
class Enclosure:
    """`ball` holds the true value, by the theorems in `proof`, and all of it rounds to `digits`."""

    digits: str
    ball: arb
    proof: Proof

    def __str__(self) -> str:
        return self.digits

    def __float__(self) -> float:
        return float(self.ball)


def _enclosure(value: Expr, digits: int) -> Enclosure:
    exact: arb | fmpq = value.value if isinstance(value, Number) else ball(value)
    if (rounded := to_digits(exact, digits)) is None:
        raise Undecided(f"the value lies in {ball(value).str(5)}, which does not decide {digits} digits")
    return Enclosure(str(rounded), ball(value), require_support(value.proof))


def _problem(
    f: Callable[[Symbolic], Operand], lower: Operand, upper: Operand, points_matter: bool
) -> tuple[Partial, Expr, Expr]:
    """Single points are nothing to an integral. For roots they matter, so x is then given an atom."""
    a, b = written(lower).partial.expr, written(upper).partial.expr
    if compare(a, b) >= 0:
        raise IllPosed("the lower end must be below the upper end")
    support = Support()
    atoms = (Atom(anchor(a, b), ONE),) if points_matter else ()
    support.declare(Distribution(_x, atoms, (Piece(ONE, a, b),)))
    function = written(f(Symbolic(Partial(_x), support))).partial
    require_defined_on(function, _x, a, b)
    return function, a, b


def integral(
    f: Callable[[Symbolic], Operand],
    lower: Operand = -_INFINITY,
    upper: Operand = _INFINITY,
    digits: int = 15,
    seconds: float = 60,
) -> Enclosure:
    """The integral of f, which is called once, on a symbol. Raises `Divergent` if it is proven infinite."""

    def compute(exact: bool) -> Enclosure:
        function, a, b = _problem(f, lower, upper, points_matter=False)
        return _enclosure(Measure(_x, [], [Piece(ONE, a, b)], Methods(exact)).integral(function.expr), digits)

    with time_limit(seconds):
        return settle(compute, digits)[0]


def roots(
    f: Callable[[Symbolic], Operand],
    lower: Operand = -_INFINITY,
    upper: Operand = _INFINITY,
    digits: int = 15,
    seconds: float = 60,
) -> list[Enclosure]:
    """Every zero of f from `lower` to `upper`, ends included, in order. It is proven that there are no others."""

    def compute(_: bool) -> list[Enclosure]:
        function, a, b = _problem(f, lower, upper, points_matter=True)
        found = []
        for segment in segments(function.expr, _x, a, b):
            runs = [(side, *part[1:]) for side, part in segment.signs(_x)]
            if not all(side for side, _, _ in runs):
                raise IllPosed("the function is zero on a whole interval")
            # A cut that is a ball is a proven zero. An exact one is only a candidate.
            found += [
                cut
                for _, cut, _ in runs[1:]
                if _is_defined(function, cut) and (cut.inexact or _vanishes(function, cut))
            ]
            found += [end for end in segment[1:] if _is_defined(function, end) and _vanishes(function, end)]
        return [_enclosure(zero, digits) for zero in in_order(found)]

    with time_limit(seconds):
        return settle(compute, digits)[0]


def _is_defined(function: Partial, point: Expr) -> bool:
    return not isinstance(point, Extreme) and not any(sign(at(gap.where, _x, point)) for gap in function.gaps)


def _vanishes(function: Partial, point: Expr) -> bool:
    value = at(function.expr, _x, point)
    return bool(ball(value).is_finite()) and not compare(value, ZERO)
