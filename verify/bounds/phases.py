"""A real majorant of g(t, p) for every real t beyond a start and every complex p in a disc, where g is analytic in p.

Each part of g is written amplitude(t) × exp(i angle). The amplitude is a real expression, which `Tail` can bound. Its
balls, and the angle, may stand for another number at each (t, p): `Tail` reads them only as intervals. Where the
amplitude has a sign the angle is continuous in p and zero for real p, so it gives the branch of a logarithm or a root.
"""

from typing import NamedTuple

from flint import acb, arb, fmpq

from verify.algebra.expr import (
    HALF,
    ONE,
    Apply,
    Ball,
    Expr,
    Product,
    Sum,
    Variable,
    add,
    combine,
    exp,
    expm1,
    log,
    multiply,
    no_complements,
    terms_of,
)
from verify.algebra.functions import cos, log_gamma, pi, sin
from verify.algebra.sigmoids import Phi
from verify.algebra.transforms import Transform
from verify.bounds.discs import OnDisc, TooWide
from verify.bounds.tails import Tail
from verify.proof import CHOSEN

_REAL, _ANY = arb(0), arb(0, arb.pos_inf())
_Z = Variable("z")


class _Polar(NamedTuple):
    amplitude: Expr
    angle: arb = _REAL

    @property
    def real(self) -> Expr:
        return self.amplitude if self.angle.is_zero() else self.amplitude * _some(self.angle.cos())

    @property
    def imaginary(self) -> Expr:
        return self.amplitude * _some(self.angle.sin())


def majorant(g: Expr, p: Variable, disc: OnDisc, start: arb) -> Expr:
    """An expression in t whose magnitude is at least |g|. Raises `TooWide` unless g is proven analytic in p."""
    return _Phases(p, disc, start).polar(g).amplitude


def _some(value: arb) -> Expr:
    return Ball(value, CHOSEN)


def _at_most(size: Expr) -> _Polar:
    return _Polar(size * _some(arb(0, 1)), _ANY)


def _on_disc(expr: Expr, disc: OnDisc) -> _Polar:
    exponent, mantissa = disc.scaled(expr)
    size = (exponent.value - exponent.reach).exp().union((exponent.value + exponent.reach).exp())
    if not (ratio := (mantissa.reach / abs(mantissa.value)).upper()) < 1:
        return _at_most(_some(size * (abs(mantissa.value) + mantissa.reach)))
    turn = (exponent.reach + ratio.asin()).upper()
    return _Polar(_some(size) * _some(mantissa.value + arb(0, mantissa.reach)), arb(0, turn))


