"""Bounds on a complex disc about a real point, which also prove that a function is analytic there.

With the disc scaled to |t| ≤ 1, a `Disc` says that f is analytic and that

    |f(t) - value - slope × t| ≤ error × |t|².

Slopes cancel exactly, so the bound stays tight at the peak of p^437 (1 - p)^543, where
intervals are useless. No complex number is ever formed, so no branch cut can be crossed unseen.

For two variables, t is a point of the unit ball of C², and the slope is a pair of reals. The pair is kept as the two
parts of an `acb`, whose modulus is its length. Every rule holds as it stands, along each complex line through 0.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import cast

from flint import acb, arb, ctx, fmpq

from verify.algebra.expr import (
    Apply,
    Expr,
    Function,
    Phi,
    Phi_inv,
    Product,
    Sum,
    Variable,
    exp,
    expm1,
    factors_of,
    hazard,
    log,
)
from verify.algebra.functions import cos, lambertw, lambertw_lower, log_gamma, polygamma, sin
from verify.algebra.rewrite import derivative, walk
from verify.algebra.shapes import InShapes
from verify.algebra.steps import gamma_step, with_steps
from verify.algebra.values import ball

_0, _1 = arb(0), arb(1)


class TooWide(Exception):
    """The disc may reach a singularity."""


class Disc:
    __slots__ = ("error", "slope", "value")

    def __init__(self, value: arb, slope: arb = _0, error: arb = _0) -> None:
        self.value, self.slope, self.error = value, slope, error

    @property
    def reach(self) -> arb:
        """A bound on |f(t) - f(0)|."""
        return (abs(self.slope) + self.error).upper()

    def __add__(self, other: Disc) -> Disc:
        return Disc(self.value + other.value, self.slope + other.slope, self.error + other.error)

    def __mul__(self, other: Disc) -> Disc:
        error = abs(self.value) * other.error + abs(other.value) * self.error + self.reach * other.reach
        return Disc(self.value * other.value, self.value * other.slope + self.slope * other.value, error)

    def times(self, factor: arb | fmpq) -> Disc:
        return Disc(self.value * factor, self.slope * factor, abs(self.error * factor))

    def through(self, value: arb, slope: arb, remainder: arb) -> Disc:
        """g(f), given g and g' at f(0), and a bound on g's Taylor remainder within `reach` of it.

        By Schwarz's lemma that remainder shrinks like |t|².
        """
        if not (remainder.is_finite() and value.is_finite()):
            raise TooWide
        return Disc(value, slope * self.slope, abs(slope) * self.error + abs(remainder))

    def exp(self) -> Disc:
        value, reach = self.value.exp(), self.reach
        growth = reach * reach * reach.exp() / 2 if reach < fmpq(1, 4) else reach.exp() - 1 - reach
        return self.through(value, value, value * growth)

    def relative_reach(self) -> arb:
        """Below 1, so that f has no zero on the disc."""
        ratio = (self.reach / abs(self.value)).upper()
        if not ratio < 1:
            raise TooWide
        return ratio

    def log_abs(self) -> Disc:
        """log |f(0)| + log(f / f(0))."""
        ratio = self.relative_reach()
        remainder = ratio * ratio / (2 * (1 - ratio)) if ratio < fmpq(1, 4) else -(1 - ratio).log() - ratio
        return self.through(abs(self.value).log(), 1 / self.value, remainder)

    def power(self, n: int) -> Disc:
        if n == 1:
            return self
        half = self.power(n // 2)
        return half * half * self if n % 2 else half * half


def second_variable(centre: arb, radius: arb) -> Disc:
    """Its slope lies along the second axis. Slopes are only added, scaled and measured, which an `acb` does alike."""
    return Disc(centre, cast("arb", acb(0, radius)))


def bounded_by(height: arb) -> Disc:
    """All that is known of an analytic f from |f| ≤ height: Cauchy bounds its slope, and Schwarz the rest."""
    return Disc(arb(0, height), arb(0, height), 3 * height)


_FLAT, _UNIT = Disc(_0), Disc(_1)
Scaled = tuple[Disc, Disc]  # (a, b) stands for exp(a) × b, which keeps a factor that varies by orders of magnitude


def _flatten(scaled: Scaled) -> Disc:
    exponent, mantissa = scaled
    return mantissa if exponent is _FLAT else exponent.exp() if mantissa is _UNIT else exponent.exp() * mantissa


class OnDisc:
    """Evaluates expressions on the disc of the given centre and radius. The `others` variables have their own."""

    def __init__(self, centre: arb, radius: arb, others: Mapping[Variable, Disc] | None = None) -> None:
        self.variable, self._others = Disc(centre, radius), others or {}
        self._plain: dict[Expr, Disc] = {}
        self._scaled: dict[Expr, Scaled] = {}
        self._logs: dict[tuple[Expr, bool], Disc] = {}

    def plain(self, expr: Expr) -> Disc:
        if not expr.free:
            return Disc(ball(expr))
        if isinstance(expr, Variable):
            return self._others.get(expr, self.variable)
        if expr not in self._plain:
            self._plain[expr] = self._compute_plain(expr)
        return self._plain[expr]

    def scaled(self, expr: Expr) -> Scaled:
        if not expr.free or isinstance(expr, Variable):
            return _FLAT, self.plain(expr)
        if expr not in self._scaled:
            self._scaled[expr] = self._compute_scaled(expr)
        return self._scaled[expr]

    def envelope(self, expr: Expr) -> Disc:
        """An e for which log |f(t)| ≤ e.value + Re(e.slope × t) + e.error × |t|². Here f may have zeros."""
        total = _FLAT
        for base, power in factors_of(expr):
            if (key := (base, power > 0 and power.q == 1)) not in self._logs:
                exponent, mantissa = self.scaled(base)
                self._logs[key] = exponent if mantissa is _UNIT else exponent + _log_modulus(mantissa, key[1])
            total += self._logs[key] if power == 1 else self._logs[key].times(power)
        if not (total.value + total.reach).is_finite():
            raise TooWide
        return total

    def _compute_plain(self, expr: Expr) -> Disc:
        if isinstance(expr, Sum):
            total = Disc(arb(expr.constant))
            for term, coefficient in expr.terms.items():
                total += self.plain(term).times(coefficient)
            return total
        if isinstance(expr, Product) and all(p.q == 1 and 0 < p <= 4 for p in expr.factors.values()):
            total, *others = [self.plain(base).power(int(power)) for base, power in expr.factors.items()]
            for other in others:
                total *= other
            return total
        return _flatten(self.scaled(expr))

    def _compute_scaled(self, expr: Expr) -> Scaled:
        if isinstance(expr, Sum):
            return self._sum(expr)
        if isinstance(expr, Product):
            return self._product(expr)
        if not isinstance(expr, Apply):
            raise TooWide  # a kink is analytic on no disc that is known here
        function, argument = expr.function, expr.arguments[-1]
        if function is exp:
            return self.plain(argument), _UNIT
        if function is log:
            exponent, mantissa = self.scaled(argument)
            if not mantissa.value > 0:
                raise TooWide
            return _FLAT, exponent + mantissa.log_abs()
        if function is expm1:
            return self._expm1(argument)
        if function is log_gamma and self.plain(argument).value < 0.5:  # set its singular part apart
            return _FLAT, self.plain(log_gamma(argument + 1) - log(argument))
        if function.bounds:
            return _FLAT, function.bounds.disc(self.plain(argument))
        if function.shapes and any(shape.free for shape in expr.arguments[:-1]):
            return _FLAT, self._in_shapes(expr, function.shapes)
        if function in _RULES:
            return _RULES[function](*map(self.plain, expr.arguments))
        return _FLAT, self._antiderivative(expr)

    def _sum(self, expr: Sum) -> Scaled:
        """Factor out the largest term, so that 1 + exp(t) is known to have no zero far from t = 0."""
        parts = [(_FLAT, Disc(arb(expr.constant)))] if expr.constant else []
        for term, coefficient in expr.terms.items():
            exponent, mantissa = self.scaled(term)
            parts.append((exponent, mantissa.times(coefficient)))
        if all(exponent is _FLAT for exponent, _ in parts):
            return _FLAT, self.plain(expr)
        common = max(parts, key=lambda part: (part[0].value + (abs(part[1].value) + part[1].reach).log()).mid())[0]
        total = _FLAT
        for exponent, mantissa in parts:
            total += mantissa if exponent is common else (exponent + common.times(-_1)).exp() * mantissa
        return common, total

    def _product(self, expr: Product) -> Scaled:
        exponent, mantissa = _FLAT, _UNIT
        for base, power in expr.factors.items():
            a, b = self.scaled(base)
            if a is not _FLAT:
                exponent += a.times(power)
            if b is _UNIT:
                continue
            if power.q == 1 and power > 0 and (power <= 2 or not b.reach < abs(b.value)):
                mantissa *= b.power(int(power))
                continue
            exponent += b.log_abs().times(power)
            if b.value < 0 and power.q != 1:
                raise TooWide
            if b.value < 0 and power.p % 2:
                mantissa = mantissa.times(-_1)
        return exponent, mantissa

    def _expm1(self, argument: Expr) -> Scaled:
        z = self.plain(argument)
        if z.value > 1:
            return z, _UNIT + z.times(-_1).exp().times(-_1)
        if not abs(z.value) + z.reach < 1:
            return _FLAT, z.exp() + Disc(-_1)
        # z × q(z), where q(z) = ∫ exp(sz) ds over [0, 1] has |q''| ≤ e/3 and |q'(z) - 1/2| ≤ |z| in the unit disc.
        c = z.value
        if abs(c) > 2.0**-20:
            value, slope = c.expm1() / c, (c * c.exp() - c.expm1()) / (c * c)
        else:
            value, slope = arb(1 + c / 2, (c * c).upper()), arb(0.5, abs(c).upper())
        exponent, mantissa = self.scaled(argument)
        return exponent, mantissa * z.through(value, slope, z.reach**2 / 2)

    def _in_shapes(self, expr: Apply, marks: InShapes) -> Disc:
        """f(a, z) is f(a, z₀), which Cauchy's estimate bounds, plus z - z₀ times a mean of its derivative in z."""
        *shapes, z = map(self.plain, expr.arguments)
        centre = [*(shape.value for shape in shapes), z.value]
        total = Disc(expr.function.ball(*centre), error=_remainder_in_shapes(marks, shapes, z.value))
        for index, shape in enumerate(shapes):
            if expr.arguments[index].free:
                total += shape.through(_0, marks.partial(index).ball(*centre), _0)
        if expr.arguments[-1].free:
            names = [Variable(str(i)) if each.free else each for i, each in enumerate(expr.arguments)]
            between = Disc(z.value, z.slope * arb(0.5, 0.5), z.error)
            discs = {n: disc for n, disc in zip(names, (*shapes, between), strict=True) if isinstance(n, Variable)}
            rate = OnDisc(_0, _0, discs).plain(with_steps(marks.incomplete.rate(marks.orders, *names)))
            total += Disc(_0, z.slope, z.error) * rate
        if not (total.value + total.reach).is_finite():
            raise TooWide
        return total

    def _antiderivative(self, expr: Apply) -> Disc:
        """Any function whose derivative is an expression: integrate that expression's bound."""
        self.scaled(expr.arguments[-1])  # a pole of the argument may cancel in the derivative, as in atan(tan x)
        slope = error = _0
        discs = {x: self.plain(x) for x in expr.free}
        for x, line in discs.items():
            if all(each.error.is_zero() for each in discs.values()):
                rate = self.plain(derivative(expr, x))
                slope += rate.value * line.slope
                error += (abs(rate.slope) / 2 + rate.error / 3) * abs(line.slope)
            else:  # the change in x, times a mean of the derivative along the chord to it
                chords = {y: Disc(each.value, each.slope * arb(0.5, 0.5), each.error) for y, each in discs.items()}
                change = Disc(_0, line.slope, line.error) * OnDisc(_0, _0, chords).plain(derivative(expr, x))
                slope, error = slope + change.slope, error + change.error
        if len(expr.free) == 1:
            value = ball(expr, line.value)
        else:
            value = expr.function.ball(*(self.plain(argument).value for argument in expr.arguments))
        if not value.is_finite():
            raise TooWide
        return Disc(value, slope, error)


