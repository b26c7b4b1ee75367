"""Bessel and confluent hypergeometric functions, and ζ. Each is put in the form of a Laplace transform."""

from collections.abc import Callable, Iterator
from itertools import count

from flint import acb, arb, ctx

from verify.algebra.expr import ONE, ZERO, Expr, Function, exp, log
from verify.algebra.functions import log_gamma, sqrt
from verify.algebra.polydiscs import meromorphic
from verify.algebra.sums import depth, geometric_rest, until_negligible
from verify.algebra.transforms import Size, Transform
from verify.precision import working_precision

_LATEST_PEAK = 10**8  # of a series that is added term by term
_BATCH = 16
_NARROW = 40  # from this shape on, the trapezoid rule needs few nodes


def _is_accurate(value: arb, *arguments: arb) -> bool:
    """As far as its arguments are."""
    bits = min(ctx.prec, *(each.rel_accuracy_bits() for each in arguments))
    return bool(value > 0 and value.rel_accuracy_bits() > bits - 12 - float(abs(value.log()).log1p()) * 1.5)


def _about_the_peak(peak: int, ratio: Callable[[int], arb], most: Callable[[int], arb], rises: bool) -> arb:
    """A series over its term at the `peak`. `ratio(k)` is term k + 1 over term k, and `most(k)` bounds it from k on.

    `rises` says that the ratio itself only falls, so that the terms below the peak shrink ever faster.
    """

    def upward() -> Iterator[tuple[arb, arb]]:
        term = arb(1)
        for start in count(peak, _BATCH):
            part = arb(0)
            for k in range(start, start + _BATCH):
                term *= ratio(k)
                part += term
            yield part, geometric_rest(term, most(start + _BATCH))

    def downward() -> Iterator[tuple[arb, arb]]:
        term = arb(1)
        for start in range(peak, 0, -_BATCH):
            part, stop = arb(0), max(start - _BATCH, 0)
            for k in range(start - 1, stop - 1, -1):
                term /= ratio(k)
                part += term
            yield part, geometric_rest(term, 1 / ratio(stop)) if rises else arb.pos_inf()
        yield arb(0), arb(0)

    return until_negligible(downward(), until_negligible(upward(), arb(1)))


def _log_0f1(b: arb, z: arb) -> arb:
    if not b > 0:
        return arb.nan()
    peak = 2 * z / (b + (b * b + 4 * z).sqrt())
    if _is_accurate(found := z.hypgeom([], [b]) if peak < ctx.prec else z.hypgeom_0f1(b), b, z):
        return found.log()
    if not peak < _LATEST_PEAK:
        return arb.nan()

    def ratio(k: int) -> arb:
        return z / ((b + k) * (k + 1))

    k = int(float(peak))
    first = k * z.log() - arb(k + 1).lgamma() - (b + k).lgamma() + b.lgamma() if k else arb(0)
    return first + _about_the_peak(k, ratio, ratio, rises=True).log()


def _0f1_between(size: Size, b: Expr, z: Expr) -> tuple[Expr, Expr]:
    """Its score r(b) is 1/(b + z r(b + 1)), and falls with b, so it is at least 1/(b + √z).

    Term by term, it is at most 1 + (z/b) cosh 2√z.
    """
    return 2 * sqrt(z) - 2 * b * log(1 + sqrt(z) / b), 2 * sqrt(z) + log(1 + z / b)


# Σ z^k/(k! (b)_k). Since 1/(b)_k = B(b, k)/Γ(k), each term is a transform in b.
hyp0f1: Function = Transform(_log_0f1, _0f1_between, (-1, 1), is_power_series=True).function(
    "hyp0f1", lambda b, z: hyp0f1(b + 1, z) / b, lambda b, z: ONE if z == ZERO else None
)


