"""The distribution of one quantity, and its generalized quantiles."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from flint import arb

from verify.algebra.expr import ONE, ZERO, Expr, Extreme, cite
from verify.algebra.functions import at_most, equal, less
from verify.algebra.values import ball, in_order, likely_rational, sign
from verify.analysis.crossing import UNKNOWN_SIGN, Line
from verify.analysis.lattice import first_true
from verify.errors import Undecided, Unsupported
from verify.precision import goal_bits
from verify.proof import Theorem

_ROUGH_BITS = 16


class Ladder(NamedTuple):
    """Too many atoms to list: `position` increases with its whole argument. None stands for no end."""

    position: Callable[[int], Expr]
    first: int | None
    last: int | None


class Law(ABC):
    """`landmarks` are in order, and the first and last bound the support.

    If `complete`, they and the ladders hold every atom and both ends of every gap. Between them the distribution
    function is then constant or strictly increasing, which is what settles a tie.
    """

    g: Expr
    landmarks: list[Expr]
    ladders: list[Ladder]
    complete: bool
    exact: bool

    @property
    @abstractmethod
    def has_density(self) -> bool:
        """False if the law has only atoms."""

    @property
    def scale(self) -> Expr:
        """The heights of runs and peaks are this many times the density."""
        return ONE

    @abstractmethod
    def may_be_atom(self, quantile: Expr) -> bool: ...

    @abstractmethod
    def probability(self, event: Expr, exact: bool = False) -> Expr:
        """Of an event in the variables of g."""

    @abstractmethod
    def excess(self, point: Expr, p: Expr, inclusive: bool, bits: int) -> Expr:
        """A positive multiple of P(g ≤ point) - p, or of P(g < point) - p."""

    @abstractmethod
    def between(self, start: Expr, stop: Expr, bits: int) -> Expr:
        """The probability from `start` to `stop`, for a law without atoms."""

    @abstractmethod
    def density(self, point: Expr) -> Expr:
        """The density or, where the law has only atoms, the mass."""

    @abstractmethod
    def height(self, point: Expr, bits: int | None = None) -> Expr:
        """`scale` times the density, or the larger of its two limits."""

    def top(self) -> Expr:
        """The upper end of the support."""
        raise Unsupported("the upper end of the support of this quantity is not known")

    def is_centre(self, point: Expr) -> bool:
        """True only if the law is shown to be symmetric about the point."""
        return False

    def guesses(self, value: arb) -> Iterator[Expr]:
        """Exact numbers that a quantile in this ball may be."""
        if guess := likely_rational(value):
            yield guess

    def side(self, point: Expr, p: Expr, inclusive: bool = True) -> int:
        """The sign of P(g ≤ point) - p, or of P(g < point) - p."""
        if isinstance(point, Extreme):
            return -1 if point.sign < 0 else sign(1 - p)
        for bits in (_ROUGH_BITS, goal_bits()):
            excess = self.excess(point, p, inclusive, bits)
            if not excess.inexact or not ball(excess).contains(0):
                return sign(excess)
        below = (at_most if inclusive else less)(self.g, point)
        try:
            return sign(self.probability(below, exact=True) - p)
        except Undecided:  # the other side may be a finite sum
            return sign(1 - p - self.probability(equal(below, ZERO), exact=True))

    def quantile(self, p: Expr, strict: bool = False) -> Expr:
        """inf{x: F(x) ≥ p} for 0 < p ≤ 1; if `strict`, inf{x: F(x) > p} for p < 1."""
        if not sign(1 - p):
            return self.top()

        def reached(point: Expr) -> bool:
            return self.side(point, p) >= int(strict)

        points = self.landmarks
        # A ladder may crowd toward an atom at either end, and a search along it would then never stop.
        if any(ladder.first is None for ladder in self.ladders) and reached(points[0]):
            return points[0]
        if any(ladder.last is None for ladder in self.ladders) and self.side(points[-1], p, inclusive=False) < 0:
            return points[-1]
        for position, first, last in self.ladders:
            k = first_true(lambda k, position=position: reached(position(k)), first, last)  # type: ignore[misc]
            rungs = [last] if k is None else [k] if k == first else [k - 1, k]
            points = in_order([*points, *(position(rung) for rung in rungs if rung is not None)])
        index = first_true(lambda i: i == len(points) - 1 or reached(points[i]), 0, len(points) - 1)
        if not index:
            return points[0]
        lower, upper = points[index - 1], points[index]
        before = self.side(upper, p, inclusive=False)
        if before < 0 or (before == 0 and (strict or self.complete)):
            return upper
        if strict and self.complete and not self.side(lower, p):
            return lower
        return self._solve(p, lower, upper)

    def _solve(self, p: Expr, lower: Expr, upper: Expr) -> Expr:
        def excess(point: Expr, bits: int) -> Expr:
            try:
                return self.excess(point, p, True, bits)
            except Undecided:  # as at a kink that the search has hit: it then brackets the point instead
                return UNKNOWN_SIGN

        found = Line(lower, upper).crossing(excess, Theorem.BRACKET)
        if not self.complete and self.may_be_atom(found) and (atom := likely_rational(ball(found))):
            with suppress(Undecided):
                if self.side(atom, p, inclusive=False) < 0 < self.side(atom, p):  # one that was not listed
                    return cite(atom, found.proof)
        if self.exact and self.complete:
            for guess in self.guesses(ball(found)):
                try:
                    if ball(guess).overlaps(ball(found)) and not self.side(guess, p):
                        return cite(guess, found.proof)
                except Undecided:
                    continue
        return found
