"""Normal effects that no formula integrates out, each behind observations of its own, as in a mixed model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from math import factorial

from flint import arb

from verify.algebra.expr import HALF, INF, NEG_INF, ONE, Apply, Expr, Variable, as_expr, product
from verify.algebra.functions import pi
from verify.algebra.rewrite import coefficients, expand, rebuild, substitute, walk
from verify.algebra.values import ball
from verify.analysis.quadrature import integrate
from verify.analysis.segments import segments
from verify.cubature.factors import Factor
from verify.cubature.inner import NOISE, Inner
from verify.errors import Divergent
from verify.probability.distribution import Distribution
from verify.probability.gaussian.rows import as_normal
from verify.probability.support import Support

_LINE = Variable("⟨line⟩")


class Group:
    """An effect is its mean plus its sd times standard noise. Its likelihood is bounded by a constant."""

    def __init__(self, law: Distribution, factors: Sequence[Factor], support: Support) -> None:
        assert law.pieces[0].standard
        self._x, self._value, self._support = law.x, substitute(law.pieces[0].standard[0], {law.x: NOISE}), support
        self._kernel = substitute(product(each.expr for each in factors), {law.x: self._value})
        self._height, self._depth = product(each.ceiling or ONE for each in factors), 3.0 * len(factors)
        self.mass = Factor(self._mean(ONE, 0, ONE), _ceiling(self._kernel, self._height, support))

    @staticmethod
    def fits(law: Distribution, factors: Sequence[Factor]) -> bool:
        is_bounded = all(each.ceiling and not (each.ceiling.free or each.expr.kinked) for each in factors)
        return is_bounded and (normal := as_normal(law)) is not None and not normal.logged

    def _mean(self, g: Expr, degree: int, size: Expr) -> Expr:
        """The mean of |z|^k is at most k!."""
        height = self._height * size
        return _inner(self._kernel * g, degree, height, height * factorial(degree), self._depth)

    def expected(self, g: Expr) -> Iterator[Expr]:
        """Terms that add up to the mean of g given the other unknowns; none, unless g is a polynomial or bounded."""
        g, size = substitute(g, {self._x: self._value}), self._support.span(g).magnitude
        if powers := coefficients(g, NOISE):
            yield from (c * self._mean(ONE, k, ONE) / self.mass.expr for k, c in powers.items())
        elif size.is_finite() and not g.kinked and g.free <= self._kernel.free:
            yield self._mean(g, 0, as_expr(size.fmpq())) / self.mass.expr


_inner = lru_cache(maxsize=4096)(Inner.of)  # groups with the same data have the same integral


def _ceiling(kernel: Expr, height: Expr, support: Support) -> Expr:
    """If the kernel is K(a z + b), its mean is also at most ∫K/(|a| √(2π)). Their harmonic mean serves."""

    def expanded(expr: Expr) -> Expr:
        return expand(rebuild(expr, expanded)) if expr.free > {_LINE} else expr

    line = next(
        (c for part in walk(kernel) if part.free == kernel.free and (c := coefficients(part, NOISE)) and max(c) == 1),
        None,
    )
    if line and line[1].free and len(sides := support.signs(line[1])) == 1 and 0 not in sides:
        alone = expanded(substitute(kernel, {NOISE: (_LINE - line.get(0, 0)) / line[1]}))
        if alone.free == {_LINE}:
            with suppress(Divergent):
                area = ball(integrate(segments(alone, _LINE, NEG_INF, INF), _LINE, 4) / (2 * pi) ** HALF)
                return 2 / (1 / height + line[1] * min(sides) / as_expr(arb(area.upper()).fmpq()))
    return height


def factor_of(inner: Apply) -> Factor:
    assert isinstance(inner.function, Inner)
    return Factor(inner, inner.function.ceiling)
