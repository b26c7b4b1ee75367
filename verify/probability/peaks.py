"""The peaks and the highest-density regions of a quantity, by the method that suits its law."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial

from flint import arb

from verify.algebra.expr import ONE, ZERO, Ball, Expr, as_expr, cite
from verify.algebra.functions import at_most, less
from verify.algebra.values import ball, compare
from verify.analysis.charts import anchor
from verify.analysis.crossing import Line
from verify.errors import IllPosed, Undecided, Unsupported
from verify.precision import goal_bits
from verify.probability.compound import Compound
from verify.probability.counts import unimodal_counts
from verify.probability.discrete import Stems, stems_of
from verify.probability.law import Law
from verify.probability.runs import runs_of
from verify.probability.shape import Peak, Region, Run, highest, highest_density, peaks_of
from verify.probability.summit import reach, summit
from verify.probability.transformed import Transformed
from verify.probability.unimodal import Unimodal, unimodal
from verify.proof import Proof, Theorem, by

TAILS_UNSETTLED = "a further peak far out in a tail could not be ruled out; ask for `mode` or `hpd` instead"
_FEW_ATOMS, _MOST_ATOMS = 200, 20_000


class Shape(ABC):
    """Heights are the law's `scale` times the density or the mass."""

    law: Law

    @abstractmethod
    def peaks(self) -> list[Peak]:
        """All of them, from left to right."""

    @abstractmethod
    def region(self, p: Expr) -> Region: ...

    def mode(self) -> tuple[Peak, bool]:
        """The leftmost highest peak, and whether it is tied with another."""
        peaks = self.peaks()
        return highest(peaks, len(peaks) > 1 and isinstance(self.law, Transformed) and self.law.centre is not None)

    def shares(self) -> list[Expr]:
        """The mass of each peak, from trough to trough. An atom in a trough goes to the left."""
        law, basins = self.law, [peak.basin for peak in self.peaks()]
        if law.has_density:
            return [law.between(*basin, goal_bits()) for basin in basins]
        troughs = [stop for _, stop in basins[:-1]]
        after, before = [ONE, *(less(at, law.g) for at in troughs)], [*(at_most(law.g, at) for at in troughs), ONE]
        return [law.probability(a * b) for a, b in zip(after, before, strict=True)]


def shape_of(law: Law) -> Shape:
    if isinstance(law, Transformed):
        if law.has_density and (law.atoms or law.ladders):
            raise IllPosed("this has both atoms and a density, and a mass cannot be compared with a height")
        return _Isolated(law, runs_of(law)) if law.has_density else _Listed(law, stems_of(law))
    assert isinstance(law, Compound)
    if not law.has_density:
        return _Counted(law)
    densities = law.densities()
    if densities.parts and (found := unimodal(densities.parts, densities.convolution)):
        return _SinglePeak(law, found)
    raise Unsupported("no")


class _Isolated(Shape):
    """A density whose every run is known."""

    def __init__(self, law: Law, runs: list[Run]) -> None:
        self.law, self._runs = law, runs

    def peaks(self) -> list[Peak]:
        return peaks_of(self._runs)

    def region(self, p: Expr) -> Region:
        return highest_density(self.law, self._runs, p)


class _Listed(Shape):
    """Atoms whose every turning point is known."""

    def __init__(self, law: Law, stems: Stems) -> None:
        self.law, self._stems = law, stems

    def peaks(self) -> list[Peak]:
        return self._stems.peaks()

    def region(self, p: Expr) -> Region:
        region = self._stems.region(p * self.law.scale)
        if region is None:
            raise Undecided("the masses of the atoms could not be added up closely enough")
        return region


