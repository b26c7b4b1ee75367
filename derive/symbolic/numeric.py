"""Evaluating terms with mpmath."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from flint import fmpq
from mpmath.libmp import NoConvergence

from derive.symbolic.special import Real, mp
from derive.terms.arithmetic import is_call, is_number
from derive.terms.core import INFINITY, PI, Call, Interpreter, Number, Term
from verify import check_time

__all__ = ["Evaluation", "Real", "evaluate", "mp", "solve_equation"]


class _Operations(dict[str, Callable[..., Real]]):
    """The records of the functions hold SymPy's too, so they are loaded only when one is needed."""

    def __missing__(self, name: str) -> Callable[..., Real]:
        from derive.symbolic.functions import RECORDS

        return RECORDS[name].value


def _complement(name: str) -> Callable[..., Real] | None:
    if name in _ELEMENTARY:
        return (lambda z: -mp.expm1(z)) if name == "exp" else None
    from derive.symbolic.functions import RECORDS

    return RECORDS[name].complement if name in RECORDS else None


_ELEMENTARY: dict[str, Callable[..., Real]] = {
    **{name: getattr(mp, name) for name in ("exp", "log", "sqrt")},
    "+": lambda *parts: mp.fsum(parts),
    "*": lambda *parts: math.prod(parts),
    "/": lambda a, b: a / b if b else mp.nan,
    "^": lambda a, b: a**b if a or b >= 0 else mp.nan,
    "neg": lambda a: -a,
    "abs": abs,
    "min": min,
    "max": max,
    "<": lambda a, b: mp.mpf(a < b),
    "<=": lambda a, b: mp.mpf(a <= b),
    ">": lambda a, b: mp.mpf(a > b),
    ">=": lambda a, b: mp.mpf(a >= b),
    "==": lambda a, b: mp.mpf(a == b),
    "!=": lambda a, b: mp.mpf(a != b),
    "and": min,
    "or": max,
    "not": lambda event: 1 - event,
    "if": lambda event, then, otherwise: then if event else otherwise,
}


def _taken_from_one(term: Term) -> Term | None:
    """exp(z), if the term is 1 - exp(z). In a Gumbel tail, z is too small for any spare digits to hold."""
    if is_call(term, "+") and len(term.parts) == 2 and is_number(term.parts[0], 1) and is_call(term.parts[1], "neg"):
        return rest if is_call(rest := term.parts[1].parts[0], "exp") else None
    return None


class Evaluation(Interpreter[Real]):
    """At the precision of `mp`. `at` gives the symbols their values."""

    operations = _Operations(_ELEMENTARY)

    def __init__(self, at: Mapping[Term, Any]) -> None:
        super().__init__({INFINITY: mp.inf})
        self.at = at

    def compute(self, term: Term) -> Real:
        if isinstance(term, Number) or term in self.at:
            value = term.value if isinstance(term, Number) else self.at[term]
            return mp.mpf(int(value.p)) / int(value.q) if isinstance(value, fmpq) else value
        if term is PI:
            return +mp.pi
        check_time()
        if any(mp.isnan(self(part)) for part in term.parts):
            return mp.nan
        try:
            near_one = isinstance(term, Call) and term.name == "log" and abs(self(term.parts[0]) - 1) < 0.01
            if near_one:
                value = mp.log1p(self._less_one(term.parts[0]))
            else:
                value = -self._less_one(rest) if (rest := _taken_from_one(term)) is not None else super().compute(term)
        except (ValueError, ZeroDivisionError, NoConvergence):  # a pole of Γ, or a series that mpmath gives up
            return mp.nan
        return value if isinstance(value, mp.mpf) else mp.nan

    def _less_one(self, term: Term) -> Real:
        """Without the subtraction where there is a way: Φ(1000) differs from 1 only past 200,000 digits."""
        if isinstance(term, Call) and (complement := _complement(term.name)):
            return -complement(*map(self, term.parts))
        if isinstance(term, Call) and term.name == "+":
            *others, largest = sorted(term.parts, key=self)
            return mp.fsum([self._less_one(largest), *map(self, others)])
        return self(term) - 1


def evaluate(term: Term, digits: int, at: Mapping[Term, Any] | None = None) -> Real:
    """Computed with `digits` digits, all of which cancellation may take. It is NaN unless it is real."""
    with mp.workdps(digits):
        return Evaluation(at or {})(term)


def solve_equation(zero: Term, unknown: Term, start: Real, digits: int) -> Real:
    """The root next to `start`, by the secant method with the precision doubling at each stage."""
    root, reached = start, 10
    while reached < digits:
        step, reached = (abs(root) or 1) * mp.mpf(10) ** -reached, min(2 * reached, digits)
        with mp.workdps(reached + 10):
            before, at_before = root + step, evaluate(zero, reached + 10, {unknown: root + step})
            for _ in range(6):
                value = evaluate(zero, reached + 10, {unknown: root})
                if value == at_before or abs(root - before) <= abs(root) * mp.mpf(10) ** -reached:
                    break
                before, at_before, root = root, value, root - value * (root - before) / (value - at_before)
    return root
