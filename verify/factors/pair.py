"""Two independent normal effects e and c behind kernels of affine arguments: their density, its peak and its bounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from flint import arb

from verify.factors.arithmetic import BALLS
from verify.factors.effect import ZERO, Effect, climb
from verify.factors.kernels import Kernel, KernelRow
from verify.factors.scaled import effect_of

Point: TypeAlias = tuple[arb, arb]  # e, c


class Derivatives(NamedTuple):
    """The scores in e and in c, and the curvatures, which are those of -log f."""

    e: arb
    c: arb
    ee: arb
    ec: arb
    cc: arb

    @property
    def ridge_curvature(self) -> arb:
        """In c, while e follows its own peak."""
        return self.cc - self.ec * self.ec / self.ee


@dataclass(frozen=True)
class EffectPair:
    """f(e, c) = exp(-e²/2v - c²/2v′) times K(x + u·e + w·c) for each row, where (v, v′) are the `variances`.

    Each kernel is log-concave, so log f lies below any tangent plane by at least the prior's two parabolas.
    """

    kernel: Kernel
    rows: Sequence[KernelRow]
    coefficients: Sequence[Point]  # u and w
    variances: Point

    def rows_at(self, e: arb, c: arb) -> list[KernelRow]:
        return [(x + u * e + w * c, s, f) for (x, s, f), (u, w) in zip(self.rows, self.coefficients, strict=True)]

    def log(self, e: arb, c: arb) -> arb:
        prior = (e * e / self.variances[0] + c * c / self.variances[1]) / -2
        return sum([self.kernel.log(BALLS, *row) for row in self.rows_at(e, c)], prior)

    def derivatives(self, e: arb, c: arb) -> Derivatives:
        ee, ec, cc = 1 / self.variances[0], ZERO, 1 / self.variances[1]
        by_e, by_c = -e * ee, -c * cc
        for row, (u, w) in zip(self.rows_at(e, c), self.coefficients, strict=True):
            score, curvature = self.kernel.slopes(BALLS, *row)
            by_e, by_c = by_e + u * score, by_c + w * score
            ee, ec, cc = ee + u * u * curvature, ec + u * w * curvature, cc + w * w * curvature
        return Derivatives(by_e, by_c, ee, ec, cc)

    def given(self, c: arb) -> Effect:
        """The density of e, without the prior of c."""
        rows = [(x + w * c, s, f) for (x, s, f), (_, w) in zip(self.rows, self.coefficients, strict=True)]
        return effect_of(self.kernel, rows, [u for u, _ in self.coefficients], self.variances[0])

    def through(self, point: Point, direction: Point) -> Effect:
        """An effect with the kernels and the prior's curvature of f(point + t·direction), and so with its growth."""
        (de, dc), (v, other) = direction, self.variances
        slopes = [u * de + w * dc for u, w in self.coefficients]
        return effect_of(self.kernel, self.rows_at(*point), slopes, 1 / (de * de / v + dc * dc / other))

    def majorant(self, point: Point, direction: Point, width: arb) -> tuple["EffectPair", arb]:
        """(g, growth) with |f(p + iy·direction)| ≤ exp(growth) g(p), for all real p and |y| ≤ width.

        f is analytic there. `point` guides the kernels' choice of a bound.
        """
        line = self.through(point, direction)
        shifted, growth = line.majorant(ZERO, width)
        rows = [
            (x + (new[0] - old[0]), s, f)
            for (x, s, f), new, old in zip(self.rows, shifted.rows, line.rows, strict=True)
        ]
        return replace(self, rows=rows), growth

    def near_mode(self, start: Point = (ZERO, ZERO)) -> Point:
        """An exact point, on whose nearness no proof rests."""
        e, last, lean = start[0], start[1], ZERO

        def along_ridge(c: arb) -> tuple[arb, arb]:
            nonlocal e, last, lean
            e = self.given(c).mode(e + lean * (c - last))
            found = self.derivatives(e, c)
            last, lean = c, -found.ec / found.ee
            return found.c, found.ridge_curvature

        c = climb(along_ridge, self.variances[1], start[1])[0]
        return e.mid(), c

    def mode(self) -> Point:
        """Theorem: in the prior's sds the curvature is at least 1, so the peak is within |score| of any point."""
        e, c = self.near_mode()
        found, (v, other) = self.derivatives(e, c), self.variances
        square = (found.e * found.e * v + found.c * found.c * other).abs_upper()
        return e + arb(0, (square * v).sqrt().abs_upper()), c + arb(0, (square * other).sqrt().abs_upper())
