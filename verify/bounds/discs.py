"""Expressions on a complex disc about a real point. `algebra.disc` has the theorem, and each function its own rule."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from flint import arb, fmpq

from verify.algebra.disc import FLAT, UNIT, Disc, Scaled, TooWide, bounded_by, flatten, inverse_on_disc, second_variable
from verify.algebra.expr import (
    Apply,
    Expr,
    Product,
    Sum,
    Variable,
    argument_of,
    combine,
    exp,
    expm1,
    factors_of,
    log,
    terms_of,
)
from verify.algebra.functions import log_gamma
from verify.algebra.gammas import log_gamma_sum
from verify.algebra.rewrite import derivative, walk
from verify.algebra.shapes import InShapes
from verify.algebra.steps import with_steps
from verify.algebra.values import ball

__all__ = ["Disc", "OnDisc", "TooWide", "bounded_by", "has_bounds", "inverse_on_disc", "second_variable"]

_0, _1 = arb(0), arb(1)
_FAR_OUT = 2  # times their shifts, from where gamma functions are bounded better together than apart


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
            return FLAT, self.plain(expr)
        if expr not in self._scaled:
            self._scaled[expr] = self._compute_scaled(expr)
        return self._scaled[expr]

    def envelope(self, expr: Expr) -> Disc:
        """An e for which log |f(t)| ≤ e.value + Re(e.slope × t) + e.error × |t|². Here f may have zeros."""
        total = FLAT
        for base, power in factors_of(expr):
            if (key := (base, power > 0 and power.q == 1)) not in self._logs:
                exponent, mantissa = self.scaled(base)
                self._logs[key] = exponent if mantissa is UNIT else exponent + _log_modulus(mantissa, key[1])
            total += self._logs[key] if power == 1 else self._logs[key].times(power)
        if not (total.value + total.reach).is_finite():
            raise TooWide
        return total

    def _compute_plain(self, expr: Expr) -> Disc:
        if isinstance(expr, Sum):
            total, terms = Disc(arb(expr.constant)), expr.terms
            for z, shifts, members in _gamma_ratios(expr):
                if (disc := self.plain(z)).value - disc.reach > _FAR_OUT * max(abs(ball(d)).upper() for d, _ in shifts):
                    total += log_gamma_sum(disc, [(ball(d), c) for d, c in shifts])
                    terms = {term: c for term, c in terms.items() if term not in members}
            for term, coefficient in terms.items():
                total += self.plain(term).times(coefficient)
            return total
        if isinstance(expr, Product) and all(p.q == 1 and 0 < p <= 4 for p in expr.factors.values()):
            total, *others = [self.plain(base).power(int(power)) for base, power in expr.factors.items()]
            for other in others:
                total *= other
            return total
        return flatten(self.scaled(expr))

    def _compute_scaled(self, expr: Expr) -> Scaled:
        if isinstance(expr, Sum):
            return self._sum(expr)
        if isinstance(expr, Product):
            return self._product(expr)
        if not isinstance(expr, Apply):
            raise TooWide  # a kink is analytic on no disc that is known here
        function, argument = expr.function, expr.arguments[-1]
        if function is exp:
            return self.plain(argument), UNIT
        if function is log:
            exponent, mantissa = self.scaled(argument)
            if not mantissa.value > 0:
                raise TooWide
            return FLAT, exponent + mantissa.log_abs()
        if function is expm1:
            return self._expm1(argument)
        if function is log_gamma and self.plain(argument).value < 0.5:  # set its singular part apart
            return FLAT, self.plain(log_gamma(argument + 1) - log(argument))
        if function.bounds:
            return FLAT, function.bounds.disc(self.plain(argument))
        if function.shapes and any(shape.free for shape in expr.arguments[:-1]):
            return FLAT, self._in_shapes(expr, function.shapes)
        if function.transform:
            last = log(argument) if function.transform.is_power_series else argument
            return function.transform.disc(*map(self.plain, (*expr.arguments[:-1], last)))
        if function.spelt and not function.series:
            return self.scaled(function.spelt(*expr.arguments))
        if function.disc:
            return function.disc(*map(self.plain, expr.arguments))
        if function.polydisc:
            return FLAT, function.polydisc.disc(*map(self.plain, expr.arguments))
        if not function.derivative:
            raise TooWide
        return FLAT, self._antiderivative(expr)

    def _sum(self, expr: Sum) -> Scaled:
        """Factor out the largest term, so that 1 + exp(t) is known to have no zero far from t = 0."""
        parts = [(FLAT, Disc(arb(expr.constant)))] if expr.constant else []
        for term, coefficient in expr.terms.items():
            exponent, mantissa = self.scaled(term)
            parts.append((exponent, mantissa.times(coefficient)))
        if all(exponent is FLAT for exponent, _ in parts):
            return FLAT, self.plain(expr)
        common = max(parts, key=lambda part: (part[0].value + (abs(part[1].value) + part[1].reach).log()).mid())[0]
        total = FLAT
        for exponent, mantissa in parts:
            total += mantissa if exponent is common else (exponent + common.times(-_1)).exp() * mantissa
        return common, total

    def _product(self, expr: Product) -> Scaled:
        exponent, mantissa = FLAT, UNIT
        for base, power in expr.factors.items():
            a, b = self.scaled(base)
            if a is not FLAT:
                exponent += a.times(power)
            if b is UNIT:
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
            return z, UNIT + z.times(-_1).exp().times(-_1)
        if not abs(z.value) + z.reach < 1:
            return FLAT, z.exp() + Disc(-_1)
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


def _gamma_ratios(expr: Sum) -> Iterator[tuple[Expr, list[tuple[Expr, fmpq]], list[Expr]]]:
    """Each z for which the sum has terms c log Γ(z + d) of both signs; their (d, c); and those terms."""
    alike: dict[Expr, list[tuple[Expr, Expr, fmpq]]] = {}
    for term, c in expr.terms.items():
        if term.free and (argument := argument_of(log_gamma, term)):
            z = combine(pair for pair in terms_of(argument) if pair[0].free)
            alike.setdefault(z, []).append((term, argument - z, c))
    for z, found in alike.items():
        if len({c > 0 for *_, c in found}) > 1:
            yield z, [(d, c) for _, d, c in found], [term for term, *_ in found]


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


def has_bounds(expr: Expr) -> bool:
    """Whether every function in `expr` can be bounded on a disc."""
    return all(
        part.function.derivative
        and (part.function.parameters_may_vary or not any(each.free for each in part.arguments[:-1]))
        for part in walk(expr)
        if isinstance(part, Apply)
    )
