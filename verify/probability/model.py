"""A whole model, and the questions that can be put to it. Answers are constants, exact or with balls in them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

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
)
from verify.algebra.functions import equal
from verify.algebra.values import ball, defined, sign
from verify.errors import IllPosed, Unsupported
from verify.probability.compound import Compound
from verify.probability.convolution import in_roots
from verify.probability.distribution import Atom, Distribution
from verify.probability.joint import SCOPE, Joint
from verify.probability.law import Law
from verify.probability.measure import Measure, Methods
from verify.probability.peaks import Shape, shape_of
from verify.probability.shape import Peak, Region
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
        self._shapes: dict[Expr, Shape] = {}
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
            simple = in_roots(joint, g)
            if len(simple.free) == 1 and (root := joint.roots.get(next(iter(simple.free)))):
                return Transformed(root, simple)
        return Compound(joint, g, self.mean, conditioned)

    def _shape(self, g: Expr) -> Shape:
        if g not in self._shapes:
            self._shapes[g] = shape_of(self.law(g))
        return self._shapes[g]

    def peaks(self, g: Expr) -> list[Peak]:
        return self._shape(g).peaks()

    def shares(self, g: Expr) -> list[Expr]:
        return self._shape(g).shares()

    def mode(self, g: Expr) -> tuple[Peak, bool]:
        return self._shape(g).mode()

    def hpd(self, g: Expr, p: Expr) -> Region:
        return self._shape(g).region(p)
