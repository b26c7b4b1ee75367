"""Holding a closed form, evaluated by mpmath, against the verifier's enclosure."""

from collections.abc import Callable, Mapping

from flint import arb, fmpq

from derive.engine.enclosing import Enclosed
from derive.errors import NotEstablished
from derive.rules.definitions import Equation
from derive.symbolic.numeric import Real, evaluate, mp, solve_equation
from derive.terms import printing
from derive.terms.core import Number, Term
from verify.precision import bits_for, working_precision

_SPARE_DIGITS = (12, 60, 400, 2500)  # more each time, in case the formula cancels


class Disagreement(NotEstablished):
    """Two computations of one value differ, so neither is given."""


def as_ball(value: Real) -> arb:
    """Exactly."""
    sign, mantissa, exponent, _ = value._mpf_
    return arb((int(-mantissa if sign else mantissa), int(exponent))) if mp.isfinite(value) else arb.nan()


def as_real(value: arb | fmpq, digits: int) -> Real:
    with mp.workdps(digits):
        if isinstance(value, fmpq):
            return mp.mpf(int(value.p)) / int(value.q)
        return mp.mpf(tuple(map(int, value.mid().man_exp())))


def _agree(compute: Callable[[int], Real], enclosure: Enclosed, digits: int, what: str) -> None:
    found = mp.nan
    for spare in _SPARE_DIGITS if not isinstance(enclosure, str) else ():
        assert not isinstance(enclosure, str)
        before, found = found, compute(digits + spare)
        with working_precision(bits_for(digits + spare)):
            value, known = as_ball(found), arb(enclosure)
            # An exact zero is approached, as the precision rises, but seldom reached.
            slack = abs(value) * arb(10) ** -(digits + 4) if not known.is_zero() else arb(10) ** -(digits + spare // 2)
            if value.is_finite() and known.overlaps(arb(value, slack.upper())):
                return
        if found and abs(found - before) < abs(found) * mp.mpf(10) ** -(digits + 6):
            break
    shown = enclosure if isinstance(enclosure, str | fmpq) else enclosure.str(digits + 3)
    raise Disagreement(
        f"{what} gives {mp.nstr(found, digits + 3)}, but the verifier finds {shown}",
        mend="This is a fault in derive-verify. Please report the model.",
    )


def confirm(closed: Term, enclosure: Enclosed, digits: int, at: Mapping[Term, fmpq] | None = None) -> None:
    """Raises `Disagreement` unless the closed form lies in the enclosure, to some digits more than are printed."""
    if isinstance(closed, Number) and isinstance(enclosure, fmpq) and closed.value == enclosure:
        return

    def compute(precision: int) -> Real:
        return evaluate(closed, precision, {symbol: as_real(value, precision) for symbol, value in (at or {}).items()})

    _agree(compute, enclosure, digits, f"the closed form {printing.code(closed)[:200]}")


def confirm_root(equation: Equation, enclosure: Enclosed, digits: int) -> bool:
    """Solve the equation with mpmath, from ten digits of the enclosure. A multiple root defeats that; so False."""
    if not isinstance(enclosure, arb) or not abs(enclosure) > 1e-10:
        return False
    try:
        _agree(lambda precision: solve_equation(*equation, as_real(enclosure, 10), precision), enclosure, digits, "")
    except Disagreement:
        return False
    return True
