"""The special functions of the language whose formula turns on a sign: reflections, poles and whole numbers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from flint import fmpq_poly

from verify.algebra import functions as fn
from verify.algebra.expr import ONE, ZERO, Expr, Number, add, as_expr, exp, log, product, select
from verify.algebra.hypergeometric import (
    besselk,
    hyp0f1,
    hyp0f1_anywhere,
    hyp1f1_anywhere,
    kummer,
    tilted_chi,
    zeta_before_one,
    zeta_past_one,
)
from verify.algebra.values import decided, floor
from verify.bounds.floors import stepped, whole_part
from verify.errors import Unsupported

if TYPE_CHECKING:
    from verify.problem.operations import Operation

_MOST_FACTORS = 200  # of a binomial coefficient that is multiplied out
_NOT_POSITIVE, _NIL = (-1, 0), (0,)

# Each is right where its arguments are positive.
FORMULAS: dict[str, Callable[..., Expr]] = {
    "lgamma": fn.log_gamma,
    "factorial": lambda n: fn.gamma(n + 1),
    "choose": lambda n, k: fn.gamma(n + 1) / (fn.gamma(k + 1) * fn.gamma(n - k + 1)),
    "floor": whole_part,
    "besseli": lambda n, x: (x / 2) ** n * hyp0f1(n + 1, x**2 / 4) / fn.gamma(n + 1),
    "besselk": lambda n, x: besselk(abs(n), x),
    "hyp1f1": lambda a, b, z: kummer(a, b, z) / fn.gamma(a),
    "Hh": lambda n, x: exp(-(x**2) / 2) * tilted_chi(n + 1, -x) / fn.gamma(n + 1),
    "zeta": lambda s: zeta_past_one(s - 1),
}


def _reflected(at: Operation, z: Expr, direct: Callable[[Expr], Expr], mirrored: Callable[[Expr], Expr]) -> Expr:
    """Γ and ψ have poles at 0, -1, -2 and so on. Between them they are known from their values at 1 - z."""
    if (signs := at.support.signs(z)) == {1}:
        return direct(z)
    at.exclude(fn.at_most(z, ZERO) * at.whole(z))
    positive = direct(z) if 1 in signs else ZERO
    return select(z, mirrored(direct(1 - z)) if -1 in signs else ZERO, ZERO, positive)


def _gamma(at: Operation, z: Expr) -> Expr:
    return _reflected(at, z, fn.gamma, lambda opposite: fn.pi / (fn.sin(fn.pi * z) * opposite))


def _polygamma(at: Operation, order: Expr, z: Expr) -> Expr:
    """ψ(z) = ψ(1 - z) - π cot πz, and each derivative of the cotangent is a polynomial in it."""

    def mirrored(opposite: Expr) -> Expr:
        n, polynomial, cot = floor(order), fmpq_poly([0, 1]), fn.cos(fn.pi * z) / fn.sin(fn.pi * z)
        for _ in range(n):
            polynomial = polynomial.derivative() * fmpq_poly([-1, 0, -1])
        return opposite * as_expr(-1) ** n - fn.pi ** (n + 1) * add(
            cot**k * c for k, c in enumerate(polynomial.coeffs())
        )

    return _reflected(at, z, lambda w: fn.polygamma(order, w), mirrored)


def _beta(at: Operation, a: Expr, b: Expr) -> Expr:
    return _gamma(at, a) * _gamma(at, b) * _over_gamma(at, a + b)


def _lgamma(at: Operation, z: Expr) -> Expr:
    """log |Γ|."""
    return _reflected(at, z, fn.log_gamma, lambda opposite: log(fn.pi / abs(fn.sin(fn.pi * z))) - opposite)


def _over_gamma(at: Operation, z: Expr) -> Expr:
    """1/Γ, which is 0 at the poles."""

    def mirrored() -> Expr:
        return ZERO if at.support.is_whole(z) else fn.sin(fn.pi * z) * fn.gamma(1 - z) / fn.pi

    return at.by_sign(z, mirrored, lambda: ZERO, lambda: 1 / fn.gamma(z))


def _choose(at: Operation, n: Expr, k: Expr) -> Expr:
    """For a whole k it is a polynomial in n, and so is defined for every n."""
    if isinstance(k, Number) and k.value.q == 1 and k.value <= _MOST_FACTORS:
        return ZERO if k.value < 0 else product((n - j) / (j + 1) for j in range(int(k.value)))

    def direct(top: Expr) -> Expr:
        return top * _over_gamma(at, k + 1) * _over_gamma(at, n - k + 1)

    def below_zero() -> Expr:
        return at.by_sign(k, lambda: ZERO, lambda: ONE, lambda: fn.cos(fn.pi * k) * FORMULAS["choose"](k - n - 1, k))

    if at.support.is_whole(n) and at.support.is_whole(k):
        return at.by_sign(n + 0.5, below_zero, lambda: ZERO, lambda: direct(fn.gamma(n + 1)))
    return direct(_gamma(at, n + 1))


def _floor(at: Operation, z: Expr) -> Expr:
    if not z.free:
        return as_expr(floor(z))
    return z if at.support.is_whole(z) else stepped(z, at.support.span(z)) or whole_part(z)


def _zeta(at: Operation, s: Expr) -> Expr:
    def formula() -> Expr:
        return at.by_sign(s - 1, lambda: zeta_before_one(s), lambda: ZERO, lambda: zeta_past_one(s - 1))

    return at.within([(s - 1, _NIL)], formula)


def _besseli(at: Operation, n: Expr, x: Expr) -> Expr:
    """A negative order is reflected (DLMF 10.27.2). A negative x needs a whole order, as a power's base does."""

    def direct(order: Expr) -> Expr:
        return at.power(x / 2, order) * hyp0f1(order + 1, x**2 / 4) / fn.gamma(order + 1)

    if -1 not in at.support.signs(n):
        return direct(n)
    if at.support.is_whole(n):
        return direct(decided(abs(n)))
    return at.within(
        [(x, _NOT_POSITIVE)],
        lambda: direct(size := decided(abs(n))) + fn.less(n, 0) * 2 / fn.pi * fn.sin(fn.pi * size) * besselk(size, x),
    )


