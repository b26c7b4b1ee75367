"""An expression as a constant plus multiples of its atoms, with irrational constants multiplied through."""

from collections.abc import Iterable
from typing import NamedTuple

from flint import arb

from verify.algebra.expr import Expr, Product, Sum, factors_of, multiply, terms_of
from verify.algebra.values import ball


class Linear(NamedTuple):
    """An atom is a variable, a function's value, or a product without a constant factor."""

    constant: arb
    terms: dict[Expr, arb]


def is_atom(expr: Expr) -> bool:
    if isinstance(expr, Product):
        return all(base.free for base in expr.factors)
    return bool(expr.free) and not isinstance(expr, Sum)


class Linears(dict[Expr, Linear]):
    """Each expression is read once, at the precision of the first reading."""

    def __missing__(self, expr: Expr) -> Linear:
        if not expr.free:
            found = Linear(ball(expr), {})
        elif is_atom(expr):
            found = Linear(arb(0), {expr: arb(1)})
        elif isinstance(expr, Sum):
            found = self.combined((term, arb(c)) for term, c in terms_of(expr))
        else:
            factors = factors_of(expr)
            scale = ball(multiply(each for each in factors if not each[0].free))
            found = self.combined([(multiply(each for each in factors if each[0].free), scale)])
        self[expr] = found
        return found

    def combined(self, multiples: Iterable[tuple[Expr, arb]]) -> Linear:
        """Their sum."""
        constant, terms = arb(0), dict[Expr, arb]()
        for expr, scale in multiples:
            constant += scale * self[expr].constant
            for atom, weight in self[expr].terms.items():
                terms[atom] = terms.get(atom, 0) + scale * weight
        return Linear(constant, terms)
