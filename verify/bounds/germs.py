"""The arithmetic of behaviour toward infinity, valid for every t beyond a given start.

A germ is a finite sum of terms

    c × t^a × (log t)^b × exp(g),

where g is itself a germ. A coefficient c is an exact rational, or an interval that holds it for
every such t. Exact coefficients cancel, so ∞ - ∞ is resolved where intervals would give up;
and every operation is an inequality that holds from the start onward, not only in the limit.
"""

from __future__ import annotations

from typing import NamedTuple

from flint import arb, fmpq

from verify.algebra.expr import exp
from verify.bounds.intervals import Interval, apply_to_interval, around
from verify.precision import check_time

_0, _1 = fmpq(0), fmpq(1)
_MOST_TERMS = 6
Coefficient = fmpq | Interval


class NoGerm(Exception):
    """Nothing can be said from this start. A later one may do."""


class Monomial(NamedTuple):
    """t^power × (log t)^log_power × exp(exponent). Intervals compare by identity, so equal monomials are equal."""

    power: fmpq = _0
    log_power: fmpq = _0
    exponent: Germ = ()


Germ = tuple[tuple[Monomial, Coefficient], ...]
UNIT, T, LOG_T = Monomial(), Monomial(_1), Monomial(_0, _1)


def constant(value: Coefficient) -> Germ:
    return () if value == 0 else ((UNIT, value),)


def as_interval(value: Coefficient) -> Interval:
    return value if isinstance(value, Interval) else around(value)


def plus(first: Germ, second: Germ) -> Germ:
    terms = list(first)
    for monomial, coefficient in second:
        for index, (known, total) in enumerate(terms):
            if known == monomial:
                terms[index] = known, total + coefficient
                break
        else:
            terms.append((monomial, coefficient))
    return tuple(term for term in terms if term[1] != 0)


def scale(germ: Germ, factor: Coefficient) -> Germ:
    return () if factor == 0 else tuple((monomial, coefficient * factor) for monomial, coefficient in germ)


def _times(a: Monomial, b: Monomial, power: fmpq = _1) -> Monomial:
    """a × b^power."""
    exponent, other = a.exponent, b.exponent
    if other and power == -1:  # one and the same term cancels, though its coefficient be an interval
        exponent, other = tuple(t for t in exponent if t not in other), tuple(t for t in other if t not in exponent)
    if other:
        exponent = plus(exponent, other if power == 1 else scale(other, power))
    return Monomial(a.power + b.power * power, a.log_power + b.log_power * power, exponent)


def _logarithm(monomial: Monomial) -> Germ:
    germ = plus(monomial.exponent, ((LOG_T, monomial.power),))
    if monomial.log_power:  # 0 ≤ log u ≤ (2/e) √u for u = log t ≥ 1
        germ = plus(germ, ((Monomial(_0, fmpq(1, 2)), Interval(arb(0), arb("0.74")) * monomial.log_power),))
    return germ


def growth(monomial: Monomial) -> int:
    """+1 if it seems to grow, -1 to vanish, else 0. This only steers: no bound relies on it."""
    if not monomial.exponent:
        key = monomial.power or monomial.log_power
        return (key > 0) - (key < 0)
    logarithm = _logarithm(monomial)
    return as_interval(leading(logarithm)[1]).sign if logarithm else 0


def leading(germ: Germ) -> tuple[Monomial, Coefficient]:
    best = germ[0]
    for term in germ[1:]:
        if growth(_times(term[0], best[0], -_1)) > 0:
            best = term
    return best


def _has_unlike_inexact_exponents(germ: Germ) -> bool:
    """Multiplied out, a power of such a germ would hold equal exponents that intervals cannot show to be equal."""
    exponents = {id(monomial.exponent): monomial.exponent for monomial, _ in germ}
    inexact = any(isinstance(c, Interval) for exponent in exponents.values() for _, c in exponent)
    return inexact and len(exponents) > 1 and as_interval(leading(germ)[1]).sign != 0


