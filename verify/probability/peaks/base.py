"""What is asked of a law's peaks, and the two kinds of law whose every turning point is known."""

from abc import ABC, abstractmethod

from verify.algebra.expr import ONE, Expr
from verify.algebra.functions import at_most, less
from verify.errors import Undecided
from verify.precision import goal_bits
from verify.probability.discrete import Stems
from verify.probability.law import Law
from verify.probability.shape import Peak, Region, Run, highest, highest_density, peaks_of
from verify.probability.transformed import Transformed

TAILS_UNSETTLED = "a further peak far out in a tail could not be ruled out; ask for `mode` or `hpd` instead"


class Peaks(ABC):
    """Heights are the law's `scale` times the density or the mass."""

    law: Law

    @abstractmethod
    def all(self) -> list[Peak]:
        """All of them, from left to right."""

    @abstractmethod
    def region(self, p: Expr) -> Region: ...

    def mode(self) -> tuple[Peak, bool]:
        """The leftmost highest peak, and whether it is tied with another."""
        peaks = self.all()
        return highest(peaks, len(peaks) > 1 and isinstance(self.law, Transformed) and self.law.centre is not None)

    def shares(self) -> list[Expr]:
        """The mass of each peak, from trough to trough. An atom in a trough goes to the left."""
        law, basins = self.law, [peak.basin for peak in self.all()]
        if law.has_density:
            return [law.between(*basin, goal_bits()) for basin in basins]
        troughs = [stop for _, stop in basins[:-1]]
        after, before = [ONE, *(less(at, law.g) for at in troughs)], [*(at_most(law.g, at) for at in troughs), ONE]
        return [law.probability(a * b) for a, b in zip(after, before, strict=True)]


class Isolated(Peaks):
    """A density whose every run is known."""

    def __init__(self, law: Law, runs: list[Run]) -> None:
        self.law, self._runs = law, runs

    def all(self) -> list[Peak]:
        return peaks_of(self._runs)

    def region(self, p: Expr) -> Region:
        return highest_density(self.law, self._runs, p)


class Listed(Peaks):
    """Atoms whose every turning point is known."""

    def __init__(self, law: Law, stems: Stems) -> None:
        self.law, self._stems = law, stems

    def all(self) -> list[Peak]:
        return self._stems.peaks()

    def region(self, p: Expr) -> Region:
        region = self._stems.region(p * self.law.scale)
        if region is None:
            raise Undecided("the masses of the atoms could not be added up closely enough")
        return region