def _hyp0f1(at: Operation, b: Expr, z: Expr) -> Expr:
    signed = -1 in at.support.signs(z)
    return at.within([(b, _NOT_POSITIVE)], lambda: (hyp0f1_anywhere if signed else hyp0f1)(b, z))


def _hyp1f1(at: Operation, a: Expr, b: Expr, z: Expr) -> Expr:
    """Kummer's transformation turns a negative z into a positive one."""

    def formula() -> Expr:
        signs, positive = at.support.signs, FORMULAS["hyp1f1"]
        if signs(a) == {1} and -1 not in signs(z):
            return positive(a, b, z)
        if signs(b - a) == {1} and 1 not in signs(z):
            return exp(z) * positive(b - a, b, -z)
        if not a.free or signs(a) == {1}:
            return hyp1f1_anywhere(a, b, z)
        raise Unsupported("the first argument of hyp1f1 may vary only if it is positive")

    return at.within([(b, _NOT_POSITIVE)], formula)


BY_SIGNS: dict[str, Callable[..., Expr]] = {
    "factorial": lambda at, n: _gamma(at, n + 1),
    "gamma": _gamma,
    "digamma": lambda at, z: _polygamma(at, ZERO, z),
    "polygamma": _polygamma,
    "beta": _beta,
    "lgamma": _lgamma,
    "choose": _choose,
    "floor": _floor,
    "zeta": _zeta,
    "besseli": _besseli,
    "hyp0f1": _hyp0f1,
    "hyp1f1": _hyp1f1,
}
