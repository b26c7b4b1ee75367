"""A whole model, and the questions that can be put to it. Answers are constants, exact or with balls in them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from verify.algebra.expr import (
    INF,
    ONE,
    UNDEFINED,
    ZERO,
    Apply,
    Ball,
    Expr,
    Extreme,
    Variable,
    argument_of,
    exp,
    product,
)
from verify.algebra.functions import at_most, equal, less
from verify.algebra.rewrite import walk
from verify.algebra.values import ball, defined, sign
from verify.bounds.discs import has_bounds
from verify.errors import IllPosed, Unsupported
from verify.precision import goal_bits
from verify.probability.compound import Compound
from verify.probability.discrete import Stems, stems_of
from verify.probability.distribution import Atom, Distribution
from verify.probability.joint import SCOPE, Joint
from verify.probability.law import Law
from verify.probability.measure import Measure, Methods
from verify.probability.runs import runs_of
from verify.probability.scanning import scanned_runs
from verify.probability.shape import Peak, Region, Run, highest, highest_density, peaks_of
from verify.probability.symmetry import symmetric_mean
from verify.probability.transformed import Transformed
from verify.proof import CHOSEN

_IMPOSSIBLE = "the observations are impossible: they have probability zero under the model"


class Sample(NamedTuple):
    """Independent draws from one distribution, whose variable appears nowhere else."""

    law: Distribution
    values: Sequence[Expr]


class Requirement(NamedTuple):
    """`event` must be certain, as a parameter's being positive is; or, if `whole`, its value a whole number."""

    event: Expr
    failure: Exception
    whole: bool = False


class Definition(NamedTuple):
    """The unobserved variables, parents first; what was observed; and what the parameters must satisfy."""

    variables: Sequence[Distribution]
    samples: Sequence[Sample] = ()
    events: Sequence[Expr] = ()
    requirements: Sequence[Requirement] = ()


