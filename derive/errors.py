"""The errors that users meet, each with the exit status of the `derive` command."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Place:
    """Where something stands in a user's text. Lines and columns count from 1."""

    line: int
    column: int
    source_line: str
    length: int = 1


class DeriveError(Exception):
    """A message for the user: the cause, where it is, and how to mend it."""

    exit_status = 2

    def __init__(self, cause: str, place: Place | None = None, mend: str | None = None) -> None:
        super().__init__(cause, place, mend)
        self.cause, self.place, self.mend = cause, place, mend

    def __reduce__(self) -> tuple[Any, ...]:
        """Python would call the constructor with `args`, which a subclass's constructor need not take."""
        return _restored, (type(self), self.args), vars(self)

    def __str__(self) -> str:
        lines = [self.cause]
        if place := self.place:
            start = max(0, place.column - 60)
            shown = place.source_line[start : start + 120].replace("\t", " ")
            marker = " " * (place.column - 1 - start) + "^" * max(1, min(place.length, 60))
            lines = [f"line {place.line}, column {place.column}: {self.cause}", f"    {shown}", f"    {marker}"]
        return "\n".join(lines + ([self.mend] if self.mend else []))


def _restored(kind: type[DeriveError], args: tuple[object, ...]) -> DeriveError:
    return kind.__new__(kind, *args)


class InputError(DeriveError, ValueError):
    """Bad input, or input past a stated limit."""


class NotEstablished(DeriveError, ArithmeticError):
    """A value could be neither proven nor checked, so it is not given."""

    exit_status = 3


class Declined(NotEstablished):
    """The verifier gave no number, for this `reason`."""

    def __init__(self, reason: str, place: Place | None = None, out_of_time: bool = False) -> None:
        super().__init__(f"this could not be established: {reason}", place)
        self.reason, self.out_of_time = reason, out_of_time


class UnknownName(InputError):
    def __init__(self, name: str, place: Place, mend: str) -> None:
        super().__init__(f"{name} is not defined", place, mend)
        self.name = name
