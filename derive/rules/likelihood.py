"""The likelihood of an observed value, and that of many repeats through their sufficient statistics."""

from collections import Counter
from functools import reduce
from math import prod

from flint import fmpq
from sympy import Add, Mul, S

from derive.rules.cells import singular_factors
from derive.rules.conditions import NoClosedForm
from derive.rules.rewriter import Rewriter
from derive.rules.signs import NONNEGATIVE, NONZERO, POSITIVE
from derive.rules.translation import Part
from derive.rules.workspace import Workspace, rational
from derive.symbolic.algebra import Factors, powers_of
from derive.symbolic.functions import COMPARISONS, AtMost, Equal, Exp, Expit, Expr, Less, Max, Phi, Power, choice
from derive.symbolic.laws import RangedLaw

_FEW = 4  # so many distinct values are better shown one by one


def complemented(mass: Expr) -> Expr:
    """1 - Φ(z) as Φ(-z), wherever a substitution has made it."""
    return mass.replace(
        lambda part: part.is_Add and isinstance(1 - part, Phi | Expit), lambda p: (1 - p).func(-(1 - p).args[0])
    )


def likelihood(work: Workspace, parts: list[Part], y: Expr, value: Expr) -> Expr:
    """At a jump it takes the higher side."""
    if len(parts) == 1:
        return _height(work, parts, y, value, 0)
    return work.resolve_kinks(reduce(Max, heights_beside(work, parts, y, value)))


def heights_beside(work: Workspace, parts: list[Part], y: Expr, value: Expr) -> list[Expr]:
    """The one height at `value` or, if a component may end just there, those to its left and to its right."""
    ends = [end for part in parts if part.law and not part.law.lattice for end in part.law[3:] if not end.is_infinite]
    if any(end.has(*COMPARISONS) for end in ends):
        raise NoClosedForm  # an end that stays put while its parent moves
    may_jump = any(end.free_symbols & work.discrete or work.sign(end - value) == 0 for end in ends)
    found = [_height(work, parts, y, value, side) for side in ((-1, 1) if may_jump else (0,))]
    return list(dict.fromkeys(height for height in found if height != 0)) or [S.Zero]


def _height(work: Workspace, parts: list[Part], y: Expr, value: Expr, side: int) -> Expr:
    """The mass that y has at `value` or, if it has none, its density: on one `side`, or with the ends included."""
    masses: list[Expr] = []
    densities: list[Expr] = []
    has_density = any(part.law and not part.law.lattice for part in parts)
    for weight, law, rest in parts:
        if law is None:
            if has_density:
                _keep_apart(work, rest - value)
            masses.append(weight * Equal(rest, value))
            continue
        if (inside := _in_support(work, law, value, 0 if law.lattice else side)) == 0 or (
            law.lattice and value.is_integer is False
        ):
            continue
        if law.lattice and has_density and not value.is_Number:
            raise NoClosedForm  # whether it is whole decides between a mass and a density
        for factor in singular_factors(work, rest, law):
            _keep_apart(work, factor.xreplace({y: value}))
        for jump in (event for event in rest.atoms(*COMPARISONS) if y in event.free_symbols):
            _keep_apart(work, test := choice(jump)[0].xreplace({y: value}))
            if work.sign(test) == 0 or test.free_symbols & work.discrete:
                raise NoClosedForm
        with work.quietly():
            height = Rewriter(work)(weight) * (law.density * rest).xreplace({y: value}) * inside
        if height.has(S.NaN, S.ComplexInfinity):
            raise NoClosedForm  # the density is a limit there
        (masses if law.lattice else densities).append(height)
    if (mass := work.resolve_kinks(Add(*masses))) != 0:
        if (
            densities
            and not mass.free_symbols.isdisjoint(work.variables)
            and (mass.has(Equal) or mass.free_symbols & work.discrete)
        ):
            raise NoClosedForm  # whether there is an atom here depends on an unknown
        return complemented(mass)
    return complemented(work.resolve_kinks(Add(*densities)))


def _keep_apart(work: Workspace, gap: Expr) -> None:
    """The free symbols must not put the observation just on an atom, a jump or a pole."""
    if work.conditions.is_open(gap) and gap.free_symbols.isdisjoint(work.variables):
        work.require(gap, NONZERO)


def _in_support(work: Workspace, law: RangedLaw, value: Expr, side: int) -> Expr:
    """An event in the unknowns. Where it turns on free symbols alone, it is required."""
    pairs = (law.lower, value, side < 0), (value, law.upper, side > 0)
    ends = [(a, b, strictly) for a, b, strictly in pairs if not (a.is_infinite or b.is_infinite)]
    if any(work.sign(b - a) == -1 for a, b, _ in ends):
        return S.Zero
    for a, b, _ in ends:
        if work.conditions.is_open(b - a) and (b - a).free_symbols.isdisjoint(work.variables):
            work.require(b - a, NONNEGATIVE if law.lattice else POSITIVE)
    return work.resolve_kinks(Mul(*((Less if strictly else AtMost)(a, b) for a, b, strictly in ends)))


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
