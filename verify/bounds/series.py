"""Taylor coefficients in balls. One call to FLINT for each node gives all of them at once."""

from collections.abc import Callable

from flint import arb, arb_series

from verify.algebra.expr import (
    Apply,
    Expr,
    Function,
    Phi,
    Phi_inv,
    Product,
    Sum,
    Variable,
    atan,
    exp,
    expm1,
    hazard,
    log,
)
from verify.algebra.functions import asin, cos, lambertw, lambertw_lower, log_gamma, polygamma, sin
from verify.algebra.rewrite import derivative, walk
from verify.algebra.steps import gamma_step, log1p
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
        if expr.function in _RULES:
            return _RULES[expr.function](*map(self, expr.arguments))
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
                exponent += _log(-series if negative else series) * arb(power)
                total = -total if negative and power.p % 2 else total
        return total * exponent.exp()


def _multiplies_well(series: arb_series, power: int) -> bool:
    """A small positive power, or one whose base may vanish nearby, which would ruin its logarithm."""
    return power > 0 and (power <= 2 or not abs(series[1]) + 2 * abs(series[2]) < abs(series[0]) * 0.7)


def _log(series: arb_series) -> arb_series:
    """The error bound on a logarithm grows with the series' own slope, so the slope is taken out first."""
    rate = (series[1] / series[0]).mid()
    if not abs(rate) > 0.5:
        return series.log()
    line = arb_series([0, rate], prec=series.prec)
    return (series * (-line).exp()).log() + line


def _whole_power(series: arb_series, power: int) -> arb_series:
    if power == 1:
        return series
    half = _whole_power(series, power // 2)
    return half * half * series if power % 2 else half * half


def _atan(z: arb_series) -> arb_series:
    """A large argument is turned over, as 1 + z² would be a badly conditioned divisor."""
    if not abs(z[0]) > 2:
        return z.atan()
    side = 1 if z[0] > 0 else -1
    return (arb.pi() / 2 - (-_log(z * side)).exp().atan()) * side


def _normal_cdf(z: arb_series) -> arb_series:
    return ((z * z / -2).exp() * z.derivative()).integral() / (2 * arb.pi()).sqrt() + Phi.ball(z[0])


def _normal_quantile(p: arb_series) -> arb_series:
    z = Phi_inv.ball(p[0])
    forward = _normal_cdf(arb_series([z, 1], prec=p.prec))
    return _about_zero(forward).reversion()(_about_zero(p)) + z


def _polygamma(order: arb_series, z: arb_series) -> arb_series:
    count = int(order[0].fmpz()) + 1
    series = arb_series([z[0], 1], prec=z.prec + count).lgamma()
    for _ in range(count):
        series = series.derivative()
    return series(_about_zero(z))


def _about_zero(series: arb_series) -> arb_series:
    return arb_series([0, *series.coeffs()[1:]], prec=series.prec)


_RULES: dict[Function, Callable[..., arb_series]] = {
    exp: arb_series.exp,
    expm1: lambda z: _about_zero(z.exp()) + z[0].expm1(),
    log: _log,
    log1p: lambda z: _about_zero(_log(z + 1)) + z[0].log1p(),
    gamma_step: lambda n, c, z: (z + c).lgamma() - z.lgamma() if n[0] < 0 else _polygamma(n, z + c) - _polygamma(n, z),
    Phi: _normal_cdf,
    hazard: lambda z: (z * z / -2 - _log(_normal_cdf(z))).exp() / (2 * arb.pi()).sqrt(),
    Phi_inv: _normal_quantile,
    atan: _atan,
    asin: arb_series.asin,
    sin: arb_series.sin,
    cos: arb_series.cos,
    log_gamma: arb_series.lgamma,
    polygamma: _polygamma,
    lambertw: arb_series.lambertw,
    lambertw_lower: lambda z: z.lambertw(-1),
}


def has_integrals(expr: Expr) -> bool:
    """Whether it holds a function that is itself an integral, whose series costs little more than one value."""
    return any(isinstance(part, Apply) and part.function not in _RULES for part in walk(expr))


def has_series(expr: Expr) -> bool:
    """The others are integrals with a parameter, and incomplete functions whose shape varies."""
    return all(
        part.function.derivative and not (part.function.bounds or any(a.free for a in part.arguments[:-1]))
        for part in walk(expr)
        if isinstance(part, Apply)
    )
