"""Gauss–Legendre panels for an integrand G(t, F(t)) in which F is itself an integral.

On each cell, F is within ε of a finite sum S that is analytic about the cell. The rule is applied to G(t, S(t)), and by
the mean value theorem that differs from the integrand by at most ε times the greatest |∂G/∂F|.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress

from flint import arb, ctx, fmpq

from verify.algebra.expr import Apply, Ball, Expr, Function, Variable, factors_of, multiply
from verify.algebra.rewrite import derivative, replace, substitute, walk
from verify.algebra.values import ball
from verify.analysis.charts import t
from verify.analysis.gauss import GaussRay
from verify.analysis.panels import Panel
from verify.analysis.patches import patch
from verify.analysis.rays import Cell, log_bound
from verify.bounds.discs import Disc, OnDisc, TooWide
from verify.bounds.intervals import EVERYTHING, Interval, span
from verify.errors import Unsupported
from verify.proof import CHOSEN, Theorem

_ZERO, _INF = arb(0), arb.pos_inf()
_MOST_FAILURES = 600


class Panelled(ABC):
    @abstractmethod
    def panel(self, over: Interval, bits: int, floor: arb) -> Panel:
        """Good to `bits` relative to the integral of |g|, or to `floor`. Raises `TooWide`."""

    @abstractmethod
    def rough_span(self, over: Interval) -> Interval:
        """From a ceiling, if there is one, which costs next to nothing."""

    @abstractmethod
    def by_cells(self, over: Interval) -> Interval: ...

    @abstractmethod
    def is_analytic_at(self, point: arb) -> bool: ...

    @abstractmethod
    def probe(self, point: arb) -> None:
        """Raises, if the integral is proven infinite for a whole neighbourhood of a point that is not zero."""


def integrals_in(expr: Expr) -> dict[Expr, Panelled]:
    found: dict[Expr, Panelled] = {}
    for part in walk(expr):
        if isinstance(part, Apply) and isinstance(part.function.bounds, Panelled):
            found[part] = part.function.bounds
    return found


@dataclasses.dataclass(frozen=True)
class _OnOneDisc:
    """The bounds of a panel's sum, which is only ever asked for them on the disc of its own cell."""

    bound: Disc

    def disc(self, z: Disc) -> Disc:
        return self.bound

    def span(self, over: Interval) -> Interval:
        return EVERYTHING

    def most(self, z: Expr, start: arb) -> None:
        return None

    least = most


