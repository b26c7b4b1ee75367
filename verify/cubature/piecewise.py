"""A function that is known only to lie near some polynomials: where it can be highest, and where it passes a height."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from flint import arb, arb_poly, fmpq

from verify.errors import Undecided
from verify.precision import check_time


class Piece(NamedTuple):
    """From `low` to `high` on one `stretch` of the line, the function is within `error` of the `polynomial`.

    That is in a variable that runs from -1 to 1. An end is None if it is infinite, and the polynomial is then zero.
    """

    stretch: int
    low: fmpq | None
    high: fmpq | None
    polynomial: arb_poly
    error: arb

    def part(self, low: fmpq | None, high: fmpq | None) -> Piece:
        if self.low is None or self.high is None or low is None or high is None:
            return self._replace(low=low, high=high)
        width = self.high - self.low
        line = arb_poly([(low + high - self.low - self.high) / width, (high - low) / width])
        return Piece(self.stretch, low, high, self.polynomial(line), self.error)

    def halves(self) -> list[Piece]:
        assert self.low is not None and self.high is not None
        middle = (self.low + self.high) / 2
        return [self.part(self.low, middle), self.part(middle, self.high)]

    @property
    def middle(self) -> arb:
        """It holds the function's value there."""
        return self.polynomial[0] + arb(0, self.error)

    @property
    def swing(self) -> arb:
        """How far the polynomial can be from its value in the middle."""
        return sum((abs(each) for each in self.polynomial.coeffs()[1:]), arb(0)).upper()


def highest(pieces: list[Piece]) -> tuple[list[list[Piece]], arb]:
    """Runs of parts, outside which the function is below a height that it reaches; and its greatest value."""
    floor, is_done = arb.neg_inf(), False
    while not is_done:
        check_time()
        floor = max(floor, *(piece.middle.lower() for piece in pieces))
        sized = [(piece, swing) for piece in pieces if not piece.middle + (swing := piece.swing) < floor]
        parts = [piece.halves() if swing > piece.middle.rad() else [piece] for piece, swing in sized]
        pieces, is_done = [part for each in parts for part in each], all(len(each) == 1 for each in parts)
    runs = [[pieces[0]]]
    for piece in pieces[1:]:
        last = runs[-1][-1]
        if last.stretch == piece.stretch and last.high == piece.low:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs, floor.union(max((piece.middle + piece.swing).upper() for piece in pieces))


def crossings(pieces: Iterable[Piece], level: arb) -> list[tuple[int, list[Piece]]]:
    """Runs of parts that are above the level (+1) and below it (-1), with any that cannot be told (0) between two such.

    Raises `Undecided` if the function comes too near the level anywhere else.
    """

    def parts(piece: Piece) -> Iterator[tuple[int, Piece]]:
        pending = [piece]
        while pending:
            check_time()
            piece = pending.pop()
            excess, swing = piece.middle - level, piece.swing
            side = 1 if excess > swing else -1 if excess < -swing else 0
            if side or not swing > excess.rad():
                yield side, piece
            else:
                pending += piece.halves()[::-1]

    found = groupby((each for piece in pieces for each in parts(piece)), itemgetter(0))
    runs = [(side, [piece for _, piece in run]) for side, run in found]
    sides = [0, *(side for side, _ in runs), 0]
    if any(not side and before * after >= 0 for before, side, after in zip(sides, sides[1:], sides[2:], strict=False)):
        raise Undecided("the density comes too near the height of the region to tell on which side it is")
    return runs
