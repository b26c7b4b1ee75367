"""Bounding an integrand by terms that cannot cancel, to show that its mean exists."""

from collections.abc import Collection

from sympy import Mul

from derive.rules.signs import NONNEGATIVE, NONPOSITIVE
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import base_and_power, expanded
from derive.symbolic.functions import BOUNDS, COMPARISONS, Abs, Expr, Max, Min, Power, phi
from derive.symbolic.laws import RangedLaw


def keeps_one_sign(work: Workspace, g: Expr, *laws: RangedLaw) -> bool:
    signs = work.signs_on(g, *laws)
    return signs <= NONNEGATIVE or signs <= NONPOSITIVE


def majorants(g: Expr, variables: Collection[Expr]) -> list[Expr]:
    """Products whose sizes, each times a constant, add up to at least |g| less a constant."""
    found = []
    for term in expanded(g, *variables):
        factors = [part for part in Mul.make_args(term) if _matters(part, variables)]
        for factor in factors:
            base, power = base_and_power(factor)
            if isinstance(base, Min | Max | Abs) and power.is_Integer and power > 0:
                others = Mul(*(other for other in factors if other != factor))
                found += [each for part in base.args for each in majorants(others * Power(part, power), variables)]
                break
        else:
            found += [Mul(*factors)] if factors else []
    return list(dict.fromkeys(found))


def _matters(factor: Expr, variables: Collection[Expr]) -> bool:
    """A bounded factor does not, unless it cuts off a tail of its one variable."""
    (base, power), held = base_and_power(factor), factor.free_symbols.intersection(variables)
    if base.func in BOUNDS and power.is_positive:
        return len(held) == 1 and isinstance(base, (phi, *COMPARISONS))
    return bool(held)
