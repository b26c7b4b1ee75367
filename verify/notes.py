"""A record of the methods behind an answer, and of whether any of them fell short of a proof."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Notes:
    methods: list[str] = field(default_factory=list)
    proven: bool = True
    attempt: int = 0


_current: ContextVar[Notes | None] = ContextVar("notes", default=None)


@contextmanager
def taking_notes() -> Iterator[Notes]:
    notes = Notes()
    token = _current.set(notes)
    try:
        yield notes
    finally:
        _current.reset(token)


def note(method: str, proven: bool = True) -> None:
    if (notes := _current.get()) is not None:
        notes.proven = notes.proven and proven
        if method not in notes.methods:
            notes.methods.append(method)


def all_proven() -> bool:
    return (notes := _current.get()) is None or notes.proven


def remember_methods(earlier: list[str], inherit: bool) -> list[str]:
    """With `inherit`, an answer that noted nothing was read from earlier work, and takes its methods. Returns all."""
    if (notes := _current.get()) is None:
        return earlier
    if inherit and not notes.methods:
        notes.methods = list(earlier)
    return list(dict.fromkeys(earlier + notes.methods))
