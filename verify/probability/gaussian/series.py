"""Posterior means for each of very many groups, from integrals that they share.

A group's conditional mean is a sum of terms g/(t + v)^m, in which only v is its own. For any t₀ > 0, put
w = (t - t₀)/(t + t₀) and ρ = (v - t₀)/(v + t₀), both within ±1. With h = g (1 - w)^m,

    E[g/(t + v)^m] = (t₀ + v)^(-m) Σ C(m + k - 1, k) ρ^k E[h w^k].

By Cauchy and Schwarz, the terms from k = K on add up to at most C(m + K - 1, K) |ρ|^K √(E[h²] E[w^2K])/(1 - |ρ|)^m.
Many groups leave t near one value, so with that for t₀ a few terms are enough.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from math import comb

from flint import arb

from verify.algebra.expr import ONE, Ball, Expr, Extreme, Number, add, factors_of, multiply, terms_of
from verify.algebra.values import ball
from verify.precision import goal_bits, working_precision
from verify.probability.gaussian.rows import split
from verify.probability.gaussian.variances import Variances
from verify.proof import Theorem, by

_ASKED_SINGLY = 12  # so many groups are answered before the series is worth its integrals
_FEWEST_SHARING = 3
_MOST_TERMS = 64


class _Infinite(Exception):
    pass


class SharedMeans:
    """`mean(g, bits)` is the posterior's."""

    def __init__(self, variances: Variances, mean: Callable[[Expr, int | None], Expr]) -> None:
        self._variances, self._mean = variances, mean
        self._asked: set[Expr] = set()
        self._holding: dict[Expr, set[Expr]] = {}
        self._proof = by(Theorem.SHARED_SERIES)
        self._moment, self._size = cache(self._moment_of), cache(self._size_of)

    def wanted_for(self, line: Expr) -> bool:
        self._asked.add(line)
        return len(self._asked) > _ASKED_SINGLY

    def mean(self, *factors: Expr) -> Expr | None:
        """Of their product, term by term. None unless each term has a finite mean."""
        total = ONE
        for factor in factors:
            total = add(a * b * (c * d) for a, c in terms_of(total) for b, d in terms_of(factor))
        with suppress(_Infinite):
            pairs = ((*split(term), c) for term, c in terms_of(total))
            return add(constant * self._of_term(term) * c for constant, term, c in pairs)
        return None

    def _finite(self, g: Expr, bits: int | None = None) -> Expr:
        if isinstance(value := self._mean(g, bits), Extreme):
            raise _Infinite
        return value

    def _of_term(self, term: Expr) -> Expr:
        own = [(base, power) for base, power in factors_of(term) if base in self._variances.family]
        if len(own) != 1 or own[0][1] > 0 or own[0][1].q != 1:
            return self._finite(term) if term.free else term
        m, (c, shift) = -int(own[0][1]), self._variances.family[own[0][0]]
        g, v, centre = term / multiply(own), ball(shift), self._centre.value
        if len(self._holding.setdefault(g, set())) < _FEWEST_SHARING:  # g may be the group's own too
            self._holding[g].add(term)
            return self._finite(term)
        ratio, tolerance = (v - centre) / (v + centre), arb(2) ** -goal_bits()
        for count in range(4, _MOST_TERMS + 1, 4):
            rest = comb(m + count - 1, count) * abs(ratio).upper() ** count / (1 - abs(ratio)) ** m
            if (rest := rest * self._size(ONE, 0, count)) < tolerance:
                total = arb(0)
                for k in reversed(range(count)):
                    total = total * ratio + self._moment(g, m, k) * comb(m + k - 1, k)
                total += arb(0, (rest * self._size(g, m, 0)).upper())
                return Ball(total / ((v + centre) * c) ** m, self._proof | shift.proof)
        return self._finite(term)

    @cached_property
    def _centre(self) -> Number:
        base = self._variances.base
        near = 1 / ball(self._finite(1 / base, 32)) - ball(base - self._variances.t)
        with working_precision(12):
            return Number(abs(near).upper().fmpq())

    def _value(self, g: Expr, m: int, k: int, power: int, bits: int | None) -> arb:
        """E[(h w^k)^power]."""
        t, centre = self._variances.t, self._centre
        value = self._finite((g * (2 * centre) ** m * (t - centre) ** k / (t + centre) ** (m + k)) ** power, bits)
        self._proof |= value.proof
        return ball(value)

    def _moment_of(self, g: Expr, m: int, k: int) -> arb:
        return self._value(g, m, k, 1, None)

    def _size_of(self, g: Expr, m: int, k: int) -> arb:
        return self._value(g, m, k, 2, 4).upper().sqrt()
