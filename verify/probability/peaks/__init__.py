"""The peaks and the highest-density regions of a quantity, by the method that suits its law."""

from verify.algebra.expr import NEG_INF
from verify.errors import IllPosed, Unsupported
from verify.probability.compound import Compound
from verify.probability.discrete import stems_of
from verify.probability.law import Law
from verify.probability.peaks.base import Isolated, Listed, Peaks
from verify.probability.peaks.counts import BetweenQuantiles, Counted
from verify.probability.peaks.gridded import Gridded
from verify.probability.peaks.scores import Scores
from verify.probability.peaks.single import SinglePeak
from verify.probability.peaks.surveyed import Surveyed, has_vague_tails
from verify.probability.peaks.unimodal import unimodal
from verify.probability.runs import runs_of
from verify.probability.transformed import Transformed

__all__ = ["Peaks", "peaks_for"]
_MIXED = "this has both atoms and a density, and a mass cannot be compared with a height"


def peaks_for(law: Law) -> Peaks:
    if isinstance(law, Transformed):
        if not law.has_density:
            is_vague = has_vague_tails(law) or any(branch.lower is NEG_INF for branch in law.branches)
            return BetweenQuantiles(law) if is_vague else Listed(law, stems_of(law))
        if law.atoms or law.ladders:
            raise IllPosed(_MIXED)
        return Surveyed(law) if has_vague_tails(law) else Isolated(law, runs_of(law))
    assert isinstance(law, Compound)
    if not law.has_density:
        return Counted(law)
    if own := law.own_peaks():
        return own
    densities = law.densities()
    if not (law.complete or densities.parts) and densities.has_atoms():
        raise Unsupported(_MIXED)
    known = densities.parts and unimodal(densities.parts, densities.convolution)
    if not known and (scores := Scores.of(law)):
        known = scores.common_peak()
    if not known and law.joint.is_normal_given_one(law.g):
        from verify.probability.remainder.law import peaks_of_eliminated  # it loads NumPy

        return peaks_of_eliminated(law)
    return SinglePeak(law, known) if known else Gridded(law)
