"""Normal effects that no formula integrates out, each behind observations of its own, as in a mixed model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from flint import arb, ctx

from verify.algebra.expr import (
    HALF,
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Apply,
    Expr,
    Variable,
    add,
    as_expr,
    combine,
    product,
    terms_of,
)
from verify.algebra.functions import pi
from verify.algebra.rewrite import coefficients, derivative, expand, rebuild, substitute, walk
from verify.algebra.values import ball
from verify.analysis.quadrature import integrate
from verify.analysis.segments import segments
from verify.cubature.factors import Factor
from verify.cubature.inner import LINE, Inner, normal_mean
from verify.errors import Divergent
from verify.probability.distribution import Distribution
from verify.probability.gaussian.rows import as_normal
from verify.probability.joint import Joint


@dataclass(frozen=True)
class Group:
    """Its likelihood is a `kernel`, at most `height`, of one line. That is normal with mean b and sd a."""

    effect: dict[Variable, Expr]  # in terms of that line
    kernel: Expr
    height: Expr
    b: Expr
    a: Expr
    joint: Joint

    @cached_property
    def mass(self) -> Factor:
        """The least of up to three bounds is at most √3 over the root of the sum of their inverse squares."""
        squares = [1 / self.height**2]
        if area := _integral(self.kernel, ctx.prec):
            squares.append(2 * pi * (self.a / area) ** 2)  # the normal density is at most 1/(a √(2π))
            is_vague = not all(as_normal(self.joint.law_of(x)) for x in self.b.free)
            tilted = LINE * self.kernel
            # That density is also below 1/(2 |b|) where |t| < |b|/2. Elsewhere the kernel is at most 2 max |t K|/|b|,
            # and max f² ≤ ∫(f² + f′²).
            if is_vague and (square := _integral(tilted**2 + derivative(tilted, LINE) ** 2, ctx.prec)):
                squares.append((self.b / (area / 2 + 2 * square**HALF)) ** 2)
        return Factor(self._mean(ONE, 0, ONE), (3 / add(squares)) ** HALF if area else self.height)

    @classmethod
    def of(cls, law: Distribution, factors: Sequence[Factor], joint: Joint) -> Group | None:
        x, standard = law.x, law.pieces[0].standard if as_normal(law) else None
        if not (standard and all(f.ceiling and not (f.ceiling.free or f.expr.kinked) for f in factors)):
            return None
        in_noise = substitute(product(each.expr for each in factors), {x: standard[0]})
        for part in (part for part in walk(in_noise) if part.free == in_noise.free):
            if (
                (line := coefficients(part, x))
                and max(line) == 1
                and (sides := joint.support.signs(line[1])) in ({1}, {-1})
            ):
                b = combine(each for each in terms_of(line.get(0, ZERO) * min(sides)) if each[0].free)
                noise = {x: (LINE - b) / (a := line[1] * min(sides))}
                if (kernel := _expanded(substitute(in_noise, noise))).free == {LINE}:
                    height = product(each.ceiling or ONE for each in factors)
                    return cls({x: _expanded(substitute(standard[0], noise))}, kernel, height, b, a, joint)
                break
        return None

    def _mean(self, g: Expr, degree: int, size: Expr) -> Expr:
        return normal_mean(self.kernel * g, self.height * size, degree)(self.b, self.a)

    def expected(self, g: Expr) -> Iterator[Expr]:
        """Terms that add up to the mean of g given the other unknowns; none, unless g is a polynomial or bounded."""
        g, size = _expanded(substitute(g, self.effect)), self.joint.support.span(g).magnitude
        if powers := coefficients(g, LINE):
            yield from (c * self._mean(LINE**k, k, ONE) / self.mass.expr for k, c in powers.items())
        elif size.is_finite() and not g.kinked and g.free == {LINE}:
            yield self._mean(g, 0, as_expr(size.fmpq())) / self.mass.expr


def _expanded(expr: Expr) -> Expr:
    return expand(rebuild(expr, _expanded)) if expr.free > {LINE} else expr


@lru_cache(maxsize=4096)
def _integral(kernel: Expr, precision: int) -> Expr | None:
    """No less than it, over the whole line; or None if its tails are not light."""
    if not all(ball(kernel, arb(far)) < 1e-100 for far in (-1e4, 1e4)):
        return None
    with suppress(Divergent):
        return as_expr(ball(integrate(segments(kernel, LINE, NEG_INF, INF), LINE, 4)).upper().fmpq())
    return None


def factor_of(inner: Apply) -> Factor:
    """The mean of |b + a z|^k is at most (|b| + k a)^k."""
    assert isinstance(inner.function, Inner)
    (b, a), k = inner.arguments, inner.function.degree
    return Factor(inner, inner.function.height * (2 * (1 + b**2 + (k * a) ** 2)) ** (HALF * k))
