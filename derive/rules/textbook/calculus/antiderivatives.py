"""The antiderivatives of a first course, and their limits at the ends of a range."""

from collections.abc import Callable
from contextlib import suppress
from math import factorial
from typing import NamedTuple

import sympy
from sympy import Add, Dummy, Mul, S

from derive.rules.textbook.calculus.regions import Region
from derive.rules.textbook.page import NotCovered
from derive.symbolic.algebra import Factors, polynomial
from derive.symbolic.functions import (
    Asin,
    Atan,
    Beta,
    Betainc,
    Cos,
    Exp,
    Expr,
    Gamma,
    Gammainc,
    Log,
    Phi,
    Power,
    Sin,
    phi,
    sqrt,
)
from derive.symbolic.simplification import tidy

_HIGHEST_ORDER, _MOST_TERMS = 6, 14
_SUBSTITUTION = "by the substitution {}"
SQUARED, NORMAL = "by completing the square", "by the normal distribution function"


class Primitive(NamedTuple):
    """`way` is how a book would say that it was found, and `inner` is what it would substitute."""

    function: Expr
    way: str = ""
    inner: Expr | None = None


def antiderivative(region: Region, f: Expr, x: Expr) -> Primitive:
    """x is the last variable of the region, and f has no kink in it."""
    is_short = polynomial(f, x, _HIGHEST_ORDER) is not None
    factors = Factors(f, x)
    is_a_power = len(factors.bases) == 1 and polynomial(next(iter(factors.bases)), x, 1) and not f.is_Add
    for way in () if is_short and factors.bases and not is_a_power else _WAYS:
        if found := way(region, f, factors, x):
            return found
    if not (is_short or _is_low(factors, x)):
        with suppress(NotCovered):
            return _incomplete(region, factors, x)
    terms = region.algebra.spread(f, x)
    if len(terms) == 1 and f.is_rational_function(x) and f.free_symbols == {x}:
        terms = list(Add.make_args(sympy.apart(f, x)))
    if not 1 < len(terms) <= _MOST_TERMS:
        return _shifted(region, f, factors, x)
    parts = [antiderivative(region, term, x) for term in terms]
    return max(parts, key=lambda part: len(part.way))._replace(function=Add(*(part.function for part in parts)))


def _is_low(factors: Factors, x: Expr) -> bool:
    """Whether a sum in it is soon multiplied out."""
    return any(power.is_Integer and 0 < power <= 2 and base != x for base, power in factors.bases.items())


def _incomplete(region: Region, factors: Factors, x: Expr) -> Primitive:
    """A beta or a gamma kernel has its distribution function."""
    a, line = factors.bases.get(x, S.Zero) + 1, polynomial(Add(*factors.exponent), x, 1)
    if not line or not factors.bases.keys() <= {x, 1 - x} or region.sign(a) <= 0 or region.sign(x) < 0:
        raise NotCovered
    scale, rate, b = factors.constant * Exp(line[0]), -line[1], factors.bases.get(1 - x, S.Zero) + 1
    if rate == 0 and region.sign(b) > 0 and region.sign(1 - x) > 0:
        return Primitive(tidy(scale * Beta(a, b)) * Betainc(a, b, x), "with the incomplete beta function")
    if b == 1 and region.sign(rate) > 0:
        scale = tidy(scale * Gamma(a) / Power(rate, a))
        return Primitive(scale * Gammainc(a, rate * x), "with the incomplete gamma function")
    raise NotCovered


def _constant_ratio(f: Expr, g: Expr, x: Expr) -> Expr | None:
    ratio = tidy(f / g) if g != 0 else x
    ratio = sympy.cancel(ratio) if x in ratio.free_symbols and ratio.is_rational_function(x) else ratio
    return None if x in ratio.free_symbols else ratio


