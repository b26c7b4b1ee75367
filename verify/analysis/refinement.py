"""Adaptive integration and summation, worst cell first.

Every cell carries a rigorous bound from the moment that it is made, and the cell with the largest
is the next to be refined. So mass cannot hide, however far off or narrow, and no hints are needed.
"""

import heapq
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from flint import arb, ctx

from verify.algebra.expr import Ball
from verify.analysis.rays import Cell, Ray
from verify.errors import Divergent, Undecided
from verify.precision import check_time
from verify.proof import Proof, by

_ZERO = arb(0)
_MOST_STEPS = 100_000
_PATIENCE = 256  # steps


class Window(NamedTuple):
    """The part of a ray between two exact coordinates."""

    ray: Ray
    start: arb
    stop: arb


def whole(ray: Ray) -> Window:
    return Window(ray, _ZERO, ray.length)


def proof_of(rays: Iterable[Ray]) -> Proof:
    return by().union(*(by(ray.theorem) | ray.integrand.proof for ray in rays))


def total(windows: Iterable[Window], bits: int, floor: arb = _ZERO, most_steps: int | None = None) -> Ball:
    """The sum of the windows' integrals, to `bits` relative to the integral of |f| or to `floor`.

    With `most_steps`, the enclosure is returned as it stands after that much work.
    Raises `Divergent` if the integral is infinite.
    """
    windows = list(windows)
    try:
        return Ball(_Refinement(windows, floor).run(bits, most_steps), proof_of(window.ray for window in windows))
    except Divergent:
        signs = {_divergence(window.ray) for window in windows if not window.stop.is_finite()} - {0}
        raise Divergent(sum(signs)) from None


def _divergence(ray: Ray) -> int:
    """The sign of an infinite tail, or 0 for a finite one."""
    start = arb(64)
    while start < arb(2) ** (6 * ctx.prec):
        try:
            if ray.certify(Cell(start, ray.length, _ZERO)).error.is_finite():
                return 0
        except Divergent as infinite:
            return infinite.sign
        start = (start * start.sqrt().floor()).mid()
    raise Undecided("one tail diverges, and the other could not be judged")


class _Refinement:
    def __init__(self, windows: list[Window], floor: arb) -> None:
        self.scale = floor
        self.heap: list[tuple[arb, int, Cell, Window, arb]] = []
        self.order = count()
        for window in windows:
            for cell in window.ray.cells.values():
                self._push(cell, window)

    def _push(self, cell: Cell, window: Window) -> None:
        if cell.high <= window.start or cell.low >= window.stop:
            return
        value, size, error = cell.value, cell.size, cell.error
        if cell.low < window.start or cell.high > window.stop:
            start, stop = max(cell.low, window.start), min(cell.high, window.stop)
            value = window.ray.part(cell, start, stop)
            size = abs(value).lower()
            error = window.ray.part_error(cell, start, stop)
        if size > self.scale and size > 2 * error:
            self.scale = size
        heapq.heappush(
            self.heap, (-error if error.is_finite() else arb.neg_inf(), next(self.order), cell, window, value)
        )

    def _replace(self, cell: Cell, window: Window, cells: list[Cell]) -> None:
        del window.ray.cells[id(cell)]
        for new in cells:
            window.ray.cells[id(new)] = new
            self._push(new, window)

    def run(self, bits: int, most_steps: int | None) -> arb:
        tolerance = arb(2) ** -(bits + 3)
        for step in range(_MOST_STEPS):
            check_time()
            is_open = self.heap and -self.heap[0][0] > self.scale * tolerance
            # If no mass has turned up for long, it may lie in a tail whose height was only guessed.
            is_lost = step % _PATIENCE == _PATIENCE - 1 and not self.scale > 0 and any(e[2].guessed for e in self.heap)
            # Cells whose bounds are astronomical would keep a tail waiting that is plainly infinite.
            is_lost |= step == 4 * _PATIENCE and any(entry[2].guessed for entry in self.heap)
            if is_open and not is_lost and (most_steps is None or step < most_steps):
                _, _, cell, window, _ = heapq.heappop(self.heap)
                self._replace(cell, window, window.ray.improve(cell, self.scale))
            elif guessed := [entry for entry in self.heap if entry[2].guessed]:
                self.heap = [entry for entry in self.heap if not entry[2].guessed]
                heapq.heapify(self.heap)
                for _, _, cell, window, _ in guessed:
                    self._replace(cell, window, [window.ray.certify(cell)])
            else:
                error = -sum((entry[0] for entry in self.heap), _ZERO)
                return sum((entry[4] for entry in self.heap), _ZERO) + arb(0, error.upper())
        raise Undecided("an integral did not settle")