def _log_modulus(f: Disc, may_vanish: bool) -> Disc:
    size, reach = abs(f.value), f.reach
    if not may_vanish or 2 * reach < size:
        return f.log_abs()
    if reach < 2 * size:  # log |1 + w| ≤ Re w + |w|²/2, for every complex w
        return f.through(size.log(), 1 / f.value, (reach / size) ** 2 / 2)
    return Disc((size + reach).upper().log())


def _remainder_in_shapes(marks: InShapes, shapes: list[Disc], z: arb) -> arb:
    """If |f| ≤ M on a polydisc k times as wide, its terms past the linear ones add up to at most M/(k (k - 1))."""
    centres, reaches = [shape.value for shape in shapes], [shape.reach for shape in shapes]
    moving = [bool(order or reach > 0) for order, reach in zip(marks.orders, reaches, strict=True)]
    radii = marks.incomplete.radii(centres, z, moving)
    natural = min(
        ((radius / reach).lower() for radius, reach in zip(radii, reaches, strict=True) if reach > 0), default=_1
    )
    best = arb.pos_inf()
    for k in (natural,) if natural > 8 else (arb(1.5), arb(3), arb(8)):
        height = marks.incomplete.derivative_height(marks.orders, centres, [k * reach for reach in reaches], radii, z)
        if not (remainder := (height / (k * (k - 1))).upper()) < best:
            break
        best = remainder
    return best


