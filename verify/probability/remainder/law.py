"""The law of a quantity that depends on unknowns that remain tied."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial

from verify.algebra.expr import INF, NEG_INF, ONE, Expr, Extreme, Variable, add, as_expr, factors_of, multiply
from verify.algebra.functions import at_most, less
from verify.algebra.rewrite import coefficients, derivative, factored, replace, substitute, walk
from verify.algebra.values import at, ball
from verify.analysis.limits import limit
from verify.analysis.segments import by_sign
from verify.cubature.profiles import Profile
from verify.cubature.slices import Marginal
from verify.errors import Unsupported
from verify.precision import goal_bits
from verify.probability.branches import monotone_parts
from verify.probability.compound import Compound
from verify.probability.joint import Joint
from verify.probability.peaks.gridded import Gridded
from verify.probability.peaks.single import SinglePeak
from verify.probability.peaks.unimodal import Unimodal
from verify.probability.remainder.joint import TiedJoint
from verify.probability.remainder.outline import Outlined
from verify.probability.remainder.reduction import MOST_UNKNOWNS
from verify.probability.remainder.unknowns import signs_on
from verify.proof import Theorem

_W = Variable("⟨quantity⟩")
_ROUGH_BITS = 24  # a density is wanted to no more only in a figure, and so at many points
_NO_DENSITY = "the density of this combination of tied unknowns cannot be computed; its probabilities can"


def tied_law(joint: Joint, g: Expr) -> TiedLaw:
    assert isinstance(joint, TiedJoint)
    return TiedLaw(joint, g)


def peaks_of_eliminated(law: Compound) -> Outlined:
    """Of a quantity that is normal given one unknown. As a weight on two variables it is bounded far sooner."""
    return Outlined(law, TiedLaw(TiedJoint(law.joint, ()), law.g), partial(Gridded, law))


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
        inner, outer = next((inner, outer) for inner, outer in outers if outer.free == {_W})
        if len(inner.free) == 2 and not any(max(coefficients(inner, x) or [0]) == 1 for x in inner.free):
            x, y = sorted(inner.free, key=repr)  # a/(a + b) is a function of a/b
            scaled = substitute(inner, {x: _W * y})
            if (share := multiply((factored(base), power) for base, power in factors_of(scaled))).free == {_W}:
                return x / y, substitute(outer, {_W: share})
        return inner, outer

    @cached_property
    def inner(self) -> TiedLaw:
        return self if self._peeled[1] == _W else TiedLaw(self.joint, self._peeled[0])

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
        if bits and bits <= _ROUGH_BITS and not self.g.kinked:
            heights = [self._outline.rough_height(root) for root, _ in self._roots(point)]
            if None not in heights:
                return add(filter(None, heights)) / self.scale
        return self.height(point, bits) / self.scale

    @cached_property
    def _monotone(self) -> tuple[Expr, Expr, int]:
        """Ends between which the inner value lies, and the one direction that the outer function has there."""
        inner, outer = self._peeled
        ends = self.joint.support.span(inner)
        low, high = (
            as_expr(end.fmpq()) if end.is_finite() else far for end, far in ((ends.low, NEG_INF), (ends.high, INF))
        )
        (_, way), *others = monotone_parts(outer, _W, low, high)
        if others or not way or self.g.kinked:
            raise Unsupported(_NO_DENSITY)
        return low, high, way

    def _roots(self, point: Expr) -> Iterator[tuple[Expr, Expr]]:
        """Where the outer function has this value, with its slope there."""
        if (outer := self._peeled[1]) == _W:
            yield point, ONE
            return
        low, high, _ = self._monotone
        runs = list(by_sign(outer - point, _W, low, high))
        edges = [at(outer, _W, end) for end in (low, high) if not isinstance(end, Extreme)]
        if any(ball(edge).overlaps(ball(point)) for edge in edges if ball(edge).is_finite()):
            raise Unsupported(_NO_DENSITY)
        yield from ((root, at(derivative(outer, _W), _W, root)) for _, _, root in runs[:-1])

    def value_at(self, inner: Expr) -> Expr:
        """The quantity, where its inner value is this."""
        return at(self._peeled[1], _W, inner)

    def image(self, start: Expr, stop: Expr) -> tuple[Expr, Expr]:
        """Of an interval of the inner value."""
        low, high, way = self._monotone
        first, last = (
            limit(self._peeled[1], _W, low, high, side) if end == own else self.value_at(end)
            for end, own, side in ((start, low, -1), (stop, high, 1))
        )
        return (first, last) if way > 0 else (last, first)

    def profile(self, bits: int) -> Profile:
        """Of the quantity's `height`, as a function of its inner value."""
        slope = factored(derivative(self._peeled[1], _W)) * self._monotone[2]
        return self.marginal.profile(lambda w: substitute(slope, {_W: w}), bits)

    def own_peaks(self) -> Outlined:
        return self._outline

    @cached_property
    def _outline(self) -> Outlined:
        return Outlined(self, self, self._single_peak)

    def _single_peak(self) -> SinglePeak | None:
        """If it is the marginal of a log-concave density."""
        if self.g.kinked or self._peeled[1] != _W or not self.marginal.is_log_concave:
            return None
        return SinglePeak(self, Unimodal(Theorem.PREKOPA, self.marginal.support))
