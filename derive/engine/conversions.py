"""Verified values as mpmath numbers, and closed forms as SymPy expressions that evaluate to the right digits.

SymPy rounds a function's arguments before it applies the function, so an exact formula such as erfinv(2e-20 - 1) or
log(1 + 1e-40) evaluates to nonsense. Each constant is therefore tried, and one that fails is kept as an `Exact`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import mpmath
import sympy
from mpmath.libmp import NoConvergence, prec_to_dps

from derive import limits
from derive.errors import NotEstablished
from derive.language.model import Model
from derive.symbolic.exporting import exported
from derive.symbolic.functions import Expr
from derive.symbolic.numeric import evaluate
from derive.terms import printing
from derive.terms.core import Call, Number, Symbol, Term, exact_decimal, walk

_TRIED = 3, 15, 40  # digits, at which SymPy's value of a formula must be right
_ORDERS = {"betainc": (0, 1), "gammainc": (0,), "gammainc_upper": (0,), "^": (1,)}  # which arguments cost time
_HIGHEST_ORDER = 1000
_LONGEST_BITS = 13_000  # Python refuses to print an integer of more than 4,300 digits


def to_mpf(numeral: str) -> Any:
    """At mpmath's present precision. mpmath's own reader goes through `int`, which stops at 4,300 digits."""
    if numeral in ("inf", "-inf", "undefined"):
        return mpmath.mpf(numeral.replace("undefined", "nan"))
    figures, _, exponent = numeral.partition("e")
    value = exact_decimal(figures)
    with mpmath.extradps(20):
        near = mpmath.mpf(int(value.p)) / int(value.q) * mpmath.mpf(10) ** int(exponent or 0)
    return +near


def to_float(numeral: str, digits: int) -> Expr:
    """A SymPy number that shows so many digits."""
    with mpmath.workdps(digits):
        return sympy.Float(to_mpf(numeral), digits)


def to_sympy(closed: Term) -> Expr:
    return exported(closed, {part: _constant(part) for part in _constants(closed)})


class Exact(sympy.AtomicExpr):  # type: ignore[misc]
    """A constant, as `sympy.pi` is one, whose digits come from the verifier. `formula` is in SymPy's own functions."""

    is_number = is_real = is_commutative = True
    term: Term
    name: str

    def __new__(cls, term: Term) -> Exact:
        made: Exact = super().__new__(cls)
        made.term, made.name = term, printing.code(term, printing.ATOM)
        return made

    def __getnewargs__(self) -> tuple[Term]:
        return (self.term,)

    def _hashable_content(self) -> tuple[str]:
        return (self.name,)

    @property
    def formula(self) -> Expr:
        return exported(self.term, {})

    def _eval_evalf(self, bits: int) -> Expr:
        digits = prec_to_dps(bits)
        with mpmath.workprec(bits):
            # SymPy adds a few digits to what it was asked for, and those need not count against the limit.
            wanted = min(digits + 5, limits.DIGITS) if digits <= limits.DIGITS + 10 else digits
            return sympy.Float(to_mpf(_digits(self.term, wanted)), precision=bits)

    def _sympystr(self, _: object) -> str:
        return self.name

    def _latex(self, _: object) -> str:
        return printing.latex(self.term, printing.ATOM)

    def _pythoncode(self, _: object) -> str:
        """For `lambdify` in doubles."""
        return f"({float(self)!r})"

    _numpycode = _lambdacode = _pythoncode


def _digits(constant: Term, digits: int) -> str:
    from derive.engine.solver import solve  # which itself needs this module, for its results

    model = Model()
    model.ask(constant)
    return str(solve(model, digits)[0].value)


def _constants(term: Term) -> Iterator[Term]:
    """The largest parts that hold no free symbol, other than plain numbers."""
    if any(isinstance(part, Symbol) for part in walk(term)):
        yield from (constant for part in term.parts for constant in _constants(part))
    elif term.parts:
        yield term


def _constant(term: Term) -> Expr:
    if any(map(_is_unwieldy, walk(term))):
        return Exact(term)
    formula = exported(term, {})
    if formula.is_Rational:
        return formula
    try:
        truth = to_float(_digits(term, max(_TRIED) + 5), max(_TRIED) + 5)
    except NotEstablished:  # a part of a formula in symbols, which is exact, though we cannot improve on its digits
        return formula
    with suppress(ValueError, ZeroDivisionError, NoConvergence):  # as at a pole that rounding has made
        if all(_agrees(formula.evalf(digits), truth, digits) for digits in _TRIED):
            return formula
    return Exact(term)


def _agrees(value: Expr, truth: Expr, digits: int) -> bool:
    return bool(value.is_Number and value.is_finite and abs(value - truth) <= abs(truth) / (2 * 10**digits))


def _is_unwieldy(term: Term) -> bool:
    """SymPy could not print it, or would take minutes over it."""
    if isinstance(term, Number):
        return bool(term.value.height_bits() > _LONGEST_BITS)
    orders = _ORDERS.get(term.name, ()) if isinstance(term, Call) else ()
    return any(abs(evaluate(term.parts[index], 15)) > _HIGHEST_ORDER for index in orders)