def _mills(z: Disc) -> Disc:
    """Φ(z)/φ(z) = ∫ exp(zs - s²/2) ds over s > 0, so each derivative is largest at the disc's right end."""
    value, end = 1 / hazard.ball(z.value), (z.value + z.reach).upper()
    bend = 2 / (-end) ** 3 if end < -2 else (1 + end * end) / hazard.ball(end) + end
    slope = (1 / z.value**2).union(1 / z.value**2 - 3 / z.value**4) if z.value < -1000 else 1 + z.value * value
    return z.through(value, slope, bend * z.reach**2 / 2)


def _log_phi(z: Disc) -> Disc:
    return (z * z).times(fmpq(-1, 2)) + Disc(-(2 * arb.pi()).log() / 2)


def _normal_cdf(z: Disc) -> Scaled:
    if z.value.mid() < 0:
        return _log_phi(z), _mills(z)
    return _FLAT, _UNIT + (_log_phi(z).exp() * _mills(z.times(-_1))).times(-_1)


def _hazard(z: Disc) -> Scaled:
    if z.value.mid() < 0:
        return _mills(z).log_abs().times(-_1), _UNIT
    return _log_phi(z) + _normal_cdf(z)[1].log_abs().times(-_1), _UNIT


def _gamma_family(order: int, z: Disc) -> Scaled:
    """log Γ is order -1. For n ≥ 1, ψ_n(z) is a multiple of Σ (z + k)^(-n-1), so |ψ_n(z)| ≤ |ψ_n(Re z)|."""
    end = (z.value - z.reach).lower()
    value = z.value.lgamma() if order < 0 else polygamma.ball(arb(order), z.value)
    bend = polygamma.ball(arb(order + 2), end)
    return _FLAT, z.through(value, polygamma.ball(arb(order + 1), z.value), bend * z.reach**2 / 2)


