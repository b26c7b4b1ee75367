"""Holding a closed form, evaluated by mpmath, against the verifier's enclosure."""

from collections.abc import Iterable, Mapping

from flint import arb, fmpq

from derive.errors import NotEstablished
from derive.rules.steps import Equation
from derive.symbolic.cancellation import significant, spare_digits
from derive.symbolic.numeric import Real, evaluate, mp, solve_equation
from derive.terms import printing
from derive.terms.core import Number, Term
from verify import Enclosed, Tree, bits_for, flattened, working_precision

_SPARE_DIGITS = (12, 60, 400, 2500)  # more each time, in case the formula cancels
_SPARE_FOR_ZERO = 400


class Disagreement(NotEstablished):
    """Two computations of one value differ, so neither is given."""


def as_ball(value: Real) -> arb:
    """Exactly."""
    sign, mantissa, exponent, _ = value._mpf_
    return arb((int(-mantissa if sign else mantissa), int(exponent))) if mp.isfinite(value) else arb.nan()


def as_real(value: arb, digits: int) -> Real:
    with mp.workdps(digits):
        return mp.mpf(tuple(map(int, value.mid().man_exp())))


def _lies_in(value: Real, enclosure: arb | fmpq, digits: int, spare: int) -> bool:
    with working_precision(bits_for(digits + spare)):
        ball = as_ball(value)
        return bool(
            ball.is_finite() and arb(enclosure).overlaps(arb(ball, (abs(ball) * arb(10) ** -(digits + 4)).upper()))
        )


def confirm(closed: Tree, enclosure: Tree, digits: int) -> bool:
    """Whether the closed form lies in the enclosure, to some digits more than are printed.

    False if it cancels too badly to tell. Raises `Disagreement` if it lies outside.
    """
    pairs = zip(flattened(closed), flattened(enclosure), strict=True)
    return all(agrees(term, leaf, digits, None, spare_digits(term, *_SPARE_DIGITS)) for term, leaf in pairs)


def agrees(
    closed: Term, enclosure: Enclosed, digits: int, at: Mapping[Term, fmpq] | None, spares: Iterable[int]
) -> bool:
    """False if so many spare digits cannot tell. Raises `Disagreement` if the two differ."""
    if isinstance(enclosure, str):
        raise _disagreement(closed, evaluate(closed, digits, at), enclosure, digits, at)
    may_be_zero = arb(enclosure).contains(0)
    if isinstance(closed, Number) and (closed.value == enclosure or (may_be_zero and not closed.value)):
        return True
    if isinstance(closed, Number) and not closed.value:
        raise _disagreement(closed, mp.zero, enclosure, digits, at)
    for spare in spares:
        # What cancellation leaves does not land in an enclosure by chance, unless that enclosure holds zero.
        rough = evaluate(closed, digits + spare, at)
        if not may_be_zero and _lies_in(rough, enclosure, digits, spare):
            return True
        if not mp.isnan(value := significant(closed, digits + 6, spare, at)):
            if not _lies_in(value, enclosure, digits, spare):
                raise _disagreement(closed, value, enclosure, digits, at)
            return True
        # A zero is never significant. It is the verifier that proves it, and the closed form only has to vanish too.
        if may_be_zero and spare >= _SPARE_FOR_ZERO and abs(rough) < mp.mpf(10) ** -(spare // 2):
            return True
    return False


def _disagreement(
    closed: Term, value: Real, enclosure: Enclosed, digits: int, at: Mapping[Term, fmpq] | None
) -> Disagreement:
    shown = enclosure if isinstance(enclosure, str | fmpq) else enclosure.str(digits + 3)
    where = " at " + ", ".join(f"{printing.code(symbol)} = {each}" for symbol, each in at.items()) if at else ""
    return Disagreement(
        f"the closed form {printing.code(closed)[:200]} gives {mp.nstr(value, digits + 3)}{where}, "
        f"but the verifier finds {shown}",
        mend="This is a fault in derive-verify. Please report the model.",
    )


def confirm_root(equation: Equation, enclosure: Enclosed, digits: int) -> bool:
    """Solve the equation with mpmath, from ten digits of the enclosure. A multiple root defeats that; so False."""
    if not isinstance(enclosure, arb) or not abs(enclosure) > 1e-10:
        return False
    start = as_real(enclosure, 10)
    return any(
        _lies_in(solve_equation(*equation, start, digits + spare), enclosure, digits, spare)
        for spare in _SPARE_DIGITS[:2]
    )
