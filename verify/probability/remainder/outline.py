"""The mode and the regions of a quantity that depends on tied unknowns, from polynomials that follow its density."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial, reduce
from typing import TYPE_CHECKING, TypeVar

from flint import arb

from verify.algebra.expr import ONE, Ball, Expr, add, cite
from verify.algebra.values import ascending, ball, evaluated
from verify.analysis.crossing import UNKNOWN_SIGN, proven_crossing
from verify.cubature.piecewise import Piece, crossings, highest
from verify.cubature.profiles import Profile
from verify.cubature.tails import Unbounded
from verify.errors import Undecided, Unsupported
from verify.precision import goal_bits, precision_for, working_precision
from verify.probability.law import Law
from verify.probability.peaks.base import TAILS_UNSETTLED, Peaks
from verify.probability.peaks.single import SinglePeak
from verify.probability.shape import Peak, Region
from verify.proof import Theorem, by

if TYPE_CHECKING:
    from verify.probability.remainder.law import TiedLaw

_FIRST_BITS, _SPARE_BITS = 18, 10
_MARGIN = 1024  # times the width within which a crossing is first known: its search then stays inside
_ASK_OTHERWISE = "ask for `median`, `interval` or `joint_mode`"
_UNBOUNDED = f"this density was not shown to fall towards both ends of its range; {_ASK_OTHERWISE}"
_TIED = "two peaks of this density are too close in height to tell apart"
T = TypeVar("T")


class Outlined(Peaks):
    """Near a peak heights differ in the second order, so they need twice the digits that are wanted of its place.

    `other` gives another method, if there is one. Only such a one can show that a peak is exactly zero.
    """

    def __init__(self, law: Law, tied: TiedLaw, other: Callable[[], Peaks | None]) -> None:
        """`tied` is the same law, as the cubature takes it."""
        self.law, self._tied, self._other, self._bits = law, tied, cache(other), goal_bits()
        self._found: Profile | None = None
        self._is_refused = False
        self._regions: dict[Expr, Region] = {}

    @contextmanager
    def _finely(self) -> Iterator[None]:
        try:
            with working_precision(precision_for(2 * self._bits + 2 * _SPARE_BITS)):
                yield
        except Unbounded:
            self._is_refused = True
            raise Unsupported(_UNBOUNDED) from None

    def _profile(self, share: arb) -> Profile:
        """One that is fine enough for a region that leaves out this share, whose edge may be about its square high."""
        if self._is_refused:
            raise Unsupported(_UNBOUNDED)
        bits = _FIRST_BITS - 2 * int(float(share.min(arb(1) / 32).log_base(2)))
        if not self._found or self._found.bits < bits:
            self._found = self._tied.profile(bits)
        return self._found

    def rough_height(self, inner: Expr) -> Expr | None:
        """To some digits of the greatest height, which is enough to draw it by."""
        with suppress(Unsupported, Undecided), self._finely():
            return self._profile(arb(1)).at(inner)
        return None

    def _either(self, own: Callable[[], T], ask: Callable[[Peaks], T]) -> T:
        try:
            return own()
        except Unsupported:
            if not (other := self._other()):
                raise
            return ask(other)

    def all(self) -> list[Peak]:
        if not isinstance(self._other(), SinglePeak):
            raise Unsupported(TAILS_UNSETTLED)
        return [self._peak.citing(by(Theorem.PREKOPA))]

    def mode(self) -> tuple[Peak, bool]:
        return self._peak, False

    @cached_property
    def _peak(self) -> Peak:
        return self._either(self._highest, lambda other: other.mode()[0])

    def region(self, p: Expr) -> Region:
        if p not in self._regions:
            self._regions[p] = self._either(partial(self._region, p), lambda other: other.region(p))
        return self._regions[p]

    def _highest(self) -> Peak:
        law = self._tied
        with self._finely():
            profile = self._profile(arb(1))
            for run in highest(profile.pieces)[0]:
                profile.sharpen(run, 2 * self._bits + _SPARE_BITS)
            runs, height = highest(profile.pieces)
            places = [law.value_at(profile.place(run)) for run in runs]
            whole = reduce(arb.union, map(ball, places))
            if not whole.rad() < abs(whole.mid()) * arb(2) ** (-self._bits // 4) + arb(2) ** (-self._bits // 2):
                raise Unsupported(_TIED if len(runs) > 1 else f"this density may have a flat top; {_ASK_OTHERWISE}")
            if whole.contains(0):
                raise Unsupported(f"the peak of this density is at zero, or too near it to be told; {_ASK_OTHERWISE}")
        place = Ball(whole, profile.proof | places[0].proof)
        top = Ball(height, profile.proof) * profile.scale * (ONE if law is self.law else self.law.scale / law.scale)
        return Peak(place, place, top, (law.landmarks[0], law.landmarks[-1]))

    def _region(self, p: Expr) -> Region:
        """The mass above a height falls as the height rises. Only where the region ends does it need all its digits."""
        with self._finely():
            profile = self._profile(1 - ball(p))
            top = highest(profile.pieces)[1].mid().log().mid()
        is_near = False

        def shortfall(log_level: arb, bits: int) -> Expr:
            nonlocal is_near
            with suppress(Undecided):
                pieces = self._above(profile, log_level, is_near)
                wanted = bits if is_near else min(bits, profile.bits)
                found = evaluated(p - add(self._tied.inner.between(*ends, wanted) for ends in pieces))
                if is_near or ball(found).rel_accuracy_bits() > 4:
                    return cite(found, profile.proof)
                is_near = True
                return shortfall(log_level, bits)
            return UNKNOWN_SIGN

        guess = (top + 0.6 * (1 - ball(p)).log() - 0.01).mid()
        level = proven_crossing(shortfall, guess, arb(1) / 4, Theorem.LEVEL)
        pieces = [self._tied.image(*ends) for ends in self._above(profile, level.value, True)]
        return Region(sorted(pieces, key=lambda ends: ascending(ends[0]))).citing(profile.proof | level.proof)

    def _above(self, profile: Profile, log_level: arb, is_sharp: bool) -> list[tuple[Expr, Expr]]:
        """Where the density is above a height, in terms of the law's inner value."""

        def edge(runs: list[tuple[int, list[Piece]]], k: int, side: int) -> Expr:
            beside = k + 2 * side - 1
            if 0 <= beside < len(runs) and not runs[beside][0]:
                return profile.place(runs[beside][1])
            return profile.end(runs[k][1][-side], side)

        with self._finely():
            runs = crossings(profile.pieces, log_level.exp())
            for run in (run for side, run in runs if is_sharp and not side):
                profile.sharpen(run, self._bits + profile.bits - _FIRST_BITS + _SPARE_BITS, _MARGIN)
            runs = crossings(profile.pieces, log_level.exp()) if is_sharp else runs
            return [(edge(runs, k, 0), edge(runs, k, 1)) for k, (side, _) in enumerate(runs) if side > 0]
