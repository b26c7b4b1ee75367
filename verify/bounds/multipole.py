"""Σ w (-log(p - u)) and its derivatives in u, over very many poles p > 1 with weights w > 0, at the cost of a few.

Poles at a like distance from 1 make a cluster, with centre c and moments M_k = Σ w (c - p)^k. With z = 1/(c - u), its
derivative of order m ≥ 1 is z^m Σ (m + k - 1)!/k! M_k z^k. If r = z max |c - p| is below 1, the terms from k = K on add
up to at most z^m M_0 (m + K - 1)!/K! r^K/(1 - r)^m. For m = 0, the first term is M_0 log z, and 1 - r divides once.
"""

import math
from collections.abc import Iterable
from operator import mul

from flint import arb, arb_poly, ctx

from verify.algebra.expr import ZERO, Expr, Function, as_expr
from verify.bounds.discs import Disc
from verify.bounds.intervals import Interval
from verify.bounds.tails import Tail
from verify.precision import check_time
from verify.proof import Proof


class _Cluster:
    def __init__(self, poles: list[arb], weights: list[arb]) -> None:
        self._centre = ((min(map(arb.mid, poles)) + max(map(arb.mid, poles))) / 2).mid()
        offsets = [self._centre - pole for pole in poles]
        self._half = max(map(arb.abs_upper, offsets))
        ratio = min(max(float(self._half / (self._centre - 1).mid()), 2.0**-64), 0.5)
        self._moments, terms = [], weights
        for _ in range(math.ceil((ctx.prec + 24) / -math.log2(ratio))):
            check_time()
            self._moments.append(sum(terms, arb(0)))
            terms = list(map(mul, terms, offsets))
        self._series: dict[int, tuple[arb_poly, arb]] = {}

    def derivative(self, order: int, u: arb) -> arb:
        count, mass = len(self._moments), self._moments[0]
        if order not in self._series:
            factors = [arb.fac_ui(order + k - 1) / arb.fac_ui(k) if order + k else 0 for k in range(count + 1)]
            self._series[order] = arb_poly(list(map(mul, self._moments, factors))), mass * factors[-1]
        series, last = self._series[order]
        z = 1 / (self._centre - u)
        if not (z > 0 and (ratio := z * self._half) < 1):
            return arb.nan()
        total = series(z) + arb(0, (last * ratio.upper() ** count / (1 - ratio) ** max(order, 1)).upper())
        return total * z**order if order else total + mass * z.log()


class Potential:
    """Of one `order`. Every one rises with u up to the first pole, and is greatest in a disc at its right end."""

    def __init__(self, clusters: list[_Cluster], order: int, proof: Proof) -> None:
        self._clusters, self._order, self._proof = clusters, order, proof
        self._next: Potential | None = None
        self.function = Function(
            f"potential{order}",
            self._value,
            self._rate,
            direction=1,
            image=(ZERO if order else None, None),
            proof=proof,
            bounds=self,
        )

    @staticmethod
    def of(charges: Iterable[tuple[arb, arb]], order: int, proof: Proof) -> Function:
        """Each charge is a pole and its weight."""
        near: dict[int, list[tuple[arb, arb]]] = {}
        for charge in charges:
            mantissa, exponent = (charge[0] - 1).mid().man_exp()
            near.setdefault(int(mantissa.bit_length() + exponent), []).append(charge)
        clusters = [_Cluster([pole for pole, _ in own], [weight for _, weight in own]) for own in near.values()]
        return Potential(clusters, order, proof).function

    def _value(self, u: arb, further: int = 0) -> arb:
        return sum((cluster.derivative(self._order + further, u) for cluster in self._clusters), arb(0))

    def _rate(self, u: Expr) -> Expr:
        self._next = self._next or Potential(self._clusters, self._order + 1, self._proof)
        return self._next.function(u)

    def span(self, over: Interval) -> Interval:
        high = self._value(over.high)
        return Interval(self._value(over.low) if high.is_finite() else high, high)

    def disc(self, z: Disc) -> Disc:
        bend = self._value((z.value + z.reach).upper(), 2)
        return z.through(self._value(z.value), self._value(z.value, 1), bend * z.reach**2 / 2)

    def most(self, z: Expr, start: arb) -> tuple[Interval, Expr] | None:
        values = self.span(Tail(z, start).span())
        return (values, as_expr(1)) if values.magnitude.is_finite() else None

    def least(self, z: Expr, start: arb) -> None:
        return None
