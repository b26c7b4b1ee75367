"""How an integrand is bounded and summed on one cell of a ray.

The theorem behind a panel is Cauchy's estimate. If f is analytic with |f| ≤ M on a disc, then on the
concentric disc q times as large, its Taylor polynomial with n terms errs by at most M qⁿ / (1 - q).
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from flint import arb, arb_poly, arb_series, ctx, fmpq

from verify.algebra.expr import Expr, argument_of, exp, expm1, factors_of, multiply
from verify.algebra.rewrite import walk
from verify.algebra.values import ball
from verify.analysis.zeros import split_point
from verify.bounds.discs import Disc, OnDisc, TooWide, has_bounds
from verify.bounds.intervals import Interval, around, span
from verify.bounds.series import Taylor
from verify.bounds.tails import Tail
from verify.errors import IllPosed, Undecided

_ZERO = arb(0)
_WIDER = 3  # the disc's radius, over the cell's
_FEW_TERMS = 96  # so many terms of a sum are added one by one


@dataclass(frozen=True, slots=True)
class Cell:
    """The integral over any part of the cell is that of `antiderivative` (or 0), within `error`."""

    low: arb
    high: arb
    error: arb
    value: arb = _ZERO
    size: arb = _ZERO  # a lower estimate of the integral of |f|, which sets the scale for relative errors
    antiderivative: arb_poly | None = None  # in the cell's own coordinate, from -1 to 1
    envelope: Disc | None = None
    done: bool = False  # only splitting can improve it
    guessed: bool = False  # a tail whose error is not yet a bound
    simpler: Expr | None = None  # the integrand on this cell, within a factor of 1 ± 2^-(bits + 16)


class Ray:
    """The integral of an expression in t, from 0 to `length`. Its cells are kept, and refined on demand."""

    method, proven = "Taylor-series quadrature with Cauchy bounds", True

    def __init__(self, integrand: Expr, length: arb, bits: int) -> None:
        self.integrand, self.length, self.bits = integrand, length, bits
        self._saturating = [factor for factor in factors_of(integrand) if _saturates(factor[0])]
        first = arb(4)
        ends = [(_ZERO, length)] if length.is_finite() else [(_ZERO, first), (first, length)]
        self.cells = {id(cell): cell for cell in (self.open(low, high) for low, high in ends)}

    def open(self, low: arb, high: arb) -> Cell:
        if high.is_finite():
            return Cell(low, high, (self.height(low, high) * (high - low)).upper())
        return Cell(low, high, (self.height(low, low) * low).upper(), guessed=True)

    def height(self, low: arb, high: arb) -> arb:
        return span(self.integrand, Interval(low, high)).magnitude

    def certify(self, tail: Cell) -> Cell:
        """Replace a tail's guessed error by a bound. May raise `Divergent`."""
        return Cell(tail.low, tail.high, Tail(self.integrand, tail.low).integral_bound())

    def improve(self, cell: Cell, scale: arb) -> list[Cell]:
        """Cells that cover the same ground and come closer to an error of scale × 2^-bits."""
        if not cell.high.is_finite():
            return self._extend(cell)
        if not cell.done:
            better = self.fit(cell, scale) if cell.envelope else self.tighten(cell)
            if better:
                return [better]
        middle = self.middle(cell)
        return [self.open(cell.low, middle), self.open(middle, cell.high)]

    def middle(self, cell: Cell) -> arb:
        return split_point(cell.low, cell.high)

    def _extend(self, tail: Cell) -> list[Cell]:
        start = tail.low
        if tail.guessed and start >= 64 and (bounded := self.certify(tail)).error.is_finite():
            return [bounded]
        if start > arb(2) ** (6 * ctx.prec):
            raise Undecided("a tail could not be bounded")
        further = (start * (2 if start < 64 else max(start.root(3).floor().mid(), arb(4)))).mid()
        return [self.open(start, further), self.open(further, tail.high)]

    def geometry(self, cell: Cell) -> tuple[arb, arb]:
        """The centre and the radius."""
        return (cell.low + cell.high) / 2, (cell.high - cell.low) / 2

    def tighten(self, cell: Cell) -> Cell | None:
        centre, radius = self.geometry(cell)
        try:
            simpler = self._without_flat_factors(cell)
            envelope = OnDisc(centre, radius * _WIDER).envelope(simpler or self.integrand)
        except TooWide:
            return None
        bound = (_log_bound(envelope, fmpq(1, _WIDER)).exp() * 2 * radius * (1 + self._slack(simpler))).upper()
        return Cell(
            cell.low, cell.high, bound if bound < cell.error else cell.error, envelope=envelope, simpler=simpler
        )

    def _without_flat_factors(self, cell: Cell) -> Expr | None:
        """1 - exp(-e^t) is soon 1 on the real line, but is wild just off it, where it would force tiny discs."""
        flat, total = [], around(fmpq(1))
        for base, power in self._saturating:
            ends = span(base, Interval(cell.low, cell.high))
            wider = total * (ends if ends.sign > 0 else -ends) ** power
            if ends.sign and abs(wider.low.union(wider.high) - 1) < self._slack(base):
                flat.append((base * ends.sign, -power))
                total = wider
        return self.integrand * multiply(flat) if flat else None

    def _slack(self, simpler: Expr | None) -> arb:
        return arb(2) ** -(self.bits + 16) if simpler else _ZERO

    def plan(self, cell: Cell, scale: arb) -> tuple[int, arb] | None:
        """The terms that a panel needs and the error that they leave, or None if splitting is better."""
        assert cell.envelope
        centre, radius = self.geometry(cell)
        own = abs(ball(self.integrand, centre)).lower() * radius
        log_scale = ((own if own > scale else scale) / (2 * radius)).log()
        if not _log_bound(cell.envelope, fmpq(1, _WIDER)) - log_scale < 11 + self.bits / 32:
            return None  # the terms would cancel
        plans = []
        for share in (fmpq(1), fmpq(2, 3)):
            ratio, log_bound = 1 / (_WIDER * share), _log_bound(cell.envelope, share)
            wanted = float(log_bound - log_scale) + (self.bits + 7) * math.log(2)
            plans.append((max(3, math.ceil(min(wanted, 1e9) / -math.log(ratio))), ratio, log_bound))
        length, ratio, log_bound = min(plans, key=lambda plan: plan[0])
        if length > 1.2 * self.bits + 24:
            return None
        dropped = _log_bound(cell.envelope, fmpq(1, _WIDER)).exp() * self._slack(cell.simpler)
        return length, ((log_bound.exp() * arb(ratio) ** length / (1 - ratio) + dropped) * 2 * radius).upper()

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        if not (plan := self.plan(cell, scale)):
            return None
        centre, radius = self.geometry(cell)
        series = Taylor(centre, radius, plan[0])(cell.simpler or self.integrand)
        antiderivative = arb_poly(series.coeffs()).integral() * radius
        left, right = -antiderivative(-1), antiderivative(1)
        size = (abs(left) + abs(right)).lower()
        middle = ball(self.integrand, centre)
        if middle.rad() * radius > max(size, scale) * arb(2) ** -(self.bits // 2):
            raise Undecided("rounding errors in an integrand are too large")
        unavoidable = middle.rad() * radius + size * arb(2) ** -min(middle.rel_accuracy_bits(), ctx.prec)
        if not (left + right).rad() < max(size, scale) * arb(2) ** -(self.bits + 2) + 4096 * unavoidable:
            return None  # the series' own rounding, which a narrower cell will tame
        return Cell(cell.low, cell.high, plan[1], left + right, size, antiderivative, done=True)

    def part(self, cell: Cell, start: arb, stop: arb) -> arb:
        """The panel's value between two points of the cell."""
        if cell.antiderivative is None:
            return _ZERO
        centre, radius = self.geometry(cell)
        return cell.antiderivative((stop - centre) / radius) - cell.antiderivative((start - centre) / radius)


def _saturates(base: Expr) -> bool:
    """Whether it holds an exponential of an exponential, beside a constant."""
    outer = (argument_of(expm1, part) or (part is not base and argument_of(exp, part)) for part in walk(base))
    return any(argument_of(exp, inner) for argument in outer if argument for inner in walk(argument))


def _log_bound(envelope: Disc, share: fmpq) -> arb:
    """A bound on log |f| on a share of the disc's radius."""
    return (envelope.value + abs(envelope.slope) * share + envelope.error * share * share).upper()


class LatticeRay(Ray):
    """The sum over whole t. A cell holds low ≤ t < high, and a long one sums its Taylor polynomial."""

    method = "summation with bounded tails"

    def height(self, low: arb, high: arb) -> arb:
        return super().height(low, max(low, high - 1))

    def middle(self, cell: Cell) -> arb:
        return split_point(cell.low, cell.high).floor()

    def geometry(self, cell: Cell) -> tuple[arb, arb]:
        return (cell.low + cell.high - 1) / 2, (cell.high - cell.low) / 2

    def tighten(self, cell: Cell) -> Cell | None:
        count = cell.high - cell.low
        if count > (_FEW_TERMS if has_bounds(self.integrand) else 4):
            return super().tighten(cell) if has_bounds(self.integrand) else None
        terms = [ball(self.integrand, cell.low + k) for k in range(int(count.fmpz()))]
        if not (value := sum(terms, _ZERO)).is_finite():
            raise IllPosed("a term of a sum is undefined")
        return Cell(cell.low, cell.high, _ZERO, value, sum(map(abs, terms), _ZERO).lower(), done=True)

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        centre, radius = self.geometry(cell)
        if not (plan := self.plan(cell, scale)) or not radius * 2 > plan[0]:
            return None
        series = Taylor(centre, radius, plan[0])(cell.simpler or self.integrand)
        terms = [a * b for a, b in zip(series.coeffs(), _power_sums(radius * 2, plan[0]), strict=False)]
        value = sum(terms, _ZERO)
        size = max(abs(value).lower(), abs(series[0]).lower() * radius * 2.0**-8)
        return replace(cell, error=plan[1], value=value, size=size, done=True) if value.is_finite() else None


def _power_sums(count: arb, length: int) -> list[arb]:
    """Σ u^j over the midpoints u of `count` equal parts of [-1, 1]; their Σ exp(zu) is sinh(z) / sinh(z/count)."""

    def sinh_over_z(rate: arb) -> arb_series:
        return arb_series(
            [rate ** (j + 1) / arb.fac_ui(j + 1) if j % 2 == 0 else 0 for j in range(length)], prec=length
        )

    quotient = sinh_over_z(arb(1)) / sinh_over_z(1 / count)
    return [quotient[j] * arb.fac_ui(j) for j in range(length)]