def _by_substitution(region: Region, f: Expr, factors: Factors, x: Expr) -> Primitive | None:
    """u^n u′, or exp(u) u′."""
    if x not in f.free_symbols:
        return Primitive(f * x)
    for base, power in factors.bases.items():
        if (c := _constant_ratio(f, Power(base, power) * base.diff(x), x)) is not None:
            if power == -1:
                return _substituting(c * Log(region.sign(base) * base), base, x)
            _not_zero(region, power + 1)
            return _substituting(c * Power(base, power + 1) / (power + 1), base, x)
    whole = Add(*factors.exponent)
    for u in () if f.has(phi) else dict.fromkeys([whole, *Add.make_args(whole)]):
        if (c := _constant_ratio(f, Exp(u) * u.diff(x), x)) is not None:
            _not_zero(region, 1 / c)
            return _substituting(c * Exp(u), -u if u.could_extract_minus_sign() else u, x)
    return None


def _substituting(function: Expr, inner: Expr, x: Expr) -> Primitive:
    return Primitive(function) if polynomial(inner, x, 1) else Primitive(function, _SUBSTITUTION, inner)


def _not_zero(region: Region, divisor: Expr) -> None:
    """If that turns on the free symbols, it becomes a condition of the formula."""
    try:
        side = region.sign(divisor)
    except NotCovered:
        if not (divisor.free_symbols and divisor.free_symbols <= region.algebra.bounds.keys()):
            raise
        region.algebra.page.divisors.append(region.algebra.term(divisor.as_numer_denom()[0]))
    else:
        if not side:
            raise NotCovered


def _order(factors: Factors, x: Expr, *others: Expr) -> int | None:
    """The whole power of x, if there are no factors but it and the `others`."""
    n = factors.bases.get(x, S.Zero)
    return int(n) if factors.bases.keys() <= {x, *others} and n.is_Integer and 0 <= n <= _HIGHEST_ORDER else None


