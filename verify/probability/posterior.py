"""A whole model, and the questions that can be put to it. Answers are constants, exact or with balls in them."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING

from verify.algebra.expr import (
    INF,
    ONE,
    UNDEFINED,
    ZERO,
    Ball,
    Expr,
    Extreme,
    Sum,
    Variable,
    argument_of,
    exp,
    product,
)
from verify.algebra.rewrite import expand, walk
from verify.algebra.values import ball, sign
from verify.errors import IllPosed, Impossible, NoDistribution, Unsupported
from verify.probability.compound import Compound
from verify.probability.conditioning import Conditioned
from verify.probability.convolution import in_roots
from verify.probability.definition import Definition, Partial
from verify.probability.distribution import Atom, Distribution
from verify.probability.law import Law
from verify.probability.marginals import marginal
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.peaks import Peaks, peaks_for
from verify.probability.pooling import pooled
from verify.probability.remainder.reduction import components, reduced
from verify.probability.shape import Peak, Region
from verify.probability.transformed import Transformed
from verify.proof import CHOSEN

if TYPE_CHECKING:
    from verify.probability.remainder.joint import TiedJoint

_VALUE = Variable("⟨x⟩")
_FEW_ATOMS = 2000  # each is a mean of its own


class Posterior(Conditioned):
    def __init__(self, definition: Definition, methods: Methods, kept: frozenset[Variable] = frozenset()) -> None:
        super().__init__(definition, methods, kept)
        self._variants: dict[frozenset[Variable], Posterior] = {}
        self._laws: dict[Expr, Law] = {}
        self._all_at_once: TiedJoint | None = None
        self._peaks: dict[Expr, Peaks] = {}

    def extended(self, laws: Sequence[Distribution]) -> "Posterior":
        """The same, with more variables of which nothing is observed."""
        other = copy(self)
        other.joint, other._laws, other._peaks = self.joint.extended(laws), {}, {}
        other._all_at_once = None
        return other

    def require_defined(self, argument: Partial) -> None:
        """Raises `IllPosed` if it is undefined with positive probability."""
        for gap in argument.gaps:
            if self.about(gap.where)._first_gap([gap], ()):
                raise IllPosed(gap.message)

    def about(self, g: Expr) -> "Posterior":
        """The posterior in which every variable of g, and every ancestor of one, is still there."""
        if not (kept := self.joint.lineage(g) & self._censored):
            return self
        if kept not in self._variants:
            variant = Posterior(self.definition, self.methods, frozenset(self.joint.children))
            variant.require_mass()
            self._variants[kept] = variant
        return self._variants[kept]

    def require_mass(self) -> None:
        """Raises `IllPosed` if the observations are impossible, or the posterior is improper."""
        for root in self._free_roots():
            root.require_mass()
        self.joint.mass(8)
        self._chance(8)

    def _free_roots(self) -> list[Measure]:
        return [root for x, root in self.joint.roots.items() if x not in self.joint.tied]

    def _chance(self, bits: int | None, exact: bool = False) -> Expr:
        if isinstance(chance := self._joint_mean(self._condition, bits, exact), Extreme):
            names = sorted(map(repr, self.joint.lineage(self._condition)))
            raise NoDistribution(
                f"the posterior of {' and '.join(names)} is improper: its total mass is infinite", names[0]
            )
        if not sign(chance):
            raise Impossible
        return chance

    def evidence(self) -> Expr:
        for law in self.definition.variables:
            if not all(piece.mass for piece in law.pieces):
                raise IllPosed(f"the prior of {law.x} is improper, so there is no evidence")
        declared = {law.x for law in self.definition.variables}
        totals = (root.total for root in self._free_roots() if root.x in declared)
        return self._constant * product(totals) * self.joint.mass(None) * self._chance(None)

    def mean(self, g: Expr, bits: int | None = None, exact: bool = False) -> Expr:
        about = self.about(g)
        chance, value = about._chance(bits, exact), about._joint_mean(g * about._condition, bits, exact)
        return value if isinstance(value, Extreme) else value / chance

    def _joint_mean(self, g: Expr, bits: int | None, exact: bool) -> Expr:
        """Two or three variables that cannot be taken one at a time go to the cubature."""
        try:
            return self.joint.mean(g, bits, exact)
        except Unsupported as refusal:
            if self.joint.tied or len(self.joint.lineage(g)) < 2:
                raise
            from verify.probability.remainder.joint import TiedJoint  # it loads NumPy

            self._all_at_once = self._all_at_once or TiedJoint(self.joint, ())
            return self._all_at_once.all_at_once(g, bits, refusal)

    def central_moment(self, g: Expr, order: int) -> Expr:
        """Of order 2 or 3. An infinite mean makes the variance infinite; an undefined one leaves it undefined."""
        mean, ends = self.mean(g), self.joint.support.span(g)
        if ends.low == ends.high:
            return ZERO
        if isinstance(mean, Extreme):
            return INF if mean.sign and order == 2 else UNDEFINED
        if argument_of(exp, g) and isinstance(raw := self.mean(g**order, 4), Extreme):
            return raw  # a raw power joins the density's exponent, where a borderline tail cancels exactly
        if not mean.inexact or self.methods.exact:
            return self.mean((g - mean) ** order)
        # About an exact point near the mean, so that the mean's own error is not multiplied through.
        centre = Ball(ball(mean).mid(), CHOSEN)
        moment, shift = self.mean((g - centre) ** order), mean - centre
        if isinstance(moment, Extreme):
            return moment
        return moment - shift**2 if order == 2 else moment - 3 * shift * self.mean((g - centre) ** 2) + 2 * shift**3

    def skewness(self, g: Expr) -> Expr:
        variance = self.central_moment(g, 2)
        if isinstance(variance, Extreme) or not sign(variance):
            return UNDEFINED
        third = self.central_moment(g, 3)
        return third if isinstance(third, Extreme) else third / variance**1.5

    def law(self, g: Expr) -> Law:
        if g not in self._laws:
            self._laws[g] = self.about(g)._law(g)
        return self._laws[g]

    def _law(self, g: Expr) -> Law:
        joint = self.joint
        conditioned = not joint.lineage(g).isdisjoint(joint.lineage(self._condition))
        if _may_cancel(g) and (spread := expand(g)).free < g.free:
            return self._law(spread)
        if not g.free:
            return Transformed(Measure(_VALUE, [Atom(g, ONE)], [], self.methods), _VALUE)
        if not conditioned:
            if not joint.tied.isdisjoint(joint.lineage(g)):
                from verify.probability.remainder.law import tied_law

                return tied_law(joint, g)
            simple = pooled(joint, in_roots(joint, g))
            if len(simple.free) == 1 and (root := joint.roots.get(next(iter(simple.free)))):
                return Transformed(root, simple)
        return Compound(joint, g, self.mean, conditioned)

    def make_explicit(self, g: Expr) -> bool:
        """Whether a law that was known only by its means now has a formula, or else a density by the cubature."""
        if not isinstance(law := self.law(g), Compound):
            return False
        about, simple = self.about(g), law.g
        joint, weight = about.joint, about._condition if law.conditioned else ONE
        if not law.conditioned and joint.tied.isdisjoint(joint.lineage(g)):
            simple = simple if len(simple.free) == 1 else pooled(joint, in_roots(joint, simple), pairs=True)
        measure = marginal(joint, next(iter(simple.free)), weight) if len(simple.free) == 1 else None
        if not measure and not law.has_density and law.atom_count <= _FEW_ATOMS:
            measure, simple = Measure(_VALUE, law.stems(ZERO).atoms, [], self.methods), _VALUE
        if measure:
            self._laws[g] = Transformed(measure, simple)
        elif not law.by_cubature and (tied := about._as_tied(law)):
            law.by_cubature = tied
        else:
            return False
        self._peaks.pop(g, None)
        return True

    def _as_tied(self, law: Compound) -> Compound | None:
        """Means need no cubature if formulas leave one unknown, but the density of a variable that they took does."""
        joint = self.joint
        if law.joint.tied or not (law.conditioned and law.has_density):
            return None
        from verify.probability.remainder.joint import TiedJoint  # it loads NumPy
        from verify.probability.remainder.law import TiedLaw

        lineage = joint.lineage(law.g)
        own = (ties for ties in components(joint, self.ties) if any(lineage & joint.lineage(t.expr) for t in ties))
        found = [reduced(joint, ties, wanted=lineage) for ties in own]
        return TiedLaw(TiedJoint.of(joint, filter(None, found)), law.g) if found and all(found) else None

    def _peaks_of(self, g: Expr) -> Peaks:
        if g not in self._peaks:
            self._peaks[g] = peaks_for(self.law(g))
        return self._peaks[g]

    def peaks(self, g: Expr) -> list[Peak]:
        return self._peaks_of(g).all()

    def shares(self, g: Expr) -> list[Expr]:
        return self._peaks_of(g).shares()

    def mode(self, g: Expr) -> tuple[Peak, bool]:
        return self._peaks_of(g).mode()

    def hpd(self, g: Expr, p: Expr) -> Region:
        return self._peaks_of(g).region(p)


def _may_cancel(g: Expr) -> bool:
    """Whether a variable stands in two terms of a sum in several, as in a sum of a Dirichlet's elements."""
    sums = (part for part in walk(g) if isinstance(part, Sum) and len(part.free) > 1)
    return any(sum(len(term.free) for term in part.terms) > len(part.free) for part in sums)
