"""What the product makes of a question, within a limit that is counted in steps and so is the same on any machine."""

from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import derive
from derive.engine.confirmation import Disagreement

from .families import mp

_STEPS_IN_A_SECOND = 2000  # roughly, on a laptop
FAULTS = frozenset(["wrong", "disagreement", "false step", "crash"])


class Finding(NamedTuple):
    """`verdict` is "right", "input error" (on both sides), "refused", "unjudged", or one of the `FAULTS`."""

    verdict: str
    check: str
    evidence: str


class Outcome(NamedTuple):
    """`kind` is "value", "input error", "refused", "disagreement" or "crash". `said` is the value, or the cause."""

    kind: str
    said: object

    @property
    def numbers(self):
        """So that 0.5 and 0.500 are equal."""
        return _numbers(self.said) if self.kind == "value" else None


def _numbers(value):
    return list(map(_numbers, value)) if isinstance(value, list) else value if value == "undefined" else mp.mpf(value)


@contextmanager
def counted_time():
    """The verifier's clock moves on by one step each time that it is read."""
    steps = count()
    with patch("verify.precision.time", SimpleNamespace(monotonic=lambda: next(steps) / _STEPS_IN_A_SECOND)):
        yield


def outcome_of(compute):
    try:
        with counted_time():
            return Outcome("value", compute())
    except Disagreement as error:
        return Outcome("disagreement", error.cause)
    except derive.DeriveError as error:
        return Outcome("input error" if isinstance(error, derive.InputError) else "refused", error.cause)
    except Exception as error:
        return Outcome("crash", repr(error))


def solved(text, digits, seconds):
    return outcome_of(lambda: derive.solve(text, digits, seconds=seconds)[-1].value)


def tabulated(text, row, digits, seconds):
    """A table does not tell a row that is wrong from one that is too hard, so either is "refused"."""

    def cell():
        table = derive.tabulate(text, row, digits=digits, seconds=seconds, jobs=1, progress=False)
        if table.refused:
            raise derive.NotEstablished(table["status"][0])
        return table[table.questions[-1]][0]

    return outcome_of(cell)
