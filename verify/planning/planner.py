"""The answers to questions about an instance, in terms of its integrals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from operator import mul

from flint import arb, fmpq

from verify.algebra.expr import Expr
from verify.algebra.functions import sqrt
from verify.factors.integration import KernelForm
from verify.factors.region import highest_region
from verify.factors.slots import NotPlanned, Real, is_nil, stated
from verify.planning.integrals import Integrals, added
from verify.planning.monotone import direction
from verify.planning.polynomials import about, raised
from verify.planning.problem import Instance
from verify.planning.templates import Stretch, Template
from verify.probability.definition import Partial
from verify.probability.distribution import Piece
from verify.problem.answers import Answer, with_complement
from verify.proof import Theorem, by

_NONE, _ALL = fmpq(0), fmpq(1)


class Planner:
    """The questions about one instance share their integrals."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self.problem, self.filling = instance, instance.problem, instance.filling
        self._integrals = Integrals(instance)
        self._used = self._integrals.used
        self._quotes_the_prior = instance.is_prior and self.problem.by_formula

    @staticmethod
    def takes(name: str) -> bool:
        return name in _QUESTIONS

    def answer(self, name: str, arguments: Sequence[Partial]) -> Answer:
        """Raises `NotPlanned`."""
        self._used.clear()
        templates = []
        if name in ("mean", "P") and self.problem.holds_a_child(arguments[0]):
            arguments = [self.problem.averaged(arguments[0])]
            self._used |= {Theorem.FUBINI, Theorem.INNER_INTEGRAL}
        for argument in arguments:
            template, defined = self.problem.argument(argument)
            defined.require(self.filling, self.instance.support)
            templates.append(template)
        found = _QUESTIONS[name](self, *templates)
        return found if isinstance(found, Answer) else Answer(found)

    def evidence(self) -> Expr:
        if not all(piece.mass for piece, _ in self.problem.pieces):
            raise NotPlanned
        return self._stated(self._total([self._integrals.mass(*each) for each in self.instance.stretches()]))

    def mean(self, g: Template) -> Expr | Answer:
        found = self.instance.stretches(g)
        if any(stretch.parts[0].template.varies for _, stretch in found):
            return self._stated(self._moment(g, found, _NONE, 1))
        # It is constant on each stretch, as an event is.
        steps = [(self.filling(stretch.parts[0].template.expr), piece, _rest(stretch)) for piece, stretch in found]
        if self._quotes_the_prior and all(piece.tails or piece.summed for piece, _ in found):
            total: Real = _ALL
        else:
            total = self._total([self._integrals.mass(piece, stretch) for _, piece, stretch in steps])

        def beyond(base: Real) -> Expr:
            terms = [
                (value - base) * self._integrals.mass(piece, s) for value, piece, s in steps if not is_nil(value - base)
            ]
            return self._stated(added(terms) / total if terms else _NONE)

        if all(is_nil(value - steps[0][0]) for value, _, _ in steps):
            return self._stated(steps[0][0])
        return with_complement(beyond(_NONE), lambda: -beyond(_ALL))

    def variance(self, g: Template) -> Expr:
        return self._stated(self._central_moments(g, 2)[2])

    def skewness(self, g: Template) -> Expr:
        *_, variance, third = self._central_moments(g, 3)
        return self._stated(third / variance) / sqrt(self._stated(variance))

    def excess_kurtosis(self, g: Template) -> Expr:
        *_, variance, _, fourth = self._central_moments(g, 4)
        return self._stated(fourth / (variance * variance) - 3)

    def density(self, g: Template, point: Template) -> Expr:
        """Away from the ends and kinks, where it is the value of its formula."""
        at, found = self.filling(point.expr), self.instance.stretches()
        if g.expr != self.problem.x:
            raise NotPlanned
        heights: list[Real] = []
        for _, (lower, upper, parts) in found:
            if lower < at < upper:
                values = [filling.also({self.problem.x: at})(template.expr) for template, filling in parts]
                heights.append(reduce(mul, values))
            elif not (at < lower or at > upper):
                raise NotPlanned
        if not (height := added(heights)) > 0:
            raise NotPlanned
        known = [self.filling(piece.mass) for piece, _ in self.problem.pieces if piece.mass]
        is_known = self.instance.is_prior and len(known) == len(self.problem.pieces)
        return self._stated(
            height / self._total(known if is_known else [self._integrals.mass(*each) for each in found])
        )

    def mode(self, g: Template) -> Answer:
        """A normal curve times log-concave factors has one peak."""
        if len(found := self.instance.stretches()) != 1:
            raise NotPlanned
        lower, upper, parts = found[0][1]
        if g.expr != self.problem.x or arb(lower).is_finite() or arb(upper).is_finite():
            raise NotPlanned
        density = self._integrals.product(parts, None)
        if not (form := KernelForm.of(density)):
            raise NotPlanned
        self._used.add(Theorem.CONCAVITY)
        peak = form.mode()

        def details() -> dict[str, Expr]:
            mass = self._integrals.mass(*found[0])
            return {"height": self._stated(density.values([peak], [peak])[0] * density.scale / mass)}

        return Answer(self._stated(peak), details, dict.fromkeys(("tied", "flat", "unbounded"), False))

    def quantiles(self, g: Template, shares: list[Real]) -> list[Expr]:
        """They pass through a monotone transform."""
        x = self.problem.x
        way = 1 if g.expr == x else direction(self.filling.filled(g.expr), self.instance.support())
        if not way:
            raise NotPlanned
        masses = self._integrals.masses(shares)
        self._used.add(Theorem.BRACKET)
        points = [masses.quantile(share if way > 0 else 1 - share) for share in shares]
        return [self._stated(self.filling.also({x: point})(g.expr)) for point in points]

    def interval(self, g: Template, level: Template) -> Answer:
        if not (inside := self.filling(level.expr)) > 0:
            raise NotPlanned
        tail = stated(share := (1 - inside) / 2, level.expr.proof)
        masses = {"inside": 1 - 2 * tail, "below": tail, "above": tail}
        return Answer(self.quantiles(g, [share, 1 - share]), lambda: {"mass": masses})

    def region(self, g: Template, level: Template) -> Answer:
        """A density that is log-concave, in x or in another coordinate, has one peak."""
        if g.expr != self.problem.x or len(found := self.instance.stretches()) != 1:
            raise NotPlanned
        lower, upper, parts = stretch = found[0][1]
        densities = chain([(self._integrals.product(parts, None), lower, upper)], self._integrals.densities(stretch))
        if not any(a is lower and b is upper and density.is_log_concave(a, b) for density, a, b in densities):
            raise NotPlanned
        inside = self.filling(level.expr)
        ends = highest_region(self._integrals.masses([inside]), inside)
        self._used.add(Theorem.NESTED_INTERVALS)
        details = {"masses": [stated(inside, level.expr.proof)]}
        return Answer([list(map(self._stated, ends))], lambda: details, {"unique": True})

    def _central_moments(self, g: Template, order: int) -> list[Real]:
        """Up to that order. They are found about a point near the mean, so that little cancels."""
        found = self.instance.stretches(g)
        mean = self._moment(g, found, _NONE, 1, then=order)
        centre = mean if isinstance(mean, fmpq) else mean.mid()
        near = [_ALL, mean - centre, *(self._moment(g, found, centre, k) for k in range(2, order + 1))]
        weights = (raised([_NONE, _ALL], near[1], k) for k in range(2, order + 1))
        central = [_ALL, _NONE, *(added(list(map(mul, each, near))) for each in weights)]
        if not central[2] > 0:
            raise NotPlanned
        return central

    def _moment(self, g: Template, found: list[tuple[Piece, Stretch]], centre: Real, order: int, then: int = 0) -> Real:
        """The mean of (g - centre)^order. `then` is an order that will be asked for next."""
        if self._quotes_the_prior and (known := self._by_moments(g, centre, order)) is not None:
            return known
        masses: list[Real] = []
        terms: list[Real] = []
        for _, stretch in found:
            own, rest = stretch.parts[0].template, _rest(stretch)
            if own.polynomial:
                coefficients = list(map(self.filling, own.polynomial))
                for origin, values in self._integrals.moments(rest, (len(coefficients) - 1) * max(order, then)):
                    weights = raised(about(coefficients, origin), centre, order)
                    masses.append(values[0])
                    terms += [weight * value for weight, value in zip(weights, values, strict=False)]
                continue
            masses.append(self._integrals.whole(rest))
            powers = [masses[-1], *(self._integrals.weighted(own.expr**k, rest) for k in range(1, order + 1))]
            terms += [
                weight * value for weight, value in zip(raised([_NONE, _ALL], centre, order), powers, strict=True)
            ]
        return added(terms) / self._total(masses)

    def _by_moments(self, g: Template, centre: Real, order: int) -> Real | None:
        (piece, _), *others = self.problem.pieces
        if others or g.expr.kinked or not (g.polynomial and piece.moment):
            return None
        self._used.add(Theorem.MOMENTS)
        weights = raised(list(map(self.filling, g.polynomial)), centre, order)
        return added([w * self.filling(piece.moment(k)) if k else w for k, w in enumerate(weights)])

    def _total(self, masses: list[Real]) -> Real:
        if not (total := added(masses)) > 0:
            raise NotPlanned
        return total

    def _stated(self, value: Real) -> Expr:
        if not arb(value).is_finite():
            raise NotPlanned
        return stated(value, by(*self._used))


_QUESTIONS: dict[str, Callable[..., Expr | Answer]] = {
    "evidence": Planner.evidence,
    "mean": Planner.mean,
    "P": Planner.mean,
    "var": Planner.variance,
    "sd": lambda planner, g: sqrt(planner.variance(g)),
    "skewness": Planner.skewness,
    "excess_kurtosis": Planner.excess_kurtosis,
    "pdf": Planner.density,
    "mode": Planner.mode,
    "hpd": Planner.region,
    "quantile": lambda planner, g, p: planner.quantiles(g, [planner.filling(p.expr)])[0],
    "median": lambda planner, g: planner.quantiles(g, [fmpq(1, 2)])[0],
    "interval": Planner.interval,
}


def _rest(stretch: Stretch) -> Stretch:
    """Without the quantity that was asked about."""
    return Stretch(stretch.lower, stretch.upper, stretch.parts[1:])
