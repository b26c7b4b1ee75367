"""The range of normal variables, under a gamma weight: the integral in the density of the studentized range.

Let D(c, w) be the normal mass within w/2 of c. The range of m + 2 variables has a density proportional to

    g(w) = exp(-w²/4)/(2π) ∫ exp(-c²) D(c, w)^m dc,

and what is wanted is f(m, a, y) = ∫ w^(a-1) exp(-y w²) g(w) dw. Its integrals are found by the trapezoid rule: if the
integrand is analytic for |Im| ≤ θ, and its modulus integrates to at most M along each line there, the sum with step h
errs by at most 2M/(exp(2πθ/h) - 1). The outer nodes are dyadic, so that all values of f share their inner integrals.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import count
from math import factorial

from flint import arb, arb_poly, ctx, fmpq, fmpq_poly

from verify.algebra.expr import Expr, Function, Number, Operand, as_expr, log
from verify.algebra.functions import log_gamma, pi
from verify.algebra.incomplete import lower_gamma
from verify.algebra.normal import cdf
from verify.algebra.steps import log1p
from verify.algebra.sums import depth, geometric_rest, until_negligible
from verify.algebra.transforms import Size, Transform
from verify.algebra.values import raise_ball
from verify.errors import Unsupported
from verify.precision import check_time, working_precision

Weight = Callable[[arb], arb]
_FINEST = 14  # halvings of the outer step
_BATCH = 24
_MOST = 9998
_MOST_BITS, _MOST_DF = 400, 2000  # for a tail; beyond them, new nodes cost more than integrating the density
_NARROW = 3  # the greatest m w²/8 for which a series is used


@lru_cache(maxsize=16)
def _taylor_coefficients(m: int, length: int) -> fmpq_poly:
    """In w², of the mean of (D/(w φ(c)))^m for a normal c of variance 1/(m + 2).

    The base has the coefficients He_2j(c)/(4^j (2j + 1)!), which are kept as polynomials in c².
    """
    base = [
        fmpq_poly([fmpq((-1) ** (j - i), 2 ** (j - i) * factorial(j - i) * factorial(2 * i)) for i in range(j + 1)])
        / (4**j * (2 * j + 1))
        for j in range(length)
    ]
    powers = [fmpq_poly([1])]
    for n in range(1, length):  # Miller's recurrence for a power of a series
        check_time()
        powers.append(sum((base[k] * powers[n - k] * (k * m + k - n) for k in range(1, n + 1)), fmpq_poly()) / n)
    moments = [fmpq(math.prod(range(1, 2 * i, 2)), (m + 2) ** i) for i in range(length)]
    return fmpq_poly([sum(map(fmpq.__mul__, power.coeffs(), moments), fmpq()) for power in powers])


@lru_cache(maxsize=16)
def _taylor_polynomial(m: int, bits: int) -> tuple[arb_poly, int]:
    length = next(n for n in count(8, 8) if n * math.log(n / (math.e * _NARROW)) > 0.7 * bits)
    with working_precision(bits):
        return arb_poly(_taylor_coefficients(m, length).coeffs()), length


def _narrow(m: int, w: arb, bits: int) -> arb:
    """`_wide` for a small w. As D is a mean of normal densities, the series is that of a mean of exp(-w² Q), where Q
    is from 0 to m/8. So it errs by no more than the series of exp(-m w²/8) does."""
    polynomial, length = _taylor_polynomial(m, bits)
    rest = raise_ball(m * w * w / 8, fmpq(length)) / arb.fac_ui(length)
    front = (w / (2 * arb.pi()).sqrt()) ** m * (2 * arb.pi() / (m + 2)).sqrt()
    return front * (polynomial(w * w) + arb(0, rest.upper()))


def _wide(m: int, w: arb) -> arb:
    """∫ exp(-c²) D^m dc. Off the real line by η, D grows by at most exp(η²/2). On it, D falls with |c|."""
    spread = 1 + arb(m) / 2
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
        w = u.exp()
        return u, w * w, (_narrow(m, w, bits + 16) if m * w * w < 8 * _NARROW else _wide(m, w)).log()


def _log_ceiling(power: int, a: arb, rate: arb) -> arb:
    """Of 2π f, with D^m ≤ (w/√(2π))^power, which holds for a power of 0 or of m. `rate` is y + 1/4."""
    half = (a + power) / 2
    return _log_front(power) + half.lgamma() - half * rate.log() - arb(2).log()


def _log_front(power: int) -> arb:
    return (arb.pi().log() - power * (2 * arb.pi()).log()) / 2


def _outer(m: int, a: arb, rate: arb, level: int, weight: Weight | None) -> tuple[arb, arb]:
    """The trapezoid sum for 2π f in u = log w, with step 2^-level; as a logarithm, and a factor beside it.

    A `weight` is a further factor, which rises with w² and is at most 1.
    """
    stride, step, bits = 1 << (_FINEST - level), arb(2) ** -level, -(-ctx.prec // 32) * 32
    start = round(float(((a + m / 2) / (2 * rate)).log()) / 2 * 2**level) * stride
    fronts = {power: _log_front(power) for power in (0, m)}
    u, square, inner = _node(m, start, bits)
    top = (a * u - rate * square + inner).mid()

    def parts(way: int) -> Iterator[tuple[arb, arb]]:
        """Each ceiling on the terms is log-concave in u, so past its peak it falls geometrically."""
        for first in count(start if way > 0 else start - stride, way * stride * _BATCH):
            nodes = [_node(m, first + way * j * stride, bits) for j in range(_BATCH)]
            terms = [(a * u - rate * square + inner - top).exp() for u, square, inner in nodes]
            if weight:
                terms = [term * weight(node[1]) for term, node in zip(terms, nodes, strict=True)]
            u, square, _ = nodes[-1]
            exponent = a * u - rate * square - top
            rests = (
                geometric_rest((exponent + front + p * u).exp(), (way * step * (a + p - 2 * rate * square)).exp())
                for p, front in fronts.items()
            )
            rest = min((rest.upper() for rest in rests if rest.is_finite()), default=arb.pos_inf())
            yield sum(terms, arb(0)), rest * weight(square).upper() if weight and way < 0 else rest

    return top, until_negligible(parts(-1), until_negligible(parts(1), arb(0))) * step


def _by_series(m: int, a: arb, rate: arb) -> arb:
    """log f, from the series of `_narrow` integrated term by term, with its remainder. NaN unless that is small."""
    half, bits = (a + m) / 2, -(-ctx.prec // 32) * 32 + 16
    polynomial, length = _taylor_polynomial(m, bits)
    rest = raise_ball(m / (8 * rate), fmpq(length)) * half.rising(length) / arb.fac_ui(length)
    if not rest < arb(2) ** -(ctx.prec + 8):
        return arb.nan()
    total = arb(0)
    for n, coefficient in reversed(list(enumerate(polynomial.coeffs()))):
        total = total * (half + n) / rate + coefficient
    front = _log_ceiling(m, a, rate) - (2 * arb.pi()).log() - (1 + arb(m) / 2).log() / 2
    return front + (total + arb(0, rest.upper())).log()


def _logarithm(m: int, a: arb, y: arb) -> arb:
    if not (a > 0 and y.is_finite()):
        return arb.nan()
    return found if (found := _by_series(m, a, y + 0.25)).is_finite() else _by_trapezoid(m, a, y)


def _by_trapezoid(m: int, a: arb, y: arb, weight: Weight | None = None, shape: arb | int = 0) -> arb:
    """At w = r (1 + i tan θ), |D| ≤ D(c, r) exp(r² tan²θ/8)/cos θ. So M is cos^-(m+a) θ times f at a smaller y.

    The `weight` may be a lower gamma tail of this `shape`. Integrated along its ray, that is at most cos^-shape 2θ.
    """
    rate, growth = y + 0.25, y + arb(m + 2) / 8
    curvature = (a + m) * (1 + growth / rate) + 4 * shape
    angle = (3 * rate / (4 * growth)).sqrt().atan().min((2 * depth() / curvature).sqrt()).mid()
    if not angle > 2.0**-_FINEST:
        return arb.nan()
    slower = rate - angle.tan() ** 2 * growth
    log_bound = _log_ceiling(0, a, slower).min(_log_ceiling(m, a, slower)) - (a + m) * angle.cos().log()
    log_bound -= shape * (2 * angle).cos().log()
    finest = float(2 * arb.pi() * angle / (depth() + curvature * angle * angle / 2))
    for level in range(max(0, math.ceil(-math.log2(finest))), _FINEST + 1):
        top, total = _outer(m, a, rate, level, weight)
        error = 2 * (log_bound - top).exp() / (2 * arb.pi() * angle * 2**level).expm1()
        if not error > total * arb(2) ** -ctx.prec:
            return top + ((total + arb(0, error.upper())) / (2 * arb.pi())).log()
    return arb.nan()


def upper_tail(groups: arb, df: arb, q: arb) -> arb:
    """P(Q > q) is the mean over the range w of P(S < w/q), where df S² is chi-squared."""
    if not (groups.is_integer() and 2 <= groups <= _MOST + 2 and 0 < df < _MOST_DF and q > 0 and ctx.prec < _MOST_BITS):
        return arb.nan()
    shape, scale = df / 2, df / (2 * q * q)
    found = _by_trapezoid(
        int(groups.fmpz()) - 2, arb(1), arb(0), lambda square: lower_gamma(shape, scale * square), shape
    )
    return groups * (groups - 1) * found.exp()


@cache
def _of_so_many(m: int) -> Function:
    def logarithm(a: arb, v: arb) -> arb:
        """Every bit is dear, so of those that the caller has spared, only what the logarithms lose is kept."""
        lost = int(float((1 + a * abs(v.log())).log_base(2).min(arb(ctx.prec)))) if v.is_finite() else 0
        with working_precision(ctx.prec - 20 + lost):
            return _logarithm(m, a, 1 / v) - (a + m) / 2 * v.log()

    def between(size: Size, a: Expr, v: Expr) -> tuple[Expr, Expr]:
        """D is at most w φ(0), and by Jensen's inequality at least w φ(c) exp(-w²/24)."""
        half = (a + m) / 2
        front = log_gamma(half) - log(2 * pi) * fmpq(m, 2) - log(16 * pi) / 2
        return front - log(fmpq(m + 2, 2)) / 2 - half * log1p(v * fmpq(m + 6, 24)), front - half * log1p(v / 4)

    return Transform(logarithm, between, (0, -1)).function(f"the weighted range of {m + 2}")


def weighted_range(m: Operand, a: Operand, v: Operand) -> Expr:
    """v^-s f(m, a, 1/v), where s = (a + m)/2. With w² = v x, it is a mean of ∫ x^(s-1) exp(-x (1 + v (1/4 + Q))) dx,
    and so a Laplace transform in a and v. Unlike f itself, it changes no faster with v when a is large."""
    if not (isinstance(m := as_expr(m), Number) and m.value.q == 1 and 0 <= m.value <= _MOST):
        raise Unsupported(f"the groups of a studentized range must be a known whole number, up to {_MOST + 2}")
    return _of_so_many(int(m.value))(a, v)
