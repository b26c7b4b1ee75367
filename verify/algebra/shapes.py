"""The incomplete gamma and beta functions as functions of their shapes: a bound for complex shapes, and derivatives.

Before it is regularised, either tail is a Laplace transform of a positive measure, so its modulus is at most its value
at the real parts of the shapes. The complete function that divides it loses little off the real line, since
Γ(α)/|Γ(α + iη)| is the product over k of √(1 + η²/(α + k)²), which is at most exp(η² ψ'(α)/2).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from flint import arb, ctx

from verify.algebra.expr import Expr, Function, Variable
from verify.algebra.polydiscs import Orders, cauchy_factor, central_difference
from verify.algebra.rewrite import derivative, substitute

_SHAPES, _Z = (Variable("⟨a⟩"), Variable("⟨b⟩")), Variable("⟨z⟩")


@dataclass(frozen=True)
class Incomplete:
    """A function that is the `lower` tail, or (if `sign` is -1) the `upper`. Each takes the shapes and then z."""

    lower: Callable[..., arb]
    upper: Callable[..., arb]
    density: Callable[..., Expr]
    sign: int = 1

    def radii(self, shapes: Sequence[arb], z: arb, varied: Sequence[bool]) -> list[arb]:
        """Of a polydisc on which the smaller tail keeps its order of magnitude."""
        radii = [(shape.lower() / 4 if moves else arb(0)).mid() for shape, moves in zip(shapes, varied, strict=True)]
        level = 16 * self.height(shapes, [arb(0)] * len(shapes), z)
        for _ in range(ctx.prec // 2):
            if not self.height(shapes, radii, z) > level:
                break
            radii = [radius / 8 for radius in radii]
        return radii

    def height(self, shapes: Sequence[arb], radii: Sequence[arb], z: arb) -> arb:
        """A bound on the smaller tail, at a real z, for complex shapes within these radii. It may not be finite."""
        least, most = _edges(shapes, radii)
        if not all(shape > 0 for shape in least):
            return arb.pos_inf()
        tail = self.lower(least[0], *most[1:], z).upper().min(self.upper(most[0], *least[1:], z).upper())
        return (tail * _loss(least, most, radii)).upper()

    def derivative_height(
        self, orders: Orders, shapes: Sequence[arb], radii: Sequence[arb], more: Sequence[arb], z: arb
    ) -> arb:
        """The same for a derivative, by Cauchy's estimate from a polydisc that is wider by `more`."""
        wider = [radius + (extra if order else 0) for radius, extra, order in zip(radii, more, orders, strict=True)]
        return (self.height(shapes, wider, z) * cauchy_factor(orders, more)).upper()

    def rate(self, orders: Orders, *arguments: Expr) -> Expr:
        """The derivative in z of a derivative in the shapes."""
        names = *_SHAPES[: len(orders)], _Z
        rate = self.density(*names) * self.sign
        for shape, order in zip(names, orders, strict=False):
            for _ in range(order):
                rate = derivative(rate, shape)
        return substitute(rate, dict(zip(names, arguments, strict=True)))

    def _drift(self, orders: Orders, shapes: Sequence[arb], radii: Sequence[arb], z: arb) -> arb:
        """How much a derivative can change across the ball z. Cauchy bounds the same derivative of the density."""
        if z.is_exact():
            return arb(0)
        height = self._greatest_density(shapes, radii, z) * _loss(*_edges(shapes, radii), radii)
        return (height * z.rad() * cauchy_factor(orders, radii)).upper()

    def _greatest_density(self, shapes: Sequence[arb], radii: Sequence[arb], z: arb) -> arb:
        """For real shapes within the radii. Its logarithm is concave in them, so it lies below its tangent plane."""
        a, *b = shapes
        if b:
            logs, both = [z.log(), (-z).log1p()], a + b[0]
            logarithm, shift = both.lgamma(), both.digamma()
        else:
            logs, logarithm, shift = [z.log()], -z, arb(0)
        for shape, radius, power in zip(shapes, radii, logs, strict=True):
            logarithm += (shape - 1) * power - shape.lgamma() + abs(power - shape.digamma() + shift) * radius
        return logarithm.exp()

    def value(self, orders: Orders, *arguments: arb) -> arb:
        """A central difference is a mean of the derivative over the points that it spans."""
        *shapes, z = arguments
        if not self.lower(*arguments).is_finite():
            return arb.nan()
        moved = [bool(order) or not shape.is_exact() for order, shape in zip(orders, shapes, strict=True)]
        radii, none = self.radii(shapes, z, moved), [arb(0)] * len(shapes)
        if not (error := self._drift(orders, shapes, radii, z)).is_finite():
            return arb(0, self.derivative_height(orders, shapes, none, radii, z))
        steps = [radius * arb(2) ** -ctx.prec for radius in radii]
        for index in (i for i, moves in enumerate(moved) if moves):
            higher = tuple(order + (i == index) for i, order in enumerate(orders))
            reach = [step * order for step, order in zip(steps, orders, strict=True)]
            error += self.derivative_height(higher, shapes, reach, radii, z) * (reach[index] + shapes[index].rad())
        small, sign = (self.lower, self.sign) if self.lower(*arguments) < 0.5 else (self.upper, -self.sign)
        total = central_difference(lambda *point: small(*point, z.mid()), orders, shapes, radii)
        return total * sign + arb(0, error.upper())


def _edges(shapes: Sequence[arb], radii: Sequence[arb]) -> tuple[list[arb], list[arb]]:
    """The least and the greatest real parts."""
    pairs = list(zip(shapes, radii, strict=True))
    return [(shape - radius).lower() for shape, radius in pairs], [(shape + radius).upper() for shape, radius in pairs]


def _loss(least: Sequence[arb], most: Sequence[arb], radii: Sequence[arb]) -> arb:
    """How many times smaller the complete function can be than at the real parts of its shapes."""
    rates = [1 / shape + 1 / shape**2 for shape in least]  # at least ψ'
    if len(radii) == 2 and (radii[0].is_zero() or radii[1].is_zero()):
        # Γ(a + b) then loses nearly as much, which leaves ψ'(a) - ψ'(a + b) ≤ b |ψ''(a)|.
        rates = [
            rate.min(other * (1 / a**2 + 2 / a**3)) for rate, a, other in zip(rates, least, most[::-1], strict=True)
        ]
    return sum((rate * radius * radius / 2 for rate, radius in zip(rates, radii, strict=True)), arb(0)).exp()


@dataclass(frozen=True)
class InShapes:
    """Marks a function as an incomplete one, or as a derivative of one."""

    incomplete: Incomplete
    orders: Orders

    def partial(self, index: int) -> Function:
        return _derivative(self.incomplete, tuple(order + (i == index) for i, order in enumerate(self.orders)))


@cache
def _derivative(incomplete: Incomplete, orders: Orders) -> Function:
    return Function(
        f"derivative {orders} of an incomplete function",
        lambda *arguments: incomplete.value(orders, *arguments),
        lambda *arguments: incomplete.rate(orders, *arguments),
        shapes=InShapes(incomplete, orders),
    )
