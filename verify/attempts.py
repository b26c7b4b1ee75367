"""Trying a computation at rising precision, until it settles."""

from collections.abc import Callable
from typing import TypeVar

from verify.errors import IllPosed, Undecided
from verify.precision import bits_for, precision_for, working_precision

T = TypeVar("T")
_SPARE_BITS = 14  # so that a first attempt seldom ends too near a rounding boundary


def settle(compute: Callable[[bool], T], digits: int, first: int = 0) -> tuple[T, int]:
    """`compute` raises `Undecided` to be called again. From the second call on it is told to try exact algebra too.

    Returns its value, and the number of the attempt that gave it.
    """
    if not isinstance(digits, int) or digits < 1:
        raise IllPosed(f"digits must be a whole number from 1 up, not {digits!r}")
    bits = bits_for(digits) + _SPARE_BITS
    ladder = bits, bits + 96, 2 * bits + 320, 3 * bits + 1200
    for attempt, goal in enumerate(ladder[first:], first):
        try:
            with working_precision(precision_for(goal)):
                return compute(attempt > 0), attempt
        except Undecided:
            if goal == ladder[-1]:
                raise
    raise AssertionError
