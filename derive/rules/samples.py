"""The likelihood of many independent repeats, through their sufficient statistics."""

from collections import Counter
from math import prod

from flint import fmpq
from sympy import Add, Mul, S

from derive.rules.workspace import rational
from derive.symbolic.algebra import Factors, powers_of
from derive.symbolic.functions import Exp, Expr, Power
from derive.symbolic.laws import RangedLaw

_FEW = 4  # so many distinct values are better shown one by one


def pooled_likelihood(law: RangedLaw, seen: Counter[Expr], unknowns: set[Expr]) -> Expr | None:
    """If the data enter the exponent by their powers, and otherwise only where no unknown is, or as a product."""
    y = law.x
    if (
        len(seen) <= _FEW
        or not all(value.is_Rational for value in seen)
        or law.lower.free_symbols | law.upper.free_symbols
    ):
        return None
    factors = Factors(law.density, y)
    powers, own = powers_of(Add(*factors.exponent), y), factors.bases.pop(y, S.Zero)
    if powers is None or not all(k.is_Integer for k in powers) or not factors.varying.free_symbols.isdisjoint(unknowns):
        return None
    data, size = [(fmpq(value.p, value.q), count) for value, count in seen.items()], seen.total()
    if any(not value for value, _ in data) and (own != 0 or min(powers, default=0) < 0):
        return None
    sums = (c * rational(sum((value ** int(k) * count for value, count in data), fmpq(0))) for k, c in powers.items())
    product = rational(prod((value**count for value, count in data), start=fmpq(1))) if own != 0 else S.One
    rest = (Power(factors.varying.xreplace({y: value}), count) for value, count in seen.items() if factors.bases)
    constants = (Power(base, power * size) for base, power in factors.constants.items())
    return Mul(*constants, Exp(Add(*sums)), Power(product, own), *rest)
