"""A model's variables, weighed by what was observed, once its parameters are shown to be in range."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from verify.algebra.expr import (
    ONE,
    ZERO,
    Ball,
    Expr,
    Extreme,
    Variable,
    product,
    select,
)
from verify.algebra.functions import equal, less, pi, sin
from verify.algebra.rewrite import separate
from verify.algebra.values import defined, sign
from verify.bounds.own import has_own_bounds
from verify.cubature.factors import Factor
from verify.errors import IllPosed, Impossible, NoDistribution, Undecided, Unsupported
from verify.probability.definition import Definition, Gap, Partial, Requirement, Sample
from verify.probability.gaussian.block import find_block
from verify.probability.gaussian.core import undetermined
from verify.probability.gaussian.marginal import Marginal
from verify.probability.joint import Joint
from verify.probability.likelihoods import (
    Mixed,
    by_unknowns,
    density_by_cases,
    finite_density,
    is_possible,
    mixed_likelihood,
)
from verify.probability.measure import Measure
from verify.probability.methods import Methods
from verify.probability.remainder.reduction import components, reduced
from verify.probability.remainder.smooth import with_smooth_tails
from verify.proof import CHOSEN

_WITNESSES = 8.5


class Conditioned:
    """The posterior is the `joint` law times `_condition`, a weight that ties some of its variables together.

    An observation on a child becomes a weight on its parent, unless the child is `kept` to be asked about.
    """

    def __init__(self, definition: Definition, methods: Methods, kept: frozenset[Variable] = frozenset()) -> None:
        self.definition, self.methods = definition, methods
        self.joint = joint = Joint(methods)
        self._constant = self._condition = ONE
        self._censored = self._in_ties = frozenset[Variable]()
        self._ties: list[Expr] = []  # the factors of the condition
        self._ceilings: dict[Expr, Expr] = {}  # of some of them
        self.gaussian: Marginal | None = None
        for law in definition.variables:
            joint.declare(law)
        events = self._admit(definition.events)
        implied = self._require(definition.requirements, events)
        for law in (*definition.variables, *(sample.law for sample in definition.samples)):
            fault = "is negative, or has no finite and positive integral, for some values of its parents"
            failure = NoDistribution(f"the density of {law.x} {fault}", law.x.name)
            implied += self._require([Requirement(e, failure, owner=law.x) for e in joint.nonnegative(law)], events)
        events += self._admit([Partial(event) for event in dict.fromkeys(implied)])
        for total in (total for law in definition.variables for total in law.normalisers):
            if has_own_bounds(total):  # an integral says that it is infinite only once it is evaluated
                with suppress(Undecided, Unsupported):
                    joint.mean(1 / (1 + total), 4)
        kept |= joint.ancestry({x for sample in definition.samples for x in sample.law.parents})
        for x, child in reversed(joint.children.items()):
            if x not in kept and (own := [event for event in events if x in event.free]):
                try:
                    law = with_smooth_tails(child) if len(child.parents) > 1 else child
                    chance = joint.given_parents(product(own), law)
                except Unsupported:  # its events stay, and tie it to the others
                    kept |= joint.ancestry({x})
                    continue
                self._censored |= {x}
                events = [*(event for event in events if x not in event.free), chance]
        self._ceilings |= dict.fromkeys(events, ONE)
        self._weigh(events)
        self._in_ties = joint.lineage(self._condition)
        self._observe(self._eliminate(definition.samples))
        if self.gaussian:
            self._weigh_block(self.gaussian)
        if len(joint.lineage(self._condition)) > 1:
            self._set_apart()
        for x in self.joint.lineage(self._condition) & joint.roots.keys():
            self._ties.append(ratio := self.joint.make_proper(x))
            self._condition *= ratio

    @property
    def ties(self) -> list[Factor]:
        """The posterior is the laws of the joint's variables times these."""
        return [Factor(tie, self._ceilings.get(tie)) for tie in self._ties if tie.free]

    def _set_apart(self) -> None:
        """Where several continuous unknowns remain tied, their factors go from the condition into the joint law."""
        remainders, others = [], []
        for ties in components(self.joint, self.ties):
            if found := reduced(self.joint, ties, {event.expr for event in self.definition.events}):
                remainders.append(found)
            else:
                others += ties
        if remainders:
            from verify.probability.remainder.joint import TiedJoint  # it loads NumPy

            self.joint, self._condition = TiedJoint.of(self.joint, remainders), product(tie.expr for tie in others)

    def _eliminate(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        """Integrate out the jointly normal unknowns that observations tie. The other observations are returned."""
        joint = self.joint
        if all(len(joint.ancestry(parents)) < 2 for parents in {sample.law.parents for sample in samples}):
            return samples
        in_events = {x for event in self.definition.events for x in event.variables}
        if not (block := find_block(joint, samples, in_events)):
            return samples
        self.gaussian = Marginal(block, joint)
        joint.forget(self.gaussian.removed)
        self._ceilings[self.gaussian.misfit] = self.gaussian.misfit_ceiling
        return block.others

    def _weigh_block(self, gaussian: Marginal) -> None:
        """Where the block's integral is infinite, the other observations must have left no weight."""
        if gaussian.singular == ZERO:
            self._weigh(gaussian.weights)
        elif self._may_happen(gaussian.singular):
            raise undetermined(gaussian.flat)
        else:
            self._weigh([select(gaussian.singular, ZERO, product(gaussian.weights), ZERO)])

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
            is_tied = not event.free.isdisjoint(joint.lineage(product([self._condition, *given])) | joint.tied)
            with suppress(*[IllPosed] * is_tied):  # it may be defined only where the tie allows
                left = root.weighted(event)
                if not (is_tied and (left.atoms or left.pieces)):
                    return bool(left.atoms or left.pieces)
        try:
            return self._has_weight(joint, event, given)
        except NoDistribution:  # only null sets matter here, so any proper law on the same range will do
            joint = joint.extended(())
            for x in joint.lineage(product([event, self._condition, *given])) & joint.roots.keys():
                joint.make_proper(x)
            return self._has_weight(joint, event, given)

    def _has_weight(self, joint: Joint, event: Expr, given: Sequence[Expr]) -> bool:
        if not (len(event.free) == 1 and event.free <= joint.roots.keys()) and not _is_positive(joint.mean(event, 8)):
            return False
        return _is_positive(joint.mean(product([event, self._condition, *given]), 8))

    def _observe(self, samples: Sequence[Sample]) -> None:
        for law, _ in samples:
            if not all(piece.mass for piece in law.pieces):
                raise NoDistribution(f"the density of {law.x} is improper, which only a prior may be", law.x.name)
        counted = ((law, value, n) for law, values in samples for value, n in Counter(values).items())
        plain, mixed = [], []
        for law, value, n in counted:
            if not (mass := law.mass_at(value)).free:
                plain.append((density_by_cases(law, value, self.joint) if mass == ZERO else mass) ** n)
                if len(law.parents) > 1 and mass == ZERO and (ceiling := law.ceiling_at(value)):
                    self._ceilings[plain[-1]] = ceiling**n
                continue
            density = finite_density(law, value)
            moves = any(not self.joint.is_discrete(parent) for atom in law.atoms for parent in atom.value.free)
            if density != ZERO or moves:
                mixed.append(Mixed(mass, density, n, moves))
            else:
                plain.append(mass**n)
                self._ceilings[plain[-1]] = ONE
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
                self._ties += group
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

    def _require(self, requirements: Sequence[Requirement], events: Sequence[Expr]) -> list[Expr]:
        """Each is judged given the events on earlier variables. Where it fails, those on a later child mean nothing.

        In Binomial(n - y, p), an observed y has ruled out the smaller n. Any such events that were needed are returned.
        """
        order = {law.x: index for index, law in enumerate(self.definition.variables)} if events else {}
        roots = self.joint.roots.keys()

        @cache
        def may_fail(subject: Expr, whole: bool, *more: Expr) -> bool:
            last = max((order.get(x, -1) for x in subject.free), default=-1)
            given = [*more, *(event for event in events if all(order[x] <= last for x in event.free - roots))]
            return self._may_be_fractional(subject, given) if whole else self._may_happen(equal(subject, ZERO), given)

        implied: list[Expr] = []
        for subject, failure, whole, owner in requirements:
            if may_fail(subject, whole):
                earlier = self.definition.observed_ancestors(owner) if owner else ()
                samples = (sample for sample in self.definition.samples if sample.law.x in earlier)
                implied += (possible := [is_possible(law, value) for law, values in samples for value in values])
                if not possible or may_fail(subject, whole, *possible):
                    raise failure
        return implied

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


def _is_positive(mean: Expr) -> bool:
    return isinstance(mean, Extreme) or bool(sign(mean))
