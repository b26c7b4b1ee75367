"""How an integrand is bounded on the cells of a ray. A subclass says how it is summed on one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from flint import arb, arb_poly, ctx, fmpq

from verify.algebra.expr import Expr, argument_of, exp, expm1, factors_of, multiply
from verify.algebra.rewrite import walk
from verify.algebra.sigmoids import Phi
from verify.analysis.patches import patch
from verify.analysis.zeros import split_point
from verify.bounds.discs import Disc, TooWide
from verify.bounds.intervals import Interval, around, span
from verify.bounds.tails import Tail, coarse_integral_bound
from verify.errors import Undecided
from verify.proof import Theorem

_ZERO = arb(0)


@dataclass(frozen=True, slots=True)
class Cell:
    """The integral over the cell is within `error` of `value`."""

    low: arb
    high: arb
    error: arb
    value: arb = _ZERO
    size: arb = _ZERO  # a lower estimate of the integral of |f|, which sets the scale for relative errors
    antiderivative: arb_poly | None = None  # in the cell's own coordinate, from -1 to 1
    envelope: Disc | None = None
    done: bool = False  # only splitting can improve it
    guessed: bool = False  # a tail whose error is not yet a bound
    known: list[tuple[arb, arb]] | None = None  # points, each with the integral from `low` to it
    simpler: Expr | None = None  # the integrand on this cell, but for a difference of at most `apart`
    apart: arb = _ZERO


class Ray(ABC):
    """The integral of an expression in t, from 0 to `length`. Its cells are kept, and refined on demand."""

    theorem: Theorem
    wider: float  # the radius of a cell's disc, over the cell's own

    def __init__(self, integrand: Expr, length: arb, bits: int) -> None:
        self.integrand, self.length, self.bits = integrand, length, bits
        self.share = 1 / arb(self.wider).fmpq()
        self._saturating = [factor for factor in factors_of(integrand) if self.saturates(factor[0])]
        first = arb(4)
        ends = [(_ZERO, length)] if length.is_finite() else [(_ZERO, first), (first, length)]
        self.cells = {id(cell): cell for cell in (self.open(low, high) for low, high in ends)}

    def saturates(self, base: Expr) -> bool:
        """Whether it holds Φ of an exponential, or an exponential of one beside a constant."""
        outer = (
            argument_of(f, part) for part in walk(base) for f in (expm1, Phi, exp) if f is not exp or part is not base
        )
        return any(
            argument_of(f, inner) for argument in outer if argument for inner in walk(argument) for f in (exp, expm1)
        )

    def open(self, low: arb, high: arb) -> Cell:
        if high.is_finite():
            return Cell(low, high, (self.height(low, high) * (high - low)).upper())
        return Cell(low, high, (self.height(low, low) * low).upper(), guessed=True)

    def height(self, low: arb, high: arb) -> arb:
        return patch((low + high) / 2, (high - low) / 2).height(self.integrand)

    def certify(self, tail: Cell) -> Cell:
        """Replace a tail's guessed error by a bound. May raise `Divergent`."""
        bound = coarse_integral_bound(self.integrand, tail.low)
        # With many factors, going further out is cheaper than the finer bound.
        further = bound.is_finite() and len(factors_of(self.integrand)) > 16 and tail.low < 2**16
        if not (further or bound < tail.error * 2**20):
            finer = Tail(self.integrand, tail.low).integral_bound()
            bound = bound if bound < finer else finer
        return Cell(tail.low, tail.high, bound)

    def improve(self, cell: Cell, scale: arb) -> list[Cell]:
        """Cells that cover the same ground and come closer to an error of scale × 2^-bits."""
        if not cell.high.is_finite():
            return self._extend(cell)
        if not cell.done:
            better = self.fit(cell, scale) if cell.envelope else self.tighten(cell)
            if better:
                return [better]
        middle = self.middle(cell)
        return [self.open(cell.low, middle), self.open(middle, cell.high)]

    def middle(self, cell: Cell) -> arb:
        return split_point(cell.low, cell.high)

    def _extend(self, tail: Cell) -> list[Cell]:
        start = tail.low
        if tail.guessed and start >= 64 and (bounded := self.certify(tail)).error.is_finite():
            return [bounded]
        if start > arb(2) ** (6 * ctx.prec):
            raise Undecided("a tail could not be bounded")
        further = (start * (2 if start < 64 else max(start.root(3).floor().mid(), arb(4)))).mid()
        return [self.open(start, further), self.open(further, tail.high)]

    def geometry(self, cell: Cell) -> tuple[arb, arb]:
        """The centre and the radius."""
        return (cell.low + cell.high) / 2, (cell.high - cell.low) / 2

    def tighten(self, cell: Cell) -> Cell | None:
        centre, radius = self.geometry(cell)
        try:
            simpler = self.without_flat_factors(cell)
            envelope = patch(centre, radius).disc(self.wider).envelope(simpler or self.integrand)
        except TooWide:
            return None
        height = log_bound(envelope, self.share).exp()
        apart = (height * self.slack).upper() if simpler else _ZERO
        bound = ((height + apart) * 2 * radius).upper()
        error = bound if bound < cell.error else cell.error
        return Cell(cell.low, cell.high, error, envelope=envelope, simpler=simpler, apart=apart)

    def span_on(self, cell: Cell, expr: Expr) -> Interval:
        return span(expr, Interval(cell.low, cell.high))

    def without_flat_factors(self, cell: Cell) -> Expr | None:
        """1 - exp(-e^t) is soon 1 on the real line, but is wild just off it, where it would force tiny discs."""
        flat, total = [], around(fmpq(1))
        for base, power in self._saturating:
            ends = self.span_on(cell, base)
            wider = total * (ends if ends.sign > 0 else -ends) ** power
            if ends.sign and abs(wider.low.union(wider.high) - 1) < self.slack:
                flat.append((base * ends.sign, -power))
                total = wider
        return self.integrand * multiply(flat) if flat else None

    @property
    def slack(self) -> arb:
        """How near to 1 the factors must be that are left out."""
        return arb(2) ** -(self.bits + 16)

    @abstractmethod
    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        """The cell with its value, or None if splitting is better."""

    @abstractmethod
    def part(self, cell: Cell, start: arb, stop: arb) -> arb:
        """The panel's value between two points of the cell."""

    def part_error(self, cell: Cell, start: arb, stop: arb) -> arb:
        """A bound on the height shrinks with the width."""
        return (cell.error * (stop - start) / (cell.high - cell.low)).upper() if cell.high.is_finite() else cell.error


def log_bound(envelope: Disc, share: fmpq) -> arb:
    """A bound on log |f| on a share of the disc's radius."""
    return (envelope.value + abs(envelope.slope) * share + envelope.error * share * share).upper()
