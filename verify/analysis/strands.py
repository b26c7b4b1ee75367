"""The integral of g(x, p) over x, between ends that may move with p, as integrals over fixed rays t ≥ 0."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from flint import arb

from verify.algebra.expr import (
    INF,
    Expr,
    Extreme,
    Sum,
    Variable,
    argument_of,
    combine,
    exp,
    factors_of,
    is_positive,
    log,
    multiply,
    terms_of,
)
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import derivative, expand, factored, rebuild, score, substitute
from verify.algebra.steps import with_steps
from verify.algebra.values import ball
from verify.analysis.charts import Chart, anchor, t
from verify.analysis.segments import guards
from verify.bounds.intervals import Interval, around, span
from verify.bounds.tails import Tail
from verify.errors import Divergent, Undecided

p = Variable("⟨p⟩")


@dataclass(frozen=True, eq=False)
class Strand:
    """An integrand in t and p, for t from 0 to `length`. On a `lattice`, it is summed over the whole t below that.

    If it is a derivative in p, then `guarded` must not vanish, or the function that it came from could have a jump.
    """

    integrand: Expr
    length: arb
    lattice: bool = False
    guarded: tuple[Expr, ...] = ()
    _tails: dict[object, arb] = field(default_factory=dict, init=False)

    @cached_property
    def own(self) -> Expr:
        """The factor in t alone. Its bounds are shared by all values of p."""
        own = []
        for base, power in factors_of(self.integrand):
            if z := argument_of(exp, base):
                own.append((exp(combine(pair for pair in terms_of(z) if p not in pair[0].free)), power))
            elif p not in base.free:
                own.append((base, power))
        return multiply(own)

    @cached_property
    def tied(self) -> Expr:
        return self.integrand / self.own

    def own_tail(self, start: arb) -> arb:
        """A bound on the integral of |own| beyond `start`."""
        if (key := start.man_exp()) not in self._tails:
            try:
                self._tails[key] = Tail(self.own, start).integral_bound()
            except Divergent:
                self._tails[key] = arb.pos_inf()
        return self._tails[key]

    def differentiated(self) -> "Strand":
        """In p. The factors that have no zero stay outside as they are, which keeps their bounds tight."""
        factors = factors_of(self.integrand)
        steady = multiply((b, n) for b, n in factors if p not in b.free or n < 0 or n.q != 1 or is_positive(b))
        rest = self.integrand / steady
        guarded = [*self.guarded, *(g for g, _ in guards(self.integrand) if p in g.free and not is_positive(g))]
        rate = score(steady, p) * rest + derivative(rest, p)
        return Strand(
            steady * (factored(rate) if any(n > 2 for _, n in factors_of(rest)) else rate),
            self.length,
            self.lattice,
            tuple(dict.fromkeys(guarded)),
        )

    def composed(self, argument: Expr) -> "Strand":
        """With an expression in p written for p."""
        integrand, *guarded = (_cancelled(substitute(g, {p: argument}), p) for g in (self.integrand, *self.guarded))
        return Strand(integrand, self.length, self.lattice, tuple(guarded))


def lattice_strand(g: Expr, x: Variable, lower: Expr, upper: Expr) -> Strand:
    """For ends that do not move."""
    length = ball(upper if upper is INF else upper - lower + 1)
    if length.is_finite() and not length.is_exact():
        raise Undecided("a sum has too many terms for the working precision")
    return Strand(with_steps(substitute(g, {x: lower + t})), length, lattice=True)


def strands_of(g: Expr, x: Variable, lower: Expr, upper: Expr, over: Interval) -> Iterator[Strand]:
    """`over` holds the values of p. It only steers the choice of charts."""
    g = multiply(
        (exp(_powers_apart(z)) if (z := argument_of(exp, base)) else base, n) for base, n in factors_of(with_steps(g))
    )
    for end, direction in ((lower, -1), (upper, 1)):
        stretched = _is_heavy(g, x, direction, over) if isinstance(end, Extreme) else _is_singular(g, x, end, over)
        chart = Chart(anchor(lower, upper), end, direction, stretched)
        yield Strand(_cancelled(substitute(g, {x: chart.position}), t) * chart.jacobian, chart.length)


def _powers_apart(exponent: Expr) -> Expr:
    """x^(p - 1) as x^p / x, so that the chart's own factor cancels exactly."""
    return combine(
        (
            expand(term, lambda base: base.free == {p})
            if any(argument_of(log, b) for b, _ in factors_of(term))
            else term,
            c,
        )
        for term, c in terms_of(exponent)
    )


def _is_heavy(g: Expr, x: Variable, direction: int, over: Interval) -> bool:
    inside = over.meet(Interval(min(over.high - 2, arb(-1)), max(over.low + 2, arb(2))))
    far = {x: around(direction * arb(2) ** 40), p: around((inside.low + 2 * inside.high) / 3)}
    return not span(g, far).magnitude.log() < -1e5


def _is_singular(g: Expr, x: Variable, end: Expr, over: Interval) -> bool:
    near = (_cancelled(substitute(guard, {x: end}), p) for guard, _ in guards(g) if x in guard.free)
    return not all((ends := span(guard, over)).sign and ends.magnitude.is_finite() for guard in near)


def _cancelled(expr: Expr, x: Variable) -> Expr:
    """With each zero at the far end of a chart as a factor: sums are multiplied out where that cancels their limit."""
    if x not in expr.free:
        return expr
    if z := argument_of(exp, expr):
        return exp(combine((_cancelled(term, x), c) for term, c in terms_of(z)))
    expr = rebuild(expr, lambda part: _cancelled(part, x))
    if not isinstance(expr, Sum) or len(terms_of(expr)) < 2 or is_positive(expr):
        return expr
    if (whole := expand(expr)) != expr:
        for moving in ({x}, whole.free):  # toward an edge, or toward a corner
            rest = combine(pair for pair in terms_of(whole) if pair[0].free & moving)
            if rest.free and is_zero(whole - rest):
                return factored(rest)
    exponentials = (any(argument_of(exp, base) for base, _ in factors_of(term)) for term, _ in terms_of(expr))
    return factored(expr) if all(exponentials) else expr