def _log_kummer(a: arb, b: arb, z: arb) -> arb:
    if not (a > 0 and b > 0):
        return arb.nan()
    root = ((z - b) * (z - b) + 4 * a * z).nonnegative_part().sqrt()
    peak = (z - b + root) / 2 if z > b else 2 * a * z / (root + b - z)
    if peak < ctx.prec or z > (a + b) * (a + b) / 8:  # a short series, or an asymptotic one
        if _is_accurate(found := z.hypgeom([a], [b]) if peak < ctx.prec else z.hypgeom_1f1(a, b), a, b, z):
            return a.lgamma() + found.log()
    if not peak < _LATEST_PEAK:
        return arb.nan()

    def ratio(k: int) -> arb:
        return z * (a + k) / ((b + k) * (k + 1))

    k = int(float(peak))
    first = (a + k).lgamma() + (k * z.log() - arb(k + 1).lgamma() - (b + k).lgamma() + b.lgamma() if k else 0)
    return first + _about_the_peak(k, ratio, lambda k: ratio(k).max(z / (b + k)), rises=a >= 1).log()


def _kummer_between(size: Size, a: Expr, b: Expr, z: Expr) -> tuple[Expr, Expr]:
    """Each (a + j)/(b + j) is above a/(a + b).

    The function is also ∫ s^(a-1) exp(-s) 0F1(b, zs) ds, which the bounds on 0F1 and on `tilted_chi` bound in turn.
    """
    return log_gamma(a) + z * a / (a + b), log_gamma(a) + z + 2 * sqrt(z * (a + 1)) + log(1 + z * a / b)


# Γ(a) 1F1(a, b, z) = Σ Γ(a + k) z^k/(k! (b)_k). Each Γ(a + k) is a transform in a.
kummer: Function = Transform(_log_kummer, _kummer_between, (0, -1, 1), is_power_series=True).function(
    "kummer", lambda a, b, z: kummer(a + 1, b + 1, z) / b, lambda a, b, z: exp(log_gamma(a)) if z == ZERO else None
)


def _peak_of_chi(a: arb, y: arb) -> arb:
    """The root of s² = a + y s. It bounds the tilted mean m, since by parts the mean square is a + y m."""
    root = (y * y + 4 * a).sqrt()
    return (y + root) / 2 if y > 0 else 2 * a / (root - y)


def _chi_by_trapezoid(a: arb, y: arb) -> arb:
    """In u = log s. Along Im u = θ, the modulus integrates to c^(-a/2) f(a, y cos θ/√c), where c = cos 2θ."""
    peak = _peak_of_chi(a, y).mid()
    if not (curvature := peak * peak + a) < arb(2) ** (4 * ctx.prec):
        return arb.nan()
    goal = depth()
    with working_precision(ctx.prec + 8 + int(float(curvature.log_base(2)))):
        angle = (2 * goal / curvature).sqrt().min(arb(0.5)).mid()
        c, rising = (2 * angle).cos(), y.max(arb(0))
        further = rising * angle.cos() / c.sqrt()
        log_ratio = (-a * c.log() / 2 + (further - rising) * _peak_of_chi(a, further)).upper()
        step = (2 * arb.pi() * angle / (goal + log_ratio)).mid()
        error = 2 * log_ratio.exp() / (2 * arb.pi() * angle / step).expm1()

        def nodes(way: int) -> Iterator[tuple[arb, arb]]:
            """The exponent's slope in u is a concave parabola in s, which is a at s = 0."""
            for j in count(way, way):
                rise = peak * (j * step).expm1()
                s = peak + rise
                term = (a * j * step + rise * (y - (s + peak) / 2)).exp()
                slope = a + s * (y - s)
                yield term, geometric_rest(term, (step * (slope if way > 0 else -slope.min(a))).exp())

        total = until_negligible(nodes(-1), until_negligible(nodes(1), arb(1)))
        return a * peak.log() + peak * (y - peak / 2) + (total * step / (1 + arb(0, error.upper()))).log()


