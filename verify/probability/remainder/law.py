"""The law of a quantity that depends on unknowns that remain tied."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from verify.algebra.expr import INF, NEG_INF, ONE, Expr, Extreme, Variable, add, as_expr
from verify.algebra.functions import at_most, less
from verify.algebra.rewrite import derivative, replace, walk
from verify.algebra.values import at, ball
from verify.analysis.segments import by_sign
from verify.cubature.slices import Marginal
from verify.errors import Unsupported
from verify.precision import goal_bits
from verify.probability.branches import monotone_parts
from verify.probability.compound import Compound
from verify.probability.joint import Joint
from verify.probability.remainder.joint import TiedJoint
from verify.probability.remainder.reduction import MOST_UNKNOWNS
from verify.probability.remainder.unknowns import signs_on

_W = Variable("⟨quantity⟩")
_NO_DENSITY = "the density of this combination of tied unknowns cannot be computed; its probabilities can"


def tied_law(joint: Joint, g: Expr) -> TiedLaw:
    assert isinstance(joint, TiedJoint)
    return TiedLaw(joint, g)


class TiedLaw(Compound):
    joint: TiedJoint

    def __init__(self, joint: TiedJoint, g: Expr) -> None:
        super().__init__(joint, g, joint.mean, conditioned=True)
        self._coarse: dict[Expr, TiedJoint] = {}

    def is_centre(self, point: Expr) -> bool:
        """A weight without kinks leaves no gap in which a median could lie."""
        return self._is_connected() and self.joint.is_odd(self.g - point)

    def excess(self, point: Expr, p: Expr, inclusive: bool, bits: int) -> Expr:
        """A probability far below p is not needed to its own digits."""
        is_upper = bool(ball(p) > 0.5)
        joint = self._coarse.setdefault(p, self.joint.to_within(1 - p if is_upper else p))
        if is_upper:
            return 1 - p - joint.mean((less if inclusive else at_most)(point, self.g), bits)
        return joint.mean((at_most if inclusive else less)(self.g, point), bits) - p

    def between(self, start: Expr, stop: Expr, bits: int) -> Expr:
        ends = [less(a, b) for a, b in ((start, self.g), (self.g, stop)) if Extreme not in (type(a), type(b))]
        joint = self._coarse.setdefault(ONE, self.joint.to_within(ONE / 64))
        return joint.mean(ends[0] * ends[-1] if ends else ONE, bits)

    @cached_property
    def _peeled(self) -> tuple[Expr, Expr]:
        """(inner, outer): the quantity is a function `outer` of one value, which holds all its variables."""
        outers = ((part, replace(self.g, part, _W)) for part in walk(self.g) if part.free == self.g.free)
        return next((inner, outer) for inner, outer in outers if outer.free == {_W})

    @cached_property
    def marginal(self) -> Marginal:
        """Of the inner value, which takes the place of a variable in which it is linear."""
        inner = self._peeled[0]
        wider, _ = self.joint.widened(inner.free, MOST_UNKNOWNS + 1, 4)
        return Marginal(wider.regions, inner, signs_on)

    def height(self, point: Expr, bits: int | None = None) -> Expr:
        if self.g.kinked:
            raise Unsupported(_NO_DENSITY)
        heights = (self.marginal.at(root, bits or goal_bits()) / abs(slope) for root, slope in self._roots(point))
        return add(heights)

    @cached_property
    def scale(self) -> Expr:
        return self.joint.widened(self.g.free, MOST_UNKNOWNS + 1, None)[1]

    def density(self, point: Expr, bits: int | None = None) -> Expr:
        if not self.has_density or self._is_stepped(self.g):
            return super().density(point, bits)
        return self.height(point, bits) / self.scale

    def _roots(self, point: Expr) -> Iterator[tuple[Expr, Expr]]:
        """Where the outer function has this value, with its slope there."""
        inner, outer = self._peeled
        if outer == _W:
            yield point, ONE
            return
        ends = self.joint.support.span(inner)
        low, high = (
            as_expr(end.fmpq()) if end.is_finite() else far for end, far in ((ends.low, NEG_INF), (ends.high, INF))
        )
        parts = [part for part, _ in monotone_parts(outer, _W, low, high)]
        runs = list(by_sign(outer - point, _W, low, high))
        edges = [at(outer, _W, end) for end in (low, high) if not isinstance(end, Extreme)]
        if len(parts) > 1 or any(ball(edge).overlaps(ball(point)) for edge in edges if ball(edge).is_finite()):
            raise Unsupported(_NO_DENSITY)
        yield from ((root, at(derivative(outer, _W), _W, root)) for _, _, root in runs[:-1])

    def log_concave_support(self) -> tuple[Expr, Expr] | None:
        if self.g.kinked or self._peeled[1] != _W or not self.marginal.is_log_concave:
            raise Unsupported(
                "this marginal density is not shown to have one peak, as it is where the posterior is log-concave;"
                " ask for `median`, `interval` or `joint_mode`"
            )
        return self.marginal.support
