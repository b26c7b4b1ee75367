"""An expression as a constant plus multiples of its atoms, with irrational constants multiplied through."""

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
        constant, terms = arb(0), dict[Expr, arb]()
        for term, c in terms_of(expr):
            if not term.free:
                constant += ball(term) * c
            elif is_atom(term):
                terms[term] = terms.get(term, 0) + arb(c)
            else:
                factors = factors_of(term)
                scale = ball(multiply(each for each in factors if not each[0].free)) * c
                inner = self[multiply(each for each in factors if each[0].free)]
                constant += scale * inner.constant
                for atom, weight in inner.terms.items():
                    terms[atom] = terms.get(atom, 0) + scale * weight
        found = self[expr] = Linear(constant, terms)
        return found
