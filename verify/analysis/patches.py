"""What is known on one stretch of the line, whatever the integrand: ranges, disc bounds and values at nodes.

Cells come from one fixed bisection, so the integrals of f, x f and x² f meet the same patches and share their factors.
"""

from functools import lru_cache

from flint import arb, ctx, fmpq

from verify.algebra.expr import Apply, Expr, Product, Sum, Variable, factors_of
from verify.algebra.memory import table
from verify.algebra.values import ball, raise_ball
from verify.bounds.discs import OnDisc
from verify.bounds.intervals import Interval, span
from verify.precision import check_time

_ZERO = arb(0)
_MOST_KEPT = 4000


@lru_cache(maxsize=64)
def gauss_legendre(count: int, precision: int) -> tuple[list[arb], list[arb]]:
    """The nodes and weights of a rule with an even number of points. `precision` is the working one."""
    nodes, weights = [], []
    for k in range(count // 2):
        check_time()
        node, weight = arb.legendre_p_root(count, k, weight=True)
        nodes += [node, -node]
        weights += [weight, weight]
    return nodes, weights


class AtPoints:
    """Expressions in one variable, at many points."""

    def __init__(self, points: list[arb]) -> None:
        self.points = points
        self._done: dict[object, list[arb]] = {}

    def __call__(self, expr: Expr) -> list[arb]:
        if (values := self._done.get(expr)) is None:
            values = self._done[expr] = self._compute(expr)
        return values

    def _compute(self, expr: Expr) -> list[arb]:
        if not expr.free:
            return [ball(expr)] * len(self.points)
        if isinstance(expr, Variable):
            return self.points
        if isinstance(expr, Sum):
            return self._sum(expr)
        if isinstance(expr, Product):
            return self._product(expr)
        assert isinstance(expr, Apply)
        check_time()
        return list(map(expr.function.ball, *map(self, expr.arguments)))

    def _sum(self, expr: Sum) -> list[arb]:
        constant, total = arb(expr.constant), None
        for term, coefficient in expr.terms.items():
            if not term.free:
                constant += ball(term) * coefficient
                continue
            values = self(term) if coefficient == 1 else map(arb(coefficient).__mul__, self(term))
            total = list(values if total is None else map(arb.__add__, total, values))
        assert total is not None
        return total if constant.is_zero() else list(map(constant.__add__, total))

    def _product(self, expr: Product) -> list[arb]:
        constant, total = None, None
        for base, power in expr.factors.items():
            if not base.free:
                constant = raise_ball(ball(base), power) * (constant or 1)
                continue
            values = self(base) if power == 1 else self._power(base, power)
            total = values if total is None else list(map(arb.__mul__, total, values))
        assert total is not None
        return total if constant is None else list(map(constant.__mul__, total))

    def _power(self, base: Expr, power: fmpq) -> list[arb]:
        if (values := self._done.get(key := (base, int(power.p), int(power.q)))) is None:
            bases, exponent = self(base), arb(power)
            if power == 2:
                values = list(map(arb.__mul__, bases, bases))
            else:
                values = [value**exponent for value in bases]
                if not all(map(arb.is_finite, values)):
                    values = [raise_ball(value, power) for value in bases]
            self._done[key] = values
        return values


class AtNodes(AtPoints):
    """At the nodes of a Gauss–Legendre rule."""

    def __init__(self, centre: arb, radius: arb, count: int) -> None:
        nodes, self.weights = gauss_legendre(count, ctx.prec)
        self.radius = radius
        super().__init__([centre + radius * node for node in nodes])

    def integral(self, expr: Expr) -> tuple[arb, arb]:
        """The rule's value for the expression, and for its magnitude."""
        terms = list(map(arb.__mul__, self.weights, self._compute(expr)))
        return sum(terms, _ZERO) * self.radius, sum(map(abs, terms), _ZERO) * self.radius


class Patch:
    def __init__(self, centre: arb, radius: arb) -> None:
        self.centre, self.radius = centre, radius
        self._range = Interval(centre - radius, centre + radius)
        self._heights: dict[object, arb] = {}
        self._spans: dict[Expr, Interval] = {}
        self._discs: dict[float, OnDisc] = {}
        self._nodes: dict[int, AtNodes] = {}

    def height(self, expr: Expr) -> arb:
        """A bound on |expr| over the patch."""
        total = arb(1)
        for base, power in factors_of(expr):
            if (key := (base, int(power.p), int(power.q))) not in self._heights:
                self._heights[key] = (span(base, self._range, self._spans) ** power).magnitude
            total *= self._heights[key]
        return total.upper() if total.is_finite() else arb.pos_inf()

    def disc(self, wider: float) -> OnDisc:
        if wider not in self._discs:
            self._discs[wider] = OnDisc(self.centre, self.radius * wider)
        return self._discs[wider]

    def nodes(self, count: int) -> AtNodes:
        """A rule with at least so many points: one that is at hand, if it is not much longer."""
        if (ready := min((n for n in self._nodes if count <= n <= 2 * count), default=None)) is None:
            self._nodes[ready := count] = AtNodes(self.centre, self.radius, count)
        return self._nodes[ready]


def patch(centre: arb, radius: arb) -> Patch:
    if not (centre.is_exact() and radius.is_exact()):
        return Patch(centre, radius)
    patches: dict[object, Patch] = table(Patch, most=_MOST_KEPT)
    if (key := (centre.man_exp(), radius.man_exp())) not in patches:
        patches[key] = Patch(centre, radius)
    return patches[key]
