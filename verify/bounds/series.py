"""Taylor coefficients in balls. One call to FLINT for each node gives all of them at once."""

from flint import arb, arb_series

from verify.algebra.expr import Apply, Expr, Product, Sum, Variable, exp
from verify.algebra.power_series import logarithm
from verify.algebra.rewrite import derivative, walk
from verify.algebra.values import ball


class Taylor:
    """The first `length` coefficients, in t, of expressions at centre + radius × t."""

    def __init__(self, centre: arb, radius: arb, length: int) -> None:
        self.centre, self.radius, self.length = centre, radius, length
        self._done: dict[Expr, arb_series] = {}

    def __call__(self, expr: Expr) -> arb_series:
        if expr not in self._done:
            self._done[expr] = self._compute(expr)
        return self._done[expr]

    def _constant(self, value: arb) -> arb_series:
        return arb_series([value], prec=self.length)

    def _compute(self, expr: Expr) -> arb_series:
        if not expr.free:
            return self._constant(ball(expr))
        if isinstance(expr, Variable):
            return arb_series([self.centre, self.radius], prec=self.length)
        if isinstance(expr, Sum):
            total = self._constant(arb(expr.constant))
            for term, coefficient in expr.terms.items():
                total += self(term) * arb(coefficient)
            return total
        if isinstance(expr, Product):
            return self._product(expr)
        assert isinstance(expr, Apply)
        if expr.function.series:
            return expr.function.series(*map(self, expr.arguments))
        (x,) = expr.free
        return (self(derivative(expr, x)) * self.radius).integral() + ball(expr, self.centre)

    def _product(self, expr: Product) -> arb_series:
        """Large powers meet as logarithms, where they cancel before they can lose digits."""
        exponent, total = self._constant(arb(0)), self._constant(arb(1))
        for base, power in expr.factors.items():
            if not base.free:
                total *= ball(base) ** power
            elif isinstance(base, Apply) and base.function is exp:
                exponent += self(base.arguments[0])
            elif (series := self(base)) is not None and _multiplies_well(series, power.q == 1 and int(power)):
                total *= _whole_power(series, int(power))
            else:
                negative = series[0] < 0
                exponent += logarithm(-series if negative else series) * arb(power)
                total = -total if negative and power.p % 2 else total
        return total * exponent.exp()


def _multiplies_well(series: arb_series, power: int) -> bool:
    """A small positive power, or one whose base may vanish nearby, which would ruin its logarithm."""
    return power > 0 and (power <= 2 or not abs(series[1]) + 2 * abs(series[2]) < abs(series[0]) * 0.7)


def _whole_power(series: arb_series, power: int) -> arb_series:
    if power == 1:
        return series
    half = _whole_power(series, power // 2)
    return half * half * series if power % 2 else half * half


def has_integrals(expr: Expr) -> bool:
    """Whether it holds a function that is itself an integral, whose series costs little more than one value."""
    return any(isinstance(part, Apply) and not part.function.series for part in walk(expr))


def has_series(expr: Expr) -> bool:
    """The others are integrals with a parameter, functions of a varying shape, and those bounded on polydiscs."""
    return all(_has_series(part) for part in walk(expr) if isinstance(part, Apply))


def _has_series(applied: Apply) -> bool:
    function = applied.function
    by_derivative = function.derivative and not (function.bounds or function.polydisc or function.spelt)
    return bool(function.series or by_derivative) and not any(each.free for each in applied.arguments[:-1])
