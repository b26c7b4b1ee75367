"""Laplace transforms of positive measures: f(θ) = ∫ exp(θ·s) dμ(s), where θ is all of a function's arguments.

Two facts bound such a function by its real values alone, however large its parameters:

    |f(θ + iη)| ≤ f(θ),    and    log f is convex, so that on a box it is greatest at a corner.

A power series with positive terms is one, in the logarithm of its variable.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

from flint import arb, ctx

from verify.algebra.disc import Disc, Scaled, TooWide
from verify.algebra.expr import HALF, ZERO, Ball, Expr, Function
from verify.algebra.polydiscs import Polydisc
from verify.algebra.values import ball
from verify.precision import check_time, working_precision
from verify.proof import CHOSEN

Size = Callable[[Expr], Expr]  # gives at least the magnitude of an expression
Box = Sequence[tuple[arb, arb]]
_BITS_TO_LOSE = 24


def smooth_size(z: Expr) -> Expr:
    return (1 + z**2) ** HALF


@dataclass(frozen=True, eq=False)
class Transform:
    """Every argument is positive, but the last may be any real number if `is_on_the_line`.

    `logarithm` is log f on narrow balls; it is NaN where it would take too long. `logarithm_between(size, ...)` gives
    two expressions between which log f lies for all arguments. `directions` has +1 or -1 for each argument in which f
    rises or falls, and else 0.
    """

    logarithm: Callable[..., arb]
    logarithm_between: Callable[..., tuple[Expr, Expr]]
    directions: tuple[int, ...]
    is_power_series: bool = False
    is_on_the_line: bool = False

    def function(
        self, name: str, derivative: Callable[..., Expr] | None = None, known: Callable[..., Expr | None] | None = None
    ) -> Function:
        count, domain = len(self.directions), (None if self.is_on_the_line else ZERO, None)
        polydisc = Polydisc(name, self.value, self.height, domain, (0,) * count)
        return Function(
            name,
            self.value,
            derivative or (lambda *arguments: polydisc.partial(count - 1)(*arguments)),
            self.directions[-1],
            domain,
            (ZERO, None),
            known=known,
            polydisc=polydisc,
            transform=self,
        )

    def value(self, *arguments: arb) -> arb:
        logarithm = self._logarithm(arguments)
        return logarithm.exp() if logarithm.rad() < 1 else logarithm.lower().exp().union(logarithm.upper().exp())

    def _is_inside(self, point: Sequence[arb]) -> bool:
        """A parameter of 0 is left to `logarithm` to judge."""
        *parameters, z = point
        is_in_range = self.is_on_the_line or (z >= 0 if self.is_power_series else z > 0)
        return is_in_range and all(each.is_finite() for each in point) and all(each >= 0 for each in parameters)

    def _logarithm(self, arguments: Sequence[arb]) -> arb:
        if not self._is_inside(arguments):
            return arb.nan()
        enough = ctx.prec - _BITS_TO_LOSE
        if all(each.rel_accuracy_bits() > enough for each in arguments):
            with working_precision(ctx.prec + _BITS_TO_LOSE):
                found = self.logarithm(*arguments)
            if found.is_finite() and found.rad() < (1 + abs(found)) * arb(2) ** -enough:
                return found
        return arb.union(*self.logarithm_on([(each.lower(), each.upper()) for each in arguments]))

    def _at_corner(self, *point: arb) -> arb:
        """At an exact point, more bits make up for a subtraction."""
        if not self._is_inside(point):
            return arb.nan()
        bits, found = ctx.prec, arb.nan()
        for extra in (_BITS_TO_LOSE, bits + 96, 4 * bits + 1100):
            check_time()
            with working_precision(bits + extra):
                found = self.logarithm(*point)
            if found.is_finite() and found.rad() < (1 + abs(found)) * arb(2) ** -bits:
                return found
        if found.rad() < 1 and found.is_finite():
            return found
        least, most = self.logarithm_between(abs, *(Ball(each, CHOSEN) for each in point))
        return ball(least).union(ball(most))

    def _greatest(self, box: Box) -> arb:
        sides = (
            (low,) if way < 0 or low == high else (high,) if way > 0 else (low, high)
            for (low, high), way in zip(box, self.directions, strict=True)
        )
        return reduce(arb.max, (self._at_corner(*corner) for corner in product(*sides)))

    def logarithm_on(self, box: Box) -> tuple[arb, arb]:
        """The least and the greatest log f on a box with exact ends. Either may be NaN.

        By convexity, the value at a point and that at its mirror image add up to at least twice that at the centre.
        """
        most = self._greatest(box)
        if all(low == high for low, high in box):
            return most, most
        face = [
            (low, low) if way > 0 else (high, high) if way < 0 else (low, high)
            for (low, high), way in zip(box, self.directions, strict=True)
        ]
        if all(low == high for low, high in face):
            return self._greatest(face), most
        with working_precision(2 * ctx.prec):
            centre = [(low + high) / 2 for low, high in face]
        return 2 * self._at_corner(*centre) - self._greatest(face), most

    def height(self, centres: Sequence[arb], radii: Sequence[arb]) -> arb:
        box = [((c - r).lower(), (c + r).upper()) for c, r in zip(centres, radii, strict=True)]
        if self.is_power_series:
            box[-1] = arb(0), (abs(centres[-1]) + radii[-1]).upper()
        if not self._is_analytic(box, radii) or not (most := self._greatest(box)).is_finite():
            return arb.pos_inf()
        return most.upper().exp().upper()

    def _is_analytic(self, box: Box, radii: Sequence[arb]) -> bool:
        count = len(box) - (self.is_power_series or self.is_on_the_line)
        return all(low > 0 or radius.is_zero() for (low, _), radius in zip(box[:count], radii, strict=False))

    def disc(self, *arguments: Disc) -> Scaled:
        """The last argument of a power series is given by its logarithm.

        With any slopes s, h(δ) = f(θ + δ) exp(-s·δ)/f(θ) is a transform too, so its modulus is at most its greatest
        value B at a corner. Since h(0) = 1, each further Taylor term along a line is at most B - 1/B (Wiener).
        On a polydisc half as wide, that bounds the linear term by half of it, and all the others by as much.
        """
        centres, reaches = [each.value for each in arguments], [each.reach for each in arguments]
        if not (middle := self._in_exponents(centres)).is_finite():
            raise TooWide
        slopes, most = self._tilted(centres, [2 * reach for reach in reaches], middle)
        if most < 1.5:
            linear = rest = most.sinh().upper()
        else:  # on the polydisc itself, by Cauchy's estimate and Schwarz's lemma
            slopes, most = self._tilted(centres, reaches, middle)
            if not (bound := most.exp().upper()).is_finite():
                raise TooWide
            linear = (bound - 1 / bound).upper()
            rest = bound + 1 + linear
        exponent, mantissa = Disc(middle), Disc(arb(1), error=rest)
        for each, slope, reach in zip(arguments, slopes, reaches, strict=True):
            if reach > 0:
                exponent += each.through(arb(0), slope, arb(0))
                mantissa += each.through(arb(0), arb(0, (linear / reach).upper()), arb(0))
        return exponent, mantissa

    def _in_exponents(self, point: Sequence[arb]) -> arb:
        return self._logarithm([*point[:-1], point[-1].exp()] if self.is_power_series else point)

    def _tilted(self, centres: Sequence[arb], radii: Sequence[arb], middle: arb) -> tuple[list[arb], arb]:
        """Slopes that fit the corners, and log B for them."""
        if not self._is_analytic([(c - r, c + r) for c, r in zip(centres, radii, strict=True)], radii):
            return [], arb.pos_inf()
        rises = {
            sides: self._in_exponents([c + r * side for c, r, side in zip(centres, radii, sides, strict=True)]) - middle
            for sides in product(*((0,) if radius.is_zero() else (-1, 1) for radius in radii))
        }
        if not all(rise.is_finite() for rise in rises.values()):
            return [], arb.pos_inf()
        slopes = [
            arb(0) if r.is_zero() else (sum(rise * sides[i] for sides, rise in rises.items()) / (len(rises) * r)).mid()
            for i, r in enumerate(radii)
        ]
        tilted = (
            rise - sum(s * r * side for s, r, side in zip(slopes, radii, sides, strict=True))
            for sides, rise in rises.items()
        )
        return slopes, reduce(arb.max, tilted, arb(0)).upper()