def _gamma_step(order: Disc, c: Disc, z: Disc) -> Scaled:
    """Its second derivative is an integral of some ψ_n with n ≥ 2, so it too is largest at the disc's left end."""
    value, slope = (gamma_step.ball(order.value + k, c.value, z.value) for k in (0, 1))
    bend = gamma_step.ball(order.value + 2, c.value, (z.value - z.reach).lower())
    return _FLAT, z.through(value, slope, bend * z.reach**2 / 2)


def _wave(value: arb, slope: arb, z: Disc) -> Scaled:
    return _FLAT, z.through(value, slope, z.reach.cosh() * z.reach**2 / 2)


def _normal_quantile(p: Disc) -> Scaled:
    """By Rouché's theorem, Φ is one to one from a disc about z onto a set that holds p's disc."""
    z = Phi_inv.ball(p.value)
    return _FLAT, inverse_on_disc(p, z, lambda radius: _flatten(_normal_cdf(Disc(z, radius))))


def _lambert(function: Function, z: Disc) -> Scaled:
    w = function.ball(z.value)
    return _FLAT, inverse_on_disc(z, w, lambda radius: Disc(w, radius) * Disc(w, radius).exp())


def inverse_on_disc(f: Disc, start: arb, forward: Callable[[arb], Disc]) -> Disc:
    """g⁻¹(f), where g(start) = f(0) and `forward` bounds g on a disc about `start`.

    If |slope| - error exceeds f's reach, g takes each value of f once in that disc (Rouché).
    """
    probe = (f.reach.min(abs(start)).min(_1).max(arb(2) ** -ctx.prec) / (1 << 40)).mid()
    rate = forward(probe).slope / probe
    radius = (2 * f.reach / abs(rate)).upper()
    image = forward(radius)
    if not abs(image.slope) - image.error > f.reach:
        raise TooWide
    return f.through(start, 1 / rate, image.error / abs(rate))


_RULES: dict[Function, Callable[..., Scaled]] = {
    Phi: _normal_cdf,
    hazard: _hazard,
    gamma_step: _gamma_step,
    Phi_inv: _normal_quantile,
    log_gamma: lambda z: _gamma_family(-1, z),
    polygamma: lambda n, z: _gamma_family(int(n.value.fmpz()), z),
    sin: lambda z: _wave(z.value.sin(), z.value.cos(), z),
    cos: lambda z: _wave(z.value.cos(), -z.value.sin(), z),
    lambertw: lambda z: _lambert(lambertw, z),
    lambertw_lower: lambda z: _lambert(lambertw_lower, z),
}


def has_bounds(expr: Expr) -> bool:
    """Whether every function in `expr` can be bounded on a disc."""
    return all(
        part.function.derivative and (part.function.shapes or not any(each.free for each in part.arguments[:-1]))
        for part in walk(expr)
        if isinstance(part, Apply)
    )
