"""What must hold of a model's parameters, shown once for all rows where it can be, and else row by row."""

from collections.abc import Callable, Iterable

from flint import fmpq

from verify.algebra.expr import Expr, Variable
from verify.factors.slots import Filling, NotPlanned, side_of
from verify.probability.definition import Requirement
from verify.probability.support import Support


class Conditions:
    """Events that must be certain, and values that must be whole."""

    def __init__(self, x: Variable, support: Support, events: Iterable[Expr], whole: Iterable[Expr] = ()) -> None:
        self._whole = list(dict.fromkeys(whole))
        left = [event for event in dict.fromkeys(events) if not support.is_certain(event)]
        self._constant = [event for event in left if x not in event.free]
        self._varying = [event for event in left if x in event.free]
        if any(x in value.free for value in self._whole):
            raise NotPlanned

    @staticmethod
    def of(x: Variable, support: Support, requirements: Iterable[Requirement], whole: Iterable[Expr]) -> "Conditions":
        requirements = list(requirements)
        events = (each.event for each in requirements if not each.whole)
        return Conditions(x, support, events, [*(each.event for each in requirements if each.whole), *whole])

    def require(self, filling: Filling, support: Callable[[], Support]) -> None:
        """`support` gives the range of the unknown in this row."""
        for event in self._constant:
            if not side_of(filling(event)):
                raise NotPlanned
        for count in self._whole:
            if not (isinstance(value := filling(count), fmpq) and value.q == 1):
                raise NotPlanned
        for event in self._varying:
            if not support().is_certain(filling.filled(event)):
                raise NotPlanned
