"""A whole model, and the questions that can be put to it. Answers are constants, exact or with balls in them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from copy import copy

from verify.algebra.expr import (
    INF,
    ONE,
    UNDEFINED,
    ZERO,
    Ball,
    Expr,
    Extreme,
    Variable,
    argument_of,
    exp,
    product,
    select,
)
from verify.algebra.functions import equal, less, pi, sin
from verify.algebra.rewrite import separate
from verify.algebra.values import ball, defined, sign
from verify.errors import IllPosed, Impossible, NoDistribution, Undecided, Unsupported
from verify.probability.compound import Compound
from verify.probability.convolution import in_roots
from verify.probability.definition import Definition, Gap, Partial, Requirement, Sample
from verify.probability.distribution import Atom, Distribution, Piece
from verify.probability.gaussian.block import find_block
from verify.probability.gaussian.posterior import Gaussian
from verify.probability.iterated import SCOPE
from verify.probability.joint import Joint
from verify.probability.law import Law
from verify.probability.likelihoods import Mixed, by_unknowns, finite_density, mixed_likelihood
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.peaks import Peaks, peaks_for
from verify.probability.shape import Peak, Region
from verify.probability.transformed import Transformed
from verify.proof import CHOSEN

_WITNESSES = 8.5


class Posterior:
    """The variables, given all that was observed.

    An observation on a child becomes a weight on its parent, unless the child is `kept` to be asked about.
    """

    def __init__(self, definition: Definition, methods: Methods, kept: frozenset[Variable] = frozenset()) -> None:
        self.definition, self.methods = definition, methods
        self.joint = joint = Joint(methods)
        self._constant = self._condition = ONE
        self._censored = self._in_ties = frozenset[Variable]()
        self._variants: dict[frozenset[Variable], Posterior] = {}
        self._laws: dict[Expr, Law] = {}
        self._peaks: dict[Expr, Peaks] = {}
        self.gaussian: Gaussian | None = None
        for law in definition.variables:
            joint.declare(law)
        events = self._admit(definition.events)
        self._in_ties = joint.lineage(product([self._condition, *events]))
        self._require(definition.requirements, events)
        for law in (*definition.variables, *(sample.law for sample in definition.samples)):
            fault = "is negative, or has no finite and positive integral, for some values of its parents"
            failure = NoDistribution(f"the density of {law.x} {fault}", law.x.name)
            self._require([Requirement(event, failure) for event in joint.nonnegative(law)], events)
        kept |= joint.ancestry({x for sample in definition.samples for x in sample.law.parents})
        for x, child in reversed(joint.children.items()):
            if x not in kept and (own := [event for event in events if x in event.free]):
                self._censored |= {x}
                events = [event for event in events if x not in event.free] + [joint.given_parents(product(own), child)]
        self._weigh(events)
        self._observe(self._eliminate(definition.samples))
        self._make_proper()

    def _eliminate(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        """Integrate out the jointly normal unknowns that observations tie. The other observations are returned."""
        joint = self.joint
        if all(len(joint.ancestry(parents)) < 2 for parents in {sample.law.parents for sample in samples}):
            return samples
        in_events = {x for event in self.definition.events for x in event.variables}
        if not (block := find_block(joint, samples, in_events)):
            return samples
        self.gaussian = Gaussian(block, joint)
        joint.forget(self.gaussian.removed)
        self._weigh(self.gaussian.weights)
        return block.others

    def _make_proper(self) -> None:
        """A tied unknown with no finite mass of its own is drawn from a proper law, and the ratio joins the weight."""
        for x in self.joint.lineage(self._condition) & self.joint.roots.keys():
            try:
                (root := self.joint.roots[x]).require_mass()
            except NoDistribution:
                piece, *others = root.pieces
                if others or root.atoms or piece.lattice:
                    raise Unsupported(f"{x} has an improper prior in several parts, and is tied to another") from None
                self._condition *= piece.density * (1 + x**2)
                self.joint.set_root(Measure(x, [], [Piece(1 / (1 + x**2), piece.lower, piece.upper)], self.methods))

    def extended(self, laws: Sequence[Distribution]) -> "Posterior":
        """The same, with more variables of which nothing is observed."""
        other = copy(self)
        other.joint, other._laws, other._peaks = self.joint.extended(laws), {}, {}
        return other

    def _admit(self, events: Sequence[Partial]) -> list[Expr]:
        """Weigh the events on the roots, and return those on children. Each must be defined, given some others."""
        waiting, on_children = list(events), list[Expr]()
        while waiting:
            faults = [self._first_gap(event.gaps, on_children) for event in waiting]
            if all(faults):
                raise IllPosed(next(filter(None, faults)).message)
            ready = [event.expr for event, fault in zip(waiting, faults, strict=True) if not fault]
            waiting = [event for event, fault in zip(waiting, faults, strict=True) if fault]
            self._weigh([event for event in ready if not self.joint.last_child(event)])
            on_children += filter(self.joint.last_child, ready)
        return on_children

    def _first_gap(self, gaps: Sequence[Gap], given: Sequence[Expr]) -> Gap | None:
        """Inner gaps come first, so each is examined only where the operations inside it are defined."""
        return next((gap for gap in gaps if self._may_happen(less(ZERO, gap.where), given)), None)

    def _may_happen(self, event: Expr, given: Sequence[Expr] = ()) -> bool:
        """Whether it has positive probability, together with all that has been weighed and with the events `given`."""
        joint = self.joint
        if not event.free or joint.support.span(event).high <= 0:
            return bool(not event.free and sign(event))
        if len(event.free) == 1 and (root := joint.roots.get(next(iter(event.free)))):
            left = root.weighted(event)
            if not (left.atoms or left.pieces):
                return False
            if event.free.isdisjoint(joint.lineage(product([self._condition, *given]))):
                return True
        try:
            tried = len(event.free) == 1 and event.free <= joint.roots.keys()
            if not (tried or sign(joint.mean(event, 8))):
                return False
            return bool(sign(joint.mean(product([event, self._condition, *given]), 8)))
        except NoDistribution as error:  # the observations that are still to come may make it proper
            raise Unsupported(f"{error.name} has an improper prior, and is tied to another variable; {SCOPE}") from None

    def _observe(self, samples: Sequence[Sample]) -> None:
        counted = ((law, value, n) for law, values in samples for value, n in Counter(values).items())
        plain, mixed = [], []
        for law, value, n in counted:
            if not (mass := law.mass_at(value)).free:
                plain.append((law.density_at(value) if mass == ZERO else mass) ** n)
                continue
            density = finite_density(law, value)
            moves = any(not self.joint.is_discrete(parent) for atom in law.atoms for parent in atom.value.free)
            if density != ZERO or moves:
                mixed.append(Mixed(mass, density, n, moves))
            else:
                plain.append(mass**n)
        self._weigh(plain)
        groups, tied = by_unknowns(mixed), self.joint.lineage(self._condition)
        lineages = [each | tied if each & tied else each for each in map(self.joint.ancestry, groups)]
        are_tied = sum(map(len, lineages)) > len(frozenset().union(*lineages))
        for group in groups.values():
            weight = mixed_likelihood(group, lambda weight: self._may_happen(less(ZERO, weight)), are_tied)
            self._weigh([weight])

    def _weigh(self, weights: list[Expr]) -> None:
        groups: dict[frozenset[Variable], list[Expr]] = {}
        for weight in (part for whole in weights for part in self._untied(whole)):
            groups.setdefault(weight.free, []).append(weight)
        tied = []
        for free, group in groups.items():
            weight = product(group)
            if not weight.free:
                if not sign(defined(weight)):
                    raise Impossible
                self._constant *= weight
            elif len(free) == 1 and (root := self._weighted_root(next(iter(free)), weight)):
                if not (root.atoms or root.pieces):
                    raise Impossible
                self.joint.set_root(root)
            else:
                tied.append(weight)
        self._condition = product([self._condition, *tied])

    def _weighted_root(self, x: Variable, weight: Expr) -> Measure | None:
        """Where an event that ties x to another excludes some of its values, the weight need not be one at those."""
        if x not in self.joint.roots:
            return None
        if x not in self._in_ties:
            return self.joint.roots[x].weighted(weight)
        with suppress(IllPosed):
            return None if -1 in self.joint.support.signs(weight) else self.joint.roots[x].weighted(weight)
        return None

    def _untied(self, weight: Expr) -> list[Expr]:
        """Its factors, if each holds one variable at most, and none can be negative."""
        if len(weight.free) < 2 or not weight.free <= self.joint.roots.keys():
            return [weight]
        parts, rest = [], weight
        for x in sorted(weight.free, key=repr):
            rest, own = separate(rest, x)
            if len(own.free) > 1 or -1 in self.joint.support.signs(own):
                return [weight]
            parts.append(own)
        return [*parts, rest]

    def _require(self, requirements: Sequence[Requirement], events: Sequence[Expr]) -> None:
        """Each is judged given the events on earlier variables. Where it fails, those on a later child mean nothing."""
        order = {law.x: index for index, law in enumerate(self.definition.variables)} if events else {}
        roots = self.joint.roots.keys()
        distinct = {(subject, whole): failure for subject, failure, whole in reversed(requirements)}
        for subject, whole in dict.fromkeys((subject, whole) for subject, _, whole in requirements):
            last = max((order.get(x, -1) for x in subject.free), default=-1)
            given = [event for event in events if all(order[x] <= last for x in event.free - roots)]
            if self._may_be_fractional(subject, given) if whole else self._may_happen(equal(subject, ZERO), given):
                raise distinct[subject, whole]

    def _may_be_fractional(self, count: Expr, given: Sequence[Expr]) -> bool:
        support = self.joint.support
        if support.is_whole(count) or support.is_diffuse(count):
            return not support.is_whole(count)
        fractional = less(ZERO, sin(pi * count) ** 2)
        early = fractional  # an infinite range has too many zeros of the sine to list, but its start may hold a witness
        for x in count.free:
            if (start := support.span(x).low).is_finite():
                early = select(x - Ball(start, CHOSEN) - _WITNESSES, early, ZERO, ZERO)
        try:
            return self._may_happen(early, given) or self._may_happen(fractional, given)
        except Undecided:
            names = " and ".join(sorted(map(repr, count.free)))
            raise Unsupported(f"a count that depends on {names} could not be shown to be a whole number") from None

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
        for root in list(self.joint.roots.values()):
            root.require_mass()
        self._chance(8)

    def _chance(self, bits: int | None, exact: bool = False) -> Expr:
        if isinstance(chance := self.joint.mean(self._condition, bits, exact), Extreme):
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
        totals = (self.joint.roots[law.x].total for law in self.definition.variables if law.x in self.joint.roots)
        return self._constant * product(totals) * self._chance(None)

    def mean(self, g: Expr, bits: int | None = None, exact: bool = False) -> Expr:
        about = self.about(g)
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
            self._laws[g] = self.about(g)._law(g)
        return self._laws[g]

    def _law(self, g: Expr) -> Law:
        joint, conditioned = self.joint, self._condition != ONE
        if not g.free:
            x = Variable("⟨x⟩")
            return Transformed(Measure(x, [Atom(g, ONE)], [], self.methods), x)
        if not conditioned:
            simple = in_roots(joint, g)
            if len(simple.free) == 1 and (root := joint.roots.get(next(iter(simple.free)))):
                return Transformed(root, simple)
        return Compound(joint, g, self.mean, conditioned)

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
