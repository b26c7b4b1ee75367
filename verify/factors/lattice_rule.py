"""Integrals of a pair of effects over the whole plane, by the trapezoid rule in both axes with every error bounded.

Let m(c) be the integral over e of f times a monomial of degree 2 at most. The integral of m is its trapezoid sum, and
each term of that is a trapezoid sum along a line of constant c. So there are four errors:

- The rule's in c. Since m(c) is also the integral along e + lean·c, it is analytic in a strip where f is so in the
  direction (lean, 1). That direction follows the ridge, where the kernels grow least.
- The rule's along each line, added up over the lines.
- The nodes that a line leaves out, which `trapezoid.Nodes` bounds.
- The lines that are left out, which lie below a tangent plane of log f.

The first two are the theorem of `trapezoid`, with a normal envelope over the kernels' majorants.
"""

import math
from itertools import count
from typing import NamedTuple

from flint import arb

from verify.errors import Undecided
from verify.factors.effect import ZERO
from verify.factors.fourier import EvenMasses
from verify.factors.pair import EffectPair, Point
from verify.factors.trapezoid import Nodes, bound_precision, geometric_tail, step_for, strip_error
from verify.precision import check_time, working_precision

_ONE = arb(1)
_POWERS = ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))  # of the distances from the centre, in e and in c
_FEWEST_BITS = 6  # for a line that is next to negligible


class _Bound(NamedTuple):
    """Of the integral of |f|/f(centre) times the monomial with powers (a, b): mass·reach[0]^a·reach[1]^b."""

    mass: arb
    reach: Point

    def errors(self) -> list[arb]:
        e, c = self.reach
        return [arb(0, (self.mass * e**a * c**b).abs_upper()) for a, b in _POWERS]


