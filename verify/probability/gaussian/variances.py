"""Sums and products over the rows' variances. A hierarchy has one for each standard error.

Let them be c (t + v), with t ≥ 0 and v > 0. With V above every v, u = V/(t + V) and p = V/(V - v) > 1,

    t + v = (t + V) (p - u)/p.

So a sum over any number of them is one `Potential` of u, which lies between 0 and 1.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from flint import arb, fmpq

from verify.algebra.expr import ZERO, Ball, Expr, add, combine, exp, factors_of, multiply, terms_of
from verify.algebra.values import ball
from verify.bounds.multipole import Potential
from verify.precision import check_time
from verify.probability.gaussian.rows import split
from verify.probability.support import Support
from verify.proof import Theorem, by

_FEWEST = 16  # fewer are written out, and stay exact


class Shifts(NamedTuple):
    """The most shapes that are c (t + v) for one t ≥ 0, each with its c > 0 and its v ≥ 0."""

    t: Expr
    family: dict[Expr, tuple[fmpq, Expr]]


def shifts_of(shapes: Iterable[Expr], support: Support) -> Shifts:
    families: dict[Expr, dict[Expr, tuple[fmpq, Expr]]] = {}
    for shape in dict.fromkeys(shapes):
        check_time()
        if varying := [each for each in terms_of(shape) if each[0].free]:
            c = varying[0][1]
            v = combine((term, weight / c) for term, weight in terms_of(shape) if not term.free)
            if c > 0 and ball(v) >= 0:
                families.setdefault(combine((term, weight / c) for term, weight in varying), {})[shape] = c, v
    t = max(families, key=lambda t: len(families[t]), default=ZERO)
    return Shifts(t, families[t] if t.free and support.span(t).low >= 0 else {})


class Variances:
    def __init__(self, shifts: Shifts, support: Support) -> None:
        self._support, t = support, shifts.t
        family = {shape: (c, v) for shape, (c, v) in shifts.family.items() if ball(v) > 0}
        family = family if len(family) >= _FEWEST else {}
        top = 2 * max((ball(v).upper() for _, v in family.values()), default=arb(1)).fmpq()
        top = fmpq(2) ** (top.p.bit_length() - top.q.bit_length() + 1)
        self.family, self.t = family, t  # each shape's c and v
        self.base, self._u = t + top, top / (t + top)
        self._poles = {shape: (c, top / (top - ball(v))) for shape, (c, v) in family.items()}
        self._proof = by(Theorem.MULTIPOLE).union(*(shape.proof for shape in family))

    def total(self, quotients: Iterable[tuple[Expr, Expr]]) -> Expr:
        """Σ numerator/shape."""
        numerators: dict[Expr, list[Expr]] = {}
        for numerator, shape in quotients:
            numerators.setdefault(shape, []).append(numerator)
        parts, proof = [], self._proof
        charges: dict[Expr, list[tuple[arb, arb]]] = {}  # by what multiplies them, the sign included
        for shape, own in numerators.items():
            check_time()
            if shape not in self._poles:
                parts += [numerator / shape for numerator in own]
                continue
            c, pole = self._poles[shape]
            for term, coefficient in terms_of(add(own)):
                constant, factor = split(term)
                weight, proof = ball(constant) * coefficient * pole / c, proof | constant.proof
                if weight > 0 or weight < 0:
                    charges.setdefault(factor if weight > 0 else -factor, []).append((pole, abs(weight)))
                else:
                    parts.append(term * coefficient / shape)
        return add([*parts, *(key * Potential.of(own, 1, proof)(self._u) / self.base for key, own in charges.items())])

    def roots(self, counts: Mapping[Expr, int]) -> Iterator[Expr]:
        """The factors of Π shape^(-count/2)."""
        pooled = Counter({shape: count for shape, count in counts.items() if shape in self._poles and count > 0})
        yield from (power(shape, fmpq(-n, 2), self._support) for shape, n in counts.items() if shape not in pooled)
        if pooled:
            own = [(*self._poles[shape], arb(count) / 2) for shape, count in pooled.items()]
            yield self.base ** fmpq(-pooled.total(), 2)
            yield exp(Potential.of(((pole, weight) for _, pole, weight in own), 0, self._proof)(self._u))
            yield Ball(sum((weight * (pole / c).log() for c, pole, weight in own), arb(0)).exp(), self._proof)


def power(positive: Expr, exponent: fmpq, support: Support) -> Expr:
    """Taken factor by factor where none can be negative, so that the root of σ² is σ."""
    factors = factors_of(positive)
    if all(support.span(base).low >= 0 for base, _ in factors):
        return multiply((base, own * exponent) for base, own in factors)
    return positive**exponent
