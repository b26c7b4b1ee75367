"""Panels from Taylor series, which need only one value of an integrand that is dear to evaluate.

The theorem behind a panel is Cauchy's estimate. If f is analytic with |f| ≤ M on a disc, then on the
concentric disc q times as large, its Taylor polynomial with n terms errs by at most M qⁿ / (1 - q).
"""

import math
from dataclasses import replace
from functools import cached_property

from flint import arb, arb_poly, arb_series, ctx, fmpq

from verify.algebra.expr import as_expr
from verify.algebra.values import at, ball
from verify.analysis.charts import t
from verify.analysis.rays import Cell, Ray, log_bound
from verify.analysis.zeros import split_point
from verify.bounds.discs import has_bounds
from verify.bounds.floors import has_floors
from verify.bounds.series import Taylor, has_series
from verify.errors import Undecided
from verify.proof import Theorem

_ZERO = arb(0)
_FEW_TERMS = 96  # so many terms of a sum are added one by one


class TaylorRay(Ray):
    theorem, wider = Theorem.TAYLOR, 3

    def plan(self, cell: Cell, scale: arb) -> tuple[int, arb] | None:
        """The terms that a panel needs and the error that they leave, or None if splitting is better."""
        assert cell.envelope
        centre, radius = self.geometry(cell)
        own = abs(ball(self.integrand, centre)).lower() * radius
        log_scale = ((own if own > scale else scale) / (2 * radius)).log()
        if not log_bound(cell.envelope, self.share) - log_scale < 11 + self.bits / 32:
            return None  # the terms would cancel
        plans = []
        for share in (fmpq(1), fmpq(2, 3)):
            ratio, log_height = 1 / (3 * share), log_bound(cell.envelope, share)
            wanted = float(log_height - log_scale) + (self.bits + 7) * math.log(2)
            plans.append((max(3, math.ceil(min(wanted, 1e9) / -math.log(ratio))), ratio, log_height))
        length, ratio, log_height = min(plans, key=lambda plan: plan[0])
        if length > 1.2 * self.bits + 24:
            return None
        return length, ((log_height.exp() * arb(ratio) ** length / (1 - ratio) * 2 + 2 * cell.apart) * radius).upper()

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
        if cell.antiderivative is None:
            return _ZERO
        centre, radius = self.geometry(cell)
        return cell.antiderivative((stop - centre) / radius) - cell.antiderivative((start - centre) / radius)


class LatticeRay(TaylorRay):
    """The sum over whole t. A cell holds low ≤ t < high, and a long one sums its Taylor polynomial."""

    theorem = Theorem.SUMMATION

    def height(self, low: arb, high: arb) -> arb:
        return super().height(low, max(low, high - 1))

    def middle(self, cell: Cell) -> arb:
        return split_point(cell.low, cell.high).floor()

    def geometry(self, cell: Cell) -> tuple[arb, arb]:
        return (cell.low + cell.high - 1) / 2, (cell.high - cell.low) / 2

    def _term(self, k: arb) -> arb:
        """A ball about a jump of `floor` would hold both of its sides."""
        return ball(at(self.integrand, t, as_expr(k.fmpz()))) if self._has_floors else ball(self.integrand, k)

    @cached_property
    def _has_floors(self) -> bool:
        return has_floors(self.integrand)

    def tighten(self, cell: Cell) -> Cell | None:
        count = cell.high - cell.low
        if count > (_FEW_TERMS if has_series(self.integrand) else 4):
            return super().tighten(cell) if has_bounds(self.integrand) else None
        terms = [self._term(cell.low + k) for k in range(int(count.fmpz()))]
        if not (value := sum(terms, _ZERO)).is_finite():
            raise Undecided("a term of a sum could not be evaluated")
        return Cell(cell.low, cell.high, _ZERO, value, sum(map(abs, terms), _ZERO).lower(), done=True)

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        centre, radius = self.geometry(cell)
        if not has_series(self.integrand) or not (plan := self.plan(cell, scale)) or not radius * 2 > plan[0]:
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