class Lattice:
    """One set of nodes about `centre`, which should be near the mode, aiming at errors of 2^-bits.

    `for_cumulative` halves the step in c, as `marginal` needs.
    """

    def __init__(self, pair: EffectPair, centre: Point, bits: int, *, for_cumulative: bool = False) -> None:
        self.pair, self.centre, self.bits = pair, (centre[0].mid(), centre[1].mid()), bits
        self.log_height = pair.log(*self.centre)
        with working_precision(bound_precision(bits)):
            by_outer, by_inner = self._choose_steps(for_cumulative)
        first = self._line(self.centre[0], 0, ZERO, bits)
        (self._right, right_tail), (self._left, left_tail) = self._side(1), self._side(-1)
        self._left.insert(0, first)
        self._omitted = right_tail.mass + left_tail.mass + by_inner.mass
        errors = [bound.errors() for bound in (by_outer, by_inner, right_tail, left_tail)]
        self._mass, *sums = (sum(column, ZERO) for column in zip(*self._left, *self._right, *errors, strict=True))
        self._moments = [total / self._mass for total in sums]

    def log_evidence(self) -> arb:
        """The log of the kernels' product, averaged over the prior."""
        v, other = self.pair.variances
        return self.log_height + (self._mass / (2 * arb.pi() * (v * other).sqrt())).log()

    def mean(self) -> Point:
        return self.centre[0] + self._moments[0], self.centre[1] + self._moments[1]

    def covariance(self) -> tuple[arb, arb, arb]:
        """The variance of e, the covariance, and the variance of c."""
        e, c, ee, ec, cc = self._moments
        return ee - e * e, ec - e * c, cc - c * c

    def marginal(self) -> EvenMasses:
        """Of c. Each end has one node more than the lattice, beyond which the tails' bounds hold between nodes too."""
        masses = [ZERO, *(line[0] for line in (*self._left[::-1], *self._right))]
        start = self.centre[1] - len(self._left) * self._step
        return EvenMasses(start, self._step, masses, self._omitted, self._width, self._strip_mass)

    def _choose_steps(self, for_cumulative: bool) -> tuple[_Bound, _Bound]:
        """Set them, and return the rule's error in c and its error along all lines."""
        found = self.pair.derivatives(*self.centre)
        least_e, least_c = (1 / variance for variance in self.pair.variances)
        ee, cc = found.ee.mid().max(least_e), found.ridge_curvature.mid().max(least_c)
        self._lean = (-found.ec / ee).mid()
        # Laplace's sds and mass, against which errors are weighed.
        self._scales = (1 / ee + self._lean * self._lean / cc).sqrt(), cc.rsqrt()
        self._volume = 2 * arb.pi() * (ee * cc).rsqrt()
        self._width, step, outer = self._axis((self._lean, _ONE), ZERO)
        self._step, self._strip_mass = (step / 2 if for_cumulative else step), outer.mass
        width, self._inner_step, inner = self._axis((_ONE, ZERO), self._step)
        return (
            _Bound(strip_error(outer.mass, self._width, self._step), outer.reach),
            _Bound(strip_error(inner.mass, width, self._inner_step), inner.reach),
        )

    def _axis(self, direction: Point, spacing: arb) -> tuple[arb, arb, _Bound]:
        """The half-width of a strip in this direction, a step, and a bound on every plane in that strip.

        There |f| ≤ exp(growth) g. About any point p, g lies below a normal curve with the prior's variances v, whose
        centre is p + v·score(p). In c the bound serves for a sum with this `spacing` too: a sum differs from its
        integral by at most the spacing times half the total variation. Cauchy-Schwarz gives the monomials' bounds.
        """
        pair, nats = self.pair, self.bits * math.log(2) + 2
        line = pair.through(self.centre, direction)
        width = arb(line.half_width(ZERO, float(1 / line.variance), nats))
        majorant, growth = pair.majorant(self.centre, direction, width)
        point, (v, other) = self.centre, pair.variances
        found = majorant.derivatives(*point)
        if not found.e * found.e * v + found.c * found.c * other < 4:
            found = majorant.derivatives(*(point := majorant.near_mode(point)))
        height = majorant.log(*point) + (found.e * found.e * v + found.c * found.c * other) / 2
        area = (2 * arb.pi() * v).sqrt() * ((2 * arb.pi() * other).sqrt() + 2 * spacing)

        def reach(axis: int) -> arb:
            variance = pair.variances[axis]
            distance = (point[axis] + variance * found[axis] - self.centre[axis]).abs_upper()
            return (2 * (distance * distance + variance) + (width * direction[axis]).abs_upper() ** 2).sqrt()

        bound = _Bound((growth + height - self.log_height).exp() * area, (reach(0), reach(1)))
        return width, step_for(width, nats, self._relative(bound).log()), bound

    def _relative(self, bound: _Bound) -> arb:
        """Its greatest share of any of the integrals, roughly."""
        spread = (bound.reach[0] / self._scales[0]).max(bound.reach[1] / self._scales[1]).max(_ONE)
        return bound.mass / self._volume * spread * spread

    def _side(self, way: int) -> tuple[list[list[arb]], _Bound]:
        """The lines on one side of the centre, and a bound on those beyond."""
        pair, lines = self.pair, list[list[arb]]()
        e, move, tolerance = self.centre[0], way * self._step * self._lean, arb(2) ** -self.bits
        for k in count(way, way):
            check_time()
            c = self.centre[1] + k * self._step
            following = pair.given(c).rough_mode(e + move)
            e, move = following, (following - e + move) / 2
            level = pair.log(e, c) - self.log_height
            if not level.is_finite():
                raise Undecided("the integrand could not be evaluated")
            if level < -self.bits * math.log(2) and self._relative(rest := self._beyond(e, k)) < tolerance:
                return lines, rest
            fallen = int(float((-level).min(arb(self.bits)).mid()) / math.log(2))
            lines.append(self._line(e, k, level, max(_FEWEST_BITS, self.bits - fallen)))
        raise AssertionError

    def _line(self, e: arb, k: int, level: arb, bits: int) -> list[arb]:
        """The kth line's share of the six sums. Its nodes start from e, where log(f/f(centre)) is `level`."""
        h, down, across = self._inner_step, e - self.centre[0], k * self._step
        mass, first, second = Nodes(self.pair.given(self.centre[1] + across), e, h, bits).sums()
        first, second = down * mass + h * first, down * (down * mass + 2 * h * first) + h * h * second
        weight = level.exp() * h * self._step
        mass, first = mass * weight, first * weight
        return [mass, first, mass * across, second * weight, first * across, mass * across * across]

    def _beyond(self, e: arb, k: int) -> _Bound:
        """For the kth line and all further out. Below the tangent plane, their integrals fall geometrically."""
        pair, c, v = self.pair, self.centre[1] + k * self._step, self.pair.variances[0]
        found = pair.derivatives(e, c)
        first = (pair.log(e, c) - self.log_height + found.e * found.e * v / 2).exp() * (2 * arb.pi() * v).sqrt()
        ratio = (found.c * self._step * (1 if k > 0 else -1)).exp()
        distance = (e + v * found.e - self.centre[0]).abs_upper()
        mass = geometric_tail(first * self._step, ratio, 1)
        return _Bound(mass, ((distance * distance + v).sqrt(), abs(k) * self._step))