class NestedRay(GaussRay):
    theorem = Theorem.NESTED

    def __init__(self, integrand: Expr, length: arb, bits: int) -> None:
        self._integrals, self._outer, self._failures = {}, integrand, 0
        for index, (part, integral) in enumerate(reversed(integrals_in(integrand).items())):
            self._integrals[name := Variable(f"⟨F{index}⟩")] = integral
            self._outer = replace(self._outer, part, name)
        self._weight = multiply(pair for pair in factors_of(self._outer) if pair[0].free <= {t})
        self._rates = {name: derivative(self._outer, name) for name in self._integrals}
        found = dict(self._summands_that_level_off())
        self._levelling = {part: rate for part, rate in found.items() if found.keys().isdisjoint(walk(rate))}
        super().__init__(integrand, length, bits)

    def _summands_that_level_off(self) -> Iterator[tuple[Expr, Expr]]:
        """Each with its coefficient. Φ(e^t) is soon constant on the real line, and wild just off it."""
        name = Variable("⟨level⟩")
        for part in walk(self._outer):
            if isinstance(part, Apply) and part.free == {t} and all(part.function.image) and part.function.direction:
                without = replace(self._outer, part, name)
                with suppress(Unsupported):
                    if (rate := derivative(without, name)).free <= {t}:
                        yield part, rate

    def _rest(self, low: arb, high: arb, by_cells: bool = False) -> arb:
        """A bound on the integrand without its factors that hold no integral."""
        over = Interval(low, high)
        box = {t: over} | {
            name: (f.by_cells if by_cells else f.rough_span)(over) for name, f in self._integrals.items()
        }
        return span(self._outer / self._weight, box).magnitude

    def height(self, low: arb, high: arb) -> arb:
        size = patch((low + high) / 2, (high - low) / 2).height(self._weight) * self._rest(low, high)
        if size.is_finite():
            return size.upper()
        for integral in self._integrals.values():
            integral.probe((low + high) / 2)
        return _INF

    def improve(self, cell: Cell, scale: arb) -> list[Cell]:
        if cell.low > arb(2) ** ctx.prec and not cell.error.is_finite():
            raise Unsupported("no bound was found for the tail of this double integral, which may be infinite")
        return super().improve(cell, scale)

    def tighten(self, cell: Cell) -> Cell | None:
        """The envelope is that of the weight, times a bound on the rest for real t. It only steers `fit`."""
        centre, radius = self.geometry(cell)
        near = patch(centre, radius)
        try:
            envelope = near.disc(self.wider).envelope(self._weight)
        except TooWide:
            return None
        gain = log_bound(envelope, self.share).exp() / near.height(self._weight)
        bound = (cell.error * gain).upper() if 0 < gain < 1 and cell.error.is_finite() else cell.error
        return Cell(cell.low, cell.high, bound, envelope=envelope)

    def fit(self, cell: Cell, scale: arb) -> Cell | None:
        assert cell.envelope
        real = log_bound(cell.envelope, self.share)
        if cell.error > scale * 2**16:  # as where an event is rare, and its ceiling is 1
            bound = (real.exp() * self._rest(cell.low, cell.high, by_cells=True) * (cell.high - cell.low)).upper()
            if bound < cell.error / 256:
                return dataclasses.replace(cell, error=bound)
        # A panel is dear, so none is made for a cell that its weight alone would have split.
        wasted = real - cell.envelope.value
        if scale > 0 and cell.error.is_finite():
            wasted = wasted.min((cell.error / scale).log())
        if not log_bound(cell.envelope, fmpq(1)) - real + wasted < 12 + self.bits / 3:
            return None
        with suppress(TooWide):
            if fitted := self._by_panels(cell, scale):
                return fitted
        self._failures += 1
        if self._failures > _MOST_FAILURES:
            raise Unsupported("the integrand of this double integral could not be bounded near some of its points")
        return None

    def _by_panels(self, cell: Cell, scale: arb) -> Cell | None:
        centre, radius = self.geometry(cell)
        disc = OnDisc(centre, radius * self.wider)

        def greatest(rate: Expr) -> arb:
            return log_bound(disc.envelope(rate), self.share).exp()

        outer, dropped = self._outer, _ZERO
        for part, rate in self._levelling.items():
            ends = span(part, Interval(cell.low, cell.high))
            with suppress(TooWide):
                if (apart := (ends.high - ends.low) * greatest(rate)) * radius < scale * self.slack:
                    outer, dropped = replace(outer, part, Ball(ends.low, CHOSEN)), dropped + apart
        panels = {}
        for name, integral in self._integrals.items():
            linear = self._rates[name].free <= {t}
            floor = (scale / (2 * radius * greatest(self._rates[name]))).lower() if linear else _ZERO
            floor = floor if floor.is_finite() else _ZERO
            panels[name] = integral.panel(Interval(cell.low, cell.high), self.bits + 6, floor)
        try:
            sums, envelope = self._sums(outer, panels, Panel.loose_disc, disc)
        except TooWide:
            sums, envelope = self._sums(outer, panels, Panel.tight_disc, disc)
        between = {name: sums[name] + Ball(arb(0, panel.error), CHOSEN) for name, panel in panels.items()}
        dropped += sum((greatest(substitute(self._rates[n], between)) * panels[n].error for n in panels), _ZERO)
        smooth = Cell(
            cell.low,
            cell.high,
            cell.error,
            envelope=envelope,
            simpler=substitute(outer, sums),
            apart=dropped.upper(),
        )
        # Where F cancels, accuracy is asked relative to the integral of |g|, as it is in one variable.
        sizes = (abs(ball(substitute(self._rates[name], sums), centre)) * panels[name].size for name in panels)
        size = (sum(sizes, _ZERO) * radius / 16).lower()
        size = size if size > 0 else _ZERO
        fitted = super().fit(smooth, max(scale, size))
        return fitted and dataclasses.replace(fitted, size=max(fitted.size, size))

    def _sums(
        self, outer: Expr, panels: dict[Variable, Panel], bound: Callable[[Panel], Disc], disc: OnDisc
    ) -> tuple[dict[Variable, Expr], Disc]:
        sums = {name: Function("sum", each.value, bounds=_OnOneDisc(bound(each)))(t) for name, each in panels.items()}
        return sums, disc.envelope(substitute(outer, sums))
