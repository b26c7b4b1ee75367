"""The peaks of a predicted count or a combination of counts, and theorems by which there is only one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from verify.algebra.expr import INF, ONE, ZERO, Expr, Variable, argument_of, as_expr, exp, log, terms_of
from verify.algebra.functions import log_gamma
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import coefficients, derivative, expand, rebuild
from verify.algebra.values import at, ball, compare, exact_if_possible, in_order
from verify.analysis.charts import anchor
from verify.analysis.segments import segments
from verify.errors import IllPosed, Undecided, Unsupported
from verify.probability.compound import Compound
from verify.probability.discrete import Stems, stems_of
from verify.probability.distribution import Atom, Distribution
from verify.probability.joint import Joint
from verify.probability.measure import Measure
from verify.probability.peaks.base import TAILS_UNSETTLED, Peaks
from verify.probability.runs import runs_of
from verify.probability.shape import Peak, Region, highest, peaks_of
from verify.probability.transformed import Transformed, merge_atoms
from verify.proof import Theorem, by

_FEW_ATOMS, _MOST_ATOMS = 200, 20_000


class Counted(Peaks):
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
        return peak.citing(by(Theorem.LIGHT_TAILS) if stems.unlisted != ZERO else by()), tied

    def all(self) -> list[Peak]:
        if self.law.atom_count > _FEW_ATOMS and (theorem := _unimodal(self.law)):
            return [self.mode()[0].citing(by(theorem))]
        if self.law.atom_count > _MOST_ATOMS:
            raise Unsupported(TAILS_UNSETTLED)
        return self.law.stems(ZERO).peaks()

    def region(self, p: Expr) -> Region:
        for stems in self._listings():
            if region := stems.region(p * self.law.scale):
                return region.citing(by(Theorem.LIGHT_TAILS) if stems.unlisted != ZERO else by())
            if stems.unlisted == ZERO:
                break
        raise Undecided("the masses of the atoms could not be added up closely enough")


class BetweenQuantiles(Counted):
    """The same for a function of one count whose masses have no known slope far out."""

    def __init__(self, law: Transformed) -> None:
        self.law = self._law = law  # type: ignore[assignment]

    def _listings(self) -> Iterator[Stems]:
        law, tail = self._law, as_expr(1) / 16
        while True:
            ends = law.quantile(tail), law.quantile(1 - tail)
            values = [atom.value for atom in law.atoms]
            for branch in law.branches:
                if None in (rungs := [branch.nearest(end) for end in ends]):
                    raise Unsupported(TAILS_UNSETTLED)
                first, last = sorted(k for k in rungs if k is not None)
                if last - first > _MOST_ATOMS:
                    raise Unsupported(f"it would take more than {_MOST_ATOMS} atoms to find the peaks")
                near = (k for k in range(first - 1, last + 2) if compare(branch.lower, as_expr(k)) <= 0)
                values += [branch.position(k) for k in near if compare(as_expr(k), branch.upper) <= 0]
            inside = (value for value in in_order(values) if compare(ends[0], value) <= 0 <= compare(ends[1], value))
            yield Stems([Atom(value, law.mass_at(value)) for value in inside], unlisted=tail * law.scale)
            tail /= 8

    def all(self) -> list[Peak]:
        raise Unsupported(TAILS_UNSETTLED)


def _unimodal(law: Compound) -> Theorem | None:
    joint, g = law.joint, law.g
    if law.conditioned:
        return None
    with suppress(IllPosed, Undecided, Unsupported):
        if child := joint.last_child(g):
            return Theorem.MIXED_COUNT if law.keeps_order and _has_one_peaked_mean(joint, child) else None
        weights = {term: abs(weight) for term, weight in terms_of(g) if term.free}
        if weights.keys() == g.free and len(set(weights.values())) == 1:
            roots = [joint.roots[x].without_holes() for x in g.free]
            others = [root for root in roots if not _is_log_concave(root)]
            if len(others) < 2 and all(map(_has_one_peak, others)):
                return Theorem.SUM_OF_COUNTS
    return None


def _has_one_peaked_mean(joint: Joint, child: Distribution) -> bool:
    """Whether the child's masses have the ratio u (α k + β)/(k + 1), u alone is unknown, and its mean is unimodal.

    Summing by parts makes f(k + 1) - f(k) the integral of the slope of the mean's density against a kernel u^k, which
    is totally positive. So it changes sign at most once, as that slope does.
    """
    if child.atoms or len(child.pieces) != 1 or len(child.parents) != 1:
        return False
    (piece,), (parent,), k = child.pieces, child.parents, child.x
    if not (piece.lattice and piece.moment and piece.lower == ZERO and parent in joint.roots) or piece.upper.free:
        return False
    line = coefficients(_ratio(piece.density, k) * (k + 1), k)
    if not line or line.keys() - {1} != {0} or not (root := joint.roots[parent]).pieces:
        return False
    bend = exact_if_possible(
        at(line.get(1, ZERO) / line[0], parent, anchor(root.pieces[0].lower, root.pieces[0].upper))
    )
    if not is_zero(line.get(1, ZERO) - bend * line[0]):
        return False
    if piece.upper is not INF and not is_zero(1 + bend * piece.upper):
        return False
    mean = Transformed(root, piece.moment(1))
    return not (mean.atoms or mean.ladders) and len(peaks_of(runs_of(mean))) == 1


def _ratio(masses: Expr, k: Variable) -> Expr:
    """The next mass over this one, with Γ(z + 1) written as z Γ(z)."""

    def stepped(part: Expr) -> Expr:
        if k not in part.free:
            return part
        if (z := argument_of(log_gamma, part)) and (way := derivative(z, k)) in (ONE, -ONE):
            return part + log(z) if way == ONE else part - log(z - 1)
        return k + 1 if part == k else rebuild(part, stepped)

    def tidied(part: Expr) -> Expr:
        z = argument_of(exp, part)
        return exp(expand(z)) if z else rebuild(part, tidied)

    return tidied(stepped(masses) / masses)


def _has_no_gap(root: Measure) -> bool:
    if root.pieces:
        return not root.atoms and len(root.pieces) == 1 and root.pieces[0].lattice
    return not any(compare(a.value + 1, b.value) for a, b in pairwise(merge_atoms(root.atoms)))


def _has_one_peak(root: Measure) -> bool:
    return _has_no_gap(root) and len(stems_of(Transformed(root, root.x)).peaks()) == 1


def _is_log_concave(root: Measure) -> bool:
    """Whether the ratio of neighbouring masses never rises."""
    if not _has_no_gap(root):
        return False
    if not root.pieces:
        ratios = [b.mass / a.mass for a, b in pairwise(merge_atoms(root.atoms))]
        return all(compare(a, b) >= 0 for a, b in pairwise(ratios))
    (piece,), k = root.pieces, root.x
    ratio = segments(_ratio(piece.density, k), k, piece.lower - 0.5, INF if piece.upper is INF else piece.upper)
    return len(ratio) == 1 and all(way <= 0 for way, _ in ratio[0].slopes(k))
