"""Exact moments by integration by parts, for a density w whose score is a rational function N/D.

The derivative of x^j D w is (j x^(j-1) D + x^j (D' + N)) w. So the integral of any polynomial times w reduces to
values at the ends and a few low moments. Those are computed once as balls, and then cancel as symbols.
"""

from flint import fmpq

from verify.algebra.expr import ZERO, Expr, Extreme, Variable, add, cite, factors_of, multiply, no_complements, terms_of
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import coefficients, derivative, score
from verify.analysis.limits import limit
from verify.analysis.quadrature import integrate
from verify.analysis.segments import Segment
from verify.errors import Divergent, Undecided, Unsupported
from verify.probability.distribution import Piece
from verify.proof import Theorem, by

_HIGHEST_DEGREE = 4  # of D


class Recurrence:
    def __init__(self, x: Variable) -> None:
        self.x = x
        self._low: dict[Segment, Expr] = {}

    def integral(self, parts: list[Segment], piece: Piece) -> Expr | None:
        """The integral of a piecewise polynomial against a piece, which the caller has shown to converge."""
        try:
            values = [self._polynomial(part, piece) for part in parts]
        except (Divergent, Undecided, Unsupported):
            return None
        if not all(values):
            return None
        return cite(add(value for value in values if value), by(Theorem.BY_PARTS))

    def _polynomial(self, part: Segment, piece: Piece) -> Expr | None:
        x, (polynomial, lower, upper) = self.x, part
        if (powers := coefficients(polynomial, x)) is None:
            return None
        primitive = ZERO
        if equation := _score_equation(piece.density, x):
            numerator, denominator = equation
            for j in range(max(powers) + 1, -1, -1):
                rate = coefficients(derivative(x**j * denominator, x) + x**j * numerator, x) or {}
                degree = max((k for k, c in rate.items() if not is_zero(c)), default=None)
                if degree in powers:
                    weight = powers[degree] / rate[degree]
                    primitive += weight * x**j
                    powers = {k: powers.get(k, ZERO) - weight * rate.get(k, ZERO) for k in {*powers, *rate} - {degree}}
                    powers = {k: c for k, c in powers.items() if not is_zero(c)}
            primitive *= denominator * piece.density
        first, last = (limit(primitive, x, lower, upper, side) for side in (-1, 1))
        if isinstance(first, Extreme) or isinstance(last, Extreme):
            return None
        return last - first + add(c * self._moment(k, piece, lower, upper) for k, c in powers.items())

    def _moment(self, order: int, piece: Piece, lower: Expr, upper: Expr) -> Expr:
        if order == 0 and piece.mass and (lower, upper) == (piece.lower, piece.upper):
            return piece.mass
        segment = Segment(self.x**order * piece.density, lower, upper)
        if segment not in self._low:
            self._low[segment] = integrate([segment], self.x)
        return self._low[segment]


def _score_equation(density: Expr, x: Variable) -> tuple[Expr, Expr] | None:
    """The polynomials N and D."""
    with no_complements():
        terms = terms_of(score(density, x))
        poles: dict[Expr, fmpq] = {}
        for term, _ in terms:
            for base, power in factors_of(term):
                if base.free and power < 0:
                    poles[base] = max(poles.get(base, -power), -power)
        denominator = multiply(poles.items())
        numerator = add(term * denominator * c for term, c in terms)
    below = coefficients(denominator, x)
    if below is None or max(below) > _HIGHEST_DEGREE or coefficients(numerator, x) is None:
        return None
    return numerator, denominator