def _times_exponential(region: Region, f: Expr, factors: Factors, x: Expr) -> Primitive | None:
    line, n = polynomial(Add(*factors.exponent), x, 1), _order(factors, x)
    if not line or n is None or (rate := line[1]) == 0:
        return None
    _not_zero(region, rate)
    terms = ((-1) ** j * factorial(n) // factorial(n - j) * x ** (n - j) / rate ** (j + 1) for j in range(n + 1))
    return Primitive(Exp(line[0] + rate * x) * (factors.constant * Add(*terms)), "by parts")


def _gaussian(region: Region, f: Expr, factors: Factors, x: Expr) -> Primitive | None:
    """In z = (x - m)/s, by ∫ z^n φ = -z^(n - 1) φ + (n - 1) ∫ z^(n - 2) φ."""
    square, z = polynomial(Add(*factors.exponent), x, 2), Dummy(real=True)
    if not square or square[2] == 0 or polynomial(factors.varying, x, _HIGHEST_ORDER) is None:
        return None
    c, b, a = square
    region.require(-a)
    m, s = sympy.expand(-b / (2 * a)), sqrt(-1 / (2 * a))
    weights = polynomial(factors.varying.xreplace({x: m + s * z}), z, _HIGHEST_ORDER) or []
    beside = S.Zero
    for n in range(_HIGHEST_ORDER, 0, -1):
        beside -= weights[n] * z ** (n - 1)
        weights[n - 2] += (n - 1) * weights[n] if n > 1 else 0
    scale = tidy(factors.constant * s * sqrt(2 * S.Pi) * Exp(sympy.expand(c - b**2 / (4 * a))))
    function = (scale * weights[0] * Phi(z) + scale * beside * phi(z)).xreplace({z: (x - m) / s})
    tilted = any(part.has(x) for part in f.atoms(Exp)) and f.has(phi)
    is_curved = polynomial(factors.varying, x, 1) is None
    return Primitive(function, SQUARED if tilted else "by parts" if is_curved else NORMAL)


def _in_the_logarithm(region: Region, f: Expr, factors: Factors, x: Expr) -> Primitive | None:
    """With x = exp(u), a power times log(x)^n, or times a lognormal density, is one of the two kinds above."""
    if not f.has(Log(x)):
        return None
    u = Dummy(real=True)
    moved = tidy(f.xreplace({x: Exp(u)}) * Exp(u))
    for way in (_times_exponential, _gaussian):
        if found := way(region, moved, Factors(moved, u), u):
            return found._replace(function=found.function.xreplace({u: Log(x)}))
    return None


def _times_a_wave(region: Region, f: Expr, factors: Factors, x: Expr) -> Primitive | None:
    waves = [base for base in factors.bases if isinstance(base, Sin | Cos)]
    if len(waves) != 1 or not (line := polynomial(z := (wave := waves[0]).args[0], x, 1)):
        return None
    growth, n = polynomial(Add(*factors.exponent), x, 1), _order(factors, x, wave)
    if not growth or n is None:
        return None
    _not_zero(region, k := line[1])
    if factors.bases[wave] == 2:
        halved = f / wave**2 * (1 + (1 if isinstance(wave, Cos) else -1) * Cos(2 * z)) / 2
        parts = (antiderivative(region, term, x).function for term in region.algebra.spread(halved, x))
        return Primitive(Add(*parts), "with the double-angle formula")
    if factors.bases[wave] != 1:
        return None
    r = growth[1]
    once = tidy(f / (wave * x**n)) * (r * wave - wave.diff(x)) / (r**2 + k**2)
    rest = (
        [antiderivative(region, term, x).function for term in region.algebra.spread(n * x ** (n - 1) * once, x)]
        if n
        else []
    )
    return Primitive(x**n * once - Add(*rest), "by parts" if n or r != 0 else "")


def _circular(region: Region, f: Expr, factors: Factors, x: Expr) -> Primitive | None:
    """1/(c + x²), and c - x² to the power ±1/2."""
    if len(factors.bases) != 1 or Add(*factors.exponent).has(x):
        return None
    ((base, power),) = factors.bases.items()
    if not (square := polynomial(base, x, 2)) or (a := square[2]) == 0 or power not in (-1, S.Half, -S.Half):
        return None
    z, c = x + square[1] / (2 * a), square[0] - square[1] ** 2 / (4 * a)
    if region.sign(c) <= 0 or (region.sign(a) > 0) != (power == -1):
        return None
    scale = factors.constant * Exp(Add(*factors.exponent))
    if power == -1:
        return Primitive(scale * Atan(z * sqrt(a / c)) / sqrt(a * c))
    angle = Asin(z * sqrt(-a / c)) / sqrt(-a)
    return Primitive(scale * (angle if power < 0 else (z * sqrt(base) + c * angle) / 2), "by a sine substitution")


def _shifted(region: Region, f: Expr, factors: Factors, x: Expr) -> Primitive:
    """A polynomial times any power of a line, or its logarithm: the line becomes the variable."""
    for base in factors.bases:
        base = base.args[0] if isinstance(base, Log) else base
        if base.is_Add and (line := polynomial(base, x, 1)) and region.sign(line[1]):
            others = {b: p for b, p in factors.bases.items() if b not in (base, Log(base))}
            if polynomial(Mul(*map(Power, others, others.values())), x, _HIGHEST_ORDER) and region.sign(base) > 0:
                u = Dummy(positive=True)
                moved = f.xreplace({base: u}).xreplace({x: (u - line[0]) / line[1]}) / line[1]
                found = antiderivative(region.within(u, S.Zero, S.Infinity), moved, u)
                return Primitive(found.function.xreplace({u: base}), found.way or _SUBSTITUTION, base)
    raise NotCovered


_WAYS: list[Callable[[Region, Expr, Factors, Expr], Primitive | None]] = [
    _by_substitution,
    _times_exponential,
    _gaussian,
    _in_the_logarithm,
    _times_a_wave,
    _circular,
]
