"""A function that is analytic in all of its arguments, with a bound on its modulus over any complex polydisc.

Cauchy's estimate turns that one bound into all the others: if |f| ≤ M within the radii r, its derivative of orders n
is at most M Π n!/rⁿ at the centre. So such a function needs no formula for any derivative.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from flint import acb, arb, ctx

from verify.algebra.disc import Disc, TooWide
from verify.algebra.expr import Expr, Function
from verify.precision import check_time, working_precision

Orders = tuple[int, ...]  # of a derivative, one for each argument
Height = Callable[[Sequence[arb], Sequence[arb]], arb]  # of centres and radii; not finite unless f is analytic there
Domain = tuple[Expr | None, Expr | None]
_0 = arb(0)


def cauchy_factor(orders: Orders, radii: Sequence[arb]) -> arb:
    factors = (math.factorial(order) / radius**order for order, radius in zip(orders, radii, strict=True) if order)
    return math.prod(factors, start=arb(1))


def central_difference(f: Callable[..., arb], orders: Orders, centres: Sequence[arb], radii: Sequence[arb]) -> arb:
    """With steps of 2^-precision times the radii. It is a mean of the derivative over the points that it spans."""
    steps = [radius * arb(2) ** -ctx.prec for radius in radii]
    ratios = (abs(centre) / radius + 1 for centre, radius in zip(centres, radii, strict=True) if radius > 0)
    extra = max(int(float(ratio.log_base(2))) for ratio in ratios)
    with working_precision((sum(orders) + 1) * (ctx.prec + extra) + 40):
        total = arb(0)
        for counts in product(*(range(order + 1) for order in orders)):
            axes = list(zip(centres, steps, orders, counts, strict=True))
            weight = math.prod((-1) ** k * math.comb(n, k) / step**n for _, step, n, k in axes if n)
            total += f(*(centre.mid() + step * (n - 2 * k) / 2 for centre, step, n, k in axes)) * weight
    return total


@dataclass(frozen=True)
class Polydisc:
    """The derivative of these `orders` of the function with this `value` and `height`."""

    name: str
    value: Callable[..., arb]
    height: Height
    domain: Domain
    orders: Orders

    def partial(self, index: int) -> Function:
        return _derivative(self._after(index))

    def _after(self, index: int) -> "Polydisc":
        orders = tuple(order + (i == index) for i, order in enumerate(self.orders))
        return Polydisc(self.name, self.value, self.height, self.domain, orders)

    def _radii(self, centres: Sequence[arb], moving: Sequence[bool]) -> list[arb]:
        """Within which the function keeps its order of magnitude. They only steer."""
        none = [_0] * len(centres)
        level, radii = 4 * self.height(centres, none), list(none)
        for index in (index for index, moves in enumerate(moving) if moves):
            size = centres[index].abs_upper()
            radius = size.max(arb(1)) / 4
            for _ in range(ctx.prec // 2):
                check_time()
                if (height := self.height(centres, [*none[:index], radius, *none[index + 1 :]])) <= level:
                    break
                radius = size / 4 if 0 < size < radius and not height.is_finite() else radius / 8
            radii[index] = radius
        return radii

    def _most(self, centres: Sequence[arb], reaches: Sequence[arb], radii: Sequence[arb]) -> arb:
        """A bound on this derivative within the `reaches`, from a polydisc that is wider by the `radii`."""
        wider = [
            reach + (radius if order else 0) for reach, radius, order in zip(reaches, radii, self.orders, strict=True)
        ]
        return (self.height(centres, wider) * cauchy_factor(self.orders, radii)).upper()

    def ball(self, *arguments: arb) -> arb:
        if not any(self.orders):
            return self.value(*arguments)
        if not self.height(arguments, [_0] * len(arguments)).is_finite():
            return arb.nan()
        moving = [bool(order) or not each.is_exact() for order, each in zip(self.orders, arguments, strict=True)]
        radii = self._radii([each.mid() for each in arguments], moving)
        spans = [radius * arb(2) ** -ctx.prec * order for radius, order in zip(radii, self.orders, strict=True)]
        error = _0  # by the mean value theorem
        for index in (index for index, moves in enumerate(moving) if moves):
            error += self._after(index)._most(arguments, spans, radii) * (spans[index] + arguments[index].rad())
        if not error.is_finite():
            return arb.nan()
        return central_difference(self.value, self.orders, arguments, radii) + arb(0, error.upper())

    def disc(self, *arguments: Disc) -> Disc:
        """If |f| ≤ M on a polydisc k times as wide, its terms past the linear ones add up to at most M/(k (k - 1))."""
        centres, reaches = [each.value for each in arguments], [each.reach for each in arguments]
        if not self.height(centres, reaches).is_finite():
            raise TooWide
        radii = self._radii(centres, [bool(n or r > 0) for n, r in zip(self.orders, reaches, strict=True)])
        natural = min(((a / b).lower() for a, b in zip(radii, reaches, strict=True) if b > 0), default=arb(2))
        widths = (natural,) if natural > 3 else (arb(1.5), arb(3))
        errors = (self._most(centres, [k * reach for reach in reaches], radii) / (k * (k - 1)) for k in widths)
        error = min((error.upper() for error in errors if error.is_finite()), default=arb.pos_inf())
        total = Disc(self.ball(*centres), error=error)
        for index, each in enumerate(arguments):
            if reaches[index] > 0:
                total += each.through(_0, self._after(index).ball(*centres), _0)
        if not (total.value + total.reach).is_finite():
            raise TooWide
        return total


@cache
def _derivative(polydisc: Polydisc) -> Function:
    return Function(
        f"derivative {polydisc.orders} of {polydisc.name}",
        polydisc.ball,
        lambda *arguments: polydisc.partial(len(arguments) - 1)(*arguments),
        domain=polydisc.domain,
        polydisc=polydisc,
    )


def meromorphic(name: str, count: int, value: Callable[..., acb], domain: Domain = (None, None)) -> Function:
    """A function of `count` arguments that needs nothing but its values on complex balls.

    It must be real on the real line, and have no branch cut: Arb gives an infinite ball at a pole, but a finite one
    across a cut.
    """

    def real(*arguments: arb) -> arb:
        return value(*map(acb, arguments)).real

    def height(centres: Sequence[arb], radii: Sequence[arb]) -> arb:
        squares = (acb(c + arb(0, r.upper()), arb(0, r.upper())) for c, r in zip(centres, radii, strict=True))
        return found.abs_upper() if (found := value(*squares)).is_finite() else arb.pos_inf()

    polydisc = Polydisc(name, real, height, domain, (0,) * count)
    return Function(name, real, lambda *at: polydisc.partial(count - 1)(*at), domain=domain, polydisc=polydisc)