class Posterior:
    """The variables, given all that was observed.

    An observation on a child becomes a weight on its parent, unless the child is `kept` to be asked about.
    """

    def __init__(self, definition: Definition, methods: Methods, kept: frozenset[Variable] = frozenset()) -> None:
        self.definition, self.methods = definition, methods
        self.joint = joint = Joint(methods)
        self._constant = self._condition = ONE
        self._censored: frozenset[Variable] = frozenset()
        self._variants: dict[frozenset[Variable], Posterior] = {}
        self._laws: dict[Expr, Law] = {}
        self._runs: dict[Expr, list[Run]] = {}
        for law in definition.variables:
            joint.declare(law)
        self._weigh([event for event in definition.events if not joint.last_child(event)], events=True)
        self._require(definition.requirements)
        for law in (*definition.variables, *(sample.law for sample in definition.samples)):
            failure = IllPosed(f"the density of {law.x} is negative for some values of its parents")
            self._require([Requirement(event, failure) for event in joint.nonnegative(law)])
        events = [event for event in definition.events if joint.last_child(event)]
        for x, child in reversed(joint.children.items()):
            if x not in kept and (own := [event for event in events if x in event.free]):
                self._censored |= {x}
                events = [event for event in events if x not in event.free] + [joint.given_parents(product(own), child)]
        self._weigh(events, events=True)
        counts = ((law, Counter(values)) for law, values in definition.samples)
        self._weigh([law.likelihood(value) ** n for law, seen in counts for value, n in seen.items()], events=False)

    def _weigh(self, weights: list[Expr], events: bool) -> None:
        groups: dict[frozenset[Variable], list[Expr]] = {}
        for weight in weights:
            groups.setdefault(weight.free, []).append(weight)
        for free, group in groups.items():
            weight = product(group)
            if not weight.free:
                if not sign(defined(weight)):
                    raise IllPosed(_IMPOSSIBLE)
                self._constant *= weight
            elif len(free) == 1 and (x := next(iter(free))) in self.joint.roots:
                self.joint.set_root(self.joint.roots[x].weighted(weight))
            elif events:
                self._condition *= weight
            else:
                names = " and ".join(sorted(map(repr, free)))
                kind = "together" if len(free) > 1 else "through its own unknown parent"
                raise Unsupported(f"an observation depends on {names} {kind}; {SCOPE}")

    def _require(self, requirements: Sequence[Requirement]) -> None:
        for event, failure, whole in requirements:
            if whole:
                holds = self.joint.support.is_whole(event)
            elif not event.free or self.joint.support.span(event).sign:
                holds = bool(self.joint.support.span(event).sign)
            elif len(event.free) == 1 and (root := self.joint.roots.get(next(iter(event.free)))):
                broken = root.weighted(equal(event, ZERO))
                holds = not (broken.atoms or broken.pieces)
            else:
                holds = not sign(self.joint.mean(equal(event, ZERO), 8))
            if not holds:
                raise failure

    def _about(self, g: Expr) -> "Posterior":
        """The posterior in which every variable of g, and every ancestor of one, is still there."""
        if not (kept := self.joint.lineage(g) & self._censored):
            return self
        if kept not in self._variants:
            self._variants[kept] = Posterior(self.definition, self.methods, frozenset(self.joint.children))
        return self._variants[kept]

    def require_mass(self) -> None:
        """Raises `IllPosed` if the observations are impossible, or the posterior is improper."""
        for root in list(self.joint.roots.values()):
            root.require_mass()
        self._chance(8)

    def _chance(self, bits: int | None, exact: bool = False) -> Expr:
        if not sign(chance := self.joint.mean(self._condition, bits, exact)):
            raise IllPosed(_IMPOSSIBLE)
        return chance

    def evidence(self) -> Expr:
        for law in self.definition.variables:
            if not all(piece.mass for piece in law.pieces):
                raise IllPosed(f"the prior of {law.x} is improper, so there is no evidence")
        totals = (self.joint.roots[law.x].total for law in self.definition.variables if not law.parents)
        return self._constant * product(totals) * self._chance(None)

    def mean(self, g: Expr, bits: int | None = None, exact: bool = False) -> Expr:
        about = self._about(g)
        chance, value = about._chance(bits, exact), about.joint.mean(g * about._condition, bits, exact)
        return value if isinstance(value, Extreme) else value / chance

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
            self._laws[g] = self._about(g)._law(g)
        return self._laws[g]

    def _law(self, g: Expr) -> Law:
        joint, conditioned = self.joint, self._condition != ONE
        if not g.free:
            x = Variable("⟨x⟩")
            return Transformed(Measure(x, [Atom(g, ONE)], [], self.methods), x)
        if not conditioned:
            simple = g
            while (child := joint.last_child(simple)) and not child.atoms and len(child.pieces) == 1:
                if not child.pieces[0].standard:
                    break
                simple = joint.standardised(simple, child.x, child.pieces[0])
            simple = joint.merge_normals(simple)
            if len(simple.free) == 1 and (root := joint.roots.get(next(iter(simple.free)))):
                return Transformed(root, simple)
        return Compound(joint, g, self.mean, conditioned)

    def _shape(self, g: Expr, every: bool = False) -> list[Run] | Stems:
        law = self.law(g)
        assert isinstance(law, Transformed | Compound)
        if not law.has_density:
            return stems_of(law) if isinstance(law, Transformed) else law.stems(every)
        if g not in self._runs:
            if isinstance(law, Transformed) and (law.atoms or law.ladders):
                raise IllPosed("this has both atoms and a density, and a mass cannot be compared with a height")
            self._runs[g] = _runs(law) if isinstance(law, Transformed) else self._scan(law)
        return self._runs[g]

    def _scan(self, law: Compound) -> list[Run]:
        """A scan can miss a narrow peak, so it is trusted only when each unknown has a single one."""
        for x in self.joint.lineage(law.g):
            child, root = self.joint.children.get(x), self.joint.roots.get(x)
            single = len(child.pieces) == 1 and not child.atoms if child else root and not root.atoms
            if not single or (root and (any(p.lattice for p in root.pieces) or len(self.peaks(x)) > 1)):
                raise Unsupported(f"the peaks of a combination are sought only if {x} has a density with one peak")
        return scanned_runs(law)

    def peaks(self, g: Expr, every: bool = True) -> list[Peak]:
        shape = self._shape(g, every)
        return shape.peaks() if isinstance(shape, Stems) else peaks_of(shape)

    def shares(self, g: Expr) -> list[Expr]:
        """The mass of each peak, from trough to trough. An atom in a trough goes to the left."""
        law, basins = self.law(g), [peak.basin for peak in self.peaks(g)]
        if law.has_density:
            return [law.between(*basin, goal_bits()) for basin in basins]
        troughs = [stop for _, stop in basins[:-1]]
        after, before = [ONE, *(less(point, g) for point in troughs)], [*(at_most(g, point) for point in troughs), ONE]
        return [law.probability(a * b) for a, b in zip(after, before, strict=True)]

    def mode(self, g: Expr) -> tuple[Peak, bool]:
        """The leftmost highest peak, and whether it is tied with another."""
        peaks, law = self.peaks(g, every=False), self.law(g)
        symmetric = (
            len(peaks) > 1
            and isinstance(law, Transformed)
            and law.measure.centre is not None
            and symmetric_mean(law.g, law.x, law.measure.centre, law.measure.atoms, law.measure.pieces) is not None
        )
        return highest(peaks, symmetric)

    def hpd(self, g: Expr, p: Expr) -> Region:
        shape, law = self._shape(g), self.law(g)
        return shape.region(p * law.scale) if isinstance(shape, Stems) else highest_density(law, shape, p)


def _runs(law: Transformed) -> list[Run]:
    """A density is scanned if it has no known derivative, as gammainc has none in its shape, or holds an integral."""
    if len(law.branches) == 1:
        density = law.branches[0].piece.density
        if not has_bounds(density) or any(isinstance(part, Apply) and part.function.rough for part in walk(density)):
            law.total  # noqa: B018  (found now, and not at the low precision with which a scan begins)
            return scanned_runs(law)
    return runs_of(law)
