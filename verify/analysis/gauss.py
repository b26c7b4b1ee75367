"""Gauss–Legendre panels with a proven error.

If f is analytic with |f| ≤ M inside the ellipse with foci ±1 and semi-axes that add up to ρ, the rule with n points
errs by at most (64/15) M ρ^(2 - 2n) / (ρ² - 1). A disc of radius w holds the ellipse with ρ = w + √(w² - 1).
"""

import math
from dataclasses import replace

from flint import arb, ctx, fmpq

from verify.algebra.values import ball
from verify.analysis.patches import AtNodes, patch
from verify.analysis.rays import Cell, Ray, log_bound
from verify.errors import Undecided
from verify.proof import Theorem


def rule_for(log_height: arb, wider: arb, log_tolerance: float) -> tuple[int, arb]:
    """The points needed on [-1, 1], from a ladder so that rules are reused; and the error that they leave."""
    rho = wider + (wider * wider - 1).sqrt()
    needed = max(2.0, min(float(log_height) - log_tolerance + 2, 1e9) / (2 * float(rho.log())) + 1)
    step = max(4, 1 << max(0, int(needed).bit_length() - 3))
    count = math.ceil(needed / step) * step
    return count, error_of(count, log_height, rho)


def error_of(count: int, log_height: arb, rho: arb) -> arb:
    return (log_height.exp() * fmpq(64, 15) / rho ** (2 * count - 2) / (rho * rho - 1)).upper()


class GaussRay(Ray):
    theorem, wider = Theorem.GAUSS, 1.5

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        assert cell.envelope
        centre, radius = self.geometry(cell)
        integrand, envelope = cell.simpler or self.integrand, cell.envelope
        # The envelope's value is the height at the centre unless a zero is near. It only sets the tolerance.
        own = envelope.value.exp() * radius
        if own > scale:
            own = abs(ball(integrand, centre)).lower() * radius
        if not (level := own if own > scale else scale) > 0:
            return None
        shift = (level / radius).log().mid()
        log_height = log_bound(envelope, fmpq(1)) - shift
        if not log_height < 12 + self.bits / 3:
            return None
        count, error = rule_for(log_height, arb(self.wider), -(self.bits + 6) * math.log(2))
        value, size = patch(centre, radius).nodes(count).integral(integrand)
        if not value.is_finite() and cell.low > 8 and radius > 2:
            return None  # far nodes have rounded onto a singular end, and that part is likely to be negligible
        if not value.is_finite() or not value.rad() < size.max(scale).upper() * arb(2) ** -(self.bits // 2):
            raise Undecided("rounding errors in an integrand are too large")
        error = ((error * shift.exp() + 2 * cell.apart) * radius).upper()
        return replace(
            cell, error=error, value=value, size=size.lower(), done=True, known=[(cell.low, arb(0)), (cell.high, value)]
        )

    def part(self, cell: Cell, start: arb, stop: arb) -> arb:
        return self._up_to(cell, stop) - self._up_to(cell, start) if cell.done else arb(0)

    def part_error(self, cell: Cell, start: arb, stop: arb) -> arb:
        """A part may be reached from the cell's far end, so it carries all of the cell's error."""
        return cell.error if cell.done else super().part_error(cell, start, stop)

    def _up_to(self, cell: Cell, point: arb) -> arb:
        """From the nearest point whose integral is known. A search closes in, so its steps need ever fewer nodes."""
        assert cell.envelope and cell.known
        near, value = min(cell.known, key=lambda pair: abs(pair[0] - point).mid())
        if near == point:
            return value
        centre, radius = self.geometry(cell)
        middle, half = (near + point) / 2, (point - near) / 2
        wider = ((radius * self.wider - abs(middle - centre)) / abs(half)).lower()
        tolerance = cell.error.max(cell.size * arb(2) ** -ctx.prec) / (16 * abs(half))
        shift = tolerance.log().mid()
        count, error = rule_for(log_bound(cell.envelope, fmpq(1)) - shift, wider, 0)
        value = value + AtNodes(middle, half, count).integral(cell.simpler or self.integrand)[0]
        value += arb(0, ((error * shift.exp() + 2 * cell.apart) * abs(half)).upper())
        cell.known[2:] = [*cell.known[2:][-5:], (point, value)]
        return value
