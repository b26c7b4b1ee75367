"""Working precision and the time limit.

FLINT's precision is global to the process, so one thread at a time may hold it.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from flint import arb, ctx

from verify.errors import OutOfTime

_LONGEST_SERIES = 1 << 20
_BITS_IN_A_DIGIT = math.log2(10)
_holder = threading.RLock()
_deadline: ContextVar[tuple[float, float] | None] = ContextVar("deadline", default=None)


def bits_for(digits: int) -> int:
    """The bits that carry `digits` decimal digits."""
    return math.ceil(digits * _BITS_IN_A_DIGIT)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with `bits` bits, and leave FLINT as the caller had it."""
    with _holder:
        saved = ctx.prec, ctx.cap
        ctx.prec, ctx.cap = bits, _LONGEST_SERIES
        try:
            yield
        finally:
            ctx.prec, ctx.cap = saved


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Make `check_time` raise once `seconds` have passed. Time spent waiting for other threads does not count.

    A limit inside another cannot extend it.
    """
    with _holder:
        own = time.monotonic() + seconds, seconds
        token = _deadline.set(min(own, _deadline.get() or own))
        try:
            yield
        finally:
            _deadline.reset(token)


def check_time() -> None:
    """Called from every loop whose length depends on the problem."""
    deadline = _deadline.get()
    if deadline is not None and time.monotonic() > deadline[0]:
        raise OutOfTime(f"it was not settled within the limit of {deadline[1]:g} s")


def goal_bits() -> int:
    """The accuracy that an algorithm aims for. The rest of the working precision is there to be lost to rounding."""
    return int(ctx.prec) * 15 // 16 - 24


def precision_for(bits: int) -> int:
    """The working precision at which algorithms aim for `bits` of accuracy."""
    return (bits + 25) * 16 // 15 + 1


class _Packed(NamedTuple):
    """Each is a mantissa and an exponent of 2."""

    middle: object
    radius: object

    def __reduce__(self) -> tuple[object, ...]:
        return arb, tuple(self)


def packed(value: object) -> object:
    """FLINT cannot pickle a ball. This stands in for one, and is unpickled as a ball that holds it."""
    return _Packed(value.mid().man_exp(), value.rad().man_exp()) if isinstance(value, arb) else value