class _Counted(Shape):
    """Atoms that can only be evaluated one by one. None is heavier than the tail in which it lies."""

    law: Compound

    def __init__(self, law: Compound) -> None:
        self.law = law

    def _listings(self) -> Iterator[Stems]:
        """Wider and wider."""
        tail = ZERO if self.law.atom_count <= 16 else as_expr(1) / 16
        while True:
            yield self.law.stems(tail)
            tail /= 8

    def mode(self) -> tuple[Peak, bool]:
        listings = self._listings()
        stems = next(each for each in listings if any(ball(atom.mass) > ball(each.unlisted) for atom in each.atoms))
        peak, tied = highest(stems.peaks(), False)
        return _citing(peak, by(Theorem.LIGHT_TAILS) if stems.unlisted != ZERO else by()), tied

    def peaks(self) -> list[Peak]:
        if self.law.atom_count > _FEW_ATOMS and (theorem := unimodal_counts(self.law)):
            return [_citing(self.mode()[0], by(theorem))]
        if self.law.atom_count > _MOST_ATOMS:
            raise Unsupported(TAILS_UNSETTLED)
        return self.law.stems(ZERO).peaks()

    def region(self, p: Expr) -> Region:
        for stems in self._listings():
            if region := stems.region(p):
                return _citing_region(region, by(Theorem.LIGHT_TAILS) if stems.unlisted != ZERO else by())
            if stems.unlisted == ZERO:
                break
        raise Undecided("the masses of the atoms could not be added up closely enough")


class _SinglePeak(Shape):
    """A density that can only be evaluated, and by a theorem rises and then falls."""

    law: Compound

    def __init__(self, law: Compound, known: Unimodal) -> None:
        self.law, self._known, self._proof = law, known, by(known.theorem)

    @cached_property
    def _top(self) -> tuple[Expr, Expr] | None:
        return self._known.top or ((ZERO, ZERO) if self.law.joint.is_odd(self.law.g) else None)

    @cached_property
    def _peak(self) -> Peak:
        support = self._known.support
        if not self._top:
            position = summit(self.law, *support, goal_bits(), self._proof).position
            try:
                return Peak(position, position, self.law.height(position), support)
            except Undecided:  # at a kink; the height is finite, and is refused if it is asked for
                return Peak(position, position, Ball(arb(1)), support)
        start, stop = self._top
        edges = (edge for end, edge in zip(support, self._known.edges, strict=True) if edge and end in self._top)
        height = next(edges, None) or self.law.height(anchor(start, stop))
        return _citing(Peak(start, stop, height, support), self._proof)

    def peaks(self) -> list[Peak]:
        return [self._peak]

    def region(self, p: Expr) -> Region:
        law, (lower, upper), top = self.law, self._known.support, self._top
        if top and top[0] == top[1]:
            if top[0] in (lower, upper):
                ends = (lower, law.quantile(p)) if top[0] == lower else (law.quantile(1 - p), upper)
                return _citing_region(Region([ends]), self._proof)
            if law.joint.is_odd(law.g - top[0]):
                start = law.quantile((1 - p) / 2)
                return _citing_region(Region([(start, 2 * top[0] - start)]), self._proof | by(Theorem.SYMMETRY))
        return _citing_region(highest_density(law, self._runs(p), p), self._proof)

    def _runs(self, p: Expr) -> list[Run]:
        """They may turn at any point so near the peak that what is higher holds less than p."""
        law, (lower, upper) = self.law, self._known.support
        if self._top:
            start, stop, height, _ = self._peak
        else:
            bits = 16 + int(-float(ball(p).log_base(2)))
            _, left, start, right = summit(law, lower, upper, bits, self._proof)
            if not ball(law.between(left, right, bits)) < ball(p):
                raise Undecided("the region is too narrow to be told from its peak")
            stop, height = start, law.height(start)
        first, last = (edge or ZERO for edge in self._known.edges)
        runs = [
            Run(lower, start, first, height, 1, partial(reach, law, Line(lower, start), 1)),
            Run(start, stop, height, height, 0),
            Run(stop, upper, height, last, -1, partial(reach, law, Line(stop, upper), -1)),
        ]
        return [run for run in runs if compare(run.start, run.stop)]


def _citing(peak: Peak, proof: Proof) -> Peak:
    return peak._replace(position=cite(peak.position, proof), until=cite(peak.until, proof))


def _citing_region(region: Region, proof: Proof) -> Region:
    return region._replace(pieces=[(cite(start, proof), cite(stop, proof)) for start, stop in region.pieces])
