"""Telling a value from what cancellation leaves of it.

At 40 digits, and at 400, 1 - cos(1e-500) comes out as exactly 0, so agreement between two precisions shows nothing.
Here every inexact result is moved by a few units in its last place. What cancellation leaves is then noise, and the
noise of two precisions does not agree.
"""

import random
from collections.abc import Iterator, Mapping

from flint import fmpq

from derive.symbolic.numeric import Evaluation, Real, mp
from derive.terms.core import PI, Call, Number, Term, walk

_GUARD_DIGITS = 10
_MOST_DIGITS = 50_000
_KEEP_WHOLE = frozenset({"+", "*", "neg", "abs", "min", "max"})


class _Noisy(Evaluation):
    def __init__(self, at: Mapping[Term, fmpq]) -> None:
        super().__init__(at)
        self._generator = random.Random(mp.prec)
        self._whole: set[Term] = set()  # these are exact, and a negative base needs its exponent to stay so

    def compute(self, term: Term) -> Real:
        value = super().compute(term)
        if isinstance(term, Call):
            whole = term.name in _KEEP_WHOLE and self._whole.issuperset(term.parts)
        elif term.parts:
            whole = self._whole.issuperset(term.parts)
        else:
            whole = term is not PI and (term.value if isinstance(term, Number) else self.at.get(term, fmpq())).q == 1
        if term.is_event or (whole and mp.mag(value) < mp.prec):
            self._whole.add(term)
            return value
        noise = mp.ldexp(self._generator.uniform(-1, 1), 12 - mp.prec)
        return value * (1 + noise) if value else noise


def significant(term: Term, digits: int, spare: int, at: Mapping[Term, fmpq] | None = None) -> Real:
    """The value, if `digits` digits of it are left when it is computed with `spare` more. Otherwise, as for 0, NaN."""
    runs = []
    for precision in (digits + spare, digits + spare + _GUARD_DIGITS):
        with mp.workdps(precision):
            runs.append(run := _Noisy(at or {}))
            if mp.isnan(run(term)):
                return mp.nan
    rough, fine = runs

    def agree(a: Real, b: Real, places: int, floor: int = 0) -> bool:
        return bool(a == b or abs(a - b) < max(abs(b), floor) * mp.mpf(10) ** -places)

    with mp.workdps(digits + spare + _GUARD_DIGITS):
        # A step function, or one that levels off, would make two different noises look alike.
        for part in rough.known.keys() & fine.known.keys():
            if not agree(rough(part), fine(part), 3, floor=1):
                return mp.nan
            if isinstance(part, Call) and part.is_event and not part.parts[0].is_event:
                left, right = part.parts
                if not agree(rough(left) - rough(right), fine(left) - fine(right), 3):
                    return mp.nan
        return fine(term) if fine(term) and agree(rough(term), fine(term), digits) else mp.nan


def spare_digits(term: Term, *usual: int) -> Iterator[int]:
    """The `usual` amounts and then, if the term has very long numbers, enough for a few of their powers to cancel."""
    yield from usual
    bits = max((part.value.height_bits() for part in walk(term) if isinstance(part, Number)), default=0)
    yield from (digits for digits in (bits, 2 * bits) if usual[-1] < digits <= _MOST_DIGITS)
