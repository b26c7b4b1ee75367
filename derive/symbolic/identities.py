"""A normal form for constants, in which the usual identities make equal values cancel exactly."""

from collections.abc import Callable

import sympy
from sympy import Add, S

from derive.symbolic import functions as f
from derive.symbolic.algebra import Factors
from derive.symbolic.functions import Expr
from derive.symbolic.simplification import tidy

_MOST_OPERATIONS = 300
_LONGEST_RECURRENCE = 200
_LARGEST_PRIME = 1000  # that is divided out of a logarithm's argument


def normal_form(constant: Expr, is_positive: Callable[[Expr], bool]) -> Expr:
    """An equal expression. `is_positive` may miss a positive number, but is never wrong about one."""
    if sympy.count_ops(constant) > _MOST_OPERATIONS:
        return constant

    def rewritten(part: Expr) -> Expr:
        z = part.args[-1]
        # Of two complementary tails the smaller is kept, so that a difference from 1 is taken exactly.
        if isinstance(part, f.Phi) and is_positive(z):
            return 1 - f.Phi(-z)
        if isinstance(part, f.Betainc) and is_positive(z * sum(part.args[:2]) - part.args[0]):
            return 1 - f.Betainc(part.args[1], part.args[0], 1 - z)
        if isinstance(part, f.Gammainc | f.GammaincUpper):
            smaller = f.GammaincUpper if is_positive(z - part.args[0]) else f.Gammainc
            return part if part.func is smaller else 1 - smaller(*part.args)
        if isinstance(part, f.Atan | f.Asin | f.Sin | f.Tan | f.Cos) and is_positive(-z):
            return part.func(-z) if isinstance(part, f.Cos) else -part.func(-z)
        if isinstance(part, f.Gamma) and z.is_Rational and 1 < z < _LONGEST_RECURRENCE:
            start = z - sympy.ceiling(z) + 1
            return sympy.rf(start, z - start) * tidy(f.Gamma(start))
        if isinstance(part, f.Expit):
            return 1 / (1 + f.Exp(-z))
        if isinstance(part, f.phi):
            return f.Exp(sympy.expand(-(z**2) / 2)) / sympy.sqrt(2 * S.Pi)
        if isinstance(part, f.Log):
            return _logarithms(z, is_positive)
        return part.func(*map(sympy.expand, part.args))

    def has_cosine_squared(part: Expr) -> bool:
        return bool(part.is_Pow and isinstance(part.base, f.Cos) and part.exp == 2)

    plain = constant.replace(lambda part: isinstance(part, sympy.Function), rewritten)
    plain = plain.replace(has_cosine_squared, lambda square: 1 - f.Sin(*square.base.args) ** 2)
    plain = plain.replace(lambda part: part.is_Pow and part.exp == S.Half, sympy.sqrtdenest)
    top, bottom = sympy.together(plain).as_numer_denom()
    return Add(*map(tidy, Add.make_args(sympy.expand(top)))) / bottom


def _logarithms(z: Expr, is_positive: Callable[[Expr], bool]) -> Expr:
    """log z, as a sum over its factors."""
    factors = Factors(z)
    if not all(map(is_positive, factors.constants)):
        return f.Log(z)
    terms = list(factors.exponent)
    for base, power in factors.constants.items():
        short = base.is_Rational and max(base.p, base.q).bit_length() < 200
        primes = sympy.factorrat(base, limit=_LARGEST_PRIME) if short else {base: 1}
        terms += [power * count * f.Log(prime) for prime, count in primes.items()]
    return Add(*terms)