def _log_tilted_chi(a: arb, y: arb) -> arb:
    if not a > 0:
        return arb.nan()
    if a > _NARROW:
        return _chi_by_trapezoid(a, y)
    z, scale = y * y / 2, arb(2).log() * a / 2
    if y < 0 and z > ctx.prec:  # DLMF 12.5.1 and 12.7.14
        return a.lgamma() - scale + z.hypgeom_u(a / 2, 0.5).log()
    lost = int(3 * float(z - y * a.sqrt())) if y < 0 else 0
    with working_precision(ctx.prec + lost):  # its Taylor series in y, whose even and odd terms are each a 1F1
        z = y * y / 2
        even, odd = (a / 2).gamma() * z.hypgeom_1f1(a / 2, 0.5), ((a + 1) / 2).gamma() * z.hypgeom_1f1((a + 1) / 2, 1.5)
        return scale + ((even + odd * y * arb(2).sqrt()) / 2).log()


def _chi_between(size: Size, a: Expr, y: Expr) -> tuple[Expr, Expr]:
    """The slope of its logarithm is the tilted mean, which lies between 0 and max(y, 0) + √a."""
    untilted, line = log_gamma(a / 2) + (a / 2 - 1) * log(2), size(y) * sqrt(a)
    return untilted - line, untilted + line + y**2 / 2


# ∫ s^(a-1) exp(-s²/2 + y s) ds over s > 0: a parabolic cylinder function, and the heart of the noncentral t.
tilted_chi: Function = Transform(_log_tilted_chi, _chi_between, (0, 1), is_on_the_line=True).function(
    "tilted_chi",
    lambda a, y: tilted_chi(a + 1, y),
    lambda a, y: exp(log_gamma(a / 2) + (a / 2 - 1) * log(2)) if y == ZERO else None,
)


def _log_bessel_k(n: arb, x: arb) -> arb:
    """Short of its asymptotic range, Arb's series loses 3x bits; if that is half, Arb integrates, which is far dearer.

    More bits make up for that only at an exact point, so a ball is left to its corners.
    """
    if not 4 < x < ctx.prec / 2:
        return x.bessel_k(n).log()
    if not (n.is_exact() and x.is_exact()):
        return arb.nan()
    lost = 3 * int(float(x) + 4)
    with working_precision(max(ctx.prec, lost) + lost):
        return x.bessel_k(n).log()


def _bessel_k_between(size: Size, n: Expr, x: Expr) -> tuple[Expr, Expr]:
    """With v = exp(t), the integrand lies between v^(n-1) exp(-x (v + 1)/2)/2 and v^(n-1) exp(-x max(v/2, 1)).

    Below, only v from 1 + 1/x to 1 + 2/x is kept. Above, the range is cut at 2 + 2/x.
    """
    cut = log(2 + 2 / x)
    return n * log(1 + 1 / x) - x - 1 - log(2 * x + 4), n * cut - x + log_gamma(n + 1) + log(1 + 2 * cut)


# ∫ exp(n t - x cosh t) dt/2, over the line, for n ≥ 0.
besselk: Function = Transform(_log_bessel_k, _bessel_k_between, (1, -1)).function(
    "besselk", lambda n, x: n / x * besselk(n, x) - besselk(n + 1, x)
)


def _log_zeta(u: arb) -> arb:
    if u < arb(2) ** -ctx.prec:  # it lies between 1/u and 1/u + 1
        return -u.log() + arb(0, u.upper())
    with working_precision(2 * ctx.prec if u < 0.01 else ctx.prec):
        return (1 + u).zeta().log()


# ζ(1 + u) = Σ exp(-u log k)/k, for u > 0. It is above both 1 and 1/u, and below their sum.
zeta_past_one = Transform(_log_zeta, lambda size, u: (log((1 + 1 / u) / 2), log(1 + 1 / u)), (-1,)).function("zeta")

# The same functions where they may change sign.
zeta_before_one = meromorphic("zeta", 1, acb.zeta, (None, ONE))
hyp0f1_anywhere = meromorphic("hyp0f1", 2, lambda b, z: z.hypgeom_0f1(b))
hyp1f1_anywhere = meromorphic("hyp1f1", 3, lambda a, b, z: z.hypgeom_1f1(a, b))