class _Phases:
    def __init__(self, p: Variable, disc: OnDisc, start: arb) -> None:
        self.p, self.disc, self.start = p, disc, start
        self._done: dict[Expr, _Polar] = {}

    def polar(self, expr: Expr) -> _Polar:
        if self.p not in expr.free:
            return _Polar(expr)
        if expr not in self._done:
            self._done[expr] = _on_disc(expr, self.disc) if len(expr.free) == 1 else self._compute(expr)
        return self._done[expr]

    def _values(self, amplitude: Expr) -> arb:
        ends = Tail(amplitude, self.start).span()
        return ends.low.union(ends.high) if ends.magnitude.is_finite() else _ANY

    def _signed(self, expr: Expr, positive: bool) -> _Polar:
        part = self.polar(expr)
        side = Tail(part.amplitude, self.start).sign()
        if not side or (positive and side < 0):
            raise TooWide
        return part

    def _terms(self, expr: Expr) -> list[_Polar]:
        """Those without t are taken as one, which keeps their sum's bounds tight."""
        fixed = [pair for pair in terms_of(expr) if pair[0].free <= {self.p}]
        terms = [pair for pair in terms_of(expr) if pair not in fixed] + [(combine(fixed), fmpq(1))] * bool(fixed)
        parts = [(self.polar(term), c) for term, c in terms]
        return [_Polar(part.amplitude * c, part.angle) for part, c in parts]

    def _compute(self, expr: Expr) -> _Polar:
        if isinstance(expr, Sum):
            return self._sum(self._terms(expr))
        if isinstance(expr, Product):
            factors = [(self._base(base, power), power) for base, power in expr.factors.items()]
            amplitude = multiply((part.amplitude, power) for part, power in factors)
            return _Polar(amplitude, sum((part.angle * power for part, power in factors), _REAL))
        assert isinstance(expr, Apply)
        return self._apply(expr)

    def _base(self, base: Expr, power: fmpq) -> _Polar:
        if self.p not in base.free or (power > 0 and power.q == 1):
            return self.polar(base)
        return self._signed(base, positive=power.q != 1)

    def _sum(self, parts: list[_Polar]) -> _Polar:
        """Factor out a term that no other outgrows. The sum has no zero if what is left keeps to one half plane."""
        if len(parts) == 1:
            return parts[0]
        found = None
        for lead in (*parts, _Polar(ONE)):
            if not Tail(lead.amplitude, self.start).sign():
                continue
            box = acb(0)
            for part in parts:
                turn = part.angle - lead.angle
                ratio = acb(turn.cos(), turn.sin()) * self._values(part.amplitude / lead.amplitude)
                box += 1 if part is lead else ratio
            if not box.is_finite():
                continue
            size = box.abs_lower().union(box.abs_upper())
            if side := (box.real > 0) - (box.real < 0):
                return _Polar(lead.amplitude * _some(size * side), lead.angle + (box * side).arg())
            found = found or _at_most(lead.amplitude * _some(size))
        if found is None:
            raise TooWide
        return found

    def _transform(self, expr: Apply, transform: Transform) -> _Polar:
        """It is at most its value at the real parts, or for a power series at the modulus of its last argument."""
        reals = []
        for index, argument in enumerate(expr.arguments, 1):
            part, is_last = self.polar(argument), index == len(expr.arguments)
            if self.p not in argument.free or (is_last and transform.is_on_the_line):
                reals.append(part.real)
                continue
            reals.append(part.amplitude if is_last and transform.is_power_series else part.real)
            if Tail(reals[-1], self.start).sign() <= 0:
                raise TooWide
        return _at_most(expr.function(*reals))

    def _apply(self, expr: Apply) -> _Polar:
        function, z = expr.function, expr.arguments[-1]
        if function is exp:
            parts = self._terms(z)
            turns = (self._values(part.imaginary) for part in parts if not part.angle.is_zero())
            return _Polar(exp(add(part.real for part in parts)), sum(turns, _REAL))
        if function is log:
            part = self._signed(z, positive=True)
            return self._sum([_Polar(log(part.amplitude)), _Polar(_some(part.angle), arb.pi() / 2)])
        if function is expm1:
            with no_complements():
                return self.polar(exp(z) - 1)
        if function.spelt:
            return self.polar(function.spelt(*expr.arguments))
        if function.transform:
            return self._transform(expr, function.transform)
        part = self.polar(z)
        if function is Phi:  # integrate along a horizontal line
            return _at_most(exp(part.imaginary**2 / 2) * Phi(part.real))
        if function in (sin, cos):
            return _at_most(exp(part.imaginary) + exp(-part.imaginary))
        if function is log_gamma and (low := Tail(part.real, self.start).span().low) > 0:
            # Binet's remainder is a Laplace transform of a positive function, so it is at most 1/(12 Re z).
            return self._sum([*self._terms((z - HALF) * log(z) - z + log(2 * pi) / 2), _at_most(_some(1 / (12 * low)))])
        real, imaginary = self._values(part.real), self._values(part.imaginary)
        if any(parameter.free for parameter in expr.arguments[:-1]) or not (real + imaginary).is_finite():
            raise TooWide
        radius = acb(real.rad(), imaginary.abs_upper()).abs_upper()
        return _on_disc(function(*expr.arguments[:-1], _Z), OnDisc(real.mid(), radius))
