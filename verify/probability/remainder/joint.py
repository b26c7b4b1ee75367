"""Means under a posterior in which some unknowns remain tied. All else is integrated out of a quantity first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from copy import copy

from flint import arb

from verify.algebra.expr import ONE, ZERO, Expr, Extreme, Variable, cite, product, terms_of
from verify.algebra.rewrite import expand, separate
from verify.errors import Unsupported
from verify.probability.distribution import Distribution
from verify.probability.iterated import EXCHANGE, Mean
from verify.probability.joint import Joint
from verify.probability.remainder.reduction import MOST_UNKNOWNS, Reduction, closed, is_continuous, is_listed, too_many
from verify.probability.remainder.smooth import with_smooth_tails
from verify.probability.remainder.unknowns import Remainder, mean_under
from verify.proof import Theorem, by


class TiedJoint(Joint):
    """The laws of a remainder's variables, and of its layers, are their priors. Its weight is part of every mean."""

    floor: Expr | None = None  # a mean below this is wanted only to the digits of this

    def __init__(self, prior: Joint, remainders: Sequence[Remainder]) -> None:
        vars(self).update(vars(prior.extended(())))
        self.remainders = remainders
        self._layers = {x: layer for each in remainders for x, layer in each.reduction.layers.items()}
        self._owners = {x: each for each in remainders for x in (*each.variables, *each.reduction.layers)}
        self._wider: dict[frozenset[Variable], tuple[Remainder, Expr]] = {}
        self._sizes: dict[Expr, arb] = {}  # bounds on conditional means, which their formulas may not show
        self.tied = frozenset(self._owners)

    @classmethod
    def of(cls, prior: Joint, reductions: Iterable[Reduction]) -> TiedJoint:
        return cls(prior, [Remainder(each, prior.support) for each in reductions])

    def extended(self, laws: Iterable[Distribution]) -> TiedJoint:
        return TiedJoint(super().extended(laws), self.remainders)

    def to_within(self, floor: Expr) -> TiedJoint:
        other = copy(self)
        other.floor, other._means = floor, {}
        return other

    def ancestry(self, variables: Set[Variable]) -> frozenset[Variable]:
        """With all that remains tied to any of them."""
        found = super().ancestry(variables)
        return found.union(*{self._owners[x].variables for x in found if x in self._owners})

    def mass(self, bits: int | None) -> Expr:
        return product(each.mass(bits) for each in self.remainders)

    def is_odd(self, g: Expr) -> bool:
        """A prior's symmetry says nothing of the posterior."""
        if self.tied.isdisjoint(self.lineage(g)):
            return super().is_odd(g)
        return any(g.free <= each.variables and each.is_odd(g) for each in self.remainders)

    def _mean(self, g: Expr, mean: Mean, bits: int | None, exact: bool) -> Expr:
        if self.tied.isdisjoint(super().ancestry(g.free)):
            return super()._mean(g, mean, bits, exact)
        if child := self.last_child(g):
            return self._without(child.x, g, mean, bits)
        if layer := next((x for x in self._layers if x in g.free), None):  # in the order in which they were taken off
            return self._without(layer, g, mean, bits)
        blocks = {self._owners[x].variables if x in self._owners else frozenset([x]) for x in g.free}
        if len(blocks) == 1:
            remainder = self._owners[next(iter(g.free))]
            if self.methods.exact and bits is None and remainder.is_odd(g):  # no ball can show a zero
                rough = self.mean(g, 4)
                return rough if isinstance(rough, Extreme) else cite(ZERO, rough.proof | by(Theorem.SYMMETRY))
            weight, rest = remainder.with_inner_integrals(g)
            return mean_under(
                weight, remainder.mass(bits), rest, bits, self.floor, self._sizes.get(g) if rest == g else None
            )
        if total := self._by_blocks(g, blocks, mean):
            return total
        free = self.inner_first(product(x for x in g.free if x not in self._owners))
        return self._without(free[0].x, g, mean, bits) if free else self._by_widening(g, bits)

    def _by_blocks(self, g: Expr, blocks: Set[frozenset[Variable]], mean: Mean) -> Expr | None:
        """If it is a sum of products of independent factors."""
        products = []
        for term, c in terms_of(expand(g, lambda base: not any(base.free <= block for block in blocks))):
            factors, rest = [], term * c
            for block in sorted(blocks, key=lambda block: sorted(map(repr, block))):
                own = ONE
                for x in block:
                    rest, more = separate(rest, x)
                    own *= more
                if not own.free <= block:
                    return None
                factors.append(own)
            products.append((term, [*factors, rest]))
        return self._total(
            [(term, self._product([(each, mean(each)) for each in factors])) for term, factors in products]
        )

    def _without(self, x: Variable, g: Expr, mean: Mean, bits: int | None) -> Expr:
        """By a formula, or else with x as one more dimension."""
        law, layer = self.law_of(x), self._layers.get(x)
        bounded = (size := self._sizes.get(g, self.support.span(g).magnitude)).is_finite()
        if not (bounded or layer) and law.parents and law.has_only_density and all(p.standard for p in law.pieces):
            return super()._mean(g, mean, bits, False)
        if layer and layer.group:
            terms = list(layer.group.expected(g))
            return (terms and self._total([(term, mean(term)) for term in terms])) or self._by_widening(g, bits)
        ratio = layer.ratio if layer else 1 / self.roots[x].total if x in self.roots else ONE
        law, ratio = (
            (family, ONE) if layer and g.kinked and (family := layer.as_family()) else (with_smooth_tails(law), ratio)
        )
        terms = [g] if bounded else list(self._signed(g, law))
        found = [closed(self, term * ratio, law) for term in terms]
        parts = [part for part in found if part]
        if len(parts) == len(found):
            if bounded:
                self._sizes[parts[0]] = size
            if total := self._total([(part, mean(part)) for part in parts]):
                return cite(total, EXCHANGE)
        return self._by_widening(g, bits)

    def last_child(self, g: Expr) -> Distribution | None:
        return next((law for x, law in reversed(self.children.items()) if x in g.free and x not in self.tied), None)

    def all_at_once(self, g: Expr, bits: int | None, refusal: Unsupported) -> Expr:
        """For variables that nothing ties but g. If this fails too, the first `refusal` says why."""
        self.widened(g.free, MOST_UNKNOWNS, bits)
        try:
            return self._by_widening(g, bits)
        except Unsupported:
            raise refusal from None

    def _by_widening(self, g: Expr, bits: int | None) -> Expr:
        wider, mass = self.widened(g.free, MOST_UNKNOWNS, bits)
        return mean_under(wider.weight, mass, g, bits, self.floor)

    def _needed(self, variables: Set[Variable]) -> list[Distribution]:
        """The laws of these variables, and of all that their laws given the observations depend on."""
        found = self.ancestry(variables)
        while more := {y for x in found if x in self._layers for y in self._layers[x].ratio.free} - found:
            found = self.ancestry(found | more)
        return [self.law_of(x) for x in (*self.roots, *self.children) if x in found]

    def widened(self, variables: Set[Variable], most: int, bits: int | None) -> tuple[Remainder, Expr]:
        """A remainder that holds these variables too, and its mass."""
        laws = self._needed(variables)
        if endless := [law.x for law in laws if not is_listed(law)]:
            raise Unsupported(f"{endless[0]} has too many values to be summed over, beside unknowns that it is tied to")
        if len(continuous := [law.x for law in laws if is_continuous(law)]) > most:
            raise too_many(continuous)
        names = frozenset(law.x for law in laws)
        owners = [each for each in self.remainders if each.variables <= names]
        if names not in self._wider:
            layers = [layer for x, layer in self._layers.items() if x in names]
            factors = [each for owner in owners for each in owner.reduction.factors]
            factors += [each for layer in layers for each in layer.factors]
            for layer in layers:
                factors.remove(layer.mass)
            scale = product(self.roots[x].total for x in self.roots if x in names and x not in self._owners)
            same = [each for each in owners if each.variables == names]
            self._wider[names] = same[0] if same else Remainder(Reduction(laws, factors, {}), self.support), scale
        wider, scale = self._wider[names]
        return wider, scale * product(each.mass(bits) for each in owners)
