"""The fallback for an integrand that can be evaluated but not bounded. Its results are checked, not proven."""

from flint import arb, ctx, fmpq

from verify.algebra.expr import Expr, factors_of, multiply
from verify.algebra.values import ball
from verify.analysis.patches import gauss_legendre
from verify.analysis.rays import Cell
from verify.analysis.taylor import TaylorRay
from verify.bounds.discs import has_bounds
from verify.errors import Undecided
from verify.precision import check_time
from verify.proof import Theorem


class SampledRay(TaylorRay):
    """Two Gauss–Legendre rules must agree on each cell.

    The factors that do have bounds, as a density does, still choose the cells, so their peaks cannot be missed.
    """

    theorem = Theorem.AGREEMENT

    def __init__(self, integrand: Expr, length: arb, bits: int) -> None:
        self.whole = integrand
        self.sampled = multiply(factor for factor in factors_of(integrand) if not has_bounds(factor[0]))
        super().__init__(integrand / self.sampled, length, bits)

    def _weight(self, low: arb, high: arb) -> arb:
        points = [low] if low == high else [low + (high - low) * fmpq(k, 8) for k in (1, 4, 7)]
        sizes = [abs(ball(self.sampled, point)).upper() for point in points]
        return 16 * max(sizes) if all(size.is_finite() for size in sizes) else arb.pos_inf()

    def height(self, low: arb, high: arb) -> arb:
        return super().height(low, high) * self._weight(low, high)

    def certify(self, tail: Cell) -> Cell:
        near, far = (self.height(point, point) * point for point in (tail.low, tail.low * 2))
        return Cell(tail.low, tail.high, (4 * near).upper() if 2 * far <= near else arb.pos_inf())

    def tighten(self, cell: Cell) -> Cell | None:
        bounded = super().tighten(Cell(cell.low, cell.high, arb.pos_inf()))
        if bounded is None:
            return None
        error = (bounded.error * self._weight(cell.low, cell.high)).upper()
        return Cell(cell.low, cell.high, min(error, cell.error), envelope=bounded.envelope)

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        if not (plan := self.plan(cell, (scale / self._weight(cell.low, cell.high)).lower())):
            return None
        coarse, fine = (self._rule(cell.low, cell.high, plan[0] // 3 + extra) for extra in (3, 8))
        error = abs(coarse.mid() - fine.mid()).upper()
        return Cell(
            cell.low,
            cell.high,
            max(error - 4 * (fine.rad() + coarse.rad()), arb(0)).upper(),
            fine + arb(0, error),
            abs(fine).lower(),
            done=True,
        )

    def part(self, cell: Cell, start: arb, stop: arb) -> arb:
        return self._rule(start, stop, self.bits // 2 + 16) if cell.done else arb(0)

    def _rule(self, low: arb, high: arb, count: int) -> arb:
        centre, radius = (low + high) / 2, (high - low) / 2
        total = arb(0)
        for node, weight in zip(*gauss_legendre(count + count % 2, ctx.prec), strict=True):
            check_time()
            total += weight * ball(self.whole, (centre + radius * node).mid())
        if not total.is_finite():
            raise Undecided("an integrand could not be evaluated")
        return total * radius
