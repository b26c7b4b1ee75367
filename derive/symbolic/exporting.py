"""Closed forms in SymPy's own functions, for users who go on with them."""

from collections.abc import Mapping
from functools import reduce
from operator import mul

import sympy
from sympy import S

from derive.symbolic.conversion import Conversion
from derive.symbolic.functions import Expr
from derive.terms.core import Symbol, Term


def _gamma(z: Expr) -> Expr:
    """SymPy would multiply out a factorial of any size."""
    return sympy.gamma(z, evaluate=not (z.is_Number and abs(z) > 100))


class _Exporting(Conversion):
    operations = {  # noqa: RUF012
        **{name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "asin", "atan")},
        "+": sympy.Add,
        "*": lambda *parts: reduce(mul, parts),
        "/": lambda a, b: a / b,
        "^": lambda a, b: sympy.Pow(a, b, evaluate=not (a.is_Number and b.is_Rational and max(abs(b.p), b.q) > 1000)),
        "neg": lambda a: -a,
        "abs": sympy.Abs,
        "min": sympy.Min,
        "max": sympy.Max,
        "Phi": lambda z: sympy.erfc(-z / sympy.sqrt(2)) / 2,
        "phi": lambda z: sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * S.Pi),
        "Phi_inv": lambda p: sympy.sqrt(2) * sympy.erfinv(2 * p - 1),
        "expit": lambda z: 1 / (1 + sympy.exp(-z)),
        "gamma": _gamma,
        "polygamma": lambda n, z: sympy.polygamma(n, z, evaluate=not (z.is_Number and abs(z) > 100)),
        "digamma": lambda z: sympy.polygamma(0, z, evaluate=False),
        "lambertw": sympy.LambertW,
        "lambertw_lower": lambda z: sympy.LambertW(z, -1),
        "betainc": lambda a, b, z: sympy.betainc_regularized(a, b, 0, z),
        "gammainc": lambda a, z: sympy.lowergamma(a, z, evaluate=False) / _gamma(a),
        "gammainc_upper": lambda a, z: sympy.uppergamma(a, z, evaluate=False) / _gamma(a),
    }

    def compute(self, term: Term) -> Expr:
        if not isinstance(term, Symbol):
            return super().compute(term)
        positive = term.lower is not None and term.lower >= 0
        return sympy.Symbol(term.name, positive=True) if positive else sympy.Symbol(term.name, real=True)


def exported(term: Term, known: Mapping[Term, Expr]) -> Expr:
    """`known` are the parts that have their expressions already."""
    return _Exporting(known)(term)
