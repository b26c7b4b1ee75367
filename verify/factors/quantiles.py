"""The distribution function of a product of factors, from panels that are computed once, and its inverse."""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from flint import arb

from verify.analysis.crossing import crossing_between
from verify.analysis.gauss import error_of
from verify.factors.density import Density
from verify.factors.kinds import NIL, UNIT
from verify.factors.panels import Cover, Fitted, gauss_sums
from verify.factors.slots import NotPlanned, Real
from verify.precision import goal_bits, precision_for, working_precision

_ROUGH_BITS = 40
_LONG_RULE = 64  # a new rule of so many nodes costs more than using the panel's own


class _Share(NamedTuple):
    density: Density
    panel: Fitted
    mass: arb


class Spot(NamedTuple):
    """An exact point `w` of a density's coordinate. `reach` is a distance that it may safely be moved."""

    density: Density
    w: arb
    reach: arb

    @property
    def x(self) -> arb:
        return self.density.positions([self.w])[0]

    @property
    def stretch(self) -> arb:
        """dx/dw."""
        return UNIT if self.density.pivot is None else self.w.exp() * self.density.way

    @property
    def height(self) -> arb:
        """As a density of x."""
        return self.density.values([self.w], [self.x])[0] * self.density.scale / abs(self.stretch)

    def beside(self, step: arb) -> "Spot":
        return Spot(self.density, (self.w + step).mid(), self.reach)


class Masses:
    """Of densities on intervals of x that follow one another. `least` is the smallest tail that will be cut off."""

    def __init__(self, parts: Iterable[tuple[Density, Real, Real]], least: arb) -> None:
        self._bits = goal_bits() + 8 + int(-float(least.log_base(2)))
        self._shares: list[_Share] = []
        error = NIL
        for density, lower, upper in parts:
            cover = Cover(density, *density.ends(lower, upper), 0, self._bits)
            panels = sorted(cover.panels, key=lambda panel: panel.centre.mid())[:: density.way]
            sums = gauss_sums(density, panels)
            self._shares += [_Share(density, p, s[0] * density.scale) for p, s in zip(panels, sums, strict=True)]
            error += cover.errors[0] * abs(density.scale)
        # It holds the errors of all panels, and all that lies outside them, so it covers any union of them.
        self._slack = arb(0, error.abs_upper())
        self.total = sum((share.mass for share in self._shares), self._slack)
        self._entered: dict[int, _Inside] = {}

    def quantile(self, p: Real) -> arb:
        inside = self._holding(p, self._bits)
        return inside.density.positions([inside.crossing()])[0]

    def rough_quantile(self, p: Real) -> Spot:
        inside = self._holding(p, _ROUGH_BITS)
        with working_precision(precision_for(_ROUGH_BITS)):
            return Spot(inside.density, inside.crossing().mid(), inside.panel.radius / 2)

    def below(self, spot: Spot) -> arb:
        """The mass to the left of it."""
        if (index := self._index(spot)) is None:
            raise NotPlanned
        if index not in self._entered:
            before = sum((share.mass for share in self._shares[:index]), self._slack)
            self._entered[index] = _Inside(self._shares[index], spot.density.way, before, self._bits)
        return self._entered[index].excess(spot.w)

    def settled(self, spot: Spot) -> Spot:
        """Nearly the same point, in the coordinate of the panel that holds it."""
        for density in dict.fromkeys([spot.density, *(share.density for share in self._shares)]):
            w = spot.w if density is spot.density else density.coordinate(spot.x).mid()
            if (index := self._index(Spot(density, w, spot.reach))) is not None:
                return Spot(density, w, self._shares[index].panel.radius / 2)
        raise NotPlanned

    def _index(self, spot: Spot) -> int | None:
        for index, (density, panel, _) in enumerate(self._shares):
            if density is spot.density and abs(spot.w - panel.centre) <= panel.radius:
                return index
        return None

    def _holding(self, p: Real, bits: int) -> "_Inside":
        """The mass is counted from the nearer end, so that a far tail keeps its digits."""
        way = -1 if 2 * p > 1 else 1
        excess = self._slack - (p if way > 0 else 1 - p) * self.total
        for share in self._shares[::way]:
            if excess < 0 < excess + share.mass:
                return _Inside(share, way * share.density.way, excess, bits)
            excess += share.mass
        raise NotPlanned


class _Inside:
    """The mass beyond what is wanted, as a panel is run through in the direction `way` of its coordinate."""

    def __init__(self, share: _Share, way: int, excess: arb, bits: int) -> None:
        self._rough = partial(_Inside, share, way, excess, _ROUGH_BITS) if bits > 2 * _ROUGH_BITS else None
        self.density, self.panel, mass = share
        self.way, centre, radius = way, self.panel.centre, self.panel.radius
        self.known = [(centre - radius * way, excess), (centre + radius * way, excess + mass)]
        self.log_tolerance = float(
            (abs(excess / self.density.scale) + abs(mass / self.density.scale)).log()
        ) - bits * math.log(2)

    def crossing(self) -> arb:
        """A long step is dear at many digits, so the search starts from the ends of a rough answer."""
        (low, at_low), (high, at_high) = self.known[:: self.way]
        if self._rough:
            with working_precision(precision_for(_ROUGH_BITS)):
                rough = self._rough().crossing()
            low, high = (rough - rough.rad()).lower().max(low.upper()), (rough + rough.rad()).upper().min(high.lower())
            at_low, at_high = self.excess(low), self.excess(high)
        elif not (low.is_exact() and high.is_exact()):
            low, high = low.upper(), high.lower()
            at_low, at_high = self.excess(low), self.excess(high)
        if not at_low * self.way < 0 < at_high * self.way:
            raise NotPlanned
        ends = at_low * self.way, at_high * self.way
        return crossing_between(lambda w, _: self.excess(w) * self.way, low, high, *ends, self.panel.radius.mid())

    def excess(self, point: arb) -> arb:
        """From the nearest point at which it is known. A search closes in, so its steps need ever fewer nodes.

        A part of the panel has its ρ-ellipse inside the panel's, which is convex. And a disc about any point of the
        panel lies inside if its radius is the gap between a focus and the vertex, so a short part has a larger ρ.
        """
        near, value = min(self.known, key=lambda pair: abs(pair[0] - point).mid())
        _, radius, _, rho, log_height = self.panel
        middle, half = (near + point) / 2, (point - near) / 2
        if half.is_zero():
            return value
        room = radius * ((rho + 1 / rho) / 2 - 1)
        rho = rho.max((room / half.abs_upper()).lower()).min(arb(2) ** 400)
        needed = (float(log_height + half.abs_upper().log()) - self.log_tolerance + 2) / (2 * float(rho.log())) + 1
        count = 4 * math.ceil(max(needed, 1) / 4)
        count = count if count < min(self.panel.nodes, _LONG_RULE) else self.panel.nodes
        ((mass,),) = gauss_sums(self.density, [Fitted(middle, half, count, rho, log_height)])
        value += (mass + arb(0, (error_of(count, log_height, rho) * half).abs_upper())) * self.density.scale * self.way
        self.known.append((point, value))
        return value
