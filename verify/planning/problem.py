"""A model lowered once to templates, plates and slots; and its posterior once the slots are filled."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from flint import arb, fmpq

from verify.algebra.expr import INF, NEG_INF, ONE, ZERO, Expr, Variable, is_positive, product
from verify.algebra.functions import at_most, less
from verify.bounds.floors import may_jump
from verify.factors.slots import Filling, NotPlanned, Real, stated
from verify.planning.conditions import Conditions
from verify.planning.templates import Filled, Stretch, Template, stretches
from verify.precision import check_time
from verify.probability.definition import Definition, Partial, Plate, Requirement
from verify.probability.distribution import Distribution, Piece
from verify.probability.support import Support
from verify.proof import CHOSEN


class _Repeated(NamedTuple):
    likelihood: Template
    conditions: Conditions
    rows: Sequence[Mapping[Variable, Expr]]


class Problem:
    """Raises `NotPlanned` unless there is one unknown, with a density, and any others are its children.

    `support` knows the slots and the unknown.

    `by_formula` lets a family's own distribution function and moments stand in for quadrature. That is far quicker,
    but is no check on a rule that quotes the same formulas.
    """

    def __init__(self, definition: Definition, plates: Sequence[Plate], support: Support, by_formula: bool) -> None:
        self.prior, *children = definition.variables
        self.x, self.support, self.by_formula = self.prior.x, support, by_formula
        x, self._children = self.x, frozenset(child.x for child in children)
        if not self.prior.has_only_density or not all(_is_simple_child(child, x, self._children) for child in children):
            raise NotPlanned
        observed = frozenset().union(*(event.variables for event in definition.events))
        self._predicted = {child.x: child for child in children if child.x not in observed}
        self._arguments: dict[Partial, tuple[Template, Conditions]] = {}
        self._averages: dict[Partial, Partial | None] = {}
        self._templates: dict[Expr, Template] = {}
        self.pieces = [(piece, Template(piece.density, x)) for piece in self.prior.pieces]
        self.events = list(map(self.template, _on_parent([e.expr for e in definition.events], children, support)))
        draws = [(law, value) for law, values in definition.samples for value in values]
        self.likelihoods = [Template(product(_likelihood(*draw) for draw in draws), x)] if draws else []
        self.plates = [self._repeated(plate) for plate in plates]
        counts = [count for draw in draws for count in _counts(*draw)]
        # One that is analytic in the unknown alone is zero only at points.
        totals = (total for law in (*children, *(law for law, _ in draws)) for total in law.normalisers)
        positive = [Requirement(less(ZERO, t), NotPlanned()) for t in totals if may_jump(t) or t.free != {x}]
        self.conditions = Conditions.of(x, support, [*definition.requirements, *positive], counts)
        # These must hold on all of the prior's range: an event cannot vouch for its own domain.
        certain = [gap.avoided for event in definition.events for gap in event.gaps]
        certain += [at_most(ZERO, piece.unchecked) for piece in self.prior.pieces if piece.unchecked]
        self.prior_conditions = Conditions(x, support, certain)
        self.truncations = [
            self.template(event.expr) for event in definition.events if self._children.isdisjoint(event.expr.free)
        ]
        weights = (*self.likelihoods, *(plate.likelihood for plate in self.plates))
        needs = (*definition.requirements, *(each for plate in plates for each in plate.requirements))
        self._require_no_child([*(each.expr for each in weights), *certain, *(each.event for each in needs)])

    def _repeated(self, plate: Plate) -> _Repeated:
        law, value, needs, _ = plate
        rows, unknowns = plate.rows, {self.x, *self._children}
        if not all(unknowns.isdisjoint(entry.free) for row in rows for entry in row.values()):
            raise NotPlanned
        conditions = Conditions.of(self.x, self.support, needs, _counts(law, value))
        return _Repeated(Template(_likelihood(law, value), self.x), conditions, rows)

    def _require_no_child(self, expressions: Iterable[Expr]) -> None:
        if not all(self._children.isdisjoint(expr.free) for expr in expressions):
            raise NotPlanned

    def averaged(self, written: Partial) -> Partial:
        """Its mean given the unknown, if it holds one prediction. Tonelli's theorem asks that it is bounded below."""
        if written not in self._averages:
            self._averages[written] = None
            child, *others = written.variables & self._children
            if child in self._predicted and not (others or written.gaps):
                if self.support.span(written.expr).low.is_finite():
                    given = _integrated_out(written.expr, self._predicted[child], self.support)
                    self._averages[written] = Partial(given)
        if (found := self._averages[written]) is None:
            raise NotPlanned
        return found

    def holds_a_child(self, written: Partial) -> bool:
        return bool(self._children) and not self._children.isdisjoint(written.variables)

    def argument(self, written: Partial) -> tuple[Template, Conditions]:
        if written not in self._arguments:
            self._require_no_child([written.expr, *(gap.where for gap in written.gaps)])
            defined = Conditions(self.x, self.support, (gap.avoided for gap in written.gaps))
            self._arguments[written] = self.template(written.expr), defined
        return self._arguments[written]

    def template(self, expr: Expr) -> Template:
        if expr not in self._templates:
            self._templates[expr] = Template(expr, self.x)
        return self._templates[expr]