class Beyond:
    """The operations that depend on the start, which must be at least 3 so that log t > 1."""

    def __init__(self, start: arb) -> None:
        self.log_start = start.log().lower()

    def span(self, germ: Germ) -> Interval:
        """An interval that holds every value."""
        if not germ:
            return around(_0)
        check_time()
        first = leading(germ)[0]
        relative = self._relative_span(germ, first)
        if relative.magnitude.is_finite():
            return self._monomial_span(first) * relative
        return self._relative_span(germ, UNIT)

    def sign(self, germ: Germ) -> int:
        """+1 or -1 if every value has that sign, else 0."""
        signs = {as_interval(coefficient).sign for _, coefficient in germ}
        if len(signs) == 1 or not germ:
            return sum(signs)
        return self._relative_span(germ, leading(germ)[0]).sign

    def _relative_span(self, germ: Germ, unit: Monomial) -> Interval:
        total = around(_0)
        for monomial, coefficient in germ:
            total += coefficient if monomial is unit else self._monomial_span(_times(monomial, unit, -_1)) * coefficient
        return total

    def _monomial_span(self, monomial: Monomial) -> Interval:
        if monomial.exponent:
            return apply_to_interval(exp, [], self.span(_logarithm(monomial)))
        a, b, direction = monomial.power, monomial.log_power, growth(monomial)
        if not direction:
            return around(_1)
        u = self.log_start.max(arb(-b / a)) if a else self.log_start  # where au + b log u turns, if it still does
        extreme = (u * a + u.log() * b).exp()
        return Interval(extreme, arb.pos_inf()) if direction > 0 else Interval(arb(0), extreme)

    def times(self, first: Germ, second: Germ) -> Germ:
        total: Germ = ()
        sums: list[tuple[tuple[Germ, Germ], Germ]] = []  # of exponents; shared, so that they can cancel later
        for a, c in first:
            for b, d in second:
                pair = a.exponent, b.exponent
                if (exponent := next((known for key, known in sums if key == pair), None)) is None:
                    sums.append((pair, exponent := _times(a, b).exponent))
                total = plus(total, ((Monomial(a.power + b.power, a.log_power + b.log_power, exponent), c * d),))
        return self.shorten(total)

    def shorten(self, germ: Germ) -> Germ:
        """Keep the largest terms, and absorb the others in the coefficient of the last one kept."""
        if len(germ) <= _MOST_TERMS:
            return germ
        kept: list[tuple[Monomial, Coefficient]] = []
        while len(kept) < _MOST_TERMS // 2:
            kept.append(leading(germ))
            germ = tuple(term for term in germ if term is not kept[-1])
        last = leading(germ)[0]
        return (*kept, (last, self._relative_span(germ, last)))

    def _factor(self, germ: Germ) -> tuple[Monomial, Coefficient, Germ, Interval]:
        """Write a germ as m × c × (1 + r). The interval holds 1 + θr for every θ in [0, 1], and is positive."""
        if not germ:
            raise NoGerm
        lead = monomial, coefficient = leading(germ)
        if not as_interval(coefficient).sign:
            raise NoGerm
        inverse = coefficient**-_1 if isinstance(coefficient, Interval) else 1 / coefficient
        rest = tuple((_times(term[0], monomial, -_1), term[1] * inverse) for term in germ if term[0] is not lead[0])
        between = self.span(rest).hull(around(_0)) + _1
        if between.sign <= 0:
            raise NoGerm
        return monomial, coefficient, rest, between

    def power(self, germ: Germ, power: fmpq) -> Germ:
        if power == 1:
            return germ
        if power.q == 1 and 0 < power <= 4 and not _has_unlike_inexact_exponents(germ):
            return self.times(germ, self.power(germ, power - 1))
        monomial, coefficient, rest, between = self._factor(germ)
        if isinstance(coefficient, fmpq) and (coefficient == 1 or (power.q == 1 and abs(power) <= 64)):
            raised: Coefficient = coefficient ** int(power) if coefficient != 1 else _1
        elif power.q == 1 or as_interval(coefficient).sign > 0:
            raised = as_interval(coefficient) ** power
        else:
            raise NoGerm
        correction = plus(constant(_1), scale(rest, between ** (power - 1) * power))  # the mean value theorem
        return self.times(((_times(UNIT, monomial, power), raised),), correction)

    def log(self, germ: Germ) -> Germ:
        monomial, coefficient, rest, between = self._factor(germ)
        ends = as_interval(coefficient)
        if ends.sign <= 0:
            raise NoGerm
        offset = () if coefficient == 1 else constant(Interval(ends.low.log(), ends.high.log()))
        return plus(plus(_logarithm(monomial), offset), scale(rest, between**-_1))

    def exp(self, germ: Germ, whole: bool = False) -> Germ:
        """With `whole` it is a single term: corrections are no use beside an exponent that is only roughly known."""
        power, large, small = _0, [], []
        offset: Coefficient = _1
        for monomial, coefficient in germ:
            if monomial == UNIT:
                offset = apply_to_interval(exp, [], as_interval(coefficient))
            elif monomial == LOG_T and isinstance(coefficient, fmpq):
                power = coefficient
            elif growth(monomial) < 0:
                small.append((monomial, coefficient))
            else:
                large.append((monomial, coefficient))
        slope = apply_to_interval(exp, [], self.span(tuple(small)).hull(around(_0)))
        correction = constant(slope) if whole else plus(constant(_1), scale(tuple(small), slope))
        return self.times(((Monomial(power, _0, tuple(large)), offset),), correction)
