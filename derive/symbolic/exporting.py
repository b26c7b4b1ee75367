"""Closed forms in SymPy's own functions, for users who go on with them."""

from collections.abc import Mapping
from functools import reduce
from operator import mul

import sympy

from derive.symbolic.conversion import Conversion
from derive.symbolic.functions import RECORDS, Expr
from derive.terms.core import Symbol, Term


class _Exporting(Conversion):
    operations = {  # noqa: RUF012
        **{name: each.export for name, each in RECORDS.items()},
        "+": sympy.Add,
        "*": lambda *parts: reduce(mul, parts),
        "/": lambda a, b: a / b,
        "^": lambda a, b: sympy.Pow(a, b, evaluate=not (a.is_Number and b.is_Rational and max(abs(b.p), b.q) > 1000)),
        "neg": lambda a: -a,
        "abs": sympy.Abs,
        "min": sympy.Min,
        "max": sympy.Max,
    }

    def compute(self, term: Term) -> Expr:
        if not isinstance(term, Symbol):
            return super().compute(term)
        positive = term.lower is not None and term.lower >= 0
        return sympy.Symbol(term.name, positive=True) if positive else sympy.Symbol(term.name, real=True)


def exported(term: Term, known: Mapping[Term, Expr]) -> Expr:
    """`known` are the parts that have their expressions already."""
    return _Exporting(known)(term)
