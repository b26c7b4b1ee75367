"""From terms to SymPy."""

from collections.abc import Callable, Mapping
from functools import reduce

from sympy import Add, Mul, Rational, S

from derive.symbolic import functions as f
from derive.symbolic.functions import Expr
from derive.terms.core import INFINITY, PI, Interpreter, Number, Term
from verify import check_time


def _sum(*parts: Expr) -> Expr:
    """1 - Φ(z) is Φ(-z), and likewise for expit."""
    total = Add(*parts)
    if total.is_Add and len(total.args) == 2 and isinstance(rest := 1 - total, f.Phi | f.Expit):
        return rest.func(-rest.args[0])
    return total


_OPERATIONS: dict[str, Callable[..., Expr]] = {name: function for function, name in f.NAMES.items()}
_OPERATIONS |= {
    "+": _sum,
    "*": Mul,
    "and": Mul,
    "/": lambda a, b: a / b,
    "neg": lambda a: -a,
    "or": lambda *events: reduce(f.Or, events),
    "min": lambda *parts: reduce(f.Min, parts),
    "max": lambda *parts: reduce(f.Max, parts),
    **{name: each.build for name, each in f.RECORDS.items()},
}


class Conversion(Interpreter[Expr]):
    operations = _OPERATIONS

    def __init__(self, known: Mapping[Term, Expr]) -> None:
        super().__init__({PI: S.Pi, INFINITY: S.Infinity, **known})

    def compute(self, term: Term) -> Expr:
        check_time()
        return Rational(int(term.value.p), int(term.value.q)) if isinstance(term, Number) else super().compute(term)