def _is_simple_child(child: Distribution, x: Variable, children: frozenset[Variable]) -> bool:
    """A prediction or a censored observation, from a family, that depends on the unknown alone."""
    is_family = all(piece.mass and not piece.unchecked for piece in child.pieces)
    return is_family and x in child.parents and children.isdisjoint(child.parents)


def _on_parent(events: list[Expr], children: list[Distribution], support: Support) -> list[Expr]:
    """An event on a child is its probability, given the unknown."""
    for child in children:
        if own := [event for event in events if child.x in event.free]:
            chance = _integrated_out(product(own), child, support)
            events = [*(event for event in events if child.x not in event.free), chance]
    return events


def _integrated_out(g: Expr, child: Distribution, support: Support) -> Expr:
    from verify.probability.elimination import Eliminator, NotSeparable  # slow to load, and seldom needed

    try:
        return Eliminator(support, exact=False).integrate_out(g, child)
    except NotSeparable:
        raise NotPlanned from None


def _likelihood(law: Distribution, value: Expr) -> Expr:
    """Of a law that has only masses or only a density, and is not negative by its form."""
    is_discrete = all(piece.lattice for piece in law.pieces)
    if not (is_discrete or law.has_only_density) or any(
        p.unchecked and not is_positive(p.unchecked) for p in law.pieces
    ):
        raise NotPlanned
    return law.mass_at(value) if is_discrete else law.density_at(value)


def _counts(law: Distribution, value: Expr) -> list[Expr]:
    return [value] if value.free and any(piece.lattice for piece in law.pieces) else []


class Instance:
    """A problem with its slots filled, and its conditions shown to hold."""

    def __init__(self, problem: Problem, values: Mapping[Variable, fmpq | float]) -> None:
        finite = {slot: value for slot, value in values.items() if isinstance(value, fmpq)}
        if len(finite) < len(values):
            raise NotPlanned
        self.problem = problem
        self.filling = filling = Filling(finite)
        problem.prior_conditions.require(filling, lambda: self._support_within([]))
        problem.conditions.require(filling, self.support)
        self._weights = [Filled(weight, filling) for weight in (*problem.events, *problem.likelihoods)]
        for likelihood, conditions, rows in problem.plates:
            for row in rows:
                check_time()
                own = filling.also({slot: filling(value) for slot, value in row.items()})
                conditions.require(own, self.support)
                self._weights.append(Filled(likelihood, own))

    @property
    def is_prior(self) -> bool:
        return not self._weights

    def support(self) -> Support:
        """The range of the unknown, within the events that were observed of it."""
        return self._support

    @cached_property
    def _support(self) -> Support:
        return self._support_within(self.problem.truncations)

    def _support_within(self, events: list[Template]) -> Support:
        found = self._stretches([Filled(event, self.filling) for event in events], [])
        pieces = [Piece(ONE, _end(stretch.lower), _end(stretch.upper)) for _, stretch in found]
        support = Support()
        support.declare(Distribution(self.problem.x, (), tuple(pieces)))
        return support

    def stretches(self, *more: Template) -> list[tuple[Piece, Stretch]]:
        """Where the posterior is not zero. The parts are `more`, then the prior, and then the other factors."""
        return self._stretches(self._weights, [Filled(template, self.filling) for template in more])

    def _stretches(self, weights: list[Filled], more: list[Filled]) -> list[tuple[Piece, Stretch]]:
        filling, found = self.filling, []
        for piece, prior in self.problem.pieces:
            lower, upper = filling(piece.lower), filling(piece.upper)
            if not lower < upper:
                raise NotPlanned
            for stretch in stretches([*more, Filled(prior, filling), *weights], lower, upper):
                if not any(part.template.vanishes for part in stretch.parts[len(more) :]):
                    found.append((piece, stretch))
        return found


def _end(value: Real) -> Expr:
    return stated(value, CHOSEN) if arb(value).is_finite() else INF if value > 0 else NEG_INF
