"""A variable drawn from a family, and the mean of an expression over such variables: what the rules rewrite."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import sympy
from sympy import Dummy, S, Tuple
from sympy.core.symbol import Str

from derive.families import FAMILIES
from derive.families.family import Family
from derive.symbolic.conversion import Conversion
from derive.symbolic.functions import Expr
from derive.terms.core import Value, X, as_term


@cache
def _template(name: str) -> tuple[Conversion, list[Expr]]:
    """A family's formulas are turned into SymPy once, in dummy symbols."""
    leaves = [X, *FAMILIES[name].parameters]
    dummies = [Dummy(real=True) for _ in leaves]
    return Conversion(dict(zip(leaves, dummies, strict=True))), dummies


class RangedLaw(NamedTuple):
    """x follows a family, but counts only from `lower` to `upper`. With no family it is a variable of integration."""

    x: Expr
    name: str
    parameters: tuple[Expr, ...]
    lower: Expr
    upper: Expr

    @staticmethod
    def of(x: Expr, name: str, *parameters: Expr) -> RangedLaw:
        law = RangedLaw(x, name, tuple(map(S, parameters)), S.NegativeInfinity, S.Infinity)
        return law.between(*law.support)

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    def formula(self, term: Value, at: Expr | None = None) -> Expr:
        """One of the family's formulas, for these parameters."""
        convert, dummies = _template(self.name)
        values = (self.x if at is None else at, *self.parameters)
        return convert(as_term(term)).xreplace(dict(zip(dummies, values, strict=True)))

    @property
    def density(self) -> Expr:
        return self.formula(self.family.form.density) if self.name else S.One

    @property
    def support(self) -> tuple[Expr, Expr]:
        if not self.name:
            return S.NegativeInfinity, S.Infinity
        return self.formula(self.family.form.lower), self.formula(self.family.form.upper)

    @property
    def is_whole(self) -> bool:
        """Whether all of the family's mass counts."""
        return bool(self.name) and (self.lower, self.upper) == self.support

    @property
    def lattice(self) -> bool:
        return bool(self.name) and self.family.form.lattice

    @property
    def is_normal(self) -> bool:
        return bool(self.name) and self.family.form.normal_in is X

    @property
    def has_normal_transform(self) -> bool:
        return bool(self.name) and self.family.form.normal_in is not None

    @property
    def is_bell(self) -> bool:
        return bool(self.name) and self.family.form.bell is not None

    @property
    def as_gamma(self) -> tuple[Expr, ...]:
        """Its shape and rate, or nothing."""
        return tuple(map(self.formula, (self.name and self.family.form.as_gamma) or ()))

    @property
    def as_beta(self) -> tuple[Expr, ...]:
        return tuple(map(self.formula, (self.name and self.family.form.as_beta) or ()))

    def between(self, lower: Expr, upper: Expr) -> RangedLaw:
        return self._replace(lower=S(lower), upper=S(upper))

    def unfolded(self) -> RangedLaw:
        return self._replace(name="", parameters=())


class Expect(sympy.Expr):  # type: ignore[misc]
    """E[integrand], over independent laws."""

    is_commutative = is_real = True

    @property
    def integrand(self) -> Expr:
        return self.args[0]

    @property
    def laws(self) -> list[RangedLaw]:
        return [RangedLaw(x, name.name, tuple(parameters), a, b) for x, name, parameters, a, b in self.args[1:]]

    @property
    def free_symbols(self) -> set[Expr]:
        inside = set().union(*(part.free_symbols for part in self.args))
        return inside - {law[0] for law in self.args[1:]}


def expect(integrand: Expr, *laws: RangedLaw) -> Expr:
    """E[integrand], with constant factors outside it and without the variables that do not matter."""
    integrand = S(integrand)
    free = integrand.free_symbols
    needed = [law for law in laws if law.x in free or not law.is_whole]
    if integrand is S.Zero or any(law.lower == law.upper and not law.lattice for law in needed):
        return S.Zero
    if not needed:
        return integrand
    bound = {law.x for law in needed}
    factors = sympy.Mul.make_args(integrand)
    outside = [factor for factor in factors if bound.isdisjoint(factor.free_symbols)]
    inside = sympy.Mul(*(factor for factor in factors if factor not in outside)) if outside else integrand
    packed = (Tuple(law.x, Str(law.name), Tuple(*law.parameters), law.lower, law.upper) for law in needed)
    return sympy.Mul(*outside, Expect(inside, *packed))
