"""Peaks and highest-density regions, from the runs on which a density is monotone."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flint import arb

from verify.algebra.expr import INF, ZERO, Ball, Expr, add, cite, exp
from verify.algebra.values import ascending, ball, compare, evaluated, in_order
from verify.analysis.crossing import UNKNOWN_SIGN, proven_crossing
from verify.errors import Undecided, Unsupported
from verify.precision import goal_bits, precision_for, working_precision
from verify.probability.law import Law
from verify.proof import CHOSEN, Proof, Theorem


class Run(NamedTuple):
    """From `start` to `stop` the density goes from `first` to `last`: up (+1), down (-1) or neither.

    `reach` gives the point where it has a given height. `seamless` says that it continues the run before.
    Of a `vague` one, all that is known is that every height on it lies in `first`, which is also its `last`;
    or, if it runs to a pole, that no height on it is below that at its other end.
    """

    start: Expr
    stop: Expr
    first: Expr
    last: Expr
    direction: int
    reach: Callable[[Expr], Expr] | None = None
    seamless: bool = False
    vague: bool = False


class Peak(NamedTuple):
    """A flat top runs from `position` to `until`. The `basin` ends at the troughs on either side."""

    position: Expr
    until: Expr
    height: Expr
    basin: tuple[Expr, Expr]

    def citing(self, proof: Proof) -> "Peak":
        return self._replace(position=cite(self.position, proof), until=cite(self.until, proof))


class Region(NamedTuple):
    """`unique` is False if the density is flat at the region's edge, so that other regions would do as well."""

    pieces: list[tuple[Expr, Expr]]
    unique: bool = True

    def citing(self, proof: Proof) -> "Region":
        return self._replace(pieces=[(cite(start, proof), cite(stop, proof)) for start, stop in self.pieces])


def _moves(runs: Sequence[Run]) -> Iterator[Run]:
    """The runs, with the jumps between them as runs of no width."""
    yield Run(runs[0].start, runs[0].start, ZERO, runs[0].first, 1)
    for before, run in zip([None, *runs], runs, strict=False):
        if before and not run.seamless:
            if compare(before.stop, run.start):
                yield Run(before.stop, before.stop, before.last, ZERO, -1)
                yield Run(run.start, run.start, ZERO, run.first, 1)
            elif before.direction * run.direction >= 0:  # at a turn, a jump would change nothing
                yield Run(run.start, run.start, before.last, run.first, compare(run.first, before.last))
        yield run
    yield Run(runs[-1].stop, runs[-1].stop, runs[-1].last, ZERO, -1)


def peaks_of(runs: Sequence[Run]) -> list[Peak]:
    moves = [move for move in _moves(runs) if move.direction]
    turns = [(a, b) for a, b in itertools.pairwise(moves) if a.direction != b.direction]
    troughs = [moves[0].start, *(down.stop for down, _ in turns[1::2]), moves[-1].stop]
    peaks = []
    for i, (up, down) in enumerate(turns[::2]):
        height = up.last if up.last == down.first else higher(up.last, down.first)
        peaks.append(Peak(up.stop, down.start, height, (troughs[i], troughs[i + 1])))
    return peaks


def higher(a: Expr, b: Expr) -> Expr:
    try:
        return max(a, b, key=ascending)
    except Undecided:
        return Ball(ball(a).max(ball(b)), a.proof | b.proof)


def highest_of_runs(runs: Sequence[Run]) -> tuple[Peak, bool]:
    """`highest`, where some runs are vague. They must all be lower."""
    if poles := [end for run in runs for end, h in ((run.start, run.first), (run.stop, run.last)) if h is INF]:
        places = in_order(poles)
        return Peak(places[0], places[0], INF, (runs[0].start, runs[-1].stop)), len(places) > 1
    stretches = [list(group) for vague, group in itertools.groupby(runs, lambda run: run.vague) if not vague]
    peaks = [peak for stretch in stretches for peak in peaks_of(stretch)]
    top = max((ball(peak.height).lower() for peak in peaks), default=arb(0))
    if not peaks or not all(ball(run.first) < top for run in runs if run.vague):
        raise Unsupported("the peak of this density may lie at a kink or an end, where its slope is not known")
    return highest(peaks, False)


