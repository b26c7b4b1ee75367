"""The range of normal variables, under a gamma weight: the integral in the density of the studentized range.

Let D(c, w) be the normal mass within w/2 of c. The range of m + 2 variables has a density proportional to

    g(w) = exp(-w²/4)/(2π) ∫ exp(-c²) D(c, w)^m dc,

and the function is f(m, a, y) = ∫ w^(a-1) exp(-y w²) g(w) dw. Both integrals are found by the trapezoid rule: if the
integrand is analytic for |Im| ≤ θ, and its modulus integrates to at most M along each line there, the sum with step h
errs by at most 2M/(exp(2πθ/h) - 1). The outer nodes are dyadic, so that all values of f share their inner integrals.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from flint import arb, ctx, fmpq

from verify.algebra.expr import Expr, Function, log
from verify.algebra.functions import log_gamma, pi
from verify.algebra.normal import cdf
from verify.algebra.sums import depth, geometric_rest, until_negligible
from verify.algebra.transforms import Size, Transform
from verify.precision import working_precision

_FINEST = 14  # halvings of the outer step


def _inner(m: int, w: arb) -> arb:
    """∫ exp(-c²) D^m dc. Off the real line by η, D grows by at most exp(η²/2). On it, D falls with |c|."""
    spread = 1 + arb(m) / 2
    if m * w * w < arb(2) ** -ctx.prec:  # D/(w φ(c)) lies between exp(-w²/24) and exp(c² w²/24)
        slack = m * w * w / 24
        return (
            (w / (2 * arb.pi()).sqrt()) ** m
            * arb.pi().sqrt()
            * ((-slack).exp() / spread.sqrt()).union((spread - slack).rsqrt())
        )
    reach = (depth() / spread).sqrt().mid()
    step = (arb.pi() * reach / depth()).mid()
    error = 2 * (reach * reach * spread).exp() / (2 * arb.pi() * reach / step).expm1()
    bits = ctx.prec + 8 + max(0, int(-float(w.log_base(2))))

    def height(c: arb) -> arb:
        with working_precision(bits):
            return (-c * c).exp() * (cdf(w / 2 - c) - cdf(-w / 2 - c)) ** m

    terms = ((2 * height(j * step), j) for j in count(1))
    parts = ((term, geometric_rest(term, (-(2 * j + 1) * step * step).exp())) for term, j in terms)
    return until_negligible(parts, height(arb(0))) * step / (1 + arb(0, error.upper()))


@lru_cache(maxsize=50_000)
def _node(m: int, place: int, bits: int) -> tuple[arb, arb, arb]:
    """u, w² and the logarithm of the inner integral, at u = log w = place × 2^-14."""
    with working_precision(bits + abs(place).bit_length()):
        u = arb(fmpq(place, 1 << _FINEST))
        return u, (2 * u).exp(), _inner(m, u.exp()).log()


def _log_ceiling(power: int, a: arb, rate: arb) -> arb:
    """Of 2π f, with D^m ≤ (w/√(2π))^power, which holds for a power of 0 or of m. `rate` is y + 1/4."""
    half = (a + power) / 2
    return _log_front(power) + half.lgamma() - half * rate.log() - arb(2).log()


def _log_front(power: int) -> arb:
    return (arb.pi().log() - power * (2 * arb.pi()).log()) / 2


def _outer(m: int, a: arb, rate: arb, level: int) -> tuple[arb, arb]:
    """The trapezoid sum for 2π f in u = log w, with step 2^-level; as a logarithm, and a factor beside it."""
    stride, step, bits = 1 << (_FINEST - level), arb(2) ** -level, -(-ctx.prec // 32) * 32
    start = round(float(((a + m / 2) / (2 * rate)).log()) / 2 * 2**level) * stride
    fronts = {power: _log_front(power) for power in (0, m)}
    u, square, inner = _node(m, start, bits)
    top = (a * u - rate * square + inner).mid()

    def parts(way: int) -> Iterator[tuple[arb, arb]]:
        """Each ceiling on the terms is log-concave in u, so past its peak it falls geometrically."""
        for first in count(0 if way > 0 else 1, 8):
            part = arb(0)
            for j in range(first, first + 8):
                u, square, inner = _node(m, start + way * j * stride, bits)
                part += ((exponent := a * u - rate * square - top) + inner).exp()
            rests = (
                geometric_rest((exponent + front + p * u).exp(), (way * step * (a + p - 2 * rate * square)).exp())
                for p, front in fronts.items()
            )
            yield part, min((rest.upper() for rest in rests if rest.is_finite()), default=arb.pos_inf())

    return top, until_negligible(parts(-1), until_negligible(parts(1), arb(0))) * step


def _logarithm(others: arb, a: arb, y: arb) -> arb:
    """At w = r (1 + i tan θ), |D| ≤ D(c, r) exp(r² tan²θ/8)/cos θ. So M is cos^-(m+a) θ times f at a smaller y."""
    if not (others.is_integer() and others < 10**6 and a > 0 and y.log() < 1e9):
        return arb.nan()
    m, rate = int(others.fmpz()), y + 0.25
    growth = y + arb(m + 2) / 8
    curvature = (a + m) * (1 + growth / rate)
    angle = (rate / (2 * growth)).sqrt().atan().min((2 * depth() / curvature).sqrt()).mid()
    if not angle > 2.0**-_FINEST:
        return arb.nan()
    slower = rate - angle.tan() ** 2 * growth
    log_bound = _log_ceiling(0, a, slower).min(_log_ceiling(m, a, slower)) - (a + m) * angle.cos().log()
    finest = float(2 * arb.pi() * angle / (depth() + curvature * angle * angle / 2))
    for level in range(max(0, math.ceil(-math.log2(finest))), _FINEST + 1):
        top, total = _outer(m, a, rate, level)
        error = 2 * (log_bound - top).exp() / (2 * arb.pi() * angle * 2**level).expm1()
        if not error > total * arb(2) ** -ctx.prec:
            return top + ((total + arb(0, error.upper())) / (2 * arb.pi())).log()
    return arb.nan()


def _between(size: Size, m: Expr, a: Expr, y: Expr) -> tuple[Expr, Expr]:
    """D is at most w φ(0), and by Jensen's inequality at least w φ(c) exp(-w²/24)."""
    half, rate = (a + m) / 2, y + fmpq(1, 4)
    front = log_gamma(half) - m / 2 * log(2 * pi) - log(16 * pi) / 2
    return front - log(1 + m / 2) / 2 - half * log(rate + m / 24), front - half * log(rate)


weighted_range: Function = Transform(_logarithm, _between, (-1, 0, -1)).function(
    "weighted_range", lambda m, a, y: -weighted_range(m, a + 2, y)
)