def highest(peaks: Sequence[Peak], symmetric: bool) -> tuple[Peak, bool]:
    """The leftmost of the highest peaks, and whether another is as high. Mirror images are not compared."""
    candidates = peaks[: (len(peaks) + 1) // 2] if symmetric else peaks
    top = max(candidates, key=lambda peak: ball(peak.height).mid())
    sides = [0 if peak is top else compare(peak.height, top.height) for peak in candidates]
    if max(sides) > 0:
        raise Undecided("two peaks are too close in height to tell apart")
    index = sides.index(0)
    return candidates[index], sides.count(0) > 1 or (symmetric and 2 * index + 1 < len(peaks))


def _above(runs: Sequence[Run], level: Expr) -> list[tuple[Expr, Expr]]:
    """Where the density exceeds `level`."""
    pieces = []
    for run in runs:
        low, high = (run.last, run.first) if run.direction < 0 else (run.first, run.last)
        if compare(high, level) <= 0:
            continue
        if compare(low, level) >= 0:
            pieces.append((run.start, run.stop))
        else:
            if not run.reach:
                raise Undecided("a region ends where the density is only bounded")
            pieces.append((run.reach(level), run.stop) if run.direction > 0 else (run.start, run.reach(level)))
    return _joined(pieces)


def _joined(pieces: list[tuple[Expr, Expr]]) -> list[tuple[Expr, Expr]]:
    joined: list[tuple[Expr, Expr]] = []
    for start, stop in pieces:
        if joined and not compare(joined[-1][1], start):
            start = joined.pop()[0]
        joined.append((start, stop))
    return joined


class BelowTheFloor(Undecided):
    """The region reaches heights at which the runs are vague."""


def highest_density(
    law: Law, runs: Sequence[Run], p: Expr, floor: arb | None = None, step: arb | None = None
) -> Region:
    """With a `floor`, the search goes up from that height, first by `step` in its logarithm."""

    def shortfall(pieces: list[tuple[Expr, Expr]], bits: int) -> Expr:
        return evaluated(p - add(law.between(a, b, bits) for a, b in pieces))

    for level in in_order(run.first for run in runs if not run.direction):
        flats = [(run.start, run.stop) for run in runs if not run.direction and not compare(run.first, level)]
        pieces = _above(runs, level)
        width = (shortfall(pieces, goal_bits()) if pieces else p) * law.scale / level
        if compare(width, ZERO) > 0 and (spare := compare(add(b - a for a, b in flats), width)) >= 0:
            for start, stop in flats:  # the flats are taken from the left until the mass is made up
                whole = compare(stop - start, width) < 0
                pieces.append((start, stop if whole else start + width))
                width -= stop - start
                if not whole:
                    break
            return Region(_joined(sorted(pieces, key=lambda piece: ascending(piece[0]))), unique=not spare)

    def rising(log_level: arb, bits: int) -> Expr:
        try:
            with working_precision(precision_for(bits + 12)):
                pieces = _above(runs, Ball(log_level.exp(), CHOSEN))
            return shortfall(pieces, bits)
        except Undecided:
            return UNKNOWN_SIGN

    finite = [ball(h).mid() for run in runs for h in (run.first, run.last) if h is not INF and ball(h) > 0]
    guess = (max(finite).log() - 1.375).mid() if finite else arb(0.375)
    if floor is not None and not ball(rising(guess := floor.log().upper(), 12)) < 0:
        raise BelowTheFloor("the height of the region could not be bracketed")
    return Region(
        _above(runs, evaluated(exp(proven_crossing(rising, guess, arb(1) if step is None else step, Theorem.LEVEL))))
    )
